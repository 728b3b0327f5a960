"""Reads through gzip, bzip2 and xz, which are known by their first bytes."""

import bz2
import gzip
import io
import lzma
import zlib
from typing import Any

_READERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}

# A damaged archive raises one of these, or else an OSError. One that is cut off raises EOFError.
DAMAGE = (lzma.LZMAError, zlib.error)


def unpacked(stream: io.BufferedReader) -> io.BufferedReader:
    """Return a stream of the plain bytes. That is `stream` itself if it is not compressed."""
    for magic, unpack in _READERS.items():
        if stream.peek(len(magic)).startswith(magic):
            plain: io.BufferedReader = unpack(stream)
            return plain
    return stream
