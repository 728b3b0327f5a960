"""Cyclic orders for a problem's cells, judged by a formula for the size of the tree.

The formula multiplies, cell by cell, the candidates left by the chance that the known sides match.
It knows nothing of the board as it stands, so it ranks orders well and predicts time badly.
Any order is sound.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import kernel
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates

_MAX_STARTS = 80
_PROMISING = 300  # times the best order's size, since the formula can be that far off
_STAGE_NODES = 2**22
MAX_GREEDY_CELLS = 1024

Floats = NDArray[np.float64]


class TreeSizeModel(NamedTuple):
    """The formula's view of a problem. All but `stocks` are indexed by free cell."""

    links: Ints
    classes: NDArray[np.int64]  # its number of rim sides: cells of a class share pieces
    stocks: Floats  # [class]: pieces in the pool
    candidates: Floats
    chances: Floats  # [cell, side]: that a random candidate matches there; 1 if nothing can break
    shares: Floats  # its frozen seams, and half of its others


def tree_size_model(candidates: Candidates) -> TreeSizeModel:
    problem, kinds = candidates.problem, candidates.kinds
    links, fixed, sides = problem.links, candidates.fixed, np.arange(4)
    frequencies = np.zeros((len(candidates.fits), 4, candidates.colour_count))
    for kind, (colours, fits) in enumerate(zip(candidates.colours, candidates.fits, strict=True)):
        np.add.at(frequencies[kind], (sides, colours[fits]), 1 / fits.sum())
    meeting = np.einsum("asc,bsc->abs", frequencies, frequencies[:, sides ^ 2])
    chances = np.where(links != NONE, meeting[kinds[:, None], kinds[links], sides], 1.0)
    chances = np.where(fixed != NONE, frequencies[kinds[:, None], sides, fixed], chances)
    piece_rims = problem.puzzle.placement_rims[[4 * piece for piece in problem.pool]]
    return TreeSizeModel(
        links,
        np.bitwise_count(problem.puzzle.cell_rims[list(problem.cells)]).astype(np.int64),
        np.bincount(np.bitwise_count(piece_rims), minlength=5).astype(np.float64),
        candidates.fits.sum(axis=1)[kinds].astype(np.float64),
        np.maximum(chances, 1e-3),
        (links != NONE).sum(axis=1) / 2 + (fixed != NONE).sum(axis=1) + 0.01,
    )


def formula_cost(size: int, budget: int) -> int:
    """About how many nodes of search take as long as one use of the formula."""
    starts = 4 if budget == 0 else min(size, _MAX_STARTS)
    return 20 + starts * size * (budget + 4) // 16


def ranked_orders(candidates: Candidates, model: TreeSizeModel, budget: int) -> list[Ints]:
    """Those of some plain orders that the formula finds promising, the best first.

    Scans by rows or columns suit bands, turns round the centre suit round halos, and greedy orders
    suit a budget of 0.
    """
    rows, columns = np.divmod(candidates.problem.cells, candidates.problem.puzzle.width)
    orders = [
        np.lexsort((minor * minor_sign, major * major_sign)).astype(np.int32)
        for major, minor in ((columns, rows), (rows, columns))
        for major_sign, minor_sign in itertools.product((1, -1), repeat=2)
    ]
    if candidates.size <= MAX_GREEDY_CELLS:
        orders += [greedy_order(model, first) for first in sorted({int(o[0]) for o in orders})]
    if budget:
        down, across = ((axis - axis.mean()) / (axis.std() + 1e-9) for axis in (rows, columns))
        angles, radii = np.arctan2(down, across), np.hypot(down, across)
        # The twist lets outer cells, which have frozen neighbours, come a little earlier.
        orders += [
            np.argsort(sign * angles - twist * radii, kind="stable").astype(np.int32)
            for sign, twist in itertools.product((1, -1), (0.001, 0.2))
        ]
    distinct = list({order.tobytes(): order for order in orders}.values())
    sizes = np.array([log_tree_size(model, order, budget) for order in distinct])
    ranks = np.argsort(sizes, kind="stable")
    return [distinct[rank] for rank in ranks if sizes[rank] <= sizes.min() + math.log(_PROMISING)]


@kernel
def greedy_order(model: TreeSizeModel, first: int) -> Ints:
    """Take next the cell with fewest perfect candidates; of equals, the one touched last."""
    size = len(model.links)
    branching, order = model.candidates.copy(), np.empty(size, np.int32)
    touched = np.zeros(size, np.int64)
    for cell in range(size):
        for side in range(4):
            if model.links[cell, side] == NONE:
                branching[cell] *= model.chances[cell, side]
    cell = first
    for depth in range(size):
        order[depth], branching[cell] = cell, math.inf
        for side in range(4):
            other = model.links[cell, side]
            if other != NONE:
                branching[other] *= model.chances[other, side ^ 2]
                touched[other] = depth + 1
        least = math.inf
        for other in range(size):
            rank = branching[other] * (1 - 0.2 * touched[other] / (depth + 1))
            if rank < least:
                cell, least = other, rank
    return order


@kernel
def log_tree_size(model: TreeSizeModel, order: Ints, budget: int) -> float:
    size, total, all_shares = len(order), 1.0, 0.0
    position, used = np.empty(size, np.int64), np.empty(5)
    by_breaks = np.empty(budget + 1)
    for index in range(size):
        position[order[index]] = index
        all_shares += model.shares[index]
    for start in range(0, size, size if budget == 0 else 1 + size // _MAX_STARTS):
        used[:], by_breaks[:] = 0.0, 0.0
        by_breaks[0], shares, subtotal = 1.0, 0.0, 0.0
        for depth in range(size):
            cell = order[start + depth - size * (start + depth >= size)]
            shares += model.shares[cell]
            limit = min(budget, int(budget * shares / all_shares + 1e-9))
            for side in range(4):
                other, chance = model.links[cell, side], model.chances[cell, side]
                if other != NONE:
                    offset = position[other] - start
                    if offset + size * (offset < 0) > depth:
                        continue
                for breaks in range(limit, 0, -1):
                    by_breaks[breaks] += (1 - chance) * (by_breaks[breaks - 1] - by_breaks[breaks])
                by_breaks[0] *= chance
            group = model.classes[cell]
            left, nodes = model.candidates[cell] * (1 - used[group] / model.stocks[group]), 0.0
            used[group] += 1
            for breaks in range(limit + 1):
                by_breaks[breaks] *= left
                nodes += by_breaks[breaks]
            subtotal += nodes
            if not 1e-30 < nodes < 1e200:
                break
        total += subtotal
    return math.log(total)


def annealed(
    model: TreeSizeModel,
    order: Ints,
    budget: int,
    moves: int,
    seed: int,
    clock: Clock,
) -> Ints:
    """`order` after simulated annealing that moves and reverses runs of cells."""
    order, best = order.copy(), order.copy()
    stages = max(8, moves * formula_cost(len(order), budget) // _STAGE_NODES)
    for stage in range(stages):
        clock.tick()
        if len(order) < 3 or clock.expired:
            break
        temperature = (0.04 if budget else 0.01) * (1 - stage / stages)
        order, best = _anneal(
            model, order, best, budget, moves // stages, temperature, seed + stage
        )
    return best


@kernel
def _anneal(
    model: TreeSizeModel,
    order: Ints,
    best: Ints,
    budget: int,
    moves: int,
    temperature: float,
    seed: int,
) -> tuple[Ints, Ints]:
    np.random.seed(seed)
    size, trial = len(order), order.copy()
    cost, least = log_tree_size(model, order, budget), log_tree_size(model, best, budget)
    for _ in range(moves):
        first = int(np.random.random() * size)
        span = 2 + int(np.random.random() ** 3 * (size - 1))
        shift = 1 + int(np.random.random() ** 4 * (span - 1))
        style = np.random.random()
        for index in range(size):
            trial[index] = order[index]
        for index in range(span):
            source = (index + (shift if style < 0.55 else span - shift)) % span
            source = span - 1 - index if style < 0.1 else source
            trial[(first + index) % size] = order[(first + source) % size]
        trial_cost = log_tree_size(model, trial, budget)
        if trial_cost - cost <= -temperature * math.log(1 - np.random.random()):
            order, trial, cost = trial, order, trial_cost
            if cost < least:
                best, least = order.copy(), cost
    return order, best
