"""Suffix tables: which placements leave the rest of a route possible if pieces may repeat.

Going backwards, `room[colours]` is the highest cost (`charges.py`) that a node may have if its
frontier shows these colours and every limit ahead is to be kept. This is the min-plus recursion for
the fewest breaks of the rest, subtracted from the limits. Each limit meets only the breaks of its
own prefix.

A table cannot index the whole frontier, so it keeps the seams that are met soonest and takes the
most favourable colour on the others. That, like repeating pieces, only overstates the room, so
no filling is lost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import kernel, subroutine
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.charges import Charges, after_a_break, before_breaks
from e2exact.mitm.simd import PLANE_BYTES, Bytes, aligned_empty, poke

MAX_KEYS = 4
_MAX_LEAVING = 1024  # combinations of the colours that leave one cell
_HOPELESS = -2
_MOST_ROOM = 2**15 - 16  # it must fit an int16, with a cell's breaks on top
_LANES = PLANE_BYTES // 2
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
    charges: Charges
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
    charges: Charges,
    axes: Axes,
    levels: int,
    rows: Int64s,
    clock: Clock | None,
    wanted: range | None = None,
) -> Bytes:
    """Return a route's `allowed`, and point its `rows` at the tables there.

    Each `wanted` depth gets tables for the `levels` highest numbers of breaks that it can have.
    """
    plain, wanted = candidates.frozen_masks, wanted or range(len(order))
    if charges.caps[-1] > _MOST_ROOM:
        return plain
    levels_at = np.zeros(len(order), np.int64)
    levels_at[wanted] = levels
    capacity = plain.shape[1] + int(axes.keys @ (levels_at * (1 + charges.earning)))
    allowed = aligned_empty(len(plain) * capacity * PLANE_BYTES).reshape(len(plain), capacity, -1)
    allowed[:, : plain.shape[1]] = plain
    along = candidates.fixed[order], candidates.kinds[order], charges
    cells = _Cells(across, *along, candidates.colours, candidates.fits)
    room, end = charges.caps[-1:].astype(np.int16) + 1, plain.shape[1]
    step = max(1, _SLICE_ENTRIES // (int(axes.keys.max()) * candidates.fits.shape[1]))
    for depth in range(len(order), wanted.start, -step):
        if clock and clock.expired:
            raise AbandonedError
        room, end = _fill(
            cells, axes, levels_at, rows, allowed, room, end, depth, max(wanted.start, depth - step)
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
    levels: Int64s,
    rows: Int64s,
    allowed: Bytes,
    room: Room,
    end: int,
    deepest: int,
    shallowest: int,
) -> tuple[Room, int]:
    """Work back between these depths. Returns the room there, and the first free row."""
    charges = cells.charges
    for depth in range(deepest - 1, shallowest - 1, -1):
        keys, cap, earning = axes.keys[depth], np.int16(charges.caps[depth]), charges.earning[depth]
        without_rebate = np.int16(~charges.lapses[depth])
        for index in range(len(room)):
            room[index] = min(room[index] & without_rebate, cap)
        placements, entering = _placements(cells, axes, depth)
        places = _places_before(axes, depth)
        served, least, most = _serve(room, keys, placements, len(entering), len(places), earning)
        stride = len(places)
        for side in range(4):
            span = _entering_span(cells, axes, depth, side)
            if span:
                _allow_a_break(served.ravel(), stride, span, charges.earns[depth, side])
                stride *= span
        for cost in range(max(most + 1, 0), rows.shape[1]):
            rows[depth, cost, 0] = 0
        # At a cost of `least` or less a table would allow every placement.
        step = 2 - earning
        for cost in range(most - most % step, max(most - 2 * levels[depth], least, -1), -step):
            _pack(room, keys, placements, cost, earning, allowed, end)
            rows[depth, cost, 0] = end * PLANE_BYTES
            rows[depth, cost, 1] = -1 if axes.strides[depth, 0] else 0
            end += keys
        room = _rearranged(served, entering, places, axes.sizes[depth - 1] if depth else 1)
    return room, end


@subroutine
def _entering_span(cells: _Cells, axes: Axes, depth: int, side: int) -> int:
    """The colours of the seam that enters on this side, or 0 if the earlier table lacks it."""
    seam = 4 * cells.across[depth, side] + (side ^ 2)
    indexed = 0 <= cells.across[depth, side] < depth and _stride(axes, depth - 1, seam) > 0
    return axes.spans[seam] if indexed else 0


@subroutine
def _placements(cells: _Cells, axes: Axes, depth: int) -> tuple[Int64s, Int64s]:
    """Each placement's bit, frozen breaks, place in the room, and combination of entering colours.

    Also each such combination's place in the room before the cell.
    """
    kind, count, combinations = cells.kinds[depth], 0, 1
    table = np.zeros((cells.fits.shape[1], 4), np.int64)
    entering = np.empty(axes.sizes[depth - 1] if depth else 1, np.int64)
    entering[0] = 0
    for side in range(4):
        leaving, span = 4 * depth + side, _entering_span(cells, axes, depth, side)
        seam = 4 * cells.across[depth, side] + (side ^ 2) if span else leaving
        after, frozen, count = _stride(axes, depth, leaving), cells.frozen[depth, side], 0
        for bit in range(len(table)):
            if cells.fits[kind, bit]:
                colour = np.int64(cells.colours[kind, bit, side])
                table[count, 0] = bit
                table[count, 1] += frozen != NONE and frozen != colour
                table[count, 2] += (colour - axes.lowest[leaving]) * after
                table[count, 3] += (colour - axes.lowest[seam]) * combinations * (span > 0)
                count += 1
        if span:
            _extend(entering, combinations, span, _stride(axes, depth - 1, seam))
            combinations *= span
    return table[:count], entering[:combinations]


@subroutine
def _extend(places: Int64s, count: int, span: int, stride: int) -> None:
    """Add an axis to the first `count` places."""
    for index in range(count, count * span):
        places[index] = places[index - count] + stride


@subroutine
def _places_before(axes: Axes, depth: int) -> Int64s:
    """Each key's place in the room before the cell, up to the last axis that the two share."""
    places, kept = np.zeros(axes.keys[depth], np.int64), 1
    for axis in range(MAX_KEYS):
        seam, count = axes.seams[depth, axis], axes.strides[depth, axis]
        if seam != NONE:
            # An axis that the earlier table lacks has the stride 0: its colours share a place.
            stride = _stride(axes, depth - 1, seam)
            _extend(places, count, axes.spans[seam], stride)
            kept = count * axes.spans[seam] if stride else kept
    return places[:kept]


@subroutine
def _serve(
    room: Room, keys: int, placements: Int64s, combinations: int, kept: int, earning: int
) -> tuple[Room, int, int]:
    """The room before the cell, by entering colours that match and by key; and its range."""
    served = np.empty((combinations, kept), np.int16)
    served[:] = _HOPELESS
    least: Any = 2**15
    most: Any = _HOPELESS
    for index in range(len(placements)):
        frozen, after, target = placements[index, 1], placements[index, 2], placements[index, 3]
        low, high, best = np.int16(2**15 - 1), np.int16(_HOPELESS), served[target]
        for block in range(after, after + keys, kept):
            values = room[block : block + kept]
            for key in range(kept):
                value = np.int16(before_breaks(values[key], frozen, earning))
                best[key], low, high = max(best[key], value), min(low, value), max(high, value)
        least, most = min(least, np.int64(low)), max(most, np.int64(high))
    return served, least, most


@subroutine
def _rearranged(served: Room, entering: Int64s, places: Int64s, size: int) -> Room:
    room = np.empty(size, np.int16)
    one_to_one = size == served.size
    if not one_to_one:
        room[:] = _HOPELESS
    for combination in range(len(entering)):
        target, values = room[entering[combination] :], served[combination]
        for key in range(len(places)):
            place = np.uint64(places[key])
            target[place] = values[key] if one_to_one else max(target[place], values[key])
    return room


@subroutine
def _allow_a_break(room: Room, stride: int, span: int, earns: int) -> None:
    """Any placement serves any colour on this axis, at the price of one break."""
    best = np.empty(stride, np.int16)
    for block in range(0, len(room), span * stride):
        best[:] = _HOPELESS
        for colour in range(span):
            values = room[block + colour * stride :]
            for rest in range(stride):
                best[rest] = max(best[rest], values[rest])
        for rest in range(stride):
            best[rest] = before_breaks(best[rest], 1, earns)
        for colour in range(span):
            values = room[block + colour * stride :]
            for rest in range(stride):
                values[rest] = max(values[rest], best[rest])


@subroutine
def _pack(
    room: Room, keys: int, placements: Int64s, cost: int, earning: int, allowed: Bytes, start: int
) -> None:
    """For each key, the mask of the placements that leave room for this cost."""
    packed = np.zeros((len(allowed) * _LANES, keys), np.uint16)
    for index in range(len(placements)):
        bit, frozen, after = placements[index, 0], placements[index, 1], placements[index, 2]
        target, values = packed[bit >> 4], room[after : after + keys]
        needed = np.int16(after_a_break(cost, earning) + 2 * frozen - 2 if frozen else cost)
        flag = np.uint16(1 << (bit & 15))
        for key in range(keys):
            target[key] |= flag if values[key] >= needed else np.uint16(0)
    for plane in range(len(allowed)):
        source, masks = packed[plane * _LANES :], allowed[plane, start:]
        for key in range(keys):
            for lane in range(_LANES):
                poke(masks, key * PLANE_BYTES + 2 * lane, np.uint16, np.int64(source[lane, key]))
