"""`moves`: the scores that a board's rotations, swaps and short cycles lead to."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, permutations, product
from typing import Unpack

import numpy as np

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues, pin_clues
from e2exact.board.public import LimitFields, public
from e2exact.board.puzzle import OUTSIDE, RIM, Ints, Puzzle
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.limits import Limits
from e2exact.instances import Source, load_board
from e2exact.instances.formats.json_files import write_site_board

# The kind of a move, by the number of its cells.
_KINDS = {1: "rotations", 2: "swaps", 3: "cycles_3", 4: "cycles_4", 5: "cycles_5"}
# Two parts of the swaps are also counted by themselves.
_TWINS = {
    "near_twins": "swaps of pieces that share three sides as the set lists them",
    "near_twins_turned": "swaps of pieces that share three sides in some rotation",
}
_BATCH = 4096
_ILLEGAL = -(10**6)


@dataclass(frozen=True)
class Census:
    """The answer of `moves`.

    Attributes:
        counts: `counts[kind][score]` is the number of moves of that kind that lead to that score.
        before: The given board.
        board: The best board after one move, or the given one if no move gains.
        complete: Whether every move was tried before a limit came.

    Methods:
        to_json: Return the answer as a dictionary, which also serves as a board.
    """

    before: Board
    board: Board
    counts: dict[str, dict[int, int]]
    complete: bool

    def to_json(self) -> Document:
        """A board document with more fields, so that it serves as a board too."""
        counts = {kind: {str(s): n for s, n in own.items()} for kind, own in self.counts.items()}
        more = {"score_before": self.before.score, "complete": self.complete}
        return {**json.loads(write_site_board(self.board)), **more, **counts}

    def __str__(self) -> str:
        found = f"One move takes {self.before.score} to {self.board.score} at best"
        if not self.complete:
            found += " so far"
        lines = [f"{found}, with {describe_clues(self.before)}."]
        for kind, own in self.counts.items():
            best = ", ".join(f"{score} by {n:,}" for score, n in islice(own.items(), 4))
            lines.append(f"{kind:17}{sum(own.values()):10,} moves  {best}")
        lines += [f"{kind} are the {meaning}." for kind, meaning in _TWINS.items()]
        return "\n".join(lines)


@public
def moves(
    board: Source,
    *,
    length: int = 3,
    clues: str = "keep",
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> Census:
    """Try every small change to a board, and count how many lead to each score.

    It tries each rotation, each swap, and each cycle of 3 to `length` cells that have a break. The
    pieces of a swap or a cycle take their best rotations. The rim stays outward, and clues stay.
    """
    if not 2 <= length <= max(_KINDS):
        raise InputError(f"cannot count cycles of {length} cells", f"use 2 to {max(_KINDS)}")
    if not (loaded := load_board(board)).placed:
        raise InputError("this is a puzzle with no piece placed", "name a board")
    best = before = pin_clues(loaded, clues)
    clock, complete = Clock(limits), False
    kinds = [*_TWINS, *(kind for size, kind in _KINDS.items() if size <= length)]
    counts = {kind: Counter[int]() for kind in kinds}
    with clock.interruptible():
        for cycles in _batches(before, length):
            if clock.expired:
                break
            size, turns = cycles.shape[1], np.array(list(product(range(4), repeat=cycles.shape[1])))
            arriving = np.array(before.placements)[np.roll(cycles, 1, axis=1)] // 4 * 4
            scores = _scores(before, cycles, arriving, turns)
            top = scores.max(axis=1)
            counts[_KINDS[size]].update((scores if size == 1 else top).ravel().tolist())
            if size == 2:
                shared = _shared_sides(before.puzzle, arriving)
                counts["near_twins"].update(top[shared[:, 0] == 3].tolist())
                counts["near_twins_turned"].update(top[(shared == 3).any(axis=1)].tolist())
            if top[move := top.argmax()] > best.score:
                best = before.with_placements(
                    cycles[move], arriving[move] + turns[scores[move].argmax()]
                )
                if best.score != top[move]:
                    raise SoundnessError(f"a move to {top[move]} gives {best.score}")
            clock.spend(len(cycles))
        else:
            complete = True
    legal = {
        kind: {score: own[score] for score in sorted(own, reverse=True) if score >= 0}
        for kind, own in counts.items()
    }
    return Census(before, best, legal, complete)


def _shared_sides(puzzle: Puzzle, pairs: Ints) -> Ints:
    """For each pair of unturned pieces, count the sides that agree at each turn of the second."""
    first = puzzle.sides[pairs[:, 0]]
    second = puzzle.sides[pairs[:, 1, None] + np.arange(4)]
    shared: Ints = (first[:, None] == second).sum(axis=2)
    return shared


def _batches(board: Board, length: int) -> Iterator[Ints]:
    """Each cycle once, as a row of cells. Only cells with as many rim sides can share pieces."""
    rims, clues = np.bitwise_count(board.puzzle.cell_rims), [c.cell for c in board.puzzle.clues]
    for size, rim in product(range(1, length + 1), range(5)):
        wanted = board.filled if size < 3 else board.broken.any(axis=1)
        cells = np.setdiff1d(np.flatnonzero(wanted & (rims == rim)), clues).tolist()
        cycles = ((c[0], *rest) for c in combinations(cells, size) for rest in permutations(c[1:]))
        while batch := list(islice(cycles, _BATCH)):
            yield np.array(batch, np.int32)


def _scores(board: Board, cycles: Ints, arriving: Ints, turns: Ints) -> Ints:
    """For each move and each way to turn its pieces; negative if that is illegal, or no move."""
    puzzle, options = board.puzzle, arriving[..., None] + np.arange(4)
    looks, across = puzzle.sides[options], puzzle.neighbours[cycles]  # [move, cell, (turn,) side]
    facing = np.where(across == OUTSIDE, RIM, board.edges[across, np.arange(4) ^ 2])
    joins = across[..., None] == cycles[:, None, None, :]  # [move, cell, side, other cell]
    outer = (facing != RIM) & ~joins.any(axis=3)
    # A seam between two cells of the move shows in both.
    lost = (((board.edges[cycles] == facing) & (facing != RIM)) * (1 + outer)).sum(axis=(1, 2)) // 2
    gains = ((looks == facing[:, :, None]) & outer[:, :, None]).sum(axis=3, dtype=np.int32)
    gains[puzzle.placement_rims[options] != puzzle.cell_rims[cycles][..., None]] = _ILLEGAL
    gains[options == np.array(board.placements)[cycles][..., None]] = _ILLEGAL
    scores: Ints = np.tile(board.score - lost[:, None].astype(np.int32), len(turns))
    for one in range(cycles.shape[1]):
        scores += gains[:, one, turns[:, one]]
        for other in range(one):
            rows, sides = np.nonzero(joins[:, one, :, other])
            here, there = looks[rows, one, :, sides], looks[rows, other, :, sides ^ 2]
            scores[rows] += here[:, turns[:, one]] == there[:, turns[:, other]]
    return scores
