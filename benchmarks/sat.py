"""The encodings and the solver-based methods. Run: python benchmarks/sat.py [SECTION...]"""

import math
import random
import statistics
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import networkx as nx
from common import data_file, header, isolated, row, run_sections

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.run import Method
from e2exact.board.runtime.limits import Limits
from e2exact.checking.certificate import certify
from e2exact.checking.verification import verify
from e2exact.encodings.cnf import ENCODINGS, Encoding
from e2exact.exporting import encode
from e2exact.instances import generate, load_board, load_puzzle
from e2exact.methods import solve_problem

# Variables, and clauses when compact, with forbidden colours, with one-to-one, and with both.
PUBLISHED_SIZES = {
    "em_7_3_6": (1473, 11563, 19063, 22887, 30387),
    "em_7_4_8": (1617, 14513, 25913, 25837, 37237),
    "em_8_4_5": (2420, 22340, 33572, 51668, 62900),
}
# Heule's own encoder with CaDiCaL 3.0.1. The 25 is a time-out.
REFERENCE_SECONDS = {
    "em_7_3_6": 2.0,
    "em_7_4_8": 0.2,
    "em_7_4_9": 0.2,
    "em_8_4_5": 5.7,
    "em_9_3_5": 25.0,
    "em_11_3_4": 12.9,
    "em_12_2_4": 1.4,
}
SHUFFLED_SECONDS = 5
PROOF_SECONDS = 600
LADDER_SIZES = range(6, 15)
LADDER_SECONDS = 8
LADDER_METHODS = {name: Method("sat", encoding=name) for name in ENCODINGS} | {"search": "search"}
PLOT = Path(__file__).resolve().parents[1] / "docs" / "scaling.svg"


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def seconds_to_solve(puzzle, method, limit, seed=0):
    """Seconds to a perfect board on one thread, building the model included; inf at the limit."""
    problem = Problem.refill(Board.empty(puzzle), range(puzzle.size), 0)
    limits = Limits(time_limit=limit, threads=1, seed=seed)
    result = solve_problem(problem, method=method, limits=limits)
    assert result.status != "infeasible"
    return result.seconds if result.board else math.inf


def median(measure, seeds):
    """Stops as soon as time-outs are the majority."""
    times = []
    for seed in range(seeds):
        times.append(measure(seed))
        if 2 * times.count(math.inf) > seeds:
            return math.inf
    return statistics.median(times)


def shown(seconds, limit):
    return f"over {limit:g}" if seconds == math.inf else seconds


def mcgavin():
    return pin_clues(load_board(data_file("mcgavin-469")), "none")


def top_rows(rows):
    board = mcgavin()
    return Problem.refill(board, Region(top=rows).select(board.puzzle))


def write_official(encoding, dry_run=False):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "official.cnf")
        return timed(encode, "official", path, encoding=encoding, dry_run=dry_run, force=True)


def writing():
    header("Official set", "Variables", "Clauses", "File, MB", "Seconds", "Memory, MB")
    for label, encoding, dry_run in [
        ("seam", "seam", False),
        ("heule", "heule", False),
        ("direct, size only", "direct", True),
        ("direct", "direct", False),
    ]:
        (size, seconds), peak = isolated(write_official, encoding, dry_run)
        counts = (f"{n:,}" for n in (size.variables, size.clauses, size.bytes // 10**6))
        row(label, *counts, seconds, peak)


def heule_sizes():
    header("Ours (published)", "Variables", "Compact", "+ forbidden", "+ one-to-one", "Both")
    families = [(False, False), (True, False), (False, True), (True, True)]
    for name, published in PUBLISHED_SIZES.items():
        sizes = [
            encode(data_file(f"heule-{name}"), encoding=Encoding("heule", None, *on), dry_run=True)
            for on in families
        ]
        ours = [sizes[0].variables, *(size.clauses for size in sizes)]
        row(name, *(f"{a:,} ({b:,})" for a, b in zip(ours, published, strict=True)))


def heule_times():
    """The files list the pieces in the order of a solution, which a solver's first guess follows.

    The reference times have the same help. The last column shows one run without it.
    """
    header("Median of five seeds", "Reference, s", "seam, s", "heule, s", "seam, shuffled")
    for name, reference in REFERENCE_SECONDS.items():
        puzzle, cells = load_puzzle(data_file(f"heule-{name}")), []
        limit = max(reference, 2)
        for encoding in ("seam", "heule"):
            solve = partial(seconds_to_solve, puzzle, Method("sat", encoding=encoding), limit)
            seconds = median(solve, 5)
            cells.append(shown(seconds, limit))
        mixed = replace(puzzle, pieces=random.Random(0).sample(puzzle.pieces, puzzle.size))
        shuffled = seconds_to_solve(mixed, "sat", SHUFFLED_SECONDS)
        row(
            name,
            "over 25" if reference == 25 else reference,
            *cells,
            shown(shuffled, SHUFFLED_SECONDS),
        )


def report_proof(case, problem, method):
    result = solve_problem(problem, method=method, time_limit=PROOF_SECONDS)
    row(case, f"{result.status}, {result.breaks}", result.seconds)
    return result


def three_rows():
    header("McGavin 469, top 3 rows", "Answer", "Seconds")
    for method in ("maxsat", "cpsat", "mip"):
        result = report_proof(method, top_rows(3), method)
    with tempfile.TemporaryDirectory() as folder:
        found, seconds = timed(lambda: verify(certify(result, Path(folder, "proof.drat"))))
    assert found.witness == "certificate"
    row("certificate, written and checked", f"valid: {found.valid}", seconds)


def four_rows():
    header("McGavin 469, top 4 rows", "Answer", "Seconds")
    report_proof("sat", top_rows(4), "sat")


def mip_halos():
    header("McGavin 469, by mip", "Answer", "Seconds")
    board, grid = mcgavin(), nx.grid_2d_graph(16, 16)
    defects = {place for place in grid if board.broken[16 * place[0] + place[1]].any()}
    halos = {"radius 0": defects}
    for number, component in enumerate(nx.connected_components(grid.subgraph(defects)), 1):
        halos[f"radius 1, component {number}"] = component | nx.node_boundary(grid, component)
    for name, places in halos.items():
        problem = Problem.refill(board, [16 * r + c for r, c in places])
        report_proof(f"{name}, {len(places)} cells", problem, "mip")


def ladder():
    """Planted puzzles in the official palette: 17 colours, and 5 more along the frame."""

    def climb(method, size):
        def measure(seed):
            puzzle = generate(size, size, colours=17, frame_colours=5, seed=seed).puzzle
            return seconds_to_solve(puzzle, method, LADDER_SECONDS)

        return median(measure, 3)

    header("Seconds, median of three puzzles", *LADDER_METHODS)
    times = {name: {} for name in LADDER_METHODS}
    for size in LADDER_SIZES:
        for name, method in LADDER_METHODS.items():
            if list(times[name].values()).count(math.inf) < 2:
                times[name][size] = climb(method, size)
        cells = (shown(series.get(size, "skipped"), LADDER_SECONDS) for series in times.values())
        row(f"{size}×{size}", *cells)
    plot(times)


def plot(times):
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "e2exact"})
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for number, (name, series) in enumerate(times.items()):
        solved = {size: seconds for size, seconds in series.items() if seconds < math.inf}
        (line,) = axes.plot(list(solved), list(solved.values()), "o-", label=name)
        # Side by side, so that no method's time-out hides another's.
        missed = [size + 0.12 * (number - 1.5) for size in series if size not in solved]
        axes.plot(missed, [LADDER_SECONDS] * len(missed), "^", color=line.get_color())
    axes.axhline(LADDER_SECONDS, color="grey", linestyle=":", label="▲ timed out; two end a line")
    axes.set(yscale="log", xlabel="planted puzzle, 17 + 5 colours", ylabel="seconds, one thread")
    axes.set_xticks(LADDER_SIZES, [f"{size}×{size}" for size in LADDER_SIZES])
    axes.legend(loc="lower right")
    figure.savefig(PLOT, metadata={"Date": None})


if __name__ == "__main__":
    run_sections(writing, heule_sizes, heule_times, three_rows, four_rows, mip_halos, ladder)
