import numpy as np
from hypothesis import assume, given, settings

from e2exact.mitm.candidates import Candidates
from e2exact.mitm.depth_first import DepthFirstSearch
from e2exact.mitm.halves import HalfTable, join, narrowest_cut
from e2exact.mitm.route import Pruning
from support import brute_force
from support.problems import problems
from support.searching import noisy_band


def table_of(candidates, cut, limit, budget, max_bytes=2**24):
    """The table, and every (key, breaks) that was offered to it; None if it overflowed."""
    table, dfs = HalfTable(candidates, cut, limit, budget, Pruning(), max_bytes), DepthFirstSearch()
    dfs.begin(candidates.masks, table.route, goal=cut.first_size)
    offered = []
    while not dfs.finished:
        if dfs.advance(10**9):
            nodes, paths, _ = dfs.arrivals()
            offered += entries(table, nodes)
            if not table.add(nodes, paths):
                return None, offered
    return table, offered


def entries(table, nodes):
    keys = (row[: table.route.header].tobytes() + row[table.cut_offsets].tobytes() for row in nodes)
    return list(zip(keys, table.route.breaks_of(nodes).tolist(), strict=True))


@settings(max_examples=120)
@given(problems(max_cells=6))
def test_joining_full_tables_gives_the_optimum(problem):
    assume(problem.exact_pool and len(problem.cells) > 1)
    candidates, optimum = Candidates(problem), brute_force.optimum(problem)
    cut = narrowest_cut(candidates, np.arange(candidates.size, dtype=np.int32))
    tables = [table_of(candidates, c, optimum, optimum)[0] for c in (cut, cut.mirrored(candidates))]
    assert problem.apply(join(candidates, *tables)).breaks_touching(problem.cells) == optimum


def band_cut():
    candidates = Candidates(noisy_band(0, width=6, colours=7))
    order = np.array(sorted(range(12), key=lambda index: index % 6), np.int32)
    return candidates, narrowest_cut(candidates, order)


def test_a_table_keeps_the_cheapest_of_each_key():
    candidates, cut = band_cut()
    assert len(cut.seams) == 2
    table, offered = table_of(candidates, cut, 7, 9)
    cheapest = dict(sorted(offered, key=lambda entry: -entry[1]))
    assert 1024 < table.size == len(cheapest) < len(offered)
    assert dict(entries(table, table.nodes[: table.size])) == cheapest


def test_a_full_table_says_so():
    assert table_of(*band_cut(), 7, 9, max_bytes=50_000)[0] is None
