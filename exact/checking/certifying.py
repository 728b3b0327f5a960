"""`certify`: a folder with all that a stranger needs to check a claim without this package."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from e2exact.board.public import public
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, atomic_writer, write_json, write_text
from e2exact.board.runtime.wording import printable
from e2exact.checking.audit import Audit, Rejected
from e2exact.checking.auditing import Audited, StatedBound, audit_answer
from e2exact.checking.certificate import check_proof_budget, proof_encoding, refuted_budget
from e2exact.checking.claims import describe_bound, describe_problem
from e2exact.checking.folders import CERTIFIED, CHECKER, README, prepare_folder, write_checker
from e2exact.checking.formal import takes_result
from e2exact.checking.proof_files import locate_proof
from e2exact.checking.saved import Saveable, read_saved
from e2exact.checking.statements import check_score_bound
from e2exact.checking.templating import render
from e2exact.encodings.files.compression import unpacking_reader
from e2exact.encodings.files.maps import Map
from e2exact.encodings.files.model_text import model_text
from e2exact.instances import viewer_link
from e2exact.instances.official import names_official
from e2exact.search.counting import counted
from e2exact.search.planner import plan_by_formula


class _DratProof(NamedTuple):
    """The proof of a `bound`, which is copied from `source` to the files `stem`.drat and .cnf."""

    bound: StatedBound
    source: Path
    stem: str


@public
def certify_folder(result: FilePath | Saveable | Document, folder: FilePath) -> list[Path]:
    """Write a `folder` with which a stranger can check a `result`, and return the files in it.

    It holds the result, the checker and a README, and any DRAT proof with its CNF. The result is
    audited first, as by `verify`, and is refused if it states something false. Its bounds and
    counts are not searched again: that is what the folder is for. See docs/checking.md#certify.
    """
    saved = read_saved(result)
    document = next(saved.answers).document
    if saved.count > 1 or document is None:
        raise InputError(f"there are {saved.count} results here", "pick one, as in FILE#1")

    audit = Audit()
    try:
        audited = audit_answer(document, audit)
        proofs = _audit_bounds(audited, saved.folder, audit)
    except Rejected as fault:
        raise InputError(
            f"this cannot be certified: {audit.part}{fault}", "use the files as they were saved"
        ) from None
    if not (audited.bounds or audited.count or audited.rigidity):
        raise InputError(
            "this claims nothing that the checker checks", "name what band or rigidity saved"
        )

    names = [README, CERTIFIED, CHECKER]
    for proof in proofs:
        names += [f"{proof.stem}.drat", f"{proof.stem}.cnf"]
    inputs = [result, *(proof.source for proof in proofs)]
    target = prepare_folder(folder, names, inputs)
    for proof in proofs:
        _write_proof(proof, target)
    write_json(target / CERTIFIED, _for_the_checker(document, audited))
    write_checker(target)
    write_text(target / README, _readme(audited, audit, proofs))
    return [target / name for name in names]


def _audit_bounds(audited: Audited, proof_folder: Path, audit: Audit) -> list[_DratProof]:
    """Check what can be checked of each bound without a search, and return their DRAT proofs."""
    found = []
    for bound in audited.bounds:
        result = bound.result
        with audit.within(bound.part):
            check_proof_budget(result)
            check_score_bound(bound.fields, result)
            if not result.proof:
                continue
            # An encoding that this release cannot build is refused before anything is written.
            proof_encoding(result)
            source = locate_proof(result.proof, proof_folder)
            if source is None:
                name = printable(result.proof["file"])
                raise InputError(f"the proof {name} is missing", "put it beside the result")
            found.append((bound, source))
    return [
        _DratProof(bound, source, f"proof-{number}" if len(found) > 1 else "proof")
        for number, (bound, source) in enumerate(found, 1)
    ]


def _write_proof(proof: _DratProof, folder: Path) -> None:
    """Write the proof unpacked, since drat-trim reads no archive. Point the result at the copy."""
    result, fields = proof.bound.result, proof.bound.fields["proof"]
    fields["file"] = f"{proof.stem}.drat"
    with unpacking_reader(proof.source) as source, atomic_writer(folder / fields["file"]) as copy:
        shutil.copyfileobj(source, copy)
    problem = replace(result.problem, max_breaks=fields["max_breaks"])
    with atomic_writer(folder / f"{proof.stem}.cnf") as stream:
        stream.writelines(model_text(Map(problem, "cnf", proof_encoding(result))).chunks)


def _for_the_checker(document: Document, audited: Audited) -> Document:
    """Return the document in the form that the stand-alone checker reads best."""
    if audited.rigidity and document["format_version"] > 1:
        # The checker needs each region as a whole result.
        whole = audited.rigidity.in_version(1)
        for region, bound in zip(whole["regions"], audited.bounds, strict=True):
            region["proof"] = bound.fields["proof"]
        return whole
    # A builder saves no plan with its proved regions, and the checker is slow without one.
    for result, fields, _ in audited.bounds:
        if "plan" not in fields:
            fields["plan"] = plan_by_formula(result.problem, refuted_budget(result))
    return document


def _readme(audited: Audited, audit: Audit, proofs: list[_DratProof]) -> str:
    puzzle = audited.board.puzzle
    # A name is a remark that anyone can edit, so it must not pass another set off as the official.
    misleading = names_official(puzzle.name) and not puzzle.official
    results = [bound.result for bound in audited.bounds]
    return render(
        "README.md",
        name=None if misleading else puzzle.name,
        claims=_claims(audited),
        link=viewer_link(audited.board) if results else None,
        not_audited=audit.not_checked,
        proofs=[(proof.stem, _refuted_by(proof)) for proof in proofs],
        file=CERTIFIED,
        formal=bool(results) and all(map(takes_result, results)),
        # e2verify refuses a builder's result, unless `verify` hands it one region at a time.
        formal_reads_file=not any("proved" in bound.fields for bound in audited.bounds),
    )


def _claims(audited: Audited) -> list[str]:
    claims = []
    if report := audited.rigidity:
        scope = report.scope.describe(report.board_before)
        claims.append(f"The verdict on the halos ({scope}) is {report.verdict}.")
    if count := audited.count:
        how = "at least" if count.exactly is None else "exactly"
        number = counted(count.at_least, count.problem)
        claims.append(f"For {describe_problem(count.problem)}: {how} {number}.")
    claims += [_sentence(bound.result) for bound in audited.bounds]
    if any(bound.result.bound_rests_on for bound in audited.bounds):
        claims.append("So far, this rests on the unchecked word of an outside solver.")
    return claims


def _sentence(result: Result) -> str:
    return f"For {describe_problem(result.problem)}: {describe_bound(result)}."


def _refuted_by(proof: _DratProof) -> str:
    where = f" in {proof.bound.part}" if proof.bound.part else ""
    return f"a budget of {proof.bound.fields['proof']['max_breaks']}{where}"
