"""Halos: the cells near a board's breaks, and what a proof about them covers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues
from e2exact.board.problem import Problem
from e2exact.board.puzzle import MAX_SIDE, Ints
from e2exact.board.runtime.documents import Document, integer, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import plural

MAX_RADIUS = 2 * MAX_SIDE


class Halo(NamedTuple):
    radius: int
    component: int | None  # None for the joint halo of all defect cells
    problem: Problem


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which halos a verdict is about. `radii` is (first, last), inclusive."""

    radii: tuple[int, int]
    metric: str = "manhattan"
    per_component: bool = False
    component: int | None = None
    keep_frame: bool = False
    perfect: bool = False

    def __post_init__(self) -> None:
        first, last = self.radii
        if not 0 <= first <= last <= MAX_RADIUS:
            radius = first if first == last else f"{first}-{last}"
            raise InputError(f"a radius of {radius} is impossible; use 0 to {MAX_RADIUS}")
        if self.metric not in ("manhattan", "chebyshev"):
            raise InputError(f"unknown metric {self.metric!r}; use manhattan or chebyshev")

    @property
    def joint(self) -> bool:
        return not self.per_component and self.component is None

    def halos(self, board: Board) -> list[Halo]:
        """Each region to decide, by radius. `board` has its clues pinned."""
        puzzle = board.puzzle
        if board.placed < puzzle.size and not self.perfect:
            raise InputError(
                "rigidity is about full boards; for this partial one use --perfect, or band"
            )
        defects = np.flatnonzero(board.broken.any(axis=1) | ~board.filled).tolist()
        if not defects:
            return []
        kept = (puzzle.cell_rims != 0) & board.filled & self.keep_frame
        seeds = {None: defects} if self.joint else self._components(board, defects)
        distances = {number: self._distances(board, cells) for number, cells in seeds.items()}
        budget = 0 if self.perfect else None
        return [
            Halo(
                radius,
                number,
                Problem.refill(board, np.flatnonzero((away <= radius) & ~kept).tolist(), budget),
            )
            for radius in range(self.radii[0], self.radii[1] + 1)
            for number, away in distances.items()
        ]

    def _components(self, board: Board, defects: list[int]) -> dict[int | None, list[int]]:
        import networkx as nx

        chosen = set(defects)
        around: dict[int, Iterable[int]] = {
            cell: chosen & set(board.puzzle.neighbours[cell].tolist()) for cell in defects
        }
        components = sorted(map(sorted, nx.connected_components(nx.from_dict_of_lists(around))))
        if self.component is None:
            return dict(enumerate(components))
        if not 0 <= self.component < len(components):
            raise InputError(
                f"there is no component {self.component}: the board has "
                f"{plural(len(components), 'component')}; use 0 to {len(components) - 1}"
            )
        return {self.component: components[self.component]}

    def _distances(self, board: Board, cells: list[int]) -> Ints:
        rows, columns = np.divmod(np.arange(board.puzzle.size), board.puzzle.width)
        combine = np.add if self.metric == "manhattan" else np.maximum
        nearest = np.full(board.puzzle.size, MAX_RADIUS, np.int32)
        for cell in cells:
            away = combine(np.abs(rows - rows[cell]), np.abs(columns - columns[cell]))
            np.minimum(nearest, away, out=nearest)
        return nearest

    def describe(self, board: Board) -> str:
        first, last = self.radii
        radius = f"radius {last}" if first == last else f"radius {first} to {last}"
        grouping = "joint" if self.joint else "per component"
        if self.component is not None:
            grouping = f"component {self.component} alone"
        frame = "frame kept" if self.keep_frame else "frame free"
        return f"{radius}, {self.metric.capitalize()}, {grouping}, {frame}, {describe_clues(board)}"

    def to_json(self, board: Board) -> Document:
        return {
            "radius": self.radii[1],
            "first_radius": self.radii[0],
            "metric": self.metric,
            "joint": self.joint,
            "per_component": self.per_component,
            "component": self.component,
            "keep_frame": self.keep_frame,
            "perfect": self.perfect,
            "pinned": [clue.cell for clue in board.puzzle.clues],
            "text": self.describe(board),
        }

    @classmethod
    def from_json(cls, document: Document) -> "Scope":
        with reading_fields("scope"):
            component = document["component"]
            return cls(
                radii=(integer(document["first_radius"]), integer(document["radius"])),
                metric=str(document["metric"]),
                per_component=bool(document["per_component"]),
                component=None if component is None else integer(component),
                keep_frame=bool(document["keep_frame"]),
                perfect=bool(document["perfect"]),
            )
