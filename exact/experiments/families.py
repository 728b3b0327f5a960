"""The families of a suite. Each draws problems of a grade, and decides them.

A draw depends only on its random generator. So every search here has a node limit and never a time
limit, one thread, and a memory cap that no container's quota changes.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.limits import Limits
from e2exact.builders.commands import mosaic
from e2exact.instances import generate
from e2exact.instances.expectation import expectation
from e2exact.methods import solve_problem

MAX_GRADE = 9

_SEEDS = 2**31
_MEMORY_MB = 512


class Draw(NamedTuple):
    """Some related questions. Each result is decided, and its problem has a budget of breaks."""

    results: list[Result]
    label: str = ""  # This goes into the files' names, and must not tell the answer.
    nodes: int | None = None


class Family(NamedTuple):
    """`draw` takes the grade, the draw's number within the grade from 1, and the generator."""

    draw: Callable[[int, int, random.Random], Draw]
    describe_grade: Callable[[int], str]
    description: str
    default_grades: tuple[int, int]
    default_count: int


# ---- Planted puzzles

# A grade's puzzles take these steps in turn, from the number of colours at the hardness peak.
_COLOUR_STEPS = (0, -1, 1, -2, 2)


def _planted_side(grade: int) -> int:
    return grade + 4


@cache
def _peak_colours(side: int) -> int:
    """Return the most inner colours with which a random puzzle still expects a solution.

    With fewer, solutions abound. With more, a wrong placement fails sooner.
    """

    def expected_solutions(colours: int) -> float:
        puzzle = generate(side, side, colours=colours).puzzle
        return float(expectation(puzzle).by_depth[-1]) / 4  # The board's turns count as one.

    return next(colours for colours in count(1) if expected_solutions(colours + 1) < 1)


def _draw_planted(grade: int, number: int, rng: random.Random) -> Draw:
    side = _planted_side(grade)
    colours = _peak_colours(side) + _COLOUR_STEPS[(number - 1) % len(_COLOUR_STEPS)]
    board = generate(side, side, colours=colours, seed=rng.randrange(_SEEDS))
    problem = Problem.refill(Board.empty(board.puzzle), range(side * side), max_breaks=0)
    result = Result(problem, problem.apply(board.placements), 0, "generate", seconds=0.0)
    return Draw([result], f"{side}x{side}-c{colours}")


def _describe_planted(grade: int) -> str:
    side = _planted_side(grade)
    return f"{side}×{side}, with the peak at {_peak_colours(side)} inner colours"


# ---- Endgames

_FEWEST_NODES = 1000
_GROWTH = 4
# Boards of several qualities give bands with few breaks and with many.
_BUILDING_NODES = (10**5, 10**6, 10**7)
# Where the board at hand is over the budget, the search first spends nodes on looking for another.
_FIRST_BOARD_NODES = 3 * 10**6
_MOST_BOARDS = 200


def _node_range(grade: int) -> range:
    """Return the sizes that the search's refutation may have in this grade."""
    return range(_FEWEST_NODES * _GROWTH ** (grade - 1), _FEWEST_NODES * _GROWTH**grade)


def _draw_endgame(grade: int, number: int, rng: random.Random) -> Draw:
    wanted = _node_range(grade)
    # Finding the optimum may take more nodes than refuting one break fewer.
    nodes_allowed = 2 * wanted.stop
    for _ in range(_MOST_BOARDS):
        for problem in _bands(_build_board(rng), grade, rng):
            best = _solve(problem, nodes_allowed)
            if best.status != "optimal" or not best.breaks:
                continue
            tighter = replace(problem, max_breaks=best.breaks - 1)
            refuted = _solve(tighter, _FIRST_BOARD_NODES + nodes_allowed)
            if refuted.board:
                raise SoundnessError("a band has a filling that is better than its optimum")
            nodes = refuted.statistics.get("nodes", 0)
            if refuted.status == "infeasible" and nodes in wanted:
                reached = replace(best, problem=replace(problem, max_breaks=best.breaks))
                return Draw([reached, refuted], nodes=nodes)
    raise InputError(f"no band of {_MOST_BOARDS} boards has grade {grade}", "try another --seed")


def _build_board(rng: random.Random) -> Board:
    limits = _limits(rng.choice(_BUILDING_NODES), seed=rng.randrange(_SEEDS))
    built = mosaic("official", finish=False, limits=limits)
    if built.interrupted:
        raise KeyboardInterrupt
    return built.board


def _bands(board: Board, grade: int, rng: random.Random) -> Iterator[Problem]:
    """Yield the bands along the board's sides that may have this grade, in a random order."""
    # For the same nodes, a SAT solver finds two rows several times easier than three. So they
    # serve only in the lowest grades, which deeper bands rarely reach.
    depths = (2, 3) if grade <= 3 else (3, 4)
    regions = [
        region
        for depth in depths
        for region in (
            Region(top=depth),
            Region(bottom=depth),
            Region(left=depth),
            Region(right=depth),
        )
    ]
    for region in rng.sample(regions, len(regions)):
        yield Problem.refill(board, region.on(board))


def _limits(nodes: int, seed: int = 0) -> Limits:
    return Limits(node_limit=nodes, seed=seed, threads=1, memory_mb=_MEMORY_MB)


def _solve(problem: Problem, nodes: int) -> Result:
    result = solve_problem(problem, method="search", limits=_limits(nodes))
    # Passing over a band for either of these reasons would make another suite than the seed's.
    if result.interrupted:
        raise KeyboardInterrupt
    if result.failure:
        raise MemoryError
    # The time is all that would differ between two runs.
    return replace(result, seconds=0.0)


def _describe_endgame(grade: int) -> str:
    wanted = _node_range(grade)
    return f"refuted in {wanted.start:,} to {wanted.stop:,} nodes"


FAMILIES = {
    "endgame": Family(
        _draw_endgame,
        _describe_endgame,
        "Each formula asks whether a band of two to four rows or columns of a full Eternity II "
        "board can be refilled, from its own pieces, with at most a given number of mismatched "
        "edges. The boards were built by a beam search. The formulas come in pairs, a and b in a "
        "random order: one allows the fewest mismatches that are possible and is satisfiable, and "
        "the other allows one fewer and is unsatisfiable. A pair's grade is set by the nodes in "
        "which a special-purpose search refutes the second.",
        default_grades=(1, 7),
        default_count=3,
    ),
    "planted": Family(
        _draw_planted,
        _describe_planted,
        "Each formula asks for a perfect board of a square edge-matching puzzle. The puzzle was "
        "cut from a random perfect board, so every formula is satisfiable. The grade sets the "
        "size. The number of inner colours, which follows the c in a file's name, lies within two "
        "of the hardness peak, where a random puzzle of that size only just expects a solution.",
        default_grades=(1, 4),
        default_count=len(_COLOUR_STEPS),
    ),
}
