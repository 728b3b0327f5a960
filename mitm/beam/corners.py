"""Corners: the free cells that have two known sides or more, and so few pieces that fit.

The look-ahead counts colours one by one, and cannot see that no piece has two of them side by
side. So for each corner the rank gains log((n + εm) / (e + εm)), where n pieces fit, the colours'
counts predict e, and about m miss on one side. That ranks one step only, and is not carried on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.mitm.beam.kernel import CORNER
from e2exact.mitm.beam.tuning import BeamTuning
from e2exact.mitm.simd import PLANE_BITS, PLANE_BYTES, Bytes, aligned

Flags = NDArray[np.bool_]
_PAIRS_BYTES = 2**24  # a kind of corner whose table would not fit is left out
_RARE = 0.25  # is added to a count of half-edges, so that no prediction is zero


class Layout(NamedTuple):
    """A problem in the kernel's numbers. A colour that is not known is `len(offered)`."""

    order: NDArray[np.int64]
    links: Ints  # [cell, side]
    slots: Ints  # [cell, side]
    known_at: Ints  # [cell, side]: the step that decides the colour facing it; 0 if it is frozen
    kinds: NDArray[np.intp]  # [cell]
    fits: Flags  # [kind, move]
    looks: Bytes  # [move, side]
    coloured: Flags  # [move, side]: not the rim
    fixed: Ints  # [cell, side]
    offered: NDArray[np.intp]  # [colour]: its half-edges in the pool
    planes: int


def compile_corners(layout: Layout, tuning: BeamTuning) -> tuple[NDArray[np.void], Bytes, Ints]:
    """The corners of all steps, their sets of pieces, and each step's range of corners."""
    colours, fixed, kinds = len(layout.offered), layout.fixed.tolist(), layout.kinds.tolist()
    table_bytes = colours**2 * layout.planes * PLANE_BYTES
    tables: dict[tuple[int, ...], int] = {}
    listed: list[tuple[int, ...]] = []
    ranges = []
    for step, corners in enumerate(_corners_by_step(layout, tuning.corners), 1):
        start = untouched = len(listed)
        for cell, first, second, touched in corners:
            key = kinds[cell], first, second, *fixed[cell]
            if key in tables or (len(tables) + 1) * table_bytes <= _PAIRS_BYTES:
                table = tables.setdefault(key, len(tables))
                listed.append((step, cell, first, second, touched, table))
                untouched += not touched
        ranges.append((start, untouched, len(listed)))
    steps, cells, firsts, seconds, touches, numbers = np.array(listed, int).reshape(-1, 6).T
    records = np.zeros(len(listed), CORNER)
    # A second colour that is not decided yet is ignored. Its slot holds some colour all the same.
    records["pairs"], records["slot"] = numbers * table_bytes, layout.slots[cells, seconds]
    records["source"] = np.where(touches, firsts ^ 2, layout.slots[cells, firsts])
    expected, near = _predictions(layout, steps, cells, firsts, seconds)
    records["expected"], records["near"] = expected, tuning.near_miss * near
    pairs = np.array([_pairs(layout, *key) for key in tables], np.uint8)
    return records, aligned(pairs.ravel()), np.array(ranges, np.int32)


def _corners_by_step(layout: Layout, most: int) -> list[list[tuple[int, int, int, bool]]]:
    """The corners that are filled soonest, those that the step touches last.

    Each has the last two of its sides to be decided (or one, twice), and whether it is touched.
    """
    links, step_of = layout.links.tolist(), np.argsort(layout.order).tolist()
    frozen = (layout.known_at == 0).sum(axis=1).tolist()
    decided: list[list[int]] = [[] for _ in links]
    waiting, by_step = set(), []
    for cell in layout.order.tolist():
        waiting.discard(cell)
        for side, far in enumerate(links[cell]):
            if far != NONE and step_of[far] > step_of[cell]:
                decided[far].append(side ^ 2)
                if frozen[far] + len(decided[far]) >= 2:
                    waiting.add(far)
        soonest = sorted(waiting, key=step_of.__getitem__)[:most]
        corners = [
            (far, decided[far][-1], decided[far][-2:][0], far in links[cell]) for far in soonest
        ]
        by_step.append(sorted(corners, key=lambda corner: corner[3]))
    return by_step


def _pairs(layout: Layout, kind: int, first: int, second: int, *fixed: int) -> Bytes:
    """[colour on the first side, colour on the second]: the pieces that fit."""
    colours = len(layout.offered)
    agrees = ((layout.looks == fixed) | (np.array(fixed) == colours)).all(axis=1)
    moves = np.flatnonzero(layout.fits[kind] & agrees)
    flags = np.zeros((colours, colours, layout.planes * PLANE_BITS), np.bool_)
    others = slice(None) if first == second else layout.looks[moves, second]
    flags[layout.looks[moves, first], others, moves // 4] = True
    return np.packbits(flags, axis=2, bitorder="little")


def _predictions(
    layout: Layout, steps: Ints, cells: Ints, firsts: Ints, seconds: Ints
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each corner's e and m, as the factors of a·b, a, b and 1, had average pieces been placed."""
    fits, colours, kinds = layout.fits, len(layout.offered), layout.kinds[cells]
    shown = np.zeros((len(fits), 4, colours))
    for kind, moves in enumerate(fits):
        np.add.at(shown[kind], (np.arange(4), layout.looks[moves]), layout.coloured[moves])
    placed = np.cumsum(layout.kinds[layout.order, None] == np.arange(len(fits)), axis=0)
    offered = layout.offered - placed @ (shown.sum(axis=1) / fits.sum(axis=1)[:, None])
    offered = np.maximum(offered, 0) + _RARE
    half_edges = np.maximum(np.einsum("tc,ksc->tks", offered, shown > 0), 1)[steps - 1, kinds]
    pieces = fits.reshape(len(fits), -1, 4).any(axis=2).astype(float)
    left = fits.sum(axis=1) * (1 - placed @ (pieces @ pieces.T > 0) / pieces.sum(axis=1))

    perfect, near = np.maximum(left[steps - 1, kinds], 1), np.zeros(len(cells))
    for side, colour in enumerate(layout.fixed[cells].T):
        chance = offered[steps - 1, colour % colours] / half_edges[:, side]
        near = np.where(colour < colours, near * chance + perfect, near)
        perfect = np.where(colour < colours, perfect * chance, perfect)
    # A side matches with the chance (a + _RARE) / half_edges. Both are held as factors of (a, 1).
    each, one = np.arange(len(cells)), np.tile([0.0, 1.0], (len(cells), 1))
    a, b = ([1, _RARE] / half_edges[each, sides, None] for sides in (firsts, seconds))
    two = (firsts != seconds)[:, None]
    b = np.where(two, b, one)

    def product(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
        return (x[:, :, None] * y[:, None, :]).reshape(-1, 4)

    both, either = product(a, b), product(one, b) + two * product(a, one)
    return perfect[:, None] * both, near[:, None] * both + perfect[:, None] * either
