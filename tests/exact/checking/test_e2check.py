"""The stand-alone checker, against brute force and as a program."""

import ast
import json
import math
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import e2exact
from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from e2exact.checking import e2check
from support import brute_force
from support.problems import problems, random_board, random_problem

SAMPLES = Path(__file__).parents[2] / "samples"
SOURCE = Path(e2check.__file__)
TUNINGS = st.just({}) | st.fixed_dictionaries(
    {
        "sizes": st.sampled_from([(1,), (3,), (8,), (40,), (2, 16, 99), e2check.SIZES[-1:]]),
        "shares": st.sampled_from([1, 2, 5]),
        "trial": st.sampled_from([0, 0, 7010]),
    }
)


def search_of(problem, budget, plan=None, counting=False, **tuning):
    return e2check.Search(e2check.Problem(problem.to_json()), budget, plan, counting, **tuning)


def answers(search):
    return [search.run(unit, bytearray(1)) for unit in range(search.units)]


def random_plan(cells, seed):
    rng = random.Random(seed)
    weights = [rng.choice([0, 0, 1, 1, 5, 10**30][: rng.randint(3, 6)]) for _ in cells]
    weights[rng.randrange(len(cells))] += 1
    plan = {"order": rng.sample(cells, len(cells)), "weights": weights, "budget": seed % 9}
    return plan if seed % 4 else None


def sample(name):
    return json.loads((SAMPLES / f"{name}-v1.json").read_text())


def cas_band(rows):
    return Problem.refill(e2exact.load_board("cas-437"), range(16 * rows))


def claim_of(problem, bound):
    status = "infeasible" if bound > problem.ceiling else "unknown"
    return {"format_version": 1, **problem.to_json(), "lower_bound": bound, "status": status}


@pytest.fixture
def check(tmp_path, capsys):
    def run(document, *options):
        path = tmp_path / "result.json"
        path.write_text(document if isinstance(document, str) else json.dumps(document))
        return e2check.main([str(path), *options]), *capsys.readouterr()

    return run


@settings(max_examples=250)
@given(problems(), st.integers(0, 2**32), TUNINGS)
def test_a_filling_is_found_at_the_optimum_and_none_below(problem, seed, tuning):
    best, plan = brute_force.optimum(problem), random_plan(problem.cells, seed)
    assert set(answers(search_of(problem, best - 1, plan, **tuning))) <= {(0, None)}
    found = [filling for _, filling in answers(search_of(problem, best, plan, **tuning)) if filling]
    assert {problem.apply(filling).breaks_touching(problem.cells) for filling in found} == {best}


@settings(max_examples=150)
@given(problems(6), st.integers(0, 2**32), st.integers(0, 2), TUNINGS)
def test_the_units_count_each_filling_once(problem, seed, budget, tuning):
    search = search_of(problem, budget, random_plan(problem.cells, seed), True, **tuning)
    expected = sum(1 for _ in brute_force.fillings(problem, budget, repeated_rotations=True))
    assert sum(count for count, _ in answers(search)) == expected


def obeys(problem, filling, pins, bans):
    at = dict(zip(problem.cells, filling, strict=True))

    def holds(cell, piece, turns):
        if at[cell] // 4 != piece or turns is None:
            return at[cell] // 4 == piece
        shown = brute_force.colours(problem.puzzle, at[cell])
        return shown == brute_force.colours(problem.puzzle, 4 * piece + turns)

    return all(holds(*pin) for pin in pins) and not any(holds(*ban) for ban in bans)


def ruled_problem(seed):
    """A problem, its document with pins and bans that mostly bite, and the fillings left."""
    rng = random.Random(seed)
    problem = random_problem(seed, 5)
    if seed % 2:  # Inner cells and two colours: many identical and symmetric pieces.
        board = random_board(rng, 4, 4, 2, noise=0.2)
        problem = Problem.refill(board, [*rng.sample([5, 6, 9, 10], 3), 1, 2])
    every = sorted(brute_force.fillings(problem, repeated_rotations=True), key=lambda f: f[1])

    def rule(any_turn):
        i = rng.randrange(len(problem.cells))
        piece, turns = divmod(rng.choice(every[:8])[0][i], 4)
        if rng.random() < 0.1:
            piece, turns = rng.randrange(len(problem.puzzle.pieces)), rng.randrange(4)
        return [problem.cells[i], piece, None if any_turn else turns]

    pins = [rule(False) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    bans = [rule(rng.random() < 0.4) for _ in range(rng.choice([0, 1, 2, 4]))]
    left = {filling: breaks for filling, breaks in every if obeys(problem, filling, pins, bans)}
    return problem, problem.to_json() | {"format_version": 2, "pins": pins, "bans": bans}, left


@settings(max_examples=200)
@given(st.integers(0, 2**32), TUNINGS)
def test_pins_and_bans_leave_exactly_the_fillings_that_obey_them(seed, tuning):
    problem, document, left = ruled_problem(seed)
    plan, best = random_plan(problem.cells, seed // 2), min(left.values(), default=99)

    def run(budget, counting=False):
        return answers(e2check.Search(e2check.Problem(document), budget, plan, counting, **tuning))

    assert set(run(best - 1)) <= {(0, None)}
    found = {left[tuple(filling)] for _, filling in run(best) if filling}
    assert found == ({best} if left else set())
    for budget in (0, 1, 2, 99):
        expected = sum(breaks <= budget for breaks in left.values())
        assert sum(count for count, _ in run(budget, True)) == expected


@pytest.mark.parametrize("seed", range(12))
def test_version_2_claims_hold_only_at_their_true_values(check, seed):
    problem, document, left = ruled_problem(seed)
    best, budget = min(left.values(), default=99), seed % 3
    code, out, _ = check(claim_of(problem, best) | document)
    assert code == 0
    assert f"Pins: {document['pins']}. Bans: {document['bans']}." in out
    assert check(claim_of(problem, best + 1) | document)[0] == bool(left)
    count = sum(breaks <= budget for breaks in left.values())
    for stated in {max(count - 1, 0), count, count + 1}:
        claim = {"max_breaks": budget, "count": stated, "at_least": stated}
        code, out, _ = check(document | claim)
        assert code == (stated != count)
        assert f"{stated} fillings within {budget} breaks" in out


def test_the_board_obeys_the_rules_up_to_like_rotations(check):
    board = random_board(random.Random(0), 3, 3, 1)
    problem, (piece, turns) = Problem.refill(board, range(9)), divmod(board.placements[4], 4)
    document = claim_of(problem, 0) | {"format_version": 2, "status": "optimal", "breaks": 0}
    document |= {"placements": [*board.placements], "score": 12, "board_edges": board.board_edges}
    turned, (corner, fitting) = [4, piece, (turns + 1) % 4], divmod(board.placements[0], 4)
    for rules, code in [
        ({"pins": [turned, [0, corner, fitting]]}, 0),
        ({"bans": [[0, corner, (fitting + 1) % 4], [2, corner, None]]}, 0),
        ({"bans": [turned]}, 1),
        ({"bans": [[0, corner, None]]}, 1),
        ({"pins": [[0, corner, (fitting + 1) % 4]]}, 1),
        ({"pins": [[2, corner, (fitting + 1) % 4]]}, 1),
    ]:
        assert check(document | rules)[0] == code


@pytest.mark.parametrize("cell", [0, 3, 8, 14, 22, 27])
def test_a_pin_and_the_same_ban_split_a_count_over_a_large_pool(cell):
    board = random_board(random.Random(3), 6, 6, 7)
    document = Problem.refill(board, range(30)).to_json()

    def count(**rules):
        search = e2check.Search(e2check.Problem(document | rules), 1, None, True)
        return sum(count for count, _ in answers(search))

    rule = [cell, *divmod(board.placements[cell], 4)]
    assert 0 < count(pins=[rule]) == count() - count(bans=[rule])


def test_rules_that_contradict_each_other_need_no_search():
    document = cas_band(8).to_json()
    piece, turns = divmod(document["placements_before"][17], 4)
    for rules in (
        {"pins": [[17, piece, turns], [90, piece, turns]]},
        {"pins": [[17, piece, turns]], "bans": [[17, piece, None]]},
        {"pins": [[17, document["placements_before"][200] // 4, 0]]},
    ):
        assert e2check.Search(e2check.Problem(document | rules), 50, None).units == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_target_and_a_score_bound_follow_from_a_perfect_filling(check, seed):
    problem = random_problem(seed, 4)
    filling, breaks = next(brute_force.fillings(problem))
    top = problem.apply(filling).score + breaks
    document = claim_of(problem, 0) | {"format_version": 2, "max_breaks": 0, "target": top + 1}
    assert check(document)[0] == 1
    document |= {"status": "infeasible", "score_bound": top}
    assert check(document)[0] == 0
    assert check(document | {"target": top})[0] == 1
    for change in ({"max_breaks": 1}, {"placements": []}, {"target": "9"}, {"target": True}):
        assert check(document | change)[0] == 2
    assert check(document | {"lower_bound": 1, "score_bound": None})[0] == 2
    bound = brute_force.optimum(problem)
    for error in (-1, 0, 1, 99):
        stated = {"score_bound": top - bound + error}
        assert check(claim_of(problem, bound) | stated)[0] == (error < 0)


def test_a_score_bound_is_null_or_a_whole_number(check):
    problem = Problem.from_json(sample("certified"))
    assert check(claim_of(problem, 2) | {"score_bound": None})[0] == 0
    # A lower bound of 12 leaves a score of 0, which both bools would reach as numbers.
    for bound, stated in [
        (2, 9),
        (2, 10.0),
        (2, 10.5),
        (2, "10"),
        (2, []),
        (12, True),
        (12, False),
    ]:
        code, out, _ = check(claim_of(problem, bound) | {"score_bound": stated})
        assert code == 1
        assert out.endswith(f"should be null or a whole number of at least {12 - bound}\n")


def test_a_raised_bound_with_an_untouched_score_bound_gets_the_better_filling(check):
    saved = sample("certified") | {"score_bound": 10}
    assert check(saved)[0] == 0
    code, out, _ = check(saved | {"lower_bound": 3})
    assert code == 1
    assert f"own filling has 2 breaks: {saved['board_edges']}" in out
    problem = Problem.from_json(saved)
    code, out, _ = check(claim_of(problem, 3) | {"score_bound": 10}, "--threads", "1")
    assert code == 1
    board = problem.apply(json.loads(out.split("placements")[-1]))
    assert f"FALSE: a filling has 2 breaks: {board.board_edges}" in out


def test_what_version_2_adds_stays_out_of_counts_reports_and_builders_regions(check):
    for change in ({"max_breaks": 1}, {"score_bound": 12}, {"format_version": 2, "target": 99}):
        assert check(sample("count") | change)[0] == 2
    report = sample("rigidity")
    assert check(report | {"format_version": 2})[0] == 2
    region = report["regions"][0] | {"format_version": 2, "bans": [[5, 0, None]]}
    assert check(report | {"regions": [region]})[0] == 2
    assert check(sample("result") | {"pins": [], "bans": [], "target": None})[0] == 0
    built = sample("built") | {"format_version": 2, "score_bound": 23}
    built["pins"] = [[0, *divmod(built["placements"][0], 4)]]
    code, out, _ = check(built)
    assert (code, out.count("Pins: []")) == (0, len(built["proved"]))


def test_a_count_may_pass_64_bits():
    problem = Problem.refill(random_board(random.Random(0), 8, 8, 1), range(64))
    expected = math.factorial(4) * math.factorial(24) * math.factorial(36) * 4**36
    assert answers(search_of(problem, 0, counting=True)) == [(expected, None)]


@pytest.mark.parametrize(("rows", "size"), [*((4, size) for size in e2check.SIZES), (5, 2**23)])
def test_a_real_filling_survives_the_tables_under_limits_that_it_only_just_keeps(rows, size):
    problem = cas_band(rows)
    order = sorted(problem.cells, key=lambda cell: (cell % 16, cell))
    board = problem.board
    limits = [
        board.with_placements(order[d:], [EMPTY] * len(order[d:])).breaks_touching(order[:d])
        for d in range(len(order) + 1)
    ]
    weights = [limits[d + 1] - limits[d] for d in range(len(order))]
    search = search_of(
        problem, limits[-1], {"order": order, "weights": weights, "budget": 0}, trial=0
    )
    _, gains, _, _, older, own, offsets, needs = search.route(0, size, bytearray(1))
    digits = search.pool[2][board.edges[order]].astype(int)
    assert gains.tolist() == weights
    for d in range(len(order)):
        key = digits[d] @ own[d] + digits.ravel()[older[d, :, 0]] @ older[d, :, 1]
        assert needs[offsets[d] + key] == 0
    assert needs[: offsets[0]].any()
    assert offsets[0] > min(size, 2**19)


@pytest.mark.parametrize("size", e2check.SIZES)
def test_the_search_finds_a_planted_band_of_five_rows_with_tables_of_each_size(size):
    board = random_board(random.Random(size), 10, 10, 17, noise=0.01)
    problem = Problem.refill(board, range(50))
    search = search_of(problem, problem.breaks_before, sizes=(size,), shares=3, trial=0)
    runs = (search.run(unit, bytearray(1)) for unit in range(search.units))
    filling = next(filling for _, filling in runs if filling)
    assert problem.apply(filling).breaks_touching(problem.cells) <= problem.breaks_before


def test_a_stopped_unit_answers_none_at_once_and_can_be_run_again():
    search, stop = search_of(cas_band(2), 0, trial=0, shares=1), bytearray(b"\1")
    assert search.run(0, stop) is None
    assert search.run(0, bytearray(1)) is not None
    whole = Problem.refill(cas_band(1).board, range(256))
    search, stop = search_of(whole, 0, trial=0, sizes=(1,)), bytearray(1)
    threading.Timer(0.2, stop.__setitem__, (0, 1)).start()
    began = time.monotonic()
    assert search.run(0, stop) is None
    assert time.monotonic() - began < 2


def test_edge_problems():
    board = random_board(random.Random(1), 128, 128, 255)
    block = Problem.refill(board, [129, 130, 257, 258])
    assert answers(search_of(block, 0))[0][1] == list(block.standing)
    small = random_board(random.Random(1), 4, 4, 3)
    assert answers(search_of(Problem.refill(small, []), 0)) == [(0, [])]
    band = Problem.refill(small, range(8))
    for pool in (band.pool[1:], ()):
        assert search_of(Problem(small, band.cells, pool), 10**40).units == 0


@pytest.mark.parametrize("name", ["result", "certified", "count", "rigidity", "built"])
def test_the_samples_hold(check, name):
    code, out, _ = check({**sample(name), "name": "\x1b[2J"})
    assert (code, out.splitlines()[-1]) == (0, "CONFIRMED.")
    assert "\x1b" not in out


def test_the_claim_is_stated_and_the_official_flag_is_not_trusted(check):
    document = claim_of(cas_band(2), 0)
    assert "official" in check(document | {"official": False})[1]
    assert "rows 0-1, columns 0-15" in check(document)[1]
    next(piece for piece in document["pieces"] if all(piece))[0] = 30
    assert "official" not in check(document)[1]


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("certified", {"score": 11}, "score should be 10"),
        ("certified", {"breaks": 1}, "breaks should be 2"),
        ("certified", {"lower_bound": 1}, "status should be bounded"),
        ("certified", {"lower_bound": 3}, "has 2 breaks"),
        ("certified", {"board_edges": "a"}, "board_edges"),
        ("certified", {"pool": [0, 1, 2, 3, 4, 5, 6, 7]}, "withholds"),
        ("certified", {"placements": [25, 6, 30, 2, 11, 21, 19, 33, -1]}, "legal"),
        ("certified", {"placements": [25, 6, 30, 2, 11, 21, 19, 33, 14]}, "legal"),
        ("certified", {"placements": [25, 6, 30, 2, 11, 21, 19, 33, 27]}, "legal"),
        ("count", {"count": 33}, "count is wrong"),
        ("count", {"count": 31, "at_least": 31}, "count is wrong"),
        ("count", {"count": None, "at_least": 33}, "count is wrong"),
        ("built", {"proved": [{"cells": [0, 1, 2, 4], "breaks": 5}]}, "breaks"),
        ("rigidity", {"verdict": "rigid"}, "verdict"),
        ("rigidity", {"verdict": "no-perfect-refill"}, "verdict"),
    ],
)
def test_false_claims_exit_1(check, name, change, words):
    code, out, _ = check(sample(name) | change)
    assert code == 1
    assert words in out.splitlines()[-1]


def test_a_raised_bound_is_refuted_by_some_part_with_a_better_filling(check):
    problem = Problem.from_json(sample("certified"))
    assert check(claim_of(problem, 2))[0] == 0
    assert check(claim_of(problem, 99))[0] == 1
    code, out, _ = check(claim_of(problem, 3), "--threads", "1")
    assert code == 1
    board = problem.apply(json.loads(out.split("placements")[-1]))
    assert f"2 breaks: {board.board_edges}" in out
    parts = [check(claim_of(problem, 3), "--part", f"{i}/5") for i in range(1, 6)]
    assert {code for code, _, _ in parts} == {0, 1}
    assert not any("CONFIRMED" in out for _, out, _ in parts)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("certified", {"lower_bound": 9, "at_least": 0}),
        ("certified", {"lower_bound": 9, "board_before": {}, "regions": [], "verdict": "open"}),
        ("certified", {"count": 77}),
        ("certified", {"verdict": "rigid"}),
        ("count", {"status": "infeasible"}),
        ("built", {"board_before": None, "regions": [], "proved": [{"cells": [0], "breaks": 9}]}),
    ],
)
def test_a_false_claim_cannot_ride_along_with_one_of_another_kind(check, name, change):
    code, _, err = check(sample(name) | change)
    assert code == 2
    assert "mixed claims" in err


def test_a_count_does_not_bear_out_a_verdict(check):
    report, count = sample("rigidity") | {"verdict": "no-perfect-refill"}, sample("count")
    assert check(report | {"board_before": count, "regions": [count]})[0] == 1
    assert check(report | {"regions": [r | {"at_least": 1} for r in report["regions"]]})[0] == 2


def test_an_unfinished_count_claims_only_at_least(check):
    assert check(sample("count") | {"count": None, "at_least": 7})[0] == 0


@pytest.mark.parametrize(
    "change",
    [
        {"format_version": 3},
        {"format_version": True},
        {"pins": [[0, 0, 0]]},
        {"bans": [[0, 0, None]]},
        {"target": 99, "max_breaks": 0, "placements": None},
        {"proved": [{"cells": [0], "breaks": 0, "bans": [[0, 0, 0]]}]},
        *(
            {"format_version": 2, name: rules}
            for name in ("pins", "bans")
            for rules in (0, {}, [0], ["abc"], [[0, 0]], [[0, 0, None, 0]], [[0, None, 0]])
        ),
        *(
            {"format_version": 2, name: [rule]}
            for name in ("pins", "bans")
            for rule in ([15, 0, 0], [0, 16, 0], [0, -1, 0], [0, 0, 4], [0, 0, True])
        ),
        {"format_version": 2, "pins": [[0, 0, None]]},
        {"width": True},
        {"pieces": [[0, 0, 1]] * 16},
        {"cells": [0, 0]},
        {"pinned": [0]},
        {"pool": [1]},
        {"lower_bound": -1},
        {"max_breaks": ""},
        {"placements": "x"},
        {"proved": [1]},
        {"board_before": {}},
        {"plan": []},
        {"plan": {"order": [0] * 12, "weights": [1] * 12, "budget": 0}},
        {"plan": {"order": list(range(12)), "weights": [0] * 12, "budget": 0}},
        {"plan": {"order": list(range(12)), "weights": [-1] + [1] * 11, "budget": 0}},
        {"plan": {"order": list(range(12)), "weights": [1], "budget": 0}},
        "[]",
        '{"format_version": 1',
        ("--part", "3/2"),
        ("--part", "1"),
        ("--threads", "0"),
        ("--fast",),
    ],
)
def test_bad_input_exits_2_with_one_line(check, change):
    if isinstance(change, tuple):
        code, _, err = check(sample("result"), *change)
    else:
        code, _, err = check(change if isinstance(change, str) else sample("result") | change)
    assert (code, len(err.splitlines())) == (2, 1)


def test_as_a_program_a_crash_exits_3_and_ctrl_c_130(tmp_path):
    path, script = tmp_path / "result.json", shutil.copy(SOURCE, tmp_path)
    path.write_text(json.dumps(claim_of(Problem.refill(cas_band(1).board, range(256)), 1)))
    command = [sys.executable, "-u", script, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
        assert b"CONFIRMED" not in process.stdout.read()
    (tmp_path / "numpy.py").write_text("raise ImportError")
    assert subprocess.run(command, capture_output=True).returncode == 3


def test_the_file_is_short_and_stands_alone():
    text = SOURCE.read_text()
    assert len(text.splitlines()) <= 400
    nodes = list(ast.walk(ast.parse(text)))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"numpy", "numba"}
