"""The refill loop: a selector lifts cells, a filler refills them, and an acceptance decides."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.mitm.route import Pruning, build_route
from e2exact.mitm.spread import Plan, into_parts
from e2exact.search.runner import thread_search
from e2exact.search.tuning import TUNING, SearchTuning


class Refill(NamedTuple):
    """A filler's board, if it has one. An exact filler that `finished` has ruled out better."""

    board: Board | None
    nodes: int
    finished: bool = False


class Move(NamedTuple):
    """A move lifts the free cells of its `problem`, and has `fill` refill them."""

    name: str
    problem: Problem
    fill: Callable[[Problem], Refill]


def refill_loop(
    selector: Iterable[Sequence[Move]],
    accept: Callable[[Move, Refill], None],
    clock: Clock,
    mapper: Callable[[Callable[[Move], Refill], Sequence[Move]], Iterable[Refill]] = map,
) -> None:
    """Make the selector's moves, one round at a time. The `mapper` may make a round's together.

    The selector is asked for a round only after `accept` has seen the last one. So it can choose
    its cells on the board as it now is.
    """
    rounds = iter(selector)
    while not clock.expired and (moves := next(rounds, None)):
        refills = mapper(lambda move: move.fill(move.problem), moves)
        for move, refill in zip(moves, refills, strict=True):
            accept(move, refill)
            clock.spend(refill.nodes)


def fill_exactly(
    window: Problem, rng: np.random.Generator, most_nodes: int, tuning: SearchTuning = TUNING
) -> Refill:
    """Find a random one of a full window's best fillings, as far as so many nodes can tell."""
    candidates, dfs = Candidates(window), thread_search()
    budget = window.breaks_before or 0
    model = tree_size_model(candidates)
    order = ranked_orders(candidates, model, budget)[0]
    plan = Plan(tuple(order.tolist()), into_parts(model.shares[order], budget + 1, rng.random()))

    # A filling's cost is its breaks plus a random fraction, which chooses among equal ones.
    best, least_cost = None, budget + 1.0
    finished = True
    # Set-up is charged as nodes, so that many tiny searches also reach the limit.
    dfs.nodes = 4 * tuning.route_setup
    for start in rng.permutation(plan.starts(budget)).tolist():
        order, limits = plan.from_start(start, int(min(least_cost, budget)))
        route = build_route(candidates, order, limits, Pruning())
        dfs.begin(candidates.masks, route)
        while dfs.nodes < most_nodes and dfs.advance(most_nodes - dfs.nodes):
            nodes, paths, _ = dfs.arrivals()
            costs = route.breaks_of(nodes) + rng.random(len(nodes))
            if costs.min() < least_cost:
                best, least_cost = candidates.filling(order, paths[costs.argmin()]), costs.min()
            dfs.nodes += tuning.route_setup // 4
        dfs.nodes += tuning.route_setup
        finished = dfs.finished
        if not finished:
            break
    return Refill(None if best is None else window.apply(best), dfs.nodes, finished)
