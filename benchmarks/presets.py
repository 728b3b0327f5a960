"""The score of each preset on the official set.

    python benchmarks/presets.py [ROW...] [--seeds 1-3] [--seconds 45]

A row is a preset's name, or improve for that builder without one. The corpus
and the boards to start from are built here first, under node limits, and stay in the folder
BUILDER_RUNS (default: build/benchmarks).
"""

import argparse
import itertools
import os
from pathlib import Path
from statistics import median

from common import ROOT, header, isolated, row

import e2exact
from e2exact import Limits
from e2exact.cli.options import parse_range

FOLDER = Path(os.environ.get("BUILDER_RUNS", ROOT / "build" / "benchmarks"))
THREADS = 2
# Nodes, and the score to keep. A lower one would keep a thousand near twins of each beam.
CORPUS_RUNS = [(20_000_000, 463)] * 10 + [(3_000_000, 461)] * 20

# Builder, preset, clues, and the score of the board to start from.
ROWS = [
    ("mosaic", "prior", "centre", None),
    ("mosaic", "keyring", "centre", None),
    ("mosaic", "lodestone", "centre", None),
    ("mosaic", "gauntlet", "centre", None),
    ("mosaic", "staged", "all", None),
    ("backtrack", "blackwood", "centre", None),
    ("backtrack", "verhaard", "centre", None),
    ("backtrack", "midden", "centre", None),
    ("backtrack", "cloister", "none", None),
    ("backtrack", "blackwood", "all", None),
    ("backtrack", "pejic", "all", None),
    ("backtrack", "ladder", "all", None),
    ("backtrack", "replay", "all", 460),
    ("improve", None, "all", 457),
    ("improve", "alns", "all", 457),
    ("improve", None, "centre", 461),
    ("improve", "palimpsest", "centre", 461),
]
LEARNERS = "prior", "keyring", "lodestone", "gauntlet", "palimpsest"


def corpus():
    """What `mosaic --keep` leaves of short runs. Their seeds are apart from the table's."""
    path, draft = FOLDER / "corpus.jsonl", FOLDER / "corpus-unfinished.jsonl"
    if not path.exists():
        for seed, (nodes, score) in enumerate(CORPUS_RUNS, 1000):
            limits = Limits(node_limit=nodes, threads=THREADS, seed=seed)
            e2exact.mosaic("official", finish=False, limits=limits, keep=score, keep_in=draft)
        draft.rename(path)
    return path


def start_board(clues, score, seed):
    """The first unfinished beam with just this score. With the centre clue, one of the corpus."""
    path = FOLDER / f"start-{clues}-{score}-{seed}.json"
    if path.exists():
        return path
    if clues == "centre":
        boards = [board for board in e2exact.load_boards(corpus()) if board.score == score]
        e2exact.save_board(boards[seed * 97 % len(boards)], path)
        return path
    nodes = int(2e6 * 3 ** (score - 457))
    for other in itertools.count(2000 * seed):
        limits = Limits(node_limit=nodes, threads=THREADS, seed=other)
        built = e2exact.mosaic("official", clues=clues, finish=False, limits=limits)
        if built.score == score:
            break
    built.save(path)
    return path


def one_run(builder, source, preset, clues, seconds, seed):
    """The scores before and after the finish."""
    built = getattr(e2exact, builder)(
        source,
        preset=preset,
        corpus=corpus() if preset in LEARNERS else None,
        clues=clues,
        limits=Limits(time_limit=seconds, threads=THREADS, seed=seed),
    )
    before = built.statistics.get("repair", {}).get("score", built.score_before)
    return before, e2exact.score(built.board).score


def spread(scores):
    return f"{median(scores):g} ({min(scores)} to {max(scores)})"


def presets(names, seeds, seconds):
    FOLDER.mkdir(parents=True, exist_ok=True)
    corpus()
    header("Command", "Preset", "Clues", "From", "Before the finish", "After")
    for builder, preset, clues, start in ROWS:
        if names and (preset or builder) not in names:
            continue
        runs = []
        for seed in seeds:
            source = start_board(clues, start, seed) if start else "official"
            runs.append(isolated(one_run, builder, source, preset, clues, seconds, seed)[0])
        before, after = zip(*runs, strict=True)
        name = f"`{preset}`" if preset else "none"
        row(f"`{builder}`", name, clues, start or "", spread(before), spread(after))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--seeds", default="1-3")
    parser.add_argument("--seconds", type=float, default=45)
    given = parser.parse_args()
    known = dict.fromkeys(preset or builder for builder, preset, *_ in ROWS)
    if unknown := set(given.rows) - set(known):
        parser.error(f"unknown row {min(unknown)!r}; use {', '.join(known)}")
    first, last = parse_range(given.seeds, "--seeds")
    presets(given.rows, range(first, last + 1), given.seconds)
