"""Certificates: a DRAT refutation of one break fewer than a result's lower bound.

The CNF is the plain one that `encode --max-breaks` writes. It has no symmetry breaking and no
pruning, so a proof rests on the encoding alone.
"""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import BinaryIO, TypeVar, Unpack

import pysolvers
from pysat.solvers import Solver

from e2exact.board.problem import Problem
from e2exact.board.public import LimitFields, public
from e2exact.board.result import Result
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import reading_fields
from e2exact.board.runtime.errors import InputError, SoundnessError, warn
from e2exact.board.runtime.files import FilePath, check_writable, numbered
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.board.runtime.stops import Reason, Stop, with_failure
from e2exact.board.runtime.wording import plural
from e2exact.checking.audit import Rejected
from e2exact.checking.proof_files import EMPTY_CLAUSE, Step, binary_steps
from e2exact.encodings.cnf import Encoding, build_cnf
from e2exact.encodings.files.compression import packing_writer, plain_suffix
from e2exact.encodings.files.maps import encoding_from_json, encoding_to_json
from e2exact.halos import RigidityReport
from e2exact.solvers.backends import loaded_solver
from e2exact.solvers.child import Send, listen
from e2exact.solvers.pipes import byte_pipe, open_end

FORMAT_VERSION = 1

_ENCODING = Encoding("seam")
_SOLVER = "cadical195"
_SUFFIXES_OF_OTHER_FORMATS = (".lrat", ".frat", ".rup", ".lpr", ".grat", ".pbp")

Proved = TypeVar("Proved", Result, RigidityReport)


class _Unfinished(Exception):
    """The solver was stopped. Raised inside the atomic writer, this leaves no file."""


def check_proof_name(path: FilePath) -> None:
    suffix = plain_suffix(path)
    if suffix in _SUFFIXES_OF_OTHER_FORMATS:
        raise InputError(f"the proof is written as DRAT, not {suffix[1:].upper()}", "name it .drat")


def refuted_budget(result: Result) -> int:
    """Return the budget of breaks that must be refuted to prove the result's lower bound."""
    return min(result.lower_bound - 1, result.problem.seam_count)


def proof_encoding(result: Result) -> Encoding:
    """Return the encoding that the result's proof names, or else the one that `certify` uses."""
    if not result.proof:
        return _ENCODING
    with reading_fields("certificate"):
        return encoding_from_json(result.proof) or _ENCODING


def check_proof_budget(result: Result) -> None:
    """Reject a result whose own proof is too weak for its bound, or too strong for its board."""
    if not result.proof:
        return
    budget, needed = result.proof["max_breaks"], refuted_budget(result)
    refutes = f"its proof refutes {plural(budget, 'break')}"
    if budget < needed:
        raise Rejected(f"{refutes}, but its bound needs {needed}")
    if result.breaks is not None and budget >= result.breaks:
        raise Rejected(f"{refutes}, but its own board has {result.breaks}")


@public
def certify(
    result: Proved, path: FilePath, *, limits: Limits | None = None, **fields: Unpack[LimitFields]
) -> Proved:
    """Write a DRAT proof of a result's lower bound, and return the result with its `proof` set.

    A bound of 0 needs no proof. Then, and at a limit or Ctrl-C, no file is written and `proof`
    stays as it was. The command `certify` is `certify_folder`, and not this function.

    If the bound rests on an outside solver's word and proves false, the result has a bound of 0.

    Args:
        result: A `Result` or a `RigidityReport`. Each region of a report gets its own file,
            numbered from 1 if there are several. If one of those fails, that is only a warning.
        path: The file to write. A name that ends in `.gz`, `.bz2` or `.xz` is compressed.
    """
    check_writable(path)
    check_proof_name(path)
    clock = Clock(limits)
    if isinstance(result, Result):
        return _certify(result, path, clock)
    regions = list(result.regions)
    for number, region in enumerate(result.regions, 1):
        own = numbered(path, number) if len(result.regions) > 1 else path
        try:
            regions[number - 1] = _certify(region, own, clock.part())
        except InputError as error:
            warn(str(error))
    return replace(result, regions=tuple(regions))


def _certify(result: Result, path: FilePath, clock: Clock) -> Result:
    budget = refuted_budget(result)
    if budget < 0 or clock.expired:
        return result
    problem = replace(result.problem, max_breaks=budget)
    try:
        with packing_writer(path) as stream:
            digest = _write_refutation(problem, stream, clock)
    except KeyboardInterrupt:
        clock.interrupt()
        return replace(result, interrupted=True)
    except _Unfinished:
        return replace(result, interrupted=result.interrupted or clock.interrupted)
    except SoundnessError:
        # A false bound of our own is a bug. That of an outside solver is only its mistake.
        if not result.bound_rests_on:
            raise
        return _without_its_bound(result, budget)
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
    return replace(result, proof=proof, bound_rests_on=None)


def _without_its_bound(result: Result, budget: int) -> Result:
    failure = Stop(
        Reason.SOLVER_LOST,
        f"the solver {result.bound_rests_on} gave a wrong answer: it ruled out "
        f"{plural(budget, 'break')}, but a filling has no more",
    )
    return replace(
        result,
        lower_bound=0,
        bound_rests_on=None,
        plan=None,
        failure=failure,
        statistics=with_failure(result.statistics, failure),
    )


def _write_refutation(problem: Problem, stream: BinaryIO, clock: Clock) -> str:
    """Write the proof as text, and return its SHA-256.

    The solver logs into a pipe. Into a file it would log without noticing a full disk.
    """
    reading, writing = byte_pipe()
    refuted = False

    def hear(message: bool | None) -> bool:
        nonlocal refuted
        refuted = message is True
        clock.report(Progress(stage="waiting for a SAT solver to write the proof"))
        copying_failed = copy.done() and copy.exception() is not None
        return refuted or copying_failed

    with closing(reading), ThreadPoolExecutor(1) as pool:
        copy = pool.submit(_copy_as_text, reading, stream)
        with closing(writing):
            listen(_refute, (problem, clock.limits.seed, writing), clock, hear)
        digest = copy.result()
    if not refuted:
        raise _Unfinished
    return digest


def _copy_as_text(log: Connection, stream: BinaryIO) -> str:
    """Copy the solver's binary log as text, up to the empty clause, and return its SHA-256."""
    digest = hashlib.sha256()

    def write(step: Step) -> None:
        line = step.as_text()
        stream.write(line)
        digest.update(line)

    with open_end(log, "rb") as source:
        steps = binary_steps(source)
        for step in steps:
            if step == EMPTY_CLAUSE:
                break
            write(step)
        # The solver does not log an empty clause that the formula itself holds.
        write(EMPTY_CLAUSE)
        # What follows is tidying up. It is still read, so that the solver is not blocked.
        for _ in steps:
            pass
    return digest.hexdigest()


def _refute(send: Send, problem: Problem, seed: int, log: Connection) -> None:
    """Run in the child process: solve the CNF with its proof going into the pipe."""
    solver = Solver(name=_SOLVER)
    with open_end(log, "wb") as stream:
        trace = pysolvers.cadical195_tracepr(solver.solver.cadical, stream)
        loaded = loaded_solver(_SOLVER, build_cnf(problem, _ENCODING), seed, solver)
        if loaded.solve() is not False:
            raise SoundnessError(
                f"the result's lower bound is wrong: a filling has {problem.max_breaks} breaks "
                "or fewer"
            )
        pysolvers.flushpr(trace)
    send(True)
