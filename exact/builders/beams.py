"""How the builders run the beam: paced by the clock, on all threads, and with a bookmark."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.limits import UNLIMITED
from e2exact.builders.builder import Attempt, Builder, beam_bytes
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.search import Beam, Mapper, compile_kernels
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.beam.widths import Widths


def beam_builder(
    name: str, run: Callable[[Attempt], None], share: float, tuning: BuilderTuning
) -> Builder:
    """A builder whose attempts are beams, so that their size is a width."""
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
    beam = Beam(problem, configuration, int(attempt.rng.integers(2**62)), tuning.beam)
    costs = _resume(beam, attempt)
    widest = beam.widest(beam_bytes(clock, tuning))
    widths = Widths(min(attempt.size, widest), shares or [1] * len(cells), clock, tuning.beam)
    widths.spent, widths.states = costs
    with ThreadPoolExecutor(attempt.threads) as pool:
        _advance(beam, widths, attempt, pool.map if attempt.threads > 1 else map, len(cells))
    attempt.merit = -float(beam.breaks().mean())
    attempt.board, *attempt.others = _best_boards(beam, problem, attempt)


def late_shares(size: int, count: int, tuning: BuilderTuning) -> list[float]:
    """For the last `count` cells of a scan over a board of this size: wide where breaks come."""
    points = np.array(tuning.widths)
    shares = np.interp(np.arange(size - count, size) / size, points[:, 0], points[:, 1])
    return list(map(float, shares))


def _resume(beam: Beam, attempt: Attempt) -> tuple[float, float]:
    """Returns the costs that the beam's widths had seen."""
    bookmark = attempt.bookmark
    if bookmark is None or (saved := bookmark.load()) is None:
        return 0.0, 0.0
    header, levels = saved
    if header["context"] != bookmark.context:
        return 0.0, 0.0
    beam.restore(levels)
    attempt.size = header["size"]
    if header["leg"] != bookmark.run_number:
        return 0.0, 0.0
    attempt.clock.spend(header["nodes"])
    return header["spent"], header["states"]


def _advance(beam: Beam, widths: Widths, attempt: Attempt, mapper: Mapper, cells: int) -> None:
    clock, bookmark = attempt.clock, attempt.bookmark
    while not beam.finished:
        widths.measure()
        if bookmark and (bookmark.due or clock.interrupted):
            costs = {"nodes": clock.nodes, "spent": widths.spent, "states": widths.states}
            bookmark.save({"size": attempt.size, **costs}, beam.levels())
        if clock.expired:
            break
        clock.spend(beam.advance(widths.next(beam.depth, beam.width), mapper))
        attempt.width, attempt.fraction = beam.width, beam.depth / cells
    # What a wide beam has gained is in its best states, so it is worth ending them narrowly.
    while not beam.finished and cells - beam.depth <= attempt.tuning.hurried_cells:
        clock.spend(beam.advance(min(attempt.size, attempt.tuning.beam.narrowest)))


def _best_boards(beam: Beam, problem: Problem, attempt: Attempt) -> Iterator[Board]:
    board, tuning = problem.board, attempt.tuning
    most, breaks = min(tuning.most_ties, 1 + attempt.size // tuning.width_per_tie), 0
    if not beam.finished or not problem.exact_pool:
        most = 1
    elif attempt.keep is not None:
        frozen_breaks = board.breaks - board.breaks_touching(problem.cells)
        most, breaks = tuning.most_kept, board.max_score - attempt.keep - frozen_breaks
    for filling in beam.fillings(most, breaks):
        yield board.with_placements(problem.cells, filling.tolist())
