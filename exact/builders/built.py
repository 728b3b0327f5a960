"""What a builder, or `improve`, returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.public import public
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.stops import Stop
from e2exact.builders.orders import last_band
from e2exact.instances import viewer_link


@cache
def _version() -> str:
    from importlib.metadata import version

    return version("e2exact")


class ProvedRegion(NamedTuple):
    """A region of a built board that is proved optimal.

    Attributes:
        name: The region in words.
        cells: Its cells.
        breaks: While the other cells stay as they are, no refill has fewer breaks than this.
    """

    name: str
    cells: tuple[int, ...]
    breaks: int


@dataclass(frozen=True, repr=False)
class Built:
    """The answer of a builder: a full board, and its largest regions that are proved optimal.

    It displays itself in Jupyter.

    Attributes:
        board: The best `Board`.
        score: That board's score.
        board_edges: Its letters for the viewer, or None past 25 colours.
        url: A link that shows it, or None past 25 colours.
        score_before: The score before the exact finish. For `improve`, it is that of the input.
        filled_last: The `Region` in which the builder's scan ended, where most breaks are. It is
            None if the scan ended in no band.
        proved: A `ProvedRegion` for each region that is proved optimal.
        result: The same as a `Result` for the whole board. Its bound is 0 unless all was proved.
        method: The builder that ran.
        seed: The seed of the run.
        settings: With the seed, these are what it takes to run it again.
        seconds: The time of building and finishing.
        interrupted: Whether a signal stopped the run.
        statistics: The builder's own counters. Its contents are not promised.

    Methods:
        save: Write the answer as JSON, which `verify` reads.
        to_json: Return what `save` writes, as a dictionary.
    """

    start: Board
    board: Board
    score_before: int
    proved: tuple[ProvedRegion, ...]
    method: str
    seconds: float
    interrupted: bool
    statistics: Document
    seed: int
    settings: Document
    filled_last: Region | None = None
    failure: Stop | None = None  # The side failure that ended the building, if there was one.
    not_kept: int = 0  # The boards that the file of `keep`, or a hunt's folder, could not take.

    @property
    def as_argument(self) -> Board:
        """What this stands for when it is passed to a function that takes a board."""
        return self.board

    @property
    def url(self) -> str | None:
        """A viewer's link to the board, or None if it has over 25 colours."""
        return self.board.url

    @property
    def score(self) -> int:
        return self.board.score

    @property
    def board_edges(self) -> str | None:
        return self.board.board_edges

    @property
    def result(self) -> Result:
        """Return this as a result for the whole board. Its bound is 0 unless all was proved."""
        problem = Problem.refill(self.start, range(self.start.puzzle.size))
        bounds = [region.breaks for region in self.proved if region.cells == problem.cells]
        return Result(
            problem,
            self.board,
            max(bounds, default=0),
            self.method,
            self.seconds,
            self.interrupted,
            self.statistics,
        )

    def to_json(self) -> Document:
        return {
            **self.result.to_json(),
            "max_score": self.board.max_score,
            "score_before": self.score_before,
            "proved": [{**region._asdict(), "cells": list(region.cells)} for region in self.proved],
            "filled_last": self._filled_last_json(),
            "seed": self.seed,
            "settings": self.settings,
            "version": _version(),
            "url": viewer_link(self.board),
        }

    def _filled_last_json(self) -> Document | None:
        band, puzzle = self.filled_last, self.board.puzzle
        if band is None:
            return None
        cells = band.select(puzzle)
        first_row, first_column = divmod(cells[0], puzzle.width)
        last_row, last_column = divmod(cells[-1], puzzle.width)
        if band.top or band.bottom:
            return {"rows": [first_row, last_row]}
        return {"columns": [first_column, last_column]}

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    def __repr__(self) -> str:
        return (
            f"<Built by {self.method}: score {self.score}/{self.board.max_score}, "
            f"{self.score_before} before the finish, in {self.seconds:.3g} s>"
        )

    def _repr_svg_(self) -> str:
        return self.board._repr_svg_()


def filled_last_band(
    built: Built, order: Sequence[int], rivals: Sequence[Sequence[int]] = ()
) -> Region | None:
    """Return the band in which this order of the cells ends, if the board came from that order.

    It did not if no attempt was made. It may instead have come from the trial of a rival order, and
    then its breaks lie where that one ends.
    """
    board, puzzle = built.board, built.board.puzzle
    band = last_band(puzzle, order)
    if band is None or not built.statistics.get("attempts"):
        return None
    breaks = board.breaks_touching(band.select(puzzle))
    for rival in rivals:
        other = last_band(puzzle, rival)
        if other and board.breaks_touching(other.select(puzzle)) > breaks:
            return None
    return band
