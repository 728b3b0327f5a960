"""A perfect filling as an exact cover with colours (Knuth, TAOCP 7.2.2.1).

The items are the free cells, the pieces of the pool, and the seams between free cells. Each cell
is covered once, and so is each piece unless some are spare. An option is a placement that matches
the frozen neighbours: it covers its cell and its piece, and gives each of its seams a colour.
Every rotation of a symmetric piece is an option, so there are as many covers as `count` finds.
"""

import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import EAST, SOUTH, Ints, opposite
from e2exact.board.runtime.errors import InputError

# DLX2 reads a colour as one character. The first 26 are those of a viewer link.
_COLOURS = (
    string.ascii_letters + string.digits + string.punctuation.replace(":", "").replace("|", "")
)


@dataclass(frozen=True)
class ExactCover:
    """Items are numbered as in `names`, and the first `primary` of them must be covered."""

    problem: Problem

    @cached_property
    def _seams(self) -> dict[tuple[int, int], int]:
        """The item of each (index of a free cell, side) that is the east or south of a seam."""
        problem = self.problem
        pairs = [
            (i, s) for i, s in np.argwhere(problem.links != NONE).tolist() if s in (EAST, SOUTH)
        ]
        return {pair: item for item, pair in enumerate(pairs, len(problem.cells + problem.pool))}

    @cached_property
    def names(self) -> list[str]:
        cells = self.problem.cells
        return [
            *(f"c{cell}" for cell in cells),
            *(f"p{piece + 1}" for piece in self.problem.pool),
            *(f"{'e' if side == EAST else 's'}{cells[index]}" for index, side in self._seams),
        ]

    @property
    def primary(self) -> int:
        return len(self.problem.cells) * (2 if self.problem.exact_pool else 1)

    def options(self, index: int) -> tuple[Ints, Ints, Ints]:
        """A free cell's placements, and for each a row of items and one of colours; 0 is none."""
        problem, placements = self.problem, self.problem.matching(index)
        links = problem.links[index].tolist()
        sides = [side for side in range(4) if links[side] != NONE]
        seams = [self._seams.get((index, s)) or self._seams[links[s], opposite(s)] for s in sides]
        items = np.tile(np.array([index, 0, *seams], np.int32), (len(placements), 1))
        items[:, 1] = len(problem.cells) + np.searchsorted(problem.pool, placements // 4)
        colours = np.zeros_like(items)
        colours[:, 2:] = problem.puzzle.sides[placements][:, sides]
        return placements, items, colours

    def item_line(self) -> str:
        """In the format of DLX2. One more item a cell has the rotation as its colour."""
        if self.problem.puzzle.sides.max() >= len(_COLOURS):
            raise InputError(f"a .dlx file holds colours up to {len(_COLOURS) - 1}; write .cnf")
        if not self.problem.cells:
            raise InputError("a .dlx file needs a free cell; name a larger region")
        secondary = [*self.names[self.primary :], *(f"r{cell}" for cell in self.problem.cells)]
        return " ".join([*self.names[: self.primary], "|", *secondary]) + "\n"

    def option_lines(self, index: int) -> Iterator[str]:
        cell, names = self.problem.cells[index], self.names
        for placement, items, colours in zip(
            *(a.tolist() for a in self.options(index)), strict=True
        ):
            seams = [f"{names[i]}:{_COLOURS[c]}" for i, c in zip(items, colours, strict=True) if c]
            yield " ".join([f"c{cell}", names[items[1]], f"r{cell}:{placement % 4}", *seams]) + "\n"

    def text_size(self) -> tuple[int, int]:
        """The number of options, and the bytes of their lines, without writing these."""
        lengths, options, size = np.array(list(map(len, self.names))), 0, 0
        for index in range(len(self.problem.cells)):
            _, items, colours = self.options(index)
            options += len(items)
            size += (lengths[items] + 1 + 2 * (colours > 0)).sum() + len(items) * (
                lengths[index] + 3
            )
        return options, int(size)
