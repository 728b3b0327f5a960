"""Runs the stand-alone checker for `verify`: on threads or a cluster, and with a checkpoint.

`e2check.py` can run its own units, but it must stand alone, so it knows nothing of this package's
clocks, workers and checkpoints. Here the same units go through `dispatch` instead.
"""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import NamedTuple

from e2exact.board.problem import warm_up_problem
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.kernel_cache import cached
from e2exact.board.runtime.limits import Progress
from e2exact.checking import e2check
from e2exact.checking.ledgers import ClaimLedger, Question, StoredLedgers, tree_of
from e2exact.running.checkpoint import contents_of
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.stopping import until_stopped
from e2exact.running.store import SAVE_SECONDS
from e2exact.running.workers import Workers, open_workers

# By itself the checker writes no file, and compiles at each run. Here it may use our cache.
for _kernel in vars(e2check).values():
    if hasattr(_kernel, "enable_caching"):
        cached(_kernel)

# Units differ so much in size that fewer than these say nothing about the time that is left.
_UNITS_FOR_A_FORECAST = 20

# This searches the unit of a given number, and returns None if it was stopped.
_UnitRunner = Callable[[int], e2check.Findings | None]


class Checker:
    """Answers the questions of one file, which share its workers and its checkpoint.

    Both are opened when they are first needed, and are closed with the `stack`.
    """

    def __init__(self, method: Method, stack: ExitStack) -> None:
        self._method, self._stack = method, stack
        self._workers: Workers | None = None
        self._stored: StoredLedgers | None = None

    def ask(self, question: Question, clock: Clock) -> ClaimLedger | None:
        """Search until the answer is known or the clock runs out. Return None if it already has."""
        if clock.expired:
            return None
        state = self._stored_state(question)
        tree = tree_of(state)
        recipe = _Recipe.of(question, tree)
        search = recipe.build()
        ledger = ClaimLedger.resumed_from(state, tree, search.units)
        if ledger.finished:
            return ledger

        clock = clock.part(stage="checking by a second search")
        run_unit: _UnitRunner = partial(search.run, stop=clock.flag)
        if self._method.scheduler:
            run_unit = partial(_run_remotely, json.dumps(recipe))
        clock.watch(partial(_progress, ledger, clock), partial(self._save_if_due, question, ledger))
        try:
            with until_stopped(clock):
                dispatch(_Units(ledger, run_unit, clock), self._open_workers(clock), clock)
        finally:
            # This sets the flag that ends the units which are still running.
            clock.stop()
            if self._stored:
                self._stored.save(question, ledger)
        if clock.failure:
            warn(clock.failure.text)
        return ledger

    def _open_workers(self, clock: Clock) -> Workers:
        if self._workers is None:
            opening = open_workers(clock, clock.threads, self._method.scheduler, _compile)
            self._workers = self._stack.enter_context(opening)
        return self._workers

    def _stored_state(self, question: Question) -> Document | None:
        if not self._method.checkpoint:
            return None
        if self._stored is None:
            self._stored = StoredLedgers(self._method.checkpoint, question.problem, self._stack)
        return self._stored.state_of(question)

    def _save_if_due(self, question: Question, ledger: ClaimLedger) -> None:
        if self._stored and self._stored.seconds_since_saving >= SAVE_SECONDS:
            self._stored.save(question, ledger)


def holds_a_search(method: Method) -> bool:
    """Whether the checkpoint is of a `verify` that ran the search again, which then goes on."""
    contents = contents_of(method.checkpoint)
    return contents is not None and contents.question == "optimum"


class _Units(Workload[int, e2check.Findings | None]):
    """The units of one question, until all have ended or one has found a filling."""

    def __init__(self, ledger: ClaimLedger, run_unit: _UnitRunner, clock: Clock) -> None:
        self._ledger, self._clock = ledger, clock
        self._not_started = (Job(unit, partial(run_unit, unit)) for unit in ledger.assigned)

    def goes_on(self, open_jobs: Collection[int]) -> bool:
        self._clock.tick()
        answered = self._ledger.finished or self._ledger.filling is not None
        return not answered and not self._clock.expired

    def next_jobs(self, open_jobs: Collection[int]) -> Iterator[Job[int, e2check.Findings | None]]:
        return self._not_started

    def enter(self, key: int, value: e2check.Findings | None) -> None:
        # A unit that was stopped proves nothing, and stays pending.
        if value is not None:
            self._ledger.enter(key, value)


def _progress(ledger: ClaimLedger, clock: Clock, stage: str) -> Progress:
    done_in_this_run = len(ledger.counts)
    seconds_left = None
    if done_in_this_run > _UNITS_FOR_A_FORECAST:
        at_this_pace = clock.elapsed * ledger.units_left / done_in_this_run
        seconds_left = (at_this_pace / 2, 2 * at_this_pace)
    fraction = 1 - ledger.units_left / ledger.units
    return Progress(stage=stage, fraction=fraction, seconds_left=seconds_left)


class _Recipe(NamedTuple):
    """All that the checker is told. It is plain JSON, so a worker can build the same search."""

    problem: Document
    budget: int
    plan: Document | None
    counting: bool
    tree: int

    @classmethod
    def of(cls, question: Question, tree: int) -> "_Recipe":
        problem, budget, plan, counting = question
        return cls(problem.to_json(), budget, plan, counting, tree)

    def build(self) -> e2check.Search:
        try:
            problem = e2check.Problem(self.problem)
            return e2check.Search(problem, self.budget, self.plan, self.counting, tree=self.tree)
        except e2check.BadFile as error:
            raise InputError(f"the checker cannot read this ({error})", error.cure) from error


def _run_remotely(recipe: str, unit: int) -> e2check.Findings | None:
    never_stop = bytearray(1)
    return _remote_search(recipe).run(unit, never_stop)


@lru_cache(1)
def _remote_search(recipe: str) -> e2check.Search:
    """A worker keeps its last search, since that holds the tables which the next unit needs."""
    return _Recipe(*json.loads(recipe)).build()


def _compile() -> None:
    """Have a worker compile the kernels. Building a search settles so small a problem at once."""
    question = Question(warm_up_problem(), budget=0, plan=None, counting=False)
    _Recipe.of(question, e2check.NEWEST_TREE).build()
