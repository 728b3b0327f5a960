"""Everything that the backtracker can be told: its schedule, its scan and its optional parts."""

from dataclasses import dataclass, replace

from e2exact.board.puzzle import Puzzle
from e2exact.builders.backtrack.schedule import Schedule, trusted_schedule
from e2exact.builders.orders import BOTTOM_TO_TOP, Scan, cells_in_order


@dataclass(frozen=True, kw_only=True)
class Rules:
    """With a schedule alone, these are Blackwood's rules. Presets switch on the other parts."""

    schedule: Schedule
    scan: Scan = Scan("corner", BOTTOM_TO_TOP)  # noqa: RUF009 (it is a tuple)
    # Each tail is a number of last cells to solve exactly, and the score that the board needs.
    tails: tuple[tuple[int, int], ...] = ()
    # Whether a frame is laid and pinned before the scan starts.
    frame: bool = False
    # So many inner pieces are kept for the end. The quotas then count the other inner pieces.
    group: int = 0
    # One piece may break at most so many seams.
    cell_breaks: int = 1
    # Before this depth, no seam between two frame pieces may break.
    frame_breaks_from: int = 0
    # Only a piece in one of these cells may break a seam. If there are none, any piece may.
    mask: tuple[int, ...] = ()
    # Each rung of the ladder pins all but so many cells of the deepest probe that has no break.
    ladder: int = 0
    # A long restart that does not soon come so deep is abandoned.
    least_depth: int = 0

    def order(self, puzzle: Puzzle) -> list[int]:
        """Return all the cells by depth."""
        return cells_in_order(puzzle, self.scan, self.schedule.tail_rows)

    def without_breaks(self) -> "Rules":
        given = self.schedule
        strict = trusted_schedule(given.favoured, given.quotas, (), given.tail_rows)
        return replace(self, schedule=strict)
