"""A file from which a search goes on after any kind of stop."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from e2exact.board.problem import Problem, too_many_copies
from e2exact.board.runtime.documents import Document, check_version, reading_fields
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath, check_writable, remove_drafts, write_json

# Version 2 states the board once. It is written only where version 1 would be large,
# or where a problem has pins, bans or a target. Version 3 has either layout,
# and is written only with a sweep, since that may be `cyclic`.
FORMAT_VERSION = 3
CURE = "name another file for --checkpoint"
# A board may come back under another name, or through another format.
_LABELS = ("name", "official", "motifs_order")
_SHARED_SECONDS = 1.0


class Checkpoint(os.PathLike[str]):
    """The state of each problem of one command. `question` names what is asked about them.

    A write that fails is a warning, and is tried again at the next save.
    """

    def __init__(self, path: FilePath, question: str, problems: Sequence[Problem]) -> None:
        self._path, self._question, self._problems = Path(path), question, problems
        self._numbers = {problem: number for number, problem in enumerate(problems)}
        self._states: list[Document | None] = [None] * len(problems)
        shared = len({problem.board for problem in problems}) == 1
        self._version = 2 if shared and too_many_copies(problems[0].board, len(problems)) else 1
        self._version = max(self._version, *(problem.format_version for problem in problems), 1)
        self._subject = self._subject_in(self._version)
        self._saved_at = time.monotonic()
        self._unsaved = self._failing = False
        self.seconds_saving = 0.0
        if self._path.exists():
            self._read()
        else:
            self._unsaved = True
            self.flush()

    def __fspath__(self) -> str:
        return str(self._path)

    @property
    def age(self) -> float:
        """The seconds since the last save."""
        return time.monotonic() - self._saved_at

    def state(self, problem: Problem) -> Document | None:
        return self._states[self._numbers[problem]]

    def save(self, problem: Problem, state: Document) -> None:
        self._states[self._numbers[problem]], self._unsaved = state, True
        # Many small problems must not each write all the others.
        if len(self._problems) == 1 or self.age >= _SHARED_SECONDS:
            self.flush()

    def flush(self) -> None:
        if not self._unsaved:
            return
        started = time.monotonic()
        sweeping = any(state and state.get("sweep") for state in self._states)
        content = {
            "format_version": 3 if sweeping else self._version,
            "checkpoint": self._question,
            **self._subject,
            "states": self._states,
        }
        try:
            write_json(self._path, {**content, "sha256": checksum(content)})
            self._unsaved = self._failing = False
        except InputError as error:
            if not self._failing:
                warn(f"{error.cause}; the run goes on, and will try again")
            self._failing = True
        self._saved_at = time.monotonic()
        self.seconds_saving += self._saved_at - started

    def _subject_in(self, version: int) -> Document:
        if version == 1:
            return {"problems": [problem.to_json() for problem in self._problems]}
        board = Problem(self._problems[0].board, (), ()).to_json() if self._problems else {}
        return {"board": board, "problems": [problem.own_fields() for problem in self._problems]}

    def _read(self) -> None:
        damaged = InputError(f"{self._path} is damaged, or is not a checkpoint", CURE)
        try:
            content = json.loads(self._path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {self._path}: {error.strerror}", CURE) from error
        except (ValueError, RecursionError) as error:
            raise damaged from error
        if not isinstance(content, dict) or "checkpoint" not in content:
            raise damaged
        check_version(content, FORMAT_VERSION, "checkpoint")
        # One changed digit of a bound would otherwise become a wrong proof.
        if content.pop("sha256", None) != checksum(content):
            raise damaged
        with reading_fields("checkpoint"):
            same = _essence(content) == _essence(self._subject_in(2 if "board" in content else 1))
            if not same or content["checkpoint"] != self._question:
                raise InputError(
                    f"the checkpoint {self._path} belongs to another problem",
                    f"repeat the command that made it, or {CURE}",
                )
            self._states = content["states"]


def _essence(subject: Document) -> list[Document]:
    parts = [subject.get("board", {}), *subject["problems"]]
    return [{k: v for k, v in part.items() if k not in _LABELS} for part in parts]


def checksum(content: Document) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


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


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Keep other runs off a checkpoint."""
    from filelock import FileLock, Timeout

    check_writable(path)
    # The lock is a file of its own, since each save replaces the checkpoint. The system
    # releases it when the process dies.
    lock = FileLock(os.path.realpath(path) + ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"another run is using {path}", f"stop that run, or {CURE}") from error
    except OSError as error:
        raise InputError(f"cannot lock {path}: {error.strerror}", CURE) from error
    try:
        remove_drafts(path)
        yield
    finally:
        lock.release()
