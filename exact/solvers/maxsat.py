"""The method `maxsat`: RC2, which raises the lower bound core by core until a model appears."""

from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from e2exact.board.run import Method, Run
from e2exact.encodings.cnf import Encoding
from e2exact.encodings.maxsat import maxsat_model
from e2exact.solvers.backends import check_solver, is_outside, seeded_clauses, solver_name
from e2exact.solvers.outside_methods import solve_by_maxsat
from e2exact.solvers.relay import Relay, solve_in_child


def check(method: Method) -> None:
    check_solver(method.solver, incremental=True)
    Encoding(method.encoding or "seam")


def solve(run: Run) -> None:
    if is_outside(run.method.solver):
        solve_by_maxsat(run)
    else:
        solve_in_child(run, _minimise)


def _minimise(run: Relay) -> None:
    name = solver_name(run.method.solver or "cadical", incremental=True)
    encoding = run.method.encoding or "seam"
    model = maxsat_model(run.problem, encoding)
    formula = model.cnf.formula
    run.record(solver=name, encoding=encoding, variables=model.variables, clauses=formula.count())
    weighted = WCNF()
    weighted.nv = model.variables
    for variable in model.break_variables:
        weighted.append([-variable], weight=1)

    class Reporting(RC2):  # type: ignore[misc]
        def process_core(self) -> None:
            super().process_core()
            run.prove(self.cost)

    with Reporting(weighted, solver=name) as rc2:
        rc2.oracle.append_formula(seeded_clauses(formula, run.clock.limits.seed))
        run.announce("waiting for the MaxSAT solver")
        assignment = rc2.compute()
        if assignment is not None:
            run.offer(model.filling(assignment))
        elif rc2.oracle.get_status() is False:
            # None would also stand for an interrupt; this is a finished refutation.
            run.prove(run.problem.ceiling + 1)
