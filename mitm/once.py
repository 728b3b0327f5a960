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


class Seams:
    """A problem's seams that can break, for judging many fillings at once.

    Each is listed once: as a `side` of its `near` cell, which is the free cell of lower index.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        own = np.arange(len(problem.cells))[:, None]
        self.near, self.side = np.nonzero((problem.fixed != NONE) | (problem.links > own))

    def broken(self, fillings: Ints) -> NDArray[np.bool_]:
        """Say, for each row of `fillings` and each seam, whether that seam is a break."""
        problem, near, side = self._problem, self.near, self.side
        far, frozen = problem.links[near, side], problem.fixed[near, side]
        sides = problem.puzzle.sides
        facing = np.where(far == NONE, frozen, sides[fillings[:, far], side ^ 2])
        return np.asarray(sides[fillings[:, near], side] != facing)


class Starts:
    """A filling belongs to the first start whose limits it keeps, which is sure to find it.

    If `cyclic`, a seam meets the limit of the cell that it is charged to. Otherwise it meets that
    of its later cell.
    """

    def __init__(self, problem: Problem, plan: Plan, budget: int, cyclic: bool) -> None:
        self._problem, self._plan, self._budget, self._cyclic = problem, plan, budget, cyclic
        self._seams = Seams(problem)

    def belong_to(self, start: int, fillings: Ints) -> NDArray[np.bool_]:
        """Say which of these fillings, one in each row, belong to this start."""
        broken = self._seams.broken(fillings)
        # A route may let through some fillings that do not keep its limits.
        ours = self._keep_limits(start, broken)
        for earlier in self._plan.starts(self._budget):
            if earlier >= start or not ours.any():
                break
            ours &= ~self._keep_limits(earlier, broken)
        return ours

    def _keep_limits(self, start: int, broken: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Say which fillings keep this start's limits, given `broken[filling, seam]`."""
        order, limits = self._plan.from_start(start, self._budget)
        across = depths_of_neighbours(self._problem, order)
        if self._cyclic:
            charged = charged_depths(across, order)
        else:
            charged = np.maximum(across, np.arange(len(order))[:, None])
        depth_of_cell = np.argsort(order)
        depth_of_seam = charged[depth_of_cell[self._seams.near], self._seams.side]
        by_depth = np.argsort(depth_of_seam)
        breaks_so_far = np.cumsum(broken[:, by_depth], axis=1)
        within = breaks_so_far <= limits[depth_of_seam[by_depth]]
        return np.asarray(within.all(axis=1))


class Numberings:
    """Picks one of the fillings that differ only in where a named piece lies among its copies.

    The search tells a piece that a pin or ban names from its copies, so it meets one pattern of
    colours once for each cell that could hold that piece. A fixed rule deals the copies out to
    their cells, and a filling is *standard* if its named pieces lie where that rule puts them.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        # These are the groups of identical pieces of which a rule names at least one.
        self._groups: list[list[int]] = []
        if problem.constraints:
            by_shape: dict[Piece, list[int]] = defaultdict(list)
            for piece in problem.pool:
                by_shape[canonical(problem.puzzle.pieces[piece])].append(piece)
            for copies in by_shape.values():
                if len(copies) > 1 and problem.constraints.pieces.intersection(copies):
                    self._groups.append(copies)

    def are_standard(self, fillings: Ints) -> NDArray[np.bool_]:
        """Say which of these fillings, one in each row, are standard."""
        if not self._groups:
            return np.ones(len(fillings), np.bool_)
        standard = [
            all(self._is_standard(filling, copies) for copies in self._groups)
            for filling in fillings
        ]
        return np.array(standard, np.bool_)

    def _is_standard(self, filling: Ints, copies: list[int]) -> bool:
        problem, sides = self._problem, self._problem.puzzle.sides
        turned = np.array([4 * copy + turns for copy in copies for turns in range(4)], np.int32)

        def pieces_for(index: int) -> list[int]:
            """List the copies that may lie in this free cell and show the filling's colours."""
            alike = turned[(sides[turned] == sides[filling[index]]).all(axis=1)]
            allowed = alike[problem.constraints.allow(problem.cells[index], alike)]
            return list(dict.fromkeys((allowed // 4).tolist()))

        dealt: dict[int, int] = {}
        cells_with_a_copy = np.flatnonzero(np.isin(filling // 4, copies)).tolist()
        match(cells_with_a_copy, pieces_for, dealt)
        named = problem.constraints.pieces
        for index, piece in dealt.items():
            actual = int(filling[index]) // 4
            if actual != piece and (actual in named or piece in named):
                return False
        return True
