"""The command `status`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import e2exact
from e2exact.cli.jobs import Invocation
from e2exact.cli.options import OutputOptions
from e2exact.cli.printing import Answer


def status(
    path: Annotated[
        Path,
        Argument(
            metavar="PATH",
            help="The folder of a hunt, or the file that a command was given as --checkpoint.",
        ),
    ],
    out: OutputOptions,
) -> None:
    """Show where a long job stands, also while it runs.

    This reads the job's checkpoint, and gives the best board, the bounds or the scores so far, the
    speed, and the time since the last gain. -o saves the best board, or the answer as .json.

    Examples:
        e2exact status rows.ck
        e2exact status my-hunt
    """

    def work() -> Answer:
        found = e2exact.status(path)
        return Answer(found.to_json(), str(found).split("\n"), found.board)

    Invocation(out, [path]).run(work)
