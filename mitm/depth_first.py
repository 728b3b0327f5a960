"""Depth-first search of one route, a batch of nodes at a time.

The batches form a tree that depends only on the route and the first batch. So a point in the search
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
    """The work from one point in the search until it backtracks out of the batch at depth `top`.

    `taken[depth]` counts the batches of children made so far at each depth of the way there.
    `digest` is a checksum of that way, so that a replay cannot land elsewhere unnoticed.
    """

    top: int = 0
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
    top: int,
    goal: int,
    max_nodes: int,
    stop_at_goal: bool,
) -> tuple[int, int, int]:
    """Search on from `depth`, until the search backtracks past `top` or has made `max_nodes`.

    Returns the new depth, the number of nodes made, and how many of them are at the goal.
    """
    nodes = arrivals = 0
    while depth >= top and nodes < max_nodes:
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
    """Return how many nodes a batch holds: `most`, or fewer if the levels would grow too large."""
    bytes_per_node = (len(route.steps) + 1) * len(route.root)
    return max(1, min(most, _STACK_BYTES // bytes_per_node))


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
        # This counts the nodes made at each depth since `begin`, or since a `seek`.
        self.by_depth = np.zeros(count - 1)
        self.stand_on(route.root[None], 0)

    def stand_on(self, nodes: Bytes, depth: int) -> None:
        """Search below these nodes, at most a batch, which have `depth` cells filled."""
        levels = self._levels
        levels.nodes[depth, : len(nodes)] = nodes
        levels.sizes[depth] = len(nodes)
        levels.next_word[depth] = levels.end_word[depth] = 0
        levels.planes[depth] = self._route.steps["first_plane"][depth]
        self._taken[: depth + 1] = 0
        self._depth = self._top = self._origin = depth

    def seek(self, cursor: Cursor) -> None:
        """Go from where the search began to `cursor`."""
        if not cursor.taken:
            return
        deepest = len(cursor.taken) - 1
        for depth in range(self._origin, deepest + 1):
            count = cursor.taken[depth]
            for index in range(count):
                # With the goal one level down, a batch is made and passed over.
                descends = index == count - 1 and depth < deepest
                goal = self._goal if descends else depth + 1
                self._depth = self._call(depth, depth, goal, 1, stop_at_goal=True)[0]
                if self._depth < depth:
                    raise SoundnessError("a work unit does not belong to this search")
        self._top = cursor.top
        self.by_depth[:] = 0
        if self._cursor(cursor.top, self._depth) != cursor:
            raise SoundnessError("a work unit does not belong to this search")

    def _call(
        self, depth: int, top: int, goal: int, max_nodes: int, *, stop_at_goal: bool
    ) -> tuple[int, int, int]:
        arrays = self._masks, self._route, self._levels, self._taken, self.by_depth
        outcome: tuple[int, int, int] = _advance(*arrays, depth, top, goal, max_nodes, stop_at_goal)
        return outcome

    @property
    def finished(self) -> bool:
        return self._depth < self._top

    def advance(self, max_nodes: int, *, stop_at_goal: bool = True) -> int:
        """Search about `max_nodes` further, and return how many nodes reached the goal."""
        self._depth, nodes, arrivals = self._call(
            self._depth, self._top, self._goal, max_nodes, stop_at_goal=stop_at_goal
        )
        self.nodes += nodes
        return arrivals

    def arrivals(self) -> tuple[Bytes, Paths, NDArray[np.uint16]]:
        """Describe the batch that has just reached the goal.

        The *origin* is the batch on which the search was stood. This returns the nodes' rows, the
        bits that each has placed since the origin, and the index of each one's ancestor there.
        """
        levels = self._levels
        index = np.arange(levels.sizes[self._goal], dtype=np.uint16)
        paths = np.empty((len(index), self._goal - self._origin), np.uint16)
        for depth in range(self._goal, self._origin, -1):
            paths[:, depth - self._origin - 1] = levels.bits[depth, index]
            index = levels.parents[depth, index]
        return levels.nodes[self._goal, : len(index)], paths, index

    def remainder(self) -> list[Cursor]:
        """Return the work left, cut in two below the shallowest batch that has children to make."""
        if self.finished:
            return []
        levels, ends = self._levels, self._route.steps["end_plane"]
        for depth in range(self._top, self._depth):
            has_words = levels.next_word[depth] < levels.end_word[depth]
            has_planes = levels.planes[depth] < ends[depth]
            if has_words or has_planes:
                return [self._cursor(depth, depth), self._cursor(depth + 1, self._depth)]
        return [self._cursor(self._depth, self._depth)]

    def _cursor(self, top: int, depth: int) -> Cursor:
        levels, digest = self._levels, 0
        for level in range(self._origin + 1, depth + 1):
            digest = zlib.crc32(levels.bits[level, : levels.sizes[level]].tobytes(), digest)
        for counters in (levels.next_word, levels.end_word, levels.planes):
            digest = zlib.crc32(counters[self._origin : depth + 1].tobytes(), digest)
        return Cursor(top, tuple(self._taken[: depth + 1].tolist()), digest)
