"""Seeded small problems with every awkward feature."""

import random
from contextlib import suppress

from hypothesis import strategies as st

from e2exact.board.board import EMPTY, Board
from e2exact.board.constraints import Ban
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Clue, Puzzle, rotated
from e2exact.board.runtime.errors import InputError


def random_board(rng, width, height, colours, *, noise=0.0, swaps=0, clues=0):
    """A planted board. `noise` repaints sides, so it may have no perfect filling; `swaps` exchanges
    pieces, so it can usually be improved. Few colours give identical and symmetric pieces."""
    size = width * height
    edges = [[0] * 4 for _ in range(size)]
    for cell in range(size):
        if cell % width < width - 1:
            edges[cell][1] = edges[cell + 1][3] = rng.randint(1, colours)
        if cell + width < size:
            edges[cell][2] = edges[cell + width][0] = rng.randint(1, colours)
    edges = [
        [c and (rng.randint(1, colours) if rng.random() < noise else c) for c in e] for e in edges
    ]
    placements = [4 * piece + rng.randrange(4) for piece in rng.sample(range(size), size)]
    pieces = [None] * size
    for look, placement in zip(edges, placements, strict=True):
        pieces[placement // 4] = rotated(tuple(look), -placement % 4)
    puzzle = Puzzle(width, height, pieces)

    def turned_to_fit(piece, cell):
        return [p for p in range(4 * piece, 4 * piece + 4) if puzzle.fits(cell, p)]

    for _ in range(swaps):
        a = rng.randrange(size)
        b = rng.choice([cell for cell in range(size) if turned_to_fit(placements[a] // 4, cell)])
        placements[a], placements[b] = (
            rng.choice(turned_to_fit(placements[b] // 4, a)),
            rng.choice(turned_to_fit(placements[a] // 4, b)),
        )
    pinned = [Clue(c, *divmod(placements[c], 4)) for c in rng.sample(range(size), min(clues, size))]
    return Board(Puzzle(width, height, pieces, pinned), placements)


def random_problem(seed, max_cells=7, max_side=5):
    """Odd, oblong and one-row boards; clues; empty cells, open sides and larger pools."""
    rng = random.Random(seed)
    width, height = rng.randint(2, max_side), rng.choice([1, *range(2, max_side + 1), max_side])
    if rng.random() < 0.5:
        width, height = height, width
    size = width * height
    board = random_board(
        rng,
        width,
        height,
        rng.choice([2, 2, 3, 4, 6]),
        noise=rng.choice([0, 0.1, 0.4]),
        swaps=rng.choice([0, 2, size]),
        clues=rng.choice([0, 0, 1, 2]) if size > 3 else 0,
    )
    loose = [cell for cell in range(size) if cell not in {c.cell for c in board.puzzle.clues}]
    count = min(len(loose), rng.randint((max_cells + 1) // 2, max_cells))
    centre = rng.choice(loose)
    scatter = rng.choice([0.5, 3, 20])
    loose.sort(
        key=lambda cell: (
            abs(cell // width - centre // width)
            + abs(cell % width - centre % width)
            + scatter * rng.random()
        )
    )
    if rng.random() < 0.4:
        nearby = loose[: count + 2]
        lifted = rng.sample(nearby, rng.randint(1, len(nearby)))
        board = board.with_placements(lifted, [EMPTY] * len(lifted))
    return Problem.refill(board, loose[:count])


def problems(max_cells=7, max_side=5):
    return st.integers(0, 2**32).map(lambda seed: random_problem(seed, max_cells, max_side))


def with_random_rules(problem, rng):
    """Pins and bans that often bite: most are about the board as it stands, and about copies."""
    puzzle = problem.puzzle
    for _ in range(rng.randint(1, 5)):
        index = rng.randrange(len(problem.cells))
        cell, standing = problem.cells[index], problem.board.placements[problem.cells[index]]
        fitting = [p for q in problem.pool for p in range(4 * q, 4 * q + 4) if puzzle.fits(cell, p)]
        if not fitting:
            continue
        chosen = standing if standing in fitting and rng.random() < 0.5 else rng.choice(fitting)
        piece, rotation = divmod(chosen, 4)
        with suppress(InputError):
            if rng.random() < 0.3:
                problem = problem.constrained(pins=[Clue(cell, piece, rotation)])
            else:
                problem = problem.constrained(bans=[Ban(cell, piece, rng.choice([rotation, None]))])
    return problem


def constrained_problems(max_cells=7, max_side=5):
    return st.integers(0, 2**32).map(
        lambda seed: with_random_rules(
            random_problem(seed, max_cells, max_side), random.Random(seed)
        )
    )
