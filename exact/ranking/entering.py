"""Turns each board of a ranking into its problem, and chooses a band where none is named."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.constraints import Ban
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Clue, Puzzle
from e2exact.board.region import Region
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.ranking.journal import Journal
from e2exact.ranking.turns import key_of
from e2exact.regions import band_families, choose_band

_CHOOSING_SHARE = 0.1  # Bands are chosen with care until this share of the limit is spent.
_NODES_A_CHOICE = 10**7  # One careful choice takes about as long as searching this many.


@dataclass(frozen=True)
class RankingQuestion:
    """What is asked of every board. `rules` gives the pins and the bans for a board's puzzle."""

    region: Region | None
    clues: str
    rules: Callable[[Puzzle], tuple[Sequence[Clue], Sequence[Ban]]]


class ProblemMaker:
    """Reading boards is start-up, but choosing their bands is work. That takes `seconds` in all."""

    def __init__(self, question: RankingQuestion, journal: Journal | None, clock: Clock) -> None:
        self.seconds = 0.0
        self._question = question
        self._journal = journal
        self._careful = clock.for_work(_CHOOSING_SHARE * clock.work_left)

    def problem_of(self, board: Board) -> Problem:
        pinned = pin_clues(board, self._question.clues)
        if self._question.region is not None:
            return self._refill(pinned, self._question.region)
        if not pinned.filled.all():
            return self._refill(pinned, choose_band(pinned))
        started = self._careful.elapsed
        try:
            return self._band_of_a_full_board(pinned)
        finally:
            self.seconds += self._careful.elapsed - started

    def _band_of_a_full_board(self, board: Board) -> Problem:
        quick = choose_band(board, quickly=True)
        if begun := self._begun_earlier(board, quick):
            return begun
        if self._careful.expired:
            return self._refill(board, quick)
        self._careful.spend(_NODES_A_CHOICE)
        return self._refill(board, choose_band(board))

    def _begun_earlier(self, board: Board, likeliest: Region) -> Problem | None:
        """Find the band on which the checkpoint has work, however that run chose it."""
        journal = self._journal
        if journal is None or not journal.region_sizes:
            return None
        clues = {clue.cell for clue in board.puzzle.clues}
        for band in chain([likeliest], *band_families(board)):
            if len(set(band.on(board)) - clues) in journal.region_sizes:
                with suppress(InputError):  # A pin may lie outside this band.
                    problem = self._refill(board, band)
                    if journal.recall(key_of(problem)):
                        return problem
        return None

    def _refill(self, board: Board, region: Region) -> Problem:
        problem = Problem.refill(board, region.on(board))
        pins, bans = self._question.rules(board.puzzle)
        # Among many boards it is no mistake to ban a piece that lies elsewhere on one.
        frozen = set(range(board.puzzle.size)) - set(problem.pool) if bans else set()
        needed = [ban for ban in bans if not (ban.piece in frozen and ban.cell in problem.cells)]
        return problem.constrained(pins, needed)
