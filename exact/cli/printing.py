"""A command's answer, and how it is printed."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import printable
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.cli.output import BROKEN_PIPE, note
from e2exact.cli.streams import output_failure
from e2exact.cli.terminal import fitted, shown_link

if TYPE_CHECKING:
    from e2exact.board.board import Board


@dataclass
class Answer:
    """What a command has to say, to programs and to people."""

    document: Document  # This is what --json prints.
    lines: Sequence[str] = ()  # These are for people, and the first is the verdict.
    board: "Board | None" = None  # This is linked to, and is saved in formats other than JSON.
    code: int = 0
    raw: bytes | None = None  # This is printed as it is, in place of the document or the lines.
    saved: bool = False  # The work has already written the file of -o.
    linked: bool = False  # The board needs no link of its own.
    draw: Callable[[Path], None] | None = None  # This saves the answer's picture.
    advice: Sequence[str] = ()  # These lines say what to try next.
    listed: Sequence[tuple[int, str | None]] = ()  # Each listed board gives a score and a link.


class Printer:
    """Prints the answers of one command. `saved_in` is where they also go, if anywhere."""

    def __init__(self, as_json: bool, saved_in: Path | None) -> None:
        self._as_json = as_json
        self._saved_in = saved_in
        # A batch gives each note and each advice only once.
        self._said: set[str] = set()

    def print(self, answer: Answer) -> int:
        """Print an answer. Return an exit code other than 0 if nobody gets it."""
        from e2exact.instances.formats.links import link_notes, viewer_link

        board = None if self._as_json or answer.linked else answer.board
        link = viewer_link(board) if board else None
        lines = [printable(line) for line in answer.lines if line]
        if self._is_new("\n".join(answer.advice)):
            lines += map(printable, answer.advice)
        links = [
            f"{score} {shown_link(url)}" if url else str(score) for score, url in answer.listed
        ]
        if link:
            links.append(shown_link(link))

        with HEARTBEAT.out_of_the_way():
            if answer.raw is not None:
                sys.stdout.buffer.write(answer.raw)
            elif self._as_json:
                print(json.dumps(answer.document))
            else:
                print("\n".join([*map(fitted, lines), *links]))
            failure = output_failure()

        if board and link:
            for text in link_notes(board):
                self._note_once(f"note: {text}")
        return self._after(failure, [*lines, *links]) if failure else 0

    def _after(self, failure: OSError, lines: Sequence[str]) -> int:
        """Make up for an answer that could not be printed, and return the exit code."""
        if self._saved_in:
            self._note_once(f"warning: cannot print: {failure.strerror}; see {self._saved_in}")
            return 0
        if isinstance(failure, BrokenPipeError):
            return BROKEN_PIPE
        for line in lines:
            note(line)
        raise InputError(f"cannot print: {failure.strerror}", "save the answer with -o")

    def _is_new(self, text: str) -> bool:
        new = text not in self._said
        self._said.add(text)
        return new

    def _note_once(self, text: str) -> None:
        if self._is_new(text):
            note(text)
