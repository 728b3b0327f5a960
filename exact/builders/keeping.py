"""`--keep`: a file of JSON lines that gets each distinct good board as it is found."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.runtime.documents import Document, integers
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath, check_writable
from e2exact.board.runtime.wording import plural
from e2exact.builders.ledger import fingerprint
from e2exact.running.json_lines import JsonLines
from e2exact.running.store import appending_to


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
        self._score = score
        self._lines = JsonLines(path, resume=True)
        self._known: set[str] = set()
        self._added = 0
        pieces = [list(piece) for piece in start.puzzle.pieces]
        for _, line in self._lines.documents():
            # The file may also hold boards of other puzzles, or a user's own lines.
            with suppress(InputError, KeyError, TypeError):
                if line["pieces"] == pieces:
                    self._known.add(fingerprint(Board(start.puzzle, integers(line["placements"]))))

    @property
    def kept(self) -> int:
        return self._added - self.not_kept

    @property
    def not_kept(self) -> int:
        """The boards that the file has not taken yet, because a write failed."""
        return self._lines.unsaved

    def wants(self, board: Board) -> bool:
        return board.score >= self._score and fingerprint(board) not in self._known

    def add(self, board: Board, line: Document) -> None:
        self._lines.append(line)
        self._known.add(fingerprint(board))
        self._added += 1

    def close(self) -> None:
        """Try once more to save every board. A failure only warns, so that the best is printed."""
        try:
            self._lines.finish(rescue=True)
        except InputError as error:
            warn(f"{plural(self.not_kept, 'board')} could not be kept: {error}")


@contextmanager
def open_keeper(score: int | None, path: FilePath | None, start: Board) -> Iterator[Keeper | None]:
    """Keep other runs off the file, and read the boards that it has."""
    if score is None or path is None:
        yield None
        return
    with appending_to(path):
        yield Keeper(score, path, start)
