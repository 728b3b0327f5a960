"""Meet in the middle: tables of a region's two halves, and their join."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints, canonical, opposite, rotated
from e2exact.board.runtime.jit import kernel
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.depth_first import Paths
from e2exact.mitm.expand import copy_row
from e2exact.mitm.route import COST, Pruning, build_route, depths_of_neighbours
from e2exact.mitm.simd import Bytes, peek

# The join only finds fillings early, and proves nothing, so it may stop short.
_JOIN_ENTRIES = 2**20
_JOIN_PAIRS = 2**24

Int64s = NDArray[np.int64]


class Cut(NamedTuple):
    """`order` has the first half's cells, then the second's. `seams` lists (cell, side) of the
    first half's sides along the cut."""

    order: Ints
    first_size: int
    seams: list[tuple[int, int]]

    def mirrored(self, candidates: Candidates) -> "Cut":
        """The same cut, with the second half first and each seam seen from there."""
        links = candidates.problem.links
        seams = [(int(links[cell, side]), opposite(side)) for cell, side in self.seams]
        return Cut(self.order[::-1].copy(), len(self.order) - self.first_size, seams)


def narrowest_cut(candidates: Candidates, order: Ints) -> Cut:
    """Of the cuts of `order` near its middle, the one with fewest seams."""
    across, size = depths_of_neighbours(candidates.problem, order), len(order)

    def cut_at(depth: int) -> Cut:
        crossing = np.argwhere(across[:depth] >= depth).tolist()
        return Cut(order, depth, [(int(order[d]), side) for d, side in crossing])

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
    row_bytes = nodes.shape[1]
    for new in range(len(new_nodes)):
        row, digest = new * row_bytes, 0
        for offset in range(0, header, 4):
            digest = (digest ^ peek(new_nodes, row + offset, np.uint32)) * 0x2545F4914F6CDD1D
        for offset in cut_offsets:
            digest = (digest ^ peek(new_nodes, row + offset, np.uint8)) * 0x2545F4914F6CDD1D
        slot = digest >> 32 & len(index) - 1
        while index[slot] != NONE:
            old, differing = index[slot] * row_bytes, 0
            for offset in range(0, header, 8):
                differing |= peek(nodes, old + offset, np.int64) ^ peek(
                    new_nodes, row + offset, np.int64
                )
            for offset in cut_offsets:
                differing |= peek(nodes, old + offset, np.uint8) ^ peek(
                    new_nodes, row + offset, np.uint8
                )
            if not differing:
                break
            slot = slot + 1 & len(index) - 1
        if index[slot] == NONE:
            index[slot], size = size, size + 1
        elif peek(nodes, index[slot] * row_bytes + header + COST, np.uint32) <= peek(
            new_nodes, row + header + COST, np.uint32
        ):
            continue
        copy_row(new_nodes, row, nodes, index[slot] * row_bytes, row_bytes)
        for depth in range(paths.shape[1]):
            paths[index[slot], depth] = new_paths[new, depth]
    return size


def join(candidates: Candidates, first: HalfTable, second: HalfTable) -> Ints | None:
    """The cheapest filling made of one entry from each table, with complementary pieces."""
    problem = candidates.problem
    # Dealing identical pieces out again could break a pin or a ban.
    if problem.constraints or not (problem.exact_pool and first.size and second.size):
        return None
    # Identical pieces share a random tag, so complementary halves have tags that sum to the pool's.
    shapes = [canonical(piece) for piece in problem.puzzle.pieces]
    rng = np.random.default_rng(0)
    tags = {shape: rng.integers(2**63) for shape in shapes}
    by_piece = np.array([tags[shape] for shape in shapes])
    by_bit = by_piece[candidates.pieces]

    def columns(table: HalfTable) -> tuple[Int64s, Int64s, Bytes]:
        count = min(table.size, _JOIN_ENTRIES, len(table.nodes) // 8 + 256)
        nodes, sums = table.nodes[:count], np.zeros(count, np.int64)
        for bits in table.paths[:count].T:
            sums += by_bit[bits]
        return sums, table.route.breaks_of(nodes), np.ascontiguousarray(nodes[:, table.cut_offsets])

    sums, breaks, colours = columns(first)
    other_sums, other_breaks, other_colours = columns(second)
    ranks = np.argsort(other_sums, kind="stable")
    wanted = by_piece[list(problem.pool)].sum() - sums
    begins = np.searchsorted(other_sums[ranks], wanted, side="left")
    ends = np.searchsorted(other_sums[ranks], wanted, side="right")
    a, b = _cheapest_pair(begins, ends, ranks, (breaks, other_breaks), (colours, other_colours))
    if a == NONE:
        return None
    bits = np.concatenate([first.paths[a], second.paths[b][::-1]])
    return _with_distinct_copies(candidates, candidates.filling(first.cut.order, bits))


@kernel
def _cheapest_pair(
    begins: Int64s,
    ends: Int64s,
    ranks: Int64s,
    breaks: tuple[Int64s, Int64s],
    colours: tuple[Bytes, Bytes],
) -> tuple[int, int]:
    best, least, pairs = (NONE, NONE), 2**62, 0
    for a in range(len(begins)):
        for b in ranks[begins[a] : ends[a]]:
            total = breaks[0][a] + breaks[1][b]
            for seam in range(colours[0].shape[1]):
                total += colours[0][a, seam] != colours[1][b, seam]
            if total < least:
                best, least = (a, b), total
        pairs += ends[a] - begins[a]
        if pairs > _JOIN_PAIRS:
            break
    return best


def _with_distinct_copies(candidates: Candidates, filling: Ints) -> Ints | None:
    """Both halves took the first copies of identical pieces; deal the copies out again."""
    puzzle, unused = candidates.problem.puzzle, defaultdict(list)
    for piece in candidates.problem.pool:
        unused[canonical(puzzle.pieces[piece])].append(piece)
    for cell, placement in enumerate(filling.tolist()):
        look = rotated(puzzle.pieces[placement // 4], placement % 4)
        if not unused[canonical(look)]:
            return None
        copy = unused[canonical(look)].pop()
        filling[cell] = 4 * copy + [rotated(puzzle.pieces[copy], r) for r in range(4)].index(look)
    return filling
