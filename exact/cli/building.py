"""The commands that build boards: mosaic, chain, backtrack and improve."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import e2exact
from e2exact.board.runtime.errors import InputError
from e2exact.cli.advice import after_building
from e2exact.cli.jobs import Invocation, file_of_board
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
from e2exact.cli.output import note
from e2exact.cli.printing import Answer
from e2exact.cli.reference import LONG_RUNS, PRESETS

if TYPE_CHECKING:
    from e2exact.builders.built import Built

NoFinishOption = Annotated[
    bool,
    Option(
        "--no-finish",
        help="Spend all the time on building, and none on refilling parts of the board "
        "exactly at the end.",
    ),
]
SchedulerOption = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Build on the Dask cluster at this address. The word local starts a cluster on "
        "this machine.",
        rich_help_panel=LONG_RUNS,
    ),
]


@dataclass
class LongRunOptions:
    keep: Annotated[
        int | None,
        Option(
            metavar="SCORE",
            help="Append each distinct board with at least this score to the .jsonl file that -o "
            "names.",
            rich_help_panel=LONG_RUNS,
        ),
    ] = None
    checkpoint: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Save the progress in this file, and resume from it if it exists.",
            rich_help_panel=LONG_RUNS,
        ),
    ] = None
    scheduler: SchedulerOption = None
    seeds: Annotated[
        str | None,
        Option(
            metavar="A-B",
            help="Run once for each seed from A to B, each time with the whole of the limits. "
            "Print the median and the range of the scores, and give the best board. This "
            "excludes --seed and --checkpoint.",
            rich_help_panel=LONG_RUNS,
        ),
    ] = None


@dataclass
class PresetOptions:
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Follow a published strategy, or a preset's JSON file. For mosaic: prior, "
            "keyring, lodestone, gauntlet or staged. For backtrack: blackwood, verhaard, "
            "pejic, cloister, midden, ladder or replay. For improve: alns or palimpsest.",
            rich_help_panel=PRESETS,
        ),
    ] = None
    corpus: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="A file of good boards, for the presets that learn from some. --keep makes one.",
            rich_help_panel=PRESETS,
        ),
    ] = None
    print_preset: Annotated[
        bool,
        Option(
            "--print-preset",
            help="Build nothing, and print the preset as JSON, which you can edit and pass to "
            "--preset.",
            rich_help_panel=PRESETS,
        ),
    ] = False

    @property
    def files(self) -> list[str | None]:
        return [self.preset, self.corpus]

    def arguments(self) -> dict[str, Any]:
        """Return a builder's keywords. The corpus is read here, once for all seeds and boards."""
        corpus = None if self.corpus is None else e2exact.load_boards(self.corpus)
        return {"preset": self.preset, "corpus": corpus}


def mosaic(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    strategy: PresetOptions,
    engine: Annotated[
        Literal["search", "rc2"],
        Option(
            metavar="NAME",
            help="search is the beam search. rc2 fills each block with a MaxSAT solver. Default: "
            "search.",
        ),
    ] = "search",
    block: Annotated[
        str | None,
        Option(
            metavar="HxW",
            help="Fill a block of this height and width exactly in each step, such as 2x2. "
            "Default: 1x1, or 4x4 for rc2.",
        ),
    ] = None,
    order: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The order in which the board is filled: corner, rows, spiral or rings. "
            "Default: corner.",
        ),
    ] = "corner",
    reserve: Annotated[
        str,
        Option(
            metavar="PERCENT",
            help="Hold back this share of the inner pieces, the scarcest, until three quarters "
            "of the others are placed. It is from 0 to 100. Default: 0.",
        ),
    ] = "0",
    clues: CluesOption = "keep",
    no_finish: NoFinishOption = False,
) -> None:
    """Build a high-scoring board by beam search, cell by cell.

    This starts from the pieces and the clues alone. It fills one cell at a time, and keeps as many
    of the best partial boards as the time allows. At the end it refills parts of the best boards
    exactly. It runs for 45 s unless you give a limit, and more time gives better boards. Start here
    if you want a good board.

    Examples:
        e2exact mosaic official --time-limit 10 -o board.json
        e2exact mosaic official --clues all --time-limit 600 --checkpoint run.ck
    """
    from e2exact.builders.strategies import mosaic_strategy

    choices: dict[str, Any] = {
        "engine": engine,
        "block": None if block is None else _parse_shape(block),
        "order": order,
        "reserve": _parse_percent(reserve),
        "clues": clues,
        **strategy.arguments(),
    }
    if strategy.print_preset:
        invocation = Invocation(out, [source, *read.files, *strategy.files], "itself")
        invocation.run(lambda: _printed(mosaic_strategy(read.load(source), **choices).preset, out))
    builder = partial(e2exact.mosaic, finish=not no_finish, **choices)
    _build(builder, source, read, limits, out, long_run, *strategy.files)


def chain(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    clues: CluesOption = "keep",
    no_finish: NoFinishOption = False,
) -> None:
    """Build a board from overlapping bands of two rows.

    This starts from the pieces and the clues alone. At the end it refills parts of the best boards
    exactly. It runs for 45 s unless you give a limit.

    Examples:
        e2exact chain official --time-limit 10
    """
    builder = partial(e2exact.chain, clues=clues, finish=not no_finish)
    _build(builder, source, read, limits, out, long_run)


def backtrack(
    source: PuzzleArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    strategy: PresetOptions,
    schedule: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Follow the schedule in this JSON file. It says how early certain colours must "
            "be used, and from which depths a break is allowed. Default: one that suits the "
            "puzzle and its clues.",
        ),
    ] = None,
    print_schedule: Annotated[
        bool,
        Option(
            "--print-schedule",
            help="Build nothing, and print the schedule that the run would use, as JSON that you "
            "can edit.",
        ),
    ] = False,
    clues: CluesOption = "keep",
    no_finish: NoFinishOption = False,
) -> None:
    """Build a board with Blackwood's backtracker.

    This starts from the pieces and the clues alone. It places pieces depth first with many
    restarts, and allows breaks only late, as its schedule says. At the end it refills parts of the
    best boards exactly. It runs for 45 s unless you give a limit.

    Examples:
        e2exact backtrack official --time-limit 10
        e2exact backtrack official --clues all --preset pejic --time-limit 10
    """
    from e2exact.builders.strategies import backtrack_strategy

    files = [schedule, *strategy.files]
    choices: dict[str, Any] = {
        # It is read here, once for all seeds.
        "schedule": e2exact.Schedule.load(schedule) if schedule else None,
        "clues": clues,
        **strategy.arguments(),
    }

    def printed() -> Answer:
        chosen = backtrack_strategy(read.load(source), checkpoint=long_run.checkpoint, **choices)
        if not print_schedule:
            return _printed(chosen.followed, out)
        if chosen.preset and strategy.preset is None:
            name = chosen.preset.name
            note(f"note: this is the schedule of the preset {name}; use it with --preset {name}")
        return _printed(chosen.schedule, out)

    if print_schedule or strategy.print_preset:
        Invocation(out, [source, *read.files, *files, long_run.checkpoint], "itself").run(printed)
    builder = partial(e2exact.backtrack, finish=not no_finish, **choices)
    _build(builder, source, read, limits, out, long_run, *files)


def improve(
    boards: BoardsArgument,
    read: LiftingReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    long_run: LongRunOptions,
    strategy: PresetOptions,
    clues: CluesOption = "keep",
) -> None:
    """Raise a board's score by refilling one region after another.

    This first fills any empty cells. It then refills regions exactly until no refill helps, and
    lists those that it proved optimal. It runs for at most 45 s unless you give a limit.

    Examples:
        e2exact improve cas-437 --time-limit 10 -o better.json
    """
    from e2exact.builders.strategies import improve_strategy

    choices: dict[str, Any] = {"clues": clues, **strategy.arguments()}

    def printed() -> Answer:
        # A preset for improve is the same for every board, so the first one will do.
        _, board = next(read.each(boards))
        if isinstance(board, InputError):
            raise board
        return _printed(
            improve_strategy(board, scheduler=long_run.scheduler, **choices).preset, out
        )

    if strategy.print_preset:
        Invocation(out, [*boards, *read.files, *strategy.files], "itself").run(printed)
    builder = partial(e2exact.improve, **choices)
    _build(builder, boards, read, limits, out, long_run, *strategy.files)


def _printed(settings: "e2exact.Preset | e2exact.Schedule | None", out: OutputOptions) -> Answer:
    """Print settings as JSON with each field on a line of its own, for people to edit."""
    if settings is None:
        raise InputError("there is no preset to print", "name one with --preset")
    if out.output:
        settings.save(out.output)
    lines = [f'  "{name}": {json.dumps(value)}' for name, value in settings.to_json().items()]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    return Answer({}, raw=text.encode())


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
    """Run a builder. A list of sources may be a batch, where each board has the whole limits."""
    from e2exact.cli import answers

    sources = [source] if isinstance(source, str) else source
    keeping = long_run.keep is not None
    checkpoint = long_run.checkpoint
    invocation = Invocation(
        out,
        [*sources, *read.files, *also_reads],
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
        own = file_of_board(checkpoint, number)
        invocation.check(own)
        run = partial(builder, board, checkpoint=own)
        if seeds:
            run = partial(e2exact.over_seeds, run, range(seeds[0], seeds[1] + 1))
        with limits.live() as live:
            built = run(limits=live)
        return replace(answers.of_built(built), advice=after_building(built, limits))

    if isinstance(source, list):
        invocation.run_each(source, read, work)
    board = read.load(source)
    invocation.run(partial(work, board), board.puzzle)
