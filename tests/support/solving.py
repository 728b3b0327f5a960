"""Small boards, and a stand-in solver, for the tests of model files and proofs."""

import random

from pysat.formula import CNF
from pysat.solvers import Solver

from e2exact.board.problem import Problem
from e2exact.methods import METHODS
from support.problems import random_board

# The optimum of the whole of `flawed_board()`; test_verification.py checks it by brute force.
FLAWED_OPTIMUM = 3


def planted_board(seed=1):
    return random_board(random.Random(seed), 4, 3, 4)


def flawed_board(seed=1):
    """A full board that can be improved, but not to a perfect one."""
    return random_board(random.Random(seed), 4, 3, 4, noise=0.15, swaps=6)


def flawed_problem(seed=1, max_breaks=None):
    return Problem.refill(flawed_board(seed), range(12), max_breaks)


def model_of(path):
    """A model of the DIMACS file, or None."""
    with Solver(name="minisat22", bootstrap_with=CNF(from_file=str(path)).clauses) as solver:
        return solver.get_model() if solver.solve() else None


def competition_output(model):
    words = [*map(str, model), "0"]
    lines = (" ".join(["v", *words[i : i + 10]]) for i in range(0, len(words), 10))
    return "c a solver\ns SATISFIABLE\n" + "\n".join(lines) + "\nc done\n"


METHODS_WITH_BREAKS = [name for name, adapter in METHODS.items() if adapter.allows_breaks]
