import multiprocessing
import os
import random
import signal
from dataclasses import replace

import pytest

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.methods import run_method, solve_problem
from e2exact.solvers.backends import INCREMENTAL, ONE_SHOT
from e2exact.solvers.child import listen
from e2exact.solvers.rounding import whole_bound
from support import brute_force
from support.problems import random_board, random_problem
from support.solving import FLAWED_OPTIMUM, flawed_problem

SOLVER_METHODS = ("sat", "maxsat", "mip", "cpsat")
VARIANTS = [
    *(Method("sat", solver) for solver in INCREMENTAL + ONE_SHOT),
    *(Method("maxsat", solver) for solver in INCREMENTAL),
    *(Method("mip", solver) for solver in ("scip", "highs", "cbc")),
    *(Method(name, encoding=e) for name in ("sat", "maxsat") for e in ("direct", "heule")),
]


def too_hard():
    """A full board that no method will settle."""
    board = random_board(random.Random(0), 8, 8, 6, noise=0.3)
    return Problem.refill(board, range(64))


@pytest.mark.parametrize("method", SOLVER_METHODS)
@pytest.mark.parametrize("seed", range(12))
def test_the_optimum_is_that_of_brute_force(method, seed):
    problem = random_problem(seed, max_cells=6)
    optimum = brute_force.optimum(problem)
    result = solve_problem(problem, method=method)
    assert (result.status, result.breaks) == ("optimal", optimum)
    at = solve_problem(replace(problem, max_breaks=optimum), method=method)
    assert (at.status, at.breaks) == ("optimal", optimum)
    if optimum:
        below = solve_problem(replace(problem, max_breaks=optimum - 1), method=method)
        assert (below.status, below.lower_bound) == ("infeasible", optimum)


@pytest.mark.parametrize("method", VARIANTS, ids=lambda m: f"{m.name}-{m.solver or m.encoding}")
def test_every_back_end_and_encoding_agrees(method):
    problem = flawed_problem()
    optimum = brute_force.optimum(problem)
    assert 0 < optimum < problem.breaks_before
    result = solve_problem(problem, method=method, limits=Limits(seed=2**31 - 1))
    assert (result.status, result.breaks) == ("optimal", optimum)
    below = replace(problem, max_breaks=optimum - 1)
    assert solve_problem(below, method=method).status == "infeasible"


@pytest.mark.parametrize("method", SOLVER_METHODS)
def test_a_whole_puzzle_is_solved(method):
    puzzle = random_board(random.Random(5), 4, 4, 6, clues=1).puzzle
    board = Board.empty(puzzle).with_placements(
        *zip(*[(c.cell, c.placement) for c in puzzle.clues], strict=True)
    )
    result = solve_problem(Problem.refill(board, range(16), 0), method=method)
    assert (result.status, result.score) == ("optimal", 24)


@pytest.mark.parametrize("method", SOLVER_METHODS)
def test_a_run_can_end_at_the_first_better_board(method):
    result = run_method(flawed_problem(), method, Clock(), stop_when_improved=True)
    assert result.improved
    assert result.lower_bound <= FLAWED_OPTIMUM


@pytest.mark.parametrize("method", SOLVER_METHODS)
def test_the_same_seed_gives_the_same_board(method):
    problem = Problem.refill(Board.empty(random_board(random.Random(2), 3, 3, 2).puzzle), range(9))
    limits = Limits(seed=7, threads=1)
    first, second = (solve_problem(problem, method=method, limits=limits) for _ in range(2))
    assert first.board == second.board


@pytest.mark.parametrize(
    "method",
    [*SOLVER_METHODS, Method("sat", "kissat"), Method("mip", "cbc"), Method("mip", "highs")],
    ids=str,
)
def test_a_time_limit_gives_bounds_and_leaves_no_process(method):
    before = set(multiprocessing.active_children())
    result = solve_problem(too_hard(), method=method, limits=Limits(time_limit=0.3))
    assert (result.status, result.interrupted) == ("bounded", False)
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize("method", SOLVER_METHODS)
def test_ctrl_c_gives_bounds_and_the_method_still_works(method):
    reports = []

    def press_ctrl_c(progress):
        reports.append(progress)
        if len(reports) == 8:
            os.kill(os.getpid(), signal.SIGINT)

    result = solve_problem(too_hard(), method=method, limits=Limits(on_progress=press_ctrl_c))
    assert (result.status, result.interrupted) == ("bounded", True)
    assert solve_problem(random_problem(1), method=method).status == "optimal"


@pytest.mark.parametrize("method", SOLVER_METHODS)
def test_an_empty_region_has_a_board_from_the_start(method):
    problem = Problem.refill(Board.empty(too_hard().puzzle), range(64))
    clock = Clock(Limits(on_progress=lambda progress: progress.score and clock.interrupt()))
    assert run_method(problem, method, clock).status == "bounded"


def test_cpsat_hands_over_to_several_workers():
    result = run_method(flawed_problem(), "cpsat", Clock(Limits(threads=2)), seconds_alone=0)
    assert (result.status, result.breaks) == ("optimal", FLAWED_OPTIMUM)


def test_cpsat_refutes_a_budget_of_0_on_one_thread():
    problem = replace(random_problem(2, max_cells=6), max_breaks=0)
    limits = Limits(threads=1, time_limit=60)
    assert solve_problem(problem, method="cpsat", limits=limits).status == "infeasible"


def test_mip_reports_its_gap_at_a_limit():
    result = solve_problem(too_hard(), method="mip", limits=Limits(time_limit=0.2))
    assert result.statistics["gap"] == result.breaks - result.lower_bound > 0


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (Method("sat", "nonesuch"), "unknown SAT solver"),
        (Method("sat", "scip"), "unknown SAT solver"),
        (Method("maxsat", "kissat"), "unsuitable"),
        (Method("mip", "cadical"), "unknown MIP solver"),
        (Method("sat", encoding="log"), "unknown encoding"),
    ],
)
def test_a_bad_choice_is_refused(method, words):
    with pytest.raises(InputError, match=words):
        solve_problem(flawed_problem(), method=method)


def test_a_bound_is_rounded_up_with_a_tolerance():
    bounds = (-3.0, 0.2, 3.00001, 3.99999, 4.1, float("inf"), float("nan"), -1e20)
    assert [whole_bound(bound) for bound in bounds] == [0, 1, 3, 4, 5, 0, 0, 0]


def die(send):
    os.kill(os.getpid(), signal.SIGKILL)


def refuse(send):
    raise InputError("too large")


def test_a_child_that_fails_proves_nothing():
    with pytest.raises(InputError, match="died"):
        listen(die, (), Clock(), lambda _: False)
    with pytest.raises(InputError, match="too large"):
        listen(refuse, (), Clock(), lambda _: False)


def test_a_worker_of_a_pool_can_solve(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert solve_problem(flawed_problem(), method="sat").status == "optimal"
    assert multiprocessing.current_process().daemon
