"""Every command checks its output first, spares its inputs, and saves in the same way."""

import json

import pytest

from e2exact import generate, save_board

SOLVING = [
    "band",
    "rigidity",
    "solve",
    "count",
    "recombine",
    "mosaic",
    "chain",
    "backtrack",
    "improve",
]


@pytest.fixture(autouse=True)
def board(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_board(generate(4, 4, seed=1, damage=2), "b.json")
    return tmp_path / "b.json"


@pytest.mark.parametrize("command", [*SOLVING, "encode", "show", "convert"])
def test_no_command_writes_over_its_input(cli, board, command):
    before = board.read_bytes()
    assert cli(command, "b.json", "-o", board).refused("also the input")
    assert cli(command, "cas-437", "--puzzle", "b.json", "-o", board).refused("also the input")
    assert board.read_bytes() == before


def test_the_other_outputs_spare_the_inputs_and_each_other(cli, board):
    for flag in ("--proof", "--checkpoint"):
        assert cli("band", "b.json", flag, "b.json").refused("also the input")
        assert cli("band", "b.json", flag, "r.json", "-o", "r.json").refused("two outputs")
    board.rename("b.2.json")
    assert "also the input" in cli("band", "b.2.json", "b.2.json", "--proof", "b.json").out


@pytest.mark.parametrize("command", SOLVING)
@pytest.mark.parametrize("name", ["r.json", "r.jsonl"])
def test_json_holds_the_whole_answer(cli, tmp_path, command, name):
    outcome = cli(command, "b.json", "--node-limit", 10**6, "--json", "-o", name)
    assert json.loads((tmp_path / name).read_text()) == outcome.json


@pytest.mark.parametrize("command", SOLVING)
def test_an_unsuitable_output_is_refused_before_the_work(cli, command):
    save_board(generate(9, 5, colours=40, damage=3), "wide.json")
    outcome = cli(command, "wide.json", "-o", "r.url")
    assert (outcome.refused(".json"), outcome.out) == (True, "")
