"""Commands of the small exact tools: diff, moves and domains."""

from typing import Annotated

from typer import Argument, Option

import e2exact
from e2exact.board.runtime.activity import activity
from e2exact.cli.advice import more_time, next_steps
from e2exact.cli.jobs import Invocation, exit_code
from e2exact.cli.options import (
    BoardArgument,
    CluesOption,
    LimitOptions,
    OutputOptions,
    ReadOptions,
    RegionOptions,
    RuleOptions,
)
from e2exact.cli.printing import Answer


def diff(
    first: BoardArgument,
    second: Annotated[
        str,
        Argument(metavar="OTHER", help="Another board of the same puzzle, given in the same way."),
    ],
    read: ReadOptions,
    out: OutputOptions,
) -> None:
    """Show what differs between two boards.

    This draws the cells that changed, and lists the cycles in which the pieces moved. -o saves the
    picture as .svg or .png, or the answer as .json.

    Examples:
        e2exact diff cas-437 best.json
    """
    invocation = Invocation(out, [first, second, *read.files], "picture")

    def work() -> Answer:
        found = e2exact.diff(read.load(first), read.load(second))
        lines = f"{found}\n{found.picture}".split("\n")
        return Answer(found.to_json(), lines, draw=found.picture.save)

    invocation.run(work)


def moves(
    board: BoardArgument,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    length: Annotated[
        int, Option(metavar="N", help="Try cycles of up to N cells, from 2 to 5. Default: 3.")
    ] = 3,
    clues: CluesOption = "keep",
) -> None:
    """Count a board's small moves by the score that they give.

    A move turns one piece, swaps two, or passes the pieces of a few cells round in a cycle. If some
    move raises the score, the board after the best one is given.

    Examples:
        e2exact moves cas-437
    """
    invocation = Invocation(out, [board, *read.files], watches_clock=True)
    loaded = read.load(board)

    def work() -> Answer:
        with limits.live() as live, activity("trying the moves"):
            found = e2exact.moves(loaded, length=length, clues=clues, limits=live)
        return Answer(
            found.to_json(),
            str(found).split("\n"),
            found.board,
            exit_code(decided=found.complete),
            linked=found.board == found.before,
            advice=[] if found.complete else next_steps(more_time(limits), "lower --length"),
        )

    invocation.run(work, loaded.puzzle)


def domains(
    board: BoardArgument,
    region: RegionOptions,
    rules: RuleOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    clues: CluesOption = "keep",
) -> None:
    """Show which pieces each empty cell still allows.

    This removes the placements that cannot be part of a perfect completion, and draws how many are
    left in each cell. A region that you name is emptied first. -o saves the picture as .svg or
    .png, or the answer as .json.

    Examples:
        e2exact domains cas-437 --bottom 1
    """
    invocation = Invocation(out, [board, *read.files], "picture", watches_clock=True)
    loaded = read.load(board)

    def work() -> Answer:
        own = rules.build(loaded.puzzle)
        with limits.live() as live, activity("narrowing down the pieces of each cell"):
            found = e2exact.domains(loaded, region.build(), clues=clues, **own, limits=live)
        return Answer(
            found.to_json(),
            f"{found}\n{found.picture}".split("\n"),
            code=exit_code(decided=found.complete),
            draw=found.picture.save,
            advice=[] if found.complete else next_steps(more_time(limits)),
        )

    invocation.run(work)
