"""The SAT solvers of python-sat that the methods may use, and how a formula is put to one."""

import random
from collections.abc import Iterator

from pysat.solvers import Solver, SolverNames

from e2exact.board.runtime.errors import InputError
from e2exact.encodings.cnf import Cnf
from e2exact.encodings.formula import Formula, unpadded
from e2exact.solvers.outside import OutsideSolver, names_a_program

INCREMENTAL = (
    "cadical195",
    "cadical300",
    "cadical153",
    "glucose3",
    "glucose4",
    "glucose42",
    "maplechrono",
    "maplecm",
    "maplesat",
    "mergesat3",
    "minisat22",
)
# Kissat answers one question and ignores assumptions; Lingeling takes no conflict budget.
ONE_SHOT = ("kissat404", "lingeling")

_FAMILIES = {"cadical": "cadical195", "glucose": "glucose4", "minisat": "minisat22"}


def _built_in(name: str) -> str | None:
    wanted = _FAMILIES.get(name.lower(), name.lower())
    return next((n for n in INCREMENTAL + ONE_SHOT if wanted in getattr(SolverNames, n)), None)


def is_outside(name: str | None) -> bool:
    """Whether this names an outside program. A bare `cadical` is always the built-in one."""
    return name is not None and _built_in(name) is None and names_a_program(name)


def check_solver(name: str | None, *, incremental: bool = False) -> None:
    """Refuse an unknown or unsuitable solver, and a program that cannot be started."""
    if name and is_outside(name):
        OutsideSolver.find(name)
    else:
        solver_name(name or "cadical", incremental=incremental)


def solver_name(name: str, *, incremental: bool = False) -> str:
    """The full name of a solver, from its family or from any name that python-sat has for it."""
    found = _built_in(name)
    allowed = INCREMENTAL if incremental else INCREMENTAL + ONE_SHOT
    if found is None:
        raise InputError(
            f"unknown SAT solver {name!r}", f"use {', '.join(allowed)}, or the path of a program"
        )
    if found not in allowed:
        raise InputError(
            f"{name} is unsuitable for maxsat, which solves in steps under assumptions",
            f"use {', '.join(allowed)}",
        )
    return found


def seeded_clauses(formula: Formula, seed: int) -> Iterator[list[int]]:
    """The clauses in an order drawn from the seed, since few back ends take a seed themselves."""
    blocks = list(formula.blocks)
    if seed:
        random.Random(seed).shuffle(blocks)
    for block in blocks:
        for matrix in block.expand():
            yield from unpadded(matrix)


def loaded_solver(name: str, cnf: Cnf, seed: int, solver: Solver | None = None) -> Solver:
    """A new solver of this name, or the fresh `solver`, with the clauses added."""
    solver = solver or Solver(name=name)
    if name.startswith("cadical"):
        # Most budgets are refuted, and CaDiCaL's stable mode only helps to find a model.
        solver.configure({"seed": seed, "stabilize": int(not cnf.problem.max_breaks)})
    # The wrapper's own add_clause costs as much again.
    add_clause = solver.solver.add_clause
    for clause in seeded_clauses(cnf.formula, seed):
        add_clause(clause)
    return solver
