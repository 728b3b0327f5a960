"""The ways in which solvers write piece, place and rotation, and how to apply one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY
from e2exact.board.puzzle import Ints, Puzzle
from e2exact.board.runtime.errors import InputError
from e2exact.instances.parsing.parsed import LineError, quoted

Numbers = NDArray[np.int64]

EXAMPLE = "piece1,row0,column0,cw"
# Without a piece, the records are the pieces in order; without a place, the cells in order.
_LAYOUTS = (
    ("piece", "row", "column", "turns"),
    ("piece", "cell", "turns"),
    ("row", "column", "turns"),
    ("piece", "turns"),
    ("cell", "turns"),
)
_UNPLACED = (999, 9999, 65535)
# With no rim, or with rims on opposite sides, a cell takes a piece in more than one rotation.
_RIMS_THAT_FIT_TWICE = (0b0000, 0b0101, 0b1010, 0b1111)
_COLUMN = re.compile(r"(piece|row|column|cell)([01])|(c?cw)(?:\+([0-3]))?|skip")
_WORDS = ("bottom", "transposed", "runs", "official", "listed")


class Sheet(NamedTuple):
    """The numbers of one board: a record a row, and the line of each.

    `names` are the roles that column names give. `width` is that of a grid. A `flat` sheet is one
    line of numbers in a single column, whose records are found once the board's size is known.
    """

    values: Numbers
    lines: list[int]
    names: tuple[str, ...] = ()
    width: int | None = None
    flat: bool = False


@dataclass(frozen=True)
class Convention:
    """`roles` says what each column holds, and `firsts` what it counts from.

    A rotation is `origin` plus or minus the turns. `runs`: one line holds each column in turn.
    `numbering` is `official` or `listed`, where it is not left to the scores.
    """

    roles: tuple[str, ...]
    firsts: tuple[int, ...]
    clockwise: bool = True
    origin: int = 0
    bottom: bool = False
    transposed: bool = False
    runs: bool = False
    numbering: str = ""

    @classmethod
    def parse(cls, text: str) -> "Convention":
        words = re.findall(r'[^\s,;"]+', text.lower())
        columns = [_COLUMN.fullmatch(word) for word in words if word not in _WORDS]
        found = [match for match in columns if match]
        roles = tuple(match[1] or ("turns" if match[3] else "skip") for match in found)
        used = sorted(role for role in roles if role != "skip")
        if len(found) < len(columns) or used not in map(sorted, _LAYOUTS):
            raise InputError(
                f"cannot use the convention {quoted(text)}",
                f"name the columns in order, as in "
                f"{EXAMPLE} or cell1,ccw+2, and add any of {', '.join(_WORDS)}",
            )
        turns = found[roles.index("turns")]
        return cls(
            roles,
            tuple(int(match[2] or 0) for match in found),
            turns[3] == "cw",
            int(turns[4] or 0),
            bottom="bottom" in words,
            transposed="transposed" in words,
            runs="runs" in words,
            numbering=next((word for word in _WORDS[3:] if word in words), ""),
        )

    def __str__(self) -> str:
        turns = "cw" if self.clockwise else "ccw"
        if self.origin:
            turns += f"+{self.origin}"
        columns = [
            {"turns": turns, "skip": role}.get(role, f"{role}{first}")
            for role, first in zip(self.roles, self.firsts, strict=True)
        ]
        flags = self.bottom, self.transposed, self.runs
        words = [word for word, on in zip(_WORDS, flags, strict=False) if on]
        return ",".join(filter(None, [*columns, *words, self.numbering]))

    @property
    def in_words(self) -> str:
        turns = "clockwise turns" if self.clockwise else "anticlockwise turns"
        if self.origin:
            turns += f" plus {self.origin}"
        columns = [
            turns if role == "turns" else f"{role} from {first}"
            for role, first in zip(self.roles, self.firsts, strict=True)
            if role != "skip"
        ]
        rows = ["rows from the bottom"] * self.bottom + ["column by column"] * self.transposed
        return ", ".join(columns + rows)

    @property
    def is_far_fetched(self) -> bool:
        """Whether row and column stand apart, and count from 1 while the pieces count from 0."""
        if not {"piece", "row"} <= set(self.roles):
            return False
        piece, row, column = map(self.roles.index, ("piece", "row", "column"))
        return abs(row - column) > 1 and self.firsts[piece] < self.firsts[row]

    @property
    def oddness(self) -> tuple[int, ...]:
        """Among readings that count as one, the plainest is told."""
        return (0, 2, 1, 2)[self.origin], self.transposed, self.bottom, not self.clockwise


class Laid(NamedTuple):
    """The pieces that a convention puts down, before the direction and origin of turns apply.

    `unturned` marks the frame pieces whose rotation the file leaves out. Their rim decides it.
    """

    cells: Numbers
    pieces: Numbers
    turns: Numbers
    unturned: NDArray[np.bool_]

    def placements(self, convention: Convention, puzzle: Puzzle, listing: tuple[int, ...]) -> Ints:
        """`listing` has the placement that each piece of the user's list stands for."""
        listed = np.array(listing)[self.pieces] if listing else 4 * self.pieces
        turns = self.turns if convention.clockwise else -self.turns
        upright = listed - listed % 4
        rotations = (listed + turns + convention.origin) % 4
        if self.unturned.any():
            rims = puzzle.placement_rims[upright[:, None] + np.arange(4)]
            outward = (rims == puzzle.cell_rims[self.cells, None]).argmax(axis=1)
            rotations = np.where(self.unturned, outward, rotations)
        placements = np.full(puzzle.size, EMPTY, np.int32)
        placements[self.cells] = upright + rotations
        return placements


def quarter_turns(column: Numbers) -> Numbers | None:
    """From 0 to 3, from 1 to 4, or in degrees; None if these numbers are none of them."""
    if column.max(initial=0) > 4 and not (column % 90).any():
        column = column // 90
    low, high = column.min(initial=1), column.max(initial=0)
    return column if low >= 0 and high <= 3 + (low > 0) else None


def _marks(values: Numbers, size: int) -> NDArray[np.bool_]:
    """Flag the numbers that stand for nothing, as -1 and 999 do."""
    too_high = [mark for mark in _UNPLACED if mark > size]
    return np.asarray((values < 0) | np.isin(values, too_high))


def unplaced(values: Numbers) -> NDArray[np.bool_]:
    """Flag the records that may be of a piece that is not on the board."""
    return np.asarray(_marks(values, 0).any(axis=1))


def layouts(sheet: Sheet) -> Iterator[Convention]:
    """Every convention that this sheet may follow, but for the direction and origin of turns."""
    count = 2 if sheet.flat else sheet.values.shape[1]
    orders = [sheet.names] if sheet.names else []
    for layout in () if sheet.names else _LAYOUTS:
        # One spare column is allowed beside a whole record, such as the cell beside its row.
        if len(layout) == count or len(layout) == 4 == count - 1:
            orders += permutations((*layout, "skip")[:count])
    for roles, piece, place in product(orders, (1, 0), (0, 1)):
        placed = "row" in roles or "cell" in roles
        if (piece == 0 and "piece" not in roles) or (place and not placed):
            continue
        first = {"piece": piece, "turns": 0, "skip": 0}
        firsts = tuple(first.get(role, place) for role in roles)
        ways = [(False, False), (True, False)] + [(False, True)] * ("row" not in roles)
        for (bottom, transposed), runs in product(ways, (False, True)[: 1 + sheet.flat]):
            yield Convention(roles, firsts, bottom=bottom, transposed=transposed, runs=runs)


def lay(sheet: Sheet, convention: Convention, puzzle: Puzzle) -> Laid:
    """Raises if a piece, a cell or a rotation does not exist, or if one is used twice."""
    values, lines = _records(sheet, convention, puzzle)
    width, height, size = puzzle.width, puzzle.height, puzzle.size
    used = [index for index, role in enumerate(convention.roles) if role != "skip"]
    written = {convention.roles[i]: values[:, i] for i in used}
    columns = {convention.roles[i]: values[:, i] - convention.firsts[i] for i in used}
    order = np.flatnonzero(~_left_out(written, columns, size))
    columns = {role: column[order] for role, column in columns.items()}
    if "row" in columns:
        rows, across = columns["row"], columns["column"]
    elif convention.transposed:
        across, rows = np.divmod(columns.get("cell", order), height)
    else:
        rows, across = np.divmod(columns.get("cell", order), width)
    pieces = columns.get("piece", order)

    def check(wrong: NDArray[np.bool_], cause: str, cure: str) -> None:
        if wrong.any():
            index = wrong.argmax()
            raise LineError(lines[order[index]], cause.format(piece=pieces[index] + 1), cure)

    unturned = np.isin(columns["turns"], (EMPTY, *_UNPLACED))
    given_turns = quarter_turns(columns["turns"][~unturned])
    if given_turns is None:
        wrong = ~unturned & ~np.isin(columns["turns"], range(4))
        check(wrong, "this has no such rotation", "use 0 to 3")
    assert given_turns is not None
    turns = np.zeros(len(order), np.int64)
    turns[~unturned] = given_turns
    outside = (rows < 0) | (rows >= height) | (across < 0) | (across >= width)
    check(outside, "this place is off the board", "correct it, or check --puzzle")
    check((pieces < 0) | (pieces >= size), "there is no piece {piece}", f"use 1 to {size}")
    cells = (height - 1 - rows if convention.bottom else rows) * width + across
    check(np.bincount(pieces)[pieces] > 1, "piece {piece} is used twice", "use each piece once")
    check(np.bincount(cells)[cells] > 1, "this cell is filled twice", "fill each cell once")
    if unturned.any():
        check(
            unturned & np.isin(puzzle.cell_rims[cells], _RIMS_THAT_FIT_TWICE),
            "piece {piece} has a cell but no rotation, and no rim decides it",
            "give its rotation, or take it out",
        )
    return Laid(cells, pieces, turns, unturned)


def _left_out(
    written: dict[str, Numbers], counted: dict[str, Numbers], size: int
) -> NDArray[np.bool_]:
    """Flag the records that name no piece or no place. `counted` has the columns from 0.

    A record that is marked in its rotation alone still puts a piece in a cell.
    """
    count = len(written["turns"])
    left_out = np.zeros(count, np.bool_)
    for roles in (["piece"], ["cell"], ["row", "column"]):
        if roles[0] not in written:
            continue
        values = np.stack([written[role] for role in roles], axis=1)
        marked = _marks(values, size)
        left_out |= marked.all(axis=1)
        if count == size:
            # A list of everything may mark only the row, and fill the column with 0.
            left_out |= marked.any(axis=1) & (marked | (values == 0)).all(axis=1)
            # In a list of everything that counts from 1, 0 stands for nothing.
            left_out |= np.all([counted[role] == -1 for role in roles], axis=0)
    # One -139 among piece numbers is a typing error. A mark other than -1 must recur.
    table = np.stack(list(written.values()), axis=1)
    negatives, times = np.unique(table[table < EMPTY], return_counts=True)
    return np.asarray(left_out & ~np.isin(table, negatives[times == 1]).any(axis=1))


def _records(sheet: Sheet, convention: Convention, puzzle: Puzzle) -> tuple[Numbers, list[int]]:
    values, lines, count, size = sheet.values, sheet.lines, len(convention.roles), puzzle.size
    if sheet.flat:
        # A few numbers may come first, such as the score.
        if not 0 <= len(values) - count * size <= 4:
            raise LineError(
                lines[0],
                f"this line has {len(values)} numbers, and the puzzle needs {count * size}",
                "check --puzzle, and that nothing is cut off",
            )
        run = values[-count * size :]
        return run.reshape(count, -1).T if convention.runs else run.reshape(-1, count), lines * size
    if values.shape[1] != count:
        raise LineError(
            lines[0], f"this has {values.shape[1]} columns, not {count}", "correct --convention"
        )
    if len(values) == size + 1 and sorted(values[0, :2]) == sorted((puzzle.width, puzzle.height)):
        return values[1:], lines[1:]
    wanted = puzzle.height if convention.transposed else puzzle.width
    if sheet.width and (sheet.width, len(values)) != (wanted, size):
        raise InputError(
            f"it is {sheet.width} wide and {len(values) // sheet.width} high, but the puzzle is "
            f"{puzzle.width} wide and {puzzle.height} high",
            "name its own set with --puzzle",
        )
    return values, lines
