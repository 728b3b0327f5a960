"""The builders on the official set with the centre clue.

    python benchmarks/builders.py [SECTION...]

The sections mosaic_search, mosaic_rc2, band_chain and backtracker take five runs of 45 s each. The
studies use node limits and no finish, so their scores do not depend on the machine.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from statistics import mean, median

import numpy as np
from common import header, isolated, met, row, run_sections

from e2exact.board.problem import Problem
from e2exact.board.runtime.limits import Limits
from e2exact.builders.builder import Attempt
from e2exact.builders.commands import ENGINES, backtrack, chain, mosaic
from e2exact.builders.job import starting_board
from e2exact.builders.mosaic import rc2_engine
from e2exact.builders.orders import ORDERS, cut_into_blocks

SEEDS = range(1, 6)
SECONDS, THREADS, MEMORY_MB = 45, 2, 2048
STUDY_NODES = {"search": 10_000_000, "rc2": 12_000_000}


def spread(scores):
    return f"{median(scores):g} ({min(scores)} to {max(scores)})"


def timed_run(builder, seed):
    return builder("official", limits=Limits(time_limit=SECONDS, threads=THREADS, seed=seed))


def full_runs(name, builder, published, target):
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
        "Target",
        "",
    )
    row(
        name,
        published,
        spread([run.score_before for run in runs]),
        spread(scores),
        f"{swept} + {gained - swept}",
        max(peaks),
        target,
        met(median(scores) >= target and max(peaks) < MEMORY_MB),
    )
    return runs


def mosaic_search():
    full_runs("`mosaic --engine search`", partial(mosaic, engine="search"), "", 459)


def mosaic_rc2():
    full_runs("`mosaic --engine rc2`", partial(mosaic, engine="rc2"), 448, 450)


def band_chain():
    full_runs("`chain`", chain, "444 to 447", 448)


def backtracker():
    runs = full_runs("`backtrack`", backtrack, "454; 462 polished", 462)
    rate = median(r.statistics["nodes"] / r.statistics["building_seconds"] / THREADS for r in runs)
    header("Backtracker", "Million nodes a second per core", "Target", "")
    row("median of those runs", rate / 1e6, 40, met(rate >= 40e6))


def rc2_block():
    """Each 4×4 block of the empty board, from the full pool, with the model's building."""
    start, seconds = starting_board("official", "centre"), []
    for seed, block in enumerate(cut_into_blocks(start, (4, 4), "rows")):
        started = time.perf_counter()
        attempt = Attempt(rng=np.random.default_rng(seed))
        next(rc2_engine.fillings(Problem.refill(start, block), attempt))
        seconds.append(time.perf_counter() - started)
    header("RC2", "Median s", "Slowest s", "Target s", "")
    middle = median(seconds)
    row("a 4×4 block from the full pool", middle, max(seconds), 0.25, met(middle <= 0.25))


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
        mosaic_search,
        mosaic_rc2,
        rc2_block,
        band_chain,
        backtracker,
        reservation,
        block_shapes,
        block_orders,
    )
