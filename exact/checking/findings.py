"""What `report` found, and the page that it writes."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues
from e2exact.board.pictures import Picture
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.files import FilePath, write_text
from e2exact.board.runtime.wording import as_markdown, duration, plural
from e2exact.checking.audit import WITNESSES
from e2exact.checking.folders import (
    CHECKER,
    HOW_TO_CHECK,
    MARK,
    claim_of,
    prepare_folder,
    write_checker,
)
from e2exact.estimates import Estimate
from e2exact.instances import viewer_link
from e2exact.instances.saving import check_not_input

FORMAT_VERSION = 1
PAGE = "report.md"
_RESULTS = r"results/the-[a-z0-9-]+\.json"
_WITNESS_WORDS = {"none": "the search alone", "checker": "search and checker"}


@dataclass(frozen=True, eq=False)
class Claim:
    """A result about one `region`. `witness` is what `verify` gave it, if there was time."""

    family: str
    region: str
    result: Result
    witness: str = "none"

    @property
    def status(self) -> str:
        return self.result.status

    @property
    def improves(self) -> bool:
        return (self.result.score or 0) > self.result.problem.board.score

    @property
    def text(self) -> str:
        result = self.result
        now = (
            "" if result.breaks_before is None else f", now {plural(result.breaks_before, 'break')}"
        )
        subject = (
            f"{self.region[0].upper()}{self.region[1:]} ({plural(len(result.cells), 'cell')}{now})"
        )
        return f"{subject}: {claim_of(result)}"

    @property
    def file(self) -> str:
        return f"results/{re.sub('[^a-z0-9]+', '-', self.region)}.json"

    def follows_from(self, other: "Claim") -> bool:
        """Whether `other` is a deeper proof that no refill scores more than this one's."""
        deeper = other.family == self.family and len(other.result.cells) > len(self.result.cells)
        as_sure = min(_strength(self), WITNESSES.index("checker")) <= _strength(other)
        return (
            deeper and other.result.decided and as_sure and other.result.score == self.result.score
        )

    def to_json(self) -> Document:
        result = self.result
        bounds = {"lower_bound": result.lower_bound, "breaks": result.breaks, "score": result.score}
        return {
            "file": self.file,
            "text": self.text,
            "status": self.status,
            "witness": self.witness,
            **bounds,
        }


def _strength(claim: Claim) -> int:
    return WITNESSES.index(claim.witness)


class OpenQuestion(NamedTuple):
    region: str
    cells: int
    estimate: Estimate | None


@dataclass(frozen=True, repr=False)
class Report:
    """The `claims` about a `board`, and the next region of each kind, which is `open`."""

    name: str
    board: Board
    claims: tuple[Claim, ...]
    open: tuple[OpenQuestion, ...]
    seconds: float
    interrupted: bool

    @property
    def _best_claim(self) -> Claim | None:
        better = (claim for claim in self.claims if claim.improves)
        return max(better, key=lambda claim: claim.result.score or 0, default=None)

    @property
    def best(self) -> Board:
        """The board with the highest score; the given one unless a refill is better."""
        claim = self._best_claim
        return (claim and claim.result.board) or self.board

    def to_json(self) -> Document:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "score_before": self.board.score,
            "score": self.best.score,
            "board_edges": self.best.board_edges,
            "url": viewer_link(self.best),
            "claims": [claim.to_json() for claim in self.claims],
            "open": [
                {"region": region, "cells": cells, "estimate": cost and cost.to_json()}
                for region, cells, cost in self.open
            ],
            "seconds": self.seconds,
            "interrupted": self.interrupted,
        }

    def save(self, folder: FilePath) -> None:
        """Write the page last, so that all that it names is there."""
        target = prepare_report(folder, [])
        page = target / PAGE
        earlier = re.findall(_RESULTS, page.read_text(encoding="utf-8")) if page.exists() else []
        for claim in self.claims:
            claim.result.save(target / claim.file)
        Picture.of_board(self.board).save(target / "board.png")
        if better := self._best_claim:
            Picture.of_result(better.result).save(target / "better.png")
        write_checker(target)
        write_text(page, f"{self.page(files=True)}\n{MARK}\n")
        for file in set(earlier) - {claim.file for claim in self.claims}:
            (target / file).unlink(missing_ok=True)

    def page(self, *, files: bool = False) -> str:
        """In Markdown. With `files`, it refers to the pictures and results that `save` writes."""
        board = self.board
        pieces = "the official set" if board.puzzle.official else plural(board.puzzle.size, "piece")
        parts = [
            f"# {as_markdown(self.name)}",
            f"A board of {pieces} that scores {board.score}/{board.max_score}, with "
            f"{plural(board.breaks, 'break')} and {describe_clues(board)}.{_link(board)}",
            "![The board](board.png)" * files,
        ]
        if better := self._best_claim:
            parts += [
                "## A better board",
                f"Refilling {better.region} gives a score of {self.best.score}.{_link(self.best)}",
                "![The better board](better.png)" * files,
            ]
        parts += ["## What is proved", *self._claims(files)]
        if self.open:
            rows = [f"| {region} | {cells} | {_cost(cost)} |" for region, cells, cost in self.open]
            head = ["| Region | Cells | A proof should take |", "|---|---|---|"]
            parts += ["## What stays open", "\n".join(head + rows)]
        if files and self.claims:
            command = f"pip install numpy numba\npython {CHECKER} {self.claims[0].file}"
            parts += ["## Check it", f"```sh\n{command}\n```", HOW_TO_CHECK.strip()]
        stopped = ", and was interrupted" * self.interrupted
        parts.append(f"e2exact worked on this for {duration(self.seconds)}{stopped}.")
        return "\n\n".join(filter(None, parts)) + "\n"

    def _claims(self, files: bool) -> list[str]:
        if not self.claims:
            perfect = self.board.score == self.board.max_score
            return ["The board is perfect." if perfect else "Nothing, in this time."]
        rows = ["| Claim | Status | Witness |" + " Result |" * files, "|---" * (3 + files) + "|"]
        for claim in self.claims:
            witness = _WITNESS_WORDS.get(claim.witness, claim.witness)
            link = f" [{Path(claim.file).name}]({claim.file}) |" * files
            rows.append(f"| {claim.text} | {claim.status} | {witness} |{link}")
        return [
            "Each claim is about the breaks that touch its region, while all other cells stay as "
            "they are. A halo is every cell within so many steps of a break or an empty cell.",
            "\n".join(rows),
        ]

    def __repr__(self) -> str:
        return f"<Report on {self.name!r}: {plural(len(self.claims), 'claim')}>"

    def _repr_markdown_(self) -> str:
        return self.page()


def prepare_report(folder: FilePath, inputs: list[object]) -> Path:
    target = prepare_folder(folder, [PAGE, "board.png", "better.png", CHECKER], inputs)
    prepare_folder(target / "results", [], [])
    for path in (target / "results").glob("the-*.json"):
        check_not_input(path, *inputs)
    return target


def _link(board: Board) -> str:
    link = viewer_link(board)
    return f" [See it in the viewer]({link})." if link else ""


def _cost(cost: Estimate | None) -> str:
    if cost is None:
        return "not estimated"
    if cost.seconds > 1e10:
        return "centuries, or more"
    return f"{' to '.join(map(duration, cost.seconds_range))} on {plural(cost.threads, 'thread')}"
