"""Lists of piece, place and rotation, in any convention: finds their sheets, and writes one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise, permutations, takewhile
from math import prod

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.board.lifted import Lying
from e2exact.board.puzzle import MAX_SIDE
from e2exact.board.runtime.errors import InputError
from e2exact.instances.formats import piece_lists
from e2exact.instances.official import SIDE, from_at_home, official_puzzle
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.conventions import (
    EXAMPLE,
    Convention,
    Numbers,
    Sheet,
    quarter_turns,
    unplaced,
)
from e2exact.instances.parsing.inference import Size
from e2exact.instances.parsing.parsed import FileEntry, ParsedBoard, Reading
from e2exact.instances.parsing.placing import Placer, describe, is_convincing
from e2exact.instances.parsing.stray_lines import check_other_lines, check_short_lines
from e2exact.instances.parsing.table import Row, Value, value_of

_STATED = re.compile(r"^\W*--convention\W+([^\n#]+)", re.MULTILINE)
_NOTHING = re.compile(r"[-.?_*]+|none|null", re.IGNORECASE)
_ROLES = {
    "piece": r"(piece|tile)(id|no|num|number|index)?|id",
    "row": r"row|y",
    "column": r"col|column|x",
    "cell": r"cell|pos|position|square",
    "turns": r"rot|rotations?|turns?|orientation",
}
# The most columns that a list has; longer lines hold a row of the board, or all of it.
_WIDEST = 5
_NO_SET = (
    "it looks like placements or hints: it has piece numbers but no colours",
    "name its set with --puzzle, or give it to --hints",
)
_OFFICIAL_ASSUMED = (
    "assumed the official piece numbers; if they are those of another list, name it with --puzzle"
)


def recognises(content: Content) -> bool:
    if content.is_json:
        return False
    if stated_in(content):
        return True
    try:
        sheet = next(sheets(content, strict=False), None)
    except InputError:
        return False
    if sheet is None:
        return False
    # Fewer than four columns are no pieces, so a column of turns is sign enough.
    if sheet.values.shape[1] < 4 and not sheet.width:
        likely = _has_turns(sheet)
    else:
        first = sheet.values[: prod(content.size or (SIDE, SIDE))]
        likely = bool(sheet.names) or is_one_board(first)
    return likely and (_is_full(sheet.values) or not piece_lists.fit(content))


def read(content: Content) -> Iterator[FileEntry]:
    found = list(sheets(content))
    for sheet in found:
        line = sheet.lines[0] if len(found) > 1 else None
        yield FileEntry(line, partial(parse, sheet, stated_in(content), None))


def write(board: Board) -> str:
    width, numbering = board.puzzle.width, "official" if board.puzzle.official else "listed"
    lines = [
        f"{placement // 4 + 1} {cell // width} {cell % width} {placement % 4}\n"
        for cell, placement in enumerate(board.placements)
        if placement != EMPTY
    ]
    return f"# --convention {EXAMPLE},{numbering}\n" + "".join(lines)


def stated_in(content: Content) -> str | None:
    """The convention that a comment at the top spells out."""
    match = _STATED.search(content.text[:1000])
    return match[1] if match else None


def parse(
    sheet: Sheet, stated: str | None, usual: Convention | None, reading: Reading
) -> ParsedBoard:
    """`stated` is what the file says of its convention, and `usual` what its format suggests."""
    text = reading.convention or stated
    convention = Convention.parse(text) if text else None
    numbering = convention.numbering if convention else ""
    puzzle = reading.puzzle or official_puzzle(clues=False)
    official = numbering == "official" or (sheet.width, len(sheet.values)) == (SIDE, SIDE * SIDE)
    if not reading.puzzle and (numbering == "listed" or (sheet.width and not official)):
        raise InputError(*_NO_SET)
    if numbering == "official" and not puzzle.official:
        raise InputError("it has the official set's piece numbers", "leave out --puzzle")
    placer = Placer(puzzle, reading.notes)
    try:
        found = placer.stated(sheet, convention) if convention else placer.inferred(sheet, usual)
    except InputError as error:
        if reading.puzzle or official:
            raise
        raise InputError(*_NO_SET) from error
    if not (reading.puzzle or official or is_convincing(found)):
        raise InputError(*_NO_SET)
    if not convention and found.convention != usual:
        reading.notes.append(describe(found))
    if not (reading.puzzle or numbering):
        reading.notes.append(_OFFICIAL_ASSUMED)
    placements = found.lying.placements.tolist()
    return ParsedBoard(width=puzzle.width, height=puzzle.height, placements=placements)


def of_numbered_board(placements: list[int], size: Size, reading: Reading) -> list[int]:
    """Read piece × 4 + rotation for each cell, where no colours show what these numbers mean.

    The pieces may be those of the user's list, and rotation 0 may be another than ours.
    """
    puzzle = reading.puzzle or official_puzzle(clues=False)
    if size != (puzzle.width, puzzle.height):
        return placements
    pieces = [placement // 4 for placement in placements if placement != EMPTY]
    if len(pieces) != len(set(pieces) & set(range(puzzle.size))):
        # The check of the board will name the cell.
        return placements
    sheet = Sheet(np.stack(np.divmod(placements, 4), axis=1), [0] * puzzle.size)
    found = Placer(puzzle, reading.notes).best_origin(sheet, Convention.parse("piece0,cw"))
    origin = found.convention.origin
    if origin == 2 and puzzle.official and found.convention.numbering != "listed":
        at_home = Lying(puzzle, np.array(from_at_home(placements), np.int32))
        if at_home.score > found.lying.score:
            reading.notes.append("read it in Eternity@Home's piece numbers and rotations")
            return list(at_home.placements.tolist())
        if at_home.score == found.lying.score and (at_home.edges != found.lying.edges).any():
            raise InputError(
                "its numbers fit the official list and Eternity@Home's equally well",
                "add its board_edges",
            )
    if not reading.puzzle:
        reading.notes.append(_OFFICIAL_ASSUMED)
    if origin:
        reading.notes.append(f"its rotation 0 is rotation {origin} of the set")
    return list(found.lying.placements.tolist())


def roles_of(names: Sequence[Value]) -> tuple[str, ...]:
    """What each of these column names stands for, or nothing if they are no placements' names."""
    plain = (re.sub(r"[\W_]", "", str(name).lower()) for name in names)
    roles = tuple(
        next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name)), "skip")
        for name in plain
    )
    if "row" in roles:
        roles = tuple("skip" if role == "cell" else role for role in roles)
    with suppress(InputError):
        words = ({"turns": "cw", "skip": "skip"}.get(role, f"{role}0") for role in roles)
        return Convention.parse(",".join(words)).roles
    return ()


def sheets(content: Content, *, strict: bool = True) -> Iterator[Sheet]:
    """One for each board. Without `strict`, only the first is sure, and no damaged line raises."""
    rows, comments = content.rows
    rows = rows if strict else rows[: MAX_SIDE**2 + 8]
    rows = [r if r.is_numeric else Row(r.line, tuple(map(_as_number, r.values))) for r in rows]
    shapes = list(map(_shape, rows))
    counts = Counter(shape for shape in shapes if sum(shape) > 1)
    if not counts:
        return
    shape = max(counts, key=lambda shape: (counts[shape] * sum(shape), -len(shape)))
    data = [row for row, its in zip(rows, shapes, strict=True) if its == shape]
    # Letters for colours give rows of one length in many shapes.
    if not strict and 2 * len(data) < sum(len(row.values) == len(data[0].values) for row in rows):
        return
    above = [row for row in (*comments, *rows[:8]) if row.line < data[0].line]
    names_line, names = _names(above, data[0])
    size = prod(content.size) if content.size else None
    if sum(shape) > _WIDEST and not names:
        if strict:
            check_short_lines(rows, _WIDEST)
        yield from _wide_sheets(rows, size)
        return
    values, lines = np.array(list(map(_numbers, data)), np.int64), [row.line for row in data]
    starts = _starts(values, lines, size)
    if strict:
        lengths = {lines[start]: end - start for start, end in pairwise([*starts, len(data)])}
        size_of_board = content.size or _size_in_header(above, len(data)) or (SIDE, SIDE)
        check_other_lines(rows, data, lengths, size_of_board, named_above=names_line)
    for start, end in pairwise([*starts, len(data)]):
        yield Sheet(values[start:end], lines[start:end], names)


def _size_in_header(above: list[Row], records: int) -> Size | None:
    """Find a width and a height above the records, which they fill exactly."""
    for row in above:
        if len(row.values) == 2 and row.is_numeric:
            width, height = row.numbers("a size")
            if width * height == records:
                return width, height
    return None


def _names(above: list[Row], record: Row) -> tuple[int | None, tuple[str, ...]]:
    """Find the line above a record that names its columns, and the roles of its numbers."""
    for row in above:
        if len(row.values) == len(record.values):
            pairs = zip(roles_of(row.values), record.values, strict=False)
            roles = [(role, isinstance(value, int)) for role, value in pairs]
            if roles and all(is_number or role == "skip" for role, is_number in roles):
                return row.line, tuple(role for role, is_number in roles if is_number)
    return None, ()


def _wide_sheets(rows: list[Row], size: int | None) -> Iterator[Sheet]:
    """A grid of pairs; or a board a line, after any name and score."""
    long = [row for row in rows if len(_numbers(row)) > _WIDEST]
    counts = {len(_numbers(row)) for row in long}
    count = max(counts)
    if len(long) > 1 and len(counts) == 1 and count % 2 == 0 and count <= (size or SIDE * SIDE):
        values = np.array([_numbers(row) for row in long], np.int64).reshape(-1, 2)
        lines = [row.line for row in long for _ in range(count // 2)]
        for start, end in pairwise([*_starts(values, lines, size), len(lines)]):
            yield Sheet(values[start:end], lines[start:end], width=count // 2)
        return
    for row in long:
        ending = list(takewhile(lambda value: isinstance(value, int), reversed(row.values)))
        numbers = ending[::-1] if len(ending) > _WIDEST else _numbers(row)
        yield Sheet(np.array(numbers, np.int64).reshape(-1, 1), [row.line], flat=True)


def _as_number(value: Value) -> Value:
    """A dash is a piece that is not placed, and `row=3` is 3."""
    if isinstance(value, int):
        return value
    return EMPTY if _NOTHING.fullmatch(value) else value_of(value.rpartition("=")[2])


def _numbers(row: Row) -> list[int]:
    return [value for value in row.values if isinstance(value, int)]


def _shape(row: Row) -> bytes:
    """A 1 for each value that is a number, without any remark after them."""
    if row.is_numeric:
        return b"\1" * len(row.values)
    return bytes(isinstance(value, int) for value in row.values).rstrip(b"\0")


def _starts(values: Numbers, lines: list[int], size: int | None) -> list[int]:
    """Where each board starts: after a gap, or else when `size` records are done."""
    count = len(values)
    if (size is None or count <= size + 1) and is_one_board(values):
        return [0]
    size = size or SIDE * SIDE
    # With two columns, a header of width and height looks like a record.
    for step in (size, size + 1)[: 1 + (values.shape[1] == 2)]:
        if count % step == 0 and is_one_board(values[step - size : step]):
            return list(range(0, count, step))
    gaps = np.diff(lines)
    return [0, *(np.flatnonzero(gaps > min(gaps[gaps > 0], default=1)) + 1).tolist()]


def is_one_board(values: Numbers) -> bool:
    """Whether one column may be turns, and the others pieces and places that hardly repeat."""
    values = values[~unplaced(values)]
    for turns in range(values.shape[1]):
        if quarter_turns(values[:, turns]) is None:
            continue
        rest = np.delete(values, turns, axis=1)
        rest = rest[rest.any(axis=1)]
        columns = [_distinct(column[column > 0]) for column in rest.T]
        if len(columns) > 2 and sorted(rest.max(axis=0, initial=0))[1] > MAX_SIDE:
            continue
        if all(columns):
            return True
        if len(columns) == 2:
            if _distinct(rest) and np.prod(rest.max(axis=0), dtype=float) <= 4 * len(values):
                return True
        elif any(
            alone and _distinct(np.delete(rest, column, axis=1))
            for column, alone in enumerate(columns)
        ):
            return True
    return False


def _distinct(values: Numbers) -> bool:
    return len(np.unique(values, axis=0 if values.ndim > 1 else None)) >= 0.9 * len(values)


def _is_full(values: Numbers) -> bool:
    """Whether one column numbers the records and two span a grid, as no list of pieces does."""
    count, spans = len(values), [len(np.unique(column)) for column in values.T]
    return count > 4 and any(
        spans[a] == count == spans[b] * spans[c] == len(np.unique(values[:, [b, c]], axis=0))
        for a, b, c in permutations(range(len(spans)), 3)
    )


def _has_turns(sheet: Sheet) -> bool:
    if not sheet.flat:
        # The first record may be a header.
        columns = sheet.values[~unplaced(sheet.values)][len(sheet.values) > 4 :].T
        return any(quarter_turns(column) is not None for column in columns)
    run = sheet.values[4:, 0]
    parts = run[::2], run[1::2], run[-len(run) // 2 + 1 :], run[: len(run) // 2 - 4]
    return (
        len(run) > 2
        and run.max() < 100_000
        and any(len(part) > 1 and quarter_turns(part[part >= 0]) is not None for part in parts)
    )
