"""Joins independent estimates of a count into one, with a 95% interval.

Each estimate is unbiased, and its variance falls about as its width grows. So they are averaged
with their widths as weights. They are also skewed: most fall a little short, and a few are far too
large. A plain interval would then often lie below the count, so this one differs in three ways.

1. It is Student's interval for the logarithm of the mean, so it reaches further up than down.
2. Its upper end supposes that one more estimate came, like the one that raised the mean most.
3. By the rule of three, n sampled fillings may well miss a kind that makes up 3/n of all. So the
   margin is at least that, even if all the estimates agree.

No interval can allow for a large family of fillings of which the samples saw no sign.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2exact.mitm.orders import Floats
from e2exact.mitm.population import Descent

# Fewer estimates say too little about their own spread.
FEWEST_DESCENTS = 5
# This allows for the rounding of floats.
_LEAST_MARGIN = 1e-9


class LogInterval(NamedTuple):
    """The natural logarithms of an estimate and of the ends of its interval."""

    low: float
    middle: float
    high: float


def log_interval(descents: Sequence[Descent]) -> LogInterval | None:
    """Return None if the descents are too few, or if they found no filling."""
    if descents and not descents[-1].thinned:
        return _of_a_whole_tree(descents[-1])
    fillings = sum(descent.fillings for descent in descents)
    if len(descents) < FEWEST_DESCENTS or not fillings:
        return None
    log_counts = np.array([descent.log_count for descent in descents])
    widths = np.array([descent.width for descent in descents], np.float64)
    log_unit = float(log_counts.max())
    counts = np.exp(log_counts - log_unit)
    least_margin = max(3 / fillings, _LEAST_MARGIN)

    mean, margin = _mean_and_margin(counts, widths)
    middle = log_unit + math.log(mean)
    margin = max(margin, least_margin)

    luckiest = np.argmax(widths * (counts - mean))
    with_one_more = np.append(np.arange(len(counts)), luckiest)
    raised_mean, raised_margin = _mean_and_margin(counts[with_one_more], widths[with_one_more])
    raised_high = log_unit + math.log(raised_mean) + raised_margin
    return LogInterval(middle - margin, middle, max(middle + margin, raised_high))


def _of_a_whole_tree(descent: Descent) -> LogInterval | None:
    """A population that was never thinned has left nothing to chance."""
    if not descent.fillings:
        return None
    middle = descent.log_count
    return LogInterval(middle - _LEAST_MARGIN, middle, middle + _LEAST_MARGIN)


def _mean_and_margin(counts: Floats, widths: Floats) -> tuple[float, float]:
    """Return the weighted mean, and the half-width of its 95% interval as a share of it."""
    shares = widths / widths.sum()
    mean = float(shares @ counts)
    effective_number = 1 / float(shares @ shares)
    freedom = effective_number - 1
    variance = float(np.sum((shares * (counts - mean)) ** 2)) * effective_number / freedom
    # This is the 97.5% point of Student's distribution, by the first terms of its expansion.
    quantile = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    return mean, quantile * math.sqrt(variance) / mean
