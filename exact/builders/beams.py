"""How the builders run the beam: paced by the clock, on all threads, and with a bookmark."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import UNLIMITED
from e2exact.builders.beam_boards import best_boards, hurry
from e2exact.builders.bookmark import (
    BEAM_IN_WAVES,
    PLAIN_BEAM,
    levels_as_arrays,
    levels_from_arrays,
)
from e2exact.builders.builder import Attempt, Builder, beam_bytes
from e2exact.builders.tuning import BuilderTuning
from e2exact.builders.waves import affordable_width, fill_in_waves
from e2exact.mitm.beam.search import Beam, Mapper, compile_kernels
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.beam.widths import Widths
from e2exact.mitm.waves.saving import Arrays


def beam_builder(
    name: str, run: Callable[[Attempt], None], share: float, tuning: BuilderTuning
) -> Builder:
    """Return a builder whose attempts are beams, so that their size is a width."""
    return Builder(
        name=name,
        prepare=compile_kernels,
        run=run,
        smallest=tuning.narrowest,
        largest=UNLIMITED,
        share=share,
        paced=True,
    )


def fill_by_beam(
    board: Board,
    cells: Sequence[int],
    attempt: Attempt,
    configuration: BeamConfiguration = BeamConfiguration(()),  # noqa: B008 (it is a tuple)
    shares: Sequence[float] | None = None,
) -> None:
    """Refill the cells in this order, and leave the best boards in the attempt.

    `configuration` gives all but the order, and `shares` each step's share of the attempt's size.
    """
    attempt.board = board
    if not cells:
        return
    problem, tuning, clock = Problem.refill(board, cells), attempt.tuning, attempt.clock
    configuration = configuration._replace(order=np.searchsorted(problem.cells, cells).tolist())
    seed, shares = int(attempt.rng.integers(2**62)), shares or [1] * len(cells)
    beam = Beam(problem, configuration, seed, tuning.beam)
    widest = beam.widest(beam_bytes(clock, tuning))
    if attempt.in_waves and _goes_in_waves(attempt, shares, widest):
        fill_in_waves(problem, configuration, shares, seed, attempt)
        return
    costs = _resume(beam, attempt)  # This comes first, since it may change the attempt's size.
    widths = Widths(min(attempt.size, widest), shares, clock, tuning.beam)
    widths.spent, widths.states = costs
    with ThreadPoolExecutor(attempt.threads) as pool:
        mapper: Mapper = pool.map if attempt.threads > 1 else map
        _advance(beam, widths, attempt, mapper, len(cells))
    hurry(beam, problem, attempt)
    attempt.merit = -float(beam.breaks().mean())
    attempt.board, *attempt.others = best_boards(beam, problem, attempt)


def late_shares(size: int, count: int, tuning: BuilderTuning) -> list[float]:
    """Return the share of the width for each of the last `count` cells of a board of this size.

    The beam is widest late in the scan, where the breaks come.
    """
    filled_points, width_points = zip(*tuning.widths, strict=True)
    filled = np.arange(size - count, size) / size
    shares: list[float] = np.interp(filled, filled_points, width_points).tolist()
    return shares


def _goes_in_waves(attempt: Attempt, shares: Sequence[float], widest: int) -> bool:
    """Say whether the beam is to be wider than a plain one can be, or should be.

    A beam that was saved goes on as it began.
    """
    if attempt.bookmark and (header := attempt.bookmark.header()):
        return bool(header["format_version"] == BEAM_IN_WAVES)
    width = min(attempt.size, affordable_width(attempt, shares))
    if len(shares) <= attempt.tuning.most_cells_in_early_waves:
        widest = min(widest, attempt.tuning.widest_plain)
    return len(shares) > 1 and width > widest


def _resume(beam: Beam, attempt: Attempt) -> tuple[float, float]:
    """Put the beam back where its bookmark left it, if it has one.

    Returns the work that it had done and the states that it had expanded, by which `Widths` paces
    it. Both start from 0 again in a run that has its limits afresh.
    """

    def read(header: Document, arrays: Arrays) -> Document:
        beam.restore(levels_from_arrays(arrays, header["levels"]))
        return header

    bookmark = attempt.bookmark
    if bookmark is None or (header := bookmark.load(read)) is None:
        return 0.0, 0.0
    attempt.size = header["size"]
    if header["leg"] != bookmark.run_number:
        return 0.0, 0.0
    attempt.clock.spend(header["nodes"])
    return header["spent"], header["states"]


def _advance(beam: Beam, widths: Widths, attempt: Attempt, mapper: Mapper, cells: int) -> None:
    """Fill cell after cell until the clock runs out."""
    clock, bookmark = attempt.clock, attempt.bookmark
    while not beam.finished:
        widths.measure()
        if bookmark and (bookmark.due or clock.interrupted):
            costs = {"nodes": clock.nodes, "spent": widths.spent, "states": widths.states}
            levels = beam.levels()
            header = {"size": attempt.size, **costs, "levels": len(levels)}
            bookmark.save(PLAIN_BEAM, header, levels_as_arrays(levels))
        if clock.expired:
            break
        clock.spend(beam.advance(widths.next(beam.depth, beam.width), mapper))
        attempt.width, attempt.fraction = beam.width, beam.depth / cells
