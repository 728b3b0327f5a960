"""Check a saved e2exact result, by a search that shares no code with the one that made it.

    pip install numpy numba
    python e2check.py result.json [--threads N] [--part I/N]

The exit code is 0 if the printed claims hold, 1 if one is false, 2 if the file or the arguments
cannot be read, and 3 after a crash. Whatever the file states and this program does not check is
listed in the output as NOT checked.

The file is meant to be read from top to bottom. Each part begins with its argument.

    1. The problem      What a filling is, and how its breaks are counted.
    2. The options      Which pieces are tried on which cells.
    3. The cycle lemma  Why the search may spread its budget of breaks evenly over the cells.
    4. Early charging   Why it may be stricter still just after the budget has grown.
    5. The tables       How it knows early that a node cannot stay within the budget.
    6. The walk         The depth-first search itself.
    7. The units        How the search is cut up for threads and machines.
    8. The statements   What a file claims, and which searches bear that out.
    9. The program      Arguments, progress and the verdict.

Parts 2 to 7 answer one question: is there a filling with at most K breaks, or how many are there?
K is called the budget. A lower bound L is true if the answer for the budget L - 1 is no.
"""

import argparse
import hashlib
import json
import os
import re
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, zip_longest
from math import prod
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

HOLDS, IS_FALSE, BAD_INPUT, CRASHED, INTERRUPTED = 0, 1, 2, 3, 130


def exit_on_crash(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    """Python's own exit code for a crash is 1, which here would mean that the claim is false."""
    sys.__excepthook__(kind, error, traceback)
    os._exit(CRASHED)


# This comes before the other imports, since those can fail too.
if __name__ == "__main__":
    sys.excepthook = exit_on_crash
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))

import numpy as np  # noqa: E402
from numba import njit  # noqa: E402
from numba.cpython.unsafe.numbers import trailing_zeros  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Indices = NDArray[np.uint32]
Ints = NDArray[np.int64]
Document = dict[str, Any]  # An object of a JSON file. Nothing in it is trusted.
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Have numba compile a function, and run it without Python's global lock.

    These functions allocate no arrays, so they need no reference counts. Leaving those out, and
    the entry point for C, makes them quicker both to compile and to run.
    """
    options: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
    return cast(Function, njit(nogil=True, error_model="numpy", **options)(function))


# ==================================================================================================
# 1. The problem
# ==================================================================================================
#
# A board has width x height cells, numbered row by row from 0, and as many square pieces. A piece
# has a colour on each side. Colour 0 is the rim. A *placement* is a piece and its clockwise quarter
# turns, written as 4 * piece + turns.
#
# A problem frees some cells of a board. The others are *frozen*, with a piece or empty. A *filling*
# puts a different piece of the pool on each free cell, so that the rim shows on exactly the sides
# that face off the board, and so that all pins and bans hold.
#
# A *seam* lies between two neighbouring pieces, and is a *break* if its two colours differ. The
# breaks of a filling are those on the seams that touch a free cell.

NORTH, EAST, SOUTH, WEST = SIDES = range(4)
OPPOSITE = (SOUTH, WEST, NORTH, EAST)
RIM = 0
EMPTY = -1  # The placement of a cell without a piece.
OUTSIDE = -1  # The neighbour of a side that faces off the board.

Board = list[int]  # A placement, or EMPTY, for each cell.
Look = tuple[int, ...]  # The colours that a placement shows to the north, east, south and west.


class BadFile(Exception):
    """The file or the arguments are not what the format says."""

    def __init__(self, cause: str, cure: str = "use an undamaged copy") -> None:
        super().__init__(cause)
        self.cure = cure


class FalseClaim(Exception):
    """The file is well formed, and states something that is not so."""


def read_integer(value: object, name: str, low: int = 0, high: int | None = None) -> int:
    # `isinstance` would let true and false through.
    if type(value) is not int or value < low or (high is not None and value > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise BadFile(f"{name} must be a whole number {bounds}")
    return value


def read_list(value: object, name: str, length: int | None = None) -> list[object]:
    if not isinstance(value, list):
        raise BadFile(f"{name} must be a list")
    if length is not None and len(value) != length:
        raise BadFile(f"{name} must have {length} entries")
    return value


def read_integers(
    value: object, name: str, low: int = 0, high: int | None = None, length: int | None = None
) -> list[int]:
    entry_name = f"each entry of {name}"
    return [read_integer(entry, entry_name, low, high) for entry in read_list(value, name, length)]


class Rule(NamedTuple):
    """A pin demands this placement on this cell, and a ban forbids it."""

    cell: int
    piece: int
    turns: int | None  # None, in a ban, stands for any turns.


class Problem:
    """The problem that a file states. Raises BadFile if that is not well formed."""

    FIELDS = ("width", "height", "pieces", "placements_before", "cells", "pinned", "pool")

    def __init__(self, document: Document) -> None:
        self.width = read_integer(document.get("width"), "width", 1, 128)
        self.height = read_integer(document.get("height"), "height", 1, 128)
        self.size = self.width * self.height
        self.neighbours = [self._neighbours_of(cell) for cell in range(self.size)]
        self.pieces = [
            tuple(read_integers(piece, "a piece", 0, 255, length=4))
            for piece in read_list(document.get("pieces"), "pieces", self.size)
        ]
        # The look of each placement. A clockwise turn brings the west colour to the north.
        self.looks = [
            piece[4 - turns :] + piece[: 4 - turns] for piece in self.pieces for turns in range(4)
        ]

        self.before = self.read_board(document.get("placements_before"), "placements_before")
        if not self.is_legal(self.before):
            raise BadFile("the input board repeats a piece or misplaces the rim")
        self.cells = self._read_distinct(document, "cells")
        self.frozen = self.with_filling([EMPTY] * len(self.cells))
        self.pinned = self._read_distinct(document, "pinned")
        if any(self.frozen[cell] == EMPTY for cell in self.pinned):
            raise BadFile("a clue is free or empty")

        self.pool = self._read_distinct(document, "pool")
        self.available = set(range(self.size)) - set(pieces_on(self.frozen))
        if not self.available.issuperset(self.pool):
            raise BadFile("the pool holds a frozen piece")

        self.pins = self._read_rules(document, "pins")
        self.bans = self._read_rules(document, "bans")
        self.ruled_cells = {rule.cell for rule in self.pins + self.bans}
        self.ruled_pieces = {rule.piece for rule in self.pins + self.bans}
        if not self.ruled_cells.issubset(self.cells):
            raise BadFile("a pin or a ban names a cell that is not free")

    def _neighbours_of(self, cell: int) -> tuple[int, ...]:
        row, column = divmod(cell, self.width)
        return (
            cell - self.width if row > 0 else OUTSIDE,
            cell + 1 if column < self.width - 1 else OUTSIDE,
            cell + self.width if row < self.height - 1 else OUTSIDE,
            cell - 1 if column > 0 else OUTSIDE,
        )

    def read_board(self, value: object, name: str) -> Board:
        return read_integers(value, name, EMPTY, 4 * self.size - 1, length=self.size)

    def _read_distinct(self, document: Document, name: str) -> list[int]:
        numbers = read_integers(document.get(name), name, 0, self.size - 1)
        if len(set(numbers)) < len(numbers):
            raise BadFile(f"{name} lists a number twice")
        return numbers

    def _read_rules(self, document: Document, name: str) -> list[Rule]:
        if document.get(name) is None:
            return []
        rules = []
        for entry in read_list(document[name], name):
            cell, piece, turns = read_list(entry, f"each of the {name}", length=3)
            any_turns = name == "bans" and turns is None
            rules.append(
                Rule(
                    read_integer(cell, f"a cell in {name}", 0, self.size - 1),
                    read_integer(piece, f"a piece in {name}", 0, self.size - 1),
                    None if any_turns else read_integer(turns, f"the turns in {name}", 0, 3),
                )
            )
        return rules

    # What a filling is.

    def with_filling(self, filling: Sequence[int]) -> Board:
        """The input board with these placements on `cells`, in that order."""
        board = list(self.before)
        for cell, placement in zip(self.cells, filling, strict=True):
            board[cell] = placement
        return board

    def outward_sides(self, cell: int) -> list[bool]:
        return [neighbour == OUTSIDE for neighbour in self.neighbours[cell]]

    def rim_is_right(self, cell: int, placement: int) -> bool:
        return [colour == RIM for colour in self.looks[placement]] == self.outward_sides(cell)

    def is_legal(self, board: Board) -> bool:
        """Whether no piece is used twice, and the rim shows outward and only outward."""
        pieces = pieces_on(board)
        return len(set(pieces)) == len(pieces) and all(
            placement == EMPTY or self.rim_is_right(cell, placement)
            for cell, placement in enumerate(board)
        )

    def is_named_by(self, rule: Rule, placement: int) -> bool:
        """Whether this is the rule's placement. Turns of a piece that look alike count as one."""
        if placement // 4 != rule.piece:
            return False
        if rule.turns is None:
            return True
        return self.looks[placement] == self.looks[4 * rule.piece + rule.turns]

    def obeys_rules(self, board: Board) -> bool:
        pinned = all(self.is_named_by(pin, board[pin.cell]) for pin in self.pins)
        banned = any(self.is_named_by(ban, board[ban.cell]) for ban in self.bans)
        return pinned and not banned

    def is_filled_by(self, board: Board) -> bool:
        """Whether the board is the frozen cells and a filling."""
        filling = [board[cell] for cell in self.cells]
        return (
            board == self.with_filling(filling)
            and EMPTY not in filling
            and set(pieces_on(filling)).issubset(self.pool)
            and self.is_legal(board)
            and self.obeys_rules(board)
        )

    # How a board is scored.

    def adjacent_cells(self) -> Iterator[tuple[int, int, int]]:
        """Each pair of neighbouring cells once: a cell, its side, and the cell across that side."""
        for cell, neighbours in enumerate(self.neighbours):
            for side in (EAST, SOUTH):
                if neighbours[side] != OUTSIDE:
                    yield cell, side, neighbours[side]

    def seams(self, board: Board) -> Iterator[tuple[int, int, bool]]:
        """Each seam of a board: its two cells, and whether it is a break."""
        for cell, side, other in self.adjacent_cells():
            if board[cell] != EMPTY and board[other] != EMPTY:
                near, far = self.looks[board[cell]][side], self.looks[board[other]][OPPOSITE[side]]
                yield cell, other, near != far

    def score(self, board: Board) -> int:
        """The number of seams on the whole board that match."""
        return sum(not broken for _, _, broken in self.seams(board))

    def breaks(self, board: Board) -> int:
        """The number of breaks that touch a free cell."""
        free = set(self.cells)
        return sum(broken for a, b, broken in self.seams(board) if a in free or b in free)

    def seams_of_a_filling(self) -> int:
        """The number of seams that touch a free cell, once all free cells are filled."""
        free = set(self.cells)
        any_filling = self.with_filling([0] * len(free))
        return sum(a in free or b in free for a, b, _ in self.seams(any_filling))

    def letters(self, board: Board) -> str | None:
        """The board as the viewers write it, with `a` for colour 0. None if the letters run out."""
        colours: list[int] = []
        for placement in board:
            colours += (RIM,) * 4 if placement == EMPTY else self.looks[placement]
        if max(colours) >= 26:
            return None
        return "".join(chr(ord("a") + colour) for colour in colours)

    def shape(self, piece: int) -> Look:
        """The least of a piece's looks. Pieces that are equal up to turns have the same one."""
        return min(self.looks[4 * piece : 4 * piece + 4])

    def identity(self, piece: int) -> tuple[Look, int]:
        """Two pieces with the same identity are *copies*: no seam and no rule tells them apart."""
        own_number = piece if piece in self.ruled_pieces else -1
        return self.shape(piece), own_number


def pieces_on(placements: Iterable[int]) -> list[int]:
    return [placement // 4 for placement in placements if placement != EMPTY]


# ==================================================================================================
# 2. The options
# ==================================================================================================
#
# An *option* is a placement of a piece of the pool. The pool is sorted so that copies are adjacent,
# and option 4 * i + t is its piece number i with t turns. An option *fits* a cell if it puts the
# rim right, obeys that cell's rules, and is not of a piece that is pinned elsewhere. Cells with the
# same outward sides and no rule are of one *kind*, since the same options fit them. A cell that a
# rule names is a kind of its own.
#
# The search leaves out two sorts of repetition. Copies of a piece are used in their sorted order
# only, and of the turns of a piece that look alike only the first is tried. Exchanging copies, or
# like turns, changes no seam and no rule, so every filling has a twin that the search does try.
#
# A count is by numbered pieces and all four turns, so it multiplies both back. Each piece that the
# search places stands for any of its copies that were still unused, in any of its like turns.
#
# A set of options is a row of 64-bit words, with bit o % 64 of word o // 64 for option o.


class OptionSets(NamedTuple):
    """The options as the compiled search reads them."""

    colours: Bytes  # [option, side]: the colour that the option shows there.
    digits: Bytes  # [colour]: its digit, by which the tables of part 5 know it.
    fitting: Ints  # [kind, word]: the options that fit the kind.
    word_ranges: Indices  # [kind]: the first word of that set that is not zero, and the end.
    breaking: Ints  # [colour, side, word]: the options that break against the colour on that side.
    first_copies: Ints  # [word]: the options of the first copy of each piece.
    copies_left: Ints  # [i]: the number of copies of piece i from it on, itself included.
    factors: Ints  # [i]: the number of placements that placing piece i stands for.


class Options:
    """The options of a problem, and which of them fit which cell."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        pieces = sorted(problem.pool, key=lambda piece: (problem.identity(piece), piece))
        self.placements = [4 * piece + turns for piece in pieces for turns in range(4)]
        self.colours = np.array([problem.looks[p] for p in self.placements], np.uint8)
        self.colours = self.colours.reshape(-1, 4)

        # A piece has 1, 2 or 4 different looks, and its first turns show each of them once.
        different_looks = [len(set(problem.looks[4 * piece : 4 * piece + 4])) for piece in pieces]
        is_new_look = np.array([t < looks for looks in different_looks for t in range(4)], bool)

        self.kinds, examples = self._sort_cells_into_kinds()
        self.fits = np.array([self._fitting(cell) & is_new_look for cell in examples])

        identities = [problem.identity(piece) for piece in pieces]
        last_copy = {identity: i for i, identity in enumerate(identities)}
        copies_left = [last_copy[identity] - i + 1 for i, identity in enumerate(identities)]
        is_first_copy = [i == 0 or copies_left[i - 1] == 1 for i in range(len(pieces))]
        like_turns = 4 // np.array(different_looks, np.int64)

        fitting = as_words(self.fits)
        self.sets = OptionSets(
            colours=self.colours,
            digits=self._choose_digits(),
            fitting=fitting,
            word_ranges=np.array([nonzero_range(words) for words in fitting], np.uint32),
            breaking=as_words(self._breaking()),
            first_copies=as_words(np.repeat(np.array(is_first_copy, bool), 4)),
            copies_left=np.array(copies_left, np.int64),
            factors=np.array(copies_left, np.int64) * like_turns,
        )

    def _sort_cells_into_kinds(self) -> tuple[list[int], list[int]]:
        """Return the kind of each cell of the board, and one cell of each kind."""
        numbers: dict[object, int] = {}
        kinds: list[int] = []
        examples: list[int] = []
        for cell in range(self.problem.size):
            is_ruled = cell in self.problem.ruled_cells
            name = cell if is_ruled else tuple(self.problem.outward_sides(cell))
            if name not in numbers:
                numbers[name] = len(examples)
                examples.append(cell)
            kinds.append(numbers[name])
        return kinds, examples

    def _fitting(self, cell: int) -> Bools:
        """For each option, whether it fits the cell."""
        problem = self.problem

        def named_by(rule: Rule) -> Bools:
            return np.array([problem.is_named_by(rule, p) for p in self.placements], bool)

        fits: Bools = np.all((self.colours == RIM) == problem.outward_sides(cell), axis=1)
        pinned_elsewhere = [pin.piece for pin in problem.pins if pin.cell != cell]
        fits &= ~np.isin(pieces_on(self.placements), pinned_elsewhere)
        for pin in problem.pins:
            if pin.cell == cell:
                fits &= named_by(pin)
        for ban in problem.bans:
            if ban.cell == cell:
                fits &= ~named_by(ban)
        return fits

    def _breaking(self) -> Bools:
        """For each colour, side and option, whether the option breaks against that colour there.

        No piece shows the rim to a neighbour, so colour 0 can stand for "no piece on that side".
        """
        highest = max(max(piece) for piece in self.problem.pieces)
        breaking = np.zeros((highest + 1, 4, len(self.colours)), bool)
        for colour in range(1, highest + 1):
            breaking[colour] = colour != self.colours.T
        return breaking

    def _choose_digits(self) -> Bytes:
        """Give each colour a small number. Any choice is sound; see part 5.

        Colours that lie beside the rim seldom meet the others, so each group counts from 0.
        """
        beside_rim = set()
        for look in self.colours.tolist():
            for side in SIDES:
                if look[side] == RIM:
                    beside_rim |= {look[(side - 1) % 4], look[(side + 1) % 4]}
        others = set(self.colours.ravel().tolist()) - beside_rim
        digits = np.zeros(256, np.uint8)
        for group in (beside_rim, others):
            for digit, colour in enumerate(sorted(group - {RIM})):
                digits[colour] = digit
        return digits

    def has_enough_pieces(self) -> bool:
        """Hall's test. If it fails there is no filling at all, which a search is slow to see.

        Take the pieces that fit some kind. The free cells that no other piece fits need one of
        them each, so those cells must not be more than the pieces.
        """
        suitable = [set(pieces_on(np.flatnonzero(fits).tolist())) for fits in self.fits]
        free_cells = Counter(self.kinds[cell] for cell in self.problem.cells)
        for pieces in suitable:
            needed = sum(cells for kind, cells in free_cells.items() if suitable[kind] <= pieces)
            if needed > len(pieces):
                return False
        return True


def as_words(members: Bools) -> Ints:
    """Pack the last axis into 64-bit words, with at least one unused bit at the end."""
    count = members.shape[-1]
    padded = np.zeros((*members.shape[:-1], 64 * (count // 64 + 1)), bool)
    padded[..., :count] = members
    return np.packbits(padded, axis=-1, bitorder="little").view("<i8").astype(np.int64)


def nonzero_range(words: Ints) -> tuple[int, int]:
    used = np.flatnonzero(words).tolist()
    return (used[0], used[-1] + 1) if used else (0, 0)


# ==================================================================================================
# 3. The cycle lemma
# ==================================================================================================
#
# A search that may spend all K breaks on its first few cells is hopelessly large. The cycle lemma
# replaces it by several searches that must each spend them gradually.
#
# A *plan* puts the free cells in a cycle, and gives each a weight w >= 0, with a sum W > 0. From a
# *start*, go once around the cycle. The first cells on that way are a *prefix*, and a prefix of
# weight w has the *limit* floor(K * w / W). Now *charge* each seam to one of its free cells, in any
# way that does not depend on the start.
#
#     Lemma. For each filling with at most K breaks there is a start of positive weight from which
#     no prefix is charged more breaks than its limit.
#
# Proof. Give each cell the value (breaks charged to it) - K * w / W. The values sum to at most 0.
# Start just after the cell where their running sum peaks. A prefix that does not wrap around ends
# no higher than the peak, so its values sum to at most 0. The same goes for one that wraps around,
# since a whole lap adds at most 0. Breaks are whole numbers, so the limit may be rounded down. If
# that start has no weight, its value is at least 0, and as a prefix at most 0. Then the running sum
# peaks there too, and the next cell is a start as well. QED.
#
# So one search from each start of positive weight misses no filling, whatever the plan. A file may
# bring a plan as a hint. A bad one costs time, and cannot make a false claim pass.


class Plan(NamedTuple):
    order: list[int]  # Each free cell once.
    weights: list[int]  # One for each entry of the order.

    def starts(self) -> list[int]:
        """The indices of positive weight. A problem without free cells has the one start 0."""
        return [index for index, weight in enumerate(self.weights) if weight > 0] or [0]

    def from_start(self, start: int) -> "Plan":
        order, weights = self
        return Plan(order[start:] + order[:start], weights[start:] + weights[:start])

    def limits(self, budget: int) -> list[int]:
        """The limit of the prefix that ends at each cell of the order."""
        total = sum(self.weights)
        return [budget * weight // total for weight in accumulate(self.weights)]

    def with_one_start(self) -> "Plan":
        """The same cycle with all weight on its first start. Every limit is then the budget."""
        start = self.starts()[0]
        return Plan(self.order, [int(index == start) for index in range(len(self.order))])


def read_plan(problem: Problem, budget: int, hint: object) -> Plan:
    """Read a file's plan, and refuse one that the lemma does not cover."""
    if hint is None:
        return default_plan(problem, budget)
    if not isinstance(hint, dict) or type(hint.get("budget")) is not int:
        raise BadFile("the plan must have an order, weights and a budget")
    order = read_integers(hint.get("order"), "the plan's order")
    if sorted(order) != sorted(problem.cells):
        raise BadFile("the plan's order must list each free cell once")
    weights = read_integers(hint.get("weights"), "the plan's weights", length=len(order))
    if order and not any(weights):
        raise BadFile("the plan's weights must not all be zero")
    return Plan(order, weights)


def default_plan(problem: Problem, budget: int) -> Plan:
    """Scan along the region's longer side, with a total weight of budget + 1 spread evenly."""
    rows = {cell // problem.width for cell in problem.cells}
    columns = {cell % problem.width for cell in problem.cells}
    order = sorted(problem.cells)
    if len(columns) > len(rows):
        order.sort(key=lambda cell: cell % problem.width)
    total, n = max(budget, 0) + 1, len(order)
    # A cell's weight is the step that an evenly rising line, rounded down, takes there.
    line = [i * total // n for i in range(-1, n)] if n else []
    return Plan(order, [here - previous for previous, here in pairwise(line)])


# ==================================================================================================
# 4. Early charging
# ==================================================================================================
#
# Fix a start, and number the cells from it: these are their *positions*. The search *sees* a break
# when it fills the later cell of the seam. Every break that it has seen is charged to the prefix so
# far, so their number must be within that prefix's limit. More can be said if we choose the charges
# well. Charge a seam between two free cells to the one from which the other lies less than half a
# cycle ahead, or to either if they are exactly opposite. That does not depend on the start.
#
# Call a seam *late* if its earlier cell lies less than half a cycle back, and has a lower limit
# than its later cell. Such a seam is charged to its earlier cell, so a break on it is seen late:
# after the limit that it had to keep has risen. Call all other seams *prompt*, including those to
# frozen pieces.
#
#     Lemma. If the limit last rose at position r, and the breaks seen so far equal the limit, then
#     one of the breaks seen since r, r included, is prompt.
#
# Proof. A break that was seen before r is charged before r. So is a late break seen since r, as its
# earlier cell has a lower limit than r has. If there were no others, the prefix before r would be
# charged the whole of the new limit, which is more than its own. QED.
#
# So after each rise, the last break that the limit allows is *reserved* for a prompt seam, until a
# prompt break is seen. One number, the *spare*, holds both the unspent breaks and the reservation:
#
#     spare = 2 * (limit - breaks seen) - (1 if a break is reserved, else 0)
#
# The two lemmas say that from some start, the spare of a filling within the budget is never
# negative. It begins at 0, and changes as follows.
#
#     Event                    An even spare x becomes     An odd spare x becomes
#     The limit rises by g     x + 2g - 1                  x + 2g
#     A late break             x - 2                       x - 2
#     A prompt break           x - 2                       x - 1
#
# A larger spare is never worse after any of these. The tables of part 5 read them backwards: to
# have a spare of y after the event, what is the least spare that one needs before it?
#
#     Event                    For an even y               For an odd y
#     The limit rises by g     y - (2g - 1)                y - 2g
#     A late break             y + 2                       y + 2
#     A prompt break           y + 1                       y + 2
#
# One function, `add_halves`, serves for three of these rows: for a rise going forwards, and for
# both kinds of break going backwards.
#
# Early charging can be turned off, by letting a rise add 2g. The spare then stays even, and is
# simply twice the unspent breaks.

LATE_BREAK, PROMPT_BREAK = 2, 1  # What each adds to the spare that is needed, by `add_halves`.


def add_halves(spare: Bytes, halves: int) -> Bytes:
    """Add, and if `halves` is odd, round the sum up to an odd number."""
    return (spare + np.uint8(halves)) | np.uint8(halves & 1)


def needed_before_rise(needed_after: Bytes, rise: int) -> Bytes:
    """The least spare, not below 0, that `add_halves(spare, rise)` brings to `needed_after`."""
    if rise % 2 == 1:
        needed_after = needed_after & np.uint8(0b11111110)  # Rounding up supplies an odd half.
    rise = min(rise, 255)  # No byte is larger, so the answer is 0 either way.
    return np.maximum(needed_after, np.uint8(rise)) - np.uint8(rise)


class Route(NamedTuple):
    """The way around the cycle from one start, for n free cells.

    Side s of the cell at position d has the *slot* 4 * d + s, in which the search notes the colour
    that it has put there. A seam between free cells is known by the slot of its earlier cell. After
    those 4 * n slots come 256 constant ones: slot 4 * n + c always holds the colour c.
    """

    cells: Indices  # [position]: its cell on the board.
    kinds: Indices  # [position]: its kind.
    rises: Indices  # [position]: the halves that `add_halves` adds to the spare on arriving there.
    facing: Indices  # [position, side]: the slot of the colour that this side must match.
    prompt: Ints  # [position, side]: a word of ones if that seam is prompt, and 0 if it is late.


def make_route(options: Options, plan: Plan, budget: int, early_charging: bool) -> Route:
    """The route that begins at the first cell of the plan's order."""
    problem, n = options.problem, len(plan.order)
    limits = plan.limits(budget)
    gains = [limit - previous for previous, limit in pairwise([0, *limits])]
    rises = [2 * gain - 1 if gain > 0 and early_charging else 2 * gain for gain in gains]

    positions = {cell: position for position, cell in enumerate(plan.order)}
    # A side that faces the outside, an empty cell or a later cell has nothing to match: colour 0.
    facing = np.full((n, 4), 4 * n, np.uint32)
    prompt = np.full((n, 4), -1, np.int64)
    for position, cell in enumerate(plan.order):
        for side, neighbour in enumerate(problem.neighbours[cell]):
            if neighbour in positions and positions[neighbour] < position:
                earlier = positions[neighbour]
                facing[position, side] = 4 * earlier + OPPOSITE[side]
                if 2 * (position - earlier) < n and limits[earlier] < limits[position]:
                    prompt[position, side] = 0
            elif neighbour != OUTSIDE and problem.frozen[neighbour] != EMPTY:
                colour = problem.looks[problem.frozen[neighbour]][OPPOSITE[side]]
                facing[position, side] = 4 * n + colour

    return Route(
        cells=np.array(plan.order, np.uint32),
        kinds=np.array([options.kinds[cell] for cell in plan.order], np.uint32),
        rises=np.array(rises, np.uint32),
        facing=facing,
        prompt=prompt,
    )


# ==================================================================================================
# 5. The tables
# ==================================================================================================
#
# Most nodes that keep their own limit cannot keep the later ones, because no pieces match the
# colours that they leave behind. Tables see that early. Table d is indexed by the colours on a few
# of the seams that lead from positions 0 to d to later ones: its *keys*. It holds a *need*, a spare
# without which a node that has filled position d is sure to run out. Such a node is dropped.
#
# The last table holds just 0. The others follow by the backward rules of part 4:
#
#     table d - 1 [colours] = the least, over the options that fit position d, of
#                             table d [the colours after that option],
#                             raised for each break that the option makes,
#                             and then lowered for the rise at d
#
# By induction from the end, a filling whose spare is never negative always has the spare that the
# tables ask for, since its own option is among those over which the least is taken. That remains so
# if an entry is made lower, and each of these simplifications can only make entries lower:
#
#   - The recursion does not know which pieces are used, so it lets them repeat.
#   - A seam that ends at d, and is no key of table d - 1, is taken to match.
#   - An older key of table d that is no key of table d - 1 is taken to have its best colour.
#   - Colours are indexed by their digits, and two colours with the same digit are taken to match.
#   - No need is above MOST_NEEDED, so that it fits in a byte.
#
# So the choice of keys, and the size of the tables, affect only the time.

MOST_NEEDED = 200
MOST_KEYS = 6
LONGEST_KEY = 20  # A seam that spans more positions would take up room in too many tables.


class Table(NamedTuple):
    """One table while it is built."""

    keys: list[int]  # The slots of its seams, first those that the search will close soonest.
    needs: Bytes  # An axis for each key, in rising order of the slots, indexed by the digit.


class Tables(NamedTuple):
    """All tables of a route, as the compiled search reads them.

    The index of an entry of table d is the sum of three parts: where the table begins, a part for
    the keys that leave earlier positions, and a part for those that leave position d itself. The
    last depends only on the option at d, so it is worked out beforehand. Many positions agree in
    it, and share a row of `own_parts`.
    """

    needs: Bytes  # The tables, one after another.
    begins: Indices  # [position]: where its table begins.
    older_slots: Indices  # [position, k]: a key that leaves an earlier position.
    older_strides: Indices  # [position, k]: what its digit is multiplied by; 0 if k is unused.
    own_rows: Indices  # [position]: its row of `own_parts`.
    own_parts: Indices  # [row, option]: that option's part of the index.


class TableBuilder:
    """Builds the tables of one route, with at most `size` entries in each."""

    def __init__(self, options: Options, route: Route, size: int) -> None:
        self.options, self.route, self.size = options, route, size
        self.digits = options.sets.digits[options.colours]  # [option, side]
        # The *span* of a slot is the length of its axis: one more than its highest possible digit.
        highest = np.array([self.digits[fits].max(axis=0, initial=0) for fits in options.fits])
        highest_by_slot: list[int] = highest[route.kinds].ravel().tolist()
        self.spans = [digit + 1 for digit in highest_by_slot]

    def build(self, stop: bytearray) -> Tables | None:
        """Return None if `stop` was set before the end."""
        n = len(self.route.cells)
        needs = np.empty(n * self.size, np.uint8)
        begins, own_rows = np.zeros(n, np.uint32), np.zeros(n, np.uint32)
        older_slots = np.zeros((n, MOST_KEYS), np.uint32)
        older_strides = np.zeros((n, MOST_KEYS), np.uint32)
        rows: dict[tuple[int, ...], int] = {}

        table, end = Table(keys=[], needs=np.zeros((), np.uint8)), 0
        for position in reversed(range(n)):
            if stop[0]:
                return None
            begins[position] = end
            needs[end : end + table.needs.size] = table.needs.ravel()
            end += table.needs.size

            slots, own_strides = sorted(table.keys), [0, 0, 0, 0]
            for k, slot in enumerate(slots):
                stride = self.entries(slots[k + 1 :])
                if slot // 4 == position:
                    own_strides[slot % 4] = stride
                else:
                    older_slots[position, k], older_strides[position, k] = slot, stride
            own_rows[position] = rows.setdefault(tuple(own_strides), len(rows))
            table = self.table_before(position, table, own_strides)

        strides_by_row = np.array(list(rows), np.int64).reshape(-1, 4)
        own_parts = np.ascontiguousarray(strides_by_row @ self.digits.T, np.uint32)
        return Tables(needs[:end], begins, older_slots, older_strides, own_rows, own_parts)

    def entries(self, slots: Iterable[int]) -> int:
        """The size of a table with these keys."""
        return prod(self.spans[slot] for slot in slots)

    def choose_keys(self, position: int, after: Table) -> list[int]:
        """Choose the keys of the table before this position: as many as fit, the soonest first."""
        facing = self.route.facing[position].tolist()
        closing = [slot for slot in facing if position - LONGEST_KEY <= slot // 4 < position]
        passing = [slot for slot in after.keys if slot // 4 < position]
        keys = (closing + passing)[:MOST_KEYS]
        while self.entries(keys) > self.size:
            keys.pop()
        return keys

    def table_before(self, position: int, after: Table, own_strides: list[int]) -> Table:
        """One step of the recursion: from table `position` to table `position` - 1."""
        route = self.route
        facing: list[int] = route.facing[position].tolist()
        keys = self.choose_keys(position, after)
        # A key either closes at this position, on one of its sides, or passes it by.
        closing_sides = [side for side in SIDES if facing[side] in keys]
        closing = [facing[side] for side in closing_sides]
        passing = sorted(slot for slot in keys if slot not in closing)

        # Older keys that are given up take their best colour. What is left of the later table is
        # then laid out with a row for each own part, and a column for each colouring of `passing`.
        given_up = tuple(
            axis
            for axis, slot in enumerate(sorted(after.keys))
            if slot // 4 < position and slot not in keys
        )
        remaining = after.needs.min(axis=given_up)
        by_passing = np.reshape(remaining, (self.entries(passing), -1))
        ahead = by_passing.T.copy()

        # First suppose that an option matches on all closing keys, so that its digits there name
        # its row of the new table. A digit beyond the span is taken to match the highest one.
        fits = self.options.fits[route.kinds[position]]
        digits = self.digits[fits].astype(np.int64)
        rows = np.zeros(len(digits), np.int64)
        for side in closing_sides:
            span = self.spans[facing[side]]
            rows = rows * span + np.minimum(digits[:, side], span - 1)
        best = np.full((self.entries(closing), self.entries(passing)), MOST_NEEDED, np.uint8)
        frozen_halves = self.frozen_halves(position, self.options.colours[fits])
        take_least(best, rows, ahead, digits @ np.array(own_strides), frozen_halves)

        # Then, one closing key after another, let it have any other digit for the price of a break.
        best = best.reshape([self.spans[slot] for slot in closing + passing])
        for axis, side in enumerate(closing_sides):
            halves = PROMPT_BREAK if route.prompt[position, side] else LATE_BREAK
            np.minimum(best, add_halves(best.min(axis, keepdims=True), halves), out=best)

        needs = needed_before_rise(best, int(route.rises[position]))
        axes_by_slot = np.argsort(closing + passing)
        return Table(keys, np.transpose(needs, axes_by_slot).copy())

    def frozen_halves(self, position: int, colours: Bytes) -> Bytes:
        """For options with these colours, what their breaks against frozen pieces add to a need."""
        first_constant = 4 * len(self.route.cells)
        halves = np.zeros(len(colours), np.uint8)
        for side, slot in enumerate(self.route.facing[position].tolist()):
            if slot > first_constant:
                broken = colours[:, side] != slot - first_constant
                halves[broken] = add_halves(halves[broken], PROMPT_BREAK)
        return halves


@compiled
def take_least(best: Bytes, rows: Ints, ahead: Bytes, rows_ahead: Ints, halves: Bytes) -> None:
    """For each option, lower its row of `best` to `add_halves(its row of ahead, its halves)`."""
    for option in range(len(rows)):
        row, row_ahead, added = rows[option], rows_ahead[option], halves[option]
        for column in range(best.shape[1]):
            need = np.uint8((ahead[row_ahead, column] + added) | (added & 1))
            best[row, column] = need if need < best[row, column] else best[row, column]


# ==================================================================================================
# 6. The walk
# ==================================================================================================
#
# The walk searches one route depth first. A *node* of depth d has filled the first d positions. Its
# children are the options that fit position d, are of an unused piece that is next among its
# copies, and leave at least the spare that table d needs. No need is negative, so that covers the
# limit too. A node of depth n is a filling within the budget.
#
# The stack holds only a node's depth, its last option and its spare. The rest of its state is in
# arrays with a row for each depth. When a node is taken from the stack, the rows before its own
# still describe its ancestors, because only their descendants have been visited since.

UNLIMITED = 2**62
EXHAUSTED, FOUND, CUT_SHORT = range(3)  # The ways in which a walk ends.


class Share(NamedTuple):
    """Which part of a route's tree to walk.

    The nodes of one depth are numbered from 1, in the order of the walk. It goes on below only
    those whose number leaves this remainder.
    """

    depth: int
    remainder: int
    modulus: int
    node_limit: int = UNLIMITED


class Workspace(NamedTuple):
    """The arrays that a walk writes to."""

    stack: Indices  # [i]: the depth, the last option and the spare of a node that waits.
    unused: Ints  # [depth, word]: the options whose pieces are on offer at that depth.
    slots: Bytes  # [slot]: its colour; see Route.
    chosen: Indices  # [position]: its option.
    product: Ints  # What one filling stands for, in base 256, with the lowest digit first.
    total: Ints  # The sum of those products, digit by digit, without carries.


@compiled
def walk(
    options: OptionSets,
    route: Route,
    tables: Tables,
    share: Share,
    counting: bool,
    work: Workspace,
    stop: Bytes,
) -> tuple[int, int]:
    """Return how the walk ended, and how many nodes it visited.

    If `counting`, add each filling to `work.total`. If not, end at the first, in `work.chosen`.
    """
    stack, unused, slots = work.stack, work.unused, work.slots
    n = len(route.cells)
    waiting = 1  # The stack begins with the root, which is all zeros.
    nodes = numbered = 0

    while waiting > 0:
        if nodes >= share.node_limit or stop[0]:
            return CUT_SHORT, nodes
        waiting -= 1
        nodes += 1
        depth, option, spare = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]

        if depth == share.depth:
            numbered += 1
            if numbered % share.modulus != share.remainder:
                continue

        # Place the node's last option. Its piece is no longer on offer, but its next copy is.
        if depth > 0:
            work.chosen[depth - 1] = option
            for side in range(4):
                slots[4 * (depth - 1) + side] = options.colours[option, side]
            for word in range(unused.shape[1]):
                unused[depth, word] = unused[depth - 1, word]
            piece = option // 4  # A word holds the four options of each of 16 pieces.
            unused[depth, piece // 16] &= ~(0b1111 << (4 * (piece % 16)))
            if options.copies_left[piece] > 1:
                unused[depth, (piece + 1) // 16] |= 0b1111 << (4 * ((piece + 1) % 16))

        if depth == n:
            if not counting:
                return FOUND, nodes
            count_filling(options.factors, work.chosen, work.product, work.total)
            continue

        # Arrive at the next position. This is `add_halves(spare, rise)`.
        rise = np.int64(route.rises[depth])
        room = (spare + rise) | (rise & 1)

        older_part = np.int64(tables.begins[depth])
        for k in range(MOST_KEYS):
            digit = options.digits[slots[tables.older_slots[depth, k]]]
            older_part += np.int64(digit * tables.older_strides[depth, k])
        own_row = tables.own_rows[depth]

        north_colour = slots[route.facing[depth, NORTH]]
        east_colour = slots[route.facing[depth, EAST]]
        south_colour = slots[route.facing[depth, SOUTH]]
        west_colour = slots[route.facing[depth, WEST]]

        # Find the children, 64 options at a time. Each of these words is a set of options.
        kind = route.kinds[depth]
        for word in range(options.word_ranges[kind, 0], options.word_ranges[kind, 1]):
            north = options.breaking[north_colour, NORTH, word]
            east = options.breaking[east_colour, EAST, word]
            south = options.breaking[south_colour, SOUTH, word]
            west = options.breaking[west_colour, WEST, word]

            # A break costs 2. An odd spare gets 1 back, once, if any of the breaks is prompt.
            refunded = 0
            if room % 2 == 1:
                refunded |= north & route.prompt[depth, NORTH]
                refunded |= east & route.prompt[depth, EAST]
                refunded |= south & route.prompt[depth, SOUTH]
                refunded |= west & route.prompt[depth, WEST]

            # As a short cut, leave out at once most options whose spare would be negative.
            candidates = options.fitting[kind, word] & unused[depth, word]
            if room < 2:
                one_or_more = north | east | south | west
                candidates &= ~one_or_more | refunded
            if room < 4:
                two_or_more = (north & east) | (south & west) | ((north | east) & (south | west))
                candidates &= ~two_or_more | (refunded if room == 3 else 0)

            while candidates != 0:
                bit: int = trailing_zeros(candidates)  # type: ignore[call-arg]
                # Clear that bit. With a signed word, bit 63 would overflow, which is undefined.
                candidates &= np.int64(np.uint64(candidates) - np.uint64(1))
                child = np.uint32(64 * word + bit)
                breaks = ((north >> bit) & 1) + ((east >> bit) & 1)
                breaks += ((south >> bit) & 1) + ((west >> bit) & 1)
                left = room - 2 * breaks + ((refunded >> bit) & 1)
                need = tables.needs[np.uint32(older_part + tables.own_parts[own_row, child])]

                # Write the child in any case, and keep it only if it has the spare. That is faster
                # than a branch that the processor cannot predict.
                top = np.uint32(waiting)
                stack[top, 0], stack[top, 1], stack[top, 2] = depth + 1, child, left
                waiting += left >= need

    return EXHAUSTED, nodes


@compiled
def count_filling(factors: Ints, chosen: Indices, product: Ints, total: Ints) -> None:
    """Add the product of the chosen pieces' factors to the total. It may not fit in 64 bits."""
    for i in range(len(product)):
        product[i] = 0
    product[0] = 1
    for position in range(len(chosen)):
        factor = factors[chosen[position] // 4]
        if factor > 1:
            carry = 0
            for i in range(len(product)):
                carry += product[i] * factor
                product[i] = carry % 256
                carry //= 256
    for i in range(len(product)):
        total[i] += product[i]


def make_workspace(options: Options, route: Route) -> Workspace:
    def zeros(dtype: type[np.integer[Any]], *shape: int) -> NDArray[Any]:
        # The padding keeps the arrays of different threads out of each other's cache lines.
        return np.zeros(prod(shape) + 1024, dtype)[: prod(shape)].reshape(shape)

    n, sets = len(route.cells), options.sets
    # At most the children of one node of each depth wait at a time.
    options_by_kind = options.fits.sum(axis=1)
    most_waiting = int(options_by_kind[route.kinds].sum())
    # A product has n factors, and none is above 2 to the power of `factor_bits`.
    factor_bits = (int(sets.factors.max(initial=1)) - 1).bit_length()
    product_digits = n * factor_bits // 8 + 1
    work = Workspace(
        stack=zeros(np.uint32, most_waiting + 2, 3),
        unused=zeros(np.int64, n + 1, len(sets.first_copies)),
        slots=zeros(np.uint8, 4 * n + 256),
        chosen=zeros(np.uint32, n),
        product=zeros(np.int64, product_digits),
        total=zeros(np.int64, product_digits),
    )
    work.unused[0] = sets.first_copies
    work.slots[4 * n :] = range(256)
    return work


# ==================================================================================================
# 7. The units
# ==================================================================================================
#
# A *unit* is a piece of the search that can run by itself. The tree of each start is cut at one
# depth, and each of its 256 units takes the nodes there with one remainder modulo 256. Together
# they take them all, provided that they all walk the same tree. So the size of the tables and the
# depth of the cut are chosen from node counts alone, never from a clock or the machine, and come
# out the same wherever a unit runs.
#
# A count must meet each filling just once, and several starts might find the same one. So a count
# uses a single start, with the whole budget from its first cell on. All limits are then equal, so
# no seam is late, and that start finds every filling within the budget.
#
# Checkpoints of `e2exact verify` list units by number. Any change to what a unit covers, be it in
# the order of the options, in the tables or in the constants here, therefore needs a new Tree.

SIZES = (2**9, 2**13, 2**17, 2**19, 2**23)  # The sizes of table to try, in entries.
MEMORY = 2**30  # The most bytes in the tables of one start.
SHARES = 256  # The units of one start.
TRIAL_NODES = 2**22  # What may be spent on trying to settle starts outright.
SAMPLE_MODULUS = 31  # A sample of a tree takes one in so many of the nodes at the cut.


class Tree(NamedTuple):
    """The settings in which one version of the search differs from another."""

    early_charging: bool
    # Larger tables are built if a sample visits more than one node for so many of their entries.
    entries_per_node: int


# New checks use the newest tree. The others are kept so that a stored check can end on its own.
TREES = {
    1: Tree(early_charging=False, entries_per_node=200),
    2: Tree(early_charging=True, entries_per_node=4000),
}
NEWEST_TREE = 2


class Findings(NamedTuple):
    """What a finished unit found."""

    fillings: int  # How many, if it was counting, and else 0.
    filling: list[int] | None  # If it was not: one within the budget, in the order of `cells`.


class Prepared(NamedTuple):
    """What the units of one start share."""

    route: Route
    tables: Tables
    cut_depth: int


class Search:
    """Each filling within the budget lies in one of the `units`; if `counting`, in just one.

    Tests pass small `sizes`, `shares` and `trial`, so that small problems use every mechanism.
    """

    def __init__(
        self,
        problem: Problem,
        budget: int,
        plan: object,
        counting: bool = False,
        *,
        tree: int = NEWEST_TREE,
        sizes: Sequence[int] = SIZES,
        shares: int = SHARES,
        trial: int = TRIAL_NODES,
    ) -> None:
        n = len(problem.cells)
        self.problem, self.counting, self.tree, self.shares = problem, counting, TREES[tree], shares
        self.budget = min(budget, 4 * n)  # No filling has more seams than that.
        self.sizes = [min(size, MEMORY // (n + 1)) for size in sizes]
        self.plan = read_plan(problem, self.budget, plan)
        # With a budget of 0 every limit is 0, so any one start finds all that the others would.
        if counting or budget == 0:
            self.plan = self.plan.with_one_start()

        starts: list[int] = []
        if budget >= 0:
            self.options = Options(problem)
            if self.options.has_enough_pieces():
                starts = self.plan.starts()
        self._settled = self._settle_small_starts(starts, trial)
        self._units = [
            (start, remainder)
            for start in starts
            for remainder in range(1 if start in self._settled else shares)
        ]
        self.units = len(self._units)
        self._prepared: dict[int, Prepared] = {}
        self._lock = threading.Lock()

    def run(self, unit: int, stop: bytearray) -> Findings | None:
        """Search one unit, or return None once `stop[0]` is set. Threads may call this together."""
        start, remainder = self._units[unit]
        findings = self._settled.get(start)
        if findings is None and (prepared := self.prepared(start, stop)):
            share = Share(prepared.cut_depth, remainder, self.shares)
            findings, _ = self.walk(prepared.route, prepared.tables, share, stop)
        return None if stop[0] else findings

    def route(self, start: int) -> Route:
        plan = self.plan.from_start(start)
        return make_route(self.options, plan, self.budget, self.tree.early_charging)

    def walk(
        self, route: Route, tables: Tables, share: Share, stop: bytearray
    ) -> tuple[Findings | None, int]:
        """Return the findings, or None if the walk was cut short, and the number of its nodes."""
        work = make_workspace(self.options, route)
        flag = np.frombuffer(stop, np.uint8)
        ending, nodes = walk(self.options.sets, route, tables, share, self.counting, work, flag)
        if ending == CUT_SHORT:
            return None, nodes
        if ending == FOUND:
            chosen = dict(zip(route.cells.tolist(), work.chosen.tolist(), strict=True))
            filling = [self.options.placements[chosen[cell]] for cell in self.problem.cells]
            return Findings(0, filling), nodes
        count = sum(digit * 256**i for i, digit in enumerate(work.total.tolist()))
        return Findings(count, None), nodes

    def _settle_small_starts(self, starts: list[int], nodes_left: int) -> dict[int, Findings]:
        """Search whole starts with the smallest tables, until the nodes for that run out."""
        settled, never = {}, bytearray(1)
        for start in starts:
            nodes_left -= 1000 * len(self.problem.cells)  # This stands for building the tables.
            if nodes_left <= 0:
                break
            route = self.route(start)
            tables = TableBuilder(self.options, route, self.sizes[0]).build(never)
            assert tables is not None
            whole_tree = Share(depth=0, remainder=0, modulus=1, node_limit=nodes_left)
            findings, nodes = self.walk(route, tables, whole_tree, never)
            if findings is None:
                break
            settled[start] = findings
            nodes_left -= nodes
        return settled

    def prepared(self, start: int, stop: bytearray) -> Prepared | None:
        """The tables and the cut of a start, which are made when its first unit asks for them."""
        with self._lock:
            if start not in self._prepared:
                # Tables are large. Keep only the last start's, whose units may still be coming.
                self._prepared = dict(list(self._prepared.items())[-1:])
                if (prepared := self._prepare(start, stop)) is None:
                    return None
                self._prepared[start] = prepared
            return self._prepared[start]

    def _prepare(self, start: int, stop: bytearray) -> Prepared | None:
        """Try ever larger tables, until a sample of the tree says that the next would not pay."""
        route = self.route(start)
        for size, next_size in zip_longest(self.sizes, self.sizes[1:]):
            tables = TableBuilder(self.options, route, size).build(stop)
            if tables is None:
                return None
            depth = self._choose_cut(route, tables, stop)
            if next_size is None:
                break
            worth = len(route.cells) * next_size // self.tree.entries_per_node
            findings, _ = self.walk(route, tables, Share(depth, 0, SAMPLE_MODULUS, worth), stop)
            if findings is not None:
                break
        # A stop spoils the node counts, and so the choices that were made from them.
        return None if stop[0] or tables is None else Prepared(route, tables, depth)

    def _choose_cut(self, route: Route, tables: Tables, stop: bytearray) -> int:
        """Find a depth down to which there are enough nodes to share out evenly."""
        n, depth, nodes = len(route.cells), 0, 0
        while depth < n and nodes < 16 * self.shares and not stop[0]:
            # The steps grow, so that a long and narrow tree is not walked once for each depth.
            depth = min(n, depth + 1 + depth // 16)
            nothing_below = Share(depth, remainder=-1, modulus=1)
            _, nodes = self.walk(route, tables, nothing_below, stop)
        return depth


# ==================================================================================================
# 8. The statements
# ==================================================================================================
#
# A file is a result, a count or a rigidity report. Most of what it states follows by arithmetic,
# and is checked here at once. The rest becomes *claims*, for which part 9 runs the search.
#
# Nothing may pass unnoticed. So the file is read through `Fields`, which notes each field that has
# been dealt with. All other fields, known or unknown and however deeply nested, are then listed as
# not checked.

NEWEST_VERSION = 2
MOST_RADIUS = 256

# The SHA-256 of the Eternity II pieces, as `is_official` writes them.
OFFICIAL = "7bb86f861172b350f1da36c96f52d89a024eb31ac5d09c678ff6408b61221906"
VIEWERS = ("https://eternity2.dev/viewer?", "https://e2.bucas.name/#")

# The fields by which each kind of file is known.
RESULT = {"lower_bound", "status", "proved"}
COUNT = {"at_least", "count"}
REPORT = {"board_before", "verdict"}


class Bound(NamedTuple):
    """The claim that no filling has fewer than `lower_bound` breaks."""

    problem: Problem
    lower_bound: int
    plan: object


class Count(NamedTuple):
    """The claim that exactly, or at least, so many fillings have at most `budget` breaks."""

    problem: Problem
    budget: int
    plan: object
    fillings: int
    exactly: bool


Claim = Bound | Count


def say(line: str) -> None:
    print(line, flush=True)


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise FalseClaim(fault)


@dataclass
class Fields:
    """An object of the file, with a record of which of its fields have been dealt with."""

    document: Document
    path: str = ""  # Where it lies in the file, such as "regions[].plan.".
    checked: set[str] = field(default_factory=set)
    inner: list["Fields"] = field(default_factory=list)

    def peek(self, name: str) -> object:
        """The value of a field, or None, without saying that it is checked."""
        return self.document.get(name)

    def take(self, name: str) -> object:
        """The value of a field, or None. The caller answers for checking it."""
        self.checked.add(name)
        return self.document.get(name)

    def expect(self, name: str, truth: object) -> None:
        """Check that a field has this value. One that is absent counts as null."""
        # They are compared as text, since Python takes 1, 1.0 and true to be equal.
        stated, wanted = (json.dumps(value, sort_keys=True) for value in (self.take(name), truth))
        shown = truth if isinstance(truth, str) else wanted
        should = f"should be {shown}" if len(shown) <= 40 else "does not agree with the rest"
        require(stated == wanted, f"{self.path}{name} {should}")

    def expect_if_present(self, name: str, truth: object) -> None:
        if name in self.document:
            self.expect(name, truth)

    def enter(self, name: str, value: object) -> "Fields":
        """Keep a record for an object within this one."""
        if not isinstance(value, dict):
            raise BadFile(f"{self.path}{name} must be an object")
        self.inner.append(Fields(value, f"{self.path}{name}."))
        return self.inner[-1]

    def take_object(self, name: str) -> "Fields":
        return self.enter(name, self.take(name))

    def take_objects(self, name: str) -> list["Fields"]:
        entries = read_list(self.take(name), self.path + name)
        return [self.enter(f"{name}[]", entry) for entry in entries]

    def not_checked(self) -> Iterator[str]:
        for name in self.document:
            if name not in self.checked:
                # The name is a stranger's text, which must not forge a line of the output.
                is_plain = re.fullmatch(r"[a-z0-9_]{1,60}", name)
                yield self.path + (name if is_plain else json.dumps(name[:60]))
        for fields in self.inner:
            yield from fields.not_checked()


def check_file(file: Fields) -> list[Claim]:
    """Check all that needs no search, and return the claims that do."""
    version = read_version(file)
    kind = kind_of(file)
    if kind is REPORT:
        if version > 1:
            raise BadFile("this is a compact report", "e2exact certify writes it out in full")
        return check_report(file)
    if "placements_before" not in file.document:
        raise BadFile("the file states no problem", "name a result, a count or a rigidity report")
    if version == 1:
        refuse_version_2_fields(file)
    if kind is COUNT:
        return [check_count(file, version)]
    result = check_result(file)
    return [result.claim, *check_builders_fields(file, result)]


def read_version(fields: Fields) -> int:
    version = read_integer(fields.take("format_version"), "format_version", low=1)
    if version > NEWEST_VERSION:
        raise BadFile(
            f"the format_version is {version}, and this checker reads up to {NEWEST_VERSION}",
            "use the e2check.py of the release that wrote the file",
        )
    return version


def kind_of(fields: Fields) -> set[str]:
    """Only one kind's claims are checked, so those of another must not ride along."""
    kinds = [kind for kind in (RESULT, COUNT, REPORT) if not kind.isdisjoint(fields.document)]
    if len(kinds) > 1:
        raise BadFile("the file has mixed claims, of more than one kind")
    return kinds[0] if kinds else RESULT


def refuse_version_2_fields(fields: Fields) -> None:
    if any(fields.take(name) not in (None, []) for name in ("pins", "bans", "target")):
        raise BadFile("pins, bans and a target need a result of version 2")


# The problem.


def read_problem(fields: Fields) -> Problem:
    problem = Problem(fields.document)
    fields.checked.update(Problem.FIELDS, ("pins", "bans"))
    fields.expect_if_present("official", is_official(problem))
    return problem


def is_official(problem: Problem) -> bool:
    """Whether these are the Eternity II pieces in their usual order, by any names of colours."""
    names = {RIM: RIM}
    for piece in problem.pieces:
        for colour in piece:
            names.setdefault(colour, len(names))
    renamed = bytes(names[colour] for piece in problem.pieces for colour in piece)
    return problem.width == 16 and hashlib.sha256(renamed).hexdigest() == OFFICIAL


def state_problem(problem: Problem) -> None:
    """Say what a claim is about, and check that no piece is kept out of the pool."""
    width = problem.width
    name = "the official Eternity II" if is_official(problem) else "other"
    say(f"Set: {name}, {problem.height}x{width}.")
    clues = ", ".join(
        f"piece {problem.before[cell] // 4 + 1} at {divmod(cell, width)}" for cell in problem.pinned
    )
    say(f"Free: {free_cells(problem)}. Pool: {len(problem.pool)} pieces. Clues: {clues or 'none'}.")
    pins, bans = ([list(rule) for rule in rules] for rules in (problem.pins, problem.bans))
    say(f"Pins: {pins}. Bans: {bans}. Each is [cell, piece from 0, turns].")
    withheld = sorted(piece + 1 for piece in problem.available.difference(problem.pool))
    require(not withheld, f"the pool withholds the available pieces {withheld}")


def free_cells(problem: Problem) -> str:
    """Name the free cells, as a rectangle if they are one."""
    rows = [cell // problem.width for cell in problem.cells]
    columns = [cell % problem.width for cell in problem.cells]
    if rows and (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) == len(rows):
        return f"rows {min(rows)}-{max(rows)}, columns {min(columns)}-{max(columns)}"
    return f"cells {problem.cells}"


def take_plan(fields: Fields, problem: Problem) -> object:
    """Check that any plan is one that the cycle lemma covers."""
    hint = fields.take("plan")
    read_plan(problem, 0, hint)
    if hint is not None:
        fields.take_object("plan").checked.update(("order", "weights"))
    return hint


def take_max_breaks(fields: Fields) -> int | None:
    stated = fields.take("max_breaks")
    return None if stated is None else read_integer(stated, "max_breaks")


# A result.


class Result(NamedTuple):
    """A result, of which all is checked but its claim."""

    claim: Bound
    board: Board | None
    status: str


def check_result(fields: Fields) -> Result:
    problem = read_problem(fields)
    plan = take_plan(fields, problem)
    lower_bound = read_integer(fields.take("lower_bound"), "lower_bound")
    max_breaks = take_max_breaks(fields)
    state_problem(problem)
    where = "on the seams that touch a free cell"
    say(f"Claim: no filling has fewer than {lower_bound} breaks {where}.")

    # Each break of a filling costs one match, so a bound on the breaks is a bound on the score.
    seams = problem.seams_of_a_filling()
    perfect_score = problem.score(problem.frozen) + seams
    check_score_bound(fields, perfect_score - lower_bound)
    has_target = check_target(fields, perfect_score)
    most_breaks = seams if max_breaks is None else min(max_breaks, seams)

    board = None
    if fields.take("placements") is None:
        breaks = None
        status = "infeasible" if has_target or lower_bound > most_breaks else "unknown"
    else:
        board = problem.read_board(fields.peek("placements"), "placements")
        breaks = check_filling(problem, board, lower_bound, most_breaks, "the file's own filling")
        status = "optimal" if breaks == lower_bound else "bounded"
        say(f"The file's board has {breaks} such breaks, and scores {problem.score(board)}.")

    check_description(fields, problem, board)
    fields.expect("breaks", breaks)
    fields.expect("status", status)
    was_full = all(problem.before[cell] != EMPTY for cell in problem.cells)
    fields.expect_if_present("breaks_before", problem.breaks(problem.before) if was_full else None)
    if fields.peek("proof") is None:
        fields.take("proof")
    check_listing(fields, problem, lower_bound, most_breaks)
    return Result(Bound(problem, lower_bound, plan), board, status)


def check_score_bound(fields: Fields, most: int) -> None:
    stated = fields.take("score_bound")
    follows = stated is None or (type(stated) is int and stated >= most)
    require(follows, f"score_bound should be null or a whole number of at least {most}")


def check_target(fields: Fields, perfect_score: int) -> bool:
    """A result names a target only if no filling could reach it. Return whether it does so."""
    if fields.take("target") is None:
        return False
    target = read_integer(fields.peek("target"), "target")
    others = [fields.peek(name) for name in ("max_breaks", "lower_bound", "placements")]
    if others != [0, 0, None]:
        raise BadFile("a result with a target must have no board, no bound and no budget")
    say(f"Claim: no filling scores {target}, even without a break.")
    require(perfect_score < target, f"a filling without a break would score {perfect_score}")
    return True


def check_filling(problem: Problem, board: Board, fewest: int, most: int, name: str) -> int:
    """Check that a board is a filling, with breaks in this range, and return their number."""
    require(problem.is_filled_by(board), f"{name} is not a legal filling")
    breaks = problem.breaks(board)
    if breaks < fewest:
        raise FalseClaim(f"{name} has {breaks} breaks: {problem.letters(board)}")
    require(breaks <= most, f"{name} has {breaks} breaks, which is more than max_breaks")
    return breaks


def check_description(fields: Fields, problem: Problem, board: Board | None) -> None:
    """Check the score, the letters and the link that a file gives for a board, or for none."""
    fields.expect("score", None if board is None else problem.score(board))
    fields.expect("board_edges", None if board is None else problem.letters(board))
    if fields.peek("url") is None:
        fields.take("url")
    elif board is not None:
        check_link(fields, problem, board)


def check_link(fields: Fields, problem: Problem, board: Board) -> None:
    """Check that `url` shows this board. Its parameters are treated like fields."""
    url, fault = fields.take("url"), f"{fields.path}url is not a link of its board"
    if not isinstance(url, str) or not url.startswith(VIEWERS):
        raise FalseClaim(fault)
    # Both prefixes end in one of these signs. Viewers differ in what they read after a second one.
    _, parameters, *beyond = re.split("[?#]", url)
    require(not beyond, fault)
    pairs = [parameter.partition("=") for parameter in parameters.split("&")]
    link = fields.enter("url", {name: value for name, _, value in pairs})
    # Viewers might differ in which of two values they take.
    require(len(link.document) == len(pairs) and "board_edges" in link.document, fault)

    link.expect("board_edges", problem.letters(board))
    link.expect_if_present("board_w", str(problem.width))
    link.expect_if_present("board_h", str(problem.height))
    link.expect_if_present("puzzle_size", str(problem.width))
    link.expect_if_present("puzzle_size", str(problem.height))
    if "hints" in link.document:
        clues = {f"{cell}.{board[cell] % 4}" for cell in problem.pinned}
        require(clues.issuperset(str(link.take("hints")).split("-")), f"{fault}: see its hints")
    if "board_pieces" in link.document:
        numbers = str(link.take("board_pieces"))
        require(names_the_pieces(numbers, problem, board), f"{fault}: see its board_pieces")


def names_the_pieces(numbers: str, problem: Problem, board: Board) -> bool:
    """Whether each three digits name the piece on their cell, or a copy. 000 is an empty cell."""
    if not re.fullmatch("[0-9]*", numbers) or len(numbers) != 3 * problem.size:
        return False
    named = [int(numbers[i : i + 3]) - 1 for i in range(0, len(numbers), 3)]
    if [piece == EMPTY for piece in named] != [placement == EMPTY for placement in board]:
        return False
    named = [piece for piece in named if piece != EMPTY]
    if len(set(named)) < len(named) or max(named, default=0) >= problem.size:
        return False
    return list(map(problem.identity, named)) == list(map(problem.identity, pieces_on(board)))


# A count.


def check_count(fields: Fields, version: int) -> Count:
    if fields.take("target") is not None or fields.take("score_bound") is not None:
        raise BadFile("the file has mixed claims: a count has no target and no score_bound")
    problem = read_problem(fields)
    plan = take_plan(fields, problem)
    budget = take_max_breaks(fields) or 0
    if budget > 0 and version == 1:
        raise BadFile("a count with max_breaks above 0 needs version 2")
    at_least = read_integer(fields.take("at_least"), "at_least")
    exactly = fields.take("count") is not None
    fillings = read_integer(fields.peek("count"), "count") if exactly else at_least

    state_problem(problem)
    say(f"Claim: {fillings}{'' if exactly else ' or more'} fillings within {budget} breaks.")
    require(at_least <= fillings, "the count is wrong, or at_least is")
    check_listing(fields, problem, 0, budget)
    return Count(problem, budget, plan, fillings, exactly)


# A listing, which is a result or a count with a list of fillings.


def check_listing(fields: Fields, problem: Problem, fewest: int, most: int) -> None:
    """Check the listed `boards`, of which none may have fewer breaks than `fewest`, nor more than
    `most`. No search is run to see that none is missing, so `complete` is never checked."""
    if "boards" not in fields.document:
        return
    # The boards are given by their letters, which cannot show whether a piece that a rule names
    # was used, or a twin of it.
    shapes = Counter(problem.shape(piece) for piece in problem.pool)
    if any(shapes[problem.shape(piece)] > 1 for piece in problem.ruled_pieces):
        return

    entries = fields.take_objects("boards")
    by_breaks: Counter[int] = Counter()
    seen = set()
    for number, entry in enumerate(entries, 1):
        board = read_listed_board(entry, problem)
        by_breaks[check_filling(problem, board, fewest, most, f"listed board {number}")] += 1
        check_description(entry, problem, board)
        looks = bytes(colour for cell in problem.cells for colour in problem.looks[board[cell]])
        require(looks not in seen, f"listed board {number} repeats an earlier one")
        seen.add(looks)
    say(f"The file lists {len(entries)} different fillings.")

    if fields.peek("boards_omitted") == 0:
        fields.expect("boards_omitted", 0)
        fields.expect_if_present("fillings", len(entries))
        fields.expect_if_present("by_breaks", {str(b): n for b, n in by_breaks.items()})
    # No filling has fewer breaks than `fewest`, so two with that many show that neither is unique.
    if fields.peek("unique") is None:
        fields.take("unique")
    elif by_breaks[fewest] > 1:
        fields.expect("unique", False)


def read_listed_board(entry: Fields, problem: Problem) -> Board:
    """Read an entry's `placements`, or else find pieces of the pool that show its letters."""
    if entry.take("placements") is not None:
        return problem.read_board(entry.peek("placements"), "the placements of a listed board")
    letters = entry.peek("board_edges")
    if not isinstance(letters, str):
        raise BadFile("a listed board has neither board_edges nor placements")

    showing: dict[Look, list[int]] = {}
    for piece in problem.pool:
        for placement in range(4 * piece, 4 * piece + 4):
            showing.setdefault(problem.looks[placement], []).append(placement)
    filling, used = [], set()
    for cell in problem.cells:
        look = tuple(ord(letter) - ord("a") for letter in letters[4 * cell : 4 * cell + 4])
        unused = [placement for placement in showing.get(look, []) if placement // 4 not in used]
        require(bool(unused), "a listed board is not made of the pool's pieces")
        filling.append(unused[0])
        used.add(unused[0] // 4)
    return problem.with_filling(filling)


# A builder's result, which is a result with regions of its board that are proved optimal.


def check_builders_fields(fields: Fields, result: Result) -> list[Bound]:
    problem = result.claim.problem
    fields.expect_if_present("max_score", sum(1 for _ in problem.adjacent_cells()))
    # Unless the input was full, this is the score of a board on the way, which the file lacks.
    if EMPTY not in problem.before:
        fields.expect_if_present("score_before", problem.score(problem.before))
    if "proved" not in fields.document:
        return []
    return [check_proved_region(entry, result) for entry in fields.take_objects("proved")]


def check_proved_region(entry: Fields, whole: Result) -> Bound:
    """The entry claims that no refill of its cells beats the board, even if it ignores rules."""
    refuse_version_2_fields(entry)
    if whole.board is None:
        raise BadFile("the file lists proved regions, but has no board")
    outer = whole.claim.problem
    cells = read_integers(entry.take("cells"), "the cells of a proved region", 0, outer.size - 1)
    staying = [placement for cell, placement in enumerate(whole.board) if cell not in cells]
    problem = Problem(
        {
            "width": outer.width,
            "height": outer.height,
            "pieces": [list(piece) for piece in outer.pieces],
            "placements_before": whole.board,
            "cells": cells,
            "pinned": outer.pinned,
            "pool": sorted(set(range(outer.size)) - set(pieces_on(staying))),
        }
    )
    breaks = read_integer(entry.take("breaks"), "the breaks of a proved region")
    state_problem(problem)
    say(f"Claim: the board has {breaks} breaks at these cells, and no refill of them has fewer.")
    require(problem.is_filled_by(whole.board), "a proved region has an empty cell")
    entry.expect("breaks", problem.breaks(whole.board))
    return Bound(problem, breaks, take_plan(entry, problem))


# A rigidity report.
#
# A *defect* is a cell that is empty or touches a break. A *halo* is the cells within some radius of
# all defects, or of one connected group of them, without the clues. The report has a result for
# each halo of its scope, and its verdict follows from those results.


class Scope(NamedTuple):
    radii: range
    metric: str  # "manhattan" or "chebyshev".
    joint: bool  # Whether all defects have one halo together, or each group has its own.
    component: int | None  # The only group, if not all of them.
    keep_frame: bool  # Whether the pieces of the outer ring stay frozen.
    perfect: bool  # Whether only refills without a break are asked for.


class Halo(NamedTuple):
    radius: int
    component: int | None
    cells: list[int]


def check_report(report: Fields) -> list[Claim]:
    refuse_version_2_fields(report)
    source = report.take_object("board_before")
    given = read_problem(source)
    source.expect("cells", [])
    source.expect("pool", [])
    source.expect("max_breaks", None)
    scope = read_scope(report.take_object("scope"), given)

    regions, results = report.take_objects("regions"), []
    halos = halos_of(given, scope)
    for region in regions:
        if "format_version" in region.document:
            read_version(region)
        if kind_of(region) is not RESULT:
            raise BadFile("the file has mixed claims: a region of a report must be a result")
        refuse_version_2_fields(region)
        halo = next(halos, None)
        if halo is None:
            raise FalseClaim("the report has more regions than its scope has halos")
        results.append(check_result(region))
        for name in ("width", "height", "pieces", "placements_before", "pinned"):
            region.expect(name, source.peek(name))
        region.expect("radius", halo.radius)
        region.expect("component", halo.component)
        region.expect("cells", halo.cells)
        region.expect("max_breaks", 0 if scope.perfect else None)
    require(next(halos, None) is None, "the verdict does not follow: a halo has no region")

    report.expect("verdict", verdict_on(results))
    if "radii" in report.document:
        entries = report.take_objects("radii")
        require(len(entries) == len(scope.radii), "radii does not agree with the scope")
        for entry, radius in zip(entries, scope.radii, strict=True):
            pairs = zip(regions, results, strict=True)
            of_radius = [result for region, result in pairs if region.peek("radius") == radius]
            entry.expect("radius", radius)
            entry.expect("verdict", verdict_on(of_radius))
    check_best_board(report, given, results)
    say(f"Claim: the verdict is {verdict_on(results)}, on the {len(regions)} {describe(scope)}.")
    return [result.claim for result in results]


def read_scope(fields: Fields, given: Problem) -> Scope:
    def flag(name: str) -> bool:
        value = fields.take(name)
        if not isinstance(value, bool):
            raise BadFile(f"the scope's {name} must be true or false")
        return value

    first = read_integer(fields.take("first_radius"), "the scope's first_radius", 0, MOST_RADIUS)
    last = read_integer(fields.take("radius"), "the scope's radius", first, MOST_RADIUS)
    metric = fields.take("metric")
    if metric not in ("manhattan", "chebyshev"):
        raise BadFile("the scope's metric must be manhattan or chebyshev")
    component = fields.take("component")
    if component is not None:
        component = read_integer(component, "the scope's component")
    joint = not flag("per_component") and component is None
    fields.expect_if_present("joint", joint)
    fields.expect_if_present("pinned", given.pinned)
    radii = range(first, last + 1)
    scope = Scope(radii, str(metric), joint, component, flag("keep_frame"), flag("perfect"))
    if EMPTY in given.before and not scope.perfect:
        raise BadFile("a report on a board with empty cells must ask for perfect refills")
    return scope


def describe(scope: Scope) -> str:
    if scope.joint:
        around = "all defects"
    elif scope.component is None:
        around = "each group of defects"
    else:
        around = f"group {scope.component} of the defects alone"
    radii = f"{scope.metric.capitalize()} radius {scope.radii[0]} to {scope.radii[-1]}"
    return f"halos of {radii} around {around}, frame {'kept' if scope.keep_frame else 'free'}"


def defects_of(given: Problem) -> set[int]:
    defects = {cell for cell, placement in enumerate(given.before) if placement == EMPTY}
    for cell, other, broken in given.seams(given.before):
        if broken:
            defects |= {cell, other}
    return defects


def connected_groups(given: Problem, cells: set[int]) -> list[set[int]]:
    """Split cells into groups that are joined side to side, in the order of their first cells."""
    groups, left = [], set(cells)
    while left:
        group, newest = set(), {min(left)}
        while newest:
            group |= newest
            left -= newest
            newest = {neighbour for cell in newest for neighbour in given.neighbours[cell]} & left
        groups.append(group)
    return groups


def widened(given: Problem, cells: set[int], metric: str) -> set[int]:
    """The cells within one step of these. Chebyshev's metric allows diagonal steps too."""

    def step(start: set[int], *sides: int) -> set[int]:
        reached = {given.neighbours[cell][side] for cell in start for side in sides}
        return start | (reached - {OUTSIDE})

    if metric == "manhattan":
        return step(cells, *SIDES)
    return step(step(cells, NORTH, SOUTH), EAST, WEST)


def halos_of(given: Problem, scope: Scope) -> Iterator[Halo]:
    """Each halo of the scope, by radius and then by group. A board without defects has none."""
    defects = defects_of(given)
    if not defects:
        return
    reach: dict[int | None, set[int]] = {None: defects}
    if not scope.joint:
        reach = dict(enumerate(connected_groups(given, defects)))
    if scope.component is not None:
        require(scope.component in reach, f"the defects have no group {scope.component}")
        reach = {scope.component: reach[scope.component]}

    staying = set(given.pinned)
    if scope.keep_frame:
        ring = [cell for cell in range(given.size) if OUTSIDE in given.neighbours[cell]]
        staying |= {cell for cell in ring if given.before[cell] != EMPTY}
    for radius in range(scope.radii[-1] + 1):
        for component, cells in reach.items():
            if radius in scope.radii:
                yield Halo(radius, component, sorted(cells - staying))
        reach = {group: widened(given, cells, scope.metric) for group, cells in reach.items()}


def merit(problem: Problem, board: Board) -> tuple[int, int]:
    """A board is better if it scores more, or else if it has more pieces."""
    return problem.score(board), len(pieces_on(board))


def verdict_on(results: list[Result]) -> str:
    for result in results:
        problem = result.claim.problem
        if result.board and merit(problem, result.board) > merit(problem, problem.before):
            return "improvable"
    statuses = {result.status for result in results}
    if not statuses <= {"optimal", "infeasible"}:
        return "open"
    # Now each halo either has no acceptable refill, or has an optimal one that is no improvement.
    return "no-perfect-refill" if "infeasible" in statuses else "rigid"


def check_best_board(report: Fields, given: Problem, results: list[Result]) -> None:
    """A report also describes its input, and the first of its best boards."""
    boards = [given.before, *(result.board for result in results if result.board)]
    best = max(boards, key=lambda board: merit(given, board))
    check_description(report, given, best)
    report.expect_if_present("board", best)
    report.expect_if_present("width", given.width)
    report.expect_if_present("height", given.height)
    report.expect_if_present("pieces", given.pieces)
    report.expect_if_present("score_before", given.score(given.before))
    report.expect_if_present("perfect", not defects_of(given))


# ==================================================================================================
# 9. The program
# ==================================================================================================

PROGRESS_SECONDS = 3.0


class Progress:
    """While it is entered, a thread prints `doing` to standard error every few seconds."""

    def __init__(self) -> None:
        self.doing = "reading the file"
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._report, daemon=True)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._thread.join()

    def _report(self) -> None:
        began = time.monotonic()
        while not self._finished.wait(PROGRESS_SECONDS):
            sys.stderr.write(f"{time.monotonic() - began:.0f} s: {self.doing}\n")
            sys.stderr.flush()


@dataclass
class Runner:
    """Runs the searches for the claims of a file: every `parts`-th unit, from the `part`-th."""

    threads: int
    part: int
    parts: int
    progress: Progress

    def check(self, claims: list[Claim]) -> None:
        for number, claim in enumerate(claims, 1):
            name = f"claim {number} of {len(claims)}"
            self.progress.doing = f"{name}, preparing"
            if isinstance(claim, Bound):
                self.check_bound(claim, name)
            else:
                self.check_count(claim, name)

    def check_bound(self, claim: Bound, name: str) -> None:
        problem = claim.problem
        search = Search(problem, claim.lower_bound - 1, claim.plan)
        with closing(self.run_units(search, name)) as units:
            for findings in units:
                if findings.filling is not None:
                    refute(claim, problem.with_filling(findings.filling))
        where = "" if self.parts == 1 else " in this part"
        say(f"None found below {claim.lower_bound} breaks{where}.")

    def check_count(self, claim: Count, name: str) -> None:
        if claim.fillings == 0 and not claim.exactly:
            return
        search = Search(claim.problem, claim.budget, claim.plan, counting=True)
        is_whole, total = self.parts == 1, 0
        with closing(self.run_units(search, name)) as units:
            for findings in units:
                total += findings.fillings
                if is_whole and not claim.exactly and total >= claim.fillings:
                    say(f"Counted {total} fillings, and stopped there.")
                    return
        say(f"Counted {total} fillings{'' if is_whole else ' in this part'}.")
        too_many = claim.exactly and total > claim.fillings
        too_few = is_whole and total < claim.fillings
        require(not too_many and not too_few, "the count is wrong")
        if not is_whole:
            say("NOT checked: that the counts of all parts add up to the claim.")

    def run_units(self, search: Search, name: str) -> Generator[Findings, None, None]:
        """Yield the findings of each unit of this part. Closing the generator stops the rest."""
        units, stop = range(self.part - 1, search.units, self.parts), bytearray(1)
        self.progress.doing = f"{name}, 0 of {len(units)} units"
        executor = ThreadPoolExecutor(self.threads)
        try:
            futures = [executor.submit(search.run, unit, stop) for unit in units]
            for done, future in enumerate(as_completed(futures), 1):
                findings = future.result()
                if findings is None:
                    raise RuntimeError("a unit ended before it was searched in full")
                self.progress.doing = f"{name}, {done} of {len(units)} units"
                yield findings
        finally:
            stop[0] = 1
            executor.shutdown(cancel_futures=True)


def refute(claim: Bound, board: Board) -> NoReturn:
    """Report a filling that the search found, once the definitions of part 1 agree with it."""
    problem = claim.problem
    breaks = problem.breaks(board)
    if not problem.is_filled_by(board) or breaks >= claim.lower_bound:
        raise RuntimeError(f"the search found {board}, which refutes nothing")
    raise FalseClaim(f"a filling has {breaks} breaks: {problem.letters(board)}, placements {board}")


def load(path: Path) -> Document:
    def without_repeats(pairs: list[tuple[str, object]]) -> Document:
        # A person might read the first value, while this program checks the last.
        document = dict(pairs)
        if len(document) < len(pairs):
            raise BadFile("the file states a field twice")
        return document

    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=without_repeats)
    except OSError as error:
        raise BadFile(f"{str(path)!r}: {error.strerror}", "name a saved result") from error
    except (ValueError, RecursionError) as error:
        cure = "use an undamaged copy, or a single line of a batch"
        raise BadFile(f"the file is not one whole JSON object ({error})", cure) from error
    if not isinstance(document, dict):
        raise BadFile("the file is not a JSON object")
    return document


class Arguments(NamedTuple):
    path: Path
    threads: int
    part: int
    parts: int


def read_arguments(arguments: list[str] | None) -> Arguments:
    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise BadFile(" ".join(message.split()), "see --help")

    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("result", type=Path, help="a saved result, count or rigidity report")
    parser.add_argument(
        "--threads", type=int, default=os.cpu_count() or 1, metavar="N", help="default: all cores"
    )
    parser.add_argument("--part", default="1/1", metavar="I/N", help="search only part I of N")
    given = parser.parse_args(arguments)
    numbers = re.fullmatch("([0-9]{1,18})/([0-9]{1,18})", given.part)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        parser.error("--part must be I/N, with I from 1 to N")
    if given.threads < 1:
        parser.error("--threads must be at least 1")
    return Arguments(given.result, given.threads, int(numbers[1]), int(numbers[2]))


def main(arguments: list[str] | None = None) -> int:
    try:
        path, threads, part, parts = read_arguments(arguments)
        with Progress() as progress:
            file = Fields(load(path))
            claims = check_file(file)
            Runner(threads, part, parts, progress).check(claims)
    except BadFile as error:
        print(f"e2check: cannot check: {error}; {error.cure}", file=sys.stderr)
        return BAD_INPUT
    except FalseClaim as error:
        say(f"FALSE: {error}")
        return IS_FALSE
    if not_checked := sorted(set(file.not_checked())):
        say(f"NOT checked: the fields {', '.join(not_checked)}.")
    say("CONFIRMED." if parts == 1 else f"Part {part}/{parts} holds. The claim needs all parts.")
    return HOLDS


if __name__ == "__main__":
    sys.exit(main())
