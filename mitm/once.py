"""Lists each filling once, though a sweep meets it from several starts and by several numberings.

Both rules look at the filling alone, so nothing that was listed has to be remembered.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from e2exact.board.constraints import match
from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import Ints, Piece, canonical
from e2exact.mitm.charges import charged_depths
from e2exact.mitm.route import depths_of_neighbours
from e2exact.mitm.spread import Plan


class Starts:
    """A filling belongs to the first start whose limits it keeps, which is sure to find it.

    A seam meets its later cell's limit, or if `cyclic` that of the cell it is charged to.
    """

    def __init__(self, problem: Problem, plan: Plan, budget: int, cyclic: bool) -> None:
        self._problem, self._plan, self._budget, self._cyclic = problem, plan, budget, cyclic
        own = np.arange(len(problem.cells))[:, None]
        self._near, self._side = np.nonzero((problem.fixed != NONE) | (problem.links > own))
        self._far = problem.links[self._near, self._side]

    def belong_to(self, start: int, fillings: Ints) -> NDArray[np.bool_]:
        """Which of these fillings, one a row, belong to this start."""
        near, side, far, sides = self._near, self._side, self._far, self._problem.puzzle.sides
        frozen = self._problem.fixed[near, side]
        facing = np.where(far == NONE, frozen, sides[fillings[:, far], side ^ 2])
        broken = sides[fillings[:, near], side] != facing
        # A route may let through some fillings that do not keep its limits.
        ours = self._keep_limits(start, broken)
        for earlier in self._plan.starts(self._budget):
            if earlier >= start or not ours.any():
                break
            ours &= ~self._keep_limits(earlier, broken)
        return ours

    def _keep_limits(self, start: int, broken: NDArray[np.bool_]) -> NDArray[np.bool_]:
        order, limits = self._plan.from_start(start, self._budget)
        across = depths_of_neighbours(self._problem, order)
        later = np.maximum(across, np.arange(len(order))[:, None])
        charged = charged_depths(across, order) if self._cyclic else later
        depths = charged[np.argsort(order)[self._near], self._side]
        ranks = np.argsort(depths)
        within = np.cumsum(broken[:, ranks], axis=1) <= limits[depths[ranks]]
        return np.asarray(within.all(axis=1))


class Numberings:
    """The search tells a piece that a pin or ban names from its copies, and so meets one pattern
    of colours once for each place of that piece. Only the place that a fixed rule gives it counts.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        copies: dict[Piece, list[int]] = defaultdict(list)
        for piece in problem.pool if problem.constraints else ():
            copies[canonical(problem.puzzle.pieces[piece])].append(piece)
        named = problem.constraints.pieces
        self._groups = [g for g in copies.values() if len(g) > 1 and named.intersection(g)]

    def are_standard(self, fillings: Ints) -> NDArray[np.bool_]:
        if not self._groups:
            return np.ones(len(fillings), np.bool_)
        standard = [all(self._is_standard(row, g) for g in self._groups) for row in fillings]
        return np.array(standard, np.bool_)

    def _is_standard(self, filling: Ints, copies: list[int]) -> bool:
        problem, sides = self._problem, self._problem.puzzle.sides
        turned = np.array([4 * copy + r for copy in copies for r in range(4)], np.int32)

        def pieces_for(index: int) -> list[int]:
            alike = turned[(sides[turned] == sides[filling[index]]).all(axis=1)]
            allowed = alike[problem.constraints.allow(problem.cells[index], alike)]
            return list(dict.fromkeys((allowed // 4).tolist()))

        held: dict[int, int] = {}
        match(np.flatnonzero(np.isin(filling // 4, copies)).tolist(), pieces_for, held)
        named = problem.constraints.pieces
        return all(
            piece == filling[index] // 4 or named.isdisjoint((piece, int(filling[index]) // 4))
            for index, piece in held.items()
        )
