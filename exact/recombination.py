"""`recombine`: the best board that takes each cell's placement from one of the given boards."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Unpack

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues
from e2exact.board.public import LimitFields, public
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, SoundnessError, warn
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.board.runtime.wording import plural
from e2exact.encodings.mixture import is_mixture, mixture_model
from e2exact.instances import Source, load_boards
from e2exact.instances.formats.json_files import write_site_board
from e2exact.instances.several import each_source, on_one_puzzle
from e2exact.solvers.child import ChildLostError, Send, listen


@dataclass(frozen=True)
class Recombination:
    """The answer of `recombine`: the best mixture found, and a proven bound on any mixture.

    Attributes:
        status: It is `"optimal"` if the score meets the bound, and otherwise `"bounded"`.
        board: The best mixture found.
        score: That board's score.
        board_edges: Its letters for the viewer, or None past 25 colours.
        score_before: The score of the best parent.
        upper_bound: No mixture scores more.
        parents: The boards that were mixed.
        solver: The name of the MIP solver.
        seconds: The time of solving.
        interrupted: Whether a signal stopped the run.

    Methods:
        save: Write the answer as JSON, which also serves as a board.
        to_json: Return what `save` writes, as a dictionary.
    """

    board: Board
    parents: tuple[Board, ...]
    upper_bound: int
    solver: str
    seconds: float
    interrupted: bool = False

    @property
    def status(self) -> Literal["optimal", "bounded"]:
        return "optimal" if self.score == self.upper_bound else "bounded"

    @property
    def score(self) -> int:
        return self.board.score

    @property
    def score_before(self) -> int:
        """The score of the best parent."""
        return max(parent.score for parent in self.parents)

    @property
    def board_edges(self) -> str | None:
        return self.board.board_edges

    def to_json(self) -> Document:
        """A board document with more fields, so that it serves as a board too."""
        return {
            **json.loads(write_site_board(self.board)),
            "status": self.status,
            "score_before": self.score_before,
            "upper_bound": self.upper_bound,
            "method": "mip",
            "solver": self.solver,
            "seconds": self.seconds,
            "interrupted": self.interrupted,
            "parents": [list(parent.placements) for parent in self.parents],
        }

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    def __str__(self) -> str:
        boards = plural(len(self.parents), "board")
        score = f"{self.score}/{self.board.max_score}"
        conditions = f"with {describe_clues(self.board)}"
        given = f"The best board given scores {self.score_before}."
        if self.status == "optimal":
            verdict = f"Proved optimal: the best mixture of {boards} scores {score}"
        else:
            verdict = (
                f"Not proved: the best mixture of {boards} found so far scores {score}, "
                f"and none scores over {self.upper_bound}"
            )
        return f"{verdict}, {conditions}. {given}"


@public
def recombine(
    boards: Source | Iterable[Source],
    *,
    solver: str | None = None,
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> Recombination:
    """Find the best mixture of several boards of one puzzle, using each piece once.

    The answer is in the first board's colours, and pins the clues that all the boards share.
    `solver` is `"scip"` (the default), `"highs"` or `"cbc"`. See docs/recombine.md.
    """
    loaded = [board for source in each_source(boards) for board in load_boards(source)]
    if not loaded:
        raise InputError("there is no board to recombine", "name two or more")
    return best_mixture(on_one_puzzle(loaded), solver, Clock(limits))


def best_mixture(parents: Sequence[Board], solver: str | None, clock: Clock) -> Recombination:
    with clock.paused():
        from e2exact.solvers.programs import mip_solver

        name, puzzle = mip_solver(solver), parents[0].puzzle
        best, upper_bound = max(parents, key=lambda board: board.score), puzzle.max_score

    def hear(message: Any) -> None:
        nonlocal best, upper_bound
        if message:
            placements, unmatched = message
            board = Board(puzzle, placements) if placements else best
            if not is_mixture(board, parents):
                raise SoundnessError(f"{name} gave a board that is no mixture")
            best = max(best, board, key=lambda board: board.score)
            upper_bound = puzzle.max_score - unmatched
        clock.report(Progress(stage="looking for the best mixture", score=best.score))

    if best.score < upper_bound and not clock.expired:
        try:
            listen(
                _mix, (parents, best, name, clock.what_is_left()), clock, hear, grace_period=True
            )
        except ChildLostError as error:
            warn(str(error))
    if best.score > upper_bound:
        raise SoundnessError(f"{name} claimed {upper_bound} at most, but a board has {best.score}")
    return Recombination(best, tuple(parents), upper_bound, name, clock.elapsed, clock.interrupted)


def _mix(send: Send, parents: Sequence[Board], start: Board, name: str, limits: Limits) -> None:
    from e2exact.solvers.programs import minimise

    clock = Clock(limits)
    mixture = mixture_model(parents)
    outcome = minimise(mixture.program, name, clock, mixture.values(start))
    found = None if outcome.values is None else mixture.placements(outcome.values)
    send((found, outcome.lower_bound))
