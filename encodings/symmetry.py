"""Symmetry breaking: of the boards that are turns of each other, keep one."""

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.runtime.errors import InputError


def anchor(problem: Problem) -> list[tuple[int, int]]:
    """Pairs of (free cell, option) of which one may be assumed, up to turning the whole board.

    Some turn takes the first corner piece to the top left corner of a square board or a single row
    or column, and to one of the two top corners of any other. Turning keeps the breaks if nothing
    is frozen.
    """
    puzzle = problem.puzzle
    if len(problem.cells) < puzzle.size:
        raise InputError(
            "a clue or a frozen cell leaves no symmetry to break",
            "drop --break-symmetry, or encode the whole board with --clues none",
        )
    if problem.constraints:
        raise InputError("a pin or a ban leaves no symmetry to break", "drop --break-symmetry")
    oblong = 1 < min(puzzle.width, puzzle.height) < max(puzzle.width, puzzle.height)
    corners = [0, puzzle.width - 1] if oblong else [0]
    first = problem.options[0][:1] // 4
    return [
        (cell, int(option))
        for cell in corners
        for option in np.flatnonzero(np.isin(problem.options[cell] // 4, first))
    ]
