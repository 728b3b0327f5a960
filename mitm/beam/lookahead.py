"""The look-ahead: the log of the number of ways in which the colours that are left can pair up.

Take one colour, with `offered` half-edges on the remaining pieces and `wanted` ones that face an
empty cell. Each wanted half-edge is answered by an offered one, and the other offered ones pair
among themselves. A half-edge may also stay unmatched, which weighs less. The sum of the logs over
the colours ranks partial boards: it rewards leaving common colours open, and using rare ones up.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import OUTSIDE, RIM, Ints

OFFERED, WANTED = range(2)
MOST_WANTED = 63
# What an unmatched half-edge weighs, which is part of the look-ahead's definition.
UNMATCHED = 0.7


@lru_cache(maxsize=8)
def log_pairings(most_offered: int, most_wanted: int = MOST_WANTED) -> NDArray[np.float32]:
    """Return one colour's term of the look-ahead, as a table indexed `[offered, wanted]`."""
    table = np.zeros((most_offered + 2, most_wanted + 1))
    unmatched = np.log(UNMATCHED)
    logs = np.log(np.arange(1, len(table)))
    table[1, 0] = unmatched
    # With none wanted, an offered half-edge stays unmatched or pairs with one of the others.
    for offered in range(2, len(table)):
        paired = logs[offered - 2] + table[offered - 2, 0]
        table[offered, 0] = np.logaddexp(unmatched + table[offered - 1, 0], paired)
    # A wanted half-edge stays unmatched, or is answered by one of those on offer.
    for wanted in range(1, most_wanted + 1):
        fewer = table[:, wanted - 1]
        table[:, wanted] = unmatched + fewer
        table[1:, wanted] = np.logaddexp(table[1:, wanted], logs + fewer[:-1])
    return table.astype(np.float32)


def count_half_edges(board: Board) -> Ints:
    """Return `counts[colour, OFFERED or WANTED]` for the board as it stands."""
    puzzle = board.puzzle
    offered = puzzle.sides[[4 * piece for piece in board.unplaced_pieces]].ravel()
    faces_an_empty_cell = (puzzle.neighbours != OUTSIDE) & ~board.filled[puzzle.neighbours]
    wanted = board.edges[faces_an_empty_cell]
    colours = puzzle.sides.max() + 1
    columns = [np.bincount(half_edges, minlength=colours) for half_edges in (offered, wanted)]
    counts = np.stack(columns, axis=1)
    counts[RIM] = 0
    return counts.astype(np.int32)
