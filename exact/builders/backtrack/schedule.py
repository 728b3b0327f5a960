"""The backtracker's schedule: which colours to use up early, and when breaks are allowed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from e2exact.board.public import public
from e2exact.board.puzzle import RIM, Puzzle
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.validation import validated
from e2exact.builders.orders import TAIL_ROWS, corner_order
from e2exact.builders.settings import as_document, given_fields
from e2exact.instances.parsing.content import read_json

FORMAT_VERSION = 1
_SEE_EXAMPLE = "backtrack --print-schedule shows a valid one"


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """When the backtracker must have used up some colours, and when it may break a seam.

    A *depth* counts cells from 0, clues included, in the order of the scan. A *half-edge* is one
    side of one piece. See docs/builders.md#backtrack.

    Attributes:
        favoured: The colours to use up early.
        quotas: Points `(depth, half-edges)`: by then, that many half-edges of the favoured colours
            must be placed. Between points the quota runs straight, rounded down.
        breaks: One more break is allowed from each of these depths.
        tail_rows: So many last rows are scanned column by column.

    Methods:
        load: Read a schedule from a JSON file.
        save: Write it as JSON.
        to_json: Return what `save` writes, as a dictionary.
    """

    favoured: tuple[int, ...] = ()
    quotas: tuple[tuple[int, int], ...] = ()
    breaks: tuple[int, ...] = ()
    tail_rows: int = TAIL_ROWS

    def __post_init__(self) -> None:
        from e2exact.builders.field_types import ScheduleFields

        checked = validated(ScheduleFields, as_document(vars(self)), "schedule", _SEE_EXAMPLE)
        vars(self).update(vars(checked))
        depths = [depth for depth, _ in self.quotas]
        counts = [count for _, count in self.quotas]
        if depths != sorted(set(depths)) or counts != sorted(counts):
            raise InputError("the schedule's quotas fall or repeat a depth", "list them in order")
        if list(self.breaks) != sorted(self.breaks):
            raise InputError(
                "the schedule's breaks are out of order", "list the lowest depth first"
            )

    def check(self, puzzle: Puzzle) -> None:
        """Refuse a schedule that was written for another puzzle."""
        colours = [colour for piece in puzzle.pieces for colour in piece if colour != RIM]
        if strangers := set(self.favoured) - set(colours):
            raise InputError(
                f"the schedule favours colour {min(strangers)}, which no seam of this puzzle can "
                "have",
                "use its own colours",
            )
        depths = [*self.breaks, *(depth for depth, _ in self.quotas)]
        if max(depths, default=0) >= puzzle.size:
            raise InputError(
                "the schedule has a depth off the board", f"use 0 to {puzzle.size - 1}"
            )
        supply = sum(colour in self.favoured for colour in colours)
        for depth, count in self.quotas:
            most = min(supply, 4 * (depth + 1))
            if count > most:
                raise InputError(
                    f"the schedule wants {count} favoured half-edges by depth {depth}, but there "
                    f"can be only {most}",
                    "lower that quota or favour more colours",
                )

    def order(self, puzzle: Puzzle) -> list[int]:
        """Return the cells by depth, for a scan that starts at the bottom left."""
        spots = corner_order(puzzle.height, puzzle.width, self.tail_rows)
        return [(puzzle.height - 1 - row) * puzzle.width + column for row, column in spots]

    def quota_by_depth(self, size: int) -> NDArray[np.int64]:
        """Return the favoured half-edges that must be placed by each depth."""
        if not self.quotas:
            return np.zeros(size, np.int64)
        depths, counts = zip(*self.quotas, strict=True)
        line = np.interp(np.arange(size), depths, counts, left=0)
        # A whole number that came out a hair too low must not be rounded down.
        return np.array(line + 1e-9, np.int64)

    def breaks_by_depth(self, size: int) -> NDArray[np.int64]:
        """Return the breaks that the board may have at each depth."""
        return np.searchsorted(self.breaks, np.arange(size), side="right")

    def to_json(self) -> Document:
        return {"format_version": FORMAT_VERSION, **as_document(vars(self))}

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    @classmethod
    def from_json(cls, document: Document) -> "Schedule":
        """Only `breaks` is required, since people write schedules by hand."""
        return cls(**given_fields(document, Schedule, "breaks", FORMAT_VERSION, _SEE_EXAMPLE))

    @classmethod
    @public
    def load(cls, path: FilePath) -> "Schedule":
        return cls.from_json(read_json(path))


def trusted_schedule(
    favoured: tuple[int, ...] = (),
    quotas: tuple[tuple[int, int], ...] = (),
    breaks: tuple[int, ...] = (),
    tail_rows: int = TAIL_ROWS,
) -> Schedule:
    """Make a schedule of the package's own without checking it, which spares loading pydantic."""
    schedule = object.__new__(Schedule)
    vars(schedule).update(favoured=favoured, quotas=quotas, breaks=breaks, tail_rows=tail_rows)
    return schedule
