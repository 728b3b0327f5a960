"""The beam in waves, and `hunt`, on the official set.

    python benchmarks/hunt.py [SECTION...]

`against_restarts` and `many_workers` each take a quarter of an hour on one core, and `hour` takes
an hour on all. These keep their runs as stored.py describes. If EARLIER names a checkout that has
its own .venv, `speed` also times the plain beam of that.
"""

import heapq
import itertools
import json
import math
import os
import subprocess
import sys
import time
from dataclasses import replace
from statistics import mean, median, stdev

import numpy as np
import psutil
from common import ROOT, header, row, run_sections
from stored import RUNS, SCALE, once

from e2exact import Limits, status
from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.builders.beams import late_shares
from e2exact.builders.builder import Attempt
from e2exact.builders.job import starting_board
from e2exact.builders.orders import Scan, cells_in_order
from e2exact.builders.tuning import TUNING
from e2exact.builders.waves import Waves, affordable_width, longest_wave, shortest_remote_wave
from e2exact.hunting.folder import CHECKPOINT
from e2exact.hunting.page import plot_svg
from e2exact.hunting.standing import Standing
from e2exact.mitm.beam.favours import colour_favours
from e2exact.mitm.beam.search import Beam
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.waves.search import WaveBeam, compile_wave_kernels
from e2exact.mitm.waves.wave import run_wave
from e2exact.running.checkpoint import read_contents
from e2exact.running.workers import open_workers

SEEDS = range(9101, 9121)  # No setting was tuned on these.
WIDTH, RESTARTS, WIDE = 32_768, 64, 1_000_000
HOUR, HOUR_MEMORY_MB = 3600, 1000


def official():
    """Return the problem with the centre clue, its configuration, and the shares of the width."""
    start = starting_board("official", "centre")
    cells = [
        cell for cell in cells_in_order(start.puzzle, Scan("corner")) if not start.filled[cell]
    ]
    problem = Problem.refill(start, cells)
    order = np.searchsorted(problem.cells, cells).tolist()
    compile_wave_kernels()
    shares = late_shares(start.puzzle.size, len(cells), TUNING)
    return problem, BeamConfiguration(order, colour_favours(problem)), shares


def scores(breaks):
    """The smooth score is 480 plus the log, to base 30, of the sum of 30 ** -breaks."""
    least = int(breaks.min())
    smooth = 480 - least + math.log((30.0 ** (least - breaks.astype(int))).sum(), 30)
    return {"best": 480 - least, "smooth": smooth}


def breaks_at_the_end(beam):
    ending = next(beam.best_states(TUNING.waves.final_states))
    while not ending.finished:
        ending.advance(TUNING.beam.narrowest)
    return ending.breaks()


def waves_and_restarts(seed):
    """The waves get the time that the restarts took, and the memory of one of them."""
    (problem, configuration, shares), width = official(), int(WIDTH * SCALE)
    started, breaks = time.perf_counter(), []
    for restart in range(RESTARTS):
        plain = Beam(problem, configuration, RESTARTS * seed + restart)
        while not plain.finished:
            plain.advance(min(int(width * shares[plain.depth]), 4 * max(plain.width, 512)))
        breaks.append(plain.breaks())
    seconds = time.perf_counter() - started

    memory = int(TUNING.layers_share * width * plain.bytes_per_state)
    attempt = Attempt(size=2**62, clock=Clock(Limits(time_limit=seconds, threads=1)))
    beam = WaveBeam(problem, configuration, shares, seed, memory)
    beam.width = affordable_width(attempt, shares)
    with open_workers(attempt.clock, 1) as workers:
        Waves(beam, attempt).run(workers)
    return {
        "restarts": {**scores(np.concatenate(breaks)), "seconds": seconds},
        "waves": {**scores(breaks_at_the_end(beam)), "seconds": attempt.clock.elapsed},
    }


def against_restarts():
    runs = [once(waves_and_restarts, seed=seed) for seed in SEEDS]
    header(f"{len(runs)} seeds", "Restarts", "Waves", "Lead, with its standard error")
    for name in "smooth", "best", "seconds":
        restarts, waves = ([run[kind][name] for run in runs] for kind in ("restarts", "waves"))
        leads = np.subtract(waves, restarts).tolist()
        lead = f"{mean(leads):.2f} ± {stdev(leads) / math.sqrt(len(leads)):.2f}"
        row(name, f"{mean(restarts):.2f}", f"{mean(waves):.2f}", lead)


class CountingWaves(Waves):
    states = 0

    def enter(self, key, value):
        self.states += value.states
        super().enter(key, value)


def waves_nanoseconds(threads, scheduler=None):
    """Time a state of a beam of a constant width, which is builders.py's `one_beam` in waves."""
    problem, configuration, shares = official()
    configuration = configuration._replace(favours=None)
    beam = WaveBeam(problem, configuration, [1] * len(shares), 1, 2**25)
    beam.width, clock = WIDE * SCALE, Clock(Limits(threads=threads))
    with open_workers(clock, threads, scheduler, compile_wave_kernels) as workers:
        waves, started = CountingWaves(beam, Attempt(size=2**62, clock=clock)), time.perf_counter()
        waves.run(workers)
        return 1e9 * (time.perf_counter() - started) / waves.states


def plain_nanoseconds(checkout, python):
    script = f"import builders; print(builders.one_beam(1, {WIDE})['ns'])"
    return float(subprocess.check_output([python, "-c", script], cwd=f"{checkout}/benchmarks"))


def in_turns(cases, turns):
    """Time the cases in turns, since the machine's own speed drifts. The first is the baseline."""
    times = [[measure() for measure in cases.values()] for _ in range(turns)]
    header("Beam of a million", "ns a state, in each turn", "Median speed against the first")
    for index, name in enumerate(cases):
        each = ", ".join(f"{turn[index]:.0f}" for turn in times)
        row(name, each, median(turn[0] / turn[index] for turn in times))


def speed():
    cases = {}
    if earlier := os.environ.get("EARLIER"):
        cases["Plain, earlier"] = lambda: plain_nanoseconds(earlier, f"{earlier}/.venv/bin/python")
    cases["Plain"] = lambda: plain_nanoseconds(ROOT, sys.executable)
    in_turns({**cases, "Waves": lambda: waves_nanoseconds(1)}, turns=3)


def two_cores():
    cases = {
        "One thread": lambda: waves_nanoseconds(1),
        "Two threads": lambda: waves_nanoseconds(2),
        "Two local Dask workers": lambda: waves_nanoseconds(2, "local"),
    }
    in_turns(cases, turns=3)


def simulate(workers, seconds):
    """Run a small real beam as a model of one that takes so many workers so many seconds.

    The waves are real, and are planned and entered by the real code. Only the time is simulated:
    each node stands for as many as it takes to fill that time. The coordinator's time is measured,
    and a guess is added for Dask and the network.
    """
    nodes_a_second, dask_seconds, latency = 5e7, 0.005, 0.1
    (problem, configuration, shares), width = official(), 2**19 * SCALE * seconds / 600
    scale = workers * seconds * nodes_a_second / (width * sum(shares) * 4)
    tuning = replace(TUNING.waves, least_nodes=1, least_blocks=10**6)
    beam = WaveBeam(problem, configuration, shares, 1, int(8 * width), tuning=tuning)
    beam.width, slots = width, 2 * workers
    most_nodes = longest_wave(slots, TUNING) / scale
    least_nodes = shortest_remote_wave(slots, TUNING) / scale
    now = busy = coordinating = states = planned = 0.0
    free_at, ending, started, order = [0.0] * workers, [], set(), itertools.count()
    while not beam.finished:
        before = time.process_time()
        if beam.stretch is None:
            beam.begin_stretch()
            started.clear()
        if ending:
            ended_at, _, number, result = heapq.heappop(ending)
            now, states = max(now, ended_at), states + result.states
            planned += beam.enter(number, result)
        if beam.stretch:
            beam.plan(slots, most_nodes, least_nodes)
        spent = time.process_time() - before + dask_seconds
        now, coordinating = now + spent, coordinating + spent
        for number in sorted(beam.open_waves.keys() - started):
            started.add(number)
            result = run_wave(beam.setting, beam.open_waves[number])
            work = result.nodes * scale / nodes_a_second
            end = max(now + latency, heapq.heappop(free_at)) + work
            heapq.heappush(free_at, end)
            heapq.heappush(ending, (end + latency, next(order), number, result))
            busy += work
    return {
        "busy": busy / workers / now,
        "coordinating": coordinating / now,
        "over_plan": states / planned,
        **scores(breaks_at_the_end(beam)),
    }


def many_workers():
    header("Workers", "Minutes", "Workers busy", "Coordinator busy", "States over plan", "Smooth")
    for workers, minutes in (10, 10), (100, 10), (1000, 10), (1000, 60):
        run = once(simulate, workers=workers, seconds=60 * minutes)
        shares = f"{run['busy']:.0%}", f"{run['coordinating']:.0%}"
        row(workers, minutes, *shares, run["over_plan"], f"{run['smooth']:.1f}")


def long_hunt(seed):
    """Run the command itself, and note its memory every second."""
    folder = RUNS.parent / f"hunt-{seed}-{SCALE:g}"
    options = f"--clues all --memory {HOUR_MEMORY_MB} --time-limit {HOUR * SCALE} --seed {seed}"
    command = [sys.executable, "-m", "e2exact", "hunt", "official", "-o", folder, *options.split()]
    process, megabytes = psutil.Popen([*command, "--json"], stdout=subprocess.DEVNULL), []
    while process.poll() is None:
        megabytes.append(process.memory_info().rss // 2**20)
        time.sleep(1)
    peaks = [max(megabytes[start : start + 300]) for start in range(0, len(megabytes), 300)]
    return {"folder": folder.name, "peaks": peaks, "code": process.returncode}


def hour():
    run = once(long_hunt, seed=SEEDS[0])
    folder = RUNS.parent / run["folder"]
    found = status(folder)
    header("Score", "Million nodes a second", "Peak MB", "Peak MB of each five minutes")
    row(found.score, found.nodes_per_second / 1e6, run["peak_mb"], json.dumps(run["peaks"]))
    print(found, found.board.url, sep="\n")
    path = (ROOT / "docs" / "pictures" if SCALE == 1 else RUNS.parent) / "hunt-of-an-hour.svg"
    standing = Standing.of(read_contents(folder / CHECKPOINT))
    # The plot begins with the first beam, after the trials.
    record = standing.record
    start = record.beams[0].total_nodes
    best_by_then = max(score for nodes, score in record.gains if nodes <= start)
    later_gains = [(nodes, score) for nodes, score in record.gains if nodes > start]
    record.gains = [(start, best_by_then), *later_gains]
    path.write_text(plot_svg(standing))
    print(f"Wrote {path}")


if __name__ == "__main__":
    run_sections(against_restarts, speed, two_cores, many_workers, hour)
