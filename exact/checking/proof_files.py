"""Finds and reads DRAT files, text and binary, and tells other formats of proofs from them."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.checking.audit import Rejected
from e2exact.encodings.files.compression import unpacking_reader


class Step(NamedTuple):
    """One line of a proof, which adds a clause or deletes one."""

    deletes: bool
    clause: list[int]

    def as_text(self) -> bytes:
        words = [*map(str, self.clause), "0"]
        if self.deletes:
            words.insert(0, "d")
        return (" ".join(words) + "\n").encode()


EMPTY_CLAUSE = Step(deletes=False, clause=[])

_OPENING_BYTES = 4096
_LEADING_COMMENTS = rb"\A(?:\s*c[^\n\0]*\n)*\s*"
# Each pattern is how a format begins, as text or in binary. No solver's DRAT begins in these ways.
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
        opening = re.sub(_LEADING_COMMENTS, b"", stream.read(_OPENING_BYTES))
        for name, pattern in _OTHER_FORMATS.items():
            if re.match(pattern, opening):
                raise InputError(
                    f"{path} is a proof in the format {name}, and only DRAT can be checked here",
                    "have a solver write DRAT, as `cadical FILE.cnf FILE.drat` does",
                )


def locate_proof(proof: Document, folder: Path) -> Path | None:
    """Find the file that a result names: beside the result in `folder`, or where it was written.

    Return None if it is missing. Reject the result if a file of that name has other contents.
    """
    named = Path(proof["file"])
    likely = [path for path in (folder / named.name, folder / named, named) if is_file(path)]
    # The name is relative to where the command ran, which may have been a folder further up.
    further_up = [above / named for above in folder.parents if is_file(above / named)]
    for path in likely + further_up:
        if _digest(path) == proof["sha256"]:
            return path
    if likely:
        raise Rejected(
            f"{likely[0]} is cut off, changed or another problem's: it is not the proof that was "
            "saved with this result (verify --proof checks any file on its merits)"
        )
    return None


def is_file(path: Path) -> bool:
    """Do as `Path.is_file` does, but also take a name that the system refuses to be no file."""
    try:
        return path.is_file()
    except OSError:
        return False


def _digest(path: FilePath) -> str | None:
    """Return the SHA-256 of the proof's unpacked bytes, or None for an archive that is cut off."""
    with unpacking_reader(path) as stream:
        try:
            return hashlib.file_digest(stream, "sha256").hexdigest()
        except EOFError:
            return None


def read_steps(stream: io.BufferedReader) -> Iterator[Step]:
    opening = stream.peek(_OPENING_BYTES)
    is_binary = b"\0" in opening or opening.startswith(b"a")
    return binary_steps(stream) if is_binary else _text_steps(stream)


def _text_steps(stream: io.BufferedReader) -> Iterator[Step]:
    clause: list[int] = []
    deletes = False
    for line in stream:
        if line.startswith(b"c"):
            continue
        for word in line.split():
            if word == b"d" and not clause:
                deletes = True
            elif literal := int(word):
                clause.append(literal)
            else:
                yield Step(deletes, clause)
                deletes, clause = False, []


def binary_steps(stream: io.BufferedReader) -> Iterator[Step]:
    """Read steps that each are the letter `a` or `d`, then the literals, then a zero byte."""
    unfinished = b""
    while block := stream.read(1 << 16):
        *records, unfinished = (unfinished + block).split(b"\0")
        for record in records:
            if not record.startswith((b"a", b"d")):
                raise ValueError("not a step")
            yield Step(record.startswith(b"d"), _binary_literals(record[1:]))


def _binary_literals(data: bytes) -> list[int]:
    """Read literals that are each stored as the number 2 × variable, plus 1 if negated.

    A number is cut into groups of 7 bits, the lowest first. All but its last byte have bit 7 set.
    """
    literals = []
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte & 0x80:
            continue
        variable, negated = divmod(number, 2)
        if variable == 0:
            raise ValueError("not a literal")
        literals.append(-variable if negated else variable)
        number = shift = 0
    return literals
