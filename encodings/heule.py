"""The encoding of Heule, "Solving edge-matching problems with satisfiability solvers" (2008).

It has a variable per (cell, piece) and per (side, colour), and no rotation index. Compact form:

1. Each cell has a piece, and each piece has a cell if the pool is exact.
2. Each side has exactly one colour, the same as the side it faces unless the seam is a break.
3. Identical pieces do not share a cell.
4. A piece in a cell forces the cell's colours to be one of its rotations.

By 2 to 4 a cell holds one piece at most, so with an exact pool 1 makes the assignment one-to-one.
Two redundant families help solvers:

- forbidden colours: an inner piece rules out each colour that it lacks, on each side of its cell;
- one-to-one: a piece is in at most one cell. A pool that is not exact needs this.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import MAX_COLOUR, RIM, Ints, Piece
from e2exact.encodings.builder import CnfBuilder
from e2exact.encodings.formula import columns

# (sign, side, colour): the side shows the colour if the sign is 1, and does not if it is −1.
Literal = tuple[int, int, int]
SIDES = range(4)


class _Template(NamedTuple):
    """The clauses of all the pieces that fit one kind of cell, one a row, padded with sign 0."""

    owners: Ints
    signs: Ints
    sides: Ints
    colours: Ints


def encode_heule(builder: CnfBuilder, *, forbidden_colours: bool, one_to_one: bool) -> list[Ints]:
    problem, formula = builder.problem, builder.formula
    pieces = [np.unique(options // 4) for options in problem.options]
    held = [formula.new(len(fitting)) for fitting in pieces]
    builder.end_group("pieces that fit, by cell and piece")
    palettes = builder.new_colours()

    for in_cell in held:
        formula.add_clause(in_cell)
    builder.use_pieces(held, pieces, at_most_once=one_to_one or not problem.exact_pool)
    builder.separate_identical(held, pieces)

    templates: dict[int, _Template] = {}
    witnesses = []
    for index, cell in enumerate(problem.cells):
        options, rims = problem.options[index], int(problem.puzzle.cell_rims[cell])
        shows = np.zeros((4, MAX_COLOUR + 1), np.int32)
        for side, palette in palettes[index].items():
            shows[side] = palette.variables
        if rims not in templates:
            templates[rims] = _template(problem, options)
        owners, signs, sides, colours = templates[rims]
        formula.add(np.column_stack([-held[index][owners], signs * shows[sides, colours]]))

        owner_of_option = pieces[index].searchsorted(options // 4)
        looks = problem.puzzle.sides[options]
        if forbidden_colours and not rims:
            has = np.zeros((len(pieces[index]), MAX_COLOUR + 1), np.bool_)
            has[owner_of_option[:, None], looks] = True
            for palette in palettes[index].values():
                lacking, lacked = np.nonzero(~has[:, palette.colours])
                formula.add(
                    columns(-held[index][lacking], -palette.variables[palette.colours[lacked]])
                )
        witnesses.append(np.column_stack([held[index][owner_of_option], shows[SIDES, looks]]))
    return witnesses


def _template(problem: Problem, options: Ints) -> _Template:
    looks: dict[int, list[Piece]] = {}
    for placement in options.tolist():
        looks.setdefault(placement // 4, []).append(tuple(problem.puzzle.sides[placement].tolist()))
    owned = [
        (owner, clause)
        for owner, rotations in enumerate(looks.values())
        for clause in rotation_clauses(rotations)
    ]
    padded = [[*clause, *[(0, 0, 0)] * (4 - len(clause))] for _, clause in owned]
    signs, sides, colours = np.array(padded, np.int32).reshape(-1, 4, 3).transpose(2, 0, 1)
    return _Template(np.array([owner for owner, _ in owned], np.int32), signs, sides, colours)


def rotation_clauses(looks: Sequence[Piece]) -> list[list[Literal]]:
    """Clauses that hold exactly when a cell shows one of `looks`, given one colour a side.

    `looks` are the distinct rotations of one piece that fit the cell.
    """
    piece = looks[0]
    if len(looks) == 1:
        return [[_shows(side, piece[side])] for side in SIDES if piece[side] != RIM]
    if RIM in piece:
        # A board one cell wide: the piece's two colours go either way round.
        open_sides = [side for side in SIDES if piece[side] != RIM]
        return [[_shows(side, piece[one]) for side in open_sides] for one in open_sides]
    counts = Counter(piece)
    # Turn the piece so that its commonest colour comes first, and second too if it can.
    a, b, c, d = max(
        looks, key=lambda look: (counts[look[0]], look[0] == look[1], look[0] == look[2])
    )
    if a == b == c:  # AAAB: of any two sides one is A, and some side is B.
        some_a = [[_shows(s, a), _shows(t, a)] for s, t in combinations(SIDES, 2)]
        return [*some_a, _somewhere(d)]
    if a == c and b == d:  # ABAB: of two adjacent sides one is A and one is B.
        return [[_shows(s, x), _shows(s + 1, x)] for s in SIDES for x in (a, b)]
    if a == b and c == d:  # AABB: of two opposite sides one is A and one is B.
        return [[_shows(s, x), _shows(s + 2, x)] for s in (0, 1) for x in (a, c)]
    if a == c:  # ABAD: of two adjacent sides one is A, and B lies opposite D.
        some_a = [[_shows(s, a), _shows(s + 1, a)] for s in SIDES]
        return [*some_a, *_then(b, 2, d), *_then(d, 2, b), _somewhere(b), _somewhere(d)]
    own_colours = [[_shows(s, x) for x in dict.fromkeys((a, b, c, d))] for s in SIDES]
    if a == b:  # AACD: of two opposite sides one is A, C follows AA, and D follows C.
        some_a = [[_shows(s, a), _shows(s + 2, a)] for s in (0, 1)]
        after_both = [[_lacks(s, a), _lacks(s + 1, a), _shows(s + 2, c)] for s in SIDES]
        return [*own_colours, *some_a, *after_both, *_then(c, 1, d), *_then(d, -1, c)]
    # ABCD: each colour is followed by the next.
    return [*own_colours, *_then(a, 1, b), *_then(b, 1, c), *_then(c, 1, d), *_then(d, 1, a)]


def _shows(side: int, colour: int) -> Literal:
    return 1, side % 4, colour


def _lacks(side: int, colour: int) -> Literal:
    return -1, side % 4, colour


def _somewhere(colour: int) -> list[Literal]:
    return [_shows(side, colour) for side in SIDES]


def _then(colour: int, turns: int, other: int) -> list[list[Literal]]:
    """A side with `colour` has `other` so many sides further clockwise."""
    return [[_lacks(side, colour), _shows(side + turns, other)] for side in SIDES]
