"""A puzzle: a grid, as many pieces as cells, and clues.

Cells are numbered row × width + column. A *placement* is piece × 4 + rotation, with pieces from 0
and rotations in clockwise quarter turns. Messages number pieces from 1.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.arguments import read_argument, whole_numbers
from e2exact.board.runtime.errors import InputError

NORTH, EAST, SOUTH, WEST = range(4)
SIDE_NAMES = ("north", "east", "south", "west")
RIM = 0
OUTSIDE = -1
MAX_SIDE = 128
MAX_COLOUR = 255

Ints = NDArray[np.int32]
Piece = tuple[int, ...]


def opposite(side: int) -> int:
    return side ^ 2


def rotated(piece: Piece, rotation: int) -> Piece:
    """The colours of `piece` (north, east, south, west) after clockwise quarter turns."""
    cut = -rotation % 4
    return piece[cut:] + piece[:cut]


def canonical(piece: Piece) -> Piece:
    """The smallest rotation of `piece`: equal for identical pieces."""
    return min(rotated(piece, rotation) for rotation in range(4))


def check_size(width: int, height: int) -> None:
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
        raise InputError(
            f"a board {width} wide and {height} high is past the size limit",
            f"keep both between 1 and {MAX_SIDE}",
        )


class Clue(NamedTuple):
    """A piece that must lie in a cell with a given rotation. A pin is a `Clue` too.

    Attributes:
        cell: The cell, as row × width + column.
        piece: The piece, counted from 0.
        rotation: The number of clockwise quarter turns.
        placement: The piece and its rotation as one number, piece × 4 + rotation.
    """

    cell: int
    piece: int
    rotation: int

    @property
    def placement(self) -> int:
        return self.piece * 4 + self.rotation


class Provenance(NamedTuple):
    """What a reader knows of a puzzle's file.

    `doubt` says why the file may be misread, and which flag settles it. `listing` has the placement
    that each line stands for, if the pieces took the official numbers. `laid` are the placements of
    a list of pieces that is a board too.
    """

    doubt: str = ""
    listing: tuple[int, ...] = ()
    laid: tuple[int, ...] = ()


@dataclass(frozen=True)
class Puzzle:
    """A set of pieces, the size of their board, and any clues.

    Pieces keep the input's own colour numbers, except that the rim is always 0.

    Attributes:
        width: The number of columns.
        height: The number of rows.
        pieces: Each piece is a tuple of its north, east, south and west colours.
        clues: A `Clue` for each piece whose place is given.
        name: The puzzle's name, which may be empty.
        official: Whether the pieces are Eternity II's, in its numbering and rotations, whatever
            their colours are called.
        motifs_order: The viewer's name for that colouring, if it has one.
        provenance: This is for the readers to set. It carries any doubt about how the input was
            read; see docs/formats.md#what-is-inferred.
        size: The number of cells.
        max_score: The number of seams, which is the score of a perfect board.
    """

    width: int
    height: int
    pieces: tuple[Piece, ...]
    clues: tuple[Clue, ...] = ()
    name: str = ""
    official: bool = False
    motifs_order: str | None = None
    provenance: Provenance = field(default=None, compare=False, repr=False, kw_only=True)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        object.__setattr__(self, "provenance", self.provenance or Provenance())
        for name, kind in (("width", int), ("height", int), ("name", str), ("official", bool)):
            object.__setattr__(self, name, read_argument(name, getattr(self, name), kind))
        check_size(self.width, self.height)
        pieces, faulty = _plain(tuple(map(tuple, self.pieces)))
        object.__setattr__(self, "pieces", pieces)
        clues = sorted(set(read_argument("clues", self.clues, tuple[Clue, ...])))
        object.__setattr__(self, "clues", tuple(clues))
        if len(pieces) != self.size:
            raise InputError(
                f"a board {self.width} wide and {self.height} high needs {self.size} pieces, "
                f"not {len(pieces)}",
                "check the size, and that nothing is cut off",
            )
        if faulty:
            raise InputError(f"piece {faulty} needs four colours from 0 to {MAX_COLOUR}")
        self._check_clues()

    def _check_clues(self) -> None:
        by_cell: dict[int, Clue] = {}
        by_piece: dict[int, Clue] = {}
        for clue in self.clues:
            if not (0 <= clue.cell < self.size and 0 <= clue.piece < self.size):
                raise InputError(
                    f"the clue with piece {clue.piece + 1} in cell {clue.cell} is outside this "
                    f"puzzle of {self.size} pieces",
                    "correct or remove it",
                )
            where = self.where(clue.cell)
            if not 0 <= clue.rotation < 4:
                raise InputError(f"the clue at {where} has rotation {clue.rotation}", "use 0 to 3")
            if by_cell.setdefault(clue.cell, clue) != clue:
                raise InputError(f"two clues clash at {where}", "remove one")
            if by_piece.setdefault(clue.piece, clue) != clue:
                raise InputError(f"two clues clash over piece {clue.piece + 1}", "remove one")
            if not self.fits(clue.cell, clue.placement):
                raise InputError(
                    f"the clue at {where} does not keep the rim outward", "check its rotation"
                )

    def check_cells(self, cells: Iterable[int]) -> None:
        """Refuse a cell that is off the board. Python would count a negative one from the end."""
        size = self.size
        for cell in cells:
            if not 0 <= cell < size:
                raise InputError(f"cell {cell} is off the board", f"use 0 to {size - 1}")

    def check_settled(self) -> None:
        """Nothing may be solved or proved on a doubtful reading."""
        if self.provenance.doubt:
            raise InputError(self.provenance.doubt)

    @property
    def size(self) -> int:
        return self.width * self.height

    @property
    def max_score(self) -> int:
        """The number of seams."""
        return 2 * self.size - self.width - self.height

    @cached_property
    def sides(self) -> Ints:
        """`sides[placement, side]` is the colour shown there."""
        return _sides(self.pieces).copy()

    @cached_property
    def neighbours(self) -> Ints:
        """`neighbours[cell, side]` is the cell across that side, or OUTSIDE."""
        grid = np.arange(self.size, dtype=np.int32).reshape(self.height, self.width)
        padded = np.pad(grid, 1, constant_values=OUTSIDE)
        around = padded[:-2, 1:-1], padded[1:-1, 2:], padded[2:, 1:-1], padded[1:-1, :-2]
        return np.stack(around, axis=2).reshape(-1, 4)

    @cached_property
    def cell_rims(self) -> Ints:
        """For each cell, the sides that face outward, one bit a side."""
        return _side_bits(self.neighbours == OUTSIDE)

    @cached_property
    def placement_rims(self) -> Ints:
        """For each placement, the sides that show the rim, one bit a side."""
        return _side_bits(self.sides == RIM)

    def fits(self, cell: int, placement: int) -> bool:
        """Whether the placement's rim faces outward, and only outward, in this cell."""
        return bool(self.cell_rims[cell] == self.placement_rims[placement])

    def distinct_rotations(self, piece: int) -> int:
        """Rotations from 0 up to this number look different; the rest repeat them."""
        colours = self.pieces[piece]
        return len({rotated(colours, rotation) for rotation in range(4)})

    def where(self, cell: int) -> str:
        return f"row {cell // self.width}, column {cell % self.width}"


# The boards of a batch have one set of pieces, and each makes several puzzles of it.
@lru_cache(4)
def _plain(given: tuple[Piece, ...]) -> tuple[tuple[Piece, ...], int | None]:
    """The pieces in Python's own ints, and the number of the first that is none."""
    pieces = tuple(whole_numbers("a piece", piece) for piece in given)
    numbered = enumerate(pieces, 1)
    faulty = (n for n, p in numbered if len(p) != 4 or min(p) < 0 or max(p) > MAX_COLOUR)
    return pieces, next(faulty, None)


@lru_cache(4)
def _sides(pieces: tuple[Piece, ...]) -> Ints:
    turns = [np.roll(np.array(pieces, np.int32), rotation, axis=1) for rotation in range(4)]
    return np.stack(turns, axis=1).reshape(-1, 4)


def _side_bits(flags: NDArray[np.bool_]) -> Ints:
    bits: Ints = (flags @ (1 << np.arange(4))).astype(np.int32)
    return bits
