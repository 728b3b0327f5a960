"""Certificates: a DRAT refutation of one break fewer than a result's lower bound.

The CNF is the plain one that `encode --max-breaks` writes. It has no symmetry breaking and no
pruning, so a proof rests on the encoding alone.
"""

import hashlib
import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain
from multiprocessing.connection import Connection
from pathlib import Path
from typing import BinaryIO, TypeVar

import pysolvers
from pysat.solvers import Solver

from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError, SoundnessError, warn
from e2exact.board.runtime.files import FilePath, check_writable, numbered
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.checking.proof_files import binary_steps
from e2exact.encodings.cnf import Encoding, build_cnf
from e2exact.encodings.files.compression import packing_writer, plain_suffix
from e2exact.encodings.files.maps import encoding_to_json
from e2exact.halos import RigidityReport
from e2exact.solvers.backends import loaded_solver
from e2exact.solvers.child import Send, listen

FORMAT_VERSION = 1

_ENCODING = Encoding("seam")
_SOLVER = "cadical195"

Proved = TypeVar("Proved", Result, RigidityReport)


class _Unfinished(Exception):
    """Leaves the writer, so that no file appears."""


def check_proof_name(path: FilePath) -> None:
    if (suffix := plain_suffix(path)) in (".lrat", ".frat", ".rup", ".lpr", ".grat", ".pbp"):
        raise InputError(f"the proof is written as DRAT, not {suffix[1:].upper()}", "name it .drat")


def certify(result: Proved, path: FilePath, *, limits: Limits | None = None) -> Proved:
    """Write a proof of the result's lower bound, and return the result with its `proof` filled in.

    A name that ends in .gz, .bz2 or .xz is compressed. A bound of 0 needs no proof. Then, and at a
    limit or Ctrl-C, no file is written and `proof` stays as it was. The regions of a rigidity
    report each get a file, numbered from 1 if there are several; one that fails is a warning.
    """
    check_writable(path)
    check_proof_name(path)
    clock = Clock(limits)
    if isinstance(result, Result):
        return _certify(result, path, clock)
    regions = list(result.regions)
    for number, region in enumerate(result.regions, 1):
        own = numbered(path, number) if result.regions[1:] else path
        try:
            regions[number - 1] = _certify(region, own, clock.part())
        except InputError as error:
            warn(str(error))
    return replace(result, regions=tuple(regions))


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
    """Returns the digest of the text.

    The solver logs into a pipe. Into a file it would log without noticing a full disk.
    """
    # Both ways, since the solver opens its log for reading too.
    reading, writing = multiprocessing.Pipe(duplex=True)
    refuted = False

    def hear(message: bool | None) -> bool:
        nonlocal refuted
        refuted = message is True
        clock.report(Progress(stage="writing the proof"))
        return refuted or (copy.done() and copy.exception() is not None)

    with closing(reading), ThreadPoolExecutor(1) as pool:
        copy = pool.submit(_copy_as_text, reading, stream)
        with closing(writing):
            listen(_refute, (problem, clock.limits.seed, writing), clock, hear)
        digest = copy.result()
    if not refuted:
        raise _Unfinished
    return digest


def _copy_as_text(log: Connection, stream: BinaryIO) -> str:
    digest, ended = hashlib.sha256(), False
    with open(log.fileno(), "rb", closefd=False) as source:
        # An empty clause of the formula itself is not logged again.
        for deletes, clause in chain(binary_steps(source), [(False, [])]):
            if not ended:
                line = " ".join(["d"] * deletes + [*map(str, clause), "0\n"]).encode()
                stream.write(line)
                digest.update(line)
            # The empty clause ends a proof; what a solver logs after it is tidying up.
            ended = ended or not (deletes or clause)
    return digest.hexdigest()


def _refute(send: Send, problem: Problem, seed: int, log: Connection) -> None:
    solver = Solver(name=_SOLVER)
    with open(log.fileno(), "wb", closefd=False) as stream:
        trace = pysolvers.cadical195_tracepr(solver.solver.cadical, stream)
        if loaded_solver(_SOLVER, build_cnf(problem, _ENCODING), seed, solver).solve() is not False:
            raise SoundnessError(
                f"the result's lower bound is wrong: a filling has {problem.max_breaks} breaks "
                "or fewer"
            )
        pysolvers.flushpr(trace)
    send(True)
