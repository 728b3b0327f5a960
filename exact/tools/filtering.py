"""`domains`: the placements that a perfect completion of a partial board may still use."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import networkx as nx
import numpy as np

from e2exact.board.board import EMPTY
from e2exact.board.clues import pin_clues
from e2exact.board.constraints import Ban, match, named_placements
from e2exact.board.pictures import Picture
from e2exact.board.problem import NONE, Problem
from e2exact.board.public import RegionAndLimitFields, public
from e2exact.board.puzzle import Clue, Ints, opposite
from e2exact.board.region import Region
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.wording import plural
from e2exact.instances import Source, load_as_puzzle


@dataclass(frozen=True)
class Domains:
    """The answer of `domains`.

    Attributes:
        placements: The placements that are left for each cell. Every rotation of a symmetric piece
            is among them.
        forced: A `Clue` for each cell that has only one choice left.
        reason: Why there is no perfect completion, which is then proved. None proves nothing.
        picture: A `Picture` with the number of candidates in each free cell.
        problem: The `Problem` that was filtered.
        complete: Whether the rules ran to their end before a limit came.

    Methods:
        to_json: Return the answer as a dictionary.
    """

    problem: Problem
    placements: list[list[int]]
    forced: list[Clue]
    reason: str | None
    complete: bool

    @property
    def picture(self) -> Picture:
        cells, remark = self.problem.cells, "dead" if self.reason else "candidates left"
        labels = tuple((cell, len(self.placements[cell])) for cell in cells)
        return Picture(self.problem.board, cells, remark=remark, labels=labels)

    def to_json(self) -> Document:
        return {
            "format_version": 1,
            "candidates": list(map(len, self.placements)),
            "dead": self.reason is not None,
            "reason": self.reason,
            "forced": [{**clue._asdict(), "piece": clue.piece + 1} for clue in self.forced],
            "complete": self.complete,
        }

    def __str__(self) -> str:
        problem, where = self.problem, self.problem.puzzle.where
        verdict = "Not refuted" if self.complete else "Not refuted so far"
        if self.reason:
            verdict = f"Dead: {self.reason}"
        lines = [f"{verdict}, {problem.conditions}."]
        for cell, piece, rotation in self.forced:
            lines.append(f"Forced at {where(cell)}: piece {piece + 1}, rotation {rotation}.")
        return "\n".join(lines)


class _Dead(Exception):
    """No filling without a break exists, for the reason given."""


@public
def domains(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    limits: Limits | None = None,
    **fields: Unpack[RegionAndLimitFields],
) -> Domains:
    """Find what a perfect completion may still put in each empty cell.

    The pieces in `region` are lifted first. The candidates are then filtered by arc consistency and
    Régin's rule, until neither removes any. A board that keeps a break is dead, but its candidates
    are still those for filling it without another.
    """
    given, clock, reason = pin_clues(load_as_puzzle(board), clues), Clock(limits), None
    cells = Problem.refill(
        given, [*np.flatnonzero(~given.filled), *(region.on(given) if region else ())]
    ).cells
    start = given.with_placements(cells, [EMPTY] * len(cells))
    problem = Problem.refill(start, cells, 0).constrained(pins, bans)
    left, shrunk = problem.perfect_options(clock.limits.memory_mb), set(range(len(cells)))
    try:
        with clock.interruptible():
            while shrunk and not clock.expired:
                _arc_consistency(problem, left, shrunk)
                shrunk = _all_different(problem, left)
    except _Dead as dead:
        reason = str(dead)
    placements, forced = [[own] for own in start.placements], []
    for cell, domain in zip(cells, left, strict=True):
        placements[cell] = domain.tolist()
        clue = None if reason else Clue(cell, *divmod(min(placements[cell], default=0), 4))
        if clue and placements[cell] == named_placements(start.puzzle, clue):
            forced.append(clue)
    complete = bool(reason) or not (shrunk or clock.interrupted)
    if start.breaks and not reason:
        reason = f"the placed pieces already have {plural(start.breaks, 'break')}"
    return Domains(problem, placements, forced, reason, complete)


def _arc_consistency(problem: Problem, left: list[Ints], waiting: set[int]) -> None:
    """Drop each placement that shows a colour which no candidate across that seam shows back."""
    sides = problem.puzzle.sides
    while waiting:
        if not len(left[index := waiting.pop()]):
            raise _Dead(f"no piece can lie at {problem.puzzle.where(problem.cells[index])}")
        for side, other in enumerate(problem.links[index].tolist()):
            if other != NONE:
                kept = np.isin(sides[left[other], opposite(side)], sides[left[index], side])
                if not kept.all():
                    left[other] = left[other][kept]
                    waiting.add(other)


def _all_different(problem: Problem, left: list[Ints]) -> set[int]:
    """Régin's rule (1994). Returns the indices of the domains that shrank.

    There are as many pieces as cells, so any two matchings differ by cycles in which each cell
    takes the next one's piece. A piece can therefore go only to a cell on a cycle with its holder.
    """
    pieces, held = [np.unique(domain // 4).tolist() for domain in left], dict[int, int]()
    matched = match(range(len(left)), pieces.__getitem__, held)
    holder = {piece: index for index, piece in held.items()}
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(left)))
    graph.add_edges_from((i, holder.get(piece, i)) for i, own in enumerate(pieces) for piece in own)
    if not matched:
        first = min(set(range(len(left))) - held.keys())
        rivals, where = (
            len(nx.descendants(graph, first)),
            problem.puzzle.where(problem.cells[first]),
        )
        raise _Dead(f"{rivals + 1} cells, one at {where}, share only {plural(rivals, 'piece')}")
    groups, sizes = np.empty(problem.puzzle.size, np.int32), list(map(len, left))
    for number, component in enumerate(nx.strongly_connected_components(graph)):
        groups[[held[index] for index in component]] = number
    left[:] = [domain[groups[domain // 4] == groups[held[i]]] for i, domain in enumerate(left)]
    return {index for index, size in enumerate(sizes) if len(left[index]) < size}
