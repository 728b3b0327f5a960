"""How a beam ends: it hurries through any cells that are left, and gives its best boards."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.builders.builder import Attempt
from e2exact.mitm.beam.search import Beam


def hurry(beam: Beam, problem: Problem, attempt: Attempt) -> None:
    """What a wide beam has gained is in its best states, so it is worth ending them narrowly."""
    tuning = attempt.tuning
    while not beam.finished and len(problem.cells) - beam.depth <= tuning.hurried_cells:
        attempt.clock.spend(beam.advance(min(attempt.size, tuning.beam.narrowest)))


def best_boards(beam: Beam, problem: Problem, attempt: Attempt) -> Iterator[Board]:
    """Yield the beam's best board, and then the others that the attempt wants.

    Those are the ones that tie with it, or that `keep` asks for, or that are good and far apart.
    """
    board, tuning = problem.board, attempt.tuning
    if not beam.finished or not problem.exact_pool:
        fillings = beam.fillings(1)
    elif tuning.least_difference:
        good = beam.fillings(tuning.most_kept, int(beam.breaks().min()) + tuning.good_margin)
        fillings = _far_apart(good, tuning.least_difference)
    elif attempt.keep is None:
        fillings = beam.fillings(min(tuning.most_ties, 1 + attempt.size // tuning.width_per_tie))
    else:
        frozen_breaks = board.breaks - board.breaks_touching(problem.cells)
        fillings = beam.fillings(tuning.most_kept, board.max_score - attempt.keep - frozen_breaks)
    for filling in fillings:
        yield board.with_placements(problem.cells, filling.tolist())


def are_alike(placements: Ints, others: Ints, least_difference: float) -> NDArray[np.bool_]:
    """Say for each row of `others` whether it differs in less than this share of the cells."""
    differences = (others != placements).sum(axis=1)
    alike: NDArray[np.bool_] = differences / max(1, len(placements)) < least_difference
    return alike


def _far_apart(fillings: Iterable[Ints], least_difference: float) -> Iterator[Ints]:
    """Leave out each filling that is like one that came before it."""
    chosen: list[Ints] = []
    for filling in fillings:
        if not (chosen and are_alike(filling, np.array(chosen), least_difference).any()):
            chosen.append(filling)
            yield filling
