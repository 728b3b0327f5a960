"""A beam over a problem's cells. What it holds depends on its widths and seed, never on threads.

A plain beam lists all children and sorts them. This one first ranks the children of a sample of its
states, which tells it the *threshold*: the rank that about as many children reach as it wants to
keep. After that each state can be dealt with alone, so nothing is sorted and threads share nothing.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem, warm_up_problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.clock import Clock
from e2exact.mitm.beam import kernel, layout
from e2exact.mitm.beam.history import History
from e2exact.mitm.beam.layout import ANY_BREAKS, Children, ChildRequest, Choices
from e2exact.mitm.beam.tables import Advice, BeamConfiguration, CompiledBeam
from e2exact.mitm.beam.tuning import TUNING, BeamTuning

# The children of one chunk of states, in parts, and the nodes that listing them took.
ChunkResult = tuple[list[Children], int]
# This works like `map`, perhaps on threads.
Mapper = Callable[
    [Callable[[ChildRequest], ChunkResult], Sequence[ChildRequest]], Iterable[ChunkResult]
]

_NO_THRESHOLD = -1e30
# Any real gain is above this. It is high enough that no state is skipped for want of a threshold.
_NO_GAIN_SEEN = _NO_THRESHOLD / 2
# Besides two rows, a state needs its share of the history, and its children while they are listed.
_BYTES_BESIDE_ROWS = 88
_ADVICE_BYTES = 250  # for more children, and the placements and keys of each
_SPARE = 1.08  # for what the allocator keeps from one beam to the next


class _Listing(NamedTuple):
    """The result of one call of the kernel."""

    children: Children
    next_state: int  # the first that it has not dealt with
    nodes: int
    threshold: float
    optimistic_gain: float


class Cut(NamedTuple):
    """How one step chose among the children."""

    threshold: float
    optimistic_gain: float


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
        self.cut = Cut(_NO_THRESHOLD, _NO_GAIN_SEEN)  # This is the last step's.
        self._compiled = CompiledBeam(problem, configuration, tuning)
        self._order, self._tuning = list(configuration.order), tuning
        self._cells = [problem.cells[index] for index in self._order]
        rng = np.random.default_rng(seed)
        rng.random(out=self._compiled.tables.luck, dtype=np.float32)
        self._seeds = rng.integers(layout.LUCK_SIZE, size=len(self._order) + 1).tolist()
        self._parent_rows, self._rows = self._compiled.root.copy(), self._compiled.root.copy()
        self._history = History(Choices(np.zeros(1, np.uint32), np.zeros(1, np.uint16)))
        self._advice = configuration.advice
        self._credit = np.zeros(1)  # [state]: all that the advice has given it and its ancestors

    @property
    def bytes_per_state(self) -> int:
        """The memory that each unit of width takes."""
        for_advice = _ADVICE_BYTES if self._advice else 0
        return 2 * self._compiled.root.size + _BYTES_BESIDE_ROWS + for_advice

    def widest(self, memory: float) -> int:
        """Return the largest width to ask for, if the beam may take so many bytes."""
        return max(1, int(memory / self.bytes_per_state / self._tuning.overshoot / _SPARE))

    @property
    def depth(self) -> int:
        """The number of cells that are filled."""
        return len(self._history.levels) - 1

    @property
    def finished(self) -> bool:
        return self.depth == len(self._order)

    @property
    def width(self) -> int:
        """The number of states."""
        return len(self._history.levels[-1].moves)

    def advance(self, width: int, mapper: Mapper = map) -> int:
        """Fill one more cell, and keep about the best `width` states. Returns the nodes."""
        tuning = self._tuning
        # The kernel knows nothing of advice, so it lists more children for that to choose from.
        wanted = int(tuning.advised_surplus * width) if self._advice else width
        self._make_room()
        stride = max(1, min(self.width, wanted) // tuning.sample)
        request, sampled, nodes = self._sample(stride, wanted // stride)
        self.cut = Cut(max(request.threshold, self._below_all(sampled)), request.optimistic_gain)
        parts: list[Children] = []
        # With a stride of 1, the sample was the whole beam.
        if stride > 1:
            for found, spent in mapper(self._list_chunk, self._chunks(request)):
                parts += [part for part in found if len(part.ranks)]
                nodes += spent
        self._choose(parts or [sampled], int(tuning.overshoot * width))
        return nodes

    def _below_all(self, children: Children) -> float:
        """Return a finite threshold that has the same effect as none, for states like these."""
        return float(children.ranks.min()) - ANY_BREAKS * self._tuning.break_cost

    def _request(self, threshold: float) -> ChildRequest:
        """Return a request for the children of all states that reach this threshold."""
        return ChildRequest(
            step=self.depth + 1,
            start=0,
            stop=self.width,
            stride=1,
            threshold=threshold,
            optimistic_gain=_NO_GAIN_SEEN,
            slack=float(self._tuning.slack),
            most_breaks=ANY_BREAKS,
            keep=0,
            seed=self._seeds[self.depth],
        )

    def _sample(self, stride: int, keep: int) -> tuple[ChildRequest, Children, int]:
        """Find the best `keep` children of every `stride`-th state.

        Returns a request with their threshold and optimistic gain, the children, and the nodes.
        """
        moves, nodes = len(self._compiled.placements), 0
        request = self._request(_NO_THRESHOLD)._replace(stride=stride, keep=keep)
        room = min(2 * keep, self.width * moves)
        # Without a threshold a state lists all its moves. Where those are many more than are
        # wanted, a first threshold comes from the moves that break least.
        first_found = None
        if moves > 2 * keep:
            for breaks in range(ANY_BREAKS):
                trial = self._call_kernel(request._replace(most_breaks=breaks), room)
                nodes += trial.nodes
                if len(trial.children.ranks) == keep:
                    first_found = trial.children
                    # These children have breaks, so the slack must not rule out the likes of them.
                    gain = trial.optimistic_gain + (request.slack if breaks else 0)
                    threshold = float(first_found.ranks.min())
                    request = request._replace(threshold=threshold, optimistic_gain=gain)
                    break
        found = self._call_kernel(request, room)
        children = found.children
        # Rounding and the slack can lose children that set the first threshold.
        if first_found is not None and len(first_found.ranks) > len(children.ranks):
            children = first_found
        request = request._replace(threshold=found.threshold, optimistic_gain=found.optimistic_gain)
        return request, children, nodes + found.nodes

    def _chunks(self, request: ChildRequest) -> list[ChildRequest]:
        """Cut all the states into jobs, each with the threshold that the sample has found."""
        smallest, largest = self._tuning.chunks
        size = min(max(smallest, self.width // 64), largest)
        return [
            request._replace(start=start, stop=min(start + size, self.width), stride=1, keep=0)
            for start in range(0, self.width, size)
        ]

    def _list_chunk(self, request: ChildRequest) -> ChunkResult:
        parts, nodes = [], 0
        while request.start < request.stop:
            found = self._call_kernel(request, 2 * self._tuning.chunks[1])
            parts.append(found.children)
            nodes += found.nodes
            request = request._replace(start=found.next_state)
        return parts, nodes

    def _make_room(self) -> None:
        """Make sure that there is a row for each state."""
        if len(self._rows) < self.width:
            # The old rows are let go first, so that both never take memory at once.
            self._rows = self._compiled.root
            self._rows = np.empty((self.width * 5 // 4, self._parent_rows.shape[1]), np.uint8)

    def _call_kernel(self, request: ChildRequest, room: int) -> _Listing:
        """Run the kernel until it has dealt with the request, or has listed `room` children."""
        tables = self._compiled.tables
        lineage = layout.Lineage(self._parent_rows, self._history.levels[-1], self._rows)
        buffers = layout.new_children(tables, room)
        scratch = layout.new_scratch(tables)
        count, *rest = kernel.list_children(tables, request, lineage, scratch, buffers)
        return _Listing(Children._make(column[:count].copy() for column in buffers), *rest)

    def _choose(self, parts: list[Children], most: int) -> None:
        """Make the best `most` of these children the beam's states."""
        history, tuning = self._history, self._tuning
        if history.unpruned > max(tuning.prune_after * self.width, tuning.least_history):
            history.prune()
        parents, moves, ranks = zip(*parts, strict=True)
        level = Choices(np.concatenate(parents), np.concatenate(moves))
        if self._advice:
            credit = self._credit_of(level, self._advice)
            best_first = np.argsort(-credit - np.concatenate(ranks), kind="stable")
            best = np.sort(best_first[:most])
            level = Choices(level.parents[best], level.moves[best])
            self._credit = credit[best]
        elif len(level.moves) > most:
            kernel.keep_best(Children(*level, np.concatenate(ranks)), len(level.moves), most)
            level = Choices(level.parents[:most], level.moves[:most])
        self._descend(level)

    def _descend(self, level: Choices) -> None:
        self._history.append(level)
        self._parent_rows, self._rows = self._rows, self._parent_rows

    def _credit_of(self, level: Choices, advice: Advice) -> NDArray[np.float64]:
        """Return all that the advice has given each of these children and its ancestors.

        A state knows colours but not pieces, so those come from the history, outside the kernel.
        """
        cell, placements = self._cells[self.depth], self._compiled.placements
        missing = set(advice.around(cell)).intersection(self._cells[: self.depth])
        placed = {cell: placements[level.moves]}
        # The walk goes up the tree with each state's ancestor, until it has passed those cells.
        ancestors, depth = np.arange(self.width, dtype=np.uint32), self.depth
        while missing:
            older, its_cell = self._history.levels[depth], self._cells[depth - 1]
            if its_cell in missing:
                missing.remove(its_cell)
                placed[its_cell] = placements[older.moves[ancestors]][level.parents]
            ancestors = older.parents.take(ancestors)
            depth -= 1
        return self._credit[level.parents] + advice.gain(cell, placed)

    def _write_rows(self) -> None:
        """Have the kernel write the states' rows, by asking for children that none can be."""
        self._make_room()
        self._call_kernel(self._request(math.inf), 0)

    def levels(self) -> list[Choices]:
        """Return the tree of moves, which is all that `restore` needs."""
        # The rows of the newest states are yet to be made, so their parents keep their numbers too.
        self._history.prune(whole=2)
        return self._history.levels

    def restore(self, levels: Sequence[Choices]) -> None:
        """Bring a new beam to where one of the same problem, configuration and seed stood."""
        for level in levels[1:]:
            self._write_rows()
            if self._advice:
                self._credit = self._credit_of(level, self._advice)
            self._descend(level)

    def paths(self) -> NDArray[np.uint16]:
        """Return the moves of each state, from the first cell on."""
        return self._history.paths(np.arange(self.width))[:, 1:]

    def start_from(self, paths: NDArray[np.uint16]) -> None:
        """Make these the states of a new beam. Paths that begin alike should be neighbours."""
        # A path has a state of its own from the first move in which it leaves the path before.
        is_new = np.zeros(len(paths), np.bool_)
        is_new[0] = True
        parent_of_path = np.zeros(len(paths), np.uint32)
        for moves in paths.T:
            is_new[1:] |= moves[1:] != moves[:-1]
            self._write_rows()
            self._descend(Choices(parent_of_path[is_new], moves[is_new]))
            parent_of_path = np.cumsum(is_new, dtype=np.uint32) - np.uint32(1)

    def breaks(self) -> NDArray[np.uint16]:
        """Return the breaks of each state."""
        self._write_rows()
        return self._total(layout.BREAKS, 2).view(np.uint16)[:, 0].copy()

    def _total(self, offset: int, size: int) -> NDArray[np.uint8]:
        """Return the bytes of one of the totals, for each state."""
        start = self._compiled.tables.totals_at + offset
        return self._rows[: self.width, start : start + size]

    def fillings(self, most: int = 1, most_breaks: int = 0) -> Iterator[Ints]:
        """Yield the best filling, and up to `most` in all that are as good or within `most_breaks`.

        Of equals, the one with the better look-ahead comes first. The cells that the beam has not
        reached are EMPTY.
        """
        breaks = self.breaks()
        look_ahead = self._total(layout.LOOK_AHEAD, 4).view(np.float32)[:, 0]
        good = np.flatnonzero(breaks.astype(int) <= max(int(breaks.min()), most_breaks))
        best_first = good[np.lexsort((-look_ahead[good], breaks[good]))]
        for path in self._history.paths(best_first[:most]):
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
    """Run a beam on one thread, and return its best filling and its nodes.

    The filling is None if the clock ran out first.
    """
    beam, nodes = Beam(problem, configuration, seed), 0
    if width * beam.bytes_per_state > memory:
        width = beam.widest(memory)
    while not beam.finished:
        if clock.expired:
            return None, nodes
        nodes += beam.advance(width)
    return next(beam.fillings()), nodes


def compile_kernels() -> None:
    """Compile the kernels for a pool of up to 256 pieces. A larger pool compiles one more."""
    beam_search(warm_up_problem(), BeamConfiguration((0, 1)), 1, 0, Clock())
