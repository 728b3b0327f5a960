"""Turns what a solving function returns into a command's answer, with certificates if asked."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import e2exact
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.stops import Stop
from e2exact.builders.built import Built
from e2exact.cli import sentences
from e2exact.cli.jobs import exit_code
from e2exact.cli.lists import BoardList
from e2exact.cli.output import BAD_INPUT, note
from e2exact.cli.printing import Answer
from e2exact.estimates import FORMAT_VERSION, Estimate
from e2exact.halos import RigidityReport
from e2exact.instances.loading import name_of
from e2exact.listing import Listing
from e2exact.search.count_estimates import CountEstimate
from e2exact.search.counting import Count


def of_result(
    result: Result, region: Region, proof: Path | None, limits: Limits, sources: Sequence[str]
) -> Answer:
    name = name_of(result.problem.board, sources[0] if len(sources) == 1 else None)
    if proof and not result.interrupted:
        try:
            result = e2exact.certify(result, proof, limits=limits.less(result.seconds))
        except InputError as error:
            warn(str(error))
    # The words come after the certificate, which confirms or withdraws an outside solver's bound.
    lines = [*sentences.about_result(result, region, name), *_trouble(result.failure)]
    document = {**result.to_json(), "url": result.url}
    decided = _has_its_proofs([result], proof) and result.decided
    code = exit_code(decided=decided, interrupted=result.interrupted)
    return Answer(document, lines, result.board, code)


def of_report(report: RigidityReport, proof: Path | None, limits: Limits) -> Answer:
    if proof and not report.interrupted:
        report = e2exact.certify(report, proof, limits=limits.less(report.seconds))
    lines = sentences.about_rigidity(report)
    for failure in dict.fromkeys(region.failure for region in report.regions):
        lines += _trouble(failure)
    decided = _has_its_proofs(report.regions, proof) and report.verdict != "open"
    code = exit_code(decided=decided, interrupted=report.interrupted)
    return Answer(report.to_json(), lines, report.board, code)


def of_count(count: Count, region: Region) -> Answer:
    lines = [sentences.about_count(count, region), *_trouble(count.failure)]
    code = exit_code(decided=count.decided, interrupted=count.interrupted)
    return Answer(count.to_json(), lines, None, code)


def of_count_estimate(sampled: CountEstimate, region: Region) -> Answer:
    lines = [*sentences.about_count_estimate(sampled, region), *_trouble(sampled.failure)]
    code = exit_code(decided=sampled.estimated_count is not None, interrupted=sampled.interrupted)
    return Answer(sampled.to_json(), lines, None, code)


def of_listing(listing: Listing, boards: BoardList, answer: Answer) -> Answer:
    """Add the listed boards to `answer`, which is that of the listing's result or count."""
    code = exit_code(decided=listing.complete, interrupted=listing.result.interrupted)
    lines = [*answer.lines, sentences.about_listing(listing)]
    document = {**answer.document, **listing.own_fields()}
    return boards.added_to(
        replace(answer, document=document, lines=lines, code=code or answer.code)
    )


def of_estimate(found: Estimate, problem: Problem, region: Region) -> Answer:
    document = {"format_version": FORMAT_VERSION, "estimate": found.to_json()}
    line = f"Estimate for {region}, {problem.conditions}: {sentences.about_estimate(found)}."
    return Answer({**document, "cells": problem.cells}, [line, *sentences.about_steps(found)])


def of_built(built: Built) -> Answer:
    code = exit_code(interrupted=built.interrupted)
    if built.not_kept and not built.interrupted:
        code = BAD_INPUT
    return Answer(built.to_json(), sentences.about_built(built), built.board, code)


def _trouble(failure: Stop | None) -> list[str]:
    return [f"It stopped because {failure.text}."] if failure else []


def _has_its_proofs(results: Sequence[Result], path: Path | None) -> bool:
    """Return whether every proof that is needed was written, and tell the user of any other."""
    lacking = [result for result in results if path and result.proof is None]
    if any(result.lower_bound for result in lacking):
        note(f"note: {path} was not written, since the proof was not finished")
        return False
    if lacking:
        note(f"note: a bound of 0 needs no proof, so {path} was not written")
    return True
