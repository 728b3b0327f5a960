"""The engine `search`: the beam composes single cells, and a block beam larger blocks."""

from dataclasses import replace
from functools import partial

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.builders.beams import beam_builder, fill_by_beam
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.mosaic.block_beam import block_builder
from e2exact.builders.mosaic.reserve import withheld_by_block
from e2exact.builders.orders import SYMMETRIES, cut_into_blocks
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.favours import colour_favours
from e2exact.mitm.beam.tables import Course


def builder(
    start: Board, shape: tuple[int, int], order: str, reserve: float, tuning: BuilderTuning
) -> Builder:
    if tuple(shape) != (1, 1):
        return block_builder(start, cut_into_blocks(start, shape, order), reserve, tuning)
    beams = beam_builder("mosaic", partial(_compose, start, order, reserve), 0.95, tuning)
    # Without clues, the scans of a square differ only by a mirror.
    return replace(beams, variants=SYMMETRIES if start.placed else 1)


def _compose(start: Board, order: str, reserve: float, attempt: Attempt) -> None:
    blocks = cut_into_blocks(start, (1, 1), order, attempt.variant)
    cells = [cell for (cell,) in blocks]
    course = Course((), colour_favours(Problem.refill(start, cells)))
    if reserve:
        withheld = withheld_by_block(start, blocks, reserve, attempt)
        course = course._replace(withheld=withheld[0], withheld_for=sum(map(bool, withheld)))
    filled = (start.placed + np.arange(len(cells))) / start.puzzle.size
    points = np.array(attempt.tuning.widths)
    shares = np.interp(filled, points[:, 0], points[:, 1])
    fill_by_beam(start, cells, attempt, course, shares.tolist())
