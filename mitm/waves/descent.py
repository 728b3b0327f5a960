"""The kernel of a wave: the beam's kernel, run depth first on chunks of states.

The stack has a *level* for each depth of the stretch. A level holds children that the beam's kernel
has listed, and the rows of their parents. The kernel takes a chunk of the deepest children that are
still waiting, and lists their children into the next level. Those of the last level are written out
as paths. When all levels are empty, it reads more of the states that the wave started from.

Each state stands for a *share* of the stretch's work. A chunk passes its share on to its children,
in equal parts. So a wave that stops early can tell how much of its work it has left undone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import hot, hot_subroutine, inlined
from e2exact.mitm.beam.kernel import list_children
from e2exact.mitm.beam.layout import (
    ANY_BREAKS,
    LUCK_SIZE,
    BeamTables,
    Children,
    ChildRequest,
    Choices,
    Floats,
    Lineage,
    Scratch,
)
from e2exact.mitm.beam.rows import write_rows
from e2exact.mitm.simd import Bytes, Records, unsigned
from e2exact.mitm.waves.paths import Paths, Words, read_record, write_record

# Ranks are counted in so many bins, with so many bins to one unit of rank.
BINS, BINS_PER_RANK = 512, 32

LEVEL = np.dtype(
    [
        ("count", np.int64),  # its children
        ("next", np.int64),  # the first of them that is still waiting
        ("chunk_start", np.int64),  # the first of them that has a row in the next level
        ("share", np.float64),  # that each of them stands for
    ]
)
PROGRESS = np.dtype(
    [
        ("nodes", np.int64),
        ("states", np.int64),  # that were expanded
        ("states_read", np.int64),  # of those that the wave started from
        ("words_read", np.int64),
        ("states_written", np.int64),
        ("words_written", np.int64),
    ]
)


class Selection(NamedTuple):
    """Which children are kept, and where their ranks are counted. An array has a row a level."""

    thresholds: Floats
    optimistic_gains: Floats
    lowest_ranks: Floats  # of the first bin
    counts: NDArray[np.uint32]  # [level, bin]
    margin: float  # children are counted this far below the threshold
    slack: float


class Stack(NamedTuple):
    """One thread's memory. Level 0 holds states that the wave started from."""

    levels: Records  # [level]: a LEVEL
    children: Children  # [level, child]
    parent_rows: Bytes  # [level, state, byte]
    start_paths: Words  # [child of level 0, depth]
    # The ladder has a row for each step of the path that was read last. Its first is the root's.
    ladder: Lineage
    path_read: Words
    path_written: Words
    progress: Records  # one PROGRESS


@inlined
def _read_states(
    tables: BeamTables, start: Paths, share: float, threshold: float, stack: Stack
) -> None:
    """Fill level 0 with the next states that reach the threshold, and replay their parents."""
    progress, ladder, depth = stack.progress[0], stack.ladder, start.depth
    path, count, climbed = stack.path_read[:depth], 0, 0
    while count < len(stack.start_paths) and progress["states_read"] < len(start.ranks):
        shared, progress["words_read"] = read_record(start.records, progress["words_read"], path)
        rank = start.ranks[progress["states_read"]]
        progress["states_read"] += 1
        # The row of step s is that of the state with s − 1 moves.
        climbed = min(climbed, shared + 1, depth)
        if rank < threshold:
            continue
        for step in range(climbed + 1, depth + 1):
            ladder.chosen.moves[step] = path[step - 2] if step > 1 else 0
            write_rows(tables, ladder, step, range(step, step + 1, 1))
        climbed = depth
        _copy(ladder.rows[depth], stack.parent_rows[0, count])
        _copy(path, stack.start_paths[count])
        stack.children.parents[0, count] = count
        stack.children.moves[0, count] = path[depth - 1]
        stack.children.ranks[0, count] = rank
        count += 1
    _reset(stack.levels[0], count, share)


@hot_subroutine
def _copy(source: NDArray[np.integer], target: NDArray[np.integer]) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def _reset(level: np.void, count: int, share: float) -> None:
    level["count"], level["next"], level["share"] = count, 0, share


@inlined
def _count_and_keep(selection: Selection, level: int, children: Children, count: int) -> int:
    """Count the ranks of these children, and move those that reach the threshold to the front."""
    parents, moves, ranks = children
    threshold, lowest_rank = selection.thresholds[level], selection.lowest_ranks[level]
    counts, kept = selection.counts[level], 0
    for child in range(count):
        rank = ranks[child]
        in_bins = int((rank - lowest_rank) * np.float32(BINS_PER_RANK))
        counts[unsigned(max(0, min(in_bins, BINS - 1)))] += 1
        parents[unsigned(kept)] = parents[child]
        moves[unsigned(kept)] = moves[child]
        ranks[unsigned(kept)] = rank
        kept += rank >= threshold
    return kept


@inlined
def _expand_chunk(
    tables: BeamTables, depth: int, selection: Selection, stack: Stack, scratch: Scratch, level: int
) -> None:
    """List the children of a level's next chunk of states into the level below."""
    this, below, progress = stack.levels[level], level + 1, stack.progress[0]
    first, waiting, chunk = this["next"], this["count"] - this["next"], len(stack.start_paths)
    # Chunks of equal size leave no small one at the end.
    chunks = (waiting + chunk - 1) // chunk
    end = first + (waiting + chunks - 1) // chunks
    parents, moves, ranks = stack.children
    chosen = Choices(parents[level][first:end], moves[level][first:end])
    lineage = Lineage(stack.parent_rows[level], chosen, stack.parent_rows[below])
    children = Children(parents[below], moves[below], ranks[below])
    request = ChildRequest(
        step=depth + below,
        start=0,
        stop=end - first,
        stride=1,
        threshold=np.float64(selection.thresholds[below]) - selection.margin,
        optimistic_gain=np.float64(selection.optimistic_gains[below]),
        # With this, the lower threshold makes no more states try a break.
        slack=selection.slack + selection.margin,
        most_breaks=ANY_BREAKS,
        keep=0,
        seed=progress["nodes"] & (LUCK_SIZE - 1),
    )
    listed, expanded, nodes, _, _ = list_children(tables, request, lineage, scratch, children)
    kept = _count_and_keep(selection, below, children, listed)
    this["chunk_start"], this["next"] = first, first + expanded
    _reset(stack.levels[below], kept, this["share"] * expanded / max(1, kept))
    progress["nodes"] += nodes
    progress["states"] += expanded


@hot
def write_level(depth: int, stack: Stack, level: int, output: Paths) -> bool:
    """Append a level's waiting states to the output, and return False if that filled up first.

    `depth` is that of level 0.
    """
    this, progress = stack.levels[level], stack.progress[0]
    path, last_start = stack.path_written[: depth + level], -1
    parents, moves, ranks = stack.children
    while this["next"] < this["count"]:
        states, words = progress["states_written"], progress["words_written"]
        if states == len(output.ranks) or words + len(path) >= len(output.records):
            return False
        # The walk up the stack turns the path that was written last into this one.
        child, shared = this["next"], len(path)
        for above in range(level - 1, -1, -1):
            move, position = moves[above + 1, unsigned(child)], unsigned(depth + above)
            shared = depth + above if path[position] != move else shared
            path[position] = move
            child = stack.levels[above]["chunk_start"] + parents[above + 1, unsigned(child)]
        if child != last_start:
            start_path, last_start = stack.start_paths[child], child
            shared = min(shared, _common_start(start_path, path, depth, shared))
            _copy(start_path[:depth], path)
        progress["words_written"] = write_record(
            output.records, words, path, shared if states else 0
        )
        output.ranks[states] = ranks[level, this["next"]]
        progress["states_written"] += 1
        this["next"] += 1
    return True


@inlined
def _common_start(one: Words, other: Words, length: int, otherwise: int) -> int:
    """Return the first place among so many at which two paths differ, if there is one."""
    for position in range(length):
        if one[position] != other[position]:
            return position
    return otherwise


@hot
def descend(
    tables: BeamTables,
    start: Paths,
    share: float,
    selection: Selection,
    stack: Stack,
    scratch: Scratch,
    output: Paths,
    most_nodes: int,
) -> bool:
    """Carry states, each with this share, to the output's depth. Returns whether all are done.

    It stops sooner when the output is full, or the nodes have reached `most_nodes`. Then it can be
    called again, and goes on from the stack.
    """
    levels, progress, last = stack.levels, stack.progress[0], output.depth - start.depth
    level = last
    while progress["nodes"] < most_nodes:
        if levels[level]["next"] == levels[level]["count"]:
            if level > 0:
                level -= 1
            elif progress["states_read"] < len(start.ranks):
                _read_states(tables, start, share, selection.thresholds[0], stack)
            else:
                return True
        elif level < last:
            _expand_chunk(tables, start.depth, selection, stack, scratch, level)
            level += 1
        elif not write_level(start.depth, stack, level, output):
            break
    return False
