"""The builders, and `improve`. Without a time limit or a node limit, each may take 45 seconds.

Each appends every distinct board that scores `keep` or more to the JSON lines in `keep_in`, resumes
from a `checkpoint` file, and makes its attempts on the Dask `scheduler` (or "local").
A `preset` is a name, a file or a `Preset`, and a `corpus` is one source of boards or several.
"""

from dataclasses import replace
from functools import partial
from typing import Unpack

from e2exact.board.public import LimitFields, public
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits
from e2exact.builders.backtrack.restarts import backtracker
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.beams import beam_builder
from e2exact.builders.builder import Builder
from e2exact.builders.built import Built, filled_last_band
from e2exact.builders.job import LongRun, build, starting_board
from e2exact.builders.mosaic import search_engine
from e2exact.builders.mosaic.chain import chain_bands
from e2exact.builders.orders import Scan, cells_in_order, cut_into_blocks
from e2exact.builders.presets.corpus import Corpus
from e2exact.builders.presets.preset import Preset
from e2exact.builders.presets.repair import repair
from e2exact.builders.strategies import (
    MosaicStrategy,
    backtrack_strategy,
    improve_strategy,
    mosaic_strategy,
)
from e2exact.builders.tuning import TUNING
from e2exact.instances import Source


@public
def mosaic(
    puzzle: Source,
    *,
    engine: str = "search",
    block: tuple[int, int] | None = None,
    order: str = "corner",
    reserve: float = 0,
    preset: FilePath | Preset | None = None,
    corpus: Corpus | None = None,
    clues: str = "keep",
    finish: bool = True,
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
    **fields: Unpack[LimitFields],
) -> Built:
    """Build a board by a beam search that fills one cell at a time.

    The beam keeps as many of the most promising partial boards as the limits allow.

    Args:
        engine: What fills a block: `"search"`, or `"rc2"`, which is MaxSAT.
        block: The `(height, width)` of the block that each step fills exactly. The default is one
            cell, or 4×4 for rc2.
        order: The order of the cells: `"corner"`, `"rows"`, `"spiral"` or `"rings"`.
        reserve: The per cent of the inner pieces that early cells may not use.
    """
    long_run = LongRun(keep, keep_in, checkpoint, scheduler)
    strategy = mosaic_strategy(
        puzzle,
        engine=engine,
        block=block,
        order=order,
        reserve=reserve,
        preset=preset,
        corpus=corpus,
        clues=clues,
    )
    start = strategy.start
    options = {
        "engine": strategy.engine,
        "block": list(strategy.block),
        "order": strategy.order,
        "reserve": strategy.reserve,
    }
    settings = options | strategy.settings()
    builder = replace(_mosaic_builder(strategy), settings=settings)
    built = build(start, builder, limits, long_run, finish=finish)

    scans = [Scan(strategy.order)]
    if builder.variants > 1 or strategy.preset:
        scans = search_engine.scans_to_try(start, strategy.order, strategy.preset)
    winner = scans.pop(built.statistics.get("symmetry", 0))
    statistics = options | built.statistics
    if strategy.preset and strategy.preset.scans:
        statistics |= winner._asdict()

    def cells_of(scan: Scan) -> list[int]:
        return [cell for part in cut_into_blocks(start, strategy.block, *scan) for cell in part]

    filled_last = filled_last_band(built, cells_of(winner), [cells_of(scan) for scan in scans])
    return replace(built, statistics=statistics, filled_last=filled_last)


@public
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
    **fields: Unpack[LimitFields],
) -> Built:
    """Build a board from overlapping two-row bands, each filled by a beam over its columns."""
    long_run = LongRun(keep, keep_in, checkpoint, scheduler)
    start = starting_board(puzzle, clues)
    builder = beam_builder("chain", partial(chain_bands, start), 0.7, TUNING)
    built = build(start, builder, limits, long_run, finish=finish)
    from_the_top = cells_in_order(start.puzzle, Scan("rows"))
    return replace(built, filled_last=filled_last_band(built, from_the_top))


@public
def backtrack(
    puzzle: Source,
    *,
    schedule: Schedule | FilePath | None = None,
    preset: FilePath | Preset | None = None,
    corpus: Corpus | None = None,
    clues: str = "keep",
    finish: bool = True,
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
    **fields: Unpack[LimitFields],
) -> Built:
    """Build a board with Blackwood's backtracker: colour quotas, scheduled breaks and restarts.

    `schedule` is a `Schedule` or the file of one. With all five official clues, the default is the
    preset pejic, which scores more there.
    """
    long_run = LongRun(keep, keep_in, checkpoint, scheduler)
    strategy = backtrack_strategy(
        puzzle, schedule=schedule, preset=preset, corpus=corpus, clues=clues, checkpoint=checkpoint
    )
    start, rules = strategy.start, strategy.rules
    settings = {"schedule": strategy.schedule.to_json(), **strategy.settings()}
    builder = replace(backtracker(start, rules, strategy.guide, TUNING), settings=settings)
    built = build(start, builder, limits, long_run, finish=finish)
    return replace(built, filled_last=filled_last_band(built, rules.order(start.puzzle)))


@public
def improve(
    board: Source,
    *,
    preset: FilePath | Preset | None = None,
    corpus: Corpus | None = None,
    clues: str = "keep",
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
    **fields: Unpack[LimitFields],
) -> Built:
    """Fill any empty cells, then refill bands and windows exactly until none helps."""
    long_run = LongRun(keep, keep_in, checkpoint, scheduler)
    strategy = improve_strategy(
        board, preset=preset, corpus=corpus, clues=clues, scheduler=scheduler
    )
    start = strategy.start
    # One narrow beam fills the empty cells.
    builder = replace(
        search_engine.builder(start, (1, 1), "corner", 0, TUNING),
        name="improve",
        smallest=TUNING.completion_width,
        largest=TUNING.completion_width,
        most_attempts=1,
        variants=1,
        settings=strategy.settings(),
    )
    if strategy.preset and strategy.preset.operators:
        builder = replace(builder, repair=partial(repair, strategy.preset, strategy.corpus))
    built = build(start, builder, limits, long_run, finish=True)
    return replace(built, score_before=start.score)


def _mosaic_builder(strategy: MosaicStrategy) -> Builder:
    start, order, reserve = strategy.start, strategy.order, strategy.reserve
    if strategy.engine == "rc2":
        from e2exact.builders.mosaic import rc2_engine

        return rc2_engine.builder(start, strategy.block, order, reserve, TUNING)
    if strategy.preset:
        preset, corpus = strategy.preset, strategy.corpus
        return search_engine.cell_builder(start, order, reserve, TUNING, preset, corpus)
    return search_engine.builder(start, strategy.block, order, reserve, TUNING)
