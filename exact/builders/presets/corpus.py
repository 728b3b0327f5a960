"""What presets learn from a corpus of good boards: advice for the beam, and traps for a repair."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import EAST, NORTH, OUTSIDE, SOUTH, WEST, Puzzle
from e2exact.board.runtime.errors import InputError
from e2exact.builders.presets.preset import Preset
from e2exact.instances import Source, load_board, load_boards
from e2exact.instances.several import each_source

Numbers = NDArray[np.int64]
Reals = NDArray[np.float64]
Corpus = Source | Iterable[Source]

# The patches of this top part of the corpus count as good.
_ELITE_SHARE = 0.1
# No board within so many points of the best may hold a trap. This is the published figure.
_TRAP_GAP = 2
# A pair of colours is scarce if at most so many pieces offer it.
_FEW_SUPPLIERS = 2


def load_corpus(corpus: Corpus, puzzle: Puzzle) -> list[Board]:
    """Return the distinct boards, best first, in the puzzle's own numbers. Clues do not matter."""
    without_clues = replace(puzzle, clues=())
    given = (board for source in each_source(corpus) for board in load_boards(source))
    boards = []
    for number, board in enumerate(given, 1):
        board.puzzle.check_settled()
        try:
            renumbered = load_board(board, puzzle=without_clues)
            boards.append(Board(without_clues, renumbered.placements))
        except InputError:
            raise InputError(
                f"board {number} of the corpus is of another set", "give boards of this puzzle"
            ) from None
        if board.placed < puzzle.size:
            raise InputError(f"board {number} of the corpus has empty cells", "give full boards")
    return sorted(dict.fromkeys(boards), key=lambda board: board.breaks)


class _SparseTable:
    """Gives a value to each tuple of up to four numbers below 2¹⁶, and 0 to one that it never saw.

    Many tuples are handled at once: there is one array for each position in them.
    """

    def __init__(self, columns: Sequence[Numbers], weights: Reals | float) -> None:
        """A tuple's value is the sum of the weights with which it occurs."""
        keys = self._pack(columns)
        self._keys, rows = np.unique(keys.ravel(), return_inverse=True)
        self.values = np.bincount(rows, np.broadcast_to(weights, keys.shape).ravel())

    @staticmethod
    def _pack(columns: Sequence[Numbers]) -> Numbers:
        return np.asarray(sum(column << (16 * index) for index, column in enumerate(columns)))

    def look_up(self, *columns: Numbers) -> Reals:
        keys = self._pack(columns)
        if not len(self._keys):
            return np.zeros(keys.shape)
        rows = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[rows] == keys, self.values[rows], 0)


class CorpusAdvice:
    """The beam's `Advice`, which rewards what the corpus has. The preset weighs its three terms.

    1. A placement in a cell is worth the share of the corpus that has it there.
    2. Two pieces side by side are worth the share that has them side by side anywhere.
    3. A *patch*, which is four placements in a 2×2 square, is worth ln((h + ½) / (l + ½)) if h of
       the best boards hold it and l of the others do.
    """

    def __init__(self, boards: Sequence[Board], preset: Preset) -> None:
        puzzle, share = boards[0].puzzle, 1 / len(boards)
        self._preset, self._neighbours = preset, puzzle.neighbours
        placements = np.array([board.placements for board in boards], np.int64)

        self._in_cells = _SparseTable([np.arange(puzzle.size), placements], share)

        first_cells, second_cells = _seams(puzzle)
        first, second = placements[:, first_cells] // 4, placements[:, second_cells] // 4
        self._pairs = _SparseTable([np.hstack([first, second]), np.hstack([second, first])], share)

        self._squares = _squares(puzzle)
        scores = np.array([[board.score] for board in boards])
        is_elite = scores >= np.quantile(scores, 1 - _ELITE_SHARE)
        patches = [placements[:, cells] for cells in self._squares.T]
        self._patches = _SparseTable(patches, is_elite.astype(float))
        in_elite = self._patches.values
        in_others = _SparseTable(patches, (~is_elite).astype(float)).values
        self._patches.values = np.log((in_elite + 0.5) / (in_others + 0.5))

    def around(self, cell: int) -> set[int]:
        in_squares = [other for square in self._weighed_squares(cell) for other in square]
        return {*self._weighed_neighbours(cell), *in_squares}

    def gain(self, cell: int, placed: Mapping[int, Numbers]) -> Reals:
        preset, own = self._preset, placed[cell]
        # A wide beam has far more children than there are placements, so each is looked up once.
        every_placement = np.arange(4 * len(self._neighbours))
        shares = self._in_cells.look_up(np.array(cell), every_placement)
        gain: Reals = preset.cell_weight * shares[own]
        for other in placed.keys() & self._weighed_neighbours(cell):
            gain += preset.pair_weight * self._pairs.look_up(own // 4, placed[other] // 4)
        for square in self._weighed_squares(cell):
            if all(other in placed for other in square):
                patch = [placed[other] for other in square]
                gain += preset.patch_weight * self._patches.look_up(*patch)
        return gain

    def _weighed_neighbours(self, cell: int) -> list[int]:
        if not self._preset.pair_weight:
            return []
        neighbours: list[int] = self._neighbours[cell].tolist()
        return neighbours

    def _weighed_squares(self, cell: int) -> list[list[int]]:
        if not self._preset.patch_weight:
            return []
        squares: list[list[int]] = self._squares[(self._squares == cell).any(axis=1)].tolist()
        return squares


def scarce_demand(boards: Sequence[Board]) -> Reals:
    """For each piece, return the share of the boards on which it supplies a scarce pair of colours.

    The pair is the piece's north and west. It counts 1 if no other piece offers it, and ½ if just
    one other does.
    """
    puzzle = boards[0].puzzle
    pair_of = [(north, west) for north, west in puzzle.sides[:, [NORTH, WEST]].tolist()]
    offers = {(placement // 4, pair) for placement, pair in enumerate(pair_of)}
    suppliers_of = Counter(pair for _, pair in offers)
    suppliers = np.array([suppliers_of[pair] for pair in pair_of])
    worth = np.where(suppliers <= _FEW_SUPPLIERS, 1 / suppliers, 0)
    placements = np.ravel([board.placements for board in boards])
    return np.bincount(placements // 4, worth[placements]) / len(boards)


def trap_cells(board: Board, corpus: Sequence[Board], most: int) -> Numbers:
    """For each cell, count its seams that are among the board's `most` commonest traps.

    A trap is a pair of pieces that several boards have at one seam, and no board near the top does.
    """
    first, second = _seams(board.puzzle)
    pieces = np.array(board.placements) // 4
    same_piece = np.array([other.placements for other in corpus]) // 4 == pieces
    # This has a row for each board of the corpus, and a column for each seam.
    holds_pair = same_piece[:, first] & same_piece[:, second]
    scores = np.array([other.score for other in corpus])
    held_near_the_top = holds_pair[scores > scores.max() - _TRAP_GAP].any(axis=0)
    holders = np.where(held_near_the_top, 0, holds_pair.sum(axis=0))
    count = min(most, np.count_nonzero(holders > 1))
    traps = np.argsort(-holders, kind="stable")[:count]
    return np.bincount(np.append(first[traps], second[traps]), minlength=board.puzzle.size)


def _seams(puzzle: Puzzle) -> tuple[Numbers, Numbers]:
    """Return the first cell of each seam, and the second."""
    across = puzzle.neighbours[:, [EAST, SOUTH]].astype(np.int64)
    cells, _ = np.nonzero(across != OUTSIDE)
    return cells, across[across != OUTSIDE]


def _squares(puzzle: Puzzle) -> Numbers:
    """Return a row of four cells for each 2×2 square of the board."""
    if min(puzzle.height, puzzle.width) < 2:
        return np.zeros((0, 4), np.int64)
    grid = np.arange(puzzle.size).reshape(puzzle.height, puzzle.width)
    return sliding_window_view(grid, (2, 2)).reshape(-1, 4)
