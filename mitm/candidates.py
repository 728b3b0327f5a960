"""A problem's pool as bitmasks: one bit for each way in which a piece can fit a cell.

Cells with the same rim sides are of one *kind*. A frame piece fits a cell in one rotation only, so
it has one bit, whose rotation depends on the kind. Identical pieces get neighbouring bits, and
only the first unused copy is on offer: exchanging copies changes no seam, so no optimum is lost.

A cell that a pin or ban names is a kind of its own, and a piece that one names has no copies.

Using a piece *toggles* bits in the mask of offers: its own go off, and those of its next copy come
on. A piece has at most four bits, so all these lie within two neighbouring bytes.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.colours import seam_colours
from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import RIM, Ints, Piece, Puzzle, canonical
from e2exact.mitm.simd import PLANE_BITS, PLANE_BYTES, Bytes, aligned, pack_planes, round_up

# A cell has four sides, so frozen neighbours cost a placement from zero to four breaks.
FROZEN_LEVELS = 5


class CandidateMasks(NamedTuple):
    """The part of the candidates that kernels read."""

    colour_words: NDArray[np.uint32]  # [kind, bit]: the four colours, a byte each, north lowest
    toggles: Bytes  # see `_lay_out_toggles`
    toggle_at: NDArray[np.uint32]  # [bit]: the offset in `toggles` of the mask that using it flips
    # Mask 0 has every placement. The others have those that show one colour on one side.
    shows: Bytes  # [plane, 1 + (kind, side, colour), byte]


class _Toggle(NamedTuple):
    """The offers that change when a bit is used."""

    byte: int  # the offset in a mask of the first of two bytes
    pattern: int  # the bits that change in those two bytes


class Candidates:
    """Everything about a problem that does not depend on the order of its cells.

    Colours are numbered afresh here, and `numbers[colour]` is the number of a puzzle's colour.
    """

    kinds: NDArray[np.intp]  # [free cell]
    planes: int
    placements: Ints  # [kind, bit]: the placement that the bit stands for there, or NONE
    fits: NDArray[np.bool_]  # [kind, bit]: whether there is such a placement
    pieces: Ints  # [bit]
    multiplicities: list[int]  # [bit]: the numbered placements that it stands for when it is used
    offered: Bytes  # the mask of the bits that are on offer before any cell is filled
    plane_ranges: NDArray[np.intp]  # [kind]: the start and stop of the planes with its placements
    colour_count: int
    numbers: Bytes
    colours: Bytes  # [kind, bit, side]
    fixed: NDArray[np.int64]  # [free cell, side]: the colour of a frozen neighbour, or NONE
    lowest: NDArray[np.int64]  # [kind, side]: the lowest colour that it can show
    highest: NDArray[np.int64]  # [kind, side]
    masks: CandidateMasks
    # Mask 0 is empty. Mask `first_frozen_mask[cell] + n` has the placements that fit the cell and
    # break at most n of its seams with frozen pieces.
    frozen_masks: Bytes  # [plane, mask, byte]
    first_frozen_mask: NDArray[np.intp]  # [free cell]

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.size = len(problem.cells)
        cells = np.array(problem.cells, np.int64)
        rims = problem.puzzle.cell_rims[cells]
        # The rim sides take four bits, and a cell that a rule names adds its own number above them.
        is_named = np.isin(cells, list(problem.constraints.cells))
        labels = rims + np.where(is_named, 16 * (cells + 1), 0)
        _, examples, self.kinds = np.unique(labels, return_index=True, return_inverse=True)

        toggles = self._assign_bits(rims[examples].tolist())
        for placements, cell in zip(self.placements, cells[examples].tolist(), strict=True):
            placements[~problem.constraints.allow(cell, placements)] = NONE
        self.fits = self.placements != NONE
        used_planes = self.fits.reshape(len(self.fits), self.planes, PLANE_BITS).any(axis=2)
        first_planes = used_planes.argmax(axis=1)
        end_planes = self.planes - used_planes[:, ::-1].argmax(axis=1)
        self.plane_ranges = np.column_stack([first_planes, end_planes])

        self._number_colours()
        self._build_candidate_masks(toggles)
        self._build_frozen_masks()

    def _assign_bits(self, rims_of_kinds: list[int]) -> list[_Toggle]:
        """Give each piece its bits, and return what using each bit toggles."""
        puzzle = self.problem.puzzle
        placements: list[list[int]] = [[] for _ in rims_of_kinds]
        toggles: list[_Toggle] = []
        offered: list[bool] = []
        self.multiplicities = []
        for copies in _groups_of_copies(self.problem):
            rotations = puzzle.distinct_rotations(copies[0])
            for index, piece in enumerate(copies):
                ways = _ways_to_fit(puzzle, range(4 * piece, 4 * piece + rotations), rims_of_kinds)
                bit_count = max(map(len, ways))
                for of_kind, fitting in zip(placements, ways, strict=True):
                    of_kind += fitting or [NONE] * bit_count
                copies_left = len(copies) - index
                toggled_count = 2 * bit_count if copies_left > 1 else bit_count
                byte, first_bit = divmod(len(toggles), 8)
                pattern = ((1 << toggled_count) - 1) << first_bit
                toggles += [_Toggle(byte, pattern)] * bit_count
                offered += [index == 0] * bit_count
                # Any copy that is left could stand here, in any of its rotations that look alike.
                self.multiplicities += [copies_left * 4 // rotations] * bit_count

        all_bits = round_up(max(1, len(toggles)), PLANE_BITS)
        padding = all_bits - len(toggles)
        self.planes = all_bits // PLANE_BITS
        self.placements = np.array([of_kind + [NONE] * padding for of_kind in placements], np.int32)
        self.pieces = self.placements.max(axis=0) // 4
        self.offered = np.packbits(offered + [False] * padding, bitorder="little")
        return toggles + [_Toggle(0, 0)] * padding

    def _number_colours(self) -> None:
        """Number the frame's colours last, so that each seam's colours form a short range."""
        problem, sides = self.problem, self.problem.puzzle.sides
        pool = sides[[4 * piece for piece in problem.pool]]
        frame, inner = map(set, seam_colours(pool))
        present = (frame | inner | set(problem.fixed.ravel().tolist())) - {RIM, NONE}
        frame_only, inner_only = frame - inner - {RIM}, inner - frame - {RIM}
        ranked = sorted(inner_only) + sorted(present - inner_only - frame_only) + sorted(frame_only)
        self.colour_count = max(1, len(ranked))
        # The rim never meets a colour, so its number does not matter.
        self.numbers = np.zeros(int(sides.max()) + 1, np.uint8)
        self.numbers[ranked] = np.arange(len(ranked))
        fits = self.fits[:, :, None]
        self.colours = np.where(fits, self.numbers[sides[self.placements]], 0)
        self.fixed = np.where(problem.fixed == NONE, NONE, self.numbers[problem.fixed].astype(int))
        self.lowest = np.where(fits, self.colours, 255).min(axis=1).astype(int)
        self.highest = self.colours.max(axis=1).astype(int)

    def _build_candidate_masks(self, toggles: list[_Toggle]) -> None:
        palette = np.arange(self.colour_count, dtype=np.uint8)[:, None]
        # This is indexed by kind, side, colour and bit.
        showing = self.colours.transpose(0, 2, 1)[:, :, None] == palette
        by_colour = pack_planes(showing.reshape(-1, showing.shape[-1]))
        everyone = np.full((self.planes, 1, PLANE_BYTES), 255, np.uint8)
        shows = aligned(np.concatenate([everyone, by_colour], axis=1))
        words = np.ascontiguousarray(self.colours).view(np.uint32)[:, :, 0]
        self.masks = CandidateMasks(np.ascontiguousarray(words), *_lay_out_toggles(toggles), shows)

    def _build_frozen_masks(self) -> None:
        """Cells of one kind with the same frozen neighbours share their masks."""
        surroundings = np.column_stack([self.kinds, self.fixed])
        _, examples, groups = np.unique(
            surroundings, axis=0, return_index=True, return_inverse=True
        )
        levels = np.arange(FROZEN_LEVELS)[:, None]
        masks = [
            pack_planes((self._frozen_breaks(cell) <= levels) & self.fits[self.kinds[cell]])
            for cell in examples
        ]
        nobody = np.zeros((self.planes, 1, PLANE_BYTES), np.uint8)
        self.frozen_masks = aligned(np.concatenate([nobody, *masks], axis=1))
        self.first_frozen_mask = 1 + FROZEN_LEVELS * groups.ravel()

    def _frozen_breaks(self, cell: int) -> NDArray[np.int16]:
        """Count, for each bit, the breaks between this free cell and frozen pieces."""
        breaks = np.zeros(self.fits.shape[1], np.int16)
        for side, colour in enumerate(self.fixed[cell].tolist()):
            if colour != NONE:
                breaks += self.colours[self.kinds[cell], :, side] != colour
        return breaks

    def filling(self, order: Ints, bits: NDArray[np.integer]) -> Ints:
        """Return the filling that puts `bits[depth]` in the free cell `order[depth]`.

        If `bits` is a matrix, the result has a filling for each of its rows.
        """
        filling = np.empty(bits.shape, np.int32)
        filling[..., order] = self.placements[self.kinds[order], bits]
        return filling


def _groups_of_copies(problem: Problem) -> list[list[int]]:
    """Group the identical pieces of the pool. A piece that a rule names is a group of its own."""
    groups: dict[tuple[Piece, int], list[int]] = defaultdict(list)
    for piece in problem.pool:
        name = piece if piece in problem.constraints.pieces else NONE
        groups[canonical(problem.puzzle.pieces[piece]), name].append(piece)
    return [groups[key] for key in sorted(groups)]


def _ways_to_fit(puzzle: Puzzle, placements: range, rims_of_kinds: list[int]) -> list[list[int]]:
    """List, for each kind of cell, those of a piece's placements that fit it.

    They are sorted by their colours, so that the piece's copies have them in the same order.
    """
    own = slice(placements.start, placements.stop)
    colours, rims = puzzle.sides[own].tolist(), puzzle.placement_rims[own].tolist()
    ranked = sorted(zip(colours, placements, rims, strict=True))
    return [[way for _, way, rim in ranked if rim == wanted] for wanted in rims_of_kinds]


def _lay_out_toggles(toggles: list[_Toggle]) -> tuple[Bytes, NDArray[np.uint32]]:
    """Return `CandidateMasks.toggles` and `toggle_at`.

    A whole mask for each bit would not fit the processor's cache. So each distinct pattern is
    stored once, with a mask's length of zeros on both sides. A mask that is read from n bytes
    before the pattern then has the pattern at its byte n.
    """
    byte_offsets, patterns = np.array(toggles).T
    distinct, pattern_numbers = np.unique(patterns, return_inverse=True)
    strips = np.zeros((len(distinct) + 2, len(toggles) // 16 + 1), "<u2")
    strips[1:-1, 0] = distinct
    pattern_at = (1 + pattern_numbers) * strips.strides[0]
    return strips.view(np.uint8).ravel(), (pattern_at - byte_offsets).astype(np.uint32)
