import json
import math
import random
from itertools import permutations

import pytest

from e2exact import Puzzle, generate, info
from e2exact.board.runtime.wording import power_of_ten
from e2exact.instances.expectation import _chances, expectation
from support.problems import random_board


def test_the_published_figures(cli):
    centre = cli("info", "official", "--expected", "--json").json
    assert (round(centre["expected_solutions"]), f"{centre['expected_nodes']:.3e}") == (
        14702,
        "1.365e+47",
    )
    five = info("official", expected=True, clues="all").expected
    assert (f"{five.solutions:.0e}", f"{five.nodes:.1e}") == ("4e-08", "3.1e+40")
    assert "14,702 solutions, and 1.365e47 nodes" in cli("info", "official", "--expected").out
    assert "expected_nodes" not in cli("info", "official", "--json").json


def test_the_chances_are_those_of_drawing_sides():
    puzzle = random_board(random.Random(4), 4, 2, 2, noise=0.2).puzzle
    rims = [(piece, piece.index(0)) for piece in puzzle.pieces if piece.count(0) == 1]
    draws = list(permutations(piece[rim - 2] for piece, rim in rims))
    inner, _ = _chances(puzzle)
    for seams in range(3):
        matching = sum(all(d[2 * n] == d[2 * n + 1] for n in range(seams)) for d in draws)
        assert 10 ** inner[seams] == pytest.approx(matching / len(draws))


def test_one_colour_is_exact_in_any_order_and_an_odd_colour_leaves_no_solution():
    puzzle = random_board(random.Random(0), 4, 3, 1).puzzle
    for order in (None, random.Random(0).sample(range(12), 12)):
        assert expectation(puzzle, order).solutions == pytest.approx(24 * 720 * 2 * 16)
    pieces = [piece if 0 in piece else (1, 1, 1, 2 + n) for n, piece in enumerate(puzzle.pieces)]
    odd = expectation(Puzzle(4, 3, pieces))
    assert (odd.solutions, odd.to_json()["expected_log10_by_depth"][-1]) == (0, None)
    assert "0 solutions" in str(odd)


def test_numbers_past_a_float_are_printed_and_stay_valid_json():
    huge = expectation(generate(24, 24, colours=2, frame_colours=1).puzzle)
    assert (huge.nodes, json.loads(json.dumps(huge.to_json()))["expected_nodes"]) == (
        math.inf,
        None,
    )
    assert list(map(power_of_ten, (400.99999, -7.5, 0.5))) == ["1.000e401", "3.162e-8", "3.162"]


def test_the_plot_and_bad_input(cli, tmp_path):
    for name in ("p.svg", "p.png"):
        assert cli("info", "official", "--expected", "-o", tmp_path / name).code == 0
    assert (tmp_path / "p.svg").read_text().count("#e2-dot") == 256
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert cli("info", "official", "-o", tmp_path / "p.svg").refused("--expected")
    cli("generate", "1x5", "-o", tmp_path / "row.json")
    assert cli("info", tmp_path / "row.json", "--expected").refused("needs a frame")
