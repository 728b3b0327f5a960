"""Text with one piece a line: e2pieces.txt, Owen, Heule, INF6102 and the site's CSV."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from statistics import median_high

from e2exact.board.board import Board
from e2exact.board.puzzle import MAX_COLOUR, RIM, Clue, Piece, Puzzle
from e2exact.board.runtime.errors import InputError
from e2exact.instances.formats.tiles import as_laid, upside_down
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.inference import (
    CLOCKWISE,
    Size,
    counts_as_rim,
    fill_a_board,
    number_colours,
    pair_up,
    parse_pieces,
    reordered,
    size_of,
)
from e2exact.instances.parsing.parsed import LineError, ParsedBoard, Reading, quoted
from e2exact.instances.parsing.table import Row, Table

_COURSE_ORDER = "NSWE"
_CSV_RIM = 0xFFFF


def identify(table: Table) -> str | None:
    """Name this table's format. A header whose size the pieces belie says nothing."""
    name = _by_header(table)
    if name in ("owen", "inf6102", "inf6102-solution"):
        sides = table.head[-1].numbers("a size")
        if _belie(table.body, (sides[0], sides[-1])):
            return "e2pieces"
    return name


def _by_header(table: Table) -> str | None:
    shape = [len(row.values) for row in table.head]
    if not table.body:
        return None
    if _width(table) >= 7 or any(int("1" * 16) in row.values for row in table.body):
        return "site-csv"
    if shape == [1]:
        (number,) = table.head[0].numbers("a size")
        if number == len(table.body):
            return "e2pieces"
        if number * number == len(table.body):
            hinted = _are_hints(table.body, number)
            if hinted and (_reads(read_heule, table) or not _reads(read_inf6102, table)):
                return "heule"
            return "inf6102"
        return "heule" if number == 0 or _sizes_after(table.body, number) else "inf6102"
    if shape in ([], [3]):
        return "e2pieces"
    return "inf6102-solution" if shape == [1, 1] else "owen"


def fit(content: Content) -> bool:
    """Whether this is a list of pieces that has the corners and sides of some board."""
    table = content.table
    try:
        name = identify(table)
    except InputError:
        return False
    readers = {
        "e2pieces": read_e2pieces,
        "owen": read_owen,
        "heule": read_heule,
        "inf6102": read_inf6102,
        "inf6102-solution": read_inf6102_solution,
        "site-csv": read_site_csv,
    }
    return name is not None and _reads(readers[name], split(table)[0], CLOCKWISE)


def _reads(
    reader: Callable[[Table, Reading], ParsedBoard], table: Table, order: str | None = None
) -> bool:
    try:
        return not reader(table, Reading(order)).doubt
    except InputError:
        return False


def split(table: Table) -> list[Table]:
    """INF6102 solutions may follow one another in a file, each under its two header lines."""
    rows = table.head + table.body
    single = [len(row.values) == 1 for row in rows]
    starts = [i for i in range(len(rows) - 2) if single[i : i + 3] == [True, True, False]]
    if len(starts) < 2 or starts[0] != 0:
        return [table]
    return [
        Table(rows[start : start + 2], rows[start + 2 : end], table.side_order)
        for start, end in pairwise([*starts, len(rows)])
    ]


def read_e2pieces(table: Table, reading: Reading) -> ParsedBoard:
    """The pieces alone decide the size, whatever stands above them."""
    head, body = table.head, table.body
    if body and not head and _opens_with_a_header(body):
        head, body = body[:1], body[1:]
    if not body:
        raise InputError("it lists no pieces", "give four colours on each line")
    has_three_numbers = [len(row.values) for row in head] == [3]
    if head and [row.values for row in head] != [(len(body),)]:
        if not (has_three_numbers or _are_a_set(body)):
            _header(table, [], "four colours on each line")
        lines = " and ".join(str(row.line) for row in head)
        reading.notes.append(f"took line {lines} for a header, and did not use it")
    parsed = parse_pieces(_piece_rows(body), reading, None, table.side_order)
    if has_three_numbers:
        # The line may be a piece that lost a colour, and the rest may still fill some board.
        states_size = {parsed.width, parsed.height} <= set(head[0].values)
        if parsed.doubt or not (states_size or pair_up(_piece_rows(body))):
            raise LineError(head[0].line, "this line has 3 values, not 4", "give four colours")
    return as_laid(parsed, reading)


def read_owen(table: Table, reading: Reading) -> ParsedBoard:
    width, height = _header(table, [2], "the width and the height first")
    order = table.side_order or CLOCKWISE
    parsed = parse_pieces(_piece_rows(table.body), reading, (width, height), order)
    return as_laid(parsed, reading)


def read_heule(table: Table, reading: Reading) -> ParsedBoard:
    (count,) = _header(table, [1], "the number of hints first")
    if not 0 <= count < len(table.body):
        raise LineError(table.head[0].line, f"there are not {count} hints", "correct the number")
    order = table.side_order or CLOCKWISE
    parsed = parse_pieces(_piece_rows(table.body[count:]), reading, None, order)
    for row in table.body[:count]:
        hint = row.numbers("row, column, piece and rotation")
        if len(hint) != 4:
            raise LineError(row.line, "this is no hint", "give row, column, piece and rotation")
        rotation = 0 if hint[3] == 4 else hint[3]
        parsed.clues.append(_clue(parsed, row, hint[0] - 1, hint[1] - 1, hint[2] - 1, rotation))
    return parsed


def read_inf6102(table: Table, reading: Reading) -> ParsedBoard:
    (side,) = _header(table, [1], "the board's side first")
    order = table.side_order or _COURSE_ORDER
    parsed = parse_pieces(_piece_rows(table.body), reading, (side, side), order)
    if not reading.side_order and not table.side_order:
        reading.notes.append(f"inferred the side order {order} from the INF6102 header")
    return as_laid(parsed, reading)


def read_inf6102_solution(table: Table, reading: Reading) -> ParsedBoard:
    _, side = _header(table, [1, 1], "the conflicts and the board's side first")
    listed, _ = number_colours(_piece_rows(table.body), reading, (side, side))
    tiles = reordered(listed, reading.side_order or table.side_order or _COURSE_ORDER)
    return ParsedBoard(width=side, height=side, tiles=upside_down(tiles, side))


def read_site_csv(table: Table, reading: Reading) -> ParsedBoard:
    (side,) = _header(table, [1], "the board's side first")
    body = _without_numbers(table.body, 4 if _width(table) < 6 else 7)
    rows = [Row(row.line, tuple(_binary(row, word) for word in row.values[:4])) for row in body]
    if reading.rim is None and any(_CSV_RIM in row.values for row in rows):
        reading = replace(reading, rim=str(_CSV_RIM))
    elif reading.rim and re.fullmatch("[01]{16}", reading.rim):
        reading = replace(reading, rim=str(int(reading.rim, 2)))
    parsed = parse_pieces(rows, reading, (side, side), table.side_order or CLOCKWISE)
    for piece, row in enumerate(body):
        hint = Row(row.line, row.values[4:]).numbers("x, y and rotation")
        if any(hint):
            parsed.clues.append(_clue(parsed, row, hint[1], hint[0], piece, hint[2]))
    return parsed


def write_e2pieces(board: Board) -> str:
    return _lines(board.puzzle.pieces)


def write_owen(board: Board) -> str:
    puzzle = board.puzzle
    return _lines([(puzzle.width, puzzle.height), *puzzle.pieces])


def write_heule(board: Board) -> str:
    puzzle = board.puzzle
    hints = [
        (clue.cell // puzzle.width + 1, clue.cell % puzzle.width + 1, clue.piece + 1, clue.rotation)
        for clue in puzzle.clues
    ]
    return _lines([(len(hints),), *hints, *puzzle.pieces])


def write_inf6102(board: Board) -> str:
    return _lines([(_side(board.puzzle),), *_in_course_order(board.puzzle.pieces)])


def write_inf6102_solution(board: Board) -> str:
    side = _side(board.puzzle)
    tiles = upside_down(_in_course_order(board.edges.tolist()), side)
    return _lines([(board.max_score - board.score,), (side,), *tiles])


def write_site_csv(board: Board) -> str:
    puzzle = board.puzzle
    side = _side(puzzle)
    hints = {c.piece: (c.cell % side, c.cell // side, c.rotation) for c in puzzle.clues}
    lines = [str(side)]
    for number, piece in enumerate(puzzle.pieces):
        if hints.get(number) == (0, 0, 0):
            # 0,0,0 means no hint, so list the piece turned back, and let the hint turn it.
            piece, hints[number] = piece[1:] + piece[:1], (0, 0, 1)
        words = [f"{_CSV_RIM if colour == RIM else colour:016b}" for colour in piece]
        lines.append(",".join([*words, *map(str, hints.get(number, (0, 0, 0)))]))
    return "\n".join(lines) + "\n"


def _lines(rows: Iterable[Sequence[int]]) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def _width(table: Table) -> int:
    return median_high(len(row.values) for row in table.body)


def _side(puzzle: Puzzle) -> int:
    if puzzle.width != puzzle.height:
        raise InputError("that format holds only square boards", "use owen, link or site-json")
    return puzzle.width


def _in_course_order(pieces: Iterable[Sequence[int]]) -> list[Piece]:
    return [tuple(piece[CLOCKWISE.index(side)] for side in _COURSE_ORDER) for piece in pieces]


def _header(table: Table, shape: list[int], wanted: str) -> list[int]:
    if not table.body:
        raise InputError("it lists no pieces", "give four colours on each line")
    if [len(row.values) for row in table.head] != shape:
        line = (table.head or table.body)[0].line
        raise LineError(line, "the header does not fit this format", f"give {wanted}")
    return [number for row in table.head for number in row.numbers(wanted)]


def _are_a_set(rows: list[Row]) -> bool:
    """Whether these rows are all the pieces of some board, and nothing else."""
    try:
        return fill_a_board(_piece_rows(rows))
    except InputError:
        return False


def _belie(rows: list[Row], stated: Size) -> bool:
    """Whether these rows are a whole set of another size, and no list that was cut off.

    A list that only lacks inner pieces may fill a narrower board with a frame of the same length.
    """
    width, height = stated
    if width * height == len(rows) or not _are_a_set(rows):
        return False
    same_frame = any(sum(size) == width + height for size in _sizes_after(_piece_rows(rows), 0))
    return not same_frame and pair_up(_piece_rows(rows))


def _opens_with_a_header(rows: list[Row]) -> bool:
    """Whether the first row is no piece, since the rows under it are a whole set without it.

    Their colours must pair up too. Otherwise the first row may be a piece, since a set that lacks
    one inner piece can have the corners and sides of another board.
    """
    if not rows[0].is_numeric or _are_a_set(rows) or not _are_a_set(rows[1:]):
        return False
    return pair_up(_piece_rows(rows[1:]))


def _sizes_after(body: list[Row], count: int) -> list[Size]:
    """The boards that the rows after the first `count` would fill, with some colour as the rim."""
    tallies = counts_as_rim([Row(row.line, row.values[-4:]) for row in body[max(count, 0) :]])
    return list(filter(None, map(size_of, islice(tallies.values(), MAX_COLOUR + 1))))


def _are_hints(body: list[Row], count: int) -> bool:
    return any(
        all(
            value in range(1, limit + 1)
            for row in body[:count]
            for value, limit in zip(row.values, (height, width, width * height), strict=False)
        )
        for width, height in _sizes_after(body, count)
    )


def _piece_rows(body: list[Row]) -> list[Row]:
    rows = _without_numbers(body, 4)
    if len(rows) > 8 and all(row.values[0] == number for number, row in enumerate(rows, 1)):
        raise LineError(
            rows[0].line,
            "the first column numbers the pieces, and three follow",
            "give four colours",
        )
    return rows


def _without_numbers(body: list[Row], width: int) -> list[Row]:
    """Rows of `width` values. A column of piece numbers is removed, and sets their order."""
    numbered = 2 * sum(len(row.values) == width + 1 for row in body) > len(body)
    for row in body:
        if len(row.values) != width + numbered:
            wanted = "four colours" if width == 4 else "four colours and x, y, rotation"
            raise LineError(
                row.line,
                f"this line has {len(row.values)} values, not {width + numbered}",
                f"give {'a piece number and ' * numbered}{wanted}",
            )
    if not numbered:
        return body
    for column, rest in ((0, slice(1, None)), (-1, slice(-1))):
        by_number = {row.values[column]: Row(row.line, row.values[rest]) for row in body}
        for first in (1, 0):
            if by_number.keys() == set(range(first, first + len(body))):
                return [by_number[number] for number in range(first, first + len(body))]
    seen = set()
    for row in body:
        number = row.values[0]
        if number in seen or number not in range(len(body) + 1):
            break
        seen.add(number)
    raise LineError(
        row.line,
        f"{quoted(number)} does not fit a column of piece numbers",
        f"number the pieces 1 to {len(body)}, once each, or give only their colours",
    )


def _binary(row: Row, word: int | str) -> int:
    if not re.fullmatch("[01]{1,16}", str(word)):
        raise LineError(
            row.line, f"{quoted(word)} is not a 16-bit binary word", "keep these columns as text"
        )
    return int(str(word), 2)


def _clue(
    parsed: ParsedBoard, source: Row, row: int, column: int, piece: int, rotation: int
) -> Clue:
    if not (0 <= row < parsed.height and 0 <= column < parsed.width):
        raise LineError(source.line, "this hint is off the board", "correct or remove it")
    if not (0 <= piece < parsed.width * parsed.height and 0 <= rotation < 4):
        raise LineError(source.line, "this hint has no such piece or rotation", "correct it")
    return Clue(row * parsed.width + column, piece, rotation)
