"""Files as other solvers write them: a sample of each kind, and others of the same kind."""

import itertools
import json

import pytest

import e2exact
from e2exact.board.board import EMPTY
from e2exact.board.puzzle import canonical, rotated
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate, load_board, load_boards, load_puzzle, viewer_link
from support.files import looks, table, tiles_of
from support.shared import SAMPLES

CAS = load_board("cas-437")
TALL = generate(4, 6, seed=2, damage=2)
ORDERS = ["".join(order) for order in itertools.permutations("NESW")]


@pytest.fixture(autouse=True)
def among_the_samples(monkeypatch):
    monkeypatch.chdir(SAMPLES / "inputs")


def in_order(tiles, order):
    return [[tile["NESW".index(side)] for side in order] for tile in tiles]


def in_rows(tiles, width):
    return [tiles[start : start + width] for start in range(0, len(tiles), width)]


@pytest.mark.parametrize(
    ("arguments", "score"),
    [
        ("m1-grid.txt --puzzle m1-list.txt", 415),
        ("m3-as-placed.txt", 12),
        ("m4-placements.sol --puzzle m4-set.puz", 24),
        ("r5-owen-solution.txt --puzzle set3.txt", 12),
        ("r6-positions.csv --puzzle set3.txt", 12),
        ("r8-pairs.txt --puzzle set3.txt", 12),
        ("r9-grid.txt --puzzle set3.txt", 12),
        ("r2-editor.txt", 12),
        ("r14-collection.json", 12),
        ("r15-report.json", 12),
    ],
)
def test_boards(cli, arguments, score):
    found = cli("score", *arguments.split(), "--json").json
    assert found["score"] == score
    assert score != 12 or found["board_edges"] == "acbaacecaadcbfdaeeefdadeddaaebaddaab"


@pytest.mark.parametrize(
    "name", ["r3-pieces.csv", "r11-data.py.txt", "r13-header3.txt", "r18-remarks.txt"]
)
def test_puzzles(name):
    puzzle = load_puzzle(name)
    assert (puzzle.width, puzzle.height, looks(puzzle)) == (3, 3, looks(load_puzzle("set3.txt")))
    assert puzzle.clues == (((4, 4, 0),) if "r11" in name else ())
    assert "r3" not in name or e2exact.count(name).count == 4


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("m2-tetravex.txt", "without a rim are not supported"),
        ("m4-placements.sol", "name its set with --puzzle"),
        ("r5-owen-solution.txt", "name its set with --puzzle"),
        ("r7-e2hints.txt", "give it to --hints"),
        ("r1-rim-inward.json", "`improve`"),
    ],
)
def test_a_refusal_says_what_the_file_looks_like(cli, name, words):
    assert cli("solve", name).refused(words)


@pytest.mark.parametrize(
    "command",
    [
        "solve",
        "count",
        "band",
        "rigidity",
        "encode --dry-run",
        "mosaic",
        "chain",
        "backtrack",
        "improve",
    ],
)
def test_nothing_is_solved_on_a_doubtful_reading(cli, command):
    assert cli(*command.split(), "m5-nswe.txt").refused("m5-nswe.txt", "--side-order NSWE")


def test_a_doubt_stays_with_the_puzzle_until_a_flag_settles_it(cli):
    converted = e2exact.convert("m5-nswe.txt", to="site-board").data.decode()
    for source in ("m5-nswe.txt", load_puzzle("m5-nswe.txt"), converted):
        with pytest.raises(InputError, match="--side-order"):
            e2exact.count(source)
    with pytest.raises(InputError, match="--side-order"):
        e2exact.Problem.refill(load_board("m5-nswe.txt"), range(16))
    assert "--side-order NSWE" in cli("info", "m5-nswe.txt").err
    assert cli("count", "m5-nswe.txt", "--side-order", "NSWE", "--json").json["count"] == 192
    assert cli("count", "m5-nswe.txt", "--side-order", "NESW", "--json").json["count"] == 0


def test_a_frame_that_closes_only_in_another_order_is_a_doubt():
    pieces = generate(6, 6, colours=5, frame_colours=0).puzzle.pieces
    text = table(in_order(map(canonical, pieces), "NEWS"), [6, 6])
    with pytest.raises(InputError, match="--side-order NEWS lets the frame close"):
        e2exact.solve(text)


def test_pieces_that_fit_no_board_need_the_rim_confirmed():
    text = table([*load_puzzle("set3.txt").pieces[:8], (4, 1, 5, 3)], [3, 3])
    with pytest.raises(InputError, match=r"fit no board.*--rim"):
        e2exact.solve(text)
    assert e2exact.solve(load_puzzle(text, rim=0)).status == "infeasible"


def test_clues(cli):
    (clue,) = cli("info", "set3.txt", "--hints", "r7-e2hints.txt", "--json").json["clues"]
    assert (clue["piece"], clue["row"], clue["column"], clue["rotation"]) == (7, 1, 2, 3)
    assert "piece 139, rotation 0, at (8, 7)" in cli("info", "n1-mirrored-clue.txt").err


def test_hints_are_never_overwritten(cli, tmp_path):
    hints = tmp_path / "hints.txt"
    hints.write_text("1\n7 3 2 3\n")
    assert cli("solve", "set3.txt", "--hints", hints, "-o", hints).refused("also the input")


def test_a_list_that_is_a_board_is_still_a_puzzle():
    text = table(tiles_of(CAS))
    assert load_board(text).placements == CAS.placements
    top = e2exact.Region(top=1)
    assert e2exact.encode(text, None, top, dry_run=True) == e2exact.encode(
        load_puzzle(text), None, top, dry_run=True
    )
    assert e2exact.solve(text, e2exact.Region(block=(0, 0, 1, 2))).pinned == ()
    assert e2exact.count("m3-as-placed.txt").count == 4


def test_a_misplaced_rim(cli, tmp_path):
    scored = cli("score", "r1-rim-inward.json", "--json")
    assert (scored.code, scored.json["score"], scored.json["faults"]) == (2, 7, [1, 4])
    assert cli("score", "r1-rim-inward.json").refused("7/12", "(0, 1), (1, 1)")
    shown = cli("show", "r1-rim-inward.json")
    assert (shown.code, shown.out.count("!")) == (0, 3)
    assert cli("show", "r1-rim-inward.json", "-o", tmp_path / "a.svg").code == 0
    assert (tmp_path / "a.svg").read_text().count('"#e2-fault"') == 2
    improved = cli("improve", "r1-rim-inward.json", "--node-limit", 10**6, "--json")
    assert (improved.json["score"], "lifted" in improved.err) == (12, True)
    for command in ("band", "rigidity"):
        assert cli(command, "r1-rim-inward.json").refused("`improve`")
    with pytest.raises(InputError, match="7/12"):
        e2exact.score("r1-rim-inward.json")


def test_show_numbers(cli):
    text = cli("show", "r9-grid.txt", "--puzzle", "set3.txt", "--numbers").out
    assert text.splitlines()[2].split() == ["0", "1", "c", "3", "c", "8"]
    assert ">139</text>" in e2exact.show(CAS, numbers=True).svg()


@pytest.mark.parametrize("order", ORDERS)
def test_tiles_in_any_side_order(order):
    tiles = in_order(tiles_of(TALL), order)
    rows = table(itertools.chain(*row) for row in in_rows(tiles, 4))
    for text in (
        rows,
        json.dumps({"run": {"best": tiles}}),
        json.dumps({"board": in_rows(tiles, 4)}),
    ):
        assert load_board(text, puzzle=TALL.puzzle).board_edges == TALL.board_edges
    assert load_board(table(tiles)).score == TALL.score


def test_an_editor_file_may_lock_cells_leave_them_empty_and_hold_many_boards():
    board = CAS.with_placements([17, 255], [EMPTY] * 2)
    cells = [" ".join(map(str, tile)) for tile in tiles_of(board)]
    cells[135] = f"[{cells[135]}]"
    for read in load_boards(table(in_rows(cells, 16)) * 2):
        assert (read.placements, read.puzzle.clues) == (board.placements, ((135, 138, 0),))
    assert load_board(table(tiles_of(board))).placements == board.placements


def test_links_anywhere_in_json():
    boards = [generate(4, 4, damage=damage) for damage in range(3)]
    document = {
        "url": "https://example.org/",
        "runs": [{"link": viewer_link(boards[0]), "tiles": tiles_of(boards[0])}],
        "more": {"a": {"board_edges": boards[1].board_edges}, "b": [boards[2].board_edges]},
    }
    read = load_boards(json.dumps(document))
    assert [board.board_edges for board in read] == [board.board_edges for board in boards]


def test_a_puzzle_that_holds_its_solution_keeps_its_numbers():
    document = {"width": 4, "height": 6, "pieces": TALL.puzzle.pieces, "best": tiles_of(TALL)}
    board = load_board(json.dumps(document))
    assert (board.puzzle.pieces, board.board_edges) == (TALL.puzzle.pieces, TALL.board_edges)


@pytest.mark.parametrize("row", ["1 5 3 0  4 4 x 5  3 0 3 4", "1 5 3 0  4 4 4"])
def test_a_damaged_row_of_tiles_is_never_skipped(row):
    lines = (SAMPLES / "inputs/r2-editor.txt").read_text().splitlines()
    with pytest.raises(InputError, match="line 3"):
        load_board("\n".join([*lines[:2], row, lines[3]]))


@pytest.mark.parametrize("left_off", [False, True])
def test_numbered_pieces_without_their_rim(left_off):
    # Rim sides can be left off only at the end.
    pieces = [max(rotated(p, n) for n in range(4)) for p in TALL.puzzle.pieces]
    if left_off:
        pieces = [p[p.index(0) + p.count(0) :] + p[: p.index(0)] if 0 in p else p for p in pieces]
    lines = [",".join(str(value or "") for value in (n, *p)) for n, p in enumerate(pieces, 1)]
    puzzle = load_puzzle("\n".join(["6,4,3,4", *lines]))
    assert (puzzle.width, puzzle.height, looks(puzzle)) == (4, 6, looks(TALL.puzzle))


def test_libblackwood_is_read_as_text_and_clues_under_a_condition_are_left_out():
    text = (SAMPLES / "inputs/r11-data.py.txt").read_text()
    more = "\t\tif corner:\n\t\t\tself.fixed.extend( [ [ 0,0,1 ], ] )\nraise SystemExit\n"
    notes = []
    assert load_puzzle(text + more, on_note=notes.append).clues == ((4, 4, 0),)
    assert "--hints" in notes[0]
    with pytest.raises(InputError, match="not a plain list"):
        load_puzzle(text.replace("[4, 4, 0],", "centre(),"))
