"""`--keep`: a file of JSON lines that gets each distinct good board as it is found."""

from contextlib import suppress
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.runtime.documents import Document, integers
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, check_writable
from e2exact.board.runtime.json_lines import JsonLines
from e2exact.builders.ledger import fingerprint


def check_keep(score: int | None, path: FilePath | None, start: Board) -> None:
    if score is None and path is not None:
        raise InputError("keep_in needs a score", "give keep too")
    if score is None:
        return
    if path is None or Path(path).suffix.lower() != ".jsonl":
        raise InputError("--keep needs a file that holds many boards", "add -o FILE.jsonl")
    if not 0 <= score <= start.max_score:
        raise InputError(f"no board scores {score}", f"give --keep 0 to {start.max_score}")
    check_writable(path)


class Keeper:
    """The boards that the file has from earlier runs stay, and are not written again."""

    def __init__(self, score: int, path: FilePath, start: Board) -> None:
        self._score, self._lines = score, JsonLines(path, resume=True)
        self._known: set[bytes] = set()
        self.added = 0
        pieces = [list(piece) for piece in start.puzzle.pieces]
        for _, line in self._lines.documents():
            with suppress(InputError, KeyError, TypeError):
                if line["pieces"] == pieces:
                    self._known.add(fingerprint(Board(start.puzzle, integers(line["placements"]))))

    def wants(self, board: Board) -> bool:
        return board.score >= self._score and fingerprint(board) not in self._known

    def add(self, board: Board, line: Document) -> None:
        self._lines.append(line)
        self._known.add(fingerprint(board))
        self.added += 1

    def close(self) -> None:
        self._lines.finish()
