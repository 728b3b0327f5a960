"""Works out what a list of pieces leaves unsaid: the rim, the size and the side order."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from math import isqrt

from e2exact.board.board import LETTERS
from e2exact.board.colours import seam_colours
from e2exact.board.puzzle import MAX_COLOUR, MAX_SIDE, RIM, Piece, canonical, check_size, opposite
from e2exact.board.runtime.errors import InputError
from e2exact.instances.official import is_official
from e2exact.instances.parsing.parsed import LineError, ParsedBoard, Reading, quoted
from e2exact.instances.parsing.table import Row, Value, side_order_of, value_of

CLOCKWISE = "NESW"
# One for each column that can lie opposite the first. Every other order is one of these, turned
# or mirrored.
_READINGS = (CLOCKWISE, "NSWE", "NEWS")

_NO_RIM = (
    "no colour lies as a rim would, and puzzles without a rim are not supported",
    "if there is one, name the rim with --rim",
)

Size = tuple[int, int]


def parse_side_order(text: str) -> str:
    words = re.findall("[a-z]+", text.lower())
    order = side_order_of(tuple(words[0] if len(words) == 1 else words))
    if order is None:
        raise InputError(
            f"cannot use the side order {quoted(text)}", "name each side once, like NESW or NSWE"
        )
    return order


def reordered(pieces: Sequence[Piece], order: str) -> list[Piece]:
    """Pieces that list their sides in `order`, as north, east, south, west."""
    north, east, south, west = map(order.index, CLOCKWISE)
    return [(piece[north], piece[east], piece[south], piece[west]) for piece in pieces]


def mirrored(pieces: Sequence[Piece]) -> list[Piece]:
    return reordered(pieces, "NWSE")


def rim_counts(width: int, height: int) -> Counter[int]:
    """How many cells have 0, 1, 2 or more sides on the rim."""

    def along(length: int) -> dict[int, int]:
        return {2: 1} if length == 1 else {1: 2, 0: length - 2}

    counts: Counter[int] = Counter()
    for across, columns in along(width).items():
        for down, rows in along(height).items():
            counts[across + down] += columns * rows
    return +counts


def unbalanced(pieces: Sequence[Piece]) -> list[int]:
    """In a perfect frame, the side after one piece's rim meets the side before the next one's."""
    surplus: Counter[int] = Counter()
    for piece in pieces:
        for side, colour in enumerate(piece):
            if colour != RIM:
                surplus[colour] += (piece[side - 1] == RIM) - (piece[side - 3] == RIM)
    return sorted(colour for colour, count in surplus.items() if count)


def parse_pieces(
    rows: Sequence[Row], reading: Reading, size: Size | None, order: str | None
) -> ParsedBoard:
    """The puzzle in rows of four colours. `size` and `order` are what a header says, if any."""
    pieces, size = number_colours(rows, reading, size)
    doubt = "" if reading.rim is not None else _doubt_on_rim(pieces, size)
    if reading.side_order:
        order = reading.side_order
    elif order:
        doubt = _doubt_on_order(pieces, order, size, rows) or doubt
    else:
        order = _infer_order(pieces, size, reading)
    return ParsedBoard(
        width=size[0],
        height=size[1],
        pieces=reordered(pieces, order),
        doubt=doubt,
        order_is_stated=bool(reading.side_order),
    )


def number_colours(
    rows: Sequence[Row], reading: Reading, size: Size | None
) -> tuple[list[Piece], Size]:
    """The rows with numbers for colours and 0 for the rim, and the board's size."""
    check_count(len(rows), size, rows[-1].line if rows else None)
    colours = {value for row in rows for value in row.values}
    if len(colours) > MAX_COLOUR + 1:
        raise InputError(
            f"{len(colours) - 1} colours are past the limit", f"use {MAX_COLOUR} at most"
        )
    rim = _find_rim(rows, colours, reading, size)
    numbers = _numbering(colours - {rim}, rows, reading) | {rim: RIM}
    pieces = [tuple(numbers[value] for value in row.values) for row in rows]
    if size is None:
        size = size_of(Counter(piece.count(RIM) for piece in pieces)) or _square(rows)
        reading.notes.append(f"inferred a board {size[0]} wide and {size[1]} high")
    return pieces, size


def counts_as_rim(rows: Sequence[Row]) -> dict[Value, Counter[int]]:
    """For each colour, how many pieces show it on 0, 1, 2 or more sides."""
    tallies: dict[Value, Counter[int]] = defaultdict(Counter)
    for row in rows:
        for colour in set(row.values):
            tallies[colour][row.values.count(colour)] += 1
    return {
        c: counting + Counter({0: len(rows) - counting.total()}) for c, counting in tallies.items()
    }


def size_of(counts: Counter[int]) -> Size | None:
    """The board, no higher than wide, that has these numbers of inner, side and corner cells."""
    total = counts.total()
    sizes = [(total // h, h) for h in range(1, isqrt(total) + 1) if total % h == 0]
    return next((size for size in sizes if rim_counts(*size) == counts), None)


def fill_a_board(rows: Sequence[Row]) -> bool:
    """Whether these rows have, with some colour as the rim, just the pieces of some board."""
    if len(rows) < 4:
        return False
    tallies = islice(counts_as_rim(rows).values(), MAX_COLOUR + 1)
    return any(size and min(size) > 1 for size in map(size_of, tallies))


def pair_up(rows: Sequence[Row]) -> bool:
    """Whether every colour is on an even number of sides, as in any set with a perfect board."""
    sides = Counter(value for row in rows for value in row.values)
    return not any(count % 2 for count in sides.values())


def check_count(count: int, size: Size | None, last_line: int | None = None) -> None:
    if size:
        check_size(*size)
        if count != size[0] * size[1]:
            raise LineError(
                last_line,
                f"a board {size[0]} wide and {size[1]} high needs {size[0] * size[1]} pieces, "
                f"not {count}",
                "check the size, and that nothing is cut off",
            )
    if not 0 < count <= MAX_SIDE**2:
        raise InputError(f"{count} pieces are outside the size limit", f"give 1 to {MAX_SIDE**2}")


def _square(rows: Sequence[Row]) -> Size:
    side = isqrt(len(rows))
    if side < 2 or side * side != len(rows):
        raise LineError(
            rows[-1].line,
            f"the corner, side and inner pieces among these {len(rows)} fill no board",
            "check that nothing is cut off, or name the rim with --rim",
        )
    return side, side


def _find_rim(
    rows: Sequence[Row], colours: set[Value], reading: Reading, size: Size | None
) -> Value:
    if reading.rim is not None:
        for spelling in (reading.rim, reading.rim.swapcase()):
            if value_of(spelling) in colours:
                return value_of(spelling)
        raise InputError(f"no piece has the colour {quoted(reading.rim)}", "correct --rim")
    fitting = [
        colour
        for colour, counts in counts_as_rim(rows).items()
        if (counts == rim_counts(*size) if size else size_of(counts))
    ]
    usual = [colour for colour in (RIM, "a", "A") if colour in (fitting or colours)]
    if usual:
        return usual[0]
    if len(fitting) == 1:
        reading.notes.append(f"inferred that the rim is {quoted(fitting[0])}")
        return fitting[0]
    if not fitting:
        raise InputError(*_NO_RIM)
    choices = " or ".join(sorted(map(quoted, fitting))[:4])
    raise InputError(f"the rim may be {choices}", "name the rim with --rim")


def _numbering(colours: set[Value], rows: Sequence[Row], reading: Reading) -> dict[Value, int]:
    """A number from 1 for each colour but the rim: its own, where it can keep it."""
    words = sorted(colour for colour in colours if isinstance(colour, str))
    numbers = sorted(colour for colour in colours if isinstance(colour, int))
    odd: set[Value] = {word for word in words if len(word) != 1 or not word.isalpha()}
    odd |= {number for number in numbers if number < 0}
    if words and numbers and not odd:
        odd = set(words if len(words) <= len(numbers) else numbers)
    for row in rows:
        for value in odd.intersection(row.values):
            raise LineError(
                row.line, f"{quoted(value)} is no colour", "use all numbers from 0, or all letters"
            )
    letters = "".join(words)
    if words and letters.isascii() and (letters.islower() or letters.isupper()):
        shift = letters[0] in "aA"
        return {word: LETTERS.index(word.lower()) + shift for word in words}
    if words or max(numbers, default=0) > MAX_COLOUR:
        reading.notes.append("numbered the colours from 1, in ascending order")
        ranked: list[Value] = [*words, *numbers]
        return {colour: number for number, colour in enumerate(ranked, 1)}
    spare = min(set(range(1, len(numbers) + 2)) - colours)
    if RIM in colours:
        reading.notes.append(f"colour 0 is not the rim here, so it becomes {spare}")
    return {number: number or spare for number in numbers}


def _misfit(pieces: Sequence[Piece], size: Size) -> int | None:
    """The first piece whose two rim sides lie as in no cell: opposite, or in one row adjacent."""
    for index, piece in enumerate(pieces):
        if piece.count(RIM) == 2:
            across = piece[opposite(piece.index(RIM))] == RIM
            if across != (min(size) == 1):
                return index
    return None


def _frame_is_apart(pieces: Sequence[Piece]) -> bool:
    frame, inner = seam_colours(pieces)
    return frame.keys().isdisjoint(inner)


def _doubt_on_rim(pieces: Sequence[Piece], size: Size) -> str:
    """A few pieces of the wrong class may be a typo. Many show that the colour is no rim."""
    needed = rim_counts(*size)
    missing = (needed - Counter(piece.count(RIM) for piece in pieces)).total()
    if missing > max(2, (needed.total() - needed[0]) // 4):
        raise InputError(*_NO_RIM)
    cause = "the numbers of corner, side and inner pieces fit no board"
    return f"{cause}; correct the pieces, or confirm the rim with --rim" if missing else ""


def _doubt_on_order(listed: Sequence[Piece], order: str, size: Size, rows: Sequence[Row]) -> str:
    """A header decides, unless its reading cannot be right. One that looks wrong is in doubt."""
    even = not any(count % 2 for count in Counter(c for p in listed for c in p if c).values())

    def merits(way: str) -> tuple[bool, bool]:
        pieces = reordered(listed, way)
        return even and min(size) > 1 and not unbalanced(pieces), _frame_is_apart(pieces)

    misfit, own = _misfit(reordered(listed, order), size), merits(order)
    if misfit is None and all(own):
        return ""
    others = [other for other in _READINGS if _misfit(reordered(listed, other), size) is None]
    if not others:
        return (
            "in no side order do the rim sides of all corners fit; "
            f"correct the pieces, or confirm the order with --side-order {order}"
        )
    best = max(others, key=merits)
    if misfit is not None:
        raise LineError(
            rows[misfit].line,
            f"read as {order}, the rim sides of this piece fit no cell",
            f"name the right order, as in --side-order {best}",
        )
    if merits(best) <= own:
        return ""
    merit = "keeps frame colours apart from inner ones"
    if merits(best)[1] <= own[1]:
        merit = "lets the frame close"
    return (
        f"the header implies that the sides run {order}, but only --side-order {best} {merit}; "
        f"give that, or --side-order {order}"
    )


def _infer_order(listed: Sequence[Piece], size: Size, reading: Reading) -> str:
    readings = {order: reordered(listed, order) for order in _READINGS}
    possible = [order for order in _READINGS if _misfit(readings[order], size) is None]
    if not possible:
        raise InputError(
            "in no side order do the rim sides of all corners fit",
            "correct the pieces, or force an order with --side-order",
        )
    preferred = [order for order in possible if _frame_is_apart(readings[order])] or possible
    for order in preferred:
        for choice in (order, order.translate(str.maketrans("EW", "WE"))):
            if is_official(reordered(listed, choice)):
                reading.notes.append(f"inferred the side order {choice}: it gives the official set")
                return choice
    first = sorted(map(canonical, readings[preferred[0]]))
    for order in preferred[1:]:
        pieces = readings[order]
        if first not in (sorted(map(canonical, pieces)), sorted(map(canonical, mirrored(pieces)))):
            choices = " or ".join(preferred)
            raise InputError(
                f"the sides may run {choices}, and these are different puzzles",
                "say which with --side-order",
            )
    reason = "rim sides of the corners" if len(possible) == 1 else "colours of the frame"
    reading.notes.append(f"inferred the side order {preferred[0]} from the {reason}")
    return preferred[0]
