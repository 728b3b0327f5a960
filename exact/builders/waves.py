"""How the builders run a beam in waves: paced by the clock, on any workers, and with a bookmark."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.signals import SIGNALS
from e2exact.board.runtime.stops import SideFailureError
from e2exact.builders.beam_boards import best_boards, hurry
from e2exact.builders.bookmark import BEAM_IN_WAVES
from e2exact.builders.builder import Attempt, Preview, beam_bytes
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.waves.saving import Arrays, restore, saved
from e2exact.mitm.waves.search import WaveBeam, compile_wave_kernels
from e2exact.mitm.waves.wave import WaveResult, run_wave
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.workers import Workers, open_workers

# One update changes the width by at most this factor, since a few waves say little about the cost.
_MOST_CHANGE = 1.5
# So many updates bring the width from any first guess close to what the limit allows.
_FIRST_UPDATES = 8
# A saved beam is narrowed by at most this factor to fit new limits. Otherwise it keeps its width
# and stays unfinished, so that a short run cannot waste a week's work.
_MOST_NARROWING = 8


def affordable_width(attempt: Attempt, shares: Sequence[float]) -> float:
    """Guess how wide a beam the attempt's clock allows, before anything has been measured."""
    return _affordable_states(attempt) / sum(shares)


def _affordable_states(attempt: Attempt) -> float:
    tuning = attempt.tuning
    threads = attempt.cluster.threads if attempt.cluster else attempt.threads
    nodes = attempt.clock.nodes_within_reach(threads * tuning.beam_rate)
    return nodes / tuning.waves.nodes_per_state


def longest_wave(at_once: int, tuning: BuilderTuning) -> int:
    """Return a wave's most nodes. Many at once are longer, so that one coordinator can keep up."""
    return max(tuning.wave_nodes, at_once * tuning.wave_nodes_per_slot)


def shortest_remote_wave(at_once: int, tuning: BuilderTuning) -> int:
    """Return the least nodes of a wave on a cluster."""
    return max(tuning.least_remote_nodes, at_once * tuning.least_wave_nodes_per_slot)


def fill_in_waves(
    problem: Problem,
    configuration: BeamConfiguration,
    shares: Sequence[float],
    seed: int,
    attempt: Attempt,
) -> None:
    """Fill the problem's cells, and leave the best boards in the attempt."""
    tuning, clock = attempt.tuning, attempt.clock
    with clock.paused():
        compile_wave_kernels()
    memory = int(tuning.layers_share * beam_bytes(clock, tuning))
    beam = WaveBeam(problem, configuration, shares, seed, memory, tuning.beam, tuning.waves)
    beam.width = min(attempt.size, affordable_width(attempt, shares))
    waves = Waves(beam, attempt)
    try:
        with open_workers(clock, attempt.threads) as workers:
            waves.run(replace(workers, cluster=attempt.cluster))
    except (SideFailureError, MemoryError) as error:
        # The attempt still ends with its best boards, and its owner then reports the failure.
        attempt.failure = error
    if attempt.goes_on_later:
        waves.save()

    boards: list[Board] = []
    for ending in beam.best_states(
        tuning.waves.final_states if beam.finished else tuning.narrowest
    ):
        hurry(ending, problem, attempt)
        boards += best_boards(ending, problem, attempt)
    attempt.board, *attempt.others = sorted(boards, key=lambda board: -board.score)


@dataclass
class _Cost:
    """Fading sums of the work and of the planned states that it has dealt with."""

    work: float = 0.0
    states: float = 0.0


class Waves(Workload[int, WaveResult]):
    """The waves of one beam, each known by its number.

    Under a node limit they are entered in order, and a fixed number is planned ahead. Then the
    thresholds of each wave do not depend on how many workers there are, or on their speed.
    """

    _workers: Workers

    def __init__(self, beam: WaveBeam, attempt: Attempt) -> None:
        self._beam, self._attempt = beam, attempt
        self._clock, self._tuning = attempt.clock, attempt.tuning
        self.in_order = self._clock.repeatable
        self._cost = _Cost()
        self._previewed_at = 0
        if attempt.bookmark:
            attempt.bookmark.load(self._restore)
        self._work_left = self._clock.work_left

    def run(self, workers: Workers) -> None:
        self._workers, attempt = workers, self._attempt
        while not (self._beam.finished or self._clock.expired):
            if self._beam.stretch is None:
                self._begin_stretch()
            dispatch(self, workers, self._clock)
        attempt.put_off = attempt.put_off and not self._beam.finished
        if attempt.goes_on_later and attempt.bookmark and self._is_between_stretches:
            # Only a beam that is in a stretch can be saved.
            self._begin_stretch()

    @property
    def _is_between_stretches(self) -> bool:
        beam = self._beam
        return beam.layer is not None and beam.stretch is None and not beam.finished

    # The workload

    def goes_on(self, open_jobs: Collection[int]) -> bool:
        attempt, beam = self._attempt, self._beam
        attempt.width, attempt.fraction = int(beam.width), beam.cells_done / beam.cells
        if beam.stretch is None or self._clock.expired:
            return False
        self._preview()
        # A preview that has not been taken yet would be lost with a kill, and never made again.
        if attempt.bookmark and attempt.bookmark.due and not attempt.previews:
            self.save()
        if not self.in_order or not beam.open_waves:
            self._plan()
        return True

    def next_jobs(self, open_jobs: Collection[int]) -> Iterator[Job[int, WaveResult]]:
        started = set(open_jobs)
        for number, wave in list(self._beam.open_waves.items()):
            if number not in started:
                yield Job(number, partial(run_wave, self._beam.setting, wave))

    def enter(self, key: int, value: WaveResult) -> None:
        # A wave after one that failed must wait for that, and so is run again on resuming.
        if self.in_order and (self._clock.nodes_left == 0 or key != min(self._beam.open_waves)):
            return
        self._cost.states += self._beam.enter(key, value)
        self._clock.spend(value.nodes)
        if self._beam.stretch:
            self._pace()
            self._plan()
            self._preview()

    def _plan(self) -> None:
        tuning = self._tuning
        at_once = tuning.waves_planned_ahead if self.in_order else self._workers.slots
        least_nodes = 0
        if self._workers.cluster and not self.in_order:
            least_nodes = shortest_remote_wave(at_once, tuning)
        with SIGNALS.raising(False):
            self._beam.plan(at_once, longest_wave(at_once, tuning), least_nodes)

    # The width

    def _begin_stretch(self) -> None:
        for _ in range(_FIRST_UPDATES):
            self._pace()
        self._cost = _Cost(self._cost.work / 2, self._cost.states / 2)
        self._clock.spend(self._beam.begin_stretch())

    def _measure(self) -> None:
        left = self._clock.work_left
        # A signal takes all the time that is left, which no wave has cost.
        if self._work_left > left > 0:
            self._cost.work += self._work_left - left
        self._work_left = left

    def _pace(self) -> None:
        """Move the width towards the one at which the beam will end with its clock."""
        self._measure()
        if self._attempt.put_off:
            return
        beam, cost, left = self._beam, self._cost, self._clock.work_left
        states_to_come = beam.states_to_come(beam.width)
        if 0 < left < math.inf and cost.work > 0 and cost.states > 0 and states_to_come > 0:
            affordable = self._tuning.beam.margin * left * cost.states / cost.work
            change = min(max(affordable / states_to_come, 1 / _MOST_CHANGE), _MOST_CHANGE)
            beam.width = max(1.0, min(beam.width * change, self._attempt.size))

    # Boards before the end

    def _preview(self) -> None:
        """Now and then, let a narrow beam carry the best states so far to the last cell."""
        beam, tuning = self._beam, self._tuning
        mark = int(tuning.previews * beam.cells_done / beam.cells)
        if mark <= self._previewed_at:
            return
        self._previewed_at = mark
        width = int(min(max(tuning.preview_share * beam.width, 1), tuning.widest_preview))
        ending = next(beam.best_states(width))
        while not ending.finished:
            if self._clock.remaining == 0:
                return
            ending.advance(width)
        boards = list(best_boards(ending, beam.setting.problem, self._attempt))
        self._attempt.previews.append(Preview(boards, self._attempt.nodes))

    # The bookmark

    def save(self) -> None:
        attempt = self._attempt
        if attempt.bookmark and self._beam.stretch:
            self._measure()
            waves, arrays = saved(self._beam)
            header = {
                "size": attempt.size,
                "nodes": self._clock.nodes,
                "earlier_nodes": attempt.earlier_nodes,
                "put_off": attempt.put_off,
                "cost": asdict(self._cost),
                "previewed_at": self._previewed_at,
                "waves": waves,
            }
            attempt.bookmark.save(BEAM_IN_WAVES, header, arrays)

    def _restore(self, header: Document, arrays: Arrays) -> None:
        attempt, bookmark = self._attempt, self._attempt.bookmark
        restore(self._beam, header["waves"], arrays)
        attempt.size, self._previewed_at = header["size"], header["previewed_at"]
        attempt.earlier_nodes = header["earlier_nodes"]
        if bookmark and header["leg"] == bookmark.run_number:
            self._clock.spend(header["nodes"])
            self._cost, attempt.put_off = _Cost(**header["cost"]), header["put_off"]
            return
        # This run has its limits afresh, and may measure its work in another unit.
        attempt.earlier_nodes += header["nodes"]
        states_to_come = self._beam.states_to_come(self._beam.width)
        attempt.put_off = _MOST_NARROWING * _affordable_states(attempt) < states_to_come
