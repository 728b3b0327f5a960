"""Helpers for tests of the readers: other names for the same pieces, and untidy files."""

import random
import re
import textwrap
from dataclasses import replace
from urllib.parse import quote

from e2exact.board.board import LETTERS
from e2exact.board.puzzle import canonical, rotated
from e2exact.instances import load_boards


def table(rows, *header):
    return "".join(" ".join(map(str, row)) + "\n" for row in [*header, *rows])


def letters(tiles):
    return "".join(LETTERS[colour] for tile in tiles for colour in tile)


def tiles_of(board):
    return [tuple(tile) for tile in board.edges.tolist()]


def looks(puzzle):
    return sorted(map(canonical, puzzle.pieces))


def renamed(tiles, seed):
    """Official tiles with their 22 colours called by other numbers."""
    names = [0, *random.Random(seed).sample(range(1, 26), 22)]
    return [tuple(names[colour] for colour in tile) for tile in tiles]


def shuffled(pieces, seed):
    rng = random.Random(seed)
    return [rotated(piece, rng.randrange(4)) for piece in rng.sample(list(pieces), len(pieces))]


def contents(source, **how):
    """All that is read from a source, but for its name."""
    return [(b.placements, replace(b.puzzle, name="")) for b in load_boards(source, **how)]


def _each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def _joined_by(separator):
    return _each_line(lambda line: separator.join(re.split("[ ,]+", line.strip())))


def _each_piece(change):
    """Changes the lines of four colours; `change` gets the piece's number and its colours."""

    def vary(text):
        rows = [line.split() for line in text.splitlines()]
        start = next(i for i, row in enumerate(rows) if len(row) == 4)
        return table([change(n, row) for n, row in enumerate(rows[start:], 1)], *rows[:start])

    return vary


def _each_colour(change):
    return _each_piece(lambda _, row: [change(int(colour)) for colour in row])


ENCODINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be without a mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n\n" + text.replace("\n", " \n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "comments": lambda text: f"# from the list, 2008\n{text}\n# the end\n".encode(),
    "comment in cp1252": lambda text: f"# pièces d'été\n{text}".encode("cp1252"),
    "code fence": lambda text: f"```text\n{text}\n```\n".encode(),
}

TABLE_VARIANTS = {
    "tabs": _joined_by("\t"),
    "commas": _joined_by(","),
    "commas and spaces": _joined_by(", "),
    "semicolons": lambda text: "sep=;\n" + _joined_by(";")(text),
    "quoted": _each_line(lambda line: '"' + '","'.join(re.split("[ ,]+", line.strip())) + '"'),
    "indented": _each_line(lambda line: "   " + line),
    "remarks": _each_line(lambda line: line + "  # checked 3 times"),
    "title": lambda text: "Eternity 2 set 1\nSaved on 2024-01-02 at 10:20\n" + text,
    "one-word title": lambda text: "Puzzle\n" + text,
    "footer": lambda text: text.rstrip() + "\nThat is all\n",
}

PIECE_VARIANTS = {
    "numbers from 1": _each_piece(lambda n, row: [n, *row]),
    "numbers from 0": _each_piece(lambda n, row: [f"{n - 1}:", *row]),
    "numbers last": _each_piece(lambda n, row: [*row, n]),
    "numbers with a letter": _each_piece(lambda n, row: [f"P{n}", *row]),
    "brackets": _each_piece(lambda n, row: ["(" + ", ".join(row) + "),"]),
    "letters": _each_colour(LETTERS.__getitem__),
    "capitals": _each_colour(lambda colour: LETTERS[colour].upper()),
    "words of four letters": _each_piece(lambda n, row: [letters([map(int, row)])]),
    "letters from A, rim -": _each_colour(lambda c: LETTERS[c - 1].upper() if c else "-"),
    "letters from A, rim 0": _each_colour(lambda c: LETTERS[c - 1].upper() if c else 0),
    "rim X": _each_colour(lambda colour: colour or "X"),
    "rim -1": _each_colour(lambda colour: colour or -1),
    "rim 99": _each_colour(lambda colour: colour or 99),
    "decimals": _each_colour(lambda colour: f"{colour}.0"),
    "padded": _each_colour(lambda colour: f"{colour:02}"),
}


def _wrapped(width, prefix=""):
    def wrap(link):
        return "\n".join(prefix + link[i : i + width] for i in range(0, len(link), width))

    return wrap


LINK_VARIANTS = {
    **{f"wrapped at {width}": _wrapped(width) for width in (20, 33, 64, 72, 76, 80, 500)},
    "quoted in mail": _wrapped(72, "> "),
    "wrapped, then text": lambda link: f"My best:\n{_wrapped(76)(link)}\nbest wishes, Ann",
    "wrapped by spaces": lambda link: " ".join(textwrap.wrap(link, 70, break_on_hyphens=False)),
    "angle brackets": lambda link: f"<{link}>",
    "markdown": lambda link: f"[a board]({link})",
    "markdown of itself": lambda link: f"[{link}]({link})",
    "markdown escapes": lambda link: link.replace("_", r"\_"),
    "html": lambda link: '<a href="{0}">{0}</a>'.format(link.replace("&", "&amp;")),
    "&amp;": lambda link: link.replace("&", "&amp;"),
    "&amp; wrapped": lambda link: _wrapped(41)(link.replace("&", "&amp;")),
    "percent-encoded": lambda link: quote(link, safe=""),
    "percent-encoded and wrapped": lambda link: _wrapped(76)(quote(link, safe="")),
    "encoded after the hash": lambda link: link[:23] + quote(link[23:]),
    "redirect": lambda link: "https://example.org/go?to=" + quote(link, safe="") + "&from=mail",
    "sentence": lambda link: f"See https://example.org/ and {link}. It scores score=well.",
    "in quotes": lambda link: f"'{link}'",
    "shortcut": lambda link: f"[InternetShortcut]\nURL={link}\nIconIndex=0\n",
    "spreadsheet": lambda link: f"name,link,score\nmine,{link},1\n",
    "no scheme": lambda link: link.removeprefix("https://"),
    "bare parameters": lambda link: re.split("[?#]", link)[-1],
    "parameters reversed": lambda link: "&".join(re.split("[?#]", link)[-1].split("&")[::-1]),
    "unknown parameter": lambda link: link + "&utm_source=mail",
}
