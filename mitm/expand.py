"""From a batch of nodes to their children: the inner loops of every search.

`route.py` describes a node's row. A batch of children is made in five passes:

1. `_look_up_keys` computes each node's key in the suffix table.
2. `_gather` computes each node's *choices*: the mask of the placements that may follow it.
3. `_list_words` lists the 64-bit words of these masks that are not empty.
4. `_pick` takes bits from those words, and names each child by its parent and its bit.
5. `_write_rows` and `_add_costs` write the children's rows.

The first three deal with one plane of 256 placements, and are repeated for each plane.

Taking nodes one at a time costs a mispredicted branch or two for each. These loops take a batch,
write every result, and advance in their output only if the result is wanted, so no branch depends
on the data. Nor, in the long loops, does the address of a store: where the processor may not guess,
as on many virtual machines, every later load would wait for it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import hot_loop, hot_subroutine, inlined
from e2exact.mitm.candidates import CandidateMasks
from e2exact.mitm.chains import prune_by_chains
from e2exact.mitm.charges import Int64s, after_a_break
from e2exact.mitm.route import COST, FACING, KEY, Route
from e2exact.mitm.simd import (
    PLANE_BITS,
    PLANE_BYTES,
    Bytes,
    Mask,
    aligned_empty,
    keep_apart,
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

Uint16s = NDArray[np.uint16]

# The number of a word is 4 × its node + its index in the mask, and must fit a uint16.
MAX_BATCH = 2**14
# Numba compiles a callee again for each plain constant that it is passed, but not for these.
YES, NO = np.True_, np.False_
# Each entry of `Route.lookups[depth]` is two int64.
_LOOKUP_BYTES = 16


def _pack_set_bits(pattern: int) -> int:
    """Return the indices of the set bits of a four-bit pattern, as four uint16 in an int64."""
    indices = [index for index in range(4) if (pattern >> index) & 1]
    return sum(index << (16 * lane) for lane, index in enumerate(indices))


_SET_BITS = np.array([_pack_set_bits(pattern) for pattern in range(16)])
_FOUR_IN_EACH_LANE = 0x0004_0004_0004_0004


class Levels(NamedTuple):
    """One batch of nodes for each level. Nodes are numbered within their batch."""

    nodes: Bytes  # [level, node]: its row
    parents: Uint16s  # [level, node]: its parent in the level above
    bits: Uint16s  # [level, node]: the placement that made it
    choices: Bytes  # [level, node]: the placements in one plane that may follow it
    words: Uint16s  # [level]: the numbers of the words of `choices` that are not empty
    occupied: Bytes  # [node]: scratch, a bit for each of its words that is not empty
    sizes: Int64s  # [level]: the nodes in the batch
    next_word: Int64s  # [level]: the first of `words` that is not spent
    end_word: Int64s  # [level]: the end of `words`
    planes: Int64s  # [level]: the next plane to take choices from


def make_levels(count: int, batch: int, row_bytes: int) -> Levels:
    """Allocate `count` levels, each with room for `batch` nodes."""
    assert batch <= MAX_BATCH
    return Levels(
        nodes=aligned_empty(count * batch * row_bytes).reshape(count, batch, row_bytes),
        parents=np.empty((count, batch), np.uint16),
        bits=np.empty((count, batch), np.uint16),
        choices=aligned_empty(count * batch * PLANE_BYTES).reshape(count, batch, PLANE_BYTES),
        # `_list_words` writes four entries past the last.
        words=np.empty((count, 4 * batch + 4), np.uint16),
        occupied=np.empty(batch, np.uint8),
        sizes=np.zeros(count, np.int64),
        next_word=np.zeros(count, np.int64),
        end_word=np.zeros(count, np.int64),
        planes=np.zeros(count, np.int64),
    )


@hot_subroutine
def copy_row(source: Bytes, source_at: int, target: Bytes, target_at: int, length: int) -> None:
    """Copy a row, or the end of one. The length in bytes is a whole number of masks.

    The first three masks are spelt out, since a short loop costs more than copying them.
    """
    store(target, target_at, load(source, source_at))
    if length > PLANE_BYTES:
        store(target, target_at + PLANE_BYTES, load(source, source_at + PLANE_BYTES))
    if length > 2 * PLANE_BYTES:
        store(target, target_at + 2 * PLANE_BYTES, load(source, source_at + 2 * PLANE_BYTES))
        for offset in range(3 * PLANE_BYTES, length, PLANE_BYTES):
            store(target, target_at + offset, load(source, source_at + offset))


@hot_subroutine
def _allowed_at(lookups: Int64s, key: int, cost: int) -> int:
    """Return the offset in `Route.allowed` of the mask for a node with this key and cost."""
    start: int = peek(lookups, _LOOKUP_BYTES * cost, np.int64)
    key_mask: int = peek(lookups, _LOOKUP_BYTES * cost + 8, np.int64)
    return start + (key & key_mask)


@hot_subroutine
def _may_follow(allowed: Bytes, lookups: Int64s, key: int, cost: int) -> Mask:
    """Return the placements that are allowed if the breaks on their faces lead to this cost."""
    return load(allowed, _allowed_at(lookups, key, cost))


@inlined
def _look_up_keys(route: Route, levels: Levels, depth: int, level: int) -> None:
    """Note each node's key in the suffix table, and have its masks fetched from memory."""
    step: Any = route.steps[depth]
    nodes, header = levels.nodes[level], route.header
    allowed, lookups = route.allowed[levels.planes[level]], route.lookups[depth]
    at0, at1, at2, at3 = step.key_at
    stride0, stride1, stride2, stride3 = step.key_stride
    key_offset, row_bytes = step.key_offset, nodes.shape[1]
    for node in range(levels.sizes[level]):
        row = opaque(node * row_bytes)
        key = peek(nodes, row + at0, np.uint8) * stride0
        key += peek(nodes, row + at1, np.uint8) * stride1
        key += peek(nodes, row + at2, np.uint8) * stride2
        key += peek(nodes, row + at3, np.uint8) * stride3
        key -= key_offset
        poke(nodes, row + header + KEY, np.uint32, key)
        cost = peek(nodes, row + header + COST, np.uint32)
        prefetch(allowed, _allowed_at(lookups, key, cost))
        if route.budget:
            prefetch(allowed, _allowed_at(lookups, key, cost + 1))
            prefetch(allowed, _allowed_at(lookups, key, cost + 2))


@hot_subroutine
def _gather(
    step: Any,
    nodes: Bytes,
    size: int,
    header: int,
    plane: int,
    allowed: Bytes,
    lookups: Int64s,
    shows: Bytes,
    choices: Bytes,
    occupied: Bytes,
    perfect: bool,
    enclosed: bool,
) -> None:
    """Find, for each node, the placements in one plane that may follow it.

    The masks a, b, c and d hold the placements that match on each face. The choices are a union of
    terms, each of the form "it breaks at most n faces, and it is allowed after n more breaks".

    A `perfect` route allows no break, so only the first term is needed. An `enclosed` cell has more
    than two faces. Any other cell needs only a and b.
    """
    at0, at1, at2, at3 = step.face_at
    shift0, shift1, shift2, shift3 = step.face_shift
    shows0, shows1, shows2, shows3 = step.face_shows
    earns0, earns1, earns2, earns3 = step.face_earns
    any_earns = earns0 | earns1 | earns2 | earns3
    frozen, row_bytes = step.frozen, nodes.shape[1]
    perfect_start, perfect_key_mask = peek(lookups, 0, np.int64), peek(lookups, 8, np.int64)
    for node in range(size):
        row = opaque(node * row_bytes)
        # Without a suffix table this is a leftover, which the key mask clears.
        key = peek(nodes, row + header + KEY, np.uint32)
        if perfect:
            cost = 0
            unbroken = load(allowed, perfect_start + (key & perfect_key_mask))
        else:
            cost = peek(nodes, row + header + COST, np.uint32)
            unbroken = _may_follow(allowed, lookups, key, cost)
        colour0, colour1 = peek(nodes, row + at0, np.uint8), peek(nodes, row + at1, np.uint8)
        facing = frozen | (colour0 << shift0) | (colour1 << shift1)
        a = load(shows, shows0 + colour0 * PLANE_BYTES)
        b = load(shows, shows1 + colour1 * PLANE_BYTES)
        # This is exact for two breaks on two faces. On more faces it supposes that a break falls
        # on the cheapest one, which can only keep more. The true cost counts at the next cell.
        cheapest = after_a_break(cost, any_earns)
        if enclosed:
            colour2, colour3 = peek(nodes, row + at2, np.uint8), peek(nodes, row + at3, np.uint8)
            facing |= (colour2 << shift2) | (colour3 << shift3)
            c = load(shows, shows2 + colour2 * PLANE_BYTES)
            d = load(shows, shows3 + colour3 * PLANE_BYTES)
            both_ab, both_cd, either_ab, either_cd = a & b, c & d, a | b, c | d
            mask = both_ab & both_cd & unbroken
            if not perfect:
                at_most_one = (both_ab & either_cd) | (both_cd & either_ab)
                at_most_two = both_ab | both_cd | (either_ab & either_cd)
                at_most_three = either_ab | either_cd
                mask = mask | (at_most_one & _may_follow(allowed, lookups, key, cheapest))
                mask = mask | (at_most_two & _may_follow(allowed, lookups, key, cheapest + 2))
                mask = mask | (at_most_three & _may_follow(allowed, lookups, key, cheapest + 4))
                mask = mask | _may_follow(allowed, lookups, key, cheapest + 6)
        else:
            mask = a & b & unbroken
            if not perfect:
                mask = mask | (b & _may_follow(allowed, lookups, key, after_a_break(cost, earns0)))
                mask = mask | (a & _may_follow(allowed, lookups, key, after_a_break(cost, earns1)))
                mask = mask | _may_follow(allowed, lookups, key, cheapest + 2)
        if not perfect:
            # The children inherit this, and `_add_costs` compares their colours with it.
            poke(nodes, row + header + FACING, np.uint32, facing)
        mask = mask & load(nodes, row + plane * PLANE_BYTES)
        store(choices, node * PLANE_BYTES, mask)
        poke(occupied, node, np.uint8, occupied_words(mask))


@inlined
def _find_choices(
    masks: CandidateMasks, route: Route, levels: Levels, depth: int, level: int
) -> None:
    """Run `_gather` on the level's next plane, and let the chains prune what it finds."""
    step: Any = route.steps[depth]
    plane, nodes, size = levels.planes[level], levels.nodes[level], levels.sizes[level]
    allowed, lookups, shows = route.allowed[plane], route.lookups[depth], masks.shows[plane]
    choices, occupied = levels.choices[level], levels.occupied
    batch = step, nodes, size, route.header, plane, allowed, lookups, shows, choices, occupied
    perfect, enclosed = route.budget == 0, step.faces > 2
    # Each call with constant flags is compiled into a loop of its own, without the unused parts.
    if perfect and enclosed:
        _gather(*batch, YES, YES)
    elif perfect:
        _gather(*batch, YES, NO)
    elif enclosed:
        _gather(*batch, NO, YES)
    else:
        _gather(*batch, NO, NO)
    if step.supports_at:
        scratch = levels.words[level]
        prune_by_chains(
            route.chained, masks, route, depth, plane, nodes, size, choices, occupied, scratch
        )


@inlined
def _list_words(levels: Levels, level: int) -> None:
    """List the words of the choices that are not empty, and move on to the next plane.

    One store writes four numbers for each node. The next node overwrites those that are unused.
    """
    words, occupied, end = levels.words[level], levels.occupied, 0
    for node in range(levels.sizes[level]):
        pattern = peek(occupied, node, np.uint8)
        numbers = peek(_SET_BITS, 8 * pattern, np.int64) + node * _FOUR_IN_EACH_LANE
        poke(words, 2 * end, np.int64, numbers)
        end += popcount(pattern)
    # `_pick` reads two words ahead.
    poke(words, 2 * end, np.int64, 0)
    levels.next_word[level], levels.end_word[level] = 0, end
    levels.planes[level] += 1


@inlined
def _pick(levels: Levels, level: int, made: int) -> int:
    """Name children until the next level is full or no choice is left, and return their number."""
    choices, words = levels.choices[level], levels.words[level]
    parents, bits = levels.parents[level + 1], levels.bits[level + 1]
    first_bit = (levels.planes[level] - 1) * PLANE_BITS
    index, end = levels.next_word[level], levels.end_word[level]
    levels.next_word[level], total = _take_bits(
        choices, words, index, end, first_bit, parents, bits, made
    )
    return int(total)


@hot_loop
def _take_bits(
    choices: Bytes,
    words: Uint16s,
    index: int,
    end: int,
    first_bit: int,
    parents: Uint16s,
    bits: Uint16s,
    made: int,
) -> tuple[int, int]:
    """Run the loop of `_pick` on `words[index:end]`, and return the new `index` and `made`.

    Inside its caller, the addresses of its stores would not stay in registers, which is slow.
    """
    keep_apart()
    word = peek(choices, 8 * peek(words, 2 * index, np.uint16), np.int64)
    while index < end and made < len(bits):
        # The next word is read ahead, so that it does not wait for this one to be spent.
        following = peek(choices, 8 * peek(words, 2 * index + 2, np.uint16), np.int64)
        number = peek(words, 2 * index, np.uint16)
        poke(parents, 2 * made, np.uint16, number >> 2)
        poke(bits, 2 * made, np.uint16, first_bit + 64 * (number & 3) + lowest_bit(word))
        word &= word - 1
        # This is -1, or all ones, if the word is spent. It moves on to the next without a branch.
        spent = opaque(-(word == 0))
        index -= spent
        word |= following & spent
        made += 1
    # The next batch goes on with the bits that are left in this word.
    poke(choices, 8 * peek(words, 2 * index, np.uint16), np.int64, word)
    return index, made


@hot_subroutine
def _write_rows(
    masks: CandidateMasks,
    step: Any,
    nodes: Bytes,
    children: Bytes,
    parents: Uint16s,
    bits: Uint16s,
    count: int,
    header: int,
) -> None:
    """Copy each child's row from its parent, toggle the piece's offers, and add its colours."""
    toggles, toggle_at, colour_words = masks.toggles, masks.toggle_at, masks.colour_words[step.kind]
    slot, row_bytes = step.slot, nodes.shape[1]
    for child in range(count):
        parent_row = peek(parents, 2 * child, np.uint16) * row_bytes
        row = opaque(child * row_bytes)
        bit = peek(bits, 2 * child, np.uint16)
        toggle = peek(toggle_at, 4 * bit, np.uint32)
        for at in range(0, header, PLANE_BYTES):
            store(children, row + at, load(nodes, parent_row + at) ^ load(toggles, toggle + at))
        copy_row(nodes, parent_row + header, children, row + header, row_bytes - header)
        poke(children, row + slot, np.uint32, peek(colour_words, 4 * bit, np.uint32))


@inlined
def _write_children(
    masks: CandidateMasks, route: Route, levels: Levels, depth: int, level: int
) -> None:
    """Run `_write_rows` on the children that `_pick` has named."""
    nodes, children = levels.nodes[level], levels.nodes[level + 1]
    parents, bits = levels.parents[level + 1], levels.bits[level + 1]
    batch = masks, route.steps[depth], nodes, children, parents, bits, levels.sizes[level + 1]
    # The common lengths of a header are constants here, so that their loops are unrolled.
    one_plane: Any = np.int64(PLANE_BYTES)
    if route.header == one_plane:
        _write_rows(*batch, one_plane)
    elif route.header == 2 * one_plane:
        _write_rows(*batch, 2 * one_plane)
    else:
        _write_rows(*batch, route.header)


@inlined
def _add_costs(route: Route, levels: Levels, depth: int, level: int) -> None:
    """Add each child's breaks to the cost that its row has inherited."""
    step: Any = route.steps[depth]
    children, count, header = levels.nodes[level + 1], levels.sizes[level + 1], route.header
    slot, known, rises, row_bytes = step.slot, step.known, step.rises, children.shape[1]
    for child in range(count):
        row = opaque(child * row_bytes)
        colours = peek(children, row + slot, np.uint32)
        cost = peek(children, row + header + COST, np.uint32)
        facing = peek(children, row + header + FACING, np.uint32)
        broken_sides = unequal_bytes(colours & known, facing)
        cost += peek(rises, 16 * (cost & 1) + broken_sides, np.uint8)
        poke(children, row + header + COST, np.uint32, cost)


@inlined
def open_level(route: Route, levels: Levels, depth: int, level: int) -> None:
    """Start on the children of the batch in `level`, whose nodes have `depth` cells filled."""
    step: Any = route.steps[depth]
    levels.next_word[level] = levels.end_word[level] = 0
    levels.planes[level] = step.first_plane


@inlined
def next_batch(masks: CandidateMasks, route: Route, levels: Levels, depth: int, level: int) -> int:
    """Fill the next level with more children of this one, and return how many there are.

    The result is 0 when no child is left.
    """
    step: Any = route.steps[depth]
    # A plain 0 would make numba compile `_take_bits` twice.
    made: Any = np.int64(0)
    while made < levels.nodes.shape[1]:
        if levels.next_word[level] == levels.end_word[level]:
            if levels.planes[level] == step.end_plane:
                break
            if step.key_stride[0]:
                _look_up_keys(route, levels, depth, level)
            _find_choices(masks, route, levels, depth, level)
            _list_words(levels, level)
        made = _pick(levels, level, made)
    levels.sizes[level + 1] = made
    _write_children(masks, route, levels, depth, level)
    if route.budget:
        _add_costs(route, levels, depth, level)
    return int(made)
