import json
import random
from collections import Counter
from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given, settings, strategies as st

import e2exact
from e2exact import Limits, Method, Region, band_problem, fillings, verify
from e2exact.board.runtime.clock import Clock
from e2exact.listing import Listing
from e2exact.search.tuning import SearchTuning, Tier
from support import brute_force
from support.cross_check import by_checker
from support.problems import constrained_problems, problems, random_board
from support.searching import noisy_band
from support.solving import FLAWED_OPTIMUM, flawed_board, flawed_problem

# Small units and trials, so that sweeps are cut, paused and replaced.
RESTLESS = SearchTuning(
    tiers=(Tier(400, 0, 0, 60),),
    unit_nodes=300,
    smallest_unit=300,
    trial_nodes=600,
    listing_nodes=500,
)
ANY_PROBLEM = st.one_of(problems(6), constrained_problems(6))


def listing(problem, best=None, threads=1):
    return Listing(problem, best, Method("search"), Clock(Limits(threads=threads)), RESTLESS)


def looks(problem, boards):
    return Counter(
        (board.edges[list(problem.cells)].tobytes(), board.breaks_touching(problem.cells))
        for board in boards
    )


def by_brute_force(problem, budget):
    found = brute_force.fillings(problem, budget)
    return Counter({(problem.puzzle.sides[list(f)].tobytes(), breaks) for f, breaks in found})


@settings(max_examples=100)
@given(ANY_PROBLEM, st.integers(-1, 2))
def test_the_listed_fillings_are_brute_forces_at_and_above_the_optimum(problem, above):
    optimum = brute_force.optimum(problem)
    budget = max(0, (optimum or 0) + above)
    found = listing(replace(problem, max_breaks=budget))
    assert looks(problem, found) == by_brute_force(problem, budget)
    assert found.complete
    reached = optimum is not None and optimum <= budget
    assert found.result.status == ("optimal" if reached else "infeasible")
    numbered = sum(1 for _ in brute_force.fillings(problem, budget, repeated_rotations=True))
    assert found.as_count().count == numbered


@settings(max_examples=50)
@given(ANY_PROBLEM, st.integers(1, 12))
def test_all_optima_and_the_best_few(problem, best):
    optimum = brute_force.optimum(problem)
    true = by_brute_force(problem, optimum or 0)
    found = listing(problem)
    assert looks(problem, found) == true
    assert (found.complete, found.unique) == (True, len(true) == 1 if true else None)
    first = looks(problem, listing(problem, best))
    breaks = [breaks for _, breaks in first]
    true = by_brute_force(problem, problem.seam_count if len(first) < best else breaks[-1])
    assert first <= true
    assert breaks == sorted(breaks for _, breaks in true)[:best]


@pytest.mark.parametrize("seed", range(3))
def test_past_brute_force_the_checker_counts_as_many(seed):
    problem = noisy_band(seed)
    problem = replace(problem, max_breaks=e2exact.solve_problem(problem).breaks + 1)
    found = listing(problem, threads=2)
    assert set(looks(problem, found).values()) == {1}
    assert found.as_count().count == by_checker(problem, problem.max_breaks, None, counting=True)


def test_at_real_size_each_comes_once_across_pauses():
    problem = band_problem("official", Region(block=(0, 0, 2, 2)), max_breaks=1)
    found = fillings(problem)
    seen = Counter(problem.filling_of(board) for board in islice(found, 3000))
    assert (len(seen), found.complete) == (3000, False)
    found.close()
    band = band_problem("cas-437", Region(bottom=2))
    band = replace(band, max_breaks=e2exact.solve_problem(band).breaks + 3)
    assert len(set(fillings(band))) == by_checker(band, band.max_breaks, None, counting=True) > 1


def test_the_iterator_is_lazy():
    found = fillings(band_problem("official", Region(top=2), max_breaks=3))
    assert next(found).breaks <= 3
    assert found.listed == 1


@pytest.fixture
def board(tmp_path):
    e2exact.save_board(flawed_board(), tmp_path / "board.json")
    return tmp_path / "board.json"


def test_band_lists_prints_and_saves(cli, board, tmp_path):
    run, links = ["band", board, "--top", 3], tmp_path / "all.txt"
    true = by_brute_force(flawed_problem(), FLAWED_OPTIMUM + 1)
    found = cli(*run, "--all", "--target", 17 - FLAWED_OPTIMUM - 1, "-o", links, "--json").json
    assert (found["fillings"], found["complete"]) == (len(true), True)
    assert looks(flawed_problem(), e2exact.load_boards(links)) == true
    assert verify(found).valid
    assert "The optimum is not unique" in cli(*run, "--all").out
    assert (
        "no filling that reaches 17" in cli("band", board, "--top", 1, "--all", "--target", 17).out
    )
    assert cli(*run, "--best", 3).out.count("https://") == 3
    assert "The optimum is unique" in cli("band", board, "--cells", "0,1", "--all").out
    assert cli(*run, "--all", "--checkpoint", tmp_path / "c").refused("--checkpoint")


def test_count_lists_and_takes_a_budget(cli, tmp_path):
    puzzle, links = tmp_path / "p.json", tmp_path / "all.txt"
    e2exact.save_board(random_board(random.Random(3), 3, 3, 4), puzzle)
    problem = band_problem(puzzle, Region())
    for budget in (0, 2):
        plain = cli("count", puzzle, "--max-breaks", budget, "--json").json
        listed = cli("count", puzzle, "--max-breaks", budget, "--list", "-o", links, "--json").json
        numbered = sum(1 for _ in brute_force.fillings(problem, budget, repeated_rotations=True))
        assert plain["count"] == listed["count"] == numbered
        assert listed["fillings"] == len(by_brute_force(problem, budget))
        assert listed["fillings"] == len(links.read_text().splitlines())
        assert verify(plain).valid
        assert verify(listed).valid
        assert verify({**plain, "max_breaks": 1}).valid is False


def test_a_listing_that_is_cut_short_says_so_and_keeps_what_it_found(cli, tmp_path):
    links = tmp_path / "some.txt"
    done = cli(
        "count", "official", "--block", "0,0,2,5", "--list", "--node-limit", 2000, "-o", links
    )
    assert (done.code, "cut short" in done.out) == (3, True)
    assert f"it has {len(links.read_text().splitlines())} perfect" in done.out.replace(",", "")
    assert links.read_text()
    found = json.loads(
        cli("band", "cas-437", "--top", 9, "--all", "--node-limit", 1000, "--json").out
    )
    assert (found["fillings"], found["complete"], found["unique"]) == (0, False, None)
