"""Problems for the tests of the stand-alone checker."""

import random

import e2exact
from e2exact.board.problem import Problem
from support import brute_force
from support.problems import random_board, random_problem


def cas_band(rows):
    return Problem.refill(e2exact.load_board("cas-437"), range(16 * rows))


def obeys(problem, filling, pins, bans):
    at = dict(zip(problem.cells, filling, strict=True))

    def holds(cell, piece, turns):
        if at[cell] // 4 != piece or turns is None:
            return at[cell] // 4 == piece
        shown = brute_force.colours(problem.puzzle, at[cell])
        return shown == brute_force.colours(problem.puzzle, 4 * piece + turns)

    return all(holds(*pin) for pin in pins) and not any(holds(*ban) for ban in bans)


def ruled_problem(seed):
    """A problem, its document with pins and bans that mostly bite, and the fillings left."""
    rng = random.Random(seed)
    problem = random_problem(seed, 5)
    if seed % 2:  # Inner cells and two colours: many identical and symmetric pieces.
        board = random_board(rng, 4, 4, 2, noise=0.2)
        problem = Problem.refill(board, [*rng.sample([5, 6, 9, 10], 3), 1, 2])
    every = sorted(brute_force.fillings(problem, repeated_rotations=True), key=lambda f: f[1])

    def rule(any_turn):
        i = rng.randrange(len(problem.cells))
        piece, turns = divmod(rng.choice(every[:8])[0][i], 4)
        if rng.random() < 0.1:
            piece, turns = rng.randrange(len(problem.puzzle.pieces)), rng.randrange(4)
        return [problem.cells[i], piece, None if any_turn else turns]

    pins = [rule(False) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    bans = [rule(rng.random() < 0.4) for _ in range(rng.choice([0, 1, 2, 4]))]
    left = {filling: breaks for filling, breaks in every if obeys(problem, filling, pins, bans)}
    return problem, problem.to_json() | {"format_version": 2, "pins": pins, "bans": bans}, left
