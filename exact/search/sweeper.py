"""Plans and runs the sweeps of one problem, with progress reports and checkpoints on the way."""

from collections.abc import Callable
from dataclasses import replace

from e2exact.board.runtime.documents import Document, reading_fields
from e2exact.board.runtime.limits import Clock, Progress
from e2exact.search.executor import Executor
from e2exact.search.planner import WORTH_PLANNING, Planner
from e2exact.search.units import Sweep, Task

TYPICAL_RATE = 4e7  # nodes a second on one core, for decisions that need only the magnitude
GROWTH = 6.0  # what one more break of budget typically costs
_TRIAL_NODES = 3e6
_REPORT_SECONDS = 0.25
_WORTH_FORECASTING = 5e8
_PLANNING_TIME_SHARE = 0.2


class Sweeper:
    """`describe` gives the caller's bounds for a report, and `on_tick` lets it save."""

    def __init__(
        self,
        executor: Executor,
        clock: Clock,
        ceiling: int,
        describe: Callable[[str], Progress],
        on_tick: Callable[[], None],
    ) -> None:
        self._executor, self._clock, self._describe, self._on_tick = (
            executor,
            clock,
            describe,
            on_tick,
        )
        self._planner = Planner(executor, clock.limits.seed, ceiling, clock.limits.memory_mb)
        self._report_due = 0.0
        self._expected: dict[int, float] = {}
        self._began: tuple[float, int] | None = None  # the time and the nodes, while units run
        self.sweep: Sweep | None = None
        self.guess = 0.0  # the current sweep's nodes, if it had no suffix tables
        self.budgets_ahead = 0
        self._planned = False
        self._hurried: float | None = None  # the seconds that planning had, if they ran out

    @property
    def planning_nodes(self) -> int:
        return self._planner.nodes

    def tick(self, stage: str) -> None:
        if self._clock.elapsed >= self._report_due:
            self._report_due = self._clock.elapsed + _REPORT_SECONDS
            self._clock.report(self._with_pace(self._describe(stage)))
        self._on_tick()

    def prepare(
        self,
        budget: int,
        keep_going: Callable[[str], bool],
        *,
        counting: bool = False,
        guess: float = 0,
    ) -> Sweep:
        """Plan a new sweep, which is thought to take about `guess` nodes."""
        allowed = self._clock.part(_PLANNING_TIME_SHARE * self._clock.remaining)
        planned = guess >= WORTH_PLANNING
        plan, guess = self._planner.plan(
            budget, guess, lambda: keep_going(f"planning budget {budget}") and not allowed.expired
        )
        pruning = self._planner.pruning(plan, budget, guess)
        self.sweep, self.guess = Sweep.of(Task(plan, budget, pruning, counting)), guess
        self._expected, self._planned = {}, planned
        self._hurried = allowed.elapsed if planned and allowed.expired else None
        return self.sweep

    def to_json(self) -> Document:
        sweep = self.sweep.to_json(self._executor.candidates.problem) if self.sweep else None
        return {
            "guess": self.guess,
            "planned": self._planned,
            "hurried": self._hurried,
            "sweep": sweep,
        }

    def resume(self, saved: Document) -> None:
        with reading_fields("checkpoint"):
            self.guess, self._planned = float(saved["guess"]), bool(saved["planned"])
            if saved["sweep"] is not None:
                self.sweep = Sweep.from_json(saved["sweep"], self._executor.candidates.problem)
            self._hurried = saved["hurried"]
            # A short first run must not leave a long one with its hurried plan.
            if self.sweep and self._hurried is not None and self.sweep.nodes < self.guess / 100:
                seconds = _PLANNING_TIME_SHARE * self._clock.remaining
                if seconds > 10 * max(1.0, self._hurried):
                    self.sweep = None

    def run(
        self, keep_going: Callable[[str], bool], on_surprise: Callable[[float], None] | None = None
    ) -> Sweep:
        """Work on the current sweep until it ends or `keep_going` says no.

        A sweep that looked too small to plan is on trial: if it proves large, it begins again
        with a plan, and `on_surprise` hears its new size.
        """
        assert self.sweep is not None
        sweep = trial = self.sweep
        task = trial.task
        stage = "counting" if task.counting else f"budget {task.budget}"
        if not self._planned:
            allowance = max(_TRIAL_NODES, self.guess)
            self._work(trial, lambda: keep_going(stage) and trial.nodes < allowance)
            if not trial.pending or trial.filling is not None or not keep_going(stage):
                return trial
            sweep = self.prepare(
                task.budget, keep_going, counting=task.counting, guess=WORTH_PLANNING
            )
            sweep.nodes = trial.nodes
            if on_surprise:
                on_surprise(self.guess)
        if self.guess > _WORTH_FORECASTING and self._clock.limits.on_progress and sweep.pending:
            self._expected = self._forecast(sweep.task, lambda: keep_going(stage))
        self._work(sweep, lambda: keep_going(stage))
        return sweep

    def _work(self, sweep: Sweep, keep_going: Callable[[], bool]) -> None:
        self._began = self._clock.elapsed, sweep.nodes
        self._executor.work(sweep, self.guess / 8, keep_going)
        self._began = None

    def _forecast(self, task: Task, keep_going: Callable[[], bool]) -> dict[int, float]:
        # A planner of its own, so that watching a run does not change its later plans.
        planner = Planner(self._executor, 0, task.budget, self._clock.limits.memory_mb)
        return planner.forecast(task.plan, task.budget, 1024, keep_going, task.pruning).by_start

    def _with_pace(self, progress: Progress) -> Progress:
        sweep = self.sweep
        if sweep is None or self._began is None or not sweep.pending:
            return progress
        since, nodes_then = self._began
        rate = (sweep.nodes - nodes_then) / max(self._clock.elapsed - since, 1e-3)
        unfinished = {unit.start for unit in sweep.pending}
        if not self._expected or rate <= 0:
            starts = len(sweep.task.plan.starts(sweep.task.budget))
            fraction = 1 - len(unfinished) / starts if starts > 1 else None
            return replace(progress, nodes_per_second=rate, fraction=fraction)
        done = [(sweep.nodes_by_start.get(start, 0), self._expected[start]) for start in unfinished]
        left = sum(max(expected - nodes, nodes / 4) for nodes, expected in done)
        # At best a filling ends this budget; at worst every budget below the best board is needed.
        later = (sweep.nodes + left) * (GROWTH ** min(self.budgets_ahead, 100) - 1)
        return replace(
            progress,
            nodes_per_second=rate,
            fraction=sweep.nodes / (sweep.nodes + left),
            seconds_left=(left / rate / 2, 3 * (left + later) / rate),
        )
