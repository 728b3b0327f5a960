"""The method `search`: iterative deepening, which raises the budget until a filling fits it.

Each budget that is searched in vain is a proven lower bound, and a filling that meets the lower
bound is optimal.
"""

import math

from e2exact.board.run import Run
from e2exact.board.runtime.documents import Document, integer, integers, reading_fields
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.running.checkpoint import Checkpoint, open_checkpoint
from e2exact.search.executor import Executor, open_executor
from e2exact.search.improver import Improver
from e2exact.search.sweeper import Sweeper
from e2exact.search.tuning import TUNING, SearchTuning


def solve(run: Run, tuning: SearchTuning = TUNING) -> None:
    with open_checkpoint(run.method.checkpoint, "optimum", [run.problem]) as checkpoint:
        saved = checkpoint.state(run.problem) if checkpoint else None
        if saved:
            _restore_bounds(run, saved)
        if run.clock.expired:
            return
        candidates = Candidates(run.problem)
        run.prove(colour_bound(candidates))
        with open_executor(candidates, run.clock, tuning, run.method.scheduler) as executor:
            _Deepening(run, executor, checkpoint, saved).run()


def go_on(run: Run, executor: Executor, saved: Document | None) -> Document:
    """Search on from the `saved` state, and return the new one for the caller to keep."""
    if saved:
        _restore_bounds(run, saved)
    run.prove(colour_bound(executor.candidates))
    deepening = _Deepening(run, executor, None, saved, resumable=True)
    deepening.run()
    return deepening.state()


def _restore_bounds(run: Run, saved: Document) -> None:
    with reading_fields("checkpoint"):
        if saved["filling"] is not None:
            run.offer(integers(saved["filling"]))
        run.prove(integer(saved["lower_bound"]))
        run.plan = saved["plan"]
        run.statistics.update(saved["statistics"])


class _Deepening:
    """Alternates between sweeps, which raise the lower bound, and the hunt for better boards."""

    def __init__(
        self,
        run: Run,
        executor: Executor,
        checkpoint: Checkpoint | None,
        saved: Document | None,
        *,
        resumable: bool = False,
    ) -> None:
        self._run = run
        self._executor = executor
        self._checkpoint = checkpoint
        self._tuning = executor.tuning
        self._resumable = resumable or bool(checkpoint or run.method.scheduler)
        self._sweeper = Sweeper(executor, run.clock, run.upper_bound - 1, saved)
        self._improver = Improver(run, executor)
        self._improving_share = self._tuning.improving_share
        self._earlier_statistics = dict(run.statistics)

    def run(self) -> None:
        run, sweeper = self._run, self._sweeper
        run.clock.watch(lambda stage: sweeper.with_pace(run.progress(stage)), self._save_if_due)
        try:
            self._improver.first_board(run.clock)
            while not run.clock.expired:
                if sweeper.sweep is None:
                    self._prepare()
                elif sweeper.run():
                    self._conclude()
                else:
                    # The sweep proved larger than it looked, so a better board is worth a look.
                    self._improve(sweeper.guess, self._improving_share)
                if self._checkpoint and sweeper.guess > self._tuning.worth_improving:
                    self._save()
        finally:
            self._save()

    def _prepare(self) -> None:
        """Look for a better board, and then plan the next budget."""
        run, tuning = self._run, self._tuning
        breaks_before, guess = run.upper_bound, self._sweeper.guess
        skipped = self._budgets_to_skip()
        share = tuning.last_improving_share if skipped else self._improving_share
        self._improve(guess * tuning.growth**skipped, share)
        if run.clock.expired:
            return
        found_a_better_board = run.upper_bound < breaks_before
        if found_a_better_board or not skipped:
            # The budgets go up one by one, except that a tiny sweep would be mostly set-up.
            next_is_tiny = 0 < guess < tuning.growth * tuning.trivial_nodes
            skipped = 1 if next_is_tiny else 0
        budget = min(run.lower_bound + skipped, run.upper_bound - 1)
        self._sweeper.prepare(budget, guess * tuning.growth**skipped)

    def _budgets_to_skip(self) -> int:
        """Return how many budgets lie below the deciding one, if it is worth going straight there.

        Those budgets are a fifth of a proof, and are searched in vain if the best board is optimal.
        But under a limit they are all searched, since the last bound may have to be the answer.
        """
        run, tuning = self._run, self._tuning
        below = run.upper_bound - 1 - run.lower_bound
        limited = run.clock.remaining < math.inf or run.clock.repeatable
        if limited or run.board is None or below > tuning.skipped_budgets:
            return 0
        deciding_nodes = self._sweeper.guess * tuning.growth**below
        return below if deciding_nodes >= tuning.worth_improving else 0

    def _improve(self, guess: float, share: float) -> None:
        """Spend a share of the next sweep's cost on better boards, or all if it cannot finish."""
        run, clock, tuning = self._run, self._run.clock, self._tuning
        nodes = min(tuning.max_improving, share * guess)
        seconds = clock.remaining / 4
        within_reach = clock.remaining * tuning.typical_rate * self._executor.threads
        if clock.limits.node_limit is not None:
            within_reach = min(within_reach, clock.limits.node_limit)
            nodes = min(nodes, within_reach / 4)
        # A small sweep finds a better board as fast itself. In a short run, less counts as small.
        if guess < min(tuning.worth_improving, max(within_reach / 2, 1e6)):
            return
        # A sweep that cannot finish proves nothing, unless a later run may take it up.
        if guess > tuning.hopeless * within_reach and not self._resumable:
            nodes, seconds = within_reach, 0.9 * clock.remaining
        breaks_before = run.upper_bound
        self._improver.improve(nodes, clock.part(seconds, stage="looking for a better board"))
        if run.upper_bound == breaks_before:
            self._improving_share = max(self._improving_share / 3, tuning.improving_share / 20)

    def _conclude(self) -> None:
        """Take a finished sweep's filling or its proof. An unfinished one gives nothing."""
        run, sweep = self._run, self._sweeper.sweep
        assert sweep is not None
        task = sweep.task
        # What a checker needs is the plan of the sweep that proved the bound.
        if sweep.exhausted or (run.plan is None and sweep.finished):
            run.plan = {**task.plan.to_json(run.problem), "budget": task.budget}
        if sweep.filling is not None:
            run.offer(sweep.filling)
        elif sweep.exhausted:
            run.prove(task.budget + 1)
        else:
            return
        largest = max(run.statistics.get("largest_unit", 0), sweep.largest_unit)
        run.statistics["largest_unit"] = largest
        self._sweeper.retire()

    def _save_if_due(self) -> None:
        if self._checkpoint and self._checkpoint.file.age >= self._tuning.save_seconds:
            self._save()

    def _save(self) -> None:
        run = self._run
        work = {
            "nodes": self._executor.nodes,
            "planning_nodes": self._sweeper.planning_nodes,
            "improving_nodes": self._improver.nodes,
        }
        for name, nodes in work.items():
            run.statistics[name] = self._earlier_statistics.get(name, 0) + nodes
        if self._checkpoint:
            run.statistics["checkpoint_seconds"] = self._checkpoint.file.seconds_saving
            self._checkpoint.save(run.problem, self.state())

    def state(self) -> Document:
        run = self._run
        return {
            "lower_bound": run.lower_bound,
            "filling": run.problem.filling_of(run.board) if run.board else None,
            "plan": run.plan,
            "statistics": dict(run.statistics),
            **self._sweeper.to_json(),
        }
