import random
from collections import Counter

import pytest

from e2exact import Ban, Clue, InputError, Limits, Region, domains, generate, viewer_link
from e2exact.board.board import EMPTY
from e2exact.board.problem import Problem
from support import brute_force
from support.problems import random_board, with_random_rules


def lifted(board, cells):
    return board.with_placements(cells, [EMPTY] * len(cells))


def dead(found):
    return found.to_json()["dead"]


def candidates(found):
    return found.to_json()["candidates"]


def partial_problem(seed):
    """Few colours give identical and symmetric pieces; noise and swaps give dead boards."""
    rng = random.Random(seed)
    width, height = rng.choice([(4, 4), (5, 4), (5, 5), (3, 3), (2, 5), (7, 1)])
    noise, swaps, clues = rng.choice([0, 0, 0.03]), rng.choice([0, 0, 1]), rng.choice([0, 0, 2])
    board = random_board(
        rng, width, height, rng.randint(2, 5), noise=noise, swaps=swaps, clues=clues
    )
    cells = Problem.refill(board, rng.sample(range(width * height), rng.randint(3, 7))).cells
    problem = Problem.refill(lifted(board, cells), cells)
    return with_random_rules(problem, rng) if rng.random() < 0.3 else problem


def test_no_placement_that_brute_force_uses_is_removed():
    seen = Counter()
    for problem in map(partial_problem, range(250)):
        found = domains(problem.board, pins=problem.pins, bans=problem.bans)
        fillings = [f for f, _ in brute_force.fillings(problem, 0, repeated_rotations=True)]
        for filling in fillings:
            placed = dict(zip(problem.cells, filling, strict=True))
            assert all(placed[cell] in found.placements[cell] for cell in placed)
            assert all(placed[clue.cell] // 4 == clue.piece for clue in found.forced)
        assert not dead(found) or not fillings or problem.board.breaks
        assert dead(found) or not problem.board.breaks
        seen[bool(fillings), bool(problem.board.breaks), dead(found)] += 1
    assert min(seen[True, False, False], seen[False, False, True], seen[True, True, True]) > 10


@pytest.mark.parametrize("holes", [40, 130, 256])
def test_a_planted_board_of_full_size_keeps_its_own_placements(holes):
    planted = generate(16, 16, seed=holes)
    cells = random.Random(0).sample(range(256), holes)
    found = domains(lifted(planted, cells))
    assert found.complete
    assert not dead(found)
    assert all(own in left for own, left in zip(planted.placements, found.placements, strict=True))
    assert (len(found.forced) > holes // 2) == (holes < 256)


def test_a_colour_that_no_neighbour_can_show_is_removed():
    """Arc consistency, checked on the answer: every candidate has support across each seam."""
    checked = 0
    for problem in map(partial_problem, range(100)):
        found, puzzle = domains(problem.board), problem.puzzle
        for cell in () if dead(found) else problem.cells:
            for side, other in enumerate(puzzle.neighbours[cell]):
                if other in problem.cells:
                    shown = set(puzzle.sides[found.placements[cell], side])
                    assert shown == set(puzzle.sides[found.placements[other], side ^ 2])
                    checked += 1
    assert checked > 100


def test_each_rule_refutes_some_boards():
    boards = [p.board for p in map(partial_problem, range(200)) if not p.board.breaks]
    reasons = [domains(board).reason or "" for board in boards]
    assert any("no piece can lie" in reason for reason in reasons)
    assert any("share only" in reason for reason in reasons)


def test_two_cells_that_share_two_pieces_leave_the_third_to_another():
    """No cell is forced beforehand, so removing the pieces of forced cells would not see it."""
    board, cells = random_board(random.Random(0), 7, 3, 1), [8, 10, 12]
    third = board.placements[12] // 4
    bans = [Ban(8, third), Ban(10, third)]
    found = domains(lifted(board, cells), bans=bans)
    assert [candidates(found)[cell] for cell in cells] == [8, 8, 4]
    assert found.forced == [Clue(12, third, 0)]
    second = board.placements[10] // 4
    refuted = domains(lifted(board, cells), bans=[*bans, Ban(8, second), Ban(10, second)])
    assert refuted.reason == "2 cells, one at row 1, column 3, share only 1 piece"


def test_limits_leave_a_sound_answer():
    stopped = domains("official", limits=Limits(time_limit=0))
    assert (stopped.complete, dead(stopped), candidates(stopped)[135]) == (False, False, 1)
    with pytest.raises(InputError, match="over 1 MB"):
        domains("official", limits=Limits(memory_mb=1))


def test_the_command(cli, tmp_path):
    planted = generate(6, 6, colours=9, seed=2)
    link = viewer_link(planted)
    answer = cli("domains", link, "--cells", "7,22", "--json", "-o", tmp_path / "d.svg").json
    assert (answer["candidates"], answer["dead"]) == ([1] * 36, False)
    assert [clue["cell"] for clue in answer["forced"]] == [7, 22]
    assert "e2-heat-1" in (tmp_path / "d.svg").read_text()
    assert domains(planted, Region(top=1)).problem.cells == tuple(range(6))
    assert not cli("domains", link, "--json").json["dead"]
    assert "already have 43 breaks" in cli("domains", "cas-437").out
    refuted = cli("domains", "cas-437", "--halo", 0)
    assert (refuted.code, "Dead: no piece can lie" in refuted.out) == (0, True)
    assert cli("domains", link, "--top", 1, "--time-limit", 0).code == 3
