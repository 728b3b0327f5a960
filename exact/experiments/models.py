"""Checks a solver's model against the very file that the solver read, whoever wrote that file."""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.encodings.files.compression import unpacking_reader

Literals = NDArray[np.int64]

_BLOCK_BYTES = 1 << 20
_MOST_VARIABLES = 2**31 - 1
_PROBLEM_LINE = re.compile(rb"p\s+cnf\s+([0-9]{1,10})\s+([0-9]{1,15})")
_COMMENT = re.compile(rb"^[ \t]*c.*", re.MULTILINE)
_CURE = "list only whole files in the DIMACS format"


class Size(NamedTuple):
    variables: int
    clauses: int


def stated_size(path: FilePath) -> Size:
    """Read a CNF as far as its problem line."""
    with unpacking_reader(path) as stream:
        return _read_problem_line(stream, path)


def check_whole(path: FilePath) -> None:
    """Refuse a CNF that is damaged or cut off, since its expected answer would be another's."""
    for _ in _blocks(path):
        pass


def fault_of_model(path: FilePath, model: Sequence[int]) -> str | None:
    """Say why this is no model of the CNF, or return None. A variable that it lacks is false."""
    literals = np.unique(np.asarray(model, np.int64))
    true = literals[literals > 0]
    if len(both := np.intersect1d(true, -literals)):
        return f"its model gives variable {both[0]} both values"
    clauses_before = 0
    for block in _blocks(path):
        # The 0 that ends a clause is neither a true nor a negative literal, so it never holds.
        holds = np.where(np.isin(np.abs(block), true), block > 0, block < 0)
        holding_so_far = np.cumsum(holds)[block == 0]
        holding = np.diff(holding_so_far, prepend=0)
        if not holding.all():
            return f"its model falsifies clause {clauses_before + int(holding.argmin()) + 1}"
        clauses_before += len(holding)
    return None


def _read_problem_line(stream: BinaryIO, path: FilePath) -> Size:
    try:
        lines = (line.removeprefix(codecs.BOM_UTF8).strip() for line in stream)
        first = next((line for line in lines if line and not line.startswith(b"c")), b"")
    except EOFError:
        raise InputError(f"{path} is cut off", _CURE) from None
    found = _PROBLEM_LINE.fullmatch(first)
    if not found or int(found[1]) > _MOST_VARIABLES:
        raise InputError(f"{path} does not begin with p cnf and its two counts", _CURE)
    return Size(int(found[1]), int(found[2]))


def _blocks(path: FilePath) -> Iterator[Literals]:
    """Yield runs of whole clauses, each of which ends in its 0. A clause may span lines."""
    with unpacking_reader(path) as stream:
        size = _read_problem_line(stream, path)
        clauses, unfinished = 0, np.zeros(0, np.int64)
        for literals in _numbers(stream, path):
            if ((literals > size.variables) | (literals < -size.variables)).any():
                raise InputError(f"{path} has more variables than its p line says", _CURE)
            literals = np.concatenate([unfinished, literals])
            ends = np.flatnonzero(literals == 0)
            whole = ends[-1] + 1 if len(ends) else 0
            yield literals[:whole]
            clauses, unfinished = clauses + len(ends), literals[whole:]
    if len(unfinished):
        raise InputError(f"{path} ends in the middle of a clause", _CURE)
    if clauses != size.clauses:
        raise InputError(f"{path} has {clauses} clauses, but its p line says {size.clauses}", _CURE)


def _numbers(stream: BinaryIO, path: FilePath) -> Iterator[Literals]:
    try:
        while text := stream.read(_BLOCK_BYTES) + stream.readline():
            if b"c" in text:
                text = _COMMENT.sub(b"", text)
            yield np.array(text.split(), np.int64)
    except EOFError:
        raise InputError(f"{path} is cut off", _CURE) from None
    except (ValueError, OverflowError):
        raise InputError(f"{path} has a line that is no clause", _CURE) from None
