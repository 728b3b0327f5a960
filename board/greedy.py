"""A first filling, so that a run which meets its limit still has a board to show."""

import numpy as np

from e2exact.board.board import Board
from e2exact.board.constraints import match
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
    return mended(problem, filling)


def mended(problem: Problem, filling: list[int]) -> list[int]:
    """The filling, after the few exchanges that the pins and bans need."""
    if problem.broken_at(filling) is None:
        return filling
    cells, pieces_for = range(len(filling)), problem.pieces_for
    held = {cell: p // 4 for cell, p in enumerate(filling) if p // 4 in pieces_for(cell)}
    match(cells, pieces_for, held)
    for cell in cells:
        ways = [p for p in problem.allowed(cell).tolist() if p // 4 == held[cell]]
        filling[cell] = filling[cell] if filling[cell] in ways else ways[0]
    return filling


def fill_greedily(board: Board) -> Board:
    problem = Problem.refill(board, np.flatnonzero(~board.filled).tolist())
    return problem.apply(greedy_filling(problem))
