"""The engine `search`: the bitmask kernel fills the blocks, and a beam composes them."""

from collections.abc import Sequence

from e2exact.board.board import Board
from e2exact.builders.attempts import Attempt, Builder
from e2exact.builders.mosaic.beam import Beam, beam_builder
from e2exact.builders.mosaic.reserve import withheld_by_block
from e2exact.builders.orders import Block
from e2exact.builders.tuning import BuilderTuning


def builder(
    start: Board, blocks: Sequence[Block], reserve: float, tuning: BuilderTuning
) -> Builder:
    def compose(attempt: Attempt) -> None:
        beam = Beam(start, attempt)
        withheld = withheld_by_block(start, blocks, reserve, attempt)
        for block, pieces in zip(blocks, withheld, strict=True):
            beam.fill(block, pieces)
        attempt.board = beam.best()

    return beam_builder("mosaic", start, compose, 0.9, tuning)
