"""The builders, and `improve`. Without a time limit or a node limit, each may take 45 seconds.

Each appends every distinct board that scores `keep` or more to the JSON lines in `keep_in`, resumes
from a `checkpoint` file, and makes its attempts on the Dask `scheduler` (or "local").
"""

from dataclasses import replace
from functools import partial
from importlib import import_module

from e2exact.board.clues import pin_clues
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits
from e2exact.builders.backtrack.default_schedules import default_schedule
from e2exact.builders.backtrack.restarts import restart
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.beams import beam_builder
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.built import Built
from e2exact.builders.job import LongRun, build, starting_board
from e2exact.builders.mosaic import search_engine
from e2exact.builders.mosaic.chain import chain_bands
from e2exact.builders.orders import cut_into_blocks
from e2exact.builders.tuning import TUNING
from e2exact.instances import Source, load_lifted

# Each of MOSAIC's engines, with its default block. It is a module with `builder`.
ENGINES = {"search": (1, 1), "rc2": (4, 4)}


def mosaic(
    puzzle: Source,
    *,
    engine: str = "search",
    block: tuple[int, int] | None = None,
    order: str = "corner",
    reserve: float = 0,
    clues: str = "keep",
    finish: bool = True,
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
) -> Built:
    """Compose a board from blocks that are each filled exactly.

    `block` is (height, width): by default 1×1 for the engine search, and 4×4 for rc2. `reserve` is
    the per cent of inner pieces that early blocks may not use.
    """
    if engine not in ENGINES:
        raise InputError(f"unknown engine {engine!r}; use {' or '.join(ENGINES)}")
    if not 0 <= reserve <= 100:
        raise InputError(f"a reserve of {reserve:g}% is impossible; use 0 to 100")
    start = starting_board(puzzle, clues)
    if block is None:
        height, width = ENGINES[engine]
        block = min(height, start.puzzle.height), min(width, start.puzzle.width)
    cut_into_blocks(start, block, order)  # refuses a bad block or order
    composer = import_module(f"e2exact.builders.mosaic.{engine}_engine")
    settings = {"engine": engine, "block": list(block), "order": order, "reserve": reserve}
    builder = replace(composer.builder(start, block, order, reserve, TUNING), settings=settings)
    built = build(
        start, builder, limits, LongRun(keep, keep_in, checkpoint, scheduler), finish=finish
    )
    return replace(built, statistics={**settings, **built.statistics})


def chain(
    puzzle: Source,
    *,
    clues: str = "keep",
    finish: bool = True,
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
) -> Built:
    """Build a board from overlapping two-row bands, each by a beam over its columns."""
    start = starting_board(puzzle, clues)
    builder = beam_builder("chain", partial(chain_bands, start), 0.7, TUNING)
    return build(
        start, builder, limits, LongRun(keep, keep_in, checkpoint, scheduler), finish=finish
    )


def backtrack(
    puzzle: Source,
    *,
    schedule: Schedule | None = None,
    clues: str = "keep",
    finish: bool = True,
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
) -> Built:
    """Blackwood's backtracker: colour quotas, scheduled breaks and restarts."""
    start = starting_board(puzzle, clues)
    schedule = schedule or default_schedule(start.puzzle)
    schedule.check(start.puzzle)
    builder = Builder(
        name="backtrack",
        prepare=lambda: restart(start, schedule, Attempt()),
        run=partial(restart, start, schedule),
        smallest=TUNING.first_restart,
        largest=TUNING.longest_restart,
        share=0.9,
        settings={"schedule": schedule.to_json()},
    )
    return build(
        start, builder, limits, LongRun(keep, keep_in, checkpoint, scheduler), finish=finish
    )


def improve(
    board: Source,
    *,
    clues: str = "keep",
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
) -> Built:
    """Fill any empty cells, then refill bands and windows exactly until none helps."""
    start = pin_clues(load_lifted(board), clues)
    completion = replace(
        search_engine.builder(start, (1, 1), "corner", 0, TUNING),
        name="improve",
        smallest=TUNING.completion_width,
        largest=TUNING.completion_width,
        most_attempts=1,
        variants=1,
    )
    return replace(
        build(start, completion, limits, LongRun(keep, keep_in, checkpoint, scheduler)),
        score_before=start.score,
    )
