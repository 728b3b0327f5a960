"""Drives the kernels directly, with any plan and any pruning."""

import random
from collections import Counter

import numpy as np

from e2exact.board.problem import Problem
from e2exact.mitm.depth_first import DepthFirstSearch
from e2exact.mitm.route import Pruning, build_route
from e2exact.mitm.spread import Plan
from support.problems import random_board

PRUNINGS = [
    Pruning(),
    Pruning(suffix_keys=1),
    Pruning(suffix_keys=8, suffix_levels=1),
    Pruning(suffix_keys=90_000, suffix_levels=3),
    Pruning(suffix_keys=400, suffix_levels=12),
]


def random_plan(size, seed):
    rng = random.Random(seed)
    weights = [rng.choice([0, 0, 1, 2, 7]) for _ in range(size)]
    weights[rng.randrange(size)] += 1
    return Plan(tuple(rng.sample(range(size), size)), tuple(weights))


def all_fillings(candidates, order, limits, pruning):
    """Every (filling, breaks as the kernel counts them) of one route, and the nodes made."""
    route = build_route(candidates, np.array(order, np.int32), np.array(limits, np.int32), pruning)
    return fillings_along(candidates, order, route)


def fillings_along(candidates, order, route):
    dfs, found = DepthFirstSearch(), []
    dfs.begin(candidates.masks, route)
    while not dfs.finished:
        if dfs.advance(10**9):
            nodes, paths, _ = dfs.arrivals()
            fillings = [tuple(candidates.filling(np.array(order), p).tolist()) for p in paths]
            found += zip(fillings, route.breaks_of(nodes).tolist(), strict=True)
    return found, dfs.nodes


def appearances(problem, fillings):
    """Fillings by their colours, so that identical pieces count as one."""
    sides = problem.puzzle.sides
    return Counter((sides[list(filling)].tobytes(), breaks) for filling, breaks in fillings)


def noisy_band(seed, rows=2, width=8, colours=7, noise=0.12, swaps=0):
    """The top rows of a flawed board: too large for brute force, and seldom perfect."""
    board = random_board(random.Random(seed), width, rows + 2, colours, noise=noise, swaps=swaps)
    return Problem.refill(board, range(rows * width))


def walk_the_board(candidates, order, route):
    """The breaks of the board's own filling, if it can be followed down the route; else None."""
    board, cells = candidates.problem.board, np.array(candidates.problem.cells)[order]
    looks = candidates.numbers[board.edges[cells]].view(np.uint32).ravel()
    dfs, node = DepthFirstSearch(), route.root
    for depth, slot in enumerate(route.steps["slot"]):
        dfs.begin(candidates.masks, route, goal=depth + 1)
        dfs.stand_on(node[None], depth)
        found = []
        while dfs.advance(10**6):
            children = dfs.arrivals()[0]
            found += list(children[children[:, slot:].view(np.uint32)[:, 0] == looks[depth]])
        if not found:
            return None
        (node,) = found
    return int(route.breaks_of(node[None])[0])
