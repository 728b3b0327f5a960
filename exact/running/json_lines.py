"""A file of JSON lines that grows by appending, and survives a kill in the middle of a line."""

import json
import os
import secrets
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import FileIO
from pathlib import Path

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, atomic_writer, write_text
from e2exact.running.store import MAX_DOCUMENT_BYTES, parse_object, warn_of_retry

_SYNC_SECONDS = 1.0


class JsonLines:
    """With `resume`, the lines that the file has stay. Otherwise the first new line replaces it.

    A line is known by its *offset*, the byte at which it begins. A line that cannot be written
    waits, and is tried again with the next. The caller keeps other runs off the file.
    """

    def __init__(self, path: FilePath, *, resume: bool = False) -> None:
        self.path = Path(path)
        self._unsaved: list[bytes] = []
        self._failure = ""
        self._synced_at = time.monotonic()
        self._end = 0  # The next line will begin at this offset.
        last_line = b"\n"
        for last_line in self._whole_lines() if resume else ():
            self._end += len(last_line)
        # What lies beyond this size is half a line, or is not wanted. It goes at the next write.
        self._cut_at: int | None = self._end
        if not last_line.endswith(b"\n"):
            # Many editors save a file without its last newline.
            self._queue(b"\n")

    @property
    def unsaved(self) -> int:
        """The number of lines that wait to be written."""
        return sum(1 for text in self._unsaved if text.strip())

    def entries(self) -> Iterator[tuple[int, Document | None]]:
        """Yield each saved line's offset, and its object, or None if it holds no JSON object."""
        offset = 0
        for line in self._whole_lines() if self._end else ():
            yield offset, parse_object(line)
            offset += len(line)

    def documents(self) -> Iterator[tuple[int, Document]]:
        """Yield the entries that are objects. Other lines stay in the file as they are."""
        return ((offset, found) for offset, found in self.entries() if found is not None)

    def line_at(self, offset: int) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(offset)
            return stream.readline()

    def append(self, document: Document) -> int:
        """Add a line, and return its offset."""
        offset = self._end
        self._queue(json.dumps(document).encode() + b"\n")
        self._write(sync=time.monotonic() > self._synced_at + _SYNC_SECONDS)
        return offset

    def finish(self, *, rescue: bool = False) -> None:
        """Make all lines durable, or raise an InputError that says why some are not.

        With `rescue`, those lines are put among the temporary files.
        """
        if self._end:
            self._write(sync=True)
        if self.unsaved:
            error = InputError(f"cannot write {self.path}: {self._failure}", "choose another place")
            raise rescued(error, b"".join(self._unsaved).lstrip()) if rescue else error

    def keep_only(self, offsets: Iterable[int]) -> None:
        """Replace the file atomically by these lines, in this order."""
        with atomic_writer(self.path) as stream:
            lines = (self.line_at(offset).removesuffix(b"\n") + b"\n" for offset in offsets)
            size = sum(map(stream.write, lines))
        self._end, self._cut_at, self._unsaved = size, None, []

    def _whole_lines(self) -> Iterator[bytes]:
        if not self.path.is_file():
            return
        try:
            with self.path.open("rb") as stream:
                for line in iter(partial(stream.readline, MAX_DOCUMENT_BYTES), b""):
                    if len(line) == MAX_DOCUMENT_BYTES:
                        cause = f"{self.path} has a line of over {MAX_DOCUMENT_BYTES >> 20} MB"
                        raise InputError(cause, "name another file")
                    if not _is_cut_off(line):
                        yield line
        except OSError as error:
            cause = f"cannot read {self.path}: {error.strerror}"
            raise InputError(cause, "name another file") from error

    def _queue(self, text: bytes) -> None:
        self._unsaved.append(text)
        self._end += len(text)

    def _write(self, *, sync: bool) -> None:
        try:
            # Without a buffer, what a full disk takes of a line is known, and can be cut off.
            with FileIO(self.path, "a") as stream:
                plain_file = self.path.is_file()
                self._cut()
                while self._unsaved:
                    self._cut_at = stream.seek(0, os.SEEK_END) if plain_file else None
                    rest = memoryview(self._unsaved[0])
                    while rest:
                        rest = rest[stream.write(rest) :]
                    del self._unsaved[0]
                    self._cut_at = None
                if sync and plain_file:
                    os.fsync(stream.fileno())
                    self._synced_at = time.monotonic()
            self._failure = ""
        except OSError as error:
            if not self._failure:
                warn_of_retry(f"cannot write {self.path}: {error.strerror}")
            self._failure = str(error.strerror)
            with suppress(OSError):
                self._cut()

    def _cut(self) -> None:
        if self._cut_at is not None and self.path.stat().st_size > self._cut_at:
            os.truncate(self.path, self._cut_at)
        self._cut_at = None


def _is_cut_off(line: bytes) -> bool:
    """Whether a kill left this line: it has no newline, and begins an object that does not end."""
    if line.endswith(b"\n") or not line.startswith(b"{"):
        return False
    try:
        json.JSONDecoder().raw_decode(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return True
    return False


def rescued(error: InputError, lines: bytes) -> InputError:
    """Put lines that could not be saved among the temporary files, and add where to the error."""
    with suppress(InputError, OSError):
        path = Path(tempfile.gettempdir(), f"e2exact-{secrets.token_hex(6)}.json")
        write_text(path, lines.decode())
        return InputError(error.cause, f"{error.cure} (what it lacks is in {path})")
    return InputError(error.cause, error.cure)
