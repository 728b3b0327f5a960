"""The command `hunt`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import e2exact
from e2exact.cli.building import SchedulerOption
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.cli.jobs import Invocation
from e2exact.cli.options import (
    CluesOption,
    JsonOption,
    LimitOptions,
    OutputOptions,
    PuzzleArgument,
    ReadOptions,
)
from e2exact.cli.printing import Answer
from e2exact.cli.reference import OUTPUT


def hunt(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    folder: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="Keep the boards, the page and the checkpoint in this folder, which is made if "
            "need be. This option is required.",
            rich_help_panel=OUTPUT,
        ),
    ],
    clues: CluesOption = "keep",
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build better and better boards until it is stopped.

    This runs ever wider beam searches on all cores, and needs no time limit. The folder always has
    the best board in best.json, other good ones in boards.jsonl, and a page to watch in index.html.
    The same command resumes after any stop, and status says how it goes.

    Examples:
        e2exact hunt official -o my-hunt --time-limit 10
        e2exact hunt official --clues all -o five-clues
    """
    from e2exact.cli import answers

    board = read.load(source)

    def work() -> Answer:
        with limits.live() as live, HEARTBEAT.thinning_out():
            built = e2exact.hunt(board, folder, clues=clues, limits=live, scheduler=scheduler)
        advice = [] if built.not_kept else [f"The boards and the page are in {folder}."]
        if not built.result.decided and built.board.breaks:
            advice.append("Next, run the same command again to go on.")
        return replace(answers.of_built(built), advice=advice)

    Invocation(OutputOptions(as_json=as_json), watches_clock=True, saved_in=folder).run(work)
