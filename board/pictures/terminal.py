"""A view as plain text: a mark for each cell, and between the marks the colour of each seam."""

from e2exact.board.pictures.view import View
from e2exact.board.puzzle import EAST, SOUTH, opposite

_RED, _BLUE, _DIM, _PLAIN = "\x1b[1;31m", "\x1b[1;34m", "\x1b[2m", "\x1b[0m"
_STYLES = {"+": _DIM, ".": _DIM, "!": _RED}
_MEANINGS = {
    "+": "piece",
    ".": "empty",
    "@": "clue",
    "?": "free",
    "*": "changed",
    "!": "misplaced rim",
}


def to_text(view: View, *, ansi: bool = False) -> str:
    heading = ": ".join(filter(None, (view.title, view.caption)))
    return "\n".join([heading, *(_pieces(view) if view.loose else _board(view, ansi))])


def _pieces(view: View) -> list[str]:
    """Each piece's number, and its colours from the north, clockwise."""
    joint = "," if max(map(len, view.labels)) > 1 else ""
    entries = [
        f"{piece + 1}{'@' if piece in view.clues else ':'}"
        + joint.join(view.labels[colour] or "-" for colour in tile or (0, 0, 0, 0))
        for piece, tile in enumerate(view.tiles)
    ]
    room = max(map(len, entries)) + 2
    count = max(1, 80 // room)
    rows = (entries[start : start + count] for start in range(0, len(entries), count))
    key = "sides run north, east, south, west; - rim"
    if view.clues:
        key += "; @ clue"
    return [*("".join(entry.rjust(room) for entry in row) for row in rows), key]


def _board(view: View, ansi: bool) -> list[str]:
    room = 2 * max(1, *map(len, view.labels)) + 1
    indent = " " * (len(str(view.height - 1)) + 1)
    marks = [_mark(view, cell) for cell in range(len(view.tiles))]

    # A number replaces the mark of a plain piece, and follows any other.
    texts = list(marks) if view.numbers else marks
    for cell, number in view.numbers.items():
        texts[cell] = marks[cell].strip("+") + number
    wide = max(map(len, texts)) | 1
    gap = " " * wide

    def painted(text: str, style: str) -> str:
        return f"{style}{text}{_PLAIN}" if ansi and style else text

    def seam(cell: int, side: int) -> str:
        other = cell + (1 if side == EAST else view.width)
        near, far = _label(view, cell, side), _label(view, other, opposite(side))
        if (cell, side) in view.broken:
            return painted(f"{near}#{far}".center(room), _RED)
        return (near or far).center(room)

    columns = gap.join(str(column).center(room) for column in range(view.width))
    lines = [painted(indent + gap[: wide // 2] + columns, _DIM)]
    for row in range(view.height):
        cells = range(row * view.width, (row + 1) * view.width)
        line = painted(f"{row} ".rjust(len(indent)), _DIM) + " " * (room // 2)
        for cell in cells:
            line += painted(texts[cell].center(wide), _STYLES.get(marks[cell], _BLUE))
            line += seam(cell, EAST) if cell != cells[-1] else ""
        lines.append(line)
        if row < view.height - 1:
            lines.append(indent + gap[: wide // 2] + gap.join(seam(cell, SOUTH) for cell in cells))
    shown = {text[0] for text in texts}
    key = [f"{mark} {meaning}" for mark, meaning in _MEANINGS.items() if mark in shown]
    key += ["# break (north or west colour first)"] * bool(view.broken)
    return [*(line.rstrip() for line in lines), "  ".join(key)]


def _label(view: View, cell: int, side: int) -> str:
    tile = view.tiles[cell]
    return view.labels[tile[side]] if tile else ""


def _mark(view: View, cell: int) -> str:
    for mark, cells in (
        ("!", view.faults),
        ("@", view.clues),
        ("*", view.changed),
        ("?", view.free),
    ):
        if cell in cells:
            return mark
    return "+" if view.tiles[cell] else "."
