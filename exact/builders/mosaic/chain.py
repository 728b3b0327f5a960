"""The band chain: overlapping two-row bands, each filled by a beam over its columns."""

import math
from dataclasses import replace

import numpy as np

from e2exact.board.board import Board
from e2exact.board.runtime.clock import Clock
from e2exact.builders.beams import fill_by_beam
from e2exact.builders.builder import Attempt


def chain_bands(start: Board, attempt: Attempt) -> None:
    """Fill rows 0 and 1, then rows 1 and 2, and so on.

    A band's lower row is filled only to show that its upper row can be continued. The next band
    fills it again.
    """
    puzzle, clock, bookmark = start.puzzle, attempt.clock, attempt.bookmark
    grid = np.arange(puzzle.size).reshape(puzzle.height, puzzle.width)
    bands = max(1, puzzle.height - 1)
    rngs = attempt.rng.spawn(bands)
    first_row, board = _resume(start, attempt)
    for row in range(first_row, bands):
        if clock.expired:
            break
        # The band that is being resumed has its context already.
        if bookmark and (row > first_row or not bookmark.context):
            bookmark.context = {"row": row, "board": list(board.placements), "nodes": clock.nodes}
        by_columns = grid[row : row + 2].T.ravel().tolist()
        cells = [cell for cell in by_columns if not start.filled[cell]]
        band = replace(attempt, clock=_equal_share(clock, bands - row), rng=rngs[row])
        fill_by_beam(board, cells, band)
        clock.spend(band.clock.nodes)
        board = band.board or board
        attempt.others, attempt.size = band.others, band.size
        attempt.width, attempt.fraction = band.width, (row + 1) / bands
    attempt.board = board


def _equal_share(clock: Clock, bands_left: int) -> Clock:
    seconds = None if math.isinf(clock.remaining) else clock.remaining / bands_left
    return clock.counting_apart(max(1, clock.nodes_left // bands_left), seconds)


def _resume(start: Board, attempt: Attempt) -> tuple[int, Board]:
    """Return the upper row of the band that the bookmark is in, and the board before it."""
    bookmark = attempt.bookmark
    if bookmark is None or (header := bookmark.header()) is None:
        return 0, start
    context = bookmark.context = header["context"]
    if header["leg"] == bookmark.run_number:
        attempt.clock.spend(context["nodes"])
    return context["row"], Board(start.puzzle, tuple(context["board"]))
