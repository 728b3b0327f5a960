import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY, Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import Limits
from e2exact.builders.builder import Attempt
from e2exact.builders.job import starting_board
from e2exact.builders.mosaic import rc2_engine, search_engine
from e2exact.builders.mosaic.block_beam import BlockBeam
from e2exact.builders.mosaic.reserve import scarcity, withheld_by_block
from e2exact.builders.orders import ORDERS, cut_into_blocks
from e2exact.builders.tuning import TUNING
from support import brute_force
from support.problems import problems, random_board


def ranked(problem, most=None):
    fillings = islice(rc2_engine.fillings(problem, Attempt()), most)
    return [(f, problem.apply(f).breaks_touching(problem.cells)) for f in fillings]


@settings(max_examples=60)
@given(problems(max_cells=6))
def test_rc2_finds_the_optimum_of_brute_force_first(problem):
    assert ranked(problem, 1)[0][1] == brute_force.optimum(problem)


@settings(max_examples=30)
@given(problems(max_cells=3, max_side=4), st.sampled_from([None, 0, 2]), st.booleans())
def test_rc2_gives_each_filling_once_in_order_of_cost(problem, budget, withhold):
    problem = replace(problem, max_breaks=budget, pool=problem.pool[withhold:])
    found = ranked(problem)
    assert sorted(found) == sorted(brute_force.fillings(problem, problem.ceiling))
    costs = [breaks for _, breaks in found]
    assert costs == sorted(costs)


def test_rc2_lists_a_cell_of_the_official_set():
    problem = Problem.refill(starting_board("official", "centre"), [8 * 16 + 8], 0)
    assert len(ranked(problem)) > 40
    assert sorted(ranked(problem)) == sorted(brute_force.fillings(problem, 0))


def test_a_stopped_enumerator_gives_nothing():
    problem = Problem.refill(starting_board("official", "none"), [0, 1])
    assert not list(rc2_engine.fillings(problem, Attempt(clock=Clock(Limits(time_limit=0)))))


@settings(max_examples=40)
@given(problems(max_cells=4), st.booleans())
def test_a_block_beam_that_holds_every_filling_ends_at_the_optimum(problem, as_one_block):
    board = problem.board.with_placements(problem.cells, [EMPTY] * len(problem.cells))
    empty = [cell for cell, placement in enumerate(board.placements) if placement == EMPTY]
    if len(empty) > 4:
        return
    beam = BlockBeam(board, Attempt(size=6200))
    for block in [tuple(empty)] if as_one_block else [(cell,) for cell in empty]:
        beam.fill(block)
    assert beam.best().breaks_touching(empty) == brute_force.optimum(Problem.refill(board, empty))


def test_a_block_that_is_too_hard_is_split_into_cells():
    puzzle = random_board(random.Random(1), 6, 6, 20, noise=1).puzzle
    attempt = Attempt(size=4)
    beam = BlockBeam(Board.empty(puzzle), attempt)
    beam.fill(tuple(range(36)))
    assert attempt.counters["blocks_split"] == 1
    assert beam.best().placed == 36


@given(st.sampled_from(list(ORDERS)), st.integers(0, 7), *[st.integers(1, 9)] * 4)
def test_blocks_cover_the_empty_cells_once(order, symmetry, width, height, across, down):
    board = random_board(random.Random(0), width, height, 3, clues=1)
    start = starting_board(board, "keep")
    blocks = cut_into_blocks(start, (min(down, height), min(across, width)), order, symmetry)
    assert sorted(c for block in blocks for c in block) == np.flatnonzero(~start.filled).tolist()


@pytest.mark.parametrize(
    ("order", "cells"),
    [
        ("rows", [0, 1, 2, 3, 4, 5, 6, 7, 8]),
        ("rings", [0, 1, 2, 5, 8, 7, 6, 3, 4]),
        ("spiral", [4, 3, 6, 7, 8, 5, 2, 1, 0]),
        ("corner", [0, 1, 2, 3, 6, 4, 5, 7, 8]),
    ],
)
def test_the_orders(order, cells):
    start = Board.empty(random_board(random.Random(0), 3, 3, 3).puzzle)
    assert cut_into_blocks(start, (1, 1), order) == [(cell,) for cell in cells]


def test_the_reserve_is_scarce_inner_pieces_and_is_released():
    start = starting_board("official", "all")
    scarce = scarcity(start.puzzle)
    assert scarce.count(min(scarce)) == 92
    blocks = cut_into_blocks(start, (4, 4), "rows")
    first, second = (
        withheld_by_block(start, blocks, 8, Attempt(rng=np.random.default_rng(s))) for s in (1, 2)
    )
    assert len(first[0]) == round(0.08 * 191)
    assert all(scarce[piece] == min(scarce) and piece >= 60 for piece in first[0])
    assert first[0] != second[0]
    assert not first[-1]


@pytest.mark.parametrize(
    ("engine", "side"), [(search_engine, 1), (search_engine, 2), (rc2_engine, 2)]
)
def test_early_blocks_use_no_reserved_piece(engine, side):
    start = Board.empty(random_board(random.Random(3), 6, 6, 3).puzzle)
    blocks = cut_into_blocks(start, (side, side), "rows")
    attempt = Attempt(size=len(blocks))
    engine.builder(start, (side, side), "rows", 25, TUNING).run(attempt)
    scarce = scarcity(start.puzzle)
    assert attempt.board.placed == 36
    # The attempt draws its reserve from the same seed, after any shuffle of the pieces.
    rng = np.random.default_rng(0)
    if (engine, side) == (search_engine, 2):
        rng.permutation(36)
    withheld = withheld_by_block(start, blocks, 25, Attempt(rng=rng))
    assert len(withheld[0]) == 4
    assert max(scarce[piece] for piece in withheld[0]) < max(scarce)
    for block, pieces in zip(blocks, withheld, strict=True):
        assert pieces.isdisjoint(attempt.board.placements[cell] // 4 for cell in block)


def test_rc2_backtracks_into_its_enumerators():
    start = Board.empty(random_board(random.Random(5), 4, 4, 5, noise=0.2).puzzle)
    blocks = cut_into_blocks(start, (2, 2), "rows")
    greedy, patient = Attempt(size=len(blocks)), Attempt(size=40)
    for attempt in (greedy, patient):
        rc2_engine.builder(start, (2, 2), "rows", 0, TUNING).run(attempt)
    assert patient.counters["backtracks"] > 0
    assert patient.board.score > greedy.board.score
