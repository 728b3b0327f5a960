"""How each state of a beam was reached: a tree, which drops the branches that have died out."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import kernel
from e2exact.mitm.beam.kernel import Choices

U = np.uint64


class History:
    """A level for each step. Within a level, the parents never decrease."""

    def __init__(self, root: Choices) -> None:
        self.levels, self.unpruned = [root], 0
        self._pruned_to = 0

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
                levels[depth - 1] = Choices(
                    older.parents[:alive].copy(), older.moves[:alive].copy()
                )
            elif depth <= self._pruned_to:
                break
        self.unpruned, self._pruned_to = 0, len(levels) - whole

    def paths(self, states: NDArray[np.int64]) -> NDArray[np.uint16]:
        """For each of these states of the newest level, its moves."""
        moves = np.empty((len(states), len(self.levels)), np.uint16)
        for depth, level in reversed(list(enumerate(self.levels))):
            moves[:, depth], states = level.moves[states], level.parents[states].astype(np.int64)
        return moves


@kernel
def _drop_childless(level: Choices, parents: NDArray[np.uint32]) -> int:
    """Move the level's `parents` to its front, and renumber them. Returns how many there are."""
    alive, last = 0, -1
    for child in range(len(parents)):
        parent = parents[child]
        alive += parent != last
        last = parent
        level.parents[U(alive - 1)], level.moves[U(alive - 1)] = (
            level.parents[parent],
            level.moves[parent],
        )
        parents[child] = alive - 1
    return alive
