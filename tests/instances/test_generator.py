import pytest
from hypothesis import given, strategies as st

from e2exact.board.clues import pin_clues
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate
from e2exact.instances.facts import info

sides = st.integers(1, 7)


@given(sides, sides, st.integers(1, 6), st.integers(0, 3), st.integers(0, 99), st.integers(0, 4))
def test_a_planted_board_is_perfect_and_damage_keeps_its_puzzle(
    width, height, colours, frame_colours, seed, damage
):
    how = {"colours": colours, "frame_colours": frame_colours, "seed": seed, "clues": 1}
    planted, damaged = (generate(width, height, damage=swaps, **how) for swaps in (0, damage))
    assert planted.score == planted.max_score
    assert pin_clues(damaged).puzzle == planted.puzzle
    assert sum(map(int.__ne__, planted.placements, damaged.placements)) <= 2 * damage
    assert info(planted).obstacles == ()


def test_the_defaults_copy_the_official_colour_counts():
    assert sorted(info(generate(16, 16)).colour_counts.values()) == sorted(
        info("official").colour_counts.values()
    )


def test_the_seed_decides_and_the_pieces_are_shuffled():
    board = generate(6, 6, seed=1, damage=3)
    assert board == generate(6, 6, seed=1, damage=3) != generate(6, 6, seed=2, damage=3)
    assert board.breaks > 0
    assert list(board.placements) != sorted(board.placements)
    assert {placement % 4 for placement in board.placements} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    "how", [{"colours": 0}, {"colours": 255}, {"frame_colours": -1}, {"damage": -1}, {"clues": 17}]
)
def test_bad_arguments(how):
    with pytest.raises(InputError):
        generate(4, 4, **how)


def test_a_puzzle_is_named_by_the_size_that_was_asked_for(cli):
    made = cli("generate", "6x8", "--json").json
    assert (made["name"], made["height"], made["width"]) == ("planted_6x8_seed_0", 6, 8)
