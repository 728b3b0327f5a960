"""The best refill of a band, or of any other region."""

from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.limits import Limits
from e2exact.instances import Source, load_board
from e2exact.methods import solve_problem
from e2exact.regions import choose_band


def band(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = None,
    method: str | Method = "auto",
    limits: Limits | None = None,
) -> Result:
    """Refill the region with the fewest breaks, and prove that no refill has fewer.

    Without a region, take the band where the breaks are. With `max_breaks`, the result is
    `infeasible` if every refill has more.
    """
    problem = band_problem(board, region, clues=clues, max_breaks=max_breaks)
    return solve_problem(problem, method=method, limits=limits)


def band_problem(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = None,
) -> Problem:
    """The problem that `band` solves, for `solve_problem` or `estimate`."""
    pinned = pin_clues(load_board(board), clues)
    return Problem.refill(pinned, (region or choose_band(pinned)).select(pinned.puzzle), max_breaks)
