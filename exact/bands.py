"""The best refill of a band, or of any other region."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Unpack

from e2exact.board.clues import pin_clues
from e2exact.board.constraints import Ban
from e2exact.board.problem import Problem
from e2exact.board.public import RegionAndLimitFields, RegionFields, public
from e2exact.board.puzzle import Clue
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import Limits
from e2exact.estimates import estimate
from e2exact.instances import Source, load_board
from e2exact.methods import resolve_method, run_method
from e2exact.regions import choose_band, deeper_band


@public
def band(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = None,
    target: int | None = None,
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    method: str | Method = "auto",
    limits: Limits | None = None,
    **fields: Unpack[RegionAndLimitFields],
) -> Result:
    """Refill a region with the fewest breaks, and prove that no refill has fewer.

    Without a region, it takes the band where the breaks are, and uses a time limit to go deeper.

    Args:
        max_breaks: Accept only refills with at most this many breaks. The result is `infeasible` if
            there is none. A value of 0 is the command's `--perfect`.
        target: Accept only refills with which the whole board scores at least this much.
    """
    pinned, chosen, clock = (
        pin_clues(load_board(board), clues),
        resolve_method(method),
        Clock(limits),
    )
    region_was_named = region is not None
    with clock.paused():
        region = region or choose_band(pinned)
        problem = Problem.refill(pinned, region.on(pinned), max_breaks)
        problem = problem.constrained(pins, bans).aiming_at(target)
    result = run_method(problem, chosen, clock)
    if region_was_named or not may_deepen(problem, chosen, clock.limits, pins, bans):
        return result
    results = [result]
    with clock.interruptible():
        results.extend(_deeper_results(result, region, chosen, clock))
    return replace(results[-1], seconds=clock.elapsed, interrupted=clock.interrupted)


def may_deepen(
    problem: Problem, method: Method, limits: Limits, pins: Iterable[Clue], bans: Iterable[Ban]
) -> bool:
    """Return whether `band`, having chosen this problem itself, goes on to deeper bands.

    `pins` and `bans` are all that were given. The problem lacks those outside its own cells, which
    a deeper band would have to keep.
    """
    # A checkpoint belongs to one problem, and the estimate is the search's.
    method_allows = resolve_method(method).name == "search" and not method.checkpoint
    plain = problem.max_breaks is None and not (pins or bans)
    full = bool(problem.board.filled.all())
    return limits.time_limit is not None and method_allows and plain and full


def _deeper_results(result: Result, band: Region, method: Method, clock: Clock) -> Iterator[Result]:
    """Those that are proved or have a better board, while the estimate fits the time left."""
    board = result.problem.board
    while result.decided and result.board and result.board.breaks:
        deeper = deeper_band(band, board.puzzle)
        if deeper is None or clock.expired:
            return
        band, problem = deeper, Problem.refill(board, deeper.select(board.puzzle))
        cost = estimate(problem, limits=clock.part(clock.remaining / 10).what_is_left())
        if cost.seconds_range[0] > clock.remaining:
            return
        attempt = run_method(problem, method, clock)
        if not (attempt.decided or (attempt.score or 0) > result.board.score):
            return
        yield (result := attempt)


@public
def band_problem(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = None,
    target: int | None = None,
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    **fields: Unpack[RegionFields],
) -> Problem:
    """Return the problem that `band` solves with the same arguments, without solving it.

    You can give it to `solve_problem`, `fillings`, `encode` or `estimate`. As in `band`,
    `max_breaks` and `target` limit which refills count.
    """
    pinned = pin_clues(load_board(board), clues)
    problem = Problem.refill(pinned, (region or choose_band(pinned)).on(pinned), max_breaks)
    return problem.constrained(pins, bans).aiming_at(target)
