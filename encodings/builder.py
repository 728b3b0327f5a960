"""What the three CNF encodings share: break variables, colour variables and the assignment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import MAX_COLOUR, OUTSIDE, Ints, Piece, canonical, opposite
from e2exact.encodings.breakable import Seam, seams_of, shown
from e2exact.encodings.cardinality import AtMostOne, pairwise, sequential
from e2exact.encodings.formula import Formula, grouped

_MOST_PAIRWISE_COLOURS = 32


class Palette(NamedTuple):
    """The `colours` that a side can show. `variables[colour]` is 0 for any other."""

    colours: Ints
    variables: Ints


@dataclass
class CnfBuilder:
    """A CNF in the making. `groups` names the ranges of variables, for the file's header."""

    problem: Problem
    at_most_one: AtMostOne

    def __post_init__(self) -> None:
        self.formula = Formula()
        self.seams = seams_of(self.problem)
        self.groups: list[tuple[str, int]] = []
        self.breaks = np.zeros(0, np.int32)

    @property
    def perfect(self) -> bool:
        return self.problem.max_breaks == 0

    def end_group(self, meaning: str) -> None:
        """Name the variables made since the last call."""
        if self.formula.variables > (self.groups[-1][1] if self.groups else 0):
            self.groups.append((meaning, self.formula.variables))

    def new_placements(self) -> list[Ints]:
        """For each free cell, a variable for each of its options."""
        variables = [self.formula.new(len(options)) for options in self.problem.options]
        self.end_group("placements that fit, by cell, piece and rotation")
        return variables

    def new_breaks(self) -> list[tuple[Seam, int]]:
        """Each seam with its break variable, or with 0 where no break is allowed."""
        if self.perfect:
            return [(seam, 0) for seam in self.seams]
        self.breaks = self.formula.new(len(self.seams))
        self.end_group("breaks, by seam")
        return list(zip(self.seams, self.breaks.tolist(), strict=True))

    def new_colours(self) -> list[dict[int, Palette]]:
        """For each free cell, a palette for each side that is not on the rim.

        A palette has exactly one colour, and the two at a seam differ exactly if it is a break.
        Where no break is allowed they are one and the same.
        """
        problem, formula = self.problem, self.formula
        seams = self.new_breaks()
        palettes: list[dict[int, Palette]] = [{} for _ in problem.cells]
        distinct = []
        inward = problem.puzzle.neighbours[list(problem.cells)] != OUTSIDE
        for index, side in np.argwhere(inward).tolist():
            far = int(problem.links[index, side]) if self.perfect else NONE
            if far != NONE and far < index:
                palettes[index][side] = palettes[far][opposite(side)]
                continue
            colours = np.unique(shown(problem, index, side))
            if far != NONE:
                colours = np.union1d(colours, shown(problem, far, opposite(side)))
            palettes[index][side] = palette = Palette(colours, np.zeros(MAX_COLOUR + 1, np.int32))
            palette.variables[colours] = formula.new(len(colours))
            distinct.append(palette.variables[colours])
        self.end_group("colours, by cell, side and colour")
        for variables in distinct:
            few = len(variables) <= _MOST_PAIRWISE_COLOURS
            (pairwise if few else sequential)(formula, variables)
            formula.add_clause(variables)
        for seam, broken in seams:
            near = palettes[seam.near][seam.side]
            if seam.far == NONE:
                self._face_frozen(int(near.variables[seam.colour]), broken)
            elif broken:
                self._face_free(near, palettes[seam.far][opposite(seam.side)], broken)
        return palettes

    def _face_frozen(self, matching: int, broken: int) -> None:
        self.formula.add_clause([literal for literal in (matching, broken) if literal])
        if matching and broken:
            self.formula.add_clause([-matching, -broken])

    def _face_free(self, near: Palette, far: Palette, broken: int) -> None:
        for one, other in ((near, far), (far, near)):
            self.formula.add_each(-one.variables[one.colours], other.variables[one.colours], broken)
        # A match is never called a break. Refutations are shorter for it.
        shared = np.intersect1d(near.colours, far.colours)
        self.formula.add_each(-near.variables[shared], -far.variables[shared], -broken)

    def use_pieces(
        self, variables: Sequence[Ints], pieces: Sequence[Ints], *, at_most_once: bool = True
    ) -> None:
        """Each piece at most once, and at least once if the pool is exact.

        `variables[i][k]` puts `pieces[i][k]` in the i-th free cell.
        """
        if not variables:
            return
        uses = grouped(np.concatenate(variables), np.concatenate(pieces), self.problem.puzzle.size)
        for row in uses[list(self.problem.pool)]:
            if self.problem.exact_pool:
                self.formula.add_clause(row[row != 0])
            if at_most_once:
                self.at_most_one(self.formula, row[row != 0])

    def separate_identical(self, variables: Sequence[Ints], pieces: Sequence[Ints]) -> None:
        """Identical pieces do not share a cell. Other pieces cannot: their colours would clash."""
        by_look: dict[Piece, list[int]] = defaultdict(list)
        for piece in self.problem.pool:
            by_look[canonical(self.problem.puzzle.pieces[piece])].append(piece)
        twins = [np.array(group) for group in by_look.values() if len(group) > 1]
        for in_cell, fitting in zip(variables, pieces, strict=True):
            known = set(fitting.tolist()) if twins else set()
            for group in twins:
                if group[0] in known:
                    self.at_most_one(self.formula, in_cell[fitting.searchsorted(group)])
