"""Compiles a problem and an order of its cells into the tables that `layout.py` describes."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import OUTSIDE, RIM
from e2exact.mitm.beam.corners import NumberedProblem, compile_corners
from e2exact.mitm.beam.layout import LUCK_SIZE, MOVES_BYTES, STEP, TOTALS_BYTES, BeamTables, Floats
from e2exact.mitm.beam.lookahead import log_pairings
from e2exact.mitm.beam.tuning import BeamTuning
from e2exact.mitm.simd import PLANE_BITS, PLANE_BYTES, Bytes, Records, aligned, round_up

# This limits the look-ahead's table. It also keeps a change of a colour's counts within an int16.
_MOST_PAIRINGS = 2**21
# A vector of four flags or bytes times these is a set of sides, or a word.
_SIDE_BITS = 1 << np.arange(4)
_SIDE_BYTES = 1 << (8 * np.arange(4))
_SETS_OF_SIDES = 16


class Advice(Protocol):
    """A part of the rank that depends on which pieces lie where. Cells are the board's."""

    def around(self, cell: int) -> Collection[int]:
        """Return the cells that a gain in this one depends on."""

    def gain(self, cell: int, placed: Mapping[int, NDArray[np.int64]]) -> NDArray[np.float64]:
        """Return each child's gain, given its placements in this cell and the filled ones near."""


class BeamConfiguration(NamedTuple):
    """The order in which a beam fills the cells, and what it prefers on the way."""

    order: Sequence[int]  # indices into the problem's cells
    favours: NDArray[np.number] | None = None  # [piece]: a reward for using it early
    withheld: Collection[int] = ()  # pieces that are not on offer for the first cells
    withheld_for: int = 0  # how many cells those are
    advice: Advice | None = None


class CompiledBeam:
    """The kernel's `tables`, the row of the `root` state, and the `placements` of the moves."""

    def __init__(
        self, problem: Problem, configuration: BeamConfiguration, tuning: BeamTuning
    ) -> None:
        self._problem, self._configuration, self._tuning = problem, configuration, tuning
        self._order = np.array(configuration.order, np.int64)
        self._planes = round_up(len(problem.pool), PLANE_BITS) // PLANE_BITS
        self.placements = (4 * np.array(problem.pool)[:, None] + np.arange(4)).ravel()
        self._number_colours()
        self._describe_cells()
        frontier = self._assign_slots()
        pairings, counts = self._start_the_look_ahead(frontier)
        self._make_root(counts)

        steps = self._steps()
        corners, pairs, corner_ranges = compile_corners(self._numbered_problem(), tuning)
        filling = steps[1:-1]
        filling["first_corner"] = corner_ranges[:, 0]
        filling["first_touched_corner"] = corner_ranges[:, 1]
        filling["end_corner"] = corner_ranges[:, 2]
        favours = configuration.favours
        if favours is None:
            favours = np.zeros(problem.puzzle.size)
        self.tables = BeamTables(
            steps=steps,
            corners=corners,
            move_sets=self._move_sets(),
            pairs=pairs,
            all_but_one=self._all_but_one(),
            move_colours=self._move_colours,
            count_changes=self._count_changes(),
            favours=favours[list(problem.pool)].astype(np.float32),
            luck=np.zeros(LUCK_SIZE, np.float32),
            pairings=pairings,
            wanted_bits=self._wanted_bits,
            wanted_unit=self._wanted_unit,
            colours=self._colours,
            totals_at=self._totals_at,
            planes=self._planes,
            several_planes=(0,) if self._planes > 1 else (),
            long_counts=(0,) if counts.dtype == np.uint32 else (),
        )

    def _number_colours(self) -> None:
        """Number the colours from 0. The number after the last stands for an unknown colour."""
        problem = self._problem
        sides = problem.puzzle.sides[self.placements]
        palette = np.setdiff1d(np.union1d(sides, problem.fixed), [RIM, NONE])
        self._colours = unknown = max(1, len(palette))
        self._coloured = sides != RIM
        # The rim never meets a colour, so its number does not matter.
        self._move_colours = np.searchsorted(palette, sides).astype(np.uint8)
        frozen_colours = np.searchsorted(palette, problem.fixed)
        self._fixed = np.where(problem.fixed == NONE, unknown, frozen_colours)

    def _describe_cells(self) -> None:
        """Find when each side of each free cell gets its colour, and which moves fit the cell."""
        problem, puzzle, cells = self._problem, self._problem.puzzle, list(self._problem.cells)
        self._step_of = np.argsort(self._order) + 1
        never = len(self._order) + 1
        self._known_since = np.where(problem.links == NONE, never, self._step_of[problem.links])
        self._known_since[problem.fixed != NONE] = 0
        self._inward = puzzle.neighbours[cells] != OUTSIDE

        # Cells with the same rim sides are of one kind.
        rims, self._kinds = np.unique(puzzle.cell_rims[cells], return_inverse=True)
        self._fits = puzzle.placement_rims[self.placements] == rims[:, None]
        rotations = np.repeat([puzzle.distinct_rotations(piece) for piece in problem.pool], 4)
        self._fits &= self.placements % 4 < rotations

    def _assign_slots(self) -> int:
        """Give each seam between free cells a slot, from the step of one cell to that of the other.

        Slot 0 is spare, and takes the colours that nobody reads. Returns how many others there are.
        """
        links, step_of = self._problem.links.tolist(), self._step_of.tolist()
        slots = [[0] * 4 for _ in links]
        released: list[int] = []
        count = 0
        for cell in self._order.tolist():
            seams = [(side, other) for side, other in enumerate(links[cell]) if other != NONE]
            for side, other in seams:
                if step_of[other] < step_of[cell]:
                    released.append(slots[cell][side])
            for side, other in seams:
                if step_of[other] > step_of[cell]:
                    if not released:
                        count += 1
                        released.append(count)
                    slots[cell][side] = slots[other][side ^ 2] = released.pop()
        self._slots = np.array(slots)
        return count

    def _start_the_look_ahead(self, frontier: int) -> tuple[Floats, NDArray[np.unsignedinteger]]:
        """Return the look-ahead's table, and each colour's counts before any cell is filled.

        The table must hold every count that can arise while at most `frontier` seams are open.
        """
        problem, colours = self._problem, self._colours
        # Every fourth move is an unturned piece.
        half_edges = self._move_colours[::4][self._coloured[::4]]
        self._offered = np.bincount(half_edges, minlength=colours)
        wanted = np.bincount(self._fixed.ravel(), minlength=colours + 1)[:colours]
        # A side that faces a frozen empty cell stays wanted.
        loose = self._inward & (problem.links == NONE) & (problem.fixed == NONE)
        most_offered = int(self._offered.max())
        most_wanted = int(wanted.max()) + min(most_offered, frontier + int(loose.sum()))
        self._wanted_bits, self._wanted_unit = most_wanted.bit_length(), 1
        if (max(most_offered + 1, 2**8) << self._wanted_bits) > _MOST_PAIRINGS:
            # Colours this plentiful say little about a board. Their counts still serve the corners.
            self._wanted_bits = self._wanted_unit = 0
            table = np.zeros(most_offered + 1, np.float32)
        else:
            table = log_pairings(most_offered, 2**self._wanted_bits - 1).ravel()
        counts = (self._offered << self._wanted_bits) + wanted * self._wanted_unit
        return table, counts.astype(np.uint16 if len(table) <= 2**16 else np.uint32)

    def _make_root(self, counts: NDArray[np.unsignedinteger]) -> None:
        """Lay out a state's row. From here on, a slot is an offset in it."""
        counts_at = self._planes * PLANE_BYTES
        self._totals_at = counts_at + counts.nbytes
        self._spare_slot = self._totals_at + TOTALS_BYTES
        self._slots += self._spare_slot
        # What follows the free pieces is copied in whole masks, so it is at least one mask long.
        row_bytes = max(round_up(int(self._slots.max()) + 1, 8), counts_at + PLANE_BYTES)
        self.root = np.zeros((1, row_bytes), np.uint8)
        self.root[0, :counts_at] = 255
        self.root[0, counts_at : self._totals_at] = counts.view(np.uint8)

    def _numbered_problem(self) -> NumberedProblem:
        return NumberedProblem(
            order=self._order,
            links=self._problem.links,
            slots=self._slots,
            known_since=self._known_since,
            kinds=self._kinds,
            fits=self._fits,
            move_colours=self._move_colours,
            coloured=self._coloured,
            fixed=self._fixed,
            offered=self._offered,
            planes=self._planes,
        )

    def _all_but_one(self) -> Bytes:
        set_bytes = self._planes * PLANE_BYTES
        strips = np.full((8, 2 * set_bytes), 255, np.uint8)
        strips[:, set_bytes] ^= 1 << np.arange(8, dtype=np.uint8)
        return strips

    def _count_changes(self) -> NDArray[np.int16]:
        """Tabulate how each move changes its colours' counts, for each set of open sides.

        Every half-edge of the piece is one fewer on offer, and one on an open side is one more
        wanted. The kernel looks up each side's effect alone, so a colour that the piece shows twice
        gets both changes at its first side.
        """
        sides, colours = np.arange(4), self._move_colours
        is_open = (np.arange(_SETS_OF_SIDES)[:, None] >> sides) & 1
        by_side = is_open * self._wanted_unit - (1 << self._wanted_bits)
        first_alike = (colours[:, :, None] == colours[:, None, :]).argmax(axis=1)
        # `collects[move, s, t]` says whether side s takes the change of side t.
        collects = (first_alike[:, None, :] == sides[:, None]) & self._coloured[:, None, :]
        # Floats hold these sums exactly, and numpy multiplies them much faster than integers.
        collected = by_side.astype(np.float32) @ collects.reshape(-1, 4).T
        # The last entry is step 0's, which changes nothing.
        changes = np.zeros((_SETS_OF_SIDES + 1, len(colours), 4), np.int16)
        changes[:_SETS_OF_SIDES] = collected.reshape(_SETS_OF_SIDES, -1, 4)
        return changes

    def _move_sets(self) -> Bytes:
        """Pack the sets of moves: by side and colour, by kind, and by kind without the withheld."""
        showing = self._move_colours.T[:, None, :] == np.arange(self._colours + 1)[:, None]
        # Every move matches the unknown colour.
        showing[:, -1] = True
        withheld = np.isin(self.placements // 4, list(self._configuration.withheld))
        flags = np.concatenate([*showing, self._fits, self._fits & ~withheld])
        padding = 4 * PLANE_BITS * self._planes - len(self.placements)
        flags = np.pad(flags, ((0, 0), (0, padding)))
        by_rotation = flags.reshape(len(flags), self._planes, PLANE_BITS, 4).transpose(0, 1, 3, 2)
        return aligned(np.packbits(by_rotation, axis=3, bitorder="little").ravel())

    def _steps(self) -> Records:
        """Describe each cell's step, with one that fills nothing before them and one after."""
        order, tuning = self._order, self._tuning
        changes_bytes = 8 * len(self.placements)
        steps = np.zeros(len(order) + 2, STEP)
        steps["reads"] = steps["writes"] = self._spare_slot
        steps["others"] = self._colours * _SIDE_BYTES.sum()
        steps["count_changes_at"][0] = _SETS_OF_SIDES * changes_bytes

        known_since = self._known_since[order]
        known = known_since < self._step_of[order, None]
        in_slot = known & (known_since > 0)
        is_open = self._inward[order] & ~known
        filling = steps[1:-1]
        filling["reads"] = self._slots[order]
        filling["writes"] = np.where(is_open, self._slots[order], self._spare_slot)
        filling["in_slots"] = 255 * (in_slot @ _SIDE_BYTES)
        filling["known"] = 255 * (known @ _SIDE_BYTES)
        filling["others"] = np.where(in_slot, 0, self._fixed[order]) @ _SIDE_BYTES
        filling["count_changes_at"] = (is_open @ _SIDE_BITS) * changes_bytes
        # These numbers follow the order of the sets in `_move_sets`.
        set_numbers = 4 * (self._colours + 1) + self._kinds[order]
        set_numbers[: self._configuration.withheld_for] += len(self._fits)
        filling["fitting_at"] = set_numbers * self._planes * MOVES_BYTES

        # This is the share of the whole board that is filled, so a last band gets a late weight.
        pieces_left = len(self._problem.pool) - np.arange(len(steps))
        done = 1 - pieces_left / self._problem.puzzle.size
        steps["break_cost"] = tuning.break_cost
        steps["favour"] = tuning.favour * np.maximum(0, 1 - done / tuning.favour_until)
        steps["noise"] = np.where(done < tuning.opening_share, tuning.opening_noise, tuning.noise)
        return steps
