import json
import random

from hypothesis import given, settings, strategies as st

from e2exact import Board, diff, generate, load_board, save_board, viewer_link
from e2exact.board.board import EMPTY
from e2exact.board.puzzle import canonical
from support.problems import random_board

PLANTED = generate(6, 6, colours=9, seed=2)


def moved(board, *cycles):
    for cycle in cycles:
        pieces = [board.placements[cell] for cell in cycle]
        board = board.with_placements(cycle, pieces[-1:] + pieces[:-1])
    return board


def test_cycles_follow_the_pieces_and_are_scored_alone():
    turned = PLANTED.with_placements([21], [PLANTED.placements[21] ^ 1])
    other = moved(turned, (7, 20, 9), (1, 3))
    found = diff(PLANTED, other)
    assert found.changed == [1, 3, 7, 9, 20, 21]
    assert found.cycles == [[7, 20, 9], [1, 3], [21]]
    alone = moved(PLANTED, (7, 20, 9)), moved(PLANTED, (1, 3)), turned
    assert found.cycle_scores == [board.score for board in alone]
    assert diff(other, other).cycles == []


def test_a_piece_that_is_on_one_board_only_ends_a_chain():
    first = PLANTED.with_placements([7], [EMPTY])
    second = moved(PLANTED, (7, 20, 9)).with_placements([20], [EMPTY])
    assert diff(first, second).cycles == [[20, 9, 7]]


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32))
def test_each_cycle_alone_gives_a_board_of_the_same_pieces(seed):
    """With two colours many pieces are identical, and a link does not tell them apart."""
    first, second = (random_board(random.Random(seed), 5, 4, 2, swaps=n) for n in (2, 9))
    found = diff(viewer_link(first), viewer_link(second))
    assert sorted(cell for cycle in found.cycles for cell in cycle) == found.changed
    assert found.changed == [c for c in range(20) if (first.edges[c] != second.edges[c]).any()]
    for cycle in found.cycles:
        for here, there in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            assert canonical(tuple(first.edges[here])) == canonical(tuple(second.edges[there]))


def test_the_command(cli, tmp_path):
    links = [viewer_link(board) for board in (PLANTED, moved(PLANTED, (7, 20, 9)))]
    answer = cli("diff", *links, "--json", "-o", tmp_path / "d.json").json
    assert (answer["changed"], answer["cycles"]) == ([7, 9, 20], [[7, 20, 9]])
    assert json.loads((tmp_path / "d.json").read_text()) == answer
    text = cli("diff", *links, "-o", tmp_path / "d.svg").out
    assert (text.count("*1"), "3 cells changed" in text) == (3, True)
    assert "e2-changed" in (tmp_path / "d.svg").read_text()
    assert cli("diff", *links, "-o", tmp_path / "d.url").refused(".svg")
    assert cli("diff", links[0], "cas-437").refused("different puzzle")
    save_board(Board.empty(PLANTED.puzzle), tmp_path / "p.json")
    assert cli("diff", links[0], tmp_path / "p.json").refused("no piece placed")


def test_official_boards_in_different_letters_compare_by_their_pieces():
    board = load_board("cas-437")
    other = moved(board, (17, 40)).board_edges.translate(str.maketrans("bcuv", "cbvu"))
    assert diff(board, other).cycles == [[17, 40]]
