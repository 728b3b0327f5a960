"""A beam whose steps are blocks of several cells, each filled exactly, as MOSAIC was published.

A block has far too many fillings to list, and the beam wants only the best. So the fillings are
asked for in *rounds*. In round r the best board gives those with r breaks. A board whose value is
behind by k breaks' worth starts k rounds later, so the fillings of a round are about equally good.
The rounds end when not even the best look-ahead seen could pay for another break.
"""

import math
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY, Board
from e2exact.board.problem import warm_up_problem
from e2exact.board.puzzle import OUTSIDE
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.mosaic import block_kernel as kernel
from e2exact.builders.mosaic.block_kernel import (
    BlockCells,
    Boards,
    FillingRequest,
    Fillings,
    Words,
)
from e2exact.builders.mosaic.reserve import withheld_by_block
from e2exact.builders.orders import Block
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam import lookahead

# A cell's or a placement's rim sides are four bits.
_RIM_PATTERNS = 16


class BlockBeam:
    """Keeps as many of the most promising boards as the attempt's size. Its seed breaks ties."""

    def __init__(self, start: Board, attempt: Attempt) -> None:
        self._start, self._attempt = start, attempt
        self._filled = start.filled.copy()
        # The kernel tries low bits first, so the pieces are shuffled. These two arrays turn its
        # numbers of pieces and placements back into the puzzle's.
        self._piece_of = attempt.rng.permutation(start.puzzle.size)
        self._placement_of = (4 * self._piece_of[:, None] + np.arange(4)).ravel()
        half_edges = lookahead.count_half_edges(start)
        self._pieces = self._kernel_pieces(half_edges)
        self._by_rim = self._placements_by_rim()

        root = Boards(
            placements=np.argsort(self._placement_of)[list(start.placements)].astype(np.uint16),
            free=_piece_sets(np.isin(self._piece_of, start.unplaced_pieces)),
            half_edges=half_edges,
            value=np.zeros((), np.float32),
        )
        # Each step writes the new boards into the spare rows, and then the two are exchanged.
        self._boards, self._spare = _repeated(root, attempt.size), _repeated(root, attempt.size)
        self._count = 1

    def _kernel_pieces(self, half_edges: NDArray[np.int32]) -> kernel.Pieces:
        sides = self._start.puzzle.sides[self._placement_of]
        colours_and_unknown = np.arange(len(half_edges) + 1)
        # This is indexed by [side, colour, placement].
        showing = sides.T[:, None, :] == colours_and_unknown[:, None]
        showing[:, -1] = True
        table = lookahead.log_pairings(int(half_edges.max()))
        return kernel.Pieces(sides.astype(np.uint8), _placement_sets(showing), table)

    def _placements_by_rim(self) -> Words:
        """For each pattern of rim sides, return the set of distinct placements that have it."""
        puzzle = self._start.puzzle
        turns = np.repeat([puzzle.distinct_rotations(piece) for piece in self._piece_of], 4)
        is_distinct = self._placement_of % 4 < turns
        has_pattern = puzzle.placement_rims[self._placement_of] == np.arange(_RIM_PATTERNS)[:, None]
        return _placement_sets(has_pattern & is_distinct)

    def fill(self, block: Block, withheld: Collection[int] = ()) -> None:
        """Extend the boards by their best fillings of `block`, without the `withheld` pieces.

        If no filling is found within the cap on nodes, the block is filled cell by cell.
        """
        if self._attempt.clock.expired:
            return
        cells = self._block_cells(block, withheld)
        chosen = self._best_fillings(cells)
        if len(chosen.value):
            kernel.extend(self._pieces, cells, self._boards, chosen, self._spare)
            self._boards, self._spare = self._spare, self._boards
            self._count = len(chosen.value)
            self._filled[list(block)] = True
        elif len(block) > 1 and not self._attempt.clock.expired:
            self._attempt.counters["blocks_split"] += 1
            for cell in block:
                self.fill((cell,), withheld)

    def best(self) -> Board:
        """Return the most promising board. Among full boards, that is one with fewest breaks."""
        row = self._boards.value[: self._count].argmax()
        placements = self._placement_of[self._boards.placements[row]]
        return Board(self._start.puzzle, tuple(np.where(self._filled, placements, EMPTY)))

    def _block_cells(self, block: Block, withheld: Collection[int]) -> BlockCells:
        puzzle = self._start.puzzle
        cells = np.array(block, np.int32)
        neighbours = puzzle.neighbours[cells]
        # The filled cells come before all of the block, and the other empty ones after it.
        turn = np.where(self._filled, -1, len(cells))
        turn[cells] = np.arange(len(cells))
        across = np.where(turn[neighbours] < turn[cells, None], neighbours, kernel.OPEN)
        across[neighbours == OUTSIDE] = kernel.OUTWARD
        fitting = self._by_rim[puzzle.cell_rims[cells]]
        if withheld:
            fitting &= ~_piece_sets(np.isin(self._piece_of, list(withheld))).repeat(4)
        return BlockCells(cells, across, fitting)

    def _best_fillings(self, block: BlockCells) -> Fillings:
        attempt, clock, tuning = self._attempt, self._attempt.clock, self._attempt.tuning
        cost = tuning.break_cost
        values = self._boards.value[: self._count]
        values -= values.max()
        first_round = (-values / cost).astype(np.int64)
        most_breaks = int((block.across >= 0).sum())
        each = max(tuning.fillings_each, 4 * attempt.size // self._count)
        more_nodes = tuning.nodes_per_cell_and_board * len(block.cells) * attempt.size
        last_node = clock.nodes + tuning.block_nodes + more_nodes
        best, best_gain = _BestFillings(attempt, len(block.cells), each), -math.inf

        def hopeful(parents: NDArray[np.int64], breaks: NDArray[np.int64]) -> NDArray[np.int64]:
            """Keep the parents that would make the threshold with the best look-ahead seen."""
            return parents[values[parents] - cost * breaks[parents] + best_gain >= best.threshold]

        for round_number in range(int(first_round.max()) + most_breaks + 1):
            breaks = round_number - first_round
            parents = hopeful(np.flatnonzero((breaks >= 0) & (breaks <= most_breaks)), breaks)
            while len(parents) and clock.nodes < last_node and not clock.expired:
                nodes = min(last_node - clock.nodes, clock.nodes_left)
                request = FillingRequest(
                    parents, breaks[parents], each, cost, best.threshold, nodes
                )
                best.count, done, nodes, gain = kernel.fill_block(
                    self._pieces, block, self._boards, request, best.rows, best.count, clock.flag
                )
                clock.spend(nodes)
                parents, best_gain = parents[done:], max(best_gain, gain)
                if best.count > attempt.size:
                    best.cut_to_width()
                    parents = hopeful(parents, breaks)
            if best_gain - cost * round_number < best.threshold:
                break
        return Fillings._make(column[: best.count] for column in best.rows)


class _BestFillings:
    """The first `count` of the `rows` hold fillings. A new one must be worth the `threshold`."""

    def __init__(self, attempt: Attempt, cells: int, each: int) -> None:
        self._attempt = attempt
        room = 2 * attempt.size + each
        self.rows = Fillings(
            np.empty((room, cells), np.uint16), np.empty(room, np.int32), np.empty(room, np.float32)
        )
        self.count = 0
        self.threshold = -math.inf

    def cut_to_width(self) -> None:
        """Keep as many as the beam is wide, and raise the threshold to the worst of those."""
        attempt, width = self._attempt, self._attempt.size
        noise = attempt.tuning.jitter * attempt.rng.random(self.count, np.float32)
        ranks = self.rows.value[: self.count] + noise
        self.threshold = float(np.partition(ranks, -width)[-width])
        kept = np.flatnonzero(ranks >= self.threshold)[:width]
        for column in self.rows:
            column[:width] = column[kept]
        self.count = width


def block_builder(
    start: Board, blocks: Sequence[Block], reserve: float, tuning: BuilderTuning
) -> Builder:
    """Return the builder whose attempts are block beams, so that their size is a width."""
    puzzle = start.puzzle
    # Each unit of width takes two boards, two rows of fillings, and their ranks.
    bytes_per_width = 5 * puzzle.size + 16 * int(puzzle.sides.max()) + 128
    return Builder(
        name="mosaic",
        prepare=_load_kernels,
        run=partial(_fill_all, start, blocks, reserve),
        smallest=tuning.narrowest,
        largest=tuning.widest,
        share=0.9,
        bytes_per_size=bytes_per_width,
    )


def _fill_all(start: Board, blocks: Sequence[Block], reserve: float, attempt: Attempt) -> None:
    beam = BlockBeam(start, attempt)
    withheld = withheld_by_block(start, blocks, reserve, attempt)
    for done, (block, pieces) in enumerate(zip(blocks, withheld, strict=True)):
        attempt.width, attempt.fraction = attempt.size, done / len(blocks)
        beam.fill(block, pieces)
    attempt.board = beam.best()


def _load_kernels() -> None:
    problem = warm_up_problem()
    BlockBeam(problem.board, Attempt()).fill(problem.cells)


def _repeated(board: Boards, rows: int) -> Boards:
    return Boards._make(np.full((rows, *np.shape(part)), part) for part in board)


def _piece_sets(flags: NDArray[np.bool_]) -> Words:
    """Turn a flag for each piece, along the last axis, into the kernel's words."""
    *outer, pieces = flags.shape
    padded = np.zeros((*outer, 64 * math.ceil(pieces / 64)), np.bool_)
    padded[..., :pieces] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


def _placement_sets(flags: NDArray[np.bool_]) -> Words:
    """Turn a flag for each placement, along the last axis, into the kernel's lanes."""
    by_rotation = [_piece_sets(flags[..., rotation::4]) for rotation in range(4)]
    return np.stack(by_rotation, axis=-1).reshape(*flags.shape[:-1], -1)
