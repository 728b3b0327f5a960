"""The idea of each preset for `improve` acts."""

import random
from collections import Counter
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import (
    Board,
    Limits,
    Preset,
    Problem,
    improve,
    load_preset,
)
from e2exact.board.greedy import fill_greedily
from e2exact.board.runtime.clock import Clock
from e2exact.builders.field_types import Filler, Selector
from e2exact.builders.presets.catalogue import NAMES
from e2exact.builders.presets.corpus import trap_cells
from e2exact.builders.presets.operators import apart, fill_by_assignment, select
from e2exact.builders.presets.repair import Walk
from e2exact.search.refill import Refill
from support import brute_force
from support.presets import PUZZLE, START, beamed, corpus
from support.problems import random_board

SELECTORS, FILLERS = get_args(Selector), get_args(Filler)


@pytest.mark.parametrize("name", NAMES["improve"])
def test_a_repairing_preset_as_it_ships_gains(name):
    poor = fill_greedily(START)
    boards = [*corpus(), poor] if name == "palimpsest" else None
    built = improve(poor, preset=name, corpus=boards, limits=Limits(node_limit=10**7, threads=1))
    assert built.statistics["repair"]["score"] > poor.score + 5


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_the_hungarian_refill_equals_brute_force(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    puzzle = random_board(rng, rng.randint(2, 5), rng.randint(1, 5), 4, noise=0.6).puzzle
    board = fill_greedily(Board.empty(puzzle))
    problem = Problem.refill(board, apart(board, select("random", board, 99, numbers))[:5])
    refill = fill_by_assignment(problem, numbers)
    assert refill.board.breaks_touching(problem.cells) == brute_force.optimum(problem)


@pytest.mark.parametrize(("selector", "filler"), list(zip(SELECTORS, FILLERS * 2, strict=False)))
def test_a_repair_gains_and_repeats(selector, filler):
    inner = [cell for cell in np.flatnonzero(PUZZLE.cell_rims == 0) if not START.filled[cell]]
    start = corpus()[0].with_placements(inner, [corpus()[0].placements[c] for c in inner[::-1]])
    preset = Preset(command="improve", operators=[(selector, filler, 18)])
    first, again = (
        improve(start, preset=preset, limits=Limits(node_limit=600_000, threads=threads))
        for threads in (1, 2)
    )
    assert first.board == again.board
    assert first.score >= first.statistics["repair"]["score"] > start.score


def test_alns_rewards_what_gains_and_accepts_a_loss_only_when_warm():
    good, poor = corpus()[0], fill_greedily(START)
    for temperature, last in ((load_preset("alns", PUZZLE).temperature, good), (1000, poor)):
        alns, best = replace(load_preset("alns", PUZZLE), temperature=temperature), []
        walk = Walk(alns, poor, Clock(), best.append, Counter())
        (move,) = next(walk.moves())
        walk.accept(move, Refill(good, 0))
        assert sorted(walk.weights)[-1] > 1 == sorted(walk.weights)[-2]
        walk.accept(move, Refill(poor, 0))
        assert (walk.board, best) == (last, [good])


def test_palimpsest_breaks_up_the_pairs_that_only_poor_boards_share():
    good, poor = corpus()[0], fill_greedily(START)
    twin = poor.with_placements(
        range(45, 81), [good.placements[c] if START.filled[c] else -1 for c in range(45, 81)]
    )
    twin = beamed(Preset(command="mosaic"), start=twin, width=1).board
    assert good.score - 2 >= max(poor.score, twin.score)
    boards = [good, poor, twin]
    assert not trap_cells(good, boards, 50).any()
    traps = trap_cells(poor, boards, 50)
    assert traps.sum() == 100
    assert np.equal(poor.placements, twin.placements)[traps > 0].all()
    walk = Walk(load_preset("palimpsest", PUZZLE), poor, Clock(), print, Counter())
    walk.kick(traps)
    moved = np.not_equal(walk.board.placements, poor.placements)
    assert moved.sum() >= 2
    assert traps[moved].all()
