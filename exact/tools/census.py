"""`moves`: the scores that a board's rotations, swaps and short cycles lead to."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, permutations, product

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues, pin_clues
from e2exact.board.defects import MAX_RADIUS, halo_cells
from e2exact.board.puzzle import OUTSIDE, RIM, Ints
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.board.runtime.wording import table
from e2exact.instances import Source, load_board
from e2exact.instances.formats.json_files import write_site_board

MAX_LENGTH = 5
_BATCH = 4096
_SCORES_SHOWN = 4
_ILLEGAL = -(10**6)


@dataclass(frozen=True)
class Census:
    """For each kind of move, how many lead to each score. `cycles` has that for each length.

    `near_twins` are the swaps of two pieces that differ in one side, as the set lists them.
    `board` is the best that one move gives, or `before` if none gains.
    """

    before: Board
    board: Board
    rotations: Counter[int]
    swaps: Counter[int]
    near_twins: Counter[int]
    cycles: dict[int, Counter[int]]
    complete: bool
    interrupted: bool

    def to_json(self) -> Document:
        """A board document with more fields, so that it serves as a board too."""

        def by_score(counts: Counter[int]) -> Document:
            return {str(score): counts[score] for score in sorted(counts, reverse=True)}

        return {
            **json.loads(write_site_board(self.board)),
            "score_before": self.before.score,
            "rotations": by_score(self.rotations),
            "swaps": by_score(self.swaps),
            "near_twins": by_score(self.near_twins),
            "cycles": {str(length): by_score(counts) for length, counts in self.cycles.items()},
            "complete": self.complete,
            "interrupted": self.interrupted,
        }

    def __str__(self) -> str:
        kinds = {"rotations": self.rotations, "swaps": self.swaps, "near twins": self.near_twins}
        kinds |= {f"{length}-cycles": counts for length, counts in self.cycles.items()}
        rows = [["Kind", "Moves", "Best scores (moves)"]]
        for kind, counts in kinds.items():
            best = sorted(counts.items(), reverse=True)[:_SCORES_SHOWN]
            rows.append([kind, f"{counts.total():,}", ", ".join(f"{s} ({n:,})" for s, n in best)])
        found = "No move improves on" if self.board is self.before else "The best move raises"
        found += f" {self.before.score}" + f" to {self.board.score}" * (self.board != self.before)
        stopped = "" if self.complete else " It stopped early, so other moves may do better."
        return "\n".join([f"{found}, with {describe_clues(self.before)}.{stopped}", *table(rows)])


def moves(
    board: Source,
    *,
    length: int = 3,
    radius: int = 0,
    clues: str = "keep",
    limits: Limits | None = None,
) -> Census:
    """Try every rotation, every swap, and the cycles of 3 to `length` cells near the breaks.

    Those are the cells within `radius` of one that has a break. A swap or a cycle turns its pieces
    at best. The rim stays outward, and clues stay.
    """
    if not 2 <= length <= MAX_LENGTH:
        raise InputError(f"cannot count cycles of {length} cells; use 2 to {MAX_LENGTH}")
    if not 0 <= radius <= MAX_RADIUS:
        raise InputError(f"a radius of {radius} is impossible; use 0 to {MAX_RADIUS}")
    if not (loaded := load_board(board)).placed:
        raise InputError("this is a puzzle with no piece placed; name a board")
    best = before = pin_clues(loaded, clues)
    puzzle, clock, complete = before.puzzle, Clock(limits), False
    movable = set(np.flatnonzero(before.filled).tolist()) - {clue.cell for clue in puzzle.clues}
    broken = np.flatnonzero(before.broken.any(axis=1)).tolist()
    near = movable.intersection(halo_cells(puzzle, broken, radius) if broken else ())
    counts, twins = {size: Counter[int]() for size in range(1, length + 1)}, Counter[int]()
    with clock.interruptible():
        for cycles in _batches(before, movable, near, length):
            if clock.expired:
                break
            placements, scores = _outcomes(before, cycles)
            size, top = cycles.shape[1], scores.max(axis=1)
            tallied = scores if size == 1 else top
            counts[size].update(tallied[tallied >= 0].tolist())
            if size == 2:
                twins.update(top[(top >= 0) & _near_twins(before, cycles)].tolist())
            if top.max() > best.score:
                move = top.argmax()
                turned = placements[move] + _turns(size)[scores[move].argmax()]
                best = before.with_placements(cycles[move], turned)
                if best.score != top.max():
                    raise SoundnessError(f"a move to {top.max()} gives {best.score}")
            clock.spend(len(cycles))
            clock.report(Progress(stage=f"moving {size} at a time", score=best.score))
        else:
            complete = True
    rotations, swaps = counts.pop(1), counts.pop(2)
    return Census(before, best, rotations, swaps, twins, counts, complete, clock.interrupted)


def _batches(board: Board, movable: set[int], near: set[int], length: int) -> Iterator[Ints]:
    """Each cycle once, as a row of cells. Only cells with as many rim sides can share pieces."""
    rims = np.bitwise_count(board.puzzle.cell_rims)
    for size, rim in product(range(1, length + 1), range(5)):
        cells = sorted(cell for cell in (movable if size < 3 else near) if rims[cell] == rim)
        cycles = (
            (first, *rest)
            for first, *others in combinations(cells, size)
            for rest in permutations(others)
        )
        while batch := list(islice(cycles, _BATCH)):
            yield np.array(batch, np.int32)


def _turns(size: int) -> Ints:
    return np.array(list(product(range(4), repeat=size)), np.int32)


def _outcomes(board: Board, cycles: Ints) -> tuple[Ints, Ints]:
    """The unturned placement that comes into each cell, and the score for each of `_turns`.

    A score is negative if the rim is wrong, or if a rotation is no new look.
    """
    puzzle, size, turns = board.puzzle, cycles.shape[1], _turns(cycles.shape[1])
    arriving = np.array(board.placements, np.int32)[np.roll(cycles, 1, axis=1)] // 4 * 4
    options = arriving[..., None] + np.arange(4)
    looks, standing = puzzle.sides[options], board.edges[cycles]  # [move, cell, (turn,) side]
    across = puzzle.neighbours[cycles]
    facing = np.where(across == OUTSIDE, RIM, board.edges[across, np.arange(4) ^ 2])
    joins = across[..., None] == cycles[:, None, None, :]  # [move, cell, side, other cell]
    outer = (facing != RIM) & ~joins.any(axis=3)
    matched = (standing == facing) & (facing != RIM)
    lost = (matched & outer).sum(axis=(1, 2)) + (matched & ~outer).sum(axis=(1, 2)) // 2
    gains = ((looks == facing[:, :, None]) & outer[:, :, None]).sum(axis=3, dtype=np.int32)
    gains[puzzle.placement_rims[options] != puzzle.cell_rims[cycles][..., None]] = _ILLEGAL
    if size == 1:
        periods = np.array([puzzle.distinct_rotations(p // 4) for p in arriving[:, 0].tolist()])
        unmoved = (looks == standing[:, :, None]).all(axis=3)
        gains[unmoved | (np.arange(4) >= periods[:, None, None])] = _ILLEGAL
    scores = (board.score - lost[:, None]).astype(np.int32)
    scores = scores + sum(gains[:, cell, turns[:, cell]] for cell in range(size))
    for one, other in combinations(range(size), 2):
        rows, sides = np.nonzero(joins[:, one, :, other])
        here, there = looks[rows, one, :, sides], looks[rows, other, :, sides ^ 2]
        scores[rows] += here[:, turns[:, one]] == there[:, turns[:, other]]
    return arriving, scores


def _near_twins(board: Board, pairs: Ints) -> NDArray[np.bool_]:
    """Whether the two pieces agree in three sides, unturned, as in the published census."""
    unturned = board.puzzle.sides[np.array(board.placements)[pairs] // 4 * 4]
    near: NDArray[np.bool_] = (unturned[:, 0] == unturned[:, 1]).sum(axis=1) == 3
    return near
