"""Seams charged to their earlier cells, and the tables that all starts share."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import Problem, Region, band_problem, generate
from e2exact.board.problem import NONE
from e2exact.mitm import cycle
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.cycle import Routes
from e2exact.mitm.once import Starts
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.mitm.route import Pruning
from e2exact.mitm.spread import Plan
from support import brute_force
from support.problems import problems, random_board
from support.searching import (
    PRUNINGS,
    appearances,
    fillings_along,
    noisy_band,
    random_plan,
    walk_the_board,
)

CYCLIC = [replace(pruning, cyclic=True) for pruning in PRUNINGS]


def with_parts(order, budget, rng):
    """Any way to place the K + 1 units of weight with which starts share their tables."""
    units = rng.choices(range(len(order)), k=budget + 1)
    return Plan(tuple(map(int, order)), tuple(np.bincount(units, minlength=len(order)).tolist()))


def starts_kept(problem, filling, plan, budget):
    """The starts whose limits hold, each break being charged as docs/soundness.md says."""
    size, sides = len(plan.order), problem.puzzle.sides
    charged = [0] * size
    for cell, side in np.ndindex(size, 4):
        other, own = int(problem.links[cell, side]), plan.order.index(cell)
        if other == NONE:
            charged[own] += problem.fixed[cell, side] not in (NONE, sides[filling[cell], side])
        elif sides[filling[cell], side] != sides[filling[other], side ^ 2]:
            ahead = 2 * ((plan.order.index(other) - own) % size)
            charged[own] += ahead < size or (ahead == size and cell < other)
    return [
        start
        for start in plan.starts(budget)
        if (np.cumsum(np.roll(charged, -start)) <= plan.from_start(start, budget)[1]).all()
    ]


def sweep(candidates, plan, budget, pruning):
    """What each start finds, and the nodes of all."""
    routes, found, nodes = Routes(candidates, plan, budget, pruning), {}, 0
    for start in plan.starts(budget):
        order = plan.from_start(start, budget)[0]
        fillings, made = fillings_along(candidates, order, routes.with_tables(start))
        found[start], nodes = set(appearances(candidates.problem, fillings)), nodes + made
    return found, nodes


@settings(max_examples=150)
@given(problems(max_cells=6), st.integers(0, 10**6), st.integers(0, 1), st.sampled_from(CYCLIC))
def test_each_filling_has_a_start_whose_limits_it_keeps_and_that_finds_it(
    problem, seed, extra, pruning
):
    budget, rng = brute_force.optimum(problem) + extra, random.Random(seed)
    plan = random_plan(len(problem.cells), seed)
    plan = rng.choice([with_parts(plan.order, budget, rng)] * 3 + [plan])
    found, _ = sweep(Candidates(problem), plan, budget, pruning)
    within = list(brute_force.fillings(problem, budget))
    assert set().union(*found.values()) == set(appearances(problem, within))
    for pair in rng.sample(within, min(len(within), 20)):
        starts = starts_kept(problem, pair[0], plan, budget)
        assert starts
        assert all(found[start] >= set(appearances(problem, [pair])) for start in starts)


@pytest.mark.parametrize("seed", range(8))
def test_both_prune_and_lose_nothing_on_a_larger_band(seed):
    problem = noisy_band(seed, rows=3, width=7, colours=11, noise=0.06, swaps=1)
    candidates, budget = Candidates(problem), min(problem.breaks_before + 1, 7)
    order = ranked_orders(candidates, tree_size_model(candidates), budget)[0]
    plan, outcomes = with_parts(order, budget, random.Random(seed)), []
    for pruning in (Pruning(), Pruning(cyclic=True), Pruning(400, cyclic=True)):
        found, nodes = sweep(candidates, plan, budget, pruning)
        outcomes.append((set().union(*found.values()), nodes))
    (expected, plain), (charged, fewer), (tabled, fewest) = outcomes
    assert expected or budget <= problem.breaks_before
    assert expected == charged == tabled
    assert plain > fewer > fewest


def survives(problem, order, rng, keys):
    """With no break to spare, so that its start's limits are only just kept."""
    candidates, budget = Candidates(problem), problem.breaks_before
    plan = with_parts(order, budget, rng)
    routes = Routes(candidates, plan, budget, Pruning(keys, 3, cyclic=True))
    (start,) = starts_kept(problem, problem.standing, plan, budget)
    order = plan.from_start(start, budget)[0]
    return walk_the_board(candidates, order, routes.with_tables(start)) == budget


@pytest.mark.parametrize("seed", range(40))
def test_shared_tables_of_every_size_keep_a_known_filling_in_any_order(seed):
    rng = random.Random(seed)
    colours = {"colours": rng.randint(5, 14), "frame_colours": rng.randint(0, 4)}
    board = generate(9, 7, **colours, seed=seed, damage=rng.randint(1, 5))
    problem = Problem.refill(board, rng.sample(range(63), rng.randint(25, 63)))
    candidates = Candidates(problem)
    plain = ranked_orders(candidates, tree_size_model(candidates), 3)
    order = rng.choice([*plain[:2], random_plan(candidates.size, seed).order])
    assert all(survives(problem, order, rng, keys) for keys in (4, 40, 300, 2500))


@pytest.mark.parametrize(("keys", "plans"), [(400, 12), (6000, 6), (90_000, 1)])
def test_the_planners_shared_tables_keep_five_rows_of_a_real_board(keys, plans):
    problem, rng = band_problem("beam-466", Region(bottom=5), clues="none"), random.Random(keys)
    candidates = Candidates(problem)
    ranked = ranked_orders(candidates, tree_size_model(candidates), 8)
    assert all(survives(problem, rng.choice(ranked), rng, keys) for _ in range(plans))


def flawed(rng):
    return Problem.refill(random_board(rng, 5, 5, 20, noise=0.06), range(20))


def test_a_table_without_rebates_is_not_used_where_a_node_may_have_one(monkeypatch):
    """That happens where the unrolled line ends before a part's last overdue seam."""
    monkeypatch.setattr(cycle, "_HORIZON", 0)
    cases = 0
    for seed in range(30):
        rng = random.Random(seed)
        plan = with_parts(rng.sample(range(20), 20), 3, rng)
        routes = Routes(Candidates(flawed(rng)), plan, 3, Pruning(1, cyclic=True))
        for start in plan.starts(3):
            plain, tabled = routes.without_tables(start), routes.with_tables(start)
            unlike = plain.caps % 2 > np.roll(routes.lap().caps, -start) % 2
            assert np.array_equal(plain.lookups[unlike], tabled.lookups[unlike])
            cases += unlike.sum()
    assert cases


def test_other_sums_of_weights_keep_a_known_filling():
    for seed in range(60):
        rng = random.Random(seed)
        problem = flawed(rng)
        candidates, budget = Candidates(problem), problem.breaks_before
        plan = with_parts(range(20), budget // 2, rng)
        routes = Routes(candidates, plan, budget, Pruning(30, 3, cyclic=True))
        for start in starts_kept(problem, problem.standing, plan, budget):
            order = plan.from_start(start, budget)[0]
            assert walk_the_board(candidates, order, routes.with_tables(start)) == budget, seed


@pytest.mark.parametrize("cyclic", [False, True])
def test_a_filling_belongs_to_the_first_start_whose_limits_it_keeps(cyclic):
    for seed in range(40):
        problem = flawed(random.Random(seed))
        plan, budget = random_plan(20, seed), problem.breaks_before + 1
        kept = starts_kept(problem, problem.standing, plan, budget)
        if not cyclic:  # as checkpoints of versions 1 and 2 have counted so far
            candidates = Candidates(problem)
            routes = Routes(candidates, plan, budget, Pruning())
            orders = {start: plan.from_start(start, budget)[0] for start in plan.starts(budget)}
            kept = [
                start
                for start, order in orders.items()
                if walk_the_board(candidates, order, routes.with_tables(start)) is not None
            ]
        rule, filling = Starts(problem, plan, budget, cyclic), np.array([problem.standing])
        assert [s for s in plan.starts(budget) if rule.belong_to(s, filling)[0]] == kept[:1], seed
