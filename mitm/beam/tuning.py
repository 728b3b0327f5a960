"""What a beam's boards and speed depend on. All were tuned on the official set.

A rank is a natural logarithm: of about how many good boards a partial one leads to.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class BeamTuning:
    # Ranking
    break_cost: float = 4.5  # 3 to 7 score alike, and a higher cost lists fewer children
    corners: int = 4  # the plain orders have no more at a time, even beside a clue
    near_miss: float = 0.018  # what a piece that breaks one side of a corner is worth: exp(-4)
    favour: float = 0.4  # for each unit of a piece's favour, on the empty board
    favour_until: float = 0.8  # the share of the board at which it has faded to nothing
    noise: float = 0.1  # breaks ties
    opening_noise: float = 1.5  # or else wide beams repeat each other
    opening_share: float = 0.08  # of the board

    # Choosing the children
    slack: float = 1.8  # few children gain as much as the best, so breaks are tried less
    sample: int = 512  # states that set the threshold: the width then varies by some 5%
    overshoot: float = 1.06  # cutting a wider beam back takes one thread many passes
    chunks: tuple[int, int] = (2**12, 2**15)  # the fewest and most states in a thread's job
    advised_surplus: float = 1.5  # children that the kernel lists for each that advice keeps
    prune_after: int = 2  # widths of new history: more would save little time, and cost memory
    least_history: int = 2**17  # less is not worth pruning

    # Widths
    narrowest: int = 16  # to finish a beam that is out of time
    most_growth: int = 4  # in a step, since a few states have only so many good children
    memory_of_costs: float = 0.9  # the weight of earlier steps in the cost of a state
    margin: float = 0.98  # of the limit, since a beam that overruns it ends narrow


TUNING = BeamTuning()
