"""What all builders do: start from the clues, make attempts, and hand the best to the prover."""

from dataclasses import replace

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.greedy import fill_greedily
from e2exact.board.problem import Problem
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.builders.attempts import Attempts, Builder
from e2exact.builders.built import Built
from e2exact.builders.finish import Finish
from e2exact.builders.tuning import TUNING, BuilderTuning
from e2exact.instances import Source, load_board
from e2exact.regions import SMALL_BOARD_CELLS

DEFAULT_SECONDS = 45.0


def starting_board(puzzle: Source, clues: str) -> Board:
    """The clues alone. Of a board, nothing else is kept."""
    given = load_board(puzzle)
    pinned = pin_clues(given).puzzle if clues == "keep" else given.puzzle
    return pin_clues(Board.empty(pinned), clues)


def build(
    start: Board,
    builder: Builder,
    limits: Limits | None,
    *,
    finish: bool = True,
    tuning: BuilderTuning = TUNING,
) -> Built:
    """Fill the empty cells of `start`. However short the limits, the board is full and legal."""
    if not Problem.refill(start, range(start.puzzle.size)).fillable:
        raise InputError(
            "no board of these pieces has its rim outward; check the size, and the numbers of "
            "corner, side and inner pieces"
        )
    limits = limits or Limits()
    if limits.time_limit is None and limits.node_limit is None:
        limits = replace(limits, time_limit=DEFAULT_SECONDS)
    if not finish:
        builder = replace(builder, share=1.0)
    elif start.puzzle.size <= SMALL_BOARD_CELLS:
        most = min(builder.most_attempts, 1 + start.puzzle.size // tuning.cells_per_attempt)
        builder = replace(builder, most_attempts=most, share=tuning.small_board_share)
    clock = Clock(limits)
    with clock.interruptible(), clock.paused():
        _ = start.score  # compiles the scorer

    attempts = Attempts(builder, clock, tuning)
    finalists: list[Board] = []
    with clock.interruptible():
        for board in () if start.filled.all() else attempts.boards():
            distinct = dict.fromkeys([*finalists, fill_greedily(board)])
            finalists = sorted(distinct, key=lambda board: board.breaks)[: tuning.finalists]
    finalists = finalists or [fill_greedily(start)]
    statistics = {**attempts.counters, "building_seconds": clock.elapsed}

    clock.spend(attempts.nodes_within_share)
    finisher = Finish(finalists, clock, tuning)
    if finish:
        with clock.interruptible():
            finisher.run()
    return Built(
        start,
        finisher.board,
        finalists[0].score,
        finisher.proved,
        builder.name,
        clock.elapsed,
        clock.interrupted,
        {**statistics, **finisher.counters},
    )
