import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

import e2exact
from e2exact import Ban, Clue, Limits, Method, Problem, Region, Result, band, band_problem, verify
from e2exact.board.board import EMPTY
from e2exact.board.greedy import greedy_filling
from e2exact.board.runtime.clock import Clock
from e2exact.methods import run_method
from e2exact.search.counting import count_fillings
from e2exact.search.tuning import SearchTuning, Tier
from support import brute_force
from support.cross_check import KINDS, by_checker, medium_problem
from support.problems import constrained_problems, random_problem, with_random_rules
from support.shared import SAMPLES
from support.solving import FLAWED_OPTIMUM, flawed_board

ONE = Limits(threads=1)
WITH_TABLES = SearchTuning(tiers=(Tier(400, 0, 0, 60),), unit_nodes=500, smallest_unit=500)


def outcome(result):
    return result.status, result.breaks


def expected(problem):
    best = brute_force.optimum(problem)
    return ("infeasible", None) if best is None else ("optimal", best)


@settings(max_examples=80)
@given(constrained_problems(), st.sampled_from(["search", "mitm"]))
def test_our_kernels_find_brute_forces_optimum(problem, method):
    result = run_method(problem, method, Clock(ONE), tuning=WITH_TABLES)
    assert outcome(result) == expected(problem)
    assert problem.fillable == (result.board is not None)
    if result.board:
        problem.apply(greedy_filling(problem))
        assert by_checker(problem, result.breaks, None) is not None
        assert result.breaks == 0 or by_checker(problem, result.breaks - 1, None) is None


@pytest.mark.parametrize(
    "method",
    [
        *(Method("sat", encoding=name) for name in ("direct", "seam", "heule")),
        *map(Method, ("maxsat", "mip", "cpsat")),
    ],
    ids=lambda method: f"{method.name}-{method.encoding}",
)
@pytest.mark.parametrize("seed", range(8))
def test_general_solvers_find_brute_forces_optimum(method, seed):
    problem = with_random_rules(random_problem(seed, 6), random.Random(seed))
    assert outcome(e2exact.solve_problem(problem, method=method, limits=ONE)) == expected(problem)


@settings(max_examples=50)
@given(constrained_problems(6), st.integers(0, 3))
def test_a_count_within_a_budget_is_brute_forces_and_the_checkers(problem, budget):
    problem = replace(problem, max_breaks=budget)
    true = sum(1 for _ in brute_force.fillings(problem, budget, repeated_rotations=True))
    counted = count_fillings(problem, Method(), Clock(ONE), WITH_TABLES)
    assert counted.count == true
    assert verify(counted, limits=ONE).valid


def test_the_checker_agrees_on_medium_problems():
    raised = 0
    for seed in range(24):
        rng = random.Random(seed)
        free = medium_problem(rng, KINDS[seed % 6])
        limits = Limits(node_limit=10**6)
        result = e2exact.solve_problem(with_random_rules(free, rng), limits=limits)
        if result.status == "optimal":
            assert verify(result, limits=ONE).valid
            assert by_checker(result.problem, result.breaks, result.plan) is not None
            raised += result.breaks > e2exact.solve_problem(free, limits=limits).lower_bound
    assert raised >= 5


def test_at_real_size_a_pin_is_a_frozen_piece_and_a_ban_is_its_complement():
    free = band_problem("cas-437", Region(bottom=2))
    best = e2exact.solve_problem(free)
    cell = 14 * 16 + 5
    piece, rotation = divmod(best.board.placements[cell + 3], 4)
    pinned = e2exact.solve_problem(free.constrained(pins=[Clue(cell, piece, rotation)]))
    banned = e2exact.solve_problem(free.constrained(bans=[Ban(cell, piece, rotation)]))
    held = [4 * piece + rotation if other == cell else EMPTY for other in free.cells]
    frozen = Problem.refill(free.board.with_placements(free.cells, held), set(free.cells) - {cell})
    assert pinned.score == e2exact.solve_problem(frozen).score < best.score == banned.score
    assert verify(pinned).witness == "checker"


def test_a_run_that_meets_its_limit_has_a_board_that_keeps_the_rules():
    rules = {"pins": [Clue(17, 99, 2)], "bans": [Ban(0, piece) for piece in range(3)]}
    result = band("official", Region(), **rules, limits=Limits(node_limit=10**6))
    assert (result.board.placements[17], result.board.placements[0] // 4) == (4 * 99 + 2, 3)
    assert result.score > 430


@pytest.fixture
def board(tmp_path):
    e2exact.save_board(flawed_board(), tmp_path / "board.json")
    return tmp_path / "board.json"


def rule(board, cell):
    piece, rotation = divmod(board.placements[cell], 4)
    return "{},{}={}/{}".format(*divmod(cell, board.puzzle.width), piece + 1, rotation)


def test_the_command_names_saves_and_verifies_its_rules(cli, board, tmp_path):
    best = band(board, Region()).board
    ban, saved = rule(best, 5).partition("/")[0], tmp_path / "r.json"
    done = cli("band", board, "--top", 3, "--pin", rule(best, 0), "--forbid", ban, "-o", saved)
    assert f"pin {rule(best, 0)}, ban {ban}." in done.out
    document = json.loads(saved.read_text())
    assert (document["format_version"], document["status"]) == (2, "optimal")
    assert document["breaks"] > FLAWED_OPTIMUM
    assert f"ban {ban}" in cli("verify", saved).out
    assert "under pins or bans" in cli("show", saved).out
    assert f"--forbid {ban}" in cli("encode", saved, "--dry-run").err
    for change in ({"bans": []}, {"format_version": 1}, {"score_bound": 3}, {"target": 17}):
        assert verify({**document, **change}).valid is False
    proved = cli(
        "band", board, "--top", 3, "--forbid", ban, "--proof", tmp_path / "p.drat", "--json"
    )
    assert verify(proved.json).witness == "certificate"


def test_a_checkpoint_belongs_to_its_rules(cli, board, tmp_path):
    run = ["band", board, "--top", 3, "--checkpoint", tmp_path / "c.ck"]
    ban = "--forbid", rule(flawed_board(), 5)
    assert cli(*run, *ban).code == cli(*run, *ban).code == 0
    assert json.loads((tmp_path / "c.ck").read_text())["format_version"] == 2
    assert cli(*run).refused("another problem")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--pin 15,0=100/0", "not on offer"),
        ("--top 16 --pin 0,0=100/0", "rim"),
        ("--top 16 --pin 0,0=1/0", "use rotation 3"),
        ("--top 16 --pin 8,7=100/0", "a clue is there"),
        ("--top 16 --pin 1,1=139/0", "it is a clue"),
        ("--top 16 --pin 1,1=100/0 --pin 1,1=101/0", "contradicts"),
        ("--top 16 --pin 1,1=100/0 --pin 1,2=100/0", "contradicts"),
        ("--top 16 --pin 1,1=100/0 --forbid 1,1=100", "contradicts"),
        ("--pin 1,1=100/0", "not free"),
        ("--pin 1,1=100", "write it like"),
        ("--forbid 16,1=100", "off the board"),
        ("--forbid 15,1=257", "no piece 257"),
        ("--forbid 15,1=0", "no piece 0"),
        ("--forbid 15,1=5/4", "no rotation 4"),
        ("--target 481", "0 to 480"),
        ("--all --best 2", "only one"),
        ("--best 0", "1 or more"),
        ("--halo 1", "only one"),
    ],
)
def test_bad_rules_are_refused(cli, flags, words):
    region = [] if "--top" in flags else ["--bottom", 1]
    assert cli("band", "cas-437", *region, *flags.split(), "--clues", "centre").refused(words)


def test_a_target_is_the_boards_own_budget(cli):
    best = band("cas-437", Region(bottom=2))
    assert best.score_bound == best.score
    for target, status in (
        (best.score, "optimal"),
        (best.score + 1, "infeasible"),
        (480, "infeasible"),
    ):
        found = cli("band", "cas-437", "--bottom", 2, "--target", target, "--json").json
        assert found["status"] == status
        assert best.score <= found["score_bound"] <= max(best.score, target - 1)
        assert verify(found).valid
    assert verify({**found, "target": best.score}).valid is False
    assert "at most" in cli("band", "cas-437", "--bottom", 2, "--target", 480).out


def test_there_is_no_score_bound_while_other_cells_are_empty(cli):
    assert band("official", Region(block=(0, 0, 2, 2))).score_bound is None
    assert cli("band", "official", "--top", 1, "--target", 400).refused("empty")


def test_more_regions(cli):
    def cells(command, *flags):
        return cli(command, "cas-437", *flags, "--clues", "none", "--json").json["cells"]

    assert cells("encode", "--dry-run", "--cells", "0-2,31") == [0, 1, 2, 31]
    assert len(cells("band", "--frame", "--time-limit", 0)) == 60
    halo = e2exact.rigidity("cas-437", clues="none", limits=Limits(time_limit=0)).regions[0].cells
    assert cells("band", "--halo", 1, "--time-limit", 0) == list(halo)
    assert cells("count", "--halo", 1, "--time-limit", 0) == list(halo)
    assert set(e2exact.show("cas-437", Region(halo=1)).free) >= set(halo) - {34, 45, 135, 210, 221}
    assert cli("show", "cas-437", "--cells", "5-2").refused("0-15,31")


def test_stored_files_with_rules_open():
    document = json.loads((SAMPLES / "result-v2.json").read_text())
    assert Result.from_json(document).problem.pins
    assert verify(document).valid
    assert verify(SAMPLES / "count-v2.json").valid
    assert e2exact.decode(SAMPLES / "model-v2.cnf", SAMPLES / "model-v2.out").problem.bans
