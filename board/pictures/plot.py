"""Plots a series of powers of ten, given as their exponents, against its positions from 1."""

import math
from collections.abc import Sequence

from e2exact.board.pictures.drawing import CELL, INK, Drawing, Polygon, Text

_COLUMNS, _ROWS, _LEFT = 16, 8, 64  # the grid, in squares of a cell's size, and its margin
_DOT = (Polygon(((-2, 0), (0, -2), (2, 0), (0, 2)), "#0038d8"),)
_LINE = (Polygon(((0, -0.5), (CELL, -0.5), (CELL, 0.5), (0, 0.5)), "#cccccc"),)


def plot(title: str, exponents: Sequence[float]) -> Drawing:
    finite, count = [0, 1, *filter(math.isfinite, exponents)], len(exponents)
    low, bottom = math.floor(min(finite)), (_ROWS + 1) * CELL
    step = math.ceil((max(finite) - low) / _ROWS)

    def at(position: int, exponent: float) -> tuple[int, int]:
        return _LEFT + _COLUMNS * CELL * position // count, bottom - round(
            (exponent - low) * CELL / step
        )

    levels, ticks = (
        range(low, low + step * _ROWS + 1, step),
        range(0, count + 1, 1 + (count - 1) // _COLUMNS),
    )
    grid = [(_LEFT + CELL * n, at(0, level)[1]) for level in levels for n in range(_COLUMNS)]
    dots = [at(n, e) for n, e in enumerate(exponents, 1) if math.isfinite(e)]
    texts = [Text((_LEFT, CELL / 2), title, 14, INK, False)]
    texts += [Text((_LEFT / 2, at(0, level)[1] + 4), f"1e{level}", 12) for level in levels]
    texts += [Text((at(n, low)[0], bottom + 18), str(n), 12) for n in ticks]
    size = _LEFT + (_COLUMNS + 1) * CELL, bottom + CELL
    return Drawing(*size, title, [("grid", _LINE, grid), ("dot", _DOT, dots)], texts)
