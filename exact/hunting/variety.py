"""The good boards that a hunt keeps. The best boards of one beam differ only in their last rows."""

from itertools import compress

import numpy as np

from e2exact.board.board import Board
from e2exact.builders.beam_boards import are_alike
from e2exact.builders.tuning import BuilderTuning

MOST_BOARDS = 100


class Variety:
    """Holds `boards`, the best first. Of boards that are alike it keeps the best, or the first."""

    def __init__(self, start: Board, tuning: BuilderTuning) -> None:
        self.boards: list[Board] = []
        self._free = ~start.filled
        self._tuning = tuning

    def offer(self, board: Board) -> bool:
        """Keep a full board if it is good enough, and say whether it was."""
        kept = self.boards
        if kept:
            placements = np.array([one.placements for one in (board, *kept)])[:, self._free]
            alike = are_alike(placements[0], placements[1:], self._tuning.least_difference)
            if board in kept or any(one.score >= board.score for one in compress(kept, alike)):
                return False
            kept = list(compress(kept, ~alike))
        best_first = sorted([*kept, board], key=lambda one: -one.score)[:MOST_BOARDS]
        least_score = best_first[0].score - self._tuning.good_margin
        self.boards = [one for one in best_first if one.score >= least_score]
        return board in self.boards
