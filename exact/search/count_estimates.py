"""Estimates a count by sampling, where counting would take too long.

Independent populations go down the search tree (`mitm/population.py`), each a little wider than the
last, until the clock runs out. Their widths do not depend on the limit, so the work may stop at any
moment. `intervals.py` joins their estimates.
"""

import math
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import partial

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.public import public
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.stops import Stop, with_failure
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.mitm.population import Descent, FillingSampler, megabytes_of_prospects
from e2exact.mitm.suffix import AbandonedError
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.stopping import until_stopped
from e2exact.running.workers import open_workers
from e2exact.search.counting import without_board_rotations
from e2exact.search.intervals import LogInterval, log_interval
from e2exact.search.planner import suffix_keys_for
from e2exact.search.tuning import TUNING, SearchTuning

FORMAT_VERSION = 1
DEFAULT_SECONDS = 10.0
_LOG_OF_LARGEST_FLOAT = math.log(sys.float_info.max)
_FEWEST_DIGITS, _MOST_DIGITS = 2, 4
_LONGEST_PLAIN_NUMBER = 10**6


@dataclass(frozen=True, repr=False)
class CountEstimate:
    """The answer of `estimate_count`. It is a sample, and proves nothing.

    Attributes:
        estimated_count: The estimate, as a float. It is None if the sample met no filling, which
            does not show that there is none. It is infinite if it is too large for a float.
        count_range: The ends of a 95% interval. Without an estimate they are 0 and infinity.
        log10_count: The logarithm of the estimate, which is never too large, or None.
        log10_range: The logarithms of the interval's ends, or None.
        easy_to_count: Whether sampling ended early, because `count` can do this problem quickly.
        problem: The `Problem` whose fillings were sampled.
        seconds: The time of sampling.
        interrupted: Whether a signal stopped the run.
        statistics: The sampler's own counters. Its contents are not promised.

    Methods:
        save: Write the estimate as JSON. `verify` refuses such a file.
        to_json: Return what `save` writes, as a dictionary.
    """

    problem: Problem
    logs: LogInterval | None
    easy_to_count: bool
    seconds: float
    statistics: Document
    interrupted: bool = False
    failure: Stop | None = field(default=None, compare=False)

    @property
    def estimated_count(self) -> float | None:
        return _from_log(self.logs.middle) if self.logs else None

    @property
    def count_range(self) -> tuple[float, float]:
        if self.logs is None:
            return 0.0, math.inf
        return _from_log(self.logs.low), _from_log(self.logs.high)

    @property
    def log10_count(self) -> float | None:
        return self.logs.middle / math.log(10) if self.logs else None

    @property
    def log10_range(self) -> tuple[float, float] | None:
        if self.logs is None:
            return None
        return self.logs.low / math.log(10), self.logs.high / math.log(10)

    def __repr__(self) -> str:
        found = "no estimate"
        if self.logs:
            low, middle, high = rounded(self.logs)
            found = f"about {middle} (95%: {low} to {high})"
        cells = len(self.problem.cells)
        return f"<CountEstimate {found} on {cells} free cells, in {self.seconds:.3g} s>"

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    def to_json(self) -> Document:
        # The pieces and the board are left out, so that no reader can take this for a claim.
        return {
            "format_version": FORMAT_VERSION,
            "estimated_count": _finite(self.estimated_count),
            "count_range": [_finite(end) for end in self.count_range],
            "log10_count": self.log10_count,
            "log10_range": list(self.log10_range) if self.log10_range else None,
            "easy_to_count": self.easy_to_count,
            "seconds": self.seconds,
            "interrupted": self.interrupted,
            "statistics": self.statistics,
            "name": self.problem.puzzle.name,
            **self.problem.own_fields(),
            "pinned": list(self.problem.pinned),
        }


def _from_log(logarithm: float) -> float:
    return math.exp(logarithm) if logarithm < _LOG_OF_LARGEST_FLOAT else math.inf


def _finite(number: float | None) -> float | None:
    return None if number == math.inf else number


def rounded(logs: LogInterval) -> tuple[str, str, str]:
    """Write the three figures with the digits that the interval supports. Its ends move outward."""
    supported = 1 - math.floor(math.log10(logs.high - logs.low))
    digits = min(max(supported, _FEWEST_DIGITS), _MOST_DIGITS)

    def written(logarithm: float, rounding: str) -> str:
        number = Context(digits, rounding).plus(Decimal(logarithm).exp(Context()))
        if number < _LONGEST_PLAIN_NUMBER:
            # There is an estimate only if a filling was met, so the count is not 0.
            return f"{max(int(number.to_integral_value(rounding)), 1):,}"
        return f"{number:.{digits - 1}e}".replace("e+", "e")

    return (
        written(logs.low, ROUND_FLOOR),
        written(logs.middle, ROUND_HALF_EVEN),
        written(logs.high, ROUND_CEILING),
    )


def sample_count(problem: Problem, clock: Clock, tuning: SearchTuning = TUNING) -> CountEstimate:
    """Estimate the number that `count_fillings` would give."""
    unlimited = clock.limits.time_limit is None and not clock.repeatable
    sampling = _Sampling(problem, clock.part(DEFAULT_SECONDS if unlimited else None), tuning)
    with until_stopped(sampling.clock), suppress(AbandonedError):
        sampling.run()
    return sampling.result()


class _Sampling(Workload[int, Descent | None]):
    """The descents of one problem. `result` is valid wherever `run` was stopped."""

    # A population that dies out ends sooner. Taking the first to end would favour those.
    in_order = True

    def __init__(self, problem: Problem, clock: Clock, tuning: SearchTuning) -> None:
        self.clock = clock
        self._problem = problem
        self._tuning = tuning
        self._turns = 1  # Each filling that is sampled stands for this many turns of the board.
        self._jobs: Iterator[Job[int, Descent | None]] = iter(())
        self._descents: list[Descent] = []
        self._ended = False

    def run(self) -> None:
        problem, clock = self._problem, self.clock
        budget = min(problem.max_breaks or 0, problem.seam_count)
        if not problem.cells or not problem.fillable:
            self._settle(has_a_filling=problem.fillable)
            return
        reduced, self._turns = without_board_rotations(problem)
        candidates = Candidates(reduced)
        if colour_bound(candidates) > budget:
            self._settle(has_a_filling=False)
            return

        clock.watch(self._progress)
        # The tables and the populations have half of the memory each.
        memory_mb, threads = clock.limits.memory_mb / 2, clock.racing_threads
        if (needed_mb := megabytes_of_prospects(len(problem.cells), budget)) > memory_mb:
            raise InputError(
                f"sampling {len(problem.cells):,} cells with up to {budget:,} breaks needs "
                f"{math.ceil(2 * needed_mb):,} MB",
                "lower --max-breaks, name a smaller region, or raise --memory",
            )
        # Unlike a sweep, sampling does not end sooner for its tables, so they must cost little.
        nodes = self._tuning.planning_share * clock.nodes_within_reach(self._tuning.typical_rate)
        keys = suffix_keys_for(candidates, nodes, memory_mb, self._tuning)
        sampler = FillingSampler(candidates, budget, keys, clock)
        self._jobs = self._all_jobs(sampler, sampler.widest_within(memory_mb / threads))
        with open_workers(clock, threads) as workers:
            dispatch(self, workers, clock)

    def _settle(self, *, has_a_filling: bool) -> None:
        """Enter what a descent would find in a tree that has only a root, or not even that."""
        log_count = 0.0 if has_a_filling else -math.inf
        self.enter(0, Descent(1, log_count, int(has_a_filling), nodes=0, thinned=False))

    def _all_jobs(self, sampler: FillingSampler, widest: int) -> Iterator[Job[int, Descent | None]]:
        tuning = self._tuning
        rng = np.random.default_rng(self.clock.limits.seed)
        widths_so_far = 0
        while True:
            width = int(tuning.population_share * widths_so_far)
            width = max(tuning.first_population, min(width, widest, tuning.widest_population))
            widths_so_far += width
            yield Job(width, partial(sampler.descend, width, int(rng.integers(2**32)), self.clock))

    def goes_on(self, open_jobs: Collection[int]) -> bool:
        self.clock.tick()
        return not (self._ended or self.clock.expired)

    def next_jobs(self, open_jobs: Collection[int]) -> Iterator[Job[int, Descent | None]]:
        return self._jobs

    def enter(self, key: int, value: Descent | None) -> None:
        if value is None:
            self._ended = True
        elif not self._ended:
            self._descents.append(value)
            self._ended = not value.thinned

    def wind_down(self, open_jobs: Collection[int]) -> float | None:
        # The descents watch the clock, and end within a batch of nodes.
        self.clock.stop()
        return None

    def _progress(self, _stage: str) -> Progress:
        stage = "sampling the fillings"
        if logs := self._logs():
            low, _, high = rounded(logs)
            stage += f", probably {low} to {high}"
        return Progress(stage=stage)

    def _logs(self) -> LogInterval | None:
        # Any thread may ask for the progress, so this reads a copy.
        logs = log_interval(self._descents.copy())
        return LogInterval(*(part + math.log(self._turns) for part in logs)) if logs else None

    def result(self) -> CountEstimate:
        clock, descents = self.clock, self._descents
        statistics = {
            "nodes": sum(descent.nodes for descent in descents),
            "populations": len(descents),
            "fillings_met": sum(descent.fillings for descent in descents),
        }
        return CountEstimate(
            problem=self._problem,
            logs=self._logs(),
            easy_to_count=any(not descent.thinned for descent in descents),
            seconds=clock.elapsed,
            statistics=with_failure(statistics, clock.failure),
            interrupted=clock.interrupted,
            failure=clock.failure,
        )
