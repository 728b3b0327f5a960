"""Shares the time among the boards of a ranking.

Each board gets *turns* of the search, which grow longer. A turn goes first to a board that has had
little time, that scores well, or that looks easy to decide. A board leaves the race when its best
refill is proved, or when its bound falls below the *bar* that the best boards have set.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from e2exact.board.greedy import greedy_filling
from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import Progress
from e2exact.ranking.field import Entrant, Field, Group
from e2exact.ranking.journal import Journal
from e2exact.ranking.standings import Bar
from e2exact.ranking.turns import Turn, TurnResult, take_turn, unpacked, warm_up
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.stopping import until_stopped
from e2exact.running.workers import Workers, open_workers
from e2exact.search.tuning import TUNING

_CLUSTER_PATIENCE = 2.0  # The seconds to wait for remote turns that end with the time limit.


@dataclass
class Race:
    field: Field
    journal: Journal | None
    target: int | None
    keep: int | None

    @property
    def bar(self) -> Bar:
        return Bar(self.target, self.field.nth_score(self.keep) if self.keep else None)

    def admit(self, source: str, problem: Problem) -> None:
        key = self.field.add(source, problem)
        if self.journal and (known := self.journal.recall(key)):
            entrant = self.field.entrant(self.field.size)
            assert entrant.top is not None
            self.field.enqueue(entrant, self._priority(entrant.top, *known))
            self.field.restore(entrant, *known)

    def _share_what_was_recalled(self) -> None:
        """The journal has a group's turns under the key of one of its boards only."""
        for entrant in self.field.furthest_of_each_group():
            if self.journal and (known := self.journal.recall(entrant.key)):
                self.field.share(entrant, *known)

    def run(self, clock: Clock, scheduler: str | None) -> float:
        """Give turns until all boards are decided or the clock runs out, and return the seconds."""
        self._share_what_was_recalled()
        with (
            until_stopped(clock),
            open_workers(clock, clock.racing_threads, scheduler, warm_up) as workers,
        ):
            dispatch(_Turns(self, workers, clock), workers, clock)
        seconds = clock.elapsed
        with clock.interruptible():
            self._fill_the_rest(clock)
        return seconds

    def is_open(self, group: Group) -> bool:
        """Whether some board of the group has no refill yet, or is neither proved nor dropped."""
        bar = self.bar
        return any(
            score is None or bar.verdict(score, bound) == "open"
            for score, bound in self.field.standings_in(group)
        )

    def requeue(self, group: Group, result: TurnResult, spent: float) -> None:
        self.field.enqueue(group.player, self._priority(group.top, result, spent))
        self.field.share(group.player, result, spent)

    def _priority(self, top: int, result: TurnResult, spent: float) -> float:
        """Return the logarithm of a time in seconds. The board with the shortest goes first.

        That is the time which the board has had, made longer for each point that it is behind the
        leader. But a board that could be decided sooner than that does not wait any longer.
        """
        breaks = top if result.breaks is None else result.breaks
        time_had = math.log2(max(spent, 1e-3))
        points_behind = max(0, (self.field.nth_score(1) or 0) - (top - breaks))
        with_handicap = time_had + points_behind / TUNING.points_a_doubling

        budgets_left = min(breaks, self.breaks_that_drop(top)) - result.lower_bound
        next_nodes = max(result.state.get("guess", 0), TUNING.worth_threads)
        next_sweep = math.log2(next_nodes / TUNING.typical_rate)
        time_to_decide = next_sweep + (budgets_left - 1) * math.log2(TUNING.growth)
        return max(time_had, min(with_handicap, time_to_decide))

    def breaks_that_drop(self, top: int) -> int:
        """Return the lower bound that puts a board with this top score below the bar."""
        return top - self.bar.score + 1

    def _fill_the_rest(self, clock: Clock) -> None:
        """Give the boards that the time did not reach the quickest filling of all."""
        for entrant in self.field.unfilled():
            if clock.interrupted:
                return
            problem = unpacked(entrant.problem)
            filling = greedy_filling(problem)
            breaks = problem.apply(filling).breaks_touching(problem.cells)
            state = {"lower_bound": 0, **(entrant.state or {}), "filling": filling}
            result = TurnResult(state, breaks, state["lower_bound"])
            self.field.share(entrant, result, entrant.spent)
            clock.tick()


class _OpenTurn(NamedTuple):
    """A turn that has begun. Its `cost` is its seconds times its threads."""

    group: Group
    cost: float


class _Turns(Workload[_OpenTurn, TurnResult]):
    def __init__(self, race: Race, workers: Workers, clock: Clock) -> None:
        self._race = race
        self._field = race.field
        self._workers = workers
        self._clock = clock
        self._begun = 0
        self._ended = 0
        clock.watch(self._progress)

    def goes_on(self, open_jobs: Collection[_OpenTurn]) -> bool:
        self._clock.tick()
        return not self._clock.expired

    def slots(self, workers: Workers) -> int:
        return workers.slots if workers.cluster else workers.threads

    def next_jobs(self, open_jobs: Collection[_OpenTurn]) -> Iterator[Job[_OpenTurn, TurnResult]]:
        clock = self._clock
        while not clock.expired and (group := self._field.take_next()):
            if not self._race.is_open(group):
                continue
            turn = self._turn_for(group, len(open_jobs))
            self._begun += 1
            # A turn is charged in advance and at a fixed rate, so that a node limit repeats.
            clock.spend(int(turn.seconds * TUNING.typical_rate))
            job = partial(take_turn, turn, None if self._workers.cluster else clock)
            yield Job(_OpenTurn(group, turn.seconds * (turn.limits.threads or 1)), job)

    def _turn_for(self, group: Group, running: int) -> Turn:
        clock, slots = self._clock, self.slots(self._workers)
        if self._workers.cluster:
            threads, memory_mb = 1, clock.limits.memory_mb
        else:
            # When few boards are left, each gets several threads, and their share of the memory.
            rivals = running + self._field.waiting(slots)
            threads = max(1, slots // (1 + rivals))
            memory_mb = max(1, clock.limits.memory_mb * threads // slots)
        return Turn(
            problem=group.player.problem,
            state=group.player.state,
            enough=self._race.breaks_that_drop(group.top),
            seconds=self._seconds_for(group.player, slots),
            limits=replace(clock.what_is_left(), threads=threads, memory_mb=memory_mb),
        )

    def _seconds_for(self, entrant: Entrant, slots: int) -> float:
        if entrant.state is None:
            # Every board must have had its first turn before the time is half gone.
            time_limit = self._clock.limits.time_limit or math.inf
            return min(TUNING.first_turn, time_limit * slots / self._field.size / 4)
        grown = max(TUNING.turn_growth * entrant.spent, TUNING.first_turn)
        return min(grown, TUNING.longest_turn)

    def enter(self, key: _OpenTurn, value: TurnResult) -> None:
        spent = key.group.player.spent + key.cost
        self._race.requeue(key.group, value, spent)
        self._ended += 1
        if self._race.journal:
            self._race.journal.record(key.group.player.key, value, spent)

    def wind_down(self, open_jobs: Collection[_OpenTurn]) -> float | None:
        # A turn on a thread sees the same clock, and soon hands in what it has.
        return _CLUSTER_PATIENCE if self._workers.cluster else None

    def _progress(self, _stage: str) -> Progress:
        field = self._field
        left = field.waiting(field.size) + self._begun - self._ended
        stage = f"ranking, {left:,} of {field.size:,} boards still open"
        return Progress(stage=stage, score=field.nth_score(1))
