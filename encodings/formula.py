"""A CNF kept as blocks of clauses, so that a huge one can be measured without being expanded.

A block is a matrix with one clause a row. Short rows are padded with 0.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from e2exact.board.puzzle import Ints

# `truth[literal]` says whether a literal holds; a negative literal indexes from the end.
Truth = NDArray[np.bool_]
Counts = NDArray[np.int64]

_ROWS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Rows:
    """Clauses that are held in memory."""

    matrix: Ints

    def count(self) -> int:
        return len(self.matrix)

    def occurrences(self) -> tuple[Ints, Counts | int]:
        """Literals, and how often each of them occurs."""
        return self.matrix.ravel(), 1

    def expand(self) -> Iterator[Ints]:
        yield self.matrix

    def holds(self, truth: Truth) -> bool:
        return bool(truth[self.matrix].any(axis=1).all())

    def renamed(self, literals: Ints) -> "Rows":
        return Rows(literals[self.matrix])


@dataclass(frozen=True)
class Pairwise:
    """The clause (¬a, ¬b) for every two of the literals."""

    literals: Ints

    def count(self) -> int:
        return len(self.literals) * (len(self.literals) - 1) // 2

    def occurrences(self) -> tuple[Ints, Counts | int]:
        return -self.literals, len(self.literals) - 1

    def expand(self) -> Iterator[Ints]:
        index = np.arange(len(self.literals))
        for part in _slices(len(index), len(index)):
            first, second = np.nonzero(index[part, None] < index)
            yield columns(-self.literals[part][first], -self.literals[second])

    def holds(self, truth: Truth) -> bool:
        return bool(truth[self.literals].sum() <= 1)

    def renamed(self, literals: Ints) -> "Pairwise":
        return Pairwise(literals[self.literals])


@dataclass(frozen=True)
class Conflicts:
    """The clause (¬a, ¬b, `unless`) for every near a and far b whose colours differ.

    `unless` may be 0.
    """

    near: Ints
    near_colours: Ints
    far: Ints
    far_colours: Ints
    unless: int

    def count(self) -> int:
        return int(_differing(self.near_colours, self.far_colours).sum())

    def occurrences(self) -> tuple[Ints, Counts | int]:
        near = _differing(self.near_colours, self.far_colours)
        far = _differing(self.far_colours, self.near_colours)
        literals = np.concatenate([-self.near, -self.far, [self.unless]], dtype=np.int32)
        return literals, np.concatenate([near, far, [near.sum()]])

    def expand(self) -> Iterator[Ints]:
        excuse = [self.unless] if self.unless else []
        for part in _slices(len(self.near), len(self.far)):
            first, second = np.nonzero(self.near_colours[part, None] != self.far_colours)
            yield columns(-self.near[part][first], -self.far[second], *excuse)

    def holds(self, truth: Truth) -> bool:
        near, far = self.near_colours[truth[self.near]], self.far_colours[truth[self.far]]
        return bool(truth[self.unless] or not _differing(near, far).any())

    def renamed(self, literals: Ints) -> "Conflicts":
        unless = int(literals[self.unless])
        return replace(self, near=literals[self.near], far=literals[self.far], unless=unless)


Block = Rows | Pairwise | Conflicts


class Formula:
    """Variables are numbered from 1, in the order in which they are asked for."""

    def __init__(self) -> None:
        self.variables = 0
        self.blocks: list[Block] = []

    def new(self, count: int) -> Ints:
        self.variables += count
        return np.arange(self.variables - count + 1, self.variables + 1, dtype=np.int32)

    def add(self, matrix: Ints) -> None:
        """Add each row as a clause."""
        if len(matrix):
            self.blocks.append(Rows(matrix))

    def add_each(self, *literals: ArrayLike) -> None:
        """Add a clause for each position of these arrays; a single literal is in all of them."""
        self.add(columns(*literals))

    def add_clause(self, literals: Sequence[int] | Ints) -> None:
        if len(literals):
            self.add(np.array([literals], np.int32))
        else:
            # Not every solver reads an empty clause.
            (false,) = self.new(1)
            self.add_each([false, -false])

    def count(self) -> int:
        return sum(block.count() for block in self.blocks)

    def matrices(self) -> Iterator[Ints]:
        for block in self.blocks:
            yield from block.expand()

    def clauses(self) -> Iterator[list[int]]:
        for matrix in self.matrices():
            yield from unpadded(matrix)

    def holds(self, truth: Truth) -> bool:
        return all(block.holds(truth) for block in self.blocks)

    def renamed(self, literals: Ints) -> "Formula":
        """Return a copy that has `literals[l]` wherever this one has the literal l."""
        copy = Formula()
        copy.variables = self.variables
        copy.blocks = [block.renamed(literals) for block in self.blocks]
        return copy

    def truth(self, model: Sequence[int] | Ints) -> Truth:
        """The table for a solver's model. A variable that it leaves out is false."""
        literals = np.asarray(model, np.int64)
        values = np.zeros(self.variables + 1, np.bool_)
        values[literals[(literals > 0) & (literals <= self.variables)]] = True
        return np.concatenate([values, ~values[:0:-1]])


def columns(*literals: ArrayLike) -> Ints:
    """The matrix with these columns. Single literals are repeated."""
    arrays = [np.asarray(column, np.int32) for column in literals]
    height = next((len(array) for array in arrays if array.ndim), 1)
    matrix = np.empty((height, len(arrays)), np.int32)
    for index, array in enumerate(arrays):
        matrix[:, index] = array
    return matrix


def grouped(literals: Ints, keys: Ints, key_count: int) -> Ints:
    """The padded matrix whose row k has the literals with key k."""
    order = np.argsort(keys, kind="stable")
    sizes = np.bincount(keys, minlength=key_count)
    matrix = np.zeros((key_count, sizes.max(initial=0)), np.int32)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = literals[order]
    return matrix


def unpadded(matrix: Ints) -> list[list[int]]:
    rows: list[list[int]] = matrix.tolist()
    return rows if matrix.all() else [list(filter(None, row)) for row in rows]


def _slices(length: int, partners: int) -> Iterator[slice]:
    step = max(1, _ROWS_AT_ONCE // max(1, partners))
    return (slice(start, start + step) for start in range(0, length, step))


def _differing(colours: Ints, others: Ints) -> Counts:
    """For each of `colours`, how many of `others` are another colour."""
    equal = np.bincount(others, minlength=colours.max(initial=0) + 1)
    return len(others) - equal[colours].astype(np.int64)
