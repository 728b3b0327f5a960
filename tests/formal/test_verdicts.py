"""That e2verify confirms nothing false is a theorem. That it confirms the truth needs tests."""

import json
import random
import runpy
import subprocess

import pytest

from e2exact import Board, Limits, Problem, Puzzle, Region, SoundnessError, band, solve_problem
from e2exact.board.board import EMPTY
from e2exact.board.runtime.clock import Clock
from e2exact.methods import run_method
from e2exact.search.tuning import SearchTuning, Tier
from support.formal import FOUND, KINDS, bare_claim, e2verify, needs, true_and_false_files
from support.problems import random_board
from support.searching import noisy_band
from support.shared import ROOT

pytestmark = needs("e2verify")


@pytest.mark.parametrize("kind", KINDS)
def test_the_true_bound_is_confirmed_and_one_break_more_is_rejected(kind):
    """That is 500 problems in all; `benchmarks/formal.py verdicts` takes 500 of each kind."""
    for seed in range(50):
        true, false = true_and_false_files(kind, seed)
        assert e2verify(true).verdict == "confirmed", seed
        assert e2verify(false).verdict == FOUND, seed


def with_one_break(side, cell):
    """A planted board with 250 colours, where one side of this inner cell has its own colour."""
    board = random_board(random.Random(side), side, side, 250)
    pieces, piece = list(board.puzzle.pieces), board.placements[cell] // 4
    pieces[piece] = (251, *pieces[piece][1:])
    return Board(Puzzle(side, side, pieces), board.placements)


def confirms_just_one_break(problem):
    board = {"placements": problem.board.placements, "breaks": 1, "status": "optimal"}
    document = problem.to_json() | board | {"format_version": 1, "lower_bound": 1}
    assert e2verify(document).verdict == "confirmed"
    # One thread finds the filling before any builds the tables of the next start.
    assert e2verify(bare_claim(document, 2), "--threads", 1).verdict == FOUND


def test_a_whole_board_of_256_cells():
    confirms_just_one_break(Problem.refill(with_one_break(16, 220), range(256)))


def test_a_pool_of_more_than_256_pieces():
    board = with_one_break(20, 77).with_placements(range(100, 400), [EMPTY] * 300)
    problem = Problem.refill(board, range(40, 100))
    assert len(problem.pool) == 360
    confirms_just_one_break(problem)


def test_a_real_band_whose_board_can_be_improved():
    result = band("cas-437", Region(rows=(7, 8)))
    assert e2verify(result.to_json()).verdict == "confirmed"
    assert e2verify(bare_claim(result.to_json(), result.breaks + 1)).verdict == FOUND


def test_a_problem_without_a_filling_is_settled_by_halls_test():
    """Two corner pieces may go only to the last corner, which a search would reach too late."""
    problem = Problem.refill(random_board(random.Random(8), 8, 8, 5), range(64))
    corners = [problem.board.placements[cell] // 4 for cell in (0, 7)]
    bans = [[cell, piece, None] for cell in (0, 7, 56) for piece in corners]
    document = problem.to_json() | {"format_version": 2, "bans": bans}
    assert e2verify(bare_claim(document, 1000)).verdict == "confirmed"
    assert e2verify(bare_claim(document | {"bans": bans[1:]}, 1000)).verdict == FOUND


def test_all_parts_confirm_a_true_claim_and_some_part_rejects_a_false_one():
    parts, mixed = 5, 0
    for seed in range(6):
        true, false = true_and_false_files("band", seed)
        options = [("--part", f"{i + 1}/{parts}", "--threads", 1 + i) for i in range(parts)]
        for given in options:
            assert e2verify(true, *given).verdict == f"part {given[1]} confirmed"
        rejections = sum(e2verify(false, *given).verdict == FOUND for given in options)
        assert rejections > 0
        mixed += rejections < parts
    assert mixed > 0


@pytest.fixture(scope="module")
def optima():
    return [solve_problem(noisy_band(s, colours=12, noise=0.05, swaps=2)) for s in range(60)]


@pytest.mark.parametrize("bug", ["skip_a_start", "tighten_the_tables"])
def test_the_false_results_of_a_bug_in_the_search_are_rejected(monkeypatch, optima, bug):
    runpy.run_path(ROOT / "tests/exact/checking/test_witness.py")[bug](monkeypatch)
    tuning, false = SearchTuning(tiers=(Tier(400, 0, 0, 9),), unit_nodes=50), 0
    for best in optima:
        try:
            result = run_method(best.problem, "search", Clock(Limits(threads=1)), tuning=tuning)
        except SoundnessError:
            continue
        is_true = result.lower_bound <= best.breaks
        assert e2verify(result.to_json()).verdict == ("confirmed" if is_true else FOUND)
        false += not is_true
    assert false >= 2


@needs("e2spoil")
def test_spoiled_hints_never_make_a_false_claim_pass(tmp_path):
    for kind in KINDS:
        for truth, document in zip((True, False), true_and_false_files(kind, 1), strict=True):
            (tmp_path / f"{truth}-{kind.replace(' ', '-')}").write_text(json.dumps(document))
    files = sorted(path.name for path in tmp_path.iterdir())
    output = subprocess.check_output(["e2spoil", *files], cwd=tmp_path, text=True)
    outcomes = [line.split() for line in output.splitlines()]
    assert {file for file, _, _ in outcomes} == set(files)
    assert {passed for file, _, passed in outcomes if file.startswith("False")} == {"false"}
    # Each harmful spoiler is noticed, since it makes some true claim fail, and no other is.
    noticed = {name for file, name, passed in outcomes if (file[:4], passed) == ("True", "false")}
    harmless = {name for _, name, _ in outcomes if name.startswith(("none", "harmless"))}
    assert noticed == {name for _, name, _ in outcomes} - harmless
