import itertools
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st
from pysat.formula import CNF
from pysat.solvers import Solver

import e2exact
from e2exact import Ban, InputError
from e2exact.encodings.cnf import ENCODINGS
from support.problems import random_board
from support.solving import FLAWED_OPTIMUM, flawed_board, flawed_problem, planted_board


def models_and_boards(model):
    with Solver(name="minisat22", bootstrap_with=model.cnf) as solver:
        while solver.solve():
            board = model.decode(solver.get_model())
            yield set(solver.get_model()), board
            solver.add_clause(model.blocking_clause(board))


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_formula_is_the_one_that_encode_writes(tmp_path, name):
    problem = flawed_problem(max_breaks=2)
    told = e2exact.encode(problem, tmp_path / "a.cnf", encoding=name)
    cnf = e2exact.model(problem, encoding=name).cnf
    assert isinstance(cnf, CNF)
    assert (cnf.nv, cnf.clauses) == (told.variables, CNF(from_file=told.file).clauses)


def test_the_budget_is_0_unless_one_is_given():
    assert e2exact.model(flawed_problem()).problem.max_breaks == 0
    assert not list(models_and_boards(e2exact.model(flawed_problem())))
    _, board = next(models_and_boards(e2exact.model(flawed_board(), max_breaks=FLAWED_OPTIMUM)))
    assert board.breaks == FLAWED_OPTIMUM


@settings(max_examples=8)
@given(st.randoms(use_true_random=True), st.sampled_from(ENCODINGS))
def test_a_literal_is_true_exactly_if_the_piece_lies_there(rng, name):
    """With two colours, many pieces look the same in several rotations."""
    board = random_board(rng, 4, 3, 2)
    problem = e2exact.Problem.refill(board, [1, 2, 5, 6], max_breaks=1)
    model, puzzle = e2exact.model(problem, encoding=name), board.puzzle
    found = list(models_and_boards(model))
    assert len({board.placements for _, board in found}) == len(found)
    assert {board.board_edges for _, board in found} == {
        board.board_edges for board in e2exact.fillings(problem)
    }
    rotations = [None] if name == "heule" else [None, 0, 1, 2, 3]
    for cell, piece, rotation in itertools.product(problem.cells, range(12), rotations):
        literals = model.literals(*divmod(cell, 4), piece + 1, rotation)
        for true, filled in found:
            look = None if rotation is None else puzzle.sides[4 * piece + rotation].tolist()
            has_look = look in (None, filled.edges[cell].tolist())
            lies_there = filled.placements[cell] // 4 == piece and has_look
            assert len(true.intersection(literals)) == lies_there


def test_added_clauses_and_variables_take_effect():
    board = planted_board()
    model, corner = e2exact.model(board), board.placements[0] // 4 + 1
    own = model.cnf.nv + 1
    model.cnf.extend([[own], [-own, *model.literals(2, 3, corner)]])
    assert {found.placements[11] // 4 + 1 for _, found in models_and_boards(model)} == {corner}


def test_an_impossible_placement_has_no_literal():
    board = planted_board()
    corner, side, inner = (board.placements[cell] // 4 + 1 for cell in (0, 1, 5))
    model = e2exact.model(board, top=1, bans=[Ban(2, side - 1)])
    assert len(model.literals(0, 1, side)) == 1
    assert model.literals(0, 1, side, (board.placements[1] + 1) % 4) == []  # The rim faces in.
    assert model.literals(0, 1, corner) == []
    assert model.literals(0, 1, inner) == []  # That piece is frozen elsewhere.
    assert model.literals(0, 2, side) == []  # That is banned.
    assert model.literals(1, 0, side) == []  # That cell is frozen.
    with pytest.raises(InputError, match="frozen"):
        model.literals(1, 1, inner)


def test_bad_input_is_refused():
    model = e2exact.model(planted_board(), encoding="heule")
    for words, call in {
        "off the board": lambda: model.literals(0, 4, 1),
        "13": lambda: model.literals(0, 0, 13),
        "rotation": lambda: model.literals(0, 0, 1, 0),
        "do not satisfy": lambda: model.decode([1, 10**30]),
        "None": lambda: model.decode(None),
        "no filling": lambda: model.blocking_clause(planted_board(seed=2)),
        "too large": lambda: e2exact.model("official", encoding="direct"),
        "own region": lambda: e2exact.model(replace(flawed_problem(), max_breaks=1), top=1),
    }.items():
        with pytest.raises(InputError, match=words):
            call()
