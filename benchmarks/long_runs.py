"""Checkpoints, clusters and long searches. Run: python benchmarks/long_runs.py [SECTION...]"""

import tempfile
from dataclasses import replace
from pathlib import Path

from common import data_file, header, row, run_sections
from proofs import band_problem

import e2exact
from e2exact import Limits, Method


def overheads():
    """The seed fixes the plans, so each run does the same work."""
    problem, limits = band_problem("blackwood-468", top=4), Limits(threads=2)
    e2exact.solve_problem(problem, limits=replace(limits, time_limit=3))
    header("blackwood-468, top 4", "Seconds", "Nodes", "Speed", "Time spent saving")
    threads = e2exact.solve_problem(problem, limits=limits)
    row("Two threads", threads.seconds, float(threads.statistics["nodes"]), "100%", "")
    with tempfile.TemporaryDirectory() as folder:
        for label, method in [
            ("With a checkpoint", Method(checkpoint=Path(folder) / "run.ck")),
            ("Two local Dask workers", Method(scheduler="local")),
        ]:
            result = e2exact.solve_problem(problem, method=method, limits=limits)
            speed = threads.seconds / result.seconds
            saving = result.statistics.get("checkpoint_seconds", 0) / result.seconds
            nodes = float(result.statistics["nodes"])
            row(label, result.seconds, nodes, f"{speed:.0%}", f"{saving:.2%}")


def eight_by_eight():
    source = data_file("owen-set1-8x8")
    header("owen-set1-8x8", "Answer", "Seconds", "Nodes")
    result = e2exact.solve(source, limits=Limits(time_limit=3600))
    row(
        "solve",
        f"{result.status}, score {result.score}",
        result.seconds,
        float(result.statistics["nodes"]),
    )


def eight_by_eight_count():
    """This takes hours."""
    header("owen-set1-8x8", "Answer", "Seconds", "Nodes")
    found = e2exact.count(data_file("owen-set1-8x8"))
    row("count", found.count, found.seconds, float(found.statistics["nodes"]))


if __name__ == "__main__":
    run_sections(overheads, eight_by_eight, eight_by_eight_count)
