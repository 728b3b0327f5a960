"""Rechecks a bound or a count: by its certificate, by the checker, or by solving again."""

from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.documents import Document, check_version, integer, reading_fields
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.wording import plural
from e2exact.checking import certificate
from e2exact.checking.audit import Audit, Rejected
from e2exact.checking.drat import check_proof
from e2exact.checking.proof_files import proof_digest
from e2exact.checking.witness import holds_a_search
from e2exact.encodings.cnf import Encoding
from e2exact.encodings.files.maps import encoding_from_json
from e2exact.instances import viewer_link
from e2exact.methods import METHODS, run_method
from e2exact.perfect import count_problem
from e2exact.search.planner import plan_by_formula

# Where no search has shown that a proof is within reach, each witness in turn gets these seconds,
# and this many times those that the result took.
_PATIENCE, _SLOWER = 30.0, 50
# These share their kernels, so neither is a witness for the other.
_ON_OUR_KERNELS = {"search", "mitm"}


def check_bound(result: Result, audit: Audit) -> None:
    problem, bound = result.problem, result.lower_bound
    if result.status in ("bounded", "unknown"):
        audit.skip(f"the optimum, which a result that is {result.status} does not claim")
    if problem.target is not None:
        audit.confirm(
            f"no refill scores {problem.target}: one without a break scores {problem.top_score}"
        )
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
        _find_a_witness(result, demand, claim, audit)


def _find_proof(result: Result, audit: Audit) -> Path | None:
    if audit.proof or not result.proof:
        return audit.proof
    if not (path := locate_proof(result.proof, audit.folder)):
        audit.skip(f"the proof {result.proof.get('file')}, which is missing")
    return path


def locate_proof(proof: Document, folder: Path) -> Path | None:
    """The file that a result names: beside it, in `folder`, or where it was written."""
    named = Path(str(proof.get("file")))
    present = [path for path in (folder / named.name, folder / named, named) if is_file(path)]
    for path in present + [p for above in folder.parents if is_file(p := above / named)]:
        if proof_digest(path) == proof.get("sha256"):
            return path
    if present:
        raise Rejected(
            f"{present[0]} is cut off, changed or another problem's: it is not the proof that was "
            "saved with this result (verify --proof checks any file on its merits)"
        )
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
            f"with a budget of {budget}, built again from the problem",
            "certificate",
        )


def _find_a_witness(result: Result, demand: Problem, claim: str, audit: Audit) -> None:
    """The checker, unless a method is named; then another method; the same one as a last resort."""
    named = audit.method
    if named.name != "auto" or named.solver or named.encoding or holds_a_search(named):
        witnesses: list[tuple[Method, float | None]] = [(named, None)]
    else:
        searched = result.plan is not None and result.plan.get("searched", True)
        sure = searched or named.checkpoint or named.scheduler
        seconds = None if sure else _PATIENCE + _SLOWER * max(0.0, result.seconds)
        if _ask_the_checker(result, demand, claim, audit, seconds):
            return
        first = result.method if result.method in METHODS else "search"
        other = "sat" if first in _ON_OUR_KERNELS else "search"
        witnesses = [] if sure else [(Method(other), seconds), (Method(first), None)]
    if not any(_solve_again(result, demand, claim, audit, *witness) for witness in witnesses):
        audit.give_up(claim)


def _ask_the_checker(
    result: Result, demand: Problem, claim: str, audit: Audit, seconds: float | None
) -> bool:
    budget = min(result.lower_bound - 1, demand.seam_count)
    plan = result.plan or plan_by_formula(demand, budget)
    finding = audit.checker.check(demand, budget, plan, audit.clock.part(seconds), counting=False)
    if finding and finding.filling is not None:
        try:
            board = demand.apply(finding.filling)
        except InputError as error:
            raise SoundnessError(f"the checker gave an illegal board: {error}") from error
        _reject(result, "the checker", board)
    if finding and finding.finished:
        audit.confirm(f"{claim}: confirmed by {finding.support}", "checker")
    return bool(finding and finding.finished)


def _solve_again(
    result: Result, demand: Problem, claim: str, audit: Audit, method: Method, seconds: float | None
) -> bool:
    again = run_method(demand, method, audit.clock.part(seconds), stop_when_improved=True)
    if again.board:
        _reject(result, again.method, again.board)
    if again.status != "infeasible":
        return False
    if again.method == result.method or {again.method, result.method} <= _ON_OUR_KERNELS:
        audit.rests_on("same-method")
        audit.skip(f"{claim}: only solved again by {again.method}, the same method")
    else:
        audit.confirm(f"{claim}: solved again by {again.method}, another method", "other-method")
    return True


def _reject(result: Result, finder: str, board: Board) -> NoReturn:
    breaks = board.breaks_touching(result.cells)
    if breaks >= result.lower_bound:
        raise SoundnessError(f"{finder} gave a board with {breaks} breaks, over its budget")
    link = viewer_link(board)
    raise Rejected(
        f"its lower bound is {result.lower_bound}, but {finder} found a filling with "
        + plural(breaks, "break")
        + (f": {link}" if link else "")
    )


def recount(problem: Problem, plan: Document | None, by_cover: bool, audit: Audit) -> int | None:
    """The fillings within the problem's budget, or None if a limit came first.

    `by_cover` says how the saved count was made.
    """
    budget = problem.ceiling
    if audit.method.name != "auto":
        count = count_problem(problem, audit.method, audit.clock).count
        name = "cover" if audit.method.name == "cover" else "search"
        if (name == "cover") == by_cover:
            audit.rests_on("same-method")
            if count is not None:
                audit.skip(f"the count, {count}: only counted again by {name}, the same method")
        elif count is not None:
            audit.confirm(f"the count: {count} by {name}, another method", "other-method")
        return count
    plan = plan or plan_by_formula(problem, budget)
    finding = audit.checker.check(problem, budget, plan, audit.clock, counting=True)
    if not (finding and finding.finished):
        return None
    audit.confirm(f"the count: {finding.count} by {finding.support}", "checker")
    return finding.count
