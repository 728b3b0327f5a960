"""What a builder has found and spent. A checkpoint holds this."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.greedy import fill_greedily
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document, check_version, reading_fields
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.board.runtime.validation import validated
from e2exact.running.checkpoint import Contents

FORMAT_VERSION = 1


@dataclass
class BuilderRun:
    """One use of a builder's limits. It outlasts a signal or a kill, and goes on when resumed.

    The same command with the same checkpoint starts a new run once this one has `ended`.
    `nodes` counts those of the attempts, and not those of the finish.
    """

    number: int = 0
    time_limit: int | float | None = None
    node_limit: int | float | None = None
    seconds: float = 0.0
    nodes: int = 0
    attempts: int = 0
    ended: bool = False


class Calibration(NamedTuple):
    """What one attempt of this size cost. The sizes of later attempts are worked out from it."""

    size: int
    nodes: int
    seconds: float


@dataclass
class Counters:
    """Where the attempts stand. `totals` adds up what they report, over all runs."""

    run: BuilderRun = field(default_factory=BuilderRun)
    next_number: int = 0
    variant: int | None = None
    calibration: Calibration | None = None
    totals: Counter[str] = field(default_factory=lambda: Counter(attempts=0, nodes=0))


@dataclass
class _Stored:
    """A ledger as a checkpoint holds it. The names are those of the file's fields."""

    format_version: int
    leg: BuilderRun
    next_number: int
    variant: int | None
    yardstick: tuple[int, int, float] | None
    counters: dict[str, int]
    earlier_seconds: float
    finalists: list[tuple[int, ...]]
    score_before: int | None
    scores: dict[str, int]
    rises: list[tuple[float, int]]
    counted: str = ""  # The fingerprints, with spaces between them. Older files lack this.


def fingerprint(board: Board) -> str:
    """Return a short digest. Boards that differ only by identical pieces have the same one."""
    return hashlib.blake2b(board.edges.tobytes(), digest_size=8).hexdigest()


class Ledger:
    """The best boards, how many distinct boards had each score, and when the best score rose."""

    def __init__(self, most_finalists: int) -> None:
        self.counters = Counters()
        self.finalists: list[Board] = []
        self.score_before: int | None = None
        self.scores: Counter[int] = Counter()
        self.rises: list[tuple[float, int]] = []
        self.on_board: Callable[[Board], None] = lambda _: None
        self._most_finalists = most_finalists
        self._seconds_of_earlier_runs = 0.0
        self._seconds_before_resuming = 0.0
        self._counted: set[str] = set()

    @property
    def has_a_perfect_board(self) -> bool:
        return bool(self.finalists) and self.finalists[0].breaks == 0

    @property
    def saved_seconds(self) -> float:
        """The seconds of all runs together, as of the last save."""
        return self._seconds_of_earlier_runs + self.counters.run.seconds

    def begin(self, limits: Limits) -> BuilderRun:
        """Go on with the last run if that was cut short and had these limits, or else start one."""
        run = self.counters.run
        same_limits = (run.time_limit, run.node_limit) == (limits.time_limit, limits.node_limit)
        if run.ended or not same_limits:
            self._seconds_of_earlier_runs += run.seconds
            run = BuilderRun(run.number + 1, limits.time_limit, limits.node_limit)
            self.counters.run = run
        self._seconds_before_resuming = run.seconds
        return run

    def seconds(self, clock: Clock) -> float:
        """Return the seconds of all runs together. `clock` is the whole job's."""
        return self._seconds_of_earlier_runs + self._seconds_before_resuming + clock.elapsed

    def enter(self, board: Board, clock: Clock) -> int:
        """Fill any empty cells, count the board unless it is known, and return its score."""
        if not board.filled.all():
            board = fill_greedily(board)
        self.on_board(board)
        if (key := fingerprint(board)) in self._counted:
            return board.score
        self._counted.add(key)
        self.scores[board.score] += 1
        if not self.finalists or board.score > self.finalists[0].score:
            self.rises.append((round(self.seconds(clock), 3), board.score))
        best_first = sorted([*self.finalists, board], key=lambda finalist: finalist.breaks)
        self.finalists = best_first[: self._most_finalists]
        return board.score

    def put_first(self, board: Board) -> None:
        """Make a board that has been entered the first finalist, if none is better."""
        others = [finalist for finalist in self.finalists if finalist != board]
        best_first = sorted([board, *others], key=lambda finalist: finalist.breaks)
        self.finalists = best_first[: self._most_finalists]

    def progress(self, stage: str, clock: Clock) -> Progress:
        best = max(self.scores, default=None)
        boards = None if best is None else self.scores[best]
        return Progress(stage=stage, score=best, boards=boards, seconds=self.seconds(clock))

    def statistics(self) -> Document:
        scores = {str(score): self.scores[score] for score in sorted(self.scores, reverse=True)}
        return {"scores": scores, "rises": [list(rise) for rise in self.rises]}

    def to_json(self, clock: Clock) -> Document:
        counters = self.counters
        counters.run.seconds = self._seconds_before_resuming + clock.elapsed
        stored = _Stored(
            format_version=FORMAT_VERSION,
            leg=counters.run,
            next_number=counters.next_number,
            variant=counters.variant,
            yardstick=counters.calibration,
            counters=dict(counters.totals),
            earlier_seconds=self._seconds_of_earlier_runs,
            finalists=[board.placements for board in self.finalists],
            score_before=self.score_before,
            # A resumed run makes its last attempt and its finish again, and meets the same boards.
            counted=" ".join(sorted(self._counted)),
            **self.statistics(),
        )
        return asdict(stored)

    def restore(self, saved: Document, start: Board) -> None:
        check_version(saved, FORMAT_VERSION, "builder's checkpoint")
        stored = validated(_Stored, saved, "checkpoint", "use an undamaged copy")
        self.counters = Counters(
            run=stored.leg,
            next_number=stored.next_number,
            variant=stored.variant,
            calibration=Calibration(*stored.yardstick) if stored.yardstick else None,
            totals=Counter(stored.counters),
        )
        self._seconds_of_earlier_runs = stored.earlier_seconds
        self.finalists = [Board(start.puzzle, placements) for placements in stored.finalists]
        self.score_before = stored.score_before
        self.rises = stored.rises
        with reading_fields("checkpoint"):
            self.scores = Counter({int(score): count for score, count in stored.scores.items()})
        self._counted = {*stored.counted.split(), *map(fingerprint, self.finalists)}


def ledger_in(contents: Contents) -> Ledger:
    """Read the ledger in the checkpoint of a builder or a hunt."""
    (problem,), (state,) = contents.problems, contents.states
    ledger = Ledger(most_finalists=1)
    if state:
        own = {name: value for name, value in state.items() if name not in ("identity", "hunt")}
        ledger.restore(own, problem.board)
    return ledger
