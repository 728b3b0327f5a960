"""Suffix tables: which placements leave the rest of a route possible if pieces may repeat.

Going backwards, `room[colours]` is the most breaks that a node may have if its frontier shows
these colours and every limit ahead is to be kept. This is the min-plus recursion for the fewest
breaks of the rest, subtracted from the limits. Each limit meets only the breaks of its own prefix.

A table cannot index the whole frontier, so it keeps the seams that are met soonest and takes the
most favourable colour on the others. That, like repeating pieces, only overstates the room, so
no filling is lost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import kernel, subroutine
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.simd import PLANE_BYTES, Bytes, aligned_empty

MAX_KEYS = 4
_MAX_LEAVING = 1024  # combinations of the colours that leave one cell
_HOPELESS = -1
_SLICE_ENTRIES = 2**26  # about a twentieth of a second

Int64s = NDArray[np.int64]
Room = NDArray[np.int16]


class AbandonedError(Exception):
    """The tables were not finished, because the clock ran out."""


class Axes(NamedTuple):
    """The layout of `room` just after each cell. A seam is 4 × its earlier depth + its side there.

    The first MAX_KEYS axes are *keys*: seams of earlier cells, the soonest met first. The other
    four are seams that leave the cell itself. An unused axis has the seam NONE and the stride 0.
    """

    seams: Int64s  # [depth, axis]
    strides: Int64s  # [depth, axis]
    keys: Int64s  # [depth]: combinations of the keys' colours
    sizes: Int64s  # [depth]: combinations of all axes' colours
    lowest: Int64s  # [seam]: the range of colours that it can show
    spans: Int64s  # [seam]


class _Cells(NamedTuple):
    """The candidates along a route."""

    across: Ints  # [depth, side]: the depth of the free cell there, or NONE
    frozen: Int64s  # [depth, side]: the frozen colour there, or NONE
    kinds: Int64s  # [depth]
    limits: Ints  # [depth]
    colours: Bytes  # [kind, bit, side]
    fits: NDArray[np.bool_]  # [kind, bit]


def choose_axes(candidates: Candidates, order: Ints, across: Ints, max_keys: int) -> Axes:
    kinds, facing = candidates.kinds[order], np.arange(4) ^ 2
    lowest = np.minimum(candidates.lowest[kinds], candidates.lowest[kinds[across], facing]).ravel()
    highest = np.maximum(
        candidates.highest[kinds], candidates.highest[kinds[across], facing]
    ).ravel()
    seams = np.full((len(order), MAX_KEYS + 4), NONE, np.int64)
    ones = np.ones((2, len(order)), np.int64)
    axes = Axes(seams, np.zeros_like(seams), ones[0], ones[1], lowest, highest - lowest + 1)
    _choose(axes, across, max_keys)
    return axes


def add_suffix_tables(
    candidates: Candidates,
    order: Ints,
    across: Ints,
    limits: Ints,
    axes: Axes,
    levels: int,
    rows: Int64s,
    clock: Clock | None,
) -> Bytes:
    """Return a route's `allowed`, and point its `rows` at the tables there.

    Each depth gets a table for the `levels` highest numbers of breaks that it can have.
    """
    plain = candidates.frozen_masks
    capacity = plain.shape[1] + levels * int(axes.keys.sum())
    allowed = aligned_empty(len(plain) * capacity * PLANE_BYTES).reshape(len(plain), capacity, -1)
    allowed[:, : plain.shape[1]] = plain
    along = candidates.fixed[order], candidates.kinds[order], limits
    cells = _Cells(across, *along, candidates.colours, candidates.fits)
    room, end = np.array([limits[-1]], np.int16), plain.shape[1]
    step = max(1, _SLICE_ENTRIES // (int(axes.keys.max()) * candidates.fits.shape[1]))
    for depth in range(len(order), 0, -step):
        if clock and clock.expired:
            raise AbandonedError
        room, end = _fill(
            cells, axes, levels, rows, allowed, room, end, depth, max(0, depth - step)
        )
    return allowed


@kernel
def _choose(axes: Axes, across: Ints, max_keys: int) -> None:
    """Each depth picks its axes from the seams that enter the next cell, and that cell's keys."""
    for depth in range(len(across) - 2, -1, -1):
        keys, leaving, combinations = 0, 0, 1
        for index in range(4 + MAX_KEYS):
            if index >= 4:
                seam = axes.seams[depth + 1, index - 4]
            else:
                source = across[depth + 1, index]
                seam = 4 * source + (index ^ 2) if 0 <= source <= depth else NONE
            if seam == NONE:
                continue
            span = axes.spans[seam]
            if seam // 4 == depth and combinations * span <= _MAX_LEAVING:
                axes.seams[depth, MAX_KEYS + leaving] = seam
                leaving, combinations = leaving + 1, combinations * span
            elif seam // 4 != depth and keys < MAX_KEYS and axes.keys[depth] * span <= max_keys:
                axes.seams[depth, keys] = seam
                keys += 1
                axes.keys[depth] *= span
        for axis in range(MAX_KEYS + 4):
            if axes.seams[depth, axis] != NONE:
                axes.strides[depth, axis] = axes.sizes[depth]
                axes.sizes[depth] *= axes.spans[axes.seams[depth, axis]]


@subroutine
def _stride(axes: Axes, depth: int, seam: int) -> int:
    for axis in range(MAX_KEYS + 4):
        if depth >= 0 and axes.seams[depth, axis] == seam:
            stride: int = axes.strides[depth, axis]
            return stride
    return 0


@kernel
def _fill(
    cells: _Cells,
    axes: Axes,
    levels: int,
    rows: Int64s,
    allowed: Bytes,
    room: Room,
    end: int,
    deepest: int,
    shallowest: int,
) -> tuple[Room, int]:
    """Work back between these depths. Returns the room there, and the first free row."""
    for depth in range(deepest - 1, shallowest - 1, -1):
        keys, limit = axes.keys[depth], np.int16(cells.limits[depth])
        for index in range(len(room)):
            room[index] = min(room[index], limit)
        placements = _placements(cells, axes, depth)
        earlier, least, most = _step_back(axes, depth, room, placements)
        for side in range(4):
            seam = 4 * cells.across[depth, side] + (side ^ 2)
            if 0 <= cells.across[depth, side] < depth and _stride(axes, depth - 1, seam):
                _allow_a_break(earlier, _stride(axes, depth - 1, seam), axes.spans[seam])
        for breaks in range(max(most + 1, 0), rows.shape[1]):
            rows[depth, breaks, 0] = 0
        # At `least` breaks or fewer a table would allow every placement.
        for breaks in range(most, max(most - levels, least, -1), -1):
            _pack(room, keys, placements, breaks, allowed, end)
            rows[depth, breaks, 0] = end * PLANE_BYTES
            rows[depth, breaks, 1] = -1 if axes.strides[depth, 0] else 0
            end += keys
        room = earlier
    return room, end


@subroutine
def _placements(cells: _Cells, axes: Axes, depth: int) -> Int64s:
    """Each placement's bit, its frozen breaks, and its places in the rooms after and before."""
    kind, count = cells.kinds[depth], 0
    table = np.zeros((cells.fits.shape[1], 4), np.int64)
    for side in range(4):
        leaving, source = 4 * depth + side, cells.across[depth, side]
        entering = 4 * source + (side ^ 2) if 0 <= source < depth else leaving
        after, before = _stride(axes, depth, leaving), _stride(axes, depth - 1, entering)
        frozen, count = cells.frozen[depth, side], 0
        for bit in range(len(table)):
            if cells.fits[kind, bit]:
                colour = np.int64(cells.colours[kind, bit, side])
                table[count, 0] = bit
                table[count, 1] += frozen != NONE and frozen != colour
                table[count, 2] += (colour - axes.lowest[leaving]) * after
                table[count, 3] += (colour - axes.lowest[entering]) * before
                count += 1
    return table[:count]


@subroutine
def _step_back(axes: Axes, depth: int, room: Room, placements: Int64s) -> tuple[Room, int, int]:
    """The room before the cell if its entering seams match, and the range of what it allows."""
    earlier = np.empty(axes.sizes[depth - 1] if depth else 1, np.int16)
    earlier[:] = _HOPELESS
    # Keys past the last one that the earlier table keeps are folded away first, which is faster.
    keys, kept = axes.keys[depth], 1
    places = np.zeros(keys, np.int64)
    for axis in range(MAX_KEYS):
        seam, stride = axes.seams[depth, axis], axes.strides[depth, axis]
        if seam == NONE:
            break
        # A key that the earlier table lacks has the stride 0 there: all its colours share a place.
        target, end = _stride(axes, depth - 1, seam), stride * axes.spans[seam]
        for key in range(stride, end):
            places[key] = places[key - stride] + target
        if target:
            kept = end
    best, worst = np.empty(kept, np.int16), np.empty(kept, np.int16)
    least, most = 2**15, _HOPELESS
    for index in range(len(placements)):
        frozen, after, before = placements[index, 1], placements[index, 2], placements[index, 3]
        best[:], worst[:] = -(2**15), 2**15 - 1
        for block in range(after, after + keys, kept):
            values = room[block : block + kept]
            for key in range(kept):
                best[key], worst[key] = max(best[key], values[key]), min(worst[key], values[key])
        for key in range(kept):
            earlier[before + places[key]] = max(earlier[before + places[key]], best[key] - frozen)
            least, most = min(least, worst[key] - frozen), max(most, best[key] - frozen)
    return earlier, least, most


@subroutine
def _allow_a_break(room: Room, stride: int, span: int) -> None:
    """Any placement serves any colour on this axis, at the price of one break."""
    best = np.empty(stride, np.int16)
    for block in room.reshape(-1, span, stride):
        best[:] = _HOPELESS
        for colour in range(span):
            for rest in range(stride):
                best[rest] = max(best[rest], block[colour, rest])
        for colour in range(span):
            for rest in range(stride):
                block[colour, rest] = max(block[colour, rest], np.int16(best[rest] - 1))


@subroutine
def _pack(
    room: Room, keys: int, placements: Int64s, breaks: int, allowed: Bytes, start: int
) -> None:
    """For each key, the mask of the placements that leave room for this many breaks."""
    packed = np.zeros((len(allowed) * PLANE_BYTES, keys), np.uint8)
    for index in range(len(placements)):
        bit, frozen, after = placements[index, 0], placements[index, 1], placements[index, 2]
        target, values = packed[bit >> 3], room[after : after + keys]
        needed, flag = np.int16(breaks + frozen), np.uint8(1 << (bit & 7))
        for key in range(keys):
            target[key] |= flag if values[key] >= needed else np.uint8(0)
    for plane in range(len(allowed)):
        source, masks = packed[plane * PLANE_BYTES :], allowed[plane, start:]
        for key in range(keys):
            for byte in range(PLANE_BYTES):
                masks[key, byte] = source[byte, key]
