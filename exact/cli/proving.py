"""Commands that prove: band, rigidity, solve and count."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import e2exact
from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.drafts import remove_drafts
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.cli import advice
from e2exact.cli.jobs import Invocation, file_of_board
from e2exact.cli.options import (
    BoardsArgument,
    CluesOption,
    LimitOptions,
    MethodOptions,
    OutputOptions,
    PuzzlesArgument,
    ReadOptions,
    RegionOptions,
    RuleOptions,
    parse_range,
)
from e2exact.cli.output import INTERRUPTED, LIMIT_REACHED, note
from e2exact.cli.printing import Answer
from e2exact.cli.reference import OUTPUT

if TYPE_CHECKING:
    from e2exact.board.board import Board
    from e2exact.board.region import Region
    from e2exact.board.run import Method

ProofOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Also save a DRAT proof of the lower bound in this file, for verify or any DRAT "
        "checker. A SAT solver makes it, which can take far longer than the search.",
        rich_help_panel=OUTPUT,
    ),
]
EstimateOption = Annotated[
    bool,
    Option(
        "--estimate",
        help="Solve nothing, and only estimate how many nodes and how much time the search needs.",
    ),
]
PerfectOption = Annotated[
    bool,
    Option(
        "--perfect",
        help="Ask only whether there is a refill without any break. That is much faster to decide.",
    ),
]
TargetOption = Annotated[
    int | None,
    Option(
        metavar="SCORE",
        help="Accept only fillings with which the whole board scores at least this much.",
    ),
]
MaxBreaksOption = Annotated[
    int | None,
    Option(
        metavar="K",
        help="Accept only fillings with at most K breaks. Default: any number for band, and "
        "0 for solve and count.",
    ),
]


def band(
    boards: BoardsArgument,
    region: RegionOptions,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    rules: RuleOptions,
    clues: CluesOption = "keep",
    max_breaks: MaxBreaksOption = None,
    target: TargetOption = None,
    perfect: PerfectOption = False,
    every: Annotated[
        bool,
        Option(
            "--all",
            help="List every optimal filling. With --max-breaks or --target, list every filling "
            "that meets it. -o FILE.txt saves them all as links.",
        ),
    ] = False,
    best: Annotated[
        int | None, Option(metavar="N", help="List the N best fillings, the best first.")
    ] = None,
    estimate: EstimateOption = False,
    proof: ProofOption = None,
) -> None:
    """Find the best refill of some rows or any region, with proof.

    This lifts the pieces out of a region, and finds the way to put them back that leaves the fewest
    breaks. A break is an edge whose two colours differ. All other pieces stay, and so do the clues.

    Without a region it takes the band of rows or columns where the breaks are, and with
    --time-limit it goes on to deeper bands while time allows. If a limit comes before the proof, it
    gives bounds and exits with 3.

    Examples:
        e2exact band cas-437 --rows 7-8 -o best.json
        e2exact band cas-437 --bottom 3 --time-limit 60
        e2exact band cas-437 --top 4 --estimate
    """
    from e2exact.bands import may_deepen
    from e2exact.cli import answers
    from e2exact.cli.lists import BoardList

    named = region.build()
    budget = 0 if perfect else max_breaks
    if perfect and max_breaks:
        raise InputError("--perfect means --max-breaks 0", "give only one of them")
    if [every, best is not None, estimate].count(True) > 1:
        raise InputError("--all, --best and --estimate ask different things", "give only one")
    listed = every or best is not None

    def work(board: "Board", method: "Method", proof: Path | None, live: Limits) -> Answer:
        own = rules.build(board.puzzle)
        demand: dict[str, Any] = {"clues": clues, "max_breaks": budget, "target": target, **own}
        problem = e2exact.band_problem(board, named, **demand)
        chosen = named or e2exact.Region.of(problem.puzzle, problem.cells)
        # A list and an estimate are of one band, and a certificate needs the time that is left.
        one_band = named or listed or estimate or proof
        deepens = not one_band and may_deepen(problem, method, live, **own)
        if deepens:
            note(f"No region was named, so this takes {chosen}, or a deeper band if time allows.")
        elif named is None:
            note(f"No region was named, so this takes {chosen}.")

        if estimate:
            with activity("estimating the size of the search"):
                cost = e2exact.estimate(problem, limits=live)
            return answers.of_estimate(cost, problem, chosen)
        if listed:
            listing = e2exact.fillings(problem, best=best, method=method, limits=live)
            found = BoardList(listing, out.output)
            answer = answers.of_result(listing.result, chosen, proof, live, boards)
            return answers.of_listing(listing, found, answer)
        if deepens:
            result = e2exact.band(board, **demand, method=method, limits=live)
            chosen = e2exact.Region.of(problem.puzzle, result.cells)
        else:
            result = e2exact.solve_problem(problem, method=method, limits=live)
        return answers.of_result(result, chosen, proof, live, boards)

    question = "band", region, clues, budget, target, rules, every, best
    if_open = [advice.ESTIMATE, advice.SMALLER_REGION]
    _prove(
        work, question, boards, read, method, limits, out, proof, if_open=if_open, estimate=estimate
    )


def rigidity(
    boards: BoardsArgument,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    radius: Annotated[
        str | None,
        Option(
            metavar="R",
            help="Free the cells within R steps of a cell that has a break. A range such as 0-4 "
            "decides each radius in turn. Default: 1, or 0 if the board has empty cells.",
        ),
    ] = None,
    metric: Annotated[
        Literal["manhattan", "chebyshev"],
        Option(
            metavar="NAME",
            help="How steps are counted: manhattan steps go along rows and columns, and "
            "chebyshev steps may also go diagonally. Default: manhattan.",
        ),
    ] = "manhattan",
    per_component: Annotated[
        bool,
        Option(
            "--per-component",
            help="Decide each component, which is a connected group of cells with breaks, by "
            "itself. That is faster, and proves less. Default: all are refilled together.",
        ),
    ] = False,
    component: Annotated[
        int | None, Option(metavar="N", help="Decide only component N, counted from 0.")
    ] = None,
    keep_frame: Annotated[
        bool, Option("--keep-frame", help="Leave the outer ring of pieces where it is.")
    ] = False,
    perfect: PerfectOption = False,
    clues: CluesOption = "keep",
    estimate: EstimateOption = False,
    proof: ProofOption = None,
) -> None:
    """Decide whether moving pieces near the breaks can score higher.

    This frees the cells near the board's breaks, which together are called a halo, and looks for a
    better way to refill them. A break is an edge whose two colours differ. The verdict is rigid if
    there is proved to be none, and improvable if one is found. If a limit comes first, the question
    is open and the exit code is 3.

    A board with empty cells needs --perfect.

    Examples:
        e2exact rigidity cas-437 --radius 0 --time-limit 60
        e2exact rigidity cas-437 --radius 0 --per-component
    """
    from e2exact.cli import answers, sentences

    scope: dict[str, Any] = {
        "radius": None if radius is None else parse_range(radius, "--radius"),
        "metric": metric,
        "per_component": per_component,
        "component": component,
        "keep_frame": keep_frame,
        "perfect": perfect,
        "clues": clues,
    }

    def work(board: "Board", method: "Method", proof: Path | None, live: Limits) -> Answer:
        if estimate:
            with activity("estimating the size of the search"):
                found = e2exact.estimate_rigidity(board, **scope, limits=live)
            return Answer(found.to_json(), sentences.about_rigidity_estimate(found))
        report = e2exact.rigidity(board, **scope, method=method, limits=live)
        return answers.of_report(report, proof, live)

    _prove(
        work,
        ("rigidity", scope),
        boards,
        read,
        method,
        limits,
        out,
        proof,
        if_open=[advice.ESTIMATE, advice.SMALLER_HALO],
        estimate=estimate,
    )


def solve(
    puzzles: PuzzlesArgument,
    region: RegionOptions,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    rules: RuleOptions,
    clues: CluesOption = "keep",
    max_breaks: MaxBreaksOption = None,
    proof: ProofOption = None,
) -> None:
    """Find a perfect board or block, or prove that there is none.

    This starts from an empty board: only the pieces and the clues of the input are used. It fills
    the whole board unless you name a region. The whole of Eternity II is far out of reach. If a
    limit comes first, the exit code is 3.

    Examples:
        e2exact solve official --block 0,0,4,4
        e2exact solve official --top 1 --method sat
    """
    from e2exact.cli import answers

    chosen = region.build() or e2exact.Region()

    def work(board: "Board", method: "Method", proof: Path | None, live: Limits) -> Answer:
        _note_if_placed(board, chosen)
        result = e2exact.solve(
            board,
            chosen,
            clues=clues,
            max_breaks=max_breaks or 0,
            **rules.build(board.puzzle),
            method=method,
            limits=live,
        )
        return answers.of_result(result, chosen, proof, live, puzzles)

    _prove(
        work,
        ("solve", region, clues, max_breaks, rules),
        puzzles,
        read,
        method,
        limits,
        out,
        proof,
        if_open=[advice.SMALLER_BLOCK],
    )


def count(
    puzzles: PuzzlesArgument,
    region: RegionOptions,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    rules: RuleOptions,
    clues: CluesOption = "keep",
    max_breaks: MaxBreaksOption = None,
    listed: Annotated[
        bool, Option("--list", help="Also list the fillings. -o FILE.txt saves them all as links.")
    ] = False,
    estimate: Annotated[
        bool,
        Option(
            "--estimate",
            help="Do not count, but estimate the count by sampling, with a 95% interval. This "
            "proves nothing. It runs until a limit, or for 10 seconds.",
        ),
    ] = False,
) -> None:
    """Count the perfect fillings of a puzzle or a block.

    This starts from an empty board: only the pieces and the clues of the input are used. It fills
    the whole board unless you name a region. With --max-breaks it also counts fillings that have
    breaks. Turns of the whole board, identical pieces and the rotations of a symmetric piece all
    count as different.

    Only the methods search and cover can count. If a limit comes first, it gives the number found
    so far and exits with 3. Where there are far too many to count, use --estimate.

    Examples:
        e2exact count official --block 0,0,2,2
        e2exact count official --block 0,0,1,2 --list
        e2exact count official --frame --estimate
    """
    from e2exact.cli import answers
    from e2exact.cli.lists import BoardList
    from e2exact.perfect import from_scratch

    chosen = region.build() or e2exact.Region()
    if estimate:
        _check_options_of_a_sample(method, listed=listed)

    def work(board: "Board", method: "Method", _: Path | None, live: Limits) -> Answer:
        _note_if_placed(board, chosen)
        own, budget = rules.build(board.puzzle), max_breaks or 0
        if estimate:
            sampled = e2exact.estimate_count(
                board, chosen, clues=clues, max_breaks=budget, **own, limits=live
            )
            answer = answers.of_count_estimate(sampled, chosen)
            return replace(answer, advice=advice.after_sampling(sampled, limits))
        if listed:
            problem = from_scratch(board, chosen, clues, budget).constrained(**own)
            listing = e2exact.fillings(problem, method=method, limits=live)
            found = BoardList(listing, out.output)
            return answers.of_listing(listing, found, answers.of_count(listing.as_count(), chosen))
        counted = e2exact.count(
            board, chosen, clues=clues, max_breaks=budget, **own, method=method, limits=live
        )
        return answers.of_count(counted, chosen)

    links = listed and out.output is not None and out.output.suffix.lower() == ".txt"
    question = "count", region, clues, max_breaks, rules, listed
    _prove(
        work,
        question,
        puzzles,
        read,
        method,
        limits,
        out,
        if_open=[advice.SAMPLE, advice.SMALLER_BLOCK],
        estimate=estimate,
        saves="answer" if links else "document",
    )


def _check_options_of_a_sample(method: MethodOptions, *, listed: bool) -> None:
    given = {
        "--list": listed,
        "--solver": method.solver,
        "--encoding": method.encoding,
        "--checkpoint": method.checkpoint,
        "--scheduler": method.scheduler,
    }
    for flag, value in given.items():
        if value:
            raise InputError(f"{flag} does not apply to --estimate", "drop one of the two")


def _prove(
    work: Callable[["Board", "Method", Path | None, Limits], Answer],
    question: object,
    sources: list[str],
    read: ReadOptions,
    method: MethodOptions,
    limits: LimitOptions,
    out: OutputOptions,
    proof: Path | None = None,
    *,
    if_open: Sequence[str],
    estimate: bool = False,
    saves: Literal["answer", "document"] = "answer",
) -> None:
    """Do the work on each board of the sources.

    `question` is all that an answer depends on besides its board, and `if_open` has the advice
    that suits this command when a limit comes first.
    """
    if estimate and method.method not in ("auto", "search"):
        raise InputError("--estimate is for the search", "leave out --method")
    if method.solver and method.method in ("sat", "maxsat"):
        from e2exact.methods import check_method

        # A batch would otherwise refuse the same solver once for each of its boards.
        check_method(method.build())
    if proof:
        from e2exact.checking.certificate import check_proof_name

        check_proof_name(proof)
        remove_drafts(proof)
    invocation = Invocation(
        out,
        [*sources, *read.files],
        saves,
        also_writes=[method.checkpoint, proof],
        watches_clock=True,
        question=repr((question, estimate, proof)) if method.checkpoint else None,
    )

    def on_board(board: "Board", number: int | None) -> Answer:
        checkpoint, own_proof = (
            file_of_board(method.checkpoint, number),
            file_of_board(proof, number),
        )
        invocation.check(checkpoint, own_proof)
        with limits.live() as live:
            answer = work(board, replace(method, checkpoint=checkpoint).build(), own_proof, live)
        if answer.code in (LIMIT_REACHED, INTERRUPTED) and not estimate:
            # A listing cannot be resumed, so a checkpoint would be of no use to it.
            is_a_listing = "complete" in answer.document
            longer = advice.more_time(limits) if is_a_listing else advice.go_on(limits, method)
            steps = [longer, *if_open]
            if _outside_solver_failed(method, answer):
                steps = [advice.OTHER_SOLVER]
            answer.advice = advice.next_steps(*steps)
        return answer

    invocation.run_each(sources, read, on_board)


def _outside_solver_failed(method: MethodOptions, answer: Answer) -> bool:
    from e2exact.methods import is_outside_method

    results = answer.document.get("regions", [answer.document])
    failed = any("error" in result.get("statistics", {}) for result in results)
    return failed and is_outside_method(method.build())


def _note_if_placed(board: "Board", region: "Region") -> None:
    """Say so where the user may expect the placed pieces to stay."""
    whole = len(region.on(board)) == board.placed == board.puzzle.size
    if board.placed > len(board.puzzle.clues) and not whole:
        note("note: only the pieces and clues are used; to keep the board, use band --perfect")
