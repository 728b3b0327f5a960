"""How each state of a beam was reached: a tree, which drops the branches that have died out."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import kernel
from e2exact.mitm.beam.layout import Choices
from e2exact.mitm.simd import unsigned


class History:
    """The tree has a level for each step. Within a level, the parents never decrease."""

    def __init__(self, root: Choices) -> None:
        self.levels = [root]
        self.unpruned = 0  # the states that were appended since the last pruning
        self._pruned_to = 0  # the depth above which that pruning left no childless state

    def append(self, level: Choices) -> None:
        self.levels.append(level)
        self.unpruned += len(level.moves)

    def prune(self, whole: int = 1) -> None:
        """Keep only the ancestors of the `whole` newest levels, whose states keep their numbers."""
        levels = self.levels
        for depth in range(len(levels) - whole, 0, -1):
            older = levels[depth - 1]
            alive = _drop_childless(older, levels[depth].parents)
            if alive < len(older.moves):
                # The copies let go of the memory of the longer arrays.
                parents, moves = older.parents[:alive].copy(), older.moves[:alive].copy()
                levels[depth - 1] = Choices(parents, moves)
            elif depth <= self._pruned_to:
                break
        self.unpruned = 0
        self._pruned_to = len(levels) - whole

    def paths(self, states: NDArray[np.int64]) -> NDArray[np.uint16]:
        """Return, for each of these states of the newest level, its move at each level."""
        moves = np.empty((len(states), len(self.levels)), np.uint16)
        for depth in reversed(range(len(self.levels))):
            level = self.levels[depth]
            moves[:, depth] = level.moves[states]
            states = level.parents[states].astype(np.int64)
        return moves


@kernel
def _drop_childless(level: Choices, parents: NDArray[np.uint32]) -> int:
    """Move the states of a level that `parents` names to its front, and return how many they are.

    `parents` belongs to the next level, and is renumbered to match.
    """
    alive, previous = 0, -1
    for child in range(len(parents)):
        parent = parents[child]
        alive += parent != previous
        previous = parent
        level.parents[unsigned(alive - 1)] = level.parents[parent]
        level.moves[unsigned(alive - 1)] = level.moves[parent]
        parents[child] = alive - 1
    return alive
