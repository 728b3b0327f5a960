import random
from dataclasses import replace

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Clue, Puzzle
from e2exact.instances import generate
from e2exact.instances.facts import info
from support import brute_force
from support.files import table
from support.problems import random_board

CORNERS = [(0, 0, 1, 1)] * 4


def obstacles(*arguments):
    return " | ".join(info(Puzzle(*arguments)).obstacles)


def test_the_official_set():
    facts = info("official").to_json()
    assert facts["piece_classes"] == {"corner": 4, "side": 56, "inner": 196}
    assert (facts["frame_colours"], len(facts["inner_colours"])) == ([1, 2, 3, 4, 5], 17)
    assert facts["identical_pieces"] == facts["symmetric_pieces"] == facts["obstacles"] == []
    assert facts["clues"] == [{"cell": 135, "row": 8, "column": 7, "piece": 139, "rotation": 0}]


def test_identical_and_symmetric_pieces():
    sides = [(0, 1, 2, 1), (1, 2, 1, 0), (0, 1, 3, 1), (0, 1, 4, 1)]
    facts = info(Puzzle(3, 3, [*CORNERS, *sides, (2, 3, 2, 3)])).to_json()
    assert facts["identical_pieces"] == [[1, 2, 3, 4], [5, 6]]
    assert facts["symmetric_pieces"] == [9]


def test_each_simple_reason():
    assert obstacles(2, 2, CORNERS) == ""
    assert "odd number of sides has colour 1, 2" in obstacles(2, 2, [*CORNERS[:3], (0, 0, 1, 2)])
    assert "3 corner pieces, and the board needs 4" in obstacles(2, 2, [*CORNERS[:3], (1,) * 4])
    assert "rim of piece 4" in obstacles(2, 2, [*CORNERS[:3], (0, 1, 0, 1)])
    assert "frame pieces" in obstacles(2, 2, [(0, 0, 1, 2)] * 4)
    pieces = [*CORNERS[:2], *[(0, 0, 2, 2)] * 2]
    assert "do not match" in obstacles(2, 2, pieces, [Clue(0, 0, 3), Clue(1, 2, 0)])


def test_a_list_with_a_fifth_corner_is_read_so_that_info_can_say_so():
    pieces = sorted(generate(4, 4).puzzle.pieces, key=lambda piece: piece.count(0))
    assert "5 corner pieces" in str(info(table([pieces[-1], *pieces[1:]])))


def test_no_reason_is_given_for_a_puzzle_with_a_perfect_board():
    verdicts = set()
    for seed in range(300):
        rng = random.Random(seed)
        board = random_board(rng, rng.randint(1, 3), 2, 2, noise=rng.choice([0, 0.3, 1]))
        puzzle = replace(board.puzzle, clues=())
        perfect = brute_force.optimum(Problem.refill(Board.empty(puzzle), range(puzzle.size))) == 0
        verdicts.add((perfect, bool(info(puzzle).obstacles)))
    assert verdicts >= {(True, False), (False, True)}
    assert (True, True) not in verdicts
