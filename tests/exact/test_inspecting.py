"""The commands score, show, info, convert and generate."""

import json

import pytest

from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError
from e2exact.instances import check_target, generate, load_board, save_board, viewer_link
from support.files import looks

CAS = load_board("cas-437")


def test_score(cli):
    found = cli("score", "cas-437", "--json").json
    assert (found["score"], found["max_score"], found["placed"]) == (437, 480, 256)
    assert "437/480" in cli("score", "cas-437").out
    assert cli("score", "official", "--json").json["placed"] == 0


def test_score_says_what_the_pieces_were_checked_against(cli, tmp_path):
    board = generate(4, 4)
    save_board(board, tmp_path / "set", "owen")
    assert "its own set" in cli("score", board.board_edges).out
    assert "given puzzle" in cli("score", board.board_edges, "--puzzle", tmp_path / "set").out


def test_score_refuses_a_contradicted_clue_unless_told_not_to(cli):
    link = viewer_link(CAS) + f"-17.{(CAS.placements[17] + 1) % 4}"
    assert cli("score", link).refused("row 1, column 1", "--clues none")
    assert cli("score", link, "--clues", "none", "--json").json["score"] == 437


def test_score_in_batches(cli, tmp_path):
    link = viewer_link(CAS)
    (tmp_path / "many").write_text(f"{link}\n{link[:500]}\n{link}\n")
    outcome = cli("score", tmp_path / "many", "missing", "cas-437", "--json")
    lines = [json.loads(line) for line in outcome.out.splitlines()]
    assert outcome.code == 2
    assert [line.get("score") for line in lines] == [437, None, 437, None, 437]
    assert lines[1]["source"].endswith("many:2")
    assert "cut off" in lines[1]["error"]
    assert cli("score", "cas-437", link)[::2] == (0, "")


@pytest.mark.parametrize("command", ["score", "show", "info"])
def test_bad_input_gets_one_line(cli, command):
    assert cli(command, "missing.url").refused("missing.url", "No such file")
    assert cli(command, viewer_link(CAS)[:600]).refused("cut off")


def test_show(cli, tmp_path):
    lines = cli("show", "cas-437", "--top", 1).out.splitlines()
    assert lines[2].count("?") == 16
    assert "".join(lines[2:33]).count("#") == 43
    assert lines[-1] == viewer_link(CAS)
    assert cli("show", "cas-437", "--rows", "15-16").refused("off the board")
    assert cli("show", "cas-437", "-o", tmp_path / "a.gif").refused(".svg or .png")
    for name, start in (("a.svg", b"<svg"), ("a.PNG", b"\x89PNG")):
        assert cli("show", "official", "-o", tmp_path / name).code == 0
        assert (tmp_path / name).read_bytes().startswith(start)


def test_show_marks_a_result(cli, tmp_path):
    before = generate(5, 5, damage=1)
    Result(Problem.refill(before, range(25)), generate(5, 5), 0, "sat", 0.1).save(tmp_path / "r")
    shown = cli("show", tmp_path / "r", "--json").json
    assert (len(shown["cells"]), len(shown["changed"]), shown["score"]) == (25, 2, 40)


@pytest.mark.parametrize("command", ["show", "info"])
def test_of_many_boards_the_first_is_looked_at(cli, command, tmp_path):
    (tmp_path / "many").write_text(f"{viewer_link(CAS)}\n{viewer_link(generate(3, 3))}\n")
    outcome = cli(command, tmp_path / "many", "--json")
    assert outcome.json["width"] == 16
    assert "many#2" in outcome.err


def test_info(cli):
    assert "4 corner, 56 side, 196 inner" in cli("info", "official").out
    assert cli("info", "cas-437", "--json").json["official"]


@pytest.mark.parametrize("command", ["score", "show", "info"])
def test_a_name_cannot_steer_the_terminal(cli, command, tmp_path):
    path = tmp_path / "\x1b[2J"
    path.write_text(f"puzzle=%1B%5B31m%0A%07&board_edges={CAS.board_edges}")
    outcome = cli(command, *[path] * (2 if command == "score" else 1))
    assert outcome.code == 0
    assert not set(outcome.out + outcome.err) & {"\x1b", "\x07"}


def test_convert(cli, tmp_path):
    outcome = cli("convert", "cas-437", "-o", tmp_path / "a.et2")
    assert "cannot hold the clues" in outcome.err
    assert load_board(tmp_path / "a.et2").placements == CAS.placements
    assert cli("convert", tmp_path / "a.et2", "--to", "owen").out.startswith("16 16\n0 0 1 3\n")
    assert cli("convert", "cas-437", tmp_path / "a.json", "--json").json["format"] == "site-board"
    assert cli("convert", "cas-437").refused("-o", "--to")
    assert cli("convert", "cas-437", "-o", tmp_path / "a.xyz").refused("a.xyz", ".url")


def test_convert_many(cli, tmp_path):
    (tmp_path / "many").write_text(f"{viewer_link(CAS)}\n" * 2)
    assert cli("convert", tmp_path / "many", tmp_path / "a.jsonl", "--json").json["boards"] == 2
    assert cli("convert", tmp_path / "a.jsonl", "--to", "link").out == f"{viewer_link(CAS)}\n" * 2
    assert cli("convert", tmp_path / "many", "--to", "et2").refused("one board", "FILE#N")


def test_convert_never_destroys_its_input_or_leaves_half_a_file(cli, tmp_path):
    source, alias, other = (tmp_path / name for name in ("a.url", "b.txt", "c.csv"))
    save_board(generate(4, 3), source)
    alias.symlink_to(source)
    other.write_text("precious")
    before = source.read_bytes()
    for arguments in ([source, source], [source, alias], [f"{source}#1", source]):
        assert cli("convert", *arguments, "--to", "owen").refused("also the input")
    assert cli("convert", source, other).refused("square")
    assert (source.read_bytes(), other.read_text()) == (before, "precious")
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("extension", [".txt", ".json"])
def test_these_extensions_hold_any_board(extension, tmp_path):
    board = generate(9, 5, colours=40, damage=1)
    check_target(tmp_path / f"a{extension}", puzzle=board.puzzle)
    assert save_board(board, tmp_path / f"a{extension}") == []
    assert load_board(tmp_path / f"a{extension}") == board


@pytest.mark.parametrize(("name", "words"), [("a.url", "25 colours"), ("a.csv", "square")])
def test_a_target_that_cannot_hold_a_puzzle_is_refused_early(name, words, tmp_path):
    with pytest.raises(InputError, match=words):
        check_target(tmp_path / name, puzzle=generate(9, 5, colours=40).puzzle)


def test_generate(cli, tmp_path):
    puzzle = load_board(cli("generate", "4x6", "--seed", 5, "--clues", 2).out)
    planted = load_board(cli("generate", "4x6", "--seed", 5, "--board").out)
    assert (puzzle.placed, puzzle.puzzle.width, len(puzzle.puzzle.clues)) == (0, 6, 2)
    assert (planted.breaks, looks(planted.puzzle)) == (0, looks(puzzle.puzzle))
    damaged = cli("generate", 6, "--damage", 3, "-o", tmp_path / "a.url", "--json").json
    assert load_board(tmp_path / "a.url").score == damaged["score"] < 60
    assert cli("generate", "six").refused("6x8")
    assert cli("generate", 500).refused("size limit")
