"""What the builders' scores and speed depend on. All were tuned on the official set."""

from dataclasses import dataclass
from typing import NamedTuple

from e2exact.mitm.beam.tuning import BeamTuning
from e2exact.mitm.waves.tuning import WaveTuning
from e2exact.running.store import SAVE_SECONDS


class Rewards(NamedTuple):
    """What an operator of a repair earns for each way in which its move can end."""

    rejected: float = 0.2
    accepted: float = 1
    gain: float = 4
    new_best: float = 10


@dataclass(frozen=True, kw_only=True)
class BuilderTuning:
    # --- Attempts ---
    # Each attempt is this many times as large as the last, so the largest outweighs all before it.
    growth: int = 4
    # One attempt may take this share of a node limit.
    node_share: float = 1 / 8
    # It may take this share of the time left, since an attempt that is cut short is lost.
    time_share: float = 0.7
    # A paced attempt that would cost more than this share takes all that is left instead.
    ramp_share: float = 0.03
    # Attempts that run side by side may take this share of the memory cap.
    memory_share: float = 0.7
    # The interpreter and numba take this much, however wide a beam is.
    baseline_mb: int = 256
    # A cap that is lower than that still leaves this share of it to a beam.
    least_memory_share: float = 0.1
    # Setting an attempt up counts as so many nodes, or a small board's node limit would never come.
    least_nodes: int = 50_000
    # So many boards go into the finish, where one that is a point behind sometimes wins.
    finalists: int = 3
    # The exact search takes on a small board whole, and needs only a start. So the attempts get a
    # small share and a narrow beam, and there is one more of them for every so many cells.
    small_board_share: float = 0.4
    small_board_width: int = 2**16
    cells_per_attempt: int = 12

    # --- Long runs ---
    # Checkpoints are this far apart, or further if saving would take more than its share of time.
    save_seconds: float = SAVE_SECONDS
    saving_share: float = 0.02
    # `--keep` gets at most so many boards of one beam, whose last step may hold millions.
    most_kept: int = 1000
    # Without it, a beam gives so many boards that tie. A narrow beam gives one for so many units of
    # its width, so that rescoring them costs next to nothing.
    most_ties: int = 32
    width_per_tie: int = 1024
    # If this is not 0, a beam gives boards that differ in at least this share of their cells. They
    # are at most so many points behind its best.
    least_difference: float = 0
    good_margin: int = 3
    # The run waits so many seconds for attempts on a cluster that end with the time limit.
    remote_patience: float = 2

    # --- Beams ---
    beam: BeamTuning = BeamTuning()  # noqa: RUF009 (it is frozen)
    # One unit of a beam's width takes at most this. It plans beams that run side by side.
    bytes_per_width: int = 512
    # The first beam is this narrow, so that it gives a full board at once.
    narrowest: int = 64
    # These are points (share of the board filled, share of the width). Breaks come late, and so do
    # the choices that matter.
    widths: tuple[tuple[float, float], ...] = (
        (0, 0.2),
        (0.4, 0.45),
        (0.62, 0.7),
        (0.77, 0.8),
        (0.92, 1),
        (1, 0.1),
    )
    # `improve` fills a board's empty cells with a beam this wide.
    completion_width: int = 4096
    # A beam that runs out of time with more cells than this to go is completed greedily.
    hurried_cells: int = 1024

    # --- Beams in waves ---
    waves: WaveTuning = WaveTuning()  # noqa: RUF009 (it is frozen)
    # A beam that is wider than this goes in waves even if it would fit, since they are faster. That
    # holds up to so many cells. Beyond them, starting each stretch from the first cell costs more.
    widest_plain: int = 2**17
    most_cells_in_early_waves: int = 1024
    # The layers take this share of a beam's memory. The rest is for the waves that are under way.
    layers_share: float = 0.8
    # A wave takes about a tenth of a second, so that stopping is quick and little is lost. With
    # many workers it takes longer, so that no more than some fifty end in a second.
    wave_nodes: int = 2**23
    wave_nodes_per_slot: int = 2**20
    # The waves at the start and the end of a stretch are short. On a cluster each costs the
    # coordinator some milliseconds, so there they have at least these nodes.
    least_remote_nodes: int = 2**21
    least_wave_nodes_per_slot: int = 2**16
    # Under a node limit so many waves are planned ahead, and so no more workers than this can help.
    waves_planned_ahead: int = 32
    # A beam hands in boards so many times on its way. Each time takes a beam of this share of its
    # width, or of the widest.
    previews: int = 0
    preview_share: float = 1 / 1024
    widest_preview: int = 2**15

    # --- Trials of the scan's symmetries ---
    # The scans differ by tenths of a point, so choosing one is worth no more than this share.
    trial_share: float = 0.05
    # On a slow or busy machine the trials may take this multiple of it. Then the leader is taken.
    trial_overrun: float = 1.5
    # A trial that is narrower than this is mostly overhead.
    trial_width: int = 1024
    # Beyond so many trials of each scan, wider ones tell more than further ones do.
    trial_repeats: int = 6
    # A round's widths, times the cells, add up to at most this. The ranking is clear by then.
    most_trials: int = 2**27
    # A beam makes about so many nodes a second on one core. Only the magnitude matters.
    beam_rate: float = 3e7
    # In a beam as narrow as a trial, each cell takes so many nodes for each unit of width.
    nodes_per_width: float = 8

    # --- Beams over larger blocks ---
    # A break weighs this much against the look-ahead. Anything from 3 to 8 does about as well.
    break_cost: float = 4.0
    # This noise decides ties, so that attempts differ.
    jitter: float = 0.02
    # One thread runs each of these beams, and it stores whole boards, so it gets no wider.
    widest: int = 2**16
    # One board gives so many fillings of a block, so that it cannot crowd out the others.
    fillings_each: int = 64
    # A block that yields nothing within so many nodes is split into cells. A wider beam gets more.
    block_nodes: int = 1_000_000
    nodes_per_cell_and_board: int = 200
    # The reserve is released once this share of the other inner pieces is placed.
    release: float = 0.75

    # --- The engine rc2 ---
    # Later fillings of a block seldom lead to a better board.
    fillings_per_level: int = 3
    # After so many more solves than there are blocks, a restart pays more than backtracking.
    backtracking_solves: int = 16
    # Each open level holds a solver, and backtracking seldom climbs further than this.
    open_levels: int = 8

    # --- The backtracker ---
    # The first restart has so few nodes that it gives a board at once.
    first_restart: int = 2**21
    # A restart with more nodes than this stays stuck with its first cells.
    longest_restart: int = 2**27
    # A restart makes so many probes, which together get this share of its nodes.
    probes: int = 12
    probe_share: float = 0.06

    # --- Parts of presets ---
    # These are the least and the most nodes for one exact tail.
    tail_nodes: tuple[int, int] = (2**20, 2**24)
    # A beam this wide lays a frame. It tries so often, unless it lays a perfect one sooner.
    frame_width: int = 64
    frame_tries: int = 8
    # A restart has so many nodes in which to reach the least depth.
    patience: int = 2**23
    # A rung of the ladder must gain so many cells. This is the published figure.
    least_rung: int = 4
    # A repair has this share of the limits of `improve`, and the finish has the rest.
    repair_share: float = 0.93
    # One exact refill of a repair may take so many nodes.
    repair_nodes: int = 2**20
    # Beams wait while they have had more than this share of a repair.
    repair_beam_share: float = 0.9
    # After each move, its operator's weight moves this part of the way towards its reward.
    reaction: float = 0.1
    rewards: Rewards = Rewards()  # noqa: RUF009 (it is a tuple)
    # A kick exchanges up to so many pieces, which makes about four to eight breaks.
    kicked_cells: int = 3

    # --- The finish ---
    # In each round, one refill may take so many nodes.
    efforts: tuple[int, ...] = (2_000_000, 30_000_000, 500_000_000)
    # Without a node limit, this rate turns an effort into time.
    nodes_per_second: int = 20_000_000
    # Starting the exact search counts as so many nodes.
    refill_setup: int = 100_000
    # Beams gain more than proofs do, so they get this share of the finish.
    beam_share: float = 0.6
    # Each beam refills one of these numbers of rows, which is where the breaks gather.
    beam_depths: tuple[int, ...] = (4, 5, 5, 6)
    # More or wider beams than these seldom win more.
    most_beams: int = 24
    widest_refill: int = 2**16


TUNING = BuilderTuning()
