"""Limits hold on a board that is far larger than the official one. Work is counted, not timed."""

import pickle
from dataclasses import replace

import pytest

from e2exact import Limits, backtrack, generate, load_preset
from e2exact.board.runtime.clock import Clock
from e2exact.builders.backtrack.restarts import backtracker, restart
from e2exact.builders.builder import Attempt
from e2exact.builders.job import starting_board
from e2exact.builders.mosaic import search_engine
from e2exact.builders.presets.catalogue import NAMES
from e2exact.builders.presets.preset import backtracking_rules
from e2exact.builders.tuning import TUNING

START = starting_board(generate(51, 51, seed=1), "keep")


def rules_of(name):
    return backtracking_rules(load_preset(name, START))


@pytest.fixture
def spent(monkeypatch):
    """This lists the nodes that any clock is charged, the job's own or not."""
    charges, spend = [], Clock.spend

    def record(clock, nodes):
        charges.append(nodes)
        spend(clock, nodes)

    monkeypatch.setattr(Clock, "spend", record)
    return charges


@pytest.mark.parametrize("name", [*NAMES["backtrack"], (1, 1), (2, 2)], ids=str)
def test_preparing_a_builder_does_not_depend_on_the_board(spent, name):
    if isinstance(name, str):
        builder = backtracker(START, rules_of(name), None, TUNING)
    else:
        builder = search_engine.builder(START, name, "corner", 0, TUNING)
    builder.prepare()
    assert sum(spent) < 100
    assert len(pickle.dumps(builder.prepare)) < 1000


def test_a_restart_that_is_out_of_time_sets_up_only_one_probe(spent):
    attempt = Attempt(10**6, clock=Clock(Limits(time_limit=0)))
    restart(START, rules_of("verhaard"), None, attempt)
    assert len(spent) == 1
    assert attempt.board.placed > 0


def test_no_frame_is_laid_after_the_time_limit():
    start = starting_board("official", "none")
    attempt = Attempt(10**6, clock=Clock(Limits(time_limit=0)))
    restart(start, backtracking_rules(load_preset("cloister", start)), None, attempt)
    assert not attempt.board.filled[start.puzzle.cell_rims > 0].all()


@pytest.mark.parametrize("name", ["blackwood", "ladder"])
def test_a_large_board_keeps_its_node_limit(name):
    preset = replace(load_preset(name, START), tails=())
    built = backtrack(START, preset=preset, limits=Limits(node_limit=10**5, threads=1))
    assert built.board.placed == 51 * 51
    assert built.statistics["nodes"] <= 10**5
    assert built.statistics["refills"] <= 1
