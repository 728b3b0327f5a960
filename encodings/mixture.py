"""The linear model of a mixture: each cell takes its placement from one of several boards.

A choice is a cell and a look (four colours), so that identical pieces stand in for each other and
are limited only by their number. Every seam that is not matched counts, even beside an empty cell,
so the least objective is the highest score.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from e2exact.board.board import EMPTY, Board
from e2exact.board.puzzle import EAST, OUTSIDE, SOUTH, Piece, Puzzle, canonical, opposite, rotated
from e2exact.encodings.linear import LinearRow, Program, Sums, Values


@dataclass(frozen=True, eq=False)
class Mixture:
    """`choices[cell][look]` is the variable that puts that look in the cell."""

    boards: Sequence[Board]
    program: Program
    choices: list[dict[Piece, int]]

    def values(self, board: Board) -> Values:
        """The solution that stands for a mixture."""
        looks = _looks(board)
        chosen = (self.choices[cell][look] for cell, look in enumerate(looks) if any(look))
        seams = _seams(board.puzzle)
        colours = ((looks[near][side], looks[far][opposite(side)]) for near, side, far in seams)
        return self.program.solution(chosen, colours)

    def placements(self, values: Values) -> list[int]:
        """The board of a solution. Of identical pieces, a clue keeps its own."""
        puzzle = self.boards[0].puzzle
        pinned = {clue.cell: clue.placement for clue in puzzle.clues}
        spare = [p for p in range(puzzle.size) if p not in {clue.piece for clue in puzzle.clues}]
        stock = defaultdict(list)
        for piece in reversed(spare):
            stock[canonical(puzzle.pieces[piece])].append(piece)

        def take(look: Piece) -> int:
            piece = stock[canonical(look)].pop()
            return 4 * piece + [rotated(puzzle.pieces[piece], r) for r in range(4)].index(look)

        placements = []
        for cell, in_cell in enumerate(self.choices):
            chosen = [look for look, variable in in_cell.items() if values[variable] > 0.5]
            placements.append(
                pinned[cell] if cell in pinned else take(*chosen) if chosen else EMPTY
            )
        return placements


def mixture_model(boards: Sequence[Board]) -> Mixture:
    """The boards share one puzzle, and obey its clues. A cell may stay empty if one has it so."""
    puzzle, program = boards[0].puzzle, Program()
    choices: list[dict[Piece, int]] = []
    uses = defaultdict(list)
    for cell, offered in enumerate(zip(*map(_looks, boards), strict=True)):
        looks = [look for look in dict.fromkeys(offered) if any(look)]
        choices.append({look: program.new(f"x_{cell}_{n}") for n, look in enumerate(looks)})
        program.rows.append(LinearRow(list(choices[cell].values()), [], 1, all(map(any, offered))))
        for look, variable in choices[cell].items():
            uses[canonical(look)].append(variable)
    copies = Counter(map(canonical, puzzle.pieces))
    program.rows += [
        LinearRow(used, [], copies[piece], equality=False) for piece, used in uses.items()
    ]
    for near, side, far in _seams(puzzle):
        sums = _showing(choices[near], side), _showing(choices[far], opposite(side))
        program.add_matched_seam(f"{near}_{'nesw'[side]}", *sums)
    return Mixture(boards, program, choices)


def is_mixture(board: Board, boards: Sequence[Board]) -> bool:
    """Whether each cell looks as it does on one of the boards."""
    offered = zip(*map(_looks, boards), strict=True)
    return all(look in looks for look, looks in zip(_looks(board), offered, strict=True))


def _looks(board: Board) -> list[Piece]:
    return list(map(tuple, board.edges.tolist()))


def _seams(puzzle: Puzzle) -> list[tuple[int, int, int]]:
    return [
        (cell, side, across[side])
        for cell, across in enumerate(puzzle.neighbours.tolist())
        for side in (EAST, SOUTH)
        if across[side] != OUTSIDE
    ]


def _showing(in_cell: dict[Piece, int], side: int) -> Sums:
    sums = defaultdict(list)
    for look, variable in in_cell.items():
        sums[look[side]].append(variable)
    return sums
