"""How a beam ranks its partial fillings, and what its speed depends on."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import RIM


@dataclass(frozen=True, kw_only=True)
class BeamTuning:
    """A rank is a natural logarithm: of about how many good boards a partial one leads to."""

    break_costs: tuple[tuple[float, float], ...] = ((0, 4.0), (1, 4.0))
    unmatched: float = 0.7
    near_miss: float = 0.018
    corners: int = 4
    corner_weight: float = 1.0
    far_weight: float = 1.0
    favour: float = 0.4
    favour_until: float = 0.69
    favoured: tuple[int, ...] | None = None
    opening_noise: float = 1.5
    opening_share: float = 0.08
    noise: float = 0.1
    slack: float = 1.0
    sample: int = 512
    fill: float = 0.97
    chunks: tuple[int, int] = (2**11, 2**15)
    prune_after: int = 4
    least_history: int = 2**18


def favoured_colours(problem: Problem) -> list[tuple[int, ...]]:
    pieces = np.array(problem.puzzle.pieces)[list(problem.pool)]
    beside_rim = (np.roll(pieces, 1, axis=1) == RIM) | (np.roll(pieces, -1, axis=1) == RIM)
    frame = set(pieces[beside_rim].tolist()) - {RIM}
    inner = set(pieces.ravel().tolist()) - frame - {RIM}
    out = []
    for f in frame:
        for pair in combinations(inner, 2):
            hit = np.isin(pieces, [f, *pair])
            out.append((int(hit.any(axis=1).sum()), int(hit.sum()), (f, *pair)))
    return sorted(out)
