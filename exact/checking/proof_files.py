"""Reads DRAT files, text and binary, and tells the other formats of proofs from them."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import suppress

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.encodings.files.compression import unpacking_reader

# Whether the step deletes its clause, and the clause.
Step = tuple[bool, list[int]]

# How each begins, after any comments: as text, or else in binary. No solver's DRAT begins so.
_OTHER_FORMATS = {
    "FRAT": rb"[oa] +[0-9]+ +-?[0-9]|o[^\0]+\0",
    "RUP": rb"%RUP",
    # An added clause is followed by its hints, which are no step of their own.
    "LRAT": rb"[0-9]+ +d |[0-9]+ (?:[-0-9 ]* )?0 +[-0-9 ]+ 0|(?:[ad][^\0]*\0){1,9}[^ad][^\0]*\0",
    "VeriPB": rb"pseudo-Boolean proof",
}


def check_is_drat(path: FilePath) -> None:
    """A proof in another format may be right, so it is refused and not rejected."""
    with unpacking_reader(path) as stream, suppress(EOFError):
        opening = re.sub(rb"\A(?:\s*c[^\n\0]*\n)*\s*", b"", stream.read(1 << 12))
        for name, pattern in _OTHER_FORMATS.items():
            if re.match(pattern, opening):
                raise InputError(
                    f"{path} is a proof in the format {name}, and only DRAT can be checked here",
                    "have a solver write DRAT, as `cadical FILE.cnf FILE.drat` does",
                )


def proof_digest(path: FilePath) -> str | None:
    """The SHA-256 of the proof's plain bytes; None for a cut-off archive."""
    with unpacking_reader(path) as stream:
        try:
            return hashlib.file_digest(stream, "sha256").hexdigest()
        except EOFError:
            return None


def read_steps(stream: io.BufferedReader) -> Iterator[Step]:
    opening = stream.peek(1 << 12)
    return binary_steps(stream) if b"\0" in opening or opening[:1] == b"a" else _text_steps(stream)


def _text_steps(stream: io.BufferedReader) -> Iterator[Step]:
    clause: list[int] = []
    deletes = False
    for line in stream:
        for word in [] if line.startswith(b"c") else line.split():
            if word == b"d" and not clause:
                deletes = True
            elif literal := int(word):
                clause.append(literal)
            else:
                yield deletes, clause
                deletes, clause = False, []


def binary_steps(stream: io.BufferedReader) -> Iterator[Step]:
    """A step is `a` or `d`, then each literal as 2 × variable + sign in 7-bit groups, then 0."""
    rest = b""
    while block := stream.read(1 << 16):
        *records, rest = (rest + block).split(b"\0")
        for record in records:
            if record[:1] not in (b"a", b"d"):
                raise ValueError("not a step")
            clause, number, shift = [], 0, 0
            for byte in record[1:]:
                number, shift = number | (byte & 127) << shift, shift + 7
                if byte < 128:
                    if number < 2:
                        raise ValueError("not a literal")
                    clause.append(-(number >> 1) if number & 1 else number >> 1)
                    number = shift = 0
            yield record[:1] == b"d", clause
