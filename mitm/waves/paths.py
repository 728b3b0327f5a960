"""A list of states of one depth, in ten to twenty bytes each.

A state is stored as its *path*: its moves from the first cell on. Neighbours in the list are close
relatives, so each path is stored as what it adds to the one before. Its *record* is the number of
moves that the two share, followed by its other moves. The first record shares nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import inlined, kernel
from e2exact.mitm.beam.layout import Floats
from e2exact.mitm.simd import unsigned

Words = NDArray[np.uint16]


class Paths(NamedTuple):
    depth: int
    records: Words
    ranks: Floats  # [state]

    @property
    def nbytes(self) -> int:
        return self.records.nbytes + self.ranks.nbytes


@inlined
def read_record(records: Words, position: int, path: Words) -> tuple[int, int]:
    """Turn `path` into the next one. Returns the moves that stay, and the next position."""
    shared = np.int64(records[unsigned(position)])
    for depth in range(shared, len(path)):
        position += 1
        path[unsigned(depth)] = records[unsigned(position)]
    return int(shared), position + 1


@inlined
def write_record(records: Words, position: int, path: Words, shared: int) -> int:
    """Write a path that shares so many moves with the one before, and return the next position."""
    records[unsigned(position)] = shared
    for depth in range(shared, len(path)):
        position += 1
        records[unsigned(position)] = path[unsigned(depth)]
    return position + 1


@kernel
def drop_below(paths: Paths, threshold: float) -> tuple[int, int]:
    """Move the states that reach the threshold to the front. Returns their words and their number.

    A record grows by no more than those that were dropped before it, so this can work in place.
    """
    path = np.empty(paths.depth, np.uint16)
    position = words = kept = shared_with_kept = 0
    for rank in paths.ranks:
        shared, position = read_record(paths.records, position, path)
        shared_with_kept = min(shared_with_kept, shared)
        if rank >= threshold:
            words = write_record(paths.records, words, path, shared_with_kept)
            paths.ranks[kept] = rank
            kept += 1
            shared_with_kept = paths.depth
    return words, kept


@kernel
def look_up(paths: Paths, states: NDArray[np.int64]) -> tuple[Words, NDArray[np.int64]]:
    """Return the whole path of each of these states, and where the record after its own begins.

    The states must be in ascending order.
    """
    found, ends = np.empty((len(states), paths.depth), np.uint16), np.empty(len(states), np.int64)
    path = np.empty(paths.depth, np.uint16)
    position = records_read = 0
    for index, state in enumerate(states):
        while records_read <= state:
            _, position = read_record(paths.records, position, path)
            records_read += 1
        for depth in range(paths.depth):
            found[index, depth] = path[depth]
        ends[index] = position
    return found, ends


@kernel
def _write_records(whole_paths: Words, records: Words) -> int:
    position = 0
    for index in range(len(whole_paths)):
        path, shared = whole_paths[index], 0
        while index and shared < len(path) and path[shared] == whole_paths[index - 1, shared]:
            shared += 1
        position = write_record(records, position, path, shared)
    return position


def from_whole_paths(whole_paths: Words, ranks: Floats) -> Paths:
    """Store the rows of `whole_paths[state, depth]`."""
    states, depth = whole_paths.shape
    records = np.empty(states * (depth + 1), np.uint16)
    return Paths(depth, records[: _write_records(whole_paths, records)].copy(), ranks)


def joined(lists: list[Paths]) -> Paths:
    """Return several lists of the same depth as one."""
    records = np.concatenate([paths.records for paths in lists])
    return Paths(lists[0].depth, records, np.concatenate([paths.ranks for paths in lists]))
