"""The direct encoding: one variable for each (cell, piece, rotation) that fits the rim.

1. Each free cell has exactly one placement.
2. Each piece is used at most once, and at least once if the pool is exact.
3. Two placements that disagree across a seam are not both chosen, unless the seam is a break.
4. A placement that disagrees with a frozen piece is not chosen, unless the seam is a break.
"""

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints, opposite
from e2exact.encodings.breakable import shown
from e2exact.encodings.builder import CnfBuilder
from e2exact.encodings.formula import Conflicts


def encode_direct(builder: CnfBuilder) -> list[Ints]:
    problem, formula = builder.problem, builder.formula
    placed = builder.new_placements()
    seams = builder.new_breaks()

    for in_cell in placed:
        formula.add_clause(in_cell)
        builder.at_most_one(formula, in_cell)

    builder.use_pieces(placed, [options // 4 for options in problem.options])

    for (near, side, far, colour), broken in seams:
        colours = shown(problem, near, side)
        if far != NONE:
            facing = shown(problem, far, opposite(side))
            formula.blocks.append(Conflicts(placed[near], colours, placed[far], facing, broken))
        else:
            formula.add_each(-placed[near][colours != colour], broken)

    return [in_cell[:, None] for in_cell in placed]
