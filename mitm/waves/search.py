"""A beam in waves, as its one coordinator sees it: which stretch it is in, and what is left to do.

It runs no wave itself. Its owner calls `plan`, has any workers run the `open_waves`, and `enter`s
their results. The course of the beam depends on its seed and on the order of those calls alone.
"""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from e2exact.board.problem import Problem, warm_up_problem
from e2exact.mitm.beam.search import Beam
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.mitm.beam.tuning import TUNING as BEAM_TUNING, BeamTuning
from e2exact.mitm.waves.layer import Deal, DealtLayer, GrowingLayer, best_paths, random_deal
from e2exact.mitm.waves.paths import Paths, Words, drop_below, from_whole_paths, joined
from e2exact.mitm.waves.thresholds import Thresholds
from e2exact.mitm.waves.tuning import TUNING, WaveTuning
from e2exact.mitm.waves.wave import Batch, Doubles, Wave, WaveResult, WaveSetting, run_wave

# Each use of the seed has its own stream of random numbers.
_FOR_BEAMS, _FOR_DEALING, _FOR_WAVES = range(3)
# This is the rank that stands for no threshold. It is finite, so that it has a bin.
_ANY_RANK = -1e9
# A layer's states take about so many bytes each, until one has shown how many.
_USUAL_STATE_BYTES = 16
# At this distance a layer caps no width, and a greater one could overflow.
_FAR = 100


@dataclass
class Stretch:
    """The work on one stretch: all that a checkpoint needs, beside the layer before it."""

    thresholds: Thresholds
    reached: GrowingLayer
    open_waves: dict[int, Wave] = field(default_factory=dict)
    left: list[Batch] = field(default_factory=list)  # These go into the next waves, the last first.
    blocks_dealt: int = 0
    waves_planned: int = 0
    nodes: int = 0


class WaveBeam:
    """The beam holds `width × shares[i]` states after cell i. `width` may change at any time.

    Its two layers together take `memory` bytes. The problem must be fillable and have at least two
    free cells, and the configuration must give no advice.
    """

    def __init__(
        self,
        problem: Problem,
        configuration: BeamConfiguration,
        shares: Sequence[float],
        seed: int,
        memory: int,
        beam_tuning: BeamTuning = BEAM_TUNING,
        tuning: WaveTuning = TUNING,
    ) -> None:
        self.setting = WaveSetting(uuid.uuid4().hex, problem, configuration, beam_tuning, tuning)
        self.width = 1.0
        self.layer_memory = memory // 2
        self.layer: DealtLayer | None = None  # There is none before the opening.
        self.stretch: Stretch | None = None  # There is none between two stretches.
        self.cells = len(configuration.order)
        self._seed, self._tuning = seed, tuning
        self._shares = np.array([0, *shares])  # This is indexed by depth.
        self._opening = min(tuning.opening, self.cells // 2)
        self.aim_at([self.cells])

    # Where it stands

    @property
    def depth(self) -> int:
        """The number of cells that the states of the last finished layer have filled."""
        return self.layer.paths.depth if self.layer else 0

    @property
    def finished(self) -> bool:
        return self.depth == self.cells

    @property
    def open_waves(self) -> dict[int, Wave]:
        """The waves that have been planned and not yet entered, by their numbers."""
        return self.stretch.open_waves if self.stretch else {}

    @property
    def cells_done(self) -> float:
        """The depth, together with the part of the next stretch that is done."""
        return self.depth + (float(self.stretch.thresholds.done.sum()) if self.stretch else 0)

    def in_stretch(self) -> tuple[DealtLayer, Stretch]:
        """Return the last layer and the stretch after it, which must have begun."""
        assert self.layer is not None
        assert self.stretch is not None
        return self.layer, self.stretch

    def states_to_come(self, width: float) -> float:
        """Return the states that the beam has yet to expand, if it is so wide from now on."""
        undone = (np.arange(self.cells + 1) >= self.depth).astype(float)
        if self.stretch:
            # A state counts as expanded when its children have been listed.
            done = self.stretch.thresholds.done[1:]
            undone[self.depth : self.depth + len(done)] -= done
        return float(undone[:-1] @ self._widths(width)[:-1])

    def best_states(self, count: int) -> Iterator[Beam]:
        """Yield plain beams of so many best states: of the layer to come, and of the last one."""
        if self.stretch and len(self.stretch.reached.paths.ranks):
            yield self._beam_from(best_paths(self.stretch.reached.paths, count))
        yield self._beam_from(best_paths(self.layer.paths, count) if self.layer else None)

    # Widths

    def _capacity(self) -> float:
        """Return about how many states a layer holds."""
        layer = self.layer
        if layer and self.depth > self._opening:
            return self.layer_memory * layer.states / layer.paths.nbytes
        return self.layer_memory / _USUAL_STATE_BYTES

    def _plan_layers(self) -> list[int]:
        """Choose the depths of the layers to come, from the last cell backwards."""
        tuning, depths = self._tuning, [self.cells]
        too_wide = np.maximum(1, self.width * self._shares / max(1, self._capacity()))
        lengths = tuning.stretch + tuning.stretch_per_log * np.log(too_wide)
        for depth in range(self.cells - 1, self.depth, -1):
            # A stretch grows by up to half in order to begin where a line of the scan does.
            length = lengths[depth] * (1 if self._ends_a_line(depth) else 1.5)
            if depths[0] - depth >= length and depth - self.depth >= lengths[depth] / 2:
                depths.insert(0, depth)
        return depths

    def _ends_a_line(self, depth: int) -> bool:
        """Say whether the next cell is no neighbour of the last one.

        A line's last cells leave little choice, so few states rank high there, and a narrow layer
        loses half as many good ones as elsewhere.
        """
        order, links = self.setting.configuration.order, self.setting.problem.links
        return order[depth] not in links[order[depth - 1]]

    def aim_at(self, layer_depths: list[int]) -> None:
        """Take these as the depths of the layers to come, and cap the widths near them."""
        tuning, self.layer_depths = self._tuning, layer_depths
        sizes = dict.fromkeys(layer_depths[:-1], tuning.surplus * self._capacity())
        sizes[self.depth or self._opening] = (
            self.layer.states if self.layer else tuning.widest_pilot
        )
        depths, caps = np.arange(self.cells + 1), np.full(self.cells + 1, np.inf)
        for depth, size in sizes.items():
            distance = np.minimum(np.abs(depths - depth), _FAR)
            # The opening's states are all there are, and not the best few of a wider beam.
            taper = tuning.opening_growth if depth == self._opening else tuning.taper
            caps = np.minimum(caps, size * taper**distance)
        caps[: self._opening] = tuning.widest_pilot
        caps[-1] = tuning.final_states
        self._caps = np.maximum(caps, 1)

    def _widths(self, width: float) -> Doubles:
        widths: Doubles = np.clip(width * self._shares, 1, self._caps)
        return widths

    def _widths_of_stretch(self) -> Doubles:
        """Return the widths from the last layer to the next, both included."""
        return self._widths(self.width)[self.depth : self.layer_depths[0] + 1]

    # From one stretch to the next

    def _random(self, purpose: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self._seed, purpose, self.depth, number])

    def _beam_from(self, paths: Words | None) -> Beam:
        setting, seed = self.setting, int(self._random(_FOR_BEAMS).integers(2**62))
        beam = Beam(setting.problem, setting.configuration, seed, setting.beam_tuning)
        if paths is not None:
            beam.start_from(paths)
        return beam

    def take_layer(self, paths: Paths, deal: Deal | None = None) -> None:
        """Make these states the last finished layer. They are dealt at random, or as given."""
        self.layer = self.stretch = None
        rng = np.random.default_rng([self._seed, _FOR_DEALING, paths.depth])
        self.layer = DealtLayer(paths, deal or random_deal(len(paths.ranks), rng, self._tuning))

    def begin_stretch(self) -> int:
        """Run the plain beam that the next stretch starts from, and return its nodes."""
        nodes = 0 if self.layer else self._open()
        assert self.layer is not None
        self.aim_at(self._plan_layers())
        tuning = self._tuning
        widths = self._widths_of_stretch()[1:]
        # The pilot is the whole stretch in small: a share of the layer, at that share of the width.
        pilot_width = np.clip(
            tuning.pilot_share * widths.max(), tuning.narrowest_pilot, tuning.widest_pilot
        )
        share = min(1.0, pilot_width / widths.max())
        pilot = self._beam_from(self.layer.sample(max(1, int(share * self.layer.states))))
        cuts = [(_ANY_RANK, 0.0)]
        for width in widths:
            nodes += pilot.advance(max(int(share * width), self.setting.beam_tuning.narrowest))
            cuts.append(pilot.cut)
        ranks, optimistic_gains = np.array(cuts, np.float32).T.copy()
        del pilot
        reached = GrowingLayer(self.layer_depths[0], self.layer_memory, tuning)
        self.stretch = Stretch(Thresholds.guessed(ranks, optimistic_gains), reached)
        return nodes

    def _open(self) -> int:
        beam, widths, nodes = self._beam_from(None), self._widths(self.width), 0
        while beam.depth < self._opening:
            nodes += beam.advance(int(widths[beam.depth + 1]))
        self.take_layer(_unranked_states(beam))
        return nodes

    # Waves

    def plan(self, at_once: int, most_nodes: int, least_nodes: int = 0) -> None:
        """Open more waves, up to `at_once`, each planned for `least_nodes` to `most_nodes`.

        Waves are small while the thresholds rest on little, and again when the stretch is about to
        end, so that no worker waits long for the others.
        """
        (_, stretch), tuning = self.in_stretch(), self._tuning
        widths, least_nodes = self._widths_of_stretch(), max(least_nodes, tuning.least_nodes)
        while len(stretch.open_waves) < at_once:
            nodes_to_come = tuning.nodes_per_state * widths[:-1] @ (1 - stretch.thresholds.done[1:])
            nodes_in_flight = min(stretch.nodes, float(nodes_to_come)) / 2
            nodes = max(min(nodes_in_flight / at_once, most_nodes), least_nodes)
            if (len(stretch.open_waves) - 1) * nodes > stretch.nodes / 2:
                return
            batches = self._deal(nodes / tuning.nodes_per_state, widths)
            if not batches:
                return
            number = stretch.waves_planned
            stretch.waves_planned += 1
            thresholds = stretch.thresholds.ranks.copy()
            thresholds[-1] = max(thresholds[-1], stretch.reached.threshold)
            stretch.open_waves[number] = Wave(
                number=number,
                seed=int(self._random(_FOR_WAVES, number).integers(2**62)),
                batches=batches,
                first_depth=self.depth,
                thresholds=thresholds,
                optimistic_gains=stretch.thresholds.optimistic_gains,
                most_nodes=int(tuning.overrun * nodes),
            )

    def _deal(self, states: float, widths: Doubles) -> list[Batch]:
        """Take batches that will lead to about so many states: first what waves have left."""
        layer, stretch = self.in_stretch()
        states_from = np.cumsum(widths[-2::-1])[::-1]
        batches: list[Batch] = []
        while stretch.left and states > 0:
            batch = stretch.left.pop()
            level = batch.paths.depth - self.depth
            # A lucky family is larger than its share says, and stays about as large as it is.
            by_size = len(batch.paths.ranks) * (len(states_from) - level)
            states -= max(batch.share * states_from[level], by_size)
            batches.append(batch)
        blocks: list[Paths] = []
        while stretch.blocks_dealt < layer.blocks and states > 0:
            blocks.append(layer.block(stretch.blocks_dealt))
            stretch.blocks_dealt += 1
            states -= len(blocks[-1].ranks) / layer.states * states_from[0]
        if blocks:
            fresh = joined(blocks)
            batches.append(Batch(fresh, len(fresh.ranks) / layer.states))
        return batches

    def enter(self, number: int, result: WaveResult) -> float:
        """Take the result of an open wave. With the last one, the stretch ends.

        Returns how many of the `states_to_come` that has dealt with.
        """
        layer, stretch = self.in_stretch()
        wave = stretch.open_waves.pop(number)
        states_before = self.states_to_come(self.width)
        stretch.thresholds.learn(wave, result, self._widths_of_stretch(), self._tuning)
        states_done = states_before - self.states_to_come(self.width)
        stretch.reached.add(result.reached)
        stretch.left += result.left
        stretch.nodes += result.nodes
        if not (stretch.open_waves or stretch.left or stretch.blocks_dealt < layer.blocks):
            self._end_stretch(stretch.reached.paths)
        return states_done

    def _end_stretch(self, reached: Paths) -> None:
        if not len(reached.ranks):
            # The waves of a very narrow beam can all die out, which a plain beam never does.
            narrowest = self.setting.beam_tuning.narrowest
            beam = next(self.best_states(narrowest))
            while beam.depth < reached.depth:
                beam.advance(narrowest)
            reached = _unranked_states(beam)
        self.take_layer(reached)


def _unranked_states(beam: Beam) -> Paths:
    """Return a plain beam's states. Their ranks are left out, since all of a layer goes on."""
    return from_whole_paths(beam.paths(), np.zeros(beam.width, np.float32))


def compile_wave_kernels() -> None:
    """Compile the kernels for a pool of up to 256 pieces, by a beam over a tiny puzzle."""
    beam = WaveBeam(warm_up_problem(), BeamConfiguration((0, 1)), (1, 1), 0, 0)
    beam.begin_stretch()
    beam.plan(1, 1)
    # A wave that may take a single node leaves its states on the stack, which are then written out.
    result = run_wave(beam.setting, beam.open_waves[0]._replace(most_nodes=1))
    drop_below(result.reached, 0.0)
