"""The schedule that a puzzle gets when the user gives none."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from e2exact.board.clues import CENTRE_CLUE
from e2exact.board.puzzle import OUTSIDE, RIM, SOUTH, WEST, Puzzle
from e2exact.builders.backtrack.schedule import Schedule, trusted_schedule
from e2exact.builders.orders import TAIL_ROWS
from e2exact.instances import load_puzzle

# These are Joshua Blackwood's figures, with his colours in the default numbering.
_BLACKWOOD_COLOURS = (5, 20, 7)
_BLACKWOOD_QUOTAS = ((16, 0), (26, 28), (56, 71), (76, 89), (102, 106), (160, 119))
_BLACKWOOD_BREAKS = (201, 206, 211, 216, 221, 225, 229, 233, 237, 239)
# His ten breaks aim at 470, which takes months. Ten more let a short run reach the last cell.
_CLOSING_BREAKS = (241, 243, 245, 247, 249, 251, 252, 253, 254, 255)

_QUOTA_SHARE_WITH_CLUES = 0.9
_BREAKS_PER_CLUE = 2
# Each level should be this much wider than the last, since the model hopes for too much.
_GROWTH = 1.07
# One inner colour in six is favoured.
_COLOURS_PER_FAVOURED = 6


class _Branching(NamedTuple):
    """How many placements a cell can expect that match both known sides, or just one of them."""

    matching: float
    breaking: float


def default_schedule(puzzle: Puzzle) -> Schedule:
    """The official set gets Blackwood's schedule, and any other puzzle one from its colours."""
    if not puzzle.official:
        return _derived(puzzle)
    # A file of the official set may number the colours in its own way.
    default_names = load_puzzle("official").sides.ravel().tolist()
    own_name = dict(zip(default_names, puzzle.sides.ravel().tolist(), strict=True))
    schedule = trusted_schedule(
        favoured=tuple(own_name[colour] for colour in _BLACKWOOD_COLOURS),
        quotas=_BLACKWOOD_QUOTAS,
        breaks=_BLACKWOOD_BREAKS + _CLOSING_BREAKS,
    )
    return eased_for_clues(schedule, puzzle)


def eased_for_clues(schedule: Schedule, puzzle: Puzzle) -> Schedule:
    """Adapt a schedule that was made for the centre clue alone to the puzzle's other clues.

    A clue in the first rows puts the quotas out of reach, so they are lowered. A clue in the last
    rows costs breaks, so more are allowed where the scan first touches it.
    """
    depth_of = np.argsort(schedule.order(puzzle))
    last_quota_depth, _ = schedule.quotas[-1]
    breaks, share = list(schedule.breaks), 1.0
    for clue in set(puzzle.clues) - {CENTRE_CLUE}:
        if depth_of[clue.cell] > last_quota_depth:
            around = [cell for cell in puzzle.neighbours[clue.cell] if cell != OUTSIDE]
            breaks += sorted(depth_of[around].tolist())[:_BREAKS_PER_CLUE]
        else:
            share = _QUOTA_SHARE_WITH_CLUES
    quotas = tuple((depth, int(share * count)) for depth, count in schedule.quotas)
    return trusted_schedule(schedule.favoured, quotas, tuple(sorted(breaks)), schedule.tail_rows)


def _derived(puzzle: Puzzle) -> Schedule:
    """The rarest inner colours are favoured. They get no quota, which could rule out a solution."""
    tail_rows = min(TAIL_ROWS, puzzle.height // 3)
    order = trusted_schedule(tail_rows=tail_rows).order(puzzle)
    breaks = _break_depths(list(_branching(puzzle, order)))
    inner = _half_edges(puzzle, frame=False)
    by_rarity = sorted(inner, key=lambda colour: (inner[colour], colour))
    favoured = by_rarity[: len(inner) // _COLOURS_PER_FAVOURED]
    return trusted_schedule(tuple(favoured), (), breaks, tail_rows)


def _break_depths(branching: list[_Branching]) -> tuple[int, ...]:
    """Past the tree's widest level, allow one more break whenever the tree would stop growing.

    `nodes[b]` is the expected number of partial boards with b breaks, for each one at the widest
    level. A step deeper keeps b with a matching placement, and raises it with a breaking one.
    """
    log_widths = np.cumsum([np.log(level.matching) for level in branching])
    widest = int(log_widths.argmax())
    nodes = np.ones(1)
    depths = []
    for depth in range(widest + 1, len(branching)):
        deeper = np.convolve(nodes, branching[depth])
        without_a_new_break = deeper[:-1].sum()
        if without_a_new_break < _GROWTH ** (depth - widest):
            depths.append(depth)
        nodes = deeper[: len(depths) + 1]
    return tuple(depths)


def _branching(puzzle: Puzzle, order: list[int]) -> Iterator[_Branching]:
    """Yield what each cell of the scan can expect if the colours fall at random."""
    rims = puzzle.cell_rims.tolist()
    frame_chance = _chance_of_a_match(_half_edges(puzzle, frame=True))
    inner_chance = _chance_of_a_match(_half_edges(puzzle, frame=False))

    def chance(cell: int, side: int) -> float:
        other = puzzle.neighbours[cell, side]
        if other == OUTSIDE:
            return 1.0
        return frame_chance if rims[cell] & rims[other] else inner_chance

    # Corner, side and inner pieces are told apart by their number of rim sides.
    pieces_left = Counter(rim.bit_count() for rim in rims)
    for cell in order:
        kind = rims[cell].bit_count()
        rotations = 1 if rims[cell] else 4
        placements = pieces_left[kind] * rotations
        pieces_left[kind] -= 1
        west, south = chance(cell, WEST), chance(cell, SOUTH)
        just_one = west + south - 2 * west * south
        yield _Branching(placements * west * south, placements * just_one)


def _chance_of_a_match(half_edges: Counter[int]) -> float:
    """Return the chance that two half-edges drawn at random have the same colour."""
    if not half_edges:
        return 1.0
    return sum(count**2 for count in half_edges.values()) / half_edges.total() ** 2


def _half_edges(puzzle: Puzzle, *, frame: bool) -> Counter[int]:
    """Count by colour the half-edges that join two frame pieces, or else all the others."""
    counts: Counter[int] = Counter()
    for piece in puzzle.pieces:
        for side, colour in enumerate(piece):
            beside_the_rim = RIM in (piece[(side - 1) % 4], piece[(side + 1) % 4])
            if colour != RIM and beside_the_rim == frame:
                counts[colour] += 1
    return counts
