"""Problems, plans and a plain reading of early charging, for the stand-alone checker's tests."""

import random

import e2exact
from e2exact.board.problem import Problem
from e2exact.checking import e2check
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


def random_plan(cells, seed):
    """Any order, with weights of very different sizes; or no plan."""
    rng = random.Random(seed)
    weights = [rng.choice([0, 0, 1, 1, 5, 10**30][: rng.randint(3, 6)]) for _ in cells]
    weights[rng.randrange(len(cells))] += 1
    plan = {"order": rng.sample(cells, len(cells)), "weights": weights, "budget": seed % 9}
    return plan if seed % 4 else None


def spread_plan(cells, budget, seed):
    """A plan whose limit rises often, so that many seams are late."""
    rng = random.Random(seed)
    order = rng.sample(cells, len(cells)) if seed % 2 else sorted(cells)
    weights = [0] * len(cells)
    for _ in range(max(1, budget + rng.choice([-1, 0, 1, 1, 3]))):
        weights[rng.randrange(len(cells))] += 1
    return {"order": order, "weights": weights, "budget": budget}


def keeps_the_spare(board, plan, budget, start):
    """The rule of early charging, in whole breaks: no prefix is over its limit, and one that is at
    a limit above 0 has a break on a seam that is not late since that limit was reached."""
    order, weights = (plan[name][start:] + plan[name][:start] for name in ("order", "weights"))
    limits = [budget * sum(weights[: d + 1]) // sum(weights) for d in range(len(order))]
    position = {cell: d for d, cell in enumerate(order)}
    seen, prompt_under = 0, None
    for d, cell in enumerate(order):
        for side in range(4):
            other = position.get(int(board.puzzle.neighbours[cell, side]))
            if board.broken[cell, side] and (other is None or other < d):
                seen += 1
                near = other is not None and d - other < len(order) / 2
                if not (near and limits[other] < limits[d]):
                    prompt_under = limits[d]
        if seen > limits[d] or (seen == limits[d] > 0 and prompt_under != limits[d]):
            return False
    return True


def unit_nodes(search):
    """The nodes that each unit visits; 0 for a start that the trial settled."""
    never, nodes = bytearray(1), []
    for start, remainder in search._units:
        if start in search._settled:
            nodes.append(0)
        else:
            route, tables, depth = search.prepared(start, never)
            share = e2check.Share(depth, remainder, search.shares)
            nodes.append(search.walk(route, tables, share, never)[1])
    return nodes
