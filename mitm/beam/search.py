"""A beam over a problem's cells. What it holds depends on its widths and seed, never on threads."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem, warm_up_problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.beam import kernel
from e2exact.mitm.beam.history import History
from e2exact.mitm.beam.kernel import Children, ChildRequest, Choices
from e2exact.mitm.beam.tables import Advice, BeamConfiguration, Compiled
from e2exact.mitm.beam.tuning import TUNING, BeamTuning

Found = tuple[list[Children], int]
# Like `map`, perhaps on threads.
Mapper = Callable[[Callable[[ChildRequest], Found], Sequence[ChildRequest]], Iterable[Found]]

_NO_FLOOR = -1e30
_ANY_BREAKS = 4
# Beside a place's two states: its share of the history, its children while they are listed.
_BYTES_BESIDE_STATES = 88
_ADVICE_BYTES = 250  # more children, and the placements and keys of each
_SPARE = 1.08  # for what the allocator keeps from one beam to the next


class Beam:
    """Call `advance` until it is `finished`, and then take its `fillings`.

    The problem must be fillable, and have a free cell.
    """

    def __init__(
        self,
        problem: Problem,
        configuration: BeamConfiguration,
        seed: int,
        tuning: BeamTuning = TUNING,
    ) -> None:
        self._compiled = Compiled(problem, configuration, tuning)
        self._order, self._tuning = list(configuration.order), tuning
        rng = np.random.default_rng(seed)
        rng.random(out=self._compiled.tables.luck, dtype=np.float32)
        self._seeds = rng.integers(kernel.LUCK_SIZE, size=len(self._order) + 1).tolist()
        self._old, self._rows = self._compiled.root.copy(), self._compiled.root.copy()
        self._history = History(Choices(np.zeros(1, np.uint32), np.zeros(1, np.uint16)))
        self._cells = [problem.cells[index] for index in self._order]
        self._advice, self._credit = configuration.advice, np.zeros(1)

    @property
    def bytes_per_state(self) -> int:
        return (
            2 * self._compiled.root.size + _BYTES_BESIDE_STATES + _ADVICE_BYTES * bool(self._advice)
        )

    def widest(self, memory: float) -> int:
        """The width to ask for, with so many bytes."""
        return max(1, int(memory / self.bytes_per_state / self._tuning.overshoot / _SPARE))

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
        """Fill one more cell, and keep about the best `width` states. Returns the nodes.

        A sample of the states tells which rank so many children reach. After that each state can
        be dealt with alone, so nothing is sorted and threads share nothing.
        """
        tuning, count, kept = self._tuning, self.width, width
        width = int(tuning.advised_surplus * width) if self._advice else width
        self._make_room()
        stride = max(1, min(count, width) // tuning.sample)
        request, children, nodes = self._sample(stride, width // stride)
        parts: list[Children] = []
        if stride > 1:
            size = min(max(tuning.chunks[0], count // 64), tuning.chunks[1])
            chunks = [
                request._replace(start=start, stop=min(start + size, count), stride=1, keep=0)
                for start in range(0, count, size)
            ]
            for found, spent in mapper(self._list_children, chunks):
                parts += [part for part in found if len(part.ranks)]
                nodes += spent
        self._enter(parts or [children], int(tuning.overshoot * kept))
        return nodes

    def _request(self, floor: float) -> ChildRequest:
        step, slack, seed = self.depth + 1, float(self._tuning.slack), self._seeds[self.depth]
        return ChildRequest(
            step, 0, self.width, 1, floor, _NO_FLOOR / 2, slack, _ANY_BREAKS, 0, seed
        )

    def _sample(self, stride: int, keep: int) -> tuple[ChildRequest, Children, int]:
        """The best children of some states, and the request with their floor and hope."""
        moves, nodes = len(self._compiled.placements), 0
        request = self._request(_NO_FLOOR)._replace(stride=stride, keep=keep)
        room = min(2 * keep, self.width * moves)
        # Without a floor a state lists all its moves, so get one from those that break least.
        tries = []
        for breaks in range(_ANY_BREAKS if moves > 2 * keep else 0):
            children, (_, _, spent, _, hope) = self._run(request._replace(breaks=breaks), room)
            nodes += spent
            if len(children.ranks) == keep:
                hope += request.slack * (breaks > 0)
                request, tries = (
                    request._replace(floor=float(children.ranks.min()), hope=hope),
                    [children],
                )
                break
        children, (_, _, spent, floor, hope) = self._run(request, room)
        # Rounding and the slack can lose children that set the floor.
        children = max([children, *tries], key=lambda found: len(found.ranks))
        return request._replace(floor=floor, hope=hope), children, nodes + spent

    def _make_room(self) -> None:
        if len(self._rows) < self.width:
            self._rows = self._compiled.root  # first let go of the old rows
            self._rows = np.empty((self.width * 5 // 4, self._old.shape[1]), np.uint8)

    def _run(
        self, request: ChildRequest, room: int
    ) -> tuple[Children, tuple[int, int, int, float, float]]:
        size = room + kernel.BATCH * len(self._compiled.placements)
        ranks, rises = np.empty((2, size), np.float32)
        found = Children(np.empty(size, np.uint32), np.empty(size, np.uint16), ranks)
        moves = np.empty(kernel.MOVES_BYTES, np.uint8)
        work = kernel.Work(self._old, self._history.levels[-1], self._rows, found, rises, moves)
        outcome = kernel.advance(self._compiled.tables, request, work)
        return Children._make(column[: outcome[0]].copy() for column in found), outcome

    def _list_children(self, request: ChildRequest) -> Found:
        parts, nodes = [], 0
        while request.start < request.stop:
            children, (_, start, spent, _, _) = self._run(request, 2 * self._tuning.chunks[1])
            parts.append(children)
            request, nodes = request._replace(start=start), nodes + spent
        return parts, nodes

    def _enter(self, parts: list[Children], most: int) -> None:
        history, tuning = self._history, self._tuning
        if history.unpruned > max(tuning.prune_after * self.width, tuning.least_history):
            history.prune()
        parents, moves, ranks = zip(*parts, strict=True)
        level = Choices(np.concatenate(parents), np.concatenate(moves))
        if self._advice:
            credit = self._credit_of(level, self._advice)
            best = np.sort(np.argsort(-credit - np.concatenate(ranks), kind="stable")[:most])
            level, self._credit = Choices(level.parents[best], level.moves[best]), credit[best]
        elif len(level.moves) > most:
            kernel.keep_best(Children(*level, np.concatenate(ranks)), len(level.moves), most)
            level = Choices(level.parents[:most], level.moves[:most])
        history.append(level)
        self._old, self._rows = self._rows, self._old

    def _credit_of(self, level: Choices, advice: Advice) -> NDArray[np.float64]:
        """All that the advice has given each of these children, and its ancestors.

        A state knows colours but not pieces, so those come from the history, outside the kernel.
        """
        cell, placements = self._cells[self.depth], self._compiled.placements
        wanted = set(advice.around(cell)).intersection(self._cells[: self.depth])
        placed, depth = {cell: placements[level.moves]}, self.depth
        states = np.arange(self.width, dtype=np.uint32)
        while len(placed) <= len(wanted):
            older, depth = self._history.levels[depth], depth - 1
            if self._cells[depth] in wanted:
                placed[self._cells[depth]] = placements[older.moves[states]][level.parents]
            states = older.parents.take(states)
        return self._credit[level.parents] + advice.gain(cell, placed)

    def _make_states(self) -> None:
        self._make_room()
        self._run(self._request(math.inf), 0)

    def levels(self) -> list[Choices]:
        """All that `restore` needs."""
        self._history.prune(whole=2)  # the newest states are yet to be made from their parents
        return self._history.levels

    def restore(self, levels: Sequence[Choices]) -> None:
        """Bring a new beam to where one of the same problem, configuration and seed stood."""
        for level in levels[1:]:
            self._make_states()
            if self._advice:
                self._credit = self._credit_of(level, self._advice)
            self._history.append(level)
            self._old, self._rows = self._rows, self._old

    def breaks(self) -> NDArray[np.uint16]:
        """Those of each state."""
        self._make_states()
        return self._total(kernel.BREAKS, 2).view(np.uint16)[:, 0].copy()

    def _total(self, offset: int, size: int) -> NDArray[np.uint8]:
        return self._rows[: self.width, self._compiled.tables.totals + offset :][:, :size]

    def fillings(self, most: int = 1, most_breaks: int = 0) -> Iterator[Ints]:
        """The best, and up to `most` in all that are as good or within `most_breaks`.

        The cells that the beam has not reached are EMPTY.
        """
        breaks = self.breaks()
        look_ahead = self._total(kernel.LOOK_AHEAD, 4).view(np.float32)[:, 0]
        states = np.flatnonzero(breaks.astype(int) <= max(int(breaks.min()), most_breaks))
        states = states[np.lexsort((-look_ahead[states], breaks[states]))][:most]
        for path in self._history.paths(states):
            filling = np.full(len(self._order), EMPTY, np.int32)
            filling[self._order[: self.depth]] = self._compiled.placements[path[1:]]
            yield filling


def beam_search(
    problem: Problem,
    configuration: BeamConfiguration,
    width: int,
    seed: int,
    clock: Clock,
    memory: float = math.inf,
) -> tuple[Ints | None, int]:
    """The best filling of a beam on one thread (None if the clock ran out first), and the nodes."""
    beam, nodes = Beam(problem, configuration, seed), 0
    if width * beam.bytes_per_state > memory:
        width = beam.widest(memory)
    while not beam.finished:
        if clock.expired:
            return None, nodes
        nodes += beam.advance(width)
    return next(beam.fillings()), nodes


def compile_kernels() -> None:
    """Those for a pool of up to 256 pieces. A larger pool compiles one more."""
    problem = warm_up_problem()
    beam_search(problem, BeamConfiguration((0, 1)), 1, 0, Clock())
