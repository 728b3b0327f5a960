"""A first filling, so that a run which meets its limit still has a board to show."""

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import opposite


def greedy_filling(problem: Problem) -> list[int]:
    """Each cell in turn gets the first piece that breaks least. The problem must be fillable."""
    puzzle, facing, filling = problem.puzzle, problem.fixed.tolist(), []
    options = (4 * np.array(problem.pool, np.int64)[:, None] + np.arange(4)).ravel()
    shown = np.ascontiguousarray(puzzle.sides[options].T, np.uint8)
    rims = puzzle.placement_rims[options].astype(np.int8)
    for cell, links, colours in zip(problem.cells, problem.links.tolist(), facing, strict=True):
        merit = (rims == int(puzzle.cell_rims[cell])) * np.uint8(8)
        for side, colour in enumerate(colours):
            if colour != NONE:
                merit += shown[side] == colour
        best = int(merit.argmax())
        filling.append(int(options[best]))
        rims[best - best % 4 :][:4] = -1
        for side, far in enumerate(links):
            if far != NONE:
                facing[far][opposite(side)] = int(shown[side, best])
    return filling


def fill_greedily(board: Board) -> Board:
    problem = Problem.refill(board, np.flatnonzero(~board.filled).tolist())
    return problem.apply(greedy_filling(problem))
