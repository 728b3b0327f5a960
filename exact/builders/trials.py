"""Short trials that choose one of a builder's variants.

The trials are a tournament. In each round every variant that is left gets the same narrow beams,
and the worse half drops out. All rounds cost the same, so the later ones tell more about each.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from statistics import fmean

import numpy as np

from e2exact.board.runtime.clock import Clock
from e2exact.builders.attempts import Hooks
from e2exact.builders.builder import Attempt, Builder, beam_bytes, make_attempt
from e2exact.builders.tuning import BuilderTuning
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.workers import Workers

_FIRST_NUMBER = 2**31  # The trials' random numbers stay apart from those of the attempts.


def choose_variant(
    builder: Builder,
    cells: int,
    clock: Clock,
    tuning: BuilderTuning,
    workers: Workers,
    hooks: Hooks,
) -> int | None:
    """Return the best variant, or None if the clock is too short for trials."""
    width_a_round = _width_a_round(builder, cells, clock, tuning, workers.threads)
    if width_a_round < builder.variants * tuning.trial_width:
        return None
    # On a slow or busy machine the trials end early, when only this much time is left.
    kept_share = 1 - tuning.trial_share * tuning.trial_overrun
    reserved_seconds = 0 if clock.repeatable else kept_share * clock.remaining

    variants = list(range(builder.variants))
    numbers = itertools.count(_FIRST_NUMBER)
    while len(variants) > 1:
        width_a_variant = width_a_round / len(variants)
        repeats = min(int(width_a_variant / tuning.trial_width), tuning.trial_repeats)
        trials = [
            Attempt(
                int(width_a_variant / repeats),
                np.random.default_rng([clock.limits.seed, next(numbers)]),
                clock.counting_apart(),
                tuning,
                variant,
                keep=hooks.keep,
            )
            for variant in variants * repeats
        ]
        this_round = _Round(builder, trials, clock, hooks, reserved_seconds)
        dispatch(this_round, workers.on_this_machine(), clock)
        ranking = this_round.best_first()
        if this_round.cut_short or clock.interrupted:
            return ranking[0] if ranking else None
        variants = ranking[: (len(ranking) + 1) // 2]
    return variants[0]


def _width_a_round(
    builder: Builder, cells: int, clock: Clock, tuning: BuilderTuning, threads: int
) -> float:
    """Return the width that all the beams of one round may have together."""
    nodes = clock.nodes_within_reach(threads * tuning.beam_rate)
    rounds = (builder.variants - 1).bit_length()
    affordable = tuning.trial_share * nodes / tuning.nodes_per_width / cells / rounds
    fits_in_memory = beam_bytes(clock, tuning) / tuning.bytes_per_width
    return min(affordable, tuning.most_trials / cells, fits_in_memory)


class _Round(Workload[Attempt, Attempt]):
    in_order = True

    def __init__(
        self,
        builder: Builder,
        trials: list[Attempt],
        clock: Clock,
        hooks: Hooks,
        reserved_seconds: float,
    ) -> None:
        self.cut_short = False
        self._jobs = (Job(trial, partial(make_attempt, builder.run, trial)) for trial in trials)
        self._clock = clock
        self._hooks = hooks
        self._reserved_seconds = reserved_seconds
        self._merits: dict[int, list[float]] = defaultdict(list)

    def goes_on(self, open_jobs: Collection[Attempt]) -> bool:
        self._hooks.watch([])
        return not self.cut_short

    def next_jobs(self, open_jobs: Collection[Attempt]) -> Iterator[Job[Attempt, Attempt]]:
        return self._jobs

    def enter(self, key: Attempt, value: Attempt) -> None:
        trial, clock = value, self._clock
        if self.cut_short:
            return
        clock.spend(trial.clock.nodes)
        self._hooks.enter(trial)
        self._merits[trial.variant].append(trial.merit)
        self.cut_short = trial.solved or clock.expired or clock.remaining < self._reserved_seconds

    def wind_down(self, open_jobs: Collection[Attempt]) -> float | None:
        for trial in open_jobs:
            trial.clock.stop()
        return 0

    def best_first(self) -> list[int]:
        """Return the variants that have had a trial, by their mean merit."""
        return sorted(self._merits, key=lambda variant: -fmean(self._merits[variant]))
