"""The best states at the end of a stretch: how they are gathered, and how they are dealt out."""

import math

import numpy as np
from numpy.typing import NDArray

from e2exact.mitm.waves.paths import Paths, Words, drop_below, look_up
from e2exact.mitm.waves.tuning import WaveTuning

# So many ranks are enough to find a quantile of a layer.
_RANKS_SAMPLED = 2**16


def _rank_reached_by(paths: Paths, count: float) -> float:
    """Return a rank that about so many of the states reach."""
    if count >= len(paths.ranks):
        return -math.inf
    sample = paths.ranks[:: 1 + len(paths.ranks) // _RANKS_SAMPLED]
    return float(np.quantile(sample, 1 - count / len(paths.ranks), method="lower"))


def best_paths(paths: Paths, count: int) -> Words:
    """Return the whole paths of about so many of the best states."""
    # A sample of the ranks may miss the few best, so it only narrows the choice.
    good = np.flatnonzero(paths.ranks >= _rank_reached_by(paths, 4 * count))
    best_first = good[np.argsort(-paths.ranks[good], kind="stable")]
    return look_up(paths, np.sort(best_first[:count]))[0]


class GrowingLayer:
    """Gathers states within so many bytes. When it is full, it drops the worst.

    `threshold` is the least rank that it still takes.
    """

    def __init__(self, depth: int, memory: int, tuning: WaveTuning) -> None:
        self.threshold = -math.inf
        self._depth, self._tuning = depth, tuning
        self._memory = max(memory, 64 * (depth + 1))
        # Either array could fill most of the memory. Pages that are never touched cost nothing.
        self._records = np.empty(self._memory // 2, np.uint16)
        self._ranks = np.empty(self._memory // 4, np.float32)
        self._words = self._states = 0

    @property
    def paths(self) -> Paths:
        return Paths(self._depth, self._records[: self._words], self._ranks[: self._states])

    def add(self, new: Paths) -> None:
        """Take these states, which may be changed in place."""
        while self.paths.nbytes + new.nbytes > self._memory:
            larger = max(self.paths, new, key=lambda paths: paths.nbytes)
            reached = _rank_reached_by(larger, self._tuning.kept_when_full * len(larger.ranks))
            # Going just past that rank drops at least one state, however many tie.
            just_past = float(np.nextafter(np.float32(reached), np.float32(np.inf)))
            self.threshold = max(self.threshold, just_past)
            self._words, self._states = drop_below(self.paths, self.threshold)
            words, states = drop_below(new, self.threshold)
            new = Paths(new.depth, new.records[:words], new.ranks[:states])
        words, states = self._words + len(new.records), self._states + len(new.ranks)
        self._records[self._words : words] = new.records
        self._ranks[self._states : states] = new.ranks
        self._words, self._states = words, states


# The states in a block, and the order in which the blocks are dealt out.
Deal = tuple[int, NDArray[np.int64]]


def random_deal(states: int, rng: np.random.Generator, tuning: WaveTuning) -> Deal:
    block_states = max(1, min(tuning.block, states // tuning.least_blocks))
    return block_states, rng.permutation(math.ceil(states / block_states))


class DealtLayer:
    """A finished layer, cut into blocks of neighbours."""

    def __init__(self, paths: Paths, deal: Deal) -> None:
        self.paths, self.states = paths, len(paths.ranks)
        self.block_states, self.order = deal
        self.blocks = len(self.order)
        firsts = np.arange(0, self.states, self.block_states)
        lasts = np.minimum(firsts + self.block_states, self.states) - 1
        self._first_paths, self._after_firsts = look_up(paths, firsts)
        self._after_lasts = look_up(paths, lasts)[1]

    def block(self, number: int) -> Paths:
        """Return the block that is dealt out in this place, with its first path written whole."""
        index, paths = self.order[number], self.paths
        shares_nothing = np.zeros(1, np.uint16)
        others = paths.records[self._after_firsts[index] : self._after_lasts[index]]
        records = np.concatenate([shares_nothing, self._first_paths[index], others])
        first = index * self.block_states
        return Paths(paths.depth, records, paths.ranks[first : first + self.block_states])

    def sample(self, count: int) -> Words:
        """Return the whole paths of so many states, spread evenly over the layer."""
        count = min(count, self.states)
        return look_up(self.paths, np.arange(count) * self.states // count)[0]
