"""What a result claims, in words, and which of several claims are worth a reader's time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from e2exact.board.clues import describe_clues
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.wording import plural
from e2exact.checking.audit import strength
from e2exact.estimates import Estimate


def describe_problem(problem: Problem) -> str:
    puzzle = problem.puzzle
    pieces = "the official set" if puzzle.official else f"a set of {plural(puzzle.size, 'piece')}"
    cells = plural(len(problem.cells), "free cell")
    region = Region.of(puzzle, problem.cells)
    if region.cells is None:
        cells += f" ({region})"
    return f"{cells} of {pieces}, {describe_clues(problem.board)}{problem.constraints}"


def describe_bound(result: Result) -> str:
    """Say what the result claims about its free cells."""
    problem, bound = result.problem, plural(result.lower_bound, "break")
    if problem.target is not None:
        return f"no filling scores {problem.target}"
    if result.status == "infeasible":
        if problem.max_breaks is None:
            return "there is no filling"
        return f"there is no filling with at most {plural(problem.ceiling, 'break')}"
    if result.status == "optimal":
        return f"the best filling has {bound}, and scores {result.score}"
    if result.breaks is None:
        return f"no filling has fewer than {bound}"
    if result.lower_bound == 0:
        return f"one filling has {plural(result.breaks, 'break')}, and scores {result.score}"
    return f"no filling has fewer than {bound}; one has {result.breaks}, and scores {result.score}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


@dataclass(frozen=True, eq=False)
class Claim:
    """What a `Report` says about one region.

    Attributes:
        text: The claim as a sentence.
        status: The status of its result.
        witness: What `verify` confirmed it with, or `"none"` if it was not checked.
        file: Where its result is saved in the report's folder.
        result: Its `Result`.

    Methods:
        to_json: Return the claim as a dictionary.
    """

    region: str
    result: Result
    witness: str = "none"

    @property
    def status(self) -> str:
        return self.result.status

    @property
    def score(self) -> int:
        """This is the score of the best filling found, or 0 if there is none."""
        return self.result.score or 0

    @property
    def improves(self) -> bool:
        return self.score > self.result.problem.board.score

    @cached_property
    def cells(self) -> frozenset[int]:
        return frozenset(self.result.cells)

    @property
    def text(self) -> str:
        size = plural(len(self.cells), "cell")
        if self.result.breaks_before is not None:
            size += f", now {plural(self.result.breaks_before, 'break')}"
        return f"{capitalised(self.region)} ({size}): {describe_bound(self.result)}"

    @property
    def file(self) -> str:
        return f"results/{re.sub('[^a-z0-9]+', '-', self.region)}.json"

    def implies(self, other: "Claim") -> bool:
        """Return whether this proves, for a larger region, that the other's board is the best."""
        ours, theirs = self.result.board, other.result.board
        if not (self.result.decided and ours and theirs and other.cells < self.cells):
            return False
        # A region that fills more empty cells scores by more seams, so its score says nothing.
        return ours.placed == theirs.placed and ours.score == theirs.score

    def replaces(self, other: "Claim") -> bool:
        """Return whether this implies the other claim, and has as good a witness."""
        good_enough = min(strength(other.witness), strength("checker"))
        return self.implies(other) and strength(self.witness) >= good_enough

    def to_json(self) -> Document:
        return {
            "file": self.file,
            "text": self.text,
            "status": self.status,
            "witness": self.witness,
            "lower_bound": self.result.lower_bound,
            "breaks": self.result.breaks,
            "score": self.result.score,
        }


def by_importance(claims: Sequence[Claim]) -> list[Claim]:
    """Sort claims for a reader.

    The one with the best board leads. Then come finished proofs, and then mere bounds. Among
    these, a better board comes first, and then a claim that accounts for more breaks.
    """

    def importance(claim: Claim) -> tuple[bool, int, int, int]:
        result = claim.result
        better_score = claim.score if claim.improves else 0
        breaks = result.lower_bound
        if result.decided:
            breaks = result.problem.board.breaks_touching(result.cells)
        return result.decided, better_score, breaks, len(claim.cells)

    ranked = sorted(claims, key=importance, reverse=True)
    if better := [claim for claim in ranked if claim.improves]:
        best = max(better, key=lambda claim: claim.score)
        ranked.remove(best)
        ranked.insert(0, best)
    return ranked


@dataclass(frozen=True)
class OpenRegion:
    """A region whose best filling is not known. It was not `searched` at all if time was short."""

    name: str
    cells: frozenset[int]
    searched: bool
    estimate: Estimate | None

    def to_json(self) -> Document:
        return {
            "region": self.name,
            "cells": len(self.cells),
            "searched": self.searched,
            "estimate": self.estimate.to_json() if self.estimate else None,
        }
