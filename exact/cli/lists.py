"""Answers that hold many boards: a file of links gets them all, and the screen a few."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import atomic_writer
from e2exact.board.runtime.wording import plural
from e2exact.cli.output import BAD_INPUT, note
from e2exact.cli.printing import Answer
from e2exact.instances import viewer_link

_MOST_PRINTED = 20
# An answer that is saved as JSON has no such limit.
_MOST_IN_PRINTED_JSON = 10_000


class BoardList:
    """Runs through `boards` once, and holds as many of them as the answer needs."""

    def __init__(self, boards: Iterable[Board], output: Path | None) -> None:
        suffix = output.suffix.lower() if output else ""
        self._file_of_links = output if suffix == ".txt" else None
        self._holds_all = suffix in (".json", ".jsonl")
        self._entries: list[Document] = []
        self._count = 0
        self._failed = False
        try:
            self._take(boards)
        except InputError as error:
            if not self._count:
                raise
            # What was found is then printed instead.
            note(f"error: {error}")
            self._failed = True

    def _take(self, boards: Iterable[Board]) -> None:
        path = self._file_of_links
        with atomic_writer(path) if path else nullcontext() as stream:
            for board in boards:
                self._count += 1
                if self._holds_all or self._count <= _MOST_IN_PRINTED_JSON:
                    self._entries.append(_entry(board))
                if stream:
                    stream.write(f"{_link(board)}\n".encode())

    def added_to(self, answer: Answer) -> Answer:
        omitted = self._count - len(self._entries)
        document = {**answer.document, "boards": self._entries, "boards_omitted": omitted}
        answer = replace(answer, document=document)
        if self._failed:
            return self._printing(self._entries, replace(answer, code=BAD_INPUT, saved=True))
        if self._file_of_links:
            wrote = f"Wrote {plural(self._count, 'link')} to {self._file_of_links}."
            return replace(answer, lines=[*answer.lines, wrote], saved=True)
        return self._printing(self._entries[:_MOST_PRINTED], answer)

    def _printing(self, entries: list[Document], answer: Answer) -> Answer:
        lines = list(answer.lines)
        if self._count > len(entries):
            lines.append(f"The first {len(entries)} follow; -o FILE.txt saves them all.")
        listed = [(entry["score"], entry["url"]) for entry in entries]
        return replace(answer, lines=lines, listed=listed, linked=bool(listed))


def _entry(board: Board) -> Document:
    entry: Document = {
        "score": board.score,
        "board_edges": board.board_edges,
        "url": viewer_link(board),
    }
    if board.board_edges is None:
        entry["placements"] = board.placements
    return entry


def _link(board: Board) -> str:
    if (link := viewer_link(board)) is None:
        raise InputError("a link cannot hold so many colours", "end the name of -o in .json")
    return link
