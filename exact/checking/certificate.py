"""Certificates: a DRAT refutation of one break fewer than a result's lower bound.

The CNF is the plain one that `encode --max-breaks` writes. It has no symmetry breaking and no
pruning, so a proof rests on the encoding alone.
"""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TypeVar

from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.files import FilePath, check_writable, numbered
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.encodings.cnf import Encoding, build_cnf
from e2exact.encodings.files.compression import packing_writer, plain_suffix
from e2exact.encodings.files.maps import encoding_to_json
from e2exact.halos import RigidityReport
from e2exact.solvers.backends import loaded_solver
from e2exact.solvers.child import Send, listen

FORMAT_VERSION = 1

_ENCODING = Encoding("seam")
_SOLVER = "cadical195"
_LINES_AT_ONCE = 10_000

Proved = TypeVar("Proved", Result, RigidityReport)


class _Unfinished(Exception):
    """Leaves the writer, so that no file appears."""


def check_proof_name(path: FilePath) -> None:
    if (suffix := plain_suffix(path)) in (".lrat", ".frat", ".rup", ".lpr", ".grat", ".pbp"):
        raise InputError(f"the proof is written as DRAT, not {suffix[1:].upper()}; name it .drat")


def certify(result: Proved, path: FilePath, *, limits: Limits | None = None) -> Proved:
    """Write a proof of the result's lower bound, and return the result with its `proof` filled in.

    A name that ends in .gz, .bz2 or .xz is compressed. A bound of 0 needs no proof. Then, and at a
    limit or Ctrl-C, no file is written and `proof` stays as it was. The regions of a rigidity
    report each get a file, numbered from 1 if there are several.
    """
    check_writable(path)
    check_proof_name(path)
    clock = Clock(limits)
    if isinstance(result, Result):
        return _certify(result, path, clock)
    regions = tuple(
        _certify(region, numbered(path, number) if result.regions[1:] else path, clock.part())
        for number, region in enumerate(result.regions, 1)
    )
    return replace(result, regions=regions)


def _certify(result: Result, path: FilePath, clock: Clock) -> Result:
    budget = min(result.lower_bound - 1, result.problem.seam_count)
    if budget < 0 or clock.expired:
        return result
    problem = replace(result.problem, max_breaks=budget)
    try:
        with packing_writer(path) as stream:
            digest = _write_refutation(problem, stream, clock)
    except (_Unfinished, KeyboardInterrupt) as stop:
        if isinstance(stop, KeyboardInterrupt):
            clock.interrupt()
        return replace(result, interrupted=result.interrupted or clock.interrupted)
    proof = {
        "format_version": FORMAT_VERSION,
        "format": "drat",
        "file": Path(os.fspath(path)).as_posix(),
        "sha256": digest,
        "max_breaks": budget,
        **encoding_to_json(_ENCODING),
        "solver": _SOLVER,
        "seconds": clock.elapsed,
    }
    return replace(result, proof=proof)


def _write_refutation(problem: Problem, stream: BinaryIO, clock: Clock) -> str:
    """Returns the digest of the text."""
    digest, finished = hashlib.sha256(), False

    def hear(text: bytes | None) -> bool:
        nonlocal finished
        if text:
            stream.write(text)
            digest.update(text)
        finished = text == b""
        clock.report(Progress(stage="writing the proof"))
        return finished

    listen(_refute, (problem, clock.limits.seed), clock, hear)
    if not finished:
        raise _Unfinished
    return digest.hexdigest()


def _refute(send: Send, problem: Problem, seed: int) -> None:
    with loaded_solver(_SOLVER, build_cnf(problem, _ENCODING), seed, with_proof=True) as solver:
        if solver.solve() is not False:
            raise SoundnessError(
                f"the result's lower bound is wrong: a filling has {problem.max_breaks} breaks "
                "or fewer"
            )
        lines = [line.strip() for line in solver.get_proof()]
    # The empty clause ends a proof; what a solver logs after it is tidying up.
    lines = [*lines[: lines.index("0") if "0" in lines else None], "0"]
    for start in range(0, len(lines), _LINES_AT_ONCE):
        send("".join(f"{line}\n" for line in lines[start : start + _LINES_AT_ONCE]).encode())
    send(b"")
