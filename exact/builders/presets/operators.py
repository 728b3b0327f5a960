"""The moves of a repair. A *selector* chooses cells to lift, and a *filler* fills them again."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.problem import NONE, Problem
from e2exact.regions import cells_near_some_breaks, heaviest_band
from e2exact.search.refill import Refill

# The assignment solver takes whole numbers. A break costs this, which leaves room for noise.
_BREAK_COST = 2**20


def select(name: str, board: Board, count: int, rng: np.random.Generator) -> list[int]:
    """Choose up to `count` cells of a board that has breaks, the most wanted first."""
    puzzle = board.puzzle
    if name == "near":
        return cells_near_some_breaks(board, range(puzzle.size), count, rng)
    if name == "band":
        depth = max(1, count // max(puzzle.height, puzzle.width))
        return list(heaviest_band(board, depth).select(puzzle))
    rows, columns = np.divmod(np.arange(puzzle.size), puzzle.width)
    ring_of = np.min([rows, columns, puzzle.height - 1 - rows, puzzle.width - 1 - columns], axis=0)
    ring, chessboard_colour = rng.choice(ring_of), rng.integers(2)
    priorities = {
        "random": np.zeros(puzzle.size),
        "broken": board.broken.sum(axis=1),
        "ring": ring_of == ring,
        "chessboard": (rows + columns) % 2 == chessboard_colour,
    }
    return highest_first(priorities[name], rng)[:count]


def highest_first(priorities: NDArray[np.number], rng: np.random.Generator) -> list[int]:
    """Sort the cells by their priorities, which are whole numbers, and shuffle those that tie."""
    cells: list[int] = np.argsort(rng.random(len(priorities)) - priorities).tolist()
    return cells


def apart(board: Board, cells: list[int]) -> list[int]:
    """Take each of these cells that touches none taken before it."""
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
    """The Hungarian refill: find a random one of the best fillings of cells that do not touch.

    A piece's breaks in one such cell depend on no other, so this is an assignment problem. With
    `moving`, as few pieces as possible stay where they are.
    """
    from ortools.graph.python.linear_sum_assignment import SimpleLinearSumAssignment

    puzzle, count = problem.puzzle, len(problem.cells)
    pool = np.array(problem.pool)
    placements = 4 * pool[:, None] + np.arange(4)
    # `breaks`, `costs` and `fits` are indexed by [cell, piece, rotation].
    facing = problem.fixed[:, None, None]
    breaks = ((puzzle.sides[placements] != facing) & (facing != NONE)).sum(axis=3)
    # The noise of a whole filling stays below one break.
    costs = _BREAK_COST * breaks + rng.integers(_BREAK_COST // count, size=breaks.shape)
    if moving:
        present = np.array(problem.filling_of(problem.board)) // 4
        # Staying costs more than the four breaks and the noise of every cell together.
        costs[present[:, None] == pool] += 5 * count * _BREAK_COST
    fits = puzzle.placement_rims[placements] == puzzle.cell_rims[list(problem.cells), None, None]
    best_rotation = np.where(fits, costs, np.inf).argmin(axis=2)

    cells, pieces = np.nonzero(fits.any(axis=2))
    solver = SimpleLinearSumAssignment()
    solver.add_arcs_with_cost(cells, pieces, costs[cells, pieces, best_rotation[cells, pieces]])
    if solver.solve() != solver.OPTIMAL:
        return Refill(None, breaks.size)
    chosen = [solver.right_mate(cell) for cell in range(count)]
    filling = placements[chosen, best_rotation[np.arange(count), chosen]]
    return Refill(problem.apply(filling.tolist()), breaks.size, finished=not moving)
