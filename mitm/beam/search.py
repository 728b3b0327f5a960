"""A beam over a problem's cells. What it holds depends on its widths and seed, never on threads."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.mitm.beam import kernel
from e2exact.mitm.beam.history import History
from e2exact.mitm.beam.kernel import Children, Choices, Demand
from e2exact.mitm.beam.ranking import BeamTuning
from e2exact.mitm.beam.tables import Compiled, Course

Found = tuple[list[Children], int]
# Like `map`, perhaps on threads.
Mapper = Callable[[Callable[[Demand], Found], Sequence[Demand]], Iterable[Found]]

_NO_FLOOR = -1e30
# Beside a place's two states: its share of the history, and its children while they are listed.
_BYTES_BESIDE_STATES = 88


class Beam:
    """Call `advance` until it is `finished`, and then take its `fillings`."""

    def __init__(self, problem: Problem, course: Course, tuning: BeamTuning, seed: int) -> None:
        self._compiled = Compiled(problem, course, tuning)
        self._order, self._tuning = list(course.order), tuning
        rng = np.random.default_rng(seed)
        rng.random(out=self._compiled.tables.luck, dtype=np.float32)
        self._seeds = rng.integers(kernel.LUCK_SIZE, size=len(self._order)).tolist()
        self._old, self._rows = self._compiled.root, self._compiled.root.copy()
        self._history = History([Choices(np.zeros(1, np.uint32), np.zeros(1, np.uint16))])

    @property
    def bytes_per_place(self) -> int:
        return 2 * self._compiled.root.size + _BYTES_BESIDE_STATES

    @property
    def depth(self) -> int:
        """The cells that are filled."""
        return len(self._history.levels) - 1

    @property
    def finished(self) -> bool:
        return self.depth == len(self._order)

    @property
    def width(self) -> int:
        return len(self._history.levels[-1].moves)

    def advance(self, width: int, mapper: Mapper = map) -> int:
        """Fill one more cell, and keep at most `width` states. Returns the nodes.

        A sample of the states tells which rank about so many children reach. After that each
        state can be dealt with alone, so nothing is sorted and threads share nothing.
        """
        tuning, count = self._tuning, self.width
        self._make_room(width)
        stride = max(1, min(count, width) // tuning.sample)
        keep = width if stride == 1 else int(tuning.fill * width / stride)
        seed = self._seeds[self.depth]
        demand = Demand(
            self.depth + 1, 0, count, stride, _NO_FLOOR, _NO_FLOOR / 2, tuning.slack, keep, seed
        )
        most = min(2 * keep, count * len(self._compiled.placements))
        children, (_, _, nodes, floor, hope) = self._run(demand, most)
        parts = [children]
        if stride > 1:
            demand = demand._replace(stride=1, floor=floor, hope=hope, keep=0)
            size = min(max(tuning.chunks[0], count // 16), tuning.chunks[1])
            chunks = [demand._replace(start=s, stop=min(s + size, count)) for s in range(0, count, size)]
            parts = []
            for found, spent in mapper(self._list_children, chunks):
                parts += found
                nodes += spent
        self._enter(parts, width)
        return nodes

    def _make_room(self, width: int = 0) -> None:
        if len(self._rows) < self.width:
            self._rows = self._rows[:0].copy()
            # Pages that are never written cost no memory.
            self._rows = np.empty((2 * self.width, self._old.shape[1]), np.uint8)

    def _run(self, demand: Demand, room: int) -> tuple[Children, tuple[int, int, int, float, float]]:
        tables, size = self._compiled.tables, room + kernel.BATCH * len(self._compiled.placements)
        found = Children(np.empty(size, np.uint32), np.empty(size, np.uint16), np.empty(size, np.float32))
        scratch = np.empty(size, np.float32), np.empty(kernel.MOVES_BYTES, np.uint8)
        work = kernel.Work(self._old, self._history.levels[-1], self._rows, found, *scratch)
        outcome = kernel.advance(tables, demand, work)
        return Children._make(column[: outcome[0]].copy() for column in found), outcome

    def _list_children(self, demand: Demand) -> Found:
        parts, nodes = [], 0
        while demand.start < demand.stop:
            children, (_, start, spent, _, _) = self._run(demand, 4 * self._tuning.chunks[1])
            parts.append(children)
            demand, nodes = demand._replace(start=start), nodes + spent
        return parts, nodes

    def _enter(self, parts: list[Children], width: int) -> None:
        children = Children._make(map(np.concatenate, zip(*parts, strict=True)))
        parts.clear()
        if len(children.ranks) > width:
            kernel.keep_best(children, len(children.ranks), width)
        history, tuning = self._history, self._tuning
        if history.unpruned > max(tuning.prune_after * self.width, tuning.least_history):
            history.prune()
        history.append(Choices(children.parents[:width], children.moves[:width]))
        self._old, self._rows = self._rows, self._old

    def _make_states(self) -> None:
        self._make_room()
        self._run(Demand(self.depth + 1, 0, self.width, 1, math.inf, 0.0, 0.0, 0, 0), 0)

    def fillings(self, most: int = 1, most_breaks: int = 0) -> Iterator[Ints]:
        self._make_states()
        totals = self._rows[: self.width, self._compiled.tables.totals :]
        look_ahead = totals[:, kernel.LOOK_AHEAD :][:, :4].view(np.float32)[:, 0]
        breaks = totals[:, kernel.BREAKS :][:, :2].view(np.uint16)[:, 0]
        self.breaks = breaks
        states = np.flatnonzero(breaks <= max(int(breaks.min()), most_breaks))
        states = states[np.lexsort((-look_ahead[states], breaks[states]))][:most]
        for path in self._history.paths(states):
            filling = np.empty(len(self._order), np.int32)
            filling[self._order] = self._compiled.placements[path[1:]]
            yield filling
