"""The exact tail: the last cells of a scan are solved again, and more of them after a near miss."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from e2exact.board.board import Board
from e2exact.board.greedy import fill_greedily
from e2exact.board.problem import Problem
from e2exact.board.runtime.limits import UNLIMITED
from e2exact.builders.builder import Attempt, own_clock
from e2exact.search.refill import Move, Refill, fill_exactly, refill_loop


def solve_tails(cells: Sequence[int], tails: Sequence[tuple[int, int]], attempt: Attempt) -> None:
    """Each tail is how many of the last cells to refill, and the score that the board needs."""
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
        gain = refill.board.score - board.score if refill.board else 0
        attempt.counters.update(tails=1, tails_solved=int(refill.finished), tail_gain=gain)
        attempt.board = board = refill.board if refill.board and gain else board

    # A scan may have used up the attempt's nodes, which the tail must not depend on.
    clock = own_clock(attempt.clock, UNLIMITED)
    refill_loop(moves(), accept, clock)
    attempt.clock.spend(clock.nodes)
