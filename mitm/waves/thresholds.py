"""The thresholds of one stretch, as the waves so far suggest them.

Suppose that the beam is to hold W states at some depth, and that the waves have done a share f of
the work that leads there. Then the threshold is the rank that f × W of the children that they have
counted there reach. The waves start from random parts of the layer, so that is about the rank that
W children will reach in the end.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from e2exact.mitm.beam.layout import Floats
from e2exact.mitm.waves.descent import BINS, BINS_PER_RANK
from e2exact.mitm.waves.tuning import WaveTuning
from e2exact.mitm.waves.wave import Doubles, Wave, WaveResult, first_bins

# The counts are kept for a window of bins that follows the threshold, and has that in its middle.
_WINDOW = 2 * BINS


@dataclass
class Thresholds:
    """Each array has a row for each depth of the stretch. Depth 0 is the layer, which all pass."""

    ranks: Floats
    optimistic_gains: Floats
    done: Doubles  # the share f
    window_starts: NDArray[np.int64]  # the numbers of the bins in column 0 of the counts
    counts: NDArray[np.int64]

    @classmethod
    def guessed(cls, ranks: Floats, optimistic_gains: Floats) -> "Thresholds":
        done = np.zeros(len(ranks))
        counts = np.zeros((len(ranks), _WINDOW), np.int64)
        return cls(ranks, optimistic_gains, done, _window_starts(ranks), counts)

    def learn(self, wave: Wave, result: WaveResult, widths: Doubles, tuning: WaveTuning) -> None:
        """Count a wave's ranks, and move the thresholds to where they give these widths."""
        depths = wave.first_depth + np.arange(len(self.ranks))
        for sign, batches in (1, wave.batches), (-1, result.left):
            for batch in batches:
                self.done[depths > batch.paths.depth] += sign * batch.share
        self.counts += _moved(result.counts, first_bins(wave, tuning) - self.window_starts)

        reaching = np.cumsum(self.counts[:, ::-1], axis=1)[:, ::-1]
        wanted = np.maximum(self.done * widths, 1)
        last_bin_with_enough = (reaching >= wanted[:, None]).sum(axis=1) - 1
        ranks = (self.window_starts + last_bin_with_enough) / BINS_PER_RANK
        # Nothing was counted further down than the margin, so a threshold falls by no more.
        lowest = np.minimum(self.ranks, wave.thresholds - tuning.margin)
        ranks = np.where(self.done > 0, np.maximum(ranks, lowest), self.ranks)
        self.ranks = ranks.astype(np.float32)

        window_starts = _window_starts(self.ranks)
        self.counts = _moved(self.counts, self.window_starts - window_starts)
        self.window_starts = window_starts


def _window_starts(ranks: Floats) -> NDArray[np.int64]:
    return np.floor(ranks * BINS_PER_RANK).astype(np.int64) - _WINDOW // 2


def _moved(counts: NDArray[np.integer], shifts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Move each row so many bins up, into a window. What would leave it stays in the end bins."""
    levels, bins = counts.shape
    columns = np.clip(np.arange(bins) + shifts[:, None], 0, _WINDOW - 1)
    places = columns + _WINDOW * np.arange(levels)[:, None]
    sums = np.bincount(places.ravel(), counts.ravel(), levels * _WINDOW)
    return sums.astype(np.int64).reshape(levels, _WINDOW)
