"""The band chain: overlapping two-row bands, each filled by a beam over its columns."""

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.builders.attempts import Attempt
from e2exact.builders.mosaic.beam import Beam


def chain_bands(start: Board, attempt: Attempt) -> None:
    puzzle, board = start.puzzle, start
    grid = np.arange(puzzle.size).reshape(puzzle.height, puzzle.width)
    for row in range(max(1, puzzle.height - 1)):
        if attempt.clock.expired:
            break
        # The last band's lower row is solved again, as this band's upper row.
        lifted = grid[row][~start.filled[grid[row]]].tolist()
        beam = Beam(board.with_placements(lifted, [EMPTY] * len(lifted)), attempt)
        for column in grid[row : row + 2].T:
            if cells := column[~start.filled[column]].tolist():
                beam.fill(tuple(cells))
        board = beam.best()
    attempt.board = board
