"""Proofs and counts by the search and by mitm.

    python benchmarks/proofs.py [SECTION...]

`hard` takes about three minutes on two cores.
"""

import functools
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from common import answers, data_file, header, isolated, row, run_sections

import e2exact
from e2exact import Limits, Region
from e2exact.board.runtime.clock import Clock
from e2exact.methods import run_method
from e2exact.search.tuning import SearchTuning


class Case(NamedTuple):
    board: str
    command: str
    options: dict


class Outcome(NamedTuple):
    answer: str
    seconds: float
    nodes: float


THREADS = 2
PERFECT = {"radius": 4, "metric": "chebyshev", "perfect": True}
HARD = {
    "blackwood-468, top 4": Case("blackwood-468", "band", {"top": 4}),
    "verhaard-467, top 4": Case("verhaard-467", "band", {"top": 4}),
    "riotte-464, top 4": Case("riotte-464", "band", {"top": 4}),
    "mcgavin-469, joint radius 2, frame kept": Case(
        "mcgavin-469", "rigidity", {"radius": 2, "keep_frame": True}
    ),
    "blackwood-470, top 5": Case("blackwood-470", "band", {"top": 5}),
    "riotte-464, perfect, Chebyshev 4": Case("riotte-464", "rigidity", PERFECT),
    "clue1, counted": Case("clue1", "count", {}),
}
WARM_UP = [
    HARD["verhaard-467, top 4"],
    Case("cas-437", "band", {"rows": (5, 9)}),
    HARD["clue1, counted"],
]


def disguised(board):
    """Mirror the board left to right, and number its colours and its pieces anew."""
    puzzle, rng = board.puzzle, random.Random(1)
    colours = sorted({colour for piece in puzzle.pieces for colour in piece} - {0})
    paint = {0: 0} | dict(zip(colours, rng.sample(colours, len(colours)), strict=True))
    numbers, pieces = rng.sample(range(puzzle.size), puzzle.size), [None] * puzzle.size
    for number, (north, east, south, west) in zip(numbers, puzzle.pieces, strict=True):
        pieces[number] = tuple(paint[colour] for colour in (north, west, south, east))
    cells = [cell + puzzle.width - 1 - 2 * (cell % puzzle.width) for cell in range(puzzle.size)]
    old = [board.placements[cell] for cell in cells]
    placements = [p if p < 0 else 4 * numbers[p // 4] + -p % 4 for p in old]
    return e2exact.Board(e2exact.Puzzle(puzzle.width, puzzle.height, pieces), placements)


def run_case(case, disguise=False, threads=THREADS, **limits):
    board = e2exact.load_board(data_file(case.board))
    board = disguised(board) if disguise else board
    command = getattr(e2exact, case.command)
    found = command(board, clues="none", threads=threads, **case.options, **limits)
    if case.command == "count":
        return Outcome(str(found.count), found.seconds, float(found.statistics["nodes"]))
    results = found.regions if case.command == "rigidity" else [found]
    answer = ", ".join(f"{result.status} {result.lower_bound}" for result in results)
    nodes = sum(result.statistics.get("nodes", 0) for result in results)
    return Outcome(answer, found.seconds, float(nodes))


@functools.cache
def warm_up():
    """Load the kernels, once in each process."""
    for case in WARM_UP:
        run_case(case, time_limit=1.5)


def median_run(case):
    """Of five seeds, return the run with the median time."""
    warm_up()
    runs = sorted((run_case(case, seed=seed) for seed in range(5)), key=lambda run: run.seconds)
    assert len({run.answer for run in runs}) == 1, runs
    return runs[2]


def known_bands(method, most_rows):
    """Yield a label and the median run for each band whose optimum is known."""
    for known in answers()["bands"]:
        name, side, rows = known["board"], known["side"], known["rows"]
        if rows <= most_rows:
            run = median_run(Case(name, "band", {side: rows, "method": method}))
            assert run.answer == f"optimal {known['optimum']}", known
            yield f"{name}, {side} {rows}", run


def short():
    """The proofs that take under a second."""
    header("Case", "Answer", "Seconds", "Nodes")
    for label, run in known_bands("search", most_rows=4):
        row(label, *run)
    cases = {
        "mcgavin-469, radius 1": Case("mcgavin-469", "rigidity", {"radius": 1}),
        "mcgavin-469, radius 1, frame kept": Case(
            "mcgavin-469", "rigidity", {"radius": 1, "keep_frame": True}
        ),
    }
    for known in answers()["perfect_refill"]:
        cases[f"{known['board']}, perfect, Chebyshev 4"] = Case(known["board"], "rigidity", PERFECT)
    for name in ("owen-set1-5x5", "owen-set1-6x6"):
        cases[f"{name}, counted"] = Case(name, "count", {})
    for label, case in cases.items():
        if label not in HARD:
            row(label, *median_run(case))


def hard():
    """A disguised board shows that the speed owes nothing to how the original is written."""
    warm_up()
    header("Case", "Answer", "Seconds", "Nodes", "Disguised, seconds", "Disguised, nodes")
    for label, case in HARD.items():
        plain, other = run_case(case), run_case(case, disguise=True)
        assert plain.answer == other.answer, label
        row(label, *plain, other.seconds, other.nodes)


def warm_seconds(case, threads):
    warm_up()
    return run_case(case, threads=threads).seconds


def two_cores():
    """Two processes show what the machine allows. The seed fixes the work."""
    label, case = next(iter(HARD.items()))
    runs = []
    for _ in range(3):
        with ThreadPoolExecutor(2) as pool:
            processes = [pool.submit(isolated, warm_seconds, case, 1) for _ in range(2)]
        at_once = statistics.fmean(process.result()[0] for process in processes)
        runs.append((warm_seconds(case, 1), warm_seconds(case, 2), at_once))
    one, two, both = map(statistics.median, zip(*runs, strict=True))
    header(
        "Case",
        "One thread, s",
        "Two threads, s",
        "Speed-up",
        "Two processes at once, s",
        "Their speed-up",
    )
    row(label, one, two, one / two, both, 2 * one / both)


def band_problem(name, **region):
    return e2exact.band_problem(data_file(name), clues="none", **region)


def five_rows():
    """Estimates with three seeds. `hard` has the true cost of the 470's."""
    header("Top five rows", "Estimated nodes", "Estimated, s")
    for name in ("blackwood-470", "mcgavin-469"):
        problem = band_problem(name, top=5)
        found = [e2exact.estimate(problem, threads=THREADS, seed=seed) for seed in range(3)]
        nodes = ", ".join(f"{estimate.nodes:.3g}" for estimate in found)
        seconds = ", ".join(f"{estimate.seconds:.3g}" for estimate in found)
        row(name, nodes, seconds)


def overfill_mitm(memory_mb):
    problem = e2exact.band_problem("official", block=(3, 3, 4, 6), max_breaks=0)
    return e2exact.solve_problem(problem, method="mitm", memory_mb=memory_mb, time_limit=30).status


def mitm():
    """Bands of two rows, and then a block whose tables cannot fit."""
    header("Case", "Answer", "Seconds", "Nodes")
    for label, run in known_bands("mitm", most_rows=2):
        row(label, *run)
    header("Case", "Answer", "Peak MB")
    row("official, an empty 4×6 block, `--memory 600`", *isolated(overfill_mitm, 600))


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


def counts():
    """Every known count but the 8×8's, which long_runs.py has."""
    header("Puzzle", "Count", "Seconds")

    def check(label, expected, source, **options):
        found = e2exact.count(source, time_limit=120, **options)
        assert found.count == expected, label
        row(label, found.count, found.seconds)

    for name, expected in answers()["counts"].items():
        if name != "owen-set1-8x8":
            check(name, expected, data_file(name))
    for known in answers()["block_counts"]:
        block = tuple(known.pop("block"))
        for clues, expected in known.items():
            label = f"official, block {block}, clues {clues}"
            check(label, expected, "official", block=block, clues=clues)


if __name__ == "__main__":
    run_sections(short, hard, two_cores, five_rows, mitm, bounds, counts)
