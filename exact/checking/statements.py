"""Checks single statements of a saved answer that follow by arithmetic, with no search.

In each function, `document` is what the file states, and `derived` is what the package would save
for the same board and bound.
"""

import re
from collections.abc import Sequence

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document, reading_fields
from e2exact.board.runtime.wording import plural, printable
from e2exact.checking.audit import Audit, Rejected, compare, compare_if_stated
from e2exact.checking.claims import describe_problem
from e2exact.instances import viewer_link
from e2exact.instances.official import in_official_order

_NAME_IN_A_LINK = re.compile(r"(?<=[?#])puzzle=[\w.~+%-]*&")
_PIECES_IN_A_LINK = re.compile(r"&board_pieces=\d*")


def check_result(
    document: Document, derived: Document, result: Result, audit: Audit, *, partial_pool: bool
) -> None:
    """Check everything in a result but its lower bound and its bound on the score."""
    problem, breaks = result.problem, result.breaks
    check_plan(problem, result.plan)
    check_problem(document, derived, problem, audit, partial_pool=partial_pool)
    compare(document, derived, ["board_edges", "score", "breaks_before", "breaks"])
    compare_if_stated(document, {"max_score": problem.puzzle.max_score}, ["max_score"])
    check_link(document, result.board)
    if result.lower_bound < 0:
        raise Rejected(f"its lower bound of {result.lower_bound} is negative")
    if problem.target is not None and result.lower_bound:
        raise Rejected("its target is out of reach, which proves no bound on the breaks")
    if breaks is not None and result.lower_bound > breaks:
        raise Rejected(f"its lower bound is {result.lower_bound}, but its own board has {breaks}")
    if breaks is not None and breaks > problem.ceiling:
        raise Rejected(f"its board has {plural(breaks, 'break')}, over its budget")
    compare(document, derived, ["status"])
    if breaks is not None:
        audit.confirm(
            "the board: each piece once, the rim outward, clues and frozen cells kept; "
            f"score {result.score}, with {plural(breaks, 'break')} at the free cells"
        )


def check_score_bound(document: Document, result: Result) -> None:
    compare_if_stated(document, {"score_bound": result.score_bound}, ["score_bound"])


def check_problem(
    document: Document, derived: Document, problem: Problem, audit: Audit, *, partial_pool: bool
) -> None:
    compare(document, derived, ["cells", "pinned", "pool"])
    if problem.format_version > 1 and document.get("format_version") != problem.format_version:
        raise Rejected("it has pins, bans or a target, which its format version cannot hold")
    available = Problem.refill(problem.board, problem.cells).pool
    withheld = len(available) - len(problem.pool)
    if withheld and not partial_pool:
        raise Rejected(
            f"its pool lacks {withheld} of the available pieces (verify --partial-pool allows that)"
        )
    description = describe_problem(problem)
    if withheld:
        description += f", {plural(withheld, 'piece')} withheld from the pool"
    audit.confirm(f"the problem: {description}")


def check_plan(problem: Problem, plan: Document | None) -> None:
    """Refuse a plan that the checker would refuse. The schema has seen to the types in it."""
    if plan is None:
        return
    order, weights = plan["order"], plan["weights"]
    with reading_fields("result's plan"):
        if sorted(order) != list(problem.cells) or len(weights) != len(order):
            raise ValueError("it must list each free cell once, with a weight")
        if order and (min(weights) < 0 or not any(weights)):
            raise ValueError("its weights must not be negative, nor all zero")


def check_official(document: Document, puzzle: Puzzle) -> None:
    official = puzzle.size == 256 and puzzle.width == 16 and in_official_order(puzzle.pieces)
    compare(document, {"official": official}, ["official"])


def check_link(document: Document, board: Board | None) -> None:
    """A viewer may read any part of a link, so all of it must be as in the board's own link.

    Two things may differ: the puzzle's name is a remark, and the pieces' numbers may be absent.
    """
    if document.get("url") is None:
        return
    stated = _NAME_IN_A_LINK.sub("", document["url"], count=1)
    link = viewer_link(board) if board else None
    if link:
        true = _NAME_IN_A_LINK.sub("", link)
        if stated in (true, _PIECES_IN_A_LINK.sub("", true)):
            return
    raise Rejected("its url is not the link of its board")


def check_region_name(name: str, puzzle: Puzzle, cells: Sequence[int]) -> None:
    """Check that a builder's name for a region, such as "the top 3 rows", means these cells."""
    for region in _regions_with_the_numbers_of(name):
        if str(region) == name and region.frees(puzzle, cells):
            return
    # Chosen cells may include clues, which are not free.
    free = len(set(cells))
    counts = range(free, free + len(puzzle.clues) + 1)
    if name not in (f"the {plural(count, 'chosen cell')}" for count in counts):
        raise Rejected(f"its cells are not {printable(name)!r:.60}")


def _regions_with_the_numbers_of(name: str) -> list[Region]:
    match [int(digits) for digits in re.findall("[0-9]{1,3}", name)]:
        case []:
            return [Region()]
        case [depth] if depth:
            return [
                Region(top=depth),
                Region(bottom=depth),
                Region(left=depth),
                Region(right=depth),
            ]
        case [first, last] if first <= last:
            return [Region(rows=(first, last))]
        case [height, width, row, column] if height and width:
            return [Region(block=(row, column, height, width))]
    return []


def check_score_before(document: Document, result: Result, audit: Audit) -> None:
    """Check the score from which the work began.

    For a builder that began with the clues alone, it is the score before the exact finish. That
    board is not saved, so only the range can be checked.
    """
    start, stated = result.problem.board, document["score_before"]
    from_scratch = start.placed <= len(result.pinned)
    if not (from_scratch and result.method in ("mosaic", "hunt", "chain", "backtrack")):
        compare(document, {"score_before": start.score}, ["score_before"])
    elif stated is None or not start.score <= stated <= (result.score or 0):
        raise Rejected(f"its score_before is not between {start.score} and its score")
    else:
        audit.skip("score_before, which is of a board that the file does not hold")
