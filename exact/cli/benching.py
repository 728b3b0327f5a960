"""The command that compares outside solvers: bench."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import e2exact
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.cli.jobs import Invocation, exit_code
from e2exact.cli.options import JsonOption, OutputOptions
from e2exact.cli.output import REJECTED
from e2exact.cli.printing import Answer
from e2exact.cli.reference import LIMITS, OUTPUT


def bench(
    suites: Annotated[
        list[str],
        Argument(
            metavar="FOLDER...",
            help="A folder that suite wrote, or any other with CNFs and a manifest.csv. You "
            "can give several.",
        ),
    ],
    solvers: Annotated[
        list[str],
        Option(
            "--solver",
            metavar="COMMAND",
            help="A SAT solver, with its options in the same quotes. The formula's path is added "
            "at the end, or takes the place of {}. Repeat this option for each solver. It is "
            "required.",
        ),
    ],
    folder: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="RESULTS",
            help="Write runs.csv and cactus.svg into this folder, and resume from the runs that "
            "it holds. This option is required.",
            rich_help_panel=OUTPUT,
        ),
    ],
    time_limit: Annotated[
        float,
        Option(
            metavar="S", help="End each run after S seconds. Default: 60.", rich_help_panel=LIMITS
        ),
    ] = 60,
    memory: Annotated[
        int | None,
        Option(
            metavar="MB",
            help="End a run whose processes hold more megabytes than this. Default: no limit.",
            rich_help_panel=LIMITS,
        ),
    ] = None,
    cpu_time: Annotated[
        bool,
        Option(
            "--cpu-time",
            help="Measure and limit processor time, which suits a busy machine. A run that "
            "sleeps is still ended, after ten times the limit.",
            rich_help_panel=LIMITS,
        ),
    ] = False,
    threads: Annotated[
        int, Option(metavar="N", help="Make N runs at once. Default: 1.", rich_help_panel=LIMITS)
    ] = 1,
    as_json: JsonOption = False,
) -> None:
    """Compare SAT solvers on a suite, and check their answers.

    This runs each solver on each formula, and checks every model and every verdict. It prints a
    table of solved formulas and PAR-2 scores, and writes the runs and a cactus plot. A wrong answer
    is named first, and gives exit code 1. The same command resumes.

    Examples:
        e2exact bench endgames --solver cadical --solver ./kissat -o results
    """

    def work() -> Answer:
        with HEARTBEAT.following() as show:
            found = e2exact.bench(
                suites,
                solvers,
                folder,
                time_limit=time_limit,
                memory_mb=memory,
                cpu_time=cpu_time,
                threads=threads,
                on_progress=show,
            )
        finished = found.runs == found.planned
        lines = [*str(found).splitlines(), f"Wrote runs.csv and cactus.svg in {folder}."]
        advice = [] if finished else ["Next, run the same command again to resume."]
        code = exit_code(decided=finished, interrupted=found.interrupted)
        if found.wrong and not found.interrupted:
            code = REJECTED
        return Answer(found.to_json(), lines, code=code, advice=advice)

    Invocation(OutputOptions(as_json=as_json), saved_in=folder).run(work)
