"""Suffix tables: which placements leave the rest of a route possible if pieces may repeat.

The *room* after a cell is a table over the colours on the frontier. It holds the highest cost
(`charges.py`) that a node with those colours may have if every limit ahead is to be kept. It is
computed backwards from the last cell: this is the min-plus recursion for the fewest breaks of the
rest, subtracted from the limits. Each limit meets only the breaks of its own prefix.

A table cannot index the whole frontier, so its *axes* are the seams that are met soonest, and it
takes the most favourable colour on the others. That, like repeating pieces, only overstates the
room, so no filling is lost.

At each cell, a seam *enters* from an earlier cell, *leaves* for a later one, or passes by. Those
that pass by are the table's *keys*. One step of the recursion has four parts:

1. For each placement and key, subtract the placement's breaks with frozen pieces from the room
   after the cell. Keep the best result for each combination of entering colours that it matches.
2. Let any placement serve any other colour on an entering seam, at the price of a break.
3. For the highest costs, store for each key the mask of the placements that leave room for that
   cost. These masks are all that the search reads.
4. Rearrange the result of part 2 along the axes of the cell before. That is the room after it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.jit import hot, inlined
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.charges import Charges, Int64s, after_a_break, before_breaks
from e2exact.mitm.simd import PLANE_BYTES, Bytes, Records, aligned_empty, poke, unsigned

MAX_KEYS = 4
_AXES = MAX_KEYS + 4
_MAX_LEAVING = 1024  # combinations of the colours that leave one cell
_HOPELESS = -2  # a room that no cost fits
_MOST_ROOM = 2**15 - 16  # it must fit an int16, with a cell's breaks on top
_LANES = PLANE_BYTES // 2  # the 16-bit parts of a mask
_SLICE_ENTRIES = 2**26  # between two looks at the clock: about a twentieth of a second

Room = NDArray[np.int16]

# The kernel reads these four kinds of record, which are much quicker to compile than many arrays.
_CELL = np.dtype(
    [
        ("kind", "i8"),
        ("cap", "i8"),  # this and the next two are as in `Charges`
        ("earning", "i8"),
        ("lapses", "i8"),
        ("levels", "i8"),  # for how many numbers of breaks masks are stored
        ("key_mask", "i8"),  # all ones if the table has a key axis, and else 0
        ("keys", "i8"),  # combinations of the colours on the key axes
        ("shared_keys", "i8"),  # the same, up to the last axis that the table before has too
        ("combinations", "i8"),  # of the entering colours that the table before has as axes
        ("size", "i8"),  # entries in the room after the cell
        ("size_before", "i8"),  # entries in the room before it
    ]
)
_SIDE = np.dtype(
    [
        ("frozen", "i8"),  # the colour of a frozen neighbour, or NONE
        ("earns", "i8"),  # as in `Charges`
        ("lowest", "i8"),  # the lowest colour that the seam can show
        ("stride_after", "i8"),  # in the room after the cell, if the seam is an axis there; else 0
        ("combination_stride", "i8"),  # among the combinations, if the seam is one of theirs
    ]
)
# This describes a key or an entering seam. An unused one has the span 1.
_AXIS = np.dtype([("span", "i8"), ("stride_before", "i8")])
_PLACEMENT = np.dtype(
    [
        ("bit", "i8"),
        ("frozen_breaks", "i8"),
        ("index_after", "i8"),  # of its leaving colours in the room after the cell, at key 0
        ("combination", "i8"),  # the entering colours that it matches
    ]
)


class AbandonedError(Exception):
    """The tables were not finished, because the clock ran out."""


class Axes(NamedTuple):
    """The layout of the room after each cell. A seam is 4 × its earlier depth + its side there.

    The first MAX_KEYS axes are the keys, with the one that is met soonest first. The other four
    are seams that leave the cell itself. An unused axis has the seam NONE and the stride 0.
    """

    seams: Int64s  # [depth, axis]
    strides: Int64s  # [depth, axis]
    keys: Int64s  # [depth]: combinations of the keys' colours
    sizes: Int64s  # [depth]: combinations of all axes' colours
    lowest: Int64s  # [seam]: the lowest colour that it can show
    spans: Int64s  # [seam]: how many colours it can show, from the lowest on


class _Layout(NamedTuple):
    """What the recursion needs to know of each cell of a route."""

    cells: Records  # [depth]: a _CELL
    sides: Records  # [depth, side]: a _SIDE
    entering: Records  # [depth, side]: an _AXIS
    keys: Records  # [depth, key]: an _AXIS


class _Buffers(NamedTuple):
    """The recursion's memory. Each array is large enough for any cell, which uses its front."""

    room: Room
    served: Room  # [combination, shared key], flattened: the result of parts 1 and 2
    best: Room  # scratch for part 2
    placements: Records  # each is a _PLACEMENT
    lanes: NDArray[np.uint16]  # [lane, key], flattened: scratch for part 3
    entering_indices: Int64s  # [combination]: its index in the room before the cell
    key_indices: Int64s  # [key]: likewise


def choose_axes(candidates: Candidates, order: Ints, across: Ints, max_keys: int) -> Axes:
    """Choose the axes after each cell, so that the keys have at most `max_keys` combinations."""
    kinds, opposite = candidates.kinds[order], np.arange(4) ^ 2
    # A seam's colours are those that either of its cells can show.
    lowest = np.minimum(candidates.lowest[kinds], candidates.lowest[kinds[across], opposite])
    highest = np.maximum(candidates.highest[kinds], candidates.highest[kinds[across], opposite])
    spans = (highest - lowest + 1).ravel()
    seams = np.full((len(order), _AXES), NONE, np.int64)
    _choose_seams(across, spans, max_keys, seams)

    used = seams != NONE
    axis_spans = np.where(used, spans[seams], 1)
    products = axis_spans.cumprod(axis=1)
    return Axes(
        seams=seams,
        strides=np.where(used, products // axis_spans, 0),
        keys=products[:, MAX_KEYS - 1],
        sizes=products[:, -1],
        lowest=lowest.ravel(),
        spans=spans,
    )


@hot
def _choose_seams(across: Ints, spans: Int64s, max_keys: int, seams: Int64s) -> None:
    """Pick each depth's axes from the seams that enter the next cell, and then from its keys."""
    for depth in range(len(across) - 2, -1, -1):
        key_axes = leaving_axes = 0
        key_combinations = leaving_combinations = 1
        for index in range(4 + MAX_KEYS):
            if index < 4:
                source = across[depth + 1, index]
                seam = 4 * source + (index ^ 2) if 0 <= source <= depth else NONE
            else:
                seam = seams[depth + 1, index - 4]
            if seam == NONE:
                continue
            span = spans[seam]
            if seam // 4 == depth:
                if leaving_combinations * span <= _MAX_LEAVING:
                    seams[depth, MAX_KEYS + leaving_axes] = seam
                    leaving_axes += 1
                    leaving_combinations *= span
            elif key_axes < MAX_KEYS and key_combinations * span <= max_keys:
                seams[depth, key_axes] = seam
                key_axes += 1
                key_combinations *= span


def add_suffix_tables(
    candidates: Candidates,
    order: Ints,
    across: Ints,
    charges: Charges,
    axes: Axes,
    levels: int,
    lookups: Int64s,
    clock: Clock | None,
    wanted: range | None = None,
) -> Bytes:
    """Return a route's `allowed`, and point its `lookups` at the tables there.

    Each `wanted` depth gets tables for the `levels` highest numbers of breaks that it can have.
    """
    plain = candidates.frozen_masks
    if charges.caps[-1] > _MOST_ROOM:
        return plain
    wanted = wanted or range(len(order))
    layout = _lay_out(candidates, order, across, charges, axes)
    layout.cells["levels"][wanted] = levels

    # Where rebates are earned, each number of breaks has two costs.
    tables = layout.cells["levels"] * (1 + charges.earning)
    planes, mask_count = plain.shape[:2]
    capacity = mask_count + int(axes.keys @ tables)
    allowed = aligned_empty(planes * capacity * PLANE_BYTES).reshape(planes, capacity, PLANE_BYTES)
    allowed[:, :mask_count] = plain

    buffers = _make_buffers(layout.cells, candidates)
    # Nothing follows the last cell, so its room is a single entry that every cost fits.
    buffers.room[0] = charges.caps[-1] + 1
    depths_a_slice = max(1, _SLICE_ENTRIES // (int(axes.keys.max()) * candidates.fits.shape[1]))
    arrays = layout, candidates.colours, candidates.fits, buffers, lookups, allowed
    for stop in range(len(order), wanted.start, -depths_a_slice):
        if clock and clock.expired:
            raise AbandonedError
        mask_count = _work_back(*arrays, mask_count, max(wanted.start, stop - depths_a_slice), stop)
    return allowed


def _lay_out(
    candidates: Candidates, order: Ints, across: Ints, charges: Charges, axes: Axes
) -> _Layout:
    """Say where each cell's seams lie in the rooms before and after it."""
    size = len(order)
    depths, each_side = np.arange(size)[:, None], np.arange(4)
    leaving_seams = 4 * depths + each_side
    entering_seams = np.where(across < depths, 4 * across + (each_side ^ 2), NONE)
    key_seams = axes.seams[:, :MAX_KEYS]
    # The last cell has no axes, so it can stand for the cell before the first.
    before = depths[:, 0] - 1
    seams_before, strides_before = axes.seams[before], axes.strides[before]

    entering = np.empty((size, 4), _AXIS)
    entering["stride_before"] = _strides_of(entering_seams, seams_before, strides_before)
    enters = entering["stride_before"] > 0
    entering["span"] = np.where(enters, axes.spans[entering_seams], 1)
    combinations = entering["span"].cumprod(axis=1)

    # A key that the table before lacks has the stride 0 there, so its colours share an entry.
    keys = np.empty((size, MAX_KEYS), _AXIS)
    keys["stride_before"] = _strides_of(key_seams, seams_before, strides_before)
    keys["span"] = np.where(key_seams != NONE, axes.spans[key_seams], 1)
    shared_keys = np.where(keys["stride_before"] > 0, keys["span"].cumprod(axis=1), 1).max(axis=1)

    sides = np.empty((size, 4), _SIDE)
    sides["frozen"] = candidates.fixed[order]
    sides["earns"] = charges.earns
    sides["lowest"] = axes.lowest[np.where(enters, entering_seams, leaving_seams)]
    sides["stride_after"] = _strides_of(leaving_seams, axes.seams, axes.strides)
    sides["combination_stride"] = np.where(enters, combinations // entering["span"], 0)

    cells = np.zeros(size, _CELL)
    cells["kind"] = candidates.kinds[order]
    cells["cap"] = charges.caps
    cells["earning"] = charges.earning
    cells["lapses"] = charges.lapses
    cells["key_mask"] = np.where(key_seams[:, 0] != NONE, -1, 0)
    cells["keys"] = axes.keys
    cells["shared_keys"] = shared_keys
    cells["combinations"] = combinations[:, -1]
    cells["size"] = axes.sizes
    cells["size_before"] = axes.sizes[before]
    return _Layout(cells, sides, entering, keys)


def _strides_of(seams: Int64s, axis_seams: Int64s, axis_strides: Int64s) -> Int64s:
    """Return the stride of each `seams[depth, n]` among that depth's axes, or 0 if it is none."""
    is_axis = seams[:, :, None] == axis_seams[:, None, :]
    strides: Int64s = (is_axis @ axis_strides[:, :, None])[:, :, 0]
    return strides


def _make_buffers(cells: Records, candidates: Candidates) -> _Buffers:
    most_keys = cells["keys"].max()
    most_served = (cells["combinations"] * cells["shared_keys"]).max()
    return _Buffers(
        room=np.empty(cells["size"].max(), np.int16),
        served=np.empty(most_served, np.int16),
        best=np.empty(most_served, np.int16),
        placements=np.empty(candidates.fits.shape[1], _PLACEMENT),
        lanes=np.empty(candidates.planes * _LANES * most_keys, np.uint16),
        entering_indices=np.empty(cells["combinations"].max(), np.int64),
        key_indices=np.empty(most_keys, np.int64),
    )


@hot
def _work_back(
    layout: _Layout,
    colours: Bytes,
    fits: NDArray[np.bool_],
    buffers: _Buffers,
    lookups: Int64s,
    allowed: Bytes,
    mask_count: int,
    start: int,
    stop: int,
) -> int:
    """Run the recursion down `range(start, stop)`, and return how many masks are then stored."""
    cells, sides, entering, keys = layout
    room, served, best, placements, lanes, entering_indices, key_indices = buffers
    for depth in range(stop - 1, start - 1, -1):
        cell: Any = cells[depth]
        _cap_room(cell, room)
        count = _list_placements(cell, depth, sides, colours, fits, placements)
        least, most = _serve_matches(cell, room, placements, count, served)
        for side in range(4):
            axis: Any = entering[depth, side]
            if axis.stride_before:
                _allow_a_break(cell, sides[depth, side], axis.span, served, best)

        # Above `most` no placement can go on, and the mask at offset 0 is empty.
        for cost in range(max(most + 1, 0), lookups.shape[1]):
            lookups[depth, cost, 0] = 0
        # At a cost of `least` or less a table would allow every placement, so none is stored.
        cost_step = 1 if cell.earning else 2
        cost = most - most % cost_step
        while cost >= 0 and cost > least and cost > most - 2 * cell.levels:
            _store_masks(cell, room, placements, count, cost, lanes, allowed, mask_count)
            lookups[depth, cost, 0] = mask_count * PLANE_BYTES
            lookups[depth, cost, 1] = cell.key_mask
            mask_count += cell.keys
            cost -= cost_step

        _list_indices(entering, depth, entering_indices)
        _list_indices(keys, depth, key_indices)
        _rearrange(cell, served, entering_indices, key_indices, room)
    return mask_count


@inlined
def _cap_room(cell: Any, room: Room) -> None:
    """Keep the room within the cell's cap. Where a rebate lapses, an odd room gains nothing."""
    cap, without_rebate = np.int16(cell.cap), np.int16(~cell.lapses)
    for index in range(cell.size):
        room[unsigned(index)] = min(np.int16(room[unsigned(index)] & without_rebate), cap)


@inlined
def _list_placements(
    cell: Any,
    depth: int,
    sides: Records,
    colours: Bytes,
    fits: NDArray[np.bool_],
    placements: Records,
) -> int:
    """Describe the placements that fit the cell, and return how many there are."""
    count, kind = 0, cell.kind
    for bit in range(len(placements)):
        if not fits[kind, bit]:
            continue
        frozen_breaks = index_after = combination = 0
        for number in range(4):
            side: Any = sides[depth, number]
            colour = colours[kind, bit, number]
            frozen_breaks += (side.frozen != NONE) & (side.frozen != colour)
            index_after += (colour - side.lowest) * side.stride_after
            combination += (colour - side.lowest) * side.combination_stride
        placement: Any = placements[count]
        placement.bit = bit
        placement.frozen_breaks = frozen_breaks
        placement.index_after = index_after
        placement.combination = combination
        count += 1
    return count


@inlined
def _serve_matches(
    cell: Any, room: Room, placements: Records, count: int, served: Room
) -> tuple[int, int]:
    """Do part 1, and return the least and the most room that any placement and key leave."""
    keys, shared_keys, earning = cell.keys, cell.shared_keys, cell.earning
    for index in range(cell.combinations * shared_keys):
        served[unsigned(index)] = _HOPELESS
    least: Any = np.int16(2**15 - 1)
    most: Any = np.int16(_HOPELESS)
    for index in range(count):
        placement: Any = placements[index]
        breaks, target = placement.frozen_breaks, placement.combination * shared_keys
        # The keys beyond the shared ones are dropped, by taking their most favourable colours.
        source, end = placement.index_after, placement.index_after + keys
        while source < end:
            for key in range(shared_keys):
                value = np.int16(before_breaks(room[unsigned(source + key)], breaks, earning))
                entry = unsigned(target + key)
                served[entry] = max(served[entry], value)
                least, most = min(least, value), max(most, value)
            source += shared_keys
    return least, most


@inlined
def _allow_a_break(cell: Any, side: Any, span: int, served: Room, best: Room) -> None:
    """Do part 2 for one entering seam, which can show `span` colours."""
    stride, earns = side.combination_stride * cell.shared_keys, side.earns
    block, end = 0, cell.combinations * cell.shared_keys
    # Within a block, entries that lie `stride` apart differ only in this seam's colour.
    while block < end:
        for rest in range(stride):
            best[unsigned(rest)] = _HOPELESS
        for colour in range(span):
            first = block + colour * stride
            for rest in range(stride):
                best[unsigned(rest)] = max(best[unsigned(rest)], served[unsigned(first + rest)])
        for colour in range(span):
            first = block + colour * stride
            for rest in range(stride):
                entry = unsigned(first + rest)
                with_a_break = np.int16(before_breaks(best[unsigned(rest)], 1, earns))
                served[entry] = max(served[entry], with_a_break)
        block += span * stride


@inlined
def _store_masks(
    cell: Any,
    room: Room,
    placements: Records,
    count: int,
    cost: int,
    lanes: NDArray[np.uint16],
    allowed: Bytes,
    first_mask: int,
) -> None:
    """Do part 3 for one cost. The masks are built lane by lane, so that the loop is vectorised."""
    keys = cell.keys
    planes, capacity, _ = allowed.shape
    for index in range(planes * _LANES * keys):
        lanes[unsigned(index)] = 0
    after_one_break = after_a_break(cost, cell.earning)
    for index in range(count):
        placement: Any = placements[index]
        breaks = placement.frozen_breaks
        needed = np.int16(after_one_break + 2 * (breaks - 1) if breaks else cost)
        source, target = placement.index_after, (placement.bit >> 4) * keys
        flag = np.uint16(1 << (placement.bit & 15))
        for key in range(keys):
            has_room = room[unsigned(source + key)] >= needed
            lanes[unsigned(target + key)] |= flag if has_room else np.uint16(0)
    for plane in range(planes):
        for key in range(keys):
            mask_at = (plane * capacity + first_mask + key) * PLANE_BYTES
            for lane in range(_LANES):
                bits = lanes[unsigned((plane * _LANES + lane) * keys + key)]
                poke(allowed, mask_at + 2 * lane, np.uint16, bits)


@inlined
def _list_indices(axes: Records, depth: int, indices: Int64s) -> None:
    """List the index in the room before the cell of each combination of colours on these axes."""
    indices[0], count = 0, 1
    for number in range(axes.shape[1]):
        axis: Any = axes[depth, number]
        stride = axis.stride_before
        for index in range(count, count * axis.span):
            indices[unsigned(index)] = indices[unsigned(index - count)] + stride
        count *= axis.span


@inlined
def _rearrange(
    cell: Any, served: Room, entering_indices: Int64s, key_indices: Int64s, room: Room
) -> None:
    """Do part 4. Where several entries of `served` fall on one of the room, the best is kept."""
    shared_keys = cell.shared_keys
    one_to_one = cell.size_before == cell.combinations * shared_keys
    if not one_to_one:
        for index in range(cell.size_before):
            room[unsigned(index)] = _HOPELESS
    for combination in range(cell.combinations):
        source, target = combination * shared_keys, entering_indices[combination]
        for key in range(shared_keys):
            value = served[unsigned(source + key)]
            entry = unsigned(target + key_indices[unsigned(key)])
            room[entry] = value if one_to_one else max(room[entry], value)
