"""Verhaard's groups: inner pieces that tile well together, and so are kept for the end.

A scan runs out of choices in its last rows. It does better there if the pieces that are left fit
each other in many ways, which is measured by the number of 2×2 blocks that they can form.

Call two adjacent sides of a piece a *corner*, and let `offers[a, b]` count the group's corners with
colour b clockwise of colour a. Four corners meet in the middle of a block, and their colours form a
closed walk of four steps. So the group forms about trace(offers⁴) blocks, and a corner (a, b) is in
offers³[b, a] of them.
"""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import RIM, Puzzle

_SWAPS = 120
_FIRST_NOISE = 0.1
# This is in half-edges. It makes restarts differ even if they choose the same group.
_KINSHIP_NOISE = 3


def outside_a_group(start: Board, size: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Choose a group of `size` inner pieces, and flag the inner pieces that it leaves out.

    Pieces that are already on the board count as members. The rest starts at random. Each swap then
    exchanges the member in fewest blocks for the outsider in most, under a noise that fades.
    """
    pieces = np.array(start.puzzle.pieces)
    unplaced = [piece for piece in start.unplaced_pieces if RIM not in pieces[piece]]
    already_placed = int((start.puzzle.cell_rims == 0).sum()) - len(unplaced)
    members = max(1, size - already_placed)
    # The group is `inner[:members]`.
    inner = rng.permutation(unplaced).astype(int)
    swaps = _SWAPS if members < len(inner) else 0
    for noise in np.linspace(_FIRST_NOISE, 0, swaps):
        blocks = _blocks_with(pieces[inner], members, colours=pieces.max() + 1)
        blocks *= rng.normal(1, noise, len(inner))
        worst_member = blocks[:members].argmin()
        best_outsider = members + blocks[members:].argmax()
        if blocks[worst_member] < blocks[best_outsider]:
            inner[worst_member], inner[best_outsider] = inner[best_outsider], inner[worst_member]
    return np.isin(np.arange(len(pieces)), inner[members:])


def _blocks_with(pieces: NDArray[np.int64], members: int, colours: int) -> NDArray[np.float64]:
    """For each piece, estimate the 2×2 blocks that it forms with the first `members` pieces."""
    clockwise = np.roll(pieces, -1, axis=1)
    offers = np.zeros((colours, colours))
    np.add.at(offers, (pieces[:members], clockwise[:members]), 1)
    walks = np.linalg.matrix_power(offers, 3)
    blocks: NDArray[np.float64] = walks[clockwise, pieces].sum(axis=1)
    return blocks


def kinship(
    puzzle: Puzzle, kept: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.float64]:
    """For each placement, say how common its colours are among the inner pieces that are `kept`.

    Trying the least akin first, frame pieces too, is worth about two points.
    """
    pieces = puzzle.sides[::4]
    is_inner = (pieces != RIM).all(axis=1)
    half_edges = np.bincount(pieces[kept & is_inner].ravel(), minlength=pieces.max() + 1)
    shared = half_edges[puzzle.sides].sum(axis=1)
    return np.asarray(rng.normal(shared, _KINSHIP_NOISE))
