"""One builder under several seeds, since one run says little about a strategy."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.builders.built import Built


def over_seeds(
    builder: Callable[..., Built], seeds: Iterable[int], *, limits: Limits | None = None
) -> Built:
    """The best run of `builder(limits=...)`, which has the whole of the limits for each seed.

    Its `statistics["seeds"]` has the `runs`, and the `median`, `min` and `max` of their scores. A
    signal ends the series, and the run that it cut short is not among them.
    """
    best, runs, kept = None, [], 0
    for seed in seeds:
        built = builder(limits=replace(limits or Limits(), seed=seed))
        best = max(best or built, built, key=lambda run: run.score)
        kept += built.statistics.get("kept", 0)
        if built.interrupted:
            break
        runs.append({"seed": seed, "score": built.score, "score_before": built.score_before})
    if best is None:
        raise InputError("there is no seed to run", "give at least one")
    scores = [run["score"] for run in runs]
    summary = {"median": median(scores), "min": min(scores), "max": max(scores)} if runs else {}
    statistics = {**best.statistics, "seeds": {"runs": runs, **summary}}
    statistics |= {"kept": kept} if "kept" in statistics else {}
    return replace(best, statistics=statistics, interrupted=built.interrupted)
