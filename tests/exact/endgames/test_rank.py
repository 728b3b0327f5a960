import json
import random
import re
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

import e2exact
from e2exact import Board, Limits, Method, Problem, Region, rank, verify
from e2exact.board.board import EMPTY
from e2exact.ranking.turns import group_of
from support import brute_force
from support.clusters import start_cluster
from support.problems import problems, random_board, with_random_rules
from support.shared import SAMPLES

BAND = Region(top=2)


def pile(seed, count=8, width=4):
    """Full and partial boards, with breaks in the band and outside it."""
    rng, boards = random.Random(seed), []
    for _ in range(count):
        board = random_board(
            rng, width, 4, 5, noise=rng.choice([0, 0.1, 0.3]), swaps=rng.randint(0, 4)
        )
        lifted = range(rng.choice([0, 2 * width]))
        boards.append(board.with_placements(lifted, [EMPTY] * len(lifted)))
    return boards


def best_score(board):
    problem = Problem.refill(board, range(8))
    return problem.top_score - brute_force.optimum(problem)


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([None, 16, 19, 22]), st.sampled_from([None, 1, 3]))
def test_no_board_that_could_win_is_dropped(seed, target, keep):
    boards = pile(seed)
    true = {f"board {number}": best_score(board) for number, board in enumerate(boards, 1)}
    ranking = rank(boards, BAND, target=target, keep=keep, limits=Limits(threads=2))
    found = list(ranking)
    assert ranking.decided
    assert all(one.result.score <= true[one.source] <= one.result.score_bound for one in found)
    winners = sorted((score for score in true.values() if score >= (target or 0)), reverse=True)[
        :keep
    ]
    assert [one.result.score for one in found[: len(winners)]] == winners
    assert [one.result.score for one in found] == sorted(
        (o.result.score for o in found), reverse=True
    )


def cas_prefixes():
    """The bundled board's upper rows, with a few exchanges that change what the rest can reach."""
    board = e2exact.load_board("cas-437")
    for other in (20, 37, 54, 71):
        swapped = board.with_placements(
            [other, 230], [board.placements[230], board.placements[other]]
        )
        yield swapped.with_placements(range(224, 256), [EMPTY] * 32)
    yield board.with_placements(range(224, 256), [EMPTY] * 32)


def test_at_real_size_the_best_is_found_and_the_rest_are_dropped_with_proofs():
    boards = list(cas_prefixes())
    best = e2exact.band(boards[-1], Region(bottom=2)).score
    first, *others = rank(boards, target=best)
    assert (first.source, first.verdict, first.result.score) == ("board 5", "optimal", best)
    assert all(one.result.score_bound < best and verify(one).valid for one in others)
    assert "dropped" in {one.verdict for one in others}


@pytest.fixture
def links(tmp_path):
    path = tmp_path / "pile.jsonl"
    results = (e2exact.band(board, BAND, limits=Limits(time_limit=0)) for board in pile(1, 14))
    path.write_text("".join(json.dumps(result.to_json()) + "\n" for result in results))
    return path


def test_the_command_prints_a_short_table_and_saves_what_verify_accepts(cli, links, tmp_path):
    done = cli("rank", links, "--top", 2, "--target", 20, "-o", tmp_path / "r.jsonl")
    lines = done.out.splitlines()
    assert (done.code, len(lines), lines[1].split()) == (
        0,
        12,
        ["source", "score", "bound", "status"],
    )
    assert lines[0].startswith("Ranked 14 boards")
    assert "by refilling the top 2 rows, with no clue pinned" in lines[0]
    assert verify(tmp_path / "r.jsonl").valid
    printed = list(map(json.loads, cli("rank", links, "--top", 2, "--json").out.splitlines()))
    assert len(printed) == 14
    assert printed[0].keys() >= {"source", "score", "score_bound", "status", "board_edges"}
    assert printed[0]["score"] == max(map(best_score, pile(1, 14)))


def test_without_time_every_board_is_still_filled_and_none_is_dropped_unproved(cli, links):
    done = cli("rank", links, "--top", 2, "--time-limit", 0, "--keep", 2, "--json")
    true = sorted(map(best_score, pile(1, 14)))
    lines = list(map(json.loads, done.out.splitlines()))
    assert done.code == 3
    assert all(line["board_edges"] for line in lines)
    assert all(line["score_bound"] <= true[-2] for line in lines if line["standing"] == "dropped")


def test_a_bad_board_does_not_stop_the_others(cli, links):
    done = cli("rank", links, "official", "--top", 2)
    assert done.refused("official", "empty")
    assert "1 in error" in done.out
    assert cli("rank", links, "--target", 99).refused("0 to 24")
    assert cli("rank", links, "--keep", 0).refused("1 or more")
    assert cli("rank", links, "--method", "sat").refused("only the search")
    assert cli("rank", links, "-o", links).code == 2
    assert cli("rank", links, "-o", links.with_suffix(".svg")).refused(".jsonl")


def test_a_ban_is_named_and_troubles_no_board_on_which_its_piece_is_frozen(cli, links):
    done = cli("rank", links, "--top", 2, "--forbid", "1,1=1")
    assert (done.code, "ban 1,1=1" in done.out) == (0, True)


def test_a_checkpoint_resumes_and_refuses_damage(cli, links, tmp_path):
    path = tmp_path / "r.ck"
    run = ["rank", links, "--top", 2, "--keep", 14, "--checkpoint", path, "--json"]
    assert cli(*run, "--node-limit", 10**6).code == 3
    whole = cli(*run)
    path.write_bytes(path.read_bytes() + b'{"key": "cut o')
    again = cli(*run, "--time-limit", 0)
    assert (whole.code, again.code, again.out) == (0, 0, whole.out)
    path.write_text(path.read_text().replace('"lower_bound": ', '"lower_bound": 1', 1))
    assert cli(*run).refused("damaged")
    path.write_text("notes\n")
    assert cli(*run).refused("not a checkpoint")


def test_a_stored_checkpoint_resumes(tmp_path):
    method = Method(checkpoint=shutil.copy(SAMPLES / "rank-v1.ck", tmp_path))
    ranking = rank(pile(1, 3), BAND, method=method, limits=Limits(time_limit=0))
    assert ranking.verdicts["optimal"] == 3


def test_a_cluster_ranks_alike():
    with start_cluster(threads=2) as cluster:
        ranking = rank(pile(2), BAND, method=Method(scheduler=cluster.scheduler_address))
    assert [one.result.score for one in ranking] == sorted(map(best_score, pile(2)), reverse=True)


def test_improve_takes_a_batch(cli, links, tmp_path):
    done = cli(
        "improve", f"{links}#1", f"{links}#2", "--node-limit", 10**5, "-o", tmp_path / "i.jsonl"
    )
    assert (done.code, len(e2exact.load_boards(tmp_path / "i.jsonl"))) == (0, 2)


def test_an_empty_region_is_estimated_budget_by_budget():
    board = e2exact.load_board("cas-437")
    easy = e2exact.band_problem(board.with_placements(range(224, 256), [EMPTY] * 32))
    assert e2exact.estimate(easy).budget == e2exact.solve_problem(easy).breaks - 1
    hard = e2exact.band_problem(board.with_placements(range(160, 256), [EMPTY] * 96))
    found = e2exact.estimate(hard, limits=Limits(time_limit=3))
    budgets = [step.budget for step in found.steps]
    assert budgets == list(range(budgets[0], budgets[-1] + 1))
    assert found.reach(60) <= found.reach(3600) < found.budget


def relatives(seed):
    """Boards that differ inside the band, far from it, or along its edge, where it matters."""
    rng = random.Random(seed)
    board = random_board(rng, 4, 5, 4, noise=0.3)
    refill = e2exact.band(board, BAND).board
    boards = [board, refill, board.with_placements(range(8), [EMPTY] * 8)]
    for cell in (13, 14, 9, 10, 5):
        source = rng.choice(boards[:2])
        boards.append(source.with_placements([cell], [source.placements[cell] ^ 1]))
    rng.shuffle(boards)
    return boards


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([1, 3, 8]))
def test_boards_that_share_a_search_each_get_their_own_true_answer(seed, keep):
    boards = relatives(seed)
    true = {f"board {number}": best_score(board) for number, board in enumerate(boards, 1)}
    ranking = rank(boards, BAND, keep=keep)
    found = list(ranking)
    assert ranking.decided
    assert all(one.result.score <= true[one.source] <= one.result.score_bound for one in found)
    assert [one.result.score for one in found[:keep]] == sorted(true.values(), reverse=True)[:keep]
    for one in found:
        given_board = boards[int(one.source.split()[1]) - 1]
        assert one.result.board.placements[8:] == given_board.placements[8:]
        assert one.result.score >= given_board.score


def near_misses(problem, rng):
    """Problems that differ from this one in one thing, which may or may not matter."""
    board, puzzle = problem.board, problem.puzzle
    yield with_random_rules(problem, rng)
    yield replace(problem, pool=problem.pool[1:])
    for cell in set(range(puzzle.size)) - set(problem.pinned):
        placement = board.placements[cell]
        yield Problem.refill(board.with_placements([cell], [EMPTY]), problem.cells)
        if placement != EMPTY and puzzle.fits(cell, placement ^ 1):
            yield Problem.refill(board.with_placements([cell], [placement ^ 1]), problem.cells)
    pieces = list(puzzle.pieces)
    repainted = rng.choice(problem.pool)
    pieces[repainted] = tuple(colour and colour + 1 for colour in pieces[repainted])
    yield replace(problem, board=Board(replace(puzzle, pieces=pieces), board.placements))


@settings(max_examples=40)
@given(problems(max_cells=3), st.integers(0, 2**32))
def test_problems_of_one_group_have_the_same_fillings_at_the_same_breaks(problem, seed):
    expected = set(brute_force.fillings(problem))
    for other in near_misses(problem, random.Random(seed)):
        if group_of(other) == group_of(problem):
            assert set(brute_force.fillings(other)) == expected


def test_equal_problems_are_solved_once_and_resume_together(tmp_path):
    board = e2exact.load_board("cas-437")
    boards = [board.with_placements([c], [board.placements[c] ^ 1]) for c in range(49, 59)]
    alone, together = tmp_path / "alone.ck", tmp_path / "together.ck"
    options = {"bottom": 2, "node_limit": 10**9}
    rank(boards[:1], method=Method(checkpoint=alone), **options)
    ranking = rank(boards, method=Method(checkpoint=together), **options)
    assert together.read_text().count("\n") == alone.read_text().count("\n")
    assert "They pose 1 distinct problem." in ranking.summary
    assert all(verify(one).valid for one in ranking)
    resumed = rank(boards, bottom=2, method=Method(checkpoint=together), time_limit=0)
    assert resumed.verdicts["optimal"] == 10


def test_prefixes_that_are_too_deep_get_a_depth_that_can_be_decided(cli, tmp_path):
    prefix, ranked, limit = tmp_path / "prefix.url", tmp_path / "ranked.jsonl", 2 * 10**7
    assert cli("convert", "cas-437", prefix, "--bottom", 6).code == 0
    emptied = e2exact.load_board(prefix)
    assert (emptied.placed, len(emptied.puzzle.clues)) == (160 + 2, 5)
    done = cli("rank", prefix, "--node-limit", limit, "-o", ranked)
    flag, depth = re.search(r"rank them with (--\w+) (\d)", done.out).groups()
    assert (done.code, cli("rank", ranked, flag, depth, "--node-limit", limit).code) == (3, 0)
