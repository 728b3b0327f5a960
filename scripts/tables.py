"""The Markdown tables of the generated reference."""

from collections.abc import Iterable, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = "|---" * len(headings) + "|"
    return "\n".join([_line(headings), rule, *map(_line, rows)])


def _line(cells: Sequence[str]) -> str:
    """Put the cells on one line, since a table's row cannot have more."""
    return "| " + " | ".join(" ".join(cell.split()) for cell in cells) + " |"
