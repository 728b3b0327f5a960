"""The stand-alone checker's search, against brute force and at real size."""

import math
import random
import threading
import zlib
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from e2exact.checking import e2check
from support import brute_force
from support.checker import (
    cas_band,
    keeps_the_spare,
    random_plan,
    ruled_problem,
    spread_plan,
    unit_nodes,
)
from support.cross_check import KINDS, medium_problem
from support.problems import constrained_problems, problems, random_board

TUNINGS = st.just({}) | st.fixed_dictionaries(
    {
        "tree": st.sampled_from([2, 2, 1]),
        "sizes": st.sampled_from([(1,), (3,), (8,), (40,), (2, 16, 99), e2check.SIZES[-1:]]),
        "shares": st.sampled_from([1, 2, 5]),
        "trial": st.sampled_from([0, 0, 7010]),
    }
)


def search_of(problem, budget, plan=None, counting=False, **tuning):
    return e2check.Search(e2check.Problem(problem.to_json()), budget, plan, counting, **tuning)


def answers(search):
    return [search.run(unit, bytearray(1)) for unit in range(search.units)]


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


def test_the_last_bit_of_a_word_is_an_option_like_any_other():
    """Sixteen pieces fill one word. Turning the last one moves its placement over bits 60 to 63."""
    problem = Problem.refill(random_board(random.Random(4), 4, 4, 9), range(16))
    document = problem.to_json() | {"placements_before": [EMPTY] * 16}
    last = e2check.Options(e2check.Problem(document)).placements[-1] // 4
    expected = sum(1 for _ in brute_force.fillings(problem, 0, repeated_rotations=True))
    for _ in range(4):
        first, *others = document["pieces"][last]
        document["pieces"][last] = [*others, first]
        assert answers(e2check.Search(e2check.Problem(document), 0, None, True)) == [
            (expected, None)
        ]
    assert expected > 0


def test_a_count_may_pass_64_bits():
    problem = Problem.refill(random_board(random.Random(0), 8, 8, 1), range(64))
    expected = math.factorial(4) * math.factorial(24) * math.factorial(36) * 4**36
    assert answers(search_of(problem, 0, counting=True)) == [(expected, None)]


def test_the_needs_are_the_least_spares_that_survive_each_event():
    """The two tables of the argument, each against the other."""
    needs = np.arange(60, dtype=np.uint8)

    def least(event):
        return [next(x for x in range(99) if event(x) >= need) for need in needs.tolist()]

    assert e2check.add_halves(needs, e2check.LATE_BREAK).tolist() == least(lambda x: x - 2)
    assert e2check.add_halves(needs, e2check.PROMPT_BREAK).tolist() == least(
        lambda x: x - 2 + x % 2
    )
    for gain in (1, 2, 7, 128, 500):
        early = least(lambda x, gain=gain: x + 2 * gain - 1 + x % 2)
        assert e2check.needed_before_rise(needs, 2 * gain - 1).tolist() == early
        plain = least(lambda x, gain=gain: x + 2 * gain)
        assert e2check.needed_before_rise(needs, 2 * gain).tolist() == plain


def counts_by_start(search, size):
    """Each start's fillings, by walking with its own limits as a count would."""
    search.counting, never, whole = True, bytearray(1), e2check.Share(0, 0, 1)
    for start in search.plan.starts():
        route = search.route(start)
        tables = e2check.TableBuilder(search.options, route, size).build(never)
        yield start, search.walk(route, tables, whole, never)[0].fillings


@settings(max_examples=150)
@given(
    problems(7) | constrained_problems(7),
    st.integers(0, 2**32),
    st.integers(0, 2),
    st.sampled_from([1, 8, 40, 5000]),
)
def test_each_start_finds_just_the_fillings_that_keep_its_spare(problem, seed, slack, size):
    """Early charging loses no filling: one that is found hides nothing about the others."""
    budget = min((brute_force.optimum(problem) or 0) + slack, 4 * len(problem.cells))
    plan = spread_plan(problem.cells, budget, seed)
    search = search_of(problem, budget, plan, trial=0)
    fillings = islice(brute_force.fillings(problem, budget, repeated_rotations=True), 301)
    boards = [problem.apply(filling) for filling, _ in fillings]
    if len(boards) > 300 or budget == 0:
        return
    covered = set()
    for start, found in counts_by_start(search, size):
        kept = [board for board in boards if keeps_the_spare(board, plan, budget, start)]
        assert found == len(kept)
        covered.update(kept)
    assert covered == set(boards)


def test_early_charging_shrinks_the_tree():
    problem = cas_band(3)
    nodes = [
        sum(unit_nodes(search_of(problem, 9, tree=tree, shares=1, trial=0, sizes=(2**13,))))
        for tree in (1, 2)
    ]
    assert 0 < 2 * nodes[1] < nodes[0]


@pytest.mark.parametrize(("rows", "size"), [*((4, size) for size in e2check.SIZES), (5, 2**23)])
def test_a_real_filling_survives_the_tables_with_no_break_to_spare(rows, size):
    problem = cas_band(rows)
    board, budget = problem.board, problem.breaks_before
    order = sorted(problem.cells, key=lambda cell: (cell % 16, cell))
    # Each cell weighs what it is charged, so the filling keeps every limit exactly.
    weights = [
        board.with_placements(order[:d], [EMPTY] * d).breaks_touching([cell])
        for d, cell in enumerate(order)
    ]
    plan = {"order": order, "weights": weights, "budget": 0}
    assert sum(weights) == budget
    assert keeps_the_spare(board, plan, budget, 0)
    search = search_of(problem, budget, plan, trial=0)
    route = search.route(0)
    tables = e2check.TableBuilder(search.options, route, size).build(bytearray(1))

    slots, spare = np.array([*board.edges[order].ravel(), *range(256)]), 0
    digits = search.options.sets.digits[slots].astype(int)
    for d, cell in enumerate(order):
        rise = int(route.rises[d])
        spare = (spare + rise) | (rise & 1)
        for side, facing in enumerate(route.facing[d]):
            if slots[facing] not in (0, slots[4 * d + side]):
                spare -= 1 if spare % 2 and route.prompt[d, side] else 2
        option = search.options.placements.index(board.placements[cell])
        older = digits[tables.older_slots[d]] @ tables.older_strides[d]
        own = tables.own_parts[tables.own_rows[d], option]
        assert tables.needs[tables.begins[d] + older + own] <= spare
    assert spare == 0
    assert not route.prompt.all()
    assert len(tables.needs) > min(size, 2**19)
    assert tables.needs.any()


def tree_digest(tree):
    """The nodes of every unit of some searches, which between them use each choice of a tree."""
    searches = [search_of(cas_band(3), 10, tree=tree, trial=0, shares=7)]
    searches.append(search_of(cas_band(3), 12, tree=tree, trial=2 * 10**5, shares=16))
    for seed in range(24):
        problem = medium_problem(random.Random(seed), KINDS[seed % len(KINDS)])
        counting, tuning = seed % 4 == 3, {"tree": tree, "trial": 0, "shares": 3}
        searches.append(search_of(problem, 0 if counting else 2, None, counting, **tuning))
        document = ruled_problem(seed)[1]
        searches.append(e2check.Search(e2check.Problem(document), 3, None, counting, **tuning))
    nodes = [unit_nodes(search) for search in searches]
    return sum(map(sum, nodes)), zlib.crc32(repr(nodes).encode())


@pytest.mark.parametrize(
    ("tree", "digest"), [(1, (15299739, 1592895119)), (2, (2202247, 3626948644))]
)
def test_a_tree_never_changes(tree, digest):
    """Checkpoints name its units. If this fails, add a new tree; do not edit these numbers."""
    assert tree_digest(tree) == digest


@pytest.mark.parametrize("size", e2check.SIZES)
def test_the_search_finds_a_planted_band_of_five_rows_with_tables_of_each_size(size):
    board = random_board(random.Random(size), 10, 10, 17, noise=0.01)
    problem = Problem.refill(board, range(50))
    search = search_of(problem, problem.breaks_before, sizes=(size,), shares=3, trial=0)
    runs = (search.run(unit, bytearray(1)) for unit in range(search.units))
    filling = next(filling for _, filling in runs if filling)
    assert problem.apply(filling).breaks_touching(problem.cells) <= problem.breaks_before


def test_a_stopped_unit_answers_none_and_can_be_run_again():
    search, stop = search_of(cas_band(2), 0, trial=0, shares=1), bytearray(b"\1")
    assert search.run(0, stop) is None
    assert search.run(0, bytearray(1)) is not None
    whole = Problem.refill(cas_band(1).board, range(256))
    search, stop = search_of(whole, 0, trial=0, sizes=(1,)), bytearray(1)
    threading.Timer(0.2, stop.__setitem__, (0, 1)).start()
    # This search of the whole puzzle would never end by itself.
    assert search.run(0, stop) is None


def test_edge_problems():
    board = random_board(random.Random(1), 128, 128, 255)
    block = Problem.refill(board, [129, 130, 257, 258])
    assert answers(search_of(block, 0))[0][1] == list(block.standing)
    small = random_board(random.Random(1), 4, 4, 3)
    assert answers(search_of(Problem.refill(small, []), 0)) == [(0, [])]
    band = Problem.refill(small, range(8))
    for pool in (band.pool[1:], ()):
        assert search_of(Problem(small, band.cells, pool), 10**40).units == 0
