"""A board that was read with the rim in wrong places, as local searches write them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from e2exact.board.board import Board, Scored
from e2exact.board.puzzle import Ints, Puzzle
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import plural


@dataclass(frozen=True, eq=False)
class Lying(Scored):
    """Placements as they lie, legal or not. The pieces must exist."""

    puzzle: Puzzle
    placements: Ints

    @cached_property
    def faults(self) -> list[int]:
        """The cells where the rim faces inward, or a colour outward."""
        wrong = self.puzzle.placement_rims[self.placements] != self.puzzle.cell_rims
        return list(np.flatnonzero(wrong & self.filled).tolist())

    def __str__(self) -> str:
        places = ", ".join(str(divmod(cell, self.puzzle.width)) for cell in self.faults[:6])
        return (
            f"it scores {self.score}/{self.puzzle.max_score} as it lies, with the rim misplaced in "
            f"{plural(len(self.faults), 'cell')}: {places}{', ...' * (len(self.faults) > 6)}"
        )


@dataclass(frozen=True, repr=False)
class LiftedBoard(Board):
    """The legal board that is left when the faulty pieces of `lying` are lifted."""

    lying: Lying
    first_fault: str

    def with_placements(self, cells: Iterable[int], placements: Iterable[int]) -> Board:
        return Board(self.puzzle, self.placements).with_placements(cells, placements)

    @property
    def refusal(self) -> InputError:
        cure = f"{self.lying}; `improve` lifts those pieces and refills"
        return InputError(self.first_fault, cure)


def as_it_lies(board: Board) -> Board | Lying:
    return board.lying if isinstance(board, LiftedBoard) else board


def faults_of(board: Board) -> list[int]:
    return board.lying.faults if isinstance(board, LiftedBoard) else []
