"""The method `sat`: raise the budget of breaks until its CNF has a model.

Each refuted budget is a lower bound, and the first model is optimal. A short descent comes first,
so that a run which meets its limit has a decent board to show.
"""

from dataclasses import replace

from pysat.card import ITotalizer

from e2exact.board.run import Method, Run
from e2exact.board.runtime.wording import aim_of_budget
from e2exact.encodings.cnf import Encoding, build_cnf
from e2exact.solvers.backends import (
    INCREMENTAL,
    check_solver,
    is_outside,
    loaded_solver,
    solver_name,
)
from e2exact.solvers.outside_methods import solve_by_sat
from e2exact.solvers.relay import Relay, solve_in_child

_DESCENT_CONFLICTS = 500
_DESCENT_STEPS = 20


def check(method: Method) -> None:
    check_solver(method.solver)
    Encoding(method.encoding or "seam")


def solve(run: Run) -> None:
    if is_outside(run.method.solver):
        solve_by_sat(run)
    else:
        solve_in_child(run, _climb)


def _climb(run: Relay) -> None:
    name = solver_name(run.method.solver or "cadical")
    encoding = run.method.encoding or "seam"
    run.record(solver=name, encoding=encoding)
    if run.board and run.upper_bound > 1 and name in INCREMENTAL:
        _descend(run, name, encoding)
    while not run.settled:
        budget = run.lower_bound
        run.announce(f"SAT solver {aim_of_budget(budget)}")
        cnf = build_cnf(replace(run.problem, max_breaks=budget), encoding)
        run.record(variables=cnf.formula.variables, clauses=cnf.formula.count())
        with loaded_solver(name, cnf, run.clock.limits.seed) as solver:
            answer = solver.solve()
            if answer is False:
                run.prove(budget + 1)
            else:
                run.offer(cnf.filling(cnf.formula.truth(solver.get_model())))


def _descend(run: Relay, name: str, encoding: str) -> None:
    """Offer better and better fillings, for as long as they come cheaply. Proves nothing."""
    cnf = build_cnf(replace(run.problem, max_breaks=None), encoding)
    breaks = cnf.breaks.tolist()
    run.announce("SAT solver looking for a better board")
    with loaded_solver(name, cnf, run.clock.limits.seed) as solver:
        solver.set_phases([-variable for variable in breaks])
        with ITotalizer(breaks, ubound=run.upper_bound, top_id=cnf.formula.variables) as counter:
            solver.append_formula(counter.cnf.clauses)
            for _ in range(_DESCENT_STEPS):
                solver.conf_budget(_DESCENT_CONFLICTS)
                if run.settled or not solver.solve_limited([-counter.rhs[run.upper_bound - 1]]):
                    return
                run.offer(cnf.filling(cnf.formula.truth(solver.get_model())))
