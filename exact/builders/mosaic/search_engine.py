"""The engine `search`: the beam composes single cells, and a block beam larger blocks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.builders.beams import beam_builder, fill_by_beam, late_shares
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.mosaic.block_beam import block_builder
from e2exact.builders.mosaic.reserve import withheld_by_block
from e2exact.builders.orders import SYMMETRIES, cut_into_blocks
from e2exact.builders.presets.corpus import Tables, scarce_demand
from e2exact.builders.presets.preset import Preset
from e2exact.builders.presets.tails import solve_tails
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.favours import colour_favours
from e2exact.mitm.beam.tables import BeamConfiguration


def builder(
    start: Board, shape: tuple[int, int], order: str, reserve: float, tuning: BuilderTuning
) -> Builder:
    if tuple(shape) != (1, 1):
        return block_builder(start, cut_into_blocks(start, shape, order), reserve, tuning)
    return cell_builder(start, order, reserve, tuning, Preset(command="mosaic"), ())


def cell_builder(
    start: Board,
    order: str,
    reserve: float,
    tuning: BuilderTuning,
    preset: Preset,
    corpus: Sequence[Board],
) -> Builder:
    # Without clues, the scans of a square differ only by a mirror.
    scans = preset.scans or tuple((order, s) for s in range(SYMMETRIES if start.placed else 1))
    empty = Problem.refill(start, np.flatnonzero(~start.filled).tolist())
    configuration = BeamConfiguration(
        (), favours := colour_favours(empty) if empty.cells else np.zeros(1)
    )
    if preset.scarcity_weight:
        configuration = configuration._replace(
            favours=favours + preset.scarcity_weight * scarce_demand(corpus)
        )
    if preset.cell_weight or preset.pair_weight or preset.patch_weight:
        configuration = configuration._replace(advice=Tables(corpus, preset))
    run = partial(_compose, start, replace(preset, scans=scans), configuration, reserve)
    return replace(beam_builder("mosaic", run, 0.95, tuning), variants=len(scans))


def _compose(
    start: Board, preset: Preset, configuration: BeamConfiguration, reserve: float, attempt: Attempt
) -> None:
    blocks = cut_into_blocks(start, (1, 1), *preset.scans[attempt.variant])
    cells = [cell for (cell,) in blocks]
    if reserve:
        withheld = withheld_by_block(start, blocks, reserve, attempt)
        configuration = configuration._replace(
            withheld=withheld[0], withheld_for=sum(map(bool, withheld))
        )
    shares = late_shares(start.puzzle.size, len(cells), attempt.tuning)
    fill_by_beam(start, cells, attempt, configuration, shares)
    solve_tails(cells, preset.tails, attempt)
