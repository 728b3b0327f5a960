"""What to try next, for an answer that leaves its question open."""

import shlex
from typing import TYPE_CHECKING

from e2exact.cli.options import LimitOptions, MethodOptions

if TYPE_CHECKING:
    from e2exact.builders.built import Built
    from e2exact.exporting import Encoded
    from e2exact.search.count_estimates import CountEstimate

ESTIMATE = "add --estimate to see how long the proof should take"
SAMPLE = "use --estimate to sample the count"
OTHER_SOLVER = "check the command of --solver, or leave it out to use a built-in solver"
SMALLER_REGION = "name a smaller region"
SMALLER_HALO = "ask about fewer cells, with a smaller --radius or with --per-component"
SMALLER_BLOCK = "ask about a small part, such as --block 0,0,2,2"


def next_steps(*steps: str) -> list[str]:
    if len(steps) == 1:
        return [f"Next, {steps[0]}."]
    return ["Next, you can:", *(f"  - {step}" for step in steps)]


def more_time(limits: LimitOptions) -> str:
    if limits.node_limit is not None:
        return "raise --node-limit"
    if limits.time_limit is not None:
        return "raise --time-limit"
    return "give it more time"


def go_on(limits: LimitOptions, method: MethodOptions) -> str:
    """Say how to give a stopped search more time, and how not to lose what it has done."""
    if method.checkpoint:
        return f"run it again with --checkpoint {method.checkpoint}, to resume where it stopped"
    if method.method in ("auto", "search"):
        return f"{more_time(limits)}, and add --checkpoint FILE so that a later run can resume"
    return more_time(limits)


def after_sampling(sampled: "CountEstimate", limits: LimitOptions) -> list[str]:
    if sampled.easy_to_count:
        return next_steps("leave out --estimate: this problem is easy to count exactly")
    if sampled.estimated_count is None:
        return next_steps(more_time(limits), SMALLER_BLOCK)
    return []


def after_building(built: "Built", limits: LimitOptions) -> list[str]:
    if built.result.decided or not built.board.breaks:
        return []
    longer = "--time-limit" if limits.node_limit is None else "--node-limit"
    return [f"A higher score may exist. Next, try a larger {longer}, or another --seed."]


def after_encoding(encoded: "Encoded") -> list[str]:
    # decode does not read what an exact cover solver prints.
    if encoded.file is None or encoded.kind == "dlx":
        return []
    solvers = {"cnf": "a SAT solver", "icnf": "an incremental SAT solver"}
    solver = solvers.get(encoded.kind, "a MaxSAT solver" if encoded.encoding else "a MIP solver")
    decode = f"e2exact decode {shlex.quote(encoded.file)} OUTPUT"
    if encoded.map:
        decode += f" --map {shlex.quote(encoded.map)}"
    return [f"Next, run {solver} on it, and check its output with: {decode}"]
