import json
import os
import random
import signal
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import OFFICIAL_CLUES
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.builders.commands import backtrack, chain, improve, mosaic
from e2exact.builders.orders import ORDERS
from e2exact.builders.presets.preset import Preset
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.instances import generate, load_board, save_board
from e2exact.methods import solve_problem
from support import brute_force
from support.problems import random_board
from support.shared import SAMPLES

BUILDERS = {
    "search": mosaic,
    "rc2": partial(mosaic, engine="rc2"),
    "chain": chain,
    "backtrack": backtrack,
}
each_builder = pytest.mark.parametrize("builder", BUILDERS.values(), ids=BUILDERS)


def assert_legal(board, clues):
    puzzle = board.puzzle
    assert sorted(placement // 4 for placement in board.placements) == list(range(puzzle.size))
    assert all(board.placements[clue.cell] == clue.placement for clue in clues)
    for cell, placement in enumerate(board.placements):
        row, column = divmod(cell, puzzle.width)
        outward = [row == 0, column == puzzle.width - 1, row == puzzle.height - 1, column == 0]
        assert [colour == 0 for colour in brute_force.colours(puzzle, placement)] == outward


def odd_board(seed, longest=7, **options):
    rng = random.Random(seed)
    width, height = rng.randint(1, longest), rng.randint(1, longest)
    colours, clues = rng.choice([2, 5, 30]), rng.choice([0, 1, 4])
    return random_board(rng, width, height, colours, noise=0.2, clues=clues, **options)


@each_builder
@pytest.mark.parametrize(("width", "height", "clues"), [(4, 4, 0), (5, 3, 1), (5, 5, 2)])
def test_small_planted_puzzles_are_solved(builder, width, height, clues):
    puzzle = generate(width, height, colours=5, seed=width, clues=clues).puzzle
    built = builder(puzzle, limits=Limits(node_limit=10**8))
    assert built.score == puzzle.max_score
    assert built.result.status == "optimal"
    assert_legal(built.board, puzzle.clues)


@pytest.mark.parametrize("builder", [mosaic, backtrack])
def test_a_planted_puzzle_is_solved_without_the_finish(builder):
    puzzle = generate(6, 5, colours=7, frame_colours=3, seed=1).puzzle
    assert builder(puzzle, finish=False, limits=Limits(node_limit=10**7)).score == puzzle.max_score


@each_builder
@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_every_board_is_legal(builder, seed):
    puzzle = odd_board(seed).puzzle
    built = builder(puzzle, finish=False, limits=Limits(node_limit=50_000, threads=1, seed=1))
    assert_legal(built.board, puzzle.clues)


@pytest.mark.parametrize("engine", ["search", "rc2"])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("block", "reserve"), [((2, 3), 30), ((1, 5), 100)])
def test_any_block_order_and_reserve(engine, order, block, reserve):
    puzzle = generate(5, 4, colours=3, seed=4, clues=2).puzzle
    limits = Limits(node_limit=300_000, threads=1)
    built = mosaic(
        puzzle,
        engine=engine,
        block=block,
        order=order,
        reserve=reserve,
        finish=False,
        limits=limits,
    )
    assert_legal(built.board, puzzle.clues)
    assert built.score >= puzzle.max_score - 6


@pytest.mark.parametrize(
    ("builder", "nodes", "least"),
    [(mosaic, 2 * 10**6, 448), (chain, 2 * 10**6, 442), (backtrack, 3 * 10**7, 445)],
)
def test_the_official_set_with_all_clues(builder, nodes, least):
    built = builder("official", clues="all", finish=False, limits=Limits(node_limit=nodes))
    assert_legal(built.board, OFFICIAL_CLUES)
    assert built.score >= least


@each_builder
@pytest.mark.parametrize(
    "limits", [Limits(time_limit=0), Limits(time_limit=0.02), Limits(node_limit=9)]
)
def test_a_limit_that_is_too_short_still_gives_a_full_board(builder, limits):
    assert_legal(builder("official", clues="all", limits=limits).board, OFFICIAL_CLUES)


@each_builder
def test_a_node_limit_repeats_a_run_on_any_number_of_threads(builder):
    puzzle = random_board(random.Random(1), 9, 9, 8, noise=0.5).puzzle
    nodes = 6 * 10**6 if builder is backtrack else 1_500_000
    first, again, other = (
        builder(puzzle, limits=Limits(node_limit=nodes, seed=seed, threads=threads))
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    assert (first.board, first.proved) == (again.board, again.proved)
    assert first.statistics["nodes"] == again.statistics["nodes"]
    assert first.board != other.board
    assert first.score >= first.score_before


def test_a_builder_keeps_nothing_of_a_board_but_its_clues():
    board = generate(8, 8, seed=3, clues=2)
    limits = Limits(node_limit=10_000)
    built = mosaic(board, finish=False, limits=limits)
    assert built.start.placed == 2
    assert built.board == mosaic(board.puzzle, finish=False, limits=limits).board


def test_a_tiny_puzzle_without_a_solution_is_proved_optimal():
    puzzle = random_board(random.Random(2), 3, 3, 5, noise=0.6).puzzle
    result = mosaic(puzzle).result
    assert result.status == "optimal"
    assert result.breaks == brute_force.optimum(result.problem) > 0


def test_pieces_that_cannot_fill_the_board_are_refused():
    with pytest.raises(InputError, match="rim outward"):
        chain(Puzzle(2, 2, [(1, 1, 1, 1)] * 4))


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([0, 0, 0.3]))
def test_improve_never_lowers_a_score(seed, lifted_share):
    board, rng = odd_board(seed, swaps=3), random.Random(seed)
    loose = Problem.refill(board, range(board.puzzle.size)).cells
    lifted = [cell for cell in loose if rng.random() < lifted_share]
    board = board.with_placements(lifted, [EMPTY] * len(lifted))
    built = improve(board, limits=Limits(node_limit=rng.choice([0, 300_000])))
    assert built.score >= built.score_before == board.score
    assert_legal(built.board, board.puzzle.clues)


def test_improve_repairs_a_damaged_board():
    board = generate(12, 12, seed=1, damage=4)
    built = improve(board, limits=Limits(node_limit=10**7))
    assert board.score < built.score == board.max_score


@pytest.mark.parametrize("seed", range(3))
def test_the_regions_named_are_optimal_on_the_final_board(seed):
    board = random_board(random.Random(seed), 9, 8, 12, noise=0.02, swaps=3, clues=1)
    built = improve(board, limits=Limits(node_limit=4 * 10**6))
    assert built.score > board.score
    assert built.proved
    for region in built.proved:
        result = solve_problem(Problem.refill(built.board, region.cells), method="maxsat")
        assert region.breaks == result.breaks_before == result.breaks == result.lower_bound


@pytest.mark.parametrize("command", ["mosaic", "mosaic --engine rc2", "chain", "backtrack"])
def test_ctrl_c_saves_the_best_board(cli, tmp_path, monkeypatch, command):
    scores = []

    def show(progress):
        if progress.score and not scores:
            scores.append(progress.score)
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(HEARTBEAT, "following", lambda: nullcontext(show))
    path = tmp_path / "best.url"
    outcome = cli(*command.split(), "official", "--json", "-o", path)
    assert (outcome.code, outcome.json["interrupted"]) == (130, True)
    saved = load_board(path)
    assert saved.placed == 256
    assert saved.score == outcome.json["score"] >= scores[0]


def test_a_saved_run_is_a_board_and_verifies(cli, tmp_path):
    path = tmp_path / "built.json"
    outcome = cli(
        "mosaic",
        "official",
        "--block",
        "2x2",
        "--reserve",
        "8%",
        "--node-limit",
        10**6,
        "--json",
        "-o",
        path,
    )
    document = outcome.json
    assert outcome.code == 0
    assert document == json.loads(path.read_text())
    assert (document["statistics"]["block"], document["statistics"]["reserve"]) == ([2, 2], 8)
    assert document["pinned"] == [135]
    assert load_board(document["url"]).board_edges == document["board_edges"]
    assert cli("score", path, "--json").json["score"] == document["score"]
    assert cli("verify", path).code == 0


def test_a_stored_run_opens(cli):
    assert load_board(SAMPLES / "built-v1.json").placed == 16
    assert cli("verify", SAMPLES / "built-v1.json").code == 0


def test_improve_says_what_it_proved(cli, tmp_path):
    save_board(random_board(random.Random(2), 3, 3, 5, noise=0.6), tmp_path / "board.json")
    outcome = cli("improve", tmp_path / "board.json")
    assert outcome.code == 0
    assert "Proved optimal" in outcome.out
    assert "the whole board: " in outcome.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--block 17x2", "16x16"),
        ("--block 0x2", "1x1"),
        ("--block four", "like --block 2x4"),
        ("--reserve 101", "0 to 100"),
        ("--reserve -1", "0 to 100"),
        ("--reserve nan", "0 to 100"),
        ("--reserve some", "0 to 100"),
        ("--order zigzag", "spiral"),
        ("--engine magic", "rc2"),
        ("-o board.xyz", "format"),
    ],
)
def test_bad_options_are_refused(cli, arguments, words):
    assert cli("mosaic", "official", *arguments.split()).refused(words)


def test_clashing_clues_are_refused():
    puzzle = load_board("official").puzzle
    with pytest.raises(InputError, match="--clues none"):
        improve(Board.empty(replace(puzzle, clues=())).with_placements([135], [400]), clues="all")


@pytest.mark.parametrize(
    ("command", "band", "field"),
    [
        ("mosaic --clues none", "the bottom 5 rows", {"rows": [11, 15]}),
        ("mosaic --clues none --block 4x4", "the bottom 4 rows", {"rows": [12, 15]}),
        ("chain", "the bottom 5 rows", {"rows": [11, 15]}),
        ("backtrack", "the top 5 rows", {"rows": [0, 4]}),
        ("backtrack --clues all", "the left 5 columns", {"columns": [0, 4]}),
        ("mosaic --order spiral", None, None),
        ("improve", None, None),
    ],
)
def test_a_builder_says_what_it_filled_last(cli, tmp_path, command, band, field):
    path = tmp_path / "built.json"
    outcome = cli(*command.split(), "official", "--node-limit", 10**6, "-o", path)
    assert json.loads(path.read_text())["filled_last"] == field
    assert f"Filled last: {band}" in outcome.out if band else "Filled last" not in outcome.out


@pytest.mark.parametrize("symmetry", range(8))
def test_the_band_that_was_filled_last_has_most_of_the_breaks(symmetry):
    preset = Preset(command="mosaic", scans=[("corner", symmetry)])
    built = mosaic("official", preset=preset, finish=False, limits=Limits(node_limit=10**6))
    cells = built.filled_last.select(built.board.puzzle)
    assert len(cells) == 80
    assert built.board.breaks_touching(cells) > built.board.breaks / 2


def test_a_run_without_an_attempt_filled_nothing_last():
    assert backtrack("official", limits=Limits(time_limit=0)).filled_last is None
