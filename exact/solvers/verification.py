"""`verify`: recheck a saved result, rigidity report, recombination or built board."""

import json
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.documents import Document, check_version, integer, integers, reading_fields
from e2exact.board.errors import InputError
from e2exact.board.files import FilePath
from e2exact.board.limits import Clock, Limits
from e2exact.board.region import plural
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.encodings.mixture import is_mixture
from e2exact.instances import load_board
from e2exact.instances.content import open_content
from e2exact.instances.formats import json_files
from e2exact.solvers.audit import Audit, Rejected, Verification, compare
from e2exact.solvers.recheck import check_bound, check_statements, is_file
from e2exact.solvers.recombination import Recombination, best_mixture

_REPORT_VERSION = 1


def verify(
    result: FilePath | Result | Document,
    *,
    proof: FilePath | None = None,
    method: str | Method = "auto",
    partial_pool: bool = False,
    limits: Limits | None = None,
) -> Verification:
    """Recheck all that a saved file states, or a result, or the `to_json()` of either.

    A lower bound is checked by the DRAT file `proof`, or by the one that the result names. Without
    either the problem is solved again, by `method` if one is named. A pool that lacks available
    pieces proves less than it seems to, so it is rejected unless `partial_pool` allows it.
    """
    if proof is not None and not is_file(Path(proof)):
        raise InputError(f"cannot read the proof {proof}: there is no such file; check its name")
    document, folder = _read(result)
    audit = Audit(
        Clock(limits),
        Method(method) if isinstance(method, str) else method,
        folder,
        None if proof is None else Path(proof),
        partial_pool,
    )
    try:
        if "placements_before" in document or "lower_bound" in document:
            check_bound(check_statements(document, audit), audit)
        elif proof is not None:
            raise InputError("--proof belongs with a single result, and this is not one; drop it")
        elif "regions" in document:
            _check_report(document, audit)
        elif "parents" in document:
            _check_recombination(document, audit)
        else:
            _check_built_board(document, audit)
    except Rejected as fault:
        return audit.outcome(fault)
    except KeyboardInterrupt:
        audit.clock.interrupt()
        audit.give_up("the rest")
    audit.skip("remarks such as the name, the method, the seconds and the statistics")
    return audit.outcome()


def _read(source: FilePath | Result | Document) -> tuple[Document, Path]:
    if isinstance(source, Result | dict):
        document = source if isinstance(source, dict) else source.to_json()
        return json.loads(json.dumps(document)), Path.cwd()
    content = open_content(source)
    try:
        document = json.loads(content.text)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise InputError(
            f"{content.label} is not a saved result, or is cut off; save one with -o FILE.json"
        )
    return document, Path(source).absolute().parent if content.is_file else Path.cwd()


def _check_report(document: Document, audit: Audit) -> None:
    from e2exact.halos import RigidityReport

    check_version(document, _REPORT_VERSION, "rigidity report")
    regions = document["regions"]
    if not isinstance(regions, list) or not all(isinstance(region, dict) for region in regions):
        raise InputError("the report's regions are not results; use an undamaged copy")
    parts = [f"region {number}: " for number in range(1, len(regions) + 1)]
    results = []
    for audit.part, region in zip(parts, regions, strict=True):
        results.append(check_statements(region, audit))
    audit.part = ""
    try:
        found = RigidityReport.from_json(document).to_json()
    except InputError as error:
        raise Rejected(str(error).partition(";")[0]) from None
    compare(document, found, [name for name in found if name not in ("regions", "seconds")])
    audit.confirm(f"the scope defines these regions, and they give the verdict {found['verdict']}")
    for audit.part, result in zip(parts, results, strict=True):
        check_bound(result, audit)
    audit.part = ""


def _check_built_board(document: Document, audit: Audit) -> Board:
    """A builder claims a board and its score, and no bound."""
    check_version(document, json_files.FORMAT_VERSION, "result")
    if "score" not in document or json_files.identify(document) != "site-board":
        raise InputError("this holds no result and no scored board; save one with -o FILE.json")
    try:
        board = load_board(json.dumps(document, indent=0))
    except InputError as error:
        raise Rejected(str(error).removeprefix("the text: ").partition(";")[0]) from None
    found = {
        "score": board.score,
        "max_score": board.max_score,
        "breaks": board.breaks,
        "placed": board.placed,
        "board_edges": board.board_edges,
    }
    compare(document, found, [name for name in found if name in document])
    pieces = "the official set" if board.puzzle.official else "its own set"
    audit.confirm(f"the board: each piece of {pieces} once, the rim outward; score {board.score}")
    if "parents" not in document:
        audit.skip("whether any board is better; band and rigidity save results that prove that")
    return board


def _check_recombination(document: Document, audit: Audit) -> None:
    board = _check_built_board(document, audit)
    with reading_fields("recombination"):
        placements = [integers(parent) for parent in document["parents"]]
        upper_bound, solver = integer(document["upper_bound"]), str(document["solver"])
    try:
        parents = tuple(Board(board.puzzle, parent) for parent in placements)
    except InputError as error:
        raise Rejected(f"a parent is illegal: {str(error).partition(';')[0]}") from None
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
