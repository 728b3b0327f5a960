"""A file of JSON lines that grows by appending, and survives a kill in the middle of a line."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath, atomic_writer

_SYNC_SECONDS = 1.0


class JsonLines:
    """With `resume`, the whole lines that the file has stay. Otherwise the first line replaces it.

    A line that cannot be written waits in `unsaved`, and is tried again with the next.
    """

    def __init__(self, path: FilePath, *, resume: bool = False) -> None:
        self.path, self._synced_at = Path(path), time.monotonic()
        self.unsaved: list[bytes] = []
        self._size = sum(map(len, self._whole_lines())) if resume else 0  # of the lines saved
        self._end = self._size
        self._failure = ""

    def _whole_lines(self) -> Iterator[bytes]:
        if self.path.is_file():
            try:
                with self.path.open("rb") as stream:
                    yield from (line for line in stream if line.endswith(b"\n"))
            except OSError as error:
                cause = error.strerror
                raise InputError(
                    f"cannot read {self.path}: {cause}", "name another file"
                ) from error

    def documents(self) -> Iterator[tuple[int, Document]]:
        """Each object saved so far, with the place where its line begins."""
        place = 0
        for line in self._whole_lines() if self._size else ():
            with suppress(ValueError, RecursionError):
                if isinstance(document := json.loads(line), dict):
                    yield place, document
            place += len(line)

    def line_at(self, place: int) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(place)
            return stream.readline()

    def append(self, document: Document) -> int:
        """Returns the place where its line begins."""
        line = json.dumps(document).encode() + b"\n"
        self.unsaved.append(line)
        self._end += len(line)
        self._write(sync=time.monotonic() > self._synced_at + _SYNC_SECONDS)
        return self._end - len(line)

    def finish(self) -> None:
        """Make all lines durable, or say why some are still `unsaved`."""
        if self._end:
            self._write(sync=True)
        if self.unsaved:
            raise InputError(f"cannot write {self.path}: {self._failure}", "choose another place")

    def keep_only(self, places: Iterable[int]) -> None:
        """Replace the file atomically by these lines, in this order."""
        with atomic_writer(self.path) as stream:
            self._size = self._end = sum(stream.write(self.line_at(place)) for place in places)

    def _write(self, *, sync: bool) -> None:
        try:
            # Unbuffered, so that what a full disk takes of a line is known, and can be cut off.
            with self.path.open("ab", buffering=0) as stream:
                regular = self.path.is_file()
                if regular and stream.tell() != self._size:
                    stream.truncate(self._size)
                while self.unsaved:
                    rest = memoryview(self.unsaved[0])
                    while rest:
                        rest = rest[stream.write(rest) :]
                    self._size += len(self.unsaved.pop(0))
                if sync and regular:
                    os.fsync(stream.fileno())
                    self._synced_at = time.monotonic()
            self._failure = ""
        except OSError as error:
            if not self._failure:
                warn(f"cannot write {self.path}: {error.strerror}; it will be tried again")
            self._failure = str(error.strerror)
            with suppress(OSError):
                os.truncate(self.path, self._size)
