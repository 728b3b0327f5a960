"""A file from which a search goes on after any kind of stop."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document, check_version, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, check_writable, write_json

FORMAT_VERSION = 1
_CURE = "name another file for --checkpoint"
# A board may come back under another name, or through another format.
_LABELS = ("name", "official", "motifs_order")


class Checkpoint(os.PathLike[str]):
    """The state of each problem of one command. `question` is "optimum" or "count"."""

    def __init__(self, path: FilePath, question: str, problems: Sequence[Problem]) -> None:
        self._path, self._question, self._problems = Path(path), question, list(problems)
        self._documents = [problem.to_json() for problem in problems]
        self._states: list[Document | None] = [None] * len(problems)
        self._saved_at = time.monotonic()
        self.seconds_saving = 0.0
        if self._path.exists():
            self._read()
        else:
            self._write()

    def __fspath__(self) -> str:
        return str(self._path)

    @property
    def age(self) -> float:
        """The seconds since the last save."""
        return time.monotonic() - self._saved_at

    def state(self, problem: Problem) -> Document | None:
        return self._states[self._problems.index(problem)]

    def save(self, problem: Problem, state: Document) -> None:
        self._states[self._problems.index(problem)] = state
        self._write()

    def _write(self) -> None:
        started = time.monotonic()
        content = {
            "format_version": FORMAT_VERSION,
            "checkpoint": self._question,
            "problems": self._documents,
            "states": self._states,
        }
        write_json(self._path, {**content, "sha256": _checksum(content)})
        self._saved_at = time.monotonic()
        self.seconds_saving += self._saved_at - started

    def _read(self) -> None:
        damaged = InputError(f"{self._path} is damaged, or is not a checkpoint; {_CURE}")
        try:
            content = json.loads(self._path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {self._path}: {error.strerror}; {_CURE}") from error
        except (ValueError, RecursionError) as error:
            raise damaged from error
        if not isinstance(content, dict) or "checkpoint" not in content:
            raise damaged
        check_version(content, FORMAT_VERSION, "checkpoint")
        # One changed digit of a bound would otherwise become a wrong proof.
        if content.pop("sha256", None) != _checksum(content):
            raise damaged
        with reading_fields("checkpoint"):
            same = _essence(content["problems"]) == _essence(self._documents)
            if not same or content["checkpoint"] != self._question:
                raise InputError(
                    f"the checkpoint {self._path} belongs to another problem; "
                    f"repeat the command that made it, or {_CURE}"
                )
            self._states = content["states"]


def _essence(problems: list[Document]) -> list[Document]:
    return [{k: v for k, v in problem.items() if k not in _LABELS} for problem in problems]


def _checksum(content: Document) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@contextmanager
def open_checkpoint(
    path: FilePath | None, question: str, problems: Sequence[Problem]
) -> Iterator[Checkpoint | None]:
    """Lock the file, and read or create it. A checkpoint that is open already passes through."""
    if path is None or isinstance(path, Checkpoint):
        yield path
        return
    from filelock import FileLock, Timeout

    check_writable(path)
    # The lock is a file of its own, since each save replaces the checkpoint. The system
    # releases it when the process dies.
    lock = FileLock(os.path.realpath(path) + ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"another run is using {path}; stop that run, or {_CURE}") from error
    except OSError as error:
        raise InputError(f"cannot lock {path}: {error.strerror}; {_CURE}") from error
    try:
        yield Checkpoint(path, question, problems)
    finally:
        lock.release()
