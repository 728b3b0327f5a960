"""Presets are data that can be printed and passed back, and the builders take many seeds."""

import json
import random
from dataclasses import replace
from functools import partial

import pytest

from e2exact import (
    InputError,
    Limits,
    Preset,
    Schedule,
    backtrack,
    generate,
    improve,
    load_preset,
    mosaic,
    over_seeds,
    save_board,
)
from e2exact.board.greedy import fill_greedily
from e2exact.builders.job import starting_board
from e2exact.builders.presets.catalogue import NAMES
from support.presets import PUZZLE, corpus
from support.problems import random_board
from support.shared import SAMPLES

COMMANDS = {name: command for command, names in NAMES.items() for name in names}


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
