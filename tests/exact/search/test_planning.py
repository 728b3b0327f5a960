import numpy as np
import pytest

from e2exact import Limits, Region, band_problem, solve_problem
from e2exact.board.runtime.clock import Clock
from e2exact.methods import run_method
from e2exact.mitm import orders
from e2exact.mitm.candidates import Candidates
from e2exact.search.executor import open_executor
from e2exact.search.sweeper import Sweeper
from e2exact.search.tuning import SearchTuning
from support.searching import noisy_band


def sweeps(problem, budgets, tuning):
    clock = Clock(Limits(threads=2))
    with open_executor(Candidates(problem), clock, tuning) as executor:
        sweeper = Sweeper(executor, clock, max(budgets))
        for budget in budgets:
            sweeper.prepare(budget, 1e6)
            assert sweeper.run()
            yield sweeper.sweep
            sweeper.retire()


def test_exact_counts_move_lopsided_cuts_until_no_start_dominates(monkeypatch):
    model = orders.tree_size_model

    def lopsided(candidates):
        even, columns = model(candidates), np.array(candidates.problem.cells) % 16
        return even._replace(shares=even.shares * (1 + 2 * (columns < 8)))

    monkeypatch.setattr(orders, "tree_size_model", lopsided)
    problem = band_problem("beam-466", Region(bottom=4))
    first, *_, last = sweeps(problem, [7] * 8, SearchTuning(trial_nodes=1e9))
    assert first.exhausted
    assert last.nodes < first.nodes / 3
    assert max(last.nodes_by_start.values()) < max(first.nodes_by_start.values()) / 3


def test_the_counts_by_depth_do_not_depend_on_the_units():
    problem = band_problem("cas-437", Region(rows=(4, 6)))
    (whole,), (cut,) = (
        sweeps(problem, [9], SearchTuning(tiers=(), unit_nodes=nodes)) for nodes in (2**22, 3000)
    )
    assert cut.largest_unit < whole.largest_unit
    for start, nodes in whole.nodes_by_start.items():
        assert whole.by_depth[start].sum() == nodes
        assert np.array_equal(whole.by_depth[start], cut.by_depth[start])


def budgets_searched(monkeypatch, problem, limits):
    budgets, prepare = [], Sweeper.prepare

    def note(sweeper, budget, *rest, **named):
        budgets.append(budget)
        prepare(sweeper, budget, *rest, **named)

    with monkeypatch.context() as patch:
        patch.setattr(Sweeper, "prepare", note)
        tuning = SearchTuning(worth_improving=1, trivial_nodes=0, max_improving=0)
        return run_method(problem, "search", Clock(limits), tuning=tuning), budgets


def test_budgets_below_the_board_are_skipped_unless_a_limit_may_end_the_run(monkeypatch):
    problem = band_problem("cas-437", Region(rows=(4, 6)))
    for limits, last in [
        (Limits(), [9, 12]),
        (Limits(time_limit=600), [11, 12]),
        (Limits(node_limit=10**9), [11, 12]),
    ]:
        result, budgets = budgets_searched(monkeypatch, problem, limits)
        assert (result.status, result.breaks) == ("optimal", 13)
        assert budgets[-2:] == last


@pytest.mark.parametrize("seed", range(2))
def test_a_better_board_among_the_skipped_budgets_is_found(monkeypatch, seed):
    cases = (
        noisy_band(n, colours=12, noise=0.08, swaps=1) for n in range(100 * seed, 100 * seed + 30)
    )
    skipped_past = 0
    for problem in cases:
        optimum = solve_problem(problem, method="mitm").breaks
        result, budgets = budgets_searched(monkeypatch, problem, Limits(threads=1))
        assert (result.status, result.breaks) == ("optimal", optimum)
        skipped_past += max(budgets, default=0) > optimum
    assert skipped_past
