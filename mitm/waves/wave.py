"""One wave: what it is given, how a worker runs it, and what it brings back.

A wave is a pure function of its input. So it can run anywhere, and again if its worker is lost.
"""

import math
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import Problem
from e2exact.mitm.beam import layout
from e2exact.mitm.beam.layout import Choices, Floats, Lineage
from e2exact.mitm.beam.tables import BeamConfiguration, CompiledBeam
from e2exact.mitm.beam.tuning import BeamTuning
from e2exact.mitm.simd import aligned_empty
from e2exact.mitm.waves import descent
from e2exact.mitm.waves.descent import BINS, BINS_PER_RANK, Selection, Stack
from e2exact.mitm.waves.paths import Paths, joined
from e2exact.mitm.waves.tuning import WaveTuning

Doubles = NDArray[np.float64]

_OUTPUT_STATES = 2**12
# A level has room for the children of a chunk, unless they are more than this many times as many.
_CHILDREN_PER_STATE = 4
_CHILD_BYTES = 10


class WaveSetting(NamedTuple):
    """What all the waves of one beam have in common. Equal settings have the same `key`."""

    key: str
    problem: Problem
    configuration: BeamConfiguration
    beam_tuning: BeamTuning
    tuning: WaveTuning


class Batch(NamedTuple):
    """Some states, and the share of their stretch's work that they stand for together."""

    paths: Paths
    share: float


class Wave(NamedTuple):
    """The arrays have an entry for each depth of the stretch, from `first_depth` to its end."""

    number: int
    seed: int
    batches: list[Batch]
    first_depth: int
    thresholds: Floats
    optimistic_gains: Floats
    most_nodes: int


class WaveResult(NamedTuple):
    reached: Paths  # the states that came to the end of the stretch
    left: list[Batch]  # those that were still on their way when its nodes ran out
    counts: NDArray[np.uint32]  # [depth of the stretch, bin], from the bins that `first_bins` gives
    nodes: int
    states: int


def first_bins(wave: Wave, tuning: WaveTuning) -> NDArray[np.int64]:
    """Return the number of the lowest bin that a wave counts at each depth. Bin 0 starts at 0."""
    return np.floor((wave.thresholds - tuning.margin) * BINS_PER_RANK).astype(np.int64)


def stack_bytes(row_bytes: int, levels: int, tuning: WaveTuning) -> int:
    """Return the memory that a thread's stack touches."""
    return levels * tuning.chunk * (row_bytes + _CHILDREN_PER_STATE * _CHILD_BYTES)


class _Runner:
    """The tables and the memory with which one thread runs waves."""

    def __init__(self, setting: WaveSetting, levels: int) -> None:
        self.key, self.levels, self._setting = setting.key, levels, setting
        compiled = CompiledBeam(setting.problem, setting.configuration, setting.beam_tuning)
        self._tables = compiled.tables
        self._scratch = layout.new_scratch(self._tables)
        self._stack = _new_stack(compiled, levels, setting.tuning.chunk)
        cells = len(setting.problem.cells)
        self._records = np.empty(16 * _OUTPUT_STATES + 2 * cells, np.uint16)
        self._ranks = np.empty(_OUTPUT_STATES, np.float32)

    def run(self, wave: Wave) -> WaveResult:
        self._stack.progress.fill(0)
        self._stack.levels.fill(0)
        np.random.default_rng(wave.seed).random(out=self._tables.luck, dtype=np.float32)
        counts = np.zeros((len(wave.thresholds), BINS), np.uint32)
        end_depth = wave.first_depth + len(wave.thresholds) - 1
        reached, left = [self._take_output(end_depth)], []
        for batch in wave.batches:
            if self._progress("nodes") >= wave.most_nodes:
                left.append(batch)
            elif not self._carry(batch, wave, counts, reached):
                left += self._unfinished(batch, end_depth, reached)
        nodes, states = self._progress("nodes"), self._progress("states")
        return WaveResult(joined(reached), left, counts, nodes, states)

    def _progress(self, name: str) -> int:
        return int(self._stack.progress[name][0])

    def _carry(
        self, batch: Batch, wave: Wave, counts: NDArray[np.uint32], reached: list[Paths]
    ) -> bool:
        """Add to `reached` what comes of a batch. Returns False if the nodes ran out first."""
        setting, stack, paths = self._setting, self._stack, batch.paths
        level = paths.depth - wave.first_depth
        lowest_ranks = (first_bins(wave, setting.tuning) / BINS_PER_RANK).astype(np.float32)
        selection = Selection(
            thresholds=wave.thresholds[level:],
            optimistic_gains=wave.optimistic_gains[level:],
            lowest_ranks=lowest_ranks[level:],
            counts=counts[level:],
            margin=setting.tuning.margin,
            slack=float(setting.beam_tuning.slack),
        )
        stack.progress["states_read"] = stack.progress["words_read"] = 0
        share, output = batch.share / len(paths.ranks), self._output(reached[0].depth)
        while True:
            done = descent.descend(
                self._tables, paths, share, selection, stack, self._scratch, output, wave.most_nodes
            )
            reached.append(self._take_output(output.depth))
            if done or self._progress("nodes") >= wave.most_nodes:
                return bool(done)

    def _unfinished(self, batch: Batch, end_depth: int, reached: list[Paths]) -> list[Batch]:
        """Return what is left of the batch that was being carried: unread, or on the stack."""
        stack, paths, left = self._stack, batch.paths, []
        read, words_read = self._progress("states_read"), self._progress("words_read")
        if read < len(paths.ranks):
            # The next record builds on the last path that was read, so it is written out whole.
            shared = int(paths.records[words_read])
            beginning = [np.zeros(1, np.uint16), stack.path_read[:shared]]
            records = np.concatenate([*beginning, paths.records[words_read + 1 :]])
            unread = Paths(paths.depth, records, paths.ranks[read:])
            left.append(Batch(unread, batch.share * (1 - read / len(paths.ranks))))
        for level, depth in enumerate(range(paths.depth, end_depth + 1)):
            if stack.levels["next"][level] == stack.levels["count"][level]:
                continue
            parts, done = [], False
            while not done:
                done = descent.write_level(paths.depth, stack, level, self._output(depth))
                parts.append(self._take_output(depth))
            waiting = joined(parts)
            if depth == end_depth:
                reached.append(waiting)
            else:
                left.append(Batch(waiting, len(waiting.ranks) * stack.levels["share"][level]))
        return left

    def _output(self, depth: int) -> Paths:
        return Paths(depth, self._records, self._ranks)

    def _take_output(self, depth: int) -> Paths:
        words, states = self._progress("words_written"), self._progress("states_written")
        self._stack.progress["words_written"] = self._stack.progress["states_written"] = 0
        return Paths(depth, self._records[:words].copy(), self._ranks[:states].copy())


def _new_stack(compiled: CompiledBeam, levels: int, chunk: int) -> Stack:
    cells, row_bytes = len(compiled.tables.steps) - 2, compiled.root.size
    ladder_rows = np.repeat(compiled.root, cells + 1, axis=0)
    rung_below = np.maximum(np.arange(cells + 1) - 1, 0).astype(np.uint32)
    shape = levels, chunk, row_bytes
    return Stack(
        levels=np.zeros(levels, descent.LEVEL),
        children=layout.new_children(compiled.tables, _CHILDREN_PER_STATE * chunk, levels),
        parent_rows=aligned_empty(math.prod(shape)).reshape(shape),
        start_paths=np.empty((chunk, cells), np.uint16),
        ladder=Lineage(
            ladder_rows, Choices(rung_below, np.zeros(cells + 1, np.uint16)), ladder_rows
        ),
        path_read=np.zeros(cells, np.uint16),
        path_written=np.zeros(cells, np.uint16),
        progress=np.zeros(1, descent.PROGRESS),
    )


_THREAD = threading.local()


def run_wave(setting: WaveSetting, wave: Wave) -> WaveResult:
    """Run a wave on this thread, which keeps its tables and its stack for the next one."""
    runner: _Runner | None = getattr(_THREAD, "runner", None)
    if runner is None or runner.key != setting.key or runner.levels < len(wave.thresholds):
        runner = _THREAD.runner = _Runner(setting, len(wave.thresholds))
    return runner.run(wave)
