import random
from collections import Counter
from itertools import combinations, permutations, product

from hypothesis import given, settings, strategies as st

from e2exact import Limits, generate, load_board, moves, viewer_link
from e2exact.board.board import EMPTY
from support.brute_force import colours
from support.problems import random_board
from support.shared import data_file, needs_data


def score(puzzle, placements):
    looks = {cell: colours(puzzle, p) for cell, p in enumerate(placements) if p != EMPTY}
    seams = [
        (cell, side, cell + step) for cell in looks for side, step in ((1, 1), (2, puzzle.width))
    ]
    return sum(0 != looks[a][side] == looks[b][side ^ 2] for a, side, b in seams if b in looks)


def scores_of(board, cycle):
    """For each way to turn the pieces after the move."""
    puzzle, found = board.puzzle, {}
    pieces = [board.placements[cell] // 4 for cell in cycle[-1:] + cycle[:-1]]
    fitting = [
        [p for p in range(4 * piece, 4 * piece + 4) if puzzle.fits(cell, p)]
        for cell, piece in zip(cycle, pieces, strict=True)
    ]
    for chosen in product(*fitting):
        changes = dict(zip(cycle, chosen, strict=True))
        placements = [changes.get(cell, p) for cell, p in enumerate(board.placements)]
        found[chosen] = score(puzzle, placements)
    return found


def census_of(board, cells, size):
    cycles = [(c[0], *rest) for c in combinations(cells, size) for rest in permutations(c[1:])]
    return Counter(max(found.values()) for c in cycles if (found := scores_of(board, c)))


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_the_census_is_that_of_brute_force(seed):
    rng = random.Random(seed)
    width, height = rng.choice([(4, 4), (4, 4), (4, 3), (5, 2), (1, 6)])
    clues = rng.choice([0, 1])
    board = random_board(rng, width, height, rng.choice([2, 4]), swaps=3, clues=clues)
    movable = [c for c in range(width * height) if c not in {k.cell for k in board.puzzle.clues}]
    if rng.random() < 0.3:
        board = board.with_placements([movable.pop(rng.randrange(len(movable)))], [EMPTY])
    near = [cell for cell in movable if board.broken[cell].any()]
    length = 4 if len(near) < 8 else 3
    found = moves(board, length=length)
    assert found.counts["swaps"] == census_of(board, movable, 2)
    for size in range(3, length + 1):
        assert found.counts[f"cycles_{size}"] == census_of(board, near, size)
    assert found.counts["rotations"] == Counter(
        turned
        for cell in movable
        for chosen, turned in scores_of(board, (cell,)).items()
        if chosen != (board.placements[cell],)
    )
    counts = found.counts.values()
    assert found.board.score == max(board.score, *(s for scores in counts for s in scores), 0)


def test_the_longest_cycle_is_found():
    planted, cycle = generate(6, 6, colours=20, seed=1), [7, 8, 9, 14, 13]
    pieces = [planted.placements[cell] for cell in cycle]
    damaged = planted.with_placements(cycle, pieces[1:] + pieces[:1])
    assert moves(damaged, length=4).board.score < planted.score
    assert moves(damaged, length=5).board == planted


def test_the_official_set_has_114_near_twins_as_listed_and_125_up_to_rotation():
    found = moves("cas-437", length=2, clues="none")
    agreeing = [
        [sum(one[side] == other[side - turn] for side in range(4)) for turn in range(4)]
        for one, other in combinations(found.board.puzzle.pieces, 2)
    ]
    as_listed = sum(sides[0] == 3 for sides in agreeing)
    turned = sum(3 in sides for sides in agreeing)
    assert sum(found.counts["near_twins"].values()) == as_listed == 114
    assert sum(found.counts["near_twins_turned"].values()) == turned == 125
    assert "as the set lists them" in str(found)


@needs_data
def test_the_published_swaps_of_the_469():
    found = moves(data_file("mcgavin-469"), clues="none")
    assert found.counts["near_twins"] == {469: 1, 468: 2, 467: 111}


def test_the_command(cli, tmp_path):
    planted = generate(6, 6, colours=9, seed=2)
    damaged = planted.with_placements([7, 22], [planted.placements[22], planted.placements[7]])
    link, saved = viewer_link(damaged), tmp_path / "m.json"
    answer = cli("moves", link, "--json", "-o", saved).json
    assert (answer["swaps"]["60"], answer["score"], answer["complete"]) == (1, 60, True)
    assert sum(answer["swaps"].values()) == 6 + 120 + 120
    assert load_board(saved).board_edges == planted.board_edges
    assert cli("verify", saved).code == 0
    assert f"takes {damaged.score} to 60" in cli("moves", link).out
    stopped = cli("moves", link, "--time-limit", 0)
    assert (stopped.code, "so far" in stopped.out) == (3, True)
    assert not moves(link, limits=Limits(node_limit=50)).complete
    assert cli("moves", link, "--length", 6).refused("2 to 5")
    assert cli("moves", "official").refused("no piece placed")
