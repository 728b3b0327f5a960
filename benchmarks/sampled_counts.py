"""How close `count --estimate` comes, and how often its interval holds the count.

python benchmarks/sampled_counts.py [frames] [coverage]
"""

import itertools
import random
import statistics
import time
from typing import NamedTuple

from common import header, met, row, run_sections

import e2exact
from e2exact import Ban, Clue, Puzzle

FRAMES = 4.05191e37  # Raphaël Anjou's exact count of the official set's frames, without clues.
FRAME_SEEDS = 5
CPU_SECONDS = 10

PROBLEMS_A_FAMILY = 25
# A smaller tree would be sampled whole, and a larger one takes long to count.
FEWEST_NODES, MOST_NODES = 2 * 10**5, 4 * 10**6
# Sampling gets so many nodes for each that the exact count took.
EFFORTS = (0.25, 2)


def frames():
    """Sample on one thread for ten seconds of processor time, however busy the machine is."""
    e2exact.estimate_count("official", frame=True, node_limit=10**6)  # This compiles the kernels.
    header("Seed", "Estimate", "95% interval", "Error", "CPU seconds", "Within 2%")
    for seed in range(FRAME_SEEDS):
        started = time.process_time()

        def stop_in_time(_progress, started=started):
            # Progress is reported four times a second, so this stops at the last report in time.
            if time.process_time() - started > CPU_SECONDS - 0.3:
                raise KeyboardInterrupt

        limits = {"time_limit": 3600, "threads": 1, "seed": seed, "on_progress": stop_in_time}
        found = e2exact.estimate_count("official", frame=True, clues="none", **limits)
        seconds = time.process_time() - started
        error, (low, high) = found.estimated_count / FRAMES - 1, found.count_range
        figures = f"{found.estimated_count:.4g}", f"{low:.4g} to {high:.4g}", f"{error:+.2%}"
        row(seed, *figures, seconds, met(abs(error) < 0.02))


# Each family turns random numbers into a puzzle, and the keywords of a question about it.


def planted(rng, sides, colours, frame_colours):
    return e2exact.generate(
        rng.choice(sides),
        rng.choice(sides),
        colours=rng.choice(colours),
        frame_colours=rng.choice(frame_colours),
        seed=rng.randrange(2**30),
    ).puzzle


def many_solutions(rng):
    """Whole puzzles with few colours, and so with identical and symmetric pieces."""
    return planted(rng, (4, 5), (2, 3), (1, 2)), {}


def few_solutions(rng):
    """Whole puzzles near the hardness peak, where a large tree holds a handful of solutions."""
    return planted(rng, (6,), (6, 7), (2, 3)), {}


def uneven_colours(rng):
    """Whole puzzles in which one colour is common and others are rare."""
    even = planted(rng, (5, 6), (8, 10, 12), (2, 3))
    inner = sorted({colour for piece in even.pieces if 0 not in piece for colour in piece})
    merged = set(rng.sample(inner, len(inner) // 2))
    pieces = [[min(merged) if c in merged else c for c in piece] for piece in even.pieces]
    return Puzzle(even.width, even.height, pieces), {}


def small_frames(rng):
    return planted(rng, (6, 7), (6,), (4, 5)), {"frame": True}


def blocks(rng):
    """Blocks of a larger puzzle, which have spare pieces, open sides and perhaps a clue."""
    board = e2exact.generate(8, 8, colours=rng.randint(9, 12), clues=4, seed=rng.randrange(2**30))
    return board.puzzle, {"block": (0, rng.randint(0, 3), rng.randint(3, 4), 3)}


def whole_with_breaks(rng):
    return planted(rng, (5,), (5, 6, 7), (3, 4)), {"max_breaks": rng.randint(2, 4)}


def blocks_with_breaks(rng):
    block = 0, rng.randint(0, 1), 3, 3
    return planted(rng, (5,), (7, 9), (4, 5)), {"block": block, "max_breaks": 2}


def pins_and_bans(rng):
    board = e2exact.generate(6, 6, colours=4, seed=rng.randrange(2**30))
    cells = rng.sample(range(36), 9)
    pins = [Clue(cell, *divmod(board.placements[cell], 4)) for cell in cells[:5]]
    bans = [Ban(cell, board.placements[cell] // 4) for cell in cells[5:]]
    return board.puzzle, {"pins": pins, "bans": bans}


FAMILIES = (
    many_solutions,
    few_solutions,
    uneven_colours,
    small_frames,
    blocks,
    whole_with_breaks,
    blocks_with_breaks,
    pins_and_bans,
)


class Counted(NamedTuple):
    puzzle: Puzzle
    question: dict
    count: int
    nodes: int


def counted_problems(family):
    """Yield the family's problems that have fillings and a tree of the right size."""
    for seed in itertools.count():
        puzzle, question = family(random.Random(f"{family.__name__} {seed}"))
        exact = e2exact.count(puzzle, **question, node_limit=MOST_NODES)
        if exact.count and exact.statistics["nodes"] >= FEWEST_NODES:
            yield Counted(puzzle, question, exact.count, exact.statistics["nodes"])


class Trial(NamedTuple):
    verdict: str  # "held", "missed", or "none" if the sample gave no estimate
    spread: float  # the interval's upper end over its lower end


def trial(problem, effort, seed):
    nodes = effort * problem.nodes
    found = e2exact.estimate_count(problem.puzzle, **problem.question, node_limit=nodes, seed=seed)
    if found.estimated_count is None:
        return Trial("none", 0.0)
    low, high = found.count_range
    return Trial("held" if low <= problem.count <= high else "missed", high / low)


def summary(trials):
    verdicts = [one.verdict for one in trials]
    spreads = [one.spread for one in trials if one.verdict != "none"]
    median = f"{statistics.median(spreads):.3g}" if spreads else ""
    return *(verdicts.count(verdict) for verdict in ("held", "missed", "none")), median


def coverage():
    problems = {
        family.__name__: list(itertools.islice(counted_problems(family), PROBLEMS_A_FAMILY))
        for family in FAMILIES
    }
    for effort in EFFORTS:
        header(f"Family, at effort {effort}", "Held", "Missed", "No estimate", "Median high/low")
        everything = []
        for name, members in problems.items():
            trials = [trial(one, effort, len(everything) + n) for n, one in enumerate(members)]
            everything += trials
            row(name, *summary(trials))
        held, missed, *rest = summary(everything)
        row("All", held, missed, *rest)
        print(f"\n90% of the intervals hold the count: {met(held >= 0.9 * (held + missed))}")
        print(f"90% of the problems have such an interval: {met(held >= 0.9 * len(everything))}")


if __name__ == "__main__":
    run_sections(frames, coverage)
