import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import Board, Problem, Puzzle, generate, load_board
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import Limits
from e2exact.builders.orders import corner_order
from e2exact.mitm.beam import lookahead
from e2exact.mitm.beam.favours import favoured_colours
from e2exact.mitm.beam.search import Beam, beam_search
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.beam.tuning import TUNING
from e2exact.mitm.beam.widths import Widths
from support import brute_force
from support.problems import problems, random_board

# So that a narrow beam already samples, hands out chunks and prunes.
EAGER = replace(TUNING, sample=16, chunks=(32, 64), least_history=0)


def whole(puzzle):
    problem = Problem.refill(Board.empty(replace(puzzle, clues=())), range(puzzle.size))
    return problem, BeamConfiguration(range(puzzle.size))


def finished(beam, width, mapper=map):
    while not beam.finished:
        beam.advance(width, mapper)
    return beam


def all_fillings(beam):
    return [filling.tolist() for filling in beam.fillings(10**6, 10**4)]


@settings(max_examples=60)
@given(problems(max_cells=4), st.randoms(use_true_random=False))
def test_a_beam_is_legal_when_narrow_and_optimal_when_it_holds_everything(problem, rng):
    configuration = BeamConfiguration(rng.sample(range(len(problem.cells)), len(problem.cells)))
    narrow, wide = (beam_search(problem, configuration, w, 0, Clock())[0] for w in (1, 2**16))
    optimum = brute_force.optimum(problem)
    assert problem.apply(narrow).breaks_touching(problem.cells) >= optimum
    assert problem.apply(wide).breaks_touching(problem.cells) == optimum


@pytest.mark.parametrize(("side", "colours"), [(7, 6), (17, 12), (12, 250), (36, 2)])
def test_each_state_counts_its_breaks_as_the_scorer_does(side, colours):
    problem, _ = whole(random_board(random.Random(side), side, side, colours, noise=0.5).puzzle)
    order = np.random.default_rng(0).permutation(side**2).tolist()
    beam = finished(Beam(problem, BeamConfiguration(order), 0, EAGER), 40)
    scored = [problem.apply(filling).breaks for filling in all_fillings(beam)]
    assert scored == sorted(beam.breaks())


def test_plentiful_colours_keep_the_look_ahead():
    problem, configuration = whole(generate(40, 40, colours=2, frame_colours=1).puzzle)
    filling, _ = beam_search(problem, configuration, 8, 0, Clock())
    assert problem.apply(filling).breaks < problem.seam_count / 40


def test_neither_threads_nor_pruning_nor_a_restore_change_a_beam():
    problem, configuration = whole(generate(8, 8, colours=9).puzzle)
    unpruned = finished(Beam(problem, configuration, 1, replace(EAGER, least_history=10**9)), 300)
    with ThreadPoolExecutor(3) as pool:
        threaded = finished(Beam(problem, configuration, 1, EAGER), 300, pool.map)
    stopped, restored = (Beam(problem, configuration, 1, EAGER) for _ in range(2))
    for _ in range(40):
        stopped.advance(300)
    levels = [level._make(column.copy() for column in level) for level in stopped.levels()]
    assert sum(len(level.moves) for level in levels) < 12 * 300
    restored.restore(levels)
    for beam in (threaded, finished(stopped, 300), finished(restored, 300)):
        assert all_fillings(beam) == all_fillings(unpruned)


def test_a_state_on_the_official_set_takes_at_most_300_bytes():
    assert Beam(*whole(load_board("official").puzzle), 0).bytes_per_state <= 300


def test_the_corners_win_points():
    problem, _ = whole(load_board("official").puzzle)
    configuration = BeamConfiguration(
        [16 * row + column for row, column in corner_order(16, 16, 5)]
    )
    blind, seeing = (
        sum(
            finished(Beam(problem, configuration, seed, tuning), 300).breaks().min()
            for seed in range(6)
        )
        for tuning in (replace(TUNING, corners=0), TUNING)
    )
    assert seeing < blind


def test_the_favoured_colours_of_the_official_set_are_blackwoods_under_any_names():
    puzzle = load_board("official").puzzle
    names = np.array([0, *np.random.default_rng(0).permutation(22) + 1])
    renamed = Puzzle(16, 16, names[np.array(puzzle.pieces)].tolist())
    assert favoured_colours(whole(renamed)[0]) == tuple(sorted(names[[5, 7, 20]]))


def test_widths_follow_their_shares_and_spend_the_limit():
    clock, shares, states, seen = Clock(Limits(node_limit=10**7)), [0.5] * 50 + [1] * 50, 1, []
    widths = Widths(10**9, shares, clock, TUNING)
    for step in range(100):
        widths.measure()
        seen.append(widths.next(step, states))
        clock.spend(5 * states)
        states = seen[-1]
    assert 0.95 * 10**7 < clock.nodes <= 10**7
    assert seen[70] == pytest.approx(2 * seen[30], rel=0.1)


def test_a_signal_is_no_cost_of_a_step():
    clock = Clock(Limits(time_limit=1000))
    widths = Widths(100, [1], clock, TUNING)
    clock.interrupt()
    widths.measure()
    assert widths.spent == 0


def test_a_stopped_beam_gives_nothing():
    problem, configuration = whole(generate(4, 4).puzzle)
    assert beam_search(problem, configuration, 8, 0, Clock(Limits(time_limit=0)))[0] is None


def test_the_look_ahead_counts_pairings():
    def weight(offered, wanted):
        if wanted:
            answered = offered and offered * weight(offered - 1, wanted - 1)
            return lookahead.UNMATCHED * weight(offered, wanted - 1) + answered
        if offered == 0:
            return 1
        paired = offered - 1 and (offered - 1) * weight(offered - 2, 0)
        return lookahead.UNMATCHED * weight(offered - 1, 0) + paired

    expected = [[weight(offered, wanted) for wanted in range(5)] for offered in range(7)]
    assert np.allclose(np.exp(lookahead.log_pairings(6)[:7, :5]), expected, rtol=1e-4)


def test_the_look_ahead_keeps_an_answer_for_an_open_colour():
    table = lookahead.log_pairings(20)
    assert table[1, 1] > table[0, 1]
    # With the same half-edges in all, it is better to have used one colour up.
    assert table[0, 0] + table[20, 0] > 2 * table[10, 0]
