"""The exact tail: the last cells of a scan are solved again, and more of them after a near miss."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from e2exact.board.board import Board
from e2exact.board.greedy import fill_greedily
from e2exact.board.problem import Problem, warm_up_problem
from e2exact.board.runtime.limits import UNLIMITED
from e2exact.builders.builder import Attempt
from e2exact.search.refill import Move, Refill, fill_exactly, refill_loop


def solve_tails(cells: Sequence[int], tails: Sequence[tuple[int, int]], attempt: Attempt) -> None:
    """Refill the last of the `cells` on the attempt's board, once for each tail.

    A tail is the number of cells to refill, and the score that the board needs to deserve that.
    """
    if not (tails and cells and attempt.board):
        return
    board: Board = fill_greedily(attempt.board)
    # A tail may cost about as much as the scan before it.
    most_nodes = int(np.clip(attempt.clock.nodes, *attempt.tuning.tail_nodes))
    fill = partial(fill_exactly, rng=attempt.rng, most_nodes=most_nodes)

    def moves() -> Iterator[list[Move]]:
        for count, least_score in tails:
            if board.breaks and board.score >= least_score:
                yield [Move("tail", Problem.refill(board, cells[-count:]), fill)]

    def accept(_: Move, refill: Refill) -> None:
        nonlocal board
        refilled = refill.board or board
        gain = refilled.score - board.score
        attempt.counters.update(tails=1, tails_solved=int(refill.finished), tail_gain=gain)
        if gain:
            board = refilled
        attempt.board = board

    # A scan may have used up the attempt's nodes, which the tail must not depend on.
    clock = attempt.clock.counting_apart()
    refill_loop(moves(), accept, clock)
    attempt.clock.spend(clock.nodes)


def load_tail_kernels() -> None:
    """Solve the tail of a tiny puzzle, so that the first real one starts at once."""
    problem = warm_up_problem()
    full = fill_greedily(problem.board)
    fill_exactly(Problem.refill(full, problem.cells), np.random.default_rng(0), UNLIMITED)
