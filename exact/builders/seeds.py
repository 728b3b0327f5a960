"""One builder under several seeds, since one run says little about a strategy."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Unpack

from e2exact.board.public import LimitFields, public
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.builders.built import Built

_GIVE_A_BUILDER = 'give something like partial(mosaic, "official")'


@public
def over_seeds(
    builder: Callable[..., Built],
    seeds: Iterable[int],
    *,
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> Built:
    """Call `builder(limits=...)` once for each of the `seeds`, and return the best run.

    Each run has the whole of the limits, with its seed in place of theirs. The answer's
    `statistics["seeds"]` has the `runs`, and the `median`, `min` and `max` of their scores. A
    signal ends the series, and the run that it cut short is not among them.
    """
    _check_builder(builder)
    if limits is None and isinstance(builder, partial):
        limits = builder.keywords.get("limits")
    best: Built | None = None
    runs: list[Document] = []
    kept = not_kept = 0
    interrupted = False
    for seeded in _with_each_seed(limits or Limits(), seeds):
        built = builder(limits=seeded)
        if not isinstance(built, Built):
            raise InputError(f"the builder returned a {type(built).__name__}", _GIVE_A_BUILDER)
        if best is None or built.score > best.score:
            best = built
        kept += built.statistics.get("kept", 0)
        not_kept += built.not_kept
        if interrupted := built.interrupted:
            break
        runs.append({"seed": seeded.seed, "score": built.score, "score_before": built.score_before})
    if best is None:
        raise InputError("there is no seed to run", "give at least one")
    statistics = {**best.statistics, "seeds": _summary(runs)}
    if "kept" in statistics:
        statistics["kept"] = kept
    return replace(best, statistics=statistics, interrupted=interrupted, not_kept=not_kept)


def _check_builder(builder: Callable[..., Built]) -> None:
    try:
        inspect.signature(builder).bind(limits=None)
    except TypeError as error:
        raise InputError(
            f"the builder cannot be called with limits alone ({error!s:.60})", _GIVE_A_BUILDER
        ) from error


def _with_each_seed(limits: Limits, seeds: Iterable[int]) -> Iterable[Limits]:
    """A list is checked before the first run. Other seeds are checked in turn: they may not end."""
    seeded = (replace(limits, seed=seed) for seed in seeds)
    return list(seeded) if isinstance(seeds, tuple) else seeded


def _summary(runs: list[Document]) -> Document:
    if not runs:
        return {"runs": runs}
    scores = [run["score"] for run in runs]
    return {"runs": runs, "median": median(scores), "min": min(scores), "max": max(scores)}
