"""Checks a DRAT proof against a CNF: with drat-trim if it is installed, and else with dratify."""

import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import dratify
from dratify.lits import F, T

from e2exact.board.problem import Problem
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Clock, Progress
from e2exact.checking.proof_files import Step, check_is_drat, read_steps
from e2exact.encodings.cnf import Encoding, build_cnf
from e2exact.encodings.files.compression import unpacking_reader
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.solvers.child import ChildLostError, Send, listen

_POLL_SECONDS = 0.05


class Verdict(NamedTuple):
    """`fault` says why the proof fails, and is None if it holds."""

    checker: str
    fault: str | None


def check_proof(
    problem: Problem, encoding: Encoding, path: FilePath, clock: Clock
) -> Verdict | None:
    """Whether the proof refutes the problem's CNF. None if the clock ran out first."""
    check_is_drat(path)
    verdict = None
    if program := shutil.which("drat-trim"):
        with clock.interruptible():
            verdict = _ask_drat_trim(program, problem, encoding, path, clock)

    def hear(message: Any) -> bool:
        nonlocal verdict
        verdict = message
        clock.report(Progress(stage="checking the proof"))
        return message is not None

    if verdict is None and not clock.expired:
        try:
            listen(_ask_dratify, (problem, encoding, path), clock, hear)
        except ChildLostError as error:
            warn(str(error))
    return verdict


def _ask_drat_trim(
    program: str, problem: Problem, encoding: Encoding, path: FilePath, clock: Clock
) -> Verdict | None:
    """None also if the program gives no verdict."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            cnf, proof, log = (Path(folder, name) for name in ("f.cnf", "f.drat", "log"))
            with cnf.open("wb") as stream:
                stream.writelines(Dimacs(build_cnf(problem, encoding).formula).chunks())
            with unpacking_reader(path) as source, proof.open("wb") as stream:
                shutil.copyfileobj(source, stream)
            with log.open("wb") as stream:
                _run([program, str(cnf), str(proof)], stream, clock)
            lines = [line.strip() for line in log.read_bytes().splitlines()]
    except (OSError, EOFError):
        return None
    if b"s NOT VERIFIED" in lines:
        return Verdict("drat-trim", "it is no refutation of this CNF")
    return Verdict("drat-trim", None) if b"s VERIFIED" in lines else None


def _run(command: list[str], log: io.BufferedWriter, clock: Clock) -> None:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
        try:
            while process.returncode is None and not clock.expired:
                try:
                    process.wait(_POLL_SECONDS)
                except subprocess.TimeoutExpired:
                    clock.report(Progress(stage="checking the proof"))
        finally:
            process.kill()


def _ask_dratify(send: Send, problem: Problem, encoding: Encoding, path: FilePath) -> None:
    formula = build_cnf(problem, encoding).formula
    with unpacking_reader(path) as stream:
        try:
            fault = dratify_fault(formula.clauses(), formula.variables, read_steps(stream))
        except InputError:
            raise
        except (ValueError, EOFError):
            fault = "it is cut off, or is not in the DRAT format"
    send(Verdict("dratify", fault))


def dratify_fault(
    clauses: Iterator[list[int]], variables: int, steps: Iterator[Step]
) -> str | None:
    """Why the steps are no refutation of the clauses, or None if they are one."""
    formula = dratify.CNF(variables)
    for clause in clauses:
        formula.add(map(dratify.from_dimacs, clause))
    checker = dratify.DRATChecker(formula)
    extensions: dict[int, int] = {}

    def internal(literal: int) -> int:
        # The proof's own variables are numbered densely, since the checker's tables grow with them.
        if (variable := abs(literal)) > variables:
            variable = extensions.setdefault(variable, variables + len(extensions) + 1)
        return dratify.from_dimacs(variable if literal > 0 else -variable)

    for number, (deletes, clause) in enumerate(steps, 1):
        literals = list(dict.fromkeys(map(internal, clause)))
        if deletes and _is_reason(checker, literals):
            continue
        if not checker.check_step("d" if deletes else "a", literals):
            return f"its step {number} does not follow from this CNF"
        if not clause and not deletes:
            return None
    return "it ends before the empty clause"


def _is_reason(checker: dratify.DRATChecker, literals: list[int]) -> bool:
    """Whether the clause forces a literal outright.

    dratify would delete it and keep the literal, and then accept that literal's negation by RAT.
    Like drat-trim, we keep such a clause.
    """
    values = checker.prop.val
    left = [literal for literal in literals if literal >= len(values) or values[literal] != F]
    return len(left) == 1 and left[0] < len(values) and values[left[0]] == T
