"""The method `search`: raise the budget until a filling fits it.

Each budget that is searched in vain is a proven lower bound, so the first filling found at the
lower bound is optimal.
"""

from e2exact.board.documents import Document, integer, integers, reading_fields
from e2exact.board.run import Run
from e2exact.mitm.catalogue import Catalogue
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.search.checkpoint import Checkpoint, open_checkpoint
from e2exact.search.crew import Crew, open_crew
from e2exact.search.improver import Improver
from e2exact.search.planner import Planner, pruning_for
from e2exact.search.units import Sweep, Task


def solve(run: Run) -> None:
    catalogue = Catalogue(run.problem)
    with open_crew(catalogue, run.clock) as crew:
        planner, improver = Planner(crew, 0), Improver(run, crew)
        run.statistics["nodes"] = 0
        limit = run.clock.limits.node_limit
        if run.board is None and run.problem.ceiling:
            improver.first_board()
        guess, sweep = 1e3, None

        def going() -> bool:
            used = run.statistics["nodes"] + improver.nodes + (sweep.nodes if sweep else 0)
            return not run.over and (limit is None or used < limit)

        while going():
            if guess > 3e6 and run.problem.ceiling:
                improver.improve(guess / 20, going)
            if not going():
                break
            plan, guess = planner.plan(run.lower_bound, guess, going)
            sweep = Sweep.of(
                Task(plan, run.lower_bound, pruning_for(guess / (run.lower_bound + 1)))
            )
            crew.work(sweep, guess, going)
            if sweep.filling:
                run.offer(sweep.filling)
            elif sweep.exhausted:
                run.prove(sweep.task.budget + 1)
            run.statistics["nodes"] += sweep.nodes
            guess, sweep = 6 * max(sweep.nodes, guess / 6), None
        run.statistics["nodes"] += improver.nodes
