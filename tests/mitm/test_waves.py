import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st

from e2exact import Board, Problem, generate
from e2exact.mitm.beam.search import Beam
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.waves.layer import DealtLayer, GrowingLayer, best_paths, random_deal
from e2exact.mitm.waves.paths import from_whole_paths, joined, look_up
from e2exact.mitm.waves.saving import restore, saved
from e2exact.mitm.waves.search import WaveBeam
from e2exact.mitm.waves.tuning import TUNING
from e2exact.mitm.waves.wave import run_wave
from support import brute_force
from support.problems import problems, random_board

# So that a small problem already has several layers, full chunks, and waves that are cut short.
EAGER = replace(
    TUNING,
    opening=1,
    stretch=2,
    stretch_per_log=0,
    block=3,
    least_blocks=4,
    chunk=5,
    least_nodes=2000,
    overrun=0.5,
)
# With this, a beam that is wide enough drops nothing.
COMPLETE = replace(
    EAGER, pilot_share=1, widest_pilot=2**20, final_states=2**20, taper=100.0, opening_growth=100.0
)


def whole(puzzle):
    return Problem.refill(Board.empty(replace(puzzle, clues=())), range(puzzle.size))


def new_beam(problem, width, memory, tuning, order=None, seed=0):
    cells = len(problem.cells)
    configuration = BeamConfiguration(order or range(cells))
    beam = WaveBeam(problem, configuration, [1] * cells, seed, memory, tuning=tuning)
    beam.width = width
    return beam


def run(beam, at_once=3, rng=None, most_waves=10**9):
    """Enter the waves in order, or in a random one. Returns their results."""
    results = []
    while not beam.finished and len(results) < most_waves:
        if beam.stretch is None:
            beam.begin_stretch()
        beam.plan(at_once, 10**6)
        number = rng.choice(list(beam.open_waves)) if rng else min(beam.open_waves)
        results.append(run_wave(beam.setting, beam.open_waves[number]))
        beam.enter(number, results[-1])
    return results


def all_paths(paths):
    return look_up(paths, np.arange(len(paths.ranks)))[0].tolist()


@settings(max_examples=40)
@given(problems(max_cells=4), st.randoms(use_true_random=False))
def test_waves_that_may_hold_everything_reach_each_filling_once(problem, rng):
    assume(len(problem.cells) > 1)
    order = rng.sample(range(len(problem.cells)), len(problem.cells))
    beam = new_beam(problem, 2**16, 2**24, COMPLETE, order)
    run(beam, rng=rng)
    best = next(next(beam.best_states(2**16)).fillings())
    assert problem.apply(best).breaks_touching(problem.cells) == brute_force.optimum(problem)

    plain = Beam(problem, BeamConfiguration(order), 0)
    while not plain.finished:
        plain.advance(2**16)
    assert sorted(all_paths(beam.layer.paths)) == sorted(plain.paths().tolist())


@pytest.mark.parametrize(("width", "memory"), [(1, 0), (300, 0), (300, 10**6)])
def test_any_beam_in_waves_ends_with_distinct_boards_that_it_scores_rightly(width, memory):
    problem = whole(random_board(random.Random(1), 6, 6, 6, noise=0.5).puzzle)
    beam = new_beam(problem, width, memory, replace(EAGER, stretch=7, narrowest_pilot=1))
    run(beam, rng=random.Random(0))
    ending = next(beam.best_states(200))
    boards = [problem.apply(filling) for filling in ending.fillings(200, 100)]
    assert [board.breaks for board in boards] == sorted(ending.breaks())
    assert len({board.placements for board in boards}) == len(boards) > 0


@pytest.fixture(scope="module")
def hard():
    return whole(random_board(random.Random(2), 10, 10, 12, noise=1).puzzle)


def test_the_thresholds_give_the_width_and_the_layers_keep_to_their_memory(hard):
    tuning = replace(TUNING, least_nodes=2**14, stretch=12)
    beam = new_beam(hard, 8000, 100_000, tuning)
    states = planned = cut_short = 0
    while not beam.finished:
        beam.begin_stretch()
        stretch, planned = beam.stretch, planned + beam.states_to_come(beam.width)
        while beam.stretch:
            (result,) = run(beam, most_waves=1)
            states, cut_short = states + result.states, cut_short + bool(result.left)
        planned -= beam.states_to_come(beam.width)
        assert stretch.thresholds.done[1:] == pytest.approx(1)
        assert beam.layer.paths.nbytes <= 50_000
    assert states == pytest.approx(planned, rel=0.3)
    assert cut_short > 0


def test_waves_beat_restarts_of_the_width_that_their_memory_holds(hard):
    def plain(seed):
        beam = Beam(hard, BeamConfiguration(range(100)), seed)
        while not beam.finished:
            beam.advance(300)
        return beam.breaks().min()

    def in_waves(seed):
        beam = new_beam(hard, 16 * 300, 300 * 296, replace(TUNING, least_nodes=2**14), seed=seed)
        run(beam)
        return next(beam.best_states(10)).breaks().min()

    restarts = np.reshape([plain(seed) for seed in range(32)], (2, 16)).min(axis=1)
    assert np.mean([in_waves(seed) for seed in range(4)]) <= restarts.mean()


def test_a_planted_board_does_not_make_the_waves_swell():
    """The rank of the planted board's family runs far ahead of the first thresholds."""
    problem = whole(generate(6, 6, colours=20, seed=1).puzzle)
    beam = new_beam(problem, 50_000, 10**6, replace(TUNING, least_nodes=2**14))
    assert sum(result.states for result in run(beam)) < 2 * 50_000 * 36
    assert next(beam.best_states(10)).breaks().min() == 0


@pytest.mark.parametrize("waves_before", [1, 17, 60])
def test_a_restored_beam_goes_on_as_if_it_had_not_stopped(hard, waves_before):
    tuning = replace(EAGER, stretch=20, chunk=32, least_nodes=5000)
    stopped, restored = (new_beam(hard, 1000, 20_000, tuning) for _ in range(2))
    run(stopped, most_waves=waves_before)
    header, arrays = saved(stopped)
    restore(restored, header, {name: array.copy() for name, array in arrays.items()})
    assert [one.nodes for one in run(restored)] == [one.nodes for one in run(stopped)]
    assert all_paths(restored.layer.paths) == all_paths(stopped.layer.paths)


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(0, 3000))
def test_a_layer_holds_the_best_states_and_deals_each_out_once(seed, depth, memory):
    rng, layer, offered = np.random.default_rng(seed), GrowingLayer(depth, memory, EAGER), []
    for _ in range(5):
        paths = np.unique(rng.integers(3, size=(rng.integers(1, 80), depth)), axis=0)
        ranks = rng.random(len(paths), np.float32)
        offered += zip(paths.tolist(), ranks.tolist(), strict=True)
        layer.add(from_whole_paths(paths.astype(np.uint16), ranks))
    held = list(zip(all_paths(layer.paths), layer.paths.ranks.tolist(), strict=True))
    assert held == [state for state in offered if state[1] >= layer.threshold]
    assert layer.paths.nbytes <= max(memory, 64 * (depth + 1))

    dealt = DealtLayer(layer.paths, random_deal(len(held), rng, EAGER))
    blocks = joined([dealt.block(number) for number in range(dealt.blocks)])
    assert sorted(zip(all_paths(blocks), blocks.ranks.tolist(), strict=True)) == sorted(held)
    best = sorted(held, key=lambda state: -state[1])[:2]
    assert sorted(best_paths(layer.paths, 2).tolist()) == sorted(path for path, _ in best)
