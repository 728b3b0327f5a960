"""The command `suite`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

import e2exact
from e2exact.cli.advice import next_steps
from e2exact.cli.jobs import Invocation
from e2exact.cli.options import JsonOption, OutputOptions, parse_range
from e2exact.cli.printing import Answer
from e2exact.cli.reference import OUTPUT


def suite(
    folder: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="Write into this folder, which is made if need be. This option is required.",
            rich_help_panel=OUTPUT,
        ),
    ],
    family: Annotated[
        str,
        Option(
            metavar="NAME",
            help="endgame gives bands of built boards, in pairs of a satisfiable formula and an "
            "unsatisfiable one. planted gives whole puzzles, which are all satisfiable. "
            "Default: endgame.",
        ),
    ] = "endgame",
    grades: Annotated[
        str | None,
        Option(
            metavar="A-B",
            help="Write these grades, from 1 for the easiest to 9. Default: 1-7 for endgame, and "
            "1-4 for planted.",
        ),
    ] = None,
    count: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Make N problems in each grade. Default: 3 pairs for endgame, and 5 puzzles for "
            "planted.",
        ),
    ] = None,
    seed: Annotated[
        int,
        Option(
            metavar="S",
            help="Make every random choice from this seed, from 0 to 2147483647. Default: 0.",
        ),
    ] = 0,
    encoding: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Write each problem in this encoding: direct, seam or heule. You can repeat "
            "this option. Default: seam.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a graded family of CNFs whose answers are known.

    The formulas are shuffled, and their comments hold no answer. The answers are in manifest.csv,
    and each comes with a saved result that verify checks. README.md describes the suite, with
    checksums. The same seed gives the same files.

    Examples:
        e2exact suite -o endgames
        e2exact suite --family planted --encoding seam --encoding heule -o planted
    """
    span = None if grades is None else parse_range(grades, "--grades")

    def work() -> Answer:
        made = e2exact.suite(
            folder, family=family, grades=span, count=count, seed=seed, encodings=encoding or "seam"
        )
        advice = next_steps(f"check the answers with: e2exact verify {shlex.quote(made.folder)}")
        return Answer(made.to_json(), str(made).splitlines(), advice=advice)

    Invocation(OutputOptions(as_json=as_json), saved_in=folder).run(work)
