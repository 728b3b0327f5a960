"""A builder makes independent attempts of growing size, on all cores, until its share is spent."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.runtime.limits import Clock, Progress

_GROWTH = 4
_POLL_SECONDS = 0.05
# The most that one attempt is meant to take: of the node limit, and of the time that is left.
_NODE_SHARE, _TIME_SHARE = 1 / 8, 0.7
_MEMORY_SHARE = 0.7
# An attempt counts as at least these nodes, or a node limit on a small board would take for ever.
_LEAST_NODES = 50_000


@dataclass
class Attempt:
    """One try, whose course depends on its `size` and `rng` alone unless it is stopped.

    It leaves its best `board`, which may be partial. `exhausted` says that no other attempt of the
    same builder can do better. Kernels poll `stop[0]`.
    """

    size: int = 1
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    node_cap: int = 2**62
    stop: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, np.bool_))
    board: Board | None = None
    exhausted: bool = False
    nodes: int = 0
    seconds: float = 0.0
    counters: Counter[str] = field(default_factory=Counter)

    @property
    def stopped(self) -> bool:
        return bool(self.stop[0]) or self.nodes >= self.node_cap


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
    most_attempts: int = 2**62


class Attempts:
    """Under a node limit, attempts count in the order of their start, so threads change nothing."""

    def __init__(self, builder: Builder, clock: Clock, nodes: int | None, score: int = 0) -> None:
        """Take the builder's share of the clock and the `nodes`. `score` is the best so far."""
        seconds = None if math.isinf(clock.remaining) else builder.share * clock.remaining
        self._builder, self._clock = builder, clock.part(seconds)
        self._node_limit = nodes and math.ceil(builder.share * nodes)
        memory = _MEMORY_SHARE * clock.limits.memory_mb * 2**20
        room = int(memory / builder.bytes_per_size) if builder.bytes_per_size else 2**62
        self._largest = max(1, min(builder.largest, room))
        self._threads = max(1, min(clock.threads, room // self._largest))
        self._stop = np.zeros(1, np.bool_)
        self._pending: dict[Future[None], Attempt] = {}
        self._started = 0
        self._yardstick: Attempt | None = None
        self._over = False
        self._best_score = score
        self.counters: Counter[str] = Counter(attempts=0, nodes=0)

    def boards(self) -> Iterator[Board]:
        """The board of each attempt, those that the clock or Ctrl-C cut short included."""
        if self._spent():
            return
        with self._clock.paused():
            self._builder.prepare()
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                while not self._spent() and self._launch(pool):
                    with self._clock.interruptible():
                        self._wait()
                    yield from self._collect()
            finally:
                self._stop[0] = True
        yield from self._collect()

    def _spent(self) -> bool:
        return self._over or self._clock.expired or self._out_of_nodes()

    def _out_of_nodes(self) -> bool:
        return self._node_limit is not None and self.counters["nodes"] >= self._node_limit

    def _running(self) -> list[Future[None]]:
        return [future for future in self._pending if not future.done()]

    def _launch(self, pool: ThreadPoolExecutor) -> bool:
        """Start attempts on the idle threads. Returns whether any attempt is pending."""
        # Under a node limit, the first attempt's cost decides the size of the others.
        alone = self._node_limit is not None and self._yardstick is None
        room = 1 - len(self._pending) if alone else self._threads - len(self._running())
        for _ in range(min(room, self._builder.most_attempts - self._started)):
            rng = np.random.default_rng([self._clock.limits.seed, self._started])
            attempt = Attempt(self._next_size(), rng, self._node_limit or 2**62, self._stop)
            self._pending[pool.submit(self._timed, attempt)] = attempt
            self._started += 1
        return bool(self._pending)

    def _timed(self, attempt: Attempt) -> None:
        started = time.perf_counter()
        self._builder.run(attempt)
        attempt.seconds = time.perf_counter() - started

    def _next_size(self) -> int:
        smallest, known = self._builder.smallest, self._yardstick
        size: float = smallest * _GROWTH ** min(self._started, 32)
        if known is None:
            size = smallest
        elif self._node_limit is not None:
            size = min(size, _NODE_SHARE * self._node_limit * known.size / max(known.nodes, 1))
        else:
            size = min(size, _TIME_SHARE * self._clock.remaining * known.size / known.seconds)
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
            if self._over or self._out_of_nodes():
                return
            if not future.done():
                if self._node_limit is None:
                    continue
                return
            attempt = self._pending.pop(future)
            future.result()
            self.counters.update(
                attempt.counters, attempts=1, nodes=max(attempt.nodes, _LEAST_NODES)
            )
            known = self._yardstick
            if known is None or (self._node_limit is None and attempt.size >= known.size):
                self._yardstick = attempt
            self._over = attempt.exhausted
            if board := attempt.board:
                self._over |= board.score == board.max_score
                self._best_score = max(self._best_score, board.score)
                yield board
