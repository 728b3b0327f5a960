"""The stand-alone checker as a program: its verdicts on files, and its exit codes."""

import ast
import json
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from e2exact.board.problem import Problem
from e2exact.checking import e2check
from support import brute_force
from support.checker import cas_band, ruled_problem
from support.problems import random_board, random_problem
from support.shared import SAMPLES

SOURCE = Path(e2check.__file__)


def sample(name):
    return json.loads((SAMPLES / f"{name}-v1.json").read_text())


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
