"""The method `mip`: branch and bound on the linear model, from the board as it stands.

The objective is a whole number, so the solver stops as soon as its bound passes one break fewer
than the best board has.
"""

from e2exact.board.run import Method, Run
from e2exact.encodings.linear import LinearModel, linear_model
from e2exact.solvers.programs import minimise, mip_solver
from e2exact.solvers.relay import Relay, solve_in_child


def check(method: Method) -> None:
    mip_solver(method.solver)


def solve(run: Run) -> None:
    solve_in_child(run, _minimise, grace_period=True)
    if run.board:
        run.statistics["gap"] = run.upper_bound - run.lower_bound


def _minimise(run: Relay) -> None:
    name, model = mip_solver(run.method.solver), linear_model(run.problem)
    run.record(solver=name, variables=len(model.program.names), rows=len(model.program.rows))
    run.announce("waiting for the MIP solver")
    before = run.upper_bound
    if run.board and name == "scip":
        # The solver tells nothing until it stops, and a better board may be all that is wanted.
        _branch(run, model, name, enough=before - 1)
        if run.upper_bound == before:
            return
    if not run.clock.expired:
        _branch(run, model, name)


def _branch(run: Relay, model: LinearModel, name: str, enough: int | None = None) -> None:
    start = model.values(run.problem.filling_of(run.board)) if run.board else None
    outcome = minimise(model.program, name, run.clock, start, enough=enough)
    run.record(relaxation=outcome.relaxation, nodes=outcome.nodes)
    # The bound goes first, since a better board may end the run.
    run.prove(outcome.lower_bound)
    if outcome.values is not None:
        run.offer(model.filling(outcome.values))
