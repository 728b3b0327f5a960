"""Turns text, as editors and spreadsheets save it, into rows of values."""

import csv
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from e2exact.board.puzzle import MAX_SIDE
from e2exact.board.runtime.errors import InputError
from e2exact.instances.parsing.parsed import LineError, quoted

# Room for a clue and a comment beside every piece of the largest board.
MAX_LINES = 4 * MAX_SIDE * MAX_SIDE
# Room for all the placements of the largest board, and under the csv module's limit for a field.
_MAX_LINE_LENGTH = 131_000

# A spreadsheet's #N/A or #REF! is a damaged value, and no comment.
COMMENT_MARK = "#(?!N/A|[A-Z/0]+[!?])"
_COMMENT = re.compile(rf"{COMMENT_MARK}|//|%|^\s*(?:--\s|!|\*\s)")
_PIECE_WORD = re.compile(r"^\W*(?:(?:piece|tile)[ _#]*|p)(?=[0-9])", re.IGNORECASE)
_TOKEN = re.compile(r"""[^\s,;:|"'“”‘’()\[\]{}]+""")  # noqa: RUF001
_WHOLE = re.compile(r"\+?(-?[0-9]{1,18})(?:\.0*)?")
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]{1,18})?[eE]\+?0*[0-4]")
# Words and dates are prose. Anything else, such as `1O`, `x` or `#REF!`, may be a damaged number.
_PROSE = re.compile(r"[^\W\d]{2}\D*|\d+([-/.])\d+\1\d+.*")
_OTHER_COLUMNS = re.compile(
    r"|#|id|n[or°]\.?|num\w*|index|(piece|tile)[ _]?(id|no|num\w*)?|x|y|row|col|column|(rot|hint).*"
)
_SIDE_WORDS = {
    "N": ("n", "north", "nord", "top", "t", "up", "u"),
    "E": ("e", "east", "est", "right", "r"),
    "S": ("s", "south", "sud", "bottom", "b", "down", "d"),
    "W": ("w", "west", "ouest", "left", "l"),
}
_SIDE_OF = {word: side for side, words in _SIDE_WORDS.items() for word in words}

Value = int | str


class Row(NamedTuple):
    line: int
    values: tuple[Value, ...]

    @property
    def is_numeric(self) -> bool:
        return str not in map(type, self.values)

    @property
    def number_count(self) -> int:
        return sum(isinstance(value, int) for value in self.values)

    @property
    def word_count(self) -> int:
        return sum(map(is_prose, self.values))

    def numbers(self, what: str) -> tuple[int, ...]:
        for value in self.values:
            if isinstance(value, str):
                raise LineError(self.line, f"{quoted(value)} is not a whole number", f"give {what}")
        return tuple(map(int, self.values))


@dataclass(frozen=True)
class Table:
    """`head` has the opening rows of one or two numbers, or one of three, and `body` the rest.

    Comments, titles and column names are gone. `side_order` is what the column names said.
    """

    head: list[Row]
    body: list[Row]
    side_order: str | None

    @classmethod
    def parse(cls, rows: list[Row], comments: list[Row]) -> "Table":
        rows = _without_remarks([Row(row.line, row.values[:16]) for row in rows])
        if not rows:
            return cls([], [], None)
        width = Counter(len(row.values) for row in rows).most_common(1)[0][0]
        pieces = [row for row in rows if len(row.values) == width]
        # Letters with 0 for the rim are at most half numbers.
        numeric = sum(row.number_count for row in pieces) > 0.55 * width * len(pieces)
        named = [row for row in rows[:8] if side_order_of(row.values)][:1]
        if not numeric:
            named = [row for row in named if not any(_is_data(r, width) for r in rows if r < row)]
        rows = [row for row in rows if row not in named]
        data = [r for r in rows if _is_data(r, width) and (r.number_count or not numeric)]
        if not data:
            return cls([], [], None)
        first, last = data[0].line, data[-1].line
        between = [row for row in rows if first < row.line < last]
        kept = {row.line for row in [*data, *filter(_is_damaged_piece, between)]}
        rows = [row for row in rows if row.line in kept]
        start = next((i for i, row in enumerate(rows) if len(row.values) > 2), len(rows))
        if start == 0 and len(rows) > 4 and len(rows[0].values) == 3 < len(rows[1].values):
            start = 1
        opening = rows[min(start, len(rows) - 1)].line
        orders = (side_order_of(row.values) for row in named + comments if row.line < opening)
        return cls(rows[:start], rows[start:], next(filter(None, orders), None))


def value_of(token: str) -> Value:
    whole = _WHOLE.fullmatch(token)
    if whole:
        return int(whole[1])
    if _SCIENTIFIC.fullmatch(token) and float(token).is_integer():
        return int(float(token))
    return token


def is_prose(value: Value) -> bool:
    return isinstance(value, str) and bool(_PROSE.fullmatch(value))


def side_order_of(values: tuple[Value, ...]) -> str | None:
    """NESW or the like, if these column names hold each side once."""
    order = "".join(map(_side_of, values))
    return order if sorted(order) == sorted("NESW") and len(values) <= 10 else None


def split_rows(text: str) -> tuple[list[Row], list[Row]]:
    """The rows, and the comments that stand before or among the first few."""
    if text.count("\n") > MAX_LINES:
        raise InputError(
            f"it has more than {MAX_LINES} lines, which is past the size limit",
            f"keep a board within {MAX_SIDE}×{MAX_SIDE}",
        )
    rows: list[Row] = []
    comments = []
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > _MAX_LINE_LENGTH:
            raise LineError(
                number, "this line is too long for a table", "put one piece on each line"
            )
    for number, line in enumerate(_without_unknown_columns(lines), 1):
        kept, *comment = _COMMENT.split(_PIECE_WORD.sub("", line), maxsplit=1)
        tokens = _TOKEN.findall(unicodedata.normalize("NFKC", kept).replace("−", "-"))
        if tokens:
            rows.append(Row(number, tuple(map(value_of, tokens))))
        elif comment and len(rows) < 8:
            comments.append(Row(number, tuple(_TOKEN.findall(comment[0]))))
    # A piece may be written as one word of four letters.
    words = [row for row in rows if re.fullmatch("[a-z]{4}|[A-Z]{4}", str(row.values[-1]))]
    if 2 * sum(len(row.values) <= 2 for row in words) > len(rows):
        spelt = {row.line: (*row.values[:-1], *str(row.values[-1])) for row in words}
        rows = [Row(row.line, spelt.get(row.line, row.values)) for row in rows]
    return rows, comments


def _without_remarks(rows: list[Row]) -> list[Row]:
    """Words after a piece's numbers are a remark, if every piece has as many numbers."""
    if all(row.is_numeric for row in rows):
        return rows
    leads = [len(list(takewhile(lambda v: isinstance(v, int), row.values))) for row in rows]
    counts = Counter(lead for lead in leads if lead >= 4)
    if not counts or 2 * max(counts.values()) < len(rows) or len(counts) > 1:
        return rows
    return [
        Row(row.line, row.values[:lead]) if lead >= 4 else row
        for row, lead in zip(rows, leads, strict=True)
    ]


def _without_unknown_columns(lines: list[str]) -> list[str]:
    """Where a row of names tells the columns apart, keep only those that describe the pieces."""
    for start, line in enumerate(lines[:16]):
        for delimiter in ",;\t":
            names = [
                name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter), [])
            ]
            if side_order_of(tuple(names)):
                kept = [
                    i for i, n in enumerate(names) if _side_of(n) or _OTHER_COLUMNS.fullmatch(n)
                ]
                rows = [next(csv.reader([line], delimiter=delimiter), []) for line in lines[start:]]
                return lines[:start] + [
                    " ".join(row[i] for i in kept) if len(row) == len(names) else whole
                    for row, whole in zip(rows, lines[start:], strict=True)
                ]
    return lines


def _side_of(name: Value) -> str:
    return _SIDE_OF.get(re.sub(r"[ _-]?(colou?r|edge|side)[ _-]?", "", str(name).lower()), "")


def _is_damaged_piece(row: Row) -> bool:
    """Whether a row that stands between pieces is one of them, rather than a heading."""
    return isinstance(row.values[0], int) or (row.number_count > 0 and not row.word_count)


def _is_data(row: Row, width: int) -> bool:
    numbers = row.number_count
    if numbers == len(row.values):
        return True
    if numbers and not row.word_count and len(row.values) >= max(4, width):
        return True
    if len(row.values) < 4:
        return False
    if numbers == width >= 4 and row.word_count <= 2:
        return True
    plain = all(isinstance(value, int) or len(value) == 1 for value in row.values)
    # One stray word does not make a title of a piece: better to name its line.
    return plain or (len(row.values) == numbers + 1 and numbers in (width - 1, width))
