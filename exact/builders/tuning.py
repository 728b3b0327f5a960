"""What the builders' scores and speed depend on. All were tuned on the official set."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class BuilderTuning:
    # Attempts
    growth: int = 4  # so the largest attempt outweighs all before it
    node_share: float = 1 / 8  # of the node limit, for one attempt
    time_share: float = 0.7  # of the time left, since an attempt that is cut short is lost
    memory_share: float = 0.7  # the rest is the interpreter's and numba's
    least_nodes: int = 50_000  # an attempt's set-up, or a small board's node limit never comes
    finalists: int = 3  # a board one point behind sometimes wins in the finish
    small_board_share: float = 0.4  # the prover takes it on whole, and needs only a start
    cells_per_attempt: int = 12  # of a small board

    # Beams
    break_cost: float = 4.0  # against the look-ahead; 3 to 8 do about as well
    jitter: float = 0.02  # breaks ties, so that attempts differ
    narrowest: int = 64  # gives a full board at once
    widest: int = 2**16
    completion_width: int = 1024  # for the empty cells of a board to improve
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
    openings: int = 12  # shuffles that a restart tries,
    opening_share: float = 0.06  # for this share of its nodes

    # The finish
    efforts: tuple[int, ...] = (2_000_000, 30_000_000, 500_000_000)  # nodes a refill, by round
    nodes_per_second: int = 20_000_000  # turns an effort into time, without a node limit
    refill_setup: int = 100_000  # what starting the prover costs
    beam_share: float = 0.6  # of the finish, since beams gain more than proofs
    beam_depths: tuple[int, ...] = (4, 5, 5, 6)  # rows to refill: where the breaks gather
    most_beams: int = 24
    widest_refill: int = 2**14


TUNING = BuilderTuning()
