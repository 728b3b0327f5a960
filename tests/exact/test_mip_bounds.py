"""A MIP solver is believed only where its word is a proof."""

from ortools.linear_solver import pywraplp

import e2exact
from e2exact import Limits, Method, solve_problem, verify
from support.solving import FLAWED_OPTIMUM, flawed_board, flawed_problem


def test_the_value_of_an_unfinished_highs_is_no_bound(monkeypatch):
    """As later OR-Tools answers at a limit."""
    solve = pywraplp.Solver.Solve
    monkeypatch.setattr(pywraplp.Solver, "Solve", lambda *given: solve(*given) or given[0].FEASIBLE)
    result = solve_problem(flawed_problem(), method=Method("mip", "highs"))
    assert (result.status, result.breaks, result.lower_bound) == ("bounded", FLAWED_OPTIMUM, 0)
    parents = [flawed_board(), result.board]
    assert e2exact.recombine(parents, solver="highs").status == "bounded"
    assert verify(e2exact.recombine(parents, limits=Limits(time_limit=0))).valid


def test_cbc_is_believed_infeasible_only_without_a_time_limit(monkeypatch):
    solve, timed = pywraplp.Solver.Solve, []
    monkeypatch.setattr(pywraplp.Solver, "SetTimeLimit", lambda solver, _: timed.append(solver))
    monkeypatch.setattr(
        pywraplp.Solver, "Solve", lambda s, p: s.INFEASIBLE if s in timed else solve(s, p)
    )
    for budget, status in ((FLAWED_OPTIMUM, "optimal"), (FLAWED_OPTIMUM - 1, "infeasible")):
        problem, method = flawed_problem(max_breaks=budget), Method("mip", "cbc")
        assert solve_problem(problem, method=method, limits=Limits(time_limit=99)).status == status
