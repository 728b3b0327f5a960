"""A beam in waves as a header and named arrays, from which it goes on exactly where it stood."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.documents import Document
from e2exact.mitm.waves.layer import GrowingLayer
from e2exact.mitm.waves.paths import Paths
from e2exact.mitm.waves.search import Stretch, WaveBeam
from e2exact.mitm.waves.thresholds import Thresholds
from e2exact.mitm.waves.wave import Batch, Wave

Arrays = Mapping[str, NDArray[Any]]

_THRESHOLDS = [field.name for field in fields(Thresholds)]
# The batches of all open waves are stored in one list. This stands for the wave of any other batch.
_NO_WAVE = -1


def saved(beam: WaveBeam) -> tuple[Document, Arrays]:
    """Describe a beam that is in a stretch. The large arrays are views, and not copies."""
    layer, stretch = beam.in_stretch()
    waves, reached = list(stretch.open_waves.values()), stretch.reached
    owned = [(wave.number, batch) for wave in waves for batch in wave.batches]
    owned += [(_NO_WAVE, batch) for batch in stretch.left]
    header = {
        "width": beam.width,
        "depth": beam.depth,
        "block": layer.block_states,
        "layer_depths": beam.layer_depths,
        "blocks_dealt": stretch.blocks_dealt,
        "waves_planned": stretch.waves_planned,
        "nodes": stretch.nodes,
        "waves": [[wave.number, wave.seed, wave.most_nodes] for wave in waves],
        "batches": [
            [
                number,
                batch.share,
                batch.paths.depth,
                len(batch.paths.records),
                len(batch.paths.ranks),
            ]
            for number, batch in owned
        ],
    }
    batches = [batch.paths for _, batch in owned]
    arrays = {
        "layer_records": layer.paths.records,
        "layer_ranks": layer.paths.ranks,
        "block_order": layer.order,
        "reached_records": reached.paths.records,
        "reached_ranks": reached.paths.ranks,
        "reached_threshold": np.array(reached.threshold),
        "batch_records": np.concatenate([np.zeros(0, np.uint16), *(p.records for p in batches)]),
        "batch_ranks": np.concatenate([np.zeros(0, np.float32), *(p.ranks for p in batches)]),
        "wave_thresholds": np.array([wave.thresholds for wave in waves], np.float32),
        **{f"threshold_{name}": getattr(stretch.thresholds, name) for name in _THRESHOLDS},
    }
    return header, arrays


def restore(beam: WaveBeam, header: Document, arrays: Arrays) -> None:
    """Bring a new beam to where one of the same problem, configuration and seed stood.

    Each array is asked for only once, so that `arrays` can read them from a file one by one.
    """
    # This layer is copied, and so comes first, while there is room for it twice.
    end_depth = header["layer_depths"][0]
    reached = GrowingLayer(end_depth, beam.layer_memory, beam.setting.tuning)
    reached.threshold = float(arrays["reached_threshold"])
    reached.add(Paths(end_depth, arrays["reached_records"], arrays["reached_ranks"]))
    layer = Paths(header["depth"], arrays["layer_records"], arrays["layer_ranks"])
    thresholds = Thresholds(**{name: arrays[f"threshold_{name}"] for name in _THRESHOLDS})

    batches: dict[int, list[Batch]] = {_NO_WAVE: []}
    records, ranks = arrays["batch_records"], arrays["batch_ranks"]
    for number, share, depth, words, states in header["batches"]:
        paths = Paths(depth, records[:words].copy(), ranks[:states].copy())
        batches.setdefault(number, []).append(Batch(paths, share))
        records, ranks = records[words:], ranks[states:]
    gains, waves = thresholds.optimistic_gains, {}
    for (number, seed, most_nodes), its in zip(
        header["waves"], arrays["wave_thresholds"], strict=True
    ):
        waves[number] = Wave(number, seed, batches[number], layer.depth, its, gains, most_nodes)

    beam.take_layer(layer, (header["block"], arrays["block_order"]))
    beam.width = header["width"]
    beam.aim_at(header["layer_depths"])
    beam.stretch = Stretch(
        thresholds,
        reached,
        open_waves=waves,
        left=batches[_NO_WAVE],
        blocks_dealt=header["blocks_dealt"],
        waves_planned=header["waves_planned"],
        nodes=header["nodes"],
    )
