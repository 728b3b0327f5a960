"""Ranking prefixes, filling empty rows and listing optima.

python benchmarks/endgames.py [SECTION...]
"""

import json
import tempfile
import time
from functools import cache
from pathlib import Path

from common import ROOT, data_file, header, isolated, row, run_sections

import e2exact
from e2exact import Limits, Region
from e2exact.board.board import EMPTY
from e2exact.cli.app import run

PREFIXES = ROOT / "build" / "benchmarks" / "prefixes.txt"
HIDDEN_AT, THREADS = 211, 2


def without(board, cells):
    return board.with_placements(cells, [EMPTY] * len(cells))


@cache
def blanked_469():
    return without(e2exact.load_board(data_file("mcgavin-469")), range(64))


def prefixes():
    """The upper 12 or 13 rows of 300 short runs of `mosaic`, which are made once."""
    if not PREFIXES.exists():
        links = []
        for seed in range(300):
            limits = Limits(node_limit=400_000, threads=1, seed=seed)
            built = e2exact.mosaic(
                "official", clues="centre", order="rows", finish=False, limits=limits
            )
            links.append(
                e2exact.viewer_link(without(built.board, range(16 * (12 + seed % 2), 256)))
            )
        PREFIXES.parent.mkdir(parents=True, exist_ok=True)
        PREFIXES.write_text("\n".join(links) + "\n")
    return PREFIXES.read_text().split()


def hidden_record():
    links = prefixes()
    links.insert(HIDDEN_AT, e2exact.viewer_link(blanked_469()))
    found_at = []

    def watch(progress):
        if progress.score == 469:
            found_at.append(time.perf_counter() - started)

    boards, started = list(map(e2exact.load_board, links)), time.perf_counter()
    limits = Limits(time_limit=60, threads=THREADS, on_progress=watch)
    ranking = e2exact.rank(boards, target=468, limits=limits)
    first, counts = next(iter(ranking)), ranking.verdicts
    header("First", "Score", "Standing", "Reached after, s", "Dropped", "Open")
    source = "the 469" if first.source == f"board {HIDDEN_AT + 1}" else first.source
    facts = source, first.result.score, first.verdict, min(found_at, default="never")
    row(*facts, counts["dropped"], counts["open"])


def rank_file(folder, *flags):
    run(["rank", f"{folder}/pile.txt#1", "--time-limit", "0.1"])
    started = time.process_time()
    run(["rank", f"{folder}/pile.txt", "-o", f"{folder}/ranked.jsonl", *flags])
    return time.process_time() - started


def own_cost():
    """The whole command without searching: reading, storing, a greedy filling and saving."""
    small = [e2exact.viewer_link(e2exact.generate(4, 4, seed=n, damage=2)) for n in range(300)]
    piles = [
        ("The prefixes", prefixes(), 1_000, []),
        *(("4×4 boards", small, count, ["--top", "1"]) for count in (1_000, 100_000)),
    ]
    rows = []
    for name, links, count, flags in piles:
        with tempfile.TemporaryDirectory() as folder:
            text = "".join(f"{links[number % 300]}\n" for number in range(count))
            Path(folder, "pile.txt").write_text(text)
            seconds, peak = isolated(rank_file, folder, "--time-limit", "0", *flags)
            with Path(folder, "ranked.jsonl").open() as lines:
                assert sum(json.loads(line)["score"] > 0 for line in lines) == count
        rows.append((name, count, 1000 * seconds / count, peak))
    header("Pile", "Boards", "CPU ms a board", "Peak MB")
    for cells in rows:
        row(*cells)


def empty_rows():
    e2exact.band(blanked_469())
    limits = (Limits(time_limit=1, threads=THREADS, seed=seed) for seed in range(1, 6))
    results = [e2exact.band(blanked_469(), limits=one) for one in limits]
    header("Scores in 1 s", "Proved optimal")
    scores = [result.score for result in results]
    row(scores, sum(result.decided for result in results))


def optima():
    board = data_file("mcgavin-469")
    list(e2exact.fillings(e2exact.band_problem(board, Region(top=3))))
    header("The 469's top four rows", "Fillings", "Complete", "Seconds")
    for name, budget in (("Optimal", None), ("Within 9 breaks", 9)):
        problem = e2exact.band_problem(board, Region(top=4), clues="none", max_breaks=budget)
        started, listing = time.perf_counter(), e2exact.fillings(problem)
        row(name, sum(1 for _ in listing), listing.complete, time.perf_counter() - started)


if __name__ == "__main__":
    run_sections(hidden_record, own_cost, empty_rows, optima)
