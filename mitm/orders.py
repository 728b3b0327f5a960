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
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.jit import hot, kernel
from e2exact.mitm.candidates import Candidates

_MAX_STARTS = 80
_PROMISING = 300  # times the best order's size, since the formula can be that far off
_STAGE_NODES = 2**22  # of annealing, between two looks at the clock
_CLASSES = 5  # a cell or piece has from zero to four rim sides
MAX_GREEDY_CELLS = 1024

Floats = NDArray[np.float64]


class TreeSizeModel(NamedTuple):
    """The formula's view of a problem. Cells with as many rim sides share a *class* of pieces."""

    links: Ints  # [cell, side]: as in the problem
    classes: NDArray[np.int64]  # [cell]: its number of rim sides
    pool_sizes: Floats  # [class]: its pieces in the pool
    candidates: Floats  # [cell]: the placements that fit it
    chances: Floats  # [cell, side]: that a random candidate matches there; 1 if nothing can break
    shares: Floats  # [cell]: its frozen seams, and half of its others


class _Scratch(NamedTuple):
    """The memory in which the formula is evaluated."""

    positions: NDArray[np.int64]  # [cell]: its position in the order
    used: Floats  # [class]: the pieces that are placed
    by_breaks: Floats  # [breaks]: the expected nodes at the current depth


def tree_size_model(candidates: Candidates) -> TreeSizeModel:
    """Reduce a problem to the counts and chances that the formula needs."""
    problem, kinds = candidates.problem, candidates.kinds
    links, fixed, sides = problem.links, candidates.fixed, np.arange(4)
    # This is the chance that a random candidate of a kind shows a colour on a side.
    frequencies = np.zeros((len(candidates.fits), 4, candidates.colour_count))
    for kind, (colours, fits) in enumerate(zip(candidates.colours, candidates.fits, strict=True)):
        np.add.at(frequencies[kind], (sides, colours[fits]), 1 / fits.sum())
    # This is the chance that candidates of kinds a and b match, if b lies on side s of a.
    meeting = np.einsum("asc,bsc->abs", frequencies, frequencies[:, sides ^ 2])
    chances = np.where(links != NONE, meeting[kinds[:, None], kinds[links], sides], 1.0)
    chances = np.where(fixed != NONE, frequencies[kinds[:, None], sides, fixed], chances)
    cell_rims = problem.puzzle.cell_rims[list(problem.cells)]
    piece_rims = problem.puzzle.placement_rims[[4 * piece for piece in problem.pool]]
    return TreeSizeModel(
        links=links,
        classes=np.bitwise_count(cell_rims).astype(np.int64),
        pool_sizes=np.bincount(np.bitwise_count(piece_rims), minlength=_CLASSES).astype(np.float64),
        candidates=candidates.fits.sum(axis=1)[kinds].astype(np.float64),
        chances=np.maximum(chances, 1e-3),
        shares=(links != NONE).sum(axis=1) / 2 + (fixed != NONE).sum(axis=1) + 0.01,
    )


def formula_cost(size: int, budget: int) -> int:
    """Return about how many nodes of search take as long as one use of the formula."""
    starts = 4 if budget == 0 else min(size, _MAX_STARTS)
    return 20 + starts * size * (budget + 4) // 16


def ranked_orders(candidates: Candidates, model: TreeSizeModel, budget: int) -> list[Ints]:
    """Return the plain orders that the formula finds promising, with the best first.

    Scans by rows or columns suit bands, turns round the centre suit round halos, and greedy orders
    suit a budget of 0.
    """
    rows, columns = np.divmod(candidates.problem.cells, candidates.problem.puzzle.width)
    orders = _scans(rows, columns)
    if candidates.size <= MAX_GREEDY_CELLS:
        first_cells = sorted({int(order[0]) for order in orders})
        orders += [greedy_order(model, first) for first in first_cells]
    if budget:
        orders += _turns(rows, columns)
    distinct = list({order.tobytes(): order for order in orders}.values())
    log_sizes = np.array([log_tree_size(model, order, budget) for order in distinct])
    largest = log_sizes.min() + math.log(_PROMISING)
    ranking = np.argsort(log_sizes, kind="stable")
    return [distinct[index] for index in ranking if log_sizes[index] <= largest]


def _scans(rows: Ints, columns: Ints) -> list[Ints]:
    """Return the eight scans of these cells: by columns or by rows, from each corner."""
    return [
        np.lexsort((minor * minor_sign, major * major_sign)).astype(np.int32)
        for major, minor in ((columns, rows), (rows, columns))
        for major_sign, minor_sign in itertools.product((1, -1), repeat=2)
    ]


def _turns(rows: Ints, columns: Ints) -> list[Ints]:
    """Return four orders that turn round the centre of these cells like the hand of a clock."""
    down, across = ((axis - axis.mean()) / (axis.std() + 1e-9) for axis in (rows, columns))
    angles, radii = np.arctan2(down, across), np.hypot(down, across)
    # The twist lets outer cells, which have frozen neighbours, come a little earlier.
    return [
        np.argsort(sign * angles - twist * radii, kind="stable").astype(np.int32)
        for sign, twist in itertools.product((1, -1), (0.001, 0.2))
    ]


def greedy_order(model: TreeSizeModel, first: int) -> Ints:
    """Return the order that always takes next the cell with the fewest perfect candidates.

    Of cells that are about equal, it prefers the one whose neighbour was filled last.
    """
    size = len(model.links)
    order, touched = np.empty(size, np.int32), np.zeros(size, np.int64)
    _order_greedily(model.links, model.chances, model.candidates.copy(), touched, first, order)
    return order


@hot
def _order_greedily(
    links: Ints,
    chances: Floats,
    branching: Floats,
    touched: NDArray[np.int64],
    first: int,
    order: Ints,
) -> None:
    """Fill in the order, while `branching` follows each cell's expected perfect candidates.

    `touched[cell]` is how many cells were filled when it last gained a neighbour.
    """
    size = len(order)
    for cell in range(size):
        for side in range(4):
            if links[cell, side] == NONE:
                branching[cell] *= chances[cell, side]
    cell = first
    for depth in range(size):
        order[depth] = cell
        branching[cell] = math.inf
        for side in range(4):
            other = links[cell, side]
            if other != NONE:
                branching[other] *= chances[other, side ^ 2]
                touched[other] = depth + 1
        least = math.inf
        for other in range(size):
            discounted = branching[other] * (1 - 0.2 * touched[other] / (depth + 1))
            if discounted < least:
                cell, least = other, discounted


def log_tree_size(model: TreeSizeModel, order: Ints, budget: int) -> float:
    """Return the log of the nodes that the formula expects in a sweep of this order and budget."""
    log_size: float = _log_tree_size(model, order, budget, _make_scratch(len(order), budget))
    return log_size


def _make_scratch(size: int, budget: int) -> _Scratch:
    return _Scratch(np.empty(size, np.int64), np.empty(_CLASSES), np.empty(budget + 1))


@hot
def _log_tree_size(model: TreeSizeModel, order: Ints, budget: int, scratch: _Scratch) -> float:
    """Sum the expected nodes over the depths of each start, or of evenly spaced starts if many."""
    links, classes, pool_sizes, candidates, chances, shares = model
    positions, used, by_breaks = scratch
    size, total, all_shares = len(order), 1.0, 0.0
    for position in range(size):
        positions[order[position]] = position
        all_shares += shares[position]
    start_spacing = size if budget == 0 else 1 + size // _MAX_STARTS
    for start in range(0, size, start_spacing):
        for piece_class in range(_CLASSES):
            used[piece_class] = 0.0
        for breaks in range(budget + 1):
            by_breaks[breaks] = 0.0
        by_breaks[0] = 1.0
        prefix_shares = subtotal = 0.0
        for depth in range(size):
            position = start + depth
            cell = order[position if position < size else position - size]
            prefix_shares += shares[cell]
            limit = min(budget, int(budget * prefix_shares / all_shares + 1e-9))
            for side in range(4):
                other, chance = links[cell, side], chances[cell, side]
                if other != NONE:
                    ahead = positions[other] - start
                    other_depth = ahead if ahead >= 0 else ahead + size
                    if other_depth > depth:
                        continue
                # The nodes that do not match here move up by one break, or pass the limit and go.
                for breaks in range(limit, 0, -1):
                    by_breaks[breaks] += (1 - chance) * (by_breaks[breaks - 1] - by_breaks[breaks])
                by_breaks[0] *= chance
            piece_class = classes[cell]
            unused = candidates[cell] * (1 - used[piece_class] / pool_sizes[piece_class])
            used[piece_class] += 1
            nodes = 0.0
            for breaks in range(limit + 1):
                by_breaks[breaks] *= unused
                nodes += by_breaks[breaks]
            subtotal += nodes
            # The tree has died out, or is about to overflow a float.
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
    """Improve an order by simulated annealing, whose moves rotate or reverse a run of cells."""
    order, best = order.copy(), order.copy()
    scratch = _make_scratch(len(order), budget)
    stages = max(8, moves * formula_cost(len(order), budget) // _STAGE_NODES)
    for stage in range(stages):
        clock.tick()
        if len(order) < 3 or clock.expired:
            break
        temperature = (0.04 if budget else 0.01) * (1 - stage / stages)
        order, best = _anneal(
            model, order, best, budget, scratch, moves // stages, temperature, seed + stage
        )
    return best


@kernel
def _anneal(
    model: TreeSizeModel,
    order: Ints,
    best: Ints,
    budget: int,
    scratch: _Scratch,
    moves: int,
    temperature: float,
    seed: int,
) -> tuple[Ints, Ints]:
    """Make moves at one temperature, and return the current order and the best one so far."""
    np.random.seed(seed)
    size, trial = len(order), order.copy()
    cost = _log_tree_size(model, order, budget, scratch)
    least = _log_tree_size(model, best, budget, scratch)
    for _ in range(moves):
        # The powers make short runs and short shifts the most likely.
        first = int(np.random.random() * size)
        span = 2 + int(np.random.random() ** 3 * (size - 1))
        shift = 1 + int(np.random.random() ** 4 * (span - 1))
        style = np.random.random()
        for index in range(size):
            trial[index] = order[index]
        for index in range(span):
            if style < 0.1:
                source = span - 1 - index
            elif style < 0.55:
                source = (index + shift) % span
            else:
                source = (index + span - shift) % span
            trial[(first + index) % size] = order[(first + source) % size]
        trial_cost = _log_tree_size(model, trial, budget, scratch)
        tolerance = -temperature * math.log(1 - np.random.random())
        if trial_cost - cost <= tolerance:
            order, trial, cost = trial, order, trial_cost
            if cost < least:
                best, least = order.copy(), cost
    return order, best
