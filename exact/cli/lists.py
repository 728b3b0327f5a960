"""Answers that hold many boards: a file of links gets them all, and the screen a few."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import atomic_writer
from e2exact.board.runtime.wording import plural
from e2exact.cli.jobs import Answer
from e2exact.cli.output import BAD_INPUT, note
from e2exact.instances import viewer_link

_PRINTED, _IN_JSON = 20, 10_000


class BoardList:
    """Runs through `boards` once, and holds those for the answer: all, if that is saved as JSON."""

    def __init__(self, boards: Iterable[Board], output: Path | None) -> None:
        self._path = output if output and output.suffix.lower() == ".txt" else None
        self._entries: list[dict[str, object]] = []
        self._count = 0
        in_json = output is not None and output.suffix.lower() in (".json", ".jsonl")
        self._failed = False
        try:
            self._take(boards, in_json)
        except InputError as error:
            if not self._count:
                raise
            # What was found is then printed instead.
            note(f"error: {error}")
            self._path, self._failed = None, True

    def _take(self, boards: Iterable[Board], in_json: bool) -> None:
        with ExitStack() as stack:
            stream = self._path and stack.enter_context(atomic_writer(self._path))
            for board in boards:
                self._count += 1
                if in_json or self._count <= _IN_JSON:
                    entry = {"score": board.score, "board_edges": board.board_edges}
                    own = {"placements": board.placements} if board.board_edges is None else {}
                    self._entries.append({**entry, "url": viewer_link(board), **own})
                if stream:
                    stream.write(f"{_link(board)}\n".encode())

    def added_to(self, answer: Answer) -> Answer:
        omitted = self._count - len(self._entries)
        document = {**answer.document, "boards": self._entries, "boards_omitted": omitted}
        if self._path:
            lines = [*answer.lines, f"Wrote {plural(self._count, 'link')} to {self._path}."]
            return replace(answer, document=document, lines=lines, saved=True)
        most = len(self._entries) if self._failed else _PRINTED
        if self._failed:
            answer = replace(answer, code=BAD_INPUT, saved=True)
        shown = [f"{e['score']} {e['url'] or ''}".strip() for e in self._entries[:most]]
        if self._count > most:
            shown.append(f"and {self._count - most} more; -o FILE.txt saves them all")
        return replace(answer, document=document, lines=[*answer.lines, *shown], linked=bool(shown))


def _link(board: Board) -> str:
    if (link := viewer_link(board)) is None:
        raise InputError("a link cannot hold so many colours", "end the name of -o in .json")
    return link
