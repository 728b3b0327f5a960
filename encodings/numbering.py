"""Which variables of a model say where the pieces lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from e2exact.board.constraints import check_numbers
from e2exact.board.puzzle import SIDE_NAMES, Clue
from e2exact.board.runtime.errors import InputError
from e2exact.encodings.breakable import option_index
from e2exact.encodings.cnf import Cnf
from e2exact.encodings.files.maps import Map
from e2exact.encodings.linear import placement_name

Variable = int | str
COLUMNS = ("variable", "row", "column", "piece", "rotation")


@dataclass(frozen=True)
class Numbering:
    """Pieces count from 1 here. A CNF's variables are numbers, and a linear model's are names."""

    source: Map

    @cached_property
    def _cnf(self) -> Cnf:
        return self.source.cnf()

    @property
    def by_piece(self) -> bool:
        """Whether a variable says which piece, and others say which colours, as in heule."""
        return self.source.encoding is not None and self.source.encoding.name == "heule"

    def literals(self, row: int, column: int, piece: int, rotation: int | None) -> list[Variable]:
        """The variables that are all true exactly if the piece lies there like this."""
        problem, puzzle = self.source.problem, self.source.problem.puzzle
        cell = row * puzzle.width + column
        if not 0 <= column < puzzle.width or cell not in problem.cells:
            raise InputError(
                f"row {row}, column {column} is no free cell", "name one of the region"
            )
        check_numbers(puzzle, Clue(cell, piece - 1, rotation or 0))
        if rotation is None and not self.by_piece:
            raise InputError("this encoding has a variable for each rotation", "name one")
        turns = range(4) if rotation is None else [rotation]
        fitting = [p for r in turns if puzzle.fits(cell, p := 4 * (piece - 1) + r)]
        if piece - 1 not in problem.pool or not fitting:
            raise InputError(
                f"piece {piece} has no variable there, since it is not on offer or does not keep "
                "the rim outward",
                "see the table that variables= writes",
            )
        index = problem.cells.index(cell)
        found = self._witness(index, option_index(problem, index, fitting[0]))
        return [variable for variable in found[: 1 if rotation is None else None] if variable]

    def _witness(self, index: int, option: int) -> list[Variable]:
        problem = self.source.problem
        if self.source.encoding:
            return list(self._cnf.witnesses[index][option].tolist())
        return [placement_name(problem.cells[index], int(problem.options[index][option]))]

    def lines(self) -> Iterator[str]:
        """A CSV table. For heule, a line has either a piece, or a side and a colour."""
        problem = self.source.problem
        yield ",".join([*COLUMNS, *("side", "colour") * self.by_piece]) + "\n"
        for index, cell in enumerate(problem.cells):
            place = ",".join(map(str, divmod(cell, problem.puzzle.width)))
            pieces, colours = [], set()
            for option, placement in enumerate(problem.options[index].tolist()):
                (first, *shown), (piece, rotation) = (
                    self._witness(index, option),
                    divmod(placement, 4),
                )
                pieces.append(
                    f"{first},{place},{piece + 1},{',,' if self.by_piece else rotation}\n"
                )
                look = problem.puzzle.sides[placement].tolist()
                colours |= {(side, look[side], v) for side, v in enumerate(shown) if v}
            yield from dict.fromkeys(pieces)
            yield from (f"{v},{place},,,{SIDE_NAMES[side]},{c}\n" for side, c, v in sorted(colours))
