"""Verhaard's groups: inner pieces that tile well together, and so are kept for the end."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import RIM, Puzzle

_SWAPS, _FIRST_NOISE = 120, 0.1
_KINSHIP_NOISE = 3  # half-edges, so that restarts with one group differ


def outside_a_group(start: Board, size: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """For each piece, whether a group of so many inner pieces, the placed ones first, omits it.

    If `offers[a, b]` counts the group's corners with colour b clockwise of a, it forms about
    trace(offers⁴) 2×2 blocks, and a corner (a, b) is in offers³[b, a] of them. Each swap exchanges
    the member in fewest blocks for the outsider in most, under a noise that fades.
    """
    pieces = np.array(start.puzzle.pieces)
    inner = rng.permutation([p for p in start.unplaced_pieces if RIM not in pieces[p]]).astype(int)
    size = max(1, size - (int((start.puzzle.cell_rims == 0).sum()) - len(inner)))
    following, colours = np.roll(pieces, -1, axis=1), pieces.max() + 1
    for noise in np.linspace(_FIRST_NOISE, 0, _SWAPS if size < len(inner) else 0):
        offers = np.zeros((colours, colours))
        np.add.at(offers, (pieces[inner[:size]], following[inner[:size]]), 1)
        blocks = np.linalg.matrix_power(offers, 3)[following[inner], pieces[inner]].sum(axis=1)
        blocks *= rng.normal(1, noise, len(inner))
        swapped = [blocks[:size].argmin(), size + blocks[size:].argmax()]
        if blocks[swapped[0]] < blocks[swapped[1]]:
            inner[swapped] = inner[swapped[::-1]]
    return np.isin(np.arange(len(pieces)), inner[size:])


def kinship(
    puzzle: Puzzle, kept: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.float64]:
    """For each placement, how common its colours are among the inner pieces that are `kept`.

    Trying the least akin first, frame pieces too, is worth about two points.
    """
    pieces = puzzle.sides[::4]
    group = pieces[kept & (pieces != RIM).all(axis=1)]
    half_edges = np.bincount(group.ravel(), minlength=pieces.max() + 1)
    return np.asarray(rng.normal(half_edges[puzzle.sides].sum(axis=1), _KINSHIP_NOISE))
