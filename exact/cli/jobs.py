"""The one path of every command: check the output, work, save, and then print."""

import itertools
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NoReturn

import typer

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import (
    FilePath,
    check_writable,
    write_json,
)
from e2exact.board.runtime.signals import SIGNALS
from e2exact.board.runtime.wording import printable
from e2exact.cli.options import OutputOptions, ReadOptions
from e2exact.cli.output import BAD_INPUT, BROKEN_PIPE, INTERRUPTED, LIMIT_REACHED, note
from e2exact.cli.streams import output_failure
from e2exact.cli.terminal import fitted, shown_link
from e2exact.running.json_lines import rescued
from e2exact.running.store import appending_to, check_nobody_appends

if TYPE_CHECKING:
    from e2exact.board.board import Board
    from e2exact.board.puzzle import Puzzle
    from e2exact.cli.batches import Batch


@dataclass
class Answer:
    """`document` is for --json and `lines` for people, unless `raw` is to be printed as it is.

    `board` is the one to link to, and to save in a format other than JSON. The work may have
    `saved` the answer itself, and the lines may be `linked` already. `draw` saves its picture.
    `advice` says what to try next.
    """

    document: Document
    lines: Sequence[str] = ()
    board: "Board | None" = None
    code: int = 0
    raw: bytes | None = None
    saved: bool = False
    linked: bool = False
    draw: Callable[[Path], None] | None = None
    advice: Sequence[str] = ()


def exit_code(*, decided: bool = True, interrupted: bool = False) -> int:
    return INTERRUPTED if interrupted else 0 if decided else LIMIT_REACHED


@dataclass
class Invocation:
    """`saves` is what -o gets. For an `answer` that is the document, or its board if the name does
    not end in .json or .jsonl. For a `picture` it is the document, or else the answer's drawing.
    With `itself`, the work writes the file.

    The work of a job that `watches_clock` ends by itself after a signal, with what it has.
    `question` is all that a batch's answers depend on, if a rerun may keep those that it finds.
    """

    out: OutputOptions
    reads: Sequence[FilePath | None] = ()
    saves: Literal["answer", "document", "board", "picture", "itself"] = "answer"
    also_writes: Sequence[Path | None] = field(default=(), kw_only=True)
    watches_clock: bool = field(default=False, kw_only=True)
    question: str | None = field(default=None, kw_only=True)
    saved_in: Path | None = field(default=None, kw_only=True)  # a folder that the work fills
    _said: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self.check(self.out.output, *self.also_writes)
        if self.out.output:
            check_nobody_appends(self.out.output)
        if self.out.output and self.saves == "document" and not self._saves_document:
            raise InputError("this answer is saved as JSON", "end the name of -o in .json")
        drawn = self.out.output if self.saves == "picture" and not self._saves_document else None
        if drawn and drawn.suffix.lower() not in (".svg", ".png"):
            raise InputError(f"cannot save this as {drawn}", "end the name in .svg, .png or .json")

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
        """`puzzle` is that of the board to come, which the format of -o must be able to hold."""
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
                code = self._print(found)
        raise typer.Exit(code or found.code)

    def run_each(
        self,
        sources: Iterable[str],
        read: ReadOptions,
        work: Callable[["Board", int | None], Answer],
    ) -> NoReturn:
        """`work` gets each board, with its number from 1 if there are several."""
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
        """One answer for each board. The exit code is the gravest of theirs."""
        output = None if self.saves == "itself" else self.out.output
        if output and not self._saves_document:
            raise InputError("a batch is saved as JSON lines", "end the name of -o in .jsonl")
        from e2exact.cli.batches import Batch

        codes, complete = {0}, False
        with SIGNALS.raising(False), appending_to(output) if output else nullcontext():
            batch = Batch(output, self.question) if output else None
            try:
                for number, (label, board) in enumerate(boards, 1):
                    found = self._one_of_many(label, board, number, work, batch)
                    codes |= {found.code, self._print(found)}
                    if SIGNALS.received or codes & {INTERRUPTED, BROKEN_PIPE}:
                        break
                else:
                    complete = True
            finally:
                if batch:
                    batch.close(complete=complete)
        return max(codes, key=(0, LIMIT_REACHED, BAD_INPUT, BROKEN_PIPE, INTERRUPTED).index)

    def _one_of_many(
        self,
        label: str,
        board: "Board | InputError",
        number: int,
        work: Callable[["Board", int], Answer],
        batch: "Batch | None",
    ) -> Answer:
        if batch and (line := batch.begin(label, None if isinstance(board, InputError) else board)):
            return Answer(line, [f"{label}: done in an earlier run."])
        try:
            if isinstance(board, InputError):
                raise board
            found = work(board, number)
            lines = [f"{label}: {found.lines[0]}", *found.lines[1:]]
        except InputError as error:
            found = Answer({"error": str(error)}, code=BAD_INPUT)
            lines = [f"error: {error}" if label in str(error) else f"error: {label}: {error}"]
        found = replace(found, document={"source": label, **found.document}, lines=lines)
        if batch:
            batch.add(found.document, finished=found.code == 0)
        return found

    @property
    def _saves_document(self) -> bool:
        suffix = self.out.output.suffix.lower() if self.out.output else ""
        return self.saves in ("answer", "document", "picture") and suffix in (".json", ".jsonl")

    def _save(self, found: Answer, path: Path) -> None:
        from e2exact.instances import save_board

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

    def _print(self, found: Answer) -> int:
        """Returns an exit code other than 0 if nobody gets the answer."""
        from e2exact.instances.formats.links import link_notes, viewer_link

        if found.raw is not None:
            sys.stdout.buffer.write(found.raw)
        linked_board = None if self.out.as_json or found.linked else found.board
        link = viewer_link(linked_board) if linked_board else None
        lines = [printable(line) for line in [*found.lines, *self._new_advice(found)] if line]
        if found.raw is None and self.out.as_json:
            print(json.dumps(found.document))
        elif found.raw is None:
            print("\n".join(map(fitted, lines)))
            if link:
                print(shown_link(link))
        if linked_board and link:
            lines.append(link)
            for text in link_notes(linked_board):
                self._note_once(f"note: {text}")
        if (failure := output_failure()) is None:
            return 0
        if saved := self.out.output or self.saved_in:
            self._note_once(f"warning: cannot print: {failure.strerror}; see {saved}")
            return 0
        if isinstance(failure, BrokenPipeError):
            return BROKEN_PIPE
        for line in lines:
            note(line)
        raise InputError(f"cannot print: {failure.strerror}", "save the answer with -o")

    def _new_advice(self, found: Answer) -> Sequence[str]:
        """A batch gives the same advice only once."""
        advice = "\n".join(found.advice)
        if advice in self._said:
            return ()
        self._said.add(advice)
        return found.advice

    def _note_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            note(text)
