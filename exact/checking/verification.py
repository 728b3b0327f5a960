"""`verify`: recheck what any solving command saved."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext
from itertools import chain
from pathlib import Path
from typing import Protocol

from e2exact import halos
from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.documents import (
    Document,
    check_version,
    integer,
    integers,
    reading_fields,
)
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.board.runtime.wording import plural
from e2exact.checking.audit import Audit, Rejected, Verification, compare, rejecting
from e2exact.checking.recheck import check_bound, is_file, recount
from e2exact.checking.statements import (
    check_link,
    check_official,
    check_problem,
    check_region_name,
    check_result,
    check_score_before,
    check_score_bound,
    read_result,
    skip_other_fields,
)
from e2exact.checking.witness import Checker, check_plan
from e2exact.encodings.mixture import is_mixture
from e2exact.instances import load_board
from e2exact.instances.data import bundled_boards
from e2exact.instances.formats import json_files
from e2exact.instances.parsing.content import open_content
from e2exact.instances.parsing.long_files import LongFile
from e2exact.recombination import Recombination, best_mixture
from e2exact.search import counting

_ENTRIES_LISTED = 100
_CLAIMS = {
    "result": {"lower_bound", "proved"},
    "count": {"count", "at_least"},
    "report": {"verdict", "regions", "radii"},
    "recombination": {"parents", "upper_bound"},
}


class Answer(Protocol):
    def to_json(self) -> Document: ...


def verify(
    result: FilePath | Answer | Document,
    *,
    proof: FilePath | None = None,
    method: str | Method = "auto",
    partial_pool: bool = False,
    limits: Limits | None = None,
) -> Verification:
    """Recheck all that a saved file states, or an answer, or its `to_json()`.

    A lower bound is checked by the DRAT file `proof`, or by the one that the result names. Without
    either the stand-alone checker decides, unless a `method` is named. A pool that lacks available
    pieces proves less than it seems to, so it is rejected unless `partial_pool` allows it.
    """
    if proof is not None and not is_file(Path(proof)):
        raise InputError(f"cannot read the proof {proof}: there is no such file", "check its name")
    count, documents, folder = read_saved(result)
    opening = next(documents)
    if proof is not None and (count > 1 or "lower_bound" not in (opening or ())):
        raise InputError("--proof belongs with a single result, and this is not one", "drop it")
    chosen = Method(method) if isinstance(method, str) else method
    with ExitStack() as stack:
        path, checker = None if proof is None else Path(proof), Checker(chosen, stack)
        audit = Audit(Clock(limits), chosen, folder, path, partial_pool, checker)
        return _check_all(count, chain([opening], documents), audit)


def _check_all(count: int, documents: Iterable[Document | None], audit: Audit) -> Verification:
    claims, finished = 0, False
    try:
        with audit.clock.interruptible():
            for number, document in enumerate(documents, 1):
                if number > 1 and audit.clock.expired:
                    break
                audit.listing = number <= _ENTRIES_LISTED
                with audit.within(f"entry {number}") if count > 1 else nullcontext():
                    claims += _check_entry(document, audit)
                if count > 1:
                    audit.clock.report(Progress(stage="entries", fraction=number / count))
            else:
                finished = True
    except Rejected as fault:
        return audit.outcome(fault)
    audit.listing, audit.part = True, ""
    if not finished:
        audit.give_up("the rest")
    elif not claims:
        raise InputError("the batch holds only errors", "there is nothing to verify")
    elif count > _ENTRIES_LISTED and audit.finished:
        audit.confirm(f"in the same way, all the {claims} answers that the file holds")
    audit.skip("remarks such as the name, the method, the seconds and the statistics")
    return audit.outcome()


def read_saved(source: FilePath | Answer | Document) -> tuple[int, Iterator[Document | None], Path]:
    """How many entries there are, each in turn, and the folder in which to look for proofs.

    None stands for the last line of a batch, if a kill cut it off.
    """
    if not isinstance(source, str | os.PathLike):
        document = source if isinstance(source, dict) else source.to_json()
        return 1, iter([json.loads(json.dumps(document))]), Path.cwd()
    if source in ("official", *bundled_boards()):
        raise InputError(f"{source} is not a saved result", "save one with -o FILE.json")
    content = open_content(source)
    named = isinstance(content, LongFile) or content.is_file
    folder = Path(source).absolute().parent if named else Path.cwd()
    lines: Iterable[str]
    if isinstance(content, LongFile):
        count, whole = len(content), content.ends_whole
        lines = map(content.text, range(count))
    elif only := _parsed(content.text):
        return 1, iter([only]), folder
    else:
        lines = [line for line in content.text.split("\n") if line.strip()] or [""]
        if content.pick and content.pick <= len(lines):
            lines = [lines[content.pick - 1]]
        count, whole = len(lines), content.text.endswith("\n")

    def documents() -> Iterator[Document | None]:
        for number, line in enumerate(lines, 1):
            if (document := _parsed(line)) is None and (whole or not 1 < number == count):
                where = f"entry {number} of " if number > 1 else ""
                raise InputError(
                    f"{where}{content.label} is not a saved result, or is cut off",
                    "save one with -o FILE.json",
                )
            yield document

    return count, documents(), folder


def _parsed(text: str) -> Document | None:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _check_entry(document: Document | None, audit: Audit) -> bool:
    """Returns whether it claims anything."""
    if document is None:
        audit.listing = True
        audit.skip("a last line that is cut off")
    elif audit.part and document.keys() == {"source", "error"}:
        audit.skip("an error, which claims nothing")
    else:
        _check(document, audit)
        return True
    return False


def _check(document: Document, audit: Audit) -> None:
    kinds = [kind for kind, claims in _CLAIMS.items() if claims & document.keys()]
    # Only one kind's claims are checked below, so another's must not ride along.
    if len(kinds) > 1:
        raise Rejected(f"it mixes the claims of a {kinds[0]} and a {kinds[1]}")
    if "status" in document and kinds not in (["result"], ["recombination"]):
        raise Rejected("it states a status without the bound that would support it")
    if kinds == ["count"]:
        _check_count(document, audit)
    elif kinds == ["report"]:
        _check_report(document, audit)
    elif kinds == ["recombination"]:
        _check_recombination(document, audit)
    elif kinds or "placements_before" in document:
        result = read_result(document)
        found = result.to_json()
        check_result(document, result, found, audit)
        if "score_before" in document:
            check_score_before(document, result, audit)
        skip_other_fields(document, [*found, "url", "max_score", "score_before", "proved"], audit)
        check_bound(result, audit)
        check_score_bound(document, result)
        _check_proved_regions(document, result, audit)
    else:
        _check_board(document, audit)
        audit.skip("whether any board is better; band and rigidity save results that prove that")


def _check_proved_regions(document: Document, whole: Result, audit: Audit) -> None:
    """A builder lists the regions of its board that no refill improves."""
    with reading_fields("result"):
        regions = [
            (str(region["name"]), integers(region["cells"]), integer(region["breaks"]))
            for region in document.get("proved", ())
        ]
    for number, (name, cells, breaks) in enumerate(regions, 1):
        with audit.within(f"proved region {number}"):
            if whole.board is None or not set(cells) <= set(whole.cells):
                raise Rejected("it is no region of the board")
            check_region_name(name, whole.board.puzzle, cells)
        with audit.within(str(Region.of(whole.board.puzzle, set(cells)))):
            problem = Problem.refill(whole.board, cells)
            compare({"breaks": breaks}, {"breaks": problem.breaks_before}, ["breaks"])
            check_bound(Result(problem, whole.board, breaks, "search", whole.seconds), audit)


def _check_report(document: Document, audit: Audit) -> None:
    check_version(document, json_files.REPORT_VERSION, "rigidity report")
    with reading_fields("rigidity report"):
        regions, before = [{**region} for region in document["regions"]], document["board_before"]
        scope = {**document["scope"]}
    for number, region in enumerate(regions if document["format_version"] == 1 else (), 1):
        with audit.within(f"region {number}"):
            read_result(region)
    with rejecting():
        report = halos.RigidityReport.from_json(document)
    found = report.in_version(document["format_version"])
    for number, (region, result) in enumerate(zip(regions, report.regions, strict=True)):
        with audit.within(f"region {number + 1}"):
            own = found["regions"][number]
            check_result(region, result, own, audit)
            compare(region, own, ["radius", "component"])
            skip_other_fields(region, [*own, "url", "max_score"], audit)
    check_official(before, report.board_before.puzzle)
    compare(scope, found["scope"], sorted(scope.keys() & found["scope"].keys()))
    derived = document.keys() & found.keys() - {
        "scope",
        "regions",
        "board_before",
        "url",
        "seconds",
    }
    compare(document, found, ["verdict", *sorted(derived)])
    check_link(document, report.board)
    skip_other_fields(document, found, audit)
    skip_other_fields(scope, found["scope"], audit)
    audit.confirm(f"the regions are those of the scope: {found['scope']['text']}")
    audit.confirm(f"their results give the verdict {report.verdict}")
    for number, (region, result) in enumerate(zip(regions, report.regions, strict=True), 1):
        with audit.within(f"region {number}"):
            check_bound(result, audit)
            check_score_bound(region, result)


def _check_count(document: Document, audit: Audit) -> None:
    check_version(document, counting.FORMAT_VERSION, "count")
    problem = Problem.from_json(document)
    with reading_fields("count"):
        least, stated = integer(document["at_least"]), document["count"]
        by_cover = {**(document.get("statistics") or {})}.get("method") == "cover"
    check_official(document, problem.puzzle)
    found = problem.to_json()
    check_problem(document, found, problem, audit)
    if document["format_version"] == 1 or problem.max_breaks is None:
        compare(document, {"max_breaks": 0}, ["max_breaks"])
    if problem.target is not None:
        raise Rejected("a count has no target")
    skip_other_fields(document, [*found, "format_version", "count", "at_least", "plan"], audit)
    check_plan(problem, document.get("plan"))
    if stated is None and least <= 0:
        audit.confirm("at least 0 fillings, which needs no count")
    elif (count := recount(problem, document.get("plan"), by_cover, audit)) is None:
        audit.give_up("the count")
    elif stated is not None:
        compare(document, {"count": count, "at_least": count}, ["count", "at_least"])
    elif least > count:
        raise Rejected(f"it states at least {least} fillings, but there are {count}")


def _check_board(document: Document, audit: Audit, also: Iterable[str] = ()) -> Board:
    """A board that was saved with its score."""
    check_version(document, json_files.FORMAT_VERSION, "result")
    if "score" not in document or json_files.identify(document) != "site-board":
        raise InputError("this holds no result and no scored board", "save one with -o FILE.json")
    with rejecting():
        board = load_board(json.dumps(document, indent=0))
    found = {
        "score": board.score,
        "max_score": board.max_score,
        "breaks": board.breaks,
        "placed": board.placed,
        "board_edges": board.board_edges,
    }
    compare(document, found, [name for name in found if name in document])
    check_link(document, board)
    known = json.loads(json_files.write_site_board(board))
    skip_other_fields(document, [*found, *known, *also], audit)
    pieces = "the official set" if board.puzzle.official else "its own set"
    audit.confirm(f"the board: each piece of {pieces} once, the rim outward; score {board.score}")
    return board


def _check_recombination(document: Document, audit: Audit) -> None:
    board = _check_board(
        document, audit, ["status", "score_before", "upper_bound", "solver", "parents"]
    )
    with reading_fields("recombination"):
        placements = [integers(parent) for parent in document["parents"]]
        upper_bound, solver = integer(document["upper_bound"]), str(document["solver"])
    with rejecting("a parent is illegal: "):
        parents = tuple(Board(board.puzzle, parent) for parent in placements)
    if not parents or not is_mixture(board, parents):
        raise Rejected("its board is no mixture of its parents")
    found = Recombination(board, parents, upper_bound, solver, 0).to_json()
    compare(document, found, ["status", "score_before"])
    audit.confirm(f"the board is a mixture of its {plural(len(parents), 'parent')}")
    again = best_mixture(parents, "highs" if solver == "scip" else "scip", audit.clock)
    if (best := max(again.score, board.score)) > upper_bound:
        raise Rejected(f"its upper bound is {upper_bound}, but a mixture scores {best}")
    claim = f"no mixture scores over {upper_bound}"
    if again.upper_bound > upper_bound:
        audit.give_up(claim)
    else:
        audit.confirm(f"{claim}: solved again by {again.solver}, another solver", "other-method")
