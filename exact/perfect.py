"""Perfect fillings of a whole puzzle or a block: find one, or count them."""

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.instances import Source, load_as_puzzle
from e2exact.methods import solve_problem
from e2exact.search.counting import Count, count_perfect


def solve(
    puzzle: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int = 0,
    method: str | Method = "auto",
    limits: Limits | None = None,
) -> Result:
    """A perfect board (`optimal`), or a proof that there is none (`infeasible`).

    With `max_breaks`, the best board that has at most that many.
    """
    return solve_problem(
        _from_scratch(puzzle, region, clues, max_breaks), method=method, limits=limits
    )


def count(
    puzzle: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    method: str | Method = "auto",
    limits: Limits | None = None,
) -> Count:
    """Count the perfect fillings. Rotations of the whole board count as different."""
    chosen = Method(method) if isinstance(method, str) else method
    if chosen.name not in ("auto", "search") or chosen.solver or chosen.encoding:
        raise InputError("only the search can count; leave out --method, --solver and --encoding")
    return count_perfect(_from_scratch(puzzle, region, clues, 0), chosen, Clock(limits))


def _from_scratch(source: Source, region: Region | None, clues: str, max_breaks: int) -> Problem:
    """Only clues stay on the board; every other piece is on offer."""
    puzzle = pin_clues(load_as_puzzle(source), clues).puzzle
    board = pin_clues(Board.empty(puzzle))
    return Problem.refill(board, (region or Region()).select(puzzle), max_breaks)
