"""What presets learn from a corpus of boards: ranking tables for the beam, and traps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import EAST, NORTH, OUTSIDE, SOUTH, WEST, Puzzle
from e2exact.board.runtime.errors import InputError
from e2exact.builders.presets.preset import Preset
from e2exact.instances import load_board, load_boards
from e2exact.instances.several import Sources, each_source

Numbers = NDArray[np.int64]
Reals = NDArray[np.float64]
Corpus = Sources

_ELITE_SHARE = 0.1  # of the corpus, whose patches count as good
_TRAP_GAP = 2  # as published


def load_corpus(corpus: Corpus, puzzle: Puzzle) -> list[Board]:
    """Its distinct boards, best first, in the puzzle's own numbers. Their clues do not matter."""
    sources = each_source(corpus)
    bare, boards = replace(puzzle, clues=()), []
    for number, given in enumerate((b for source in sources for b in load_boards(source)), 1):
        given.puzzle.check_settled()
        try:
            boards.append(Board(bare, load_board(given, puzzle=bare).placements))
        except InputError:
            raise InputError(
                f"board {number} of the corpus is of another set", "give boards of this puzzle"
            ) from None
        if given.placed < puzzle.size:
            raise InputError(f"board {number} of the corpus has empty cells", "give full boards")
    return sorted(dict.fromkeys(boards), key=lambda board: board.breaks)


class _Table:
    """A sum of weights for each tuple of up to four numbers below 2¹⁶; 0 if it was never seen."""

    def __init__(self, columns: Sequence[Numbers], weights: Reals | float) -> None:
        keys = self._keys(columns)
        self.keys, groups = np.unique(keys.ravel(), return_inverse=True)
        self.values = np.bincount(groups, np.broadcast_to(weights, keys.shape).ravel())

    @staticmethod
    def _keys(columns: Sequence[Numbers]) -> Numbers:
        return np.asarray(sum(column << 16 * index for index, column in enumerate(columns)))

    def __call__(self, *columns: Numbers) -> Reals:
        keys = self._keys(columns)
        if not len(self.keys):
            return np.zeros(keys.shape)
        places = np.searchsorted(self.keys, keys) % len(self.keys)
        return np.where(self.keys[places] == keys, self.values[places], 0)


class Tables:
    """The beam's `Advice`: a placement in a cell, two pieces side by side, and a 2×2 patch.

    The first two are shares of the corpus. A patch that h of the best boards hold and l of the
    others is worth ln((h + ½) / (l + ½)).
    """

    def __init__(self, boards: Sequence[Board], preset: Preset) -> None:
        puzzle, share = boards[0].puzzle, 1 / len(boards)
        self._preset, self._neighbours = preset, puzzle.neighbours
        placed = np.array([board.placements for board in boards], np.int64)
        self._cells = _Table([np.arange(puzzle.size), placed], share)
        first, second = (placed[:, cells] // 4 for cells in _seams(puzzle))
        self._pairs = _Table([np.hstack([first, second]), np.hstack([second, first])], share)
        grid = np.arange(puzzle.size).reshape(puzzle.height, puzzle.width)
        self._squares = np.lib.stride_tricks.as_strided(
            grid, (puzzle.height - 1, puzzle.width - 1, 2, 2), grid.strides * 2
        ).reshape(-1, 4)
        scores = np.array([[board.score] for board in boards])
        elite = scores >= np.quantile(scores, 1 - _ELITE_SHARE)
        patches = [placed[:, cells] for cells in self._squares.T]
        self._patches, others = _Table(patches, 1.0 * elite), _Table(patches, 1.0 * ~elite)
        self._patches.values = np.log((self._patches.values + 0.5) / (others.values + 0.5))

    def around(self, cell: int) -> set[int]:
        near = self._neighbours[cell].tolist() if self._preset.pair_weight else []
        return {*near, *(other for square in self._squares_of(cell) for other in square)}

    def _squares_of(self, cell: int) -> list[list[int]]:
        squares: list[list[int]] = self._squares[(self._squares == cell).any(axis=1)].tolist()
        return squares if self._preset.patch_weight else []

    def gain(self, cell: int, placed: Mapping[int, Numbers]) -> Reals:
        preset, own = self._preset, placed[cell]
        every = np.arange(4 * len(self._neighbours))
        gain: Reals = preset.cell_weight * self._cells(np.array(cell), every)[own]
        for other in placed.keys() & self._neighbours[cell].tolist() if preset.pair_weight else ():
            gain += preset.pair_weight * self._pairs(own // 4, placed[other] // 4)
        for square in self._squares_of(cell):
            if placed.keys() >= set(square):
                gain += preset.patch_weight * self._patches(*(placed[c] for c in square))
        return gain


def scarce_demand(boards: Sequence[Board]) -> Reals:
    """For each piece, how often it shows a north and a west colour that at most two pieces offer.

    A sole supplier counts double, and the most that a piece can have is 1.
    """
    puzzle = boards[0].puzzle
    pairs = list(map(tuple, puzzle.sides[:, [NORTH, WEST]].tolist()))
    offers = Counter(pair for _, pair in {(p // 4, pair) for p, pair in enumerate(pairs)})
    worth = np.array([1 / offers[pair] if offers[pair] <= 2 else 0 for pair in pairs])
    placed = np.ravel([board.placements for board in boards])
    return np.bincount(placed // 4, worth[placed]) / len(boards)


def trap_cells(board: Board, boards: Sequence[Board], most: int) -> Numbers:
    """For each cell, its seams that are among the board's `most` commonest traps.

    A trap is a pair of pieces that several boards have at one seam, and no board near the top does.
    """
    first, second = _seams(board.puzzle)
    same = np.array([other.placements for other in boards]) // 4 == np.array(board.placements) // 4
    holds, scores = same[:, first] & same[:, second], np.array([[b.score] for b in boards])
    counts = holds.sum(axis=0) * ((holds * scores).max(axis=0) <= scores.max() - _TRAP_GAP)
    traps = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]
    return np.bincount(np.append(first[traps], second[traps]), minlength=board.puzzle.size)


def _seams(puzzle: Puzzle) -> tuple[Numbers, Numbers]:
    """The two cells of each."""
    across = puzzle.neighbours[:, [EAST, SOUTH]].astype(np.int64)
    return np.nonzero(across != OUTSIDE)[0], across[across != OUTSIDE]
