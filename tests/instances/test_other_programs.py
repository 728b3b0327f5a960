"""Rotations, piece numbers and headers as other programs write them."""

import bz2
import gzip
import json
import lzma
from pathlib import Path

import pytest

from e2exact import InputError, generate, iter_boards, load_board, load_boards, load_puzzle
from e2exact.board.board import EMPTY
from e2exact.board.clues import CENTRE_CLUE, OFFICIAL_CLUES
from e2exact.instances.parsing.content import MAX_BATCH, MAX_DOCUMENT_MB, read_json
from support.files import looks, table
from support.shared import SAMPLES, SHARED

CAS, BEAM = load_board("cas-437"), load_board("beam-466")
BY_ROWS = "row0,column0,piece1,cw"


@pytest.fixture(autouse=True)
def among_the_samples(monkeypatch):
    monkeypatch.chdir(SAMPLES / "inputs")


def turned_each(placements, turns):
    return [p if p == EMPTY else p - p % 4 + (p + turns) % 4 for p in placements]


def as_at_home(board):
    """Half a turn for every piece, but two pieces change numbers and two turn further."""
    odd = {111: (112, 2), 112: (111, 2), 181: (181, 1), 182: (182, 1)}
    pairs = ((odd.get(p // 4, (p // 4, 2)), p) for p in board.placements)
    return [4 * piece + (p + turns) % 4 for (piece, turns), p in pairs]


@pytest.mark.parametrize(
    ("name", "board", "clues"),
    [
        ("r1-half-turned-numbers.json", BEAM, ()),
        ("r1-half-turned-hint.url", BEAM, (CENTRE_CLUE,)),
        ("r14-archive.jsonl.gz", BEAM, ()),
        ("r12-hints-unturned.url", CAS, OFFICIAL_CLUES),
        ("r13-letters-only.json", CAS, ()),
    ],
)
def test_official_boards_with_other_rotations(cli, name, board, clues):
    read = load_board(name)
    assert (read.placements, set(read.puzzle.clues)) == (board.placements, set(clues))
    assert cli("score", name, "--json").json["score"] == board.score


@pytest.mark.parametrize("with_letters", [False, True])
@pytest.mark.parametrize("placed", [256, 120])
@pytest.mark.parametrize("turns", range(4))
def test_numbers_may_count_rotations_from_anywhere(turns, placed, with_letters):
    board = CAS.with_placements(range(placed, 256), [EMPTY] * (256 - placed))
    document = {"board": turned_each(board.placements, turns)}
    if with_letters:
        document["board_edges"] = board.board_edges
    assert load_board(json.dumps(document)).placements == board.placements


def test_a_lone_piece_keeps_the_rotation_that_it_is_given():
    cells = [EMPTY] * 256
    cells[CENTRE_CLUE.cell] = CENTRE_CLUE.placement + 2
    assert list(load_board(json.dumps({"board": cells})).placements) == cells


def test_numbers_without_rotations_leave_them_to_the_letters():
    document = {"board": [p - p % 4 for p in CAS.placements], "board_edges": CAS.board_edges}
    assert load_board(json.dumps(document)).placements == CAS.placements


@pytest.mark.parametrize("board", [CAS, BEAM])
def test_the_list_of_eternity_at_home(board):
    for more in ({}, {"board_edges": board.board_edges}):
        read = load_board(json.dumps({"board": as_at_home(board), **more}))
        assert read.placements == board.placements


@pytest.mark.skipif(not (SHARED / "more-data").is_dir(), reason="../shared/more-data is absent")
def test_the_record_of_eternity_at_home_reads_with_and_without_its_letters():
    path = SHARED / "more-data/athome-466.json"
    board, numbers = load_board(path), json.loads(path.read_text())["board"]
    assert (board.score, set(board.puzzle.clues)) == (466, set(OFFICIAL_CLUES))
    assert load_board(json.dumps({"board": numbers})).placements == board.placements


@pytest.mark.parametrize("hints", ["135.1", "135.2-34.1", "135.0-34.3"])
def test_hints_that_no_one_rule_explains_are_still_refused(cli, hints):
    outcome = cli("score", f"board_edges={CAS.board_edges}&hints={hints}")
    assert (outcome.code, "error: the clue at" in outcome.err) == (2, True)


def test_assumed_official_numbers_get_a_note(cli):
    assert "assumed the official piece numbers" in cli("score", "m2-other-numbering.txt").err
    assert "--puzzle" in cli("score", "r14-archive.jsonl.gz").err
    assert "assumed" not in cli("score", "m2-other-numbering.txt", "--puzzle", "official").err


def test_a_frame_piece_without_a_rotation_turns_its_rim_outward(cli):
    assert load_board("m1-frame-unturned.csv", puzzle="set5.csv").score == 40
    hints = "--hints", "r2-corner-hint-unturned.csv", "--convention", BY_ROWS
    assert cli("count", "set5.csv", *hints, "--json").json["count"] == 48


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1,1,22,-1", "no rotation"),
        ("1,1,22,-90", "no such rotation"),
        ("1,-1,22,0", "off the board"),
        ("1,1,-22,0", "no piece"),
    ],
)
def test_a_half_marked_hint_is_refused(line, words):
    with pytest.raises(InputError, match=f"line 2: .*{words}"):
        load_puzzle("set5.csv", hints=f"0,0,4,-1\n{line}\n", convention=BY_ROWS)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_the_clues_of_a_turned_board_are_never_mirrored(turns):
    clues = [(c.piece + 1, *divmod(c.cell, 16), c.rotation) for c in OFFICIAL_CLUES]
    for _ in range(turns):
        clues = [(piece, 15 - column, row, (rot - 1) % 4) for piece, row, column, rot in clues]
    assert turns != 1 or table(clues) == Path("m3-clues-turned-left.txt").read_text()
    read = load_puzzle("official", hints=table(clues)).clues
    written = {(16 * row + column, piece - 1, rot) for piece, row, column, rot in clues}
    assert set(read) in (written, set(OFFICIAL_CLUES))


@pytest.mark.parametrize(
    "name", ["r3-four-number-header.txt", "r4-side-and-colours.txt", "r8-scrambled-tiles.txt"]
)
def test_the_pieces_decide_the_size(name):
    pieces = Path("r4-side-and-colours.txt").read_text().partition("\n")[2]
    board = load_board(name)
    assert (board.puzzle.pieces, board.placed) == (load_puzzle(pieces).pieces, 0)


@pytest.mark.parametrize("header", ["9", "6\n9", "6 9", "6 6 9", "6 6 9 2", "6 6 9 2 1"])
def test_any_header_may_stand_above_a_whole_set(header):
    puzzle, notes = generate(6, 6).puzzle, []
    read = load_puzzle(f"{header}\n{table(puzzle.pieces)}", on_note=notes.append)
    assert (looks(read), "for a header" in notes[0]) == (looks(puzzle), True)


def test_a_list_that_is_cut_off_is_not_taken_for_a_narrower_board():
    """Without one inner piece, a 4×4 set has the corners, sides and inner pieces of a 3×5."""
    pieces = generate(4, 4, colours=1).puzzle.pieces
    frame_first = sorted(pieces, key=lambda piece: -piece.count(0))
    with pytest.raises(InputError, match="needs 16 pieces"):
        load_puzzle(table(frame_first[:-1], [4, 4]))


def test_a_locked_cell_of_an_unsolved_layout_is_a_clue():
    text = Path("r8-scrambled-tiles.txt").read_text().replace("1 0 0 2 ", "7 4 8 6 ")
    text = text.replace("\n7 4 8 6", "\n1 0 0 2").replace("1 0 1 8", "[8 7 8 5]")
    text = text.replace("   8 7 8 5", "   1 0 1 8")
    with pytest.raises(InputError, match="--side-order"):
        load_puzzle(text)
    assert load_puzzle(text, side_order="NESW").clues == ((5, 5, 0),)


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_files(module, tmp_path):
    packed = module.compress(f"{CAS.board_edges}\n{BEAM.board_edges}\n".encode())
    (tmp_path / "boards").write_bytes(packed)
    assert [board.score for board in load_boards(tmp_path / "boards")] == [437, 466]
    (tmp_path / "boards").write_bytes(packed[:-9])
    with pytest.raises(InputError, match="cut off"):
        load_boards(tmp_path / "boards")


def test_an_archive_of_any_length_is_read_a_line_at_a_time(tmp_path):
    header, board = gzip.decompress(Path("r14-archive.jsonl.gz").read_bytes()).splitlines(True)
    path = tmp_path / "archive.gz"
    path.write_bytes(gzip.compress(header + board + b"\n" * MAX_BATCH + board))
    read = [(label.rpartition(":")[2], board.score) for label, board in iter_boards(path)]
    assert read == [("2", 466), (str(MAX_BATCH + 3), 466)]


def test_a_file_of_settings_may_be_edited_by_hand(tmp_path):
    path = tmp_path / "preset.json"
    path.write_text('// mine\n{"a": [1, /* two */ 2,], "b": "//,]", # last\n}', "utf-16")
    assert read_json(path) == {"a": [1, 2], "b": "//,]"}
    refusals = {
        "json, line 2: the JSON is damaged": "{\n1}",
        "too large": " " * (MAX_DOCUMENT_MB << 21),
    }
    for words, text in refusals.items():
        path.write_text(text)
        with pytest.raises(InputError, match=words):
            read_json(path)
    with pytest.raises(InputError, match="cannot read"):
        read_json(tmp_path)
