"""The methods `search` and `mitm`, through the public API."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from e2exact import (
    Board,
    Limits,
    Problem,
    Puzzle,
    Region,
    band,
    generate,
    load_board,
    solve_problem,
)
from e2exact.board.board import EMPTY
from e2exact.board.runtime.clock import Clock
from e2exact.methods import run_method
from e2exact.search.tuning import SearchTuning, Tier
from support import brute_force
from support.problems import problems, random_board, random_problem
from support.searching import noisy_band
from support.shared import answers, data_file, needs_data

both_methods = pytest.mark.parametrize("method", ["search", "mitm"])


# Makes small problems take the road of large ones: plans, tables, threads and many units.
FULL_MACHINERY = SearchTuning(
    worth_planning=1e3,
    planning_share=300,
    max_planning=3e6,
    tiers=(Tier(6000, 0, 0, 9),),
    worth_improving=1e4,
    unit_nodes=2000,
    worth_threads=0,
    entries_a_job=300,
)


@both_methods
def test_the_optimum_is_brute_forces(method):
    improvable = 0
    for seed in range(200):
        problem = random_problem(seed)
        result = solve_problem(problem, method=method)
        assert (result.status, result.breaks) == ("optimal", brute_force.optimum(problem)), seed
        improvable += result.improved
    assert improvable > 25


@both_methods
@settings(max_examples=50)
@given(problem=problems())
def test_a_budget_is_infeasible_below_the_optimum_and_met_at_it(method, problem):
    optimum = brute_force.optimum(problem)
    assert solve_problem(replace(problem, max_breaks=optimum), method=method).breaks == optimum
    if optimum:
        below = solve_problem(replace(problem, max_breaks=optimum - 1), method=method)
        assert (below.status, below.board, below.lower_bound) == ("infeasible", None, optimum)


@pytest.mark.parametrize("seed", range(8))
def test_three_methods_agree_past_the_reach_of_brute_force(seed):
    problem = noisy_band(seed, rows=2 + seed % 2, width=7 - 2 * (seed % 2), swaps=seed // 2)
    limits = Limits(threads=3, seed=seed)
    results = [
        *(run_method(problem, m, Clock(limits), tuning=FULL_MACHINERY) for m in ("search", "mitm")),
        solve_problem(problem, method="maxsat", limits=limits),
    ]
    assert {result.status for result in results} == {"optimal"}
    assert len({result.breaks for result in results}) == 1


def test_the_plan_is_seeded_and_saved():
    problem = noisy_band(1, rows=3, colours=9)
    first, second = (
        run_method(problem, "search", Clock(Limits(seed=4, threads=1)), tuning=FULL_MACHINERY)
        for _ in range(2)
    )
    assert first.statistics["planning_nodes"] > 0
    assert first.plan == second.plan == first.to_json()["plan"]
    assert sorted(first.plan["order"]) == list(problem.cells)


@both_methods
@settings(max_examples=20)
@given(seed=st.integers(0, 5), nodes=st.integers(0, 16).map(lambda power: 2**power - 1))
def test_a_run_cut_short_gives_valid_bounds(method, seed, nodes):
    problem = noisy_band(seed, swaps=4)
    optimum = solve_problem(problem).breaks
    result = solve_problem(problem, method=method, limits=Limits(node_limit=nodes))
    assert result.lower_bound <= optimum <= result.breaks
    assert result.status == ("optimal" if result.lower_bound == result.breaks else "bounded")


@both_methods
@pytest.mark.parametrize("reports", [1, 2, 3])
def test_ctrl_c_keeps_the_bounds_and_the_best_board(method, reports):
    seen = []

    def interrupt(progress):
        seen.append(progress)
        if len(seen) == reports:
            raise KeyboardInterrupt

    limits = Limits(on_progress=interrupt)
    result = band("cas-437", Region(rows=(1, 9)), method=method, limits=limits)
    assert (result.status, result.interrupted) == ("bounded", True)
    assert seen[-1].lower_bound <= result.lower_bound < result.breaks <= seen[-1].breaks


@both_methods
def test_no_time_at_all_gives_the_board_as_it_stands(method):
    result = band("cas-437", Region(top=3), method=method, limits=Limits(time_limit=0))
    assert (result.status, result.lower_bound, result.score) == ("bounded", 0, 437)


def test_a_full_table_gives_bounds_and_names_the_cure():
    result = band("cas-437", Region(rows=(6, 8)), method="mitm", limits=Limits(memory_mb=1))
    assert result.status == "bounded"
    assert "--memory" in result.statistics["error"]


def test_a_hopeless_region_still_comes_back_better_and_repeatably():
    board = generate(12, 12, seed=1, damage=40)
    limits = [Limits(node_limit=10**7, threads=threads) for threads in (1, 2)]
    empty = board.with_placements(range(72), [EMPTY] * 72)
    first, second = (band(empty, Region(top=6), limits=each) for each in limits)
    assert (first.status, first.breaks_before) == ("bounded", None)
    assert first.breaks < board.breaks_touching(range(72))
    assert first.board == second.board


@both_methods
def test_more_than_a_plane_of_pieces(method):
    board = random_board(random.Random(2), 11, 11, 60, swaps=200)
    result = solve_problem(Problem.refill(board, range(121)), method=method)
    assert (result.status, result.score) == ("optimal", 220)


def test_a_band_of_the_largest_promised_board():
    board = generate(64, 64, colours=120, frame_colours=60, seed=1)
    swapped = board.with_placements([70, 80], [board.placements[80], board.placements[70]])
    result = band(swapped, Region(top=3))
    assert (result.status, result.breaks_before, result.breaks) == ("optimal", 8, 0)


@both_methods
def test_a_pool_that_cannot_fill_the_cells_is_infeasible(method):
    puzzle = Puzzle(2, 2, [(0, 0, 1, 1)] * 3 + [(0, 1, 1, 1)])
    result = solve_problem(Problem.refill(Board.empty(puzzle), range(4)), method=method)
    assert result.status == "infeasible"


def test_the_order_in_which_cells_are_listed_changes_nothing():
    cells = list(range(208, 256))
    results = [band("cas-437", Region(cells=tuple(c))) for c in (cells, cells[::-1])]
    assert results[0].plan == results[1].plan
    assert results[0].breaks == band(load_board("cas-437"), Region(bottom=3)).breaks == 3


@needs_data
@pytest.mark.parametrize(
    "known", answers().get("bands", []), ids=lambda k: f"{k['board']}-{k['rows']}"
)
def test_known_bands(known):
    region = Region(**{known["side"]: known["rows"]})
    for method in ["search", "mitm"] if known["rows"] == 2 else ["search"]:
        result = band(data_file(known["board"]), region, clues="none", method=method)
        found = result.status, result.breaks_before, result.breaks
        assert found == ("optimal", known["breaks_before"], known["optimum"])
