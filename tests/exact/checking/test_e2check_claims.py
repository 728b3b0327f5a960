"""The stand-alone checker as a program: its verdicts on files, and its exit codes."""

import ast
import json
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import e2exact
from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from e2exact.checking import e2check
from support import brute_force
from support.checker import cas_band, random_plan, ruled_problem, spread_plan
from support.problems import random_board, random_problem
from support.shared import SAMPLES
from support.solving import flawed_board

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


def not_checked(out):
    line = re.search(r"^NOT checked: the fields (.*)\.$", out, re.MULTILINE)
    return set(line[1].split(", ")) if line else set()


def test_500_problems_hold_at_their_true_bound_and_not_above_whatever_the_plan(check):
    for seed in range(500):
        if seed % 4:
            problem = random_problem(seed, 5)
            rules, best = {}, brute_force.optimum(problem)
        else:
            problem, rules, left = ruled_problem(seed // 4)
            best = min(left.values(), default=None)
        if best is None:
            assert check(claim_of(problem, 99) | rules)[0] == 0
            continue
        cells = list(problem.cells)
        plan = spread_plan(cells, best, seed) if seed % 3 else random_plan(cells, seed)
        for bound in (best, best + 1):
            code, out, _ = check(claim_of(problem, bound) | rules | {"plan": plan})
            assert code == (bound > best), seed
        assert f"FALSE: a filling has {best} breaks" in out


def test_a_spoiled_plan_never_lets_a_false_claim_pass(check):
    problem, rng, codes = Problem.from_json(sample("certified")), random.Random(0), set()
    for seed in range(100):
        plan = spread_plan(list(problem.cells), 2, seed)
        entries = plan[rng.choice(["order", "weights", "weights"])]
        entries[rng.randrange(9)] = rng.choice([0, 0, 3, 10**40, -1, 0.5, True, None, "1"])
        plan["budget"] = rng.choice([-5, 0, 99])
        codes.add(check(claim_of(problem, 3) | {"plan": plan})[0])
    assert codes == {1, 2}


def leaves(value, path=()):
    """The path of each number, text, flag and null. Of a list, only the ends are taken."""
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from leaves(inner, (*path, name))
    elif isinstance(value, list) and value:
        for index in {0, len(value) - 1}:
            yield from leaves(value[index], (*path, index))
    else:
        yield path


def falsified(value, path):
    if path:
        changed = value.copy()
        changed[path[0]] = falsified(value[path[0]], path[1:])
        return changed
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return re.sub("(?<=board_edges=).", "z", value) if "board_edges=" in value else value + "a"
    return value - 1 if isinstance(value, int | float) else 7


@pytest.fixture
def saved(cli, tmp_path):
    """What a command saves about a small board."""

    def run(command, *options, board=None):
        (tmp_path / "board.url").write_text(e2exact.viewer_link(board or flawed_board()))
        cli(command, tmp_path / "board.url", *options, "--threads", 1, "-o", tmp_path / "out.json")
        return json.loads((tmp_path / "out.json").read_text())

    return run


@pytest.mark.parametrize(
    "source",
    [
        ("band", "--top", 2, "--all"),
        ("band", "--top", 2, "--best", 3),
        ("count", "--max-breaks", 3, "--list"),
        ("rigidity", "--radius", "0-1"),
        "certified",
        "built",
    ],
    ids=str,
)
def test_each_statement_is_checked_or_listed_as_not_checked(check, saved, source):
    document = sample(source) if isinstance(source, str) else saved(*source)
    assert check(document)[0] == 0
    # A change to these may give another problem, or a weaker claim, that is just as true.
    harmless = {"pieces", "placements_before", "max_breaks", "at_least", "weights", "pinned"}
    for path in leaves(document):
        code, out, _ = check(falsified(document, path))
        name = "".join("[]" if isinstance(step, int) else f".{step}" for step in path)[1:]
        listed = any(f"{name}.".startswith((f"{n}.", f"{n}[")) for n in not_checked(out))
        assert code in (1, 2) or listed or harmless.intersection(path), name


def test_unknown_fields_are_listed_however_deep_and_forge_no_line(check):
    report = sample("rigidity") | {"x\nFALSE: \x1b[2J": 1}
    region = report["regions"][0]
    for part in (report["scope"], report["board_before"], report["radii"][1], region):
        part["extra"] = True
    region["plan"]["extra"] = region["proved"] = region["unique"] = True
    report["url"] += "&extra=1"
    code, out, _ = check(report)
    assert code == 0
    parts = "scope", "board_before", "radii[]", "regions[]", "regions[].plan", "url"
    assert {f"{part}.extra" for part in parts} < not_checked(out)
    assert {"regions[].proved", "regions[].unique", "scope.text"} < not_checked(out)
    assert "\nFALSE" not in out
    assert "\x1b" not in out


def test_a_listing_is_checked_but_not_said_to_be_whole(check, saved):
    listing = saved("band", "--top", 3, "--all", board=random_board(random.Random(2), 4, 3, 3))
    code, out, _ = check(listing)
    assert (code, listing["unique"]) == (0, False)
    assert not_checked(out) & {"complete", "unique", "fillings", "by_breaks"} == {"complete"}
    assert check(listing | {"unique": True})[0] == 1
    first, _, *others = listing["boards"]
    assert "repeats" in check(listing | {"boards": [first, first, *others]})[1]
    assert "fillings should be" in check(listing | {"boards": [first]})[1]
    thinned = {"boards": [first], "fillings": 1, "by_breaks": {"0": 1}, "unique": True}
    assert {"unique", "complete"} < not_checked(check(listing | thinned)[1])
    omitted = {"boards": [first], "boards_omitted": 5}
    assert {"fillings", "by_breaks"} < not_checked(check(listing | omitted)[1])


def test_a_link_must_name_the_boards_pieces_and_clues(check):
    built = sample("built")
    numbers = re.search("board_pieces=([0-9]*)", built["url"])[1]
    for old, new in [
        (numbers, numbers[3:6] + numbers[:3] + numbers[6:]),
        (numbers, "999" + numbers[3:]),
        (numbers, numbers[3:]),
        ("hints=3.2", "hints=3.1"),
        ("puzzle_size=4", "puzzle_size=5"),
        ("&board_edges=", "#board_edges="),
        ("&board_edges=", "&note=a?board_edges="),
    ]:
        assert old in built["url"]
        assert check(built | {"url": built["url"].replace(old, new)})[0] == 1
    no_board = claim_of(Problem.from_json(built), 1) | {"url": built["url"]}
    assert "url" in not_checked(check(no_board)[1])


def test_reports_of_every_scope_hold_with_their_own_verdict_only(check):
    verdicts = set()
    for seed in range(40):
        rng = random.Random(seed)
        flaws = {"noise": rng.choice([0, 0.03]), "swaps": rng.choice([0, 0, 1])}
        board = random_board(rng, 5, rng.choice([4, 5]), 9, clues=seed % 3, **flaws)
        options = {name: rng.random() < 0.4 for name in ("per_component", "keep_frame", "perfect")}
        options["metric"] = rng.choice(["manhattan", "chebyshev"])
        if options["perfect"] and seed % 3 == 0:
            board = board.with_placements([0, 7], [EMPTY] * 2)
        if seed % 5 == 1 and board.breaks:
            options |= {"component": 0, "per_component": False}
        limits = e2exact.Limits(threads=1, time_limit=0 if seed % 8 == 7 else None)
        report = e2exact.rigidity(board, (seed % 2, 1), limits=limits, **options).to_json()
        assert check(report)[0] == 0, seed
        verdicts.add(report["verdict"])
        for other in {"rigid", "no-perfect-refill", "improvable", "open"} - {report["verdict"]}:
            assert check(report | {"verdict": other})[0] == 1
    assert len(verdicts) == 4


def test_a_part_of_a_count_says_that_it_leaves_the_sum_unchecked(check):
    code, out, _ = check(sample("count") | {"count": 99, "at_least": 99}, "--part", "1/2")
    assert code == 0
    assert "NOT checked: that the counts of all parts add up" in out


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
    code, out, _ = check(document)
    assert code == 0
    assert "Set: the official Eternity II, 16x16.\nFree: rows 0-1, columns 0-15." in out
    assert check(document | {"official": False})[0] == 1
    next(piece for piece in document["pieces"] if all(piece))[0] = 30
    assert check(document)[0] == 1
    assert "Set: other" in check(document | {"official": False})[1]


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
        ("rigidity", {"verdict": "rigid", "regions": []}, "a halo has no region"),
        ("rigidity", {"regions": sample("rigidity")["regions"] * 2}, "more regions"),
        ("rigidity", {"url": sample("built")["url"]}, "url"),
        ("certified", {"url": sample("built")["url"]}, "url"),
        ("built", {"url": sample("built")["url"] + "&board_edges=a"}, "url"),
        ("built", {"url": sample("built")["url"].replace("eternity2.dev", "e.example")}, "url"),
        ("certified", {"max_breaks": 1}, "more than max_breaks"),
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
    assert check(report | {"regions": [count] * len(report["regions"])})[0] == 2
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
        "[" * 10**5,
        '{"lower_bound": 9, ' + json.dumps(sample("result"))[1:],
        json.dumps(sample("recombination")),
        json.dumps(sample("rigidity") | {"scope": None}),
        ("--part", "3/2"),
        ("--part", "1"),
        ("--threads", "0"),
        ("--fast",),
    ],
    ids=lambda change: str(change)[:40],
)
def test_bad_input_exits_2_with_one_line(check, change):
    if isinstance(change, tuple):
        code, _, err = check(sample("result"), *change)
    else:
        code, _, err = check(change if isinstance(change, str) else sample("result") | change)
    assert (code, len(err.splitlines())) == (2, 1)


def test_an_honest_file_of_another_kind_is_not_called_damaged(check):
    code, _, err = check(sample("recombination"))
    assert (code, "states no problem" in err, "damaged" in err) == (2, True, False)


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


def test_a_long_check_reports_its_progress(check, monkeypatch):
    monkeypatch.setattr(e2check, "PROGRESS_SECONDS", 0.001)
    _, out, err = check(claim_of(cas_band(4), 3), "--threads", "1")
    assert out.endswith("CONFIRMED.\n")
    assert re.search(r"^[0-9]+ s: claim 1 of 1, ", err, re.MULTILINE)


def test_the_file_stands_alone():
    nodes = list(ast.walk(ast.parse(SOURCE.read_text(encoding="utf-8"))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"numpy", "numba"}
