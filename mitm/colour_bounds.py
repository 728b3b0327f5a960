"""Two lower bounds that count colours, for use before the search.

A colour's *surplus* is the number of its half-edges in the pool, less the number of frozen sides of
that colour that face a free cell.

Shortfall: each such side that no half-edge can answer is a break of its own, so there are at least
as many breaks as the negative surpluses sum to.

Parity: if every piece must be used and no side is open, all those half-edges and sides pair up.
A match keeps every surplus's parity and a break changes two, so there are at least half as many
breaks as odd surpluses.
"""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import OUTSIDE, RIM
from e2exact.mitm.candidates import Candidates


def parity_applies(problem: Problem) -> bool:
    """Say whether every piece must be used, and no side faces a frozen empty cell."""
    inward = problem.puzzle.neighbours[list(problem.cells)] != OUTSIDE
    open_sides = inward & (problem.links == NONE) & (problem.fixed == NONE)
    return problem.exact_pool and not open_sides.any()


def surpluses(candidates: Candidates) -> NDArray[np.int64]:
    """Return each colour's surplus before any cell is filled."""
    problem, count = candidates.problem, candidates.colour_count
    half_edges = problem.puzzle.sides[[4 * piece for piece in problem.pool]]
    supply = np.bincount(candidates.numbers[half_edges[half_edges != RIM]], minlength=count)
    demand = np.bincount(candidates.fixed[candidates.fixed != NONE], minlength=count)
    return supply - demand


def shortfall_bound(candidates: Candidates) -> int:
    """Count the frozen sides that no half-edge of the pool is left to match."""
    return int(-np.minimum(surpluses(candidates), 0).sum())


def parity_bound(candidates: Candidates) -> int:
    """Return half the number of odd surpluses, or 0 where that argument does not apply."""
    if not parity_applies(candidates.problem):
        return 0
    return int(np.count_nonzero(surpluses(candidates) % 2)) // 2


def colour_bound(candidates: Candidates) -> int:
    """Return the better of the two bounds. They count the same seams, so they cannot be added."""
    return max(shortfall_bound(candidates), parity_bound(candidates))
