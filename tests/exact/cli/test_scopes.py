"""A command keeps the region and the clues that a claim is about, or says that it does not."""

import pytest

import e2exact
from e2exact import generate, load_board, viewer_link
from support.solving import flawed_board

# The bundled board obeys all five clues. Its letters alone do not say so.
UNHINTED = load_board("cas-437").board_edges


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "unsat", "edit"),
    [
        ("a.cnf", "s UNSATISFIABLE", lambda text: text + "-1 0\n"),
        ("a.wcnf", "s UNSATISFIABLE", lambda text: text + "h -1 0\n"),
        ("a.lp", "Infeasible - objective value 0", lambda text: text.replace("= 1", "= 0", 1)),
    ],
)
def test_unsat_on_an_edited_file_says_nothing_of_the_puzzle(cli, tmp_path, name, unsat, edit):
    e2exact.encode(flawed_board(), name, max_breaks=1)
    (tmp_path / "out").write_text(f"{unsat}\n")
    path = tmp_path / name
    text = path.read_text()
    path.write_bytes(f"{text}\n{text[0]} my remark\n".replace("\n", "\r\n").encode())
    assert "no filling" in cli("decode", name, "out").out
    path.write_text(edit(text))
    outcome = cli("decode", name, "out")
    assert ("edited" in outcome.out, "no filling" in outcome.out) == (True, False)
    assert cli("decode", name, "out", "--json").json["edited"] is True


def test_encode_names_the_flags_that_keep_a_results_region_and_clues(cli):
    result = cli("band", "cas-437", "--bottom", 3, "--clues", "none", "-o", "r.json", "--json").json
    flags = cli("encode", "r.json", "--dry-run").err.split("add ")[1].split()
    assert flags == ["--bottom", "3", "--clues", "none"]
    outcome = cli("encode", "r.json", "--dry-run", "--json", *flags)
    assert (outcome.json["cells"], outcome.json["pinned"], outcome.err) == (result["cells"], [], "")


def test_show_draws_the_halos_of_a_report(cli):
    link = viewer_link(generate(6, 5, seed=1, damage=2, clues=1))
    report = cli("rigidity", link, "--radius", 0, "-o", "r.json", "--json").json
    shown = cli("show", "r.json", "--json").json
    assert (shown["cells"], shown["pinned"]) == (
        report["regions"][0]["cells"],
        report["scope"]["pinned"],
    )
    assert shown["changed"]


def test_info_and_show_find_the_clues_that_a_proof_would_pin(cli):
    pinned = cli("band", UNHINTED, "--top", 1, "--json").json["pinned"]
    assert len(pinned) == 5
    assert cli("show", UNHINTED, "--json").json["pinned"] == pinned
    assert [clue["cell"] for clue in cli("info", UNHINTED, "--json").json["clues"]] == pinned


def test_band_promises_a_deeper_band_only_if_it_may_take_one(cli):
    board = generate(12, 12, seed=1, damage=1)
    command = "band", board.url, "--time-limit", 0.2
    assert "deeper" in cli(*command).err
    assert "deeper" not in cli(*command, "--checkpoint", "run.ck").err
    # A deeper band would lose a pin that lies outside the first one.
    cell = min(set(range(144)) - set(e2exact.band_problem(board).cells))
    piece, rotation = divmod(board.placements[cell], 4)
    pin = f"{cell // 12},{cell % 12}={piece + 1}/{rotation}"
    assert "deeper" not in cli(*command, "--pin", pin).err
