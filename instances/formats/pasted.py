"""Finds links in text as people paste it: wrapped, quoted, escaped, or among other words."""

import re
from bisect import bisect_left
from itertools import accumulate, takewhile
from urllib.parse import quote, unquote

from e2exact.board.puzzle import MAX_SIDE
from e2exact.instances.official import MOTIFS_ORDERS
from e2exact.instances.parsing.inference import Size

MAX_LETTERS = 4 * MAX_SIDE * MAX_SIDE
# Room for the letters, the piece numbers and a hint in every cell.
MAX_LINK = 6 * MAX_LETTERS

_KEYS = "board_edges|board_pieces|board_w|board_h|puzzle_size|puzzle|motifs_order|hints"
_KNOWN_KEY = re.compile(rf"(?:{_KEYS})=")
_ANY_KEY = re.compile(r"(?:^|[&?#;]|%(?:25)*(?:26|3F|23))[\w\\%]{1,40}?(?:=|%(?:25)*3D)", re.I)
# A link that is the value of another link's parameter starts nothing.
_SCHEME = re.compile(r"(?<![/=])https?://", re.IGNORECASE)
_COMMENT = re.compile(r"#(?:\s|#|[^=]*$)|//\s|;\s")
_AMPERSAND = re.compile(r"&(?:amp;|#0*38;|#x0*26;)+|\\u0026", re.IGNORECASE)
_LINK_TEXT = re.compile(r"\[[^\[\]]*+\]\(|>[^<>]*+</a>")
_WORD = re.compile(r"""[^\s<>"`|,]+""")
_CLOSERS = ")].;:!*'"

Line = tuple[int, str]


def lines_of(text: str) -> list[Line]:
    """Numbered lines, without comments, mail's quote marks, or the visible text of a link."""
    text = _LINK_TEXT.sub(lambda match: "\n" * match[0].count("\n") + " ", text)
    lines = ((n, line.lstrip("> \t").rstrip("\\ \t")) for n, line in enumerate(text.split("\n"), 1))
    return [(number, line) for number, line in lines if line and not _COMMENT.match(line)]


def has_parameters(lines: list[Line]) -> bool:
    return bool(_KNOWN_KEY.search(_unescape("".join(line for _, line in lines)[:MAX_LINK])))


def parameters_of(link: str) -> dict[str, str]:
    """Those after the hash come last, so they win."""
    pairs = (pair.partition("=") for pair in re.split("[?#&]", link))
    return {key: unquote(value) for key, equals, value in pairs if equals}


def passages(lines: list[Line]) -> list[list[Line]]:
    """For each link, the lines from its start up to the next link."""
    found: list[list[Line]] = []
    has_edges = False
    for number, line in lines:
        starts = [match.start() for match in _SCHEME.finditer(line[:MAX_LINK])]
        # Without its scheme, a link starts with the first parameters, or with the next letters.
        if not starts and (not found or (has_edges and "_edges" in line)):
            words = _WORD.finditer(line[:MAX_LINK])
            starts = [w.start() for w in words if re.search("=|%(25)*3[AD]", w[0], re.I)][:1]
        for start, end in zip(starts, [*starts[1:], len(line)], strict=False):
            found.append([(number, line[start:end])])
            has_edges = "_edges" in line[start:end]
        if found and not starts:
            found[-1].append((number, line))
            has_edges |= "_edges" in line
    return [p for p in found if has_parameters(p) or re.match(r"\S*(bucas|/viewer)", p[0][1])]


def cut_link(passage: list[Line]) -> tuple[str, list[Line]]:
    """The link that opens a passage, and the lines after it."""
    opening = passage[0][1][: MAX_LINK + 1]
    opening = re.sub(r'(?<=puzzle=)[^&<>"]{1,200}(?=&)', lambda m: quote(m[0], "%+"), opening)
    words: list[str] = []
    homes: list[int] = []
    length = 0
    for index, line in enumerate([opening, *(line for _, line in passage[1:])]):
        found = _WORD.findall(line[: MAX_LINK + 1])
        words += found
        homes += [index] * len(found)
        length += len(line)
        if length > 2 * MAX_LINK:
            break
    # All up to the last key is link. Where its value ends depends on the key.
    last_key = max((key.end() for key in _ANY_KEY.finditer("".join(words))), default=0)
    end = bisect_left(list(accumulate(map(len, words))), last_key) + 1
    end += _rest_of_value(_unescape("".join(words[:end])), words[end:], words[:end])
    link = _unescape("".join(words[:end])).rstrip(_CLOSERS)
    return link, passage[homes[end - 1] + 1 :] if len(link) <= MAX_LINK else []


def size_by_rim(letters: str) -> Size | None:
    """The size, squarest first, at which these letters have the rim outward and only outward."""
    cells, spare = divmod(len(letters), 4)
    if spare or len(letters) > MAX_LETTERS or not letters.strip("aA"):
        return None
    letters = letters.lower()
    widths = [width for width in range(1, MAX_SIDE + 1) if cells % width == 0]
    for width in sorted(widths, key=lambda width: abs(width - cells // width)):
        # From the end, where a board that is cut off fails at once.
        if all(_lies_right(letters, cell, width, cells) for cell in reversed(range(cells))):
            return width, cells // width
    return None


def _lies_right(letters: str, cell: int, width: int, cells: int) -> bool:
    tile = letters[4 * cell : 4 * cell + 4]
    outward = cell < width, cell % width == width - 1, cell + width >= cells, cell % width == 0
    return tile == "aaaa" or tuple(letter == "a" for letter in tile) == outward


def _unescape(text: str) -> str:
    for _ in range(3):
        # Only a link that was encoded as a whole: otherwise an & in its name would split it.
        if "board_edges=" not in text and re.search("%(25)*(3D|5F)", text, re.IGNORECASE):
            text = unquote(text)
    return re.sub(r"\\([_&#/])", r"\1", _AMPERSAND.sub("&", text))


def _rest_of_value(link: str, following: list[str], so_far: list[str]) -> int:
    """How many of the following words are more of the link's last value."""
    key, _, value = re.split("[?#&]", link)[-1].partition("=")
    following = [word.rstrip(_CLOSERS.replace(".", "")) for word in following]
    if key == "board_edges":
        return _rest_of_letters(parameters_of(link), following)
    if key == "motifs_order":
        wholes = (value + "".join(following[:count]) for count in range(4))
        return next((n for n, w in enumerate(wholes) if w.rstrip(".") in MOTIFS_ORDERS), 0)
    if key == "hints":
        digits = list(takewhile(re.compile("[0-9.-]+").fullmatch, following))
        # The longest run that ends on a whole hint.
        tails = accumulate(digits, lambda text, word: (text + word)[-16:], initial=value)
        return max((n for n, t in enumerate(tails) if re.search(r"\.[0-3]\.?$", t)), default=0)
    if key in ("board_w", "board_h", "puzzle_size", "board_pieces"):
        longest = MAX_LINK if key == "board_pieces" else 3
        digits = list(takewhile(re.compile(r"[0-9]+\.?").fullmatch, following))
        wrapped = len(so_far) > 1
        return wrapped * sum(len(value) + n <= longest for n in accumulate(map(len, digits)))
    # Any other value goes on while the lines are as long as the wrapped ones before them.
    pieces = [so_far[-1], *following[:-1]] if following and len(so_far) > 2 else []
    return len(list(takewhile(lambda piece: len(piece) == len(so_far[-2]), pieces)))


def _rest_of_letters(fields: dict[str, str], following: list[str]) -> int:
    letters = fields.get("board_edges", "")
    either = fields.get("puzzle_size", "")
    sides = fields.get("board_w", either), fields.get("board_h", either)
    if all(re.fullmatch("[0-9]{1,9}", side) for side in sides):
        needed = 4 * int(sides[0]) * int(sides[1])
        lengths = accumulate(map(len, following), initial=len(letters))
        return min(len(following), sum(length < needed for length in lengths))
    words = [word.rstrip(".") for word in takewhile(re.compile(r"[a-z]+\.?").fullmatch, following)]
    counts = range(len(words), max(-1, len(words) - 20), -1)
    return next((n for n in counts if size_by_rim(letters + "".join(words[:n]))), len(words))
