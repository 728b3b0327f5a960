"""What the search's speed depends on. No value here can change an answer.

Sizes are in nodes, and so is effort: one node stands for about twenty nanoseconds.
"""

from dataclasses import dataclass
from typing import NamedTuple

from e2exact.running.store import SAVE_SECONDS
from e2exact.running.workers import CONNECT_SECONDS


class Tier(NamedTuple):
    """A size of suffix tables. Costs are for 80 cells and one plane, and grow with both."""

    keys: int
    repaid_at: float  # nodes in the sweep
    megabytes: int
    max_scale: float


@dataclass(frozen=True, kw_only=True)
class SearchTuning:
    typical_rate: float = 4e7  # nodes a second on one core, where only the magnitude matters
    growth: float = 5.0  # what one more break of budget typically costs

    # Deepening
    trivial_nodes: int = 5_000  # a sweep this small is mostly set-up, so a budget is skipped
    trial_nodes: float = 3e6  # a sweep without a plan may run this long: about a plan's cost
    skipped_budgets: int = 2  # below a board that looks optimal; more would save little
    worth_forecasting: float = 1e8  # below this, the time left is not worth a sample

    # Planning
    worth_planning: float = 3e7  # below this, the first samples cost more than they save
    planning_share: float = 0.1  # of the sweep's expected nodes
    planning_time_share: float = 0.2  # of the time left, so that a short run also searches
    max_planning: float = 4e9  # plans have stopped improving by then
    sample_rate: float = 1.0  # of learning from a sample; twice this makes the weights swing
    count_rate: float = 0.6  # from a smaller budget's exact counts, whose tree ends sooner
    planning_rounds: int = 50  # beyond these, more effort widens the samples instead
    rounds_to_race: int = 16  # with fewer, samples cannot tell orders apart
    plain_rivals: int = 4  # a band has as many scans along its length
    rival_margin: float = 1.2  # by less than this, another order may only have been lucky
    perfect_rival_margin: float = 2.5  # with one start, a sample can miss most of a tree
    sample_width: int = 4000  # shared by up to ten starts; narrower ones miss the heavy subtrees
    widest_sample: int = 8000  # a wider one may reach the sampler's cap on work
    nodes_a_key: int = 4  # what building a table costs, for each cell
    price_with_tables: float = 2.0  # of a node, with no break; a little high, since samples err
    price_with_chains: float = 2.5
    worth_merging: float = 3e8  # of a count; trying takes up to a second
    merging_megabytes: int = 128  # its peak
    least_merging: float = 1.5  # nodes for each one left; less does not repay the short batches
    sample_setup: int = 40_000  # what setting up one sample costs
    max_sampled_starts: int = 32  # the others are taken to be average
    ranking_budget: int = 12  # a larger budget ranks orders no differently, only slower
    tiers: tuple[Tier, ...] = (
        Tier(90_000, 5e8, 400, 1.25),
        Tier(6_000, 3e6, 40, 6),
        Tier(400, 0, 0, 60),
    )

    # Better boards, between sweeps
    worth_improving: float = 2e7  # a smaller sweep finds a better board as fast itself
    improving_share: float = 0.1  # of the next sweep; it falls while nothing is found
    last_improving_share: float = 0.03  # of the last sweep, before the budgets below it are skipped
    max_improving: float = 1e9  # beams and windows have stalled by then
    hopeless: float = 20  # times the nodes that the time left allows
    beam_share: float = 0.3  # of the windows' nodes, since windows gain more on a good board
    beams_after: float = 3e7  # of windows, if there is a board: a short proof compiles no beam
    cells_per_break: int = 6  # guesses a budget, at which a beam's orders are ranked
    first_beam: int = 2**14  # places times cells: some ten milliseconds
    widest_beam: int = 2**17  # a wider one would hold up the proof for seconds
    beam_megabytes: int = 32  # for each thread
    window_nodes: int = 2**20  # windows shrink or grow until most finish within this
    route_setup: int = 30_000  # what building one route costs

    # Work units
    unit_nodes: int = 2**22  # about a tenth of a second, which a limit or a signal may have to wait
    smallest_unit: int = 2**19  # replaying the way to a unit takes some ten thousand nodes
    worth_threads: int = 10**5  # handing out a unit takes as long as this many
    remote_unit_scale: int = 8  # a round trip to a Dask worker takes milliseconds
    listing_nodes: float = 5e7  # between a listing's pauses, each of which wastes a unit a thread
    connect_seconds: float = CONNECT_SECONDS
    save_seconds: float = SAVE_SECONDS

    # The turns of `rank`, in seconds
    first_turn: float = 0.02  # about as long as its set-up and its quick board
    turn_growth: float = 2.0  # times all that the board had before, so set-up stays a small part
    longest_turn: float = 20  # a kill loses no more, and a risen bar is seen this soon
    turn_improving_share: float = 0.25  # for beams, whose score places the board in the queue
    points_a_doubling: float = 2.0  # a board that scores this much more gets twice the time
    beam_rate: float = 5e6  # places times cells a second, where only the magnitude matters

    # Meet in the middle
    half_keys: int = 400  # suffix tables are built for each budget, so they stay small,
    half_levels: int = 12  # but cover all the breaks that an entry may have
    half_worth_improving: float = 5e6  # lower than the search's, since tables fill the memory
    entries_a_job: int = 2**12  # enough to hide the hand-over to a thread
    baseline_mb: int = 256  # the interpreter, numba and the search's own arrays


TUNING = SearchTuning()
