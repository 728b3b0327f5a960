"""`verify`: recheck what any solving command saved."""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Protocol

from e2exact import halos
from e2exact.board.board import Board
from e2exact.board.problem import Problem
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
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.board.runtime.wording import plural
from e2exact.checking.audit import Audit, Rejected, Verification, compare, compare_link, rejecting
from e2exact.checking.recheck import (
    check_bound,
    check_official,
    check_problem,
    check_statements,
    is_file,
)
from e2exact.encodings.mixture import is_mixture
from e2exact.instances import load_board
from e2exact.instances.formats import json_files
from e2exact.instances.parsing.content import open_content
from e2exact.recombination import Recombination, best_mixture
from e2exact.search import counting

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
    either the problem is solved again, by `method` if one is named. A pool that lacks available
    pieces proves less than it seems to, so it is rejected unless `partial_pool` allows it.
    """
    if proof is not None and not is_file(Path(proof)):
        raise InputError(f"cannot read the proof {proof}: there is no such file; check its name")
    documents, folder = _read(result)
    if proof is not None and (len(documents) > 1 or "lower_bound" not in documents[0]):
        raise InputError("--proof belongs with a single result, and this is not one; drop it")
    audit = Audit(
        Clock(limits),
        Method(method) if isinstance(method, str) else method,
        folder,
        None if proof is None else Path(proof),
        partial_pool,
    )
    try:
        for number, document in enumerate(documents, 1):
            with audit.within(f"entry {number}") if len(documents) > 1 else nullcontext():
                _check(document, audit)
    except Rejected as fault:
        return audit.outcome(fault)
    except KeyboardInterrupt:
        audit.clock.interrupt()
        audit.give_up("the rest")
    if audit.finished and not audit.checked:
        raise InputError("the batch holds only errors; there is nothing to verify")
    audit.skip("remarks such as the name, the method, the seconds and the statistics")
    return audit.outcome()


def _read(source: FilePath | Answer | Document) -> tuple[list[Document], Path]:
    """The one document, or each line of a batch, and the folder in which to look for proofs."""
    if not isinstance(source, str | os.PathLike):
        document = source if isinstance(source, dict) else source.to_json()
        return [json.loads(json.dumps(document))], Path.cwd()
    if source in ("official", "cas-437"):
        raise InputError(f"{source} is not a saved result; save one with -o FILE.json")
    content = open_content(source)
    documents = [_parsed(content.text)]
    if documents == [None]:
        documents = [_parsed(line) for line in content.text.split("\n") if line.strip()]
    objects = [document for document in documents if document is not None]
    if not objects or len(objects) < len(documents):
        raise InputError(
            f"{content.label} is not a saved result, or is cut off; save one with -o FILE.json"
        )
    return objects, Path(source).absolute().parent if content.is_file else Path.cwd()


def _parsed(text: str) -> Document | None:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _check(document: Document, audit: Audit) -> None:
    if audit.part and document.keys() == {"source", "error"}:
        audit.skip("an error, which claims nothing")
        return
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
        result = check_statements(document, audit)
        check_bound(result, audit)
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
    for name, cells, breaks in regions:
        with audit.within(name):
            if whole.board is None or not set(cells) <= set(whole.cells):
                raise Rejected("it is no region of the board")
            problem = Problem.refill(whole.board, cells)
            compare({"breaks": breaks}, {"breaks": problem.breaks_before}, ["breaks"])
            check_bound(Result(problem, whole.board, breaks, "search", 0.0), audit)


def _check_report(document: Document, audit: Audit) -> None:
    check_version(document, halos.FORMAT_VERSION, "rigidity report")
    with reading_fields("rigidity report"):
        regions, before = [{**region} for region in document["regions"]], document["board_before"]
        # The sentence may be worded otherwise by another release.
        scope = {name: value for name, value in document["scope"].items() if name != "text"}
    for number, region in enumerate(regions, 1):
        with audit.within(f"region {number}"):
            check_statements(region, audit)
    with rejecting():
        report = halos.RigidityReport.from_json(document)
    found = report.to_json()
    check_official(before, report.board_before.puzzle)
    compare(scope, found["scope"], scope.keys() & found["scope"].keys())
    derived = document.keys() & found.keys() - {
        "scope",
        "regions",
        "board_before",
        "url",
        "seconds",
    }
    compare(document, found, ["verdict", *sorted(derived)])
    compare_link(document, report.board)
    audit.confirm(f"the regions are those of the scope: {found['scope']['text']}")
    audit.confirm(f"their results give the verdict {report.verdict}")
    for number, result in enumerate(report.regions):
        with audit.within(f"region {number + 1}"):
            compare(regions[number], found["regions"][number], ["radius", "component"])
            check_bound(result, audit)


def _check_count(document: Document, audit: Audit) -> None:
    check_version(document, counting.FORMAT_VERSION, "count")
    problem = Problem.from_json(document)
    with reading_fields("count"):
        least, stated = integer(document["at_least"]), document["count"]
    check_problem(document, problem, audit)
    again = counting.count_perfect(problem, Method("search"), audit.clock)
    if again.count is None:
        audit.give_up("the count")
        return
    if stated is not None:
        compare(document, again.to_json(), ["count", "at_least"])
    elif least > again.count:
        raise Rejected(f"it states at least {least} fillings, but there are {again.count}")
    audit.confirm(f"the count, {again.count}: counted again by search, the same method")


def _check_board(document: Document, audit: Audit) -> Board:
    """A board that was saved with its score."""
    check_version(document, json_files.FORMAT_VERSION, "result")
    if "score" not in document or json_files.identify(document) != "site-board":
        raise InputError("this holds no result and no scored board; save one with -o FILE.json")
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
    compare_link(document, board)
    pieces = "the official set" if board.puzzle.official else "its own set"
    audit.confirm(f"the board: each piece of {pieces} once, the rim outward; score {board.score}")
    return board


def _check_recombination(document: Document, audit: Audit) -> None:
    board = _check_board(document, audit)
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
        audit.confirm(f"{claim}: solved again by {again.solver}, another solver")
