"""The schedule that a puzzle gets when the user gives none."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from e2exact.board.clues import CENTRE_CLUE
from e2exact.board.colours import seam_colours
from e2exact.board.puzzle import OUTSIDE, SOUTH, WEST, Puzzle
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.orders import TAIL_ROWS
from e2exact.instances import load_puzzle

# Joshua Blackwood's figures, with his colours in the default numbering.
_BLACKWOOD_COLOURS = (5, 20, 7)
_BLACKWOOD_QUOTAS = ((16, 0), (26, 28), (56, 71), (76, 89), (102, 106), (160, 119))
_BLACKWOOD_BREAKS = (201, 206, 211, 216, 221, 225, 229, 233, 237, 239)
# His ten aim at 470, which takes months. These let a short run reach the last cell.
_CLOSING_BREAKS = (241, 243, 245, 247, 249, 251, 252, 253, 254, 255)
# Clues in the first rows put his quotas out of reach, and each clue in the last rows costs breaks.
_QUOTA_SHARE_WITH_CLUES, _BREAKS_PER_CLUE = 0.9, 2
# How much wider each level is meant to be than the last: the model hopes for too much.
_GROWTH = 1.07


def default_schedule(puzzle: Puzzle) -> Schedule:
    """Blackwood's for the official set; for another puzzle, one derived from its colours."""
    if not puzzle.official:
        return _derived(puzzle)
    default_names = load_puzzle("official").sides.ravel().tolist()
    own_name = dict(zip(default_names, puzzle.sides.ravel().tolist(), strict=True))
    schedule = Schedule(
        favoured=tuple(own_name[colour] for colour in _BLACKWOOD_COLOURS),
        quotas=_BLACKWOOD_QUOTAS,
        breaks=_BLACKWOOD_BREAKS + _CLOSING_BREAKS,
    )
    return eased_for_clues(schedule, puzzle)


def eased_for_clues(schedule: Schedule, puzzle: Puzzle) -> Schedule:
    depths = np.argsort(schedule.order(puzzle))
    breaks, share = list(schedule.breaks), 1.0
    for clue in set(puzzle.clues) - {CENTRE_CLUE}:
        around = [cell for cell in puzzle.neighbours[clue.cell] if cell != OUTSIDE]
        if depths[clue.cell] > schedule.quotas[-1][0]:
            breaks += sorted(depths[around].tolist())[:_BREAKS_PER_CLUE]
        else:
            share = _QUOTA_SHARE_WITH_CLUES
    quotas = tuple((depth, int(share * count)) for depth, count in schedule.quotas)
    return replace(schedule, quotas=quotas, breaks=tuple(sorted(breaks)))


def _derived(puzzle: Puzzle) -> Schedule:
    """Past the tree's widest level, allow a break whenever the tree is expected to stop growing.

    The rarest inner colours are favoured, but get no quota: that could rule out a planted board.
    """
    tail_rows = min(TAIL_ROWS, puzzle.height // 3)
    branching = list(_branching(puzzle, Schedule(tail_rows=tail_rows).order(puzzle)))
    widest = int(np.cumsum([np.log(exact) for exact, _ in branching]).argmax())
    nodes_by_breaks, breaks = np.ones(1), []
    for depth in range(widest + 1, puzzle.size):
        exact, broken = branching[depth]
        deeper = np.convolve(nodes_by_breaks, [exact, broken])
        if deeper[:-1].sum() < _GROWTH ** (depth - widest):
            breaks.append(depth)
        nodes_by_breaks = deeper[: len(breaks) + 1]
    inner = seam_colours(puzzle.pieces).inner
    rarest = sorted(inner, key=lambda colour: (inner[colour], colour))[: len(inner) // 6]
    return Schedule(favoured=tuple(rarest), breaks=tuple(breaks), tail_rows=tail_rows)


def _branching(puzzle: Puzzle, order: list[int]) -> Iterator[tuple[float, float]]:
    """For each cell, the expected candidates with no break and with one, if colours were random."""
    chance = {}
    colours = seam_colours(puzzle.pieces)
    for frame, sides in ((False, colours.inner), (True, colours.frame)):
        counts = np.array(list(sides.values()) or [1])
        chance[frame] = float((counts**2).sum() / counts.sum() ** 2)
    rims = puzzle.cell_rims.tolist()
    left = Counter(rim.bit_count() for rim in rims)
    for cell in order:
        west, south = (
            1.0 if other == OUTSIDE else chance[bool(rims[cell] & rims[other])]
            for other in puzzle.neighbours[cell, [WEST, SOUTH]]
        )
        candidates = left[rims[cell].bit_count()] * (1 if rims[cell] else 4)
        left[rims[cell].bit_count()] -= 1
        yield candidates * west * south, candidates * (west + south - 2 * west * south)
