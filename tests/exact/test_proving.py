"""The commands band, rigidity, solve and count."""

import json
import signal
import subprocess
import sys

import pytest

from e2exact import Region, generate, load_board, viewer_link
from e2exact.board.board import EMPTY
from e2exact.regions import choose_band
from support.shared import SAMPLES

RESULT_FIELDS = {
    *("status", "cells", "pinned", "breaks_before", "breaks", "lower_bound", "score"),
    *("board_edges", "method", "seconds", "format_version", "width", "height", "pieces"),
    "placements",
}
PLANTED = viewer_link(generate(6, 5, seed=1))
DAMAGED = viewer_link(generate(6, 5, seed=1, damage=2))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readme_example(cli):
    outcome = cli("band", "cas-437", "--rows", "7-8", "-o", "best.json")
    verdict, breaks, _, link = outcome.out.splitlines()
    assert outcome.code == 0
    assert all(words in verdict for words in ("Proved", "all five clues", "437 to 439"))
    assert "12 breaks" in breaks
    assert load_board(link).score == load_board("best.json").score == 439


def test_a_result_has_every_field_and_keeps_clues_out_of_its_cells(cli):
    found = cli("band", "cas-437", "--bottom", 3, "--json").json
    assert found.keys() >= RESULT_FIELDS
    assert found["pinned"] == [34, 45, 135, 210, 221]
    assert found["cells"] == [cell for cell in range(208, 256) if cell not in (210, 221)]
    assert (
        len(cli("band", "cas-437", "--bottom", 3, "--clues", "none", "--json").json["cells"]) == 48
    )


@pytest.mark.parametrize(
    ("flags", "cells"),
    [
        (("--left", 1), [0, 6, 12, 18, 24]),
        (("--right", 1), [5, 11, 17, 23, 29]),
        (("--rows", 1), [6, 7, 8, 9, 10, 11]),
        (("--cells", "9,2,9"), [2, 9]),
        (("--block", "1,2,2,1"), [8, 14]),
    ],
)
def test_regions(cli, flags, cells):
    assert cli("band", DAMAGED, *flags, "--json").json["cells"] == cells


def test_without_a_region_the_band_is_where_the_breaks_are(cli):
    board = generate(8, 8, seed=1)
    flawed = board.with_placements([50, 53], [board.placements[53], board.placements[50]])
    outcome = cli("band", viewer_link(flawed), "--json")
    assert (outcome.json["breaks"], outcome.json["score"]) == (0, 112)
    assert "this takes" in outcome.err
    assert choose_band(board.with_placements([0, 33, 57], [EMPTY] * 3)) == Region(left=2)


def test_a_limit_exits_with_3_and_saves_the_bounds(cli, tmp_path):
    outcome = cli("band", "cas-437", "--rows", "5-10", "--node-limit", 10**5, "-o", "r.json")
    assert outcome.code == 3
    assert "not proved" in outcome.out
    assert json.loads((tmp_path / "r.json").read_text())["status"] == "bounded"


def test_ctrl_c_prints_and_saves_the_result_so_far(tmp_path):
    command = [sys.executable, "-m", "e2exact", "band", "cas-437", "--rows", "5-10", "--json"]
    with subprocess.Popen(
        [*command, "-o", "r.json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A job that a shell started in the background would ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        assert any("breaks" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        out, err = run.communicate()
    assert (run.returncode, "Traceback" in err) == (130, False)
    assert json.loads(out) == json.loads((tmp_path / "r.json").read_text())
    assert json.loads(out)["status"] == "bounded"


def test_a_proof_is_written_and_verified(cli):
    assert cli("band", "cas-437", "--bottom", 2, "--proof", "p.drat", "-o", "r.json").code == 0
    assert "p.drat" in cli("verify", "r.json").out
    assert cli("verify", "r.json", "--json").json["valid"] is True


def test_each_halo_gets_a_proof_of_its_own(cli, tmp_path):
    flags = "--radius", 0, "--component", 0, "--proof", "p.drat", "-o", "r.json"
    assert cli("rigidity", "cas-437", *flags).code == 0
    assert (tmp_path / "p.drat").exists()
    assert cli("verify", "r.json").code == 0


def test_one_bad_board_does_not_stop_a_batch(cli, tmp_path):
    (tmp_path / "boards.txt").write_text("\n".join([DAMAGED, PLANTED[:-9], PLANTED]))
    outcome = cli("band", "boards.txt", "missing.url", "--top", 5, "--json", "-o", "all.jsonl")
    lines = [json.loads(line) for line in outcome.out.splitlines()]
    assert outcome.code == 2
    assert [line.get("status") for line in lines] == ["optimal", None, "optimal", None]
    assert ["error" in line for line in lines] == [False, True, False, True]
    assert (tmp_path / "all.jsonl").read_text() == outcome.out


def test_each_board_of_a_batch_has_its_own_checkpoint(cli, tmp_path):
    assert cli("rigidity", DAMAGED, PLANTED, "--checkpoint", "run.ck").code == 0
    assert sorted(path.name for path in tmp_path.glob("*.ck")) == ["run.1.ck", "run.2.ck"]


def test_rigidity_states_its_scope_and_links_the_better_board(cli):
    verdict, scope, *table, link = cli("rigidity", DAMAGED, "--radius", "0-2").out.splitlines()
    assert verdict.startswith("The board is improvable")
    assert [row.split()[0] for row in table] == ["radius", "0", "1", "2"]
    assert all(words in scope for words in ("Manhattan", "joint", "frame free", "no clue"))
    assert load_board(link).score > load_board(DAMAGED).score


def test_a_board_without_a_break_is_reported_as_perfect(cli):
    assert "perfect" in cli("rigidity", PLANTED, "--radius", 1).out
    found = cli("rigidity", PLANTED, "--radius", 1, "--json").json
    assert (found["perfect"], found["verdict"], found["regions"]) == (True, "rigid", [])


@pytest.mark.parametrize("command", [("band", "--top", 3), ("rigidity", "--radius", "0-1")])
def test_an_estimate_solves_nothing(cli, command):
    name, *flags = command
    found = cli(name, DAMAGED, *flags, "--estimate", "--json").json
    low, high = found["estimate"]["seconds_range"]
    assert 0 < low < found["estimate"]["seconds"] < high
    assert "status" not in found
    assert "nodes" in cli(name, DAMAGED, *flags, "--estimate").out


def test_solve_and_count(cli):
    assert cli("solve", DAMAGED, "--json").json["score"] == 49
    assert cli("count", "official", "--block", "0,0,2,2", "--json").json["count"] == 1307
    stopped = cli("solve", "official", "--node-limit", 10**5, "--json")
    assert (stopped.code, stopped.json["status"], stopped.json["board_edges"]) == (
        3,
        "unknown",
        None,
    )
    assert "no filling" in cli("band", "cas-437", "--bottom", 2, "--perfect").out


def test_the_stored_count_of_version_1_is_verified(cli):
    assert cli("verify", SAMPLES / "count-v1.json").code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("band", "cas-437", "--rows", "14-16"), "off the board"),
        (("band", "cas-437", "--top", 0), "no cell"),
        (("band", "cas-437", "--rows", "5-2"), "--rows"),
        (("band", "cas-437", "--cells", "256"), "cell 256"),
        (("band", "cas-437", "--cells", "a"), "--cells"),
        (("band", "cas-437", "--top", 1, "--left", 1), "only one"),
        (("band", "cas-437", "--top", "x"), "--top"),
        (("band", "cas-437", "--top", 1, "--method", "magic"), "unknown method"),
        (("band", "cas-437", "--top", 1, "--method", "sat", "--checkpoint", "c"), "--checkpoint"),
        (("band", "cas-437", "--top", 1, "--max-breaks", -1), "negative"),
        (("band", "cas-437", "--top", 1, "--time-limit", "nan"), "time limit"),
        (("band", "cas-437", "--top", 1, "--threads", 0), "threads"),
        (("band", "cas-437", "--top", 1, "-o", "nowhere/r.json"), "no folder"),
        (("band", "missing.url", "--top", 1), "missing.url"),
        (("band", PLANTED, "--top", 1, "--clues", "centre"), "official"),
        (("rigidity", DAMAGED, "--radius", -1), "negative"),
        (("rigidity", DAMAGED, "--component", 9), "no component 9"),
        (("count", PLANTED, "--method", "mip"), "only the search"),
        (("nonsense",), "nonsense"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    assert cli(*arguments).refused(cause)
