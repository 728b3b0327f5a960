"""The engine `search`: the beam fills single cells, and a block beam fills larger blocks."""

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
from e2exact.builders.orders import SYMMETRIES, Scan, cells_in_order, cut_into_blocks
from e2exact.builders.presets.corpus import CorpusAdvice, scarce_demand
from e2exact.builders.presets.preset import Preset
from e2exact.builders.tails import solve_tails
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.favours import colour_favours
from e2exact.mitm.beam.tables import BeamConfiguration


def builder(
    start: Board, shape: tuple[int, int], order: str, reserve: float, tuning: BuilderTuning
) -> Builder:
    if shape == (1, 1):
        return cell_builder(start, order, reserve, tuning)
    return block_builder(start, cut_into_blocks(start, shape, order), reserve, tuning)


def cell_builder(
    start: Board,
    order: str,
    reserve: float,
    tuning: BuilderTuning,
    preset: Preset | None = None,
    corpus: Sequence[Board] = (),
) -> Builder:
    """Return the builder whose attempts are beams over single cells. Each scan is a variant."""
    scans = scans_to_try(start, order, preset)
    tails = preset.tails if preset else ()
    ranking = _ranking(start, preset, corpus)
    run = partial(_fill, start, scans, ranking, reserve, tails)
    # Advice is given outside the kernel, and a wave never leaves that.
    in_waves = ranking.advice is None
    return replace(
        beam_builder("mosaic", run, 0.95, tuning), variants=len(scans), in_waves=in_waves
    )


def scans_to_try(start: Board, order: str, preset: Preset | None) -> list[Scan]:
    if preset and preset.scans:
        return [Scan(*scan) for scan in preset.scans]
    # Without clues, the scans of a square differ only by a mirror.
    symmetries = SYMMETRIES if start.placed else 1
    return [Scan(order, symmetry) for symmetry in range(symmetries)]


def _ranking(start: Board, preset: Preset | None, corpus: Sequence[Board]) -> BeamConfiguration:
    """Say what the beam rewards. The order of the cells is left for each attempt to add."""
    empty = Problem.refill(start, np.flatnonzero(~start.filled).tolist())
    favours = colour_favours(empty) if empty.cells else np.zeros(1)
    advice = None
    if preset and preset.scarcity_weight:
        favours = favours + preset.scarcity_weight * scarce_demand(corpus)
    if preset and (preset.cell_weight or preset.pair_weight or preset.patch_weight):
        advice = CorpusAdvice(corpus, preset)
    return BeamConfiguration((), favours, advice=advice)


def _fill(
    start: Board,
    scans: Sequence[Scan],
    configuration: BeamConfiguration,
    reserve: float,
    tails: Sequence[tuple[int, int]],
    attempt: Attempt,
) -> None:
    order = cells_in_order(start.puzzle, scans[attempt.variant])
    cells = [cell for cell in order if not start.filled[cell]]
    if reserve:
        withheld = withheld_by_block(start, [(cell,) for cell in cells], reserve, attempt)
        until_released = sum(1 for pieces in withheld if pieces)
        configuration = configuration._replace(withheld=withheld[0], withheld_for=until_released)
    shares = late_shares(start.puzzle.size, len(cells), attempt.tuning)
    fill_by_beam(start, cells, attempt, configuration, shares)
    solve_tails(cells, tails, attempt)
