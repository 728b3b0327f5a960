"""Counts whose equal nodes are merged."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from e2exact import Limits, Method, Problem, SoundnessError, count, generate
from e2exact.board.runtime.clock import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.depth_first import DepthFirstSearch
from e2exact.mitm.merging import Layer, layers
from e2exact.mitm.route import Pruning, build_route
from e2exact.mitm.spread import Plan
from e2exact.search.counting import count_fillings
from e2exact.search.runner import UnitRunner
from e2exact.search.tuning import SearchTuning, Tier
from e2exact.search.units import Task, Unit
from support import brute_force
from support.problems import random_board, random_problem, with_random_rules

MERGING = SearchTuning(worth_merging=0, least_merging=0, unit_nodes=300, worth_threads=0)


def test_merged_counts_are_those_of_brute_force():
    filled = 0
    for seed in range(120):
        problem = random_problem(seed)
        problem = with_random_rules(problem, random.Random(seed)) if seed % 4 == 0 else problem
        found = count_fillings(problem, Method(), Clock(Limits(threads=1)), MERGING)
        assert found.count == brute_force.count_perfect(problem), seed
        filled += found.count > 0
    assert filled > 30


@pytest.mark.parametrize("seed", range(4))
def test_every_layer_leads_to_all_the_fillings_in_any_order(seed):
    rng = random.Random(seed)
    candidates = Candidates(Problem.refill(random_board(rng, 4, 4, 3), range(16)))
    order = np.array(rng.sample(range(16), 16) if seed % 2 else range(16), np.int32)
    route, dfs = (
        build_route(candidates, order, np.zeros(16, np.int32), Pruning()),
        DepthFirstSearch(),
    )
    dfs.begin(candidates.masks, route)
    expected, savings = dfs.advance(10**9, stop_at_goal=False), []
    for layer in layers(candidates, order, route):
        total = 0
        for nodes, weight in layer.batches(dfs.batch):
            dfs.stand_on(nodes, layer.depth)
            total += weight * dfs.advance(10**9, stop_at_goal=False)
        assert total == expected > 0
        savings.append(layer.saving)
    assert max(savings) > 1


@pytest.mark.parametrize(
    "more",
    [
        {"tiers": (Tier(400, 0, 0, 9),)},
        {"worth_planning": 0, "max_planning": 1, "sample_width": 9, "price_with_chains": 0},
    ],
)
def test_a_merged_count_is_smaller_and_survives_its_checkpoints(tmp_path, monkeypatch, more):
    expected = count(generate(5, 5, colours=3, frame_colours=1, seed=2).puzzle)
    # So small that the merging stops halfway, and units have to be cut below it.
    monkeypatch.setattr("e2exact.mitm.merging._MOST_BYTES", 2**20)
    tuning = replace(MERGING, least_merging=1, trial_nodes=1e9, **more)
    method, found, cut = Method(checkpoint=tmp_path / "run.ck"), None, 0
    while found is None or not found.decided:
        clock = Clock(Limits(node_limit=expected.statistics["nodes"] // 20))
        found = count_fillings(expected.problem, method, clock, tuning)
        sweep = json.loads(method.checkpoint.read_text())["states"][0]["sweep"]
        cut += any(taken for _, _, taken, _ in sweep["pending"])
    assert found.count == expected.count
    assert found.statistics["nodes"] < expected.statistics["nodes"]
    assert sweep["merged"] > 1
    assert cut


def test_batches_that_are_not_the_stored_ones_are_refused():
    candidates = Candidates(Problem.refill(random_board(random.Random(0), 4, 4, 3), range(16)))
    task = Task(Plan(tuple(range(16)), (1,) * 16), 0, Pruning(), counting=True)
    merged = UnitRunner(candidates, task).merged_sweep(0, Clock()).task
    assert UnitRunner(candidates, merged).run(Unit(0), 1000).nodes
    altered = replace(merged, merged_digest=merged.merged_digest ^ 1)
    with pytest.raises(SoundnessError):
        UnitRunner(candidates, altered).run(Unit(0), 1000)


def test_the_digest_of_a_layer_tells_its_batches_from_others():
    keys = np.arange(8, dtype=np.uint8).reshape(4, 2)
    layer = Layer(1, keys, np.ones(4, np.int64), keys)
    reordered, heavier = layer._replace(keys=keys[::-1]), layer._replace(weights=2 * layer.weights)
    assert len({layer.digest(2), layer.digest(3), reordered.digest(2), heavier.digest(2)}) == 4


def test_a_count_with_a_budget_is_not_merged():
    problem = replace(
        Problem.refill(random_board(random.Random(0), 3, 3, 2), range(7)), max_breaks=2
    )
    expected = sum(1 for _ in brute_force.fillings(problem, 2, repeated_rotations=True))
    assert count_fillings(problem, Method(), Clock(), MERGING).count == expected
