"""The method `cpsat`: OR-Tools' CP-SAT on the seam encoding, with its own at-most-one."""

import math
from functools import partial

import numpy as np
from ortools.sat.python import cp_model

from e2exact.board.run import Run
from e2exact.board.runtime.errors import SoundnessError
from e2exact.encodings.cnf import Cnf, Encoding, build_cnf
from e2exact.encodings.formula import Pairwise, unpadded
from e2exact.solvers.relay import Relay, solve_in_child
from e2exact.solvers.rounding import whole_bound


def solve(run: Run, seconds_alone: float = 3.0) -> None:
    solve_in_child(run, partial(_minimise, seconds_alone=seconds_alone))


def _minimise(run: Relay, seconds_alone: float) -> None:
    cnf = build_cnf(run.problem, Encoding("seam", at_most_one="pairwise"))
    model = _model(cnf)
    run.record(variables=cnf.formula.variables, constraints=len(model.proto.constraints))

    class Offers(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            true = np.flatnonzero(list(self.response_proto.solution)).tolist()
            run.offer(cnf.filling(cnf.formula.truth(true)))

    run.announce("waiting for the CP-SAT solver")
    # One worker is the fastest at short proofs, and repeats exactly. Many find better boards.
    threads = run.clock.threads
    turns = [(1, math.inf)] if threads == 1 else [(1, seconds_alone), (threads, math.inf)]
    for workers, seconds in turns:
        solver = _solver(workers, seconds, run.clock.limits.seed)
        # Cores raise the bound. With nothing to minimise, their search can run for minutes.
        solver.parameters.optimize_with_core = workers == 1 and len(cnf.breaks) > 0
        solver.best_bound_callback = lambda bound: run.prove(whole_bound(bound))
        status = solver.solve(model, Offers())
        if status == cp_model.INFEASIBLE:
            run.prove(run.problem.ceiling + 1)
        elif status == cp_model.OPTIMAL:
            run.prove(whole_bound(solver.best_objective_bound))
        elif status == cp_model.MODEL_INVALID:
            raise SoundnessError(f"CP-SAT refused the model: {model.validate()}")
        if run.settled:
            return


def _model(cnf: Cnf) -> cp_model.CpModel:
    """CP-SAT counts variables from 0 and negates v as −v − 1. Variable 0 stays unused."""
    model = cp_model.CpModel()
    model.new_constant(0)
    for _ in range(cnf.formula.variables):
        model.proto.variables.add().domain.extend((0, 1))
    constraints = model.proto.constraints
    for block in cnf.formula.blocks:
        if isinstance(block, Pairwise):
            constraints.add().at_most_one.literals.extend(block.literals.tolist())
            continue
        for matrix in block.expand():
            for clause in unpadded(matrix - (matrix < 0)):
                constraints.add().bool_or.literals.extend(clause)
    if len(cnf.breaks):
        model.proto.objective.vars.extend(cnf.breaks.tolist())
        model.proto.objective.coeffs.extend([1] * len(cnf.breaks))
    return model


def _solver(workers: int, seconds: float, seed: int) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    parameters = solver.parameters
    parameters.random_seed = seed
    parameters.max_time_in_seconds = seconds
    parameters.catch_sigint_signal = False
    parameters.num_workers = workers
    parameters.subsolvers.extend(["core", "no_lp", "quick_restart_no_lp"])
    # The linear relaxation is nearly worthless here.
    parameters.linearization_level = 0
    # These take longer than they save.
    parameters.cp_model_presolve = False
    parameters.cp_model_probing_level = 0
    parameters.symmetry_level = 0
    return solver
