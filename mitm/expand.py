"""From a batch of nodes to their children: the inner loops of every search.

Taking nodes one at a time costs a mispredicted branch or two for each. These loops take a batch,
write every result, and move their output position only if the result is wanted, so no branch
depends on the data. Nor, in the long loops, does the address of a store: where the processor may
not guess, as on many virtual machines, every later load would wait for it.
`route.py` describes a node's row.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import hot_subroutine
from e2exact.mitm.candidates import CandidateMasks
from e2exact.mitm.chains import find_hopes, keep_hopeful
from e2exact.mitm.charges import after_a_break
from e2exact.mitm.route import COST, FACING, KEY, Route
from e2exact.mitm.simd import (
    PLANE_BITS,
    PLANE_BYTES,
    Bytes,
    Mask,
    aligned_empty,
    load,
    lowest_bit,
    occupied_words,
    opaque,
    peek,
    poke,
    popcount,
    prefetch,
    store,
    unequal_bytes,
)

MAX_BATCH = 2**14
# Unlike True and False, these do not make numba compile a callee again for each value.
YES, NO = np.True_, np.False_
# For each pattern of four bits, the positions of its set bits, packed as uint16.
_POSITIONS = np.array(
    [
        sum(
            word << 16 * place for place, word in enumerate(w for w in range(4) if pattern >> w & 1)
        )
        for pattern in range(16)
    ]
)


class Levels(NamedTuple):
    """One batch of nodes for each level. Nodes are numbered within their batch."""

    nodes: Bytes  # [level, node]: its row
    parents: NDArray[np.uint16]  # [level, node]: its parent in the level above
    bits: NDArray[np.uint16]  # [level, node]: the placement that made it
    choices: Bytes  # [level, node]: the placements in one plane that may follow it
    words: NDArray[np.uint16]  # [level]: node × 4 + word, for each 64 choices that are not empty
    occupied: Bytes  # [node]: scratch, a bit for each of its words that is not empty
    sizes: NDArray[np.int64]  # [level]: nodes in the batch
    next_word: NDArray[np.int64]  # [level]: the first of `words` that is not spent,
    end_word: NDArray[np.int64]  # [level]: and where they end
    planes: NDArray[np.int64]  # [level]: the next plane to take choices from


def make_levels(count: int, batch: int, row_bytes: int) -> Levels:
    assert batch <= MAX_BATCH
    return Levels(
        aligned_empty(count * batch * row_bytes).reshape(count, batch, row_bytes),
        np.empty((count, batch), np.uint16),
        np.empty((count, batch), np.uint16),
        aligned_empty(count * batch * PLANE_BYTES).reshape(count, batch, PLANE_BYTES),
        np.empty((count, 4 * batch + 4), np.uint16),
        np.empty(batch, np.uint8),
        *np.zeros((4, count), np.int64),
    )


@hot_subroutine
def copy_row(source: Bytes, start: int, target: Bytes, to: int, row_bytes: int) -> None:
    """Or a row's end. The first planes are spelt out, since a short loop costs more than they."""
    store(target, to, load(source, start))
    if row_bytes > PLANE_BYTES:
        store(target, to + PLANE_BYTES, load(source, start + PLANE_BYTES))
    if row_bytes > 2 * PLANE_BYTES:
        store(target, to + 2 * PLANE_BYTES, load(source, start + 2 * PLANE_BYTES))
        for offset in range(3 * PLANE_BYTES, row_bytes, PLANE_BYTES):
            store(target, to + offset, load(source, start + offset))


@hot_subroutine
def _row_for(rows: NDArray[np.int64], key: int, cost: int) -> int:
    row: int = peek(rows, 16 * cost, np.int64) + (key & peek(rows, 16 * cost + 8, np.int64))
    return row


@hot_subroutine
def _may_follow(allowed: Bytes, rows: NDArray[np.int64], key: int, cost: int) -> Mask:
    return load(allowed, _row_for(rows, key, cost))


@hot_subroutine
def _look_up_keys(route: Route, levels: Levels, depth: int, level: int) -> None:
    """Note each node's key in the suffix table, and have its masks fetched from memory."""
    step: Any = route.steps[depth]
    nodes, allowed, rows = (
        levels.nodes[level],
        route.allowed[levels.planes[level]],
        route.rows[depth],
    )
    at0, at1, at2, at3 = step.key_at
    stride0, stride1, stride2, stride3 = step.key_stride
    key_offset, header, row_bytes = step.key_offset, route.header, nodes.shape[1]
    for node in range(levels.sizes[level]):
        row = opaque(node * row_bytes)
        key = (
            peek(nodes, row + at0, np.uint8) * stride0 + peek(nodes, row + at1, np.uint8) * stride1
        )
        key += (
            peek(nodes, row + at2, np.uint8) * stride2 + peek(nodes, row + at3, np.uint8) * stride3
        )
        key -= key_offset
        poke(nodes, row + header + KEY, np.uint32, key)
        cost = peek(nodes, row + header + COST, np.uint32)
        prefetch(allowed, _row_for(rows, key, cost))
        if route.budget:
            prefetch(allowed, _row_for(rows, key, cost + 1))
            prefetch(allowed, _row_for(rows, key, cost + 2))


@hot_subroutine
def _gather(
    masks: CandidateMasks,
    route: Route,
    levels: Levels,
    depth: int,
    level: int,
    perfect: bool,
    enclosed: bool,
) -> None:
    """Find, for each node, the placements in the level's next plane that may follow it."""
    step: Any = route.steps[depth]
    plane, size = levels.planes[level], levels.sizes[level]
    nodes, choices, occupied = levels.nodes[level], levels.choices[level], levels.occupied
    allowed, shows, rows = route.allowed[plane], masks.shows[plane], route.rows[depth]
    at0, at1, at2, at3 = step.face_at
    shift0, shift1, shift2, shift3 = step.face_shift
    shows0, shows1, shows2, shows3 = step.face_shows
    frozen, header, row_bytes = step.frozen, route.header, nodes.shape[1]
    earns0, earns1, earns2, earns3 = step.face_earns
    first_row, keyed = rows[0, 0], rows[0, 1]
    earns = earns0 | earns1 | earns2 | earns3
    for node in range(size):
        row = opaque(node * row_bytes)
        # Without a suffix table this is a leftover, which `rows` masks out.
        key = peek(nodes, row + header + KEY, np.uint32)
        cost = 0 if perfect else peek(nodes, row + header + COST, np.uint32)
        unbroken = load(
            allowed, first_row + (key & keyed) if perfect else _row_for(rows, key, cost)
        )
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
            one, two = a & b & (c | d) | c & d & (a | b), a & b | c & d | (a | b) & (c | d)
            # As if the breaks fell on the cheapest side. The true cost counts at the next cell.
            least = after_a_break(cost, earns)
            mask = a & b & c & d & unbroken
            if not perfect:
                mask = mask | one & _may_follow(allowed, rows, key, least)
                mask = mask | two & _may_follow(allowed, rows, key, least + 2)
                mask = mask | (a | b | c | d) & _may_follow(allowed, rows, key, least + 4)
                mask = mask | _may_follow(allowed, rows, key, least + 6)
        else:
            mask = a & b & unbroken
            if not perfect:
                mask = mask | b & _may_follow(allowed, rows, key, after_a_break(cost, earns0))
                mask = mask | a & _may_follow(allowed, rows, key, after_a_break(cost, earns1))
                mask = mask | _may_follow(allowed, rows, key, after_a_break(cost, earns) + 2)
        if not perfect:
            poke(nodes, row + header + FACING, np.uint32, facing)
        mask = mask & load(nodes, row + plane * PLANE_BYTES)
        store(choices, node * PLANE_BYTES, mask)
        poke(occupied, node, np.uint8, occupied_words(mask))


@hot_subroutine
def _list_words(levels: Levels, level: int) -> None:
    """Have `_pick` take the choices just gathered, and `_gather` go on to the next plane."""
    words, occupied, end = levels.words[level], levels.occupied, 0
    for node in range(levels.sizes[level]):
        pattern = peek(occupied, node, np.uint8)
        positions = peek(_POSITIONS, 8 * pattern, np.int64) + node * 0x4000400040004
        poke(words, 2 * end, np.int64, positions)
        end += popcount(np.uint64(pattern))
    # `_pick` reads two words ahead.
    poke(words, 2 * end, np.int64, 0)
    levels.next_word[level], levels.end_word[level] = 0, end
    levels.planes[level] += 1


@hot_subroutine
def _pick(levels: Levels, level: int, made: int) -> int:
    """Name children until the next level is full or no choice is left. Returns its size."""
    choices, words = levels.choices[level], levels.words[level]
    parents, bits = levels.parents[level + 1], levels.bits[level + 1]
    first_bit = (levels.planes[level] - 1) * PLANE_BITS
    position, end = levels.next_word[level], levels.end_word[level]
    word = peek(choices, 8 * peek(words, 2 * position, np.uint16), np.int64)
    while position < end and made < len(bits):
        # Read ahead, so that the next word does not wait for this one to be spent.
        following = peek(choices, 8 * peek(words, 2 * position + 2, np.uint16), np.int64)
        entry = peek(words, 2 * position, np.uint16)
        poke(parents, 2 * made, np.uint16, entry >> 2)
        poke(bits, 2 * made, np.uint16, first_bit + 64 * (entry & 3) + lowest_bit(np.uint64(word)))
        word &= word - 1
        spent = opaque(-(word == 0))
        position -= spent
        word |= following & spent
        made += 1
    poke(choices, 8 * peek(words, 2 * position, np.uint16), np.int64, word)
    levels.next_word[level] = position
    return made


@hot_subroutine
def _write_rows(
    masks: CandidateMasks, route: Route, levels: Levels, depth: int, level: int, header: int
) -> None:
    """Each child's row is its parent's, less the piece's offers, and with its colours."""
    step: Any = route.steps[depth]
    nodes, children = levels.nodes[level], levels.nodes[level + 1]
    parents, bits = levels.parents[level + 1], levels.bits[level + 1]
    flips, flip_at, looks = masks.flips, masks.flip_at, masks.looks[step.kind]
    slot, row_bytes = step.slot, nodes.shape[1]
    for child in range(levels.sizes[level + 1]):
        source, row = peek(parents, 2 * child, np.uint16) * row_bytes, opaque(child * row_bytes)
        bit = peek(bits, 2 * child, np.uint16)
        flip = peek(flip_at, 4 * bit, np.uint32)
        for at in range(0, header, PLANE_BYTES):
            store(children, row + at, load(nodes, source + at) ^ load(flips, flip + at))
        copy_row(nodes, source + header, children, row + header, row_bytes - header)
        poke(children, row + slot, np.uint32, peek(looks, 4 * bit, np.uint32))


@hot_subroutine
def _add_costs(route: Route, levels: Levels, depth: int, level: int) -> None:
    """Each child's row still has its parent's cost, and the colours that faced it."""
    step: Any = route.steps[depth]
    children, header = levels.nodes[level + 1], route.header
    slot, known, rises, row_bytes = step.slot, step.known, step.rises, children.shape[1]
    for child in range(levels.sizes[level + 1]):
        row = opaque(child * row_bytes)
        look, cost = (
            peek(children, row + slot, np.uint32),
            peek(children, row + header + COST, np.uint32),
        )
        broken = unequal_bytes(look & known, peek(children, row + header + FACING, np.uint32))
        cost += peek(rises, 16 * (cost & 1) + broken, np.uint8)
        poke(children, row + header + COST, np.uint32, cost)


@hot_subroutine
def open_level(route: Route, levels: Levels, depth: int, level: int) -> None:
    """Start on the children of the batch in `level`, whose nodes have `depth` cells filled."""
    step: Any = route.steps[depth]
    levels.next_word[level] = levels.end_word[level] = 0
    levels.planes[level] = step.first_plane


@hot_subroutine
def next_batch(masks: CandidateMasks, route: Route, levels: Levels, depth: int, level: int) -> int:
    """Fill the next level with more children of this one. Returns how many; 0 when none is left."""
    step: Any = route.steps[depth]
    batch = levels.nodes.shape[1]
    perfect = route.budget == 0
    made: Any = np.int64(0)
    # Each call with constant flags is compiled into a loop of its own, without the unused parts.
    while made < batch:
        if levels.next_word[level] == levels.end_word[level]:
            if levels.planes[level] == step.end_plane:
                break
            if step.key_stride[0]:
                _look_up_keys(route, levels, depth, level)
            if perfect and step.faces > 2:
                _gather(masks, route, levels, depth, level, YES, YES)
            elif perfect:
                _gather(masks, route, levels, depth, level, YES, NO)
            elif step.faces > 2:
                _gather(masks, route, levels, depth, level, NO, YES)
            else:
                _gather(masks, route, levels, depth, level, NO, NO)
            if step.hopes_at:
                nodes, size, plane = levels.nodes[level], levels.sizes[level], levels.planes[level]
                if step.chain and plane == step.first_plane:
                    find_hopes(masks, route, nodes, size, depth, levels.words[level])
                keep_hopeful(
                    route, nodes, size, depth, plane, levels.choices[level], levels.occupied
                )
            _list_words(levels, level)
        made = _pick(levels, level, made)
    levels.sizes[level + 1] = made
    one_plane: Any = np.int64(PLANE_BYTES)
    if route.header == one_plane:
        _write_rows(masks, route, levels, depth, level, one_plane)
    elif route.header == 2 * one_plane:
        _write_rows(masks, route, levels, depth, level, 2 * one_plane)
    else:
        _write_rows(masks, route, levels, depth, level, route.header)
    if not perfect:
        _add_costs(route, levels, depth, level)
    return int(made)
