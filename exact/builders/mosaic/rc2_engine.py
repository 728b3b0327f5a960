"""The engine `rc2`, which is MOSAIC as it was published.

Each block is a MaxSAT problem whose soft clauses are its seams. RC2 gives its fillings with the
fewest breaks first. A depth-first search takes the best filling of each block in turn, and once the
board is full it backtracks into the last blocks for their next best.
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice

from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.mosaic.reserve import withheld_by_block
from e2exact.builders.orders import Block, cut_into_blocks
from e2exact.builders.tuning import BuilderTuning
from e2exact.encodings.maxsat import maxsat_model

# Glucose lets other threads run while it solves, and CaDiCaL does not.
_SOLVER = "glucose4"
_SLICE_CONFLICTS = 1000
# Loading a clause costs about as much as so many propagations.
_NODES_PER_CLAUSE = 4


class _GaveUpError(Exception):
    """The attempt was stopped, or the cost passed the budget."""


class _SlicedRC2(RC2):  # type: ignore[misc]
    """Solves in slices of conflicts, between which it can stop. A propagation counts as a node."""

    def __init__(self, formula: WCNF, budget: int, attempt: Attempt) -> None:
        super().__init__(formula, solver=_SOLVER)
        self._budget, self._attempt = budget, attempt
        self._propagations = 0

    def _call_oracle(self, assumptions: Sequence[int] = (), expect_interrupt: bool = False) -> bool:
        satisfiable: bool | None = None
        while satisfiable is None:
            if self._attempt.clock.expired or self.cost > self._budget:
                raise _GaveUpError
            self.oracle.conf_budget(_SLICE_CONFLICTS)
            # Only a call that expects an interrupt releases the GIL.
            satisfiable = self.oracle.solve_limited(assumptions, expect_interrupt=True)
            propagations = self.oracle.accum_stats()["propagations"]
            self._attempt.clock.spend(propagations - self._propagations)
            self._propagations = propagations
        return satisfiable


def fillings(problem: Problem, attempt: Attempt) -> Generator[tuple[int, ...]]:
    """RC2 finds an optimum, a blocking clause rules it out, and RC2 goes on from there."""
    if attempt.clock.expired or not problem.fillable:
        return
    model = maxsat_model(replace(problem, max_breaks=None))
    soft = WCNF()
    soft.nv = model.variables
    for variable in model.break_variables:
        soft.append([-variable], weight=1)
    with _SlicedRC2(soft, problem.ceiling, attempt) as rc2:
        add_clause = rc2.oracle.solver.add_clause
        for clause in model.cnf.formula.clauses():
            add_clause(clause)
            if attempt.clock.flag[0]:
                return
        # Random phases make the attempts differ.
        signs = attempt.rng.choice([-1, 1], model.variables).tolist()
        rc2.oracle.set_phases([sign * variable for variable, sign in enumerate(signs, 1)])
        attempt.clock.spend(_NODES_PER_CLAUSE * model.cnf.formula.count())
        try:
            while (assignment := rc2.compute()) is not None:
                filling = model.filling(assignment)
                yield filling
                rc2.add_clause(model.blocking_clause(filling))
        except _GaveUpError:
            return


def builder(
    start: Board, shape: tuple[int, int], order: str, reserve: float, tuning: BuilderTuning
) -> Builder:
    """Return the builder whose attempts each try at most as many fillings as their size."""
    blocks = cut_into_blocks(start, shape, order)
    return Builder(
        name="mosaic",
        prepare=lambda: None,
        run=partial(_search_depth_first, start, blocks, reserve),
        smallest=len(blocks),
        largest=len(blocks) + tuning.backtracking_solves,
        share=0.7,
    )


def _search_depth_first(
    start: Board, blocks: Sequence[Block], reserve: float, attempt: Attempt
) -> None:
    """A *level* is a generator of the boards that extend one board by the next block."""
    withheld = withheld_by_block(start, blocks, reserve, attempt)
    best = attempt.board = start

    def extensions(board: Board, level: int) -> Generator[Board]:
        pool = set(board.unplaced_pieces) - withheld[level]
        budget = None
        if best.filled.all():
            # Only a board with fewer breaks than the best is of interest.
            budget = best.breaks - 1 - board.breaks
            if budget < 0:
                return
        problem = Problem(board, blocks[level], tuple(pool), budget)
        with closing(fillings(problem, attempt)) as ranked:
            yield from map(problem.apply, islice(ranked, attempt.tuning.fillings_per_level))

    levels, tried = [extensions(start, 0)], 0
    try:
        while levels and tried < attempt.size and best.score < best.max_score:
            board = next(levels[-1], None)
            if board is None or (best.filled.all() and board.breaks >= best.breaks):
                # This level's later fillings are no better.
                levels.pop().close()
                attempt.counters["backtracks"] += 0 if attempt.clock.expired else 1
                continue
            tried += 1
            if board.placed > best.placed or len(levels) == len(blocks):
                best = attempt.board = board
            if len(levels) < len(blocks):
                levels.append(extensions(board, len(levels)))
            # Closing a level frees its solver. It then yields nothing more.
            too_old = len(levels) - attempt.tuning.open_levels - 1
            if too_old >= 0:
                levels[too_old].close()
    finally:
        for level in levels:
            level.close()
