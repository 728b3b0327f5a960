"""Shares the time among the boards. Turns grow, and go first to good boards and to easy ones."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial

from e2exact.bands import band_problem
from e2exact.board.board import Board
from e2exact.board.constraints import Ban
from e2exact.board.greedy import greedy_filling
from e2exact.board.problem import Problem, check_target
from e2exact.board.puzzle import Clue, Puzzle
from e2exact.board.region import Region
from e2exact.board.run import Method
from e2exact.board.runtime.errors import OUT_OF_MEMORY, InputError
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.instances import Source, iter_boards
from e2exact.instances.several import each_source
from e2exact.methods import resolve_method
from e2exact.ranking.field import Entry, Field
from e2exact.ranking.journal import Journal, open_journal
from e2exact.ranking.standings import Bar, Ranking, Scopes
from e2exact.ranking.turns import Outcome, Turn, take_turn, unpacked, warm_up
from e2exact.search.cluster import ClusterLostError
from e2exact.search.tuning import TUNING
from e2exact.search.workers import Workers, open_workers

DEFAULT_KEEP, DEFAULT_SECONDS, SECONDS_A_BOARD = 10, 60.0, 0.05
_POLL_SECONDS, _CLUSTER_GRACE = 0.1, 2.0


def rank(
    boards: Source | Iterable[Source],
    region: Region | None = None,
    *,
    target: int | None = None,
    keep: int | None = None,
    clues: str = "keep",
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    method: str | Method = "auto",
    limits: Limits | None = None,
) -> Ranking:
    """Refill the region of each board, full or partial, and order them by their scores.

    A board is dropped once it is proved unable to reach the `target`, or to beat the `keep` best
    (10, if there is no target). Without a limit, this takes a minute, or 50 ms a board if more.
    """
    rules = tuple(pins), tuple(bans)

    def problems() -> Iterator[tuple[str, Problem | InputError]]:
        for number, source in enumerate(each_source(boards), 1):
            for label, board in iter_boards(source):
                name = label if isinstance(source, str | os.PathLike) else f"board {number}"
                yield name, problem_to_rank(board, region, clues, lambda _: rules)

    return rank_problems(problems(), target, keep, method, limits)


def problem_to_rank(
    board: Board | InputError,
    region: Region | None,
    clues: str,
    rules: Callable[[Puzzle], tuple[Iterable[Clue], Iterable[Ban]]],
) -> Problem | InputError:
    if isinstance(board, InputError):
        return board
    try:
        problem, (pins, bans) = band_problem(board, region, clues=clues), rules(board.puzzle)
        # Among many boards it is no mistake to ban a piece that lies elsewhere on one.
        frozen = set(range(board.puzzle.size)) - set(problem.pool) if bans else set()
        kept = [ban for ban in bans if not (ban[1] in frozen and ban[0] in problem.cells)]
        return problem.constrained(pins, kept)
    except InputError as error:
        return error


def rank_problems(
    problems: Iterable[tuple[str, Problem | InputError]],
    target: int | None,
    keep: int | None,
    method: str | Method,
    limits: Limits | None,
) -> Ranking:
    chosen, limits = resolve_method(method), limits or Limits()
    if chosen.name != "search":
        raise InputError("only the search can rank", "leave out --method, --solver and --encoding")
    if keep is not None and not 1 <= keep <= 10**9:
        raise InputError(f"cannot keep {keep} boards", "use 1 or more, up to a billion")
    boards = Field()
    with open_journal(chosen.checkpoint, boards) as journal:
        race = _Race(boards, journal, target, keep or (DEFAULT_KEEP if target is None else None))
        for source, problem in problems:
            race.admit(source, problem)
        if boards.one("select count(error) from details") == boards.size:
            raise InputError(
                boards.one("select error from details") or "there is no board; name one"
            )
        if limits.time_limit is None and limits.node_limit is None:
            limits = replace(limits, time_limit=max(DEFAULT_SECONDS, SECONDS_A_BOARD * boards.size))
        return race.run(Clock(limits), chosen.scheduler)


@dataclass
class _Race:
    boards: Field
    journal: Journal | None
    target: int | None
    keep: int | None
    _running: dict[Future[Outcome], tuple[Entry, float]] = field(default_factory=dict)
    _turns: int = 0
    _scopes: Scopes = field(default_factory=Scopes)

    @property
    def bar(self) -> Bar:
        return Bar(self.target, self.keep and self.boards.nth_score(self.keep))

    def admit(self, source: str, problem: Problem | InputError) -> None:
        if isinstance(problem, Problem):
            if self.target is not None:
                check_target(self.target, problem.puzzle)
            try:
                problem.whole_top_score()
                self._scopes.add(problem)
            except InputError as error:
                problem = error
        key = self.boards.add(source, problem)
        if key and self.journal and (known := self.journal.recall(key)):
            self._place(self.boards.entry(self.boards.size), *known)

    def run(self, clock: Clock, scheduler: str | None) -> Ranking:
        error, threads = None, 1 if clock.repeatable else clock.threads
        clock.watch(self._progress)
        try:
            with clock.interruptible(), open_workers(clock, threads, scheduler, warm_up) as workers:
                with clock.interruptible():
                    while self._hand_out(workers, clock):
                        self._collect(_POLL_SECONDS)
                # A turn on a thread sees the same clock, and soon hands in what it has.
                self._collect(_CLUSTER_GRACE if workers.cluster else None, every=True)
        except ClusterLostError as lost:
            error = str(lost)
        except MemoryError:
            error = OUT_OF_MEMORY
        seconds = clock.elapsed
        with clock.interruptible():
            self._fill_the_rest(clock)
        return Ranking(
            self.boards, self.bar, self._scopes, self.keep, seconds, clock.interrupted, error
        )

    def _hand_out(self, workers: Workers, clock: Clock) -> bool:
        """Returns whether the race goes on."""
        clock.tick()
        slots = workers.slots if workers.cluster else workers.threads
        while (
            len(self._running) < slots and not clock.expired and (entry := self.boards.take_next())
        ):
            bar = self.bar
            if entry.score is not None and bar.verdict(entry.score, entry.bound) != "open":
                continue
            assert entry.top is not None
            seconds = self._length_of_turn(entry, clock, slots)
            rivals = len(self._running) + self.boards.waiting(slots)
            threads = 1 if workers.cluster else max(1, slots // (1 + rivals))
            memory = max(1, clock.limits.memory_mb * threads // (1 if workers.cluster else slots))
            limits = replace(clock.what_is_left(), threads=threads, memory_mb=memory)
            turn = Turn(entry.problem, entry.state, entry.top - bar.score + 1, seconds, limits)
            job = partial(take_turn, turn, None if workers.cluster else clock)
            self._running[workers.submit(job)] = entry, seconds * threads
            clock.spend(int(seconds * TUNING.typical_rate))
        return bool(self._running) and not clock.expired

    def _length_of_turn(self, entry: Entry, clock: Clock, slots: int) -> float:
        if entry.state is None:
            # Every board must have had its first turn before the time is half gone.
            fair = (clock.limits.time_limit or math.inf) * slots / self.boards.size / 4
            return min(TUNING.first_turn, fair)
        return min(max(TUNING.turn_growth * entry.spent, TUNING.first_turn), TUNING.longest_turn)

    def _collect(self, seconds: float | None, *, every: bool = False) -> None:
        done, _ = wait(self._running, seconds, "ALL_COMPLETED" if every else FIRST_COMPLETED)
        for future in done:
            (entry, length), outcome = self._running.pop(future), future.result()
            self._place(entry, outcome, entry.spent + length)
            self._turns += 1
            if self.journal:
                self.journal.record(entry.key, outcome, entry.spent + length)

    def _place(self, entry: Entry, outcome: Outcome, spent: float) -> None:
        """Its place is the time that it has had, made longer if its score is low; or else the
        time that deciding it should take, if that is less."""
        assert entry.top is not None
        breaks = entry.top if outcome.breaks is None else outcome.breaks
        behind = max(0, (self.boards.nth_score(1) or 0) - entry.top + breaks)
        budgets = min(breaks, entry.top - self.bar.score + 1) - outcome.lower_bound
        guess = max(outcome.state.get("guess", 0), TUNING.worth_threads) / TUNING.typical_rate
        deciding = math.log2(guess) + (budgets - 1) * math.log2(TUNING.growth)
        had = math.log2(max(spent, 1e-3))
        place = max(had, min(had + behind / TUNING.points_a_doubling, deciding))
        self.boards.enter(entry, outcome, spent, place)

    def _fill_the_rest(self, clock: Clock) -> None:
        """The boards that the time did not reach get the quickest filling of all."""
        lacking = "select id from boards where id > ? and +score is null and top >= 0 order by id"
        number = 0
        while not clock.interrupted and (number := self.boards.one(lacking, number)):
            entry = self.boards.entry(number)
            problem = unpacked(entry.problem)
            filling, state = greedy_filling(problem), entry.state or {"lower_bound": 0}
            breaks = problem.apply(filling).breaks_touching(problem.cells)
            self._place(
                entry,
                Outcome({**state, "filling": filling}, breaks, state["lower_bound"]),
                entry.spent,
            )

    def _progress(self, _stage: str) -> Progress:
        left = self.boards.waiting(self.boards.size) + len(self._running)
        stage = f"{self._turns} turns, {left} of {self.boards.size} boards left"
        return Progress(stage=stage, score=self.boards.nth_score(1))
