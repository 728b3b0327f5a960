"""Files that may be compressed: written by their extension, and read by their content."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from e2exact.board.runtime.activity import WAITING_FOR_INPUT, activity
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, atomic_writer
from e2exact.instances.parsing.unpacking import DAMAGE, unpacked

# The fastest levels: these files are large and repetitive.
_WRITERS: dict[str, Any] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 1, stream, mtime=0),
    ".bz2": lambda stream: bz2.BZ2File(stream, "wb", compresslevel=1),
    ".xz": lambda stream: lzma.LZMAFile(stream, "wb", preset=0),  # noqa: SIM115
}


def plain_suffix(path: FilePath) -> str:
    """The extension in lower case, apart from that of any compression."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _WRITERS else name.suffix


def is_standard_output(path: FilePath | None) -> bool:
    return str(path) in ("-", "/dev/stdout")


@contextmanager
def packing_writer(path: FilePath) -> Iterator[BinaryIO]:
    """An atomic writer that compresses if the name ends in .gz, .bz2 or .xz.

    It also takes the names of standard output, which gets plain text.
    """
    if is_standard_output(path):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    pack = _WRITERS.get(Path(path).suffix.lower())
    with ExitStack() as stack:
        stream = stack.enter_context(atomic_writer(path))
        yield stack.enter_context(pack(stream)) if pack else stream


@contextmanager
def unpacking_reader(path: FilePath) -> Iterator[io.BufferedReader]:
    """The plain bytes of a file; `-` is standard input. A cut-off archive raises EOFError."""
    try:
        with ExitStack() as stack:
            stream: Any
            if str(path) == "-":
                with activity(WAITING_FOR_INPUT):
                    stream = io.BufferedReader(io.BytesIO(sys.stdin.buffer.read()))
            else:
                stream = stack.enter_context(Path(path).open("rb"))
            yield stack.enter_context(unpacked(stream))
    except (OSError, *DAMAGE) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}", "name a whole, readable file") from error


@dataclass(frozen=True)
class _Copy:
    """The path of a temporary copy, which messages call by the `name` of its original."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return self.name


@contextmanager
def rereadable(path: FilePath) -> Iterator[FilePath]:
    """Yield a path that can be read several times. For a pipe, that is a temporary copy."""
    is_standard_input = str(path) == "-"
    is_pipe = os.path.exists(path) and Path(path).is_fifo()  # noqa: PTH110 (Path.exists may raise)
    if not (is_standard_input or is_pipe):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="e2exact-") as folder:
        copy = _Copy(Path(folder, "copy"), "standard input" if is_standard_input else str(path))
        with unpacking_reader(path) as piped, atomic_writer(copy.path) as stream:
            try:
                shutil.copyfileobj(piped, stream)
            except EOFError:
                raise InputError(f"{copy} is cut off", "give the whole file") from None
        yield copy
