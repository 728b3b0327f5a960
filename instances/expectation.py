"""Brendan Owen's estimate of a perfect search, from the colour counts and the clues alone.

With x_(k) a falling factorial, a prefix of c corners, e side pieces and i inner pieces (clues
aside) that closes m inner seams and b seams along the frame has about

    C_(c) · E_(e) · I_(i) · 4^i · p(m) · q(b)

fillings. Here p(m) is the chance that m pairs of sides, drawn from all the inner sides, all match,
and q(b) is the same for pairs of one side before a rim and one after.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from e2exact.board.pictures.picture import save_drawing
from e2exact.board.pictures.plot import plot
from e2exact.board.public import public
from e2exact.board.puzzle import MAX_COLOUR, OUTSIDE, RIM, Puzzle
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Expectation:
    """Owen's estimate of a search. See docs/tools.md#owens-estimate.

    Attributes:
        by_depth: The expected number of partial boards after each cell. Each is a `Decimal`, since
            it may be too large for a float. The last is the solutions, and their sum is the nodes.

    Methods:
        save: Plot `by_depth`, as SVG or PNG.
        to_json: Return the estimate as a dictionary.
    """

    by_depth: tuple[Decimal, ...]

    @public
    def save(self, path: FilePath) -> None:
        """Plot `by_depth`, as SVG or PNG."""
        exponents = [float(boards.log10()) for boards in self.by_depth]
        save_drawing(plot("Expected partial boards, by cells filled", exponents), path)

    def to_json(self) -> Document:
        figures = map(float, (sum(self.by_depth), *self.by_depth))
        nodes, *boards = (figure if math.isfinite(figure) else None for figure in figures)
        return {"expected_solutions": boards[-1], "expected_nodes": nodes, "by_depth": boards}

    def __str__(self) -> str:
        return (
            f"Owen's estimate: {self.by_depth[-1]:,.5g} solutions, {sum(self.by_depth):.4g} nodes."
        )


def expectation(puzzle: Puzzle) -> Expectation:
    """Of a search by rows from the bottom left. The clues lie there from the start."""
    rims, filled = np.bitwise_count(puzzle.cell_rims).tolist(), {c.cell for c in puzzle.clues}
    fitting = np.isin(puzzle.placement_rims, puzzle.cell_rims).reshape(-1, 4).any(axis=1)
    offered = sorted(piece.count(RIM) for piece in puzzle.pieces)
    if min(puzzle.width, puzzle.height) < 2 or offered != sorted(rims) or not fitting.all():
        raise InputError("the estimate needs a frame, and the pieces for it", "drop --expected")
    stock = Counter(rims[cell] for cell in range(puzzle.size) if cell not in filled)
    inner_chance, frame_chance = _chances(puzzle)
    by_depth, ways, inner, frame = [], Decimal(1), 0, 0
    for cell in np.arange(puzzle.size).reshape(puzzle.height, -1)[::-1].ravel().tolist():
        if cell not in filled:
            ways *= stock[rims[cell]] * (1 if rims[cell] else 4)
            stock[rims[cell]] -= 1
            around = puzzle.neighbours[cell].tolist()
            for side in (side for side in range(4) if around[side] in filled):
                along = OUTSIDE in (around[side - 1], around[side - 3])
                inner, frame = inner + (not along), frame + along
            filled.add(cell)
        by_depth.append(ways * Decimal(inner_chance[inner] + frame_chance[frame]).exp())
    return Expectation(tuple(by_depth))


def _chances(puzzle: Puzzle) -> tuple[Floats, Floats]:
    """The logarithms of p and q, for each number of seams."""
    rim, colours = puzzle.sides[::4] == RIM, puzzle.sides[::4]
    after, before = np.roll(rim, 1, axis=1) & ~rim, np.roll(rim, -1, axis=1) & ~rim
    kinds = ~(rim | after | before), after, before
    inner, starts, ends = (np.bincount(colours[kind], minlength=MAX_COLOUR + 1) for kind in kinds)

    def opposed(one: int, other: int) -> Floats:
        return _falling(one)[: other + 1] + _falling(other)[: one + 1]

    p = _all_match((_falling(n)[::2] for n in inner), _falling(inner.sum())[::2])
    return p, _all_match(map(opposed, starts, ends), opposed(starts.sum(), ends.sum()))


def _falling(n: int) -> Floats:
    """The logarithms of n_(0) to n_(n)."""
    return np.append(0.0, np.log(np.arange(n, 0, -1)).cumsum())


def _all_match(by_colour: Iterable[Floats], of_any: Floats) -> Floats:
    """From the ways to draw j pairs of each colour, and j pairs at all, the chance for j seams.

    The seams are numbered, so the colours' exponential generating functions multiply.
    """
    factorials = np.append(0.0, np.log(np.arange(1, len(of_any))).cumsum())
    product = np.where(np.arange(len(of_any)), -np.inf, 0.0)
    for ways in by_colour:
        before = product.copy()
        for j in range(1, len(ways)):
            product[j:] = np.logaddexp(product[j:], before[:-j] + ways[j] - factorials[j])
    chances: Floats = product + factorials - of_any
    return chances
