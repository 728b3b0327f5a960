"""Corners: the free cells that have two known sides or more, and so few pieces that fit.

The look-ahead counts colours one by one, and cannot see that no piece has two of them side by
side. So for each corner the rank gains log((n + εm) / (e + εm)), where n pieces fit, the colours'
counts predict e, and about m miss on one side. That ranks one step only, and is not carried on.

A corner is judged by its frozen neighbours and by two more sides: the *first*, which was decided
last, and the *second*, which was decided before it. If only one side is decided, it serves as both.
A step *touches* a corner if it fills the cell on its first side. Then the corner's term differs
from child to child. Otherwise it is computed once for their parent.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.mitm.beam.layout import CORNER
from e2exact.mitm.beam.tuning import BeamTuning
from e2exact.mitm.simd import PLANE_BITS, PLANE_BYTES, Bytes, Records, aligned

Flags = NDArray[np.bool_]
Doubles = NDArray[np.float64]
# A corner's cell, its first and second sides, and whether the step touches it.
_Corner = tuple[int, int, int, bool]

_PAIRS_BYTES = 2**24  # a kind of corner whose table would not fit is left out
_RARE = 0.25  # this is added to a count of half-edges, so that no prediction is zero


class NumberedProblem(NamedTuple):
    """A problem in the kernel's numbers. A colour that is not known is `len(offered)`."""

    order: NDArray[np.int64]
    links: Ints  # [cell, side]: as in the problem
    slots: Ints  # [cell, side]: the offset in a state's row of that seam's colour
    known_since: Ints  # [cell, side]: the step that decides the colour facing it; 0 if it is frozen
    kinds: NDArray[np.intp]  # [cell]
    fits: Flags  # [kind, move]
    move_colours: Bytes  # [move, side]
    coloured: Flags  # [move, side]: whether it is not the rim
    fixed: Ints  # [cell, side]: the colour of a frozen neighbour
    offered: NDArray[np.intp]  # [colour]: its half-edges in the pool
    planes: int


def compile_corners(problem: NumberedProblem, tuning: BeamTuning) -> tuple[Records, Bytes, Ints]:
    """Return `BeamTables.corners` and `pairs`, and three indices into the corners for each step.

    These say where the step's corners start, where its touched ones start, and where they end.
    """
    colours, fixed, kinds = len(problem.offered), problem.fixed.tolist(), problem.kinds.tolist()
    table_bytes = colours**2 * problem.planes * PLANE_BYTES
    # Corners that have the same kind, sides and frozen neighbours share a numbered table of pairs.
    tables: dict[tuple[int, ...], int] = {}
    listed: list[tuple[int, ...]] = []
    ranges = []
    for depth, corners in enumerate(_corners_by_step(problem, tuning.corners)):
        start = first_touched = len(listed)
        for cell, first, second, touched in corners:
            key = kinds[cell], first, second, *fixed[cell]
            if key in tables or (len(tables) + 1) * table_bytes <= _PAIRS_BYTES:
                table = tables.setdefault(key, len(tables))
                listed.append((depth, cell, first, second, touched, table))
                if not touched:
                    first_touched += 1
        ranges.append((start, first_touched, len(listed)))

    depths, cells, firsts, seconds, touches, table_numbers = np.array(listed, int).reshape(-1, 6).T
    expected, near = _predictions(problem, depths, cells, firsts, seconds)
    records = np.zeros(len(listed), CORNER)
    records["pairs_at"] = table_numbers * table_bytes
    # A second colour that is not decided yet is ignored. Its slot holds some colour all the same.
    records["second_slot"] = problem.slots[cells, seconds]
    records["first_source"] = np.where(touches, firsts ^ 2, problem.slots[cells, firsts])
    records["expected"] = expected
    records["near"] = tuning.near_miss * near
    pairs = np.array([_pairs(problem, *key) for key in tables], np.uint8)
    return records, aligned(pairs.ravel()), np.array(ranges, np.int32)


def _corners_by_step(problem: NumberedProblem, most: int) -> list[list[_Corner]]:
    """List for each step the `most` corners that are filled soonest, with the touched ones last."""
    links, depth_of = problem.links.tolist(), np.argsort(problem.order).tolist()
    frozen_sides = (problem.known_since == 0).sum(axis=1).tolist()
    decided_sides: list[list[int]] = [[] for _ in links]
    waiting: set[int] = set()
    by_step = []
    for cell in problem.order.tolist():
        waiting.discard(cell)
        for side, other in enumerate(links[cell]):
            if other != NONE and depth_of[other] > depth_of[cell]:
                decided_sides[other].append(side ^ 2)
                if frozen_sides[other] + len(decided_sides[other]) >= 2:
                    waiting.add(other)
        untouched: list[_Corner] = []
        touched: list[_Corner] = []
        for corner in sorted(waiting, key=depth_of.__getitem__)[:most]:
            sides = decided_sides[corner]
            first = sides[-1]
            second = sides[-2] if len(sides) > 1 else first
            if corner in links[cell]:
                touched.append((corner, first, second, True))
            else:
                untouched.append((corner, first, second, False))
        by_step.append(untouched + touched)
    return by_step


def _pairs(problem: NumberedProblem, kind: int, first: int, second: int, *fixed: int) -> Bytes:
    """Return the set of pieces that fit a corner, for each first colour and each second colour."""
    colours = unknown = len(problem.offered)
    agrees = (problem.move_colours == fixed) | (np.array(fixed) == unknown)
    moves = np.flatnonzero(problem.fits[kind] & agrees.all(axis=1))
    first_colours = problem.move_colours[moves, first]
    second_colours = slice(None) if first == second else problem.move_colours[moves, second]
    flags = np.zeros((colours, colours, problem.planes * PLANE_BITS), np.bool_)
    flags[first_colours, second_colours, moves // 4] = True
    return np.packbits(flags, axis=2, bitorder="little")


def _predictions(
    problem: NumberedProblem, depths: Ints, cells: Ints, firsts: Ints, seconds: Ints
) -> tuple[Doubles, Doubles]:
    """Return each corner's e and m, as polynomials in the offers a and b of its two colours.

    Only the kernel knows a and b. All else is taken to be as if average pieces had been placed.
    Each side is supposed to match on its own, with its colour's share of the half-edges there.
    """
    colours, kinds = len(problem.offered), problem.kinds[cells]
    offered, half_edges, moves_left = _average_pools(problem)
    half_edges = half_edges[depths, kinds]

    # First come the frozen sides: the moves that match on all of them, and on all but one.
    perfect, near = np.maximum(moves_left[depths, kinds], 1), np.zeros(len(cells))
    for side, colour in enumerate(problem.fixed[cells].T):
        is_frozen = colour < colours
        chance = offered[depths, colour % colours] / half_edges[:, side]
        near = np.where(is_frozen, near * chance + perfect, near)
        perfect = np.where(is_frozen, perfect * chance, perfect)

    # The first side matches with the chance (a + _RARE) / half_edges, and the second likewise.
    # Such a chance is held as its factors of a and of 1.
    each = np.arange(len(cells))
    certain = np.tile([0.0, 1.0], (len(cells), 1))
    has_second = (firsts != seconds)[:, None]
    first_chance = [1, _RARE] / half_edges[each, firsts, None]
    second_chance = np.where(has_second, [1, _RARE] / half_edges[each, seconds, None], certain)
    both_match = _product(first_chance, second_chance)
    first_may_miss = _product(certain, second_chance)
    second_may_miss = np.where(has_second, _product(first_chance, certain), 0)
    one_may_miss = first_may_miss + second_may_miss
    perfect, near = perfect[:, None], near[:, None]
    return perfect * both_match, near * both_match + perfect * one_may_miss


def _product(in_a: Doubles, in_b: Doubles) -> Doubles:
    """Multiply factors of (a, 1) by factors of (b, 1), which gives factors of (a·b, a, b, 1)."""
    return (in_a[:, :, None] * in_b[:, None, :]).reshape(-1, 4)


def _average_pools(problem: NumberedProblem) -> tuple[Doubles, Doubles, Doubles]:
    """Describe the pool after each depth, had every cell taken an average piece of its kind.

    Returns the half-edges of each `[depth, colour]`, those of all the colours that each
    `[depth, kind, side]` can show, and the moves that fit each `[depth, kind]`.
    """
    fits, moves_of_kind = problem.fits, problem.fits.sum(axis=1)
    # `shown[kind, side, colour]` counts the moves that fit the kind and show the colour there.
    shown = np.zeros((len(fits), 4, len(problem.offered)))
    for kind, moves in enumerate(fits):
        np.add.at(shown[kind], (np.arange(4), problem.move_colours[moves]), problem.coloured[moves])
    # `filled[depth, kind]` counts the cells of the kind that are filled.
    filled = np.cumsum(problem.kinds[problem.order, None] == np.arange(len(fits)), axis=0)

    average_piece = shown.sum(axis=1) / moves_of_kind[:, None]
    offered = np.maximum(problem.offered - filled @ average_piece, 0) + _RARE
    half_edges = np.maximum(np.einsum("dc,ksc->dks", offered, shown > 0), 1)

    # Kinds such as the top and the left edge draw on the same pieces.
    pieces = fits.reshape(len(fits), -1, 4).any(axis=2).astype(float)
    share_pieces = pieces @ pieces.T > 0
    used_share = filled @ share_pieces / pieces.sum(axis=1)
    return offered, half_edges, moves_of_kind * (1 - used_share)
