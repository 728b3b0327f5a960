"""Placements and hints in any convention are read right or refused, and never misread."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import CENTRE_CLUE, OFFICIAL_CLUES
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate, iter_boards, load_board, load_boards, load_puzzle
from e2exact.instances.inspection import convert
from support.files import shuffled, table

CAS = load_board("cas-437")
OFFICIAL = load_puzzle("official")
SMALL = generate(5, 5, seed=1, damage=1)
LAYOUTS = ["piece row column", "piece cell", "row column", "cell", "piece"]


class Writer:
    """Writes boards in one convention, which is drawn at random."""

    def __init__(self, rng, layout=None, shape=None):
        self.rng = rng
        self.roles = [*(layout or rng.choice(LAYOUTS)).split(), "turns"]
        rng.shuffle(self.roles)
        self.first = {"piece": rng.randrange(2), "place": rng.randrange(2)}
        self.sign, self.origin = rng.choice([1, -1]), rng.randrange(4)
        self.bottom, self.degrees = rng.random() < 0.5, rng.random() < 0.1
        shapes = {"piece": ["grid", "pairs", "line", "runs"], "cell": ["line", "runs"]}
        others = (
            shapes.get(self.roles[self.roles[0] == "turns"], []) if len(self.roles) == 2 else []
        )
        self.shape = shape or rng.choice(["list", *others])

    @property
    def convention(self):
        turns = f"{'cw' if self.sign == 1 else 'ccw'}+{self.origin}"
        words = [
            turns if role == "turns" else f"{role}{self.first.get(role, self.first['place'])}"
            for role in self.roles
        ]
        return ",".join(words + ["bottom"] * self.bottom + ["runs"] * (self.shape == "runs"))

    def records(self, board):
        puzzle, found = board.puzzle, {}
        for cell, placement in enumerate(board.placements):
            row, column = divmod(cell, puzzle.width)
            row = puzzle.height - 1 - row if self.bottom else row
            places = {"row": row, "column": column, "cell": row * puzzle.width + column}
            values = {role: value + self.first["place"] for role, value in places.items()}
            values["piece"] = placement // 4 + self.first["piece"]
            values["turns"] = (
                self.sign * (placement - self.origin) % 4 * (90 if self.degrees else 1)
            )
            if placement != EMPTY:
                key = places["cell"] if "piece" in self.roles else placement // 4
                found[key] = [values[role] for role in self.roles]
        if "piece" in self.roles and len(self.roles) > 2:
            return self.rng.sample(list(found.values()), len(found))
        absent = [0 if role == "turns" else -1 for role in self.roles]
        return [found.get(key, absent) for key in range(puzzle.size)]

    def text(self, board):
        records, width = self.records(board), board.puzzle.width
        if self.shape == "list":
            return table(records)
        if self.shape in ("line", "runs"):
            runs = records if self.shape == "line" else zip(*records, strict=True)
            return f"mine,{board.score}," + ",".join(str(n) for run in runs for n in run) + "\n"
        cells = [("/" if self.shape == "grid" else ",").join(map(str, r)) for r in records]
        return table(cells[start : start + width] for start in range(0, len(cells), width))


def turns_of(board):
    grid = board.edges.reshape(board.puzzle.height, board.puzzle.width, 4)
    return [np.roll(np.rot90(grid, -n), n, axis=2).reshape(-1, 4).tolist() for n in range(4)]


def lifted(board, rng, share):
    cells = rng.sample(range(board.puzzle.size), int(share * board.puzzle.size))
    return board.with_placements(cells, [EMPTY] * len(cells))


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32))
def test_a_board_in_a_random_convention_is_read_right_or_refused(seed):
    rng = random.Random(seed)
    width, height = rng.randint(3, 7), rng.randint(3, 7)
    colours = {"colours": rng.randint(2, 8), "frame_colours": rng.randint(0, 3)}
    full = generate(width, height, seed=seed, damage=rng.choice([0, 1, 3, 30]), **colours)
    board, writer = lifted(full, rng, rng.choice([0, 0, 0.2, 0.6, 0.9])), Writer(rng)
    text = writer.text(board)
    stated = load_board(text, puzzle=board.puzzle, convention=writer.convention)
    assert stated.placements == board.placements
    try:
        read = load_board(text, puzzle=board.puzzle)
    except InputError:
        assert board.breaks or board.placed < board.puzzle.size or board.puzzle.size < 25
    else:
        assert read.edges.tolist() in turns_of(board)


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_the_clues_turn_an_official_board_upright(seed):
    rng = random.Random(seed)
    board = rng.choice([CAS, CAS.with_placements(range(170, 256), [EMPTY] * 86)])
    assert load_board(Writer(rng).text(board)).placements == board.placements


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_the_known_clues_settle_the_convention_of_hints(seed):
    rng = random.Random(seed)
    cells = [clue.cell for clue in OFFICIAL_CLUES] + [0, 40]
    hints = Board.empty(OFFICIAL).with_placements(cells, [CAS.placements[c] for c in cells])
    text = "7\n" * rng.randrange(2) + Writer(rng, rng.choice(LAYOUTS[:2])).text(hints)
    clues = load_puzzle("official", hints=text).clues
    assert {c.cell: c.placement for c in clues} == {c: CAS.placements[c] for c in cells}


@pytest.mark.parametrize("centre", ["139 7 8 0", "139 8 7 1"], ids=["mirrored", "turned"])
def test_a_hint_that_is_not_the_official_clue_gets_a_note(centre):
    others = [(c.piece + 1, *divmod(c.cell, 16), c.rotation) for c in OFFICIAL_CLUES[1:]]
    notes = []
    puzzle = load_puzzle("official", hints=table(others, [centre]), on_note=notes.append)
    assert len(puzzle.clues) == 5
    assert CENTRE_CLUE not in puzzle.clues
    assert "the official clue is piece 139, rotation 0, at (8, 7)" in notes[0]


def test_hints_that_nothing_settles_are_refused_unless_a_board_does():
    piece, rotation = divmod(SMALL.placements[7], 4)
    hints = f"{piece + 1} 1 2 {rotation}\n"
    with pytest.raises(InputError, match=r"nothing decides.*--convention"):
        load_puzzle(SMALL.puzzle, hints=hints)
    stated = load_puzzle(SMALL.puzzle, hints=hints, convention="piece1,row0,column0,cw")
    assert stated.clues == ((7, piece, rotation),)
    with pytest.raises(InputError, match="line 1: there are 1 hints, not 2"):
        load_puzzle(SMALL.puzzle, hints="2\n" + hints)
    cells = 7, 8, 16
    three = [(SMALL.placements[c] // 4, c, SMALL.placements[c] % 4) for c in cells]
    assert load_board(SMALL, hints=table(three)).puzzle.clues == tuple(
        (cell, piece, rotation) for piece, cell, rotation in three
    )


@pytest.mark.parametrize("gap", ["", "\n", "5 5\n", "Another board\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_of_many_boards(layout, gap):
    boards = [generate(5, 5, seed=1, damage=damage) for damage in range(3)]
    writer = Writer(random.Random(layout), layout, "list" if layout != "cell" else "runs")
    read = load_boards("".join(gap + writer.text(board) for board in boards), puzzle=SMALL.puzzle)
    assert [board.score for board in read] == [board.score for board in boards]


@pytest.mark.parametrize("line", [1, 9, 25])
@pytest.mark.parametrize("damage", ["7 x 2 1", "7 2 1", "7 2 2 1 1 1"])
def test_a_damaged_line_is_never_skipped(line, damage):
    lines = convert(SMALL, to="placements").data.decode().splitlines()[1:]
    lines[line - 1] = damage
    if (line, damage) != (1, "7 2 1"):  # which is a header, for all that one can tell
        with pytest.raises(InputError, match=f"line {line}"):
            load_board("\n".join(lines), puzzle=SMALL.puzzle)


def test_column_names_and_json_fields_say_what_is_where():
    rows = [(c % 5, c // 5, p // 4, 7, p % 4) for c, p in enumerate(SMALL.placements)]
    names = "x", "y", "piece_id", "weight", "rot"
    document = {"best": {"moves": [dict(zip(names, row, strict=True)) for row in rows]}}
    for text in (table(rows, names), json.dumps(document)):
        assert load_board(text, puzzle=SMALL.puzzle).placements == SMALL.placements


def test_a_list_with_a_misplaced_rim_is_not_taken_for_another_convention():
    placements = list(CAS.placements)
    placements[1], placements[17] = placements[17], placements[1]
    ((_, error),) = iter_boards(table((p // 4, p % 4) for p in placements))
    assert "misplaced in 2 cells: (0, 1), (1, 1); `improve`" in str(error)


def test_piece_numbers_mean_the_given_list_unless_the_official_ones_fit_better():
    pieces = shuffled(OFFICIAL.pieces, 1)
    own = load_board(
        CAS.board_edges, puzzle=replace(OFFICIAL, pieces=pieces, official=False, clues=())
    )
    for board, says_so in ((own, False), (CAS, True)):
        bare = json.dumps({"size": 16, "board": board.placements})
        for text in (bare, convert(board, to="et2").data.decode()):
            notes = []
            read = load_board(text, puzzle=table(pieces), on_note=notes.append)
            assert read.placements == CAS.placements
            assert any("official piece numbers" in note for note in notes) == says_so


def test_a_grid_that_nothing_settles_is_et2_only_if_it_is_padded_or_said_to_be():
    board = Board.empty(SMALL.puzzle).with_placements([7], [SMALL.placements[7]])
    padded = convert(board, to="et2").data.decode()
    loose = padded.replace("---/-", "-/-")
    assert load_board(padded, puzzle=SMALL.puzzle).placements == board.placements
    assert load_board(loose, puzzle=SMALL.puzzle, format="et2").placements == board.placements
    with pytest.raises(InputError, match="nothing decides"):
        load_board(loose, puzzle=SMALL.puzzle)


def test_placements_of_another_set_are_not_taken_for_official_ones():
    board = load_board(generate(16, 16).board_edges)
    with pytest.raises(InputError, match="--puzzle"):
        load_board(table(divmod(placement, 4) for placement in board.placements))


@pytest.mark.parametrize("text", ["piece1,row0,cw", "piece,row,column,cw", "piece1,cw,sideways"])
def test_a_bad_convention_is_refused(text):
    with pytest.raises(InputError, match="cannot use the convention"):
        load_board("cas-437", convention=text)
