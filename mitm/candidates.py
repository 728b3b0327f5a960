"""A problem's pool as bitmasks: one bit for each way in which a piece can fit a cell.

Cells with the same rim sides are of one *kind*. A frame piece fits a cell in one rotation only, so
it has one bit, whose rotation depends on the kind. Identical pieces get neighbouring bits, and
only the first unused copy is on offer: exchanging copies changes no seam, so no optimum is lost.

A cell that a pin or ban names is a kind of its own, and a piece that one names has no copies.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.colours import seam_colours
from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import RIM, Ints, Piece, Puzzle, canonical
from e2exact.mitm.simd import PLANE_BITS, PLANE_BYTES, Bytes, aligned, pack_planes

# A cell has four sides, so frozen neighbours cost a placement at most four breaks.
FROZEN_LEVELS = 5


class CandidateMasks(NamedTuple):
    """The part of the candidates that kernels read."""

    looks: NDArray[np.uint32]  # [kind, bit]: the four colours, a byte each, north lowest
    flips: Bytes  # zeros, with each pattern of offers that using a bit can toggle
    flip_at: NDArray[np.uint32]  # [bit]: where in `flips` to lay a node's first byte
    shows: Bytes  # [plane, 1 + (kind, side, colour)]: who shows that colour; row 0 is everyone


class Candidates:
    """Everything about a problem that does not depend on the order of its cells."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.size = len(problem.cells)
        rims = problem.puzzle.cell_rims[list(problem.cells)]
        cells = np.array(problem.cells, np.int64)
        keys = rims + 16 * (cells + 1) * np.isin(cells, list(problem.constraints.cells))
        _, examples, self.kinds = np.unique(keys, return_index=True, return_inverse=True)
        self._assign_bits(rims[examples].tolist())
        for row, cell in zip(self.placements, cells[examples].tolist(), strict=True):
            row[~problem.constraints.allow(cell, row)] = NONE
        self.fits = self.placements != NONE
        used = self.fits.reshape(len(self.fits), self.planes, -1).any(axis=2)
        # For each kind, the first plane that holds its placements, and the one past the last.
        self.plane_ranges = np.column_stack([used.argmax(1), self.planes - used[:, ::-1].argmax(1)])
        self._number_colours()
        self._build_masks()

    def _assign_bits(self, patterns: list[int]) -> None:
        puzzle = self.problem.puzzle
        twins: dict[tuple[Piece, int], list[int]] = defaultdict(list)
        for piece in self.problem.pool:
            apart = piece if piece in self.problem.constraints.pieces else NONE
            twins[canonical(puzzle.pieces[piece]), apart].append(piece)
        placements: list[list[int]] = [[] for _ in patterns]
        flips: list[tuple[int, int]] = []
        offered: list[bool] = []
        # How many numbered placements a bit stands for, given the copies used before it.
        self.multiplicities: list[int] = []
        for shape in sorted(twins):
            copies = twins[shape]
            rotations = puzzle.distinct_rotations(copies[0])
            for index, piece in enumerate(copies):
                ways = _ways_to_fit(puzzle, range(4 * piece, 4 * piece + rotations), patterns)
                first, width = len(flips), max(map(len, ways))
                for column, fitting in zip(placements, ways, strict=True):
                    column += fitting or [NONE] * width
                toggled = width if piece == copies[-1] else 2 * width
                flips += [(first // 8, (1 << toggled) - 1 << first % 8)] * width
                offered += [index == 0] * width
                self.multiplicities += [(len(copies) - index) * 4 // rotations] * width
        self.planes = len(flips) // PLANE_BITS + bool(len(flips) % PLANE_BITS or not flips)
        padding = self.planes * PLANE_BITS - len(flips)
        self.placements: Ints = np.array([row + [NONE] * padding for row in placements], np.int32)
        self.pieces: Ints = self.placements.max(axis=0) // 4  # of each bit
        self.offered = np.packbits(offered + [False] * padding, bitorder="little")
        self._flips = _lay_out(flips + [(0, 0)] * padding)

    def _number_colours(self) -> None:
        """Number the frame's colours last, so that each seam's colours form a short range."""
        problem, sides = self.problem, self.problem.puzzle.sides
        pool = sides[[4 * piece for piece in problem.pool]]
        frame, inner = map(set, seam_colours(pool))
        present = (frame | inner | set(problem.fixed.ravel().tolist())) - {RIM, NONE}
        ranked = sorted(present, key=lambda c: ((c in frame) - (c in inner), c))
        self.colour_count = max(1, len(ranked))
        # The rim never meets a colour, so its number does not matter.
        self.numbers = np.zeros(int(sides.max()) + 1, np.uint8)
        self.numbers[ranked] = np.arange(len(ranked))
        self.colours: Bytes = self.numbers[sides[self.placements]] * self.fits[:, :, None]
        self.fixed = np.where(problem.fixed == NONE, NONE, self.numbers[problem.fixed].astype(int))
        self.lowest = np.where(self.fits[:, :, None], self.colours, 255).min(axis=1).astype(int)
        self.highest = self.colours.max(axis=1).astype(int)

    def _build_masks(self) -> None:
        palette = np.arange(self.colour_count, dtype=np.uint8)[:, None]
        everyone = np.full((self.planes, 1, PLANE_BYTES), 255, np.uint8)
        showing = self.colours.transpose(0, 2, 1)[:, :, None] == palette
        shows = pack_planes(showing.reshape(-1, showing.shape[-1]))
        looks = np.ascontiguousarray(self.colours).view(np.uint32)[:, :, 0]
        self.masks = CandidateMasks(
            np.ascontiguousarray(looks),
            *self._flips,
            aligned(np.concatenate([everyone, shows], axis=1)),
        )
        # Row 0 is empty. Row `frozen_rows[cell] + n` holds the placements that fit the cell and
        # break at most n of its seams with frozen pieces.
        surroundings = np.column_stack([self.kinds, self.fixed])
        _, examples, groups = np.unique(
            surroundings, axis=0, return_index=True, return_inverse=True
        )
        levels = np.arange(FROZEN_LEVELS)[:, None]
        masks = [
            pack_planes((self._frozen_breaks(cell) <= levels) & self.fits[self.kinds[cell]])
            for cell in examples
        ]
        self.frozen_masks = aligned(np.concatenate([0 * everyone, *masks], axis=1))
        self.frozen_rows = 1 + FROZEN_LEVELS * groups.ravel()

    def _frozen_breaks(self, cell: int) -> NDArray[np.int16]:
        """For each bit, the breaks between this free cell and frozen pieces."""
        breaks = np.zeros(self.fits.shape[1], np.int16)
        for side, colour in enumerate(self.fixed[cell].tolist()):
            if colour != NONE:
                breaks += self.colours[self.kinds[cell], :, side] != colour
        return breaks

    def filling(self, order: Ints, bits: NDArray[np.integer]) -> Ints:
        """The filling that puts `bits[depth]` in the free cell `order[depth]`; or one a row."""
        filling = np.empty(bits.shape, np.int32)
        filling[..., order] = self.placements[self.kinds[order], bits]
        return filling


def _lay_out(flips: list[tuple[int, int]]) -> tuple[Bytes, NDArray[np.uint32]]:
    """`CandidateMasks.flips` and `flip_at`, from the byte and the offers of each bit."""
    offsets, toggles = np.array(flips).T
    patterns, which = np.unique(toggles, return_inverse=True)
    laid = np.zeros((len(patterns) + 2, len(flips) // 16 + 1), "<u2")
    laid[1:-1, 0] = patterns
    return laid.view(np.uint8).ravel(), ((1 + which) * laid.strides[0] - offsets).astype(np.uint32)


def _ways_to_fit(puzzle: Puzzle, placements: range, patterns: list[int]) -> list[list[int]]:
    """For each kind of cell, these placements of a piece, in an order that its copies share."""
    own = slice(placements.start, placements.stop)
    looks, rims = puzzle.sides[own].tolist(), puzzle.placement_rims[own].tolist()
    ranked = sorted(zip(looks, placements, rims, strict=True))
    return [[p for _, p, rim in ranked if rim == wanted] for wanted in patterns]
