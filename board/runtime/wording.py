"""Numbers, times and users' text, as they stand in a sentence."""

import re
from collections.abc import Sequence

YEAR = 31_557_600
_UNITS = (("years", YEAR), ("days", 86_400), ("h", 3600), ("min", 60), ("s", 1))
# Beyond this many seconds, the digits of a forecast tell a reader nothing more.
_AGES = 1_000_000 * YEAR


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def aim_of_budget(budget: int) -> str:
    """Say what a search with this budget of breaks is doing, as a stage of progress."""
    if budget == 0:
        return "looking for a perfect filling"
    return f"trying to rule out {plural(budget, 'break')}"


def duration(seconds: float) -> str:
    if seconds >= _AGES:
        return "over a million years"
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"{_three_digits(seconds / length)} {unit}"
    return f"{max(seconds, 0.001):.2g} s"


def duration_range(shortest: float, longest: float) -> str:
    if shortest >= _AGES or duration(shortest) == duration(longest):
        return duration(shortest)
    return f"{duration(shortest)} to {duration(longest)}"


def _three_digits(number: float) -> str:
    rounded = float(f"{number:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def printable(text: str) -> str:
    """Return `text` on one line, without the control characters that a user's file may hold."""
    return "".join(character if character.isprintable() else " " for character in text)


def as_markdown(text: str) -> str:
    """Escape a user's text, such that no part of it becomes a link, a tag or a table's column."""
    # An underscore within a word is no mark.
    marks = r"[^\w ,+-]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(marks, lambda mark: f"&#{ord(mark[0])};", printable(text[:200]))


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the rows as lines, in columns that are flush left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
