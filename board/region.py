"""Ways to name a set of cells."""

from collections.abc import Collection
from dataclasses import dataclass, fields

from e2exact.board.board import Board
from e2exact.board.defects import MAX_RADIUS, defect_cells, halo_cells
from e2exact.board.puzzle import Puzzle
from e2exact.board.runtime.arguments import Span, read_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import plural


@dataclass(frozen=True, kw_only=True)
class Region:
    """The cells to work on. Give one field, or none for the whole board.

    Attributes:
        top: A band of this many rows at the top.
        bottom: A band of this many rows at the bottom.
        left: A band of this many columns at the left.
        right: A band of this many columns at the right.
        rows: The rows `(first, last)`, inclusive. You may also give a `range`.
        block: The rectangle `(row, column, height, width)`.
        cells: Any cells, each as row × width + column.
        frame: If true, the outer ring.
        halo: The cells within this many steps of a break or an empty cell.

    Methods:
        on: List the region's cells on this board, in ascending order.
        select: List them from the puzzle alone. That works for any region but a halo.
    """

    top: int | None = None
    bottom: int | None = None
    left: int | None = None
    right: int | None = None
    rows: Span | None = None
    block: tuple[int, int, int, int] | None = None
    cells: tuple[int, ...] | None = None
    frame: bool | None = None
    halo: int | None = None

    def __post_init__(self) -> None:
        read_fields(self)
        object.__setattr__(self, "frame", self.frame or None)
        if self.halo is not None and not 0 <= self.halo <= MAX_RADIUS:
            raise InputError(
                f"a halo of radius {self.halo} is impossible", f"use 0 to {MAX_RADIUS}"
            )
        if len(self._given) > 1:
            flags = " and ".join(f"--{name}" for name in self._given)
            raise InputError(f"{flags} each name a region", "give only one")

    @property
    def _given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]

    @classmethod
    def of(cls, puzzle: Puzzle, cells: Collection[int]) -> "Region":
        """The plainest region that frees exactly these cells, given that clues are never free."""
        if cells:
            rows, columns = zip(*(divmod(cell, puzzle.width) for cell in cells), strict=True)
            top, bottom, left, right = min(rows), max(rows), min(columns), max(columns)
            for region in (
                cls(),
                cls(top=bottom + 1),
                cls(bottom=puzzle.height - top),
                cls(left=right + 1),
                cls(right=puzzle.width - left),
                cls(rows=(top, bottom)),
                cls(block=(top, left, bottom - top + 1, right - left + 1)),
                cls(frame=True),
            ):
                if region.frees(puzzle, cells):
                    return region
        return cls(cells=tuple(sorted(cells)))

    def frees(self, puzzle: Puzzle, cells: Collection[int]) -> bool:
        """Whether these are the region's cells, apart from the clues."""
        row, column, height, width = self._rectangle(puzzle)
        inside = 0 <= row <= puzzle.height - height and 0 <= column <= puzzle.width - width
        if not (self.frame or self.cells is not None) and not (
            inside and 0 < height * width <= len(cells) + len(puzzle.clues)
        ):
            return False
        return set(self.select(puzzle)) - {clue.cell for clue in puzzle.clues} == set(cells)

    @property
    def flags(self) -> str:
        """The command's option for this region."""
        if self.frame:
            return "--frame"
        for name in self._given:
            value = getattr(self, name)
            numbers = value if isinstance(value, tuple) else (value,)
            return f"--{name} " + ("-" if name == "rows" else ",").join(map(str, numbers))
        return ""

    def on(self, board: Board) -> tuple[int, ...]:
        """The region's cells on this board, in ascending order."""
        if self.halo is None:
            return self.select(board.puzzle)
        if not (defects := defect_cells(board)):
            raise InputError("a perfect board has no halo", "name another region")
        return tuple(halo_cells(board.puzzle, defects, self.halo))

    def select(self, puzzle: Puzzle) -> tuple[int, ...]:
        """The same, for any region but a halo."""
        if self.halo is not None:
            raise InputError("a halo depends on a board, not on its puzzle", "use Region.on(board)")
        if self.frame:
            return tuple(puzzle.cell_rims.nonzero()[0].tolist())
        if self.cells is not None:
            if not self.cells:
                raise InputError("the region has no cell", "list at least one")
            puzzle.check_cells(self.cells)
            return tuple(sorted(set(self.cells)))
        row, column, height, width = self._rectangle(puzzle)
        if height < 1 or width < 1:
            raise InputError(f"the region ({self}) has no cell", "name at least one, lowest first")
        if row < 0 or column < 0 or row + height > puzzle.height or column + width > puzzle.width:
            raise InputError(
                f"the region ({self}) runs off the board",
                f"stay within rows 0-{puzzle.height - 1} and columns 0-{puzzle.width - 1}",
            )
        return tuple(
            r * puzzle.width + c
            for r in range(row, row + height)
            for c in range(column, column + width)
        )

    def _rectangle(self, puzzle: Puzzle) -> tuple[int, int, int, int]:
        height, width = puzzle.height, puzzle.width
        if self.top is not None:
            return 0, 0, self.top, width
        if self.bottom is not None:
            return height - self.bottom, 0, self.bottom, width
        if self.left is not None:
            return 0, 0, height, self.left
        if self.right is not None:
            return 0, width - self.right, height, self.right
        if self.rows is not None:
            return self.rows[0], 0, self.rows[1] - self.rows[0] + 1, width
        return self.block or (0, 0, height, width)

    def __str__(self) -> str:
        if self.frame:
            return "the frame"
        if self.halo is not None:
            return f"the halo of radius {self.halo}"
        if self.cells is not None:
            return f"the {plural(len(set(self.cells)), 'chosen cell')}"
        if self.rows is not None:
            return f"rows {self.rows[0]}-{self.rows[1]}"
        if self.block is not None:
            row, column, height, width = self.block
            return f"the {height}×{width} block at row {row}, column {column}"
        if not self._given:
            return "the whole board"
        (side,) = self._given
        unit = "row" if side in ("top", "bottom") else "column"
        return f"the {side} {plural(getattr(self, side), unit)}"
