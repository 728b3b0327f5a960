"""The one problem that every method solves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import describe_clues
from e2exact.board.constraints import (
    Ban,
    Constraints,
    check_numbers,
    in_order,
    match,
    named_placements,
)
from e2exact.board.puzzle import OUTSIDE, Clue, Ints, Puzzle, canonical, opposite
from e2exact.board.runtime.arguments import read_argument, whole_numbers
from e2exact.board.runtime.documents import Document, integer, integers, reading_fields
from e2exact.board.runtime.errors import InputError

NONE = -1
_BYTES_AN_OPTION = 500  # in an exact cover, or in a graph of networkx


@dataclass(frozen=True)
class Problem:
    """Fill the free `cells` from the `pool`, with the fewest breaks on seams that touch them.

    The other cells are frozen. A side that faces a frozen empty cell is open: it costs nothing. The
    puzzle's clues are pinned, so they are on the board and not free. A *filling* is a placement for
    each free cell, in the order of `cells`.

    Attributes:
        board: The board as it stands.
        cells: The free cells.
        pool: The pieces that may be used.
        max_breaks: If it is set, only fillings with at most this many breaks count.
        pins: The `Clue`s that a filling must keep.
        bans: The `Ban`s that a filling must keep.
        target: Leave this for `aiming_at` to set.
        puzzle: The board's `Puzzle`.
        pinned: The cells of the clues.
        breaks_before: The board's breaks at the free cells, or None if one of those is empty.

    Methods:
        refill: Make the problem that frees these cells, except for clues. The pool is their pieces
            and all that are not on the board.
        constrained: Return the problem with these pins and bans too, except those that a frozen
            piece already keeps.
        aiming_at: Return the problem in which the whole board must also score at least this much.
        to_json: Return the fields that describe the problem in a saved result.
    """

    board: Board
    cells: tuple[int, ...]
    pool: tuple[int, ...]
    max_breaks: int | None = None
    pins: tuple[Clue, ...] = ()
    bans: tuple[Ban, ...] = ()
    target: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "board", read_argument("board", self.board, Board))
        self.puzzle.check_settled()
        for name in ("cells", "pool"):
            numbers = whole_numbers(name, getattr(self, name))
            object.__setattr__(self, name, tuple(sorted(set(numbers))))
        for name in ("max_breaks", "target"):
            object.__setattr__(self, name, read_argument(name, getattr(self, name), int | None))
        if self.max_breaks is not None and self.max_breaks < 0:
            raise InputError(f"a budget of {self.max_breaks} breaks is negative", "use 0 or more")
        self.puzzle.check_cells(self.cells)
        for clue in self.puzzle.clues:
            if clue.cell in self.cells or self.board.placements[clue.cell] != clue.placement:
                where = self.puzzle.where(clue.cell)
                raise InputError(f"the clue at {where} must be on the board, and not free")
        strangers = set(self.pool) - _available(self.board, self.cells)
        if strangers:
            raise InputError(
                f"piece {min(strangers) + 1} is not available", "take it from the pool"
            )
        for name, rules in zip(("pins", "bans"), in_order(self.pins, self.bans), strict=True):
            object.__setattr__(self, name, rules)
        if self.constraints:
            self.constraints.check(set(self.cells), set(self.pool))
        if self.target is not None and not (
            self.max_breaks == 0 and self.top_score is not None and self.top_score < self.target
        ):
            raise InputError("only a target out of reach is stored", "use aiming_at to set one")

    @classmethod
    def refill(cls, board: Board, cells: Iterable[int], max_breaks: int | None = None) -> "Problem":
        """Free `cells`, except clues. The pool is their pieces and all the unplaced ones."""
        board = read_argument("board", board, Board)
        free = set(whole_numbers("cells", cells)) - {clue.cell for clue in board.puzzle.clues}
        board.puzzle.check_cells(free)
        return cls(board, tuple(free), tuple(_available(board, free)), max_breaks)

    def constrained(self, pins: Iterable[Clue] = (), bans: Iterable[Ban] = ()) -> "Problem":
        """With these pins and bans too, except those that a frozen piece already keeps."""
        pins, bans = in_order(pins, bans)
        if not (pins or bans):
            return self
        free = set(self.cells)

        def matters(rule: Clue | Ban) -> bool:
            check_numbers(self.puzzle, rule)
            there = self.board.placements[rule.cell]
            kept = (there in named_placements(self.puzzle, rule)) != isinstance(rule, Ban)
            return rule.cell in free or there == EMPTY or not kept

        pins, bans = (*self.pins, *filter(matters, pins)), (*self.bans, *filter(matters, bans))
        return replace(self, pins=pins, bans=bans)

    def aiming_at(self, score: int | None) -> "Problem":
        """With the budget at which the whole board scores at least this, if that is tighter."""
        if score is None:
            return self
        score = int(read_argument("score", score, int))
        check_target(score, self.puzzle)
        budget = self.whole_top_score() - score
        if budget < 0:
            return replace(self, max_breaks=0, target=score)
        return replace(self, max_breaks=min(budget, self.ceiling)) if self.ceiling >= 0 else self

    def whole_top_score(self) -> int:
        if self.top_score is None:
            raise InputError(
                "cells outside the region are empty, so a refill has no whole board's score",
                "name a region that holds every empty cell",
            )
        return self.top_score

    @cached_property
    def top_score(self) -> int | None:
        """The board's score with a filling that has no break; None while other cells are empty."""
        board = self.board
        if board.placed + np.count_nonzero(~board.filled[list(self.cells)]) < self.puzzle.size:
            return None
        return board.max_score - board.breaks + board.breaks_touching(self.cells)

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(self.puzzle, self.pins, self.bans)

    @property
    def format_version(self) -> int:
        """The least that a file of this problem states. A reader of version 1 must refuse it."""
        return 2 if self.constraints or self.target is not None else 1

    @property
    def puzzle(self) -> Puzzle:
        return self.board.puzzle

    @property
    def conditions(self) -> str:
        """The clues, pins and bans that every filling keeps, as the end of a sentence."""
        return f"with {describe_clues(self.board)}{self.constraints}"

    @property
    def pinned(self) -> tuple[int, ...]:
        return tuple(clue.cell for clue in self.puzzle.clues)

    @property
    def exact_pool(self) -> bool:
        """Whether every piece of the pool must be used."""
        return len(self.pool) == len(self.cells)

    @cached_property
    def links(self) -> Ints:
        """`links[i, side]` is the index in `cells` of the free cell across that side, or NONE."""
        # One spare entry at the end answers for OUTSIDE.
        index = np.full(self.puzzle.size + 1, NONE, np.int32)
        index[list(self.cells)] = np.arange(len(self.cells))
        return index[self.puzzle.neighbours[list(self.cells)]]

    @cached_property
    def fixed(self) -> Ints:
        """`fixed[i, side]` is the colour that a frozen piece shows to that side, or NONE."""
        across = self.puzzle.neighbours[list(self.cells)]
        frozen = (across != OUTSIDE) & (self.links == NONE) & self.board.filled[across]
        shown = self.board.edges[across, [opposite(side) for side in range(4)]]
        return np.where(frozen, shown, NONE).astype(np.int32)

    @cached_property
    def seam_count(self) -> int:
        """The seams that can break: between free cells, or a free cell and a frozen piece."""
        return int((self.links != NONE).sum() // 2 + (self.fixed != NONE).sum())

    @property
    def ceiling(self) -> int:
        """The most breaks that an acceptable filling can have."""
        if self.target is not None:
            return -1
        return self.seam_count if self.max_breaks is None else min(self.max_breaks, self.seam_count)

    @cached_property
    def options(self) -> tuple[Ints, ...]:
        """For each free cell, the placements that fit its rim, without repeated rotations.

        Pins and bans do not thin these out, so that they change no variable's number.
        """
        puzzle = self.puzzle
        placements = np.array(
            [4 * piece + r for piece in self.pool for r in range(puzzle.distinct_rotations(piece))],
            np.int32,
        )
        rims = puzzle.cell_rims[list(self.cells)].tolist()
        by_rim = {rim: placements[puzzle.placement_rims[placements] == rim] for rim in set(rims)}
        return tuple(by_rim[rim] for rim in rims)

    def allowed(self, index: int) -> Ints:
        """The options of the free cell with this index that its pins and bans leave."""
        options = self.options[index]
        return options[self.constraints.allow(self.cells[index], options)]

    def perfect_options(self, memory_mb: int) -> list[Ints]:
        """For each free cell, what is `allowed` and breaks no frozen seam, in every rotation."""
        sides, found, room = self.puzzle.sides, [], (memory_mb << 20) // _BYTES_AN_OPTION
        for index, fixed in enumerate(self.fixed):
            own = self.allowed(index)
            own = own[((sides[own] == fixed) | (fixed == NONE)).all(axis=1)]
            turned = np.add.outer(own // 4 * 4, range(4)).astype(np.int32)
            found.append(turned[(sides[turned] == sides[own][:, None]).all(axis=2)])
            if (room := room - len(found[-1])) < 0:
                raise InputError(f"the placements need over {memory_mb} MB", "free fewer cells")
        return found

    def pieces_for(self, index: int) -> list[int]:
        return list(dict.fromkeys((self.allowed(index) // 4).tolist()))

    @cached_property
    def fillable(self) -> bool:
        """Whether there is a filling: enough corner, side and inner pieces, that may lie there."""
        rims = self.puzzle.cell_rims[list(self.cells)].tolist()
        offered = self.puzzle.placement_rims[[4 * piece for piece in self.pool]].tolist()
        if not Counter(_RIM_CLASS[r] for r in rims) <= Counter(_RIM_CLASS[r] for r in offered):
            return False
        # Any other cell takes any piece of its class that these leave.
        ruled = [index for index, cell in enumerate(self.cells) if cell in self.constraints.cells]
        return match(ruled, self.pieces_for, {})

    @property
    def standing(self) -> tuple[int, ...] | None:
        """The filling that the board has now, if it is full, from the pool and allowed."""
        filling = self.filling_of(self.board)
        offered = {placement // 4 for placement in filling} <= set(self.pool)
        return filling if offered and self.broken_at(filling) is None else None

    def broken_at(self, filling: Sequence[int] | Ints) -> int | None:
        """A cell in which the filling goes against a pin or a ban."""
        return self.constraints.broken_at(zip(self.cells, filling, strict=True))

    @property
    def breaks_before(self) -> int | None:
        full = all(self.board.placements[cell] != EMPTY for cell in self.cells)
        return self.board.breaks_touching(self.cells) if full else None

    def apply(self, filling: Sequence[int] | Ints) -> Board:
        """The board with this filling, after checking pool, rim, pins, bans and repeated pieces."""
        if len(filling) != len(self.cells):
            raise InputError(f"a filling needs {len(self.cells)} placements, not {len(filling)}")
        pool = set(self.pool)
        for cell, placement in zip(self.cells, filling, strict=True):
            if placement // 4 not in pool:
                raise InputError(f"{self.puzzle.where(cell)} holds no piece of the pool")
        if (fault := self.broken_at(filling)) is not None:
            raise InputError(f"{self.puzzle.where(fault)} goes against a pin or a ban")
        if tuple(filling) == self.filling_of(self.board):
            return self.board
        return self.board.with_placements(self.cells, filling)

    def filling_of(self, board: Board) -> tuple[int, ...]:
        return tuple(board.placements[cell] for cell in self.cells)

    def own_fields(self) -> Document:
        """What tells this problem from others on the same board."""
        own: Document = {
            "cells": list(self.cells),
            "pool": list(self.pool),
            "max_breaks": self.max_breaks,
        }
        if self.constraints:
            own |= {"pins": list(map(list, self.pins)), "bans": list(map(list, self.bans))}
        return own if self.target is None else {**own, "target": self.target}

    @classmethod
    def from_own_fields(cls, document: Document, board: Board) -> "Problem":
        def number(value: object) -> int | None:
            return None if value is None else integer(value)

        return cls(
            board,
            integers(document["cells"]),
            integers(document["pool"]),
            number(document["max_breaks"]),
            tuple(Clue(*integers(pin)) for pin in document.get("pins", ())),
            tuple(Ban(integer(c), integer(p), number(r)) for c, p, r in document.get("bans", ())),
            number(document.get("target")),
        )

    def to_json(self) -> Document:
        puzzle = self.puzzle
        return {
            **self.own_fields(),
            "pinned": list(self.pinned),
            "name": puzzle.name,
            "official": puzzle.official,
            "motifs_order": puzzle.motifs_order,
            "width": puzzle.width,
            "height": puzzle.height,
            "pieces": [list(piece) for piece in puzzle.pieces],
            "placements_before": list(self.board.placements),
        }

    @classmethod
    def from_json(cls, document: Document) -> "Problem":
        with reading_fields("saved problem"):
            placements = integers(document["placements_before"])
            motifs_order = document["motifs_order"]
            puzzle = Puzzle(
                integer(document["width"]),
                integer(document["height"]),
                tuple(integers(piece) for piece in document["pieces"]),
                tuple(Clue(c, *divmod(placements[c], 4)) for c in integers(document["pinned"])),
                str(document["name"]),
                document["official"] is True and len(placements) == 256,
                None if motifs_order is None else str(motifs_order),
            )
            return cls.from_own_fields(document, Board(puzzle, placements))


def warm_up_problem() -> Problem:
    """A puzzle of two pieces. Solving it compiles or loads a kernel, and does next to no work."""
    piece = (0, 1, 0, 0)
    return Problem.refill(Board.empty(Puzzle(2, 1, (piece, piece))), (0, 1))


def check_target(score: int, puzzle: Puzzle) -> None:
    if not 0 <= score <= puzzle.max_score:
        raise InputError(
            f"no board of this puzzle scores {score}", f"use a target of 0 to {puzzle.max_score}"
        )


def too_many_copies(board: Board, problems: int) -> bool:
    """Whether a file should state the board once, and not with each of so many problems."""
    return board.puzzle.size > 256 and board.puzzle.size * problems > 2**16


# Two patterns of rim sides are in one class when a rotation turns one into the other.
_RIM_CLASS = [canonical(tuple(bits >> side & 1 for side in range(4))) for bits in range(16)]


def _available(board: Board, cells: Iterable[int]) -> set[int]:
    lifted = {board.placements[cell] // 4 for cell in cells if board.placements[cell] != EMPTY}
    return lifted | set(board.unplaced_pieces)
