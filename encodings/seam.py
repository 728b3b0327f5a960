"""The seam encoding: the placements of the direct encoding, and a variable per (side, colour).

1. A placement implies the colours of its sides, and a side has exactly one colour.
2. Support: a side's colour implies one of the placements that show it there.
3. The two sides at a seam have the same colour, unless the seam is a break.
4. A piece is in a cell exactly when one of its rotations is. Each cell has a piece. Each piece is
   in at most one cell, and in at least one if the pool is exact.

The colours leave a cell only one look, so "at most one placement in a cell" is needed only between
identical pieces.
"""

import numpy as np

from e2exact.board.puzzle import Ints
from e2exact.encodings.breakable import shown
from e2exact.encodings.builder import CnfBuilder
from e2exact.encodings.formula import Formula, grouped


def encode_seam(builder: CnfBuilder) -> list[Ints]:
    problem, formula = builder.problem, builder.formula
    placed = builder.new_placements()
    pieces = [np.unique(options // 4) for options in problem.options]
    held = [
        _pieces_in_cell(formula, in_cell, fitting.searchsorted(options // 4).astype(np.int32))
        for in_cell, fitting, options in zip(placed, pieces, problem.options, strict=True)
    ]
    builder.end_group("pieces, by cell and piece, in cells where a piece can turn")

    for index, palettes in enumerate(builder.new_colours()):
        for side, (colours, variables) in palettes.items():
            showing = shown(problem, index, side)
            formula.add_each(-placed[index], variables[showing])
            keys = colours.searchsorted(showing).astype(np.int32)
            support = grouped(placed[index], keys, len(colours))
            formula.add(np.column_stack([-variables[colours], support]))

    for in_cell in held:
        formula.add_clause(in_cell)
    builder.separate_identical(held, pieces)
    builder.use_pieces(held, pieces)

    return [in_cell[:, None] for in_cell in placed]


def _pieces_in_cell(formula: Formula, placements: Ints, owners: Ints) -> Ints:
    """A variable for each piece of a cell, where `owners` numbers the placements' pieces from 0."""
    count = int(owners.max(initial=-1)) + 1
    if count == len(placements):
        return placements
    held = formula.new(count)
    formula.add_each(-placements, held[owners])
    formula.add(np.column_stack([-held, grouped(placements, owners, count)]))
    return held
