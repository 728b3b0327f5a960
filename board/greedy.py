"""A first filling, so that a solver which meets its limit still has a board to show."""

import numpy as np

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import opposite


def greedy_filling(problem: Problem) -> list[int]:
    """Each cell in turn gets the unused piece that matches best. The problem must be fillable."""
    sides, facing = problem.puzzle.sides, problem.fixed.copy()
    used = np.zeros(problem.puzzle.size, np.bool_)
    filling = []
    for index, options in enumerate(problem.options):
        unused = options[~used[options // 4]]
        placement = int(unused[(sides[unused] == facing[index]).sum(axis=1).argmax()])
        filling.append(placement)
        used[placement // 4] = True
        for side, far in enumerate(problem.links[index].tolist()):
            if far != NONE:
                facing[far, opposite(side)] = sides[placement, side]
    return filling
