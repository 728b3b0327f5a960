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
    beam = Beam(problem, configuration, int(attempt.rng.integers(2**62)), tuning.beam)
    costs = _resume(beam, attempt)  # This comes first, since it may change the attempt's size.
    widest = beam.widest(beam_bytes(clock, tuning))
    widths = Widths(min(attempt.size, widest), shares or [1] * len(cells), clock, tuning.beam)
    widths.spent, widths.states = costs
    with ThreadPoolExecutor(attempt.threads) as pool:
        mapper: Mapper = pool.map if attempt.threads > 1 else map
        _advance(beam, widths, attempt, mapper, len(cells))
    attempt.merit = -float(beam.breaks().mean())
    attempt.board, *attempt.others = _best_boards(beam, problem, attempt)


def late_shares(size: int, count: int, tuning: BuilderTuning) -> list[float]:
    """Return the share of the width for each of the last `count` cells of a board of this size.

    The beam is widest late in the scan, where the breaks come.
    """
    filled_points, width_points = zip(*tuning.widths, strict=True)
    filled = np.arange(size - count, size) / size
    shares: list[float] = np.interp(filled, filled_points, width_points).tolist()
    return shares


def _resume(beam: Beam, attempt: Attempt) -> tuple[float, float]:
    """Put the beam back where its bookmark left it, if it has one.

    Returns the work that it had done and the states that it had expanded, by which `Widths` paces
    it. Both start from 0 again in a run that has its limits afresh.
    """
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
    """Fill cell after cell until the clock runs out, and then hurry through the rest."""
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
    """Yield the beam's best board, and then those that tie with it or that `keep` asks for."""
    board, tuning = problem.board, attempt.tuning
    if not beam.finished or not problem.exact_pool:
        most, breaks = 1, 0
    elif attempt.keep is None:
        most, breaks = min(tuning.most_ties, 1 + attempt.size // tuning.width_per_tie), 0
    else:
        frozen_breaks = board.breaks - board.breaks_touching(problem.cells)
        most, breaks = tuning.most_kept, board.max_score - attempt.keep - frozen_breaks
    for filling in beam.fillings(most, breaks):
        yield board.with_placements(problem.cells, filling.tolist())
