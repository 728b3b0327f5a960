"""Runs the stand-alone checker for `verify`: on threads or a cluster, and with a checkpoint."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib.resources import files

from e2exact.board.problem import Problem, warm_up_problem
from e2exact.board.run import Method
from e2exact.board.runtime.documents import Document, integer, integers, reading_fields
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.kernel_cache import cached
from e2exact.board.runtime.limits import Clock, Progress
from e2exact.checking import e2check
from e2exact.running.checkpoint import Checkpoint, contents_of, open_checkpoint
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.stopping import until_stopped
from e2exact.running.store import SAVE_SECONDS
from e2exact.running.workers import Workers, open_workers

for _kernel in vars(e2check).values():
    if hasattr(_kernel, "enable_caching"):
        cached(_kernel)

# A unit's count and filling, or None if it was stopped.
Outcome = e2check.Findings | None


@dataclass
class Finding:
    """The ledger of one claim. A unit leaves `pending` only together with its outcome."""

    tree: int  # The version of the checker's search, which says what each unit covers.
    units: int
    pending: dict[int, None]
    count: int = 0
    filling: list[int] | None = None
    resumed: int = 0  # the units that a checkpoint vouches for

    @property
    def support(self) -> str:
        trusted = f"; {self.resumed} of its {self.units} units are the checkpoint's word"
        return "the checker, which shares no code" + trusted * bool(self.resumed)

    @property
    def finished(self) -> bool:
        return not self.pending and self.filling is None

    def resume(self, saved: Document) -> None:
        with reading_fields("checkpoint"):
            if saved["units"] == self.units:
                self.pending = dict.fromkeys(integers(saved["pending"]))
                self.count = integer(saved["count"])
                self.resumed = self.units - len(self.pending)

    def enter(self, unit: int, outcome: Outcome) -> None:
        if outcome is not None:
            pending = {other: None for other in self.pending if other != unit}
            # One step, so that a signal cannot part a unit from its count.
            vars(self).update(
                pending=pending if outcome[1] is None else self.pending,
                count=self.count + outcome[0],
                filling=outcome[1] if self.filling is None else self.filling,
            )


@dataclass
class _Units(Workload[int, Outcome]):
    """The units of one claim, until all have reported or one has found a filling."""

    finding: Finding
    job: Callable[[int], Callable[[], Outcome]]
    clock: Clock

    def goes_on(self, open_jobs: Collection[int]) -> bool:
        self.clock.tick()
        undecided = bool(self.finding.pending) and self.finding.filling is None
        return undecided and not self.clock.expired

    def next_jobs(self, open_jobs: Collection[int]) -> Iterator[Job[int, Outcome]]:
        running = set(open_jobs)
        return (Job(unit, self.job(unit)) for unit in self.finding.pending if unit not in running)

    def enter(self, key: int, value: Outcome) -> None:
        self.finding.enter(key, value)


@dataclass
class Checker:
    """Checks the claims of one file, which share its workers and its checkpoint."""

    method: Method
    stack: ExitStack
    _workers: Workers | None = None
    _checkpoint: tuple[Checkpoint, Problem] | None = None
    _states: Document = field(default_factory=dict)

    def check(
        self, problem: Problem, budget: int, plan: Document | None, clock: Clock, *, counting: bool
    ) -> Finding | None:
        """Look for a filling within the budget, or count them. None if it could not begin."""
        if clock.expired:
            return None
        key, saved = self._saved_state(problem, budget, plan, counting)
        tree = _tree_of(saved)
        claim = problem.to_json(), budget, plan, counting, tree
        search = _search(*claim)
        finding = Finding(tree, search.units, dict.fromkeys(range(search.units)))
        if saved:
            finding.resume(saved)
        text = json.dumps(claim) if self.method.scheduler else ""
        clock, before = clock.part(stage="checking by a second search"), len(finding.pending)

        def describe(stage: str) -> Progress:
            left, done = len(finding.pending), before - len(finding.pending)
            # Units differ a lot, so this is a wide range.
            seconds = clock.elapsed * left / done if done > 20 else None
            spread = None if seconds is None else (seconds / 2, 2 * seconds)
            return Progress(stage=stage, fraction=1 - left / finding.units, seconds_left=spread)

        def job(unit: int) -> partial[Outcome]:
            if text:
                return partial(_run_remotely, text, unit)
            return partial(search.run, unit, clock.flag)

        if finding.pending:
            clock.watch(describe, partial(self._save, key, finding, SAVE_SECONDS))
            try:
                with until_stopped(clock):
                    dispatch(_Units(finding, job, clock), self._open_workers(clock), clock)
            finally:
                clock.stop()
                self._save(key, finding, 0)
            if clock.failure:
                warn(clock.failure.text)
        return finding

    def _open_workers(self, clock: Clock) -> Workers:
        if self._workers is None:
            opening = open_workers(clock, clock.threads, self.method.scheduler, _compile)
            self._workers = self.stack.enter_context(opening)
        return self._workers

    def _saved_state(
        self, problem: Problem, budget: int, plan: Document | None, counting: bool
    ) -> tuple[str, Document | None]:
        """Return the claim's key in the checkpoint, and what is stored under it."""
        if not self.method.checkpoint:
            return "", None
        if self._checkpoint is None:
            # The file's first problem stands for all of it.
            opening = open_checkpoint(self.method.checkpoint, "check", [problem])
            checkpoint = self.stack.enter_context(opening)
            assert checkpoint is not None
            self._checkpoint, self._states = (checkpoint, problem), checkpoint.state(problem) or {}
        facts = _facts(problem, budget, plan, counting)
        key = _digest(facts)
        if (earlier := self._states.pop(_key_before_version_4(facts), None)) is not None:
            self._states[key] = {**earlier, "tree": 1}
        return key, self._states.get(key)

    def _save(self, key: str, finding: Finding, after_seconds: float) -> None:
        if self._checkpoint and self._checkpoint[0].file.age >= after_seconds:
            state = {
                "tree": finding.tree,
                "units": finding.units,
                "pending": list(finding.pending),
                "count": finding.count,
            }
            self._states[key] = state
            self._checkpoint[0].save(self._checkpoint[1], self._states)


def check_plan(problem: Problem, plan: object) -> None:
    """Refuse a plan that the checker would refuse."""
    if plan is not None:
        with reading_fields("result's plan"):
            given = dict(plan) if isinstance(plan, dict) else {}
            order, weights = integers(given["order"]), integers(given["weights"])
            integer(given["budget"])
            if sorted(order) != list(problem.cells) or len(weights) != len(order):
                raise ValueError("it must list each free cell once, with a weight")
            if order and (min(weights) < 0 or not any(weights)):
                raise ValueError("its weights must not be negative, nor all zero")


def holds_a_search(method: Method) -> bool:
    """Whether the checkpoint is of a `verify` that ran the search again, which then goes on."""
    contents = contents_of(method.checkpoint)
    return contents is not None and contents.question == "optimum"


def _search(
    problem: Document, budget: int, plan: Document | None, counting: bool, tree: int
) -> e2check.Search:
    try:
        return e2check.Search(e2check.Problem(problem), budget, plan, counting, tree=tree)
    except e2check.BadFile as error:
        raise InputError(
            f"the checker cannot read this ({error})", "use an undamaged copy"
        ) from error


def _tree_of(saved: Document | None) -> int:
    """A check ends on the tree on which it began, since its stored units are that tree's."""
    if saved is None:
        return e2check.NEWEST_TREE
    with reading_fields("checkpoint"):
        tree = integer(saved["tree"])
    if tree not in e2check.TREES:
        raise InputError(f"the checkpoint names tree {tree}, which is too new", "upgrade e2exact")
    return tree


def _facts(problem: Problem, budget: int, plan: Document | None, counting: bool) -> list[object]:
    """All that a claim's units depend on, apart from the tree."""
    puzzle = problem.puzzle
    region = puzzle.width, puzzle.pieces, problem.board.placements, problem.cells, problem.pool
    rules = [problem.pins, problem.bans] if problem.constraints else []
    return [region, *rules, budget, plan and (plan["order"], plan["weights"]), counting]


def _digest(facts: list[object]) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _key_before_version_4(facts: list[object]) -> str:
    """Those checkpoints are all of tree 1, and name it by hashing its source with the claim."""
    name = json.loads(files(__package__).joinpath("tree_1.json").read_bytes())["name"]
    return _digest([name, *facts])


@lru_cache(1)
def _remote_search(claim: str) -> e2check.Search:
    return _search(*json.loads(claim))


def _run_remotely(claim: str, unit: int) -> Outcome:
    return _remote_search(claim).run(unit, bytearray(1))


def _compile() -> None:
    problem = warm_up_problem()
    _search(problem.to_json(), 0, None, False, e2check.NEWEST_TREE)
