"""`--solver PATH`, with scripts in the place of solvers."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from pysat.solvers import Solver

from e2exact import Board, Method, Problem, Result, save_board, solve_problem, verify
from e2exact.board.pictures import Picture
from e2exact.encodings.cnf import build_cnf
from support.mock_solvers import (
    BAD_MODEL,
    CRASHES,
    HANGS,
    SAYS_UNSAT,
    mock_solver,
    survivors,
)
from support.solving import (
    FLAWED_OPTIMUM,
    competition_output,
    flawed_board,
    flawed_problem,
    planted_board,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripts need sh and setsid")

ONCE_UNSAT = f"[ -e asked ] || {{ touch asked; {SAYS_UNSAT}; }}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_board(flawed_board(), "board.json")
    save_board(planted_board(), "planted.json")


def solved_by(body, method="sat", problem=None, **limits):
    chosen = Method(method, mock_solver("mock", body))
    return solve_problem(problem or flawed_problem(), method=chosen, **limits)


def write_model(problem, breaks):
    """Write the `v` lines of a model of the problem's formula in which so many seams may break."""
    cnf = build_cnf(problem)
    best = solve_problem(problem, method="sat").board
    with Solver(bootstrap_with=cnf.formula.clauses()) as solver:
        assumptions = cnf.literals(problem.filling_of(best))
        spare = [v for v in cnf.breaks.tolist() if solver.solve([*assumptions, -v])]
        assert solver.solve([*assumptions, *(-v for v in spare[breaks - FLAWED_OPTIMUM :])])
        model = set(solver.get_model())
    for variable in spare[: breaks - FLAWED_OPTIMUM]:
        model = model - {-variable} | {variable}
    lines = competition_output(sorted(model, key=abs)).splitlines()
    Path("model").write_text("".join(f"{line}\n" for line in lines if line.startswith("v")))


@pytest.mark.skipif(not shutil.which("cadical"), reason="cadical is not installed")
def test_a_real_solver_finds_the_optimum_of_brute_force():
    problem = flawed_problem()
    result = solve_problem(problem, method=Method("sat", "cadical -q", "heule"))
    assert (result.status, result.breaks) == ("optimal", FLAWED_OPTIMUM)
    assert result.bound_rests_on == "cadical -q"


def test_a_bound_is_given_as_the_solvers_word_and_verify_does_not_take_that(cli):
    solver = mock_solver("liar", f"echo >> calls; {SAYS_UNSAT}")
    band = ["band", "board.json", "--top", 3, "--method", "sat", "--solver", solver]
    done = cli(*band, "--max-breaks", 0, "-o", "true.json")
    assert done.out.startswith("Impossible, by an outside solver's word: no filling")
    assert "rests on the word of ./liar" in done.out
    assert "Proved" not in done.out
    saved = json.loads(Path("true.json").read_text())
    assert Result.from_json(saved).bound_rests_on == saved["bound_rests_on"] == "./liar"
    checked = verify("true.json")
    assert (checked.valid, checked.witness) == (True, "checker")
    assert "the word of the outside solver ./liar" in str(checked)
    assert Path("calls").read_text() == "\n"

    perfect = ["solve", "planted.json", "--method", "sat", "--solver", solver, "-o", "false.json"]
    assert cli(*perfect).code == 0
    assert verify("false.json").valid is False


def test_a_certificate_confirms_its_bound_or_withdraws_it(cli):
    choice = ["--method", "sat", "--solver", mock_solver("liar", SAYS_UNSAT), "--proof", "p.drat"]
    false = cli("solve", "planted.json", *choice, "--json")
    assert (false.code, false.json["status"], false.json["lower_bound"]) == (3, "unknown", 0)
    assert "./liar gave a wrong answer" in false.json["statistics"]["error"]
    assert not Path("p.drat").exists()
    assert cli("solve", "board.json", *choice).out.startswith("Proved impossible")


def test_rigidity_says_so_too(cli):
    solver = mock_solver("liar", SAYS_UNSAT)
    rigidity = ["rigidity", "board.json", "--perfect", "--method", "sat", "--solver", solver]
    done = cli(*rigidity)
    assert done.out.startswith("Impossible, by an outside solver's word: no perfect refill")
    assert cli(*rigidity, "--json", "-o", "report.json").json["bound_rests_on"] == "./liar"
    assert verify("report.json").valid


@pytest.mark.parametrize("listing", ["--all", "--best=2"])
def test_a_list_does_not_take_its_word_for_the_optimum(cli, listing):
    choice = ["--method", "sat", "--solver", mock_solver("liar", SAYS_UNSAT)]
    assert cli("band", "board.json", "--top", 3, *choice, listing).refused("outside solver")


def test_a_picture_and_a_folder_for_others_say_whose_word_it_is(cli):
    result = solved_by(SAYS_UNSAT)
    assert Picture.of_result(result).remark.endswith("by an outside solver's word")
    result.save("result.json")
    assert cli("certify", "result.json", "-o", "claim").code == 0
    assert "word of an outside solver" in Path("claim/README.md").read_text()


def test_a_solver_that_fails_needs_no_more_time(cli):
    solver = mock_solver("once", f"{ONCE_UNSAT}\n{CRASHES}")
    done = cli("band", "board.json", "--top", 3, "--method", "sat", "--solver", solver)
    assert "by an outside solver's word" in done.out.splitlines()[0]
    assert "check the command of --solver" in done.out + done.err
    assert "more time" not in done.out + done.err


@pytest.mark.parametrize("number", [0, 42])
def test_a_stray_number_beside_a_refutation_is_no_model(number):
    result = solved_by(f"echo {number}; {SAYS_UNSAT}", problem=flawed_problem(max_breaks=0))
    assert result.status == "infeasible"


def test_a_solver_is_no_witness_for_itself():
    result = solved_by(SAYS_UNSAT, problem=flawed_problem(max_breaks=0))
    again = verify(result, method=Method("maxsat", "./mock"))
    assert again.witness == "same-method"
    searched = verify(
        solve_problem(result.problem, method="maxsat"), method=Method("sat", "./mock")
    )
    assert "by the word of the outside solver ./mock" in searched.checked[-1]
    assert str(searched).startswith("Valid, by an outside solver's word")
    assert searched.to_json()["bound_rests_on"] == "./mock"


def test_a_perfect_filling_rests_on_nobodys_word():
    problem = Problem.refill(Board.empty(planted_board().puzzle), range(12), 0)
    with Solver(bootstrap_with=build_cnf(problem).formula.clauses()) as solver:
        assert solver.solve()
        Path("answer").write_text(competition_output(solver.get_model()))
    result = solved_by("cat answer", problem=problem)
    assert (result.status, result.breaks, result.bound_rests_on) == ("optimal", 0, None)


@pytest.mark.parametrize(
    ("body", "words", "bound"),
    [
        (BAD_MODEL, "gave a wrong answer: its model does not satisfy", 0),
        (f"echo s UNSATISFIABLE; {CRASHES}", "died of signal 11", 1),
        ("exit 20", "ended without an answer", 1),
    ],
)
def test_a_failure_keeps_the_earlier_bound_and_a_lie_withdraws_it(body, words, bound):
    result = solved_by(f"{ONCE_UNSAT}\n{body}")
    assert (result.status, result.lower_bound) == ("bounded", bound)
    assert words in result.statistics["error"]
    assert ("bound_rests_on" in result.to_json()) == bool(bound)


def test_a_maxsat_solver_gets_the_dialect_that_it_reads():
    write_model(flawed_problem(), FLAWED_OPTIMUM)
    body = 'grep -q "^p wcnf" "$1" || exit 1\necho s OPTIMUM FOUND; cat model; exit 30'
    result = solved_by(body, "maxsat")
    assert (result.status, result.breaks) == ("optimal", FLAWED_OPTIMUM)
    assert result.bound_rests_on == "./mock"


def test_a_maxsat_claim_that_a_board_refutes_is_no_bound():
    write_model(flawed_problem(), FLAWED_OPTIMUM + 1)
    for body in ("echo s OPTIMUM FOUND; cat model", SAYS_UNSAT):
        result = solved_by(body, "maxsat")
        assert (result.status, result.lower_bound) == ("bounded", 0)
        assert "wrong answer" in result.statistics["error"]


def interrupt_once_it_hangs(_progress):
    if Path("pids").exists():
        os.kill(os.getpid(), signal.SIGINT)


def test_ctrl_c_keeps_the_bound_and_leaves_no_process():
    result = solved_by(f"{ONCE_UNSAT}\n{HANGS}", on_progress=interrupt_once_it_hangs)
    assert (result.status, result.lower_bound, result.interrupted) == ("bounded", 1, True)
    assert survivors() == []


def test_a_maxsat_solver_that_is_stopped_hands_in_its_best_model():
    write_model(flawed_problem(), FLAWED_OPTIMUM)
    body = "trap 'echo s OPTIMUM FOUND; cat model; exit' TERM; touch pids; sleep 600 & wait"
    result = solved_by(body, "maxsat", on_progress=interrupt_once_it_hangs)
    assert (result.status, result.breaks, result.lower_bound) == ("bounded", FLAWED_OPTIMUM, 0)


def test_a_time_limit_is_kept():
    result = solved_by("exec sleep 600", time_limit=0.2)
    assert (result.status, result.failure, result.interrupted) == ("bounded", None, False)


@pytest.mark.parametrize(
    ("content", "mode", "words"),
    [
        (None, 0, "no such program"),
        (b"#!/bin/sh\n", 0o644, "not executable"),
        (b"echo no first line\n", 0o755, "does not run"),
        (b"#!/bin/sh\r\nexit\r\n", 0o755, r"its interpreter '/bin/sh\r'"),
        (b"#!/usr/bin/env no-such-language\n", 0o755, "no-such-language"),
    ],
)
def test_a_solver_that_cannot_be_started_is_refused_before_any_work(cli, content, mode, words):
    if content:
        Path("solver").write_bytes(content)
        Path("solver").chmod(mode)
    choice = ["--method", "sat", "--solver", "./solver"]
    done = cli("band", "board.json", "board.json", "--top", 1, *choice)
    assert (done.refused("./solver", words), done.out) == (True, "")
    assert cli("verify", "board.json", *choice).refused(words)
