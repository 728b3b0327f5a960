"""Every public argument is read as its writer meant it, or refused by name."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from e2exact import (
    InputError,
    Limits,
    Preset,
    Schedule,
    backtrack,
    chain,
    generate,
    improve,
    load_preset,
    mosaic,
    over_seeds,
    solve,
)

BOARD = generate(5, 5, seed=1, damage=4)
TINY = Limits(node_limit=999, threads=1)
SHARED = {
    "clues": [None, True, ["all"]],
    "limits": [10, {"time_limit": 1}],
    "keep": [True, "30", 30.5],
    "keep_in": [True, 1, ""],
    "checkpoint": [True, 1, ""],
    "scheduler": [True, 8786],
}
WITH_A_PRESET = {"preset": [1, {"command": "mosaic"}, ["prior"], Schedule()]}
FINISH = {"finish": ["no", None, 2]}
WRONG = {
    mosaic: {
        **SHARED,
        **WITH_A_PRESET,
        **FINISH,
        "engine": [None, ["rc2"]],
        "order": [1, ["rows"]],
        "block": [2, "22", "2x2", (2,), (2, 2, 2), (2.5, 2), (True, 2), {2, 3}],
        "reserve": ["8", None, True, float("nan"), [8]],
    },
    chain: {**SHARED, **FINISH},
    backtrack: {**SHARED, **WITH_A_PRESET, **FINISH, "schedule": [{"breaks": []}, [20, 22], 0]},
    improve: {**SHARED, **WITH_A_PRESET},
}


@pytest.mark.parametrize("builder", WRONG)
def test_a_builder_refuses_a_wrong_argument_by_name(builder):
    for name, values in WRONG[builder].items():
        for value in values:
            with pytest.raises(InputError, match=name):
                builder(BOARD, **{"limits": TINY, name: value})
    for value in (None, 16, [BOARD]):
        with pytest.raises(InputError, match="board" if builder is improve else "puzzle"):
            builder(value, limits=TINY)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("preset", None),
        ("preset", np.arange(2)),
        ("puzzle", 3),
        ("corpus", 3),
        ("corpus", [BOARD, None]),
        ("clues", 5),
    ],
)
def test_load_preset_refuses_a_wrong_argument_by_name(name, value):
    with pytest.raises(InputError, match=name):
        load_preset(**{"preset": "prior", "puzzle": BOARD, name: value})


def test_other_spellings_of_an_argument_give_the_same_run():
    run = partial(mosaic, BOARD, limits=TINY)
    plain = run(block=(2, 3), reserve=25, finish=False)
    for block in ([2, 3], np.array([2, 3]), (2.0, np.int8(3))):
        other = run(block=block, reserve=np.int64(25), finish=0)
        assert other.board == plain.board
        assert json.dumps(other.settings) == json.dumps(plain.settings)


def test_a_schedule_may_be_a_file(tmp_path):
    schedule = Schedule(breaks=(20, 22))
    schedule.save(tmp_path / "mine.json")
    for path in (tmp_path / "mine.json", str(tmp_path / "mine.json")):
        built = backtrack(BOARD, schedule=path, limits=TINY)
        assert built.settings["schedule"] == schedule.to_json()


def test_a_builders_answer_stands_for_its_board():
    built = chain(BOARD, finish=False, limits=TINY)
    assert improve(built, limits=TINY).score_before == built.score
    learnt = mosaic(BOARD, preset="prior", corpus=[built], limits=TINY)
    assert learnt.settings["corpus"]["boards"] == 1


def test_a_schedule_and_a_preset_take_any_kind_of_list_and_number():
    schedule = Schedule(favoured=(1,), quotas=((4, 2),), breaks=(7, 8), tail_rows=2)
    loose = Schedule(favoured={1}, quotas=np.array([[4, 2]]), breaks=range(7, 9), tail_rows=2.0)
    assert repr(loose) == repr(schedule)
    preset = Preset(command="backtrack", schedule=schedule, frame=True, mask=(3,), name="466")
    loose = Preset(
        command="backtrack", schedule=schedule.to_json(), frame=1, mask=[np.int32(3)], name=466
    )
    assert repr(loose) == repr(preset)
    assert hash(Preset(command="mosaic", operators=[])) == hash(Preset(command="mosaic"))


def test_a_weight_is_stored_as_it_was_written():
    """The text of the settings names the run that a stored beam belongs to."""
    text = json.dumps(Preset(command="mosaic", cell_weight=1, pair_weight=1.0).to_json())
    assert '"cell_weight": 1, "pair_weight": 1.0, "patch_weight": 0,' in text


@pytest.mark.parametrize(
    ("original", "name", "values"),
    [
        (Schedule(), "breaks", [3, "12", [True], [1.5], None, {1: 2}]),
        (Schedule(), "quotas", [(16, 0), {16: 0}, [(1, 2, 3)]]),
        (Schedule(), "favoured", [5, ["a"]]),
        (Schedule(), "tail_rows", [True, 2.5, "5", -1]),
        (Preset(command="mosaic"), "command", [None, mosaic, "chain"]),
        (Preset(command="mosaic"), "name", [None, ["a"]]),
        (Preset(command="mosaic"), "scans", ["rows", ("rows", 0), [("rows", 8)], [("rows", True)]]),
        (Preset(command="mosaic"), "cell_weight", [True, "1", float("nan"), float("inf"), -1]),
        (Preset(command="mosaic"), "frame", [True]),
        (Preset(command="backtrack"), "schedule", [None, "mine.json", Path("mine.json"), [1]]),
        (Preset(command="backtrack"), "frame", ["no", 2, None]),
        (Preset(command="backtrack"), "group", [True, 1.5]),
        (Preset(command="improve"), "operators", [("near", "exact", 9), [("near", "exact")]]),
    ],
)
def test_a_schedule_and_a_preset_refuse_a_wrong_field_by_name(original, name, values):
    for value in values:
        with pytest.raises(InputError, match=name):
            replace(original, **{name: value})


def test_saving_and_loading_need_a_path():
    for call in (Schedule().save, Schedule.load, Preset(command="mosaic").save):
        with pytest.raises(InputError, match="path"):
            call(None)


def test_over_seeds_refuses_a_wrong_argument_before_any_run():
    runs = []
    for seeds in (3, "1-3", [1, 2.5], [1, True], [1, -1], None, []):
        with pytest.raises(InputError, match="seed"):
            over_seeds(lambda limits: runs.append(limits), seeds, limits=TINY)
    assert not runs
    for builder in ("mosaic", mosaic, lambda: None, partial(solve, BOARD.puzzle)):
        with pytest.raises(InputError, match="builder"):
            over_seeds(builder, [1], limits=TINY)
    with pytest.raises(InputError, match="limits"):
        over_seeds(partial(chain, BOARD), [1], limits=5)


def test_over_seeds_keeps_the_limits_that_its_builder_was_given():
    built = over_seeds(partial(chain, BOARD, limits=TINY), np.arange(2))
    assert built.settings["node_limit"] == 999
    assert json.loads(json.dumps(built.statistics))["seeds"]["runs"][1]["seed"] == 1
