"""Numbers, times and users' text, as they stand in a sentence."""

import re
from collections.abc import Sequence


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def duration(seconds: float) -> str:
    units = (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60), ("s", 1))
    for unit, length in units:
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{max(seconds, 0.001):.2g} s"


def printable(text: str) -> str:
    """`text` on one line, without the control characters that a user's file may hold."""
    return "".join(character if character.isprintable() else " " for character in text)


def as_markdown(text: str) -> str:
    """A user's text, such that no part of it becomes a link, a tag or a table's column."""
    # An underscore within a word is no mark.
    marks = r"[^\w ,+-]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(marks, lambda mark: f"&#{ord(mark[0])};", printable(text[:200]))


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """The rows as lines, in columns that are flush left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
