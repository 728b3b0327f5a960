"""The rim, the size and the side order are inferred, or asked for; never guessed."""

import itertools

import pytest

from e2exact.board.puzzle import canonical
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate, load_puzzle
from e2exact.instances.parsing.inference import mirrored
from support.files import looks, table

APART = generate(5, 5, colours=5, frame_colours=3).puzzle
MIXED = generate(5, 5, colours=4, frame_colours=0).puzzle


def listed(puzzle, order):
    """Each piece with its rim first, so that the corners give little away."""
    return [[canonical(p)["NESW".index(side)] for side in order] for p in puzzle.pieces]


@pytest.mark.parametrize("order", ["".join(order) for order in itertools.permutations("NESW")])
def test_frame_colours_give_any_order_away_but_for_mirroring(order):
    notes = []
    read = load_puzzle(table(listed(APART, order)), on_note=notes.append)
    assert looks(APART) in (looks(read), sorted(map(canonical, mirrored(read.pieces))))
    assert "inferred the side order" in notes[0]
    assert looks(load_puzzle(table(listed(APART, order)), side_order=order)) == looks(APART)


def test_of_two_mirrored_readings_clockwise_is_taken():
    assert looks(load_puzzle(table(listed(APART, "NESW")))) == looks(APART)


def test_readings_that_really_differ_are_refused():
    text = table(listed(MIXED, "NESW"))
    with pytest.raises(InputError, match=r"NESW or NEWS.*--side-order"):
        load_puzzle(text)
    assert looks(load_puzzle(text, side_order="north, east, south, west")) == looks(MIXED)


def test_opposite_rims_decide_even_with_mixed_colours():
    corners = iter([(0, 2, 1, 3), (1, 3, 2, 0), (2, 0, 3, 1), (3, 1, 0, 2)])
    rows = [
        [p[s] for s in (next(corners) if p.count(0) == 2 else (0, 2, 3, 1))]
        for p in map(canonical, MIXED.pieces)
    ]
    notes = []
    load_puzzle(table(rows), on_note=notes.append)
    assert "NSWE from the rim sides" in notes[0]


def test_readings_that_give_the_same_pieces_count_as_one():
    puzzle = generate(4, 4, colours=1, frame_colours=0).puzzle
    assert looks(load_puzzle(table(listed(puzzle, "NESW")))) == looks(puzzle)


@pytest.mark.parametrize(("header", "order"), [([5, 5], "NESW"), ([0], "NESW"), ([5], "NSWE")])
def test_a_header_decides(header, order):
    assert looks(load_puzzle(table(listed(MIXED, order), header))) == looks(MIXED)


@pytest.mark.parametrize(
    "names",
    ["N,S,W,E", "top bottom left right", "# north south west east", "id;up;down;left;right"],
)
def test_column_names_decide(names):
    rows = listed(MIXED, "NSWE")
    if names.startswith("id"):
        rows = [[f"{n};" + ";".join(map(str, row))] for n, row in enumerate(rows)][::-1]
    read = load_puzzle(table(rows, [names]))
    assert read.pieces == tuple(map(canonical, MIXED.pieces))


def test_unknown_columns_are_ignored():
    rows = [[",".join(map(str, ["a note", *piece, 7]))] for piece in MIXED.pieces]
    assert load_puzzle(table(rows, ["note,north,east,south,west,weight"])).pieces == MIXED.pieces


def test_a_first_line_may_count_the_pieces():
    assert load_puzzle(table(APART.pieces, [25])).pieces == APART.pieces


def test_a_header_that_cannot_be_right_is_refused():
    with pytest.raises(InputError, match=r"line \d+: read as NSWE.*--side-order NESW"):
        load_puzzle(table(listed(APART, "NESW"), [5]))


def test_a_header_that_looks_wrong_wins_with_a_warning():
    notes = []
    load_puzzle(table(listed(APART, "NEWS"), [5, 5]), on_note=notes.append)
    assert "only --side-order NEWS keeps frame colours apart" in notes[0]


def test_the_rim_may_change_places_with_a_colour():
    official = load_puzzle("official").pieces
    swapped = [[{0: 22, 22: 0}.get(colour, colour) for colour in piece] for piece in official]
    notes = []
    assert load_puzzle(table(swapped), on_note=notes.append).pieces == official
    assert "the rim is '22'" in notes[0]


def test_two_possible_rims_are_refused():
    text = table([[7, 7, 8, 8]] * 4, [2, 2])
    with pytest.raises(InputError, match=r"'7' or '8'.*--rim"):
        load_puzzle(text)
    assert load_puzzle(text, rim=8).pieces[0] == (7, 7, 0, 0)
    with pytest.raises(InputError, match="correct --rim"):
        load_puzzle(text, rim=9)


def test_large_colour_numbers_are_renumbered():
    rows = [[1000 * colour for colour in piece] for piece in APART.pieces]
    assert load_puzzle(table(rows)).pieces == APART.pieces


@pytest.mark.parametrize("size", [(2, 2), (9, 4), (6, 6), (12, 3), (7, 2), (5, 1)])
def test_the_size_follows_from_the_classes_of_pieces(size):
    puzzle = load_puzzle(table(generate(*size).puzzle.pieces), side_order="NESW")
    assert (puzzle.width, puzzle.height) == size
