"""What a reader hands over: a file's contents, before they are checked against a set of pieces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from e2exact.board.puzzle import Clue, Piece, Puzzle
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError


@dataclass(kw_only=True)
class ParsedBoard:
    """Colours are numbers, with the rim as 0, and sides run north, east, south, west.

    A puzzle gives `pieces`. A board gives `tiles` (the colours in each cell, all rim if it is
    empty), or `placements`, or both. `numbers` are the pieces, from 0, that a file claims for its
    tiles. `hints` are (cell, rotation), and leave the piece unsaid; `locked` cells are clues as
    they lie. `is_list` marks a list of pieces that is a board too. `doubt` is as in `Provenance`.
    """

    width: int
    height: int
    name: str = ""
    pieces: list[Piece] | None = None
    clues: list[Clue] = field(default_factory=list)
    tiles: list[Piece] | None = None
    placements: list[int] | None = None
    numbers: list[int] | None = None
    hints: list[tuple[int, int]] = field(default_factory=list)
    locked: list[int] = field(default_factory=list)
    is_list: bool = False
    doubt: str = ""
    order_is_stated: bool = False
    motifs_order: str | None = None
    result: Result | None = None
    report: Document | None = None


@dataclass(frozen=True)
class Reading:
    """What the user said about a file, and what was inferred about it so far."""

    side_order: str | None = None
    rim: str | None = None
    notes: list[str] = field(default_factory=list)
    convention: str | None = None
    puzzle: Puzzle | None = None


class FileEntry(NamedTuple):
    """One board or puzzle in a file. Reading is put off, so that a bad one spoils no other."""

    line: int | None
    read: Callable[[Reading], ParsedBoard]


class LineError(InputError):
    """A fault whose line is known. The loader adds the file's name."""

    def __init__(self, line: int | None, cause: str, cure: str) -> None:
        super().__init__(cause, cure)
        self.line = line


def quoted(value: object) -> str:
    """A short, inert excerpt of a user's text, for a message."""
    text = str(value)
    return repr(text if len(text) <= 24 else text[:24] + "...")


@contextmanager
def located(label: str, line: int | None = None) -> Iterator[None]:
    """Put the source's name, and the line if it is known, before an error."""
    try:
        yield
    except InputError as error:
        line = (error.line if isinstance(error, LineError) else None) or line
        raise error.at(f"{label}, line {line}" if line else label) from error
