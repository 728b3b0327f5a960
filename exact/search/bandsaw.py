"""The method `mitm` (BANDSAW): cut the region in two, and raise the budget until the halves meet.

If a filling has at most K breaks, its first half has at most floor(K/2) of them, or else its second
has at most floor((K−1)/2). So table each half up to its share, and for every entry search the other
half with the pieces and the budget that remain. Joining the two tables first finds an evenly
split filling without that search.
"""

import threading
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from e2exact.board.run import Run
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.stops import Reason, Stop
from e2exact.board.runtime.wording import aim_of_budget
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.colour_bounds import colour_bound
from e2exact.mitm.depth_first import DepthFirstSearch
from e2exact.mitm.halves import Cut, HalfTable, join, narrowest_cut
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.mitm.route import Pruning
from e2exact.search import deepening
from e2exact.search.executor import Executor, open_executor
from e2exact.search.improver import Improver
from e2exact.search.runner import thread_search
from e2exact.search.tuning import TUNING, SearchTuning


def solve(run: Run, tuning: SearchTuning = TUNING) -> None:
    if len(run.problem.cells) == 1:
        # One cell has no halves.
        deepening.solve(run, tuning)
        return
    candidates = Candidates(run.problem)
    run.prove(colour_bound(candidates))
    with open_executor(candidates, run.clock, tuning) as executor:
        _Bandsaw(run, executor).raise_the_budget()


class _Half(NamedTuple):
    """The first half of a cut, and the most breaks that its table's fillings may have."""

    cut: Cut
    most_breaks: int


class _Bandsaw:
    def __init__(self, run: Run, executor: Executor) -> None:
        self._run = run
        self._executor = executor
        self._candidates = executor.candidates
        self._tuning = tuning = executor.tuning
        self._lock = threading.Lock()
        keys = tuning.half_keys if self._candidates.planes <= 4 else 0
        self._pruning = Pruning(keys, tuning.half_levels)
        self._slice = tuning.unit_nodes // self._candidates.planes
        run.statistics.update(nodes=0, table_entries=0)

    def raise_the_budget(self) -> None:
        run, clock, candidates = self._run, self._run.clock, self._candidates
        clock.watch(self._progress)
        improver = Improver(run, self._executor)
        improver.first_board(clock.unmetered())
        ranking = min(run.upper_bound - 1, self._tuning.ranking_budget)
        order = ranked_orders(candidates, tree_size_model(candidates), ranking)[0]
        cut = narrowest_cut(candidates, order)
        while not clock.expired:
            nodes_before, budget = run.statistics["nodes"], run.lower_bound
            if self._searched_in_full(cut, budget) and run.upper_bound > budget:
                run.prove(budget + 1)
            nodes = run.statistics["nodes"] - nodes_before
            if nodes > self._tuning.half_worth_improving and not clock.expired:
                improver.improve(nodes / 2, clock.unmetered())

    def _progress(self, _stage: str) -> Progress:
        run = self._run
        rate = run.statistics["nodes"] / max(run.clock.elapsed, 1e-3)
        return replace(run.progress(aim_of_budget(run.lower_bound)), nodes_per_second=rate)

    def _advance(self, dfs: DepthFirstSearch) -> int:
        arrivals = dfs.advance(self._slice)
        with self._lock:
            self._run.statistics["nodes"] += dfs.nodes
        self._run.clock.spend(dfs.nodes)
        dfs.nodes = 0
        return arrivals

    def _searched_in_full(self, cut: Cut, budget: int) -> bool:
        """Search one budget. The answer is false if a filling or a limit ended the search."""
        halves = [_Half(cut, budget // 2)]
        if budget:
            halves.append(_Half(cut.mirrored(self._candidates), (budget - 1) // 2))
        built = self._executor.map(partial(self._table, budget), halves)
        tables = [table for table in built if table is not None]
        if len(tables) < len(built):
            return False
        statistics = self._run.statistics
        statistics["table_entries"] = max(statistics["table_entries"], sum(t.size for t in tables))
        if budget and (filling := join(self._candidates, *tables)) is not None:
            self._run.offer(filling)
        step = self._tuning.entries_a_job
        jobs = [(table, first) for table in tables for first in range(0, table.size, step)]
        return all(self._executor.map(self._complete, jobs))

    def _table(self, budget: int, half: _Half) -> HalfTable | None:
        """Table all fillings of a half within its breaks. Return None if a limit came first."""
        cap = self._run.clock.limits.memory_mb
        megabytes_for_tables = max(cap - self._tuning.baseline_mb, cap / 4)
        # The two tables share that, less a tenth for their searches.
        max_bytes = megabytes_for_tables * 2**20 * 0.9 / 2
        try:
            table = HalfTable(self._candidates, *half, budget, self._pruning, int(max_bytes))
        except MemoryError as error:
            raise InputError(f"this machine cannot spare {cap} MB", "lower --memory") from error
        dfs = thread_search()
        dfs.begin(self._candidates.masks, table.route, goal=table.cut.first_size)
        while not dfs.finished:
            if self._advance(dfs) and not table.add(*dfs.arrivals()[:2]):
                cause = f"the table reached its cap of {cap} MB"
                cure = "raise --memory, or use --method search"
                self._run.clock.fail(Stop(Reason.OUT_OF_MEMORY, f"{cause}; {cure}"))
                self._run.clock.stop()
            if self._run.clock.expired:
                return None
        return table

    def _complete(self, job: tuple[HalfTable, int]) -> bool:
        """Search the other half for some entries. Return True if none can be completed."""
        table, first = job
        if self._run.clock.expired:
            return False
        dfs, end = thread_search(), min(first + self._tuning.entries_a_job, table.size)
        dfs.begin(self._candidates.masks, table.route)
        for start in range(first, end, dfs.batch):
            dfs.stand_on(table.nodes[start : min(start + dfs.batch, end)], table.cut.first_size)
            while not dfs.finished:
                found = self._advance(dfs)
                if found:
                    _, paths, origins = dfs.arrivals()
                    bits = np.concatenate([table.paths[start + int(origins[0])], paths[0]])
                    self._run.offer(self._candidates.filling(table.cut.order, bits))
                if found or self._run.clock.expired:
                    return False
        return True
