"""Other people's real files, each read without a flag."""

import re

import pytest

from e2exact.board.clues import CENTRE_CLUE, OFFICIAL_CLUES
from e2exact.instances import load_board, load_boards, load_puzzle
from e2exact.instances.facts import info
from support.shared import DATA, needs_data

pytestmark = needs_data

EXCEPTIONS = {"blackwood-partial-230": 429, "inf6102-B-solution": 84, "owen-set1-8x8-all-52": 112}


def name_of(path):
    return path.name


def count_perfect(puzzle, placed=()):
    cell = len(placed)
    if cell == puzzle.size:
        return 1
    sides, used = puzzle.sides, {placement // 4 for placement in placed}
    west = sides[placed[-1], 1] if cell % puzzle.width else 0
    north = sides[placed[-puzzle.width], 2] if cell >= puzzle.width else 0
    matching = ((sides[:, 0] == north) & (sides[:, 3] == west)).nonzero()[0]
    options = [p for p in matching if p // 4 not in used and puzzle.fits(cell, p)]
    return sum(count_perfect(puzzle, (*placed, option)) for option in options)


@pytest.mark.parametrize("path", sorted(DATA.glob("boards/*")), ids=name_of)
def test_each_board_scores_what_its_name_says(path):
    expected = EXCEPTIONS.get(path.stem) or int(re.search(r"\d+$", path.stem)[0])
    for board in load_boards(path):
        assert (board.score, board.puzzle.official) == (expected, board.puzzle.size == 256)


@pytest.mark.parametrize("path", sorted(DATA.glob("puzzles/*")), ids=name_of)
def test_each_puzzle_is_read_so_that_nothing_rules_out_a_perfect_board(path):
    facts = info(path)
    assert (facts.obstacles, facts.puzzle.official) == ((), facts.puzzle.size == 256)


def test_the_course_puzzle_has_four_solutions_and_none_read_clockwise():
    path = DATA / "puzzles/inf6102-A.txt"
    assert count_perfect(load_puzzle(path)) == 4
    assert count_perfect(load_puzzle(path, side_order="NESW")) == 0


def test_the_et2_board_obeys_the_centre_clue():
    assert load_board(DATA / "boards/verhaard-467.et2").placements[135] == CENTRE_CLUE.placement


def test_the_52_boards_are_perfect_distinct_and_of_their_puzzle():
    puzzle = DATA / "puzzles/owen-set1-8x8.txt"
    boards = load_boards(DATA / "boards/owen-set1-8x8-all-52.txt", puzzle=puzzle)
    assert len({board.placements for board in boards if board.score == 112}) == 52


def test_the_site_says_the_same_in_csv_and_json():
    csv, json = (load_puzzle(DATA / f"puzzles/site-variant-00.{kind}") for kind in ("csv", "json"))
    assert (csv.pieces, csv.clues) == (json.pieces, json.clues)
    assert set(csv.clues) > set(OFFICIAL_CLUES)
