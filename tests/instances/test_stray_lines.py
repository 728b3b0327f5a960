"""A line that looks like data is used or refused. No reader may skip it."""

import json
import re

import pytest

from e2exact import InputError, convert, generate, iter_boards, load_board, viewer_link
from e2exact.board.board import EMPTY
from support.files import table, tiles_of
from support.shared import SAMPLES

FULL = generate(5, 5, colours=9, seed=3, clues=2)
PUZZLE = generate(5, 5, colours=9, seed=3).puzzle
PARTIAL = FULL.with_placements(range(17, 25), [EMPTY] * 8)
BOARDS = [generate(5, 5, colours=9, seed=3, damage=damage) for damage in range(3)]
FIELD = re.compile(r"[^\s,/]+")


def records(board):
    placed = ((cell, p) for cell, p in enumerate(board.placements) if p != EMPTY)
    return [(*divmod(cell, 5), p // 4 + 1, p % 4) for cell, p in placed]


def written(source, name):
    return convert(source, to=name).data.decode()


def pairs(board):
    return [(p // 4 + 1, p % 4) for p in board.placements if p != EMPTY]


FILES = {
    "partial list": table(records(PARTIAL)),
    "full list": table(records(FULL)),
    "named columns": table(records(PARTIAL), ["row", "column", "piece", "rotation"]),
    "labelled": "".join(f"at {r} {c} put {p} turn {t}\n" for r, c, p, t in records(PARTIAL)),
    "cells": table((p, 5 * r + c, t) for r, c, p, t in records(PARTIAL)),
    "pairs": table(pairs(PARTIAL)),
    "a cell a line": "".join(f"{piece}/{turns}\n" for piece, turns in pairs(PARTIAL)),
    "a board a line": table([n for pair in pairs(b) for n in pair] for b in BOARDS),
    "named boards": table(["mine", *(n for pair in pairs(b) for n in pair)] for b in BOARDS),
    "tiles": table(tiles_of(PARTIAL)),
    "tiles a line": table([n for tile in tiles_of(b) for n in tile] for b in BOARDS),
    **{name: written(FULL, name) for name in ("et2", "inf6102-solution")},
    **{name: written(FULL.puzzle, name) for name in ("owen", "heule", "e2pieces", "site-csv")},
}


def damaged(line, is_first=False):
    """Yield the line with some of its numbers lost or mistyped."""
    numbers = [found for found in FIELD.finditer(line) if found[0].isdigit()]
    choices = [[0], [-1], [0, 1], [-2, -1]] if len(numbers) > 3 else [[0], [-1]]
    for chosen in choices if len(numbers) > 1 else ():
        for text in ("", "x", "1O", "#REF!", "2.5", "about 2"):
            changed = line
            for index in reversed(chosen):
                changed = changed[: numbers[index].start()] + text + changed[numbers[index].end() :]
            yield changed
    if len(numbers) > 20 and not is_first:
        # As the first line, so few numbers would be a header.
        yield line[: numbers[3].end()]


def amounts(text, **how):
    """For each board its pieces, placements and clues; or None if anything is refused."""
    try:
        boards = [board for _, board in iter_boards(text, **how)]
    except InputError:
        return None
    if any(isinstance(board, InputError) for board in boards):
        return None
    return [(board.puzzle.size, board.placed, len(board.puzzle.clues)) for board in boards]


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_line_never_makes_a_file_smaller(name):
    is_set = name in ("owen", "heule", "e2pieces", "site-csv")
    how = {} if is_set else {"puzzle": PUZZLE}
    lines = FILES[name].splitlines()
    whole = amounts(FILES[name], **how)
    assert whole
    for index in {0, 1, len(lines) // 2, len(lines) - 1}:
        for line in damaged(lines[index], index == 0):
            text = "\n".join([*lines[:index], line, *lines[index + 1 :]])
            assert amounts(text, **how) in (whole, None), f"line {index + 1}: {line[:60]}"


@pytest.mark.parametrize("index", range(3))
def test_a_damaged_hint_is_refused(index):
    lines = table(records(FULL)[6:9]).splitlines()
    for line in damaged(lines[index]):
        hints = "\n".join([*lines[:index], line, *lines[index + 1 :], ""])
        assert not amounts(PUZZLE, hints=hints, convention="row0,column0,piece1,cw"), line


def test_a_list_that_loses_a_line_is_not_taken_for_another_size():
    """Without one inner piece, a 5×5 set has the corners, sides and inner pieces of a 4×6."""
    inner_first = sorted(PUZZLE.pieces, key=lambda piece: piece.count(0))
    first, *rest = table(inner_first).splitlines()
    for line in damaged(first):
        for place in (0, 9, 24):
            assert not amounts("\n".join([*rest[:place], line, *rest[place:]])), (line, place)


def test_a_gap_in_the_first_record_is_named_as_any_other(cli):
    inputs = SAMPLES / "inputs"
    outcome = cli("score", inputs / "m4-first-row-gap.csv", "--puzzle", inputs / "set5.csv")
    assert outcome.refused("line 2", "not 4 whole numbers")


@pytest.mark.parametrize(
    "header", ["5 5", "17", "5 5 17", "Board 2 of 3", "Saved 2024-01-02 10:20"]
)
def test_a_header_above_a_partial_board_is_no_damage(header):
    text = f"{header}\n{FILES['partial list']}Score 25 of 40\n"
    assert load_board(text, puzzle=PUZZLE).placed == 17


LINKS = [viewer_link(board) for board in BOARDS]
LETTERS = [board.board_edges for board in BOARDS]
TILES = [tiles_of(board) for board in BOARDS]
MANY = {
    "letters above links": f"{LETTERS[0]}\n{LINKS[1]}\n{LINKS[2]}",
    "letters after a site": f"Mine:\n{LINKS[0]}\nhttps://example.org\n{LETTERS[1]}\n{LINKS[2]}",
    "named letters among links": f"Mine:\n{LINKS[0]}\nsecond: {LETTERS[1]}\n{LINKS[2]}",
    "named first letters": f"best: {LETTERS[0]}\n{LETTERS[1]}\n{LETTERS[2]}",
    "a sign in letters": f"{LETTERS[0][:9]}?{LETTERS[0][10:]}\n{LETTERS[1]}\n{LETTERS[2]}",
    "JSON lines": "\n".join(json.dumps({"best": t}) for t in (TILES[0], TILES[1][2:], TILES[2])),
    "a list of runs": json.dumps({"runs": [{"best": t} for t in (TILES[0][2:], *TILES[1:])]}),
    "a list of tiles": json.dumps({"runs": [*TILES[:2], TILES[2][2:]]}),
    "a list of letters": json.dumps({"runs": [LETTERS[0], LETTERS[1][:-3], LETTERS[2]]}),
    "a first line without a board": "\n".join(
        json.dumps(line) for line in [{"score": 1}, *({"score": 1, "url": u} for u in LINKS[1:])]
    ),
}


@pytest.mark.parametrize("name", MANY)
def test_each_of_three_boards_is_read_or_refused(name):
    outcomes = [board for _, board in iter_boards(MANY[name])]
    assert len(outcomes) == 3
    assert sum(isinstance(outcome, InputError) for outcome in outcomes) <= 1


def test_other_records_of_a_log_and_repeated_letters_are_no_boards():
    log = [{"event": "start"}, {"best": TILES[0]}, {"best": None}, {"nodes": [1, 2]}]
    for text in ("\n".join(map(json.dumps, log)), f"{LINKS[0]}\nIts letters: {LETTERS[0]}"):
        assert load_board(text).board_edges == LETTERS[0]


NAMES = "row", "column", "piece", "rotation"


@pytest.mark.parametrize("spell", [float, str])
@pytest.mark.parametrize("named", [False, True])
def test_records_in_json_may_spell_their_numbers_otherwise(spell, named):
    rows = [list(map(spell, record)) for record in records(PARTIAL)]
    moves = [dict(zip(NAMES, row, strict=True)) for row in rows] if named else rows
    assert load_board(json.dumps({"moves": moves}), puzzle=PUZZLE).placed == 17


@pytest.mark.parametrize("change", [{"row": None}, {"row": "n/a"}, {"piece": 2.5}])
def test_a_damaged_record_in_json_is_refused(change):
    whole = [dict(zip(NAMES, record, strict=True)) for record in records(PARTIAL)]
    broken = [whole[0] | change, *whole[1:]]
    as_lists = [[list(move.values()) for move in moves] for moves in (whole, broken)]
    for boards in ([whole, broken], as_lists):
        assert amounts(json.dumps({"boards": boards}), puzzle=PUZZLE) is None


def test_column_names_that_contradict_the_convention_get_a_note():
    hints, notes = table(records(FULL)[7:9], ["column", "row", *NAMES[2:]]), []
    load_board(PUZZLE, hints=hints, convention="row0,column0,piece1,cw", on_note=notes.append)
    assert "column names say otherwise" in notes[0]
