"""Audits one saved answer of any kind: checks all that needs no search, and lists what does.

`verify` goes on to find a witness for what is listed. `certify` writes its README from that list,
so that the README never repeats a statement that the audit has not seen.
"""

import json
from dataclasses import dataclass, replace
from typing import NamedTuple

from e2exact.board import result as results
from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import plural
from e2exact.checking import schema, statements
from e2exact.checking.audit import Audit, Rejected, compare, compare_if_stated, rejecting
from e2exact.encodings.mixture import is_mixture
from e2exact.halos import RigidityReport
from e2exact.instances import load_board
from e2exact.instances.formats import json_files
from e2exact.recombination import Recombination
from e2exact.search import counting

# The fields by which each kind of answer makes its claim.
_CLAIMING_FIELDS = {
    "result": {"lower_bound", "proved"},
    "count": {"count", "at_least"},
    "report": {"verdict", "regions", "radii"},
    "recombination": {"parents", "upper_bound"},
    "sample": {"estimated_count", "count_range"},
}
# These fields of a rigidity report follow from its board, its scope and its regions.
_DERIVED_IN_A_REPORT = (
    "verdict",
    "board",
    "board_edges",
    "height",
    "perfect",
    "pieces",
    "score",
    "score_before",
    "width",
)


class StatedBound(NamedTuple):
    """A result whose lower bound needs a witness.

    `fields` is the object of the file that states it, and `part` is what messages call that object.
    """

    result: Result
    fields: Document
    part: str = ""


class StatedCount(NamedTuple):
    """A count that needs a witness. `exactly` is None if the count was stopped before its end."""

    problem: Problem
    exactly: int | None
    at_least: int
    plan: Document | None
    made_by_cover: bool


@dataclass(frozen=True)
class Audited:
    """What is left to prove of an answer that has passed its audit. `board` is its best board."""

    board: Board
    bounds: tuple[StatedBound, ...] = ()
    count: StatedCount | None = None
    mixture: Recombination | None = None
    rigidity: RigidityReport | None = None


def audit_answer(document: Document, audit: Audit, *, partial_pool: bool = False) -> Audited:
    """Raise `InputError` if the answer is damaged, and `Rejected` if it states something false."""
    match _kind_of(document):
        case "result":
            return _audit_result(document, audit, partial_pool)
        case "count":
            return _audit_count(document, audit, partial_pool)
        case "report":
            return _audit_rigidity(document, audit, partial_pool)
        case "recombination":
            return _audit_recombination(document, audit)
        case "sample":
            raise InputError(
                "this is an estimate, which proves nothing", "count without --estimate"
            )
    board = _audit_board(document, schema.BoardFields, "board", audit)
    audit.skip("whether any board is better; band and rigidity save results that prove that")
    return Audited(board)


def _kind_of(document: Document) -> str:
    kinds = [kind for kind, fields in _CLAIMING_FIELDS.items() if fields & document.keys()]
    # Only one kind's claims are checked, so those of another must not ride along.
    if len(kinds) > 1:
        raise Rejected(f"it mixes the claims of a {kinds[0]} and a {kinds[1]}")
    if not kinds and "placements_before" in document:
        return "result"
    kind = kinds[0] if kinds else "board"
    if "status" in document and kind not in ("result", "recombination"):
        raise Rejected("it states a status without the bound that would support it")
    return kind


def _check_shape(document: Document, shape: type[schema.Fields], kind: str, audit: Audit) -> None:
    if unknown := schema.check_shape(document, shape, kind):
        audit.skip(f"the fields {', '.join(unknown)}")


def _read_result(document: Document) -> Result:
    check_version(document, results.FORMAT_VERSION, "result")
    with rejecting():
        result = Result.from_json(document)
    statements.check_official(document, result.problem.puzzle)
    return result


def _audit_result(document: Document, audit: Audit, partial_pool: bool) -> Audited:
    check_version(document, results.FORMAT_VERSION, "result")
    _check_shape(document, schema.ResultFields, "result", audit)
    result = _read_result(document)
    statements.check_result(document, result.to_json(), result, audit, partial_pool=partial_pool)
    if "score_before" in document:
        statements.check_score_before(document, result, audit)
    bounds = [StatedBound(result, document)]
    for number, region in enumerate(document.get("proved", ()), 1):
        with audit.within(f"proved region {number}"):
            bounds.append(_audit_proved_region(region, result))
    return Audited(result.board or result.problem.board, tuple(bounds))


def _audit_proved_region(region: Document, whole: Result) -> StatedBound:
    """A builder lists the regions of its board that no refill improves."""
    board, cells = whole.board, region["cells"]
    if board is None or not set(cells) <= set(whole.cells):
        raise Rejected("it is no region of the board")
    statements.check_region_name(region["name"], board.puzzle, cells)
    problem = Problem.refill(board, cells)
    compare(region, {"breaks": problem.breaks_before}, ["breaks"])
    plan = region.get("plan")
    statements.check_plan(problem, plan)
    result = Result(problem, board, region["breaks"], "search", whole.seconds)
    if plan:
        # No search has followed this plan, since `certify` chose it afterwards.
        result = replace(result, plan={**plan, "searched": False})
    return StatedBound(result, region, str(Region.of(board.puzzle, set(cells))))


def _audit_rigidity(document: Document, audit: Audit, partial_pool: bool) -> Audited:
    check_version(document, json_files.REPORT_VERSION, "rigidity report")
    version = document["format_version"]
    shape = schema.WholeRigidityFields if version == 1 else schema.CompactRigidityFields
    _check_shape(document, shape, "rigidity report", audit)
    regions = document["regions"]
    if version == 1:
        for number, region in enumerate(regions, 1):
            with audit.within(f"region {number}"):
                _read_result(region)
    with rejecting():
        report = RigidityReport.from_json(document)
    derived = report.in_version(version)

    bounds = []
    for index, result in enumerate(report.regions):
        stated, true = regions[index], derived["regions"][index]
        bounds.append(StatedBound(result, stated, f"region {index + 1}"))
        with audit.within(bounds[-1].part):
            statements.check_result(stated, true, result, audit, partial_pool=partial_pool)
            compare(stated, true, ["radius", "component"])

    _check_summary(document, derived, report)
    audit.confirm(f"the regions are those of the scope: {derived['scope']['text']}")
    audit.confirm(f"their results give the verdict {report.verdict}")
    return Audited(report.board, tuple(bounds), rigidity=report)


def _check_summary(document: Document, derived: Document, report: RigidityReport) -> None:
    """Check all that a rigidity report states outside its regions."""
    statements.check_official(document["board_before"], report.board_before.puzzle)
    with_no_free_cell = derived["board_before"]
    compare(document["board_before"], with_no_free_cell, ["cells", "pool", "max_breaks", "pinned"])
    compare_if_stated(document["scope"], derived["scope"], sorted(derived["scope"]))
    compare_if_stated(document, derived, _DERIVED_IN_A_REPORT)
    if "radii" in document:
        radii = [{"radius": r["radius"], "verdict": r["verdict"]} for r in document["radii"]]
        compare({"radii": radii}, derived, ["radii"])
    statements.check_link(document, report.board)


def _audit_count(document: Document, audit: Audit, partial_pool: bool) -> Audited:
    check_version(document, counting.FORMAT_VERSION, "count")
    _check_shape(document, schema.CountFields, "count", audit)
    with rejecting():
        problem = Problem.from_json(document)
    statements.check_official(document, problem.puzzle)
    statements.check_problem(document, problem.to_json(), problem, audit, partial_pool=partial_pool)
    if document["format_version"] == 1 or problem.max_breaks is None:
        compare(document, {"max_breaks": 0}, ["max_breaks"])
    if problem.target is not None:
        raise Rejected("a count has no target")
    exactly, at_least, plan = document["count"], document["at_least"], document.get("plan")
    statements.check_plan(problem, plan)
    if exactly is not None and exactly != at_least:
        raise Rejected(f"its count is {exactly}, but its at_least is {at_least}")
    statistics = document.get("statistics") or {}
    count = StatedCount(problem, exactly, at_least, plan, statistics.get("method") == "cover")
    return Audited(problem.board, count=count)


def _audit_board(document: Document, shape: type[schema.Fields], kind: str, audit: Audit) -> Board:
    check_version(document, json_files.FORMAT_VERSION, "result")
    if "score" not in document or json_files.identify(document) != "site-board":
        raise InputError("this holds no result and no scored board", "save one with -o FILE.json")
    _check_shape(document, shape, kind, audit)
    with rejecting():
        board = load_board(json.dumps(document, indent=0))
    derived = {
        "score": board.score,
        "max_score": board.max_score,
        "breaks": board.breaks,
        "placed": board.placed,
        "board_edges": board.board_edges,
    }
    compare_if_stated(document, derived, derived.keys())
    statements.check_link(document, board)
    if unread := _unread_fields_of_a_board(document):
        audit.skip(f"the fields {', '.join(unread)}, which other fields make needless")
    pieces = "the official set" if board.puzzle.official else "its own set"
    audit.confirm(f"the board: each piece of {pieces} once, the rim outward; score {board.score}")
    return board


def _unread_fields_of_a_board(document: Document) -> list[str]:
    """List the known fields that the reader passes over, so that a false one could go unseen."""
    unread = []
    if not (document.get("pieces") and document.get("board")):
        # The board then comes from its letters, and each clue is whatever piece lies there.
        unread += ["hints", "pieces"]
    if "width" in document and "height" in document:
        unread.append("size")
    return [name for name in unread if document.get(name)]


def _audit_recombination(document: Document, audit: Audit) -> Audited:
    board = _audit_board(document, schema.RecombinationFields, "recombination", audit)
    with rejecting("a parent is illegal: "):
        parents = tuple(Board(board.puzzle, tuple(parent)) for parent in document["parents"])
    if not parents or not is_mixture(board, parents):
        raise Rejected("its board is no mixture of its parents")
    mixture = Recombination(board, parents, document["upper_bound"], document["solver"], 0)
    compare(document, mixture.to_json(), ["status", "score_before"])
    audit.confirm(f"the board is a mixture of its {plural(len(parents), 'parent')}")
    return Audited(board, mixture=mixture)
