"""The commands that build boards: mosaic, chain, backtrack and improve."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.wording import duration
from e2exact.cli.options import (
    BoardArgument,
    CluesOption,
    LimitOptions,
    OutputOptions,
    PuzzleArgument,
    ReadOptions,
)
from e2exact.cli.output import answer, finish, note

if TYPE_CHECKING:
    from e2exact.builders.built import Built

NoFinishOption = Annotated[bool, Option("--no-finish", help="Leave out the exact finish.")]
_REGIONS_SHOWN = 12


def mosaic(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    engine: Annotated[
        Literal["search", "rc2"], Option(help="What fills the blocks: bitmasks or MaxSAT.")
    ] = "search",
    block: Annotated[
        str | None, Option(metavar="HxW", help="Default: 1x1 for search, 4x4 for rc2.")
    ] = None,
    order: Annotated[
        str, Option(metavar="NAME", help="Of the blocks: corner, rows, spiral or rings.")
    ] = "corner",
    reserve: Annotated[
        str, Option(metavar="PERCENT", help="Hold back the scarcest inner pieces.")
    ] = "0",
    clues: CluesOption = "keep",
    no_finish: NoFinishOption = False,
) -> None:
    """Build a board from blocks that are each filled exactly. Default time: 45 s."""
    from e2exact.builders import commands

    _deliver(
        lambda live: commands.mosaic(
            read.load(source),
            engine=engine,
            block=None if block is None else _parse_shape(block),
            order=order,
            reserve=_parse_percent(reserve),
            clues=clues,
            finish=not no_finish,
            limits=live,
        ),
        limits,
        out,
    )


def chain(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    clues: CluesOption = "keep",
    no_finish: NoFinishOption = False,
) -> None:
    """Build a board from overlapping two-row bands. Default time: 45 s."""
    from e2exact.builders import commands

    _deliver(
        lambda live: commands.chain(
            read.load(source), clues=clues, finish=not no_finish, limits=live
        ),
        limits,
        out,
    )


def backtrack(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    schedule: Annotated[
        Path | None, Option(metavar="FILE", help="Quotas and break depths, as JSON.")
    ] = None,
    print_schedule: Annotated[
        bool, Option("--print-schedule", help="Print the schedule as JSON, and stop.")
    ] = False,
    clues: CluesOption = "keep",
    no_finish: NoFinishOption = False,
) -> None:
    """Build a board with Blackwood's backtracker. Default time: 45 s."""
    from e2exact.builders import commands
    from e2exact.builders.backtrack.default_schedules import default_schedule
    from e2exact.builders.backtrack.schedule import Schedule
    from e2exact.builders.job import starting_board

    board = starting_board(read.load(source), clues)
    chosen = Schedule.load(schedule) if schedule else default_schedule(board.puzzle)
    if print_schedule:
        chosen.check(board.puzzle)
        fields = (f'  "{name}": {json.dumps(value)}' for name, value in chosen.to_json().items())
        print("{", ",\n".join(fields), "}", sep="\n")
        if out.output:
            chosen.save(out.output)
        return
    _deliver(
        lambda live: commands.backtrack(
            board, schedule=chosen, clues=clues, finish=not no_finish, limits=live
        ),
        limits,
        out,
    )


def improve(
    source: BoardArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    clues: CluesOption = "keep",
) -> None:
    """Complete a board, and refill it exactly until no refill helps. Default time: 45 s."""
    from e2exact.builders import commands

    _deliver(
        lambda live: commands.improve(read.load(source), clues=clues, limits=live), limits, out
    )


def _parse_shape(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})[xX×]([0-9]{1,9})", text.strip())
    if not match:
        raise InputError(f"cannot read --block {text!r}; give height and width, like --block 2x4")
    return int(match[1]), int(match[2])


def _parse_percent(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        raise InputError(f"cannot read --reserve {text!r}; give 0 to 100, like 8") from None


def _deliver(job: Callable[[Limits], "Built"], limits: LimitOptions, out: OutputOptions) -> None:
    from e2exact.instances import check_target, save_board

    if out.output:
        check_target(out.output)
    with limits.live() as live:
        built = job(live)
    document = built.to_json()
    try:
        if out.output and out.output.suffix.lower() == ".json":
            built.save(out.output)
        elif out.output:
            for loss in save_board(built.board, out.output):
                note(loss)
    finally:
        answer(document, *_summary(built), document["url"], as_json=out.as_json)
    finish(interrupted=built.interrupted)


def _summary(built: "Built") -> list[str]:
    from e2exact.board.clues import describe_clues
    from e2exact.board.runtime.wording import plural

    board = built.board
    before = "at the start" if built.method == "improve" else "before the exact finish"
    lines = [
        f"Score {built.score}/{board.max_score} ({built.score_before} {before}) "
        f"in {duration(built.seconds)}, with {describe_clues(board)}."
        + " Interrupted."
        * built.interrupted
    ]
    if built.proved:
        lines.append("Proved optimal, each while the other cells stay as they are:")
    largest = sorted(built.proved, key=lambda region: -len(region.cells))
    lines += [f"  {r.name}: {plural(r.breaks, 'break')}" for r in largest[:_REGIONS_SHOWN]]
    if len(largest) > _REGIONS_SHOWN:
        lines.append(f"  and {len(largest) - _REGIONS_SHOWN} more, which --json lists")
    elif board.breaks and not largest:
        lines.append("No region was proved optimal.")
    return lines


COMMANDS = (mosaic, chain, backtrack, improve)
