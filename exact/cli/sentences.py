"""Says in plain words what was proved, and what was not.

The first line of an answer is its verdict. It names the region, the clues and any pins or bans, so
that it stays true when it is quoted alone. The details follow on lines of their own.
"""

import math
from dataclasses import replace

from e2exact.board.clues import describe_clues
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.wording import duration, duration_range, plural, table
from e2exact.builders.built import Built
from e2exact.estimates import Estimate, RigidityEstimate
from e2exact.halos import RigidityReport, improves
from e2exact.listing import Listing
from e2exact.scope import Scope
from e2exact.search.count_estimates import CountEstimate, rounded
from e2exact.search.counting import Count, counted

_SCORES_SHOWN = 5
_LONGEST_BAR = 30
_REGIONS_SHOWN = 12


def _stopped(*answers: Result | Count) -> str:
    if any(answer.interrupted for answer in answers):
        return "Interrupted"
    if any(answer.failure for answer in answers):
        return "Stopped by a failure"
    return "Stopped at a limit"


def _breaks_explained(breaks: int) -> str:
    """Count breaks for a reader who may not know the word yet."""
    meaning = "a mismatched edge" if breaks == 1 else "mismatched edges"
    return f"{plural(breaks, 'break')} ({meaning})"


def _with_its_source(lines: list[str], solver: str | None) -> list[str]:
    """Reword an answer whose bound rests on an outside solver, since that is not yet a proof."""
    if solver is None:
        return lines
    heading, colon, claim = lines[0].partition(":")
    if heading.startswith("Proved"):
        finding = heading.removeprefix("Proved").strip() or "impossible"
        heading = f"{finding.capitalize()}, by an outside solver's word"
    elif heading.endswith("not proved"):
        heading += ", and with a bound by an outside solver's word"
    caveat = (
        f"The lower bound rests on the word of {solver}, and is not checked. "
        "To check it, save the answer with -o FILE.json, and run verify on that."
    )
    return [heading + colon + claim, *lines[1:], caveat]


# band and solve


def about_result(result: Result, region: Region, name: str) -> list[str]:
    problem = result.problem
    place = name if region == Region() else f"{region} of {name}"
    if result.decided:
        verdict = _proved_verdict(result, place)
    else:
        verdict = f"{_stopped(result)}, not proved: {_bounds(result, place)}"
    details = [
        _about_the_best_filling(result),
        f"Method: {result.method}, {plural(len(problem.cells), 'free cell')}, "
        f"{duration(result.seconds)}.",
    ]
    lines = [f"{verdict}, {problem.conditions}.", *filter(None, details)]
    return _with_its_source(lines, result.bound_rests_on)


def _proved_verdict(result: Result, place: str) -> str:
    problem, board, breaks = result.problem, result.board, result.breaks
    if not problem.cells:
        return f"Proved: no cell of {place} is free, since clues stay in place"
    if board is None or breaks is None:
        return f"Proved impossible: {_impossibility(result, place)}"
    score = f"{board.score}/{board.max_score}"
    if result.improved:
        rise = f"from {problem.board.score} to {score}"
        return f"Proved optimal: the best refill of {place} raises its score {rise}"
    if result.breaks_before == breaks:
        return f"Proved optimal: no refill of {place} beats its score of {score}"
    if breaks == 0:
        return f"Proved: there is a perfect filling of {place}"
    return f"Proved optimal: the best filling of {place} has {plural(breaks, 'break')}"


def _impossibility(result: Result, place: str) -> str:
    problem = result.problem
    if problem.constraints and not problem.fillable:
        return f"the pieces that are left cannot fill {place}"
    if not problem.fillable:
        return f"there are too few corner, side or inner pieces to fill {place}"
    if problem.target is not None:
        return (
            f"no filling of {place} brings the board to {problem.target}, since the breaks "
            f"elsewhere leave it {problem.top_score} at most"
        )
    if problem.ceiling == 0:
        return f"no filling of {place} is perfect"
    claim = f"no filling of {place} has at most {plural(problem.ceiling, 'break')}"
    if result.score_bound is None:
        return claim
    return f"{claim}, so none scores over {result.score_bound}"


def _bounds(result: Result, place: str) -> str:
    """Say what is known about a question that stays open."""
    if result.breaks is not None:
        return (
            f"the best filling of {place} has from {result.lower_bound} to {result.breaks} breaks"
        )
    kind = "perfect filling" if result.problem.max_breaks == 0 else "filling"
    if result.lower_bound == 0:
        return f"no {kind} of {place} was found or ruled out"
    bound = plural(result.lower_bound, "break")
    return f"no {kind} of {place} was found, and any has at least {bound}"


def _about_the_best_filling(result: Result) -> str | None:
    board, breaks = result.board, result.breaks
    if board is None or breaks is None or not result.cells:
        return None
    subject = "The best filling" if result.decided else "The best one found"
    sentence = f"{subject} has {_breaks_explained(breaks)}"
    if breaks < board.breaks:
        sentence += " at the free cells"
    if result.improved:
        sentence += f", down from {result.breaks_before}"
    elif result.breaks_before == breaks:
        sentence += ", as before"
    score_is_in_verdict = result.decided and (result.improved or result.breaks_before == breaks)
    if board.filled.all() and not score_is_in_verdict:
        sentence += f", and the board scores {board.score}/{board.max_score}"
    return f"{sentence}."


# Lists and counts


def about_listing(listing: Listing) -> str:
    what = _what_is_listed(listing)
    if not listing.complete:
        stopped = _stopped(listing.result)
        sentences = [f"{stopped}, so the list is cut short: it has {what}."]
    elif listing.listed == listing.best:
        sentences = [f"Listed {what}."]
    else:
        sentences = [f"Listed {what}, and there are no more."]
    if len(listing.by_breaks) > 1:
        levels = [f"{n} with {breaks}" for breaks, n in sorted(listing.by_breaks.items())]
        sentences.append(f"By breaks: {', '.join(levels)}.")
    if listing.unique is not None:
        sentences.append(f"The optimum is {'unique' if listing.unique else 'not unique'}.")
    return " ".join(sentences)


def _what_is_listed(listing: Listing) -> str:
    problem = listing.problem
    if listing.best is not None:
        return f"the {plural(listing.listed, 'best filling')}" if listing.listed else "no filling"
    if problem.target is not None:
        return f"no filling that reaches {problem.target}"
    if problem.max_breaks is not None:
        return counted(listing.listed, problem)
    return plural(listing.listed, "optimal filling")


def about_count(count: Count, region: Region) -> str:
    problem = count.problem
    preposition = "in" if problem.max_breaks else "of"
    found = f"{counted(count.at_least, problem)} {preposition} {region}"
    opening = "Exactly" if count.decided else f"{_stopped(count)}: at least"
    return f"{opening} {found}, {problem.conditions} ({duration(count.seconds)})."


def about_count_estimate(sampled: CountEstimate, region: Region) -> list[str]:
    problem, statistics = sampled.problem, sampled.statistics
    fillings = f"perfect fillings of {region}"
    if problem.max_breaks:
        fillings = f"fillings with at most {plural(problem.max_breaks, 'break')} in {region}"
    fillings += f", {problem.conditions}"
    effort = f"after {duration(sampled.seconds)} of sampling"
    if sampled.interrupted:
        effort += ", which was interrupted"
    if sampled.logs:
        low, middle, high = rounded(sampled.logs)
        return [
            f"Estimated, not counted: about {middle} {fillings}.",
            f"The 95% interval is {low} to {high}, {effort}.",
        ]
    verdict = f"No estimate of the {fillings}, {effort}."
    if statistics["fillings_met"]:
        return [verdict, "The samples met fillings, but were too few to give an interval."]
    if sampled.easy_to_count:
        return [verdict, "The samples did not meet one, but a sample is no proof."]
    return [verdict, "The samples did not meet one. That is no proof: there may still be many."]


# The builders


def about_built(built: Built) -> list[str]:
    board = built.board
    lines = [_built_verdict(built)]
    if built.failure:
        lines.append(f"Building stopped because {built.failure.text}.")
    if built.method != "improve" and built.score > built.score_before:
        lines.append(f"Exact refills at the end raised the score from {built.score_before}.")
    if built.filled_last and board.breaks:
        band = built.filled_last
        breaks = board.breaks_touching(band.select(board.puzzle))
        lines.append(f"Filled last: {band}, with {breaks} of the {plural(board.breaks, 'break')}.")
    lines += _proved_regions(built)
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


def _built_verdict(built: Built) -> str:
    board = built.board
    score = f"Score {built.score}/{board.max_score}"
    if built.method == "improve" and built.score == built.score_before:
        score += ", as at the start"
    elif built.method == "improve":
        score += f", from {built.score_before} at the start"
    what = f"a board with {_breaks_explained(board.breaks)}" if board.breaks else "a perfect board"
    verdict = f"{score}: {what}, after {duration(built.seconds)}, with {describe_clues(board)}."
    return f"{verdict} Interrupted." if built.interrupted else verdict


def _proved_regions(built: Built) -> list[str]:
    if not built.proved:
        return ["No region was proved optimal."] if built.board.breaks else []
    largest_first = sorted(built.proved, key=lambda region: -len(region.cells))
    lines = ["Proved optimal, each while the other cells stay as they are:"]
    for region in largest_first[:_REGIONS_SHOWN]:
        lines.append(f"  {region.name}: {plural(region.breaks, 'break')}")
    if len(largest_first) > _REGIONS_SHOWN:
        lines.append(f"  and {len(largest_first) - _REGIONS_SHOWN} more, which --json lists")
    return lines


def _histogram(scores: dict[str, int]) -> list[str]:
    """Draw how many boards reached each score. `scores` has the best first."""
    if sum(scores.values()) < 2:
        return []
    shown = list(scores.items())[:_SCORES_SHOWN]
    most = max(count for _, count in shown)
    lines = ["Distinct boards by score:"]
    for score, count in shown:
        bar = "#" * math.ceil(_LONGEST_BAR * count / most)
        lines.append(f"  {score:>5} {bar} {count}")
    if lower := sum(list(scores.values())[_SCORES_SHOWN:]):
        lines.append(f"  lower: {lower}")
    return lines


# Estimates


def about_rigidity_estimate(found: RigidityEstimate) -> list[str]:
    if not found.halos:
        return ["The board is perfect."]
    lines = [f"Estimate ({found.scope.describe(found.board)}):"]
    for (radius, component, problem), part in zip(found.halos, found.regions, strict=True):
        name = f"radius {radius}"
        if component is not None:
            name += f", component {component}"
        lines.append(f"  {name}, {len(problem.cells)} cells: {about_estimate(part)}.")
    return lines


def about_estimate(estimate: Estimate) -> str:
    if not estimate.nodes:
        return "needs no search"
    low, high = estimate.nodes_range
    return (
        f"ruling out {plural(estimate.budget, 'break')} should take "
        f"{duration_range(*estimate.seconds_range)} on {plural(estimate.threads, 'thread')} "
        f"({low:.1e} to {high:.1e} nodes)"
    )


def about_steps(estimate: Estimate) -> list[str]:
    """Say how far the lower bound should get, since the best board known may be a poor one."""
    if not estimate.steps:
        return []

    def bound_after(seconds: float) -> str:
        ruled_out = estimate.reach(seconds)
        return plural(0 if ruled_out is None else ruled_out + 1, "break")

    return [
        f"A better board would end the proof sooner. A minute should raise the lower bound to "
        f"{bound_after(60)}, and an hour to {bound_after(3600)}, unless a filling turns up on "
        "the way:",
        *(f"  {about_estimate(step)}" for step in estimate.steps),
    ]


# rigidity


def about_rigidity(report: RigidityReport) -> list[str]:
    """Give the verdict and its exact scope, and then a table if there are several regions."""
    if report.perfect:
        return [f"The board is perfect: it scores {report.board.score}, and has no break."]
    lines = [_rigidity_verdict(report), f"Scope: {report.scope.describe(report.board_before)}."]
    if report.verdict == "rigid" and not report.scope.joint:
        lines.append("Components that are each rigid need not be rigid together.")
    if len(report.regions) > 1 or report.verdict == "open":
        lines += _table_of_halos(report)
    else:
        (region,) = report.regions
        cells = plural(len(region.cells), "free cell")
        lines.append(f"Method: {region.method}, {cells}, {duration(region.seconds)}.")
    return _with_its_source(lines, report.bound_rests_on)


def _rigidity_verdict(report: RigidityReport) -> str:
    before, best = report.board_before, report.board
    scope = report.scope
    if report.verdict == "improvable":
        # One halo gave the better board, and the others may well be rigid.
        pairs = zip(report.halos, report.regions, strict=True)
        halo = next(halo for halo, region in pairs if region.board == best)
        scope = replace(scope, radii=(halo.radius, halo.radius), component=halo.component)
    cells = _halo_in_words(scope, partial=not before.filled.all())
    if report.verdict == "rigid":
        score = f"{before.score}/{before.max_score}"
        verdict = f"Proved rigid: no refill of {cells} beats the score of {score}"
    elif report.verdict == "no-perfect-refill":
        verdict = f"Proved: no perfect refill of {cells} exists"
    elif report.verdict == "improvable":
        rise = f"from {before.score} to {best.score}/{best.max_score}"
        verdict = f"The board is improvable: a refill of {cells} takes its score {rise}"
    else:
        kind = "perfect" if report.scope.perfect else "better"
        verdict = (
            f"{_stopped(*report.regions)}, so the question is open: "
            f"no {kind} refill of {cells} was found or ruled out"
        )
    frame = " and the frame kept" if report.scope.keep_frame else ""
    return f"{verdict}, with {describe_clues(before)}{frame}."


def _halo_in_words(scope: Scope, *, partial: bool) -> str:
    """Name the cells of the scope's largest halo."""
    defects = "breaks and empty cells" if partial else "breaks"
    if scope.component is not None:
        centre = f"component {scope.component} of the {defects}"
    elif scope.per_component:
        centre = f"any one component of the {defects}"
    else:
        centre = f"the {defects}"
    radius = scope.radii[1]
    if radius == 0:
        return f"the cells at {centre}"
    step = "king's move" if scope.metric == "chebyshev" else "step"
    return f"the cells within {plural(radius, step)} of {centre}"


def _table_of_halos(report: RigidityReport) -> list[str]:
    rows = [("radius", "component", "cells", "breaks", "best possible", "time", "verdict")]
    for halo, region in zip(report.halos, report.regions, strict=True):
        rows.append(
            (
                str(halo.radius),
                "joint" if halo.component is None else str(halo.component),
                str(len(region.cells)),
                "-" if region.breaks_before is None else str(region.breaks_before),
                _fewest_breaks(region),
                duration(region.seconds),
                _verdict_on_halo(region),
            )
        )
    return table(rows)


def _fewest_breaks(region: Result) -> str:
    if region.breaks is None:
        return f"{region.lower_bound} or more"
    if region.breaks == region.lower_bound:
        return str(region.breaks)
    return f"{region.lower_bound} to {region.breaks}"


def _verdict_on_halo(region: Result) -> str:
    if improves(region):
        return f"improvable to {region.score}"
    if region.decided:
        return "no-perfect-refill" if region.status == "infeasible" else "rigid"
    if estimate := region.statistics.get("estimate"):
        return f"open; needs {duration_range(*estimate['seconds_range'])}"
    return "open"
