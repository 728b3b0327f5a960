"""Plots a series of powers of ten, given as their exponents, against its positions from 1."""

import math
from collections.abc import Sequence

from e2exact.board.pictures.drawing import CELL, INK, Drawing, Polygon, Text
from e2exact.board.runtime.wording import power_of_ten

_COLUMNS, _ROWS = 16, 8  # squares of the grid
_LEFT, _TOP = 64, 40
_BAR = 50
_DOT = (Polygon(((-2, 0), (0, -2), (2, 0), (0, 2)), "#0038d8"),)
_ACROSS = (Polygon(((0, -0.5), (CELL, -0.5), (CELL, 0.5), (0, 0.5)), "#cccccc"),)


def plot(title: str, exponents: Sequence[float]) -> Drawing:
    low, high = _range(exponents)
    step, right, bottom = -(-(high - low) // _ROWS), _COLUMNS * CELL, _TOP + _ROWS * CELL

    def x(position: int) -> int:
        return _LEFT + right * position // len(exponents)

    def y(exponent: float) -> int:
        return bottom - round((exponent - low) * CELL / step)

    levels = range(low, low + step * _ROWS + 1, step)
    grid = [(_LEFT + CELL * column, y(level)) for level in levels for column in range(_COLUMNS)]
    dots = [(x(n), y(e)) for n, e in enumerate(exponents, 1) if math.isfinite(e)]
    texts = [
        Text((_LEFT, _TOP / 2), title, 14, INK, False),
        *(Text((_LEFT / 2, y(level) + 4), f"1e{level}", 12) for level in levels),
        *(Text((x(n), bottom + 18), str(n), 12) for n in _positions(len(exponents))),
    ]
    layers = [("grid", _ACROSS, grid), ("dot", _DOT, dots)]
    return Drawing(_LEFT + right + 24, bottom + 30, title, [*layers], texts)


def bars(exponents: Sequence[float]) -> list[str]:
    """The same for a terminal, at a few positions."""
    low, high = _range(exponents)
    shown = {n: exponents[n - 1] for n in _positions(len(exponents))}
    return [
        f"{n:5} {power_of_ten(e):>10} " + "#" * round(_BAR * (max(e, low) - low) / (high - low))
        for n, e in shown.items()
    ]


def _range(exponents: Sequence[float]) -> tuple[int, int]:
    finite = [0, 1, *filter(math.isfinite, exponents)]
    return math.floor(min(finite)), math.ceil(max(finite))


def _positions(count: int) -> list[int]:
    return sorted({-(-count * column // _COLUMNS) for column in range(1, _COLUMNS + 1)})
