"""`diff`: the cells in which two boards differ, as cycles of pieces (Anjou's sigma-cycles)."""

from dataclasses import dataclass

import numpy as np

from e2exact.board.board import Board
from e2exact.board.lifted import Lying
from e2exact.board.pictures import Picture
from e2exact.board.public import public
from e2exact.board.puzzle import canonical
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.wording import plural
from e2exact.instances import Source, load_board
from e2exact.instances.several import on_one_puzzle


@dataclass(frozen=True)
class Difference:
    """The answer of `diff`.

    Attributes:
        scores: The scores of the two boards.
        changed: The cells that look different.
        cycles: Lists of cells, the longest first. In each, the first board's piece moves from one
            cell to the next.
        cycle_scores: The first board's score after each cycle alone.
        picture: A `Picture` of the second board, with the cycles marked.

    Methods:
        to_json: Return the answer as a dictionary.
    """

    scores: list[int]
    changed: list[int]
    cycles: list[list[int]]
    cycle_scores: list[int]
    picture: Picture

    def to_json(self) -> Document:
        return {"format_version": 1} | {k: v for k, v in vars(self).items() if k != "picture"}

    def __str__(self) -> str:
        first, second = self.scores
        lines = [f"From {first} to {second}: {plural(len(self.changed), 'cell')} changed."]
        for number, (cycle, score) in enumerate(
            zip(self.cycles, self.cycle_scores, strict=True), 1
        ):
            lines.append(f"Cycle {number}, of {plural(len(cycle), 'cell')}, alone gives {score}.")
        return "\n".join(lines)


@public
def diff(first: Source, second: Source) -> Difference:
    """Say how the pieces must move to turn the source `first` into the source `second`.

    Both must be boards of one puzzle. They are compared by their looks, so identical pieces are
    interchangeable.
    """
    before, after = on_one_puzzle([load_board(first), load_board(second)])
    changed = np.flatnonzero((before.edges != after.edges).any(axis=1)).tolist()
    cycles = sorted(_cycles(before, after, changed), key=len, reverse=True)
    old, new, cells = (
        np.array(before.placements),
        np.array(after.placements),
        np.arange(len(before.placements)),
    )
    # Not as a `Board`, since the two may number identical pieces differently.
    scores = [Lying(before.puzzle, np.where(np.isin(cells, c), new, old)).score for c in cycles]
    labels = tuple((cell, n) for n, cycle in enumerate(cycles, 1) for cell in cycle)
    picture = Picture(after, changed=tuple(changed), remark="cycles numbered", labels=labels)
    return Difference([before.score, after.score], changed, cycles, scores, picture)


def _cycles(before: Board, after: Board, changed: list[int]) -> list[list[int]]:
    """Where a piece is on one board only, its cycle is an open chain."""
    old, new = (
        {c: canonical(tuple(b.edges[c].tolist())) for c in changed} for b in (before, after)
    )
    leaving, cycles = {old[cell] for cell in changed if before.filled[cell]}, []
    # Pieces that only turned come first, lest a copy take their cell; then the heads of chains.
    for head in sorted(changed, key=lambda cell: (old[cell] != new[cell], new[cell] in leaving)):
        if head in new:
            cycles.append(cycle := [head])
            closing = new.pop(head)
            while (piece := old[cycle[-1]]) != closing and any(piece) and piece in new.values():
                cycle.append(next(cell for cell in new if new[cell] == piece))
                del new[cycle[-1]]
    return cycles
