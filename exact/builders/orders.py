"""How a board is cut into blocks, and the order in which they are filled."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.region import Region
from e2exact.board.runtime.errors import InputError

Block = tuple[int, ...]
Spot = tuple[int, int]

TAIL_ROWS = 5
SYMMETRIES = 8


def _rows(height: int, width: int, _tail: int) -> Iterator[Spot]:
    return ((row, column) for row in range(height) for column in range(width))


def _rings(height: int, width: int, _tail: int) -> Iterator[Spot]:
    """Clockwise round the frame, then round each ring inside it."""
    for ring in range((min(height, width) + 1) // 2):
        bottom, right = height - 1 - ring, width - 1 - ring
        walk = [(ring, column) for column in range(ring, right + 1)]
        walk += [(row, right) for row in range(ring, bottom + 1)]
        walk += [(bottom, column) for column in range(right, ring - 1, -1)]
        walk += [(row, ring) for row in range(bottom, ring - 1, -1)]
        yield from dict.fromkeys(walk)


def _spiral(height: int, width: int, tail: int) -> Iterator[Spot]:
    """From the centre outward."""
    return reversed(list(_rings(height, width, tail)))


def corner_order(height: int, width: int, tail: int) -> Iterator[Spot]:
    """By rows, but the last `tail` rows by columns, and their last square by both in turn.

    The cells that are left stay compact, and the frame's cells are spread among the inner ones.
    Every spot comes after those above it and to its left.
    """
    top = left = 0
    while top < height and left < width:
        if height - top > tail or height - top >= width - left:
            yield from ((top, column) for column in range(left, width))
            top += 1
        else:
            yield from ((row, left) for row in range(top, height))
            left += 1


def _zigzag(height: int, width: int, tail: int) -> list[Spot]:
    return sorted(_rows(height, width, tail), key=lambda s: (s[0], -s[1] if s[0] % 2 else s[1]))


def _diagonal(height: int, width: int, tail: int) -> list[Spot]:
    return sorted(_rows(height, width, tail), key=sum)


def _pejic(height: int, width: int, tail: int) -> list[Spot]:
    """As `corner`, but first the 3×3 corner with its clue, and the tail's first square by rows."""
    spots = list(corner_order(height, width, tail))
    early = [(row, column) for row, column in spots if row < height - tail or column < tail]
    return [*dict.fromkeys([*sorted(s for s in spots if max(s) < 3), *sorted(early), *spots])]


ORDERS: dict[str, Callable[[int, int, int], Iterable[Spot]]] = {
    "corner": corner_order,
    "rows": _rows,
    "spiral": _spiral,
    "rings": _rings,
}
PRESET_ORDERS = {**ORDERS, "zigzag": _zigzag, "diagonal": _diagonal, "pejic": _pejic}


def cut_into_blocks(
    board: Board, shape: tuple[int, int], order: str, symmetry: int = 0, tail: int | None = None
) -> list[Block]:
    """The empty cells of each block. The last blocks of a row or column may be smaller.

    The bits of `symmetry` mirror the scan left to right, top to bottom, and on the diagonal.
    """
    puzzle = board.puzzle
    height, width = shape
    if not (1 <= height <= puzzle.height and 1 <= width <= puzzle.width):
        raise InputError(
            f"a {height}x{width} block does not fit the board",
            f"use 1x1 to {puzzle.height}x{puzzle.width}",
        )
    grid = np.arange(puzzle.size).reshape(puzzle.height, puzzle.width)
    grid = grid[:: -1 if symmetry & 2 else 1, :: -1 if symmetry & 1 else 1]
    grid = grid.T if symmetry & 4 else grid
    down, across = -(-len(grid) // height), -(-grid.shape[1] // width)
    blocks, tail = [], max(1, round(TAIL_ROWS / height)) if tail is None else tail
    for row, column in PRESET_ORDERS[order](down, across, tail):
        cells = grid[row * height :, column * width :][:height, :width].ravel().tolist()
        blocks.append(tuple(cell for cell in cells if board.placements[cell] == EMPTY))
    return [block for block in blocks if block]


def order_towards_the_breaks(problem: Problem) -> list[int]:
    """The free cells in the `corner` scan that meets them latest, and their breaks too."""
    board, free = problem.board, set(problem.cells)
    weights = board.broken.sum(axis=1)
    weights[list(free)] += 1
    empty = Board.empty(board.puzzle)
    scans = [np.ravel(cut_into_blocks(empty, (1, 1), "corner", s)) for s in range(SYMMETRIES)]
    latest = max(scans, key=lambda scan: weights[scan] @ np.arange(len(scan)))
    return [cell for cell in latest.tolist() if cell in free]


def order_for_a_beam(puzzle: Puzzle, rectangle: Region, rng: np.random.Generator) -> list[int]:
    """The cells of a rectangle that are not clues, from a random end."""
    cells = rectangle.select(puzzle)
    grid = np.reshape(cells, (-1, cells[-1] % puzzle.width - cells[0] % puzzle.width + 1))
    if len(grid) > grid.shape[1]:
        grid = grid.T
    # From either end, and across from the frozen side to the rim.
    if puzzle.cell_rims[grid[0]].all():
        grid = grid[::-1]
    grid = grid[:, :: rng.choice([1, -1])]
    pinned = {clue.cell for clue in puzzle.clues}
    order = (int(grid[spot]) for spot in corner_order(len(grid), grid.shape[1], len(grid)))
    return [cell for cell in order if cell not in pinned]
