"""The best refill of a band, or of any other region."""

import math

import numpy as np

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.limits import Limits
from e2exact.instances import Source, load_board
from e2exact.methods import solve_problem
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.orders import log_tree_size, ranked_orders, tree_size_model

_AFFORDABLE_NODES = 1e9


def band(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = None,
    method: str | Method = "auto",
    limits: Limits | None = None,
) -> Result:
    """Refill the region with the fewest breaks, and prove that no refill has fewer.

    Without a region, take the band where the breaks are. With `max_breaks`, the result is
    `infeasible` if every refill has more.
    """
    problem = band_problem(board, region, clues=clues, max_breaks=max_breaks)
    return solve_problem(problem, method=method, limits=limits)


def band_problem(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    max_breaks: int | None = None,
) -> Problem:
    """The problem that `band` solves, for `solve_problem` or `estimate`."""
    pinned = pin_clues(load_board(board), clues)
    return Problem.refill(pinned, (region or choose_band(pinned)).select(pinned.puzzle), max_breaks)


def choose_band(board: Board) -> Region:
    """The thinnest band that holds every empty cell; on a full board, the one that touches most
    breaks among those that look provable in seconds."""
    puzzle = board.puzzle
    defects = np.flatnonzero(
        ~board.filled if board.placed < puzzle.size else board.broken.any(axis=1)
    )
    if not len(defects):
        return Region(top=1)
    rows, columns = (axis.tolist() for axis in np.divmod(defects, puzzle.width))
    families = [
        [Region(top=depth) for depth in range(1, max(rows) + 2)],
        [Region(bottom=depth) for depth in range(1, puzzle.height - min(rows) + 1)],
        [Region(left=depth) for depth in range(1, max(columns) + 2)],
        [Region(right=depth) for depth in range(1, puzzle.width - min(columns) + 1)],
        [Region(rows=(min(rows), last)) for last in range(min(rows), max(rows) + 1)],
    ]
    if board.placed < puzzle.size:
        return min((family[-1] for family in families), key=lambda r: len(r.select(puzzle)))
    choices = []
    for family in families:
        for region in family:
            problem = Problem.refill(board, region.select(puzzle))
            if region != family[0] and not _affordable(problem):
                break
            choices.append((-board.breaks_touching(problem.cells), len(problem.cells), region))
    return min(choices, key=lambda choice: choice[:2])[2]


def _affordable(problem: Problem) -> bool:
    if len(problem.cells) > 256:
        return False
    if not problem.breaks_before:
        return True
    candidates, budget = Candidates(problem), problem.breaks_before - 1
    model = tree_size_model(candidates)
    order = ranked_orders(candidates, model, budget)[0]
    return log_tree_size(model, order, budget) < math.log(_AFFORDABLE_NODES)
