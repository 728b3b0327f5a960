"""Proofs of minutes and more. Run: python benchmarks/long_runs.py [SECTION...]"""

import tempfile
from dataclasses import replace
from pathlib import Path

from common import data_file, header, met, row, run_sections
from proofs import COLUMNS, band_problem, report

import e2exact
from e2exact import Limits, Method

RECORDS = "blackwood-470", "mcgavin-469", "blackwood-468", "verhaard-467", "riotte-464"


def four_rows():
    header(*COLUMNS)
    for name in RECORDS:
        problem = band_problem(name, top=4)
        report(
            f"{name}, top 4", problem, "180 s", lambda r, _: r.decided, threads=2, time_limit=180
        )


def five_rows():
    """Ten minutes each, with a checkpoint; then the estimate for whatever is left."""
    header(
        "Board",
        "Breaks",
        "Seconds",
        "Nodes",
        "Largest unit",
        "Checkpointing",
        "Last budget, estimated",
    )
    for name in RECORDS[:2]:
        problem = band_problem(name, top=5)
        with tempfile.TemporaryDirectory() as folder:
            method = Method(checkpoint=Path(folder) / "run.ck")
            result = e2exact.solve_problem(
                problem, method=method, limits=Limits(threads=2, time_limit=600)
            )
        work, rest = result.statistics, ""
        if not result.decided:
            found = e2exact.estimate(problem, limits=Limits(threads=2))
            rest = f"{found.nodes:.1e} nodes, {found.seconds / 60:.0f} min"
        row(
            name,
            f"{result.lower_bound} to {result.breaks}",
            result.seconds,
            float(work["nodes"]),
            f"{work['largest_unit'] / work['nodes']:.3%}",
            f"{work['checkpoint_seconds'] / result.seconds:.2%}",
            rest,
        )


def overheads():
    """The seed fixes the plans, so each run does the same work."""
    problem, limits = band_problem("blackwood-468", top=4), Limits(threads=2)
    e2exact.solve_problem(problem, limits=replace(limits, time_limit=3))
    header("blackwood-468, top 4", "Seconds", "Nodes", "Speed", "Target", "")
    threads = e2exact.solve_problem(problem, limits=limits)
    row("Two threads", threads.seconds, float(threads.statistics["nodes"]), "100%", "", "")
    with tempfile.TemporaryDirectory() as folder:
        for label, method in [
            ("With a checkpoint", Method(checkpoint=Path(folder) / "run.ck")),
            ("Two local Dask workers", Method(scheduler="local")),
        ]:
            result = e2exact.solve_problem(problem, method=method, limits=limits)
            speed, saving = (
                threads.seconds / result.seconds,
                result.statistics.get("checkpoint_seconds"),
            )
            verdict = "85%", met(speed >= 0.85)
            if saving:
                verdict = (
                    f"under 2% spent saving: {saving / result.seconds:.2%}",
                    met(saving < 0.02 * result.seconds),
                )
            row(label, result.seconds, float(result.statistics["nodes"]), f"{speed:.0%}", *verdict)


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
    """Hours."""
    header("owen-set1-8x8", "Answer", "Seconds", "Nodes")
    found = e2exact.count(data_file("owen-set1-8x8"))
    row("count", found.count, found.seconds, float(found.statistics["nodes"]))


if __name__ == "__main__":
    run_sections(four_rows, overheads, five_rows, eight_by_eight, eight_by_eight_count)
