"""Says in plain words what was proved, and what was not."""

from e2exact.board.clues import describe_clues
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.wording import duration, plural, table
from e2exact.builders.built import Built
from e2exact.estimates import Estimate, RigidityEstimate
from e2exact.halos import RigidityReport, improves
from e2exact.listing import Listing
from e2exact.search.counting import Count, counted

_SCORES_SHOWN, _BAR = 5, 30
_REGIONS_SHOWN = 12


def _stopped(interrupted: bool) -> str:
    return "Interrupted" if interrupted else "Stopped at a limit"


def about_result(result: Result, region: Region, name: str) -> str:
    cost = f"{result.method}, {duration(result.seconds)}"
    opening = "Proved" if result.decided else f"{_stopped(result.interrupted)}, not proved"
    clues = f"{describe_clues(result.problem.board)}{result.problem.constraints}"
    return f"{opening} for {name}, with {clues}: {_finding(result, region)} ({cost})."


def about_listing(listing: Listing) -> str:
    problem, result = listing.problem, listing.result
    what = plural(listing.listed, "optimal filling")
    if listing.best is not None:
        what = f"the {plural(listing.listed, 'best filling')}" if listing.listed else "no filling"
    elif problem.target is not None:
        what = f"no filling that reaches {problem.target}"
    elif problem.max_breaks is not None:
        what = counted(listing.listed, problem)
    opening = f"Listed {what}, and there are no more."
    if not listing.complete:
        opening = f"{_stopped(result.interrupted)}, so the list is cut short: it has {what}."
    elif listing.listed == listing.best:
        opening = f"Listed {what}."
    levels = ", ".join(f"{n} with {breaks}" for breaks, n in sorted(listing.by_breaks.items()))
    unique = {True: " The optimum is unique.", False: " The optimum is not unique.", None: ""}
    return (
        opening + f" By breaks: {levels}." * (len(listing.by_breaks) > 1) + unique[listing.unique]
    )


def _finding(result: Result, region: Region) -> str:
    problem, board, breaks = result.problem, result.board, result.breaks
    if not problem.cells:
        return f"no cell of {region} is free, since clues stay in place"
    if problem.constraints and not problem.fillable:
        return f"the pieces that are left cannot fill {region}"
    if not problem.fillable:
        return f"there are too few corner, side or inner pieces to fill {region}"
    if problem.target is not None:
        return (
            f"no filling of {region} brings the board to {problem.target}, since the breaks "
            f"elsewhere leave it {problem.top_score} at most"
        )
    if result.status == "infeasible":
        demand = (
            f"has at most {plural(problem.ceiling, 'break')}" if problem.ceiling else "is perfect"
        )
        whole = problem.ceiling > 0 and result.score_bound is not None
        return (
            f"no filling of {region} {demand}"
            + f", so none scores over {result.score_bound}" * whole
        )
    if board is None or breaks is None:
        bound = plural(result.lower_bound, "break")
        demand = "perfect " if problem.max_breaks == 0 else ""
        known = f", and any has at least {bound}" if result.lower_bound else ""
        return f"no {demand}filling of {region} was found{known}"
    best = f"the optimal filling of {region} has {plural(breaks, 'break')}"
    if result.status == "bounded":
        best = f"the best filling of {region} has between {result.lower_bound} and {breaks} breaks"
    if result.improved:
        rise = f"from {problem.board.score} to {board.score}"
        return f"{best}, down from {result.breaks_before}, and the score rises {rise}"
    if result.breaks_before == breaks:
        return f"{best}, and the score stays at {board.score}"
    return (
        f"{best}, and the board scores {board.score}/{board.max_score}"
        if board.filled.all()
        else best
    )


def about_count(count: Count, region: Region) -> str:
    found = counted(count.at_least, count.problem)
    found += f" {'in' if count.problem.max_breaks else 'of'} {region}"
    setting = f"{describe_clues(count.problem.board)}{count.problem.constraints}"
    setting += f" ({duration(count.seconds)})"
    if count.decided:
        return f"Exactly {found}, with {setting}."
    return f"{_stopped(count.interrupted)}: at least {found}, with {setting}."


def about_built(built: Built) -> list[str]:
    board = built.board
    before = "at the start" if built.method == "improve" else "before the exact finish"
    lines = [
        f"Score {built.score}/{board.max_score} ({built.score_before} {before}) "
        f"in {duration(built.seconds)}, with {describe_clues(board)}."
        + " Interrupted."
        * built.interrupted
    ]
    if built.filled_last and board.breaks:
        band = built.filled_last
        breaks = board.breaks_touching(band.select(board.puzzle))
        lines.append(f"Filled last: {band}, with {breaks} of {plural(board.breaks, 'break')}.")
    if built.proved:
        lines.append("Proved optimal, each while the other cells stay as they are:")
    largest = sorted(built.proved, key=lambda region: -len(region.cells))
    lines += [f"  {r.name}: {plural(r.breaks, 'break')}" for r in largest[:_REGIONS_SHOWN]]
    if len(largest) > _REGIONS_SHOWN:
        lines.append(f"  and {len(largest) - _REGIONS_SHOWN} more, which --json lists")
    elif board.breaks and not largest:
        lines.append("No region was proved optimal.")
    if built.failure:
        lines.append(f"Building stopped because {built.failure.text}.")
    if "kept" in built.statistics:
        lines.append(f"Kept {plural(built.statistics['kept'], 'new board')}.")
    lines += _histogram(built.statistics.get("scores", {}))
    if (seeds := built.statistics.get("seeds")) and seeds["runs"]:
        scores = ", ".join(str(run["score"]) for run in seeds["runs"])
        lines.append(
            f"Median {seeds['median']:g}, range {seeds['min']} to {seeds['max']}, over "
            f"{plural(len(seeds['runs']), 'seed')}: {scores}. The board is seed {built.seed}'s."
        )
    return lines


def _histogram(scores: dict[str, int]) -> list[str]:
    """`scores` has the best first."""
    if sum(scores.values()) < 2:
        return []
    rows = list(scores.items())[:_SCORES_SHOWN]
    most, lower = max(count for _, count in rows), sum(list(scores.values())[_SCORES_SHOWN:])
    bars = [f"  {score:>5} {'#' * -(-_BAR * count // most)} {count}" for score, count in rows]
    return ["Distinct boards by score:", *bars, *[f"  lower: {lower}"] * bool(lower)]


def about_rigidity_estimate(found: RigidityEstimate) -> list[str]:
    if not found.halos:
        return ["The board is perfect."]
    lines = [f"Estimate ({found.scope.describe(found.board)}):"]
    for (radius, component, problem), part in zip(found.halos, found.regions, strict=True):
        name = f"radius {radius}" + ("" if component is None else f", component {component}")
        lines.append(f"  {name}, {len(problem.cells)} cells: {about_estimate(part)}.")
    return lines


def about_estimate(estimate: Estimate) -> str:
    if not estimate.nodes:
        return "needs no search"
    low, high = estimate.nodes_range
    times = " to ".join(map(duration, estimate.seconds_range))
    return (
        f"refuting {plural(estimate.budget, 'break')} should take {low:.1e} to {high:.1e} nodes, "
        f"or {times} on {plural(estimate.threads, 'thread')}"
    )


def about_steps(estimate: Estimate) -> list[str]:
    """How far the lower bound should get, where the best board known may be a poor one."""
    if not estimate.steps:
        return []
    reach = [estimate.reach(seconds) for seconds in (60, 3600)]
    minute, hour = (plural(0 if budget is None else budget + 1, "break") for budget in reach)
    return [
        f"A better board would end the proof sooner. A minute should raise the lower bound to "
        f"{minute}, and an hour to {hour}, unless a filling turns up on the way:",
        *(f"  {about_estimate(step)}" for step in estimate.steps),
    ]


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
        cost = f"{plural(len(region.cells), 'cell')}, {region.method}, {duration(region.seconds)}"
        return [f"{sentence.removesuffix('.')} ({cost})."]
    return [*_table(report), sentence]


def _table(report: RigidityReport) -> list[str]:
    rows = [("radius", "component", "cells", "before", "bounds", "time", "verdict")]
    for halo, region in zip(report.halos, report.regions, strict=True):
        verdict = "no-perfect-refill" if region.status == "infeasible" else "rigid"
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
    return table(rows)
