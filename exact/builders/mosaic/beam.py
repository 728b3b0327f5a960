"""A beam over partial boards, which all have the same blocks filled."""

import math
from collections.abc import Callable, Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY, Board
from e2exact.board.puzzle import OUTSIDE, Puzzle
from e2exact.builders.attempts import Attempt, Builder
from e2exact.builders.mosaic import block_kernel as kernel, lookahead
from e2exact.builders.mosaic.block_kernel import Boards, Demand, Fillings, Step, Words
from e2exact.builders.orders import Block

_FILLINGS_EACH = 64
_JITTER = 0.02
_NARROWEST, _WIDEST = 64, 2**16
# A block that yields nothing within these nodes is split into cells.
_BLOCK_NODES, _NODES_PER_CELL_AND_BOARD = 1_000_000, 200


class Beam:
    """Keeps as many of the most promising boards as the attempt's size. Its seed breaks ties."""

    def __init__(self, start: Board, attempt: Attempt) -> None:
        self._start, self._attempt = start, attempt
        puzzle = start.puzzle
        self._filled = start.filled.copy()
        # The kernel tries low bits first, so the pieces are shuffled.
        self._piece_of = attempt.rng.permutation(puzzle.size)
        self._placement_of = (4 * self._piece_of[:, None] + np.arange(4)).ravel()
        sides = puzzle.sides[self._placement_of]
        half_edges = lookahead.count_half_edges(start)
        showing = sides.T[:, None, :] == np.arange(len(half_edges) + 1)[:, None]
        showing[:, -1] = True
        self._pieces = kernel.Pieces(
            sides.astype(np.uint8),
            _by_rotation(showing),
            lookahead.log_pairings(int(half_edges.max())),
        )
        distinct = np.repeat([puzzle.distinct_rotations(piece) for piece in self._piece_of], 4)
        rims = puzzle.placement_rims[self._placement_of]
        usable = self._placement_of % 4 < distinct
        self._by_rim = _by_rotation((rims == np.arange(16)[:, None]) & usable)

        first = Boards(
            np.argsort(self._placement_of)[list(start.placements)].astype(np.uint16),
            _words(np.isin(self._piece_of, start.unplaced_pieces)),
            half_edges,
            np.zeros((), np.float32),
        )
        self._boards, self._next = (
            Boards._make(np.full((attempt.size, *np.shape(part)), part) for part in first)
            for _ in range(2)
        )
        self._count = 1

    def fill(self, block: Block, withheld: Collection[int] = ()) -> None:
        """Extend the boards by their best fillings of `block`, without the `withheld` pieces."""
        if self._attempt.stopped:
            return
        step = self._step(block, withheld)
        chosen = self._best_fillings(step)
        if len(chosen.value):
            kernel.extend(self._pieces, step, self._boards, chosen, self._next)
            self._boards, self._next, self._count = self._next, self._boards, len(chosen.value)
            self._filled[list(block)] = True
        elif len(block) > 1 and not self._attempt.stopped:
            self._attempt.counters["blocks_split"] += 1
            for cell in block:
                self.fill((cell,), withheld)

    def best(self) -> Board:
        """The most promising board. Among full boards, that is the one with fewest breaks."""
        row = self._boards.placements[self._boards.value[: self._count].argmax()]
        return Board(
            self._start.puzzle, tuple(np.where(self._filled, self._placement_of[row], EMPTY))
        )

    def fillings(
        self, block: Block, withheld: Collection[int], budget: int
    ) -> Iterator[tuple[int, ...]]:
        """Every filling of `block` on the first board within `budget`, fewest breaks first."""
        step = self._step(block, withheld)
        for breaks in range(budget + 1):
            given, each = 0, _FILLINGS_EACH
            while True:
                found = _room_for(each, step)
                demand = Demand(np.array([0]), np.array([breaks]), each, 0.0, -math.inf, 2**62)
                count, _, _ = self._search(step, demand, found, 0)
                if self._attempt.stopped:
                    return
                yield from map(tuple, self._placement_of[found.placements[given:count]].tolist())
                if count < each:
                    break
                given, each = count, 4 * each

    def _step(self, block: Block, withheld: Collection[int]) -> Step:
        puzzle = self._start.puzzle
        cells = np.array(block, np.int32)
        neighbours = puzzle.neighbours[cells]
        turn = np.where(self._filled, -1, len(cells))
        turn[cells] = np.arange(len(cells))
        across = np.where(turn[neighbours] < turn[cells, None], neighbours, kernel.OPEN)
        across[neighbours == OUTSIDE] = kernel.OUTWARD
        fitting = self._by_rim[puzzle.cell_rims[cells]]
        if withheld:
            fitting &= ~_words(np.isin(self._piece_of, list(withheld))).repeat(4)
        return Step(cells, across, fitting)

    def _search(
        self, step: Step, demand: Demand, found: Fillings, count: int
    ) -> tuple[int, int, float]:
        count, done, nodes, gain = kernel.fill_block(
            self._pieces, step, self._boards, demand, found, count, self._attempt.stop
        )
        self._attempt.nodes += nodes
        return count, done, gain

    def _best_fillings(self, step: Step) -> Fillings:
        """Each board gives its fillings fewest breaks first, and a worse board starts later."""
        width, attempt, cost = self._attempt.size, self._attempt, lookahead.BREAK_COST
        values = self._boards.value[: self._count]
        values -= values.max()
        behind = (-values / cost).astype(np.int64)
        each = max(_FILLINGS_EACH, 4 * width // self._count)
        found = _room_for(2 * width + each, step)
        count, least, best_gain = 0, -math.inf, -math.inf
        last_node = (
            attempt.nodes + _BLOCK_NODES + _NODES_PER_CELL_AND_BOARD * len(step.cells) * width
        )
        most_breaks = int((step.across >= 0).sum())
        for turn in range(int(behind.max()) + most_breaks + 1):
            breaks = turn - behind
            hopeful = values - cost * breaks + best_gain >= least if count else True
            parents = np.flatnonzero((breaks >= 0) & (breaks <= most_breaks) & hopeful)
            while len(parents) and attempt.nodes < last_node and not attempt.stopped:
                demand = Demand(
                    parents,
                    breaks[parents],
                    each,
                    cost,
                    least,
                    min(last_node, attempt.node_cap) - attempt.nodes,
                )
                count, done, gain = self._search(step, demand, found, count)
                parents, best_gain = parents[done:], max(best_gain, gain)
                if count > width:
                    ranks = found.value[:count] + _JITTER * attempt.rng.random(count, np.float32)
                    least = float(np.partition(ranks, -width)[-width])
                    kept = np.flatnonzero(ranks >= least)[:width]
                    for rows in found:
                        rows[:width] = rows[kept]
                    count = width
                    parents = parents[values[parents] - cost * breaks[parents] + best_gain >= least]
            if count and best_gain - cost * turn < least:
                break
        return Fillings._make(rows[:count] for rows in found)


def beam_builder(name: str, start: Board, run: Callable[[Attempt], None], share: float) -> Builder:
    """A builder whose attempts are beams, so that their size is a width."""
    puzzle = start.puzzle
    # Two boards, two rows of fillings, and the ranks.
    row_bytes = 5 * puzzle.size + 16 * int(puzzle.sides.max()) + 128
    return Builder(
        name=name,
        prepare=_compile,
        run=run,
        smallest=_NARROWEST,
        largest=_WIDEST,
        share=share,
        bytes_per_size=row_bytes,
    )


def _compile() -> None:
    Beam(Board.empty(Puzzle(2, 1, ((0, 1, 0, 0),) * 2)), Attempt()).fill((0, 1))


def _room_for(rows: int, step: Step) -> Fillings:
    placements = np.empty((rows, len(step.cells)), np.uint16)
    return Fillings(placements, np.empty(rows, np.int32), np.empty(rows, np.float32))


def _words(flags: NDArray[np.bool_]) -> Words:
    """Flags for the pieces, along the last axis, as sets."""
    padded = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 64), np.bool_)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


def _by_rotation(flags: NDArray[np.bool_]) -> Words:
    """Flags for the placements, along the last axis, as [..., word × 4 + rotation]."""
    words = np.stack([_words(flags[..., rotation::4]) for rotation in range(4)], axis=-1)
    return words.reshape(*flags.shape[:-1], -1)
