"""Perfect fillings of a whole puzzle or a block: find one, count them, or estimate how many."""

from collections.abc import Iterable
from typing import Unpack

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.constraints import Ban
from e2exact.board.problem import Problem
from e2exact.board.public import RegionAndLimitFields, public
from e2exact.board.puzzle import Clue
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.instances import Source, load_as_puzzle
from e2exact.methods import check_budget, resolve_method, solve_problem
from e2exact.search.count_estimates import CountEstimate, sample_count
from e2exact.search.counting import Count, count_fillings, without_board_rotations
from e2exact.solvers.cover import count_covers


@public
def solve(
    puzzle: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = 0,
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    method: str | Method = "auto",
    limits: Limits | None = None,
    **fields: Unpack[RegionAndLimitFields],
) -> Result:
    """Find a perfect filling of a whole puzzle or of a region, from the pieces and clues alone.

    The result is `optimal` with such a board, or `infeasible` if it is proved that there is none.
    With a `max_breaks` above 0, it finds the best board that has at most that many breaks.
    """
    problem = from_scratch(puzzle, region, clues, max_breaks).constrained(pins, bans)
    return solve_problem(problem, method=method, limits=limits)


@public
def count(
    puzzle: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = 0,
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    method: str | Method = "auto",
    limits: Limits | None = None,
    **fields: Unpack[RegionAndLimitFields],
) -> Count:
    """Count the fillings of a whole puzzle or of a region that have at most `max_breaks` breaks.

    Turns of the whole board count as different fillings.
    """
    chosen = Method(method) if isinstance(method, str) else method
    if chosen.name not in ("auto", "search", "cover") or chosen.solver or chosen.encoding:
        raise InputError(
            "only the search and cover can count", "leave out --method, --solver and --encoding"
        )
    problem = from_scratch(puzzle, region, clues, max_breaks).constrained(pins, bans)
    return count_problem(problem, chosen, Clock(limits))


@public
def estimate_count(
    puzzle: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = 0,
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    limits: Limits | None = None,
    **fields: Unpack[RegionAndLimitFields],
) -> CountEstimate:
    """Estimate by sampling what `count` would give, with a 95% interval. This proves nothing.

    As there, the fillings have at most `max_breaks` breaks. It samples until a limit, which is
    10 seconds if you give none.
    """
    problem = from_scratch(puzzle, region, clues, max_breaks).constrained(pins, bans)
    return sample_count(problem, Clock(limits))


def count_problem(problem: Problem, method: Method, clock: Clock) -> Count:
    """By exact cover if the method is that, and else by the search."""
    if method.name != "cover":
        return count_fillings(problem, method, clock)
    check_budget(problem, resolve_method(method))
    reduced, turns = without_board_rotations(problem) if problem.fillable else (problem, 1)
    found, finished = count_covers(reduced, clock)
    return Count.ending_now(clock, problem, turns * found, finished, {"method": "cover"})


def from_scratch(
    source: Source, region: Region | None, clues: str, max_breaks: int | None
) -> Problem:
    """Only clues stay on the board; every other piece is on offer."""
    given = pin_clues(load_as_puzzle(source), clues)
    board = pin_clues(Board.empty(given.puzzle))
    return Problem.refill(board, (region or Region()).on(given), max_breaks)
