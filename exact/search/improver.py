"""Lowers the upper bound before and between the steps of a proof."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.board.greedy import mended
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.run import Run
from e2exact.board.runtime.clock import Clock
from e2exact.mitm.beam.search import beam_search
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.regions import cells_near_some_breaks
from e2exact.search.executor import Executor
from e2exact.search.refill import Move, Refill, fill_exactly, refill_loop

_FIRST_WIDTH = 1024
_ORDERS_TRIED = 4
_FIRST_WINDOW_CELLS = 14.0
_SMALLEST_WINDOW = 4
_LARGEST_WINDOW = 64


class Improver:
    """Alternates beams over all free cells with exact refills of windows in the best board."""

    def __init__(self, run: Run, executor: Executor) -> None:
        self._run = run
        self._executor = executor
        self._candidates = executor.candidates
        self._rng = np.random.default_rng([run.clock.limits.seed, 1])
        self._orders: list[Ints] = []
        self._width = _FIRST_WIDTH
        self._beams_run = 0
        self._beam_nodes = 0
        self._current = run.board  # The windows are cut from this board.
        self._window_cells = _FIRST_WINDOW_CELLS
        self._window_nodes = 0

    @property
    def nodes(self) -> int:
        return self._beam_nodes + self._window_nodes

    def first_board(self, clock: Clock) -> None:
        """Run two narrow beams if there is no board, so that even a short run has one to show."""
        if self._run.board is None and self._run.problem.ceiling:
            self._beams(1 + self._executor.tuning.first_beam // self._candidates.size, 2)
        clock.spend(self.nodes)

    def wider_beams(self, seconds: float) -> None:
        """Run beams that take about this long, if they would be much wider than the first."""
        tuning, count = self._executor.tuning, max(2, self._executor.threads)
        states_a_beam = int(seconds * tuning.beam_rate * self._executor.threads / count)
        if states_a_beam > 4 * tuning.first_beam:
            self._beams(min(1 + states_a_beam // self._candidates.size, tuning.widest_beam), count)

    def improve(self, nodes: float, clock: Clock) -> None:
        """Spend about this many nodes on better boards."""
        goal = self.nodes + nodes
        while self._run.problem.ceiling and self.nodes < goal and not clock.expired:
            if self._beams_are_due():
                nodes_before = self.nodes
                self._beams(self._width, self._executor.threads)
                self._width = min(2 * self._width, self._executor.tuning.widest_beam)
                clock.spend(self.nodes - nodes_before)
            else:
                refill_loop(self._windows(), self._accept, clock, self._executor.map)

    def _beams_are_due(self) -> bool:
        """Beams get a fixed share of the windows' nodes. The very first also waits a while."""
        if self._run.board is None:
            return True
        tuning = self._executor.tuning
        delay = 0 if self._beam_nodes else tuning.beams_after
        return self._beam_nodes < tuning.beam_share * (self._window_nodes - delay)

    def _beams(self, width: int, count: int) -> None:
        candidates, run, tuning = self._candidates, self._run, self._executor.tuning
        memory = tuning.beam_megabytes * 2**20
        if not self._orders:
            budget = min(tuning.ranking_budget, candidates.size // tuning.cells_per_break)
            self._orders = ranked_orders(candidates, tree_size_model(candidates), budget)
            del self._orders[_ORDERS_TRIED:]

        def search(job: tuple[int, int]) -> tuple[Ints | None, int]:
            number, seed = job
            # The orders take turns, since no width makes up for starting from the wrong end.
            configuration = BeamConfiguration(self._orders[number % len(self._orders)].tolist())
            return _beam(run.problem, configuration, width, seed, run.clock, memory)

        jobs = enumerate(self._seeds(count), start=self._beams_run)
        self._beams_run += count
        for filling, nodes in self._executor.map(search, jobs):
            self._beam_nodes += nodes + tuning.route_setup * candidates.size // 8
            if filling is not None:
                self._adopt(filling)

    def _seeds(self, count: int) -> list[int]:
        return [int(seed) for seed in self._rng.integers(2**30, size=count)]

    def _adopt(self, filling: Ints | tuple[int, ...]) -> None:
        """Move to this filling unless it is worse than the best. An equal one has new windows."""
        run = self._run
        if run.offer(filling) == run.upper_bound and run.board is not None:
            self._current = run.problem.apply(filling)

    def _windows(self) -> Iterator[list[Move]]:
        """Yield one round of moves. Each thread gets the cells nearest to a few breaks."""
        whole, tuning, board = self._run.problem, self._executor.tuning, self._current
        if board is None or board.breaks_touching(whole.cells) > self._run.upper_bound:
            board = self._run.board
        assert board is not None
        moves = []
        for rng in map(np.random.default_rng, self._seeds(self._executor.threads)):
            cells = cells_near_some_breaks(board, whole.cells, round(self._window_cells), rng)
            fill = partial(fill_exactly, rng=rng, most_nodes=tuning.window_nodes, tuning=tuning)
            moves.append(Move("window", _window(whole, board, cells), fill))
        yield moves

    def _accept(self, _: Move, refill: Refill) -> None:
        problem = self._run.problem
        self._window_nodes += refill.nodes
        # The windows grow slowly while they finish, and shrink faster when they do not.
        cells = self._window_cells * (1.02 if refill.finished else 0.95)
        self._window_cells = min(max(cells, _SMALLEST_WINDOW), _LARGEST_WINDOW, len(problem.cells))
        if refill.board is not None:
            self._adopt(problem.filling_of(refill.board))


def _window(whole: Problem, board: Board, cells: list[int]) -> Problem:
    """Return the problem of refilling these cells of the board, under the same constraints."""
    window = Problem.refill(board, cells)
    pool = set(window.pool) & set(whole.pool)
    return Problem(
        board,
        window.cells,
        tuple(pool),
        pins=tuple(pin for pin in whole.pins if pin.cell in window.cells),
        bans=tuple(ban for ban in whole.bans if ban.cell in window.cells and ban.piece in pool),
    )


def _beam(
    problem: Problem,
    configuration: BeamConfiguration,
    width: int,
    seed: int,
    clock: Clock,
    memory: float,
) -> tuple[Ints | None, int]:
    """The beam knows no constraints: the pins are frozen before it, and the bans mended after."""
    if not problem.constraints:
        return beam_search(problem, configuration, width, seed, clock, memory)
    pins = {pin.cell: pin.placement for pin in problem.pins}
    only_the_pins = [pins.get(cell, EMPTY) for cell in problem.cells]
    board = problem.board.with_placements(problem.cells, only_the_pins)
    pool = set(problem.pool) - {pin.piece for pin in problem.pins}
    rest = Problem(board, tuple(set(problem.cells) - pins.keys()), tuple(pool))
    nodes = 0
    if rest.cells:
        cells = [
            problem.cells[index]
            for index in configuration.order
            if problem.cells[index] not in pins
        ]
        configuration = BeamConfiguration(np.searchsorted(rest.cells, cells).tolist())
        filling, nodes = beam_search(rest, configuration, width, seed, clock, memory)
        if filling is None:
            return None, nodes
        board = rest.apply(filling)
    return np.array(mended(problem, list(problem.filling_of(board))), np.int32), nodes
