"""A board with its marks, ready to be drawn."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from e2exact.board.board import Board
from e2exact.board.lifted import as_it_lies, faults_of
from e2exact.board.pictures.drawing import Drawing, draw
from e2exact.board.pictures.svg import to_svg
from e2exact.board.pictures.terminal import to_text
from e2exact.board.pictures.view import View, labels_up_to, title_of
from e2exact.board.public import public
from e2exact.board.puzzle import EAST, SOUTH
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, atomic_writer
from e2exact.board.runtime.wording import plural

KINDS = ("svg", "png")


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawing of a board. It displays itself in Jupyter, and prints as text.

    Attributes:
        board: The board that is drawn.
        free: The cells that are marked as free.
        changed: The cells that are marked as changed.

    Methods:
        svg: Return the picture as SVG text.
        png: Return it as the bytes of a PNG file.
        text: Return it as text. With `ansi`, it has colours for a terminal.
        save: Write SVG or PNG, by the extension.
        to_json: Return what the picture shows, as a dictionary.

    Internal:
        `labels` has (cell, number to write there). A free, empty cell is shaded by its number.
    """

    board: Board
    free: tuple[int, ...] = ()
    changed: tuple[int, ...] = ()
    remark: str = ""
    numbers: bool = False
    labels: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of_board(cls, board: Board, free: Iterable[int] = ()) -> "Picture":
        pinned = {clue.cell for clue in board.puzzle.clues}
        return cls(board, tuple(cell for cell in free if cell not in pinned))

    @classmethod
    def of_result(cls, result: Result) -> "Picture":
        before, remark = result.problem.board, f"free cells {result.status}"
        if result.problem.constraints:
            remark += " under pins or bans"
        if result.bound_rests_on:
            remark += " by an outside solver's word"
        return cls.of_refill(before, result.board or before, result.cells, remark)

    @classmethod
    def of_refill(
        cls, before: Board, after: Board, free: tuple[int, ...], remark: str
    ) -> "Picture":
        # By their looks, since two identical pieces that change places change nothing.
        changed = np.flatnonzero((after.edges != before.edges).any(axis=1))
        return cls(after, free, tuple(changed.tolist()), remark)

    def svg(self) -> str:
        return to_svg(draw(self._view()))

    def png(self) -> bytes:
        return self.encode("png")

    def text(self, *, ansi: bool = False) -> str:
        return to_text(self._view(), ansi=ansi)

    def encode(self, kind: str) -> bytes:
        return _encode(draw(self._view()), kind)

    @public
    def save(self, path: FilePath) -> None:
        """Write SVG or PNG, by the extension."""
        save_drawing(draw(self._view()), path)

    def to_json(self) -> Document:
        board = as_it_lies(self.board)
        return {
            "width": board.puzzle.width,
            "height": board.puzzle.height,
            "score": board.score,
            "max_score": board.puzzle.max_score,
            "placed": board.placed,
            "board_edges": board.board_edges,
            "cells": list(self.free),
            "changed": list(self.changed),
            "pinned": [clue.cell for clue in board.puzzle.clues],
            "faults": faults_of(self.board),
        }

    def _view(self) -> View:
        board, puzzle = as_it_lies(self.board), self.board.puzzle
        loose = not board.placed and not self.free
        if loose:
            tiles = [list(piece) for piece in puzzle.pieces]
            caption = f"the {plural(puzzle.size, 'piece')}, in their order"
        else:
            tiles = board.edges.tolist()
            caption = f"score {board.score}/{puzzle.max_score}, {plural(board.breaks, 'break')}"
            if board.placed < puzzle.size:
                caption += f", {board.placed} placed"
        if faults := faults_of(self.board):
            caption += f", {plural(len(faults), 'misplaced rim')}"
        pieces = range(puzzle.size) if loose else (p // 4 for p in board.placements)
        seams = np.argwhere(board.broken).tolist()
        numbers = {c: str(p + 1) for c, p in enumerate(pieces) if self.numbers and p >= 0}
        return View(
            width=puzzle.width,
            height=puzzle.height,
            title=title_of(puzzle.name),
            caption=", ".join(filter(None, (caption, title_of(self.remark)))),
            tiles=[tile if any(tile) else None for tile in tiles],
            labels=labels_up_to(max(map(max, tiles))),
            broken=frozenset((cell, side) for cell, side in seams if side in (EAST, SOUTH)),
            clues=frozenset(clue.piece if loose else clue.cell for clue in puzzle.clues),
            free=frozenset(self.free),
            changed=frozenset(self.changed),
            loose=loose,
            faults=frozenset(faults),
            numbers=numbers | {cell: str(number) for cell, number in self.labels},
        )

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Picture of {self.board!r}>"

    def _repr_svg_(self) -> str:
        return self.svg()


def save_drawing(drawing: Drawing, path: FilePath) -> None:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise InputError(f"cannot draw into {path}", "end the name in .svg or .png")
    data = _encode(drawing, kind)
    with atomic_writer(path) as stream:
        stream.write(data)


def _encode(drawing: Drawing, kind: str) -> bytes:
    if kind != "png":
        return to_svg(drawing).encode()
    from e2exact.board.pictures.png import to_png

    return to_png(drawing)
