"""Composes blocks of several cells, as published: each is filled exactly, fewest breaks first."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY, Board
from e2exact.board.problem import warm_up_problem
from e2exact.board.puzzle import OUTSIDE
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.mosaic import block_kernel as kernel
from e2exact.builders.mosaic.block_kernel import Boards, Demand, Fillings, Step, Words
from e2exact.builders.mosaic.reserve import withheld_by_block
from e2exact.builders.orders import Block
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam import lookahead


class BlockBeam:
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
        if self._attempt.clock.expired:
            return
        step = self._step(block, withheld)
        chosen = self._best_fillings(step)
        if len(chosen.value):
            kernel.extend(self._pieces, step, self._boards, chosen, self._next)
            self._boards, self._next, self._count = self._next, self._boards, len(chosen.value)
            self._filled[list(block)] = True
        elif len(block) > 1 and not self._attempt.clock.expired:
            self._attempt.counters["blocks_split"] += 1
            for cell in block:
                self.fill((cell,), withheld)

    def best(self) -> Board:
        """The most promising board. Among full boards, that is the one with fewest breaks."""
        row = self._boards.placements[self._boards.value[: self._count].argmax()]
        return Board(
            self._start.puzzle, tuple(np.where(self._filled, self._placement_of[row], EMPTY))
        )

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

    def _best_fillings(self, step: Step) -> Fillings:
        """Each board gives its fillings fewest breaks first, and a worse board starts later."""
        attempt, clock, tuning = self._attempt, self._attempt.clock, self._attempt.tuning
        width, cost = attempt.size, tuning.break_cost
        values = self._boards.value[: self._count]
        values -= values.max()
        behind = (-values / cost).astype(np.int64)
        each = max(tuning.fillings_each, 4 * width // self._count)
        rows = 2 * width + each
        placements = np.empty((rows, len(step.cells)), np.uint16)
        found = Fillings(placements, np.empty(rows, np.int32), np.empty(rows, np.float32))
        count, least, best_gain = 0, -math.inf, -math.inf
        last_node = clock.nodes + tuning.block_nodes
        last_node += tuning.nodes_per_cell_and_board * len(step.cells) * width
        most_breaks = int((step.across >= 0).sum())
        for turn in range(int(behind.max()) + most_breaks + 1):
            breaks = turn - behind
            hopeful = values - cost * breaks + best_gain >= least if count else True
            parents = np.flatnonzero((breaks >= 0) & (breaks <= most_breaks) & hopeful)
            while len(parents) and clock.nodes < last_node and not clock.expired:
                demand = Demand(
                    parents,
                    breaks[parents],
                    each,
                    cost,
                    least,
                    min(last_node - clock.nodes, clock.nodes_left),
                )
                count, done, nodes, gain = kernel.fill_block(
                    self._pieces, step, self._boards, demand, found, count, clock.flag
                )
                clock.spend(nodes)
                parents, best_gain = parents[done:], max(best_gain, gain)
                if count > width:
                    ranks = found.value[:count] + tuning.jitter * attempt.rng.random(
                        count, np.float32
                    )
                    least = float(np.partition(ranks, -width)[-width])
                    kept = np.flatnonzero(ranks >= least)[:width]
                    for column in found:
                        column[:width] = column[kept]
                    count = width
                    parents = parents[values[parents] - cost * breaks[parents] + best_gain >= least]
            if count and best_gain - cost * turn < least:
                break
        return Fillings._make(column[:count] for column in found)


def block_builder(
    start: Board, blocks: Sequence[Block], reserve: float, tuning: BuilderTuning
) -> Builder:
    """An attempt's size is its beam's width."""

    def compose(attempt: Attempt) -> None:
        beam = BlockBeam(start, attempt)
        withheld = withheld_by_block(start, blocks, reserve, attempt)
        for done, (block, pieces) in enumerate(zip(blocks, withheld, strict=True)):
            attempt.width, attempt.fraction = attempt.size, done / len(blocks)
            beam.fill(block, pieces)
        attempt.board = beam.best()

    puzzle = start.puzzle
    # Two boards, two rows of fillings, and the ranks.
    row_bytes = 5 * puzzle.size + 16 * int(puzzle.sides.max()) + 128
    return Builder(
        name="mosaic",
        prepare=_compile,
        run=compose,
        smallest=tuning.narrowest,
        largest=tuning.widest,
        share=0.9,
        bytes_per_size=row_bytes,
    )


def _compile() -> None:
    BlockBeam(warm_up_problem().board, Attempt()).fill((0, 1))


def _words(flags: NDArray[np.bool_]) -> Words:
    """Flags for the pieces, along the last axis, as sets."""
    padded = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 64), np.bool_)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


def _by_rotation(flags: NDArray[np.bool_]) -> Words:
    """Flags for the placements, along the last axis, as [..., word × 4 + rotation]."""
    words = np.stack([_words(flags[..., rotation::4]) for rotation in range(4)], axis=-1)
    return words.reshape(*flags.shape[:-1], -1)
