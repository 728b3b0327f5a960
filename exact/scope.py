"""Halos: the cells near a board's breaks, and what a proof about them covers."""

from dataclasses import dataclass
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues, describe_clues_by_place
from e2exact.board.defects import MAX_RADIUS, components, defect_cells, halo_cells
from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document, integer, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import plural


class Halo(NamedTuple):
    radius: int
    component: int | None  # None for the joint halo of all defect cells
    problem: Problem


@dataclass(frozen=True)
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
            raise InputError(f"a radius of {radius} is impossible", f"use 0 to {MAX_RADIUS}")
        if self.metric not in ("manhattan", "chebyshev"):
            raise InputError(f"unknown metric {self.metric!r}", "use manhattan or chebyshev")

    @property
    def joint(self) -> bool:
        return not self.per_component and self.component is None

    def halos(self, board: Board) -> list[Halo]:
        """Each region to decide, by radius. `board` has its clues pinned."""
        puzzle = board.puzzle
        if board.placed < puzzle.size and not self.perfect:
            raise InputError(
                "rigidity is about full boards", "for this partial one use --perfect, or band"
            )
        defects = defect_cells(board)
        if not defects:
            return []
        kept = (puzzle.cell_rims != 0) & board.filled & self.keep_frame
        seeds = {None: defects} if self.joint else self._components(board, defects)
        budget, halos = 0 if self.perfect else None, []
        for radius in range(self.radii[0], self.radii[1] + 1):
            for number, cells in seeds.items():
                free = (c for c in halo_cells(puzzle, cells, radius, self.metric) if not kept[c])
                halos.append(Halo(radius, number, Problem.refill(board, free, budget)))
        return halos

    def _components(self, board: Board, defects: list[int]) -> dict[int | None, list[int]]:
        groups = components(board.puzzle, defects)
        if self.component is None:
            return dict(enumerate(groups))
        if not 0 <= self.component < len(groups):
            raise InputError(
                f"there is no component {self.component}: the board has "
                f"{plural(len(groups), 'component')}",
                f"use 0 to {len(groups) - 1}",
            )
        return {self.component: groups[self.component]}

    def describe(self, board: Board) -> str:
        return f"{self._describe_halos()}, {describe_clues(board)}"

    def _describe_halos(self) -> str:
        """Saved reports hold these words, and `verify` compares them, so they must not change."""
        first, last = self.radii
        radius = f"radius {last}" if first == last else f"radius {first} to {last}"
        grouping = "joint" if self.joint else "per component"
        if self.component is not None:
            grouping = f"component {self.component} alone"
        frame = "frame kept" if self.keep_frame else "frame free"
        return f"{radius}, {self.metric.capitalize()}, {grouping}, {frame}"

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
            "text": f"{self._describe_halos()}, {describe_clues_by_place(board)}",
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
