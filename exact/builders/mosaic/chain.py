"""The band chain: overlapping two-row bands, each filled by a beam over its columns."""

import math
from dataclasses import replace

import numpy as np

from e2exact.board.board import Board
from e2exact.builders.beams import fill_by_beam
from e2exact.builders.builder import Attempt


def chain_bands(start: Board, attempt: Attempt) -> None:
    puzzle, clock, bookmark = start.puzzle, attempt.clock, attempt.bookmark
    grid = np.arange(puzzle.size).reshape(puzzle.height, puzzle.width)
    bands = max(1, puzzle.height - 1)
    rngs = attempt.rng.spawn(bands)
    first, board = _resume(start, attempt)
    for row in range(first, bands):
        if clock.expired:
            break
        if bookmark and (row > first or not bookmark.context):
            bookmark.context = {"row": row, "board": list(board.placements), "nodes": clock.nodes}
        # The last band's lower row is solved again, as this band's upper row.
        cells = grid[row : row + 2].T.ravel()
        seconds = None if math.isinf(clock.remaining) else clock.remaining / (bands - row)
        part = clock.counting_apart(max(1, clock.nodes_left // (bands - row)), seconds)
        band = replace(attempt, clock=part, rng=rngs[row])
        fill_by_beam(board, cells[~start.filled[cells]].tolist(), band)
        clock.spend(part.nodes)
        board, attempt.others, attempt.size = band.board or board, band.others, band.size
        attempt.width, attempt.fraction = band.width, (row + 1) / bands
    attempt.board = board


def _resume(start: Board, attempt: Attempt) -> tuple[int, Board]:
    """The row of the band that the bookmark is in, and the board before it."""
    bookmark = attempt.bookmark
    if bookmark is None or (saved := bookmark.load()) is None:
        return 0, start
    context = bookmark.context = saved[0]["context"]
    if saved[0]["leg"] == bookmark.run_number:
        attempt.clock.spend(context["nodes"])
    return context["row"], Board(start.puzzle, tuple(context["board"]))
