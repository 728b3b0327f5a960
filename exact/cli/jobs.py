"""The one path of every command: check the output, work, save, and then print."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NoReturn

import typer

from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import (
    FilePath,
    check_writable,
    numbered,
    write_json,
)
from e2exact.board.runtime.signals import SIGNALS
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.cli.options import OutputOptions, ReadOptions
from e2exact.cli.output import BAD_INPUT, BROKEN_PIPE, INTERRUPTED, LIMIT_REACHED, note
from e2exact.cli.printing import Answer, Printer
from e2exact.running.json_lines import rescued
from e2exact.running.store import appending_to, check_nobody_appends

if TYPE_CHECKING:
    from e2exact.board.board import Board
    from e2exact.board.puzzle import Puzzle
    from e2exact.cli.batches import Batch


# A batch exits with the gravest code among its boards, and these go from mild to grave.
_CODES_BY_GRAVITY = (0, LIMIT_REACHED, BAD_INPUT, BROKEN_PIPE, INTERRUPTED)


def exit_code(*, decided: bool = True, interrupted: bool = False) -> int:
    if interrupted:
        return INTERRUPTED
    return 0 if decided else LIMIT_REACHED


def file_of_board(path: Path | None, number: int | None) -> Path | None:
    """Give each board of a batch a file of its own, so that run.ck becomes run.2.ck."""
    return numbered(path, number) if path and number else path


def error_line(source: str, error: str) -> str:
    """Word the error of one board among many, so that it names its source exactly once."""
    return f"error: {error}" if source in error else f"error: {source}: {error}"


@dataclass
class Invocation:
    """One run of a command, with the files that it reads and writes.

    `saves` is what -o gets. For an `answer` that is the document, or its board if the name does
    not end in .json or .jsonl. For a `picture` it is the document, or else the answer's drawing.
    With `itself`, the work writes the file.

    Work that `watches_clock` ends by itself after a signal, with what it has.
    `question` is all that a batch's answers depend on, if a rerun may keep those that it finds.
    """

    out: OutputOptions
    reads: Sequence[FilePath | None] = ()
    saves: Literal["answer", "document", "board", "picture", "itself"] = "answer"
    also_writes: Sequence[Path | None] = field(default=(), kw_only=True)
    watches_clock: bool = field(default=False, kw_only=True)
    question: str | None = field(default=None, kw_only=True)
    saved_in: Path | None = field(default=None, kw_only=True)  # The work fills this folder.

    def __post_init__(self) -> None:
        output = self.out.output
        self._printer = Printer(self.out.as_json, output or self.saved_in)
        self.check(output, *self.also_writes)
        if output is None:
            return
        check_nobody_appends(output)
        if self._saves_document:
            return
        if self.saves == "document":
            raise InputError("this answer is saved as JSON", "end the name of -o in .json")
        if self.saves == "picture" and output.suffix.lower() not in (".svg", ".png"):
            raise InputError(f"cannot save this as {output}", "end the name in .svg, .png or .json")

    def check(self, *paths: Path | None) -> None:
        """Refuse files that cannot be written, that are inputs, or that are one and the same."""
        from e2exact.instances.saving import check_not_input

        named = [path for path in paths if path]
        for index, path in enumerate(named):
            check_writable(path)
            check_not_input(path, *self.reads)
            if path.resolve() in (other.resolve() for other in named[:index]):
                raise InputError(f"{path} is named for two outputs", "give each its own file")

    def run(self, work: Callable[[], Answer], puzzle: "Puzzle | None" = None) -> NoReturn:
        """Do the work, save and print its answer, and exit.

        `puzzle` is that of the board to come, which the format of -o must be able to hold.
        """
        from e2exact.instances import check_target

        if self.out.output and self.saves != "itself" and not self._saves_document:
            check_target(self.out.output, puzzle=puzzle)
        with SIGNALS.raising(False):
            with SIGNALS.raising(not self.watches_clock):
                found = work()
            try:
                if self.out.output and self.saves != "itself" and not found.saved:
                    self._save(found, self.out.output)
            except InputError as error:
                raise rescued(error, json.dumps(found.document).encode()) from error
            finally:
                code = self._printer.print(found)
        raise typer.Exit(code or found.code)

    def run_each(
        self,
        sources: Iterable[str],
        read: ReadOptions,
        work: Callable[["Board", int | None], Answer],
    ) -> NoReturn:
        """Work on each board. `work` also gets the board's number from 1, if there are many."""
        boards = read.each(sources)
        opening = list(itertools.islice(boards, 2))
        if len(opening) > 1:
            raise typer.Exit(self._run_batch(itertools.chain(opening, boards), work))
        ((_, board),) = opening
        if isinstance(board, InputError):
            raise board
        self.run(lambda: work(board, None), board.puzzle)

    def _run_batch(
        self,
        boards: "Iterator[tuple[str, Board | InputError]]",
        work: Callable[["Board", int], Answer],
    ) -> int:
        """Give one answer for each board, and return the gravest of their exit codes."""
        output = None if self.saves == "itself" else self.out.output
        if output and not self._saves_document:
            raise InputError("a batch is saved as JSON lines", "end the name of -o in .jsonl")
        from e2exact.cli.batches import Batch

        codes = {0}
        complete = False
        with SIGNALS.raising(False), appending_to(output) if output else nullcontext():
            batch = Batch(output, self.question) if output else None
            try:
                for number, (label, board) in enumerate(boards, 1):
                    HEARTBEAT.subject = f"board {number:,}"
                    found = self._one_of_many(label, board, number, work, batch)
                    codes |= {found.code, self._printer.print(found)}
                    if SIGNALS.received or codes & {INTERRUPTED, BROKEN_PIPE}:
                        break
                else:
                    complete = True
            finally:
                HEARTBEAT.subject = ""
                if batch:
                    batch.close(complete=complete)
        return max(codes, key=_CODES_BY_GRAVITY.index)

    def _one_of_many(
        self,
        label: str,
        board: "Board | InputError",
        number: int,
        work: Callable[["Board", int], Answer],
        batch: "Batch | None",
    ) -> Answer:
        readable = None if isinstance(board, InputError) else board
        if batch and (earlier := batch.begin(label, readable)):
            return Answer(earlier, [f"{label}: done in an earlier run."])
        try:
            if isinstance(board, InputError):
                raise board
            found = work(board, number)
            lines = [f"{label}: {found.lines[0]}", *found.lines[1:]]
        except InputError as error:
            found = Answer({"error": str(error)}, code=BAD_INPUT)
            lines = [error_line(label, str(error))]
        found = replace(found, document={"source": label, **found.document}, lines=lines)
        if batch:
            batch.add(found.document, finished=found.code == 0)
        return found

    @property
    def _saves_document(self) -> bool:
        suffix = self.out.output.suffix.lower() if self.out.output else ""
        return self.saves in ("answer", "document", "picture") and suffix in (".json", ".jsonl")

    @activity("saving the answer")
    def _save(self, found: Answer, path: Path) -> None:
        from e2exact.instances import save_board

        # A run that appends to this file may have begun since the check at the start.
        check_nobody_appends(path)
        if self._saves_document:
            write_json(path, found.document)
        elif found.draw:
            found.draw(path)
        elif found.board:
            for loss in save_board(found.board, path):
                note(f"note: {loss}")
        else:
            cure = "; use .json instead" if self.saves == "answer" else ""
            note(f"note: there is no board, so {path} was not written{cure}")
