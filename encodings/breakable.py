"""The seams of a problem that can break, in the order that every model numbers them."""

from typing import NamedTuple

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import EAST, NORTH, SOUTH, WEST, Ints
from e2exact.board.runtime.errors import InputError

MAX_PLACEMENTS = 10_000_000


class Seam(NamedTuple):
    """A side of the free cell `near`. It faces the free cell `far`, or else a frozen `colour`.

    Cells are given by their index in the problem's `cells`. The field not in use is NONE.
    """

    near: int
    side: int
    far: int
    colour: int


def seams_of(problem: Problem) -> list[Seam]:
    """Column by column if the free cells span more columns than rows, else row by row.

    So seams that are close in the list are close on the board, which suits a counter of breaks.
    """
    places = [divmod(cell, problem.puzzle.width) for cell in problem.cells]
    order = list(range(len(places)))
    if len({column for _, column in places}) > len({row for row, _ in places}):
        order.sort(key=lambda index: places[index][::-1])
    links, fixed = problem.links.tolist(), problem.fixed.tolist()
    return [
        Seam(near, side, links[near][side], fixed[near][side])
        for near in order
        for side in (NORTH, WEST, SOUTH, EAST)
        if fixed[near][side] != NONE or (links[near][side] != NONE and side in (NORTH, WEST))
    ]


def shown(problem: Problem, index: int, side: int) -> Ints:
    """The colour that each option of a free cell shows on this side."""
    colours: Ints = problem.puzzle.sides[problem.options[index], side]
    return colours


def option_index(problem: Problem, index: int, placement: int) -> int:
    """Which option of a free cell looks like this placement of the same piece."""
    piece, rotation = divmod(int(placement), 4)
    first_alike = 4 * piece + rotation % problem.puzzle.distinct_rotations(piece)
    return int(problem.options[index].searchsorted(first_alike))


def check_model_size(problem: Problem) -> None:
    placements = sum(map(len, problem.options))
    if placements > MAX_PLACEMENTS:
        raise InputError(
            f"a model of {placements:,} placements is past the limit of {MAX_PLACEMENTS:,}",
            "name a smaller region",
        )
