"""Turns what a proving function returns into a command's answer, with certificates if asked."""

from dataclasses import replace
from pathlib import Path

import e2exact
from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.cli import sentences
from e2exact.cli.jobs import Answer, numbered
from e2exact.cli.output import note
from e2exact.estimates import MAX_SECONDS, Estimate, estimate
from e2exact.halos import RigidityReport
from e2exact.instances import viewer_link
from e2exact.scope import Scope
from e2exact.search.counting import Count

_ESTIMATE_VERSION = 1


def of_result(result: Result, region: Region, proof: Path | None, clock: Clock) -> Answer:
    lines = [sentences.about_result(result, region), *_trouble(result.statistics)]
    if proof:
        result = _certified(result, proof, clock)
    document = {**result.to_json(), "url": result.board and viewer_link(result.board)}
    decided = result.decided and not (proof and _lacks_proof(result))
    return Answer(document, lines, result.board, decided, result.interrupted)


def of_report(report: RigidityReport, proof: Path | None, clock: Clock) -> Answer:
    lines, decided = sentences.about_rigidity(report), report.verdict != "open"
    lines += dict.fromkeys(
        line for region in report.regions for line in _trouble(region.statistics)
    )
    if proof:
        regions = tuple(
            _certified(region, numbered(proof, number) if report.regions[1:] else proof, clock)
            for number, region in enumerate(report.regions, 1)
        )
        report = replace(report, regions=regions)
        decided = decided and not any(map(_lacks_proof, regions))
    return Answer(report.to_json(), lines, report.board, decided, report.interrupted)


def of_count(count: Count, region: Region) -> Answer:
    lines = [sentences.about_count(count, region), *_trouble(count.statistics)]
    return Answer(count.to_json(), lines, None, count.decided, count.interrupted)


def band_estimate(problem: Problem, region: Region, limits: Limits) -> Answer:
    found = estimate(problem, limits=limits)
    line = f"Estimate for {region}: {sentences.about_estimate(found)}."
    return Answer({**_estimated(found), "cells": problem.cells}, [line])


def halo_estimates(board: Board, scope: Scope, limits: Limits) -> Answer:
    halos, clock = scope.halos(board), Clock(limits).part(MAX_SECONDS)
    regions, parts = [], []
    lines = [f"Estimate ({scope.describe(board)}):" if halos else "The board is perfect."]
    for done, (radius, component, problem) in enumerate(halos):
        share = clock.remaining / (len(halos) - done)
        parts.append(estimate(problem, limits=replace(limits, time_limit=share)))
        halo = {"radius": radius, "component": component, "cells": problem.cells}
        regions.append({**halo, "estimate": parts[-1].to_json()})
        name = f"radius {radius}" + ("" if component is None else f", component {component}")
        cost = sentences.about_estimate(parts[-1])
        lines.append(f"  {name}, {len(problem.cells)} cells: {cost}.")
    total = Estimate(
        max((part.budget for part in parts), default=0),
        sum(part.nodes for part in parts),
        sum(part.seconds for part in parts),
        clock.threads,
    )
    return Answer({**_estimated(total), "scope": scope.to_json(board), "regions": regions}, lines)


def _estimated(found: Estimate) -> Document:
    return {"format_version": _ESTIMATE_VERSION, "estimate": found.to_json()}


def _trouble(statistics: Document) -> list[str]:
    return [f"It stopped because {statistics['error']}."] if "error" in statistics else []


def _lacks_proof(result: Result) -> bool:
    return result.lower_bound > 0 and result.proof is None


def _certified(result: Result, path: Path, clock: Clock) -> Result:
    """The result with a proof, if the time left allows one."""
    if not result.interrupted and not clock.interrupted:
        limits = replace(clock.limits, time_limit=clock.remaining)
        result = e2exact.certify(result, path, limits=limits)
    if result.interrupted:
        clock.interrupt()
    if _lacks_proof(result):
        note(f"note: {path} was not written: the run stopped before the proof was finished")
    elif result.proof is None:
        note(f"note: a bound of 0 needs no proof, so {path} was not written")
    return result
