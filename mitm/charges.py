"""How a route counts breaks, so that each one meets the limit of the cell that it is charged to.

The search sees a seam when it fills the later of the seam's two cells, but `spread.py` lets us
charge the seam to the earlier one. If the limit has risen in between, the seam is *overdue*: it
belongs to a prefix with a lower limit. So if a node's breaks have reached its limit, at least one
of them must be on a seam that is not overdue.

One number holds all this. A node has a *rebate* if, since the limit last rose, it has broken a seam
that is not overdue. Its *cost* is twice its breaks, less one if it has a rebate. The highest cost
that a cell allows is its *cap*. While overdue seams are still to come, the cap is twice the limit
less one, so only a node with a rebate can reach the limit. After the last of them the rebate
*lapses*, nothing earns a new one, and the cap is twice the limit.

One more break changes the cost in one of four ways:

    the node has a rebate    the break earns one    the cost           afterwards
    no  (its cost is even)   no                     rises by 2         it has no rebate
    no  (its cost is even)   yes                    rises by 1         it has a rebate
    yes (its cost is odd)    no                     rises by 2         it keeps its rebate
    yes (its cost is odd)    yes                    rises by 2         it keeps its rebate

For example, take a band of two rows, filled column by column in the order a, b, c, d, e, f. The
limit is 1 up to cell b, and 2 from cell c on.

    a c e       cell     a  b  c  d  e  f
    b d f       limit    1  1  2  2  2  2
                cap      2  2  3  3  4  4

The seams a-c and b-d are overdue: they are charged to a and b, whose limit is 1, but they are seen
at c and d. Suppose that a-b is broken, so that the cost is 2.

- Breaking a-c or b-d as well would charge two breaks to the prefix a, b. The cost would rise to 4,
  which is above the cap of 3, so that node is pruned. Its breaks alone are within the limit of 2.
- Breaking c-d instead is allowed, since that seam is charged to c. It earns a rebate, so the cost
  rises only to 3. After d the rebate lapses, and the cost is 4.

A lower cost is never worse, so a suffix table stores only the highest cost that can go on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import hot, inlined

Int64s = NDArray[np.int64]


class Charges(NamedTuple):
    """The caps and rebates along a route. The flags are 0 or 1, since kernels compute with them."""

    caps: Int64s  # [depth]: the highest cost with this cell's breaks, before a rebate lapses
    earning: Int64s  # [depth]: 1 if a break can earn a rebate here, as one with a frozen piece does
    earns: Int64s  # [depth, side]: 1 if a break on this side earns a rebate
    lapses: Int64s  # [depth]: 1 if a rebate ends after this cell


def charged_depths(across: Ints, order: Ints) -> Ints:
    """Return, for each depth and side, the depth of the cell to which that seam is charged.

    That is the cell from which the other lies less than half the cycle ahead. Between opposite
    cells it is the one with the lower index. So the choice does not depend on the start.
    """
    charged = np.empty(across.shape, np.int32)
    _charge_seams(across, order, charged)
    return charged


@hot
def _charge_seams(across: Ints, order: Ints, charged: Ints) -> None:
    size = len(order)
    for depth in range(size):
        for side in range(4):
            other = across[depth, side]
            twice_ahead = 2 * ((other - depth) % size)
            wins_the_tie = twice_ahead == size and order[depth] < order[other]
            is_ours = other == NONE or twice_ahead < size or wins_the_tie
            charged[depth, side] = depth if is_ours else other


def charges_along(limits: Ints, charged: Ints | None) -> Charges:
    """Return the caps and rebates for these limits, given the result of `charged_depths`.

    Without it, a seam meets only the limit of the cell with which it is seen.
    """
    size = len(limits)
    charges = Charges(
        caps=2 * limits.astype(np.int64),
        earning=np.zeros(size, np.int64),
        earns=np.zeros((size, 4), np.int64),
        lapses=np.zeros(size, np.int64),
    )
    if charged is not None:
        _grant_rebates(limits, charged, *charges)
    return charges


@hot
def _grant_rebates(
    limits: Ints, charged: Ints, caps: Int64s, earning: Int64s, earns: Int64s, lapses: Int64s
) -> None:
    """Lower the cap of each cell from a rise of the limit up to the last overdue seam after it."""
    last = len(limits) - 1
    for depth in range(last, -1, -1):
        limit = limits[depth]
        overdue_here = False
        for side in range(4):
            overdue_here |= limits[charged[depth, side]] < limit
        overdue_later = depth < last and limits[depth + 1] == limit and earning[depth + 1] > 0
        if overdue_here or overdue_later:
            caps[depth] -= 1
            earning[depth] = 1
            lapses[depth] = not overdue_later
            for side in range(4):
                earns[depth, side] = limits[charged[depth, side]] >= limit


@inlined
def after_a_break(cost: int, earns: int) -> int:
    """Return the cost after one more break, as in the table of four cases above.

    If `earns` is 0, this adds 2. If it is 1, this adds 1 and rounds up to an odd number.
    """
    return (cost + 2 - earns) | earns


@inlined
def before_breaks(room: int, breaks: int, earns: int) -> int:
    """Return the highest cost from which so many breaks lead to a cost of at most `room`.

    Breaks that earn a rebate save 1, but only for a node that has none yet. So the highest such
    cost is an even one, and the result is rounded down.
    """
    rebate = earns & (breaks > 0)
    return (room - (2 * breaks - rebate)) & ~rebate
