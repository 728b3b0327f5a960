"""What `verify` says of damaged files, unknown fields, folders and bad arguments."""

import copy
import json
import shutil
from pathlib import Path

import pytest

import e2exact
from e2exact import InputError, Limits, Method, certify, certify_folder, report, verify
from support.shared import SAMPLES
from support.solving import flawed_board, flawed_problem

KINDS = [
    "result-v2",
    "certified-v1",
    "built-v1",
    "count-v2",
    "rigidity-v1",
    "rigidity-v2",
    "recombination-v1",
]
# The audit comes before any search, so it is whole also with no time at all.
NO_TIME = Limits(time_limit=0)
REMARKS = {"statistics", "settings"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(name):
    return json.loads((SAMPLES / f"{name}.json").read_text())


def paths_in(value, path=()):
    """The path to every value within this one. The first item stands for all of a list."""
    steps = ()
    if isinstance(value, dict):
        steps = list(value)
    elif isinstance(value, list) and value:
        steps = [0]
    for step in steps:
        yield (*path, step), value[step]
        if step not in REMARKS:
            yield from paths_in(value[step], (*path, step))


def with_value(document, path, value):
    changed = holder = copy.deepcopy(document)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    return changed


@pytest.mark.parametrize("name", KINDS)
def test_an_unknown_field_is_named_at_any_depth(name):
    document = sample(name)
    assert "the fields" not in str(verify(document, limits=NO_TIME))
    objects = [p for p, value in paths_in(document) if isinstance(value, dict)]
    for path in [(), *(path for path in objects if path[-1] not in REMARKS)]:
        found = verify(with_value(document, (*path, "record"), True), limits=NO_TIME)
        field = ".".join([*(step for step in path if step != 0), "record"])
        assert found.valid is not False, path
        assert f"the fields {field}" in found.not_checked


def test_no_unknown_field_is_cut_from_a_long_list():
    unknown = {f"field_number_{number}": 0 for number in range(50)}
    said = str(verify({**sample("result-v1"), **unknown}, limits=NO_TIME))
    assert all(name in said for name in unknown)


@pytest.mark.parametrize("name", KINDS)
def test_a_field_of_the_wrong_type_is_damage_and_no_false_statement(name):
    document = sample(name)
    for path, value in paths_in(document):
        wrong_values = [[[{}]]]
        if type(value) is int and not name.startswith("recombination"):
            wrong_values += [str(value), value + 0.5]
        for wrong in wrong_values:
            with pytest.raises(InputError):
                verify(with_value(document, path, wrong), limits=NO_TIME)


@pytest.mark.parametrize(
    "change",
    [
        {"lower_bound": "3"},
        {"score": 14.5},
        {"status": "fine"},
        {"cells": [99]},
        {"pinned": [-1]},
        {"placements": [0]},
        {"placements": [999] * 12},
        {"width": 5},
        {"method": None},
    ],
)
def test_a_damaged_field_gets_one_line_and_exit_code_2(cli, change):
    Path("r.json").write_text(json.dumps({**sample("result-v2"), **change}))
    assert cli("verify", "r.json").refused("undamaged")
    assert cli("certify", "r.json", "-o", "claim").refused("undamaged")


def test_a_long_batch_keeps_every_line_of_what_was_not_checked():
    line = e2exact.band(e2exact.generate(3, 3), e2exact.Region(top=1)).to_json()
    lines = [line] * 101 + [{**line, "record": True}, {"source": "a", "error": "b"}, line]
    Path("all.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    found = verify("all.jsonl")
    assert found.valid
    assert found.not_checked[:2] == (
        "entry 102: the fields record",
        "entry 103: an error, which claims nothing",
    )
    with Path("all.jsonl").open("a") as batch:
        batch.write(json.dumps({**line, "score": "12"}) + "\n")
    with pytest.raises(InputError, match="entry 105: bad score"):
        verify("all.jsonl")


def test_an_entry_that_is_not_there_is_refused():
    Path("one.json").write_text(json.dumps(sample("result-v1")))
    assert verify("one.json#1").valid
    with pytest.raises(InputError, match="no entry 2"):
        verify("one.json#2")


@pytest.mark.parametrize(
    ("name", "witness"), [("claim-v1", "certificate"), ("report-v1", "checker")]
)
def test_a_stored_folder_is_verified(cli, name, witness):
    found = cli("verify", SAMPLES / name, "--json").json
    assert (found["valid"], found["witness"]) == (True, witness)
    assert any(".md" in line for line in found["not_checked"])


def test_a_folder_with_a_false_or_missing_result_does_not_pass(cli):
    shutil.copytree(SAMPLES / "report-v1", "out")
    path = Path("out/results/the-top-3-rows.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "score": 24}))
    assert verify("out").fault.startswith("results/the-top-3-rows.json: it states that score")
    path.unlink()
    assert cli("verify", "out").refused("the-top-3-rows.json", "missing")
    Path("empty").mkdir()
    assert cli("verify", "empty").refused("result.json")


@pytest.fixture(scope="module")
def result():
    return e2exact.solve_problem(flawed_problem())


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("result", lambda _: verify(7)),
        ("result", lambda _: verify(None)),
        ("result", lambda _: verify("")),
        ("result", lambda _: verify(flawed_board())),
        ("result", lambda result: verify([result])),
        ("result", lambda result: verify({**result.to_json(), "cells": {1}})),
        ("proof", lambda result: verify(result, proof=True)),
        ("method", lambda result: verify(result, method=None)),
        ("method", lambda _: verify(sample("count-v1"), method="stat")),
        ("partial_pool", lambda result: verify(result, partial_pool="no")),
        ("formal", lambda result: verify(result, formal="no")),
        ("limits", lambda result: verify(result, limits=5)),
        ("result", lambda _: certify("r.json", "p.drat")),
        ("path", lambda result: certify(result, None)),
        ("limits", lambda result: certify(result, "p.drat", limits={"time_limit": 1})),
        ("result", lambda _: certify_folder(7, "claim")),
        ("folder", lambda result: certify_folder(result, "")),
        ("folder", lambda result: certify_folder(result, None)),
        ("board", lambda _: report(7)),
        ("board", lambda _: report([flawed_board()])),
        ("folder", lambda _: report(flawed_board(), 30)),
        ("clues", lambda _: report(flawed_board(), clues=False)),
        ("clues", lambda _: report(flawed_board(), clues="center")),
        ("limits", lambda _: report(flawed_board(), limits=30)),
    ],
)
def test_a_bad_argument_is_refused_by_name(tmp_path, result, name, call):
    with pytest.raises(InputError, match=name):
        call(result)
    assert not list(tmp_path.iterdir())


def test_each_witness_that_is_named_is_asked(result):
    certified = certify(result, "p.drat")
    by_method = verify(certified, method="sat")
    assert (by_method.witness, "the proof p.drat" in str(by_method)) == ("other-method", True)
    by_both = str(verify(result, proof="p.drat", method="sat"))
    assert "accepts p.drat" in by_both
    assert "solved again by sat" in by_both


def test_a_method_that_does_not_apply_is_not_passed_over_in_silence():
    assert "cannot count" in str(verify(sample("count-v1"), method="sat"))
    mixture = sample("recombination-v1")
    assert verify(mixture, method=Method("mip", mixture["solver"])).witness == "same-method"


def test_a_field_that_is_stated_twice_is_refused(cli):
    twice = '{"lower_bound": 99, ' + json.dumps(sample("result-v1"))[1:]
    Path("r.json").write_text(twice)
    assert cli("verify", "r.json").refused("lower_bound", "twice")
    assert cli("certify", "r.json", "-o", "claim").refused("lower_bound", "twice")
    # As the unfinished last line of a batch, it must not pass for one that was cut off.
    Path("all.jsonl").write_text(json.dumps(sample("result-v1")) + "\n" + twice)
    assert cli("verify", "all.jsonl").refused("twice")


def test_the_name_of_a_proof_forges_no_line(cli):
    document = sample("certified-v1")
    document["proof"]["file"] = "p\x1b[2J\nValid: all is well"
    Path("r.json").write_text(json.dumps(document))
    assert all(line.isprintable() for line in verify("r.json").not_checked)
    assert cli("certify", "r.json", "-o", "claim").refused("all is well is missing")


def test_a_proof_beside_a_bound_of_0_is_listed_as_not_checked():
    document = e2exact.band(e2exact.generate(3, 3), e2exact.Region(top=1)).to_json()
    document["proof"] = sample("certified-v1")["proof"]
    assert any("certified-v1.drat" in line for line in verify(document).not_checked)


def test_fields_of_a_board_that_the_reader_passes_over_are_listed():
    e2exact.save_board(e2exact.load_board("cas-437"), "b.json")
    document = json.loads(Path("b.json").read_text())
    assert "the fields" not in str(verify(document))
    assert "the fields size" in str(verify({**document, "size": 3, "width": 16, "height": 16}))
    false_pieces = {**document, "board": None, "pieces": [[0, 0, 1, 1]] * 256}
    assert "the fields hints, pieces" in str(verify(false_pieces))


def test_a_negative_count_is_damage():
    with pytest.raises(InputError, match="at_least"):
        certify_folder({**sample("count-v1"), "count": None, "at_least": -5}, "claim")
