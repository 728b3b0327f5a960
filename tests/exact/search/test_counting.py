import math
import random

import pytest
from hypothesis import given, settings

from e2exact import Board, Limits, Method, Problem, Puzzle, Region, count, generate, solve
from e2exact.board.runtime.clock import Clock
from e2exact.search.counting import count_fillings
from e2exact.search.tuning import SearchTuning
from support import brute_force
from support.problems import problems, random_board
from support.shared import answers, data_file, needs_data


@settings(max_examples=200)
@given(problems(max_cells=6))
def test_counts_equal_brute_forces(problem):
    assert count_fillings(problem, Method(), Clock()).count == brute_force.count_perfect(problem)


@pytest.mark.parametrize("seed", range(24))
def test_whole_boards_with_and_without_the_quarter_turn_saving(seed):
    width, height = [(3, 3), (2, 2), (4, 2), (1, 1)][seed % 4]
    puzzle = random_board(
        random.Random(seed), width, height, 2 + seed % 3, clues=seed % 5 == 0
    ).puzzle
    found = count(puzzle)
    assert found.count == brute_force.count_perfect(found.problem) > 0
    assert solve(puzzle).breaks == 0


def test_counts_past_64_bits():
    puzzle = generate(7, 7, colours=1, frame_colours=1).puzzle
    assert (
        count(puzzle).count == math.factorial(4) * math.factorial(20) * math.factorial(25) * 4**25
    )
    assert count(puzzle, Region(block=(1, 1, 4, 4))).count == math.perm(25, 16) * 4**16


def test_threads_units_and_replanning_change_no_count():
    puzzle = generate(5, 5, colours=3, frame_colours=3, seed=2).puzzle
    expected = count(puzzle, limits=Limits(threads=1))
    tuning = SearchTuning(unit_nodes=3000, worth_threads=0, trial_nodes=10_000)
    found = count_fillings(expected.problem, Method(), Clock(Limits(threads=3)), tuning)
    assert found.count == expected.count


@pytest.mark.parametrize("nodes", [0, 10**5])
def test_a_limit_gives_no_count(nodes):
    found = count("official", Region(block=(4, 4, 3, 3)), limits=Limits(node_limit=nodes))
    assert (found.count, found.to_json()["count"], found.decided) == (None, None, False)


def test_a_puzzle_without_a_perfect_board():
    puzzle = Puzzle(2, 2, [(0, 0, 1, 2), (0, 0, 1, 2), (0, 0, 1, 2), (0, 0, 2, 1)])
    assert brute_force.count_perfect(Problem.refill(Board.empty(puzzle), range(4))) == 0
    assert (count(puzzle).count, solve(puzzle).status) == (0, "infeasible")
    assert solve(puzzle, max_breaks=4).breaks == 2


@pytest.mark.parametrize(("clues", "expected"), [("none", 1312), ("keep", 1307), ("all", 1291)])
def test_clue_pieces_leave_the_pool(clues, expected):
    assert count("official", Region(block=(0, 0, 2, 2)), clues=clues).count == expected


@needs_data
def test_known_counts():
    for name, expected in answers()["counts"].items():
        if name not in ("owen-set1-8x8", "clue1"):
            assert count(data_file(name)).count == expected


@pytest.mark.parametrize("known", answers()["block_counts"], ids=lambda known: str(known["block"]))
def test_published_counts_of_official_blocks(known):
    region = Region(block=tuple(known["block"]))
    for clues in known.keys() - {"block"}:
        assert count("official", region, clues=clues).count == known[clues]
