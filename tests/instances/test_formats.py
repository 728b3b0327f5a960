"""Each format is recognised, keeps what it can hold, and says what it cannot."""

import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import CENTRE_CLUE, OFFICIAL_CLUES, pin_clues
from e2exact.board.puzzle import Clue
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate, load_board, load_boards, load_puzzle, viewer_link
from e2exact.instances.formats import FORMATS, recognise_format
from e2exact.instances.inspection import convert
from e2exact.instances.parsing.content import open_content
from support.files import looks, table
from support.problems import random_board
from support.shared import SAMPLES

WRITABLE = [name for name, entry in FORMATS.items() if entry.write]
SQUARE_ONLY = {"inf6102", "inf6102-solution", "site-csv"}
UNSIZED = {"e2pieces", "heule"}
WITH_CLUES = {"link", "site-board", "site-json", "site-csv", "heule"}
WITHOUT_COLOURS = {"et2", "placements"}
SAMPLE_FILES = sorted((SAMPLES / "formats").iterdir())


def written(board, name):
    return convert(board, None, to=name).data.decode()


def shown_clues(puzzle):
    return [(clue.cell, puzzle.sides[clue.placement].tolist()) for clue in puzzle.clues]


@pytest.mark.parametrize("name", WRITABLE)
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_round_trip(name, seed):
    rng = random.Random(seed)
    width, height = rng.randint(2, 6), rng.randint(1, 6)
    if name in SQUARE_ONLY:
        height = width
    elif name in UNSIZED:
        width, height = max(width, height), min(width, height)
    colours = rng.choice([1, 2, 5, 25 if name == "link" else 200])
    board = random_board(rng, width, height, colours, noise=0.2, swaps=3, clues=rng.randint(0, 2))
    puzzle = board.puzzle
    how = {name: {"puzzle": replace(puzzle, clues=())} for name in WITHOUT_COLOURS}
    how["e2pieces"] = {"side_order": "NESW"}
    back = load_board(written(board, name), **how.get(name, {}))
    assert (back.puzzle.width, back.puzzle.height) == (width, height)
    assert looks(back.puzzle) == looks(puzzle)
    assert shown_clues(back.puzzle) == (shown_clues(puzzle) if name in WITH_CLUES else [])
    if FORMATS[name].holds_boards:
        assert back.edges.tolist() == board.edges.tolist()
    elif name != "site-csv":
        assert back.puzzle.pieces == puzzle.pieces


@pytest.mark.parametrize("name", WRITABLE)
def test_the_official_set_survives_every_format(name):
    board = load_board("cas-437").with_placements([17, 18, 255], [EMPTY] * 3)
    back = load_board(written(board, name))
    assert back.puzzle.official
    assert back.puzzle.pieces == board.puzzle.pieces
    assert set(back.puzzle.clues) == (set(OFFICIAL_CLUES) if name in WITH_CLUES else set())
    assert back.placements == (board.placements if FORMATS[name].holds_boards else (EMPTY,) * 256)


@pytest.mark.parametrize("path", SAMPLE_FILES, ids=lambda path: path.stem)
def test_stored_samples_are_recognised_and_read(path):
    planted = load_board(SAMPLES / "formats/site-board.json")
    assert planted.board_edges == "acbaacdbaabcbebadfdebacfbcaadcaccaab"
    assert recognise_format(open_content(path)).name == path.stem
    board = load_board(path, puzzle=planted.puzzle if path.stem in WITHOUT_COLOURS else None)
    assert looks(board.puzzle) == looks(planted.puzzle)
    assert board.score == (planted.score if FORMATS[path.stem].holds_boards else 0)


def test_every_writer_has_a_sample():
    assert sorted(path.stem for path in SAMPLE_FILES) == sorted(WRITABLE)


@pytest.mark.parametrize("path", SAMPLE_FILES, ids=lambda path: path.stem)
@settings(max_examples=30)
@given(seed=st.integers(0, 2**32))
def test_a_mutated_file_is_read_or_refused(path, seed, tmp_path):
    rng = random.Random(seed)
    data = bytearray(path.read_bytes())
    junk = [b"", b"0", b"1", b"7", b"-1", b"a", b"z", b" ", b"\n", b"\n\n9\n", b",", b"&", b"="]
    junk += [b'"', b"[", b"]", b"{}", b"null", b"true", b"1e999", b"/", b"#", b"%", b"\0", b"\xff"]
    junk += [b"9" * 30, b"9" * 5000, "²٣İ".encode(), b"\\ud800", b"[[1]]", b"\t", b";", b"."]
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        copy = data[rng.randrange(len(data) + 1) :][: rng.randrange(30)]
        data[start : start + rng.choice([0, 1, 1, 2, 9, 999])] = rng.choice([*junk, copy, copy])
    (tmp_path / "mutant").write_bytes(data)
    how = rng.choice(
        [{}, {}, {}, {"format": rng.choice(list(FORMATS))}, {"rim": "1"}, {"side_order": "NSWE"}]
        + [{"puzzle": SAMPLES / "formats/heule.txt"}] * 2
    )
    try:
        boards = load_boards(tmp_path / "mutant", **how)
    except InputError as error:
        outcome = str(error)
        assert outcome.startswith(str(tmp_path))
        assert "\n" not in outcome
        assert len(outcome) < 500
    else:
        for board in boards:
            assert load_board(written(board, "site-board")).placements == board.placements


def test_notes_say_what_a_format_cannot_hold():
    board = generate(4, 4, clues=1)

    def notes(source, name):
        return " | ".join(convert(source, None, to=name).notes)

    assert notes(board, "site-board") == notes(board, "link") == notes(board.puzzle, "heule") == ""
    assert "placements" in notes(board, "heule")
    assert "clues" in notes(board.puzzle, "owen")
    assert "--puzzle" in notes(board, "et2")
    assert "--puzzle" in notes(board.with_placements([0], [EMPTY]), "link")
    assert "numbers" in notes(board, "inf6102-solution")
    assert "on its side" in notes(generate(3, 5).puzzle, "e2pieces")
    assert "laid out" in notes(board.puzzle, "link")


def test_a_puzzle_keeps_its_pieces_and_clues_in_a_link():
    puzzle = generate(5, 4, clues=2).puzzle
    back = load_puzzle(written(puzzle, "link"))
    assert (looks(back), shown_clues(back)) == (looks(puzzle), shown_clues(puzzle))


def test_what_cannot_be_written_is_refused():
    with pytest.raises(InputError, match="only square"):
        written(generate(4, 3), "inf6102")
    many_colours = generate(8, 8, colours=40)
    assert viewer_link(many_colours) is None
    with pytest.raises(InputError, match="25 colours"):
        written(many_colours, "link")


def test_a_hint_is_neither_turned_nor_mirrored():
    """The centre clue is at row 8, column 7, which each format spells in its own way."""
    puzzle = load_puzzle("official")
    csv = written(puzzle, "site-csv").splitlines()
    assert csv[139].endswith(",7,8,0")
    assert written(puzzle, "heule").startswith("1\n9 8 139 0\n")
    assert json.loads(written(puzzle, "site-json"))["hints"] == [
        {"pos": 135, "piece": 138, "rot": 0}
    ]
    assert written(pin_clues(Board.empty(puzzle)), "et2").split()[135] == "139/2"
    # Rotation 1 is clockwise: what the piece lists as north then faces east.
    turned = load_puzzle(table(puzzle.pieces, [1], [3, 14, 139, 1]))
    assert turned.clues == (Clue(2 * 16 + 13, 138, 1),)
    assert turned.sides[turned.clues[0].placement].tolist() == [12, 8, 9, 9]


def test_a_clue_follows_its_piece_into_the_official_numbering():
    pieces = list(load_puzzle("official").pieces)
    pieces.insert(0, pieces.pop(138))
    pieces[0] = (9, 9, 12, 8)
    assert load_puzzle(table(pieces, [1], [9, 8, 1, 1])).clues == (CENTRE_CLUE,)


def test_a_hint_in_the_first_cell_survives_the_site_csv():
    puzzle = generate(3, 3, clues=9).puzzle
    piece = puzzle.clues[0].piece
    pieces = list(puzzle.pieces)
    pieces[piece] = tuple(puzzle.sides[puzzle.clues[0].placement])
    puzzle = replace(puzzle, pieces=pieces, clues=[Clue(0, piece, 0)])
    assert shown_clues(load_puzzle(written(puzzle, "site-csv"))) == shown_clues(puzzle)


@pytest.mark.parametrize("name", [name for name in WRITABLE if name not in WITHOUT_COLOURS])
def test_no_writer_gives_a_real_colour_the_number_of_the_rim(name):
    pieces = generate(4, 4, colours=3, frame_colours=2).puzzle.pieces
    puzzle = load_puzzle(table([[(colour - 1) % 6 for colour in piece] for piece in pieces]))
    back = load_puzzle(written(puzzle, name))
    assert sum(piece.count(0) for piece in back.pieces) == 16
    assert len({colour for piece in back.pieces for colour in piece}) == 6


def test_the_course_lists_north_south_west_east_and_the_bottom_row_first():
    board = load_board("0\n2\n1 0 0 2\n3 0 2 0\n0 1 0 4\n0 3 4 0\n")
    assert board.edges.tolist() == [[0, 4, 1, 0], [0, 0, 3, 4], [1, 2, 0, 0], [3, 0, 0, 2]]


def test_pycsp3_counts_rows_in_n_and_columns_in_m():
    puzzle = load_puzzle(json.dumps({"n": 3, "m": 5, "pieces": generate(5, 3).puzzle.pieces}))
    assert (puzzle.width, puzzle.height) == (5, 3)


@pytest.mark.parametrize("field", ["board", "board_edges", "url"])
def test_any_one_field_of_a_site_board_is_enough_and_its_score_is_ignored(field):
    board = load_board("cas-437")
    document = json.loads(written(board, "site-board"))
    back = load_board(json.dumps({"size": 16, "score": 480, field: document[field]}))
    assert (back.placements, back.score) == (board.placements, 437)


@pytest.mark.parametrize("dropped", [(), ("pieces",)])
def test_a_site_board_must_agree_with_itself(dropped):
    document = json.loads(written(load_board("cas-437"), "site-board"))
    document["board"][17] ^= 1
    with pytest.raises(InputError, match="disagree at row 1, column 1"):
        load_board(json.dumps({k: v for k, v in document.items() if k not in dropped}))


def test_a_newer_board_file_asks_for_an_upgrade():
    document = json.loads(written(generate(3, 3), "site-board")) | {"format_version": 2}
    with pytest.raises(InputError, match="upgrade"):
        load_board(json.dumps(document))


@pytest.mark.parametrize("name", ["link", "site-board", "et2", "placements", "inf6102-solution"])
def test_a_file_of_many_boards_is_read_as_many(name):
    boards = [generate(4, 4, damage=damage) for damage in range(3)]
    text = "\n".join(written(board, name) for board in boards)
    read = load_boards(text, puzzle=boards[0].puzzle)
    assert [board.board_edges for board in read] == [board.board_edges for board in boards]
