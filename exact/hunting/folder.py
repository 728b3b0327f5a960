"""The files in a hunt's folder. Each is replaced atomically, and one that fails ends no hunt."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document, integers
from e2exact.board.runtime.drafts import remove_drafts
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.checking.folders import HTML_PAGE, prepare_folder
from e2exact.running.checkpoint import Checkpoint, open_checkpoint
from e2exact.running.json_lines import JsonLines
from e2exact.running.store import CHECKPOINT_CURE, SavedFile

BEST, BOARDS, CHECKPOINT = "best.json", "boards.jsonl", "hunt.ck"
_CURE = "name another folder"


class Folder:
    def __init__(self, path: Path, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.best, self.boards, self.page = (
            SavedFile(path / name) for name in (BEST, BOARDS, HTML_PAGE)
        )

    def saved_boards(self, start: Board) -> Iterator[Board]:
        """Yield the full boards of this puzzle that earlier runs have left, the best first.

        A user may have copied in the boards of another hunt, which need not obey these clues.
        """
        pieces = list(map(list, start.puzzle.pieces))
        for file in self.best, self.boards:
            for _, line in JsonLines(file.path, resume=True).documents():
                with suppress(InputError, KeyError, TypeError):
                    board = Board(start.puzzle, integers(line["placements"]))
                    obeys_the_clues = all(
                        board.placements[clue.cell] == clue.placement for clue in start.puzzle.clues
                    )
                    if line["pieces"] == pieces and board.filled.all() and obeys_the_clues:
                        yield board


def save_lines(file: SavedFile, documents: Iterable[Document]) -> bool:
    """Replace the file by one line for each document, and return whether that worked."""
    return file.save(
        lambda stream: stream.writelines(json.dumps(one).encode() + b"\n" for one in documents)
    )


@contextmanager
def open_folder(path: FilePath, problem: Problem) -> Iterator[Folder]:
    """Make the folder if need be, and keep other hunts off it."""
    folder = prepare_folder(path, (BEST, BOARDS, HTML_PAGE, CHECKPOINT), ())
    if not (folder / CHECKPOINT).exists():
        for name in BEST, BOARDS, HTML_PAGE:
            if (folder / name).exists():
                raise InputError(f"{folder / name} is there already, and is no hunt's", _CURE)
    with _worded_for_a_folder(), open_checkpoint(folder / CHECKPOINT, "hunt", [problem]) as opened:
        assert opened is not None
        for name in BEST, BOARDS, HTML_PAGE:
            remove_drafts(folder / name)
        yield Folder(folder, opened)


@contextmanager
def _worded_for_a_folder() -> Iterator[None]:
    """A hunt has no --checkpoint, so the cure for a checkpoint's troubles is another folder."""
    try:
        yield
    except InputError as error:
        if CHECKPOINT_CURE not in error.cure:
            raise
        raise InputError(error.cause, error.cure.replace(CHECKPOINT_CURE, _CURE)) from error
