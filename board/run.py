"""One method at work on one problem: the only road from a solver's claims to a result."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.result import Result
from e2exact.board.runtime.arguments import read_fields
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.stops import with_failure


@dataclass(frozen=True)
class Method:
    """A method of solving, with the settings that only some methods take.

    Attributes:
        name: One of the names in docs/proofs.md#methods.
        solver: The back end of `sat`, `maxsat` or `mip`. The first two also take the path of an
            outside program; see docs/bench.md#proving-with-an-outside-solver.
        encoding: The CNF encoding of `sat` or `maxsat`.
        checkpoint: A file in which the search saves its progress, and from which it resumes; see
            docs/long-runs.md.
        scheduler: The address of a Dask cluster to search on, or `"local"` to start one.
    """

    name: str = "auto"
    solver: str | None = None
    encoding: str | None = None
    checkpoint: FilePath | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        read_fields(self)


class Run:
    """A method `offer`s fillings and `prove`s bounds until the run's `clock` has expired.

    The run starts from the board as it stands. Whenever the method stops, for whatever reason,
    `result()` is valid. The clock is a part of the job's, with a node limit of its own, and stops
    when the bounds meet; with `stop_when_improved`, at the first better filling; and once it has
    a board and a lower bound of `enough`. Thread-safe.
    """

    def __init__(
        self,
        problem: Problem,
        method: Method,
        clock: Clock,
        *,
        stop_when_improved: bool = False,
        enough: float = math.inf,
    ) -> None:
        self.problem = problem
        self.method = method
        self.clock = clock.afresh()
        self.statistics: Document = {}
        self.plan: Document | None = None
        self.lower_bound = 0
        self.bound_rests_on: str | None = None
        self._good_enough = (problem.breaks_before or 0) - 1 if stop_when_improved else -1
        self._enough = enough
        self._lock = threading.Lock()
        # One attribute, so that Ctrl-C cannot part a board from its breaks.
        self._best: tuple[Board | None, int] = (None, problem.ceiling + 1)
        self.prove(0 if problem.fillable else problem.seam_count + 1)
        if problem.standing is not None:
            self.offer(problem.standing)

    @property
    def board(self) -> Board | None:
        return self._best[0]

    @property
    def upper_bound(self) -> int:
        """The best board's breaks; without one, the ceiling plus one. Only fewer is news."""
        return self._best[1]

    @property
    def settled(self) -> bool:
        board, breaks = self._best
        content = breaks <= self._good_enough or self.lower_bound >= self._enough
        return breaks <= self.lower_bound or (board is not None and content)

    def offer(self, filling: Sequence[int] | Ints) -> int:
        """Check and rescore a filling, keep it if it is the best so far, and return its breaks."""
        return self.take(filling)[1]

    def take(self, filling: Sequence[int] | Ints) -> tuple[Board, int]:
        """`offer`, for a caller that needs the checked board too."""
        try:
            board = self.problem.apply(filling)
        except InputError as error:
            raise SoundnessError(f"{self.method.name} gave an illegal board: {error}") from error
        breaks = board.breaks_touching(self.problem.cells)
        with self._lock:
            if breaks < self.upper_bound:
                self._check(self.lower_bound, breaks)
                self._best = board, breaks
        if self.settled:
            self.clock.stop()
        return board, breaks

    def prove(self, lower_bound: int) -> None:
        """Record a finished proof that no acceptable filling has fewer breaks than this."""
        with self._lock:
            if self.board is not None:
                self._check(lower_bound, self.upper_bound)
            # A method that assumes the ceiling has proved nothing beyond it.
            self.lower_bound = max(self.lower_bound, min(lower_bound, self.problem.ceiling + 1))
        if self.settled:
            self.clock.stop()

    def _check(self, lower_bound: int, breaks: int) -> None:
        if lower_bound > breaks:
            raise SoundnessError(
                f"{self.method.name} claimed at least {lower_bound} breaks, "
                f"but a checked board has {breaks}"
            )

    def progress(self, stage: str) -> Progress:
        board, breaks = self._best
        return Progress(
            stage=stage,
            lower_bound=self.lower_bound,
            breaks=breaks if board else None,
            score=board.score if board else None,
        )

    def result(self) -> Result:
        return Result(
            self.problem,
            self.board,
            self.lower_bound,
            self.method.name,
            self.clock.elapsed,
            self.clock.interrupted,
            with_failure(self.statistics, self.clock.failure),
            self.plan,
            failure=self.clock.failure,
            bound_rests_on=self.bound_rests_on,
        )
