"""Suffix tables: which placements leave the rest of a route possible if pieces may repeat.

Going backwards, `room[colours]` is the most breaks that a node may have if its frontier shows
these colours and every limit ahead is to be kept. This is the min-plus recursion for the fewest
breaks of the rest, subtracted from the limits. Each limit meets only the breaks of its own prefix.

A table cannot index the whole frontier, so it keeps the seams that are met soonest and takes the
most favourable colour on the others. That, like repeating pieces, only overstates the room, so
no filling is lost.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.jit import kernel
from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints, opposite
from e2exact.mitm.catalogue import Catalogue
from e2exact.mitm.lanes import PLANE_BYTES, Bytes

MAX_KEYS = 4
_MAX_INCOMING = 1024  # combinations of the colours that enter one cell
_HOPELESS = -1

Room = NDArray[np.int16]


class Seam(NamedTuple):
    """A seam named by its earlier cell, with the range of colours that it can show."""

    depth: int
    side: int
    lowest: int
    colours: int


class Table(NamedTuple):
    """`masks[n][plane, key]`: the placements that may follow n breaks, frozen seams not counted."""

    depth: int
    keys: list[Seam]
    most: int  # no placement may follow more breaks than this
    masks: dict[int, Bytes]


def suffix_tables(
    catalogue: Catalogue, order: Ints, across: Ints, limits: Ints, max_keys: int, levels: int
) -> Iterator[Table]:
    """One table for each depth, the deepest first."""
    axes: list[Seam] = []
    room: Room = np.array(limits[-1], np.int16)
    for depth in reversed(range(len(order))):
        cell = int(order[depth])
        kind = catalogue.kinds[cell]
        bits = np.flatnonzero(catalogue.fits[kind])
        colours = catalogue.colours[kind, bits].astype(np.int64)

        leaving = [seam for seam in axes if seam.depth == depth]
        keys = _first_few([seam for seam in axes if seam.depth != depth], MAX_KEYS, max_keys)
        room = _project(room, axes, leaving + keys).reshape(_size(leaving), _size(keys))
        before = np.minimum(room[_index(leaving, colours, 0)], int(limits[depth]))
        before -= catalogue.frozen_breaks(cell)[bits, None]

        most = int(before.max(initial=_HOPELESS))
        counts = range(most, max(most - levels, int(before.min(initial=most)), -1), -1)
        masks = {n: _pack(before, bits, n, catalogue.planes) for n in counts}
        yield Table(depth, keys if masks else [], most, masks)

        entering = _first_few(_entering(catalogue, order, across, depth), 4, _MAX_INCOMING)
        axes = entering + keys
        room = _best_by_index(before, _index(entering, colours, 2), _size(entering))
        room = room.reshape([seam.colours for seam in axes])
        for axis in range(len(entering)):
            # Any placement serves any entering colour, at the price of one break.
            np.maximum(room, room.max(axis=axis, keepdims=True) - 1, out=room)


def _size(seams: list[Seam]) -> int:
    return math.prod(seam.colours for seam in seams)


def _first_few(seams: list[Seam], most: int, max_size: int) -> list[Seam]:
    chosen: list[Seam] = []
    for seam in seams:
        if len(chosen) < most and _size(chosen) * seam.colours <= max_size:
            chosen.append(seam)
    return chosen


def _entering(catalogue: Catalogue, order: Ints, across: Ints, depth: int) -> list[Seam]:
    seams = []
    kind = catalogue.kinds[order[depth]]
    for side, source in enumerate(across[depth].tolist()):
        if source != NONE and source < depth:
            ends = (kind, side), (catalogue.kinds[order[source]], opposite(side))
            lowest = min(int(catalogue.lowest[end]) for end in ends)
            highest = max(int(catalogue.highest[end]) for end in ends)
            seams.append(Seam(source, opposite(side), lowest, highest - lowest + 1))
    return seams


def _project(room: Room, axes: list[Seam], kept: list[Seam]) -> Room:
    """`room` over the `kept` axes, in their order, with the best colour on every other axis."""
    remaining = list(axes)
    for seam in axes:
        if seam not in kept:
            axis = remaining.index(seam)
            shape = _size(remaining[:axis]), seam.colours, _size(remaining[axis + 1 :])
            room = _best_along_middle(np.ascontiguousarray(room).reshape(shape))
            remaining.remove(seam)
    room = room.reshape([seam.colours for seam in remaining])
    return room.transpose([remaining.index(seam) for seam in kept])


def _index(seams: list[Seam], colours: NDArray[np.int64], turn: int) -> NDArray[np.int64]:
    """Each placement's position on these axes; `turn` is 2 for the later cell of the seams."""
    index = np.zeros(len(colours), np.int64)
    for seam in seams:
        index = index * seam.colours + colours[:, seam.side ^ turn] - seam.lowest
    return index


@kernel
def _best_along_middle(room: Room) -> Room:
    outer, middle, inner = room.shape
    best = np.empty((outer, inner), np.int16)
    for i in range(outer):
        for k in range(inner):
            top = room[i, 0, k]
            for j in range(1, middle):
                top = max(top, room[i, j, k])
            best[i, k] = top
    return best


@kernel
def _best_by_index(before: Room, index: NDArray[np.int64], size: int) -> Room:
    best = np.full((size, before.shape[1]), _HOPELESS, np.int16)
    for placement in range(len(before)):
        target, source = best[index[placement]], before[placement]
        for key in range(len(source)):
            target[key] = max(target[key], source[key])
    return best


@kernel
def _pack(before: Room, bits: NDArray[np.int64], breaks: int, planes: int) -> Bytes:
    packed = np.zeros((planes * PLANE_BYTES, before.shape[1]), np.uint8)
    for placement, bit in enumerate(bits):
        target, source = packed[bit >> 3], before[placement]
        for key in range(len(source)):
            target[key] |= np.uint8(source[key] >= np.int16(breaks)) << np.uint8(bit & 7)
    return packed.reshape(planes, PLANE_BYTES, -1).transpose(0, 2, 1)
