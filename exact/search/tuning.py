"""What the search's speed depends on. No value here can change an exact answer.

Sizes are in nodes, and so is effort: one node stands for about twenty nanoseconds.
"""

from dataclasses import dataclass
from typing import NamedTuple

from e2exact.running.store import SAVE_SECONDS
from e2exact.running.workers import CONNECT_SECONDS


class Tier(NamedTuple):
    """A size of suffix tables. Its costs are for 80 cells and one plane, and grow with both."""

    keys: int
    repaid_at: float  # A sweep of this many nodes repays building the tables.
    megabytes: int
    max_scale: float  # The tier is not used where its costs would grow by more than this.


@dataclass(frozen=True, kw_only=True)
class SearchTuning:
    # One core makes about this many nodes a second. Only the magnitude matters.
    typical_rate: float = 4e7
    # One more break of budget typically makes a sweep this many times larger.
    growth: float = 5.0

    # ---- Deepening

    # A sweep this small is mostly set-up, so its budget is skipped.
    trivial_nodes: int = 5_000
    # A sweep without a proper plan may run this long, which is about what a plan costs.
    trial_nodes: float = 3e6
    # This many budgets are skipped below a board that looks optimal. More would save little.
    skipped_budgets: int = 2
    # The time left of a smaller sweep is not worth a sample.
    worth_forecasting: float = 1e8

    # ---- Planning

    # For a smaller sweep, the first samples cost more than they save.
    worth_planning: float = 3e7
    # Planning takes this share of the sweep's expected nodes.
    planning_share: float = 0.1
    # It takes at most this share of the time left, so that a short run also searches.
    planning_time_share: float = 0.2
    # Plans have stopped improving after this effort.
    max_planning: float = 4e9
    # Weights learn from a sample at this rate. Twice as much makes them swing.
    sample_rate: float = 1.0
    # They learn more slowly from exact counts, since a smaller budget's tree ends sooner.
    count_rate: float = 0.6
    # Beyond this many rounds, more effort widens the samples instead.
    planning_rounds: int = 50
    # With fewer rounds than this, samples cannot tell orders apart.
    rounds_to_race: int = 16
    # A band has this many scans along its length, and they all take part in the race.
    plain_rivals: int = 4
    # An order that wins by a smaller factor may only have been lucky.
    rival_margin: float = 1.2
    # With a budget of 0 there is one start, and a sample can miss most of its tree.
    perfect_rival_margin: float = 2.5
    # Up to ten starts share this width. Narrower samples miss the heavy subtrees.
    sample_width: int = 4000
    # A wider sample may reach the sampler's cap on work.
    widest_sample: int = 8000
    # Setting up one sample costs this much.
    sample_setup: int = 40_000
    # No more starts than these are sampled. The others are taken to be average.
    max_sampled_starts: int = 32
    # A larger budget ranks orders no differently, only more slowly.
    ranking_budget: int = 12
    # Building a table costs this much for each key and cell.
    nodes_a_key: int = 4
    # With no break, a node that looks ahead costs this many plain ones. The prices are a little
    # high, since samples err.
    price_with_tables: float = 2.0
    price_with_chains: float = 2.5
    # Trying to merge a count takes up to a second, so a smaller one is not worth it.
    worth_merging: float = 3e8
    # Merging needs this much memory at its peak.
    merging_megabytes: int = 128
    # A merged layer must be smaller by this factor, or it does not repay its short batches.
    least_merging: float = 1.5
    tiers: tuple[Tier, ...] = (
        Tier(keys=90_000, repaid_at=5e8, megabytes=400, max_scale=1.25),
        Tier(keys=6_000, repaid_at=3e6, megabytes=40, max_scale=6),
        Tier(keys=400, repaid_at=0, megabytes=0, max_scale=60),
    )

    # ---- Better boards, between sweeps

    # A smaller sweep finds a better board as fast itself.
    worth_improving: float = 2e7
    # Better boards get this share of the next sweep's nodes. It falls while nothing is found.
    improving_share: float = 0.1
    # They get this share of the deciding sweep, before the budgets below it are skipped.
    last_improving_share: float = 0.03
    # Beams and windows have stalled after this effort.
    max_improving: float = 1e9
    # A sweep is hopeless if it needs this many times the nodes that the time left allows.
    hopeless: float = 20
    # Beams get this share of the windows' nodes, since windows gain more on a good board.
    beam_share: float = 0.3
    # If there is a board, the windows first get this much, so that a short proof compiles no beam.
    beams_after: float = 3e7
    # A beam's orders are ranked for a budget of one break in this many cells.
    cells_per_break: int = 6
    # The first beams make this many states, which takes some ten milliseconds.
    first_beam: int = 2**14
    # A wider beam would hold up the proof for seconds.
    widest_beam: int = 2**17
    # Each thread's beam may take this much memory.
    beam_megabytes: int = 32
    # Windows shrink or grow until most of them finish within this effort.
    window_nodes: int = 2**20
    # Building one route costs this much.
    route_setup: int = 30_000

    # ---- Work units

    # A unit takes about a tenth of a second, for which a limit or a signal may have to wait.
    unit_nodes: int = 2**22
    # Replaying the way to a unit takes some ten thousand nodes, so it must be far larger.
    smallest_unit: int = 2**19
    # Handing a unit to another thread takes as long as this many nodes.
    worth_threads: int = 10**5
    # A unit for a Dask worker is this many times larger, since the round trip takes milliseconds.
    remote_unit_scale: int = 8
    # A listing pauses after this effort. Each pause wastes one unit on each thread.
    listing_nodes: float = 5e7
    # After its time has run out, a listing still checks so many fillings, in about half a second.
    listed_after_a_stop: int = 2000
    connect_seconds: float = CONNECT_SECONDS
    save_seconds: float = SAVE_SECONDS

    # ---- The turns of `rank`, in seconds

    # The first turn is about as long as its set-up and its quick board.
    first_turn: float = 0.02
    # A later turn is this many times all the earlier ones, so that set-up stays a small part.
    turn_growth: float = 2.0
    # A kill loses no more than this, and a bar that has risen is seen this soon.
    longest_turn: float = 20
    # Beams get this share of a turn, since their score decides the board's priority.
    turn_improving_share: float = 0.25
    # A board that scores this much more gets twice the time.
    points_a_doubling: float = 2.0
    # A beam makes about this many states a second. Only the magnitude matters.
    beam_rate: float = 5e6

    # ---- Sampled counts

    # A narrower population spends most of its time on setting up each depth.
    first_population: int = 32
    # A population is this share of all the earlier ones together. Wide ones find rare fillings, but
    # the interval needs many of like width, and this share keeps it worth about thirty.
    population_share: float = 1 / 16
    # A stop discards the populations that are under way, and a wider one could take minutes.
    widest_population: int = 2**20

    # ---- Meet in the middle

    # Suffix tables are built for each budget, so they have few keys.
    half_keys: int = 400
    # But their levels cover all the breaks that an entry may have.
    half_levels: int = 12
    # Better boards pay sooner than in the search, since tables fill the memory.
    half_worth_improving: float = 5e6
    # A job has enough entries to hide the time of handing it to a thread.
    entries_a_job: int = 2**12
    # The interpreter, numba and the search's own arrays take this much.
    baseline_mb: int = 256


TUNING = SearchTuning()
