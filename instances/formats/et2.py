"""`.et2` and other grids of piece/rotation. Rotation 0 of `.et2` is half a turn from ours."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.board.puzzle import MAX_SIDE, check_size
from e2exact.instances.formats import placements
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.conventions import Convention, Sheet, quarter_turns
from e2exact.instances.parsing.parsed import FileEntry, LineError, ParsedBoard, Reading, quoted
from e2exact.instances.parsing.placing import NoLegalReadingError
from e2exact.instances.parsing.table import COMMENT_MARK, is_prose

CONVENTION = "piece1,cw+2"
_CELL = re.compile(r"(-?[0-9]{1,9})/(-?[0-9]{1,9})|-+/-+|[-.]+")
_TOKEN = re.compile(r"""[^\s,;|"']+""")
# A line with the padding of a true `.et2` file.
_PADDED = re.compile(r"^(?:(?:[ 0-9]{2}[0-9]{1,3}/[0-3]|---/-)(?: |$))+$", re.MULTILINE)

Line = tuple[int, list[str]]


def recognises(content: Content) -> bool:
    rows = [tokens for _, tokens in _lines(content.text[:20_000])]
    return any(sum("/" in token for token in filter(_CELL.fullmatch, row)) > 1 for row in rows) or (
        len(rows) > 1 and all(map(_CELL.fullmatch, (token for row in rows for token in row)))
    )


def read(content: Content) -> Iterator[FileEntry]:
    found = grids(content)
    padded = len(_PADDED.findall(content.text)) == sum(map(len, found))
    padded |= content.label.lower().endswith(".et2")
    for grid in found:
        yield FileEntry(grid[0][0] if len(found) > 1 else None, partial(_parse, grid, padded))


def write(board: Board) -> str:
    cells = ["---/-" if p == EMPTY else f"{p // 4 + 1:3}/{(p + 2) % 4}" for p in board.placements]
    width = board.puzzle.width
    return "".join(" ".join(cells[i : i + width]) + "\n" for i in range(0, len(cells), width))


def grids(content: Content) -> list[list[Line]]:
    content.check_small()
    content.check_lines()
    rows = _lines(content.text)
    grid = list(islice(rows, 1))
    side = len(grid[0][1]) if grid else 1
    if side <= MAX_SIDE:
        grid += rows
    cells = (match for _, row in grid for match in map(_CELL.fullmatch, row) if match and match[1])
    highest = max((int(cell[1]) for cell in cells), default=0)
    height = content.size[1] if content.size and content.size[0] == side else side
    # Several boards, unless the piece numbers run on as those of one tall board would.
    if side > 1 and height < len(grid) and len(grid) % height == 0 and highest <= side * height:
        return [grid[start : start + height] for start in range(0, len(grid), height)]
    return [grid] if grid else []


def sheet_of(grid: list[Line]) -> Sheet:
    width = len(grid[0][1])
    if width > 1:
        check_size(width, len(grid))
    pairs = []
    for number, tokens in grid:
        if len(tokens) != width:
            raise LineError(
                number, f"this row has {len(tokens)} cells and the first has {width}", "even them"
            )
        for token in tokens:
            if not (match := _CELL.fullmatch(token)):
                raise _no_cell(number, token)
            pairs.append((int(match[1]), int(match[2])) if match[1] else (EMPTY, EMPTY))
    values = np.array(pairs, np.int64)
    lines = [number for number, tokens in grid for _ in tokens]
    first, second = (quarter_turns(column[column >= 0]) for column in values.T)
    if second is None and (first is None or len(values) <= 4):
        index = int((values[:, 1] > 3).argmax())
        raise _no_cell(lines[index], grid[index // width][1][index % width])
    # One line, or one cell a line, says nothing of the width.
    return Sheet(values, lines, width=width if width > 1 and len(grid) > 1 else None)


def _no_cell(line: int, token: str) -> LineError:
    return LineError(line, f"{quoted(token)} is no cell", "write piece/rotation from 1/0, or ---/-")


def _lines(text: str) -> Iterator[Line]:
    """Yield the rows of the grid, damaged ones too. The other lines are titles."""
    width = 0
    for number, line in enumerate(text.split("\n"), 1):
        if "/" not in line and not width:
            continue
        kept = re.split(f"{COMMENT_MARK}|//", line[: 16 * MAX_SIDE])[0]
        tokens = _TOKEN.findall(re.sub(" ?/ ?", "/", kept))
        cells = sum(bool(_CELL.fullmatch(token)) for token in tokens)
        is_row = "/" in kept and 2 * cells >= len(tokens)
        is_empty_row = width > 1 and cells == len(tokens) == width
        is_damaged_row = (
            len(tokens) == (width or 1)
            and any(character.isdigit() for character in kept)
            and not any(map(is_prose, tokens))
        )
        is_damaged_cell = width == 1 and kept.count("/") == 1 and len(tokens) <= 2
        if is_row or is_empty_row or is_damaged_row or is_damaged_cell:
            width = len(tokens)
            yield number, tokens


def _parse(grid: list[Line], padded: bool, reading: Reading) -> ParsedBoard:
    sheet = sheet_of(grid)
    usual = Convention.parse(CONVENTION) if padded else None
    try:
        return placements.parse(sheet, None, usual, reading)
    except NoLegalReadingError:
        # The usual reading names the faulty cell, or has only its rim in wrong places.
        parsed = placements.parse(sheet, CONVENTION, None, reading)
        if not padded:
            raise
        return parsed
