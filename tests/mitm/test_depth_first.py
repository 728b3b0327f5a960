import random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import Problem, Region, SoundnessError, band_problem, generate
from e2exact.board.board import EMPTY
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.depth_first import Cursor, DepthFirstSearch
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.mitm.route import Pruning, build_route
from support import brute_force
from support.problems import problems, random_board
from support.searching import (
    PRUNINGS,
    all_fillings,
    appearances,
    noisy_band,
    random_plan,
    walk_the_board,
)

seeds = st.integers(0, 10**6)


def keeps_limits(problem, filling, order, limits):
    board = problem.board.with_placements(problem.cells, [EMPTY] * len(problem.cells))
    for index, limit in zip(order, limits, strict=True):
        board = board.with_placements([problem.cells[index]], [filling[index]])
        if board.breaks_touching(problem.cells) > limit:
            return False
    return True


@settings(max_examples=200)
@given(problems(max_cells=6), seeds, st.integers(0, 2))
def test_every_pruning_finds_exactly_the_fillings_within_the_budget(problem, seed, extra):
    budget, size = brute_force.optimum(problem) + extra - 1, len(problem.cells)
    budget = max(budget, 0)
    expected = set(appearances(problem, brute_force.fillings(problem, budget)))
    candidates, order = Candidates(problem), random_plan(size, seed).order
    for pruning in PRUNINGS:
        found = appearances(problem, all_fillings(candidates, order, [budget] * size, pruning)[0])
        assert set(found) == expected
        assert set(found.values()) <= {1}


@settings(max_examples=60)
@given(problems(max_cells=5), seeds)
def test_a_route_finds_exactly_the_fillings_that_keep_its_limits(problem, seed):
    budget = brute_force.optimum(problem) + 1
    plan = random_plan(len(problem.cells), seed)
    order, limits = plan.from_start(plan.starts(budget)[0], budget)
    within = brute_force.fillings(problem, budget)
    expected = [pair for pair in within if keeps_limits(problem, pair[0], order, limits)]
    for pruning in PRUNINGS:
        found, _ = all_fillings(Candidates(problem), order, limits, pruning)
        assert set(appearances(problem, found)) == set(appearances(problem, expected))


@settings(max_examples=200)
@given(problems(), seeds, st.sampled_from(PRUNINGS))
def test_the_starts_of_any_plan_together_miss_no_filling(problem, seed, pruning):
    budget, candidates = brute_force.optimum(problem), Candidates(problem)
    plan, found = random_plan(len(problem.cells), seed), []
    for start in plan.starts(budget):
        found += all_fillings(candidates, *plan.from_start(start, budget), pruning)[0]
    expected = appearances(problem, brute_force.fillings(problem, budget))
    assert set(appearances(problem, found)) == set(expected)


@pytest.mark.parametrize("seed", range(6))
def test_pools_of_several_planes_with_many_colours_or_many_copies(seed):
    rng = random.Random(seed)
    board = random_board(rng, 15, 14, [3, 40, 200][seed % 3], noise=0.01)
    cells = [16, 17, 31] if seed % 3 else [16, 1]
    far = range(60, 210)
    problem = Problem.refill(board.with_placements(far, [EMPTY] * len(far)), cells)
    candidates, budget = Candidates(problem), 1 if seed % 3 == 0 else 3
    assert candidates.planes > 1
    expected = set(appearances(problem, brute_force.fillings(problem, budget)))
    assert expected
    for pruning in PRUNINGS:
        found, _ = all_fillings(candidates, range(len(cells)), [budget] * len(cells), pruning)
        assert set(appearances(problem, found)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_each_bound_prunes_and_loses_nothing_on_a_larger_band(seed):
    problem = noisy_band(seed, rows=3, width=5, colours=9)
    candidates, size = Candidates(problem), len(problem.cells)
    order = sorted(range(size), key=lambda index: (index % 5, -index))
    limits = [min(problem.breaks_before, 1 + depth // 2) for depth in range(size - 1)]
    limits.append(problem.breaks_before)
    plain, plain_nodes = all_fillings(candidates, order, limits, Pruning())
    for pruning in PRUNINGS[1:]:
        found, nodes = all_fillings(candidates, order, limits, pruning)
        assert sorted(found) == sorted(plain)
        assert nodes < plain_nodes


def route_with_many_fillings():
    problem = Problem.refill(generate(4, 4, colours=3, frame_colours=2, seed=3), range(12))
    candidates = Candidates(problem)
    order, limits = np.arange(12, dtype=np.int32), np.full(12, 3, np.int32)
    return candidates, build_route(candidates, order, limits, Pruning(suffix_keys=20))


@pytest.mark.parametrize(("batch", "max_nodes"), [(256, 300), (7, 40), (1, 25)])
def test_cursors_cover_the_search_once_wherever_it_is_cut(batch, max_nodes):
    candidates, route = route_with_many_fillings()
    whole = DepthFirstSearch(batch)
    whole.begin(candidates.masks, route)
    expected = whole.advance(10**9, stop_at_goal=False)
    pending, arrivals, units, dfs = [Cursor()], 0, 0, DepthFirstSearch(batch)
    while pending:
        dfs.begin(candidates.masks, route)
        dfs.seek(pending.pop(units % len(pending)))
        arrivals += dfs.advance(max_nodes, stop_at_goal=False)
        pending, units = pending + dfs.remainder(), units + 1
    assert (arrivals, dfs.nodes) == (expected, whole.nodes)
    assert arrivals > 100
    assert units > 10


def test_a_cursor_of_another_search_is_refused():
    candidates, route = route_with_many_fillings()
    dfs = DepthFirstSearch()
    dfs.begin(candidates.masks, route)
    dfs.advance(300, stop_at_goal=False)
    cursor = dfs.remainder()[-1]
    other = Candidates(noisy_band(0, rows=3, width=4))
    elsewhere = build_route(
        other, np.arange(12, dtype=np.int32), np.full(12, 4, np.int32), Pruning()
    )
    dfs.begin(other.masks, elsewhere)
    with pytest.raises(SoundnessError):
        dfs.seek(cursor)


@pytest.mark.parametrize("seed", range(12))
def test_tables_of_every_size_lose_nothing_where_seams_differ_in_their_colours(seed):
    """With few frame colours and many inner ones, a table's keys skip seams that do not fit."""
    rng = random.Random(seed)
    board = generate(5, 5, colours=rng.randint(4, 7), frame_colours=rng.randint(2, 3), seed=seed)
    candidates = Candidates(Problem.refill(board, range(1, 25)))
    budget = seed % 2
    order = rng.choice(ranked_orders(candidates, tree_size_model(candidates), 0))
    limits = [0] * 18 + [budget] * 6
    expected = sorted(all_fillings(candidates, order, limits, Pruning())[0])
    assert expected
    for keys in (3, 7, 10, 15, 22, 30, 50, 80, 110, 160, 250, 400, 700, 3000):
        assert sorted(all_fillings(candidates, order, limits, Pruning(keys))[0]) == expected


def follow_the_board(candidates, order, pruning):
    """Walk the board's own filling down a route whose limits it only just keeps."""
    board, cells = candidates.problem.board, np.array(candidates.problem.cells)[order]
    limits = [
        board.with_placements(cells[end:], [EMPTY] * len(cells[end:])).breaks_touching(cells)
        for end in range(1, len(cells) + 1)
    ]
    route = build_route(candidates, order.astype(np.int32), np.array(limits, np.int32), pruning)
    return walk_the_board(candidates, order, route)


@pytest.mark.parametrize("seed", range(40))
def test_tables_of_every_size_keep_a_known_filling_in_any_order(seed):
    rng = random.Random(seed)
    colours = {"colours": rng.randint(5, 14), "frame_colours": rng.randint(0, 4)}
    board = generate(7, 6, **colours, seed=seed, damage=rng.randint(0, 4))
    problem = Problem.refill(board, rng.sample(range(42), rng.randint(25, 42)))
    candidates = Candidates(problem)
    plain = ranked_orders(candidates, tree_size_model(candidates), 3)
    order = np.roll(
        rng.choice([*plain, random_plan(candidates.size, seed).order]), rng.randrange(9)
    )
    for keys in (4, 12, 40, 100, 300, 900, 2500):
        assert follow_the_board(candidates, order, Pruning(keys, 3)) == problem.breaks_before


@pytest.mark.parametrize("keys", [400, 6000, 90_000])
def test_the_planners_tables_keep_five_rows_of_a_real_board(keys):
    problem = band_problem("cas-437", Region(top=5), clues="none")
    candidates = Candidates(problem)
    order = np.roll(ranked_orders(candidates, tree_size_model(candidates), 8)[0], 23)
    assert follow_the_board(candidates, order, Pruning(keys)) == problem.breaks_before
