"""Short trials that choose one of a builder's variants."""

import itertools
from collections import defaultdict
from collections.abc import Generator
from concurrent.futures import wait
from contextlib import closing
from statistics import fmean

import numpy as np

from e2exact.board.runtime.limits import UNLIMITED, Clock
from e2exact.builders.attempts import POLL_SECONDS, Hooks
from e2exact.builders.builder import Attempt, Builder, beam_bytes, make_attempt, own_clock
from e2exact.builders.tuning import BuilderTuning
from e2exact.search.workers import Workers

_FIRST_NUMBER = 2**31  # apart from those of the attempts


def choose_variant(
    builder: Builder,
    cells: int,
    clock: Clock,
    tuning: BuilderTuning,
    workers: Workers,
    hooks: Hooks,
) -> int | None:
    """Each round drops the worse half. Returns None if the clock is too short for trials."""
    widths = _widths_a_round(builder, cells, clock, tuning, workers.threads)
    if widths < builder.variants * tuning.trial_width:
        return None
    late = (
        0 if clock.repeatable else clock.remaining * (1 - tuning.trial_share * tuning.trial_overrun)
    )
    variants, numbers = list(range(builder.variants)), itertools.count(_FIRST_NUMBER)
    while len(variants) > 1:
        repeats = min(int(widths / len(variants) / tuning.trial_width), tuning.trial_repeats)
        size, merits = int(widths / len(variants) / repeats), defaultdict(list)
        trials = [
            Attempt(
                size,
                np.random.default_rng([clock.limits.seed, next(numbers)]),
                own_clock(clock, UNLIMITED),
                tuning,
                variant,
                keep=hooks.keep,
            )
            for variant in variants * repeats
        ]
        with closing(_in_order(builder, trials, workers, hooks)) as ended:
            for trial in ended:
                clock.spend(trial.clock.nodes)
                hooks.enter(trial)
                merits[trial.variant].append(trial.merit)
                solved = trial.board and trial.board.score == trial.board.max_score
                if solved or clock.expired or clock.remaining < late:
                    return max(merits, key=lambda variant: fmean(merits[variant]))
        variants.sort(key=lambda variant: -fmean(merits[variant]))
        del variants[(len(variants) + 1) // 2 :]
    return variants[0]


def _widths_a_round(
    builder: Builder, cells: int, clock: Clock, tuning: BuilderTuning, threads: int
) -> float:
    nodes = clock.nodes_left if clock.repeatable else clock.remaining * threads * tuning.beam_rate
    rounds = (builder.variants - 1).bit_length()
    affordable = tuning.trial_share * nodes / tuning.nodes_per_place / cells / rounds
    return min(affordable, tuning.most_trials, beam_bytes(clock, tuning) / tuning.place_bytes)


def _in_order(
    builder: Builder, trials: list[Attempt], workers: Workers, hooks: Hooks
) -> Generator[Attempt]:
    """Each trial when it has ended. They run on this machine, even beside a cluster."""
    futures = [workers.pool.submit(make_attempt, builder.run, trial) for trial in trials]
    try:
        for future in futures:
            hooks.watch([])
            while wait([future], POLL_SECONDS).not_done:
                hooks.watch([])
            yield future.result()
    finally:
        for trial, future in zip(trials, futures, strict=True):
            future.cancel()
            trial.clock.stop()
