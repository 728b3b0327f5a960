"""Links, tiles and placements anywhere inside other programs' JSON."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from statistics import mode
from typing import Any

import numpy as np

from e2exact.board.board import EMPTY, LETTERS
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.instances.formats import json_files, links, placements, tiles
from e2exact.instances.formats.pasted import parameters_of, size_by_rim
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.conventions import Numbers, Sheet
from e2exact.instances.parsing.inference import Size
from e2exact.instances.parsing.parsed import FileEntry, ParsedBoard, Reading
from e2exact.instances.parsing.table import Row, Value, side_order_of, value_of

Reader = Callable[[Reading], ParsedBoard]
# A board's letters, by which a repeat of it is known, and its reader.
Found = tuple[str, Reader]


class _DamagedRecordError(InputError):
    """A list is one of placements, but one of its entries cannot be read."""


def recognises(content: Content) -> bool:
    documents = []
    for _, document in content.documents[:10] if content.is_json else ():
        with suppress(InputError):
            documents.append(document())
    if any(map(_is_known, documents)):
        return False
    if any(next(_find(document), None) for document in documents):
        return True
    # The site's `board`, in rows, and a list of pieces are lists of lists too.
    is_named = any(isinstance(d, dict) and _holds_lists(d) for d in documents)
    return bool(documents) and not is_named and _has_sheets(content)


def read(content: Content) -> Iterator[FileEntry]:
    lines, values, found = [], [], []
    for line, document in content.documents:
        try:
            value = document()
            boards = list(_find(value))
        except InputError as error:
            value, boards = None, [("", partial(_fail, error))]
        lines.append(line)
        values.append(value)
        found.append(boards)
    for line, value, boards in zip(lines, values, _with_damaged(values, found), strict=True):
        for _, reader in boards:
            if isinstance(value, dict) and isinstance(value.get("pieces"), list):
                reader = partial(_beside_pieces, value, reader)
            yield FileEntry(line if len(boards) == 1 else None, reader)
    if not any(found):
        for sheet in sheets(content):
            yield FileEntry(None, partial(placements.parse, sheet, None, None))


def sheets(content: Content) -> Iterator[Sheet]:
    """Each list of objects or lists that hold a piece, a place and a rotation."""
    documents = [document() for _, document in content.documents]
    return _sheets(documents)


def _holds_lists(document: Document) -> bool:
    lists = (document.get(field) for field in ("board", "pieces"))
    return any(isinstance(it, list) and it and not isinstance(it[0], dict) for it in lists)


def _has_sheets(content: Content) -> bool:
    try:
        return next(sheets(content), None) is not None
    except _DamagedRecordError:
        return True
    except InputError:
        return False


def _sheets(value: Any) -> Iterator[Sheet]:
    if isinstance(value, list) and (sheet := _sheet_of_objects(value) or _sheet_of_lists(value)):
        yield sheet
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _sheets(inner)


def _sheet_of_objects(items: list[Any]) -> Sheet | None:
    """Read objects whose fields name a piece, a place and a rotation. Null is not placed."""
    if not items or not all(isinstance(item, dict) for item in items):
        return None
    keys = list(dict.fromkeys(key for item in items for key in item))
    roles = zip(keys, placements.roles_of(keys), strict=False)
    fields = {key: role for key, role in roles if role != "skip"}
    rows = [_record([item.get(key, "") for key in fields]) for item in items]
    if not any(rows):
        return None
    return Sheet(_all_records(rows, len(fields)), [0] * len(rows), tuple(fields.values()))


def _sheet_of_lists(items: list[Any]) -> Sheet | None:
    """Read short lists of numbers, if most are of one length and could be one board."""
    if len(items) < 2 or not all(isinstance(item, list) for item in items):
        return None
    rows = [_record(item) if 2 <= len(item) <= 4 else [] for item in items]
    length = mode(map(len, rows))
    whole = [row for row in rows if len(row) == length]
    if not length or 2 * len(whole) <= len(rows):
        return None
    if not placements.is_one_board(np.array(whole, np.int64)):
        return None
    return Sheet(_all_records(rows, length), [0] * len(rows))


def _record(values: list[Any]) -> list[int]:
    """Return the whole numbers, also those written as 3.0 or "3"; or nothing if one is not."""
    read = [EMPTY if value is None else value_of(str(value).strip()) for value in values]
    numbers = [value for value in read if isinstance(value, int) and abs(value) < 10**9]
    return numbers if len(numbers) == len(values) else []


def _all_records(rows: list[list[int]], length: int) -> Numbers:
    for number, row in enumerate(rows, 1):
        if len(row) != length:
            raise _DamagedRecordError(
                f"entry {number} of its placements is not {length} whole numbers", "correct it"
            )
    return np.array(rows, np.int64)


def _beside_pieces(document: Document, reader: Reader, reading: Reading) -> ParsedBoard:
    """A puzzle that also holds a board keeps its own piece numbers and clues."""
    read = json_files.read_pycsp3 if "n" in document else json_files.read_site_json
    parsed, board = read(document, reading), reader(reading)
    if (parsed.width, parsed.height) == (board.width, board.height):
        parsed.tiles, parsed.is_list = board.tiles, True
    return parsed


def _fail(error: InputError, reading: Reading) -> ParsedBoard:
    raise error


def _is_known(document: Any) -> bool:
    """Whether the fields at the top are those of one of the named formats."""
    if not isinstance(document, dict):
        return isinstance(document, str)
    board = document.get("board")
    return bool(
        "placements_before" in document
        or isinstance(document.get("board_edges"), str)
        or "edges" in str(document.get("url"))
        or (isinstance(board, list) and board and not isinstance(board[0], list | dict | str))
    )


def _find(value: Any, key: str = "", size: Size | None = None) -> Iterator[Found]:
    """Each board, after its letters. `key` and `size` are the nearest that lie around it."""
    if isinstance(value, str):
        if "board_edges" in value or (len(value) >= 16 and value.isalpha() and size_by_rim(value)):
            for entry in links.read(Content("", value, is_file=False)):
                yield parameters_of(value).get("board_edges", value), entry.read
    elif isinstance(value, dict) and not value.get("error"):
        if isinstance(value.get("board_edges"), str):
            yield value["board_edges"], partial(json_files.read_site_board, value)
            return
        size, seen = _size(value) or size, set()
        for name, inner in value.items():
            # One board may be given in two ways; and the list of pieces is not a board.
            for letters, reader in _find(inner, name, size) if key or name != "pieces" else ():
                if letters not in seen:
                    yield letters, reader
                if not isinstance(inner, list) or _tiles(inner):
                    seen.add(letters)
    elif isinstance(value, list):
        flat = _tiles(value)
        if flat and len(flat) > len(value):
            size = len(flat) // len(value), len(value)
        elif flat and size and size[0] * size[1] != len(flat):
            size = None
        if flat and tiles.lie_as_a_board(flat, size):
            letters = "".join(LETTERS[int(colour) % 26] for tile in flat for colour in tile)
            order = (
                side_order_of(tuple(key[-4:])) if re.search("[A-Z]{4}$|_[a-z]{4}$", key) else None
            )
            yield letters, partial(tiles.parse_tiles, [Row(0, t) for t in flat], size, order)
        else:
            found = [list(_find(inner, key, size)) for inner in value]
            for boards in _with_damaged(value, found):
                yield from boards


def _with_damaged(values: list[Any], found: list[list[Found]]) -> list[list[Found]]:
    """Add an error for each value that has no board, where a value beside it has one.

    `found` has the boards of each value. An object counts only if it fills a field that holds a
    board in another, so that the other records of a log may stand between them.
    """
    holders = [value for value, boards in zip(values, found, strict=True) if boards]
    if len(holders) in (0, len(values)):
        return found
    fields = {
        name
        for holder in holders
        if isinstance(holder, dict)
        for name, inner in holder.items()
        if any(_find(inner, name, _size(holder)))
    }
    kinds = {type(holder) for holder in holders} & {dict, list, str}

    def is_damaged(value: Any) -> bool:
        if isinstance(value, dict):
            return not value.get("error") and any(value.get(name) for name in fields)
        if isinstance(value, str) and not re.search("://|[a-z]{16}", value):
            return False
        return type(value) in kinds and bool(value)

    error = InputError("this entry is like the others, but its board is damaged", "correct it")
    return [
        boards or ([(str(value), partial(_fail, error))] if is_damaged(value) else [])
        for value, boards in zip(values, found, strict=True)
    ]


def _tiles(value: list[Any]) -> list[tuple[Value, ...]] | None:
    """Four colours a cell, in one list or in a list for each row. Null is an empty cell."""
    even = all(isinstance(row, list) and len(row) == len(value[0]) for row in value)
    in_rows = even and any(isinstance(cell, list) for row in value for cell in row)
    rows = value if in_rows else [value]
    cells = [[0] * 4 if cell is None else cell for row in rows for cell in row]
    if len(cells) < 4 or not all(isinstance(cell, list) and len(cell) == 4 for cell in cells):
        return None
    found = [tuple(value_of(str(colour)) for colour in cell) for cell in cells]
    return found if all(isinstance(colour, int) for tile in found for colour in tile) else None


def _size(document: dict[str, Any]) -> Size | None:
    either = document.get("size")
    width, height = document.get("width", either), document.get("height", either)
    return (width, height) if type(width) is type(height) is int else None
