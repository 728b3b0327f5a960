"""From a batch of nodes to their children: the inner loops of every search.

Taking nodes one at a time costs a mispredicted branch or two for each. These loops take a batch,
write every result, and move their output position only if the result is wanted, so no branch
depends on the data. `route.py` describes a node's row.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.mitm.bits import lowest_bit, popcount
from e2exact.mitm.catalogue import Stock
from e2exact.mitm.colour_bounds import PARITY_BITS
from e2exact.mitm.lanes import (
    PLANE_BITS,
    PLANE_BYTES,
    Bytes,
    Mask,
    aligned_empty,
    hot,
    load,
    occupied_words,
    opaque,
    peek,
    poke,
    store,
)
from e2exact.mitm.route import BREAKS, FACING, ODD, Route


class Levels(NamedTuple):
    """One batch of nodes for each level. Nodes are numbered within their batch."""

    nodes: Bytes  # [level, node]: its row
    parents: NDArray[np.uint32]  # [level, node]: its parent in the level above
    bits: NDArray[np.uint16]  # [level, node]: the placement that made it
    choices: Bytes  # [level, entry]: a mask of placements not tried yet,
    owners: NDArray[np.uint32]  # [level, entry]: and the node that they would follow
    sizes: NDArray[np.int64]  # [level]: nodes in the batch
    waiting: NDArray[np.int64]  # [level]: entries in `choices`
    planes: NDArray[np.int64]  # [level]: the next plane to take choices from


def make_levels(count: int, batch: int, row_bytes: int) -> Levels:
    return Levels(
        aligned_empty(count * batch * row_bytes).reshape(count, batch, row_bytes),
        np.empty((count, batch), np.uint32),
        np.empty((count, batch), np.uint16),
        aligned_empty(count * batch * PLANE_BYTES).reshape(count, batch, PLANE_BYTES),
        np.empty((count, batch), np.uint32),
        *np.zeros((3, count), np.int64),
    )


@hot
def copy_row(source: Bytes, start: int, target: Bytes, to: int, row_bytes: int) -> None:
    """A row has at least two planes, and seldom more than three."""
    store(target, to, load(source, start))
    store(target, to + PLANE_BYTES, load(source, start + PLANE_BYTES))
    if row_bytes == 3 * PLANE_BYTES:
        store(target, to + 2 * PLANE_BYTES, load(source, start + 2 * PLANE_BYTES))
    else:
        for offset in range(2 * PLANE_BYTES, row_bytes, PLANE_BYTES):
            store(target, to + offset, load(source, start + offset))


@hot
def _may_follow(allowed: Bytes, rows: NDArray[np.int64], key: int, breaks: int) -> Mask:
    return load(
        allowed, peek(rows, 16 * breaks, np.int64) + (key & peek(rows, 16 * breaks + 8, np.int64))
    )


@hot
def _gather(stock: Stock, route: Route, levels: Levels, depth: int, level: int, plane: int) -> int:
    """List, for each node that has any, the placements in this plane that may follow it."""
    step: Any = route.steps[depth]
    nodes, choices, owners = levels.nodes[level], levels.choices[level], levels.owners[level]
    allowed, shows, rows = route.allowed[plane], stock.shows[plane], route.rows[depth]
    at0, at1, at2, at3 = step.face_at
    shift0, shift1, shift2, shift3 = step.face_shift
    shows0, shows1, shows2, shows3 = step.face_shows
    key_at0, key_at1, key_at2, key_at3 = step.key_at
    stride0, stride1, stride2, stride3 = step.key_stride
    key_offset, frozen, enclosed = step.key_offset, step.frozen, step.faces > 2
    header, row_bytes = route.header, nodes.shape[1]
    waiting = 0
    for node in range(levels.sizes[level]):
        row = opaque(node * row_bytes)
        breaks = peek(nodes, row + header + BREAKS, np.uint32)
        key = peek(nodes, row + key_at0, np.uint8) * stride0 - key_offset
        key += peek(nodes, row + key_at1, np.uint8) * stride1
        key += peek(nodes, row + key_at2, np.uint8) * stride2
        key += peek(nodes, row + key_at3, np.uint8) * stride3
        colour0, colour1 = peek(nodes, row + at0, np.uint8), peek(nodes, row + at1, np.uint8)
        facing = frozen | colour0 << shift0 | colour1 << shift1
        a = load(shows, shows0 + colour0 * PLANE_BYTES)
        b = load(shows, shows1 + colour1 * PLANE_BYTES)
        # Each term: at most n seams with earlier cells break, and n more breaks are allowed.
        if enclosed:
            colour2, colour3 = peek(nodes, row + at2, np.uint8), peek(nodes, row + at3, np.uint8)
            facing |= colour2 << shift2 | colour3 << shift3
            c = load(shows, shows2 + colour2 * PLANE_BYTES)
            d = load(shows, shows3 + colour3 * PLANE_BYTES)
            mask = (
                (a & b & c & d & _may_follow(allowed, rows, key, breaks))
                | (
                    (a & b & (c | d) | c & d & (a | b))
                    & _may_follow(allowed, rows, key, breaks + 1)
                )
                | (
                    (a & b | c & d | (a | b) & (c | d))
                    & _may_follow(allowed, rows, key, breaks + 2)
                )
                | ((a | b | c | d) & _may_follow(allowed, rows, key, breaks + 3))
                | _may_follow(allowed, rows, key, breaks + 4)
            )
        else:
            mask = (
                (a & b & _may_follow(allowed, rows, key, breaks))
                | ((a | b) & _may_follow(allowed, rows, key, breaks + 1))
                | _may_follow(allowed, rows, key, breaks + 2)
            )
        mask = mask & load(nodes, row + plane * PLANE_BYTES)
        poke(nodes, row + header + FACING, np.uint32, facing)
        store(choices, waiting * PLANE_BYTES, mask)
        poke(owners, 4 * waiting, np.uint32, node)
        waiting += occupied_words(mask) != 0
    return waiting


@hot
def _spawn(stock: Stock, route: Route, levels: Levels, depth: int, level: int, made: int) -> int:
    """Add children to the next level until it is full or no choice waits. Returns its size."""
    step: Any = route.steps[depth]
    nodes, choices, owners = levels.nodes[level], levels.choices[level], levels.owners[level]
    children, parents, bits = (
        levels.nodes[level + 1],
        levels.parents[level + 1],
        levels.bits[level + 1],
    )
    looks, slot, known = stock.looks[step.kind], step.slot, step.known
    header, row_bytes = route.header, nodes.shape[1]
    first_bit = (levels.planes[level] - 1) * PLANE_BITS
    waiting = levels.waiting[level]
    while waiting > 0 and made < len(children):
        # One round takes one placement from each of the last entries, and drops the spent ones.
        kept = max(0, waiting - (len(children) - made))
        for entry in range(kept, waiting):
            mask = load(choices, entry * PLANE_BYTES)
            word = lowest_bit(np.uint64(occupied_words(mask)))
            bit = 64 * word + lowest_bit(
                np.uint64(peek(choices, entry * PLANE_BYTES + 8 * word, np.int64))
            )
            mask = mask ^ load(stock.single, bit * PLANE_BYTES)
            parent = peek(owners, 4 * entry, np.uint32)
            store(choices, kept * PLANE_BYTES, mask)
            poke(owners, 4 * kept, np.uint32, parent)
            kept += occupied_words(mask) != 0

            bit += first_bit
            source, row = parent * row_bytes, made * row_bytes
            copy_row(nodes, source, children, row, row_bytes)
            flip = peek(stock.flips, 4 * bit, np.uint32)
            offers = peek(nodes, source + (flip >> 16), np.uint16)
            poke(children, row + (flip >> 16), np.uint16, offers ^ flip)
            look = peek(looks, 4 * bit, np.uint32)
            poke(children, row + slot, np.uint32, look)
            facing = peek(nodes, source + header + FACING, np.uint32)
            differing = (look & known) ^ facing
            differing = ((differing & 0x7F7F7F7F) + 0x7F7F7F7F | differing) & 0x80808080
            breaks = peek(nodes, source + header + BREAKS, np.uint32) + popcount(
                np.uint64(differing)
            )
            poke(children, row + header + BREAKS, np.uint32, breaks)
            poke(parents, 4 * made, np.uint32, parent)
            poke(bits, 2 * made, np.uint16, bit)
            made += 1
        waiting = kept
    levels.waiting[level] = waiting
    return made


@hot
def _parity_to_come(nodes: Bytes, header: int, look: int, facing: int) -> int:
    """Update a new node's odd colours, and return the breaks that they will cost."""
    odd = peek(nodes, header + ODD, np.uint32)
    for shift in range(0, 32, 8):
        # The two colours of a match cancel, and so do the zeros of a side that is not known.
        odd ^= 1 << (look >> shift & PARITY_BITS - 1) ^ 1 << (facing >> shift & PARITY_BITS - 1)
    poke(nodes, header + ODD, np.uint32, odd)
    return int(popcount(np.uint64(odd))) // 2


@hot
def _shortfall_to_come(
    nodes: Bytes, start: int, end: int, step: Any, look: int, facing: int
) -> int:
    """Update a new node's surpluses, between these offsets, and return their shortfall."""
    for shift in range(0, 32, 8):
        if not step.outward >> shift & 1:
            # The half-edge is used up; towards an unfilled cell it also wants an answer.
            at = start + 4 * (look >> shift & 255)
            poke(nodes, at, np.int32, peek(nodes, at, np.int32) - 1 - (step.ahead >> shift & 1))
        if step.known >> shift & 1:
            at = start + 4 * (facing >> shift & 255)
            poke(nodes, at, np.int32, peek(nodes, at, np.int32) + 1)
    shortfall = 0
    for at in range(start, end, 4):
        shortfall -= min(0, peek(nodes, at, np.int32))
    return shortfall


@hot
def _apply_colour_bounds(
    route: Route, levels: Levels, depth: int, level: int, start: int, end: int
) -> int:
    """Drop those of these new nodes that `colour_bounds.py` puts over the whole budget."""
    step: Any = route.steps[depth]
    nodes = levels.nodes[level]
    row_bytes, kept = nodes.shape[1], start
    for node in range(start, end):
        row = node * row_bytes
        header = row + route.header
        look = peek(nodes, row + step.slot, np.uint32)
        facing = peek(nodes, header + FACING, np.uint32)
        parity = shortfall = 0
        if route.parity:
            parity = _parity_to_come(nodes, header, look & step.known, facing)
        if route.surpluses:
            shortfall = _shortfall_to_come(
                nodes, row + route.surpluses, row + row_bytes, step, look, facing
            )
        within = peek(nodes, header + BREAKS, np.uint32) + max(parity, shortfall) <= route.budget
        copy_row(nodes, row, nodes, kept * row_bytes, row_bytes)
        levels.parents[level, kept] = levels.parents[level, node]
        levels.bits[level, kept] = levels.bits[level, node]
        kept += within
    return kept


@hot
def open_level(route: Route, levels: Levels, depth: int, level: int) -> None:
    """Start on the children of the batch in `level`, whose nodes have `depth` cells filled."""
    step: Any = route.steps[depth]
    levels.waiting[level] = 0
    levels.planes[level] = step.first_plane


@hot
def next_batch(stock: Stock, route: Route, levels: Levels, depth: int, level: int) -> int:
    """Fill the next level with more children of this one. Returns how many; 0 when none is left."""
    step: Any = route.steps[depth]
    _, batch, row_bytes = levels.nodes.shape
    made = 0
    while made < batch:
        if levels.waiting[level] == 0:
            plane = levels.planes[level]
            if plane == step.end_plane:
                break
            levels.waiting[level] = _gather(stock, route, levels, depth, level, plane)
            levels.planes[level] = plane + 1
        start = made
        made = _spawn(stock, route, levels, depth, level, made)
        if route.parity or route.surpluses:
            made = _apply_colour_bounds(route, levels, depth, level + 1, start, made)
    levels.sizes[level + 1] = made
    return made
