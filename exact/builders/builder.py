"""What a builder is: a function that makes one attempt, and what that needs."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from e2exact.board.board import Board
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import UNLIMITED
from e2exact.board.runtime.stopwatch import STOPWATCH
from e2exact.builders.bookmark import Bookmark
from e2exact.builders.tuning import TUNING, BuilderTuning
from e2exact.running.cluster import Cluster


class Preview(NamedTuple):
    """Boards that an attempt has found on its way, after so many of its nodes."""

    boards: list[Board]
    nodes: int


@dataclass
class Attempt:
    """One try, whose course depends on its `size`, `variant`, `rng` and node limit alone.

    It may use `threads` threads, and save its progress in a `bookmark`. It leaves its best `board`,
    which may be partial, and `others` that are as good or score `keep`. `exhausted` says that no
    other attempt of the same builder can do better.

    If it may go `in_waves`, those run on the `cluster` if there is one. It may then hand in
    `previews` while it runs, and end early with a `failure`, such as the loss of that cluster. A
    saved beam that is far too wide for this run's limits is `put_off`, and stays in its bookmark.
    """

    size: int = 1
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    clock: Clock = field(default_factory=Clock)
    tuning: BuilderTuning = TUNING
    variant: int = 0
    threads: int = 1
    keep: int | None = None
    bookmark: Bookmark | None = None
    in_waves: bool = False
    cluster: Cluster | None = None

    width: int | None = None
    fraction: float | None = None
    board: Board | None = None
    others: list[Board] = field(default_factory=list)
    previews: deque[Preview] = field(default_factory=deque)
    failure: Exception | None = None
    put_off: bool = False
    earlier_nodes: int = 0  # Runs with other limits spent these on it.
    merit: float = 0.0  # This compares variants. It is less a matter of luck than the score.
    exhausted: bool = False
    seconds: float = 0.0
    counters: Counter[str] = field(default_factory=Counter)

    @property
    def nodes(self) -> int:
        return self.earlier_nodes + self.clock.nodes

    @property
    def goes_on_later(self) -> bool:
        """Whether it has ended early, for the next run to take up."""
        return self.clock.interrupted or self.failure is not None or self.put_off

    @property
    def solved(self) -> bool:
        return self.board is not None and self.board.score == self.board.max_score


@dataclass(frozen=True, kw_only=True)
class Builder:
    """`run` makes one attempt, and `prepare` compiles or imports what that needs.

    An attempt's work and memory grow in step with its size. `share` is the part of the limits that
    goes to the attempts; what follows has the rest. A `paced` attempt can use all threads, and
    shrinks to fit its clock and its memory. If it can go `in_waves`, memory does not limit it, and
    it can use a whole cluster. Trials choose one of the `variants`. The `settings` are all that a
    user chose. A `repair` comes between the attempts and the finish.
    """

    name: str
    prepare: Callable[[], None]
    run: Callable[[Attempt], None]
    smallest: int
    largest: int
    share: float
    bytes_per_size: int = 0
    most_attempts: int = UNLIMITED
    paced: bool = False
    in_waves: bool = False
    variants: int = 1
    repair: Callable[[Board, Clock, Callable[[Board], None], Counter[str]], None] | None = None
    settings: Document = field(default_factory=dict)


def make_attempt(run: Callable[[Attempt], None], attempt: Attempt) -> Attempt:
    started = STOPWATCH.now()
    run(attempt)
    attempt.seconds = max(STOPWATCH.now() - started, 1e-6)
    return attempt


def beam_bytes(clock: Clock, tuning: BuilderTuning) -> float:
    """Return the bytes that the memory cap leaves for beams."""
    cap = clock.limits.memory_mb
    return 2**20 * max(cap - tuning.baseline_mb, tuning.least_memory_share * cap)
