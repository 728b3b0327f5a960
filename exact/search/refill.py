"""The refill loop: a selector lifts cells, a filler refills them, and an acceptance decides."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.limits import Clock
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
    """The cells to lift, and their filler."""

    name: str
    problem: Problem
    fill: Callable[[Problem], Refill]


def refill_loop(
    selector: Iterable[Sequence[Move]],
    accept: Callable[[Move, Refill], None],
    clock: Clock,
    mapper: Callable[[Callable[[Move], Refill], Sequence[Move]], Iterable[Refill]] = map,
) -> None:
    """The selector gives rounds of moves, which the `mapper` may make side by side.

    It is asked for a round only after the last was accepted or not, so it sees the board change.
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
    """A random one of a full window's best fillings, as far as so many nodes can tell."""
    candidates, dfs = Candidates(window), thread_search()
    budget = window.breaks_before or 0
    model = tree_size_model(candidates)
    order = ranked_orders(candidates, model, budget)[0]
    plan = Plan(tuple(order.tolist()), into_parts(model.shares[order], budget + 1, rng.random()))
    best, least, finished = None, budget + 1.0, True
    dfs.nodes = 4 * tuning.route_setup
    for start in rng.permutation(plan.starts(budget)).tolist():
        order, limits = plan.from_start(start, int(min(least, budget)))
        route = build_route(candidates, order, limits, Pruning())
        dfs.begin(candidates.masks, route)
        while dfs.nodes < most_nodes and dfs.advance(most_nodes - dfs.nodes):
            nodes, paths, _ = dfs.arrivals()
            ranks = route.breaks_of(nodes) + rng.random(len(nodes))
            if ranks.min() < least:
                best, least = candidates.filling(order, paths[ranks.argmin()]), ranks.min()
            dfs.nodes += tuning.route_setup // 4
        dfs.nodes += tuning.route_setup
        if not (finished := dfs.finished):
            break
    return Refill(None if best is None else window.apply(best), dfs.nodes, finished)
