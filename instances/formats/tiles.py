"""Boards written as their tiles' colours: one a line, or a row a line as the Eternity II Editor."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, permutations

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import LETTERS
from e2exact.board.puzzle import MAX_COLOUR, MAX_SIDE, RIM, Clue, Piece, canonical
from e2exact.board.runtime.errors import InputError
from e2exact.instances.official import is_official
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.inference import (
    CLOCKWISE,
    Size,
    fill_a_board,
    number_colours,
    pair_up,
    parse_pieces,
    reordered,
)
from e2exact.instances.parsing.parsed import FileEntry, LineError, ParsedBoard, Reading
from e2exact.instances.parsing.table import Row, Value

_ORDERS = ["".join(order) for order in permutations(CLOCKWISE)]
_LOCKED = re.compile(r"\[[^\[\]]*\]")
_NUMBER = re.compile(r"[^\s,;|\[\]()\"]+")


def recognises(content: Content) -> bool:
    if content.is_json:
        return False
    try:
        boards = _boards(content)
    except InputError:
        return False
    return bool(boards) and (lie_as_a_board(*_tiles_and_size(boards[0])) or _are_a_set(boards[0]))


def read(content: Content) -> Iterator[FileEntry]:
    boards, lines = _boards(content), content.text.split("\n")
    used = {row.line: len(row.values) for rows in boards for row in rows}
    first, longest = min(used, default=0), max(used.values(), default=0)
    # Without one of its rows, a board would still look whole.
    for row in content.rows[0] if used else ():
        # A header above the board has at most four numbers, and a heading has words.
        least = 3 if row.line > first else 5
        if row.word_count or row.line < first:
            least = max(least, longest // 2 + 1)
        if row.line not in used and row.number_count >= least:
            raise LineError(row.line, "this row is damaged", "give four colours for each cell")
    for rows in boards:
        yield FileEntry(
            rows[0].line if len(boards) > 1 else None, partial(_parse_rows, rows, lines)
        )


def lie_as_a_board(tiles: Sequence[Sequence[Value]], size: Size | None) -> bool:
    """Whether, in some side order, the rim of nearly every tile faces outward."""
    return _arrangement(tiles, size) is not None


def parse_tiles(
    tiles: Sequence[Row], size: Size | None, order: str | None, reading: Reading
) -> ParsedBoard:
    """`order` is what the file says. Otherwise the places of the rim give it away."""
    found = _arrangement([row.values for row in tiles], size, reading.side_order or order)
    if found is None:
        raise InputError(
            "it looks like a board's tiles, but their rim does not face outward",
            "check the size and --side-order",
        )
    (width, height), seen, rim = found
    listed = _numbered(tiles, rim, (width, height), reading)
    ways = [(seen, False)]
    if not (reading.side_order or order):
        # Rows from the bottom look like north and south exchanged, and give the mirror image.
        ways.append((seen.translate(str.maketrans("NS", "SN")), True))
    given = {canonical(piece) for piece in reading.puzzle.pieces} if reading.puzzle else None

    def merit(way: tuple[str, bool]) -> tuple[bool, ...]:
        pieces = [tile for tile in reordered(listed, way[0]) if any(tile)]
        known = bool(given and given >= set(map(canonical, pieces))) or is_official(pieces)
        return known, way[0][0] == "N", way[0] in CLOCKWISE * 2, not way[1]

    seen, bottom = max(ways, key=merit)
    if (seen, bottom) != (reading.side_order or order or CLOCKWISE, False):
        reading.notes.append(
            f"inferred the side order {seen}{', and rows from the bottom,' * bottom} from the rim"
        )
    shown = reordered(listed, seen)
    return ParsedBoard(
        width=width, height=height, tiles=upside_down(shown, width) if bottom else shown
    )


def as_laid(parsed: ParsedBoard, reading: Reading) -> ParsedBoard:
    """A list of pieces, with placements too if its rim already faces outward everywhere."""
    assert parsed.pieces is not None
    rims, count = np.array(parsed.pieces) == RIM, len(parsed.pieces)
    sizes = [(parsed.width, parsed.height), (parsed.height, parsed.width)]
    # A few pieces could lie in one of the rarer ways by chance.
    rare = count > 6
    for turns in range(4 if rare else 1):
        for width, height in sizes:
            order = np.arange(count)
            grid = order.reshape(height, width)
            ways = grid, grid[::-1], order.reshape(width, height).T
            for pieces in (way.ravel() for way in ways[: 3 if rare else 1]):
                if (np.roll(rims[pieces], turns, axis=1) == _outward(width, height)).all():
                    parsed.width, parsed.height = width, height
                    parsed.placements, parsed.is_list = (4 * pieces + turns).tolist(), True
                    reading.notes.append("its rim faces outward everywhere, so it is a board too")
                    return parsed
    return parsed


def upside_down(tiles: list[Piece], width: int) -> list[Piece]:
    starts = reversed(range(0, len(tiles), width))
    return [tile for start in starts for tile in tiles[start : start + width]]


def _outward(width: int, height: int) -> NDArray[np.bool_]:
    rows, columns = np.divmod(np.arange(width * height), width)
    return np.stack([rows == 0, columns == width - 1, rows == height - 1, columns == 0], axis=1)


def _arrangement(
    tiles: Sequence[Sequence[Value]], size: Size | None, order: str | None = None
) -> tuple[Size, str, Value] | None:
    """The size, side order and rim with the fewest misplaced rims, if those are few."""
    count = len(tiles)
    sizes = [size] if size else [(w, count // w) for w in range(2, MAX_SIDE + 1) if count % w == 0]
    sizes = [(w, h) for w, h in sizes if w * h == count and min(w, h) > 1 and max(w, h) <= MAX_SIDE]
    values = np.array(tiles, object)
    fits: list[tuple[int, int, int, Size, str, Value]] = []
    for rim in dict.fromkeys([RIM, *tiles[0]] if sizes else ()):
        rims = values == rim
        placed = ~rims.all(axis=1)
        for width, height in sizes:
            outward = _outward(width, height)
            frame = int((outward.any(axis=1) & placed).sum())
            for way in [order] if order else _ORDERS:
                wrong = rims[:, [way.index(side) for side in CLOCKWISE]] != outward
                faults = int((wrong.any(axis=1) & placed).sum())
                if frame > 1 and (3 * faults <= frame + 1 if placed.all() else 8 * faults < frame):
                    fits.append((faults, abs(width - height), len(fits), (width, height), way, rim))
    return min(fits)[3:] if fits else None


def _numbered(tiles: Sequence[Row], rim: Value, size: Size, reading: Reading) -> list[Piece]:
    colours = {value for row in tiles for value in row.values}
    if rim == RIM and all(value in range(MAX_COLOUR + 1) for value in colours):
        return [row.numbers("colours") for row in tiles]
    if rim == "a" and all(value in tuple(LETTERS) for value in colours):
        return [tuple(LETTERS.index(str(value)) for value in row.values) for row in tiles]
    stated = Reading(rim=reading.rim or str(rim), notes=reading.notes)
    return number_colours(tiles, stated, size)[0]


def _boards(content: Content) -> list[list[Row]]:
    """The lines of each board, if the file has several tiles a line, or tiles of empty cells."""
    rows = [row for row in content.rows[0] if row.is_numeric]
    wide = [row for row in rows if len(row.values) >= 8]
    if not wide:
        single = [row for row in rows if len(row.values) > 2]
        partial_board = len(single) > 4 and any(row.values == (RIM,) * 4 for row in single)
        return [single] if partial_board and {len(row.values) for row in single} == {4} else []
    if len(wide[0].values) % 4:
        return []
    if all(lie_as_a_board(*_tiles_and_size([row])) for row in wide[:2]):
        return [[row] for row in wide]
    # A board starts wherever a row has the rim all along the same side as the first.
    top = [side for side in range(4) if len(set(wide[0].values[side::4])) == 1][:1]
    rims = [wide[0].values[side::4] for side in top]
    starts = [i for i, row in enumerate(wide) if [row.values[s::4] for s in top] == rims]
    if not top or len(set(np.diff([*starts, len(wide)]))) > 1 or len(starts) == len(wide):
        starts = [0]
    return [wide[start:end] for start, end in pairwise([*starts, len(wide)])]


def _tiles_and_size(rows: list[Row]) -> tuple[list[tuple[Value, ...]], Size | None]:
    width = len(rows[0].values) // 4
    whole = (row.values for row in rows if len(row.values) == 4 * width)
    tiles = [values[start : start + 4] for values in whole for start in range(0, 4 * width, 4)]
    return tiles, (width, len(tiles) // width) if width > 1 and len(rows) > 1 else None


def _are_a_set(rows: list[Row]) -> bool:
    """Whether these rows of tiles hold the pieces of a board, wherever they lie."""
    tiles, _ = _tiles_and_size(rows)
    pieces = [Row(0, tile) for tile in tiles]
    return len(rows[0].values) > 4 and fill_a_board(pieces) and pair_up(pieces)


def _parse_rows(rows: list[Row], lines: list[str], reading: Reading) -> ParsedBoard:
    for row in rows:
        if len(row.values) != len(rows[0].values):
            raise LineError(
                row.line,
                f"this row has {len(row.values)} colours and the first has {len(rows[0].values)}",
                "even them",
            )
    tiles, size = _tiles_and_size(rows)
    if reading.puzzle and not size:
        size = reading.puzzle.width, reading.puzzle.height
    pieces = [Row(0, tile) for tile in tiles]
    unsolved = not lie_as_a_board(tiles, size) and _are_a_set(rows)
    if unsolved:
        parsed = parse_pieces(pieces, reading, size, None)
        reading.notes.append("its rim does not face outward, so it is a set laid out unsolved")
    else:
        parsed = parse_tiles(pieces, size, None, reading)
    each = len(rows[0].values) // 4
    locked = [
        index * each + len(_NUMBER.findall(lines[row.line - 1][: mark.start()])) // 4
        for index, row in enumerate(rows)
        for mark in _LOCKED.finditer(lines[row.line - 1].partition("#")[0])
        if len(_NUMBER.findall(mark[0])) == 4
    ]
    # Brackets around every tile are only punctuation.
    if 0 < len(locked) < len(tiles):
        if unsolved:
            # Without a frame in place, nothing shows which side of a clue is north.
            if not reading.side_order:
                raise InputError("it locks cells of an unsolved layout", "give the --side-order")
            parsed.clues = [Clue(cell, piece=cell, rotation=0) for cell in locked]
        if any("from the bottom" in note for note in reading.notes):
            last, width = parsed.height - 1, parsed.width
            locked = [(last - cell // width) * width + cell % width for cell in locked]
        parsed.locked = locked
        reading.notes.append("its locked cells are clues")
    return parsed
