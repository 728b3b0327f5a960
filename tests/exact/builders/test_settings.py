"""Schedules and presets as files: how they are read, and that what is printed is what is run."""

import json

import pytest

from e2exact import Preset, Schedule, load_preset

BY_HAND = """// mine
{"format_version": 1.0, "command": "improve", "operators": [["random", "greedy", 12.0]],}
"""
NO_WORK = "--time-limit", 0, "--json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_preset_as_an_editor_saves_it_is_read(tmp_path, encoding):
    path = tmp_path / "mine.json"
    path.write_text(BY_HAND, encoding=encoding, newline="\r\n")
    expected = Preset(command="improve", operators=(("random", "greedy", 12),))
    assert repr(load_preset(path, "cas-437")) == repr(expected)


@pytest.mark.parametrize("option", ["--preset", "--schedule"])
def test_a_huge_file_is_refused(cli, tmp_path, option):
    path = tmp_path / "huge.json"
    with path.open("wb") as stream:
        stream.truncate(2**30)
    assert cli("backtrack", "official", option, path).refused("huge.json", "MB")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--clues all",
        "--clues all --preset blackwood",
        "--clues all --schedule FILE",
        "--preset cloister",
        "--preset cloister --schedule FILE",
        "--preset replay --corpus beam-466",
    ],
)
def test_what_is_printed_is_what_the_run_uses(cli, tmp_path, options):
    Schedule(breaks=(200, 210)).save(tmp_path / "mine.json")
    words = [tmp_path / "mine.json" if word == "FILE" else word for word in options.split()]
    command = "backtrack", "official", *words
    used = cli(*command, *NO_WORK).json["settings"]
    assert cli(*command, "--print-schedule").json == used["schedule"]
    printed = cli(*command, "--print-preset")
    if "preset" in used:
        assert printed.json == {**used["preset"], "schedule": used["schedule"]}
    else:
        assert printed.refused("no preset to print")


def test_the_printed_schedule_of_a_default_preset_names_that_preset(cli):
    printed = cli("backtrack", "official", "--clues", "all", "--print-schedule")
    assert "--preset pejic" in printed.err


def test_the_printed_schedule_follows_a_checkpoint_that_began_without_a_preset(cli, tmp_path):
    plain = load_preset("blackwood", "official", clues="all").schedule
    plain.save(tmp_path / "plain.json")
    command = "backtrack", "official", "--clues", "all", "--checkpoint", tmp_path / "run.ck"
    cli(*command, "--schedule", tmp_path / "plain.json", *NO_WORK)
    assert cli(*command, "--print-schedule").json == plain.to_json()


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("backtrack official --preset staged", "--print-schedule"),
        ("backtrack official --corpus cas-437", "--print-schedule"),
        ("mosaic official --preset staged --engine rc2", "--print-preset"),
        ("mosaic official --preset staged --order rings", "--print-preset"),
        ("improve cas-437 --preset pejic", "--print-preset"),
    ],
)
def test_printing_refuses_what_the_run_refuses(cli, command, flag):
    run = cli(*command.split(), *NO_WORK)
    assert run.refused()
    assert cli(*command.split(), flag) == run


def test_a_groups_quotas_are_checked_as_the_run_checks_them(cli, tmp_path):
    """They count pieces, so they need no favoured colour."""
    path = tmp_path / "mine.json"
    path.write_text(json.dumps({"breaks": [], "quotas": [[99, 30]]}))
    command = "backtrack", "official", "--preset", "verhaard", "--schedule", path
    assert cli(*command, "--print-schedule").json["quotas"] == [[99, 30]]
