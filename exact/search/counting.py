"""Counts the fillings within a problem's budget with the search."""

from dataclasses import dataclass, field

from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from e2exact.board.public import public
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.stops import Stop, with_failure
from e2exact.board.runtime.wording import plural
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.running.checkpoint import Checkpoint, open_checkpoint
from e2exact.running.stopping import until_stopped
from e2exact.search.executor import open_executor
from e2exact.search.sweeper import Sweeper
from e2exact.search.tuning import TUNING, SearchTuning
from e2exact.search.units import Sweep

# Version 2 has a budget above 0, pins or bans, and is written only for those.
FORMAT_VERSION = 2


@dataclass(frozen=True, repr=False)
class Count:
    """The answer of `count`.

    Fillings are counted by numbered pieces, and every rotation of a symmetric piece counts.

    Attributes:
        count: The number of fillings, or None if a limit came first.
        at_least: The number that were found.
        decided: Whether the count was finished.
        problem: The `Problem` whose fillings were counted.
        seconds: The time of counting.
        interrupted: Whether a signal stopped the run.
        statistics: The method's own counters. Its contents are not promised.

    Methods:
        save: Write the count as JSON, which `verify` reads.
        to_json: Return what `save` writes, as a dictionary.
    """

    problem: Problem
    at_least: int
    decided: bool
    seconds: float
    statistics: Document
    interrupted: bool = False
    plan: Document | None = None
    failure: Stop | None = field(default=None, compare=False)

    @classmethod
    def ending_now(
        cls,
        clock: Clock,
        problem: Problem,
        at_least: int,
        decided: bool,
        statistics: Document,
        plan: Document | None = None,
    ) -> "Count":
        """Make a count that takes its time, and its reason to stop, from the clock."""
        statistics = with_failure(statistics, clock.failure)
        ending = clock.interrupted, plan, clock.failure
        return cls(problem, at_least, decided, clock.elapsed, statistics, *ending)

    @property
    def count(self) -> int | None:
        return self.at_least if self.decided else None

    def __repr__(self) -> str:
        found = self.at_least if self.decided else f"at least {self.at_least}"
        return f"<Count {found} on {len(self.problem.cells)} free cells, in {self.seconds:.3g} s>"

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    def to_json(self) -> Document:
        return {
            "format_version": 2 if self.problem.max_breaks else self.problem.format_version,
            "count": self.count,
            "at_least": self.at_least,
            "seconds": self.seconds,
            "interrupted": self.interrupted,
            "statistics": self.statistics,
            **self.problem.to_json(),
            "plan": self.plan,
        }


def counted(number: int, problem: Problem) -> str:
    if problem.max_breaks:
        return f"{plural(number, 'filling')} with at most {plural(problem.max_breaks, 'break')}"
    return plural(number, "perfect filling")


def count_fillings(
    problem: Problem, method: Method, clock: Clock, tuning: SearchTuning = TUNING
) -> Count:
    """Count the fillings with at most the problem's `max_breaks`, or else the perfect ones."""
    counting = _Counting(problem, clock.afresh(), tuning)
    with (
        until_stopped(counting.clock),
        open_checkpoint(method.checkpoint, "count", [problem]) as checkpoint,
    ):
        counting.run(checkpoint, method.scheduler)
    return counting.result()


class _Counting:
    """One sweep that goes on past every filling. `result` is valid wherever `run` was stopped."""

    def __init__(self, problem: Problem, clock: Clock, tuning: SearchTuning) -> None:
        self.clock = clock
        self._problem = problem
        self._tuning = tuning
        self._budget = min(problem.max_breaks or 0, problem.seam_count)
        # The search sees the `_reduced` problem, each of whose fillings stands for `_turns`.
        self._reduced, self._turns = problem, 1
        self._known_without_search: int | None = None
        self._sweeper: Sweeper | None = None

    def run(self, checkpoint: Checkpoint | None, scheduler: str | None) -> None:
        problem, clock = self._problem, self.clock
        if not problem.cells or not problem.fillable:
            self._known_without_search = 1 if problem.fillable else 0
            return
        self._reduced, self._turns = without_board_rotations(problem)
        candidates = Candidates(self._reduced)
        if colour_bound(candidates) > self._budget:
            self._known_without_search = 0
            return

        with open_executor(candidates, clock, self._tuning, scheduler) as executor:
            saved = checkpoint.state(problem) if checkpoint else None
            sweeper = self._sweeper = Sweeper(executor, clock, self._budget, saved)

            def describe(stage: str) -> Progress:
                return sweeper.with_pace(Progress(stage=f"{stage}, {self._found:,} found"))

            def save(after_seconds: float = self._tuning.save_seconds) -> None:
                if checkpoint and sweeper.sweep and checkpoint.file.age >= after_seconds:
                    checkpoint.save(problem, sweeper.to_json())

            clock.watch(describe, save)
            try:
                if sweeper.sweep is None:
                    sweeper.prepare(self._budget, sweeper.guess, counting=True)
                while not sweeper.run():
                    pass
            finally:
                save(after_seconds=0)

    def result(self) -> Count:
        clock, problem, sweep = self.clock, self._problem, self._sweep
        if self._known_without_search is not None:
            return Count.ending_now(clock, problem, self._known_without_search, True, {"nodes": 0})
        if sweep is None:
            return Count.ending_now(clock, problem, 0, False, {"nodes": 0})
        statistics, plan = {"nodes": sweep.nodes}, self._plan_for_a_checker(sweep)
        return Count.ending_now(clock, problem, self._found, sweep.exhausted, statistics, plan)

    @property
    def _sweep(self) -> Sweep | None:
        return self._sweeper.sweep if self._sweeper else None

    @property
    def _found(self) -> int:
        return self._turns * self._sweep.count if self._sweep else 0

    def _plan_for_a_checker(self, sweep: Sweep) -> Document:
        """A checker counts the whole problem, so the corner that was fixed goes in front."""
        searched = [self._reduced.cells[index] for index in sweep.task.plan.order]
        fixed = sorted(set(self._problem.cells) - set(searched))
        order = fixed + searched
        if self._budget:
            weights = [0] * len(fixed) + list(sweep.task.plan.weights)
        else:
            weights = [1] + [0] * (len(order) - 1)
        return {"order": order, "weights": weights, "budget": self._budget}


def without_board_rotations(problem: Problem) -> tuple[Problem, int]:
    """On a wholly free square board, fix one corner piece and count a quarter.

    Turning the board moves that numbered piece through all four corners, so exactly one filling in
    four has it top left. Its identical copies are other numbers, and stay free.
    """
    puzzle = problem.puzzle
    whole = puzzle.width == puzzle.height > 1 and len(problem.cells) == puzzle.size
    if problem.constraints or not whole:
        return problem, 1
    corner = problem.board.with_placements(problem.cells, [EMPTY] * puzzle.size)
    corner = corner.with_placements([0], [int(problem.options[0][0])])
    return Problem.refill(corner, problem.cells[1:], problem.max_breaks), 4
