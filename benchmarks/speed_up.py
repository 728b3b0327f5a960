"""The search beside another commit's, on two cores. The two take turns, case by case.

    E2EXACT_OTHER=PYTHON python benchmarks/speed_up.py [SECTION...]

PYTHON is the interpreter of an install of the other commit. `hard` takes a quarter of an hour.
"""

import functools
import json
import os
import random
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from common import answers, data_file, header, met, row, run_sections

import e2exact as e2
from e2exact import Limits, Region

HARD = {
    "blackwood-468, top 4": ("blackwood-468", "band", {"top": 4}),
    "verhaard-467, top 4": ("verhaard-467", "band", {"top": 4}),
    "riotte-464, top 4": ("riotte-464", "band", {"top": 4}),
    "mcgavin-469, joint radius 2, frame kept": (
        "mcgavin-469",
        "rigidity",
        {"radius": 2, "keep_frame": True},
    ),
    "blackwood-470, top 5": ("blackwood-470", "band", {"top": 5}),
}
PERFECT = {"radius": 4, "metric": "chebyshev", "perfect": True}
NO_BREAKS = {
    "clue1, counted": ("clue1", "count", {}),
    "riotte-464, perfect, Chebyshev 4": ("riotte-464", "rigidity", PERFECT),
}
WARM_UP = [
    HARD["verhaard-467, top 4"],
    ("cas-437", "band", {"rows": (5, 9)}),
    NO_BREAKS["clue1, counted"],
]


def disguised(board):
    """Mirrored left to right, with its colours and its pieces numbered anew."""
    puzzle, rng = board.puzzle, random.Random(1)
    colours = sorted({colour for piece in puzzle.pieces for colour in piece} - {0})
    paint = {0: 0} | dict(zip(colours, rng.sample(colours, len(colours)), strict=True))
    numbers, pieces = rng.sample(range(puzzle.size), puzzle.size), [None] * puzzle.size
    for number, (north, east, south, west) in zip(numbers, puzzle.pieces, strict=True):
        pieces[number] = tuple(paint[colour] for colour in (north, west, south, east))
    cells = [cell + puzzle.width - 1 - 2 * (cell % puzzle.width) for cell in range(puzzle.size)]
    old = [board.placements[cell] for cell in cells]
    placements = [p if p < 0 else 4 * numbers[p // 4] + -p % 4 for p in old]
    return e2.Board(e2.Puzzle(puzzle.width, puzzle.height, pieces), placements)


def run_case(name, command, options, disguise=False, **limits):
    """The answer, the seconds and the nodes."""
    board = e2.load_board(name if name == "cas-437" else data_file(name))
    board, shared = (
        disguised(board) if disguise else board,
        {"clues": "none", "limits": Limits(**limits)},
    )
    if command == "count":
        found = e2.count(board, **shared)
        return found.count, found.seconds, found.statistics["nodes"]
    if command == "band":
        parts = [e2.band(board, Region(**options), **shared).to_json()]
    else:
        parts = e2.rigidity(board, **options, **shared).to_json()["regions"]
    answer = ", ".join(f"{part['status']} {part['lower_bound']}" for part in parts)
    nodes = sum(part["statistics"].get("nodes", 0) for part in parts)
    return answer, sum(part["seconds"] for part in parts), nodes


def serve():
    for line in sys.stdin:
        case, options = json.loads(line)
        print(json.dumps(run_case(*case, **options)), flush=True)


@functools.cache
def install(python, _copy=0):
    """A function that runs a case in a process of that interpreter, with its kernels loaded."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([python, __file__, "--serve"], **pipes)

    def run(case, threads=2, **options):
        print(json.dumps([case, {"threads": threads, **options}]), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    for case in WARM_UP:
        run(case, time_limit=1.5)
    return run


def compare(cases, repeats=1, disguises=(False, True)):
    """Print a row for each case, and return the speed-ups. Of repeats, the median counts."""
    header("Case", "Other, s", "Here, s", "Speed-up", "Other, nodes", "Here, nodes")
    installs, ratios = (install(os.environ["E2EXACT_OTHER"]), install(sys.executable)), []
    for label, case in cases.items():
        for disguise in disguises:
            runs = [
                [run(case, disguise=disguise, seed=seed) for run in installs]
                for seed in range(repeats)
            ]
            assert len({outcome[0] for pair in runs for outcome in pair}) == 1, runs
            there, here = (
                sorted(side, key=lambda run: run[1])[repeats // 2]
                for side in zip(*runs, strict=True)
            )
            ratios.append(there[1] / here[1])
            row(
                label + ", disguised" * disguise,
                there[1],
                here[1],
                ratios[-1],
                float(there[2]),
                float(here[2]),
            )
    return ratios


def hard():
    ratios = compare(HARD)
    mean = statistics.geometric_mean(ratios)
    verdict = met(mean >= 3 and min(ratios) >= 1)
    print(f"\nGeometric mean {mean:.2f}. Three, and none slower: {verdict}")


def no_breaks():
    print(f"\nTwice as fast: {met(min(compare(NO_BREAKS)) >= 2)}")


def short():
    """The proofs that took under a second."""
    known = answers()
    cases = {
        f"{band['board']}, {band['side']} {band['rows']}": (
            band["board"],
            "band",
            {band["side"]: band["rows"]},
        )
        for band in known["bands"]
    }
    for name in {entry["board"] for entry in known["perfect_refill"]} - {"riotte-464"}:
        cases[f"{name}, perfect, Chebyshev 4"] = name, "rigidity", PERFECT
    for label, options in [("", {}), (", frame kept", {"keep_frame": True})]:
        cases[f"mcgavin-469, radius 1{label}"] = "mcgavin-469", "rigidity", {"radius": 1, **options}
    for name in ("owen-set1-5x5", "owen-set1-6x6"):
        cases[f"{name}, counted"] = name, "count", {}
    ratios = compare(dict(sorted(cases.items())), repeats=5, disguises=(False,))
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {mean:.2f}. None slower: {met(min(ratios) >= 1)}")


def two_cores():
    """Two processes show what the machine allows. The seed fixes the work."""
    header(
        "Case",
        "One thread, s",
        "Two threads, s",
        "Speed-up",
        "Two processes at once, s",
        "Their speed-up",
    )
    first, second = install(sys.executable), install(sys.executable, 1)
    label, case = next(iter(HARD.items()))
    runs = []
    for _ in range(3):
        with ThreadPoolExecutor(2) as pool:
            both = list(pool.map(lambda run: run(case, threads=1)[1], (first, second)))
        runs.append((first(case, threads=1)[1], first(case)[1], statistics.fmean(both)))
    one, two, both = map(statistics.median, zip(*runs, strict=True))
    row(label, one, two, one / two, both, 2 * one / both)


def five_rows():
    """Estimates with three seeds. `hard` has the true cost of the 470's."""
    header("Top five rows", "Estimated nodes", "Estimated, s")
    for name in ("blackwood-470", "mcgavin-469"):
        problem = e2.band_problem(data_file(name), Region(top=5), clues="none")
        found = [e2.estimate(problem, limits=Limits(threads=2, seed=seed)) for seed in range(3)]
        row(
            name,
            *(
                ", ".join(f"{getattr(one, key):.3g}" for one in found)
                for key in ("nodes", "seconds")
            ),
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        serve()
    else:
        run_sections(short, no_breaks, hard, two_cores, five_rows)
