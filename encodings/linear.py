"""The MIP model: binary placements, assignment rows, and a break variable for each seam.

Write near(c) for the sum of the placements that show colour c on one side of a seam, and far(c) for
the other side. Each colour has a continuous match(c) ≤ near(c), far(c), and break = 1 − Σ match(c).
Asking only near(c) − far(c) ≤ break is the same on whole numbers, but its relaxation charges the
largest difference where this one charges their sum, and SCIP is several times slower on it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import RIM, Ints, opposite
from e2exact.encodings.breakable import check_model_size, option_index, seams_of, shown
from e2exact.encodings.formula import grouped, unpadded

Values = NDArray[np.float64]
# For each colour, the variables of the placements that show it on some side.
Sums = dict[int, list[int]]

_TOLERANCE = 1e-4


class LinearRow(NamedTuple):
    """Σ plus − Σ minus ≤ bound, or = bound."""

    plus: list[int]
    minus: list[int]
    bound: int
    equality: bool


@dataclass(eq=False)
class Program:
    """Minimise the sum of `breaks`. Variables are indexes into `names`, and lie between 0 and 1.

    `matches` maps (the break variable of a seam, colour) to the continuous variables. All other
    variables are binary.
    """

    names: list[str] = field(default_factory=list)
    rows: list[LinearRow] = field(default_factory=list)
    breaks: list[int] = field(default_factory=list)
    matches: dict[tuple[int, int], int] = field(default_factory=dict)

    def new(self, name: str) -> int:
        self.names.append(name)
        return len(self.names) - 1

    def new_break(self, seam: str) -> int:
        self.breaks.append(self.new(f"b_{seam}"))
        return self.breaks[-1]

    def add_matched_seam(self, seam: str, near: Sums, far: Sums) -> None:
        total = [self.new_break(seam)]
        for colour in sorted(near.keys() & far.keys()):
            match = self.matches[total[0], colour] = self.new(f"m_{seam}_{colour}")
            total.append(match)
            self.rows += [
                LinearRow([match], side[colour], 0, equality=False) for side in (near, far)
            ]
        self.rows.append(LinearRow(total, [], 1, equality=True))

    def solution(self, chosen: Iterable[int], seams: Iterable[tuple[int, int]]) -> Values:
        """The values for these placement variables, given the two colours at each seam."""
        values = np.zeros(len(self.names))
        values[list(chosen)] = 1
        for broken, (near, far) in zip(self.breaks, seams, strict=True):
            if near != far or near == RIM:
                values[broken] = 1
            elif (broken, near) in self.matches:
                values[self.matches[broken, near]] = 1
        return values

    def holds(self, values: Values) -> bool:
        """Whether the values satisfy every row, and the binary ones are 0 or 1."""
        binary = np.delete(values, list(self.matches.values()))
        if (np.minimum(abs(binary), abs(binary - 1)) > _TOLERANCE).any():
            return False
        excesses = (
            (values[row.plus].sum() - values[row.minus].sum() - row.bound, row.equality)
            for row in self.rows
        )
        return all((abs(excess) if equal else excess) <= _TOLERANCE for excess, equal in excesses)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A problem's program. `placed[i][k]` gives the i-th free cell its k-th option."""

    problem: Problem
    program: Program
    placed: list[Ints]

    def filling(self, values: Values) -> tuple[int, ...]:
        return tuple(
            int(options[values[variables].argmax()])
            for options, variables in zip(self.problem.options, self.placed, strict=True)
        )

    def values(self, filling: Sequence[int]) -> Values:
        """The solution that stands for a filling."""
        problem = self.problem
        looks = problem.puzzle.sides[list(filling)].tolist()
        chosen = (self.placed[i][option_index(problem, i, p)] for i, p in enumerate(filling))
        colours = (
            (looks[near][side], frozen if far == NONE else looks[far][opposite(side)])
            for near, side, far, frozen in seams_of(problem)
        )
        return self.program.solution(chosen, colours)


def linear_model(problem: Problem) -> LinearModel:
    """The program, with a row for the problem's budget if it has one.

    `x_C_P_R` puts piece P (from 1) in cell C with rotation R. `b_C_S` is a break on side S of
    cell C, and `m_C_S_K` a match in colour K there.
    """
    check_model_size(problem)
    program, placed = Program(), []
    rows = program.rows
    for cell, options in zip(problem.cells, problem.options, strict=True):
        variables = [program.new(placement_name(cell, p)) for p in options.tolist()]
        placed.append(np.array(variables, np.int32))
        rows.append(LinearRow(variables, [], 1, equality=True))
        if (ruled_out := placed[-1][~problem.constraints.allow(cell, options)]).size:
            rows.append(LinearRow(ruled_out.tolist(), [], 0, equality=True))
    if placed:
        uses = _sums(np.concatenate(placed), np.concatenate(problem.options) // 4)
        rows += [
            LinearRow(uses.get(piece, []), [], 1, problem.exact_pool) for piece in problem.pool
        ]
    for index, side, other, frozen in seams_of(problem):
        seam = f"{problem.cells[index]}_{'nesw'[side]}"
        near = _sums(placed[index], shown(problem, index, side))
        if other == NONE:
            rows.append(
                LinearRow([program.new_break(seam), *near.get(frozen, [])], [], 1, equality=True)
            )
            continue
        far = _sums(placed[other], shown(problem, other, opposite(side)))
        program.add_matched_seam(seam, near, far)
    if problem.max_breaks is not None and program.breaks:
        budget = problem.max_breaks if problem.target is None else -1
        rows.append(LinearRow(program.breaks, [], budget, equality=False))
    return LinearModel(problem, program, placed)


def placement_name(cell: int, placement: int) -> str:
    return f"x_{cell}_{placement // 4 + 1}_{placement % 4}"


def _sums(variables: Ints, keys: Ints) -> Sums:
    """The variables of each key that has some."""
    # Shifted by one, since 0 is the padding.
    rows = unpadded(grouped(variables + 1, keys, int(keys.max(initial=-1)) + 1))
    return {key: [variable - 1 for variable in row] for key, row in enumerate(rows) if row}
