"""A link keeps a board's pieces, and a note tells of what a viewer cannot draw."""

from dataclasses import replace

from e2exact import generate, load_board, viewer_link
from e2exact.instances.official import Colouring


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
