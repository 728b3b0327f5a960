"""What every file of a long run needs: a lock, a checksum, a size limit, and a save that retries.

From these, `checkpoint.py` builds a file that is rewritten whole, and `json_lines.py` a file that
grows.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.drafts import drafts_of, new_draft, remove_drafts
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import (
    FilePath,
    atomic_writer,
    check_writable,
    is_device,
    read_small,
)

CHECKPOINT_CURE = "name another file for --checkpoint"
SAVE_SECONDS = 3.0  # Checkpoints then cost about a five-hundredth of the time.
MAX_DOCUMENT_BYTES = 256 * 2**20  # This limits a checkpoint, and one line of a file of lines.

_APPENDING = "appending-"
_LOCK_PATIENCE = 0.1  # A run waits so many seconds for a lock, which `is_locked` may be trying.


# Locks


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Keep other runs off a checkpoint, those of earlier releases too."""
    from filelock import FileLock, Timeout

    check_writable(path)
    # The lock is a file of its own, since each save replaces the checkpoint. The system
    # releases it when the process dies.
    lock = FileLock(_lock_file(path))
    try:
        lock.acquire(timeout=_LOCK_PATIENCE)
    except Timeout as error:
        raise _in_use(path, CHECKPOINT_CURE) from error
    except OSError as error:
        raise InputError(f"cannot lock {path}: {error.strerror}", CHECKPOINT_CURE) from error
    try:
        remove_drafts(path)
        yield
    finally:
        lock.release()


def is_locked(path: FilePath) -> bool | None:
    """Whether a run is using this checkpoint. The answer is None if the lock cannot be tried."""
    from filelock import FileLock, Timeout

    if not _lock_file(path).exists():
        return False
    try:
        with FileLock(_lock_file(path), timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return None


def _lock_file(path: FilePath) -> Path:
    return Path(os.path.realpath(path) + ".lock")


@contextmanager
def appending_to(path: FilePath) -> Iterator[None]:
    """Keep other runs off an output that this run appends to.

    The sign is an empty draft. Unlike a lock file, it does not stay among the user's results.
    """
    with ExitStack() as stack:
        ours = None
        # If no draft can be made, neither can the output, and appending to it will say so.
        with suppress(OSError):
            if not is_device(path):
                ours, _ = stack.enter_context(new_draft(Path(os.path.realpath(path)), _APPENDING))
        check_nobody_appends(path, ours)
        yield


def check_nobody_appends(path: FilePath, ours: Path | None = None) -> None:
    """Clear away what killed runs left of an output, and refuse it if a live run appends to it."""
    remove_drafts(path)
    if others := [draft for draft in drafts_of(path, _APPENDING) if draft != ours]:
        # On a file system without locks, the sign of a killed run cannot be told from a live one.
        raise _in_use(path, f"name another file for -o (if no run is left, delete {others[0]})")


def _in_use(path: FilePath, cure: str) -> InputError:
    return InputError(f"another run is using {path}", f"stop that run, or {cure}")


# Checksums. Without one, a changed digit of a bound would become a wrong proof.


def sealed(content: Document) -> Document:
    """Return the content with its checksum."""
    return {**content, "sha256": _checksum(content)}


def unsealed(document: Document | None, path: FilePath) -> Document:
    """Return the content of a sealed document, or refuse the file that it comes from."""
    content = dict(document or {})
    if content.pop("sha256", None) != _checksum(content):
        raise damaged(path)
    return content


def damaged(path: FilePath) -> InputError:
    return InputError(f"{path} is damaged, or is not a checkpoint", CHECKPOINT_CURE)


def _checksum(content: Document) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


# Reading


def parse_object(text: bytes) -> Document | None:
    """Return the JSON object that this text holds, or None if it holds anything else."""
    try:
        value: Any = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def read_checkpoint(path: FilePath) -> Document:
    """Read a checkpoint that is one JSON object. Its checksum is not yet compared."""
    check_is_a_file(path)
    document = parse_object(read_small(path, MAX_DOCUMENT_BYTES, "checkpoint", CHECKPOINT_CURE))
    if document is None or "checkpoint" not in document:
        raise damaged(path)
    return document


def check_is_a_file(path: FilePath) -> None:
    """Refuse a device or a pipe as a checkpoint, since it could not be read back."""
    if is_device(path):
        raise InputError(f"{path} is no plain file", CHECKPOINT_CURE)


# Saving


class SavedFile:
    """A file that a run rewrites now and then, always atomically.

    A save that fails must not end the run. It gives one warning, and the next save tries again.
    """

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path)
        self.last_save_seconds = 0.0
        self.seconds_saving = 0.0
        self._saved_at = time.monotonic()
        self._failing = False

    @property
    def age(self) -> float:
        """The seconds since the last save."""
        return time.monotonic() - self._saved_at

    def save(self, write: Callable[[BinaryIO], object]) -> bool:
        """Replace the file by what `write` puts into a stream. Return whether that worked."""
        started = time.monotonic()
        try:
            with atomic_writer(self.path) as stream:
                write(stream)
            self._failing = False
        except InputError as error:
            if not self._failing:
                warn_of_retry(error.cause)
            self._failing = True
        self._saved_at = time.monotonic()
        self.last_save_seconds = self._saved_at - started
        self.seconds_saving += self.last_save_seconds
        return not self._failing


def warn_of_retry(cause: str) -> None:
    warn(f"{cause}; the run goes on, and will try again")
