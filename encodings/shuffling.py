"""Random orders of a CNF's variables and clauses, so that neither gives a solver a hint.

A stored map holds only the seed, so these orders must never change. They come from `RandomState`,
because that is the generator whose results numpy promises to keep.
"""

from collections.abc import Iterator

import numpy as np

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.errors import InputError
from e2exact.encodings.cnf import Cnf
from e2exact.encodings.formula import Formula

MAX_SEED = 2**31 - 1
_CLAUSES_AT_ONCE = 1 << 15


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"cannot shuffle by the seed {seed}", f"use 0 to {MAX_SEED}")


def with_shuffled_variables(cnf: Cnf, seed: int) -> Cnf:
    """Return the same CNF with other numbers for its variables. No literal changes its sign."""
    numbers = np.random.RandomState([seed, 0]).permutation(cnf.formula.variables) + 1
    # A negative literal indexes this from the end, and the padding 0 stays 0.
    renamed = np.concatenate([[0], numbers, -numbers[::-1]], dtype=np.int32)
    witnesses = [renamed[witness] for witness in cnf.witnesses]
    breaks = np.sort(renamed[cnf.breaks])
    return Cnf(cnf.problem, cnf.formula.renamed(renamed), breaks, witnesses, groups=[])


def shuffled_clauses(formula: Formula, seed: int) -> Iterator[Ints]:
    """Yield runs of whole clauses in a random order, each clause with its closing 0.

    Each clause is sorted by variable, since its own order would show the first numbering.
    """
    literals = np.concatenate([np.zeros(0, np.int32), *map(_closed, formula.matrices())])
    bounds = np.concatenate([[0], np.flatnonzero(literals == 0) + 1])
    order = np.random.RandomState([seed, 1]).permutation(len(bounds) - 1)
    for first in range(0, len(order), _CLAUSES_AT_ONCE):
        chosen = order[first : first + _CLAUSES_AT_ONCE]
        lengths = bounds[chosen + 1] - bounds[chosen]
        new_starts = np.cumsum(lengths) - lengths
        shifts = np.repeat(bounds[chosen] - new_starts, lengths)
        yield literals[np.arange(len(shifts)) + shifts]


def _closed(matrix: Ints) -> Ints:
    """Return the rows one after another, each sorted, without padding and with a closing 0."""
    by_variable = np.take_along_axis(matrix, np.abs(matrix).argsort(axis=1, kind="stable"), axis=1)
    rows = np.pad(by_variable, ((0, 0), (0, 1)))
    kept = rows != 0
    kept[:, -1] = True
    closed: Ints = rows[kept]
    return closed
