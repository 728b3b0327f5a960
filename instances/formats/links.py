"""Viewer links, their bare parameters, and their bare letters."""

import re
from collections.abc import Iterator
from functools import partial
from math import isqrt
from urllib.parse import quote

from e2exact.board.board import EMPTY, LETTERS, Board
from e2exact.board.clues import OFFICIAL_CLUES
from e2exact.board.public import public
from e2exact.board.puzzle import MAX_SIDE, Clue, Piece, check_size
from e2exact.board.runtime.errors import InputError
from e2exact.instances import official
from e2exact.instances.formats.pasted import (
    MAX_LETTERS,
    MAX_LINK,
    Line,
    cut_link,
    has_parameters,
    lines_of,
    parameters_of,
    passages,
    size_by_rim,
)
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.inference import Size, reordered
from e2exact.instances.parsing.parsed import FileEntry, ParsedBoard, Reading, quoted

_BARE = re.compile(r"[a-z]{16,}|[A-Z]{16,}")
# No word is this long, so such a run is part of a board.
_LETTERS = re.compile(r"[a-z]{32,}|[A-Z]{32,}")
_TOO_LARGE = ("it is past the size limit", f"keep a board within {MAX_SIDE}×{MAX_SIDE}")
_WRAPPING = str.maketrans("", "", "<>\"'`,;")


def recognises(content: Content) -> bool:
    if content.is_json:
        return False
    lines = lines_of(content.text[: 2 * MAX_LETTERS])
    if has_parameters(lines):
        return True
    bare = [line for _, line in _bare_lines(lines)]
    if all(len(line) <= 4 for line in bare):
        # Four letters a line are a list of pieces, unless they are words that lie as on a board.
        has_header = any(line[0].isdigit() for _, line in lines[:8])
        spaced = any(len(line.split()) > 1 for _, line in lines[-1:])
        return not (has_header or spaced) and size_by_rim("".join(bare)) is not None
    runs = (run for line in bare for run in re.findall("[a-z]{5,}|[A-Z]{5,}", line))
    opens = bool(re.match("a[a-z]{4}|A[A-Z]{4}|[a-z]{16}", bare[0]) or _LETTERS.search(bare[0]))
    return opens and sum(map(len, runs)) > 0.8 * sum(map(len, bare))


def read(content: Content) -> Iterator[FileEntry]:
    content.check_lines()
    if content.text.count("edges") == 1:
        content.check_small()
    lines = lines_of(content.text)
    if not has_parameters(lines):
        yield from _read_bare(lines)
        return
    found = passages(lines)
    if not found:
        return
    # In a plain list of links, any other line is a damaged one. Under a title it may be prose.
    is_list = len(found) > 1 and found[0][0][0] == lines[0][0]
    entries = []
    linked_lines: set[int] = set()
    linked_letters = set()
    for passage in found:
        link, rest = cut_link(passage)
        entries.append(FileEntry(passage[0][0], partial(_parse_link, link)))
        linked_lines.update(number for number, _ in passage[: len(passage) - len(rest)])
        linked_letters.add(parameters_of(link).get("board_edges"))
    for number, line in lines:
        if number in linked_lines:
            continue
        # Prose may repeat the letters of its link, and that is no further board.
        has_other_letters = any(run not in linked_letters for run in _LETTERS.findall(line))
        is_bare = number > found[0][0][0] and _BARE.fullmatch(line)
        if is_list or is_bare or has_other_letters:
            entries.append(FileEntry(number, partial(_parse_stray, line)))
    yield from sorted(entries, key=lambda entry: entry.line or 0)


@public
def viewer_link(board: Board) -> str | None:
    """Return a link that shows the board in its own letters, or None past 25 colours.

    `board` must be a `Board`, and no other source.
    """
    puzzle = board.puzzle
    if board.board_edges is None:
        return None
    name = puzzle.name or (official.NAME if puzzle.official else "")
    if official.names_official(name) and not puzzle.official:
        name = ""
    fields = {"puzzle": quote(name, safe="+", errors="replace")}
    if puzzle.width == puzzle.height and not puzzle.motifs_order:
        start = "https://eternity2.dev/viewer?"
        fields["puzzle_size"] = str(puzzle.width)
    else:
        start = "https://e2.bucas.name/#"
        fields |= {"board_w": str(puzzle.width), "board_h": str(puzzle.height)}
    fields["board_edges"] = board.board_edges
    if (not puzzle.official or puzzle.motifs_order == "jef") and puzzle.size < 1000:
        fields["board_pieces"] = "".join(f"{p // 4 + 1:03}" for p in board.placements)
    fields["motifs_order"] = quote(puzzle.motifs_order or "", safe="", errors="replace")
    hints = (f"{clue.cell}.{clue.rotation}" for clue in puzzle.clues if _can_hint(board, clue))
    fields["hints"] = "-".join(hints)
    return start + "&".join(f"{key}={value}" for key, value in fields.items() if value)


def link_notes(board: Board) -> list[str]:
    """What the viewers will not show of the board's link."""
    if board.edges.max() <= official.COLOURS:
        return []
    return [f"the viewers draw only {official.COLOURS} colours, and the link has letters past them"]


def write(board: Board) -> str:
    link = viewer_link(board)
    if link is None:
        raise InputError("a link has letters for only 25 colours", "save as .json instead")
    return link + "\n"


def parse_parameters(fields: dict[str, str], reading: Reading) -> ParsedBoard:
    size = _stated_size(fields)
    letters = fields.get("board_edges")
    if not letters:
        raise InputError("it has no board_edges, so it may be cut off", "copy the whole link")
    if len(letters) > MAX_LETTERS:
        raise InputError(*_TOO_LARGE)
    letters = letters.lower() if letters.isupper() else letters
    if reading.rim not in (None, "0", "a"):
        rim = reading.rim.lower()
        if len(rim) != 1 or rim not in letters:
            raise InputError(f"no tile has the letter {quoted(rim)}", "correct --rim")
        letters = letters.translate(str.maketrans(rim + "a", "a" + rim))
    width, height = size or size_by_rim(letters) or _square_around(letters)
    tiles = reordered(_tiles(letters, width, height), reading.side_order or "NESW")
    return ParsedBoard(
        width=width,
        height=height,
        name=fields.get("puzzle", ""),
        tiles=tiles,
        numbers=_numbers(fields.get("board_pieces", ""), tiles),
        hints=_hints(fields.get("hints", "")),
        motifs_order=fields.get("motifs_order", "").lower() or None,
    )


def _can_hint(board: Board, clue: Clue) -> bool:
    """Whether a reader would find this clue's piece from the hint alone."""
    if board.puzzle.official:
        for known in OFFICIAL_CLUES:
            if known.cell == clue.cell:
                return known.piece == clue.piece
    return board.placements[clue.cell] == clue.placement


def _parse_link(link: str, reading: Reading) -> ParsedBoard:
    if len(link) > MAX_LINK:
        raise InputError(*_TOO_LARGE)
    return parse_parameters(parameters_of(link), reading)


def _bare_lines(lines: list[Line]) -> list[Line]:
    """The lines without spaces, quotes, or a title above them."""
    packed = [(number, "".join(line.translate(_WRAPPING).split())) for number, line in lines]
    for index, ((_, line), (_, letters)) in enumerate(zip(lines, packed, strict=True)):
        # A long run of letters beside other signs is a damaged board, and no title.
        if _BARE.search(line) or re.match("a[a-z]*$|A[A-Z]*$|[a-z]{32}", letters):
            return packed[index:]
    return packed


def _read_bare(lines: list[Line]) -> Iterator[FileEntry]:
    """Bare letters: one board, however it is wrapped or spaced, or one board a line."""
    lines = _bare_lines(lines)
    joined = "".join(line for _, line in lines)
    boards = (size_by_rim(line) for _, line in lines[:8] if len(line) >= 16)
    if not size_by_rim(joined) and any(boards):
        yield from (FileEntry(number, partial(_parse_stray, line)) for number, line in lines)
    elif lines:
        yield FileEntry(lines[0][0], partial(parse_parameters, {"board_edges": joined}))


def _parse_stray(line: str, reading: Reading) -> ParsedBoard:
    if not _BARE.match(line):
        raise InputError(f"{quoted(line)} is not a link", "remove it, or start it with #")
    return parse_parameters({"board_edges": line}, reading)


def _stated_size(fields: dict[str, str]) -> Size | None:
    either = fields.get("puzzle_size")
    width, height = fields.get("board_w") or either, fields.get("board_h") or either
    if not width and not height:
        return None
    for text in filter(None, (width, height)):
        if not re.fullmatch("[0-9]{1,9}", text):
            raise InputError(f"the size {quoted(text)} is not a whole number", "correct it")
    stated = int(width or height or 0)
    other = len(fields.get("board_edges", "")) // (4 * stated or 1) or stated
    size = int(width or other), int(height or other)
    check_size(*size)
    return size


def _square_around(letters: str) -> Size:
    side = isqrt((len(letters) + 3) // 4 - 1) + 1
    return side, side


def _tiles(letters: str, width: int, height: int) -> list[Piece]:
    if unknown := re.search("[^a-z]", letters):
        row, column = divmod(unknown.start() // 4, width)
        raise InputError(
            f"unknown letter {quoted(unknown[0])} at row {row}, column {column}", "use a to z"
        )
    needed = 4 * width * height
    if len(letters) != needed:
        fault = "is cut off" if len(letters) < needed else "is too long"
        raise InputError(
            f"board_edges {fault}: it has {len(letters)} letters, and a board {width} wide and "
            f"{height} high needs {needed}",
            "copy the whole link, and check its size",
        )
    colours = [LETTERS.index(letter) for letter in letters]
    return [tuple(colours[start : start + 4]) for start in range(0, needed, 4)]


def _numbers(digits: str, tiles: list[Piece]) -> list[int] | None:
    if not digits:
        return None
    if not re.fullmatch("[0-9]+", digits) or len(digits) != 3 * len(tiles):
        raise InputError(
            f"board_pieces is cut off or damaged: it needs {3 * len(tiles)} digits",
            "copy the whole link, or remove board_pieces",
        )
    numbers = [int(digits[start : start + 3]) for start in range(0, len(digits), 3)]
    used = [number for number, tile in zip(numbers, tiles, strict=True) if any(tile)]
    if not any(used):
        return None
    first = min(1, *used)
    return [n - first if any(tile) else EMPTY for n, tile in zip(numbers, tiles, strict=True)]


def _hints(text: str) -> list[tuple[int, int]]:
    hints = []
    for hint in text.split("-") if text else ():
        match = re.fullmatch(r"([0-9]{1,9})\.([0-3])", hint)
        if not match:
            raise InputError(
                f"the hint {quoted(hint)} is cut off or damaged", "write cell.rotation, like 135.0"
            )
        hints.append((int(match[1]), int(match[2])))
    return hints
