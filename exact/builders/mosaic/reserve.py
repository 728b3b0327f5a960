"""Reservation: the scarcest inner pieces are held back from the early blocks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from e2exact.board.board import Board
from e2exact.board.puzzle import RIM, Puzzle
from e2exact.builders.builder import Attempt
from e2exact.builders.orders import Block


def scarcity(puzzle: Puzzle) -> list[int]:
    """For each piece, count the suppliers of its rarest pair of adjacent colours."""
    pairs_of = [{(piece[side - 1], piece[side]) for side in range(4)} for piece in puzzle.pieces]
    suppliers = Counter(pair for pairs in pairs_of for pair in pairs)
    return [min(suppliers[pair] for pair in pairs) for pairs in pairs_of]


def withheld_by_block(
    start: Board, blocks: Sequence[Block], percent: float, attempt: Attempt
) -> list[frozenset[int]]:
    """Return the pieces that each block may not use. The attempt's seed breaks ties in scarcity."""
    puzzle, suppliers = start.puzzle, scarcity(start.puzzle)
    inner = [piece for piece in start.unplaced_pieces if RIM not in puzzle.pieces[piece]]
    shuffled = attempt.rng.permutation(inner).tolist()
    scarcest_first = sorted(shuffled, key=lambda piece: suppliers[piece])
    reserve = frozenset(scarcest_first[: round(percent / 100 * len(inner))])
    # The reserve is released once most of the other inner pieces are on the board.
    released_after = attempt.tuning.release * (len(inner) - len(reserve))
    inner_cells = [np.count_nonzero(puzzle.cell_rims[list(block)] == 0) for block in blocks]
    return [reserve if used <= released_after else frozenset() for used in np.cumsum(inner_cells)]
