"""The file of a batch: a line for each board, which a rerun does not work out again."""

import hashlib
import json
from array import array
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.runtime.documents import Document
from e2exact.running.json_lines import JsonLines


class Batch:
    """The saved answers of a batch, one on each line.

    With a `question`, the line of a board that is finished says so in its field `done`.
    That is a digest of the question and the board, so no line can answer for another.
    """

    def __init__(self, path: Path, question: str | None) -> None:
        self._lines = JsonLines(path, resume=question is not None)
        self._question = question
        earlier = [(offset, line.get("done")) for offset, line in self._lines.documents()]
        self._done = {key: offset for offset, key in earlier if isinstance(key, str)}
        self._has_earlier_lines = bool(earlier)
        self._offsets = array("q")  # These say where each board's line begins.
        self._key: str | None = None

    def begin(self, label: str, board: Board | None) -> Document | None:
        """Turn to the next board, and return its answer, if an earlier run finished it."""
        self._key = None
        if self._question is None or board is None:
            return None
        puzzle = board.puzzle
        facts = self._question, label, puzzle.width, puzzle.pieces, puzzle.clues, board.placements
        self._key = hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]
        if self._key not in self._done:
            return None
        self._offsets.append(self._done[self._key])
        document: Document = json.loads(self._lines.line_at(self._offsets[-1]))
        return document

    def add(self, document: Document, *, finished: bool) -> None:
        if finished and self._key:
            document["done"] = self._key
        self._offsets.append(self._lines.append(document))

    def close(self, *, complete: bool) -> None:
        """Drop the lines that newer ones replace. A `complete` batch keeps only its own lines."""
        self._lines.finish(rescue=True)
        if self._has_earlier_lines and self._offsets:
            ahead = () if complete else sorted(set(self._done.values()) - set(self._offsets))
            self._lines.keep_only([*self._offsets, *ahead])
