"""What the builders' scores and speed depend on. All were tuned on the official set."""

from dataclasses import dataclass
from typing import NamedTuple

from e2exact.mitm.beam.tuning import BeamTuning
from e2exact.running.store import SAVE_SECONDS


class Rewards(NamedTuple):
    """What an operator of a repair earns for each way in which its move can end."""

    rejected: float = 0.2
    accepted: float = 1
    gain: float = 4
    new_best: float = 10


@dataclass(frozen=True, kw_only=True)
class BuilderTuning:
    # Attempts
    growth: int = 4  # so the largest attempt outweighs all before it
    node_share: float = 1 / 8  # of the node limit, for one attempt
    time_share: float = 0.7  # of the time left, since an attempt that is cut short is lost
    ramp_share: float = 0.03  # a paced attempt that would cost more takes all that is left instead
    memory_share: float = 0.7  # the rest is the interpreter's and numba's
    baseline_mb: int = 256  # which is this much, however wide a beam is,
    least_memory_share: float = 0.1  # but a lower cap still leaves a beam something
    least_nodes: int = 50_000  # an attempt's set-up, or a small board's node limit never comes
    finalists: int = 3  # a board one point behind sometimes wins in the finish
    small_board_share: float = 0.4  # the prover takes it on whole, and needs only a start
    small_board_width: int = 2**16  # for the same reason
    cells_per_attempt: int = 12  # of a small board

    # Long runs
    save_seconds: float = SAVE_SECONDS  # between checkpoints,
    saving_share: float = 0.02  # or more, if saving a wide beam would take more of the time
    most_kept: int = 1000  # boards of one beam, whose last step may hold millions
    most_ties: int = 32  # of one beam without --keep,
    width_per_tie: int = 1024  # and fewer of a narrow one, so that rescoring costs next to nothing
    remote_patience: float = 2  # seconds, for the attempts that end with the time limit

    # Beams
    beam: BeamTuning = BeamTuning()  # noqa: RUF009 (it is frozen)
    place_bytes: int = 512  # at most, to plan beams that run side by side
    narrowest: int = 64  # gives a full board at once
    # (share of the board filled, share of the width): breaks, and so choices, come late
    widths: tuple[tuple[float, float], ...] = (
        (0, 0.15),
        (0.4, 0.35),
        (0.7, 1),
        (0.92, 1),
        (1, 0.1),
    )
    completion_width: int = 4096  # for the empty cells of a board to improve
    hurried_cells: int = 1024  # a beam that is out of time with more to go is completed greedily

    # Trials of the scan's symmetries
    trial_share: float = 0.05  # the scans differ by tenths of a point, so they are worth no more
    trial_overrun: float = 1.5  # of that share, on a slow or busy machine; then the leader is taken
    trial_width: int = 1024  # a narrower beam is mostly overhead,
    trial_repeats: int = 6  # and beyond these repeats wider ones tell more
    most_trials: int = 2**19  # widths in a round: the ranking is clear by then
    beam_rate: float = 3e7  # nodes a second on one core, where only the magnitude matters
    nodes_per_place: float = 8  # and cell, in a beam as narrow as a trial

    # Beams over larger blocks
    break_cost: float = 4.0  # against the look-ahead; 3 to 8 do about as well
    jitter: float = 0.02  # breaks ties, so that attempts differ
    widest: int = 2**16  # one thread runs each, and every place holds whole boards
    fillings_each: int = 64  # of a block from one board, so that no board crowds out the others
    block_nodes: int = 1_000_000  # a block that yields nothing within these is split into cells,
    nodes_per_cell_and_board: int = 200  # and a wider beam gets more
    release: float = 0.75  # the reserve is released once this share of the other pieces is placed

    # The engine rc2
    fillings_per_level: int = 3  # later ones seldom lead to a better board
    backtracking_solves: int = 16  # then a restart pays more
    open_levels: int = 8  # each holds a solver, and backtracking seldom climbs further

    # The backtracker
    first_restart: int = 2**21  # gives a board at once
    longest_restart: int = 2**27  # a longer one stays stuck with its first cells
    probes: int = 12  # shuffles that a restart tries,
    probe_share: float = 0.06  # for this share of its nodes

    # Parts of presets
    tail_nodes: tuple[int, int] = (2**20, 2**24)  # the least and the most for one exact tail
    frame_width: int = 64  # of the beam that lays a frame
    frame_tries: int = 8  # until one is perfect
    patience: int = 2**23  # nodes for a restart to reach the least depth
    least_rung: int = 4  # cells that a round of the ladder must gain, as published
    repair_share: float = 0.93  # of improve's limits; the finish has the rest
    repair_nodes: int = 2**20  # for one exact refill
    repair_beam_share: float = 0.9  # beams wait while they have had more of a repair than this
    rewards: Rewards = Rewards()  # noqa: RUF009 (it is a tuple)
    reaction: float = 0.1  # how far a weight moves towards a reward
    kicked_cells: int = 3  # exchanging two or three pieces makes about four to eight breaks

    # The finish
    efforts: tuple[int, ...] = (2_000_000, 30_000_000, 500_000_000)  # nodes a refill, by round
    nodes_per_second: int = 20_000_000  # turns an effort into time, without a node limit
    refill_setup: int = 100_000  # what starting the prover costs
    beam_share: float = 0.6  # of the finish, since beams gain more than proofs
    beam_depths: tuple[int, ...] = (4, 5, 5, 6)  # rows to refill: where the breaks gather
    most_beams: int = 24
    widest_refill: int = 2**16  # wider ones seldom win more


TUNING = BuilderTuning()
