"""Compiles a problem and an order of its cells into the kernel's tables."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import OUTSIDE, RIM
from e2exact.mitm.beam import kernel
from e2exact.mitm.beam.corners import Layout, compile_corners
from e2exact.mitm.beam.kernel import BeamTables, Floats
from e2exact.mitm.beam.lookahead import log_pairings
from e2exact.mitm.beam.tuning import BeamTuning
from e2exact.mitm.simd import PLANE_BITS, PLANE_BYTES, Bytes, aligned

_MOST_PLACES = 2**21  # in the look-ahead's table. It also keeps a colour's shift within an int16.


class Advice(Protocol):
    """A part of the rank that depends on which pieces lie where. Cells are the board's."""

    def around(self, cell: int) -> Collection[int]:
        """The cells that a gain in this one depends on."""

    def gain(self, cell: int, placed: Mapping[int, NDArray[np.int64]]) -> NDArray[np.float64]:
        """For each child, given its placements in this cell and the filled ones around it."""


class BeamConfiguration(NamedTuple):
    """What a beam follows. `order` has indices into the problem's cells.

    `favours[piece]` rewards using that piece early. The `withheld` pieces are not on offer for the
    first `withheld_for` cells.
    """

    order: Sequence[int]
    favours: NDArray[np.number] | None = None
    withheld: Collection[int] = ()
    withheld_for: int = 0
    advice: Advice | None = None


class Compiled:
    """The `tables`, and the `root` state. `placements[move]` is what a move stands for."""

    def __init__(
        self, problem: Problem, configuration: BeamConfiguration, tuning: BeamTuning
    ) -> None:
        self._problem, self._configuration, self._tuning = problem, configuration, tuning
        puzzle, self._order = problem.puzzle, np.array(configuration.order, np.int64)
        self._planes = -(-len(problem.pool) // PLANE_BITS)
        self.placements = (4 * np.array(problem.pool)[:, None] + np.arange(4)).ravel()
        sides = puzzle.sides[self.placements]
        self._coloured = sides != RIM
        palette = np.setdiff1d(np.union1d(sides, problem.fixed), [RIM, NONE])
        self._unknown = max(1, len(palette))
        # The rim never meets a colour, so its number does not matter.
        self._looks = np.searchsorted(palette, sides).astype(np.uint8)
        self._fixed = np.where(
            problem.fixed == NONE, self._unknown, np.searchsorted(palette, problem.fixed)
        )
        # The step at which each side of each free cell gets its colour: 0 if it has one, or never.
        self._step_of = np.argsort(self._order) + 1
        never = len(self._order) + 1
        self._known_at = np.where(problem.links == NONE, never, self._step_of[problem.links])
        self._known_at[problem.fixed != NONE] = 0
        self._rims, self._kinds = np.unique(
            puzzle.cell_rims[list(problem.cells)], return_inverse=True
        )
        distinct = np.repeat([puzzle.distinct_rotations(piece) for piece in problem.pool], 4)
        self._fits = puzzle.placement_rims[self.placements] == self._rims[:, None]
        self._fits &= self.placements % 4 < distinct

        pairings, places = self._start_the_look_ahead(self._assign_slots())
        self._make_root(places)
        steps = self._steps()
        layout = Layout(
            self._order,
            problem.links,
            self._slots,
            self._known_at,
            self._kinds,
            self._fits,
            self._looks,
            self._coloured,
            self._fixed,
            self._offered,
            self._planes,
        )
        corners, pairs, steps["corners"][1:-1] = compile_corners(layout, tuning)
        singles = np.full((8, 2 * self._planes * PLANE_BYTES), 255, np.uint8)
        singles[:, self._planes * PLANE_BYTES] ^= 1 << np.arange(8, dtype=np.uint8)
        favours = np.zeros(puzzle.size) if configuration.favours is None else configuration.favours
        self.tables = BeamTables(
            steps,
            corners,
            self._masks(),
            pairs,
            singles,
            self._looks,
            self._shifts(),
            favours[list(problem.pool)].astype(np.float32),
            np.zeros(kernel.LUCK_SIZE, np.float32),
            pairings,
            self._wanted_bits,
            self._wanted_unit,
            self._unknown,
            self._totals,
            self._planes,
            (0,) * (self._planes > 1),
            (0,) * (places.itemsize > 2),
        )

    def _assign_slots(self) -> int:
        """A seam between free cells holds a slot from the step of one cell to that of the other.

        Slot 0 takes the colours that nobody reads. Returns how many others there are.
        """
        links, step_of = self._problem.links.tolist(), self._step_of.tolist()
        slots, unused, end = [[0] * 4 for _ in links], [], 1
        for cell in self._order.tolist():
            around = [(side, far) for side, far in enumerate(links[cell]) if far != NONE]
            unused += [slots[cell][side] for side, far in around if step_of[far] < step_of[cell]]
            for side, far in around:
                if step_of[far] > step_of[cell]:
                    slot, end = (unused.pop(), end) if unused else (end, end + 1)
                    slots[cell][side] = slots[far][side ^ 2] = slot
        self._slots = np.array(slots)
        return end - 1

    def _start_the_look_ahead(self, frontier: int) -> tuple[Floats, NDArray[np.unsignedinteger]]:
        """Its table, and each colour's place there."""
        problem, colours = self._problem, self._unknown
        self._offered = np.bincount(self._looks[::4][self._coloured[::4]], minlength=colours)
        wanted = np.bincount(self._fixed.ravel(), minlength=colours + 1)[:colours]
        # A side that faces a frozen empty cell stays wanted.
        self._inward = problem.puzzle.neighbours[list(problem.cells)] != OUTSIDE
        loose = self._inward & (problem.links == NONE) & (problem.fixed == NONE)
        most_offered = int(self._offered.max())
        most_wanted = int(wanted.max()) + min(most_offered, frontier + int(loose.sum()))
        self._wanted_bits, self._wanted_unit = most_wanted.bit_length(), 1
        if max(most_offered + 1, 2**8) << self._wanted_bits > _MOST_PLACES:
            # Colours this plentiful say little about a board. Their counts still serve the corners.
            self._wanted_bits = self._wanted_unit = 0
            table = np.zeros(most_offered + 1, np.float32)
        else:
            table = log_pairings(most_offered, 2**self._wanted_bits - 1).ravel()
        places = (self._offered << self._wanted_bits) + wanted * self._wanted_unit
        return table, places.astype(np.uint16 if len(table) <= 2**16 else np.uint32)

    def _make_root(self, places: NDArray[np.unsignedinteger]) -> None:
        """Lay out a state. From here on, a slot is an offset in it."""
        counts = self._planes * PLANE_BYTES
        self._totals = counts + places.nbytes
        self._spare_slot = self._totals + kernel.TOTALS_BYTES
        self._slots += self._spare_slot
        end = int(self._slots.max()) + 1
        # A state is copied in whole masks, and its unused pieces apart from the rest.
        self.root = np.zeros((1, max(end + -end % 8, counts + PLANE_BYTES)), np.uint8)
        self.root[0, :counts], self.root[0, counts : self._totals] = 255, places.view(np.uint8)

    def _shifts(self) -> NDArray[np.int16]:
        """A colour that a piece shows twice gets both shifts at its first side."""
        is_open = np.arange(16)[:, None] >> np.arange(4) & 1
        by_side = is_open * self._wanted_unit - (1 << self._wanted_bits)
        same = self._looks[:, :, None] == self._looks[:, None, :]
        gathers = (same.argmax(axis=1)[:, None, :] == np.arange(4)[:, None]) & self._coloured[
            :, None
        ]
        shifts = np.zeros((17, len(self._looks), 4), np.int16)  # the last is step 0's
        shifts[:16] = (by_side.astype(np.float32) @ gathers.reshape(-1, 4).T).reshape(16, -1, 4)
        return shifts

    def _masks(self) -> Bytes:
        showing = self._looks.T[:, None, :] == np.arange(self._unknown + 1)[:, None]
        showing[:, -1] = True
        early = self._fits & ~np.isin(self.placements // 4, list(self._configuration.withheld))
        flags = np.concatenate([*showing, self._fits, early])
        flags = np.pad(flags, ((0, 0), (0, 4 * PLANE_BITS * self._planes - flags.shape[1])))
        by_rotation = flags.reshape(len(flags), self._planes, PLANE_BITS, 4).transpose(0, 1, 3, 2)
        return aligned(np.packbits(by_rotation, axis=3, bitorder="little").ravel())

    def _steps(self) -> NDArray[np.void]:
        order, tuning = self._order, self._tuning
        steps = np.zeros(len(order) + 2, kernel.STEP)
        steps["reads"] = steps["writes"] = self._spare_slot
        steps["others"] = self._unknown * 0x01010101
        shifts_bytes, words = 8 * len(self._looks), 1 << 8 * np.arange(4)
        steps["shifts"][0] = 16 * shifts_bytes
        known_at, real = self._known_at[order], steps[1:-1]
        known = known_at < self._step_of[order, None]
        in_slot, is_open = known & (known_at > 0), self._inward[order] & ~known
        real["reads"] = self._slots[order]
        real["writes"] = np.where(is_open, self._slots[order], self._spare_slot)
        real["in_slots"], real["known"] = 255 * in_slot @ words, 255 * known @ words
        real["others"] = (self._fixed[order] * ~in_slot) @ words
        early = np.arange(len(order)) < self._configuration.withheld_for
        kinds = 4 * (self._unknown + 1) + self._kinds[order] + len(self._rims) * early
        real["fitting"] = kinds * self._planes * kernel.MOVES_BYTES
        real["shifts"] = is_open @ (1 << np.arange(4)) * shifts_bytes
        # A band at the end of a board is at the end of the fading too.
        done = 1 - (len(self._problem.pool) - np.arange(len(steps))) / self._problem.puzzle.size
        steps["break_cost"] = tuning.break_cost
        steps["favour"] = tuning.favour * np.maximum(0, 1 - done / tuning.favour_until)
        steps["noise"] = np.where(done < tuning.opening_share, tuning.opening_noise, tuning.noise)
        return steps
