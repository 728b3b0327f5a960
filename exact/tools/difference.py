"""`diff`: the cells in which two boards differ, as cycles of pieces (Anjou's sigma-cycles)."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from e2exact.board.board import Board
from e2exact.board.lifted import Lying
from e2exact.board.pictures import Picture
from e2exact.board.puzzle import Piece, canonical
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.wording import plural, table
from e2exact.instances import Source, load_board
from e2exact.recombination import on_one_puzzle

FORMAT_VERSION = 1
_CELLS_SHOWN = 12


@dataclass(frozen=True)
class Difference:
    """In a cycle, the first board's piece moves from each cell to the next. The longest is first.

    `cycle_scores` has the first board's score after each cycle alone.
    """

    first: Board
    second: Board
    changed: tuple[int, ...]
    cycles: tuple[tuple[int, ...], ...]
    cycle_scores: tuple[int, ...]

    @property
    def picture(self) -> Picture:
        """The second board, with the number of its cycle on each changed cell."""
        labels = tuple((c, str(n)) for n, cycle in enumerate(self.cycles, 1) for c in cycle)
        return Picture(self.second, changed=self.changed, remark="cycles numbered", labels=labels)

    def to_json(self) -> Document:
        return {
            "format_version": FORMAT_VERSION,
            "scores": [self.first.score, self.second.score],
            "changed": list(self.changed),
            "cycles": [list(cycle) for cycle in self.cycles],
            "cycle_scores": list(self.cycle_scores),
        }

    def __str__(self) -> str:
        rows = [["Cycle", "Length", "Score alone", "Cells"]]
        for number, (cycle, score) in enumerate(zip(self.cycles, self.cycle_scores, strict=True)):
            cells = " ".join(map(str, cycle[:_CELLS_SHOWN])) + " ..." * (len(cycle) > _CELLS_SHOWN)
            rows.append([str(number + 1), str(len(cycle)), str(score), cells])
        summary = (
            f"From {self.first.score} to {self.second.score}: "
            f"{plural(len(self.changed), 'changed cell')}, in {plural(len(self.cycles), 'cycle')}."
        )
        return "\n".join([summary, *(table(rows) if self.cycles else ())])


def diff(first: Source, second: Source) -> Difference:
    """Compare two boards of one puzzle, by their looks: identical pieces stand in for each other.

    Where a piece is on one board only, its cycle is an open chain.
    """
    before, after = on_one_puzzle([load_board(first), load_board(second)])
    changed = np.flatnonzero((before.edges != after.edges).any(axis=1)).tolist()
    cycles = sorted(_cycles(_destinations(before, after, changed), changed), key=len, reverse=True)
    old, new, scores = np.array(before.placements), np.array(after.placements), []
    for cycle in cycles:
        mixed = old.copy()
        mixed[list(cycle)] = new[list(cycle)]
        # Not a `Board`, since the two may number identical pieces differently.
        scores.append(Lying(before.puzzle, mixed).score)
    return Difference(before, after, tuple(changed), tuple(cycles), tuple(scores))


def _destinations(before: Board, after: Board, changed: list[int]) -> dict[int, int]:
    """For each changed cell, the cell in which `after` has its piece, if there is one."""
    old, new = (
        {cell: canonical(tuple(board.edges[cell])) for cell in changed if board.filled[cell]}
        for board in (before, after)
    )
    goes_to = {cell: cell for cell in old if old[cell] == new.get(cell)}
    homes: defaultdict[Piece, list[int]] = defaultdict(list)
    for cell in sorted(new.keys() - goes_to.keys(), reverse=True):
        homes[new[cell]].append(cell)
    for cell, piece in old.items():
        if cell not in goes_to and homes[piece]:
            goes_to[cell] = homes[piece].pop()
    return goes_to


def _cycles(goes_to: dict[int, int], changed: list[int]) -> list[tuple[int, ...]]:
    reached, unseen, cycles = set(goes_to.values()), set(changed), []
    # A chain must be entered at its head.
    for cell in sorted(changed, key=lambda cell: cell in reached):
        cycle = []
        while cell in unseen:
            unseen.remove(cell)
            cycle.append(cell)
            cell = goes_to.get(cell, cell)
        if cycle:
            cycles.append(tuple(cycle))
    return cycles
