"""The idea of each preset for `mosaic` acts."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import (
    Board,
    Problem,
    load_preset,
    mosaic,
)
from e2exact.board.greedy import fill_greedily
from e2exact.builders.builder import Attempt
from e2exact.builders.orders import cut_into_blocks
from e2exact.builders.presets.corpus import CorpusAdvice, load_corpus, scarce_demand
from e2exact.builders.tails import solve_tails
from e2exact.mitm.beam.search import Beam
from e2exact.mitm.beam.tables import BeamConfiguration
from support import brute_force
from support.presets import OFFICIAL, PUZZLE, QUICK, START, beamed, corpus
from support.problems import random_board


def shared_placements(board, other):
    return np.count_nonzero(np.equal(board.placements, other.placements))


def shared_pairs(board, other):
    def pairs(placements):
        grid = np.reshape(placements, (9, 9)) // 4
        return {frozenset(p) for g in (grid, grid.T) for row in g for p in itertools.pairwise(row)}

    return len(pairs(board.placements) & pairs(other.placements))


def many_beams(name, corpus, start=START):
    """A shipped weight only nudges a beam, so its effect shows in the sum over many seeds."""
    preset = name and load_preset(name, start)
    return [beamed(preset, corpus, seed, start).board for seed in range(10, 30)]


def test_prior_draws_a_beam_to_the_placements_of_its_corpus():
    def shared(name, model):
        return sum(shared_placements(board, model) for board in many_beams(name, [model]))

    plain, drawn = (sum(shared(name, model) for model in corpus()[:3]) for name in (None, "prior"))
    assert drawn > 1.4 * plain


def test_keyring_draws_a_beam_to_the_pairs_of_its_corpus():
    def shared(name, model):
        return sum(shared_pairs(board, model) for board in many_beams(name, [model]))

    plain, drawn = (sum(shared(name, one) for one in corpus()[-3:]) for name in (None, "keyring"))
    assert drawn > 1.25 * plain


def test_keyring_values_a_patch_by_the_boards_that_hold_it():
    best, worst = corpus()[0], fill_greedily(START)
    placed = np.array([best.placements, worst.placements, corpus()[1].placements])

    def gains(preset):
        advice = CorpusAdvice([best, worst], preset)
        return advice.gain(80, {cell: placed[:, cell] for cell in (70, 71, 79, 80)})

    keyring = load_preset("keyring", PUZZLE)
    for_the_patch = gains(keyring) - gains(replace(keyring, patch_weight=0))
    assert for_the_patch == pytest.approx(0.02 * np.log([1.5 / 0.5, 0.5 / 1.5, 1]))


def test_an_advised_beam_resumes_where_it_stood():
    problem = Problem.refill(START, range(81))
    configuration = BeamConfiguration(
        range(80), advice=CorpusAdvice(corpus(), load_preset("keyring", PUZZLE))
    )
    first, second = Beam(problem, configuration, 1), Beam(problem, configuration, 1)
    for _ in range(40):
        first.advance(50)
    second.restore([level._make(column.copy() for column in level) for level in first.levels()])
    for beam in (first, second):
        while not beam.finished:
            beam.advance(50)
    assert np.array_equal(list(first.fillings(50, 99)), list(second.fillings(50, 99)))


def test_lodestone_places_the_suppliers_of_scarce_pairs_early():
    boards = load_corpus("beam-466", OFFICIAL.puzzle)
    demand, early = (
        scarce_demand(boards),
        np.ravel(cut_into_blocks(OFFICIAL, (1, 1), "corner"))[:85],
    )

    def early_demand(name):
        placements = np.array([board.placements for board in many_beams(name, boards, OFFICIAL)])
        return demand[placements[:, early] // 4].sum()

    assert early_demand("lodestone") > 1.04 * early_demand(None)


def test_gauntlet_has_nine_orders_and_names_the_winner():
    gauntlet = load_preset("gauntlet", PUZZLE)
    assert len({tuple(cut_into_blocks(START, (1, 1), *scan)) for scan in gauntlet.scans}) == 9
    assert len({beamed(gauntlet, width=4, variant=v).board for v in range(9)}) == 9
    built = mosaic(PUZZLE, preset=replace(gauntlet, scans=[("zigzag", 3)]), limits=QUICK)
    assert (built.statistics["order"], built.statistics["symmetry"]) == ("zigzag", 3)


def test_staged_ends_a_beam_with_an_exact_tail():
    staged = load_preset("staged", PUZZLE)
    plain, ended = beamed(replace(staged, tails=()), width=1), beamed(staged, width=1)
    assert ended.board.placements[:60] == plain.board.placements[:60]
    assert ended.board.score - plain.board.score == ended.counters["tail_gain"] > 0


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_a_tail_is_exact_and_a_wider_one_waits_for_a_near_miss(seed):
    board = random_board(random.Random(seed), 3, 3, 4, noise=0.7)
    attempt = Attempt(board=fill_greedily(Board.empty(board.puzzle)))
    problem = Problem.refill(attempt.board, range(4, 9))
    solve_tails(range(9), [(5, 0), (9, 13)], attempt)
    assert attempt.board.placements[:4] == problem.board.placements[:4]
    assert attempt.board.breaks_touching(problem.cells) == brute_force.optimum(problem)
