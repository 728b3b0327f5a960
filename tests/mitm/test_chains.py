"""The look along a row, where no break is allowed."""

import random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import Limits, Method, Problem, count, generate
from e2exact.board.board import EMPTY
from e2exact.board.runtime.clock import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.cycle import Routes
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.mitm.route import Pruning
from e2exact.mitm.spread import Plan
from e2exact.search.counting import count_fillings
from e2exact.search.tuning import SearchTuning
from support import brute_force
from support.problems import random_board, with_random_rules
from support.searching import appearances, fillings_along, walk_the_board


def route_of(candidates, order, chains=True):
    plan = Plan(tuple(map(int, order)), (1,) * len(order))
    return Routes(candidates, plan, 0, Pruning(cyclic=True, chains=chains)).with_tables(0)


def some_order(candidates, rng):
    """A plain one, a zigzag, or one that begins midway."""
    rows, columns = np.divmod(candidates.problem.cells, candidates.problem.puzzle.width)
    zigzag = np.lexsort((np.where(rows % 2, -columns, columns), rows))
    order = rng.choice([*ranked_orders(candidates, tree_size_model(candidates), 0), zigzag])
    return np.roll(order, rng.choice([0, 0, 1, 5]))


def test_chains_find_the_perfect_fillings_of_brute_force():
    """With copies, symmetric pieces, rules, open sides and spare pieces."""
    pruned = filled = 0
    for seed in range(150):
        rng = random.Random(seed)
        board = random_board(rng, 4, 4, rng.choice([2, 3, 4]), noise=rng.choice([0, 0, 0.05]))
        lifted = rng.sample(range(16), rng.choice([0, 2]))
        first = rng.randrange(10)
        problem = Problem.refill(
            board.with_placements(lifted, [EMPTY] * len(lifted)), range(first, first + 7)
        )
        problem = with_random_rules(problem, rng) if seed % 3 == 0 else problem
        if not problem.fillable:
            continue
        candidates = Candidates(problem)
        order = some_order(candidates, rng)
        found, nodes = fillings_along(candidates, order, route_of(candidates, order))
        plain, more = fillings_along(candidates, order, route_of(candidates, order, False))
        assert sorted(found) == sorted(plain), seed
        assert set(appearances(problem, found)) == set(
            appearances(problem, brute_force.fillings(problem, 0))
        )
        pruned, filled = pruned + (nodes < more), filled + bool(found)
    assert min(pruned, filled) > 30


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([(16, 17), (16, 19), (20, 9), (12, 3)]))
def test_chains_keep_a_planted_filling_at_real_size(seed, shape):
    rng, (side, colours) = random.Random(seed), shape
    board = generate(side, side, colours=colours, frame_colours=5, seed=seed)
    cells = range(rng.randint(side * side // 3, side * side))
    candidates = Candidates(Problem.refill(board, cells))
    order = some_order(candidates, rng)
    route = route_of(candidates, order)
    assert route.steps["chain"].any()
    assert walk_the_board(candidates, order, route) == 0


@pytest.mark.parametrize(
    ("colours", "budget", "chained"), [(24, 0, True), (25, 0, False), (9, 1, False)]
)
def test_there_are_no_chains_with_breaks_or_with_more_colours_than_supports_hold(
    colours, budget, chained
):
    candidates = Candidates(
        Problem.refill(random_board(random.Random(0), 12, 12, colours), range(144))
    )
    assert candidates.colour_count == colours
    plan = Plan(tuple(range(144)), (1,) * 144)
    route = Routes(candidates, plan, budget, Pruning(cyclic=True, chains=True)).with_tables(0)
    assert route.steps["chain"].any() == chained
    assert walk_the_board(candidates, np.arange(144), route) == 0


def test_a_count_with_chains_survives_its_checkpoints(tmp_path):
    expected = count(generate(5, 5, colours=5, frame_colours=3, seed=1).puzzle)
    tuning = SearchTuning(
        worth_planning=0, price_with_chains=0, max_planning=1, sample_width=9, unit_nodes=5000
    )
    method, found = Method(checkpoint=tmp_path / "run.ck"), None
    while found is None or not found.decided:
        clock = Clock(Limits(node_limit=1 + expected.statistics["nodes"] // 10))
        found = count_fillings(expected.problem, method, clock, tuning)
    assert found.count == expected.count
    assert '"chains": true' in method.checkpoint.read_text()
