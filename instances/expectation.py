"""Brendan Owen's estimate of a perfect search, from the colour counts and the clues alone.

With x_(k) a falling factorial, a prefix of c corners, e side pieces and i inner pieces (clues
aside) that closes m inner seams and b seams along the frame has about

    C_(c) · E_(e) · I_(i) · 4^i · p(m) · q(b)

fillings. Here p(m) is the chance that m pairs of sides, drawn from all the inner sides, all match,
and q(b) is the same for pairs of one side before a rim and one after. All is kept as log10.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from e2exact.board.pictures.picture import save_drawing
from e2exact.board.pictures.plot import bars, plot
from e2exact.board.puzzle import OUTSIDE, RIM, Puzzle
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.wording import power_of_ten

Floats = NDArray[np.float64]
_LN_10 = math.log(10)
_CAPTION = "Expected partial boards, by cells filled"


@dataclass(frozen=True)
class Expectation:
    """`by_depth` has the log10 of the partial boards expected after each cell of the order.

    `solutions` is the last of these boards, and `nodes` their sum; past a float's range, infinity.
    """

    by_depth: tuple[float, ...]

    @property
    def _log_nodes(self) -> float:
        return float(np.logaddexp.reduce(np.array(self.by_depth) * _LN_10)) / _LN_10

    @property
    def solutions(self) -> float:
        return _number(self.by_depth[-1])

    @property
    def nodes(self) -> float:
        return _number(self._log_nodes)

    def save(self, path: FilePath) -> None:
        """Plot `by_depth`, as SVG or PNG."""
        save_drawing(plot(_CAPTION, self.by_depth), path)

    def to_json(self) -> Document:
        def finite(value: float) -> float | None:
            return value if math.isfinite(value) else None

        return {
            "expected_solutions": finite(self.solutions),
            "expected_nodes": finite(self.nodes),
            "expected_log10_by_depth": list(map(finite, self.by_depth)),
        }

    def __str__(self) -> str:
        summary = (
            f"Owen's estimate: {power_of_ten(self.by_depth[-1])} solutions, and "
            f"{power_of_ten(self._log_nodes)} nodes by rows from the bottom left."
        )
        return "\n".join([summary, f"{_CAPTION}:", *bars(self.by_depth)])


def expectation(puzzle: Puzzle, order: Sequence[int] | None = None) -> Expectation:
    """Of filling all the cells in this order; by default, by rows from the bottom left.

    The clues lie there from the start, so a cell must match one that the order has yet to reach.
    """
    cell_rims = np.bitwise_count(puzzle.cell_rims).tolist()
    stock = Counter(piece.count(RIM) for piece in puzzle.pieces)
    fitting = np.isin(puzzle.placement_rims, puzzle.cell_rims).reshape(-1, 4).any(axis=1)
    if min(puzzle.width, puzzle.height) < 2 or stock != Counter(cell_rims) or not fitting.all():
        raise InputError(
            "the estimate needs a frame, with its corner and side pieces; leave out --expected"
        )
    if order is None:
        order = np.arange(puzzle.size).reshape(puzzle.height, -1)[::-1].ravel().tolist()
    clues = {clue.cell for clue in puzzle.clues}
    stock.subtract(cell_rims[cell] for cell in clues)
    inner_chance, frame_chance = _chances(puzzle)
    filled, by_depth, ways, inner, frame = set(clues), [], 0.0, 0, 0
    for cell in order:
        if cell not in clues:
            ways += math.log10(stock[cell_rims[cell]] * (1 if cell_rims[cell] else 4))
            stock[cell_rims[cell]] -= 1
            around = puzzle.neighbours[cell].tolist()
            for side in (side for side in range(4) if around[side] in filled):
                along = OUTSIDE in (around[side - 1], around[side - 3])
                inner, frame = inner + (not along), frame + along
            filled.add(cell)
        by_depth.append(ways + float(inner_chance[inner] + frame_chance[frame]))
    return Expectation(tuple(by_depth))


def _chances(puzzle: Puzzle) -> tuple[Floats, Floats]:
    """p and q, for each number of seams."""
    after, before, inner = Counter[int](), Counter[int](), Counter[int]()
    for piece in puzzle.pieces:
        for side, colour in enumerate(piece):
            if colour != RIM:
                kind = (
                    after if piece[side - 1] == RIM else before if piece[side - 3] == RIM else inner
                )
                kind[colour] += 1

    def opposed(starts: int, ends: int) -> Floats:
        pairs = min(starts, ends) + 1
        return _falling(starts)[:pairs] + _falling(ends)[:pairs]

    return (
        _all_match((_falling(n)[::2] for n in inner.values()), _falling(inner.total())[::2]),
        _all_match(
            (opposed(after[colour], before[colour]) for colour in after),
            opposed(after.total(), before.total()),
        ),
    )


def _falling(n: int) -> Floats:
    """The natural logarithms of n_(0) to n_(n)."""
    return np.append(0.0, np.log(np.arange(n, 0, -1)).cumsum())


def _all_match(by_colour: Iterable[Floats], of_any: Floats) -> Floats:
    """From the ways to draw j pairs of each colour, and j pairs at all, the chance for j seams.

    The seams are numbered, so the colours' exponential generating functions multiply.
    """
    factorials = np.append(0.0, np.log(np.arange(1, len(of_any))).cumsum())
    product = np.zeros(1)
    for ways in by_colour:
        longer = np.full(len(product) + len(ways) - 1, -np.inf)
        for pairs, term in enumerate(ways - factorials[: len(ways)]):
            part = longer[pairs : pairs + len(product)]
            np.logaddexp(part, product + term, out=part)
        product = longer
    product = np.pad(product, (0, len(of_any) - len(product)), constant_values=-np.inf)
    chances: Floats = (product + factorials - of_any) / _LN_10
    return chances


def _number(log10: float) -> float:
    return 10.0**log10 if log10 < 308 else math.inf
