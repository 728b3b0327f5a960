"""The builders, and `improve`. Without a time limit or a node limit, each may take 45 seconds.

Each appends every distinct board that scores `keep` or more to the JSON lines in `keep_in`, resumes
from a `checkpoint` file, and makes its attempts on the Dask `scheduler` (or "local").
A `preset` is a name, a file or a `Preset`, and a `corpus` is one source of boards or several.
"""

import hashlib
import json
from dataclasses import replace
from functools import partial
from importlib import import_module

from e2exact.board.board import Board
from e2exact.board.clues import OFFICIAL_CLUES, pin_clues
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits
from e2exact.builders.backtrack.default_schedules import default_schedule
from e2exact.builders.backtrack.restarts import restart
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.beams import beam_builder
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.built import Built
from e2exact.builders.job import LongRun, began_without_a_preset, build, starting_board
from e2exact.builders.mosaic import search_engine
from e2exact.builders.mosaic.chain import chain_bands
from e2exact.builders.orders import ORDERS, cut_into_blocks
from e2exact.builders.presets.catalogue import find_preset
from e2exact.builders.presets.corpus import Corpus, load_corpus
from e2exact.builders.presets.preset import Preset
from e2exact.builders.presets.repair import repair
from e2exact.builders.tuning import TUNING
from e2exact.instances import Source, load_as_puzzle, load_lifted

# Each of MOSAIC's engines, with its default block. It is a module with `builder`.
ENGINES = {"search": (1, 1), "rc2": (4, 4)}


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
) -> Built:
    """Compose a board from blocks that are each filled exactly.

    `block` is (height, width): by default 1×1 for the engine search, and 4×4 for rc2. `reserve` is
    the per cent of inner pieces that early blocks may not use.
    """
    if engine not in ENGINES:
        raise InputError(f"unknown engine {engine!r}", f"use {' or '.join(ENGINES)}")
    if order not in ORDERS:
        raise InputError(f"unknown order {order!r}", f"use {', '.join(ORDERS)}")
    if not 0 <= reserve <= 100:
        raise InputError(f"a reserve of {reserve:g}% is impossible", "use 0 to 100")
    start = starting_board(puzzle, clues)
    if block is None:
        height, width = ENGINES[engine]
        block = min(height, start.puzzle.height), min(width, start.puzzle.width)
    cut_into_blocks(start, block, order)  # refuses a bad block
    settings = {"engine": engine, "block": list(block), "order": order, "reserve": reserve}
    chosen, boards, named = _strategy("mosaic", preset, corpus, start)
    if chosen is None:
        composer = import_module(f"e2exact.builders.mosaic.{engine}_engine")
        builder = composer.builder(start, block, order, reserve, TUNING)
    elif (engine, *block) != ("search", 1, 1):
        raise InputError("a preset is for the beam over single cells", "drop --engine and --block")
    elif chosen.scans and order != "corner":
        raise InputError("this preset has its own orders", "drop --order, or edit its scans")
    else:
        builder = search_engine.cell_builder(start, order, reserve, TUNING, chosen, boards)
    builder = replace(builder, settings=settings | named)
    built = build(
        start, builder, limits, LongRun(keep, keep_in, checkpoint, scheduler), finish=finish
    )
    if chosen and chosen.scans:
        order, symmetry = chosen.scans[built.statistics.get("symmetry", 0)]
        built.statistics.update(order=order, symmetry=symmetry)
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
    preset: FilePath | Preset | None = None,
    corpus: Corpus | None = None,
    clues: str = "keep",
    finish: bool = True,
    limits: Limits | None = None,
    keep: int | None = None,
    keep_in: FilePath | None = None,
    checkpoint: FilePath | None = None,
    scheduler: str | None = None,
) -> Built:
    """Blackwood's backtracker: colour quotas, scheduled breaks and restarts.

    With all five official clues the default is the preset pejic, which scores more there.
    """
    given = load_as_puzzle(puzzle)
    start = starting_board(given, clues)
    five = start.puzzle.official and set(start.puzzle.clues) == set(OFFICIAL_CLUES)
    if five and not (preset or schedule or corpus or began_without_a_preset(checkpoint)):
        preset = "pejic"
    chosen, boards, named = _strategy("backtrack", preset, corpus, start, given)
    schedule = schedule or (chosen.schedule if chosen else default_schedule(start.puzzle))
    rules = replace(chosen or Preset(command="backtrack"), schedule=schedule)
    rules.check(start.puzzle)
    run = partial(restart, start, rules, boards[0] if rules.guided else None)
    builder = Builder(
        name="backtrack",
        prepare=lambda: run(Attempt()),
        run=run,
        smallest=TUNING.first_restart,
        largest=TUNING.longest_restart,
        share=0.9,
        settings={"schedule": schedule.to_json(), **named},
    )
    return build(
        start, builder, limits, LongRun(keep, keep_in, checkpoint, scheduler), finish=finish
    )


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
) -> Built:
    """Fill any empty cells, then refill bands and windows exactly until none helps."""
    start = pin_clues(load_lifted(board), clues)
    chosen, boards, named = _strategy("improve", preset, corpus, start)
    repairs = chosen and chosen.operators
    if repairs and scheduler:
        raise InputError("a repair is one walk, which a cluster cannot share", "drop --scheduler")
    completion = replace(
        search_engine.builder(start, (1, 1), "corner", 0, TUNING),
        name="improve",
        smallest=TUNING.completion_width,
        largest=TUNING.completion_width,
        most_attempts=1,
        variants=1,
        repair=partial(repair, chosen, boards) if chosen and repairs else None,
        settings=named,
    )
    return replace(
        build(start, completion, limits, LongRun(keep, keep_in, checkpoint, scheduler)),
        score_before=start.score,
    )


def load_preset(
    preset: FilePath | Preset, puzzle: Source, *, corpus: Corpus | None = None, clues: str = "keep"
) -> Preset:
    """The preset of this name or file, as a builder would follow it on this puzzle."""
    given = load_as_puzzle(puzzle)
    start = starting_board(given, clues)
    return find_preset(
        preset, None, start.puzzle, _boards(corpus, start, given if preset == "replay" else None)
    )


def _boards(corpus: Corpus | None, start: Board, given: Board | None) -> list[Board]:
    """The corpus; without one, a full board that was given as the puzzle stands in for it."""
    if corpus is None:
        return [given] if given and given.filled.all() else []
    return load_corpus(corpus, start.puzzle)


def _strategy(
    command: str,
    preset: FilePath | Preset | None,
    corpus: Corpus | None,
    start: Board,
    given: Board | None = None,
) -> tuple[Preset | None, list[Board], Document]:
    """The preset, the boards that it learns from, and the settings that tell them from others."""
    if preset is None:
        if corpus is not None:
            raise InputError("only a preset learns from a corpus", "add --preset, or drop --corpus")
        return None, [], {}
    boards = _boards(corpus, start, given)
    chosen = find_preset(preset, command, start.puzzle, boards)
    if not chosen.needs_corpus:
        if corpus is not None:
            warn("this preset learns nothing from a corpus")
        return chosen, [], {"preset": chosen.to_json()}
    if not boards:
        raise InputError(
            "this preset learns from other boards", "name a file of them with --corpus"
        )
    digest = hashlib.sha256(json.dumps([board.placements for board in boards]).encode())
    named = {"boards": len(boards), "sha256": digest.hexdigest()}
    return chosen, boards, {"preset": chosen.to_json(), "corpus": named}
