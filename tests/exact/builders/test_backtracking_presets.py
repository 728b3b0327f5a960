"""The idea of each preset for `backtrack` acts."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from e2exact import (
    Limits,
    Schedule,
    backtrack,
    load_board,
    load_preset,
)
from e2exact.builders.backtrack import restarts, scan
from e2exact.builders.backtrack.groups import outside_a_group
from e2exact.builders.backtrack.scan_tables import scan_tables
from e2exact.builders.builder import Attempt
from e2exact.builders.job import starting_board
from e2exact.builders.presets.preset import backtracking_rules
from e2exact.builders.tuning import TUNING
from support.presets import OFFICIAL, QUICK

FEW_PROBES = replace(TUNING, probes=2, probe_share=0.5, frame_tries=4, patience=1000)


def restarted(preset, start=OFFICIAL, nodes=10**6, seed=0):
    attempt = Attempt(nodes, np.random.default_rng(seed), tuning=FEW_PROBES)
    restarts.restart(start, backtracking_rules(preset), None, attempt)
    return attempt


def charged(board, preset, pinned):
    """For each cell that the scan filled, its broken sides towards cells filled before."""
    seen, sides = pinned.copy(), {}
    for cell in backtracking_rules(preset).order(board.puzzle):
        if not seen[cell]:
            across = board.puzzle.neighbours[cell]
            sides[cell], seen[cell] = across[board.broken[cell] & seen[across]].tolist(), True
    return sides


def test_pejic_as_it_ships_reaches_the_last_rows_and_solves_their_tails():
    limits = Limits(node_limit=10**7, threads=1)
    built = backtrack("official", preset="pejic", clues="all", finish=False, limits=limits)
    assert built.score >= 450
    assert built.statistics["tails_solved"] > 0


def test_blackwood_is_the_default():
    run = partial(backtrack, "official", finish=False, limits=QUICK)
    assert run(preset="blackwood").board == run().board


def test_pejic_is_the_default_with_five_clues_unless_a_checkpoint_began_without_it(tmp_path):
    run = partial(backtrack, "official", clues="all", finish=False, limits=QUICK)
    assert run(checkpoint=tmp_path / "new.ck").settings["preset"]["name"] == "pejic"
    assert run(checkpoint=tmp_path / "new.ck").settings["preset"]["name"] == "pejic"
    plain = load_preset("blackwood", "official", clues="all").schedule
    run(schedule=plain, checkpoint=tmp_path / "old.ck")
    assert "preset" not in run(checkpoint=tmp_path / "old.ck").settings


def test_verhaard_spends_the_pieces_outside_a_group_that_tiles_well():
    pieces, rng = np.array(OFFICIAL.puzzle.pieces), np.random.default_rng(0)
    inner = np.array([p for p in OFFICIAL.unplaced_pieces if pieces[p].all()])

    def blocks(group):
        offers = np.zeros((23, 23))
        np.add.at(offers, (pieces[group], np.roll(pieces[group], 1, axis=1)), 1)
        return np.trace(np.linalg.matrix_power(offers, 4))

    verhaard = load_preset("verhaard", "official")
    outside = outside_a_group(OFFICIAL, verhaard.group, rng)
    assert outside.sum() == 45
    assert blocks(inner[~outside[inner]]) > 1.2 * blocks(rng.permutation(inner)[:150])
    # The tables draw their group first, so with this seed it is the same one.
    tables, best = (
        scan_tables(OFFICIAL, backtracking_rules(verhaard), np.random.default_rng(0)),
        np.zeros(255, np.uint64),
    )
    depth, _ = scan.search(tables, 10**5, bytearray(1), best)
    assert depth > 90
    assert outside[scan.placements_of(best[:91]) // 4].sum() >= 38


def test_a_restart_that_lags_is_abandoned():
    attempt = restarted(replace(load_preset("blackwood", "official"), least_depth=256))
    assert attempt.counters["abandoned"] == 1
    assert attempt.clock.nodes < 10**6


def test_pejic_starts_at_a_clue_and_takes_double_breaks_but_no_early_one_in_the_frame():
    start = starting_board("official", "all")
    pejic = replace(load_preset("pejic", "official", clues="all"), least_depth=0, tails=())
    order, rims = backtracking_rules(pejic).order(start.puzzle), start.puzzle.cell_rims
    assert start.filled[order[8]]
    lenient = Schedule(breaks=sorted([*range(170, 256, 2), *range(240, 256)]))
    board = restarted(replace(pejic, schedule=lenient), start).board
    sides = charged(board, pejic, start.filled)
    assert max(map(len, sides.values())) == 2
    assert not any(rims[c] & rims[far] for c in order[:236] for far in sides.get(c, ()))


def test_cloister_fills_the_inside_of_a_perfect_frame():
    board = restarted(load_preset("cloister", "official")).board
    inside = np.flatnonzero(board.puzzle.cell_rims == 0)
    assert board.breaks == board.breaks_touching(inside) < 45


def test_midden_breaks_only_inside_its_mask():
    midden = load_preset("midden", "official")
    # With its own schedule, only a very lucky restart gets far enough to break much.
    lenient = replace(
        midden.schedule, breaks=tuple(sorted([*range(150, 256, 2), *range(240, 256)]))
    )
    breaking = set()
    for seed in range(8):
        board = restarted(replace(midden, schedule=lenient), seed=seed).board
        sides = charged(board, midden, OFFICIAL.filled | (board.puzzle.cell_rims > 0))
        breaking |= {cell for cell in sides if sides[cell]}
    assert len(breaking) > 7
    assert breaking <= set(midden.mask)
    assert len(midden.mask) < 128


def test_ladder_pins_a_flawless_prefix_of_its_deepest_probe():
    rules = backtracking_rules(load_preset("ladder", "official"))
    attempt = Attempt(10**7, tuning=replace(FEW_PROBES, probes=12))
    pinned = restarts.Restart(OFFICIAL, rules, None, attempt).climb_ladder()
    assert attempt.counters["rungs"] >= 1
    assert pinned.placed > 20
    assert pinned.breaks == 0
    assert pinned.filled[rules.order(pinned.puzzle)[: pinned.placed - 1]].all()
    assert attempt.board.placed >= pinned.placed + rules.ladder


@pytest.mark.parametrize("name", ["beam-466", "cas-437"])
def test_replay_rebuilds_its_board(name):
    board = load_board(name)
    replay = replace(load_preset("replay", board), tails=())
    attempt = Attempt(256, tuning=replace(TUNING, probes=1, probe_share=1))
    restarts.restart(starting_board(board, "keep"), backtracking_rules(replay), board, attempt)
    assert attempt.board.placements == board.placements


def test_replay_takes_its_board_as_the_source_or_from_the_corpus(cli):
    for source in (["beam-466"], ["official", "--corpus", "beam-466"]):
        run = cli(
            "backtrack",
            *source,
            "--preset",
            "replay",
            "--node-limit",
            10**5,
            "--no-finish",
            "--json",
        )
        assert run.json["board_edges"] == load_board("beam-466").board_edges
