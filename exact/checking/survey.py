"""Decides how `report` spends its time.

1. The hunt for better boards comes first. Each region at the front of its family gets a short
   search, and then a longer one. An estimate cannot take their place: it prices the proof that the
   board is already the best, and a region that holds a much better board is solved far sooner.
2. Then come proofs, and the checks of what is proved, always the cheapest next. Only the check of
   the claim that will lead the report jumps the queue.

No task may take more than half of the time that is left, unless nothing else is waiting.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import SoundnessError
from e2exact.board.runtime.limits import Progress
from e2exact.checking.claims import Claim, OpenRegion, by_importance
from e2exact.checking.survey_regions import MOST_CELLS, NamedRegion, families_of
from e2exact.checking.verification import verify
from e2exact.estimates import Estimate, estimate
from e2exact.methods import run_method

# These are the nodes of a region's searches in the hunt: about 0.1 s and 1 s of one core.
_HUNTING_NODES = (3_000_000, 30_000_000)
# The hunt tries this many open regions of each family, since a larger one can be the easier.
_HUNTING_DEPTH = 2
# The whole hunt gets at most this share of the time limit.
_HUNTING_SHARE = 0.5
# An estimate gets at most this share of the time limit, and at most these seconds.
_ESTIMATING_SHARE, _ESTIMATING_SECONDS = 0.025, 2.0
# The checker takes about this many times as long as the search did.
_CHECKING_COST = 4
# On wide regions it can take far longer, so a check is stopped after this many times what it should
# take, but not before these seconds.
_PATIENCE, _LEAST_PATIENCE = 4, 3.0
# A check is not begun if it should take this many times the time left, since half a check is none.
_HOPELESS_CHECK = 2
# What has been found is saved before any task that should take more seconds than this.
_LONG_TASK = 1.0


@dataclass(eq=False)
class _Question:
    """The best refill of one region, and what has been done about it so far."""

    region: NamedRegion
    claim: Claim | None = None
    estimate: Estimate | None = None
    hunted_nodes: int = 0
    longest_search: float = 0.0  # seconds
    proof_tried: bool = False
    checks: list[float] = field(default_factory=list)  # the seconds of each check of this claim

    def record(self, result: Result) -> None:
        """Keep the better board and the higher bound, of this result and of the earlier one."""
        self.longest_search = max(self.longest_search, result.seconds)
        earlier = self.claim.result if self.claim else None
        if earlier and earlier.lower_bound >= result.lower_bound:
            # A search starts from the earlier board, so its own is no worse.
            if result.breaks is None or result.breaks == earlier.breaks:
                return
            if result.breaks < earlier.lower_bound:
                raise SoundnessError(f"a board beats the bound on {self.region.name}")
            result = replace(earlier, board=result.board)
        self.claim, self.checks = Claim(self.region.name, result), []

    @property
    def needs_a_check(self) -> bool:
        """A finished proof gets a second, longer check if the first runs out of time."""
        if self.claim is None or self.claim.witness != "none":
            return False
        return len(self.checks) < (2 if self.claim.result.decided else 1)

    @property
    def seconds_to_check(self) -> float:
        if self.claim is None or self.claim.result.lower_bound == 0:
            return 0.0
        return _CHECKING_COST * max([self.claim.result.seconds, *self.checks])

    @property
    def cost(self) -> Estimate | None:
        """This is the estimate, raised if a search has already failed in the time that it names."""
        if self.estimate is None:
            return None
        least, _ = self.estimate.seconds_range
        if not 0 < least < self.longest_search:
            return self.estimate
        return replace(self.estimate, seconds=self.estimate.seconds * self.longest_search / least)


class _Task(NamedTuple):
    """A proof or a check. `run` takes the seconds that it may use."""

    expected_seconds: float
    least_seconds: float
    run: Callable[[float], None]
    urgent: bool = False


class Survey:
    """All the work of one report. `save` is called whenever a kill would lose something."""

    def __init__(self, board: Board, clock: Clock, save: Callable[[], object]) -> None:
        self._board, self._clock, self._save = board, clock, save
        self._time_limit = clock.remaining
        self._hunting_seconds = _HUNTING_SHARE * self._time_limit
        self._best_score = board.score
        families = families_of(board)
        questions = {region: _Question(region) for family in families for region in family}
        self._questions = list(questions.values())
        self._families = [[questions[region] for region in family] for family in families]

    def run(self) -> None:
        while not self._clock.expired:
            # A proof moves its family's front, and the new regions there are hunted first.
            self._hunt()
            self._estimate_the_front()
            tasks = self._proofs() + self._checks()
            if not tasks or self._clock.expired:
                return
            task = min(tasks, key=lambda task: (not task.urgent, task.expected_seconds))
            if task.expected_seconds > _LONG_TASK:
                self._save()
            task.run(self._cap(task, waiting=len(tasks) - 1))

    def claims(self) -> list[Claim]:
        """List the claims that are worth reading, the most important first."""
        claims = [q.claim for q in self._questions if q.claim and self._says_something(q)]
        return by_importance([c for c in claims if not any(o.replaces(c) for o in claims)])

    def open_regions(self) -> list[OpenRegion]:
        """List every region whose best refill is still unknown."""
        return [
            OpenRegion(q.region.name, q.region.cells, q.claim is not None, q.cost)
            for q in self._questions
            if self._is_open(q) and not q.region.thin
        ]

    def _is_open(self, question: _Question) -> bool:
        # Once a perfect board is found, there is nothing left to ask.
        if self._best_score == self._board.max_score:
            return False
        claim = question.claim
        if claim and claim.result.decided:
            return False
        for larger in self._all_claims():
            if claim and larger.implies(claim):
                return False
            unbeaten = larger.status == "optimal" and larger.result.board == self._board
            if unbeaten and question.region.cells <= larger.cells:
                return False
        return True

    def _all_claims(self) -> list[Claim]:
        return [question.claim for question in self._questions if question.claim]

    def _front(self, depth: int = 1) -> list[_Question]:
        """List the first open questions of each family, with the smallest regions first."""
        front: list[_Question] = []
        for family in self._families:
            still_open = [question for question in family if self._is_open(question)]
            front += [q for q in still_open[:depth] if len(q.region.cells) <= MOST_CELLS]
        return sorted(dict.fromkeys(front), key=lambda question: len(question.region.cells))

    def _says_something(self, question: _Question) -> bool:
        claim = question.claim
        if claim is None:
            return False
        if claim.improves and claim is self._leading_claim():
            return True
        if question.region.thin:
            return False
        if claim.result.decided:
            return True
        # Of the bounds that a short search leaves, only that of a family's first region matters.
        return claim.result.lower_bound > 0 and question in self._front()

    def _leading_claim(self) -> Claim:
        return by_importance(self._all_claims())[0]

    def _hunt(self) -> None:
        hunt = self._clock.part(max(0.0, self._hunting_seconds))
        node_limit = self._clock.limits.node_limit
        for nodes in _HUNTING_NODES:
            if node_limit is not None:
                nodes = min(nodes, node_limit)
            while not hunt.expired:
                front = self._front(_HUNTING_DEPTH)
                waiting = [q for q in front if q.hunted_nodes < nodes and not q.proof_tried]
                if not waiting:
                    break
                question = waiting[0]
                question.hunted_nodes = nodes
                self._search(question, hunt.part(hunt.remaining / 2, nodes=nodes))
        self._hunting_seconds -= hunt.elapsed

    def _estimate_the_front(self) -> None:
        seconds = min(_ESTIMATING_SHARE * self._time_limit, _ESTIMATING_SECONDS)
        for question in self._front():
            if question.estimate is None and not self._clock.expired:
                share = self._clock.part(seconds)
                problem = self._from_the_best_filling(question.region)
                question.estimate = estimate(problem, limits=share.what_is_left())

    def _proofs(self) -> list[_Task]:
        tasks = []
        for question in self._front():
            if question.cost and not question.proof_tried:
                least, _ = question.cost.seconds_range
                tasks.append(_Task(question.cost.seconds, least, partial(self._prove, question)))
        return tasks

    def _checks(self) -> list[_Task]:
        remaining = self._clock.remaining
        waiting = {
            question.claim: question
            for question in self._questions
            if question.claim and question.needs_a_check and self._says_something(question)
        }
        affordable = [claim for claim, q in waiting.items() if q.seconds_to_check <= remaining / 2]
        checked = [claim for claim in self._all_claims() if claim.witness != "none"]
        tasks = []
        for claim, question in waiting.items():
            seconds = question.seconds_to_check
            # A smaller region's claim is checked only if a larger one's cannot be.
            needless = any(larger.implies(claim) for larger in checked + affordable)
            if not needless and seconds <= _HOPELESS_CHECK * remaining:
                urgent = claim in affordable and claim is self._leading_claim()
                tasks.append(_Task(seconds, 0.0, partial(self._check, question), urgent))
        return tasks

    def _cap(self, task: _Task, waiting: int) -> float:
        """Return the seconds that a task may take, while so many others are waiting."""
        remaining = self._clock.remaining
        if task.least_seconds > remaining:
            # A proof that cannot end may still find a better board. All such share the time.
            return remaining / (waiting + 1)
        return remaining / 2 if waiting else remaining

    def _prove(self, question: _Question, seconds: float) -> None:
        question.proof_tried = True
        # Under a small node limit, the hunt has already made this very search.
        if question.hunted_nodes != self._clock.limits.node_limit:
            self._search(question, self._clock.part(seconds))

    def _from_the_best_filling(self, region: NamedRegion) -> Problem:
        """Pose the region's problem on the best board that differs from ours only within it.

        The frozen cells and the pool are the same on any such board, and so is the answer. But the
        search, and its estimate, then have only the budgets below that board's to refute.
        """
        cells = sorted(region.cells)
        boards = [self._board]
        boards += [
            c.result.board for c in self._all_claims() if c.result.board and c.cells <= region.cells
        ]
        full = [board for board in boards if board.filled[cells].all()]
        best = max(full, key=lambda board: board.score, default=self._board)
        return Problem.refill(best, cells)

    def _search(self, question: _Question, clock: Clock) -> None:
        region = question.region
        self._clock.report(Progress(stage=f"searching {region.name}", score=self._best_score))
        result = run_method(self._from_the_best_filling(region), "search", clock)
        question.record(replace(result, problem=Problem.refill(self._board, region.cells)))
        if result.score is not None and result.score > self._best_score:
            self._best_score = result.score
            # A perfect board ends the work, and the last save follows at once.
            if result.score < self._board.max_score:
                self._save()

    def _check(self, question: _Question, seconds: float) -> None:
        claim = question.claim
        assert claim is not None
        patience = max(_LEAST_PATIENCE, _PATIENCE * question.seconds_to_check)
        limits = replace(self._clock.limits, time_limit=min(seconds, patience), node_limit=None)
        found = verify(claim.result, limits=limits)
        if found.valid is False:
            raise SoundnessError(f"the check of {claim.region} failed: {found.fault}")
        if found.interrupted:
            self._clock.interrupt()
        question.claim = replace(claim, witness=found.witness)
        question.checks.append(found.seconds)
