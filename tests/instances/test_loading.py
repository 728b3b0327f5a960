"""Sources, given puzzles, batches, limits and the wording of refusals."""

import io
import json
import tracemalloc
from dataclasses import replace

import pytest

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate, iter_boards, load_board, load_boards, viewer_link
from e2exact.instances.parsing.content import MAX_FILE_MB
from support.files import table

BOARD = generate(4, 4, seed=3, damage=2)
EDGES = BOARD.board_edges
PIECES = table(BOARD.puzzle.pieces, [4, 4])


def link(edges=EDGES, more=""):
    return f"https://e2.bucas.name/#board_w=4&board_h=4&board_edges={edges}{more}"


def with_line(number, line):
    lines = PIECES.splitlines()
    lines[number - 1] = line
    return "\n".join(lines)


def test_boards_and_puzzles_pass_through():
    assert load_board(BOARD) is BOARD
    assert load_board(BOARD.puzzle) == Board.empty(BOARD.puzzle)


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(link().encode("utf-16"))))
    assert load_board("-").board_edges == EDGES


def test_a_result_serves_as_its_best_board_or_else_its_first():
    problem, best = Problem.refill(BOARD, range(16)), generate(4, 4, seed=3)
    for found, expected in ((best, best), (None, BOARD)):
        assert load_board(json.dumps(Result(problem, found, 0, "sat", 0.1).to_json())) == expected


def test_the_hash_wins_and_a_plus_is_literal():
    text = f"https://example.org/?puzzle=x&board_edges=aaaa#puzzle=a+b%20c&board_edges={EDGES}"
    board = load_board(text)
    assert (board.puzzle.name, board.board_edges) == ("a+b c", EDGES)


@pytest.mark.parametrize("first", [0, 1])
def test_piece_numbers_count_from_0_or_1(first):
    digits = "".join(f"{p // 4 + first:03}" for p in BOARD.placements)
    board = load_board(link(more=f"&board_pieces={digits}"))
    assert [p // 4 for p in board.placements] == [p // 4 for p in BOARD.placements]


def test_boards_of_one_set_get_one_puzzle():
    assert load_board(link()).puzzle == load_board(link(generate(4, 4, seed=3).board_edges)).puzzle


def test_a_given_puzzle_numbers_the_pieces_and_adds_its_clues():
    """With so few colours, a clue has identical twins and several rotations that look alike."""
    for seed in range(20):
        planted = generate(4, 4, colours=2, frame_colours=1, seed=seed, clues=3)
        for source in (planted.board_edges, viewer_link(planted), load_board(planted.board_edges)):
            board = pin_clues(load_board(source, puzzle=planted.puzzle))
            assert board.puzzle.pieces == planted.puzzle.pieces
            assert (board.board_edges, board.puzzle.clues) == (
                planted.board_edges,
                planted.puzzle.clues,
            )


def test_a_partial_board_of_another_set_needs_its_puzzle():
    partial = BOARD.with_placements([5, 6], [EMPTY] * 2)
    with pytest.raises(InputError, match="--puzzle"):
        load_board(link(partial.board_edges))
    board = load_board(link(partial.board_edges), puzzle=PIECES)
    assert (board.placed, len(board.unplaced_pieces)) == (14, 2)


@pytest.mark.parametrize(
    "other", [generate(4, 4, seed=9).puzzle, generate(5, 5).puzzle, "official"]
)
@pytest.mark.parametrize("source", [link(), BOARD, PIECES], ids=["link", "board", "pieces"])
def test_a_board_of_another_puzzle_is_refused(source, other):
    with pytest.raises(InputError, match="--puzzle"):
        load_board(source, puzzle=other)


def test_the_flags_describe_the_list_of_pieces_if_one_is_given():
    rows = [[piece[side] or 9 for side in (0, 2, 3, 1)] for piece in BOARD.puzzle.pieces]
    board = load_board(link(), puzzle=table(rows, [4, 4]), side_order="nswe", rim=9)
    assert (board.board_edges, board.puzzle.pieces) == (EDGES, BOARD.puzzle.pieces)


def test_one_of_many_boards_can_be_picked(tmp_path):
    path = tmp_path / "many"
    path.write_text(f"{link()}\n{link(generate(4, 4).board_edges)}\n")
    with pytest.raises(InputError, match=r"2 boards.*many#1"):
        load_board(path)
    assert [load_board(f"{path}#{n}").score for n in (1, 2)] == [BOARD.score, 24]
    with pytest.raises(InputError, match="no board 3"):
        load_board(f"{path}#3")


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (link(), link(EDGES[:-9])),
        (link(), "not a link"),
        (EDGES, EDGES[:-9]),
        (json.dumps({"board_edges": EDGES}), '{"board_edges": "ab'),
        (json.dumps({"board_edges": EDGES}), "not JSON"),
    ],
    ids=["cut link", "stray line", "cut letters", "cut JSON", "stray JSON"],
)
@pytest.mark.parametrize("place", [1, 2])
def test_one_bad_board_does_not_stop_the_rest(good, bad, place, tmp_path):
    lines = [good, good]
    lines.insert(place, bad)
    (tmp_path / "many").write_text("\n".join(["# three boards", *lines]))
    labels, outcomes = zip(*iter_boards(tmp_path / "many"), strict=True)
    assert [label.rpartition("/")[2] for label in labels] == ["many:2", "many:3", "many:4"]
    assert [isinstance(o, InputError) for o in outcomes] == [n == place for n in range(3)]
    with pytest.raises(InputError, match=f"many:{place + 2}"):
        load_boards(tmp_path / "many")


def test_a_cut_off_link_is_never_read_as_another_board():
    whole = viewer_link(replace(BOARD, puzzle=replace(BOARD.puzzle, name="")))
    for end in range(len("https://e"), len(whole)):
        try:
            board = load_board(whole[:end])
        except InputError:
            continue
        assert board.board_edges == EDGES


REFUSALS = {
    "line 1: board_edges is cut off": link(EDGES[:-4]),
    "line 1: board_edges is too long": link(EDGES + "abcd"),
    "line 2: it has no board_edges": "\nhttps://e2.bucas.name/#puzzle=x&board_w=4",
    "unknown letter '7' at row 1, column 2": link(EDGES[:24] + "7" + EDGES[25:]),
    "rim faces inward on the north side at row 1, column 1": link(EDGES[:20] + "a" + EDGES[21:]),
    "colour faces outward on the north side at row 0, column 0": link("b" + EDGES[1:]),
    "piece 1 is used twice": link(more="&board_pieces=" + "001" * 16),
    "board_pieces is cut off": link(more="&board_pieces=001"),
    "hint in cell 16 is off the board": link(more="&hints=16.0"),
    "hint '5.9'": link(more="&hints=5.9"),
    "size limit": "board_w=129&board_h=4&board_edges=aaaa",
    "line 6: 'x1' is no colour": with_line(6, "1 2 x1 3"),
    "line 6: 'x' is no colour": with_line(6, "1 2 x 3"),
    "line 6: '-2' is no colour": with_line(6, "1 -2 2 3"),
    "line 7: this line has 3 values": with_line(7, "1 2 3"),
    "line 16: .* needs 16 pieces, not 15": with_line(17, ""),
    "line 13: .* fill no board": table(BOARD.puzzle.pieces[:13]),
    "past the size limit; keep both": table(BOARD.puzzle.pieces[:13], [100000, 100000]),
    "colours are past the limit": table([[n, n + 1, n + 2, 0] for n in range(289)]),
    "line 2: this hint is off the board": table(BOARD.puzzle.pieces, [1], [9, 1, 1, 0]),
    "line 2: '3/4' is no cell": "1/0 2/0\n3/4 4/0",
    "line 2: this row has 1 cells": "1/0 2/0\n3/0",
    "line 3: the JSON is damaged": '{\n"pieces": [\n[1, 2 3]]}',
    "nested past the limit": '{"pieces":' + "[" * 100_000,
    "lacks the field 'm'": '{"n": 2, "pieces": []}',
    "it is empty": " \n",
    "no board or puzzle in a known format": "Dear Ann,\nhere is my board.\n",
    "is not text": "\0\1\2\0\0\0" * 9,
}


@pytest.mark.parametrize("words", REFUSALS)
def test_an_error_names_the_file_the_line_and_the_cause(words, tmp_path):
    (tmp_path / "input").write_text(REFUSALS[words])
    with pytest.raises(InputError, match=f"/input.*{words}"):
        load_board(tmp_path / "input")


def test_a_missing_file_a_folder_and_unknown_flags(tmp_path):
    for source in ("no-such-file.url", tmp_path, "x" * 300 + ".txt", "a\0b", ""):
        with pytest.raises(InputError, match="cannot read"):
            load_board(source)
    with pytest.raises(InputError, match="unknown format"):
        load_board(PIECES, format="xml")
    with pytest.raises(InputError, match="each side once"):
        load_board(PIECES, side_order="NNSS")
    with pytest.raises(TypeError, match="sides"):
        load_board(PIECES, sides="NESW")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate((MAX_FILE_MB << 20) + 1)
    tracemalloc.start()
    with pytest.raises(InputError, match=f"{MAX_FILE_MB} MB"):
        load_board(tmp_path / "huge")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_the_largest_board():
    board = generate(128, 128, damage=5)
    assert load_board(viewer_link(board)).board_edges == board.board_edges


def test_a_hint_is_checked_against_a_given_puzzle():
    def read(rotation):
        return load_board(link(more=f"&hints=5.{rotation}"), puzzle=BOARD.puzzle)

    piece, rotation = divmod(BOARD.placements[5], 4)
    assert pin_clues(read(rotation)).puzzle.clues == ((5, piece, rotation),)
    obeyed = [read(r).puzzle.clues[0].placement == read(r).placements[5] for r in range(4)]
    assert not all(obeyed)


def test_hints_beside_a_site_board_are_kept():
    hints = [{"pos": 135, "piece": 138, "rot": 0}]
    document = {"board_edges": load_board("cas-437").board_edges, "hints": hints}
    assert load_board(json.dumps(document)).puzzle.clues == ((135, 138, 0),)
