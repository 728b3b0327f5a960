"""`domains`: the placements that a perfect completion of a partial board may still use."""

from collections.abc import Iterable
from dataclasses import dataclass

import networkx as nx
import numpy as np

from e2exact.board.board import EMPTY
from e2exact.board.clues import describe_clues, pin_clues
from e2exact.board.constraints import Ban, match, named_placements
from e2exact.board.pictures import Picture
from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import MAX_COLOUR, Clue, Ints, opposite
from e2exact.board.region import Region
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.board.runtime.wording import plural
from e2exact.instances import Source, load_as_puzzle

FORMAT_VERSION = 1
_BYTES_A_CANDIDATE = 100  # mostly networkx's


@dataclass(frozen=True, repr=False)
class Domains:
    """`placements` has what is left for each cell, with every rotation of a symmetric piece.

    A `reason` proves that there is no perfect completion. Its absence proves nothing.
    """

    problem: Problem
    placements: tuple[tuple[int, ...], ...]
    forced: tuple[Clue, ...]
    reason: str | None
    complete: bool
    interrupted: bool

    @property
    def dead(self) -> bool:
        return self.reason is not None

    @property
    def candidates(self) -> list[int]:
        return list(map(len, self.placements))

    @property
    def picture(self) -> Picture:
        cells, remark = self.problem.cells, "dead" if self.dead else "candidates left"
        heat = tuple((cell, len(self.placements[cell])) for cell in cells)
        labels = tuple((cell, str(left)) for cell, left in heat)
        return Picture(self.problem.board, cells, remark=remark, labels=labels, heat=heat)

    def to_json(self) -> Document:
        return {
            "format_version": FORMAT_VERSION,
            "candidates": self.candidates,
            "dead": self.dead,
            "reason": self.reason,
            "forced": [{**clue._asdict(), "piece": clue.piece + 1} for clue in self.forced],
            "cells": list(self.problem.cells),
            "complete": self.complete,
            "interrupted": self.interrupted,
        }

    def __str__(self) -> str:
        problem = self.problem
        left = sum(len(self.placements[cell]) for cell in problem.cells)
        lines = [
            f"No perfect completion exists: {self.reason}." if self.dead else "Not refuted.",
            f"{plural(left, 'candidate')} for {plural(len(problem.cells), 'empty cell')}, with "
            f"{describe_clues(problem.board)}{problem.constraints}."
            + " It stopped early, so some more may be ruled out."
            * (not self.complete),
        ]
        for cell, piece, rotation in self.forced:
            where = problem.puzzle.where(cell)
            lines.append(f"Forced at {where}: piece {piece + 1}, rotation {rotation}.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Domains of {self.problem.board!r}: {self.reason or 'not refuted'}>"


class _Dead(Exception):
    """No filling without a break exists, for the reason given."""


def domains(
    board: Source,
    region: Region | None = None,
    *,
    clues: str = "keep",
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    limits: Limits | None = None,
) -> Domains:
    """Filter the empty cells' candidates by arc consistency and Régin's rule, to a fixed point.

    The pieces in `region` are lifted first. A board that keeps a break is dead, but its candidates
    are still those for filling it without another.
    """
    pinned = pin_clues(load_as_puzzle(board), clues)
    free = {*np.flatnonzero(~pinned.filled).tolist(), *(region.on(pinned) if region else ())}
    cells = Problem.refill(pinned, free).cells
    start = pinned.with_placements(cells, [EMPTY] * len(cells))
    problem = Problem.refill(start, cells, 0).constrained(pins, bans)
    clock, reason, complete = Clock(limits), None, False
    left, shrunk = _first_domains(problem, clock.limits.memory_mb), list(range(len(cells)))
    try:
        with clock.interruptible():
            while shrunk and not clock.expired:
                _arc_consistency(problem, left, set(shrunk), clock)
                shrunk = _all_different(problem, left)
            complete = not (shrunk or clock.expired)
    except _Dead as dead:
        reason, complete = str(dead), True
    forced = () if reason else tuple(_forced(problem, left))
    if start.breaks and not reason:
        reason = f"the placed pieces already have {plural(start.breaks, 'break')}"
    by_cell = {cell: tuple(domain.tolist()) for cell, domain in zip(cells, left, strict=True)}
    placements = tuple(by_cell.get(cell, (own,)) for cell, own in enumerate(start.placements))
    return Domains(problem, placements, forced, reason, complete, clock.interrupted)


def _first_domains(problem: Problem, memory_mb: int) -> list[Ints]:
    left, room = [], (memory_mb << 20) // _BYTES_A_CANDIDATE
    for index in range(len(problem.cells)):
        left.append(problem.matching(index))
        if (room := room - len(left[-1])) < 0:
            raise InputError(
                f"the candidates need over {memory_mb} MB; raise --memory, or place more pieces"
            )
    return left


def _arc_consistency(problem: Problem, left: list[Ints], waiting: set[int], clock: Clock) -> None:
    """Drop each placement that shows a colour which no candidate across that seam shows back."""
    sides = problem.puzzle.sides
    while waiting and not clock.expired:
        index = waiting.pop()
        if not len(left[index]):
            raise _Dead(f"no piece can lie at {problem.puzzle.where(problem.cells[index])}")
        for side, other in enumerate(problem.links[index].tolist()):
            if other != NONE:
                shown = np.zeros(MAX_COLOUR + 1, np.bool_)
                shown[sides[left[index], side]] = True
                kept = shown[sides[left[other], opposite(side)]]
                if not kept.all():
                    left[other] = left[other][kept]
                    waiting.add(other)


def _all_different(problem: Problem, left: list[Ints]) -> list[int]:
    """Régin's rule (1994). Returns the indices of the domains that shrank.

    There are as many pieces as cells, so any two matchings differ by cycles in which each cell
    takes the next one's piece. A piece can therefore go only to a cell on a cycle with its holder.
    """
    pieces = [np.unique(domain // 4).tolist() for domain in left]
    held: dict[int, int] = {}
    matched = match(range(len(left)), pieces.__getitem__, held)
    holder = {piece: index for index, piece in held.items()}
    wants: dict[int, Iterable[int]] = {
        i: [holder[p] for p in own if p in holder] for i, own in enumerate(pieces)
    }
    graph: nx.DiGraph[int] = nx.DiGraph(wants)
    if not matched:
        first = min(wants.keys() - held.keys())
        rivals = len(nx.descendants(graph, first))
        where = problem.puzzle.where(problem.cells[first])
        raise _Dead(
            f"{where} and {plural(rivals, 'other cell')} have only {plural(rivals, 'piece')} "
            "between them"
        )
    groups, shrunk = np.empty(problem.puzzle.size, np.int32), []
    for number, component in enumerate(nx.strongly_connected_components(graph)):
        groups[[held[index] for index in component]] = number
    for index, domain in enumerate(left):
        left[index] = domain[groups[domain // 4] == groups[held[index]]]
        if len(left[index]) < len(domain):
            shrunk.append(index)
    return shrunk


def _forced(problem: Problem, left: list[Ints]) -> Iterable[Clue]:
    """The cells that are left with one piece, and one look of it."""
    for cell, domain in zip(problem.cells, left, strict=True):
        if 0 < len(domain) <= 4:
            clue = Clue(cell, *divmod(int(domain[0]), 4))
            if domain.tolist() == named_placements(problem.puzzle, clue):
                yield clue
