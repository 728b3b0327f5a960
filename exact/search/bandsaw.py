"""The method `mitm` (BANDSAW): cut the region in two, and raise the budget until the halves meet.

If a filling has at most K breaks, its first half has at most floor(K/2) of them, or else its second
has at most floor((K−1)/2). So table each half up to its share, and for every entry search the other
half with the pieces and the budget that remain. Joining the two tables first finds an evenly
split filling without that search.
"""

import math
import threading
from dataclasses import replace
from functools import partial

import numpy as np

from e2exact.board.run import Run
from e2exact.board.runtime.errors import InputError
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.mitm.halves import Cut, HalfTable, join, narrowest_cut
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.mitm.route import Pruning
from e2exact.search import deepening
from e2exact.search.executor import UNIT_NODES, Executor, open_executor
from e2exact.search.improver import Improver
from e2exact.search.units import thread_search

PRUNING = Pruning(suffix_keys=400, suffix_levels=12)
_BASELINE_MB = 256  # the interpreter, numba and the search's own arrays
_WORTH_IMPROVING = 5e6
_ENTRIES_A_JOB = 2**12


def solve(run: Run, pruning: Pruning = PRUNING) -> None:
    if len(run.problem.cells) == 1:
        # One cell has no halves.
        deepening.solve(run)
        return
    candidates = Candidates(run.problem)
    run.prove(colour_bound(candidates))
    with open_executor(candidates, run.clock) as executor:
        _Bandsaw(run, executor, pruning).raise_the_budget()


class _Bandsaw:
    def __init__(self, run: Run, executor: Executor, pruning: Pruning) -> None:
        self._run, self._executor, self._candidates = run, executor, executor.candidates
        self._pruning = pruning if executor.candidates.planes <= 4 else Pruning()
        self._lock, self._report_due = threading.Lock(), 0.0
        self._slice = UNIT_NODES // self._candidates.planes
        run.statistics.update(nodes=0, table_entries=0)

    def raise_the_budget(self) -> None:
        run, candidates = self._run, self._candidates
        improver = Improver(run, self._executor)
        if run.board is None and run.problem.ceiling:
            improver.first_board()
        order = ranked_orders(
            candidates, tree_size_model(candidates), min(run.upper_bound - 1, 12)
        )[0]
        cut = narrowest_cut(candidates, order)
        while self._keep_going():
            nodes, budget = run.statistics["nodes"], run.lower_bound
            if self._searched_in_full(cut, budget) and run.upper_bound > budget:
                run.prove(budget + 1)
            nodes = run.statistics["nodes"] - nodes
            if nodes > _WORTH_IMPROVING and run.problem.ceiling:
                improver.improve(nodes / 2, self._keep_going)

    def _keep_going(self, nodes: int = 0) -> bool:
        run = self._run
        with self._lock:
            run.statistics["nodes"] += nodes
            if run.clock.elapsed >= self._report_due:
                self._report_due = run.clock.elapsed + 0.25
                rate = run.statistics["nodes"] / max(run.clock.elapsed, 1e-3)
                progress = run.progress(f"budget {run.lower_bound}")
                run.clock.report(replace(progress, nodes_per_second=rate))
        limit = run.clock.limits.node_limit
        within = run.statistics["nodes"] < (math.inf if limit is None else limit)
        return within and not run.over and "error" not in run.statistics

    def _searched_in_full(self, cut: Cut, budget: int) -> bool:
        sides = [(cut, budget // 2), (cut.mirrored(self._candidates), (budget - 1) // 2)]
        built = self._executor.map(partial(self._table, budget), sides if budget else sides[:1])
        tables = [table for table in built if table is not None]
        if len(tables) < len(built):
            return False
        statistics = self._run.statistics
        statistics["table_entries"] = max(statistics["table_entries"], sum(t.size for t in tables))
        if budget and (filling := join(self._candidates, *tables)) is not None:
            self._run.offer(filling)
        jobs = [(t, first) for t in tables for first in range(0, t.size, _ENTRIES_A_JOB)]
        return all(self._executor.map(self._complete, jobs))

    def _table(self, budget: int, side: tuple[Cut, int]) -> HalfTable | None:
        """All of one half's light fillings, or None if a limit came first."""
        cap = self._run.clock.limits.memory_mb
        max_bytes = max(cap - _BASELINE_MB, cap / 4) * 2**20 * 0.9 / 2
        try:
            table = HalfTable(self._candidates, *side, budget, self._pruning, int(max_bytes))
        except MemoryError as error:
            raise InputError(f"this machine cannot spare {cap} MB; lower --memory") from error
        dfs = thread_search()
        dfs.begin(self._candidates.stock, table.route, goal=table.cut.first_size)
        while not dfs.finished:
            if dfs.advance(self._slice) and not table.add(*dfs.arrivals()[:2]):
                self._run.statistics["error"] = (
                    f"the table reached its cap of {cap} MB; raise --memory, or use --method search"
                )
                return None
            nodes, dfs.nodes = dfs.nodes, 0
            if not self._keep_going(nodes):
                return None
        return table

    def _complete(self, job: tuple[HalfTable, int]) -> bool:
        """Search the other half for some entries. True if none of them can be completed."""
        table, first = job
        if not self._keep_going():
            return False
        dfs, end = thread_search(), min(first + _ENTRIES_A_JOB, table.size)
        dfs.begin(self._candidates.stock, table.route)
        for start in range(first, end, dfs.batch):
            dfs.stand_on(table.nodes[start : min(start + dfs.batch, end)], table.cut.first_size)
            while not dfs.finished:
                found = dfs.advance(self._slice)
                if found:
                    _, paths, origins = dfs.arrivals()
                    bits = np.concatenate([table.paths[start + int(origins[0])], paths[0]])
                    self._run.offer(self._candidates.filling(table.cut.order, bits))
                nodes, dfs.nodes = dfs.nodes, 0
                if not self._keep_going(nodes) or found:
                    return False
        return True
