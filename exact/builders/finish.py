"""The exact finish: the prover refills the last rows, then windows around the remaining breaks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from e2exact.board.board import Board
from e2exact.board.limits import Clock, Progress
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.builders.built import ProvedRegion
from e2exact.methods import run_method

# Nodes for each refill, round by round. Only the first round is spent on more than the best board.
_EFFORTS = (2_000_000, 30_000_000, 500_000_000)
# Without a node limit, a refill gets the time that its nodes are taken to need.
_NODES_PER_SECOND = 20_000_000
_SETUP_NODES = 100_000
_BAND_DEPTHS = (2, 3, 4, 5)
_WINDOW_SIDES = (4, 5, 6)
_WHOLE_BOARD_CELLS = 64
_MOST_DEFECT_CELLS = 100


@dataclass(frozen=True)
class _Finalist:
    """A board, and what is known of its regions: a proof, or the effort that was spent in vain."""

    board: Board
    proved: dict[frozenset[int], ProvedRegion] = field(default_factory=dict)
    tried: dict[frozenset[int], int] = field(default_factory=dict)

    def settled(self, cells: frozenset[int], effort: int) -> bool:
        # A better refill of a part would be a better refill of the whole.
        return self.tried.get(cells, 0) >= effort or any(cells <= whole for whole in self.proved)

    def after(self, result: Result, name: str, effort: int) -> "_Finalist":
        board = result.board if result.board and result.improved else self.board
        changed = np.flatnonzero(np.not_equal(board.placements, self.board.placements))
        # On a full board, a region's problem depends on its own cells and their neighbours alone.
        touched = {*changed.tolist(), *board.puzzle.neighbours[changed].ravel().tolist()}
        proved = {cells: p for cells, p in self.proved.items() if touched.isdisjoint(cells)}
        tried = {cells: e for cells, e in self.tried.items() if touched.isdisjoint(cells)}
        cells = frozenset(result.cells)
        if result.status == "optimal":
            proved = {part: proof for part, proof in proved.items() if not part <= cells}
            proved[cells] = ProvedRegion(name, result.cells, result.lower_bound)
        elif not result.improved:
            tried[cells] = effort
        return _Finalist(board, proved, tried)


class Finish:
    """Refills full boards until no refill helps, or the clock or the `nodes` run out."""

    def __init__(self, boards: Sequence[Board], clock: Clock, nodes: int | None) -> None:
        self._finalists = [_Finalist(board) for board in boards]
        self._clock, self._node_limit = clock, nodes
        self.tally: Counter[str] = Counter(refills=0, finish_nodes=0)

    @property
    def board(self) -> Board:
        return self._finalists[self._leader].board

    @property
    def proved(self) -> tuple[ProvedRegion, ...]:
        return tuple(self._finalists[self._leader].proved.values())

    @property
    def _leader(self) -> int:
        return int(np.argmin([finalist.board.breaks for finalist in self._finalists]))

    @property
    def _nodes_left(self) -> int | None:
        return self._node_limit and max(0, self._node_limit - self.tally["finish_nodes"])

    def run(self) -> None:
        for index in range(len(self._finalists)):
            self._polish(index, _EFFORTS[0])
        for effort in _EFFORTS[1:]:
            self._polish(self._leader, effort)

    def _polish(self, index: int, effort: int) -> None:
        """Go through the regions until a whole pass gains nothing."""
        before = None
        while before != self._finalists[index].board and self.board.breaks:
            before = self._finalists[index].board
            for region in _regions(before):
                if self._clock.expired or self._nodes_left == 0:
                    return
                self._refill(index, region, effort)

    def _refill(self, index: int, region: Region, effort: int) -> None:
        finalist, clock = self._finalists[index], self._clock
        problem = Problem.refill(finalist.board, region.select(finalist.board.puzzle))
        if not problem.breaks_before or finalist.settled(frozenset(problem.cells), effort):
            return
        clock.report(Progress(stage=f"refilling {region}", score=self.board.score))
        if self._nodes_left is None:
            step = clock.part(effort / _NODES_PER_SECOND, quiet=True)
        else:
            step = clock.part(nodes=min(effort, self._nodes_left), quiet=True)
        result = run_method(problem, "search", step)
        self._finalists[index] = finalist.after(result, str(region), effort)
        self.tally.update(refills=1, finish_nodes=result.statistics.get("nodes", 0) + _SETUP_NODES)


def _regions(board: Board) -> Iterator[Region]:
    puzzle = board.puzzle
    if puzzle.size <= _WHOLE_BOARD_CELLS:
        yield Region()
    defects = board.broken.any(axis=1)
    for depth in _BAND_DEPTHS:
        bands = []
        if depth < puzzle.height:
            bands += [Region(bottom=depth), Region(top=depth)]
        if depth < puzzle.width:
            bands += [Region(left=depth), Region(right=depth)]
        if bands:
            yield max(bands, key=lambda band: board.breaks_touching(band.select(puzzle)))
    for side in _WINDOW_SIDES:
        yield from _windows(board, side)
    if 0 < defects.sum() <= _MOST_DEFECT_CELLS:
        yield Region(cells=tuple(np.flatnonzero(defects).tolist()))


def _windows(board: Board, side: int) -> Iterator[Region]:
    """Squares that have every defect cell near the middle of one, as far as the rim allows."""
    puzzle = board.puzzle
    height, width = min(side, puzzle.height), min(side, puzzle.width)
    waiting = board.broken.any(axis=1).reshape(puzzle.height, puzzle.width)
    while waiting.any():
        row, column = divmod(int(waiting.argmax()), puzzle.width)
        top = min(max(row - 1, 0), puzzle.height - height)
        left = min(max(column - 1, 0), puzzle.width - width)
        waiting[
            row : max(row + 1, top + height - 1), column : max(column + 1, left + width - 1)
        ] = 0
        yield Region(block=(top, left, height, width))
