import math
import random
from itertools import permutations

import pytest

from e2exact import Puzzle, generate, info
from e2exact.instances.expectation import _chances, expectation
from support.problems import random_board


def test_the_published_figures(cli):
    centre = cli("info", "official", "--expected", "--json").json
    assert (round(centre["expected_solutions"]), f"{centre['expected_nodes']:.3e}") == (
        14702,
        "1.365e+47",
    )
    five = info("official", expected=True, clues="all").expected.by_depth
    assert (f"{five[-1]:.0e}", f"{sum(five):.1e}") == ("4e-8", "3.1e+40")
    assert "14,702 solutions, 1.365e+47 nodes" in cli("info", "official", "--expected").out
    assert "expected_nodes" not in cli("info", "official", "--json").json


def test_the_chances_are_those_of_drawing_sides():
    puzzle = random_board(random.Random(4), 4, 2, 2, noise=0.2).puzzle
    rims = [(piece, piece.index(0)) for piece in puzzle.pieces if piece.count(0) == 1]
    draws = list(permutations(piece[rim - 2] for piece, rim in rims))
    inner, _ = _chances(puzzle)
    for seams in range(3):
        matching = sum(all(d[2 * n] == d[2 * n + 1] for n in range(seams)) for d in draws)
        assert math.exp(inner[seams]) == pytest.approx(matching / len(draws))


def test_one_colour_is_exact_and_an_odd_colour_leaves_no_solution(tmp_path):
    puzzle = random_board(random.Random(0), 4, 3, 1).puzzle
    assert float(expectation(puzzle).by_depth[-1]) == pytest.approx(24 * 720 * 2 * 16)
    pieces = [piece if 0 in piece else (1, 1, 1, 2 + n) for n, piece in enumerate(puzzle.pieces)]
    odd = expectation(Puzzle(4, 3, pieces))
    assert (odd.to_json()["expected_solutions"], ": 0 solutions" in str(odd)) == (0, True)
    odd.save(tmp_path / "odd.svg")


def test_numbers_past_a_float_are_printed_and_null_in_json():
    huge = expectation(generate(24, 24, colours=2, frame_colours=1).puzzle)
    assert (huge.to_json()["expected_nodes"], "e+1" in str(huge)) == (None, True)


def test_the_plot_and_bad_input(cli, tmp_path):
    for name in ("p.svg", "p.png"):
        assert cli("info", "official", "--expected", "-o", tmp_path / name).code == 0
    assert (tmp_path / "p.svg").read_text().count("#e2-dot") == 256
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert cli("info", "official", "-o", tmp_path / "p.svg").refused("--expected")
    cli("generate", "1x5", "-o", tmp_path / "row.json")
    assert cli("info", tmp_path / "row.json", "--expected").refused("needs a frame")
