"""Each preset's own idea acts, and presets are data that can be printed and passed back."""

import itertools
import json
import random
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact import (
    Board,
    InputError,
    Limits,
    Preset,
    Problem,
    Schedule,
    backtrack,
    generate,
    improve,
    load_board,
    load_preset,
    mosaic,
    over_seeds,
    save_board,
)
from e2exact.board.greedy import fill_greedily
from e2exact.board.runtime.clock import Clock
from e2exact.builders.backtrack import restarts, scan
from e2exact.builders.backtrack.groups import outside_a_group
from e2exact.builders.backtrack.scan_tables import scan_tables
from e2exact.builders.builder import Attempt
from e2exact.builders.field_types import Filler, Selector
from e2exact.builders.job import starting_board
from e2exact.builders.mosaic.search_engine import cell_builder
from e2exact.builders.orders import cut_into_blocks
from e2exact.builders.presets.catalogue import NAMES
from e2exact.builders.presets.corpus import CorpusAdvice, load_corpus, scarce_demand, trap_cells
from e2exact.builders.presets.operators import apart, fill_by_assignment, select
from e2exact.builders.presets.preset import backtracking_rules
from e2exact.builders.presets.repair import Walk
from e2exact.builders.tails import solve_tails
from e2exact.builders.tuning import TUNING
from e2exact.mitm.beam.search import Beam
from e2exact.mitm.beam.tables import BeamConfiguration
from e2exact.search.refill import Refill
from support import brute_force
from support.problems import random_board
from support.shared import SAMPLES

COMMANDS = {name: command for command, names in NAMES.items() for name in names}
PUZZLE = random_board(random.Random(1), 9, 9, 10, noise=0.5, clues=1).puzzle
START, OFFICIAL = starting_board(PUZZLE, "keep"), starting_board("official", "centre")
SELECTORS, FILLERS = get_args(Selector), get_args(Filler)
QUICK = Limits(node_limit=200_000, threads=1)
FEW_PROBES = replace(TUNING, probes=2, probe_share=0.5, frame_tries=4, patience=1000)


def beamed(preset, corpus=(), seed=0, start=START, width=64, variant=0):
    attempt = Attempt(width, np.random.default_rng(seed), variant=variant)
    cell_builder(start, "corner", 0, TUNING, preset, corpus).run(attempt)
    return attempt


@cache
def corpus():
    boards = [beamed(Preset(command="mosaic"), seed=seed, width=8).board for seed in range(6)]
    return sorted(boards, key=lambda board: board.breaks)


def restarted(preset, start=OFFICIAL, nodes=10**6):
    attempt = Attempt(nodes, tuning=FEW_PROBES)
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


def shared_placements(board, other):
    return np.count_nonzero(np.equal(board.placements, other.placements))


def shared_pairs(board, other):
    def pairs(placements):
        grid = np.reshape(placements, (9, 9)) // 4
        return {frozenset(p) for g in (grid, grid.T) for row in g for p in itertools.pairwise(row)}

    return len(pairs(board.placements) & pairs(other.placements))


def many_beams(name, corpus, start=START):
    """A shipped weight only nudges a beam, so its effect shows in the sum over many seeds."""
    preset = name and load_preset(name, start)
    return [beamed(preset, corpus, seed, start).board for seed in range(10, 30)]


def test_prior_draws_a_beam_to_the_placements_of_its_corpus():
    model = corpus()[-1]
    plain, drawn = (
        sum(shared_placements(board, model) for board in many_beams(name, [model]))
        for name in (None, "prior")
    )
    assert drawn > 1.4 * plain


def test_keyring_draws_a_beam_to_the_pairs_of_its_corpus():
    model = corpus()[-1]
    plain, drawn = (
        sum(shared_pairs(board, model) for board in many_beams(name, [model]))
        for name in (None, "keyring")
    )
    assert drawn > 1.4 * plain


def test_keyring_values_a_patch_by_the_boards_that_hold_it():
    best, worst = corpus()[0], fill_greedily(START)
    placed = np.array([best.placements, worst.placements, corpus()[1].placements])

    def gains(preset):
        advice = CorpusAdvice([best, worst], preset)
        return advice.gain(80, {cell: placed[:, cell] for cell in (70, 71, 79, 80)})

    keyring = load_preset("keyring", PUZZLE)
    for_the_patch = gains(keyring) - gains(replace(keyring, patch_weight=0))
    assert for_the_patch == pytest.approx(0.02 * np.log([1.5 / 0.5, 0.5 / 1.5, 1]))


def test_an_advised_beam_resumes_where_it_stood():
    problem = Problem.refill(START, range(81))
    configuration = BeamConfiguration(
        range(80), advice=CorpusAdvice(corpus(), load_preset("keyring", PUZZLE))
    )
    first, second = Beam(problem, configuration, 1), Beam(problem, configuration, 1)
    for _ in range(40):
        first.advance(50)
    second.restore([level._make(column.copy() for column in level) for level in first.levels()])
    for beam in (first, second):
        while not beam.finished:
            beam.advance(50)
    assert np.array_equal(list(first.fillings(50, 99)), list(second.fillings(50, 99)))


def test_lodestone_places_the_suppliers_of_scarce_pairs_early():
    boards = load_corpus("beam-466", OFFICIAL.puzzle)
    demand, early = (
        scarce_demand(boards),
        np.ravel(cut_into_blocks(OFFICIAL, (1, 1), "corner"))[:85],
    )

    def early_demand(name):
        placements = np.array([board.placements for board in many_beams(name, boards, OFFICIAL)])
        return demand[placements[:, early] // 4].sum()

    assert early_demand("lodestone") > 1.04 * early_demand(None)


def test_gauntlet_has_nine_orders_and_names_the_winner():
    gauntlet = load_preset("gauntlet", PUZZLE)
    assert len({tuple(cut_into_blocks(START, (1, 1), *scan)) for scan in gauntlet.scans}) == 9
    assert len({beamed(gauntlet, width=4, variant=v).board for v in range(9)}) == 9
    built = mosaic(PUZZLE, preset=replace(gauntlet, scans=[("zigzag", 3)]), limits=QUICK)
    assert (built.statistics["order"], built.statistics["symmetry"]) == ("zigzag", 3)


def test_staged_ends_a_beam_with_an_exact_tail():
    staged = load_preset("staged", PUZZLE)
    plain, ended = beamed(replace(staged, tails=()), width=1), beamed(staged, width=1)
    assert ended.board.placements[:60] == plain.board.placements[:60]
    assert ended.board.score - plain.board.score == ended.counters["tail_gain"] > 0


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_a_tail_is_exact_and_a_wider_one_waits_for_a_near_miss(seed):
    board = random_board(random.Random(seed), 3, 3, 4, noise=0.7)
    attempt = Attempt(board=fill_greedily(Board.empty(board.puzzle)))
    problem = Problem.refill(attempt.board, range(4, 9))
    solve_tails(range(9), [(5, 0), (9, 13)], attempt)
    assert attempt.board.placements[:4] == problem.board.placements[:4]
    assert attempt.board.breaks_touching(problem.cells) == brute_force.optimum(problem)


def test_pejic_as_it_ships_reaches_the_last_rows_and_solves_their_tails():
    limits = Limits(node_limit=10**7, threads=1)
    built = backtrack("official", preset="pejic", clues="all", finish=False, limits=limits)
    assert built.score >= 450
    assert built.statistics["tails_solved"] > 0


@pytest.mark.parametrize("name", NAMES["improve"])
def test_a_repairing_preset_as_it_ships_gains(name):
    poor = fill_greedily(START)
    boards = [*corpus(), poor] if name == "palimpsest" else None
    built = improve(poor, preset=name, corpus=boards, limits=Limits(node_limit=10**7, threads=1))
    assert built.statistics["repair"]["score"] > poor.score + 5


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
    board = restarted(midden).board
    sides = charged(board, midden, OFFICIAL.filled | (board.puzzle.cell_rims > 0))
    breaking = {cell for cell in sides if sides[cell]}
    assert board.placed > 230
    assert len(breaking) > 10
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


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_the_hungarian_refill_equals_brute_force(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    puzzle = random_board(rng, rng.randint(2, 5), rng.randint(1, 5), 4, noise=0.6).puzzle
    board = fill_greedily(Board.empty(puzzle))
    problem = Problem.refill(board, apart(board, select("random", board, 99, numbers))[:5])
    refill = fill_by_assignment(problem, numbers)
    assert refill.board.breaks_touching(problem.cells) == brute_force.optimum(problem)


@pytest.mark.parametrize(("selector", "filler"), list(zip(SELECTORS, FILLERS * 2, strict=False)))
def test_a_repair_gains_and_repeats(selector, filler):
    inner = [cell for cell in np.flatnonzero(PUZZLE.cell_rims == 0) if not START.filled[cell]]
    start = corpus()[0].with_placements(inner, [corpus()[0].placements[c] for c in inner[::-1]])
    preset = Preset(command="improve", operators=[(selector, filler, 18)])
    first, again = (
        improve(start, preset=preset, limits=Limits(node_limit=600_000, threads=threads))
        for threads in (1, 2)
    )
    assert first.board == again.board
    assert first.score >= first.statistics["repair"]["score"] > start.score


def test_alns_rewards_what_gains_and_accepts_a_loss_only_when_warm():
    good, poor = corpus()[0], fill_greedily(START)
    for temperature, last in ((load_preset("alns", PUZZLE).temperature, good), (1000, poor)):
        alns, best = replace(load_preset("alns", PUZZLE), temperature=temperature), []
        walk = Walk(alns, poor, Clock(), best.append, Counter())
        (move,) = next(walk.moves())
        walk.accept(move, Refill(good, 0))
        assert sorted(walk.weights)[-1] > 1 == sorted(walk.weights)[-2]
        walk.accept(move, Refill(poor, 0))
        assert (walk.board, best) == (last, [good])


def test_palimpsest_breaks_up_the_pairs_that_only_poor_boards_share():
    good, poor = corpus()[0], fill_greedily(START)
    twin = poor.with_placements(
        range(45, 81), [good.placements[c] if START.filled[c] else -1 for c in range(45, 81)]
    )
    twin = beamed(Preset(command="mosaic"), start=twin, width=1).board
    assert good.score - 2 >= max(poor.score, twin.score)
    boards = [good, poor, twin]
    assert not trap_cells(good, boards, 50).any()
    traps = trap_cells(poor, boards, 50)
    assert traps.sum() == 100
    assert np.equal(poor.placements, twin.placements)[traps > 0].all()
    walk = Walk(load_preset("palimpsest", PUZZLE), poor, Clock(), print, Counter())
    walk.kick(traps)
    moved = np.not_equal(walk.board.placements, poor.placements)
    assert moved.sum() >= 2
    assert traps[moved].all()


@pytest.fixture
def files(tmp_path):
    """A board, and a corpus of its set."""
    save_board(corpus()[-1], tmp_path / "board.json")
    mosaic(
        PUZZLE,
        finish=False,
        limits=Limits(node_limit=99),
        keep=0,
        keep_in=tmp_path / "corpus.jsonl",
    )
    return tmp_path / "board.json", tmp_path / "corpus.jsonl"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_printed_preset_is_the_preset(cli, tmp_path, name):
    path = tmp_path / "preset.json"
    printed = cli(COMMANDS[name], "beam-466", "--preset", name, "--print-preset", "-o", path).json
    assert printed == json.loads(path.read_text())
    assert load_preset(path, "beam-466") == load_preset(name, "beam-466")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_preset_builds_a_full_board_of_any_shape(name):
    builder = {"mosaic": mosaic, "backtrack": backtrack, "improve": improve}[COMMANDS[name]]
    for width, height in ((1, 3), (4, 3)):
        puzzle = random_board(random.Random(3), width, height, 3, noise=0.4, clues=1).puzzle
        board = fill_greedily(starting_board(puzzle, "keep"))
        built = builder(board, preset=name, corpus=board, limits=Limits(node_limit=999, threads=1))
        assert built.board.placed == puzzle.size


def test_a_stored_preset_opens():
    schedule = Schedule(favoured=(1,), breaks=(20, 30), tail_rows=2)
    assert load_preset(SAMPLES / "preset-v1.json", PUZZLE) == Preset(
        command="backtrack",
        name="mine",
        scans=[("pejic", 7)],
        schedule=schedule,
        frame=True,
        cell_breaks=2,
        mask=[30, 31],
        tails=[(12, 0), (20, 130)],
    )


def test_a_checkpoint_belongs_to_one_preset_and_corpus(cli, files, tmp_path):
    board, kept = files
    run = partial(
        cli, "mosaic", board, "--node-limit", 9, "--no-finish", "--checkpoint", tmp_path / "run.ck"
    )
    assert [run("--preset", "prior", "--corpus", kept).code for _ in range(2)] == [0, 0]
    assert run("--preset", "keyring", "--corpus", kept).refused("another preset")
    assert run().refused("another preset")
    assert run("--preset", "prior", "--corpus", board).refused("another corpus")


def test_seeds_give_the_median_the_range_and_the_best_board(cli, files):
    arguments = "chain", files[0], "--node-limit", 999, "--no-finish"
    scores = [cli(*arguments, "--seed", seed, "--json").json["score"] for seed in (1, 2, 3)]
    low, middle, high = sorted(scores)
    answer = cli(*arguments, "--seeds", "1-3", "--json").json
    assert [run["score"] for run in answer["statistics"]["seeds"]["runs"]] == scores
    assert answer["score"] == high
    assert f"Median {middle}, range {low} to {high}" in cli(*arguments, "--seeds", "1-3").out


def test_a_signal_ends_the_seeds():
    def builder(limits):
        return replace(mosaic(PUZZLE, limits=limits), interrupted=limits.seed == 2)

    built = over_seeds(builder, range(1, 9), limits=Limits(node_limit=9))
    assert built.interrupted
    assert [run["seed"] for run in built.statistics["seeds"]["runs"]] == [1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("mosaic official --preset pryor", "use prior, keyring"),
        ("mosaic official --preset pejic", "use it with backtrack"),
        ("mosaic official --preset pejic --print-preset", "use it with backtrack"),
        ("mosaic official --preset prior", "--corpus"),
        ("improve cas-437 --preset palimpsest", "--corpus"),
        ("backtrack official --preset replay", "--corpus"),
        ("mosaic official --corpus cas-437", "add --preset"),
        ("mosaic official --print-preset", "--preset"),
        ("mosaic official --preset prior --corpus official", "empty cells"),
        ("mosaic official --preset staged --engine rc2", "drop --engine"),
        ("mosaic official --preset staged --order rings", "drop --order"),
        ("improve cas-437 --preset alns --scheduler local", "drop --scheduler"),
        ("chain official --seeds 3-1", "range"),
        ("chain official --seeds 1-3 --seed 2", "--seed is for one run"),
    ],
)
def test_bad_options_are_refused(cli, arguments, words):
    assert cli(*arguments.split()).refused(words)


def test_a_corpus_of_another_set_is_refused():
    with pytest.raises(InputError, match="board 2 of the corpus is of another set"):
        mosaic("official", preset="prior", corpus=["cas-437", generate(16, 16)])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"command": "chain"}, "bad command"),
        ({"command": []}, "bad command"),
        ({"tail": []}, "no field 'tail'"),
        ({"traps": 3}, "backtrack has no such part"),
        ({"tails": [12]}, "bad tails"),
        ({"cell_breaks": 1.5}, "bad cell_breaks"),
        ({"cell_breaks": 4}, "less than or equal to 3"),
        ({"scans": [["spiral", 0]]}, "'diagonal' or 'pejic'"),
        ({"scans": [["rows", 0], ["rows", 1]]}, "one scan"),
        ({"group": 190, "schedule": {"breaks": [], "quotas": [[99, 7]]}}, "leaves out 6"),
        ({"mask": [256]}, "0 to 255"),
        ({"schedule": {"breaks": [256]}}, "0 to 255"),
        ({"format_version": 2}, "upgrade"),
    ],
)
def test_a_malformed_preset_is_refused(cli, tmp_path, fields, words):
    path = tmp_path / "preset.json"
    path.write_text(json.dumps({"command": "backtrack", "schedule": {"breaks": []}, **fields}))
    assert cli("backtrack", "official", "--preset", path).refused(words)


def test_a_field_that_an_edit_gives_twice_is_refused(cli, tmp_path):
    path = tmp_path / "preset.json"
    path.write_text('{"command": "improve", "temperature": 1, "temperature": 2}')
    assert cli("improve", "cas-437", "--preset", path).refused("temperature", "twice")
