"""Meet in the middle: tables of a region's two halves, and their join.

A region is cut in two, and the cheap fillings of each half go into a hash table. Two of them make a
whole filling if their pieces are complementary. Its breaks are theirs, and those along the cut.
`search/bandsaw.py` decides how many breaks each half may have.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints, canonical, opposite, rotated
from e2exact.board.runtime.jit import inlined, kernel
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.charges import Int64s
from e2exact.mitm.depth_first import Paths
from e2exact.mitm.expand import copy_row
from e2exact.mitm.route import COST, Pruning, build_route, depths_of_neighbours
from e2exact.mitm.simd import Bytes, peek

# The join only finds fillings early, and proves nothing, so it may stop short.
_JOIN_ENTRIES = 2**20
_JOIN_PAIRS = 2**24
# This large odd number mixes the bits of a hash.
_MIXER = 0x2545F4914F6CDD1D


class Cut(NamedTuple):
    """A division of the free cells into two halves."""

    order: Ints  # the first half's cells, and then the second's
    first_size: int
    seams: list[tuple[int, int]]  # along the cut, each as a cell of the first half and its side

    def mirrored(self, candidates: Candidates) -> "Cut":
        """Return the same cut, with the second half first and each seam seen from there."""
        links = candidates.problem.links
        seams = [(int(links[cell, side]), opposite(side)) for cell, side in self.seams]
        return Cut(self.order[::-1].copy(), len(self.order) - self.first_size, seams)


def narrowest_cut(candidates: Candidates, order: Ints) -> Cut:
    """Cut the order near its middle, where the fewest seams cross."""
    across, size = depths_of_neighbours(candidates.problem, order), len(order)

    def cut_at(depth: int) -> Cut:
        crossing = np.argwhere(across[:depth] >= depth).tolist()
        return Cut(order, depth, [(int(order[earlier]), side) for earlier, side in crossing])

    reach = min(size // 16, 16)
    cuts = map(cut_at, range(size // 2 - reach, size // 2 + reach + 1))
    return min(cuts, key=lambda cut: (len(cut.seams), abs(2 * cut.first_size - size)))


class HalfTable:
    """The fillings of a cut's first half with at most `limit` breaks, the cut's seams not counted.

    The other half sees only the pieces left and the colours along the cut, so of the fillings
    that agree on these the cheapest is kept. Identical pieces are used in one fixed order, which
    makes the mask of pieces canonical.
    """

    def __init__(
        self,
        candidates: Candidates,
        cut: Cut,
        limit: int,
        budget: int,
        pruning: Pruning,
        max_bytes: int,
    ) -> None:
        self.cut, self.size = cut, 0
        limits = np.where(np.arange(candidates.size) < cut.first_size, limit, budget)
        self.route = build_route(candidates, cut.order, limits.astype(np.int32), pruning)
        slots = self.route.steps["slot"][np.argsort(cut.order)]
        self.cut_offsets = np.array([slots[cell] + side for cell, side in cut.seams], np.int64)
        row_bytes = len(self.route.root)
        # The index takes up to four int32 an entry, and six while it doubles.
        capacity = min(2**30, max_bytes // (row_bytes + 2 * cut.first_size + 24))
        self.nodes = np.empty((capacity, row_bytes), np.uint8)
        self.paths = np.empty((capacity, cut.first_size), np.uint16)
        # Each bucket holds the number of an entry, or NONE. It is kept at most half full.
        self._index = np.full(1024, NONE, np.int32)

    def add(self, nodes: Bytes, paths: Paths) -> bool:
        """Enter a batch. False means that the table is full, and the batch is lost."""
        if self.size + len(nodes) > len(self.nodes):
            return False
        if 2 * (self.size + len(nodes)) > len(self._index):
            self._index = np.full(2 * len(self._index), NONE, np.int32)
            self._enter(self.nodes[: self.size], self.paths[: self.size], 0)
        self._enter(nodes, paths, self.size)
        return True

    def _enter(self, nodes: Bytes, paths: Paths, size: int) -> None:
        table = self._index, self.nodes, self.paths
        self.size = _enter(*table, size, nodes, paths, self.route.header, self.cut_offsets)


@inlined
def _hash(nodes: Bytes, row: int, header: int, cut_offsets: Int64s) -> int:
    """Hash a node's key, which is its offers and its colours along the cut."""
    digest = 0
    for offset in range(0, header, 4):
        digest = (digest ^ peek(nodes, row + offset, np.uint32)) * _MIXER
    for offset in cut_offsets:
        digest = (digest ^ peek(nodes, row + offset, np.uint8)) * _MIXER
    return digest >> 32


@kernel
def _enter(
    index: Ints,
    nodes: Bytes,
    paths: Paths,
    size: int,
    new_nodes: Bytes,
    new_paths: Paths,
    header: int,
    cut_offsets: Int64s,
) -> int:
    """Enter new nodes in a table of `size` entries, by linear probing. Returns the new size."""
    row_bytes, last_bucket = nodes.shape[1], len(index) - 1
    for new in range(len(new_nodes)):
        new_row = new * row_bytes
        bucket = _hash(new_nodes, new_row, header, cut_offsets) & last_bucket
        while index[bucket] != NONE:
            old_row, differing = index[bucket] * row_bytes, 0
            for offset in range(0, header, 8):
                old_offers = peek(nodes, old_row + offset, np.int64)
                differing |= old_offers ^ peek(new_nodes, new_row + offset, np.int64)
            for offset in cut_offsets:
                old_colour = peek(nodes, old_row + offset, np.uint8)
                differing |= old_colour ^ peek(new_nodes, new_row + offset, np.uint8)
            if not differing:
                break
            bucket = (bucket + 1) & last_bucket
        if index[bucket] == NONE:
            index[bucket] = size
            size += 1
        else:
            old_cost = peek(nodes, index[bucket] * row_bytes + header + COST, np.uint32)
            if old_cost <= peek(new_nodes, new_row + header + COST, np.uint32):
                continue
        entry = index[bucket]
        copy_row(new_nodes, new_row, nodes, entry * row_bytes, row_bytes)
        for depth in range(paths.shape[1]):
            paths[entry, depth] = new_paths[new, depth]
    return size


class _Half(NamedTuple):
    """What the join reads of a table's entries."""

    tag_sums: Int64s  # [entry]: the sum of its pieces' tags
    breaks: Int64s  # [entry]
    colours: Bytes  # [entry, seam of the cut]


def join(candidates: Candidates, first: HalfTable, second: HalfTable) -> Ints | None:
    """Return the cheapest filling made of one entry from each table, or None if none is found.

    Each shape of piece gets a random tag, so complementary halves have tags that sum to the pool's.
    The second table is sorted by its sums, and each entry of the first looks up its partners there.
    """
    problem = candidates.problem
    # Dealing identical pieces out again could break a pin or a ban.
    if problem.constraints or not (problem.exact_pool and first.size and second.size):
        return None
    shapes = [canonical(piece) for piece in problem.puzzle.pieces]
    rng = np.random.default_rng(0)
    tag_of_shape = {shape: rng.integers(2**63) for shape in shapes}
    tag_of_piece = np.array([tag_of_shape[shape] for shape in shapes])
    ours, theirs = (_summarise(table, tag_of_piece[candidates.pieces]) for table in (first, second))

    by_sum = np.argsort(theirs.tag_sums, kind="stable")
    sorted_sums = theirs.tag_sums[by_sum]
    wanted_sums = tag_of_piece[list(problem.pool)].sum() - ours.tag_sums
    begins = np.searchsorted(sorted_sums, wanted_sums, side="left")
    ends = np.searchsorted(sorted_sums, wanted_sums, side="right")
    entry, partner = _cheapest_pair(ours, theirs, by_sum, begins, ends)
    if entry == NONE:
        return None
    bits = np.concatenate([first.paths[entry], second.paths[partner][::-1]])
    return _with_distinct_copies(candidates, candidates.filling(first.cut.order, bits))


def _summarise(table: HalfTable, tag_of_bit: Int64s) -> _Half:
    """Describe a table's first entries: few enough that this takes a small part of its memory."""
    count = min(table.size, _JOIN_ENTRIES, len(table.nodes) // 8 + 256)
    nodes, tag_sums = table.nodes[:count], np.zeros(count, np.int64)
    for bits in table.paths[:count].T:
        tag_sums += tag_of_bit[bits]
    colours = np.ascontiguousarray(nodes[:, table.cut_offsets])
    return _Half(tag_sums, table.route.breaks_of(nodes), colours)


@kernel
def _cheapest_pair(
    first: _Half, second: _Half, by_sum: Int64s, begins: Int64s, ends: Int64s
) -> tuple[int, int]:
    """Return the entry of the first half and its partner that have the fewest breaks in all.

    An entry's partners are `by_sum[begins[entry] : ends[entry]]`.
    """
    best, least, pairs = (NONE, NONE), 2**62, 0
    for entry in range(len(begins)):
        for partner in by_sum[begins[entry] : ends[entry]]:
            total = first.breaks[entry] + second.breaks[partner]
            for seam in range(first.colours.shape[1]):
                total += first.colours[entry, seam] != second.colours[partner, seam]
            if total < least:
                best, least = (entry, partner), total
        pairs += ends[entry] - begins[entry]
        if pairs > _JOIN_PAIRS:
            break
    return best


def _with_distinct_copies(candidates: Candidates, filling: Ints) -> Ints | None:
    """Deal identical pieces out again, since both halves took the first copies.

    Returns None if the copies run out, which means that the tags only summed right by chance.
    """
    puzzle, unused = candidates.problem.puzzle, defaultdict(list)
    for piece in candidates.problem.pool:
        unused[canonical(puzzle.pieces[piece])].append(piece)
    for cell, placement in enumerate(filling.tolist()):
        colours = rotated(puzzle.pieces[placement // 4], placement % 4)
        copies = unused[canonical(colours)]
        if not copies:
            return None
        copy = copies.pop()
        rotations = [rotated(puzzle.pieces[copy], turns) for turns in range(4)]
        filling[cell] = 4 * copy + rotations.index(colours)
    return filling
