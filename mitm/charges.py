"""How a route counts breaks, so that each meets the limit of the cell that it is charged to.

A seam is seen with the later of its two cells, but `spread.py` charges it to the earlier. Where the
limit has risen in between, the seam is *overdue*: it belongs to a prefix with a lower limit. So if
a node's breaks have reached its limit, one of them is on a seam that is not overdue.

One number holds all this. A node's *cost* is twice its breaks, less one if it has a *rebate*: a
break on a seam that is not overdue, since the limit last rose. While overdue seams are still to
come, the cost must stay below twice the limit. Elsewhere nothing earns a rebate, and the cost may
reach twice the limit. A lower cost is never worse, so a suffix table stores just the highest that
can go on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import inlined, kernel

Int64s = NDArray[np.int64]


class Charges(NamedTuple):
    caps: Int64s  # [depth]: the highest cost with this cell's breaks, before a rebate lapses
    earning: Int64s  # [depth]: 1 if a break can earn a rebate here, as one with a frozen piece does
    earns: Int64s  # [depth, side]: 1 if a break on this side does
    lapses: Int64s  # [depth]: 1 if a rebate ends after this cell


@kernel
def charged_depths(across: Ints, order: Ints) -> Ints:
    """`[depth, side]`: the depth of the cell to which the seam there is charged.

    That is the cell from which the other lies less than half the cycle ahead, or else the one with
    the lower index. So it does not depend on the start.
    """
    size, charged = len(order), np.empty(across.shape, np.int32)
    for depth in range(size):
        for side in range(4):
            other = across[depth, side]
            ahead = 2 * ((other - depth) % size) + (order[depth] > order[other])
            charged[depth, side] = depth if other == NONE or ahead <= size else other
    return charged


def charges_along(limits: Ints, charged: Ints | None) -> Charges:
    """Without `charged` depths, a seam meets only the limit of the cell with which it is seen."""
    caps, earning, lapses = np.zeros((3, len(limits)), np.int64)
    charges = Charges(caps, earning, np.zeros((len(limits), 4), np.int64), lapses)
    caps += 2 * limits
    if charged is not None:
        _find_overdue(limits, charged, charges)
    return charges


@kernel
def _find_overdue(limits: Ints, charged: Ints, charges: Charges) -> None:
    for depth in range(len(limits) - 1, -1, -1):
        limit, overdue = limits[depth], False
        for side in range(4):
            overdue |= limits[charged[depth, side]] < limit
        more = (
            depth + 1 < len(limits)
            and limits[depth + 1] == limit
            and charges.earning[depth + 1] > 0
        )
        if overdue or more:
            charges.caps[depth] -= 1
            charges.earning[depth], charges.lapses[depth] = 1, not more
            for side in range(4):
                charges.earns[depth, side] = limits[charged[depth, side]] >= limit


@inlined
def after_a_break(cost: int, earns: int) -> int:
    return cost + 2 - earns | earns


@inlined
def before_breaks(room: int, breaks: int, earns: int) -> int:
    """The highest cost that so many breaks leave within `room`."""
    rebate = earns & (breaks > 0)
    return room - (2 * breaks - rebate) & ~rebate
