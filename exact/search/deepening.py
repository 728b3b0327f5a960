"""The method `search`: raise the budget until a filling fits it.

Each budget that is searched in vain is a proven lower bound, and a filling that meets the lower
bound is optimal.
"""

from e2exact.board.run import Run
from e2exact.board.runtime.documents import Document, integer, integers, reading_fields
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.search.checkpoint import Checkpoint, open_checkpoint
from e2exact.search.executor import ClusterLostError, Executor, open_executor
from e2exact.search.improver import Improver
from e2exact.search.sweeper import GROWTH, TYPICAL_RATE, Sweeper

_TRIVIAL_NODES = 5_000  # after so small a sweep, skip a budget
_NEEDS_TABLES = 2e6
_WORTH_IMPROVING = 1e8
_IMPROVING_SHARE = 0.04
_MAX_IMPROVING = 1e9
_HOPELESS = 100  # times the nodes that the time left allows; suffix tables win back ten


def solve(run: Run) -> None:
    with open_checkpoint(run.method.checkpoint, "optimum", [run.problem]) as checkpoint:
        saved = checkpoint.state(run.problem) if checkpoint else None
        if saved:
            _restore_bounds(run, saved)
        if run.over:
            return
        candidates = Candidates(run.problem)
        run.prove(colour_bound(candidates))
        with open_executor(candidates, run.clock, run.method.scheduler) as executor:
            _Climb(run, executor, checkpoint, saved).to_the_top()


def _restore_bounds(run: Run, saved: Document) -> None:
    with reading_fields("checkpoint"):
        if saved["filling"] is not None:
            run.offer(integers(saved["filling"]))
        run.prove(integer(saved["lower_bound"]))
        run.plan = saved["plan"]
        run.statistics.update(saved["statistics"])


class _Climb:
    def __init__(
        self, run: Run, executor: Executor, checkpoint: Checkpoint | None, saved: Document | None
    ) -> None:
        self._run, self._executor, self._checkpoint = run, executor, checkpoint
        self._sweeper = Sweeper(
            executor, run.clock, run.upper_bound - 1, run.progress, self._save_if_due
        )
        self._improver = Improver(run, executor)
        self._improving_share = _IMPROVING_SHARE
        self._earlier = dict(run.statistics)
        self._swept = 0  # nodes of this run's finished sweeps
        if saved:
            self._sweeper.resume(saved)
            self._swept -= self._sweeper.sweep.nodes if self._sweeper.sweep else 0

    def to_the_top(self) -> None:
        run, sweeper = self._run, self._sweeper
        try:
            if run.board is None and run.problem.ceiling:
                self._improver.first_board()
            while self._keep_going("starting"):
                if sweeper.sweep is None:
                    self._prepare()
                else:
                    self._sweep()
                if self._checkpoint and sweeper.guess > _WORTH_IMPROVING:
                    self._save()
        except ClusterLostError as error:
            run.statistics["error"] = str(error)
        finally:
            self._save()

    def _prepare(self) -> None:
        run, sweeper = self._run, self._sweeper
        self._improve(sweeper.guess)
        if not run.over:
            step = 0 < sweeper.guess < GROWTH * _TRIVIAL_NODES
            budget = min(run.lower_bound + step, run.upper_bound - 1)
            sweeper.prepare(budget, self._keep_going, guess=sweeper.guess * GROWTH**step)

    def _improve(self, guess: float) -> None:
        """Spend a share of the next sweep's cost on better boards; all, if it cannot finish."""
        run, clock = self._run, self._run.clock
        nodes = min(_MAX_IMPROVING, self._improving_share * guess)
        seconds = clock.remaining / 4
        within_reach = clock.remaining * TYPICAL_RATE * self._executor.threads
        if clock.limits.node_limit is not None:
            within_reach = min(within_reach, clock.limits.node_limit)
            nodes = min(nodes, within_reach / 4)
        if guess < min(_WORTH_IMPROVING, max(within_reach / 2, 1e6)) or run.problem.ceiling == 0:
            return
        if guess > _HOPELESS * within_reach and not (self._checkpoint or run.method.scheduler):
            nodes, seconds = within_reach, 0.9 * clock.remaining
        allowed, before = clock.part(seconds), run.upper_bound
        self._improver.improve(nodes, lambda: self._keep_going("improving") and not allowed.expired)
        if run.upper_bound == before:
            self._improving_share = max(self._improving_share / 3, _IMPROVING_SHARE / 20)

    def _sweep(self) -> None:
        run, sweeper = self._run, self._sweeper
        assert sweeper.sweep is not None
        sweeper.budgets_ahead = max(0, run.upper_bound - 1 - sweeper.sweep.task.budget)
        sweep = sweeper.run(self._keep_going, self._improve)
        task = sweep.task
        run.plan = {**task.plan.to_json(run.problem), "budget": task.budget}
        if sweep.filling is not None:
            run.offer(sweep.filling)
        elif sweep.exhausted:
            run.prove(task.budget + 1)
        else:
            return
        run.statistics["largest_unit"] = max(
            run.statistics.get("largest_unit", 0), sweep.largest_unit
        )
        self._swept += sweep.nodes
        saved_by_tables = 4 if sweep.nodes > _NEEDS_TABLES else 1
        sweeper.guess = GROWTH * max(1, sweep.nodes * saved_by_tables, sweeper.guess / 2)
        if sweep.filling is not None:
            sweeper.guess /= GROWTH**2
        sweeper.sweep = None

    def _work(self) -> Document:
        sweep = self._sweeper.sweep
        return {
            "nodes": self._swept + (sweep.nodes if sweep else 0),
            "planning_nodes": self._sweeper.planning_nodes,
            "improving_nodes": self._improver.nodes,
        }

    def _keep_going(self, stage: str) -> bool:
        self._sweeper.tick(stage)
        limit = self._run.clock.limits.node_limit
        return not self._run.over and (limit is None or sum(self._work().values()) < limit)

    def _save_if_due(self) -> None:
        if self._checkpoint and self._checkpoint.due:
            self._save()

    def _save(self) -> None:
        run = self._run
        run.statistics.update({k: v + self._earlier.get(k, 0) for k, v in self._work().items()})
        if self._checkpoint:
            run.statistics["checkpoint_seconds"] = self._checkpoint.seconds_saving
            state = {
                "lower_bound": run.lower_bound,
                "filling": run.problem.filling_of(run.board) if run.board else None,
                "plan": run.plan,
                "statistics": {k: v for k, v in run.statistics.items() if k != "error"},
                **self._sweeper.to_json(),
            }
            self._checkpoint.save(run.problem, state)
