"""Commands of the small exact tools: diff, moves and domains."""

from typing import Annotated

from typer import Argument, Option

import e2exact
from e2exact.cli.jobs import Answer, Invocation, exit_code
from e2exact.cli.options import (
    BoardArgument,
    CluesOption,
    LimitOptions,
    OutputOptions,
    ReadOptions,
    RegionOptions,
    RuleOptions,
)


def diff(
    first: BoardArgument,
    second: Annotated[str, Argument(metavar="OTHER", help="A board of the same puzzle.")],
    read: ReadOptions,
    out: OutputOptions,
) -> None:
    """Show what differs between two boards: the changed cells, and the cycles of pieces."""
    invocation = Invocation(out, [first, second, *read.files], "picture")

    def work() -> Answer:
        found = e2exact.diff(read.load(first), read.load(second))
        lines = f"{found.picture}\n{found}".split("\n")
        return Answer(found.to_json(), lines, draw=found.picture.save)

    invocation.run(work)


def moves(
    board: BoardArgument,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    length: Annotated[int, Option(metavar="N", help="The longest cycle, from 2 to 5 cells.")] = 3,
    clues: CluesOption = "keep",
) -> None:
    """Count the rotations, swaps and short cycles of a board by the score that they give."""
    invocation = Invocation(out, [board, *read.files], watches_clock=True)
    loaded = read.load(board)

    def work() -> Answer:
        with limits.live() as live:
            found = e2exact.moves(loaded, length=length, clues=clues, limits=live)
        lines, code = str(found).split("\n"), exit_code(decided=found.complete)
        return Answer(found.to_json(), lines, found.board, code, linked=found.board == found.before)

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
    """Show what a partial board still allows in each cell, for a perfect completion."""
    invocation = Invocation(out, [board, *read.files], "picture", watches_clock=True)
    loaded = read.load(board)

    def work() -> Answer:
        own = rules.build(loaded.puzzle)
        with limits.live() as live:
            found = e2exact.domains(loaded, region.build(), clues=clues, **own, limits=live)
        lines, code = f"{found.picture}\n{found}".split("\n"), exit_code(decided=found.complete)
        return Answer(found.to_json(), lines, code=code, draw=found.picture.save)

    invocation.run(work)


COMMANDS = (diff, moves, domains)
