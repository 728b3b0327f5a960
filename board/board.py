"""A board: pieces of a puzzle placed in its cells, each at most once and with the rim outward."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import OUTSIDE, RIM, SIDE_NAMES, Ints, Puzzle
from e2exact.board.runtime.arguments import read_argument, whole_numbers
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.scorer import BREAK, MATCH, judge_seams

EMPTY = -1
LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Scored:
    """What placements show and score, whether or not they are legal."""

    puzzle: Puzzle
    placements: Any

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        flags: NDArray[np.bool_] = np.array(self.placements) != EMPTY
        return flags

    @cached_property
    def edges(self) -> Ints:
        """`edges[cell, side]` is the colour shown there; an empty cell is all rim."""
        shown = self.puzzle.sides[list(self.placements)]
        shown[~self.filled] = RIM
        return shown

    @cached_property
    def _seam_states(self) -> NDArray[np.int8]:
        return judge_seams(self.edges, self.puzzle.neighbours)

    @cached_property
    def broken(self) -> NDArray[np.bool_]:
        """`broken[cell, side]` says whether that seam is a break."""
        flags: NDArray[np.bool_] = self._seam_states == BREAK
        return flags

    @cached_property
    def score(self) -> int:
        return int(np.count_nonzero(self._seam_states == MATCH)) // 2

    @property
    def breaks(self) -> int:
        return int(np.count_nonzero(self.broken)) // 2

    @cached_property
    def placed(self) -> int:
        return int(np.count_nonzero(self.filled))

    @property
    def board_edges(self) -> str | None:
        """The viewer's four letters a cell, or None where the letters run out."""
        if self.edges.max() >= len(LETTERS):
            return None
        return (self.edges + ord("a")).astype(np.uint8).tobytes().decode()


@dataclass(frozen=True, repr=False)
class Board(Scored):
    """A full or partial board. An illegal board cannot be made. It displays itself in Jupyter.

    Attributes:
        puzzle: The `Puzzle` whose pieces these are.
        placements: For each cell, piece × 4 + rotation, or −1 if the cell is empty.
        score: The number of seams that match.
        max_score: The number of seams.
        breaks: The number of seams whose two colours differ.
        placed: The number of cells that hold a piece.
        unplaced_pieces: The pieces that are not on the board.
        edges: An array with the four colours of each cell. An empty cell is all rim.
        board_edges: The viewer's four letters for each cell, or None past 25 colours.
        url: A link that shows the board in the viewer, or None past 25 colours.

    Methods:
        empty: Make the board of a puzzle with no piece on it.
        breaks_touching: Count the breaks on seams that touch at least one of the cells.
        with_placements: Return a copy in which these cells have these placements.
        save: Write the board in the format of the extension, and return notes on what that lost.
    """

    puzzle: Puzzle
    placements: tuple[int, ...]

    def __post_init__(self) -> None:
        read_argument("puzzle", self.puzzle, Puzzle)
        object.__setattr__(self, "placements", whole_numbers("placements", self.placements))
        if len(self.placements) != self.puzzle.size:
            raise InputError(
                f"the board has {len(self.placements)} cells, but its puzzle has "
                f"{self.puzzle.size}",
                "check the size, and that nothing is cut off",
            )
        self._check_pieces()
        self._check_rim()

    def _check_pieces(self) -> None:
        puzzle = self.puzzle
        pieces = [placement >> 2 for placement in self.placements if placement != EMPTY]
        if not pieces or (
            len(set(pieces)) == len(pieces) and min(pieces) >= 0 and max(pieces) < puzzle.size
        ):
            return
        homes: dict[int, int] = {}
        for cell, placement in enumerate(self.placements):
            if placement == EMPTY:
                continue
            piece = placement // 4
            if not 0 <= piece < len(self.placements):
                raise InputError(
                    f"there is no piece {piece + 1} (at {puzzle.where(cell)})",
                    f"use 1 to {puzzle.size}",
                )
            if homes.setdefault(piece, cell) != cell:
                raise InputError(
                    f"piece {piece + 1} is used twice, at {puzzle.where(homes[piece])} and at "
                    f"{puzzle.where(cell)}",
                    "use each piece once",
                )

    def _check_rim(self) -> None:
        outward = self.puzzle.neighbours == OUTSIDE
        wrong = ((self.edges == RIM) != outward) & self.filled[:, None]
        if wrong.any():
            inward = wrong & ~outward
            cell, side = np.argwhere(inward if inward.any() else wrong)[0]
            fault = "the rim faces inward" if inward.any() else "a colour faces outward"
            raise InputError(
                f"{fault} on the {SIDE_NAMES[side]} side at {self.puzzle.where(cell)}",
                "turn or move that piece",
            )

    @classmethod
    def empty(cls, puzzle: Puzzle) -> "Board":
        return cls(puzzle, (EMPTY,) * puzzle.size)

    def with_placements(self, cells: Iterable[int], placements: Iterable[int]) -> "Board":
        """A copy with these cells changed."""
        cells, placements = whole_numbers("cells", cells), whole_numbers("placements", placements)
        self.puzzle.check_cells(cells)
        if len(cells) != len(placements):
            cause = f"there are {len(cells)} cells, but {len(placements)} placements"
            raise InputError(cause, "give one placement for each cell")
        changed = list(self.placements)
        for cell, placement in zip(cells, placements, strict=True):
            changed[cell] = placement
        return replace(self, placements=tuple(changed))

    @property
    def max_score(self) -> int:
        return self.puzzle.max_score

    def breaks_touching(self, cells: Iterable[int]) -> int:
        """The breaks on seams that touch at least one of `cells`."""
        chosen = set(whole_numbers("cells", cells))
        self.puzzle.check_cells(chosen)
        listed = list(chosen)
        across = self.puzzle.neighbours[listed][self.broken[listed]].tolist()
        # A break between two of the cells shows in both.
        return len(across) - sum(cell in chosen for cell in across) // 2

    @cached_property
    def unplaced_pieces(self) -> tuple[int, ...]:
        used = {placement // 4 for placement in self.placements}
        return tuple(piece for piece in range(self.puzzle.size) if piece not in used)

    @property
    def url(self) -> str | None:
        """A link that shows this board in a viewer, or None if it has over 25 colours."""
        from e2exact.instances import viewer_link

        return viewer_link(self)

    def save(self, path: FilePath) -> list[str]:
        """Save the board in the format of the path's extension, and return notes on any loss."""
        from e2exact.instances import save_board

        return save_board(self, path)

    def drop_arrays(self) -> None:
        """Free what was cached cell by cell, for a board that is one of many."""
        for name in ("filled", "edges", "_seam_states", "broken"):
            vars(self).pop(name, None)

    @cached_property
    def _hash(self) -> int:
        return hash(self.placements)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        puzzle = self.puzzle
        return (
            f"<Board {puzzle.name!r} {puzzle.height}×{puzzle.width}, {self.placed} placed, "
            f"score {self.score}/{self.max_score}>"
        )

    def _repr_svg_(self) -> str:
        from e2exact.board.pictures import board_svg

        return board_svg(self)
