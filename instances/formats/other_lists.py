"""Lists of pieces that are only read: numbered lines without their rim, and libblackwood's data."""

import re
from collections.abc import Iterator
from functools import partial

from e2exact.board.puzzle import RIM, Clue
from e2exact.board.runtime.errors import InputError
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.inference import CLOCKWISE, parse_pieces
from e2exact.instances.parsing.parsed import FileEntry, LineError, ParsedBoard, Reading
from e2exact.instances.parsing.table import Row, side_order_of, value_of

_ASSIGNMENT = re.compile(r"^([ \t]*)self\.(pieces|fixed)\b([^\n\[]*)\[", re.MULTILINE)
_INNER_LIST = re.compile(r"\s*+,?\s*+[\[(]([^\[\]()]*+)[\])]")


def is_short_list(content: Content) -> bool:
    return not content.is_json and _short_rows(content) is not None


def read_short_list(content: Content) -> Iterator[FileEntry]:
    if found := _short_rows(content):
        yield FileEntry(None, partial(_parse_short_list, content, *found))


def is_libblackwood(content: Content) -> bool:
    return any(match[2] == "pieces" for match in _ASSIGNMENT.finditer(content.text[:100_000]))


def read_libblackwood(content: Content) -> Iterator[FileEntry]:
    content.check_small()
    yield FileEntry(None, partial(_parse_libblackwood, re.sub("#.*", "", content.text)))


def _short_rows(content: Content) -> tuple[Row, list[Row]] | None:
    """The header, of height, width and two counts of colours, and a numbered row for each cell."""
    rows = [row for row in content.rows[0] if row.is_numeric]
    if len(rows) < 5 or not 2 <= len(rows[0].values) <= 4:
        return None
    (height, width, *more), body = rows[0].numbers("a size"), rows[1:]
    numbers = {row.values[0] for row in body}
    numbered = any(numbers == set(range(first, first + len(body))) for first in (0, 1))
    lengths = {len(row.values) for row in body}
    fitting = lengths <= {3, 4, 5} and (len(lengths) > 1 or (len(more) == 2 and lengths != {4}))
    # Each of the four corners lacks two sides, or none does.
    corners = sum(len(row.values) == 3 for row in body) in (4, 0 if len(lengths) == 1 else 4)
    if height * width == len(body) and numbered and fitting and corners:
        return rows[0], sorted(body, key=lambda row: row.values[0])
    return None


def _parse_short_list(
    content: Content, header: Row, body: list[Row], reading: Reading
) -> ParsedBoard:
    lines, rows = content.text.split("\n"), []
    for row in body:
        # An empty field keeps its place; sides that are left off are the last.
        fields = [field.strip(' "') for field in re.split("[,;\t]", lines[row.line - 1])[1:5]]
        sides = [value_of(field) if field else RIM for field in fields]
        if tuple(value_of(field) for field in fields if field) != row.values[1:]:
            sides = list(row.values[1:])
        rows.append(Row(row.line, (*sides, RIM, RIM)[:4]))
    named = (
        side_order_of(r.values) for part in content.rows for r in part if r.line < body[0].line
    )
    height, width, *_ = header.numbers("a size")
    return parse_pieces(rows, reading, (width, height), next(filter(None, named), "ESWN"))


def _parse_libblackwood(text: str, reading: Reading) -> ParsedBoard:
    """The file is only ever matched as text."""
    found = list(_ASSIGNMENT.finditer(text))
    lists = [match for match in found if match[2] == "pieces"]
    sides = [
        re.findall(rf"self\.board_{side}\s*=\s*([0-9]{{1,9}})\s*$", text, re.M) for side in "wh"
    ]
    if len(lists) != 1 or any(len(side) != 1 for side in sides):
        raise InputError(
            "it looks like libblackwood's data", "set board_w, board_h and pieces once each"
        )
    size = int(sides[0][0]), int(sides[1][0])
    parsed = parse_pieces(_literal(text, lists[0], 4), reading, size, CLOCKWISE)
    for match in found:
        rows = _literal(text, match, 3) if match[2] == "fixed" else []
        if match[1] != lists[0][1]:
            if rows and not any("condition" in note for note in reading.notes):
                reading.notes.append("left out the clues under a condition; add them with --hints")
        elif match[2] == "fixed":
            if match[3].strip() == "=":
                parsed.clues.clear()
            for row in rows:
                piece, cell, rotation = row.numbers("piece, cell and rotation")
                parsed.clues.append(Clue(cell, piece, rotation))
    return parsed


def _literal(text: str, opening: re.Match[str], length: int) -> list[Row]:
    """The lists of `length` values in the list that opens here."""
    rows, place, line = [], opening.end(), text.count("\n", 0, opening.end()) + 1
    while match := _INNER_LIST.match(text, place):
        line, place = line + match[0].count("\n"), match.end()
        rows.append(Row(line, tuple(map(value_of, match[1].replace(",", " ").split()))))
    closed = re.compile(r"[\s,]*+\][ \t)]*$", re.MULTILINE).match(text, place)
    wrong = [row.line for row in rows if len(row.values) != length]
    if wrong or not closed:
        raise LineError(
            (wrong or [line])[0],
            f"{opening[2]} is not a plain list of lists of {length} numbers",
            "write it out",
        )
    return rows
