"""`.et2`: a grid of piece/rotation, whose rotation 0 is half a turn from the candidates's."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from e2exact.board.board import EMPTY, Board
from e2exact.board.puzzle import MAX_SIDE, check_size
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.parsed import Entry, LineError, ParsedBoard, Reading, quoted

_CELL = re.compile(r"([0-9]{1,9})/([0-9])|-+/-")
_TOKEN = re.compile(r"""[^\s,;|"']+""")

Line = tuple[int, list[str]]


def recognises(content: Content) -> bool:
    rows = [tokens for _, tokens in _grid(content.text[:20_000])]
    return any(sum(bool(_CELL.fullmatch(token)) for token in tokens) > 1 for tokens in rows)


def read(content: Content) -> Iterator[Entry]:
    content.check_small()
    content.check_lines()
    rows = _grid(content.text)
    grid = list(islice(rows, 1))
    side = len(grid[0][1]) if grid else 1
    if side <= MAX_SIDE:
        grid += rows
    numbers = (match[1] for _, row in grid for match in map(_CELL.fullmatch, row) if match)
    # Several squares, unless the piece numbers run on as those of one tall board would.
    many = len(grid) > side and len(grid) % side == 0
    if many and all(int(number or 0) <= side * side for number in numbers):
        for start in range(0, len(grid), side):
            yield Entry(grid[start][0], partial(_parse, grid[start : start + side]))
    elif grid:
        yield Entry(None, partial(_parse, grid))


def write(board: Board) -> str:
    cells = ["---/-" if p == EMPTY else f"{p // 4 + 1:3}/{(p + 2) % 4}" for p in board.placements]
    width = board.puzzle.width
    return "".join(" ".join(cells[i : i + width]) + "\n" for i in range(0, len(cells), width))


def _grid(text: str) -> Iterator[Line]:
    """The lines that are mostly cells; the others are titles."""
    for number, line in enumerate(text.split("\n"), 1):
        if "/" in line:
            kept = re.split("#|//", line[: 16 * MAX_SIDE])[0]
            tokens = _TOKEN.findall(re.sub(" ?/ ?", "/", kept))
            if 2 * sum(bool(_CELL.fullmatch(token)) for token in tokens) >= len(tokens) > 0:
                yield number, tokens


def _parse(grid: list[Line], reading: Reading) -> ParsedBoard:
    width = len(grid[0][1])
    check_size(width, len(grid))
    placements = []
    for number, tokens in grid:
        if len(tokens) != width:
            raise LineError(
                number, f"this row has {len(tokens)} cells and the first has {width}; even them"
            )
        for token in tokens:
            match = _CELL.fullmatch(token)
            if not match or (match[1] and (int(match[1]) < 1 or int(match[2]) > 3)):
                raise LineError(
                    number, f"{quoted(token)} is no cell; write piece/rotation from 1/0, or ---/-"
                )
            placement = 4 * (int(match[1]) - 1) + (int(match[2]) + 2) % 4 if match[1] else EMPTY
            placements.append(placement)
    return ParsedBoard(width=width, height=len(grid), placements=placements)
