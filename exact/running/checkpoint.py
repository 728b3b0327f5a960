"""A file from which a job goes on after any kind of stop."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from e2exact.board.problem import Problem, too_many_copies
from e2exact.board.runtime.documents import Document, check_version, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.stopwatch import STOPWATCH
from e2exact.running.store import (
    CHECKPOINT_CURE,
    SavedFile,
    locked,
    read_checkpoint,
    sealed,
    unsealed,
)

# Version 2 states the board once. It is written only where version 1 would be large,
# or where a problem has pins, bans or a target. Version 3 has either layout,
# and is written only with a sweep, since that may be `cyclic`. Version 4 has either layout too,
# and is written only for a check, each of whose claims names the checker's tree.
FORMAT_VERSION = 4
# A board may come back under another name, or through another format.
_LABELS = ("name", "official", "motifs_order")
_SHARED_SECONDS = 1.0


class Checkpoint(os.PathLike[str]):
    """The state of each problem of one command. `question` names what is asked about them."""

    def __init__(self, path: FilePath, question: str, problems: Sequence[Problem]) -> None:
        self.file = SavedFile(path)
        self._question = question
        self._problems = problems
        self._numbers = {problem: number for number, problem in enumerate(problems)}
        self._states: list[Document | None] = [None] * len(problems)
        self._layout = _layout_for(problems)
        self._subject = self._subject_in(self._layout)
        # For `status`, the file also says how long all runs have worked, and when they last gained.
        self._started = STOPWATCH.now()
        self._last_gain: float | None = None
        self._unsaved = not self.file.path.exists()
        if self._unsaved:
            self.flush()
        else:
            self._read()

    def __fspath__(self) -> str:
        return str(self.file.path)

    def state(self, problem: Problem) -> Document | None:
        return self._states[self._numbers[problem]]

    def save(self, problem: Problem, state: Document) -> None:
        if _bounds(state) != _bounds(self.state(problem) or {}):
            self._last_gain = STOPWATCH.now() - self._started
        self._states[self._numbers[problem]] = state
        self._unsaved = True
        # Many small problems must not each write all the others.
        if len(self._problems) == 1 or self.file.age >= _SHARED_SECONDS:
            self.flush()

    def flush(self) -> None:
        if not self._unsaved:
            return
        content = {
            "format_version": self._version(),
            "checkpoint": self._question,
            **self._subject,
            "states": self._states,
            "seconds": STOPWATCH.now() - self._started,
            "last_gain": self._last_gain,
        }
        saved = self.file.save(
            lambda stream: stream.write(json.dumps(sealed(content)).encode() + b"\n")
        )
        self._unsaved = not saved

    def _version(self) -> int:
        """Return the lowest format version that can hold the states."""
        if self._question == "check":
            return 4
        has_a_sweep = any(state and state.get("sweep") for state in self._states)
        return 3 if has_a_sweep else self._layout

    def _subject_in(self, layout: int) -> Document:
        """Return the fields that say which problems the checkpoint is about."""
        if layout == 1:
            return {"problems": [problem.to_json() for problem in self._problems]}
        board = Problem(self._problems[0].board, (), ()).to_json() if self._problems else {}
        return {"board": board, "problems": [problem.own_fields() for problem in self._problems]}

    def _read(self) -> None:
        content = _checked_content(self.file.path)
        with reading_fields("checkpoint"):
            ours = self._subject_in(2 if "board" in content else 1)
            same_problems = _without_labels(content) == _without_labels(ours)
            if not same_problems or content["checkpoint"] != self._question:
                raise InputError(
                    f"the checkpoint {self.file.path} belongs to another problem",
                    f"repeat the command that made it, or {CHECKPOINT_CURE}",
                )
            self._states = content["states"]
            self._started -= content.get("seconds", 0)
            self._last_gain = content.get("last_gain")


@contextmanager
def open_checkpoint(
    path: FilePath | None, question: str, problems: Sequence[Problem]
) -> Iterator[Checkpoint | None]:
    """Lock the file, and read or create it. A checkpoint that is open already passes through."""
    if path is None or isinstance(path, Checkpoint):
        yield path
        return
    with locked(path):
        checkpoint = Checkpoint(path, question, problems)
        try:
            yield checkpoint
        finally:
            checkpoint.flush()


class Contents(NamedTuple):
    """What a checkpoint holds. A file of an earlier release does not have the two times."""

    question: str
    problems: list[Problem]
    states: list[Document | None]
    seconds: float | None
    last_gain: float | None  # After so many of the seconds, a bound or a best board last changed.


def read_contents(path: FilePath) -> Contents:
    """Read a checkpoint without its lock, and so also while its job runs."""
    content = _checked_content(path)
    with reading_fields("checkpoint"):
        if "board" in content:
            board = Problem.from_json(content["board"]).board
            problems = [Problem.from_own_fields(own, board) for own in content["problems"]]
        else:
            problems = [Problem.from_json(document) for document in content["problems"]]
        times = content.get("seconds"), content.get("last_gain")
        return Contents(content["checkpoint"], problems, content["states"], *times)


def contents_of(path: FilePath | None) -> Contents | None:
    """Do the same, but return None for a bad file. `open_checkpoint` says what is wrong with it."""
    try:
        return None if path is None else read_contents(path)
    except InputError:
        return None


def _bounds(state: Document) -> tuple[int, list[int]]:
    return state.get("lower_bound", 0), list(state.get("filling") or ())


def _checked_content(path: FilePath) -> Document:
    document = read_checkpoint(path)
    check_version(document, FORMAT_VERSION, "checkpoint")
    return unsealed(document, path)


def _layout_for(problems: Sequence[Problem]) -> int:
    """Return the lowest format version that suits these problems, which is 1 or 2."""
    one_board = len({problem.board for problem in problems}) == 1
    if one_board and too_many_copies(problems[0].board, len(problems)):
        return 2
    return max((problem.format_version for problem in problems), default=1)


def _without_labels(subject: Document) -> list[Document]:
    parts = [subject.get("board", {}), *subject["problems"]]
    return [{key: value for key, value in part.items() if key not in _LABELS} for part in parts]
