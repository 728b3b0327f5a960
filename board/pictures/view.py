"""What a picture shows, whatever it is drawn with."""

from dataclasses import dataclass

from e2exact.board.board import LETTERS
from e2exact.board.puzzle import RIM
from e2exact.board.runtime.wording import printable

_MAX_TITLE = 60


@dataclass(frozen=True)
class View:
    """`tiles[cell]` is four colours, or None. `broken` has (cell, side) for east and south seams.

    A `loose` view shows a puzzle's pieces in their order, and not a board. `faults` are the cells
    with a misplaced rim, and `numbers` the text to write on each cell.
    """

    width: int
    height: int
    title: str
    caption: str
    tiles: list[list[int] | None]
    labels: list[str]
    broken: frozenset[tuple[int, int]]
    clues: frozenset[int]
    free: frozenset[int]
    changed: frozenset[int]
    loose: bool
    faults: frozenset[int]
    numbers: dict[int, str]


def labels_up_to(colour: int) -> list[str]:
    """Each colour's label: its letter in a link, or its number where the letters run out."""
    labels = list(LETTERS) if colour < len(LETTERS) else [str(c) for c in range(colour + 1)]
    labels[RIM] = ""
    return labels[: colour + 1]


def title_of(name: str) -> str:
    """A user's name for a board, short and without control characters."""
    title = printable(name[: _MAX_TITLE + 1]).strip()
    return title if len(title) <= _MAX_TITLE else title[: _MAX_TITLE - 3] + "..."
