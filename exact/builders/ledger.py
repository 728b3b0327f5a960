"""What a builder's run has found and spent. A checkpoint holds this."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from e2exact.board.board import Board
from e2exact.board.greedy import fill_greedily
from e2exact.board.runtime.documents import (
    Document,
    check_version,
    integer,
    integers,
    reading_fields,
)
from e2exact.board.runtime.limits import Clock, Progress

FORMAT_VERSION = 1


@dataclass
class Leg:
    """One use of a run's limits, which outlasts a signal or a kill. `nodes` are the attempts'."""

    number: int = 0
    time_limit: float | None = None
    node_limit: int | None = None
    seconds: float = 0.0
    nodes: int = 0
    attempts: int = 0
    ended: bool = False


@dataclass
class Tally:
    """Where the attempts stand. The `yardstick` is one's size, nodes and seconds."""

    leg: Leg = field(default_factory=Leg)
    next_number: int = 0
    variant: int | None = None
    yardstick: tuple[int, int, float] | None = None
    counters: Counter[str] = field(default_factory=lambda: Counter(attempts=0, nodes=0))


def fingerprint(board: Board) -> bytes:
    """Boards that differ only by identical pieces are one board."""
    return hashlib.blake2b(board.edges.tobytes(), digest_size=16).digest()


class Ledger:
    """The best boards, how many distinct ones had each score, and when the best score rose."""

    def __init__(self, finalists: int) -> None:
        self.tally = Tally()
        self.finalists: list[Board] = []
        self.score_before: int | None = None
        self.scores: Counter[int] = Counter()
        self.rises: list[tuple[float, int]] = []
        self.on_board: Callable[[Board], None] = lambda _: None
        self._room, self._earlier_seconds, self._resumed_at = finalists, 0.0, 0.0
        self._seen: set[bytes] = set()

    def begin(self, time_limit: float | None, node_limit: int | None) -> Leg:
        """Go on with the last leg if that was cut short and had these limits; else start one."""
        leg = self.tally.leg
        if leg.ended or (leg.time_limit, leg.node_limit) != (time_limit, node_limit):
            self._earlier_seconds += leg.seconds
            leg = self.tally.leg = Leg(leg.number + 1, time_limit, node_limit)
        self._resumed_at = leg.seconds
        return leg

    def seconds(self, clock: Clock) -> float:
        """Of all legs. `clock` is the whole job's."""
        return self._earlier_seconds + self._resumed_at + clock.elapsed

    def enter(self, board: Board, clock: Clock) -> int:
        """Returns its score, once any empty cells are filled."""
        board = board if board.filled.all() else fill_greedily(board)
        if (key := fingerprint(board)) in self._seen:
            return board.score
        self.on_board(board)
        self._seen.add(key)
        self.scores[board.score] += 1
        if not self.finalists or board.score > self.finalists[0].score:
            self.rises.append((round(self.seconds(clock), 3), board.score))
        self.finalists = sorted([*self.finalists, board], key=lambda b: b.breaks)[: self._room]
        return board.score

    def progress(self, stage: str, clock: Clock) -> Progress:
        best = max(self.scores, default=None)
        boards = None if best is None else self.scores[best]
        return Progress(stage=stage, score=best, boards=boards, seconds=self.seconds(clock))

    def statistics(self) -> Document:
        scores = {str(score): self.scores[score] for score in sorted(self.scores, reverse=True)}
        return {"scores": scores, "rises": [list(rise) for rise in self.rises]}

    def to_json(self, clock: Clock) -> Document:
        tally = self.tally
        tally.leg.seconds = self._resumed_at + clock.elapsed
        return {
            "format_version": FORMAT_VERSION,
            **vars(tally),
            "leg": asdict(tally.leg),
            "counters": dict(tally.counters),
            "earlier_seconds": self._earlier_seconds,
            "finalists": [board.placements for board in self.finalists],
            "score_before": self.score_before,
            **self.statistics(),
        }

    def restore(self, saved: Document, start: Board) -> None:
        check_version(saved, FORMAT_VERSION, "builder's checkpoint")
        with reading_fields("checkpoint"):
            self.tally = Tally(
                Leg(**saved["leg"]),
                integer(saved["next_number"]),
                saved["variant"],
                saved["yardstick"] and tuple(saved["yardstick"]),
                Counter(saved["counters"]),
            )
            self._earlier_seconds = float(saved["earlier_seconds"])
            self.finalists = [Board(start.puzzle, integers(b)) for b in saved["finalists"]]
            self.score_before = saved["score_before"]
            self.scores = Counter({int(score): n for score, n in saved["scores"].items()})
            self.rises = [(seconds, score) for seconds, score in saved["rises"]]
        self._seen = set(map(fingerprint, self.finalists))
