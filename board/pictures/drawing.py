"""Lays a view out as stamps: a few small drawings, each repeated in many places."""

import colorsys
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from e2exact.board.pictures.view import View
from e2exact.board.puzzle import EAST, NORTH, RIM, SOUTH, WEST

CELL = 40
# A stamp is drawn around a cell at the origin, and stays within this distance of it.
BLEED = 6
INK, PAPER = "#1b1b1b", "#ffffff"

_HALF = CELL // 2
_MARGIN = 28
_LINE = 20
_BREAK, _FREE, _FAINT = "#e00000", "#0038d8", "#666666"
# Light enough for a black label, and free of the strong red and blue that the marks use.
_HUES = (
    *("#bdbdbd", "#f6c85f", "#8fd3c7", "#f3a6c8", "#9cc3f0", "#b9dd7a", "#f7a072", "#c9b1ec"),
    *("#fff3a3", "#63bfa0", "#d9a98c", "#cfeeff", "#e58fe0", "#d6c23f", "#ffd9d2", "#6fc6e8"),
    *("#7fd47f", "#a2a4f5", "#e3f5d0", "#ffb733", "#ecd9ff", "#a9b577", "#ee8f9b", "#5fe8de"),
)
# For a count of 0, of 1, and then of up to 4, 16, 64, 256 and more.
_HEAT = ("#e00000", "#4cc26b", "#fff7bc", "#fee391", "#fec44f", "#fe9929", "#cc6a14")

Point = tuple[float, float]


class Polygon(NamedTuple):
    points: tuple[Point, ...]
    fill: str
    opacity: float = 1.0


class Text(NamedTuple):
    """`at` is on the baseline: the text's middle if it is `centred`, or else its start."""

    at: Point
    text: str
    size: int
    fill: str = INK
    centred: bool = True


Stamp = tuple[Polygon | Text, ...]


@dataclass
class Drawing:
    """Layers are painted in order. Each has a stamp, its name, and the places that it goes."""

    width: int
    height: int
    description: str
    layers: list[tuple[str, Stamp, list[tuple[int, int]]]] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)


def draw(view: View) -> Drawing:
    pitch = CELL + 4 * view.loose
    headings = [line for line in (view.title, view.caption) if line]
    top = _LINE * len(headings) + _MARGIN
    bottom = top + pitch * view.height

    def corner(cell: int) -> tuple[int, int]:
        return _MARGIN + pitch * (cell % view.width), top + pitch * (cell // view.width)

    places: dict[tuple[str, Stamp], list[tuple[int, int]]] = {}
    wedges: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for cell, tile in enumerate(view.tiles):
        at = corner(cell)
        for side, colour in enumerate(tile or ()):
            wedges.setdefault((colour, side), []).append(at)
    for (colour, side), corners in sorted(wedges.items()):
        # A cell has no room for both its letters and its number.
        label = "" if view.numbers else view.labels[colour]
        places[f"colour{colour}{label}-{side}", _wedge(colour, side, label)] = corners
    for name, stamp, cells in _marks(view):
        places[name, stamp] = [corner(cell) for cell in cells]

    texts = [Text((_MARGIN, _LINE * n), line, 14, INK, False) for n, line in enumerate(headings, 1)]
    if not view.loose:
        for column in range(view.width):
            texts.append(Text((corner(column)[0] + _HALF, top - 7), str(column), 10, _FAINT))
        for row in range(view.height):
            texts.append(
                Text((_MARGIN / 2 - 1, top + pitch * row + _HALF + 4), str(row), 10, _FAINT)
            )
    for cell, number in view.numbers.items():
        x, y = corner(cell)
        texts.append(Text((x + _HALF, y + _HALF + 3.5), number, 10 if len(number) < 4 else 8))
    left = _MARGIN
    for name, stamp, present in _legend(view):
        if present:
            places[f"key-{name}", stamp] = [(left - _HALF + 7, bottom)]
            texts.append(Text((left + 19, bottom + _HALF + 4), name, 12, INK, False))
            left += 36 + 7 * len(name)
    width = max(_MARGIN + pitch * view.width, left, *(_MARGIN + 8 * len(h) for h in headings))
    height = bottom + (CELL if left > _MARGIN else _MARGIN // 2)
    layers = [(name, stamp, corners) for (name, stamp), corners in places.items() if corners]
    return Drawing(width + _MARGIN // 2, height, ": ".join(headings), layers, texts)


def _marks(view: View) -> list[tuple[str, Stamp, list[int]]]:
    cells = range(len(view.tiles))
    frozen = [cell for cell in cells if view.free and cell not in view.free]
    counts = {cell: int(text) for cell, text in view.numbers.items() if not view.tiles[cell]}
    shades = {
        c: bisect_left((0, 1, 4, 16, 64, 256), n) for c, n in counts.items() if c in view.free
    }
    marks = [
        ("empty", (_box(0, 0, CELL, CELL, "#f2f2f2"),), [c for c in cells if not view.tiles[c]]),
        *(
            (f"heat-{n}", (_box(0, 0, CELL, CELL, fill),), [c for c in shades if shades[c] == n])
            for n, fill in enumerate(_HEAT)
        ),
        ("cell", _GRID, list(cells)),
        ("frozen", (_box(0, 0, CELL, CELL, PAPER, 0.45),), frozen),
    ]
    for side in range(4):
        edge = [cell for cell in sorted(view.free) if _across(view, cell, side) not in view.free]
        marks.append((f"free-{side}", (_bar(side, -2, 2, _FREE),), edge))
    for side in (EAST, SOUTH):
        stamp = _bar(side, 3, 4, PAPER), _bar(side, 4, 2.75, _BREAK)
        marks.append((f"break-{side}", stamp, sorted(c for c, s in view.broken if s == side)))
    aside = "-aside" if view.numbers else ""
    return [
        *marks,
        ("fault", _FAULT, sorted(view.faults)),
        ("plate", (_box(9, 15, 31, 25, PAPER, 0.9),), sorted(view.numbers)),
        (f"changed{aside}", _placed(_CHANGED, aside), sorted(view.changed)),
        (f"clue{aside}", _placed(_CLUE, aside), sorted(view.clues)),
    ]


def _placed(stamp: Stamp, aside: str) -> Stamp:
    """A mark of the cell's middle moves to its corner, and shrinks, to make room for a number."""
    return tuple(
        shape._replace(points=tuple((0.75 * x - 7, 0.75 * y - 7) for x, y in shape.points))
        if aside and isinstance(shape, Polygon)
        else shape
        for shape in stamp
    )


def _legend(view: View) -> list[tuple[str, Stamp, bool]]:
    return [
        ("break", (_box(13, 17, 27, 23, _BREAK),), bool(view.broken)),
        (
            "misplaced",
            (_box(13, 13, 27, 27, _BREAK), _box(16, 16, 24, 24, PAPER)),
            bool(view.faults),
        ),
        ("clue", _CLUE, bool(view.clues)),
        ("free", (_box(13, 13, 27, 27, _FREE), _box(16, 16, 24, 24, PAPER)), bool(view.free)),
        ("changed", _CHANGED, bool(view.changed)),
    ]


def _across(view: View, cell: int, side: int) -> int | None:
    row, column = divmod(cell, view.width)
    row += (side == SOUTH) - (side == NORTH)
    column += (side == EAST) - (side == WEST)
    return row * view.width + column if 0 <= column < view.width else None


def _turned(point: Point, side: int) -> Point:
    """A point of the north side, carried round the cell to another side."""
    x, y = point
    for _ in range(side):
        x, y = CELL - y, x
    return x, y


def _box(
    left: float, top: float, right: float, bottom: float, fill: str, opacity: float = 1.0
) -> Polygon:
    return Polygon(((left, top), (right, top), (right, bottom), (left, bottom)), fill, opacity)


def _bar(side: int, inset: float, reach: float, fill: str, opacity: float = 1.0) -> Polygon:
    """A bar on one side of the cell, `inset` short of each corner and `reach` to either side."""
    points = _box(inset, -reach, CELL - inset, reach, fill).points
    return Polygon(tuple(_turned(point, side) for point in points), fill, opacity)


def _diamond(radius: float, fill: str) -> Polygon:
    return Polygon(tuple(_turned((_HALF, _HALF - radius), side) for side in range(4)), fill)


@cache
def _wedge(colour: int, side: int, label: str) -> Stamp:
    corners = ((0, 0), (CELL, 0), (_HALF, _HALF))
    triangle = Polygon(tuple(_turned(point, side) for point in corners), _hue(colour))
    if colour == RIM:
        return (triangle,)
    x, y = _turned((_HALF, 8.5), side)
    return triangle, Text((x, y + 3), label, 10 if len(label) == 1 else 8)


def _hue(colour: int) -> str:
    if colour < len(_HUES):
        return _HUES[colour]
    # Steps of the golden ratio keep near numbers far apart in hue.
    shade = colorsys.hls_to_rgb(colour * 0.618034 % 1, 0.68 + 0.08 * (colour % 3), 0.7)
    return "#" + "".join(f"{round(255 * part):02x}" for part in shade)


_GRID: Stamp = tuple(_bar(side, 0, 0.5, "#555555") for side in range(4))
_FAULT: Stamp = tuple(_bar(side, -2, 2, _BREAK) for side in range(4))
_CLUE: Stamp = (_diamond(7.5, INK), _diamond(4.5, PAPER))
_CHANGED: Stamp = (_box(15.5, 15.5, 24.5, 24.5, PAPER), _box(17, 17, 23, 23, INK))
