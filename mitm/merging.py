"""For counts with no break: nodes that have the same future are searched once, with a weight.

What can follow a node depends only on the pieces that it offers and on the colours that face
unfilled cells. So the top of the tree is made a depth at a time, and such nodes are merged. With
few colours this saves much: many frames show the inside the same colours.
"""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.depth_first import DepthFirstSearch
from e2exact.mitm.route import Route, depths_of_neighbours
from e2exact.mitm.simd import Bytes

# Lowering these would strand a stored count.
_MOST_BYTES = 2**25  # of one depth's nodes, before they are merged
_MOST_WEIGHT = 2**40  # of them all, so that no sum overflows


class Layer(NamedTuple):
    """The distinct nodes with `depth` cells filled, and how many nodes each stands for."""

    depth: int
    nodes: Bytes
    weights: NDArray[np.int64]
    keys: Bytes  # [node]: what its future depends on

    @property
    def saving(self) -> float:
        """The factor by which merging has shrunk this depth."""
        return float(self.weights.mean())

    def batches(self, size: int) -> list[tuple[Bytes, int]]:
        """Cut the nodes into batches of one weight each, and return each with its weight.

        A stored work unit names a batch by its index in this list.
        """
        return [(self.nodes[part], int(self.weights[part[0]])) for part in self._parts(size)]

    def digest(self, size: int) -> int:
        """Return a checksum of the batches, so that a stored unit cannot get another unnoticed."""
        digest = 0
        for part in self._parts(size):
            content = f"{len(part)} {self.weights[part[0]]}".encode() + self.keys[part].tobytes()
            digest = zlib.crc32(content, digest)
        return digest

    def _parts(self, size: int) -> list[NDArray[np.intp]]:
        """Return the indices of each batch's nodes."""
        by_weight = np.argsort(self.weights, kind="stable")
        weight_changes = 1 + np.flatnonzero(np.diff(self.weights[by_weight]))
        return [
            alike[first : first + size]
            for alike in np.split(by_weight, weight_changes)
            for first in range(0, len(alike), size)
        ]


def layers(candidates: Candidates, order: Ints, route: Route) -> Iterator[Layer]:
    """Yield the layers from depth 1 on, while they have nodes, are small, and are not full."""
    across, dfs = depths_of_neighbours(candidates.problem, order), DepthFirstSearch()
    nodes, weights = route.root[None], np.ones(1, np.int64)
    for depth in range(1, len(order)):
        dfs.begin(candidates.masks, route, depth)
        dfs.nodes = 0
        rows, inherited = [], []
        for first in range(0, len(nodes), dfs.batch):
            dfs.stand_on(nodes[first : first + dfs.batch], depth - 1)
            while dfs.advance(_MOST_BYTES):
                children, _, parents = dfs.arrivals()
                rows.append(children.copy())
                inherited.append(weights[first:][parents])
                if dfs.nodes * len(route.root) > _MOST_BYTES:
                    return
        if not rows:
            return
        nodes, weights = np.concatenate(rows), np.concatenate(inherited)
        if weights.sum(dtype=np.float64) > _MOST_WEIGHT:
            return
        future = _offsets_of_the_future(route, across, depth)
        # Viewed as one opaque value each, the keys are quick to sort.
        keys = np.ascontiguousarray(nodes[:, future]).view(f"V{len(future)}").ravel()
        _, examples, groups = np.unique(keys, return_index=True, return_inverse=True)
        nodes = nodes[examples]
        weights = np.bincount(groups, weights).astype(np.int64)
        yield Layer(depth, nodes, weights, nodes[:, future])


def _offsets_of_the_future(route: Route, across: Ints, depth: int) -> NDArray[np.int64]:
    """Return the offsets in a row of the offers, and of the colours that face unfilled cells."""
    filled, sides = np.nonzero(across[:depth] >= depth)
    return np.append(np.arange(route.header), route.steps["slot"][filled] + sides)
