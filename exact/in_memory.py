"""`model`: a problem's CNF in memory, to add clauses to and to decode from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Unpack

from pysat.formula import CNF

from e2exact.board.board import Board
from e2exact.board.constraints import Ban, check_numbers
from e2exact.board.problem import Problem
from e2exact.board.public import RegionFields, public
from e2exact.board.puzzle import Clue
from e2exact.board.region import Region
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.encodings.cnf import Cnf, Encoding, build_cnf
from e2exact.exporting import describe_filling, problem_to_encode
from e2exact.instances import Source

# As a list of Python's, a clause takes over 100 bytes.
MAX_CLAUSES = 20_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The answer of `model`: a formula for PySAT, and the way from its models back to boards.

    Attributes:
        cnf: The formula, as a `pysat.formula.CNF`. You may add clauses to it, and variables of
            your own above its `nv`.
        problem: The `Problem` that it states, with its budget of breaks.
        encoding: Its `Encoding`.

    Methods:
        literals: Return the literals that put this piece there, in any rotation or in the given
            one. One of them is true exactly if the piece lies like that, and an impossible
            placement has none. Pieces count from 1. In heule, leave the rotation out.
        decode: Return the checked `Board` of a solver's model.
        blocking_clause: Return the clause that rules out this board, and no other.
    """

    cnf: CNF
    problem: Problem
    encoding: Encoding
    _built: Cnf = field(kw_only=True)

    @public
    def literals(self, row: int, column: int, piece: int, rotation: int | None = None) -> list[int]:
        """One of these is true exactly if the piece, counted from 1, lies there like this."""
        problem, puzzle = self.problem, self.problem.puzzle
        if not (0 <= row < puzzle.height and 0 <= column < puzzle.width):
            raise InputError(
                f"row {row}, column {column} is off the board",
                f"stay within rows 0-{puzzle.height - 1} and columns 0-{puzzle.width - 1}",
            )
        cell = row * puzzle.width + column
        check_numbers(puzzle, Clue(cell, piece - 1, rotation or 0))
        if rotation is not None and self.encoding.name == "heule":
            raise InputError("heule has no literal for a rotation", "leave it out, or use seam")
        # Rotations in which the piece looks the same share the variable of the first.
        period = puzzle.distinct_rotations(piece - 1)

        def is_meant(placement: int) -> bool:
            same_look = rotation is None or (placement % 4 - rotation) % period == 0
            return placement // 4 == piece - 1 and same_look

        if cell not in problem.cells:
            if is_meant(problem.board.placements[cell]):
                # An empty list would call this placement impossible.
                raise InputError(
                    f"piece {piece} is frozen at {puzzle.where(cell)}, so it needs no literal",
                    "ask about the free cells",
                )
            return []
        index = problem.cells.index(cell)
        meant = [placement for placement in problem.allowed(index).tolist() if is_meant(placement)]
        witnesses = self._built.witnesses[index][problem.options[index].searchsorted(meant)]
        return list(dict.fromkeys(witnesses[:, 0].tolist()))

    @public
    def decode(self, literals: Iterable[int]) -> Board:
        """Check a solver's model against the clauses that `model` made, and return its board."""
        formula, problem = self._built.formula, self.problem
        truth = formula.truth([literal for literal in literals if 0 < literal <= formula.variables])
        if not formula.holds(truth):
            raise InputError(
                "these literals do not satisfy the formula", "give a solver's whole model of it"
            )
        board = problem.apply(self._built.filling(truth))
        if board.breaks_touching(problem.cells) > problem.ceiling:
            raise SoundnessError("a model of the formula has more breaks than its budget")
        return board

    @public
    def blocking_clause(self, board: Board) -> list[int]:
        """Return the clause that rules out this filling of the free cells."""
        filling = self.problem.filling_of(board) if board.puzzle == self.problem.puzzle else None
        if filling is None or self.problem.apply(filling) != board:
            raise InputError("this board is no filling of the problem", "give one from decode")
        return [-literal for literal in self._built.literals(filling)]

    def __repr__(self) -> str:
        size = f"{self.cnf.nv:,} variables, {len(self.cnf.clauses):,} clauses"
        return f"<Model of a {describe_filling(self.problem)}: {self.encoding.name}, {size}>"


@public
def model(
    puzzle: Source | Problem,
    region: Region | None = None,
    *,
    clues: str = "keep",
    encoding: str | Encoding = "seam",
    max_breaks: int | None = None,
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    break_symmetry: bool = False,
    **fields: Unpack[RegionFields],
) -> Model:
    """Make the CNF that `encode` would write, in memory, for the solvers of PySAT.

    Args:
        puzzle: A source, or a `Problem`, which brings its own region, clues and budget.
        encoding: A name or an `Encoding`.
        max_breaks: The most breaks that a filling may have. The default is the problem's budget,
            or else 0.
        break_symmetry: Keep only one of the turns of a whole board without clues.
    """
    chosen = encoding if isinstance(encoding, Encoding) else Encoding(encoding)
    problem = problem_to_encode(puzzle, region, clues).constrained(pins, bans)
    budget = problem.max_breaks if max_breaks is None else max_breaks
    problem = replace(problem, max_breaks=budget or 0)
    built = build_cnf(problem, chosen, break_symmetry=break_symmetry)
    if (clauses := built.formula.count()) > MAX_CLAUSES:
        raise InputError(
            f"a formula of {clauses:,} clauses is too large to hold in memory",
            "choose a smaller encoding or region, or write it with encode",
        )
    cnf = CNF()
    cnf.nv, cnf.clauses = built.formula.variables, list(built.formula.clauses())
    return Model(cnf, problem, chosen, _built=built)
