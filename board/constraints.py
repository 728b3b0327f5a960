"""The user's own constraints on a filling: pins and bans.

They name numbered pieces, so an identical piece is another one. Rotations that look alike are one.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Clue, Ints, Puzzle
from e2exact.board.runtime.arguments import read_argument
from e2exact.board.runtime.errors import InputError

_NAMED = 6


class Ban(NamedTuple):
    """A piece that must not lie in a cell.

    Attributes:
        cell: The cell, as row × width + column.
        piece: The piece, counted from 0.
        rotation: The one rotation that is banned, or None to ban all four.
    """

    cell: int
    piece: int
    rotation: int | None = None


@dataclass(frozen=True)
class Constraints:
    puzzle: Puzzle
    pins: tuple[Clue, ...]
    bans: tuple[Ban, ...]

    def __bool__(self) -> bool:
        return bool(self.pins or self.bans)

    @property
    def rules(self) -> list[Clue | Ban]:
        return [*self.pins, *self.bans]

    @cached_property
    def cells(self) -> frozenset[int]:
        return frozenset(rule.cell for rule in self.rules)

    @cached_property
    def pieces(self) -> frozenset[int]:
        return frozenset(rule.piece for rule in self.rules)

    @cached_property
    def _in_cell(self) -> dict[int, tuple[bool, list[int]]]:
        """True and the only placements that a cell may hold, or False and those it may not."""
        rules: dict[int, tuple[bool, list[int]]] = {}
        for ban in self.bans:
            rules.setdefault(ban.cell, (False, []))[1].extend(named_placements(self.puzzle, ban))
        return rules | {pin.cell: (True, named_placements(self.puzzle, pin)) for pin in self.pins}

    @cached_property
    def _unpinned(self) -> NDArray[np.bool_]:
        return np.repeat(~np.isin(range(self.puzzle.size), [pin.piece for pin in self.pins]), 4)

    def allow(self, cell: int, placements: Ints) -> NDArray[np.bool_]:
        """Which of these the cell may hold. A pinned piece may lie in no other cell."""
        pinned, named = self._in_cell.get(cell, (False, []))
        if pinned:
            return np.isin(placements, named)
        unpinned: NDArray[np.bool_] = self._unpinned[placements]
        return unpinned & ~np.isin(placements, named) if named else unpinned

    def broken_at(self, placements: Iterable[tuple[int, int]]) -> int | None:
        """The first cell of these (cell, placement) that goes against a pin or a ban."""
        for cell, placement in placements if self else ():
            pinned, named = self._in_cell.get(cell, (False, []))
            if (placement in named) != pinned:
                return cell
        return None

    def check(self, cells: Collection[int], pool: Collection[int]) -> None:
        """Refuse what can only be a mistake. Bans that leave no filling are none."""
        puzzle, taken = self.puzzle, dict[tuple[str, int], Clue]()
        for rule in self.rules:
            check_numbers(puzzle, rule)
            name = describe_rule(puzzle, rule)
            if rule.cell not in cells:
                clue = any(rule.cell == clue.cell for clue in puzzle.clues)
                cause = "a clue is there; use --clues none" if clue else "widen the region"
                raise InputError(f"the {name} is on a cell that is not free", cause)
            if rule.piece not in pool:
                clue = any(rule.piece == clue.piece for clue in puzzle.clues)
                cure = "it is a clue, so use --clues none" if clue else "name one of the region's"
                raise InputError(f"the piece of the {name} is not on offer", cure)
        for pin in self.pins:
            name = describe_rule(puzzle, pin)
            if not puzzle.fits(pin.cell, pin.placement):
                turns = [str(r) for r in range(4) if puzzle.fits(pin.cell, 4 * pin.piece + r)]
                cure = f"use rotation {' or '.join(turns)}" if turns else "choose another piece"
                raise InputError(f"the {name} does not keep the rim outward", cure)
            rivals = [taken.setdefault(key, pin) for key in (("at", pin.cell), ("of", pin.piece))]
            others: list[Clue | Ban] = [*rivals, *self.bans]
            for rule in others:
                same = rule.cell == pin.cell and pin.placement in named_placements(puzzle, rule)
                if same == isinstance(rule, Ban):
                    other = describe_rule(puzzle, rule)
                    raise InputError(f"the {name} contradicts the {other}", "drop one of them")

    def __str__(self) -> str:
        """As a phrase that follows the clues in a sentence; empty if there is no constraint."""
        rules = [describe_rule(self.puzzle, rule) for rule in self.rules]
        if len(rules) > _NAMED:
            rules[_NAMED - 1 :] = [f"{len(rules) - _NAMED + 1} more pins or bans"]
        return "".join(f", {rule}" for rule in rules)


def in_order(pins: Iterable[Clue], bans: Iterable[Ban]) -> tuple[tuple[Clue, ...], tuple[Ban, ...]]:
    """Each once, and of plain ints, so that equal problems compare equal."""
    distinct_pins = set(read_argument("pins", pins, tuple[Clue, ...]))
    distinct_bans = set(read_argument("bans", bans, tuple[Ban, ...]))

    def any_rotation_first(ban: Ban) -> tuple[int, int, int]:
        return ban.cell, ban.piece, -1 if ban.rotation is None else ban.rotation

    return tuple(sorted(distinct_pins)), tuple(sorted(distinct_bans, key=any_rotation_first))


def check_numbers(puzzle: Puzzle, rule: Clue | Ban) -> None:
    if not 0 <= rule.cell < puzzle.size:
        raise InputError("a pin or ban is off the board", f"use cells 0 to {puzzle.size - 1}")
    if not 0 <= rule.piece < puzzle.size:
        raise InputError(f"there is no piece {rule.piece + 1}", f"use 1 to {puzzle.size}")
    if rule.rotation not in (None, 0, 1, 2, 3):
        raise InputError(f"there is no rotation {rule.rotation}", "use 0 to 3")


def named_placements(puzzle: Puzzle, rule: Clue | Ban) -> list[int]:
    period = 1 if rule.rotation is None else puzzle.distinct_rotations(rule.piece)
    return [4 * rule.piece + r for r in range((rule.rotation or 0) % period, 4, period)]


def describe_rule(puzzle: Puzzle, rule: Clue | Ban) -> str:
    row, column = divmod(rule.cell, puzzle.width)
    turned = "" if rule.rotation is None else f"/{rule.rotation}"
    return f"{'ban' if isinstance(rule, Ban) else 'pin'} {row},{column}={rule.piece + 1}{turned}"


def match(
    cells: Iterable[int], pieces_for: Callable[[int], Iterable[int]], held: dict[int, int]
) -> bool:
    """Give each cell a piece of its own in `held`, if that can be done, and move few of the rest.

    networkx has matchings, but none that starts from a given one.
    """
    homes = {piece: cell for cell, piece in held.items()}
    for first in (cell for cell in cells if cell not in held):
        wanted_by: dict[int, int] = {}
        queue, piece = deque([first]), None
        while queue and piece is None:
            cell = queue.popleft()
            fresh = [other for other in pieces_for(cell) if other not in wanted_by]
            wanted_by |= dict.fromkeys(fresh, cell)
            piece = next((other for other in fresh if other not in homes), None)
            queue.extend(homes[other] for other in fresh if other in homes)
        if piece is None:
            return False
        while piece is not None:
            cell = homes[piece] = wanted_by[piece]
            held[cell], piece = piece, held.get(cell)
    return True
