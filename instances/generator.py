"""Planted puzzles: a perfect board is drawn first, and then cut into pieces."""

import random
from collections import defaultdict
from math import sqrt

from e2exact.board.board import Board
from e2exact.board.public import public
from e2exact.board.puzzle import (
    EAST,
    MAX_COLOUR,
    RIM,
    SOUTH,
    Clue,
    Puzzle,
    check_size,
    opposite,
    rotated,
)
from e2exact.board.runtime.errors import InputError

MAX_DAMAGE = 100_000


@public
def generate(
    width: int,
    height: int,
    *,
    colours: int | None = None,
    frame_colours: int | None = None,
    seed: int | None = 0,
    damage: int = 0,
    clues: int = 0,
) -> Board:
    """Make a puzzle of this `width` and `height` that has a perfect board, and return that board.

    The pieces are shuffled and turned, so the board's `puzzle` gives nothing away. Each colour is
    used about equally often. By default, the official 17 and 5 colours are scaled to the board.

    Args:
        colours: The number of colours on the seams that are not along the frame.
        frame_colours: The number of colours that only the seams along the frame have. With 0, those
            seams share the other colours.
        seed: The seed of every random choice, or None for a new puzzle each time.
        damage: So many times, two pieces that are no clues change places and are turned at random,
            with the rim kept outward.
        clues: The number of cells that become clues.
    """
    check_size(width, height)
    scale = sqrt(width * height) / 16
    colours = min(20, max(2, round(17 * scale))) if colours is None else colours
    frame_colours = min(5, max(2, round(5 * scale))) if frame_colours is None else frame_colours
    if colours < 1 or frame_colours < 0 or colours + frame_colours > MAX_COLOUR:
        raise InputError(
            f"cannot draw {colours} colours and {frame_colours} frame colours",
            f"use at least 1 and 0, and at most {MAX_COLOUR} in all",
        )
    size = width * height
    if not 0 <= damage <= MAX_DAMAGE:
        raise InputError(f"cannot make {damage} swaps", f"give a damage of 0 to {MAX_DAMAGE}")
    if not 0 <= clues <= size:
        raise InputError(f"cannot give {clues} clues", f"ask for 0 to {size}")
    rng = random.Random(seed)
    tiles = _draw_tiles(width, height, colours, frame_colours, rng)
    placements = [4 * piece + rng.randrange(4) for piece in rng.sample(range(size), size)]
    pieces = [rotated(tuple(t), -p) for p, t in sorted(zip(placements, tiles, strict=True))]
    pinned = rng.sample(range(size), clues)
    puzzle = Puzzle(
        width,
        height,
        tuple(pieces),
        tuple(Clue(cell, *divmod(placements[cell], 4)) for cell in pinned),
        f"planted_{height}x{width}_seed_{seed}",
    )
    _swap_pieces(puzzle, placements, damage, rng)
    return Board(puzzle, tuple(placements))


def _draw_tiles(
    width: int, height: int, colours: int, frame_colours: int, rng: random.Random
) -> list[list[int]]:
    frame: list[tuple[int, int, int]] = []
    inner: list[tuple[int, int, int]] = []
    for cell in range(width * height):
        row, column = divmod(cell, width)
        if column < width - 1:
            along = frame_colours and row in (0, height - 1)
            (frame if along else inner).append((cell, EAST, cell + 1))
        if row < height - 1:
            along = frame_colours and column in (0, width - 1)
            (frame if along else inner).append((cell, SOUTH, cell + width))
    tiles = [[RIM] * 4 for _ in range(width * height)]
    for seams, first, count in ((frame, 1, frame_colours), (inner, 1 + frame_colours, colours)):
        rng.shuffle(seams)
        for index, (cell, side, other) in enumerate(seams):
            tiles[cell][side] = tiles[other][opposite(side)] = first + index % count
    return tiles


def _swap_pieces(puzzle: Puzzle, placements: list[int], swaps: int, rng: random.Random) -> None:
    loose = sorted(set(range(puzzle.size)) - {clue.cell for clue in puzzle.clues})
    alike = defaultdict(list)
    for cell in loose:
        alike[int(puzzle.cell_rims[cell]).bit_count()].append(cell)
    movable = [cells for cells in alike.values() if len(cells) > 1]
    for _ in range(swaps if movable else 0):
        (cells,) = rng.choices(movable, weights=[len(cells) for cells in movable])
        pair = rng.sample(cells, 2)
        for cell, piece in zip(pair, [placements[c] // 4 for c in reversed(pair)], strict=True):
            turns = range(4 * piece, 4 * piece + 4)
            placements[cell] = rng.choice([p for p in turns if puzzle.fits(cell, p)])
