"""The official set is recognised in any disguise, and nothing else passes for it."""

import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from e2exact.board.board import EMPTY
from e2exact.board.clues import CENTRE_CLUE, OFFICIAL_CLUES, pin_clues
from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate, load_board, load_puzzle, viewer_link
from e2exact.instances.official import MOTIFS_ORDERS
from e2exact.instances.parsing.inference import mirrored
from support.files import letters, renamed, shuffled, table, tiles_of

CAS = load_board("cas-437")
TILES = tiles_of(CAS)
seeds = st.integers(0, 2**32)


def test_the_bundled_puzzle_and_board():
    official = load_board("official")
    assert (official.placed, official.puzzle.clues) == (0, (CENTRE_CLUE,))
    assert official.puzzle.pieces[0] == (0, 0, 1, 3)
    assert official.puzzle.pieces[138] == (8, 9, 9, 12)
    assert (CAS.score, CAS.puzzle.pieces) == (437, official.puzzle.pieces)
    assert set(pin_clues(CAS).puzzle.clues) == set(OFFICIAL_CLUES)


@settings(max_examples=12)
@given(seeds)
def test_pieces_in_any_colours_order_and_rotations(seed):
    expected = tuple(renamed(CAS.puzzle.pieces, seed))
    puzzle = load_puzzle(table(shuffled(expected, seed)))
    assert puzzle.official
    assert puzzle.pieces == expected


@settings(max_examples=12)
@given(seeds, st.sampled_from([256, 230, 128, 80]))
def test_a_board_in_any_colours_keeps_its_letters_and_gets_official_numbers(seed, placed):
    lifted = (
        range(placed, 256) if seed % 2 else random.Random(seed).sample(range(256), 256 - placed)
    )
    partial = CAS.with_placements(lifted, [EMPTY] * len(lifted))
    edges = letters(renamed(tiles_of(partial), seed))
    board = load_board(f"puzzle_size=16&board_edges={edges}")
    assert board.puzzle.official
    assert (board.placements, board.board_edges) == (partial.placements, edges)


@pytest.mark.parametrize("order", ["jef", "jblackwood", "marie"])
def test_motifs_order_is_understood_and_kept(order):
    edges = CAS.board_edges.translate(str.maketrans(MOTIFS_ORDERS[order], MOTIFS_ORDERS[None]))
    board = load_board(f"board_edges={edges}&motifs_order={order}")
    assert (board.placements, board.board_edges) == (CAS.placements, edges)
    assert f"board_edges={edges}&" in viewer_link(board)
    assert viewer_link(board).endswith(f"&motifs_order={order}")
    one_piece = edges[:4] + "a" * 1020
    assert load_board(f"board_edges={one_piece}&motifs_order={order}").puzzle.official


def test_motifs_order_means_nothing_for_another_set():
    board = generate(16, 16)
    back = load_board(viewer_link(board) + "&motifs_order=jef")
    assert (back.board_edges, back.puzzle.official) == (board.board_edges, False)
    assert back.puzzle.motifs_order is None


@pytest.mark.parametrize("disguise", [list, lambda tiles: renamed(tiles, 1)])
@pytest.mark.parametrize("copies", [1, 4, 60])
def test_a_board_that_repeats_a_piece_is_no_record(disguise, copies):
    tiles = list(TILES)
    for cell in [cell for cell in range(18, 240) if 0 not in TILES[cell]][:copies]:
        tiles[cell] = TILES[17]
    with pytest.raises(InputError, match="used twice, at row 1, column 1 and at row 1, column 2"):
        load_board(letters(disguise(tiles)))


@pytest.mark.parametrize("disguise", [list, lambda tiles: renamed(tiles, 2)])
def test_a_board_with_repainted_tiles_is_no_record(disguise):
    """Painting over every break gives a perfect board of nearly the official pieces."""
    tiles = [list(tile) for tile in TILES]
    for cell in range(256):
        if cell % 16:
            tiles[cell][3] = tiles[cell - 1][1]
        if cell >= 16:
            tiles[cell][0] = tiles[cell - 16][2]
    with pytest.raises(InputError, match="row 1, column 15 is no piece of the official set"):
        load_board(letters(disguise(tiles)))


def test_a_variant_of_the_set_is_read_with_a_note_and_serves_its_boards():
    tiles = [*TILES[:18], TILES[17], *TILES[19:]]
    notes = []
    variant = load_puzzle(table(tiles, [16, 16]), on_note=notes.append)
    assert not variant.official
    assert "nearly the official set" in notes[0]
    assert load_board(letters(tiles), puzzle=variant).placed == 256


def test_a_link_that_names_the_official_set_is_held_to_it():
    edges = generate(16, 16).board_edges
    assert not load_puzzle(f"puzzle=unofficial&board_edges={edges}").official
    with pytest.raises(InputError, match="no piece of the official set"):
        load_board(f"puzzle=official_eternity2&board_edges={edges}")


def test_a_mirrored_list_is_official_unless_a_header_decides():
    pieces = mirrored(CAS.puzzle.pieces)
    assert load_puzzle(table(pieces)).pieces == CAS.puzzle.pieces
    notes = []
    assert not load_puzzle(table(pieces, [16, 16]), on_note=notes.append).official
    assert "mirror" in notes[0]
    assert load_puzzle(table(pieces, [16, 16]), side_order="NWSE").official


def test_a_mirrored_board_is_its_own_set():
    flipped = mirrored([TILES[cell ^ 15] for cell in range(256)])
    notes = []
    board = load_board(letters(flipped), on_note=notes.append)
    assert (board.score, board.puzzle.official) == (437, False)
    assert "mirror" in notes[0]


def test_a_hint_that_the_board_contradicts_is_caught():
    swapped = CAS.with_placements([135, 136], [CAS.placements[136], CAS.placements[135]])
    turned = CAS.with_placements([135], [CENTRE_CLUE.placement + 1])
    for wrong in (swapped, turned):
        board = load_board(f"board_edges={wrong.board_edges}&hints=135.0")
        with pytest.raises(InputError, match="row 8, column 7"):
            pin_clues(board)
        assert pin_clues(board, "none").placements == wrong.placements
        assert load_board(wrong.board_edges, puzzle="official").puzzle.clues == ()


def test_the_official_puzzle_checks_a_board_in_other_colours():
    board = load_board(letters(renamed(TILES, 3)), puzzle="official")
    assert (board.placements, board.puzzle.clues) == (CAS.placements, (CENTRE_CLUE,))


def test_a_result_cannot_claim_the_official_set_falsely():
    board = generate(16, 16)
    board = replace(board, puzzle=replace(board.puzzle, official=True))
    document = Result(Problem.refill(board, [0]), board, 0, "search", 0.0).to_json()
    with pytest.raises(InputError, match="claims the official set"):
        load_board(json.dumps(document))


def test_the_board_that_mosaic_built_is_bundled():
    board = load_board("beam-466")
    assert (board.score, board.puzzle.official, board.placements[135]) == (466, True, 4 * 138)
