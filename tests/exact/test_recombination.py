import itertools
import json
import random
from collections import Counter

from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY, Board
from e2exact.board.puzzle import canonical
from e2exact.board.runtime.limits import Limits
from e2exact.checking.verification import verify
from e2exact.instances import generate, load_board, viewer_link
from e2exact.recombination import recombine
from support.brute_force import colours
from support.problems import random_board
from support.shared import SAMPLES, data_file, needs_data


def shaken(board, rng, swaps, lifts):
    puzzle, placements = board.puzzle, list(board.placements)
    loose = [cell for cell in range(puzzle.size) if cell not in {c.cell for c in puzzle.clues}]

    def turns(placement, cell):
        return [p for p in range(placement & ~3, (placement & ~3) + 4) if puzzle.fits(cell, p)]

    for _ in range(swaps):
        a = rng.choice(loose)
        b = rng.choice([cell for cell in loose if turns(placements[a], cell)])
        placements[a], placements[b] = (
            rng.choice(turns(placements[b], a)),
            rng.choice(turns(placements[a], b)),
        )
    for cell in rng.sample(loose, lifts):
        placements[cell] = EMPTY
    return Board(puzzle, placements)


def best_by_brute_force(boards):
    puzzle, width = boards[0].puzzle, boards[0].puzzle.width
    stock = Counter(map(canonical, puzzle.pieces))
    offers = [
        {None if p == EMPTY else tuple(colours(puzzle, p)) for p in placements}
        for placements in zip(*(board.placements for board in boards), strict=True)
    ]

    def score(looks):
        across = [(c, c + 1, 1, 3) for c in range(puzzle.size) if c % width < width - 1]
        down = [(c, c + width, 2, 0) for c in range(puzzle.size - width)]
        seams = across + down
        return sum(
            bool(looks[a] and looks[b]) and looks[a][s] == looks[b][t] for a, b, s, t in seams
        )

    return max(
        score(looks)
        for looks in itertools.product(*offers)
        if Counter(canonical(look) for look in looks if look) <= stock
    )


def halves_damaged():
    """A perfect board, and two copies that are damaged in different places."""
    board = generate(5, 5, seed=3)
    at = board.placements
    return board, [board.with_placements([a, b], [at[b], at[a]]) for a, b in ((6, 7), (17, 18))]


@settings(max_examples=20)
@given(seed=st.integers(0, 2**32), solver=st.sampled_from(["scip", "highs", "cbc"]))
def test_recombine_equals_brute_force(seed, solver):
    rng = random.Random(seed)
    size = rng.choice([(3, 3), (4, 3), (2, 4)])
    planted = random_board(rng, *size, rng.choice([2, 4, 6]), noise=0.1, clues=rng.randrange(2))
    boards = [shaken(planted, rng, 3, rng.choice([0, 0, 2])) for _ in range(rng.randint(2, 3))]
    mixed = recombine(boards, solver=solver)
    assert (mixed.status, mixed.score) == ("optimal", best_by_brute_force(boards))
    assert mixed.board.puzzle.clues == planted.puzzle.clues


def test_the_command_mends_two_boards_and_saves_a_checkable_file(tmp_path, cli):
    board, parents = halves_damaged()
    path = tmp_path / "mixed.json"
    outcome = cli("recombine", *map(viewer_link, parents), "-o", path, "--json")
    assert outcome.code == 0
    assert (outcome.json["score"], outcome.json["board_edges"]) == (40, board.board_edges)
    assert outcome.json["score_before"] < 40
    assert load_board(path).score == 40
    assert cli("verify", path).code == 0


def test_a_limit_gives_the_best_parent_and_a_bound(cli):
    _, parents = halves_damaged()
    outcome = cli("recombine", *map(viewer_link, parents), "--time-limit", 0, "--json")
    assert (outcome.code, outcome.json["status"], outcome.json["upper_bound"]) == (3, "bounded", 40)
    assert outcome.json["score"] == max(parent.score for parent in parents)


def test_verify_rejects_a_false_recombination():
    _, parents = halves_damaged()
    stopped = recombine(parents, limits=Limits(time_limit=0)).to_json()
    assert verify(stopped).valid
    assert (
        "a mixture scores 40"
        in verify({**stopped, "status": "optimal", "upper_bound": stopped["score"]}).fault
    )
    assert "status" in verify({**stopped, "status": "optimal"}).fault
    mixed = recombine(parents).to_json()
    assert "no mixture" in verify({**mixed, "parents": mixed["parents"][:1]}).fault


def test_bad_input_is_refused(cli):
    links = [
        viewer_link(generate(*size, seed=n)) for n, size in enumerate([(4, 4), (4, 4), (5, 4)])
    ]
    assert cli("recombine", links[0], links[1]).refused("different puzzle")
    assert cli("recombine", links[0], links[2]).refused("different puzzle")
    assert cli("recombine", "cas-437", "official").refused("no piece placed")
    assert cli("recombine", links[0], links[0], "--solver", "kissat").refused("unknown MIP solver")


@needs_data
def test_official_boards_mix_whatever_their_letters():
    mixed = recombine([data_file("jef-order-438"), data_file("mcgavin-469")])
    assert (mixed.status, mixed.score) == ("optimal", 469)
    assert load_board(viewer_link(mixed.board)).puzzle.official


def test_the_stored_sample_holds():
    path = SAMPLES / "recombination-v1.json"
    assert verify(path).valid
    assert load_board(path).score == json.loads(path.read_text())["upper_bound"]
