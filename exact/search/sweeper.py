"""The owner of a search's state: the current sweep, and the guess at the next one's size."""

import math
from dataclasses import replace

from e2exact.board.runtime.documents import Document, reading_fields
from e2exact.board.runtime.limits import Clock, Progress
from e2exact.search.executor import Executor
from e2exact.search.forecasts import forecast
from e2exact.search.planner import Planner
from e2exact.search.runner import Worker
from e2exact.search.units import Sweep


class Sweeper:
    """`prepare` a sweep, `run` it until it is finished, and `retire` it. Others only read."""

    def __init__(
        self, executor: Executor, clock: Clock, ceiling: int, saved: Document | None = None
    ) -> None:
        self._executor, self._clock, self._tuning = executor, clock, executor.tuning
        self._planner = Planner(executor, clock.limits, ceiling)
        self._expected: dict[int, float] = {}
        self._began: tuple[float, int] | None = None  # the time and the nodes, while units run
        self._sweep: Sweep | None = None
        self._guess = 0.0
        self._planned = False
        self._hurried: float | None = None  # the seconds that planning had, if they ran out
        if saved:
            self._resume(saved)

    @property
    def sweep(self) -> Sweep | None:
        return self._sweep

    @property
    def guess(self) -> float:
        """The nodes of the current sweep, or else of the next."""
        return self._guess

    @property
    def planning_nodes(self) -> int:
        return self._planner.nodes

    def prepare(
        self, budget: int, guess: float, *, counting: bool = False, listing: bool = False
    ) -> None:
        """Plan a new sweep, which is thought to take about `guess` nodes."""
        # A count's node limit is on the nodes that it reports, which are its sweep's.
        clock = self._clock.unmetered() if counting else self._clock
        seconds = self._tuning.planning_time_share * clock.remaining
        allowed = clock.part(seconds, stage=f"planning budget {budget}")
        planned = guess >= self._tuning.worth_planning
        task, guess = self._planner.plan(budget, guess, allowed)
        task, merged = replace(task, counting=counting, listing=listing), None
        roomy = clock.limits.memory_mb >= self._tuning.merging_megabytes
        if roomy and guess >= self._tuning.worth_merging:
            worker = Worker(self._executor.candidates, task)
            merged = worker.merged_sweep(self._tuning.least_merging, allowed)
        self._sweep, self._guess = merged or Sweep.of(task), guess
        self._expected, self._planned = {}, planned
        self._hurried = allowed.elapsed if planned and not allowed.remaining else None

    def run(self, nodes: float = math.inf) -> bool:
        """Work on the sweep until it is finished or the clock runs out. False if it was replaced.

        A sweep that looked too small to plan is on trial: if it proves large, a planned one takes
        its place, and has not been run yet. A listing pauses after `nodes`, or when it is full.
        """
        sweep, tuning = self._sweep, self._tuning
        assert sweep is not None
        task = sweep.task
        clock = self._clock.part(stage="counting" if task.counting else f"budget {task.budget}")
        watched = clock.limits.on_progress and self._guess > tuning.worth_forecasting
        if watched and self._planned and sweep.pending and not (self._expected or task.merged):
            self._expected = forecast(self._executor, task, 1024, 0, clock).by_start
        self._began = self._clock.elapsed, sweep.nodes
        allowance = (
            sweep.nodes + nodes if self._planned else max(tuning.trial_nodes, 3 * self._guess)
        )
        self._executor.work(sweep, self._guess, clock, allowance)
        self._began = None
        # Once fillings are taken from a sweep, another would list them again.
        self._planned |= sweep.full
        if sweep.finished or clock.expired or self._planned:
            return True
        self.prepare(
            task.budget, tuning.worth_planning, counting=task.counting, listing=task.listing
        )
        assert self._sweep is not None
        self._sweep.nodes = sweep.nodes
        return False

    def retire(self) -> None:
        """Drop the finished sweep, and guess the next one's size from it."""
        sweep, growth = self._sweep, self._tuning.growth
        assert sweep is not None
        self._planner.learn(sweep)
        self._guess = growth * max(1, sweep.nodes)
        if sweep.filling is not None:
            self._guess /= growth**2
        self._sweep = None

    def to_json(self) -> Document:
        problem = self._executor.candidates.problem
        return {
            "guess": self._guess,
            "planned": self._planned,
            "hurried": self._hurried,
            "sweep": self._sweep.to_json(problem) if self._sweep else None,
        }

    def _resume(self, saved: Document) -> None:
        with reading_fields("checkpoint"):
            self._guess, self._planned = float(saved["guess"]), bool(saved["planned"])
            if saved["sweep"] is not None:
                self._sweep = Sweep.from_json(saved["sweep"], self._executor.candidates.problem)
            self._hurried = saved["hurried"]
            # A short first run must not leave a long one with its hurried plan.
            begun = self._sweep and (
                self._sweep.task.merged or self._sweep.nodes >= self._guess / 100
            )
            if self._hurried is not None and not begun:
                seconds = self._tuning.planning_time_share * self._clock.remaining
                if seconds > 10 * max(1.0, self._hurried):
                    self._sweep = None

    def with_pace(self, progress: Progress) -> Progress:
        """`progress` with the speed, the share that is done and the time left, where known."""
        sweep = self._sweep
        if sweep is None or self._began is None or not sweep.pending:
            return progress
        since, nodes_then = self._began
        rate = (sweep.nodes - nodes_then) / max(self._clock.elapsed - since, 1e-3)
        unfinished = {unit.start for unit in sweep.pending}
        if not self._expected or rate <= 0:
            starts = len(unfinished | sweep.nodes_by_start.keys())
            fraction = 1 - len(unfinished) / starts if starts > 1 else None
            return replace(progress, nodes_per_second=rate, fraction=fraction)
        done = [(sweep.nodes_by_start.get(start, 0), self._expected[start]) for start in unfinished]
        left = sum(max(expected - nodes, nodes / 4) for nodes, expected in done)
        # At best a filling ends this budget; at worst every budget below the best board is needed.
        ceiling = self._executor.candidates.problem.ceiling
        last = ceiling if progress.breaks is None else progress.breaks - 1
        ahead = min(max(0, last - sweep.task.budget), 100)
        later = (sweep.nodes + left) * (self._tuning.growth**ahead - 1)
        return replace(
            progress,
            nodes_per_second=rate,
            fraction=sweep.nodes / (sweep.nodes + left),
            seconds_left=(left / rate / 2, 3 * (left + later) / rate),
        )
