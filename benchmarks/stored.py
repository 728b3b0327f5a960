"""Runs that take long are appended to a file, and are never repeated while they are there.

The file is runs.jsonl, in the folder BUILDER_RUNS (default: build/benchmarks). BUILDER_SCALE
multiplies limits and widths, to try a script out.
"""

import os
from functools import partial
from pathlib import Path

from common import ROOT, isolated

from e2exact.running.json_lines import JsonLines

RUNS = Path(os.environ.get("BUILDER_RUNS", ROOT / "build" / "benchmarks")) / "runs.jsonl"
SCALE = float(os.environ.get("BUILDER_SCALE", "1"))


def stored_runs():
    return [run for _, run in JsonLines(RUNS, resume=True).documents() if run["scale"] == SCALE]


def once(function, **case):
    """The stored run of this case, which is first made in a fresh process if there is none."""
    case = {"format_version": 1, "kind": function.__name__, "scale": SCALE, "case": case}
    for run in stored_runs():
        if case.items() <= run.items():
            return run
    outcome, peak = isolated(partial(function, **case["case"]))
    RUNS.parent.mkdir(parents=True, exist_ok=True)
    lines, run = JsonLines(RUNS, resume=True), {**case, **outcome, "peak_mb": peak}
    lines.append(run)
    lines.finish()
    return run
