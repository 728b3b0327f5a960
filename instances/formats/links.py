"""Viewer links, as people paste them: wrapped, quoted, escaped, or as the bare letters."""

import re
from collections.abc import Iterator
from functools import partial
from math import isqrt
from urllib.parse import quote, unquote

from e2exact.board.board import EMPTY, LETTERS, Board
from e2exact.board.clues import OFFICIAL_CLUES
from e2exact.board.errors import InputError
from e2exact.board.puzzle import MAX_SIDE, Clue, Piece, check_size
from e2exact.instances import official
from e2exact.instances.content import Content
from e2exact.instances.draft import Draft, Entry, Reading, quoted
from e2exact.instances.inference import Size, reordered

_KEYS = "board_edges|board_pieces|board_w|board_h|puzzle_size|puzzle|motifs_order|hints"
_PARAMETER = re.compile(rf"(?:{_KEYS})=")
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_COMMENT = re.compile(r"#(?:\s|#|[^=]*$)|//\s|;|```")
_AMPERSAND = re.compile(r"&(?:amp;|#0*38;|#x0*26;)+|\\u0026", re.IGNORECASE)
_MARKDOWN_TEXT = re.compile(r"\[[^\[\]]*\]\(")
# A link ends at a space or at whatever it was wrapped in.
_WORD = re.compile(r"""[^\s<>"'`|]+""")
_CLOSERS = ")].,;:!*"
_BARE = re.compile(r"[a-z]{16,}|[A-Z]{16,}")
_MAX_LENGTH = 16 * MAX_SIDE * MAX_SIDE


def recognises(content: Content) -> bool:
    if content.is_json:
        return False
    lines = [line for _, line in _lines(content.text[:100_000])]
    if _PARAMETER.search(_unescape("".join(lines))):
        return True
    words = [word for line in lines for word in line.split()]
    letters = "".join(word for word in words if word.isalpha() and len(word) >= 4)
    if all(len(word) == 4 for word in words[-2:]) and len(words) < 2 * len(lines):
        # Four letters a line is a list of pieces, unless they lie as on a board.
        return _size_by_rim(letters) is not None
    return any(map(_BARE.search, words)) or _size_by_rim(letters) is not None


def read(content: Content) -> Iterator[Entry]:
    lines = list(_lines(content.text))
    if not _PARAMETER.search(_unescape("".join(line for _, line in lines[:20_000]))):
        yield from _read_bare(lines)
        return
    passages = list(_passages(lines))
    # In a bare list of links, any other line is a damaged one. Under a title it may be prose.
    is_list = len(passages) > 1 and passages[0][0][0] == lines[0][0]
    for passage in passages:
        link, rest = _cut_link(passage)
        yield Entry(passage[0][0], partial(parse_link, link))
        for number, line in rest:
            if is_list or _BARE.fullmatch(line):
                yield Entry(number, partial(_parse_stray, line))


def viewer_link(board: Board) -> str | None:
    """A link that shows `board` in its own letters, or None where the letters run out."""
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
    if not puzzle.official and puzzle.size < 1000:
        fields["board_pieces"] = "".join(f"{p // 4 + 1:03}" for p in board.placements)
    fields["motifs_order"] = quote(puzzle.motifs_order or "", safe="", errors="replace")
    hints = (f"{clue.cell}.{clue.rotation}" for clue in puzzle.clues if _can_hint(board, clue))
    fields["hints"] = "-".join(hints)
    return start + "&".join(f"{key}={value}" for key, value in fields.items() if value)


def write(board: Board) -> str:
    link = viewer_link(board)
    if link is None:
        raise InputError("a link has letters for only 25 colours; save as .json instead")
    return link + "\n"


def parse_link(link: str, reading: Reading) -> Draft:
    if len(link) > _MAX_LENGTH:
        raise InputError(f"it is past the size limit; keep a board within {MAX_SIDE}×{MAX_SIDE}")
    return parse_parameters(parameters_of(link), reading)


def parameters_of(link: str) -> dict[str, str]:
    """Those after the hash come last, so they win."""
    pairs = (pair.partition("=") for pair in re.split("[?#&]", link))
    return {key: unquote(value) for key, equals, value in pairs if equals}


def parse_parameters(fields: dict[str, str], reading: Reading) -> Draft:
    size = _stated_size(fields)
    letters = fields.get("board_edges")
    if not letters:
        raise InputError("it has no board_edges, so it may be cut off; copy the whole link")
    if len(letters) > 4 * MAX_SIDE * MAX_SIDE:
        raise InputError(f"it is past the size limit; keep a board within {MAX_SIDE}×{MAX_SIDE}")
    letters = letters.lower() if letters.isupper() else letters
    if reading.rim not in (None, "0", "a"):
        rim = reading.rim.lower()
        if len(rim) != 1 or rim not in letters:
            raise InputError(f"no tile has the letter {quoted(rim)}; correct --rim")
        letters = letters.translate(str.maketrans(rim + "a", "a" + rim))
    width, height = size or _size_by_rim(letters) or _square_around(letters)
    tiles = reordered(_tiles(letters, width, height), reading.side_order or "NESW")
    return Draft(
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


def _lines(text: str) -> Iterator[tuple[int, str]]:
    text = _MARKDOWN_TEXT.sub(lambda match: "\n" * match[0].count("\n") + " ", text)
    for number, line in enumerate(text.split("\n"), 1):
        line = line.lstrip("> \t").rstrip("\\ \t")
        if line and not _COMMENT.match(line):
            yield number, line


def _unescape(text: str) -> str:
    for _ in range(3):
        # Only a link that was encoded as a whole: otherwise an & in its name would split it.
        if "board_edges=" not in text and re.search("%(25)*3D|%(25)*5F", text, re.IGNORECASE):
            text = unquote(text)
    return re.sub(r"\\([_&#/])", r"\1", _AMPERSAND.sub("&", text))


def _passages(lines: list[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    """The lines from the start of each link up to the next link."""
    passages: list[list[tuple[int, str]]] = []
    has_edges = False
    for number, line in lines:
        starts = [match.start() for match in _SCHEME.finditer(line)]
        # A link that is another's parameter, or a redirect's target, starts nothing.
        starts = [start for start in starts if line[start - 1 : start] not in ("=", "/")]
        if (
            (not starts
            and (not passages or has_edges)
            and "_edges" in line)
            or (not starts and not passages and re.search("=|%3[AD]", line, re.IGNORECASE))
        ):
            word = next(w for w in _WORD.finditer(line) if re.search("[=%]|_edges", w[0]))
            starts = [word.start()]
        for start, end in zip(starts, [*starts[1:], len(line)], strict=False):
            passages.append([(number, line[start:end])])
            has_edges = "_edges" in line[start:end]
        if passages and not starts:
            passages[-1].append((number, line))
            has_edges |= "_edges" in line
    for passage in passages:
        text = "".join(line for _, line in passage)
        if _PARAMETER.search(_unescape(text)) or re.match(r"\S*(bucas|/viewer)", text):
            yield passage


def _cut_link(passage: list[tuple[int, str]]) -> tuple[str, list[tuple[int, str]]]:
    """The link that opens a passage, and the lines after it."""
    opening = re.sub(r"(?<=puzzle=)[^&<>\"]*(?=&)", lambda m: quote(m[0], "%+"), passage[0][1])
    words = [(0, word) for word in _WORD.findall(opening)]
    for index, (_, line) in enumerate(passage[1:], 1):
        words += [(index, word) for word in _WORD.findall(line)]
    # Every word that is plainly part of the link belongs to it, and so do all before that word.
    plain = [i for i, (_, word) in enumerate(words) if re.search(r"&\w|\w=\w|%\w\w|^=\w", word)]
    end = max(plain, default=0) + 1
    link = "".join(word for _, word in words[:end])
    while end < len(words) and len(link) <= _MAX_LENGTH and _continues(link, words[end][1]):
        link += words[end][1]
        end += 1
    return _unescape(link).rstrip(_CLOSERS), passage[words[end - 1][0] + 1 :]


def _continues(link: str, word: str) -> bool:
    """Whether `word` is more of the link's last value, and not the text after the link."""
    if "&" in word or ("=" in word and len(word) > 1) or link.endswith(("&", "=")):
        return True
    link, word = _unescape(link), word.rstrip(_CLOSERS)
    key, equals, value = re.split("[?#&]", link)[-1].partition("=")
    if key == "board_edges":
        size = _stated_size(parameters_of(link), lenient=True)
        whole = len(value) >= 4 * size[0] * size[1] if size else _size_by_rim(value)
        return not whole
    if key == "motifs_order":
        return any(order.startswith(value + word) for order in official.MOTIFS_ORDERS if order)
    if key == "board_types":
        return bool(re.fullmatch("[a-d]+", word))
    if key == "hints" and re.search(r"\.[0-9]$", value):
        return word.startswith("-") and word[1:2].isdigit()
    return not equals or bool(re.fullmatch(r"[0-9.-]+", word))


def _read_bare(lines: list[tuple[int, str]]) -> Iterator[Entry]:
    """Bare letters: one board, however it is wrapped or spaced, or one board a line."""
    lines = [(number, re.sub(r"""[\s<>"'`,;]""", "", line)) for number, line in lines]
    while len(lines) > 1 and not re.match("a[a-z]*$|A[A-Z]*$|a[a-z]{15}", lines[0][1]):
        del lines[0]
    joined = "".join(line for _, line in lines)
    boards = (_size_by_rim(line) for _, line in lines[:8] if len(line) >= 16)
    if not _size_by_rim(joined) and any(boards):
        yield from (Entry(number, partial(_parse_stray, line)) for number, line in lines)
    elif lines:
        yield Entry(lines[0][0], partial(parse_parameters, {"board_edges": joined}))


def _parse_stray(line: str, reading: Reading) -> Draft:
    if not _BARE.match(line):
        raise InputError(f"{quoted(line)} is not a link; remove it, or start it with #")
    return parse_parameters({"board_edges": line}, reading)


def _stated_size(fields: dict[str, str], *, lenient: bool = False) -> Size | None:
    either = fields.get("puzzle_size")
    width, height = fields.get("board_w") or either, fields.get("board_h") or either
    if not width and not height:
        return None
    for text in filter(None, (width, height)):
        if not re.fullmatch("[0-9]{1,9}", text):
            if lenient:
                return None
            raise InputError(f"the size {quoted(text)} is not a whole number; correct it")
    known = int(width or height or 0)
    other = max(1, len(fields.get("board_edges", "")) // (4 * known or 1))
    size = int(width or other), int(height or other)
    if not lenient:
        check_size(*size)
    return size if (width and height) or not lenient else None


def _size_by_rim(letters: str) -> Size | None:
    """The size at which the rim faces outward and only outward, squarest first."""
    cells, spare = divmod(len(letters), 4)
    if spare or cells > MAX_SIDE * MAX_SIDE or not letters.strip("aA"):
        return None
    letters = letters.lower()
    widths = [width for width in range(1, MAX_SIDE + 1) if cells % width == 0]
    for width in sorted(widths, key=lambda width: abs(width - cells // width)):
        if all(_lies_right(letters, cell, width, cells) for cell in range(cells)):
            return width, cells // width
    return None


def _lies_right(letters: str, cell: int, width: int, cells: int) -> bool:
    tile = letters[4 * cell : 4 * cell + 4]
    outward = cell < width, cell % width == width - 1, cell + width >= cells, cell % width == 0
    return tile == "aaaa" or tuple(letter == "a" for letter in tile) == outward


def _square_around(letters: str) -> Size:
    side = isqrt((len(letters) + 3) // 4 - 1) + 1
    return side, side


def _tiles(letters: str, width: int, height: int) -> list[Piece]:
    if unknown := re.search("[^a-z]", letters):
        row, column = divmod(unknown.start() // 4, width)
        raise InputError(
            f"unknown letter {quoted(unknown[0])} at row {row}, column {column}; use a to z"
        )
    needed = 4 * width * height
    if len(letters) != needed:
        fault = "is cut off" if len(letters) < needed else "is too long"
        raise InputError(
            f"board_edges {fault}: it has {len(letters)} letters, and a board {width} wide and "
            f"{height} high needs {needed}; copy the whole link, and check its size"
        )
    colours = [LETTERS.index(letter) for letter in letters]
    return [tuple(colours[start : start + 4]) for start in range(0, needed, 4)]


def _numbers(digits: str, tiles: list[Piece]) -> list[int] | None:
    if not digits:
        return None
    if not re.fullmatch("[0-9]+", digits) or len(digits) != 3 * len(tiles):
        raise InputError(
            f"board_pieces is cut off or damaged: it needs {3 * len(tiles)} digits; "
            "copy the whole link, or remove board_pieces"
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
                f"the hint {quoted(hint)} is cut off or damaged; write cell.rotation, like 135.0"
            )
        hints.append((int(match[1]), int(match[2])))
    return hints
