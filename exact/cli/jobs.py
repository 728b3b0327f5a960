"""Runs a solving command on one board or on a batch, and delivers its answers."""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import write_json, write_text
from e2exact.cli.options import OutputOptions, ReadOptions
from e2exact.cli.output import BAD_INPUT, INTERRUPTED, LIMIT_REACHED, answer, note

if TYPE_CHECKING:
    from e2exact.board.board import Board


@dataclass
class Answer:
    """`board` is the one to link to, and to save in a format other than JSON."""

    document: Document
    lines: Sequence[str]
    board: "Board | None" = None
    decided: bool = True
    interrupted: bool = False

    @property
    def code(self) -> int:
        return INTERRUPTED if self.interrupted else 0 if self.decided else LIMIT_REACHED


# The second argument is the board's number in a batch, from 1, or None outside one.
Job = Callable[["Board", int | None], Answer]


def numbered(path: Path, number: int) -> Path:
    """`run.ck` becomes `run.2.ck`."""
    return path.parent / f"{path.stem}.{number}{path.suffix}"


def run_job(sources: Sequence[str], read: ReadOptions, out: OutputOptions, job: Job) -> NoReturn:
    boards = read.each(sources)
    opening = list(itertools.islice(boards, 2))
    if len(opening) > 1:
        raise typer.Exit(_run_batch(itertools.chain(opening, boards), out, job))
    ((_, board),) = opening
    if isinstance(board, InputError):
        raise board
    out.check(board)
    found = job(board, None)
    try:
        _save(found, out)
    finally:
        _print(found, out)
    raise typer.Exit(found.code)


def _save(found: Answer, out: OutputOptions) -> None:
    from e2exact.instances import save_board

    if out.output and out.wants_document:
        write_json(out.output, found.document)
    elif out.output and found.board:
        for loss in save_board(found.board, out.output):
            note(f"note: {loss}")
    elif out.output:
        note(f"note: there is no board, so {out.output} was not written; use .json instead")


def _print(found: Answer, out: OutputOptions) -> None:
    from e2exact.instances import viewer_link

    answer(
        found.document,
        *found.lines,
        viewer_link(found.board) if found.board else None,
        as_json=out.as_json,
    )


def _run_batch(
    boards: "Iterator[tuple[str, Board | InputError]]", out: OutputOptions, job: Job
) -> int:
    """One answer for each board. The exit code is the gravest of theirs."""
    if out.output and not out.wants_document:
        raise InputError("a batch is saved as JSON lines; end the name of -o in .jsonl")
    codes, saved = {0}, []
    for number, (label, board) in enumerate(boards, 1):
        try:
            if isinstance(board, InputError):
                raise board
            found = job(board, number)
            codes.add(found.code)
        except InputError as error:
            found = Answer({"error": str(error)}, [f"error: {error}"])
            codes.add(BAD_INPUT)
        found.document, found.lines = (
            {"source": label, **found.document},
            [f"{label}:", *found.lines],
        )
        _print(found, out)
        if out.output:
            saved.append(json.dumps(found.document) + "\n")
            write_text(out.output, "".join(saved))
        if found.interrupted:
            break
    return max(codes, key=(0, LIMIT_REACHED, BAD_INPUT, INTERRUPTED).index)
