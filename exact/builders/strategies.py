"""Decides what a builder will follow: its preset, its schedule and the boards that it learns from.

A run asks here, and so do `--print-preset` and `--print-schedule`. What they print is therefore
what the same command would use.
"""

import hashlib
import json
import os
from dataclasses import dataclass, replace

from e2exact.board.board import Board
from e2exact.board.clues import OFFICIAL_CLUES, pin_clues
from e2exact.board.public import public
from e2exact.board.runtime.arguments import check_choice, refusal
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.builders.backtrack.default_schedules import default_schedule
from e2exact.builders.backtrack.rules import Rules
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.job import began_without_a_preset, starting_board
from e2exact.builders.orders import ORDERS, check_block
from e2exact.builders.presets.catalogue import find_preset
from e2exact.builders.presets.corpus import Corpus, load_corpus
from e2exact.builders.presets.preset import Preset, backtracking_rules
from e2exact.instances import Source, load_as_puzzle, load_lifted

# Each engine of `mosaic` has a default block, as (height, width).
ENGINES = {"search": (1, 1), "rc2": (4, 4)}


@dataclass(frozen=True)
class Strategy:
    """The board that a run starts from, its preset, and the boards which that learns from."""

    start: Board
    preset: Preset | None
    corpus: list[Board]

    def settings(self) -> Document:
        """Name the preset and the corpus for a run. Only now must a corpus that is needed exist."""
        if self.preset is None:
            return {}
        if not self.preset.needs_corpus:
            return {"preset": self.preset.to_json()}
        if not self.corpus:
            raise InputError(
                "this preset learns from other boards", "name a file of them with --corpus"
            )
        text = json.dumps([board.placements for board in self.corpus])
        corpus = {"boards": len(self.corpus), "sha256": hashlib.sha256(text.encode()).hexdigest()}
        return {"preset": self.preset.to_json(), "corpus": corpus}


@dataclass(frozen=True)
class MosaicStrategy(Strategy):
    engine: str
    block: tuple[int, int]
    order: str
    reserve: float


@dataclass(frozen=True)
class BacktrackStrategy(Strategy):
    """`preset` is the preset as it was named, and `schedule` may take the place of its own."""

    schedule: Schedule

    @property
    def followed(self) -> Preset | None:
        """This is the preset with the schedule that the run uses."""
        return replace(self.preset, schedule=self.schedule) if self.preset else None

    @property
    def rules(self) -> Rules:
        followed = self.followed
        return backtracking_rules(followed) if followed else Rules(schedule=self.schedule)

    @property
    def guide(self) -> Board | None:
        """This is the board whose placements a guided preset tries first."""
        return self.corpus[0] if self.preset and self.preset.guided else None


def mosaic_strategy(
    puzzle: Source,
    *,
    engine: str,
    block: tuple[int, int] | None,
    order: str,
    reserve: float,
    preset: FilePath | Preset | None,
    corpus: Corpus | None,
    clues: str,
) -> MosaicStrategy:
    check_choice("engine", engine, ENGINES)
    check_choice("order", order, ORDERS)
    if not 0 <= reserve <= 100:
        raise InputError(f"a reserve of {reserve}% is impossible", "use 0 to 100")
    start = starting_board(puzzle, clues)
    if block is None:
        height, width = ENGINES[engine]
        block = min(height, start.puzzle.height), min(width, start.puzzle.width)
    check_block(start.puzzle, block)
    chosen, boards = _preset_and_corpus("mosaic", preset, corpus, start)
    if chosen and (engine != "search" or block != (1, 1)):
        raise InputError("a preset is for the beam over single cells", "drop --engine and --block")
    if chosen and chosen.scans and order != "corner":
        raise InputError("this preset has its own orders", "drop --order, or edit its scans")
    return MosaicStrategy(start, chosen, boards, engine, block, order, reserve)


def backtrack_strategy(
    puzzle: Source,
    *,
    schedule: Schedule | FilePath | None,
    preset: FilePath | Preset | None,
    corpus: Corpus | None,
    clues: str,
    checkpoint: FilePath | None,
) -> BacktrackStrategy:
    """With all five official clues and nothing else chosen, the preset is pejic."""
    if isinstance(schedule, str | os.PathLike):
        schedule = Schedule.load(schedule)
    if schedule is not None and not isinstance(schedule, Schedule):
        raise refusal("schedule", schedule, "give a Schedule, or the file of one")
    given = load_as_puzzle(puzzle)
    start = starting_board(given, clues)
    five_clues = start.puzzle.official and set(start.puzzle.clues) == set(OFFICIAL_CLUES)
    nothing_chosen = preset is None and schedule is None and corpus is None
    if five_clues and nothing_chosen and not began_without_a_preset(checkpoint):
        preset = "pejic"
    chosen, boards = _preset_and_corpus("backtrack", preset, corpus, start, given)
    if schedule is None:
        schedule = chosen.schedule if chosen else default_schedule(start.puzzle)
    elif chosen:
        replace(chosen, schedule=schedule).check(start.puzzle)
    else:
        schedule.check(start.puzzle)
    return BacktrackStrategy(start, chosen, boards, schedule)


def improve_strategy(
    board: Source,
    *,
    preset: FilePath | Preset | None,
    corpus: Corpus | None,
    clues: str,
    scheduler: str | None,
) -> Strategy:
    start = pin_clues(load_lifted(board), clues)
    chosen, boards = _preset_and_corpus("improve", preset, corpus, start)
    if chosen and chosen.operators and scheduler:
        raise InputError("a repair is one walk, which a cluster cannot share", "drop --scheduler")
    return Strategy(start, chosen, boards)


@public
def load_preset(
    preset: FilePath | Preset, puzzle: Source, *, corpus: Corpus | None = None, clues: str = "keep"
) -> Preset:
    """Return the preset of this name or file, as a builder would follow it on this puzzle.

    See docs/presets.md.
    """
    given = load_as_puzzle(puzzle)
    start = starting_board(given, clues)
    stand_in = given if isinstance(preset, str) and preset == "replay" else None
    return find_preset(preset, None, start.puzzle, _corpus_boards(corpus, start, stand_in))


def _preset_and_corpus(
    command: str,
    preset: FilePath | Preset | None,
    corpus: Corpus | None,
    start: Board,
    stand_in: Board | None = None,
) -> tuple[Preset | None, list[Board]]:
    if preset is None:
        if corpus is not None:
            raise InputError("only a preset learns from a corpus", "add --preset, or drop --corpus")
        return None, []
    boards = _corpus_boards(corpus, start, stand_in)
    chosen = find_preset(preset, command, start.puzzle, boards)
    if corpus is not None and not chosen.needs_corpus:
        warn("this preset learns nothing from a corpus")
    return chosen, boards if chosen.needs_corpus else []


def _corpus_boards(corpus: Corpus | None, start: Board, stand_in: Board | None) -> list[Board]:
    """Without a corpus, a full board that was given as the puzzle may stand in for one."""
    if corpus is not None:
        return load_corpus(corpus, start.puzzle)
    return [stand_in] if stand_in and stand_in.filled.all() else []
