import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import Board, InputError, Problem, Puzzle, load_board
from e2exact.board.puzzle import NORTH, WEST
from e2exact.mitm import colour_bounds
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.charges import after_a_break, before_breaks, charged_depths, charges_along
from e2exact.mitm.route import Pruning, build_route, depths_of_neighbours
from e2exact.mitm.spread import Plan, into_parts
from support import brute_force
from support.problems import random_problem
from support.searching import random_plan


def suffix_bound(candidates, seed):
    """What the tables say of the whole route: the budget less the room at its first cell."""
    order = np.array(random_plan(candidates.size, seed).order, np.int32)
    limits = np.full(candidates.size, 50, np.int32)
    route = build_route(candidates, order, limits, Pruning(suffix_keys=400))
    return 50 - np.flatnonzero(route.lookups[0, :, 0]).max() // 2


@pytest.mark.parametrize("name", ["shortfall", "parity", "suffix"])
def test_a_bound_never_exceeds_the_optimum_and_often_meets_it(name):
    tight = 0
    for seed in range(300):
        problem = random_problem(seed, max_cells=6)
        candidates, optimum = Candidates(problem), brute_force.optimum(problem)
        if name == "suffix":
            bound = suffix_bound(candidates, seed)
        else:
            bound = getattr(colour_bounds, f"{name}_bound")(candidates)
        assert bound <= optimum
        tight += 0 < bound == optimum
    assert tight >= 15


def test_parity_is_not_claimed_beside_an_open_side():
    puzzle = Puzzle(3, 1, [(0, 1, 0, 0), (0, 2, 0, 1), (0, 0, 0, 3)])
    problem = Problem(Board.empty(puzzle), (0, 1), (0, 1))
    assert not colour_bounds.parity_applies(problem)
    assert colour_bounds.colour_bound(Candidates(problem)) == 0
    assert colour_bounds.colour_bound(Candidates(Problem.refill(problem.board, range(3)))) == 1


def test_the_official_colours_are_all_even():
    candidates = Candidates(
        Problem.refill(load_board("official").with_placements([135], [552]), range(256))
    )
    assert not (colour_bounds.surpluses(candidates) % 2).any()


@settings(max_examples=300)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(0, 2), st.integers(0, 999))
def test_the_cycle_lemma(charged, spare, seed):
    plan, budget = random_plan(len(charged), seed), sum(charged) + spare
    routes = [plan.from_start(start, budget) for start in plan.starts(budget)]
    assert any((np.cumsum(np.array(charged)[order]) <= limits).all() for order, limits in routes)


@given(st.lists(st.floats(1e-9, 1e3), min_size=1, max_size=9), st.integers(1, 30), st.floats(0, 1))
def test_parts_are_all_dealt_out(shares, parts, phase):
    assert sum(into_parts(np.array(shares), parts, phase)) == parts


@pytest.mark.parametrize(
    ("order", "weights"), [((0, 0), (1, 1)), ((0, 1), (0, 0)), ((0, 1), (2, -1)), ((0,), (1, 1))]
)
def test_an_unsound_plan_cannot_be_made(order, weights):
    with pytest.raises(InputError):
        Plan(order, weights)


def test_the_worked_example_of_charges():
    problem = Problem.refill(load_board("cas-437"), [20, 21, 22, 36, 37, 38])
    order = np.array([0, 3, 1, 4, 2, 5], np.int32)
    charged = charged_depths(depths_of_neighbours(problem, order), order)
    charges = charges_along(np.array([1, 1, 2, 2, 2, 2], np.int32), charged)
    assert charges.caps.tolist() == [2, 2, 3, 3, 4, 4]
    assert charges.lapses.tolist() == [0, 0, 0, 1, 0, 0]
    assert (charges.earns[3, NORTH], charges.earns[3, WEST]) == (1, 0)


def test_the_four_cases_of_a_break_and_their_inverse():
    after, before = after_a_break.py_func, before_breaks.py_func
    assert [after(cost, earns) - cost for cost in (4, 5) for earns in (0, 1)] == [2, 1, 2, 2]
    for cost, room, earns in np.ndindex(12, 12, 2):
        reached = cost
        for breaks in range(5):
            assert (cost <= before(room, breaks, earns)) == (reached <= room)
            reached = after(reached, earns)
