"""Rechecks the lower bound of one result."""

from dataclasses import replace
from pathlib import Path

from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.documents import check_version, integer, reading_fields
from e2exact.board.runtime.wording import plural
from e2exact.checking import certificate
from e2exact.checking.audit import Audit, Rejected
from e2exact.checking.drat import check_proof
from e2exact.checking.proof_files import proof_digest
from e2exact.encodings.cnf import Encoding
from e2exact.encodings.files.maps import encoding_from_json
from e2exact.methods import METHODS, run_method


def check_bound(result: Result, audit: Audit) -> None:
    problem, bound = result.problem, result.lower_bound
    if result.status in ("bounded", "unknown"):
        audit.skip(f"the optimum, which a result that is {result.status} does not claim")
    if bound == 0:
        audit.confirm("the lower bound of 0, which needs no proof")
        if audit.proof:
            audit.skip(f"{audit.proof}, which was not needed")
        return
    claim = f"no filling has fewer than {plural(bound, 'break')}"
    if bound > problem.seam_count:
        claim = "the pool cannot fill the free cells"
    demand = replace(problem, max_breaks=min(bound - 1, problem.seam_count))
    if path := _find_proof(result, audit):
        _check_certificate(result, demand, path, claim, audit)
    else:
        _solve_again(result, demand, claim, audit)


def _find_proof(result: Result, audit: Audit) -> Path | None:
    """The file given, or the one named in the result: beside it, or where it was written."""
    if audit.proof or not result.proof:
        return audit.proof
    named = Path(str(result.proof.get("file")))
    places = [audit.folder / named.name, audit.folder / named, named]
    present = [path for path in places if is_file(path)]
    for path in present + [p for above in audit.folder.parents if is_file(p := above / named)]:
        if proof_digest(path) == result.proof.get("sha256"):
            return path
    if present:
        raise Rejected(
            f"{present[0]} is cut off, changed or another problem's: it is not the proof that was "
            "saved with this result (--proof checks any file on its merits)"
        )
    audit.skip(f"the proof {named}, which is missing")
    return None


def is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _check_certificate(
    result: Result, demand: Problem, path: Path, claim: str, audit: Audit
) -> None:
    """The CNF is built from the problem: only the choice of encoding is taken from the file."""
    encoding, budget = Encoding("seam"), demand.ceiling
    if result.proof:
        check_version(result.proof, certificate.FORMAT_VERSION, "certificate")
        with reading_fields("certificate"):
            encoding = encoding_from_json(result.proof) or encoding
            stated = integer(result.proof["max_breaks"])
        if stated < budget and not audit.proof:
            raise Rejected(
                f"its proof refutes {plural(stated, 'break')}, but its bound needs {budget}"
            )
        # Refuting a larger budget refutes the smaller one too.
        budget = max(budget, stated)
    verdict = check_proof(replace(demand, max_breaks=budget), encoding, path, audit.clock)
    if verdict is None:
        audit.give_up(claim)
    elif verdict.fault:
        raise Rejected(f"the proof {path} fails: {verdict.fault}")
    else:
        audit.confirm(
            f"{claim}: {verdict.checker} accepts {path} as a refutation of the {encoding.name} CNF "
            f"with a budget of {budget}, built again from the problem"
        )


def _solve_again(result: Result, demand: Problem, claim: str, audit: Audit) -> None:
    for method, seconds in _witnesses(result, audit):
        again = run_method(demand, method, audit.clock.part(seconds), stop_when_improved=True)
        if seconds is not None:
            audit.spare_seconds = max(0.0, seconds - again.seconds)
        if again.breaks is not None:
            raise Rejected(
                f"its lower bound is {result.lower_bound}, but {again.method} found a filling "
                f"with {plural(again.breaks, 'break')}"
            )
        if again.status == "infeasible":
            which = "the same method" if again.method == result.method else "another method"
            audit.confirm(f"{claim}: solved again by {again.method}, {which}")
            audit.skip("a certificate, so the bound rests on that method")
            return
    audit.give_up(claim)


def _witnesses(result: Result, audit: Audit) -> list[tuple[Method, float | None]]:
    """Methods to try, each with its seconds: another for a while, then one that has managed it."""
    if audit.method != Method():
        return [(audit.method, None)]
    first = result.method if result.method in METHODS else "search"
    # The search and mitm share their kernels, so neither is a witness for the other.
    other = "sat" if first in ("search", "mitm") else "search"
    earned = 0.2 + max(0.0, 2 * result.seconds)
    affordable = min(audit.spare_seconds + earned, audit.clock.remaining / 3)
    return [(Method(other), affordable), (Method(first), None)]
