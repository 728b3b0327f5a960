"""The search against the stand-alone checker, on problems past the reach of brute force."""

import random
from dataclasses import replace

from e2exact import Limits, Method, Problem, Region, generate
from e2exact.board.board import EMPTY
from e2exact.board.defects import defect_cells, halo_cells
from e2exact.board.runtime.clock import Clock
from e2exact.checking import e2check
from e2exact.methods import run_method
from e2exact.search.counting import count_fillings
from e2exact.search.tuning import SearchTuning, Tier
from support.problems import random_board

KINDS = "band", "halo", "block", "scattered", "whole", "open sides", "budget", "count"
# Larger trees are left out for the time that they take, whatever their answers are.
_MOST_NODES = 10**6


def medium_problem(rng, kind):
    """12 to about 30 cells, with clues, identical pieces, and separate frame colours or not."""
    width, height = (rng.randint(4, 5) if kind == "whole" else rng.randint(5, 9) for _ in range(2))
    swaps, clues, colours = rng.choice([1, 2, 4]), rng.choice([0, 0, 2]), rng.randint(4, 12)
    if rng.random() < 0.4:
        frame, seed = rng.randint(2, 4), rng.randrange(2**30)
        options = {"colours": colours, "frame_colours": frame, "damage": swaps, "clues": clues}
        board = generate(width, height, seed=seed, **options)
    else:
        noise = rng.choice([0, 0.02] if kind == "count" else [0.02, 0.05, 0.1])
        board = random_board(rng, width, height, colours, noise=noise, swaps=swaps, clues=clues)
    puzzle, size = board.puzzle, width * height
    if kind == "whole":
        cells = range(size)
    elif kind == "scattered":
        cells = rng.sample(range(size), rng.randint(12, 24))
    elif kind == "halo":
        defects = defect_cells(board) or [0]
        cells = halo_cells(puzzle, rng.sample(defects, min(2, len(defects))), 2)
    elif kind in ("band", "budget"):
        side, depth = rng.choice(["top", "bottom", "left", "right"]), rng.randint(2, 3)
        cells = Region(**{side: depth}).select(puzzle)
    else:
        rows, columns = rng.randint(3, 5), rng.randint(4, 5)
        corner = rng.randint(0, height - rows), rng.randint(0, width - columns)
        cells = Region(block=(*corner, rows, columns)).select(puzzle)
    if kind in ("open sides", "count"):
        around = set(Problem.refill(board, halo_cells(puzzle, cells, 1)).cells) - set(cells)
        lifted = rng.sample(sorted(around), rng.randint(0, min(len(around), 6)))
        board = board.with_placements(lifted, [EMPTY] * len(lifted))
    return Problem.refill(board, cells)


def by_checker(problem, budget, plan, *, counting=False):
    """The count, or else a filling within the budget, or None."""
    search = e2check.Search(e2check.Problem(problem.to_json()), budget, plan, counting)
    outcomes = (search.run(unit, bytearray(1)) for unit in range(search.units))
    if counting:
        return sum(count for count, _ in outcomes)
    return next((filling for _, filling in outcomes if filling is not None), None)


def compare(seed):
    """Returns the case's kind, and whether there was something to find."""
    rng, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    # Tables of every size, from the first node on, or else as the search itself chooses.
    tiers = (Tier(rng.choice([30, 400, 6000]), 0, 0, 99),)
    tuning = rng.choice([SearchTuning(), SearchTuning(tiers=tiers, unit_nodes=3000)])
    if kind in ("count", "whole") and rng.random() < 0.5:
        tuning = SearchTuning(worth_planning=0, max_planning=1, price_with_chains=0, sample_width=9)
    while True:
        problem, clock = medium_problem(rng, kind), Clock(Limits(node_limit=_MOST_NODES, seed=seed))
        if kind == "count":
            counted = count_fillings(problem, Method(), clock, tuning)
            if counted.decided:
                assert by_checker(problem, 0, counted.plan, counting=True) == counted.count, seed
                return kind, counted.count > 0
            continue
        if kind == "budget":
            problem = replace(problem, max_breaks=rng.randint(0, problem.breaks_before))
        result = run_method(problem, "search", clock, tuning=tuning)
        # Half of the cases are improvable.
        better = result.board is not None if kind == "budget" else result.improved
        if result.decided and better == bool(seed // len(KINDS) % 2):
            break
    plan = rng.choice([result.plan, None])
    assert by_checker(problem, result.lower_bound - 1, plan) is None, seed
    if result.board:
        filling = by_checker(problem, result.lower_bound, plan)
        assert problem.apply(filling).breaks_touching(problem.cells) == result.breaks, seed
    return kind, better
