"""Says in plain words what was proved, and what was not."""

from e2exact.board.clues import describe_clues
from e2exact.board.region import Region, plural
from e2exact.board.result import Result
from e2exact.cli.output import duration
from e2exact.halos import RigidityReport, improves
from e2exact.search.estimates import Estimate
from e2exact.search.tally import Count


def _stopped(interrupted: bool) -> str:
    return "Interrupted" if interrupted else "Stopped at a limit"


def about_result(result: Result, region: Region) -> str:
    problem, before = result.problem, result.breaks_before
    setting = f"With {describe_clues(problem.board)}"
    cost = f"({result.method}, {duration(result.seconds)})"
    if result.status == "infeasible":
        if not problem.fillable:
            return f"{setting}, the pieces cannot fill {region}: the corner, side or inner ones are too few."
        demand = f"at most {plural(problem.ceiling, 'break')}" if problem.ceiling else "no break"
        return f"{setting}, it is proved that no filling of {region} has {demand} {cost}."
    if result.board is None or result.breaks is None:
        return (
            f"{_stopped(result.interrupted)}: with {describe_clues(problem.board)}, no filling of "
            f"{region} was found, and any has at least {plural(result.lower_bound, 'break')} {cost}."
        )
    score = f"the board scores {result.score}/{result.board.max_score}"
    if result.improved:
        score = (
            f"down from {before}, so the score rises from {problem.board.score} to {result.score}"
        )
    elif before is not None:
        score = f"as on the board, so its score of {result.score} stands"
    if result.status == "optimal":
        breaks = plural(result.breaks, "break")
        return f"{setting}, it is proved optimal to fill {region} with {breaks}, {score} {cost}."
    return (
        f"{_stopped(result.interrupted)}, not proved: with {describe_clues(problem.board)}, the best "
        f"filling of {region} has between {result.lower_bound} and {result.breaks} breaks; the best "
        f"found has {result.breaks}, {score} {cost}."
    )


def about_count(count: Count, region: Region) -> str:
    found = f"{plural(count.at_least, 'perfect filling')} of {region}"
    setting = f"{describe_clues(count.problem.board)} ({duration(count.seconds)})"
    if count.finished:
        return f"Exactly {found}, with {setting}."
    return f"{_stopped(count.interrupted)}: at least {found}, with {setting}."


def about_estimate(estimate: Estimate) -> str:
    if not estimate.nodes:
        return "needs no search"
    low, high = estimate.nodes_range
    return (
        f"refuting {plural(estimate.budget, 'break')} should take {low:.1e} to {high:.1e} nodes, "
        f"or {' to '.join(map(duration, estimate.seconds_range))} on {plural(estimate.threads, 'thread')}"
    )


def about_rigidity(report: RigidityReport) -> list[str]:
    """The verdict with its scope, after a table if there are several regions."""
    if report.perfect:
        return [f"The board is perfect: it scores {report.board.score}, and has no break."]
    scope, before = report.scope.describe(report.board_before), report.board_before.score
    sentence = {
        "rigid": f"Proved rigid ({scope}): no refill scores more than {before}.",
        "no-perfect-refill": f"Proved: no perfect refill ({scope}); every refill leaves a break.",
        "improvable": f"The board is improvable ({scope}): from {before} to {report.board.score}.",
        "open": f"{_stopped(report.interrupted)}, so the question is open ({scope}).",
    }[report.verdict]
    if report.verdict == "rigid" and not report.scope.joint:
        sentence += " Components that are each rigid need not be rigid together."
    if len(report.regions) == 1 and report.verdict != "open":
        (region,) = report.regions
        return [
            f"{sentence} ({plural(len(region.cells), 'cell')}, {region.method}, {duration(region.seconds)})"
        ]
    return [*_table(report), sentence]


def _table(report: RigidityReport) -> list[str]:
    rows = [("radius", "component", "cells", "before", "bounds", "time", "verdict")]
    for halo, region in zip(report.halos, report.regions, strict=True):
        verdict = "no-perfect-refill" if report.scope.perfect else "rigid"
        if improves(region):
            verdict = f"improvable to {region.score}"
        elif not region.decided:
            verdict = "open"
            if known := region.statistics.get("estimate"):
                verdict += f"; estimate {' to '.join(map(duration, known['seconds_range']))}"
        rows.append(
            (
                str(halo.radius),
                "joint" if halo.component is None else str(halo.component),
                str(len(region.cells)),
                "-" if region.breaks_before is None else str(region.breaks_before),
                f"{region.lower_bound} to {'?' if region.breaks is None else region.breaks}",
                duration(region.seconds),
                verdict,
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
