import json
import os
import random
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings

from e2exact import Region, band
from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.result import Result
from e2exact.board.runtime.errors import SoundnessError
from e2exact.board.runtime.limits import Limits
from e2exact.builders.built import Built, ProvedRegion
from e2exact.checking.certificate import certify
from e2exact.checking.drat import dratify_fault
from e2exact.checking.verification import verify
from e2exact.exporting import encode
from e2exact.halos import rigidity
from e2exact.instances import load_board, save_board, viewer_link
from e2exact.methods import solve_problem
from support import brute_force
from support.problems import problems, random_board, random_problem
from support.shared import SAMPLES
from support.solving import (
    FLAWED_OPTIMUM,
    METHODS_WITH_BREAKS,
    flawed_board,
    flawed_problem,
    planted_board,
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def optimal():
    return solve_problem(flawed_problem(), method="maxsat")


@pytest.fixture
def certified(optimal):
    result = certify(optimal, "p.drat")
    result.save("r.json")
    return result


@pytest.fixture
def verify_document(tmp_path, cli):
    def run(document, *options):
        (tmp_path / "changed.json").write_text(json.dumps(document))
        return cli("verify", "changed.json", "--json", *options)

    return run


def rejected(outcome, words=""):
    return outcome.code == 1 and outcome.json["valid"] is False and words in outcome.json["fault"]


def unprovable():
    """A claim that is too hard to settle either way."""
    board = random_board(random.Random(0), 8, 8, 6, noise=0.3)
    return Result(Problem.refill(board, range(64)), board, 7, "search", 0.0)


def test_the_flawed_board_has_the_stated_optimum():
    assert brute_force.optimum(flawed_problem()) == FLAWED_OPTIMUM


@pytest.mark.parametrize("seed", range(20, 28))
def test_all_methods_agree(seed):
    problem = random_problem(seed)
    results = [solve_problem(problem, method=method) for method in METHODS_WITH_BREAKS]
    assert {(r.status, r.breaks) for r in results} == {("optimal", brute_force.optimum(problem))}


@settings(max_examples=12)
@given(problem=problems(max_cells=6))
def test_every_optimum_is_certified(problem):
    result = certify(solve_problem(problem, method="maxsat"), "p.drat")
    assert (result.proof is None) == (result.breaks == 0)
    found = verify(result)
    assert found.valid
    assert ("accepts" in str(found)) == (result.breaks > 0)


def test_a_certificate_is_found_after_a_move(tmp_path, cli, optimal):
    (tmp_path / "proofs").mkdir()
    result = certify(optimal, "proofs/p.drat.gz")
    assert (result.proof["max_breaks"], result.proof["encoding_version"]) == (FLAWED_OPTIMUM - 1, 1)
    result.save("proofs/r.json")
    (tmp_path / "proofs").rename(tmp_path / "moved")
    outcome = cli("verify", "moved/r.json")
    assert (outcome.code, "accepts" in outcome.out) == (0, True)
    (tmp_path / "moved/p.drat.gz").unlink()
    outcome = cli("verify", "moved/r.json")
    assert (outcome.code, "is missing" in outcome.out, "by the checker" in outcome.out) == (0, 1, 1)


def test_an_infeasible_result_is_certified():
    no_corner = Board.empty(Puzzle(2, 2, [(0, 1, 1, 0)] * 3 + [(1, 1, 1, 1)]))
    unfillable = [Problem.refill(no_corner, range(4), budget) for budget in (0, None)]
    for problem in (flawed_problem(max_breaks=0), *unfillable):
        result = certify(solve_problem(problem, method="sat"), "p.drat")
        assert result.status == "infeasible"
        assert "accepts" in str(verify(result))
        assert verify(replace(result, proof=None)).valid


def test_a_false_bound_gets_no_certificate(tmp_path):
    problem = flawed_problem()
    with pytest.raises(SoundnessError):
        certify(Result(problem, problem.board, problem.breaks_before, "search", 0.0), "p.drat")
    assert not list(tmp_path.iterdir())


def test_a_stopped_certificate_leaves_no_file(tmp_path):
    assert certify(unprovable(), "p.drat", limits=Limits(time_limit=0.1)).proof is None
    ctrl_c = Limits(on_progress=lambda _: os.kill(os.getpid(), signal.SIGINT))
    stopped = certify(unprovable(), "p.drat", limits=ctrl_c)
    assert (stopped.proof, stopped.interrupted) == (None, True)
    assert not list(tmp_path.iterdir())


def test_a_bad_proof_is_rejected(tmp_path, cli, certified):
    text = (tmp_path / "p.drat").read_text()
    certify(solve_problem(flawed_problem(3), method="maxsat"), "other.drat")
    half = text[: text.index("\n", len(text) // 2) + 1]
    other = (tmp_path / "other.drat").read_text()
    for bad in (half, half + "0\n", text[: len(text) // 3], "", "0\n", "not a proof", other):
        (tmp_path / "p.drat").write_text(bad)
        assert rejected(cli("verify", "r.json", "--json"), "not the proof")
        assert rejected(cli("verify", "r.json", "--json", "--proof", "p.drat"), "fails")
    assert cli("verify", "r.json", "--proof", "absent.drat").refused("no such file")


def test_a_raised_bound_is_rejected(certified, verify_document):
    problem = certified.problem
    false = replace(certified, board=problem.board, lower_bound=problem.breaks_before)
    assert false.status == "optimal"
    assert rejected(verify_document(false.to_json()), "its bound needs")
    relabelled = {**certified.proof, "max_breaks": false.lower_bound - 1}
    assert rejected(verify_document(replace(false, proof=relabelled).to_json()), "fails")
    assert rejected(verify_document(replace(false, proof=None).to_json()), "found a filling")
    no_board = replace(certified, board=None, lower_bound=99, proof=None)
    assert rejected(verify_document(no_board.to_json()), "found a filling")


def test_every_changed_statement_is_rejected(certified, verify_document):
    document = certified.to_json()
    placements, edges = document["placements"], document["board_edges"]
    changes = [
        {"status": "bounded"},
        {"status": "infeasible"},
        {"breaks": FLAWED_OPTIMUM - 1},
        {"breaks_before": FLAWED_OPTIMUM},
        {"score": 17},
        {"lower_bound": FLAWED_OPTIMUM + 1},
        {"lower_bound": FLAWED_OPTIMUM - 1},
        {"lower_bound": -1, "status": "bounded"},
        {"max_breaks": 1},
        {"official": True},
        {"board_edges": edges[:20] + edges[24:28] + edges[20:24] + edges[28:]},
        {"placements": [*placements[:5], placements[6], placements[5], *placements[7:]]},
        {"placements": [*placements[:5], placements[6], *placements[6:]]},
        {"placements": None},
        {"pool": document["pool"][1:]},
        {"cells": document["cells"][1:]},
        {"cells": [0, *document["cells"]]},
        {"pinned": [5]},
        {"pieces": [[c and 9 for c in piece] for piece in document["pieces"]]},
        {"width": 3, "height": 4},
    ]
    assert verify_document(document).json["valid"] is True
    for change in changes:
        assert rejected(verify_document({**document, **change})), change


def test_the_official_flag_is_checked(verify_document):
    result = solve_problem(Problem.refill(load_board("cas-437"), [17, 18]), method="maxsat")
    document = result.to_json()
    assert "the official set" in verify_document(document).out
    assert rejected(verify_document({**document, "official": False}), "official")
    document["pieces"][100], document["pieces"][101] = (
        document["pieces"][101],
        document["pieces"][100],
    )
    assert rejected(verify_document(document), "official")


def test_a_partial_pool_must_be_allowed(verify_document):
    whole = Problem.refill(Board.empty(planted_board().puzzle), range(12))
    starved = solve_problem(replace(whole, pool=whole.pool[1:]), method="sat")
    assert starved.status == "infeasible"
    assert rejected(verify_document(starved.to_json()), "pool")
    assert "1 piece withheld" in verify_document(starved.to_json(), "--partial-pool").out


@pytest.mark.parametrize(("method", "witness"), [("search", "sat"), ("mip", "search")])
def test_a_method_that_is_named_solves_again(optimal, method, witness):
    result = replace(optimal, method=method)
    assert f"by {witness}, another method" in str(verify(result, method=witness))
    assert f"by {method}, the same method" in str(verify(result, method=method))


def test_a_limit_is_never_valid(certified, verify_document):
    for document in (unprovable().to_json(), certified.to_json()):
        outcome = verify_document(document, "--time-limit", 0)
        assert (outcome.code, outcome.json["valid"]) == (3, None)
    assert verify(unprovable(), method="sat", limits=Limits(time_limit=0.1)).valid is None


def test_what_is_no_result_is_refused(tmp_path, cli, certified, verify_document):
    document = certified.to_json()
    assert verify_document({**document, "format_version": 3}).refused("upgrade")
    newer = {**certified.proof, "encoding_version": 2}
    assert verify_document({**document, "proof": newer}).refused("upgrade")
    assert verify_document({k: v for k, v in document.items() if k != "pool"}).refused("pool")
    for other in ({}, [1], {"format_version": 1}, "text"):
        assert verify_document(other).refused()
    (tmp_path / "cut.json").write_text(json.dumps(document)[:200])
    for name in ("cut.json", "p.drat", "absent.json"):
        assert cli("verify", name).refused(name)


def test_a_saved_board_is_rescored(tmp_path, verify_document):
    save_board(flawed_board(), "board.json")
    document = json.loads((tmp_path / "board.json").read_text())
    assert "whether any board is better" in verify_document(document).out
    assert rejected(verify_document({**document, "score": 17}), "score")
    assert rejected(verify_document({**document, "board": [document["board"][0]] * 12}))


def saved(cli, tmp_path, *arguments):
    cli(*arguments, "-o", "saved.json")
    return json.loads((tmp_path / "saved.json").read_text())


def test_a_rigidity_report_is_rechecked(tmp_path, cli, optimal, verify_document):
    options = ("--radius", "0-1", "--per-component", "--proof", "p.drat")
    report = saved(cli, tmp_path, "rigidity", viewer_link(optimal.board), *options)
    outcome = verify_document(report)
    assert (report["verdict"], outcome.code) == ("rigid", 0)
    assert outcome.out.count("accepts") == len(report["regions"])
    changes = [
        {"verdict": "improvable"},
        {"score": 17},
        {"regions": report["regions"][:-1]},
        {"regions": []},
        {"url": viewer_link(flawed_board())},
        {"scope": {**report["scope"], "radius": 2}},
        {"scope": {**report["scope"], "joint": not report["scope"]["joint"]}},
    ]
    for change in changes:
        assert rejected(verify_document({**report, **change})), change


def test_a_false_verdict_of_rigid_is_rejected():
    report = rigidity(flawed_board(), 1, limits=Limits(time_limit=0))
    assert (report.verdict, verify(report.to_json()).valid) == ("open", True)
    (region,) = report.regions
    false = replace(report, regions=(replace(region, lower_bound=region.breaks),))
    assert false.verdict == "rigid"
    assert verify(false.to_json()).fault.startswith("region 1: its lower bound")


def test_the_regions_that_a_builder_proved_are_rechecked(verify_document):
    board = flawed_board()

    def built(cells):
        proved = (ProvedRegion(str(Region(cells=cells)), cells, board.breaks_touching(cells)),)
        return Built(board, board, board.score, proved, "improve", 0.0, False, {}, 0, {}).to_json()

    assert "column 0: no filling has fewer" in verify_document(built((0,))).out
    assert rejected(verify_document(built(tuple(range(11)))), "found a filling")


def test_a_count_is_counted_again(tmp_path, cli, verify_document):
    document = saved(cli, tmp_path, "count", viewer_link(planted_board()))
    assert verify_document(document).code == 0
    assert rejected(verify_document({**document, "count": document["count"] + 1}), "count")


def test_each_line_of_a_batch_is_rechecked(tmp_path, optimal):
    lines = [optimal.to_json(), {"source": "a", "error": "b"}, {**optimal.to_json(), "score": 17}]
    for length, fault in ((2, None), (3, "entry 3: it states that score is 17, but it is 14")):
        (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, lines[:length])))
        assert verify("all.jsonl").fault == fault


@pytest.mark.skipif(not shutil.which("cadical"), reason="cadical is not installed")
@pytest.mark.parametrize("form", ["--binary", "--no-binary"])
def test_a_proof_from_an_outside_solver(optimal, form):
    encode(flawed_board(), "a.cnf", max_breaks=FLAWED_OPTIMUM - 1)
    subprocess.run(["cadical", form, "a.cnf", "own.drat"], capture_output=True)
    assert "accepts own.drat" in str(verify(optimal, proof="own.drat"))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize(
    ("printed", "words"),
    [(r"\rs VERIFIED", "drat-trim accepts"), ("s NOT VERIFIED", "Rejected"), ("?", "dratify")],
)
def test_drat_trim_is_used_if_installed(tmp_path, monkeypatch, certified, printed, words):
    program = tmp_path / "drat-trim"
    checks = f'grep -q "^p cnf" "$1" && cmp -s "$2" "{tmp_path}/p.drat"'
    program.write_text(f"#!/bin/sh\n{checks} && printf '{printed}\\n'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert words in str(verify("r.json"))


def test_deleting_a_reason_proves_nothing():
    steps = [(True, [-1, 2]), (False, [-2]), (False, [])]
    assert "step 2" in dratify_fault(iter([[1], [-1, 2]]), 2, iter(steps))


def test_a_proof_may_bring_variables_of_its_own():
    clauses = [[1, 2], [1, -2], [-1, 2], [-1, -2]]
    steps = [(False, [10**12, 1]), (False, [1]), (False, [])]
    assert dratify_fault(iter(clauses), 2, iter(steps)) is None


def test_the_stored_certificate_holds():
    found = verify(SAMPLES / "certified-v1.json")
    assert found.valid
    assert "accepts" in str(found)


@pytest.mark.parametrize(
    "rider", [{"count": None, "at_least": 0}, {"verdict": "rigid"}, {"upper_bound": 0}]
)
def test_the_claims_of_another_kind_cannot_ride_along(rider):
    result = band("cas-437", Region(rows=(7, 8)), limits=Limits(time_limit=0))
    assert verify(result).valid
    assert verify({**result.to_json(), **rider}).valid is False
    forged = {**result.to_json(), **rider, "status": "optimal"}
    assert verify(forged).valid is False


def test_a_status_needs_its_bound():
    forged = {**band("cas-437", Region(top=1)).to_json(), "count": None, "at_least": 0}
    del forged["lower_bound"]
    assert "status" in verify(forged).fault
