"""What e2verify reads, what it says about it, and what it refuses."""

import json
import random
import re
import subprocess

import pytest

from e2exact import Problem, load_board, rigidity
from support.formal import FOUND, bare_claim, e2verify, needs, run_e2verify
from support.problems import random_board
from support.shared import SAMPLES
from support.solving import planted_board

pytestmark = needs("e2verify")


def sample(name):
    return json.loads((SAMPLES / f"{name}.json").read_text())


RESULT = sample("result-v2")


@pytest.mark.parametrize(
    "name", ["result-v1", "result-v2", "certified-v1", "rigidity-v1", "rigidity-v2"]
)
def test_released_files_are_confirmed(name):
    assert run_e2verify(SAMPLES / f"{name}.json").verdict == "confirmed"


def test_the_claim_is_printed():
    reply = e2verify(RESULT)
    (problem,) = reply.lines("problem")
    assert "3 rows of 4 cells; 12 free: rows 0-2, columns 0-3" in problem
    assert "pins: [0, 10, 0]; bans: [5, 5, 0], [5, 5, 1], [5, 5, 2], [5, 5, 3]" in problem
    assert reply.lines("claim") == [
        "no filling has fewer than 5 breaks on the seams that touch a free cell",
        "the result's board is a filling with 5 such breaks, so it is optimal",
    ]
    assert reply.lines("board") == [RESULT["board_edges"]]


def test_a_weaker_bound_is_not_called_optimal():
    reply = e2verify(RESULT | {"lower_bound": 4, "status": "bounded"})
    assert reply.verdict == "confirmed"
    assert "optimal" not in reply.out


def test_what_the_theorem_does_not_cover_is_listed_and_cannot_forge_a_line():
    extras = {"url": "another board", "unique": True, "board_edges": "z", "x\nverdict: sure": 1}
    reply = e2verify(RESULT | extras)
    assert reply.verdict == "confirmed"
    listed = {"url", "unique", "board_edges", "score", "score_bound", "official", "x verdict: sure"}
    assert listed <= set(reply.lines("not checked"))
    assert reply.lines("board") == [RESULT["board_edges"]]


def changed(values, **replacements):
    """A copy of the list, in which `at3=x` puts x at index 3."""
    return [replacements.get(f"at{index}", value) for index, value in enumerate(values)]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"breaks": 6, "status": "bounded"}, "board has 5 breaks"),
        ({"breaks": 4, "lower_bound": 4}, "board has 5 breaks"),
        ({"lower_bound": 6}, "fewer breaks than its bound"),
        ({"lower_bound": 4}, "`status` should be bounded"),
        ({"placements": None, "status": "unknown"}, "no board"),
        ({"pool": RESULT["pool"][1:]}, "`pool`"),
        ({"placements": changed(RESULT["placements"], at5=20)}, "not the frozen cells plus"),
        ({"placements": changed(RESULT["placements"], at3=1)}, "not the frozen cells plus"),
        ({"placements": changed(RESULT["placements"], at3=-1)}, "not the frozen cells plus"),
        ({"bans": [[0, 10, None]]}, "not the frozen cells plus"),
        ({"pins": [[0, 4, 0]]}, "not the frozen cells plus"),
    ],
)
def test_a_false_statement_about_the_board_is_rejected(change, reason):
    verdict = e2verify(RESULT | change).verdict
    assert verdict.startswith("rejected")
    assert reason in verdict


def test_a_board_that_moves_a_frozen_piece_is_rejected():
    region = sample("rigidity-v1")["regions"][0]
    assert e2verify(region).verdict == "confirmed"
    moved = changed(region["placements"], at0=region["placements"][0] ^ 1)
    assert "not the frozen cells plus" in e2verify(region | {"placements": moved}).verdict


@pytest.mark.parametrize("name", ["rigidity-v1", "rigidity-v2"])
def test_each_region_of_a_report_is_checked(name):
    report = sample(name)
    reply = e2verify(report)
    assert [text[:10] for text in reply.lines("problem")] == ["region 1: ", "region 2: "]
    assert {"verdict", "radii", "url", "regions.score"} <= set(reply.lines("not checked"))
    assert "halos" in reply.lines("not checked")[0]

    first, last = report["regions"]
    raised = bare_claim(last, last["lower_bound"] + 1) | {"filling": None}
    verdict = e2verify(report | {"regions": [first, raised]}).verdict
    assert verdict == FOUND.replace(": ", ": region 2: ")
    assert "does not bear out" in e2verify(report | {"verdict": "rigid"}).verdict


def test_a_region_of_another_board_is_rejected():
    report = sample("rigidity-v1")
    report["board_before"]["placements_before"] = report["board"]
    assert "board_before" in e2verify(report).verdict


@pytest.mark.parametrize("perfect", [False, True])
def test_a_report_on_a_real_board_is_confirmed(perfect):
    report = rigidity("cas-437", radius=0, per_component=True, perfect=perfect).to_json()
    reply = e2verify(report)
    assert reply.verdict == "confirmed"
    assert len(reply.lines("problem")) == len(report["regions"]) > 1


def test_a_file_as_an_editor_saves_it_is_read():
    text = json.dumps(RESULT | {"name": 'é "[1e99999' * 200}, indent=1, ensure_ascii=False)
    assert e2verify(text.replace("\n", "\r\n").encode("utf-8-sig")).verdict == "confirmed"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("count-v1", "a count"),
        ("count-v2", "a count"),
        ("built-v1", "a builder's result"),
        ("recombination-v1", "a recombination"),
        ("checkpoint-band-v3", "version"),
    ],
)
def test_other_kinds_of_file_are_refused_by_name(name, words):
    assert run_e2verify(SAMPLES / f"{name}.json").refused(words)


def test_a_report_without_regions_is_refused():
    assert e2verify(rigidity(planted_board()).to_json()).refused("without regions")


def test_more_than_256_free_cells_are_refused():
    document = Problem.refill(random_board(random.Random(1), 17, 17, 9), range(257)).to_json()
    assert e2verify(bare_claim(document | {"format_version": 1}, 1)).refused("257", "256")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format_version": 3}, "newer"),
        ({"format_version": 0}, "format_version"),
        ({"format_version": "2"}, "format_version"),
        ({"format_version": 1}, "pins or bans"),
        ({"target": 99}, "target"),
        ({"verdict": "rigid"}, "mixes"),
        ({"width": 0}, "width"),
        ({"width": 10**30}, "width"),
        ({"height": 4}, "pieces"),
        ({"pieces": changed(RESULT["pieces"], at1=[4, 1, 1, 256])}, "pieces"),
        ({"cells": [0, 0]}, "repeats"),
        ({"cells": [12]}, "cells"),
        ({"pinned": [0]}, "pinned"),
        ({"lower_bound": -1}, "lower_bound"),
        ({"lower_bound": 4.5}, "lower_bound"),
        ({"lower_bound": True}, "lower_bound"),
        ({"breaks": None}, "breaks"),
        ({"placements": RESULT["placements"][1:]}, "placements"),
        ({"placements_before": changed(RESULT["placements_before"], at5=22)}, "twice"),
        ({"placements_before": changed(RESULT["placements_before"], at0=35)}, "rim"),
        ({"pins": [[0, 10, None]]}, "pins"),
        ({"bans": [[99, 0, 0]]}, "bans"),
        ({"plan": [1]}, "plan"),
        ({"plan": RESULT["plan"] | {"order": [0] * 12}}, "plan.order"),
        ({"plan": RESULT["plan"] | {"weights": [0] * 12}}, "plan.weights"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, words):
    assert e2verify(RESULT | change).refused(words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "damaged"),
        (json.dumps(RESULT).encode()[:400], "damaged"),
        (b"\xff\xfe{}", "UTF-8"),
        (b"[1]", "not a saved result"),
        (b"{}", "format_version"),
        (b"[" * 10**6, "nested"),
        (b'{"width": 1e999999999}', "exponent"),
        (f"{json.dumps(RESULT)}\n".encode() * 2, "batch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_result_at_all_is_refused(content, words):
    assert e2verify(content).refused(words)


@pytest.mark.parametrize(
    "options",
    ["--part 0/2", "--part 3/2", "--part 2", "--threads 0", "--threads", "--fast", "more"],
)
def test_bad_arguments_are_refused(options):
    assert e2verify(RESULT, *options.split()).refused(options.split()[0])


def test_a_missing_file_is_refused(tmp_path):
    assert run_e2verify(tmp_path / "absent.json").refused("absent.json")
    assert run_e2verify(tmp_path).refused("cannot be read")
    assert run_e2verify().refused("usage")


def test_a_long_check_prints_its_claim_first_and_then_progress(tmp_path):
    document = Problem.refill(load_board("cas-437"), range(256)).to_json() | {"format_version": 1}
    (tmp_path / "hard.json").write_text(json.dumps(bare_claim(document, 1)))
    command = ["e2verify", tmp_path / "hard.json", "--threads=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        progress = process.stderr.readline()
        process.terminate()
        output = process.stdout.read()
    assert re.fullmatch(rb"progress: \d+\.\d% after \d+ s\n", progress)
    assert b"claim: " in output
    assert b"verdict: " not in output
