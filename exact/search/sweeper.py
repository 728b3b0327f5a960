"""The owner of a search's state: the current sweep, and the guess at the next one's size.

Planning a sweep costs about as much as searching a few million nodes. A sweep that looks smaller
than that gets a quick plan from a formula, and goes *on trial*. The states are these:

    IDLE      There is no sweep. `prepare` leads to ON_TRIAL, or to PLANNED if the guess is large.
    ON_TRIAL  The sweep may spend only a few times the guess. If it needs more, `run` throws it
              away, plans a new one properly, and moves to PLANNED.
    PLANNED   The sweep runs to its end, however long that takes.

Once the sweep is finished, `retire` leads back to IDLE from either of the other two.
"""

import math
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document, reading_fields
from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.wording import aim_of_budget
from e2exact.search.executor import Executor
from e2exact.search.forecasts import forecast
from e2exact.search.planner import Planner
from e2exact.search.runner import UnitRunner
from e2exact.search.units import Sweep, Task

_TRIAL_OVERRUN = 3  # A sweep on trial may take this many times its guess.
_FORECAST_WIDTH = 1024
_MOST_BUDGETS_AHEAD = 100  # The growth over more budgets could overflow a float.


class _State(Enum):
    IDLE = auto()
    ON_TRIAL = auto()
    PLANNED = auto()


class _Mark(NamedTuple):
    """The clock's time and the sweep's nodes at one moment, from which the speed is measured."""

    seconds: float
    nodes: int


class Sweeper:
    """`prepare` a sweep, `run` it until it is finished, and `retire` it. Others only read."""

    def __init__(
        self, executor: Executor, clock: Clock, ceiling: int, saved: Document | None = None
    ) -> None:
        self._executor = executor
        self._clock = clock
        self._tuning = executor.tuning
        self._planner = Planner(executor, clock.limits, ceiling)
        self._state = _State.IDLE
        self._sweep: Sweep | None = None
        self._guess = 0.0
        # If planning ran out of time, these are the seconds that it had.
        self._hurried: float | None = None
        # These two serve only the progress reports.
        self._expected_by_start: dict[int, float] = {}
        self._running_since: _Mark | None = None
        if saved:
            self._resume(saved)

    @property
    def sweep(self) -> Sweep | None:
        return self._sweep

    @property
    def guess(self) -> float:
        """The expected nodes of the current sweep, or of the next if there is none."""
        return self._guess

    @property
    def planning_nodes(self) -> int:
        return self._planner.nodes

    def prepare(
        self, budget: int, guess: float, *, counting: bool = False, listing: bool = False
    ) -> Sweep:
        """Plan a new sweep, which is thought to take about `guess` nodes."""
        # A count's node limit is on the nodes that it reports, which are its sweep's.
        clock = self._clock.unmetered() if counting else self._clock
        seconds = self._tuning.planning_time_share * clock.remaining
        planning = clock.part(seconds, stage="planning the search")
        worth_planning = guess >= self._tuning.worth_planning

        task, better_guess = self._planner.plan(budget, guess, planning)
        task = replace(task, counting=counting, listing=listing)
        sweep = self._merged(task, better_guess, planning) or Sweep.of(task)

        self._sweep = sweep
        self._state = _State.PLANNED if worth_planning else _State.ON_TRIAL
        self._guess = better_guess
        self._expected_by_start = {}
        self._hurried = planning.elapsed if worth_planning and not planning.remaining else None
        return sweep

    def _merged(self, task: Task, guess: float, clock: Clock) -> Sweep | None:
        """Return a sweep that searches equal nodes only once, if the task is such a count."""
        tuning = self._tuning
        if clock.limits.memory_mb < tuning.merging_megabytes or guess < tuning.worth_merging:
            return None
        return UnitRunner(self._executor.candidates, task).merged_sweep(tuning.least_merging, clock)

    def run(self, nodes: float = math.inf) -> bool:
        """Work on the sweep until it is finished or the clock runs out.

        Returns False if the sweep failed its trial. Its successor has not been run yet then.
        A listing also pauses after `nodes`, or when its list is full.
        """
        sweep = self._sweep
        assert sweep is not None
        task = sweep.task
        clock = self._clock.part(stage="counting" if task.counting else aim_of_budget(task.budget))
        if self._state is _State.PLANNED:
            self._forecast_for_progress(sweep, clock)
            until = sweep.nodes + nodes
        else:
            until = max(self._tuning.trial_nodes, _TRIAL_OVERRUN * self._guess)

        self._running_since = _Mark(self._clock.elapsed, sweep.nodes)
        self._executor.work(sweep, self._guess, clock, until)
        self._running_since = None

        if sweep.full:
            # Fillings are about to be taken from this sweep, and another would list them again.
            self._state = _State.PLANNED
        if self._state is _State.PLANNED or sweep.finished or clock.expired:
            return True
        successor = self.prepare(
            task.budget, self._tuning.worth_planning, counting=task.counting, listing=task.listing
        )
        successor.nodes = sweep.nodes
        return False

    def retire(self) -> None:
        """Drop the finished sweep, and guess the next one's size from it."""
        sweep, growth = self._sweep, self._tuning.growth
        assert sweep is not None
        self._planner.learn(sweep)
        self._guess = growth * max(1, sweep.nodes)
        if sweep.filling is not None:
            # The next budget is below that filling, and so lower instead of higher.
            self._guess /= growth**2
        self._sweep = None
        self._state = _State.IDLE

    # Checkpoints

    def to_json(self) -> Document:
        problem = self._executor.candidates.problem
        return {
            "guess": self._guess,
            "planned": self._state is _State.PLANNED,
            "hurried": self._hurried,
            "sweep": self._sweep.to_json(problem) if self._sweep else None,
        }

    def _resume(self, saved: Document) -> None:
        with reading_fields("checkpoint"):
            self._guess = float(saved["guess"])
            self._hurried = saved["hurried"]
            if saved["sweep"] is None:
                return
            sweep = Sweep.from_json(saved["sweep"], self._executor.candidates.problem)
            if not self._deserves_a_new_plan(sweep):
                self._sweep = sweep
                self._state = _State.PLANNED if saved["planned"] else _State.ON_TRIAL

    def _deserves_a_new_plan(self, sweep: Sweep) -> bool:
        """A short first run must not leave a long one with its hurried plan."""
        well_begun = sweep.task.merged or sweep.nodes >= self._guess / 100
        if self._hurried is None or well_begun:
            return False
        planning_seconds = self._tuning.planning_time_share * self._clock.remaining
        return planning_seconds > 10 * max(1.0, self._hurried)

    # Progress

    def _forecast_for_progress(self, sweep: Sweep, clock: Clock) -> None:
        """Sample the size of each start's tree once, if someone is watching a long sweep."""
        watched = clock.limits.on_progress and self._guess > self._tuning.worth_forecasting
        if watched and sweep.pending and not self._expected_by_start and not sweep.task.merged:
            sizes = forecast(self._executor, sweep.task, _FORECAST_WIDTH, 0, clock)
            self._expected_by_start = sizes.by_start

    def with_pace(self, progress: Progress) -> Progress:
        """Add the speed, the share that is done and the time left, as far as they are known."""
        sweep, since = self._sweep, self._running_since
        if sweep is None or since is None or not sweep.pending:
            return progress
        speed = (sweep.nodes - since.nodes) / max(self._clock.elapsed - since.seconds, 1e-3)
        unfinished = {unit.start for unit in sweep.pending}
        if not self._expected_by_start or speed <= 0:
            starts = len(unfinished | sweep.nodes_by_start.keys())
            fraction = 1 - len(unfinished) / starts if starts > 1 else None
            return replace(progress, nodes_per_second=speed, fraction=fraction)

        nodes_left = sum(self._nodes_left_from(start, sweep) for start in unfinished)
        whole_sweep = sweep.nodes + nodes_left
        # At best a filling ends this budget; at worst every budget below the best board is needed.
        ceiling = self._executor.candidates.problem.ceiling
        last_budget = ceiling if progress.breaks is None else progress.breaks - 1
        budgets_ahead = min(max(0, last_budget - sweep.task.budget), _MOST_BUDGETS_AHEAD)
        later_nodes = whole_sweep * (self._tuning.growth**budgets_ahead - 1)
        return replace(
            progress,
            nodes_per_second=speed,
            fraction=sweep.nodes / whole_sweep,
            seconds_left=(nodes_left / speed / 2, 3 * (nodes_left + later_nodes) / speed),
        )

    def _nodes_left_from(self, start: int, sweep: Sweep) -> float:
        """A start that has outrun its forecast is taken to need another quarter."""
        done = sweep.nodes_by_start.get(start, 0)
        return max(self._expected_by_start[start] - done, done / 4)
