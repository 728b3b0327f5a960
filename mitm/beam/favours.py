"""Which pieces a beam should use up early.

A board that runs out of a few colours has fewer left to match at its end. The look-ahead rewards
that only once a colour is rare, so the pieces that have these colours earn a favour from the start.
"""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.colours import seam_colours
from e2exact.board.problem import Problem


def favoured_colours(problem: Problem) -> tuple[int, ...]:
    """Return the two inner colours and the frame colour that share pieces most, as Blackwood's do.

    Those run out after the fewest pieces. A pool with few colours has none to spare.
    """
    pieces = np.array(problem.puzzle.pieces)[list(problem.pool)]
    colours = seam_colours(pieces)
    frame = sorted(colours.frame.keys() - colours.inner.keys())
    inner = np.array(sorted(colours.inner), np.int64)
    if len(inner) < 6:
        return ()
    # `lacking[piece, n]` is 1 if the piece does not have the n-th inner colour.
    lacking = (pieces[:, :, None] != inner).all(axis=1).astype(np.float32)
    half_edges = np.bincount(pieces.ravel())
    half_edges_of_pairs = half_edges[inner, None] + half_edges[inner]
    # The third colour is one of the frame's, or there is none.
    thirds = [[colour] for colour in frame] if frame else [[]]
    choices = []
    for third in thirds:
        without_third = lacking[~np.isin(pieces, third).any(axis=1)]
        # These matrices have an entry for each pair of inner colours.
        edges = half_edges_of_pairs + half_edges[third].sum()
        pieces_with_none = without_third.T @ without_third
        # Many half-edges on few pieces are best. Of equals, those with the most half-edges win.
        tie_break = edges / (4 * len(pieces) + 1)
        merits = np.triu(edges + pieces_with_none + tie_break, 1)
        first, second = np.unravel_index(merits.argmax(), merits.shape)
        choices.append((merits.max(), inner[first], inner[second], *third))
    _, *best = max(choices)
    return tuple(sorted(map(int, best)))


def colour_favours(problem: Problem) -> NDArray[np.int64]:
    """Count, for each piece of the puzzle, its half-edges of the favoured colours."""
    counts: NDArray[np.int64] = np.isin(problem.puzzle.pieces, favoured_colours(problem)).sum(1)
    return counts
