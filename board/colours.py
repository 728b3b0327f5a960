"""The split of a set's colours into those of the frame and the inner ones.

The frame is the outer ring of cells. Two of its pieces meet with sides that lie beside their rim,
so those sides only ever meet each other. The official set gives them five colours of their own.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2exact.board.puzzle import RIM, Ints, Piece


class SeamColours(NamedTuple):
    """How many sides show each colour. A colour may be in both counts, and the rim is in none."""

    frame: Counter[int]
    inner: Counter[int]


def seam_colours(pieces: Sequence[Piece] | Ints) -> SeamColours:
    """Count the colours of the sides that lie beside a rim, and those of the other sides."""
    colours = np.asarray(pieces, np.int32).reshape(-1, 4)
    is_rim = colours == RIM
    beside_rim = np.roll(is_rim, 1, axis=1) | np.roll(is_rim, -1, axis=1)
    return SeamColours(
        frame=Counter(colours[beside_rim & ~is_rim].tolist()),
        inner=Counter(colours[~beside_rim & ~is_rim].tolist()),
    )
