"""The one scorer. Every score and every count of breaks that the package reports comes from it."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import EAST, OUTSIDE, RIM, SOUTH, Ints
from e2exact.board.runtime.jit import hot

UNSCORED, MATCH, BREAK = range(3)


def judge_seams(edges: Ints, neighbours: Ints) -> NDArray[np.int8]:
    """MATCH, BREAK or UNSCORED for each side of each cell; a seam shows in both of its cells.

    `edges[cell, side]` is a colour. An empty cell is all rim, and no seam with a rim side scores.
    """
    states = np.zeros(edges.shape, np.int8)
    _judge_seams(edges, neighbours, states)
    return states


@hot
def _judge_seams(edges: Ints, neighbours: Ints, states: NDArray[np.int8]) -> None:
    for cell in range(len(edges)):
        for side in (EAST, SOUTH):
            other = neighbours[cell, side]
            if other == OUTSIDE:
                continue
            near, far = edges[cell, side], edges[other, side ^ 2]
            if near != RIM and far != RIM:
                states[cell, side] = states[other, side ^ 2] = MATCH if near == far else BREAK
