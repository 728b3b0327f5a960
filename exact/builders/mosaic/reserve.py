"""Reservation: the scarcest inner pieces are held back from the early blocks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from e2exact.board.board import Board
from e2exact.board.puzzle import RIM, Puzzle
from e2exact.builders.builder import Attempt
from e2exact.builders.orders import Block


def scarcity(puzzle: Puzzle) -> list[int]:
    """For each piece, the fewest pieces that offer any one of its pairs of adjacent colours."""
    pairs = [{(piece[side - 1], piece[side]) for side in range(4)} for piece in puzzle.pieces]
    offers = Counter(pair for offered in pairs for pair in offered)
    return [min(offers[pair] for pair in offered) for offered in pairs]


def withheld_by_block(
    start: Board, blocks: Sequence[Block], percent: float, attempt: Attempt
) -> list[frozenset[int]]:
    """The pieces that each block may not use. The attempt's seed breaks ties in scarcity."""
    puzzle = start.puzzle
    inner = [piece for piece in start.unplaced_pieces if RIM not in puzzle.pieces[piece]]
    ranked = sorted(attempt.rng.permutation(inner).tolist(), key=scarcity(puzzle).__getitem__)
    reserve = frozenset(ranked[: round(percent / 100 * len(inner))])
    placed = np.cumsum([np.count_nonzero(puzzle.cell_rims[list(b)] == 0) for b in blocks])
    release = attempt.tuning.release * (len(inner) - len(reserve))
    return [reserve if count <= release else frozenset() for count in placed]
