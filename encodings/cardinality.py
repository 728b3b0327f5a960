"""At most one, and at most k.

These are written out here, and not taken from python-sat, because a stored proof refers to the
exact clauses and must outlive any release of that library.
"""

from collections.abc import Callable

import numpy as np

from e2exact.board.puzzle import Ints
from e2exact.encodings.formula import Formula, Pairwise

AtMostOne = Callable[[Formula, Ints], None]

_GROUP = 3


def pairwise(formula: Formula, literals: Ints) -> None:
    """No two are true: n(n − 1)/2 clauses and no new variable."""
    if len(literals) > 1:
        formula.blocks.append(Pairwise(literals))


def sequential(formula: Formula, literals: Ints) -> None:
    """Sinz (2005): `seen[i]` follows from any of the first i + 1 literals, and bars the next."""
    if len(literals) <= 5:
        pairwise(formula, literals)
        return
    seen = formula.new(len(literals) - 1)
    formula.add_each(-literals[:-1], seen)
    formula.add_each(-seen[:-1], seen[1:])
    formula.add_each(-seen, -literals[1:])


def commander(formula: Formula, literals: Ints) -> None:
    """Klieber and Kwon (2007): at most one in each group of three, and at most one commander.

    A commander is true exactly when a literal of its group is.
    """
    while len(literals) > 2 * _GROUP:
        whole = len(literals) // _GROUP * _GROUP
        first, second, third = literals[:whole].reshape(-1, _GROUP).T
        commanders = formula.new(len(first))
        for one, other in ((first, second), (first, third), (second, third)):
            formula.add_each(-one, -other)
        formula.add_each(-literals[:whole], np.repeat(commanders, _GROUP))
        formula.add_each(-commanders, first, second, third)
        literals = np.concatenate([commanders, literals[whole:]])
    pairwise(formula, literals)


AT_MOST_ONE: dict[str, AtMostOne] = {
    "pairwise": pairwise,
    "sequential": sequential,
    "commander": commander,
}


def at_most(formula: Formula, literals: Ints, bound: int) -> None:
    """Sinz's sequential counter.

    `reached[i, k]` follows from more than k of the first i + 1 literals being true.
    """
    if bound >= len(literals):
        return
    if bound == 0:
        formula.add_each(-literals)
        return
    reached = formula.new((len(literals) - 1) * bound).reshape(-1, bound)
    formula.add_each(-literals[:-1], reached[:, 0])
    formula.add_each(-reached[:-1].ravel(), reached[1:].ravel())
    formula.add_each(
        -np.repeat(literals[1:-1], bound - 1), -reached[:-1, :-1].ravel(), reached[1:, 1:].ravel()
    )
    formula.add_each(-literals[1:], -reached[:, -1])
