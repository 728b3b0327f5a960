"""The stand-alone checker's search, against brute force and at real size."""

import math
import random
import threading
import time

import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from e2exact.checking import e2check
from support import brute_force
from support.checker import cas_band, ruled_problem
from support.problems import problems, random_board

TUNINGS = st.just({}) | st.fixed_dictionaries(
    {
        "sizes": st.sampled_from([(1,), (3,), (8,), (40,), (2, 16, 99), e2check.SIZES[-1:]]),
        "shares": st.sampled_from([1, 2, 5]),
        "trial": st.sampled_from([0, 0, 7010]),
    }
)


def search_of(problem, budget, plan=None, counting=False, **tuning):
    return e2check.Search(e2check.Problem(problem.to_json()), budget, plan, counting, **tuning)


def answers(search):
    return [search.run(unit, bytearray(1)) for unit in range(search.units)]


def random_plan(cells, seed):
    rng = random.Random(seed)
    weights = [rng.choice([0, 0, 1, 1, 5, 10**30][: rng.randint(3, 6)]) for _ in cells]
    weights[rng.randrange(len(cells))] += 1
    plan = {"order": rng.sample(cells, len(cells)), "weights": weights, "budget": seed % 9}
    return plan if seed % 4 else None


@settings(max_examples=120)
@given(problems(), st.integers(0, 2**32), TUNINGS)
def test_a_filling_is_found_at_the_optimum_and_none_below(problem, seed, tuning):
    best, plan = brute_force.optimum(problem), random_plan(problem.cells, seed)
    assert set(answers(search_of(problem, best - 1, plan, **tuning))) <= {(0, None)}
    found = [filling for _, filling in answers(search_of(problem, best, plan, **tuning)) if filling]
    assert {problem.apply(filling).breaks_touching(problem.cells) for filling in found} == {best}


@settings(max_examples=80)
@given(problems(6), st.integers(0, 2**32), st.integers(0, 2), TUNINGS)
def test_the_units_count_each_filling_once(problem, seed, budget, tuning):
    search = search_of(problem, budget, random_plan(problem.cells, seed), True, **tuning)
    expected = sum(1 for _ in brute_force.fillings(problem, budget, repeated_rotations=True))
    assert sum(count for count, _ in answers(search)) == expected


@settings(max_examples=100)
@given(st.integers(0, 2**32), TUNINGS)
def test_pins_and_bans_leave_exactly_the_fillings_that_obey_them(seed, tuning):
    problem, document, left = ruled_problem(seed)
    plan, best = random_plan(problem.cells, seed // 2), min(left.values(), default=99)

    def run(budget, counting=False):
        return answers(e2check.Search(e2check.Problem(document), budget, plan, counting, **tuning))

    assert set(run(best - 1)) <= {(0, None)}
    found = {left[tuple(filling)] for _, filling in run(best) if filling}
    assert found == ({best} if left else set())
    for budget in (0, 1, 2, 99):
        expected = sum(breaks <= budget for breaks in left.values())
        assert sum(count for count, _ in run(budget, True)) == expected


@pytest.mark.parametrize("cell", [0, 3, 8, 14, 22, 27])
def test_a_pin_and_the_same_ban_split_a_count_over_a_large_pool(cell):
    board = random_board(random.Random(3), 6, 6, 7)
    document = Problem.refill(board, range(30)).to_json()

    def count(**rules):
        search = e2check.Search(e2check.Problem(document | rules), 1, None, True)
        return sum(count for count, _ in answers(search))

    rule = [cell, *divmod(board.placements[cell], 4)]
    assert 0 < count(pins=[rule]) == count() - count(bans=[rule])


def test_rules_that_contradict_each_other_need_no_search():
    document = cas_band(8).to_json()
    piece, turns = divmod(document["placements_before"][17], 4)
    for rules in (
        {"pins": [[17, piece, turns], [90, piece, turns]]},
        {"pins": [[17, piece, turns]], "bans": [[17, piece, None]]},
        {"pins": [[17, document["placements_before"][200] // 4, 0]]},
    ):
        assert e2check.Search(e2check.Problem(document | rules), 50, None).units == 0


def test_a_count_may_pass_64_bits():
    problem = Problem.refill(random_board(random.Random(0), 8, 8, 1), range(64))
    expected = math.factorial(4) * math.factorial(24) * math.factorial(36) * 4**36
    assert answers(search_of(problem, 0, counting=True)) == [(expected, None)]


@pytest.mark.parametrize(("rows", "size"), [*((4, size) for size in e2check.SIZES), (5, 2**23)])
def test_a_real_filling_survives_the_tables_under_limits_that_it_only_just_keeps(rows, size):
    problem = cas_band(rows)
    order = sorted(problem.cells, key=lambda cell: (cell % 16, cell))
    board = problem.board
    limits = [
        board.with_placements(order[d:], [EMPTY] * len(order[d:])).breaks_touching(order[:d])
        for d in range(len(order) + 1)
    ]
    weights = [limits[d + 1] - limits[d] for d in range(len(order))]
    search = search_of(
        problem, limits[-1], {"order": order, "weights": weights, "budget": 0}, trial=0
    )
    _, gains, _, _, older, own, offsets, needs = search.route(0, size, bytearray(1))
    digits = search.pool[2][board.edges[order]].astype(int)
    assert gains.tolist() == weights
    for d in range(len(order)):
        key = digits[d] @ own[d] + digits.ravel()[older[d, :, 0]] @ older[d, :, 1]
        assert needs[offsets[d] + key] == 0
    assert needs[: offsets[0]].any()
    assert offsets[0] > min(size, 2**19)


@pytest.mark.parametrize("size", e2check.SIZES)
def test_the_search_finds_a_planted_band_of_five_rows_with_tables_of_each_size(size):
    board = random_board(random.Random(size), 10, 10, 17, noise=0.01)
    problem = Problem.refill(board, range(50))
    search = search_of(problem, problem.breaks_before, sizes=(size,), shares=3, trial=0)
    runs = (search.run(unit, bytearray(1)) for unit in range(search.units))
    filling = next(filling for _, filling in runs if filling)
    assert problem.apply(filling).breaks_touching(problem.cells) <= problem.breaks_before


def test_a_stopped_unit_answers_none_at_once_and_can_be_run_again():
    search, stop = search_of(cas_band(2), 0, trial=0, shares=1), bytearray(b"\1")
    assert search.run(0, stop) is None
    assert search.run(0, bytearray(1)) is not None
    whole = Problem.refill(cas_band(1).board, range(256))
    search, stop = search_of(whole, 0, trial=0, sizes=(1,)), bytearray(1)
    threading.Timer(0.2, stop.__setitem__, (0, 1)).start()
    began = time.monotonic()
    assert search.run(0, stop) is None
    assert time.monotonic() - began < 2


def test_edge_problems():
    board = random_board(random.Random(1), 128, 128, 255)
    block = Problem.refill(board, [129, 130, 257, 258])
    assert answers(search_of(block, 0))[0][1] == list(block.standing)
    small = random_board(random.Random(1), 4, 4, 3)
    assert answers(search_of(Problem.refill(small, []), 0)) == [(0, [])]
    band = Problem.refill(small, range(8))
    for pool in (band.pool[1:], ()):
        assert search_of(Problem(small, band.cells, pool), 10**40).units == 0
