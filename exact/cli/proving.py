"""Commands that prove: band, rigidity, solve and count."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import check_writable
from e2exact.board.runtime.limits import Clock
from e2exact.cli.jobs import Answer, numbered, run_job
from e2exact.cli.options import (
    BoardsArgument,
    CluesOption,
    LimitOptions,
    MethodOptions,
    OutputOptions,
    PuzzlesArgument,
    ReadOptions,
    RegionOptions,
    parse_range,
)
from e2exact.cli.output import note

if TYPE_CHECKING:
    from e2exact.board.board import Board
    from e2exact.board.region import Region
    from e2exact.board.run import Method

ProofOption = Annotated[
    Path | None, Option(metavar="FILE", help="Also save a DRAT proof of the lower bound.")
]
EstimateOption = Annotated[
    bool, Option("--estimate", help="Only estimate the search's nodes and time.")
]
PerfectOption = Annotated[
    bool, Option("--perfect", help="Ask only whether there is a refill without a break.")
]
MaxBreaksOption = Annotated[
    int | None, Option(metavar="K", help="Accept only fillings with at most K breaks.")
]


def band(
    boards: BoardsArgument,
    region: RegionOptions,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    clues: CluesOption = "keep",
    max_breaks: MaxBreaksOption = None,
    perfect: PerfectOption = False,
    estimate: EstimateOption = False,
    proof: ProofOption = None,
) -> None:
    """Find the best refill of a band or any region, and prove it."""
    import e2exact
    from e2exact.bands import choose_band
    from e2exact.board.clues import pin_clues
    from e2exact.cli import answers

    named, budget = region.build(), 0 if perfect else max_breaks
    if perfect and max_breaks:
        raise InputError("--perfect means --max-breaks 0; give only one of them")
    _check_extras(method, proof, estimate)

    def job(board: "Board", number: int | None) -> Answer:
        chosen = named or choose_band(pin_clues(board, clues))
        if named is None:
            note(f"No region was named, so this takes {chosen}.")
        problem = e2exact.band_problem(board, chosen, clues=clues, max_breaks=budget)
        with limits.live() as live:
            if estimate:
                return answers.band_estimate(problem, chosen, live)
            clock = Clock(live)
            result = e2exact.solve_problem(problem, method=_method(method, number), limits=live)
            return answers.of_result(result, chosen, _own(proof, number), clock)

    run_job(boards, read, out, job)


def rigidity(
    boards: BoardsArgument,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    radius: Annotated[
        str | None,
        Option(
            metavar="R", help="A radius, or a range like 0-4. Default: 1; 0 if cells are empty."
        ),
    ] = None,
    metric: Annotated[
        Literal["manhattan", "chebyshev"], Option(help="How distance is measured.")
    ] = "manhattan",
    per_component: Annotated[
        bool, Option("--per-component", help="One halo for each component of defect cells.")
    ] = False,
    component: Annotated[
        int | None, Option(metavar="N", help="Only this component, from 0.")
    ] = None,
    keep_frame: Annotated[
        bool, Option("--keep-frame", help="Leave the outer ring frozen.")
    ] = False,
    perfect: PerfectOption = False,
    clues: CluesOption = "keep",
    estimate: EstimateOption = False,
    proof: ProofOption = None,
) -> None:
    """Prove that no rearrangement near the breaks scores higher."""
    from e2exact.board.clues import pin_clues
    from e2exact.cli import answers
    from e2exact.halos import decide
    from e2exact.scope import Scope

    radii = None if radius is None else parse_range(radius, "--radius")
    _check_extras(method, proof, estimate)

    def job(board: "Board", number: int | None) -> Answer:
        default = int(board.placed == board.puzzle.size)
        scope = Scope(
            radii=radii or (default, default),
            metric=metric,
            per_component=per_component,
            component=component,
            keep_frame=keep_frame,
            perfect=perfect,
        )
        board = pin_clues(board, clues)
        with limits.live() as live:
            if estimate:
                return answers.halo_estimates(board, scope, live)
            clock = Clock(live)
            report = decide(board, scope, _method(method, number), clock)
            return answers.of_report(report, _own(proof, number), clock)

    run_job(boards, read, out, job)


def solve(
    puzzles: PuzzlesArgument,
    region: RegionOptions,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    clues: CluesOption = "keep",
    max_breaks: MaxBreaksOption = None,
    proof: ProofOption = None,
) -> None:
    """Find a perfect board or block, or prove that there is none."""
    import e2exact
    from e2exact.cli import answers

    chosen = region.build() or e2exact.Region()
    _check_extras(method, proof, False)

    def job(board: "Board", number: int | None) -> Answer:
        _note_if_placed(board, chosen)
        with limits.live() as live:
            clock = Clock(live)
            result = e2exact.solve(
                board,
                chosen,
                clues=clues,
                max_breaks=max_breaks or 0,
                method=_method(method, number),
                limits=live,
            )
            return answers.of_result(result, chosen, _own(proof, number), clock)

    run_job(puzzles, read, out, job)


def count(
    puzzles: PuzzlesArgument,
    region: RegionOptions,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    clues: CluesOption = "keep",
) -> None:
    """Count the perfect fillings of a puzzle or a block."""
    import e2exact
    from e2exact.cli import answers

    chosen = region.build() or e2exact.Region()
    if out.output and not out.wants_document:
        raise InputError("a count is saved as JSON; end the name of -o in .json")

    def job(board: "Board", number: int | None) -> Answer:
        _note_if_placed(board, chosen)
        with limits.live() as live:
            found = e2exact.count(
                board, chosen, clues=clues, method=_method(method, number), limits=live
            )
        return answers.of_count(found, chosen)

    run_job(puzzles, read, out, job)


def _check_extras(method: MethodOptions, proof: Path | None, estimate: bool) -> None:
    if proof:
        check_writable(proof)
    if estimate and method.method not in ("auto", "search"):
        raise InputError("--estimate is for the search; leave out --method")


def _own(path: Path | None, number: int | None) -> Path | None:
    """In a batch, each board has a file of its own."""
    return numbered(path, number) if path and number else path


def _method(options: MethodOptions, number: int | None) -> "Method":
    return replace(options, checkpoint=_own(options.checkpoint, number)).build()


def _note_if_placed(board: "Board", region: "Region") -> None:
    """Say so where the user may expect the placed pieces to stay."""
    whole = len(region.select(board.puzzle)) == board.placed == board.puzzle.size
    if board.placed > len(board.puzzle.clues) and not whole:
        note("note: only the pieces and clues are used; to keep the board, use band --perfect")


COMMANDS = (band, rigidity, solve, count)
