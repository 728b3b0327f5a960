"""The commands that build boards: mosaic, chain, backtrack and improve."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import e2exact
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import numbered
from e2exact.cli.jobs import Answer, Job
from e2exact.cli.options import (
    BoardsArgument,
    CluesOption,
    LiftingReadOptions,
    LimitOptions,
    OutputOptions,
    PuzzleArgument,
    ReadOptions,
    parse_range,
)

if TYPE_CHECKING:
    from e2exact.builders.built import Built

NoFinishOption = Annotated[bool, Option("--no-finish", help="Leave out the exact finish.")]


@dataclass
class LongRunOptions:
    keep: Annotated[
        int | None,
        Option(metavar="SCORE", help="Append each board that scores this to -o FILE.jsonl."),
    ] = None
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Save progress there, and resume from it.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Build on a Dask cluster; local starts one.")
    ] = None
    seeds: Annotated[
        str | None, Option(metavar="A-B", help="Run once for each seed; print median and range.")
    ] = None


@dataclass
class PresetOptions:
    preset: Annotated[
        str | None, Option(metavar="NAME", help="A published strategy, or a preset's file.")
    ] = None
    corpus: Annotated[
        str | None, Option(metavar="FILE", help="Boards for the preset to learn from.")
    ] = None
    print_preset: Annotated[
        bool, Option("--print-preset", help="Print the preset as JSON, and stop.")
    ] = False

    @property
    def arguments(self) -> dict[str, Any]:
        """The corpus is read here, once for all seeds and boards."""
        corpus = self.corpus and e2exact.load_boards(self.corpus)
        return {"preset": self.preset, "corpus": corpus}


def mosaic(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    strategy: PresetOptions,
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
    shape, percent = None if block is None else _parse_shape(block), _parse_percent(reserve)
    builder = partial(e2exact.mosaic, engine=engine, block=shape, order=order, reserve=percent)
    if strategy.print_preset:
        _print_preset("mosaic", strategy, source, read, out, clues)
    builder = partial(builder, clues=clues, finish=not no_finish, **strategy.arguments)
    _build(builder, source, read, limits, out, long_run, strategy.preset, strategy.corpus)


def chain(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    clues: CluesOption = "keep",
    no_finish: NoFinishOption = False,
) -> None:
    """Build a board from overlapping two-row bands. Default time: 45 s."""
    _build(
        partial(e2exact.chain, clues=clues, finish=not no_finish),
        source,
        read,
        limits,
        out,
        long_run,
    )


def backtrack(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    strategy: PresetOptions,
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
    from e2exact.builders.backtrack.default_schedules import default_schedule
    from e2exact.builders.job import starting_board

    given = e2exact.Schedule.load(schedule) if schedule else None

    def printed() -> Answer:
        board, chosen = read.load(source), given
        puzzle = starting_board(board, clues).puzzle
        if given:
            given.check(puzzle)
        elif strategy.preset:
            chosen = e2exact.load_preset(puzzle=board, clues=clues, **strategy.arguments).schedule
        return _printed(chosen or default_schedule(puzzle), out)

    files = schedule, strategy.preset, strategy.corpus
    if print_schedule:
        Job(out, [source, *read.files, *files], "itself").run(printed)
    if strategy.print_preset:
        _print_preset("backtrack", strategy, source, read, out, clues)
    builder = partial(e2exact.backtrack, schedule=given, clues=clues, finish=not no_finish)
    _build(partial(builder, **strategy.arguments), source, read, limits, out, long_run, *files)


def improve(
    boards: BoardsArgument,
    read: LiftingReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    strategy: PresetOptions,
    clues: CluesOption = "keep",
) -> None:
    """Complete a board, and refill it exactly until no refill helps. Default time: 45 s."""
    if strategy.print_preset:
        _print_preset("improve", strategy, boards[0], read, out, clues)
    builder = partial(e2exact.improve, clues=clues, **strategy.arguments)
    _build(builder, boards, read, limits, out, long_run, strategy.preset, strategy.corpus)


def _print_preset(
    command: str,
    strategy: PresetOptions,
    source: str,
    read: ReadOptions,
    out: OutputOptions,
    clues: str,
) -> None:
    if strategy.preset is None:
        raise InputError("there is no preset to print", "name one with --preset")
    job = Job(out, [source, *read.files, strategy.preset, strategy.corpus], "itself")
    preset = e2exact.load_preset(puzzle=read.load(source), clues=clues, **strategy.arguments)
    preset.check_command(command)
    job.run(partial(_printed, preset, out))


def _printed(settings: "e2exact.Preset | e2exact.Schedule", out: OutputOptions) -> Answer:
    """With a field on each line, for people to edit."""
    if out.output:
        settings.save(out.output)
    fields = (f'  "{name}": {json.dumps(value)}' for name, value in settings.to_json().items())
    return Answer({}, raw=("{\n" + ",\n".join(fields) + "\n}\n").encode())


def _parse_shape(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})[xX×]([0-9]{1,9})", text.strip())
    if not match:
        raise InputError(f"cannot read --block {text!r}", "give height and width, like --block 2x4")
    return int(match[1]), int(match[2])


def _parse_percent(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        raise InputError(f"cannot read --reserve {text!r}", "give 0 to 100, like 8") from None


def _build(
    builder: Callable[..., "Built"],
    source: str | list[str],
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    *also_reads: str | Path | None,
) -> None:
    """A list of sources may be a batch, in which each board has the whole of the limits."""
    from e2exact.cli import answers

    keeping, checkpoint = long_run.keep is not None, long_run.checkpoint
    job = Job(
        out,
        [*([source] if isinstance(source, str) else source), *read.files, *also_reads],
        "itself" if keeping else "answer",
        also_writes=[checkpoint, checkpoint and Path(f"{checkpoint}.beam")],
        watches_clock=True,
    )
    keep_in = out.output if keeping else None
    builder = partial(builder, keep=long_run.keep, keep_in=keep_in, scheduler=long_run.scheduler)
    seeds = None if long_run.seeds is None else parse_range(long_run.seeds, "--seeds")
    if seeds and (checkpoint or limits.seed):
        other = "--checkpoint" if checkpoint else "--seed"
        raise InputError(f"{other} is for one run, and --seeds makes several", "drop one of them")

    def work(board: "e2exact.Board", number: int | None = None) -> Answer:
        own = numbered(checkpoint, number) if checkpoint and number else checkpoint
        job.check(own)
        run = partial(builder, board, checkpoint=own)
        if seeds:
            run = partial(e2exact.over_seeds, run, range(seeds[0], seeds[1] + 1))
        with limits.live() as live:
            return answers.of_built(run(limits=live))

    if isinstance(source, list):
        job.run_each(source, read, work)
    board = read.load(source)
    job.run(partial(work, board), board.puzzle)


COMMANDS = (mosaic, chain, backtrack, improve)
