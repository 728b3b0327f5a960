"""Spread a budget of breaks evenly round a cyclic order of the cells.

Charge each seam to one of its free cells, and give the cells weights w ≥ 0 that sum to W > 0.
If a filling has at most K breaks, start just after the cell where the running sum of
(breaks charged − K·w/W) peaks. From there every cyclic prefix is charged at most
floor(K·w(prefix)/W) breaks: the cycle lemma. So one search from each start, with these limits,
finds the filling. Any choice of cells is sound. A seam whose two colours are known within a prefix
is charged to that prefix, whichever was chosen; `charges.py` makes a choice, and gains from it.

A start of weight 0 can be left out: its cell is charged nothing, so the next start also works.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.documents import Document, integers
from e2exact.board.runtime.errors import InputError


@dataclass(frozen=True)
class Plan:
    """A cyclic order of the free cells (indices into `problem.cells`), and a weight for each."""

    order: tuple[int, ...]
    weights: tuple[int, ...]

    def __post_init__(self) -> None:
        if sorted(self.order) != list(range(len(self.weights))):
            raise InputError("a plan must list each free cell once, with a weight")
        if min(self.weights) < 0 or not 0 < sum(self.weights) < 2**40:
            raise InputError("a plan's weights must not be negative, nor all zero")

    def starts(self, budget: int) -> list[int]:
        """Return the positions in the order from which to search."""
        if budget == 0:
            return [0]
        return [position for position, weight in enumerate(self.weights) if weight]

    def from_start(self, start: int, budget: int) -> tuple[Ints, Ints]:
        """Return the order from this start, and the limit on the breaks seen after each cell."""
        order, weights = self.order, self.weights
        prefixes = np.cumsum(weights[start:] + weights[:start])
        limits = budget * prefixes // prefixes[-1]
        return np.array(order[start:] + order[:start], np.int32), limits.astype(np.int32)

    def to_json(self, problem: Problem) -> Document:
        return {"order": [problem.cells[i] for i in self.order], "weights": list(self.weights)}

    @classmethod
    def from_json(cls, document: Document, problem: Problem) -> "Plan":
        cells = integers(document["order"])
        if len(cells) != len(problem.cells):
            raise InputError("a plan must list each free cell once, with a weight")
        return cls(tuple(map(problem.cells.index, cells)), integers(document["weights"]))


def into_parts(shares: NDArray[np.float64], parts: int, phase: float) -> tuple[int, ...]:
    """Return weights that cut the cycle into `parts` of equal share.

    Each part has one unit of weight, in the cell where it begins. With m·K + 1 parts the limits are
    nearly as tight as with the shares themselves, and there are far fewer starts. `phase`, from
    0 to 1, moves all the cuts.
    """
    ends = np.cumsum(shares) / shares.sum()
    cuts = np.searchsorted(ends, (np.arange(parts) + phase) / parts, side="right")
    return tuple(np.bincount(cuts % len(shares), minlength=len(shares)).tolist())
