"""The selectors and fillers from which a repair draws its moves."""

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import NONE, Problem
from e2exact.regions import cells_near_some_breaks, heaviest_band
from e2exact.search.refill import Refill

_SCALE = 2**20  # a break, in the solver's whole numbers


def select(name: str, board: Board, count: int, rng: np.random.Generator) -> list[int]:
    """Up to so many cells of a board that has breaks, the most wanted first."""
    puzzle = board.puzzle
    rows, columns = np.divmod(np.arange(puzzle.size), puzzle.width)
    if name == "near":
        return cells_near_some_breaks(board, range(puzzle.size), count, rng)
    if name == "band":
        depth = max(1, count // max(puzzle.height, puzzle.width))
        return list(heaviest_band(board, depth).select(puzzle))
    rings = np.min([rows, columns, puzzle.height - 1 - rows, puzzle.width - 1 - columns], axis=0)
    wanted = {
        "random": 0,
        "broken": board.broken.sum(axis=1),
        "ring": rings == rng.choice(rings),
        "chessboard": (rows + columns) % 2 == rng.integers(2),
    }[name]
    cells: list[int] = np.argsort(rng.random(puzzle.size) - wanted)[:count].tolist()
    return cells


def apart(board: Board, cells: list[int]) -> list[int]:
    """Each of these cells that touches none taken before it."""
    taken: list[int] = []
    touched: set[int] = set()
    for cell in cells:
        if cell not in touched:
            taken.append(cell)
            touched.update(board.puzzle.neighbours[cell].tolist())
    return taken


def fill_by_assignment(
    problem: Problem, rng: np.random.Generator, *, moving: bool = False
) -> Refill:
    """The Hungarian refill: a random one of the best fillings of cells no two of which touch.

    A piece's breaks in one such cell depend on no other, so this is an assignment problem. With
    `moving`, as few pieces as possible stay where they are.
    """
    from ortools.graph.python.linear_sum_assignment import SimpleLinearSumAssignment

    puzzle, count = problem.puzzle, len(problem.cells)
    options = 4 * np.array(problem.pool)[:, None] + np.arange(4)
    facing = problem.fixed[:, None, None]
    breaks = ((puzzle.sides[options] != facing) & (facing != NONE)).sum(axis=3)
    # The noise of a whole filling stays below one break.
    costs = _SCALE * breaks + rng.integers(_SCALE // count, size=breaks.shape)
    if moving:
        lying = np.array(problem.filling_of(problem.board))[:, None, None] // 4 == options // 4
        costs += 5 * count * _SCALE * lying
    fits = puzzle.placement_rims[options] == puzzle.cell_rims[list(problem.cells), None, None]
    turns = np.where(fits, costs, np.inf).argmin(axis=2)
    holes, pieces = np.nonzero(fits.any(axis=2))
    solver = SimpleLinearSumAssignment()
    solver.add_arcs_with_cost(holes, pieces, costs[holes, pieces, turns[holes, pieces]])
    if solver.solve() != solver.OPTIMAL:
        return Refill(None, breaks.size)
    mates = [solver.right_mate(hole) for hole in range(count)]
    filling = options[mates, turns[np.arange(count), mates]]
    return Refill(problem.apply(filling.tolist()), breaks.size, not moving)
