"""The exact finish, which lifts regions of a builder's best boards and fills them again.

The exact search refills bands, and then windows around the breaks that remain. It goes in rounds of
growing *effort*, which is the number of nodes that one refill may take. A band with twenty breaks
is beyond proof, so each round starts with beams that refill it without one.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.runtime.clock import Clock
from e2exact.builders.attempts import Attempts, Hooks
from e2exact.builders.beams import fill_by_beam
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.built import ProvedRegion
from e2exact.builders.ledger import Counters
from e2exact.builders.orders import order_for_a_beam
from e2exact.builders.tuning import BuilderTuning
from e2exact.methods import run_method
from e2exact.mitm.beam.search import compile_kernels
from e2exact.regions import (
    SMALL_BOARD_CELLS,
    defect_regions,
    heaviest_rectangle,
    regions_to_prove,
)
from e2exact.running.workers import Workers
from e2exact.search.refill import Move, Refill, refill_loop


@dataclass(frozen=True)
class _Finalist:
    """A board, and what is known of its regions.

    `proved` has the regions that are optimal. `tried` has those that were too hard, each with the
    effort that was spent on it in vain.
    """

    board: Board
    proved: dict[frozenset[int], ProvedRegion] = field(default_factory=dict)
    tried: dict[frozenset[int], int] = field(default_factory=dict)

    def settled(self, cells: frozenset[int], effort: int) -> bool:
        """Say whether a refill is needless, or hopeless because a part of it was too hard."""
        # A better refill of a part would be a better refill of the whole.
        if any(cells <= whole for whole in self.proved):
            return True
        return any(part <= cells and spent >= effort for part, spent in self.tried.items())

    def after(self, move: Move, refill: Refill, effort: int) -> "_Finalist":
        """Return what is known after this refill. What was known of changed regions is dropped."""
        board = refill.board or self.board
        changed = np.flatnonzero(np.not_equal(board.placements, self.board.placements))
        # On a full board, a region's problem depends on its own cells and their neighbours alone.
        touched = {*changed.tolist(), *board.puzzle.neighbours[changed].ravel().tolist()}
        proved = {part: proof for part, proof in self.proved.items() if touched.isdisjoint(part)}
        tried = {part: spent for part, spent in self.tried.items() if touched.isdisjoint(part)}
        cells = frozenset(move.problem.cells)
        if refill.finished:
            proved = {part: proof for part, proof in proved.items() if not part <= cells}
            proved[cells] = ProvedRegion(
                move.name, move.problem.cells, board.breaks_touching(cells)
            )
        elif not refill.board:
            tried[cells] = effort
        return _Finalist(board, proved, tried)


class Finish:
    """Refills full boards until no refill helps, or the clock runs out."""

    def __init__(
        self,
        boards: Sequence[Board],
        clock: Clock,
        tuning: BuilderTuning,
        on_board: Callable[[Board], None],
        watch: Callable[[str], None],
        proved: Sequence[ProvedRegion] = (),
        *,
        tries_whole_board: bool = False,
    ) -> None:
        """`on_board` gets the good boards of the refills, and `watch` what is being done.

        `proved` has regions of the first board that an earlier finish has proved optimal. A
        small board is always tried whole, and with `tries_whole_board` any other is too.
        """
        self._tries_whole_board = tries_whole_board
        self._on_board, self._watch = on_board, watch
        self._finalists = [_Finalist(board) for board in boards]
        self._finalists[0].proved.update({frozenset(region.cells): region for region in proved})
        self._clock, self._tuning = clock, tuning
        self.counters: Counter[str] = Counter(refills=0, finish_nodes=0, sweep_gain=0)

    @property
    def board(self) -> Board:
        return self._finalists[self._leader].board

    @property
    def proved(self) -> tuple[ProvedRegion, ...]:
        return tuple(self._finalists[self._leader].proved.values())

    @property
    def _leader(self) -> int:
        return int(np.argmin([finalist.board.breaks for finalist in self._finalists]))

    def run(self, workers: Workers) -> None:
        # The cells at the breaks come first, since a beam would scramble a board that is only a few
        # exchanges from perfect.
        cells_at_breaks = islice(defect_regions(self.board), 1)
        self._prove(self._leader, cells_at_breaks, self._tuning.efforts[0])
        after_the_beams = None
        for effort in self._tuning.efforts:
            if self.board != after_the_beams:
                self._refill_by_beams(workers)
                after_the_beams = self.board
            self._finalists.sort(key=lambda finalist: finalist.board.breaks)
            for index in range(len(self._finalists)):
                self._prove(index, self._passes(index), effort)
            # Only the best board is worth the greater effort of the next round.
            self._finalists = [self._finalists[self._leader]]

    def _refill_by_beams(self, workers: Workers) -> None:
        """Each beam refills the worst rectangle of a random finalist, and may beat the leader."""
        boards, leader = [finalist.board for finalist in self._finalists], self.board
        if not leader.breaks or leader.puzzle.size <= SMALL_BOARD_CELLS or self._clock.expired:
            return

        tuning = self._tuning

        def refill(attempt: Attempt) -> None:
            board = boards[attempt.rng.integers(len(boards))]
            depth = int(attempt.rng.choice(tuning.beam_depths))
            cells = order_for_a_beam(board.puzzle, heaviest_rectangle(board, depth), attempt.rng)
            fill_by_beam(board, cells, attempt)

        def enter(attempt: Attempt) -> None:
            board = attempt.board
            if board is None or not board.filled.all() or board.score < self.board.score:
                return
            self._on_board(board)
            if board.score > self.board.score:
                self.counters["sweep_gain"] += board.score - self.board.score
                self._finalists[self._leader] = _Finalist(board)

        beams = Builder(
            name="refill",
            prepare=compile_kernels,
            run=refill,
            smallest=tuning.narrowest,
            largest=tuning.widest_refill,
            share=tuning.beam_share,
            bytes_per_size=tuning.bytes_per_width,
            most_attempts=tuning.most_beams,
        )
        counters, hooks = (
            Counters(),
            Hooks(enter, lambda _: self._watch("refilling parts of the best boards")),
        )
        with self._clock.paused():
            beams.prepare()
        Attempts(beams, self._clock, tuning, hooks, counters).run(workers)
        self.counters["finish_nodes"] += counters.totals["nodes"]
        self._clock.spend(counters.totals["nodes"])

    def _passes(self, index: int) -> Iterator[Region]:
        """Yield a finalist's regions again and again, until a whole pass gains nothing."""
        before = None
        while before != self._finalists[index].board and self.board.breaks:
            before = self._finalists[index].board
            if self._tries_whole_board and before.puzzle.size > SMALL_BOARD_CELLS:
                yield Region()
            yield from regions_to_prove(before)

    def _prove(self, index: int, regions: Iterable[Region], effort: int) -> None:
        """Refill exactly each of these regions of one finalist that is not settled yet."""

        def moves() -> Iterator[list[Move]]:
            for region in regions:
                finalist = self._finalists[index]
                problem = Problem.refill(finalist.board, region.select(finalist.board.puzzle))
                if problem.breaks_before and not finalist.settled(frozenset(problem.cells), effort):
                    self._watch(f"refilling {region}")
                    yield [Move(str(region), problem, partial(self._fill, effort))]

        def accept(move: Move, refill: Refill) -> None:
            self._finalists[index] = self._finalists[index].after(move, refill, effort)
            if refill.board:
                self._on_board(refill.board)
            self.counters.update(refills=1, finish_nodes=refill.nodes)

        refill_loop(moves(), accept, self._clock)

    def _fill(self, effort: int, problem: Problem) -> Refill:
        """Run the exact search. It gives a board only if that is better."""
        clock = self._clock
        seconds = effort / self._tuning.nodes_per_second
        step = clock.allowing(nodes=min(effort, clock.nodes_left), seconds=seconds, quiet=True)
        result = run_method(problem, "search", step)
        nodes = result.statistics.get("nodes", 0) + self._tuning.refill_setup
        return Refill(result.board if result.improved else None, nodes, result.status == "optimal")
