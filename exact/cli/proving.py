"""Commands that prove: band, rigidity, solve and count."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from e2exact.board.documents import Document
from e2exact.board.errors import InputError
from e2exact.board.files import check_writable
from e2exact.board.limits import Clock, Limits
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
    from e2exact.board.result import Result
    from e2exact.board.run import Method
    from e2exact.scope import Scope
    from e2exact.search.estimates import Estimate

_ESTIMATE_SECONDS = 8.0
_ESTIMATE_VERSION = 1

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
    from e2exact.cli import sentences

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
                found = e2exact.estimate(problem, limits=live)
                line = f"Estimate for {chosen}: {sentences.about_estimate(found)}."
                return Answer({**_estimated(found), "cells": problem.cells}, [line])
            result = e2exact.solve_problem(problem, method=_method(method, number), limits=live)
            return _result_answer(result, chosen, numbered(proof, number), live)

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
    from e2exact.cli import sentences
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
                return _halo_estimates(board, scope, live)
            clock = Clock(live)
            report = decide(board, scope, _method(method, number), clock)
            certified = True
            if proof:
                regions = []
                for index, region in enumerate(report.regions, 1):
                    path = numbered(
                        numbered(proof, number), index if len(report.regions) > 1 else None
                    )
                    regions.append(_certified(region, path, clock))
                    certified &= not _lacks_proof(regions[-1])
                report = replace(report, regions=tuple(regions))
        decided = report.verdict != "open" and certified
        lines = sentences.about_rigidity(report)
        return Answer(report.to_json(), lines, report.board, decided, report.interrupted)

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

    chosen = region.build() or e2exact.Region()
    _check_extras(method, proof, False)

    def job(board: "Board", number: int | None) -> Answer:
        _note_if_placed(board, chosen)
        with limits.live() as live:
            result = e2exact.solve(
                board,
                chosen,
                clues=clues,
                max_breaks=max_breaks or 0,
                method=_method(method, number),
                limits=live,
            )
            return _result_answer(result, chosen, numbered(proof, number), live)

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
    from e2exact.cli import sentences

    chosen = region.build() or e2exact.Region()
    if out.output and not out.wants_document:
        raise InputError("a count is saved as JSON; end the name of -o in .json")

    def job(board: "Board", number: int | None) -> Answer:
        _note_if_placed(board, chosen)
        with limits.live() as live:
            found = e2exact.count(
                board, chosen, clues=clues, method=_method(method, number), limits=live
            )
        lines = [sentences.about_count(found, chosen), *_trouble(found.statistics)]
        return Answer(found.to_json(), lines, None, found.decided, found.interrupted)

    run_job(puzzles, read, out, job)


def _check_extras(method: MethodOptions, proof: Path | None, estimate: bool) -> None:
    if proof:
        check_writable(proof)
    if estimate and method.method not in ("auto", "search"):
        raise InputError("--estimate is for the search; leave out --method")


def _method(options: MethodOptions, number: int | None) -> "Method":
    return replace(options, checkpoint=numbered(options.checkpoint, number)).build()


def _note_if_placed(board: "Board", region: "Region") -> None:
    """Say so where the user may expect the placed pieces to stay."""
    full = board.placed == board.puzzle.size
    if board.placed > len(board.puzzle.clues) and not (
        full and len(region.select(board.puzzle)) == board.placed
    ):
        note("note: only the pieces and clues are used; to keep the board, use band --perfect")


def _trouble(statistics: dict[str, object]) -> list[str]:
    return [f"It stopped because {statistics['error']}."] if "error" in statistics else []


def _lacks_proof(result: "Result") -> bool:
    return result.lower_bound > 0 and result.proof is None


def _certified(result: "Result", path: Path | None, clock: Clock) -> "Result":
    """The result with a proof, if the time left allows one."""
    from e2exact import certify

    assert path is not None
    if not result.interrupted and not clock.interrupted:
        result = certify(result, path, limits=replace(clock.limits, time_limit=clock.remaining))
    if result.interrupted:
        clock.interrupt()
    if _lacks_proof(result):
        note(f"note: {path} was not written: the run stopped before the proof was finished")
    elif result.proof is None:
        note(f"note: a bound of 0 needs no proof, so {path} was not written")
    return result


def _result_answer(
    result: "Result", region: "Region", proof: Path | None, limits: Limits
) -> Answer:
    from e2exact.cli import sentences
    from e2exact.instances import viewer_link

    lines = [sentences.about_result(result, region), *_trouble(result.statistics)]
    if proof:
        clock = Clock(limits)
        result = _certified(result, proof, clock.part(max(0, clock.remaining - result.seconds)))
    document = {**result.to_json(), "url": result.board and viewer_link(result.board)}
    decided = result.decided and not (proof and _lacks_proof(result))
    return Answer(document, lines, result.board, decided, result.interrupted)


def _estimated(estimate: "Estimate") -> Document:
    return {"format_version": _ESTIMATE_VERSION, "estimate": estimate.to_json()}


def _halo_estimates(board: "Board", scope: "Scope", limits: Limits) -> Answer:
    from e2exact import Estimate, estimate
    from e2exact.cli import sentences

    halos, clock = scope.halos(board), Clock(limits).part(_ESTIMATE_SECONDS)
    regions, lines, parts = [], [f"Estimate ({scope.describe(board)}):"], []
    for done, (radius, component, problem) in enumerate(halos):
        found = estimate(
            problem, limits=replace(limits, time_limit=clock.remaining / (len(halos) - done))
        )
        parts.append(found)
        regions.append(
            {
                "radius": radius,
                "component": component,
                "cells": problem.cells,
                "estimate": found.to_json(),
            }
        )
        name = f"radius {radius}" + ("" if component is None else f", component {component}")
        lines.append(f"  {name}, {len(problem.cells)} cells: {sentences.about_estimate(found)}.")
    total = Estimate(
        max((part.budget for part in parts), default=0),
        sum(part.nodes for part in parts),
        sum(part.seconds for part in parts),
        clock.threads,
    )
    document = {**_estimated(total), "scope": scope.to_json(board), "regions": regions}
    return Answer(
        document, lines if halos else ["The board is perfect: there is nothing to prove."]
    )


COMMANDS = (band, rigidity, solve, count)
