"""`verify`: audit each saved answer, and then find a second witness for each of its claims."""

from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from e2exact.board.public import LimitFields, public
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.checking.audit import Audit, Rejected, Verification
from e2exact.checking.auditing import audit_answer
from e2exact.checking.formal import FormalChecker
from e2exact.checking.proof_files import is_file
from e2exact.checking.recheck import Recheck, names_a_method
from e2exact.checking.saved import Saveable, SavedAnswer, SavedAnswers, read_saved
from e2exact.checking.witness import Checker
from e2exact.methods import check_method

# Of a longer batch, only this many entries list what was checked.
_ENTRIES_LISTED = 100


@public
def verify(
    result: FilePath | Saveable | Document,
    *,
    proof: FilePath | None = None,
    method: str | Method = "auto",
    partial_pool: bool = False,
    formal: bool = False,
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> Verification:
    """Check a result again, by a second witness.

    If you name no witness, it is the DRAT proof that the result names, or else the stand-alone
    checker.

    Args:
        result: A saved file, a folder of `certify` or `report`, an answer, or its `to_json()`.
        proof: A DRAT file to use as the witness.
        method: A method that solves the problem again, as the witness.
        formal: Use the formally verified checker `e2verify` as the witness.
        partial_pool: Accept a result whose pool lacks available pieces. Such a result proves less
            than it seems to, so it is rejected by default.
    """
    chosen = _read_method(method)
    proof_path = _read_proof_path(proof)
    clock = Clock(limits)
    formal_checker = _formal_checker(proof_path, chosen, partial_pool, clock) if formal else None
    saved = read_saved(result)
    if proof_path and saved.count > 1:
        raise InputError("--proof belongs with a single result, and this is not one", "drop it")

    with ExitStack() as stack:
        recheck = Recheck(
            audit=Audit(),
            clock=clock,
            method=chosen,
            proof=proof_path,
            proof_folder=saved.folder,
            checker=Checker(chosen, stack),
            formal_checker=formal_checker,
        )
        fault = None
        try:
            _check_all(saved, recheck, partial_pool)
        except Rejected as rejection:
            fault = rejection
        return recheck.audit.conclude(fault, clock.elapsed, clock.interrupted)


def _read_method(method: str | Method) -> Method:
    chosen = Method(method) if isinstance(method, str) else method
    # A bad choice is refused now, whether or not the file turns out to need a witness.
    check_method(chosen)
    return chosen


def _read_proof_path(proof: FilePath | None) -> Path | None:
    if proof is None:
        return None
    if not is_file(Path(proof)):
        raise InputError(f"cannot read the proof {proof}: there is no such file", "check its name")
    return Path(proof)


def _formal_checker(
    proof: Path | None, method: Method, partial_pool: bool, clock: Clock
) -> FormalChecker:
    """Find e2verify, after refusing the options that it could not honour."""
    given = {
        "--proof": proof,
        "--method": names_a_method(method),
        "--checkpoint": method.checkpoint,
        "--scheduler": method.scheduler,
        "--partial-pool": partial_pool,
        "--node-limit": clock.limits.node_limit,
    }
    for flag, value in given.items():
        if value:
            raise InputError(f"{flag} does not apply to --formal", "drop one of the two")
    return FormalChecker.find()


def _check_all(saved: SavedAnswers, recheck: Recheck, partial_pool: bool) -> None:
    audit, clock = recheck.audit, recheck.clock
    done = with_claims = 0
    with clock.interruptible():
        for answer in saved.answers:
            if done and clock.expired:
                break
            audit.lists_checked = done < _ENTRIES_LISTED
            with audit.within(answer.label):
                if _check_one(answer, recheck, partial_pool):
                    with_claims += 1
            done += 1
            if saved.count > 1:
                clock.report(
                    Progress(stage="checking the saved answers", fraction=done / saved.count)
                )

    audit.lists_checked, audit.part = True, ""
    if done < saved.count:
        recheck.give_up("the rest")
    elif not with_claims:
        raise InputError("the batch holds only errors", "there is nothing to verify")
    elif saved.count > _ENTRIES_LISTED and audit.finished:
        audit.confirm(f"in the same way, all the {with_claims} answers that the file holds")
    if saved.other_files:
        audit.skip(f"whether these files agree with the results: {', '.join(saved.other_files)}")
    audit.skip("remarks such as the name, the method, the seconds and the statistics")


def _check_one(answer: SavedAnswer, recheck: Recheck, partial_pool: bool) -> bool:
    """Check one answer, and return whether it claims anything."""
    label, document = answer
    if document is None:
        recheck.audit.skip("a last line that is cut off")
        return False
    if label and document.keys() == {"source", "error"}:
        recheck.audit.skip("an error, which claims nothing")
        return False
    if recheck.proof and "lower_bound" not in document:
        raise InputError("--proof belongs with a single result, and this is not one", "drop it")
    try:
        recheck.check(audit_answer(document, recheck.audit, partial_pool=partial_pool))
    except InputError as error:
        if label:
            raise error.at(label) from error
        raise
    return True
