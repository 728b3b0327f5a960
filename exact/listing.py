"""`fillings`: every good filling of a problem, each once, found as they are asked for."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Unpack

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.public import LimitFields, public
from e2exact.board.puzzle import Ints
from e2exact.board.result import Result
from e2exact.board.run import Method, Run
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.methods import is_outside_method, resolve_method, run_method
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.mitm.once import Seams
from e2exact.running.stopping import until_stopped
from e2exact.search.counting import Count
from e2exact.search.executor import open_executor
from e2exact.search.sweeper import Sweeper
from e2exact.search.tuning import TUNING, SearchTuning


@public
def fillings(
    problem: Problem,
    *,
    best: int | None = None,
    method: str | Method = "auto",
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> "Listing":
    """List the fillings of a problem as boards, searching only as far as you read.

    It gives every optimal filling. If the problem has `max_breaks`, it gives every filling within
    that, in no order. With `best`, it gives that many of the best, the best first.

    Exchanging identical pieces makes no new filling. The search makes the list; `method` only
    proves the optimum, where that is needed first. See docs/endgames.md#listing-fillings.
    """
    return Listing(problem, best, resolve_method(method), Clock(limits))


class Listing(Iterator[Board]):
    """The answer of `fillings`: an iterator of `Board`.

    Its attributes change as you read it, and what they say holds at any moment.

    Attributes:
        listed: The number of boards that it has given so far.
        by_breaks: How many of them have each number of breaks.
        complete: Whether it has ended with all that were asked for, and not at a limit.
        unique: Whether just one filling is optimal, or None while that is not known.
        result: A `Result` with the best board, and the bound that has been proved.
        problem: The `Problem` whose fillings these are.

    Methods:
        close: End the listing early, and give its threads back.
        to_json: Return the result and these figures, as a dictionary.
    """

    problem: Problem
    complete: bool
    by_breaks: Counter[int]

    def __init__(
        self,
        problem: Problem,
        best: int | None,
        method: Method,
        clock: Clock,
        tuning: SearchTuning = TUNING,
    ) -> None:
        if best is not None and best < 1:
            raise InputError(f"cannot list the {best} best fillings", "ask for 1 or more")
        if method.checkpoint:
            raise InputError("a listing cannot be resumed", "leave out --checkpoint")
        self.problem, self.best, self.complete = problem, best, False
        self.by_breaks = Counter()
        self._in_order = best is not None or problem.max_breaks is None
        if not self._in_order and method.name != "search":
            raise InputError(
                "only the search can list", "leave out --method, --solver and --encoding"
            )
        if is_outside_method(method):
            # The list begins at the optimum, and is only whole if that is really proved.
            raise InputError("a list cannot rest on an outside solver's word", "leave out --solver")
        self._clock, self._tuning = clock.afresh(), tuning
        self._run = Run(problem, method, self._clock)
        self._whole_to = -1  # every filling with up to this many breaks was given
        self._numbered = 0
        self._seconds: float | None = None
        self._boards = self._list()

    def __next__(self) -> Board:
        return next(self._boards)

    def close(self) -> None:
        """Give the threads back early."""
        self._boards.close()

    @property
    def listed(self) -> int:
        return self.by_breaks.total()

    @property
    def result(self) -> Result:
        """The best board, and the bound that has been proved."""
        result = self._run.result()
        return result if self._seconds is None else replace(result, seconds=self._seconds)

    @property
    def unique(self) -> bool | None:
        """Whether just one filling is optimal; None while that is not known."""
        if self.result.status != "optimal":
            return None
        optimum = self._run.upper_bound
        return False if self.by_breaks[optimum] > 1 else self._whole_to >= optimum or None

    def as_count(self) -> Count:
        """Of all the fillings within a budget, counted as `count` does."""
        if self._in_order or self.problem.target is not None:
            raise InputError("only a list of all the fillings within a budget gives a count")
        found, numbered = self.result, self._numbered
        facts = found.seconds, found.statistics, found.interrupted, found.plan, found.failure
        return Count(self.problem, numbered, self.complete, *facts)

    def to_json(self) -> Document:
        return {**self.result.to_json(), **self.own_fields()}

    def own_fields(self) -> Document:
        return {
            "fillings": self.listed,
            "complete": self.complete,
            "unique": self.unique,
            "by_breaks": {str(breaks): n for breaks, n in sorted(self.by_breaks.items())},
        }

    def _list(self) -> Generator[Board, None, None]:
        run, problem = self._run, self.problem
        budgets, first = range(problem.ceiling, problem.ceiling + 1), None
        try:
            if self._in_order:
                if (first := self._optimum()) is None:
                    self.complete = self.result.decided
                    return
                budgets = range(
                    run.lower_bound, (problem.ceiling if self.best else run.lower_bound) + 1
                )
            with closing(self._sweeps(budgets, first)) as others:
                for board in chain([first] if first else [], others):
                    self.by_breaks[board.breaks_touching(problem.cells)] += 1
                    self.complete = self.listed == self.best
                    yield board
                    if self.complete:
                        return
            self.complete = self._whole_to == budgets[-1]
            if self.complete:
                run.prove(run.upper_bound)
        finally:
            self._seconds = run.clock.elapsed

    def _optimum(self) -> Board | None:
        run = self._run
        found = run_method(self.problem, run.method, self._clock)
        run.statistics, run.plan = found.statistics, found.plan
        if found.failure:
            run.clock.fail(found.failure)
        if found.board:
            run.offer(self.problem.filling_of(found.board))
        run.prove(found.lower_bound)
        return found.board if found.decided else None

    def _sweeps(self, budgets: range, given: Board | None) -> Generator[Board, None, None]:
        """Each budget's fillings, without those of the budgets before it."""
        problem, run, clock = self.problem, self._run, self._clock
        if not (problem.cells and problem.fillable) or problem.ceiling < 0:
            self._numbered = int(run.board is not None)
            yield from [run.board] if run.board and not given else []
            self._whole_to = budgets[-1]
            return
        candidates = Candidates(problem)
        if colour_bound(candidates) > budgets[-1]:
            self._whole_to = budgets[-1]
            return
        with open_executor(candidates, clock, self._tuning, run.method.scheduler) as executor:
            sweeper = Sweeper(executor, clock, budgets[0])
            clock.watch(
                lambda _: sweeper.with_pace(Progress(stage=f"listing, {self.listed:,} found"))
            )
            for budget in budgets:
                for filling in self._sweep(sweeper, budget):
                    board, breaks = run.take(filling)
                    if breaks > budget:
                        raise SoundnessError(f"a listed filling has {breaks} breaks, not {budget}")
                    again = given is not None and np.array_equal(board.edges, given.edges)
                    if breaks > self._whole_to and not again:
                        yield board
                if not (sweeper.sweep and sweeper.sweep.exhausted) or sweeper.sweep.listed:
                    return
                if not self._in_order:
                    run.plan = {**sweeper.sweep.task.plan.to_json(problem), "budget": budget}
                self._whole_to = budget
                sweeper.retire()

    def _sweep(self, sweeper: Sweeper, budget: int) -> Iterator[list[int]]:
        """Yield one budget's fillings. Any that the time did not allow stay in the sweep."""
        clock, run = self._clock, self._run
        nodes_before = run.statistics.get("nodes", 0)
        while not (clock.expired or run.clock.failure):
            # The block holds no yield, or the caller's own code would run inside it.
            with until_stopped(run.clock):
                if sweeper.sweep is None:
                    sweeper.prepare(budget, sweeper.guess, counting=True, listing=True)
                while not sweeper.run(self._tuning.listing_nodes):
                    pass
            if (sweep := sweeper.sweep) is None:
                return
            run.statistics["nodes"] = nodes_before + sweep.nodes
            self._numbered = sweep.count
            yield from self._hand_over(sweep.listed)
            if sweep.finished:
                return

    def _hand_over(self, found: list[Ints]) -> Iterator[list[int]]:
        """Take fillings out of the list, in the order in which they were found.

        Checking a filling takes far longer than finding it, so the time is watched here too. Once
        it has run out, only the best of the rest are still taken.
        """
        found.reverse()
        while found and self._clock.remaining > 0:
            yield found.pop().tolist()
            self._clock.tick()
        if found:
            # These breaks only sort the fillings. Each one is rescored when it is taken.
            breaks = Seams(self.problem).broken(np.array(found)).sum(axis=1)
            best_last = np.argsort(-breaks, kind="stable")
            found[:] = [found[index] for index in best_last]
        for _ in range(min(len(found), self._tuning.listed_after_a_stop)):
            yield found.pop().tolist()
