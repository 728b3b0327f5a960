"""Checks what a saved answer states beside its bounds. All of it follows by arithmetic."""

import re
from collections.abc import Iterable, Sequence

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.region import Region
from e2exact.board.result import FORMAT_VERSION, Result
from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import plural, printable
from e2exact.checking.audit import Audit, Rejected, compare, rejecting
from e2exact.checking.witness import check_plan
from e2exact.instances import viewer_link
from e2exact.instances.official import in_official_order

_OF_THE_BOARD = ("board_edges", "score", "breaks_before", "breaks")
_OF_THE_PROBLEM = ("width", "height", "pieces", "official", "cells", "pinned", "pool")
_REQUIRED = ("status", "lower_bound", "placements", *_OF_THE_BOARD, *_OF_THE_PROBLEM)
_REMARKS = {"name", "source", "done", "method", "seconds", "interrupted", "statistics", "seed"}


def read_result(document: Document) -> Result:
    check_version(document, FORMAT_VERSION, "result")
    if missing := [name for name in _REQUIRED if name not in document]:
        raise InputError(f"the result lacks the field {missing[0]!r}", "use an undamaged copy")
    if not isinstance(document.get("plan"), dict | None):
        raise InputError("the result's plan is damaged", "use an undamaged copy")
    with rejecting():
        result = Result.from_json(document)
    check_official(document, result.problem.puzzle)
    return result


def check_result(document: Document, result: Result, found: Document, audit: Audit) -> None:
    """Everything in a result but its lower bound. `found` is what the result would save."""
    problem, breaks = result.problem, result.breaks
    check_plan(problem, result.plan)
    check_problem(document, found, problem, audit)
    found = {**found, "max_score": problem.puzzle.max_score}
    compare(document, found, [*_OF_THE_BOARD, *document.keys() & {"max_score"}])
    check_link(document, result.board)
    if result.lower_bound < 0:
        raise Rejected(f"its lower bound of {result.lower_bound} is negative")
    if problem.target is not None and result.lower_bound:
        raise Rejected("its target is out of reach, which proves no bound on the breaks")
    if breaks is not None and result.lower_bound > breaks:
        raise Rejected(f"its lower bound is {result.lower_bound}, but its own board has {breaks}")
    if breaks is not None and breaks > problem.ceiling:
        raise Rejected(f"its board has {plural(breaks, 'break')}, over its budget")
    compare(document, found, ["status"])
    if result.board and breaks is not None:
        audit.confirm(
            "the board: each piece once, the rim outward, clues and frozen cells kept; "
            f"score {result.score}, with {plural(breaks, 'break')} at the free cells"
        )


def check_score_bound(document: Document, result: Result) -> None:
    """After the lower bound, since a better filling says more against a false one."""
    if "score_bound" in document:
        compare(document, {"score_bound": result.score_bound}, ["score_bound"])


def check_problem(document: Document, found: Document, problem: Problem, audit: Audit) -> None:
    compare(document, found, ["cells", "pinned", "pool"])
    if problem.format_version > 1 and document.get("format_version") != problem.format_version:
        raise Rejected("it has pins, bans or a target, which its format version cannot hold")
    withheld = len(Problem.refill(problem.board, problem.cells).pool) - len(problem.pool)
    if withheld and not audit.partial_pool:
        raise Rejected(
            f"its pool lacks {withheld} of the available pieces (--partial-pool allows that)"
        )
    lacking = f", {plural(withheld, 'piece')} withheld from the pool" if withheld else ""
    audit.confirm(f"the problem: {describe_problem(problem)}{lacking}")


def describe_problem(problem: Problem) -> str:
    puzzle, region = problem.puzzle, Region.of(problem.puzzle, problem.cells)
    pieces = "the official set" if puzzle.official else f"a set of {plural(puzzle.size, 'piece')}"
    where = f" ({region})" if region.cells is None else ""
    cells = plural(len(problem.cells), "free cell")
    return f"{cells}{where} of {pieces}, {describe_clues(problem.board)}{problem.constraints}"


def check_official(document: Document, puzzle: Puzzle) -> None:
    official = puzzle.size == 256 and puzzle.width == 16 and in_official_order(puzzle.pieces)
    compare(document, {"official": official}, ["official"])


def check_link(document: Document, board: Board | None) -> None:
    """A viewer may read any part of a link, so all of it must be as the board's own link has it."""
    if (stated := document.get("url")) is None:
        return
    link = viewer_link(board) if board else None
    # A link may lack its pieces' numbers, and its name for the puzzle is a remark.
    name = r"(?<=[?#])puzzle=[\w.~+%-]*&"
    allowed = [
        re.sub(name, "", text)
        for text in (link, re.sub(r"&board_pieces=\d*", "", link or ""))
        if text
    ]
    if not isinstance(stated, str) or re.sub(name, "", stated, count=1) not in allowed:
        raise Rejected("its url is not the link of its board")


def check_region_name(name: str, puzzle: Puzzle, cells: Sequence[int]) -> None:
    numbers = [int(digits) for digits in re.findall("[0-9]{1,3}", name)]
    first, second, third, fourth = [*numbers, 0, 0, 0, 0][:4]
    readings = [
        Region(),
        *(Region(top=first), Region(bottom=first), Region(left=first), Region(right=first)),
        Region(rows=(first, second)),
        Region(block=(third, fourth, first, second)),
    ]
    if any(str(region) == name and region.frees(puzzle, cells) for region in readings):
        return
    # Chosen cells may include clues, which are not free.
    counts = range(len(set(cells)), len(set(cells)) + len(puzzle.clues) + 1)
    if name not in (f"the {plural(count, 'chosen cell')}" for count in counts):
        raise Rejected(f"its cells are not {printable(name)!r:.60}")


def check_score_before(document: Document, result: Result, audit: Audit) -> None:
    """That of the input; for a builder, of a board before the finish, which is not saved."""
    start, stated = result.problem.board, document["score_before"]
    if result.method not in ("mosaic", "chain", "backtrack") or start.placed > len(result.pinned):
        compare(document, {"score_before": start.score}, ["score_before"])
    elif type(stated) is not int or not start.score <= stated <= (result.score or 0):
        raise Rejected(f"its score_before is not between {start.score} and its score")
    else:
        audit.skip("score_before, which is of a board that the file does not hold")


def skip_other_fields(document: Document, known: Iterable[str], audit: Audit) -> None:
    if others := sorted(document.keys() - _REMARKS - set(known)):
        audit.skip(f"the fields {printable(', '.join(others)):.200}")
