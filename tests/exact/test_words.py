"""Nothing is said that was not proved or checked, and nothing is dropped without a word."""

from dataclasses import replace

import pytest
from ortools.linear_solver import pywraplp

import e2exact
from e2exact import Limits, Method, Region, generate, load_board, solve_problem, verify, viewer_link
from e2exact.instances.official import Colouring
from support.solving import FLAWED_OPTIMUM, flawed_board, flawed_problem

# The bundled board obeys all five clues. Its letters alone do not say so.
UNHINTED = load_board("cas-437").board_edges


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_value_of_an_unfinished_highs_is_no_bound(monkeypatch):
    """As later OR-Tools answers at a limit."""
    solve = pywraplp.Solver.Solve
    monkeypatch.setattr(pywraplp.Solver, "Solve", lambda *given: solve(*given) or given[0].FEASIBLE)
    result = solve_problem(flawed_problem(), method=Method("mip", "highs"))
    assert (result.status, result.breaks, result.lower_bound) == ("bounded", FLAWED_OPTIMUM, 0)
    parents = [flawed_board(), result.board]
    assert e2exact.recombine(parents, solver="highs").status == "bounded"
    assert verify(e2exact.recombine(parents, limits=Limits(time_limit=0))).valid


def test_cbc_is_believed_infeasible_only_without_a_time_limit(monkeypatch):
    solve, timed = pywraplp.Solver.Solve, []
    monkeypatch.setattr(pywraplp.Solver, "SetTimeLimit", lambda solver, _: timed.append(solver))
    monkeypatch.setattr(
        pywraplp.Solver, "Solve", lambda s, p: s.INFEASIBLE if s in timed else solve(s, p)
    )
    for budget, status in ((FLAWED_OPTIMUM, "optimal"), (FLAWED_OPTIMUM - 1, "infeasible")):
        problem, method = flawed_problem(max_breaks=budget), Method("mip", "cbc")
        assert solve_problem(problem, method=method, limits=Limits(time_limit=99)).status == status


@pytest.mark.parametrize("name", ["p.lrat", "p.FRAT.xz"])
def test_a_proof_is_not_written_under_another_formats_name(cli, name):
    assert cli("band", "cas-437", "--top", 1, "--proof", name).refused("DRAT", ".drat")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("FRAT", b"o 1 1 2 0\no 2 -1 0\n"),
        ("FRAT", b"o\x02\x02\x04\0o\x04\x03\0"),
        ("RUP", b"%RUPD32 12 30" + b" " * 243 + b"\n1 2 0\n0\n"),
        ("LRAT", b"c a remark\n31 1 -2 0 4 5 6 0\n"),
        ("LRAT", b"30 d 4 5 0\n31 0 4 6 0\n"),
        ("LRAT", b"a\x3e\x02\0\x08\x0a\0d\x08\0"),
    ],
)
def test_a_proof_in_another_format_is_named_and_not_called_false(cli, tmp_path, name, text):
    solve_problem(flawed_problem()).save("r.json")
    (tmp_path / "proof").write_bytes(text)
    assert cli("verify", "r.json", "--proof", "proof").refused(name, "DRAT")


def test_false_side_statements_are_rejected():
    built = e2exact.improve(flawed_board()).to_json()
    (region,) = built["proved"]
    link, other = built["url"], flawed_board().board_edges
    one_cell = {"cells": [0], "breaks": load_board(link).breaks_touching([0])}
    changes = [
        {"proved": [{**region, **one_cell}]},
        {"proved": [{**one_cell, "name": "rows 0-2"}]},
        {"proved": [{**one_cell, "name": "the 9 chosen cells"}]},
        {"proved": [{**region, "name": "every board there is"}]},
        {"url": f"{link}&board_edges={other}"},
        {"url": f"{link}&board%5Fedges={other}"},
        {"url": link.replace("board_w=4", "board_w=3")},
        {"url": link.replace("e2.bucas.name", "example.org")},
        {"url": other},
        {"score_before": built["score_before"] - 1},
        {"score_before": built["score"], "method": "mosaic"},
    ]
    assert verify(built).valid
    assert verify({**built, "proved": [{**one_cell, "name": "the 1 chosen cell"}]}).valid
    for change in changes:
        assert verify({**built, **change}).valid is False, change
    assert any("record" in line for line in verify({**built, "record": True}).not_checked)


def test_a_builders_score_before_is_not_vouched_for():
    built = e2exact.mosaic(flawed_board(), limits=Limits(node_limit=10**5)).to_json()
    assert "not checked: score_before" in str(verify(built))
    assert verify({**built, "score_before": built["score"] + 1}).valid is False


def test_a_reports_words_are_checked():
    report = e2exact.rigidity(solve_problem(flawed_problem()).board, 0).to_json()
    assert verify(report).valid
    scope = {**report["scope"], "text": report["scope"]["text"].replace("radius 0", "radius 9")}
    for change in ({"scope": scope}, {"score_before": 1}):
        assert verify({**report, **change}).valid is False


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


@pytest.mark.parametrize(
    "region",
    [Region(), Region(top=3), Region(right=2), Region(rows=(2, 3)), Region(block=(1, 2, 3, 4))],
)
def test_cells_are_named_by_their_plainest_region(region):
    problem = e2exact.band_problem("cas-437", region)
    assert Region.of(problem.puzzle, problem.cells) == region
    assert Region.of(problem.puzzle, problem.cells[1:]).cells == problem.cells[1:]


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


def test_a_link_in_jefs_order_keeps_its_pieces():
    board = replace(load_board("cas-437"), puzzle=Colouring.named("jef").puzzle())
    link = viewer_link(board)
    assert f"board_pieces={board.placements[0] // 4 + 1:03}" in link
    assert load_board(link).placements == board.placements


def test_a_link_with_more_colours_than_the_viewers_draw_gets_a_note(cli):
    link = viewer_link(generate(9, 9, colours=20, frame_colours=5))
    assert "22 colours" in cli("band", link, "--top", 1).err
    assert "22 colours" in cli("convert", link, "--to", "link").err
    assert not cli("band", "cas-437", "--top", 1).err


def test_answers_have_short_reprs():
    found = e2exact.count("official", Region(block=(0, 0, 2, 2)))
    assert repr(found).startswith("<Count 1307 on 4 free cells")
    assert (
        repr(e2exact.info("official")) == "<Info on 'official_eternity2' 16×16: 22 colours, 1 clue>"
    )
