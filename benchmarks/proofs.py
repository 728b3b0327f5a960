"""Bands and halos by the search and by mitm. Run: python benchmarks/proofs.py [SECTION...]"""

import statistics
import subprocess
import sys
import time

from common import answers, data_file, header, isolated, met, row, run_sections

import e2exact
from e2exact import Limits, Region
from e2exact.board.clues import pin_clues
from e2exact.board.runtime.limits import Clock
from e2exact.methods import run_method
from e2exact.scope import Scope
from e2exact.search.tuning import SearchTuning

COLUMNS = "Case", "Answer", "Seconds", "Nodes", "M nodes/s", "Peak MB", "Target", ""
BAND_SECONDS = {
    ("mcgavin-469", 3): 0.02,
    ("mcgavin-469", 4): 1,
    ("palimpsest-463", 4): 3,
    ("prior-460", 3): 7,
}
HALOS = [
    ("Radius 1, frame kept", {"radii": (1, 1), "keep_frame": True}, 1),
    ("Radius 1", {"radii": (1, 1)}, 2),
    (
        "Radius 3 per component, frame kept",
        {"radii": (3, 3), "keep_frame": True, "per_component": True},
        60,
    ),
    (
        "Radius 4, component 0, frame kept",
        {"radii": (4, 4), "keep_frame": True, "component": 0},
        60,
    ),
    ("Radius 2, joint, frame kept", {"radii": (2, 2), "keep_frame": True}, 900),
]


def band_problem(name, **region):
    return e2exact.band_problem(data_file(name), Region(**region), clues="none")


def halo_problems(name, **scope):
    board = pin_clues(e2exact.load_board(data_file(name)), "none")
    return [halo.problem for halo in Scope(**scope).halos(board)]


def solve_warm(problem, method, limits):
    """A short run is repeated, and its median taken."""
    e2exact.band("cas-437", Region(rows=(7, 8)), method=method)
    results = [e2exact.solve_problem(problem, method=method, limits=limits)]
    if results[0].seconds < 1.5:
        results = [e2exact.solve_problem(problem, method=method, limits=limits) for _ in range(5)]
    return sorted(results, key=lambda result: result.seconds)[len(results) // 2]


def report(case, problem, target, holds, method="search", **limits):
    result, peak = isolated(solve_warm, problem, method, Limits(**limits))
    nodes = result.statistics.get("nodes", 0)
    answer = f"{result.breaks} breaks, score {result.score}" if result.board else result.status
    if not result.decided:
        answer = f"{result.lower_bound} to {result.breaks} breaks" if result.board else "unknown"
    verdict = "" if holds is None else met(holds(result, peak))
    row(
        case,
        answer,
        result.seconds,
        float(nodes),
        nodes / result.seconds / 1e6,
        peak,
        target,
        verdict,
    )
    return result


def bands():
    header(*COLUMNS)
    for known in answers()["bands"]:
        name, side, rows = known["board"], known["side"], known["rows"]
        seconds = BAND_SECONDS.get((name, rows))

        def holds(result, peak, known=known, seconds=seconds):
            right = result.decided and result.breaks == known["optimum"]
            return right and peak < 300 and result.seconds <= (seconds or result.seconds)

        target = f"{known['optimum']} breaks" + (f", {seconds} s" if seconds else "")
        report(
            f"{name}, {side} {rows}", band_problem(name, **{side: rows}), target, holds, threads=1
        )
    report(
        "bandsaw-456, bottom 4, 15 s, two cores",
        band_problem("bandsaw-456", bottom=4),
        "14 to 22 breaks",
        lambda result, peak: result.lower_bound >= 14 and result.breaks <= 22 and peak < 300,
        threads=2,
        time_limit=15,
    )


def mitm():
    header(*COLUMNS)
    for known in answers()["bands"]:
        if known["rows"] == 2:

            def holds(result, peak, known=known):
                right = result.decided and result.breaks == known["optimum"]
                return right and result.seconds < 5 and peak < 2048

            problem = band_problem(known["board"], **{known["side"]: 2})
            report(f"{known['board']}, {known['side']} 2", problem, "5 s", holds, "mitm", threads=1)
    report(
        "official, an empty 4×6 block, --memory 600",
        e2exact.band_problem("official", Region(block=(3, 3, 4, 6)), max_breaks=0),
        "Stops within 600 MB",
        lambda result, peak: peak <= 600 and "error" in result.statistics,
        "mitm",
        memory_mb=600,
        time_limit=30,
    )


def bounds():
    """Both methods with and without suffix tables, on one core."""
    header("Method", "Case", "Without tables: s (nodes)", "With tables: s (nodes)")
    e2exact.band("cas-437", Region(rows=(7, 8)), method="mitm")
    e2exact.band("cas-437", Region(rows=(4, 6)))
    for method, name, side, rows in [
        ("search", "mcgavin-469", "top", 4),
        ("search", "prior-460", "bottom", 3),
        ("mitm", "bandsaw-456", "bottom", 2),
    ]:
        problem, cells = band_problem(name, **{side: rows}), []
        for tuning in (SearchTuning(tiers=(), half_keys=0), SearchTuning()):
            result = run_method(problem, method, Clock(Limits(threads=1)), tuning=tuning)
            cells.append(f"{result.seconds:.2g} ({result.statistics['nodes']:.1e})")
        row(method, f"{name}, {side} {rows}", *cells)


def whole_command():
    header("Command", "Seconds", "Target", "")
    for arguments, target in [(["--help"], 0.3), (["band", "cas-437", "--bottom", "4"], 1.5)]:
        times = []
        for _ in range(6):
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "e2exact", *arguments], check=True, capture_output=True
            )
            times.append(time.perf_counter() - started)
        seconds = statistics.median(times[1:])
        row(f"`e2exact {' '.join(arguments)}`", seconds, f"{target} s", met(seconds <= target))


def halos():
    """On mcgavin-469 and two cores; then the estimate of each proof that took over a second."""
    header(*COLUMNS)
    cases = [
        (label, halo_problems("mcgavin-469", **scope), target) for label, scope, target in HALOS
    ]
    for known in answers()["perfect_refill"]:
        problems = halo_problems(known["board"], radii=(4, 4), metric="chebyshev", perfect=True)
        cases.append((f"{known['board']}, perfect, Chebyshev 4", problems, 10))
    slow = []
    for label, problems, target in cases:
        for problem in problems:
            case, seconds = f"{label}, {len(problem.cells)} cells", target / len(problems)

            def holds(result, peak, seconds=seconds):
                return result.decided and result.seconds <= seconds and peak < 500

            result = report(case, problem, f"{seconds:g} s", holds, threads=2, time_limit=900)
            slow += [(case, result)] * (result.seconds > 1)
    header("Case", "Nodes", "Estimated", "Seconds", "Estimated", "Estimating, s", "Factor 5, 10 s")
    for case, result in slow:
        e2exact.estimate(band_problem("cas-437", rows=(7, 8)))
        started = time.perf_counter()
        found = e2exact.estimate(result.problem, limits=Limits(threads=2))
        seconds, nodes = time.perf_counter() - started, float(result.statistics["nodes"])
        near = all(
            1 / 5 <= ratio <= 5 for ratio in (found.nodes / nodes, found.seconds / result.seconds)
        )
        row(
            case,
            nodes,
            found.nodes,
            result.seconds,
            found.seconds,
            seconds,
            met(near and seconds < 10),
        )


def counts():
    header("Puzzle", "Count", "Seconds", "Right, in a minute")
    known = answers()
    cases = [
        (name, data_file(name), None, "keep", number) for name, number in known["counts"].items()
    ]
    for entry in known["block_counts"]:
        region = Region(block=tuple(entry["block"]))
        cases += [
            (f"official, {region}, {c}", "official", region, c, entry[c])
            for c in entry
            if c != "block"
        ]
    for label, source, region, clues, expected in cases:
        if label != "owen-set1-8x8":
            found = e2exact.count(source, region, clues=clues, limits=Limits(time_limit=120))
            row(
                label,
                found.count,
                found.seconds,
                met(found.count == expected and found.seconds < 60),
            )


if __name__ == "__main__":
    run_sections(bands, mitm, bounds, whole_command, halos, counts)
