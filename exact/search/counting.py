"""Counts a problem's perfect fillings with the search."""

from dataclasses import dataclass, replace

from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from e2exact.board.run import Method
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.limits import Clock, Progress
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.search.checkpoint import Checkpoint, open_checkpoint
from e2exact.search.executor import ClusterLostError, Executor, open_executor
from e2exact.search.sweeper import Sweeper
from e2exact.search.units import Sweep

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Count:
    """Perfect fillings by numbered pieces, with every rotation of a symmetric piece counted.

    `at_least` is how many were found. If a limit came first, `count` is None.
    """

    problem: Problem
    at_least: int
    decided: bool
    seconds: float
    statistics: Document
    interrupted: bool = False

    @property
    def count(self) -> int | None:
        return self.at_least if self.decided else None

    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    def to_json(self) -> Document:
        return {
            "format_version": FORMAT_VERSION,
            "count": self.count,
            "at_least": self.at_least,
            "seconds": self.seconds,
            "interrupted": self.interrupted,
            "statistics": self.statistics,
            **self.problem.to_json(),
        }


def count_perfect(problem: Problem, method: Method, clock: Clock) -> Count:
    """A budget of 0 has one start, so the search meets each filling once."""
    counting = _Tally(clock)
    with (
        clock.interruptible(),
        open_checkpoint(method.checkpoint, "count", [problem]) as checkpoint,
    ):
        if not problem.cells or not problem.fillable:
            return Count(problem, int(problem.fillable), True, clock.elapsed, {"nodes": 0})
        reduced, turns = _without_board_rotations(problem)
        candidates = Candidates(reduced)
        if colour_bound(candidates):
            return Count(problem, 0, True, clock.elapsed, {"nodes": 0})
        counting.turns = turns
        with open_executor(candidates, clock, method.scheduler) as executor:
            counting.run(executor, problem, checkpoint)
    sweep = counting.sweep
    found = counting.turns * sweep.count if sweep else 0
    statistics = {"nodes": sweep.nodes if sweep else 0, **counting.trouble}
    decided = sweep is not None and sweep.exhausted
    return Count(problem, found, decided, clock.elapsed, statistics, clock.interrupted)


def _without_board_rotations(problem: Problem) -> tuple[Problem, int]:
    """On a wholly free square board, fix one corner piece and count a quarter.

    Turning the board moves that numbered piece through all four corners, so exactly one filling in
    four has it top left. Its identical copies are other numbers, and stay free.
    """
    puzzle = problem.puzzle
    if not (puzzle.width == puzzle.height > 1 and len(problem.cells) == puzzle.size):
        return problem, 1
    corner = problem.board.with_placements(problem.cells, [EMPTY] * puzzle.size)
    corner = corner.with_placements([0], [int(problem.options[0][0])])
    return replace(Problem.refill(corner, problem.cells[1:]), max_breaks=0), 4


class _Tally:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sweeper: Sweeper | None = None
        self.turns = 1
        self.trouble: Document = {}

    @property
    def sweep(self) -> Sweep | None:
        return self._sweeper.sweep if self._sweeper else None

    def run(self, executor: Executor, asked: Problem, checkpoint: Checkpoint | None) -> None:
        clock = self._clock

        def describe(stage: str) -> Progress:
            return Progress(
                stage=f"{self.turns * self.sweep.count if self.sweep else 0} found, {stage}"
            )

        def save(*, now: bool = False) -> None:
            if checkpoint and self.sweep and (now or checkpoint.due):
                checkpoint.save(asked, sweeper.to_json())

        def keep_going(stage: str) -> bool:
            sweeper.tick(stage)
            limit, nodes = clock.limits.node_limit, self.sweep.nodes if self.sweep else 0
            return not clock.expired and (limit is None or nodes < limit)

        sweeper = self._sweeper = Sweeper(executor, clock, 0, describe, save)
        if saved := checkpoint.state(asked) if checkpoint else None:
            sweeper.resume(saved)
        try:
            if sweeper.sweep is None:
                sweeper.prepare(0, keep_going, counting=True, guess=sweeper.guess)
            sweeper.run(keep_going)
        except ClusterLostError as error:
            self.trouble["error"] = str(error)
        finally:
            save(now=True)
