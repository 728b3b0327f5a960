"""Tells a damaged record from a title, a header or a footer, in a list of placements.

Such a list may be partial, so nothing later would show that a record is missing. A line that
looks like data must therefore be refused here.
"""

from collections.abc import Mapping

from e2exact.instances.parsing.inference import Size
from e2exact.instances.parsing.parsed import LineError
from e2exact.instances.parsing.table import Row


def check_other_lines(
    rows: list[Row],
    records: list[Row],
    lengths: Mapping[int, int],
    size: Size,
    named_above: int | None,
) -> None:
    """Refuse any of the `rows` that is none of the `records`, but looks like one.

    `lengths` has the number of records of each board, by its first line. `named_above` is the
    line that names the columns, if there is one.
    """
    record_lines, model = {row.line for row in records}, records[0]
    has_a_partial_board = min(lengths.values()) < size[0] * size[1]
    next_record, damaged = None, None
    for row in reversed(rows):
        if row.line in record_lines:
            next_record = row.line
            continue
        if next_record is not None and next_record in lengths:
            under_names = named_above is not None and named_above < row.line < model.line
            is_data = not _may_stand_above(row, model, lengths[next_record], size, under_names)
        else:
            is_data = isinstance(row.values[0], int) or _resembles(row, model)
        if is_data or (has_a_partial_board and _is_a_record_among_words(row, model)):
            damaged = row
    if damaged:
        count = model.number_count
        raise LineError(damaged.line, f"this line is not {count} whole numbers", "correct it")


def check_short_lines(rows: list[Row], widest: int) -> None:
    """In a file of long lines, refuse one that was cut down to `widest` numbers or fewer."""
    long = [row for row in rows if row.number_count > widest]
    labels = long[0].word_count
    for row in rows:
        is_cut = 3 <= row.number_count <= widest and row.word_count <= labels
        # Above the first, a few bare numbers are a header.
        if is_cut and (row.line > long[0].line or (labels and not row.is_numeric)):
            raise LineError(row.line, "this line is too short", "check that nothing is cut off")


def _may_stand_above(row: Row, model: Row, records: int, size: Size, under_names: bool) -> bool:
    """Whether a line above a board of this many records can be its title or its header."""
    numbers = [value for value in row.values if isinstance(value, int)]
    count, cells = model.number_count, size[0] * size[1]
    is_as_long = len(row.values) >= count > 2 and len(numbers) >= count - 1
    if is_as_long and isinstance(row.values[0], int):
        return False
    if row.word_count > model.word_count:
        # With few columns, a title such as "Board 2 466" has the shape of a damaged record.
        return count <= 3 or not _lacks_one_number(row, model)
    if records >= cells or not numbers:
        return True
    if under_names:
        return False
    # Above a partial board, a header holds one number, or else numbers that can be explained.
    is_lone_number = len(row.values) == 1 and count > 2
    states_size = sorted(numbers[:2]) == sorted(size)
    return is_lone_number or states_size or set(numbers) <= {*size, cells, records}


def _resembles(row: Row, model: Row) -> bool:
    """Whether a line among or below the records is more like them than like a remark."""
    if _lacks_one_number(row, model):
        return True
    if row.word_count > model.word_count or not row.number_count:
        return False
    # Records may have labels, as in "piece 4 row 0". A footer such as "Total 25" has another.
    return not model.word_count or row.values[0] == model.values[0] or row.number_count > 1


def _lacks_one_number(row: Row, model: Row) -> bool:
    count = model.number_count
    return len(row.values) == len(model.values) and row.number_count >= count - 1 > 1


def _is_a_record_among_words(row: Row, model: Row) -> bool:
    """Whether a line has all the numbers of a record, and too few further words to be prose."""
    further_words = row.word_count - model.word_count
    return row.number_count == model.number_count and 0 < 2 * further_words <= row.number_count
