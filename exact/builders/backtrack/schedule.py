"""The backtracker's schedule: which colours to use up early, and when breaks are allowed."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import RIM, Puzzle
from e2exact.board.runtime.documents import Document, check_version, integer, integers
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.builders.orders import TAIL_ROWS, corner_order

FORMAT_VERSION = 1
_SEE_EXAMPLE = "backtrack --print-schedule shows a valid one"


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """A *depth* counts cells from 0, clues included, in the order of the scan.

    `quotas` are points (depth, half-edges): by then, that many half-edges of the `favoured` colours
    must be placed. Between points the quota runs straight, rounded down. One more break is allowed
    from each depth in `breaks`. The last `tail_rows` rows are scanned column by column.
    """

    favoured: tuple[int, ...] = ()
    quotas: tuple[tuple[int, int], ...] = ()
    breaks: tuple[int, ...] = ()
    tail_rows: int = TAIL_ROWS

    def __post_init__(self) -> None:
        try:
            quotas = tuple((integer(depth), integer(count)) for depth, count in self.quotas)
            object.__setattr__(self, "quotas", quotas)
            object.__setattr__(self, "favoured", integers(self.favoured))
            object.__setattr__(self, "breaks", integers(self.breaks))
            integer(self.tail_rows)
        except (TypeError, ValueError) as error:
            raise InputError(f"the schedule is malformed ({error})", _SEE_EXAMPLE) from error
        depths, counts = [depth for depth, _ in quotas], [count for _, count in quotas]
        if min([*depths, *counts, *self.breaks, self.tail_rows]) < 0:
            raise InputError("the schedule has a negative number", "use 0 or more")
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
        if max([*self.breaks, *(depth for depth, _ in self.quotas), 0]) >= puzzle.size:
            raise InputError(
                "the schedule has a depth off the board", f"use 0 to {puzzle.size - 1}"
            )
        supply = sum(colour in self.favoured for colour in colours)
        for depth, count in self.quotas:
            if count > (most := min(supply, 4 * (depth + 1))):
                raise InputError(
                    f"the schedule wants {count} favoured half-edges by depth {depth}, but there "
                    f"can be only {most}",
                    "lower that quota or favour more colours",
                )

    def order(self, puzzle: Puzzle) -> list[int]:
        """The cells by depth, from the bottom left."""
        spots = corner_order(puzzle.height, puzzle.width, self.tail_rows)
        return [(puzzle.height - 1 - row) * puzzle.width + column for row, column in spots]

    def quota_by_depth(self, size: int) -> NDArray[np.int64]:
        depths, counts = zip(*self.quotas or [(0, 0)], strict=True)
        exact = np.interp(np.arange(size), depths, counts, left=0)
        return np.array(exact + 1e-9, np.int64)

    def breaks_by_depth(self, size: int) -> NDArray[np.int64]:
        return np.searchsorted(self.breaks, np.arange(size), side="right")

    def to_json(self) -> Document:
        document: Document = json.loads(json.dumps(asdict(self)))
        return {"format_version": FORMAT_VERSION, **document}

    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    @classmethod
    def from_json(cls, document: Document) -> "Schedule":
        """Only `breaks` is required, since people write schedules by hand."""
        if not isinstance(document, dict) or "breaks" not in document:
            raise InputError("a schedule is a JSON object with the field breaks", _SEE_EXAMPLE)
        check_version({"format_version": 1, **document}, FORMAT_VERSION, "schedule")
        values = {name: value for name, value in document.items() if name != "format_version"}
        names = [field.name for field in fields(cls)]
        if unknown := [name for name in values if name not in names]:
            raise InputError(
                f"a schedule has no field {unknown[0]!r:.40}", f"use {', '.join(names)}"
            )
        return cls(**values)

    @classmethod
    def load(cls, path: FilePath) -> "Schedule":
        return cls.from_json(read_settings(path, "schedule", _SEE_EXAMPLE))


def read_settings(path: FilePath, kind: str, cure: str) -> Any:
    """The JSON of a file that people edit."""
    try:
        return json.loads(Path(path).read_bytes())
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot read the {kind} {path}: {cause}", "check its name") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"the {kind} {path} is not JSON ({error})", cure) from error
