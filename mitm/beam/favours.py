"""Which pieces a beam should use up early.

A board that runs out of a few colours has fewer left to match at its end. The look-ahead rewards
that only once a colour is rare, so the pieces that have these colours earn a favour from the start.
"""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.colours import seam_colours
from e2exact.board.problem import Problem


def favoured_colours(problem: Problem) -> tuple[int, ...]:
    """The two inner colours and the frame's colour that share pieces most, as Blackwood's do.

    Those run out after the fewest pieces. A pool with few colours has none to spare.
    """
    pieces = np.array(problem.puzzle.pieces)[list(problem.pool)]
    colours = seam_colours(pieces)
    frame = np.array(sorted(colours.frame.keys() - colours.inner.keys()), np.int64)
    inner = np.array(sorted(colours.inner), np.int64)
    if len(inner) < 6:
        return ()
    lacking = (pieces[:, :, None] != inner).all(axis=1).astype(np.float32)
    half_edges = np.bincount(pieces.ravel())
    pairs = half_edges[inner, None] + half_edges[inner]
    choices = []
    for third in [[colour] for colour in frame.tolist()] or [[]]:
        others = lacking[~np.isin(pieces, third).any(axis=1)]
        edges = pairs + half_edges[third].sum()
        # The half-edges less the pieces that have any; of equals, the most half-edges.
        merit = np.triu(edges + others.T @ others + edges / (4 * len(pieces) + 1), 1)
        choices.append((merit.max(), *inner[list(divmod(merit.argmax(), len(inner)))], *third))
    return tuple(sorted(map(int, max(choices)[1:])))


def colour_favours(problem: Problem) -> NDArray[np.int64]:
    """For each piece of the puzzle, its half-edges of the favoured colours."""
    counts: NDArray[np.int64] = np.isin(problem.puzzle.pieces, favoured_colours(problem)).sum(1)
    return counts
