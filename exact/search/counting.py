"""Counts the fillings within a problem's budget with the search."""

from dataclasses import dataclass

from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from e2exact.board.run import Method
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.limits import Clock, Progress
from e2exact.board.runtime.wording import plural
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.search.checkpoint import open_checkpoint
from e2exact.search.cluster import ClusterLostError
from e2exact.search.executor import open_executor
from e2exact.search.sweeper import Sweeper
from e2exact.search.tuning import TUNING, SearchTuning

# Version 2 has a budget above 0, pins or bans, and is written only for those.
FORMAT_VERSION = 2


@dataclass(frozen=True, repr=False)
class Count:
    """Fillings by numbered pieces, with every rotation of a symmetric piece counted.

    `at_least` is how many were found. If a limit came first, `count` is None.
    """

    problem: Problem
    at_least: int
    decided: bool
    seconds: float
    statistics: Document
    interrupted: bool = False
    plan: Document | None = None

    @property
    def count(self) -> int | None:
        return self.at_least if self.decided else None

    def __repr__(self) -> str:
        found = self.at_least if self.decided else f"at least {self.at_least}"
        return f"<Count {found} on {len(self.problem.cells)} free cells, in {self.seconds:.3g} s>"

    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    def to_json(self) -> Document:
        return {
            "format_version": 2 if self.problem.max_breaks else self.problem.format_version,
            "count": self.count,
            "at_least": self.at_least,
            "seconds": self.seconds,
            "interrupted": self.interrupted,
            "statistics": self.statistics,
            **self.problem.to_json(),
            "plan": self.plan,
        }


def counted(number: int, problem: Problem) -> str:
    if problem.max_breaks:
        return f"{plural(number, 'filling')} with at most {plural(problem.max_breaks, 'break')}"
    return plural(number, "perfect filling")


def count_fillings(
    problem: Problem, method: Method, clock: Clock, tuning: SearchTuning = TUNING
) -> Count:
    """Those with at most the problem's `max_breaks`; without one, the perfect ones."""
    budget = min(problem.max_breaks or 0, problem.seam_count)
    clock, sweeper, turns, trouble = clock.part(nodes=clock.limits.node_limit), None, 1, {}
    with (
        clock.interruptible(),
        open_checkpoint(method.checkpoint, "count", [problem]) as checkpoint,
    ):
        if not problem.cells or not problem.fillable:
            return Count(problem, int(problem.fillable), True, clock.elapsed, {"nodes": 0})
        reduced, turns = without_board_rotations(problem)
        candidates = Candidates(reduced)
        if colour_bound(candidates) > budget:
            return Count(problem, 0, True, clock.elapsed, {"nodes": 0})

        def describe(stage: str) -> Progress:
            assert sweeper is not None
            found = turns * sweeper.sweep.count if sweeper.sweep else 0
            return sweeper.with_pace(Progress(stage=f"{found} found, {stage}"))

        def save(after: float = tuning.save_seconds) -> None:
            if checkpoint and sweeper and sweeper.sweep and checkpoint.age >= after:
                checkpoint.save(problem, sweeper.to_json())

        with open_executor(candidates, clock, tuning, method.scheduler) as executor:
            sweeper = Sweeper(
                executor, clock, budget, checkpoint.state(problem) if checkpoint else None
            )
            clock.watch(describe, save)
            try:
                if sweeper.sweep is None:
                    sweeper.prepare(budget, sweeper.guess, counting=True)
                while not sweeper.run():
                    pass
            except ClusterLostError as error:
                trouble["error"] = str(error)
            finally:
                save(0)
    sweep = sweeper.sweep if sweeper else None
    found, nodes = (turns * sweep.count, sweep.nodes) if sweep else (0, 0)
    decided, statistics = sweep is not None and sweep.exhausted, {"nodes": nodes, **trouble}
    plan = None
    if sweep:
        order = [reduced.cells[index] for index in sweep.task.plan.order]
        order = [*set(problem.cells) - set(order), *order]
        weights = [0] * (len(order) - len(reduced.cells)) + list(sweep.task.plan.weights)
        weights = weights if budget else [1] + [0] * (len(order) - 1)
        plan = {"order": order, "weights": weights, "budget": budget}
    return Count(problem, found, decided, clock.elapsed, statistics, clock.interrupted, plan)


def without_board_rotations(problem: Problem) -> tuple[Problem, int]:
    """On a wholly free square board, fix one corner piece and count a quarter.

    Turning the board moves that numbered piece through all four corners, so exactly one filling in
    four has it top left. Its identical copies are other numbers, and stay free.
    """
    puzzle = problem.puzzle
    whole = puzzle.width == puzzle.height > 1 and len(problem.cells) == puzzle.size
    if problem.constraints or not whole:
        return problem, 1
    corner = problem.board.with_placements(problem.cells, [EMPTY] * puzzle.size)
    corner = corner.with_placements([0], [int(problem.options[0][0])])
    return Problem.refill(corner, problem.cells[1:], problem.max_breaks), 4
