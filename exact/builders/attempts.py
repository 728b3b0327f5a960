"""A builder makes independent attempts of growing size, on all cores, until its share is spent."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

import numpy as np

from e2exact.board.board import Board
from e2exact.board.runtime.limits import UNLIMITED, Clock, Progress
from e2exact.builders.tuning import TUNING, BuilderTuning

_POLL_SECONDS = 0.05


@dataclass
class Attempt:
    """One try, whose course depends on its `size` and `rng` alone until its `clock` expires.

    It leaves its best `board`, which may be partial. `exhausted` says that no other attempt of the
    same builder can do better.
    """

    size: int = 1
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    clock: Clock = field(default_factory=Clock)
    tuning: BuilderTuning = TUNING
    board: Board | None = None
    exhausted: bool = False
    seconds: float = 0.0
    counters: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, kw_only=True)
class Builder:
    """`run` makes one attempt, and `prepare` compiles or imports what that needs.

    An attempt's work and memory grow in step with its size. `share` is the part of the limits that
    goes to the attempts; what follows has the rest.
    """

    name: str
    prepare: Callable[[], None]
    run: Callable[[Attempt], None]
    smallest: int
    largest: int
    share: float
    bytes_per_size: int = 0
    most_attempts: int = UNLIMITED


class Attempts:
    """Under a node limit, attempts count in the order of their start, so threads change nothing."""

    def __init__(
        self, builder: Builder, clock: Clock, tuning: BuilderTuning, score: int = 0
    ) -> None:
        """Take the builder's share of the clock. `score` is the best so far."""
        nodes = math.ceil(builder.share * clock.nodes_left) if clock.repeatable else UNLIMITED
        self._clock = clock.part(builder.share * clock.remaining, nodes=nodes)
        self._builder, self._tuning, self._repeatable = builder, tuning, clock.repeatable
        self._allowance = nodes
        memory = tuning.memory_share * clock.limits.memory_mb * 2**20
        room = int(memory / builder.bytes_per_size) if builder.bytes_per_size else UNLIMITED
        self._largest = max(1, min(builder.largest, room))
        self._threads = max(1, min(clock.threads, room // self._largest))
        self._pending: dict[Future[None], Attempt] = {}
        self._started = 0
        self._yardstick: Attempt | None = None
        self._best_score = score
        self.counters: Counter[str] = Counter(attempts=0, nodes=0)

    @property
    def nodes_within_share(self) -> int:
        """The last attempt may overrun, which must not take from what follows."""
        return min(self._clock.nodes, self._allowance)

    def boards(self) -> Iterator[Board]:
        """The board of each attempt, those that the clock or a signal cut short included."""
        if self._clock.expired:
            return
        with self._clock.paused():
            self._builder.prepare()
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                while not self._clock.expired and self._launch(pool):
                    with self._clock.interruptible():
                        self._wait()
                    yield from self._collect()
            finally:
                for attempt in self._pending.values():
                    attempt.clock.stop()
        yield from self._collect()

    def _running(self) -> list[Future[None]]:
        return [future for future in self._pending if not future.done()]

    def _launch(self, pool: ThreadPoolExecutor) -> bool:
        """Start attempts on the idle threads. Returns whether any attempt is pending."""
        # Under a node limit, the first attempt's cost decides the size of the others.
        alone = self._repeatable and self._yardstick is None
        room = 1 - len(self._pending) if alone else self._threads - len(self._running())
        for _ in range(min(room, self._builder.most_attempts - self._started)):
            rng = np.random.default_rng([self._clock.limits.seed, self._started])
            attempt = Attempt(
                self._next_size(), rng, self._clock.part(nodes=self._allowance), self._tuning
            )
            self._pending[pool.submit(self._timed, attempt)] = attempt
            self._started += 1
        return bool(self._pending)

    def _timed(self, attempt: Attempt) -> None:
        started = time.perf_counter()
        self._builder.run(attempt)
        attempt.seconds = time.perf_counter() - started

    def _next_size(self) -> int:
        smallest, known, tuning = self._builder.smallest, self._yardstick, self._tuning
        size: float = smallest * tuning.growth ** min(self._started, 32)
        if known is None:
            size = smallest
        elif self._repeatable:
            nodes = tuning.node_share * self._allowance
            size = min(size, nodes * known.size / max(known.clock.nodes, 1))
        else:
            size = min(size, tuning.time_share * self._clock.remaining * known.size / known.seconds)
        return min(max(smallest, int(size)), self._largest)

    def _wait(self) -> None:
        if running := self._running():
            wait(running, _POLL_SECONDS, FIRST_COMPLETED)
        boards = [attempt.board for attempt in self._pending.values()]
        scores = [board.score for board in boards if board] + [self._best_score]
        self._best_score = max(scores)
        self._clock.report(Progress(stage=self._builder.name, score=self._best_score or None))

    def _collect(self) -> Iterator[Board]:
        for future in list(self._pending):
            if self._clock.flag[0] or not self._clock.nodes_left:
                return
            if not future.done():
                if not self._repeatable:
                    continue
                return
            attempt = self._pending.pop(future)
            future.result()
            nodes = max(attempt.clock.nodes, self._tuning.least_nodes)
            self._clock.spend(nodes)
            self.counters.update(attempt.counters, attempts=1, nodes=nodes)
            known = self._yardstick
            if known is None or (not self._repeatable and attempt.size >= known.size):
                self._yardstick = attempt
            board = attempt.board
            if attempt.exhausted or (board and board.score == board.max_score):
                self._clock.stop()
            if board:
                self._best_score = max(self._best_score, board.score)
                yield board
