"""Depth-first search of one route, a batch of nodes at a time.

The batches form a tree that depends only on the route and the first batch. So a place in the search
is a short `Cursor`, which any thread or machine can replay, and the work left can be cut in two
anywhere.
"""

import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.errors import SoundnessError
from e2exact.board.runtime.jit import hot
from e2exact.mitm.candidates import CandidateMasks
from e2exact.mitm.expand import Levels, make_levels, next_batch, open_level
from e2exact.mitm.route import Route
from e2exact.mitm.simd import Bytes

# Stored cursors depend on these two, and on the order in which children are made.
_BATCH = 256
_STACK_BYTES = 2**24

Paths = NDArray[np.uint16]


class Cursor(NamedTuple):
    """The work from one place in the search until it leaves the batch at depth `floor`.

    `taken[depth]` counts the batches of children made so far at each depth of the way there.
    `digest` is a checksum of that way, so that a replay cannot land elsewhere unnoticed.
    """

    floor: int = 0
    taken: tuple[int, ...] = ()
    digest: int = 0


@hot
def _advance(
    masks: CandidateMasks,
    route: Route,
    levels: Levels,
    taken: NDArray[np.int64],
    by_depth: NDArray[np.float64],
    depth: int,
    floor: int,
    goal: int,
    max_nodes: int,
    stop_at_goal: bool,
) -> tuple[int, int, int]:
    """Search on from `depth`. Returns the new depth, the nodes made, and those at the goal."""
    nodes = arrivals = 0
    while depth >= floor and nodes < max_nodes:
        made = next_batch(masks, route, levels, depth, depth)
        if made == 0:
            depth -= 1
            continue
        nodes += made
        by_depth[depth] += made
        taken[depth] += 1
        if depth + 1 < goal:
            depth += 1
            taken[depth] = 0
            open_level(route, levels, depth, depth)
        else:
            arrivals += made
            if stop_at_goal:
                break
    return depth, nodes, arrivals


def batch_size(route: Route, most: int = _BATCH) -> int:
    return max(1, min(most, _STACK_BYTES // ((len(route.steps) + 1) * len(route.root))))


class DepthFirstSearch:
    """The state of one search. It can be reused for any route, which saves its allocation."""

    def __init__(self, batch: int = _BATCH) -> None:
        self._largest_batch = batch
        self._levels = make_levels(0, 0, 0)
        self.nodes = 0

    def begin(self, masks: CandidateMasks, route: Route, goal: int | None = None) -> None:
        """Stand at the root. Nodes with `goal` cells filled (default: all) are not expanded."""
        self._masks, self._route = masks, route
        self._goal = goal or len(route.steps)
        count, row_bytes = len(route.steps) + 1, len(route.root)
        self.batch = batch_size(route, self._largest_batch)
        if self._levels.nodes.shape != (count, self.batch, row_bytes):
            self._levels = make_levels(count, self.batch, row_bytes)
        self._taken = np.zeros(count, np.int64)
        self.by_depth = np.zeros(count - 1)  # the nodes made since then, or since a `seek`
        self.stand_on(route.root[None], 0)

    def stand_on(self, nodes: Bytes, depth: int) -> None:
        """Search below these nodes, at most a batch, which have `depth` cells filled."""
        levels = self._levels
        levels.nodes[depth, : len(nodes)] = nodes
        levels.sizes[depth], levels.next_word[depth], levels.end_word[depth] = len(nodes), 0, 0
        levels.planes[depth] = self._route.steps["first_plane"][depth]
        self._taken[: depth + 1] = 0
        self._depth = self._floor = self._origin = depth

    def seek(self, cursor: Cursor) -> None:
        """Go from where the search began to `cursor`."""
        if not cursor.taken:
            return
        for depth, count in list(enumerate(cursor.taken))[self._origin :]:
            last = depth == len(cursor.taken) - 1
            # With the goal one level down, batches are made and passed over.
            for index in range(count):
                goal = self._goal if index == count - 1 and not last else depth + 1
                self._depth = self._call(depth, depth, goal, 1, stop_at_goal=True)[0]
                if self._depth < depth:
                    raise SoundnessError("a work unit does not belong to this search")
        self._floor, self.by_depth[:] = cursor.floor, 0
        if self._cursor(cursor.floor, self._depth) != cursor:
            raise SoundnessError("a work unit does not belong to this search")

    def _call(
        self, depth: int, floor: int, goal: int, max_nodes: int, *, stop_at_goal: bool
    ) -> tuple[int, int, int]:
        arrays = self._masks, self._route, self._levels, self._taken, self.by_depth
        outcome: tuple[int, int, int] = _advance(
            *arrays, depth, floor, goal, max_nodes, stop_at_goal
        )
        return outcome

    @property
    def finished(self) -> bool:
        return self._depth < self._floor

    def advance(self, max_nodes: int, *, stop_at_goal: bool = True) -> int:
        """Search about `max_nodes` further, and return how many nodes reached the goal."""
        self._depth, nodes, arrivals = self._call(
            self._depth, self._floor, self._goal, max_nodes, stop_at_goal=stop_at_goal
        )
        self.nodes += nodes
        return arrivals

    def arrivals(self) -> tuple[Bytes, Paths, NDArray[np.uint16]]:
        """After a stop at the goal: those nodes, their bits since the origin, and their origins."""
        levels = self._levels
        index = np.arange(levels.sizes[self._goal], dtype=np.uint16)
        paths = np.empty((len(index), self._goal - self._origin), np.uint16)
        for depth in range(self._goal, self._origin, -1):
            paths[:, depth - self._origin - 1] = levels.bits[depth, index]
            index = levels.parents[depth, index]
        return levels.nodes[self._goal, : len(index)], paths, index

    def remainder(self) -> list[Cursor]:
        """The work left, cut in two below the shallowest batch that still has children to make."""
        if self.finished:
            return []
        levels, ends = self._levels, self._route.steps["end_plane"]
        for depth in range(self._floor, self._depth):
            if (
                levels.next_word[depth] < levels.end_word[depth]
                or levels.planes[depth] < ends[depth]
            ):
                return [self._cursor(depth, depth), self._cursor(depth + 1, self._depth)]
        return [self._cursor(self._depth, self._depth)]

    def _cursor(self, floor: int, depth: int) -> Cursor:
        levels, digest = self._levels, 0
        for level in range(self._origin + 1, depth + 1):
            digest = zlib.crc32(levels.bits[level, : levels.sizes[level]].tobytes(), digest)
        for counters in (levels.next_word, levels.end_word, levels.planes):
            digest = zlib.crc32(counters[self._origin : depth + 1].tobytes(), digest)
        return Cursor(floor, tuple(self._taken[: depth + 1].tolist()), digest)
