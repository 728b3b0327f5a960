"""What all builders do: start from the clues, make attempts, and hand the best to the prover."""

import math
from dataclasses import replace

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.puzzle import OUTSIDE, opposite
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.builders.attempts import Attempts, Builder
from e2exact.builders.built import Built
from e2exact.builders.finish import Finish
from e2exact.instances import Source, load_board
from e2exact.regions import SMALL_BOARD_CELLS

DEFAULT_SECONDS = 45.0
_FINALISTS = 3
# The prover takes on a small board as a whole, so a builder only gives it a start.
_SMALL_BOARD_SHARE, _CELLS_PER_ATTEMPT = 0.4, 12


def starting_board(puzzle: Source, clues: str) -> Board:
    """The clues alone. Of a board, nothing else is kept."""
    given = load_board(puzzle)
    pinned = pin_clues(given).puzzle if clues == "keep" else given.puzzle
    return pin_clues(Board.empty(pinned), clues)


def build(start: Board, builder: Builder, limits: Limits | None, *, finish: bool = True) -> Built:
    """Fill the empty cells of `start`. However short the limits, the board is full and legal."""
    if not Problem.refill(start, range(start.puzzle.size)).fillable:
        raise InputError(
            "no board of these pieces has its rim outward; check the size, and the numbers of "
            "corner, side and inner pieces"
        )
    limits = limits or Limits()
    if limits.time_limit is None and limits.node_limit is None:
        limits = replace(limits, time_limit=DEFAULT_SECONDS)
    if not finish:
        builder = replace(builder, share=1.0)
    elif start.puzzle.size <= SMALL_BOARD_CELLS:
        most = min(builder.most_attempts, 1 + start.puzzle.size // _CELLS_PER_ATTEMPT)
        builder = replace(builder, most_attempts=most, share=_SMALL_BOARD_SHARE)
    clock, nodes = Clock(limits), limits.node_limit
    with clock.interruptible(), clock.paused():
        _ = start.score  # compiles the scorer

    attempts = Attempts(builder, clock, nodes)
    finalists: list[Board] = []
    with clock.interruptible():
        for board in () if start.filled.all() else attempts.boards():
            distinct = dict.fromkeys([*finalists, fill_greedily(board)])
            finalists = sorted(distinct, key=lambda board: board.breaks)[:_FINALISTS]
    finalists = finalists or [fill_greedily(start)]
    statistics = {**attempts.counters, "building_seconds": clock.elapsed}

    # The last attempt may overrun, and must not take the finish's share.
    left = nodes and nodes - min(attempts.counters["nodes"], math.ceil(builder.share * nodes))
    finisher = Finish(finalists, clock, left)
    if finish:
        with clock.interruptible():
            finisher.run()
    return Built(
        start,
        finisher.board,
        finalists[0].score,
        finisher.proved,
        builder.name,
        clock.elapsed,
        clock.interrupted,
        {**statistics, **finisher.counters},
    )


def fill_greedily(board: Board) -> Board:
    """Give each empty cell in turn the first piece that breaks least there."""
    puzzle = board.puzzle
    placements = list(board.placements)
    options = (4 * np.array(board.unplaced_pieces, np.int64)[:, None] + np.arange(4)).ravel()
    shown = np.ascontiguousarray(puzzle.sides[options].T, np.uint8)
    rims = puzzle.placement_rims[options].astype(np.int8)
    for cell in np.flatnonzero(~board.filled).tolist():
        merit = (rims == int(puzzle.cell_rims[cell])) * np.uint8(8)
        for side, other in enumerate(puzzle.neighbours[cell].tolist()):
            if other != OUTSIDE and placements[other] != EMPTY:
                merit += shown[side] == int(puzzle.sides[placements[other], opposite(side)])
        best = int(merit.argmax())
        placements[cell] = options[best]
        rims[best - best % 4 :][:4] = -1
    return Board(puzzle, tuple(placements))
