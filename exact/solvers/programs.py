"""Solves a linear program with one of the MIP solvers in OR-Tools. Call it in a child process."""

import math
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from ortools.linear_solver import linear_solver_pb2, pywraplp

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.encodings.linear import Program, Values
from e2exact.solvers.child import hearing_sigint
from e2exact.solvers.rounding import whole_bound

SOLVERS = ("scip", "highs", "cbc")


class Outcome(NamedTuple):
    """The best solution, if any, and a proven bound: one more than the seams if there is none.

    `relaxation` is that bound before it was rounded up.
    """

    values: Values | None
    lower_bound: int
    relaxation: float | None = None
    nodes: int = 0


def mip_solver(name: str | None) -> str:
    if name and name.lower() not in SOLVERS:
        raise InputError(f"unknown MIP solver {name!r}", "use scip, highs or cbc")
    return (name or "scip").lower()


def minimise(
    program: Program, name: str, clock: Clock, start: Values | None, *, enough: int | None = None
) -> Outcome:
    """SCIP begins from the solution `start`, and stops early at `enough` breaks or fewer.

    The others do neither: through this interface HiGHS crashes on a start, and CBC ignores it.
    """
    solver = pywraplp.Solver.CreateSolver(name.upper())
    if error := solver.LoadModelFromProto(_message(program)):
        raise SoundnessError(f"OR-Tools refused the model: {error}")
    variables = solver.variables()
    if name == "scip":
        if start is not None:
            solver.SetHint(variables, start.tolist())
        # SCIP adds small numbers to the shift, so it stays clear of the largest integer.
        settings = [f"randomization/randomseedshift = {clock.limits.seed % 2**30}"]
        if enough is not None:
            settings.append(f"limits/primal = {enough + 0.5}")
        solver.SetSolverSpecificParametersAsString("\n".join(settings))
    elif name == "highs":
        # HiGHS ignores the general parameter for the gap.
        solver.SetSolverSpecificParametersAsString(
            f"random_seed = {clock.limits.seed}\nmip_rel_gap = 0"
        )
    parameters = pywraplp.MPSolverParameters()
    parameters.SetDoubleParam(parameters.RELATIVE_MIP_GAP, 0)
    seconds = clock.remaining
    if seconds < 1e9:
        solver.SetTimeLimit(max(1, math.ceil(1000 * seconds)))
    with hearing_sigint() if name == "scip" else nullcontext():
        status = solver.Solve(parameters)
    if status == solver.INFEASIBLE and name == "cbc" and seconds < 1e9:
        # CBC also says so when its preprocessing runs out of time, so only a run that had no time
        # limit is believed. The parent ends that run if it takes too long.
        return minimise(program, name, Clock(replace(clock.limits, time_limit=None)), start)
    if status == solver.INFEASIBLE:
        return Outcome(None, len(program.breaks) + 1)
    if status not in (solver.OPTIMAL, solver.FEASIBLE):
        return Outcome(None, 0)
    values = np.array([variable.solution_value() for variable in variables])
    if not program.holds(values):
        return Outcome(None, 0)
    if name == "highs" and status != solver.OPTIMAL:
        # What OR-Tools gives as HiGHS's bound is the value of its best solution.
        return Outcome(values, 0)
    bound = solver.Objective().BestBound()
    relaxation = max(0.0, bound) if abs(bound) < 1e9 else None
    return Outcome(values, whole_bound(bound), relaxation, max(0, solver.nodes()))


def _message(program: Program) -> Any:
    message = linear_solver_pb2.MPModelProto()
    for _ in program.names:
        message.variable.add(lower_bound=0, upper_bound=1, is_integer=True)
    for variable in program.matches.values():
        message.variable[variable].is_integer = False
    for variable in program.breaks:
        message.variable[variable].objective_coefficient = 1
    for plus, minus, bound, equality in program.rows:
        message.constraint.add(
            var_index=plus + minus,
            coefficient=[1] * len(plus) + [-1] * len(minus),
            lower_bound=bound if equality else -math.inf,
            upper_bound=bound,
        )
    return message
