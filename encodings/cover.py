"""A perfect filling as an exact cover with colours (Knuth, TAOCP 7.2.2.1).

Each free cell is covered once, and so is each piece unless some are spare. An option is a placement
that matches the frozen neighbours: it covers its cell and its piece, and colours its free seams.
Every rotation of a symmetric piece is an option, so there are as many covers as `count` finds.
"""

import string
from typing import NamedTuple

from e2exact.board.problem import NONE, Problem
from e2exact.board.runtime.errors import InputError

# DLX2 reads a colour as one character. The first 26 are those of a viewer link.
_COLOURS = string.ascii_letters + string.digits + "!#$%&()*+,-./;<=>?@[]^_{}~"


class ExactCover(NamedTuple):
    """An option is a cell, a placement, and the colours of its seams by their names."""

    primary: list[str]
    secondary: list[str]
    options: list[tuple[int, int, dict[str, int]]]

    def dlx_lines(self, cells: tuple[int, ...]) -> list[str]:
        """The input of Knuth's DLX2, with one more item a cell to show an option's rotation."""
        if not cells or any(
            max(own.values(), default=0) >= len(_COLOURS) for *_, own in self.options
        ):
            raise InputError(
                f"DLX needs a free cell, and colours under {len(_COLOURS)}", "write .cnf"
            )
        lines = [[*self.primary, "|", *self.secondary, *(f"r{cell}" for cell in cells)]]
        for cell, placement, seams in self.options:
            coloured = (f"{name}:{_COLOURS[colour]}" for name, colour in seams.items())
            lines.append(
                [f"c{cell}", f"p{placement // 4 + 1}", f"r{cell}:{placement % 4}", *coloured]
            )
        return [" ".join(words) for words in lines]


def exact_cover(problem: Problem, memory_mb: int) -> ExactCover:
    """A seam is named e or s, for the east or south side of a cell."""
    sides, seams, options = problem.puzzle.sides.tolist(), set[str](), []
    for cell, links, own in zip(
        problem.cells, problem.links, problem.perfect_options(memory_mb), strict=True
    ):
        around = f"s{cell - problem.puzzle.width}", f"e{cell}", f"s{cell}", f"e{cell - 1}"
        free = {name: side for side, name in enumerate(around) if links[side] != NONE}
        options += [
            (cell, p, {name: sides[p][s] for name, s in free.items()}) for p in own.tolist()
        ]
        seams |= free.keys()
    items = [
        *(f"c{c}" for c in problem.cells),
        *(f"p{p + 1}" for p in problem.pool),
        *sorted(seams),
    ]
    needed = len(problem.cells) * (2 if problem.exact_pool else 1)
    return ExactCover(items[:needed], items[needed:], options)
