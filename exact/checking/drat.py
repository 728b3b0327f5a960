"""Checks a DRAT proof against a CNF: with drat-trim if it is installed, and else with dratify."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import dratify
from dratify.lits import F, T

from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Progress
from e2exact.checking.outside import run_outside
from e2exact.checking.proof_files import Step, check_is_drat, read_steps
from e2exact.encodings.cnf import Encoding, build_cnf
from e2exact.encodings.files.compression import unpacking_reader
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.solvers.child import ChildLostError, Send, listen

_PROGRESS = Progress(stage="checking the proof")


class ProofCheck(NamedTuple):
    """What a `program` says of a proof. `fault` is why it fails, and is None if it holds."""

    program: str
    fault: str | None


def check_proof(
    problem: Problem, encoding: Encoding, path: FilePath, clock: Clock
) -> ProofCheck | None:
    """Check whether the proof refutes the problem's CNF. Return None if that is not decided."""
    check_is_drat(path)
    outcome = None
    if program := shutil.which("drat-trim"):
        with clock.interruptible():
            outcome = _ask_drat_trim(program, problem, encoding, path, clock)

    def hear(message: Any) -> bool:
        nonlocal outcome
        outcome = message
        clock.report(_PROGRESS)
        return message is not None

    if outcome is None and not clock.expired:
        try:
            listen(_ask_dratify, (problem, encoding, path), clock, hear)
        except ChildLostError as error:
            warn(str(error))
    return outcome


def _ask_drat_trim(
    program: str, problem: Problem, encoding: Encoding, path: FilePath, clock: Clock
) -> ProofCheck | None:
    """Return None if the program is stopped, or gives no verdict."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            cnf, proof = Path(folder, "f.cnf"), Path(folder, "f.drat")
            with cnf.open("wb") as stream:
                stream.writelines(Dimacs(build_cnf(problem, encoding).formula).chunks())
            with unpacking_reader(path) as source, proof.open("wb") as stream:
                shutil.copyfileobj(source, stream)
            ended = run_outside([program, str(cnf), str(proof)], clock, lambda _: _PROGRESS)
    except (OSError, EOFError):
        return None
    if ended and "s NOT VERIFIED" in ended.output:
        return ProofCheck("drat-trim", "it is no refutation of this CNF")
    if ended and "s VERIFIED" in ended.output:
        return ProofCheck("drat-trim", None)
    return None


def _ask_dratify(send: Send, problem: Problem, encoding: Encoding, path: FilePath) -> None:
    formula = build_cnf(problem, encoding).formula
    with unpacking_reader(path) as stream:
        try:
            fault = dratify_fault(formula.clauses(), formula.variables, read_steps(stream))
        except InputError:
            raise
        except (ValueError, EOFError):
            fault = "it is cut off, or is not in the DRAT format"
    send(ProofCheck("dratify", fault))


def dratify_fault(
    clauses: Iterator[list[int]], variables: int, steps: Iterator[Step]
) -> str | None:
    """Say why the steps are no refutation of the clauses, or return None if they are one."""
    formula = dratify.CNF(variables)
    for clause in clauses:
        formula.add(map(dratify.from_dimacs, clause))
    checker = dratify.DRATChecker(formula)
    extensions: dict[int, int] = {}

    def internal(literal: int) -> int:
        # The proof's own variables are numbered densely, since the checker's tables grow with them.
        variable = abs(literal)
        if variable > variables:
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
    """Return whether the clause forces a literal outright.

    dratify would delete it and keep the literal, and then accept that literal's negation by RAT.
    Like drat-trim, we keep such a clause.
    """
    values = checker.prop.val
    # A variable that the proof has only just brought in has no value yet.
    known = [values[literal] if literal < len(values) else None for literal in literals]
    return [value for value in known if value != F] == [T]
