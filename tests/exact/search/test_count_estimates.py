import json
import math
import statistics
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import InputError, Problem, Puzzle, Region, count, estimate_count, generate, verify
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import Limits
from e2exact.checking import e2check
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.population import Descent, FillingSampler
from e2exact.mitm.suffix import AbandonedError
from e2exact.perfect import from_scratch
from e2exact.search.count_estimates import rounded, sample_count
from e2exact.search.intervals import LogInterval, log_interval
from support import brute_force
from support.problems import constrained_problems, problems
from support.shared import SAMPLES

FRAMES = 4.05191e37  # Raphaël Anjou counted these exactly.
SAMPLE = SAMPLES / "count-estimate-v1.json"
SAMPLED_BLOCK = "count", "official", "--block", "4,4,2,2", "--estimate", "--node-limit", 300_000


def holds(found, number):
    low, high = found.count_range
    return low <= number <= high


@settings(max_examples=80)
@given(problems(max_cells=4) | constrained_problems(max_cells=4), st.integers(0, 3))
def test_a_tree_that_is_sampled_whole_gives_the_count_of_brute_force(problem, budget):
    expected = sum(1 for _ in brute_force.fillings(problem, budget, repeated_rotations=True))
    found = sample_count(replace(problem, max_breaks=budget), Clock())
    assert found.easy_to_count
    assert found.estimated_count == (pytest.approx(expected) if expected else None)
    assert holds(found, expected)


@pytest.mark.parametrize(("budget", "suffix_keys"), [(0, 0), (2, 400)])
def test_even_a_tiny_population_is_unbiased(budget, suffix_keys):
    """With two colours there are identical and symmetric pieces, so the weights differ widely."""
    puzzle, region = generate(4, 4, colours=2, frame_colours=2).puzzle, Region(block=(0, 0, 2, 3))
    expected = count(puzzle, region, max_breaks=budget).count
    candidates, clock = Candidates(from_scratch(puzzle, region, "keep", budget)), Clock()
    sampler = FillingSampler(candidates, budget, suffix_keys, clock)
    estimates = [math.exp(sampler.descend(2, seed, clock).log_count) for seed in range(600)]
    error = statistics.stdev(estimates) / math.sqrt(len(estimates))
    assert abs(statistics.fmean(estimates) - expected) < 3 * error < expected / 8


def test_the_frames_of_the_official_set():
    found = estimate_count("official", frame=True, clues="none", node_limit=10**7)
    low, high = found.count_range
    assert FRAMES / 1.3 < low < FRAMES < high < FRAMES * 1.3


def test_a_whole_board_counts_its_turns():
    puzzle = generate(4, 4, colours=3, frame_colours=2).puzzle
    assert estimate_count(puzzle).estimated_count == pytest.approx(count(puzzle).count)


def test_a_count_beyond_the_largest_float_has_its_logarithm():
    puzzle = generate(14, 14, colours=1, frame_colours=1).puzzle
    expected = math.log10(math.factorial(4) * math.factorial(48) * math.factorial(144) * 4**144)
    found = estimate_count(puzzle)
    document = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert (found.estimated_count, document["estimated_count"]) == (math.inf, None)
    assert document["log10_count"] == pytest.approx(expected)
    assert f"e{int(expected)} " in repr(found)


def test_a_node_limit_repeats_whatever_the_threads_and_a_seed_changes_it():
    def estimate(**limits):
        return estimate_count("official", top=1, node_limit=50_000, **limits).count_range

    assert estimate(threads=1) == estimate(threads=3) != estimate(seed=1)


def test_threads_share_the_work_until_a_signal_and_lose_nothing():
    def interrupt(progress):
        if "probably" in progress.stage:
            raise KeyboardInterrupt

    block = {"block": (4, 4, 2, 2), "clues": "none"}
    found = estimate_count("official", **block, time_limit=60, threads=2, on_progress=interrupt)
    assert found.interrupted
    assert found.estimated_count == pytest.approx(4059952, rel=0.3)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(1, 0.1, 30),
        lambda rng: rng.lognormal(-0.5, 1, 30),
        lambda rng: rng.poisson(0.1, 30) * 10.0,
    ],
    ids=["even", "skewed", "mostly zero"],
)
def test_the_interval_holds_the_mean_of_skewed_estimates(draw):
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        logs = [math.log(one) if one else -math.inf for one in draw(rng)]
        descents = [Descent(100, log, 1000 * math.isfinite(log), 0, True) for log in logs]
        if interval := log_interval(descents):
            held.append(interval.low < 0 < interval.high)
    assert 0.9 < statistics.fmean(held) < 1


def test_estimates_that_agree_still_leave_a_margin_and_too_few_give_no_interval():
    descents = [Descent(32, 0.0, 20, 0, True)] * 5
    assert log_interval(descents) == pytest.approx((-0.03, 0, 0.03))
    assert log_interval(descents[:4]) is None


@pytest.mark.parametrize(
    ("figures", "written"),
    [
        ((4.0049e37, 4.0519e37, 4.1001e37), ("4.00e37", "4.05e37", "4.11e37")),
        ((0.7, 16.4, 391), ("1", "16", "400")),
        ((0.01, 0.2, 4.5), ("1", "1", "5")),
        ((1311.99999, 1312, 1312.00001), ("1,311", "1,312", "1,313")),
    ],
)
def test_rounding_widens_an_interval_but_never_to_zero(figures, written):
    assert rounded(LogInterval(*map(math.log, figures))) == written


def test_the_command_says_that_it_did_not_count(cli):
    done, document = cli(*SAMPLED_BLOCK), cli(*SAMPLED_BLOCK, "--json").json
    assert done.code == 0
    assert done.out.startswith("Estimated, not counted: about ")
    low, high = document["count_range"]
    assert low < 3980912 < high
    assert low < document["estimated_count"] < high
    assert not {"count", "at_least", "status", "lower_bound"} & document.keys()


@pytest.mark.parametrize("limit", [("--node-limit", 200_000), ("--time-limit", 0)])
def test_a_sample_that_meets_nothing_gives_no_estimate(cli, limit):
    done = cli("count", "official", "--estimate", *limit)
    assert done.code == 3
    assert done.out.startswith("No estimate")
    assert "no proof" in done.out
    assert "--checkpoint" not in done.out + done.err


def test_not_even_a_puzzle_without_a_solution_is_said_to_have_none():
    puzzle = Puzzle(2, 2, [(0, 0, 1, 2), (0, 0, 1, 2), (0, 0, 1, 2), (0, 0, 2, 1)])
    document = estimate_count(puzzle).to_json()
    assert (document["estimated_count"], document["count_range"]) == (None, [0, None])
    assert document["easy_to_count"]


def test_a_region_of_clues_alone_has_one_filling():
    problem = Problem.refill(generate(3, 3), [])
    assert sample_count(problem, Clock()).estimated_count == 1


def test_no_checker_accepts_an_estimate(cli, tmp_path):
    saved = tmp_path / "estimate.json"
    assert cli(*SAMPLED_BLOCK, "-o", saved).code == 0
    assert json.loads(saved.read_text()).keys() >= json.loads(SAMPLE.read_text()).keys()
    for file in (saved, SAMPLE):
        assert cli("verify", file).refused("an estimate, which proves nothing")
        assert e2check.main([str(file)]) != 0
    with pytest.raises(InputError, match="proves nothing"):
        verify(estimate_count("official", block=(0, 0, 1, 1)))


def test_an_estimate_cannot_ride_along_with_a_count():
    counted = count("official", block=(0, 0, 1, 1)).to_json()
    assert verify({**counted, "estimated_count": 1e9}).valid is False


@pytest.mark.parametrize("option", ["--list", "--method=cover", "--checkpoint=count.ck"])
def test_options_that_a_sample_cannot_honour_are_refused(cli, option):
    assert cli(*SAMPLED_BLOCK, option).refused(option.partition("=")[0], "--estimate")


def test_tables_that_would_pass_the_memory_limit_are_refused(cli):
    done = cli("count", "official", "--estimate", "--max-breaks", 400, "--memory", 4)
    assert done.refused("needs 10 MB", "--max-breaks")


def test_the_tables_of_a_sampler_are_given_up_when_the_time_is_over():
    candidates = Candidates(from_scratch("official", Region(top=1), "keep", 3))
    with pytest.raises(AbandonedError):
        FillingSampler(candidates, 3, 0, Clock(Limits(time_limit=0)))
