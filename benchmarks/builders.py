"""The builders, on the official set with the centre clue unless said.

    python benchmarks/builders.py [SECTION...]

The sections mosaic_rc2, band_chain and backtracker take five runs of 45 s each. The studies use
node limits and no finish, so their scores do not depend on the machine.

The beam's sections, from centre_short to last_rows, keep their runs as stored.py describes.
"""

import json
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from statistics import mean, median

import numpy as np
from common import data_file, header, isolated, row, run_sections
from stored import SCALE, once, stored_runs

from e2exact import Region, band, generate, load_board
from e2exact.board.problem import Problem
from e2exact.board.runtime.limits import Limits
from e2exact.builders.builder import Attempt
from e2exact.builders.commands import backtrack, chain, mosaic
from e2exact.builders.job import starting_board
from e2exact.builders.mosaic import rc2_engine
from e2exact.builders.orders import ORDERS, cut_into_blocks
from e2exact.builders.strategies import ENGINES
from e2exact.instances import viewer_link
from e2exact.mitm.beam.search import Beam, compile_kernels
from e2exact.mitm.beam.tables import BeamConfiguration

SEEDS = range(1, 6)
SECONDS, THREADS, MEMORY_MB = 45, 2, 2048
STUDY_NODES = {"search": 10_000_000, "rc2": 12_000_000}
LONG_SECONDS, PLANTED_SECONDS, PROOF_SECONDS, WIDE = 600, 10, 20, 1_000_000
META_SECONDS = 10


def spread(scores):
    return f"{median(scores):g} ({min(scores)} to {max(scores)})"


def timed_run(builder, seed):
    return builder("official", limits=Limits(time_limit=SECONDS, threads=THREADS, seed=seed))


def full_runs(name, builder, published):
    runs, peaks = zip(*(isolated(timed_run, builder, seed) for seed in SEEDS), strict=True)
    scores = [run.score for run in runs]
    swept = sum(run.statistics["sweep_gain"] for run in runs)
    gained = sum(run.score - run.score_before for run in runs)
    header(
        "Builder",
        "Published",
        "Before the finish",
        "After",
        "Gain of all five: beams + prover",
        "Peak MB",
    )
    row(
        name,
        published,
        spread([run.score_before for run in runs]),
        spread(scores),
        f"{swept} + {gained - swept}",
        max(peaks),
    )
    return runs


def beam_run(clues, seconds, seed, memory_mb=MEMORY_MB, side=None):
    puzzle = generate(side, side, seed=seed).puzzle if side else "official"
    limits = Limits(time_limit=seconds * SCALE, threads=THREADS, seed=seed, memory_mb=memory_mb)
    built = mosaic(puzzle, clues=clues, limits=limits)
    return {
        "score": built.score,
        "max_score": built.board.max_score,
        "seconds": built.seconds,
        "url": viewer_link(built.board),
        "statistics": built.statistics,
    }


def score_row(clues, seconds, count):
    runs = [once(beam_run, clues=clues, seconds=seconds, seed=seed) for seed in SEEDS[:count]]
    scores, peak = [run["score"] for run in runs], max(run["peak_mb"] for run in runs)
    header("Clues", "Seconds", "Scores", "Median", "Peak MB")
    row(clues, seconds, json.dumps(scores), f"{median(scores):g}", peak)


def centre_short():
    score_row("centre", SECONDS, 5)


def five_short():
    score_row("all", SECONDS, 5)


def centre_long():
    score_row("centre", LONG_SECONDS, 3)


def five_long():
    score_row("all", LONG_SECONDS, 2)


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def one_beam(threads, width):
    """One beam of a constant width on the official set."""
    start = starting_board("official", "centre")
    problem = Problem.refill(start, range(256))
    order = [problem.cells.index(cell) for (cell,) in cut_into_blocks(start, (1, 1), "corner")]
    compile_kernels()
    beam, widths, before = Beam(problem, BeamConfiguration(order), 1), [], peak_bytes()
    started = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        while not beam.finished:
            beam.advance(min(int(width * SCALE), 4 * beam.width), pool.map if threads > 1 else map)
            widths.append(beam.width)
    seconds = time.perf_counter() - started
    return {
        "seconds": seconds,
        "ns": 1e9 * seconds / sum(widths),
        "bytes": (peak_bytes() - before) / max(widths),
        "score": problem.apply(next(beam.fillings())).score,
    }


def two_threads():
    one, two = (once(one_beam, threads=threads, width=WIDE) for threads in (1, 2))
    assert one["score"] == two["score"]
    header("Width", "ns a state and cell, one thread", "Two", "Ratio")
    row(WIDE, one["ns"], two["ns"], one["seconds"] / two["seconds"])


def memory():
    state, cap = once(one_beam, threads=2, width=WIDE)["bytes"], 400
    peak = once(beam_run, clues="centre", seconds=20, seed=1, memory_mb=cap)["peak_mb"]
    header("Memory", "Measured")
    row("Bytes a state", state)
    row(f"Peak MB with `--memory {cap}`", peak)


def planted():
    header("Planted puzzle", "Seconds", "Scores", "Median", "Of")
    for side in (12, 24):
        case = {"clues": "keep", "seconds": PLANTED_SECONDS, "side": side}
        runs = [once(beam_run, **case, seed=seed) for seed in SEEDS]
        scores = [run["score"] for run in runs]
        row(
            f"{side}×{side}",
            PLANTED_SECONDS,
            json.dumps(scores),
            median(scores),
            runs[0]["max_score"],
        )


def meta_run(side, seed):
    limits = Limits(time_limit=META_SECONDS * SCALE, threads=THREADS, seed=seed)
    built = mosaic(data_file(f"meta-{side}x{side}"), limits=limits)
    return {"score": built.score, "max_score": built.board.max_score}


def meta():
    """Brendan Owen's four puzzles of the META 2010 contest."""
    header("META 2010", "Seconds", "Scores", "Of")
    for side in (10, 12, 14, 16):
        runs = [once(meta_run, side=side, seed=seed) for seed in SEEDS[:3]]
        scores = [run["score"] for run in runs]
        row(f"{side}×{side}", META_SECONDS, json.dumps(scores), runs[0]["max_score"])


def official_runs(clues):
    runs = [run for run in stored_runs() if run["kind"] == "beam_run"]
    return [r for r in runs if r["case"]["clues"] == clues and "memory_mb" not in r["case"]]


def prove_last_rows(url, clues, rows):
    """The band is at the side where the scan ended, which has most breaks."""
    board = load_board(url)
    sides = {side: Region(**{side: rows}) for side in ("bottom", "top", "left", "right")}
    side = max(sides, key=lambda side: board.breaks_touching(sides[side].select(board.puzzle)))
    limits = Limits(time_limit=PROOF_SECONDS * SCALE, threads=THREADS)
    result = band(board, sides[side], clues=clues, limits=limits)
    fields = "status", "breaks_before", "breaks", "lower_bound", "score", "seconds"
    return {"side": side, **{name: getattr(result, name) for name in fields}}


def last_rows():
    """What the prover says of the best stored board of each kind."""
    header("Clues", "Board", "Band", "Breaks there", "After", "At least", "Status", "Seconds")
    for clues in ("centre", "all"):
        if best := max(official_runs(clues), key=lambda run: run["score"], default=None):
            for rows in (2, 3, 4):
                found = once(prove_last_rows, url=best["url"], clues=clues, rows=rows)
                link = f"[{best['score']}]({best['url']})" if rows == 2 else ""
                names = "breaks_before", "breaks", "lower_bound", "status", "seconds"
                row(clues, link, f"`--{found['side']} {rows}`", *map(found.get, names))


def mosaic_rc2():
    full_runs("`mosaic --engine rc2`", partial(mosaic, engine="rc2"), 448)


def band_chain():
    full_runs("`chain`", chain, "444 to 447")


def backtracker():
    runs = full_runs("`backtrack`", backtrack, "454; 462 polished")
    rate = median(r.statistics["nodes"] / r.statistics["building_seconds"] / THREADS for r in runs)
    header("Backtracker", "Million nodes a second per core")
    row("median of those runs", rate / 1e6)


def rc2_block():
    """Each 4×4 block of the empty board, from the full pool, with the model's building."""
    start, seconds = starting_board("official", "centre"), []
    for seed, block in enumerate(cut_into_blocks(start, (4, 4), "rows")):
        started = time.perf_counter()
        attempt = Attempt(rng=np.random.default_rng(seed))
        next(rc2_engine.fillings(Problem.refill(start, block), attempt))
        seconds.append(time.perf_counter() - started)
    header("RC2", "Median s", "Slowest s")
    row("a 4×4 block from the full pool", median(seconds), max(seconds))


def study_run(engine, settings, seed):
    limits = Limits(node_limit=STUDY_NODES[engine], threads=1, seed=seed)
    built = mosaic("official", engine=engine, finish=False, limits=limits, **dict(settings))
    return built.score, built.seconds


@cache
def study_runs(engine, settings):
    with ProcessPoolExecutor(THREADS) as pool:
        return list(pool.map(partial(study_run, engine, settings), SEEDS))


def study(setting, values_by_engine):
    """Vary one setting of `mosaic`, and leave the others at their defaults."""
    header("Engine", f"`--{setting}`", "Median (range)", "Mean", "Seconds a run")
    for engine, values in values_by_engine.items():
        for value in values:
            default = value in (ENGINES[engine], "corner", 0)
            runs = study_runs(engine, () if default else ((setting, value),))
            scores, seconds = zip(*runs, strict=True)
            text = "x".join(map(str, value)) if setting == "block" else str(value)
            label = f"{text} (default)" if default else text
            row(engine, label, spread(scores), f"{mean(scores):.1f}", median(seconds))


def reservation():
    study("reserve", dict.fromkeys(STUDY_NODES, (0, 4, 8, 12, 16)))


def block_shapes():
    small = [(2, 2), (2, 4), (3, 3), (4, 4)]
    study("block", {"search": [(1, 1), (1, 2), (2, 1), *small], "rc2": small[1:]})


def block_orders():
    study("order", dict.fromkeys(STUDY_NODES, tuple(ORDERS)))


if __name__ == "__main__":
    run_sections(
        centre_short,
        five_short,
        centre_long,
        five_long,
        two_threads,
        memory,
        planted,
        meta,
        last_rows,
        mosaic_rc2,
        rc2_block,
        band_chain,
        backtracker,
        reservation,
        block_shapes,
        block_orders,
    )
