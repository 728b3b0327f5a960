import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.problem import Problem
from e2exact.board.runtime.limits import Limits
from e2exact.builders.backtrack import scan
from e2exact.builders.backtrack.default_schedules import default_schedule
from e2exact.builders.backtrack.scan_tables import scan_tables
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.commands import backtrack
from e2exact.builders.job import starting_board
from e2exact.builders.presets.preset import Preset, backtracking_rules
from e2exact.instances import generate, load_puzzle
from support import brute_force
from support.problems import random_board
from support.shared import SAMPLES


def obeys(board, start, preset):
    """Whether the scan may place each piece of this full board."""
    puzzle, seen = board.puzzle, start.filled.copy()
    schedule, rims = preset.schedule, puzzle.cell_rims
    quotas = schedule.quota_by_depth(puzzle.size)
    favoured = breaks = 0
    for depth, cell in enumerate(backtracking_rules(preset).order(puzzle)):
        favoured += sum(colour in schedule.favoured for colour in board.edges[cell])
        if seen[cell]:
            continue
        across = puzzle.neighbours[cell][board.broken[cell] & seen[puzzle.neighbours[cell]]]
        breaks += len(across)
        allowed = sum(first <= depth for first in schedule.breaks)
        most = preset.cell_breaks * (cell in preset.mask or not preset.mask)
        if len(across) > most or breaks > allowed or favoured < quotas[depth]:
            return False
        if depth < preset.frame_breaks_from and (rims[cell] & rims[across]).any():
            return False
        seen[cell] = True
    return True


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_the_scan_finds_the_best_board_that_obeys_the_schedule(seed):
    rng = random.Random(seed)
    width, height = rng.choice([(3, 3), (3, 3), (4, 2), (2, 3), (1, 5), (5, 1)])
    board = random_board(rng, width, height, 3, noise=rng.choice([0, 0.2]), clues=rng.randint(0, 2))
    start, size = starting_board(board, "keep"), width * height
    schedule = Schedule(
        favoured=(1,),
        quotas=((0, 0), (size - 1, rng.randint(0, 6))),
        breaks=sorted(rng.randrange(size) for _ in range(rng.randint(0, 4))),
        tail_rows=rng.randint(0, 3),
    )
    preset = Preset(command="backtrack", schedule=schedule)
    if rng.random() < 0.6:
        preset = replace(
            preset,
            scans=[(rng.choice(["corner", "rows", "diagonal", "pejic"]), rng.randrange(8))],
            cell_breaks=rng.randint(1, 3),
            mask=rng.sample(range(size), rng.choice([0, size // 2])),
            frame_breaks_from=0 if start.placed else rng.randrange(size),
        )
    problem = Problem.refill(start, range(size))
    boards = (problem.apply(f) for f, _ in brute_force.fillings(problem, len(schedule.breaks)))
    expected = min((b.breaks for b in boards if obeys(b, start, preset)), default=None)

    rules = backtracking_rules(preset)
    cells = [cell for cell in rules.order(start.puzzle) if not start.filled[cell]]
    best = np.zeros(len(cells), np.uint64)
    guide = rng.choice([None, board])
    tables = scan_tables(start, rules, np.random.default_rng(seed), guide)
    depth, _ = scan.search(tables, 10**9, bytearray(1), best)
    found = start.with_placements(cells[:depth], scan.placements_of(best[:depth]))
    assert (found.breaks if depth == len(cells) else None) == expected
    assert expected is None or obeys(found, start, preset)


def test_the_official_schedule_is_blackwoods():
    puzzle = load_puzzle("official")
    schedule = default_schedule(puzzle)
    assert np.isin(puzzle.pieces, schedule.favoured).sum() == 122
    quotas = schedule.quota_by_depth(256)
    assert quotas[[16, 17, 26, 40, 66, 90, 160]].tolist() == [0, 2, 28, 48, 80, 98, 119]
    assert schedule.breaks_by_depth(256)[[200, 201, 239]].tolist() == [0, 1, 10]
    assert schedule.order(puzzle)[:2] == [240, 241]


def test_the_favoured_colours_follow_a_renaming():
    puzzle = load_puzzle("official")
    renamed = replace(puzzle, pieces=[[c and 23 - c for c in piece] for piece in puzzle.pieces])
    assert default_schedule(renamed).favoured == (18, 3, 16)


def test_a_derived_schedule_allows_late_breaks_and_gives_a_good_board():
    puzzle = generate(16, 16, seed=1).puzzle
    schedule = default_schedule(puzzle)
    assert 10 < len(schedule.breaks) < 40
    assert min(schedule.breaks) > 128
    assert backtrack(puzzle, finish=False, limits=Limits(node_limit=10**7)).score >= 450


def test_a_schedule_that_nothing_meets_still_gives_a_board():
    puzzle = generate(6, 6, seed=2).puzzle
    hopeless = Schedule(favoured=(1,), quotas=((0, 4),))
    built = backtrack(puzzle, schedule=hopeless, finish=False)
    assert built.board.placed == 36
    assert built.statistics["attempts"] == 1


def test_a_stored_schedule_opens():
    assert Schedule.load(SAMPLES / "schedule-v1.json") == Schedule(
        favoured=(1, 2), quotas=((4, 0), (10, 6)), breaks=(20, 30, 33), tail_rows=2
    )


def test_the_printed_schedule_can_be_edited_and_used(cli, tmp_path):
    path = tmp_path / "schedule.json"
    printed = cli("backtrack", "official", "--print-schedule", "-o", path).json
    assert printed == json.loads(path.read_text())
    arguments = "backtrack", "official", "--node-limit", 10**6, "--no-finish", "--json"
    usual = cli(*arguments).json["board_edges"]
    assert cli(*arguments, "--schedule", path).json["board_edges"] == usual
    path.write_text(json.dumps({**printed, "quotas": []}))
    assert cli(*arguments, "--schedule", path).json["board_edges"] != usual


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot read"),
        ("{", "JSON is damaged"),
        ("[1, 2]", "JSON object"),
        ('{"breaks": [1], "quota": []}', "no field 'quota'"),
        ('{"breaks": [1.5]}', "bad breaks[0]"),
        ('{"breaks": 3}', "bad breaks"),
        ('{"breaks": [], "quotas": [[1, 2, 3]]}', "bad quotas[0]"),
        ('{"breaks": [9, 3]}', "out of order"),
        ('{"breaks": [-1]}', "greater than or equal to 0"),
        ('{"breaks": [256]}', "0 to 255"),
        ('{"breaks": [], "favoured": [23]}', "colour 23"),
        ('{"breaks": [], "favoured": [5], "quotas": [[9, 4], [20, 3]]}', "quotas fall"),
        ('{"breaks": [], "favoured": [5], "quotas": [[99, 25]]}', "only 24"),
        ('{"breaks": [], "format_version": 2}', "upgrade"),
    ],
)
def test_a_malformed_schedule_is_refused(cli, tmp_path, text, words):
    path = tmp_path / "schedule.json"
    if text is not None:
        path.write_text(text)
    assert cli("backtrack", "official", "--schedule", path).refused(words)
