"""The engine `search`: the bitmask kernel fills the blocks, and a beam composes them."""

from collections.abc import Iterator, Sequence

from e2exact.board.board import EMPTY, Board
from e2exact.board.problem import Problem
from e2exact.builders.attempts import Attempt, Builder
from e2exact.builders.mosaic.beam import Beam, beam_builder
from e2exact.builders.mosaic.reserve import withheld_by_block
from e2exact.builders.orders import Block


def fillings(problem: Problem, attempt: Attempt) -> Iterator[tuple[int, ...]]:
    if not problem.fillable:
        return iter(())
    cleared = problem.board.with_placements(problem.cells, [EMPTY] * len(problem.cells))
    withheld = set(cleared.unplaced_pieces) - set(problem.pool)
    return Beam(cleared, attempt).fillings(problem.cells, withheld, problem.ceiling)


def builder(start: Board, blocks: Sequence[Block], reserve: float) -> Builder:
    def compose(attempt: Attempt) -> None:
        beam = Beam(start, attempt)
        withheld = withheld_by_block(start, blocks, reserve, attempt.rng)
        for block, pieces in zip(blocks, withheld, strict=True):
            beam.fill(block, pieces)
        attempt.board = beam.best()

    return beam_builder("mosaic", start, compose, share=0.9)
