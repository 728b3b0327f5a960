"""A repair is an adaptive large neighbourhood search, which walks from one full board to the next.

An *operator* is a selector, a filler and a number of cells. Each move draws an operator at random,
by weight, lifts some cells and fills them again. A board that is no worse is always accepted, and a
worse one sometimes, as in simulated annealing. The operator's weight then moves towards a reward
for what it did, so operators that gain get more turns.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.greedy import greedy_filling
from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import UNLIMITED
from e2exact.builders.beams import fill_by_beam, late_shares
from e2exact.builders.builder import Attempt
from e2exact.builders.orders import order_towards_the_breaks
from e2exact.builders.presets.corpus import trap_cells
from e2exact.builders.presets.operators import apart, fill_by_assignment, highest_first, select
from e2exact.builders.presets.preset import Preset
from e2exact.builders.tuning import TUNING
from e2exact.mitm.beam.favours import colour_favours
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.search.refill import Move, Refill, fill_exactly, refill_loop


def repair(
    preset: Preset,
    corpus: Sequence[Board],
    board: Board,
    clock: Clock,
    on_board: Callable[[Board], None],
    counters: Counter[str],
) -> None:
    """Walk from a full board until the clock runs out. `on_board` gets each new best board."""
    with clock.paused():
        import_module("ortools.graph.python.linear_sum_assignment")
    walk = Walk(preset, board, clock, on_board, counters)
    if preset.traps:
        walk.kick(trap_cells(board, corpus, preset.traps))
    refill_loop(walk.moves(), walk.accept, clock)


class Walk:
    """The selector and the acceptance of a repair, and the `board` that it has reached."""

    def __init__(
        self,
        preset: Preset,
        board: Board,
        clock: Clock,
        on_board: Callable[[Board], None],
        counters: Counter[str],
    ) -> None:
        self.board = board
        self.weights = np.ones(len(preset.operators))
        self.counters = counters
        self._preset, self._clock, self._tuning = preset, clock, TUNING
        self._on_board = on_board
        self._best_score = board.score
        self._rng = np.random.default_rng([clock.limits.seed, 2])
        self._last_operator = 0
        self._spent_on_beams = 0.0

    def kick(self, traps: NDArray[np.int64]) -> None:
        """Exchange the inner pieces that are in most traps, whatever that costs.

        `traps` has the number of traps at each cell, so it counts each trap twice.
        """
        board, rng = self.board, self._rng
        self.counters["traps"] = int(traps.sum()) // 2
        traps = np.where(board.puzzle.cell_rims == 0, traps, 0)
        traps[[clue.cell for clue in board.puzzle.clues]] = 0
        ranked = highest_first(traps, rng)[: np.count_nonzero(traps)]
        if cells := apart(board, ranked)[: self._tuning.kicked_cells]:
            refill = fill_by_assignment(Problem.refill(board, cells), rng, moving=True)
            self.board = refill.board or board
            self.counters["kick_breaks"] = board.score - self.board.score

    def moves(self) -> Iterator[list[Move]]:
        while self.board.breaks:
            self._last_operator = self._draw_an_operator()
            selector, filler, count = self._preset.operators[self._last_operator]
            cells = select(selector, self.board, count, self._rng)
            if filler == "hungarian":
                cells = apart(self.board, cells)
            fill = partial(self._fill, filler)
            yield [Move(f"{selector}_{filler}", Problem.refill(self.board, cells), fill)]

    def _draw_an_operator(self) -> int:
        """One beam costs as much as thousands of other moves, which must get their turns too."""
        is_beam = np.array([filler == "beam" for _, filler, _ in self._preset.operators])
        spent = self._clock.work_done
        weights = self.weights
        if self._spent_on_beams > self._tuning.repair_beam_share * spent and not is_beam.all():
            weights = np.where(is_beam, 0, weights)
        return int(self._rng.choice(len(weights), p=weights / weights.sum()))

    def _fill(self, filler: str, problem: Problem) -> Refill:
        if not problem.cells:
            refill = Refill(None, 0)
        elif filler == "hungarian":
            refill = fill_by_assignment(problem, self._rng)
        elif filler == "exact":
            refill = fill_exactly(problem, self._rng, self._tuning.repair_nodes)
        elif filler == "greedy":
            refill = Refill(problem.apply(greedy_filling(problem)), 0)
        else:
            refill = self._fill_by_beam(problem)
        return refill._replace(nodes=refill.nodes + self._tuning.least_nodes)

    def _fill_by_beam(self, problem: Problem) -> Refill:
        """Each beam has several times all that was spent before it, and the last has the rest."""
        clock = self._clock
        spent, left = clock.work_done, clock.work_left
        share = self._tuning.growth * spent
        if self._tuning.growth * share >= left:
            share = self._tuning.repair_beam_share * left
        part = clock.for_work(share)
        attempt = Attempt(UNLIMITED, self._rng, part, self._tuning, threads=clock.threads)
        cells, size = order_towards_the_breaks(problem), problem.puzzle.size
        favours = colour_favours(Problem.refill(problem.board, range(size)))
        configuration = BeamConfiguration((), favours)
        shares = late_shares(size, len(cells), self._tuning)
        fill_by_beam(problem.board, cells, attempt, configuration, shares)
        self._spent_on_beams += part.work_done
        if attempt.board is None or not attempt.board.filled.all():
            return Refill(None, part.nodes)
        return Refill(attempt.board, part.nodes)

    def accept(self, move: Move, refill: Refill) -> None:
        """Decide whether to go on from the refill's board, and reward its operator."""
        board = refill.board or self.board
        gain = board.score - self.board.score
        above_the_best = max(0, board.score - self._best_score)
        # A loss of d points is accepted with the chance exp(-d / temperature).
        accepted = board != self.board and -gain <= self._rng.exponential(self._preset.temperature)
        self.counters.update(moves=1, accepted=int(accepted))
        self.counters[f"{move.name}_gain"] += above_the_best

        rewards = self._tuning.rewards
        if above_the_best:
            reward = rewards.new_best
        elif gain > 0:
            reward = rewards.gain
        else:
            reward = rewards.accepted if accepted else rewards.rejected
        operator = self._last_operator
        self.weights[operator] += self._tuning.reaction * (reward - self.weights[operator])

        if accepted:
            self.board = board
        if above_the_best:
            self._best_score = board.score
            self._on_board(board)
