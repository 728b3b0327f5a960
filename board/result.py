"""What every method returns, and its saved form."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.public import public
from e2exact.board.runtime.documents import (
    Document,
    check_version,
    integer,
    integers,
    reading_fields,
)
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.stops import Stop

# Version 2 has pins, bans or a target out of reach, and is written only for those.
FORMAT_VERSION = 2

Status = Literal["optimal", "infeasible", "bounded", "unknown"]


@dataclass(frozen=True, repr=False)
class Result:
    """The best board found, and a proven lower bound on the breaks that touch the free cells.

    The status, the breaks and the score are derived from these two, so they cannot disagree with
    them. A result displays itself in Jupyter.

    Attributes:
        status: One of `"optimal"`, `"infeasible"`, `"bounded"` and `"unknown"`; see
            docs/answers.md#results.
        decided: Whether the status is optimal or infeasible.
        board: The best `Board`, or None if none was found.
        score: That board's score, or None.
        board_edges: Its letters for the viewer, or None.
        url: A link that shows it, or None.
        breaks_before: The input's breaks at the free cells, or None if the region was not full.
        breaks: The best board's breaks at the free cells, or None.
        lower_bound: It is proved that no filling has fewer breaks than this.
        bound_rests_on: The outside solver on whose unchecked word that bound rests, or None.
        score_bound: No refill scores more. It is None while other cells are empty, or if there is
            no filling.
        improved: Whether the region was full, and now has fewer breaks.
        cells: The free cells.
        pinned: The cells of the clues that stayed in place.
        problem: The `Problem` that was solved.
        method: The name of the method that ran.
        seconds: The time of solving, without start-up and compilation.
        interrupted: Whether a signal stopped the run.
        statistics: The method's own counters. Its contents are not promised.
        plan: The order and the weights with which the search proved the bound.
        proof: A description of the saved DRAT certificate, or None.

    Methods:
        save: Write the result as JSON, which `verify` reads.
        to_json: Return what `save` writes, as a dictionary.
        from_json: Read such a dictionary. The board is checked and rescored, but the bound is taken
            as stated; `verify` checks it.

    Internal:
        `failure` is the side failure that ended the run, if there was one.
    """

    problem: Problem
    board: Board | None
    lower_bound: int
    method: str
    seconds: float
    interrupted: bool = False
    statistics: Document = field(default_factory=dict)
    plan: Document | None = None
    proof: Document | None = None
    failure: Stop | None = field(default=None, compare=False)
    bound_rests_on: str | None = None

    @property
    def status(self) -> Status:
        if self.board is None:
            return "infeasible" if self.lower_bound > self.problem.ceiling else "unknown"
        return "optimal" if self.lower_bound == self.breaks else "bounded"

    @property
    def decided(self) -> bool:
        return self.status in ("optimal", "infeasible")

    @property
    def cells(self) -> tuple[int, ...]:
        return self.problem.cells

    @property
    def pinned(self) -> tuple[int, ...]:
        return self.problem.pinned

    @property
    def breaks_before(self) -> int | None:
        return self.problem.breaks_before

    @cached_property
    def breaks(self) -> int | None:
        return self.board.breaks_touching(self.cells) if self.board else None

    @property
    def improved(self) -> bool:
        """Whether the region was full, and now has fewer breaks."""
        before, after = self.breaks_before, self.breaks
        return before is not None and after is not None and after < before

    @property
    def score(self) -> int | None:
        return self.board.score if self.board else None

    @property
    def score_bound(self) -> int | None:
        """No refill scores more. None while other cells are empty, or if there is no filling."""
        top = self.problem.top_score
        return None if top is None or not self.problem.fillable else top - self.lower_bound

    @property
    def board_edges(self) -> str | None:
        return self.board.board_edges if self.board else None

    @property
    def url(self) -> str | None:
        """A viewer's link to the best board, or None if there is no board or no such link."""
        return self.board.url if self.board else None

    def to_json(self) -> Document:
        return {
            "format_version": self.problem.format_version,
            **self._findings(),
            "score_bound": self.score_bound,
            "board_edges": self.board_edges,
            **self.problem.to_json(),
            "placements": list(self.board.placements) if self.board else None,
        }

    def own_fields(self) -> Document:
        """The result without its board, for a file that states the board once."""
        filling = list(self.problem.filling_of(self.board)) if self.board else None
        return {**self._findings(), **self.problem.own_fields(), "filling": filling}

    def _findings(self) -> Document:
        caveat = {"bound_rests_on": self.bound_rests_on} if self.bound_rests_on else {}
        return {
            "status": self.status,
            "breaks_before": self.breaks_before,
            "breaks": self.breaks,
            "lower_bound": self.lower_bound,
            **caveat,
            "score": self.score,
            "method": self.method,
            "seconds": self.seconds,
            "interrupted": self.interrupted,
            "statistics": self.statistics,
            "plan": self.plan,
            "proof": self.proof,
        }

    def slimmed(self) -> "Result":
        """This result, after freeing what its own board caches, for one result of many."""
        if self.board and self.board is not self.problem.board:
            _ = self.breaks, self.board.score, self.board.placed
            self.board.drop_arrays()
        return self

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    @classmethod
    def from_json(cls, document: Document) -> "Result":
        """Read a saved result. The board is checked and rescored; the bound is taken as stated."""
        check_version(document, FORMAT_VERSION, "result")
        problem = Problem.from_json(document)
        with reading_fields("result"):
            board = None
            if document["placements"] is not None:
                board = Board(problem.puzzle, integers(document["placements"]))
                if board != problem.apply(problem.filling_of(board)):
                    raise InputError("the result changes a frozen cell", "use an undamaged copy")
            return cls._with_findings(document, problem, board)

    @classmethod
    def from_own_fields(cls, document: Document, before: Board) -> "Result":
        with reading_fields("result"):
            problem, filling = Problem.from_own_fields(document, before), document["filling"]
            board = None if filling is None else problem.apply(integers(filling))
            return cls._with_findings(document, problem, board).slimmed()

    @classmethod
    def _with_findings(cls, document: Document, problem: Problem, board: Board | None) -> "Result":
        return cls(
            problem,
            board,
            integer(document["lower_bound"]),
            str(document["method"]),
            float(document["seconds"]),
            bool(document["interrupted"]),
            dict(document["statistics"]),
            None if document["plan"] is None else dict(document["plan"]),
            None if document["proof"] is None else dict(document["proof"]),
            bound_rests_on=document.get("bound_rests_on"),
        )

    def __repr__(self) -> str:
        word = f" by the word of {self.bound_rests_on}" if self.bound_rests_on else ""
        return (
            f"<Result {self.status}: breaks {self.breaks}, lower bound {self.lower_bound}{word}, "
            f"score {self.score}, {self.method} in {self.seconds:.3g} s>"
        )

    def _repr_svg_(self) -> str:
        from e2exact.board.pictures import result_svg

        return result_svg(self)
