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
        turns = ("cw" if self.clockwise else "ccw") + f"+{self.origin}" * bool(self.origin)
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
        columns = [
            turns + f" plus {self.origin}" * bool(self.origin)
            if role == "turns"
            else f"{role} from {first}"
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
    """The pieces that a convention puts down, before the direction and origin of turns apply."""

    cells: Numbers
    pieces: Numbers
    turns: Numbers

    def placements(self, convention: Convention, size: int, listing: tuple[int, ...]) -> Ints:
        """`listing` has the placement that each piece of the user's list stands for."""
        listed = np.array(listing)[self.pieces] if listing else 4 * self.pieces
        turns = self.turns if convention.clockwise else -self.turns
        placements = np.full(size, EMPTY, np.int32)
        placements[self.cells] = listed - listed % 4 + (listed + turns + convention.origin) % 4
        return placements


def quarter_turns(column: Numbers) -> Numbers | None:
    """From 0 to 3, from 1 to 4, or in degrees; None if these numbers are none of them."""
    if column.max(initial=0) > 4 and not (column % 90).any():
        column = column // 90
    low, high = column.min(initial=1), column.max(initial=0)
    return column if low >= 0 and high <= 3 + (low > 0) else None


def unplaced(values: Numbers, size: int = 0) -> NDArray[np.bool_]:
    """The records that hold a mark for a piece that is not on the board."""
    marks = [mark for mark in _UNPLACED if mark > size]
    return np.asarray(((values < 0) | np.isin(values, marks)).any(axis=1))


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
    """Raises if a piece or a cell does not exist, or is used twice."""
    values, lines = _records(sheet, convention, puzzle)
    width, height, size = puzzle.width, puzzle.height, puzzle.size
    used = [index for index, role in enumerate(convention.roles) if role != "skip"]
    columns = {convention.roles[i]: values[:, i] - convention.firsts[i] for i in used}
    kept = ~unplaced(values[:, used], size)
    if len(values) == size:
        # In a list of everything that counts from 1, 0 stands for nothing.
        for roles in (["piece"], ["cell"], ["row", "column"]):
            if roles[0] in columns:
                kept &= ~np.all([columns[role] == -1 for role in roles], axis=0)
    order = np.flatnonzero(kept)
    columns = {role: column[kept] for role, column in columns.items()}
    if "row" in columns:
        rows, across = columns["row"], columns["column"]
    elif convention.transposed:
        across, rows = np.divmod(columns.get("cell", order), height)
    else:
        rows, across = np.divmod(columns.get("cell", order), width)
    pieces, turns = columns.get("piece", order), quarter_turns(columns["turns"])

    def check(wrong: NDArray[np.bool_], cause: str, cure: str) -> None:
        if wrong.any():
            index = wrong.argmax()
            raise LineError(lines[order[index]], cause.format(piece=pieces[index] + 1), cure)

    if turns is None:
        check((columns["turns"] > 3), "this has no such rotation", "use 0 to 3")
    assert turns is not None
    outside = (rows < 0) | (rows >= height) | (across < 0) | (across >= width)
    check(outside, "this place is off the board", "correct it, or check --puzzle")
    check((pieces < 0) | (pieces >= size), "there is no piece {piece}", f"use 1 to {size}")
    cells = (height - 1 - rows if convention.bottom else rows) * width + across
    check(np.bincount(pieces)[pieces] > 1, "piece {piece} is used twice", "use each piece once")
    check(np.bincount(cells)[cells] > 1, "this cell is filled twice", "fill each cell once")
    return Laid(cells, pieces, turns)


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
