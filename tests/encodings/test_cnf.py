import hashlib
import itertools
import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF
from pysat.solvers import Solver

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle, rotated
from e2exact.board.runtime.errors import InputError
from e2exact.encodings.cardinality import AT_MOST_ONE, at_most
from e2exact.encodings.cnf import ENCODINGS, Encoding, build_cnf
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.encodings.formula import Formula
from e2exact.encodings.heule import rotation_clauses
from e2exact.encodings.maxsat import maxsat_model
from support import brute_force
from support.problems import problems, random_board
from support.shared import SAMPLES

VARIANTS = [
    *(Encoding(name, kind) for name in ENCODINGS for kind in AT_MOST_ONE),
    Encoding("heule", forbidden_colours=False),
    Encoding("heule", one_to_one=False),
    Encoding("heule", forbidden_colours=False, one_to_one=False),
]


def projected_models(cnf):
    found = []
    with Solver(name="minisat22", bootstrap_with=cnf.formula.clauses()) as solver:
        while solver.solve():
            truth = cnf.formula.truth(solver.get_model())
            found.append(cnf.filling(truth))
            if len(found) == 1:
                assert cnf.formula.holds(truth)
            solver.add_clause([-literal for literal in cnf.literals(found[-1])])
    return sorted(found)


def satisfiable(cnf):
    with Solver(name="minisat22", bootstrap_with=cnf.formula.clauses()) as solver:
        return solver.solve()


def whole(puzzle, max_breaks=0):
    return Problem.refill(Board.empty(puzzle), range(puzzle.size), max_breaks)


@pytest.mark.parametrize("encoding", VARIANTS, ids=str)
@settings(max_examples=25)
@given(problem=problems(max_cells=4), slack=st.integers(-1, 1))
def test_models_are_the_fillings(encoding, problem, slack):
    budget = max(0, brute_force.optimum(problem) + slack)
    expected = sorted(filling for filling, _ in brute_force.fillings(problem, budget))
    assert projected_models(build_cnf(replace(problem, max_breaks=budget), encoding)) == expected


@pytest.mark.parametrize("encoding", VARIANTS, ids=str)
@pytest.mark.parametrize(
    ("width", "height", "colours"), [(4, 4, 4), (4, 3, 2), (1, 6, 2), (1, 1, 1)]
)
def test_models_of_a_whole_puzzle_are_its_solutions(encoding, width, height, colours):
    problem = whole(random_board(random.Random(3), width, height, colours).puzzle)
    expected = sorted(filling for filling, _ in brute_force.fillings(problem, 0))
    assert expected
    assert projected_models(build_cnf(problem, encoding)) == expected


@settings(max_examples=60)
@given(problem=problems(max_cells=7))
def test_a_budget_is_satisfiable_from_the_optimum_on(problem):
    optimum = brute_force.optimum(problem)
    for encoding in ENCODINGS:
        for budget in range(max(0, optimum - 1), optimum + 1):
            cnf = build_cnf(replace(problem, max_breaks=budget), encoding)
            assert satisfiable(cnf) == (budget == optimum)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_pool_of_the_wrong_kinds_is_unsatisfiable(encoding):
    puzzle = Puzzle(2, 2, [(0, 1, 1, 0)] * 3 + [(1, 1, 1, 1)])
    for budget in (0, 2, None):
        assert not satisfiable(build_cnf(whole(puzzle, budget), encoding))
    no_corner = Problem(Board.empty(puzzle), (0, 1), (3,))
    assert not satisfiable(build_cnf(no_corner, encoding))


@pytest.mark.parametrize("encoding", ENCODINGS)
@settings(max_examples=15)
@given(problem=problems(max_cells=3))
def test_maxsat_lists_the_fillings_best_first(encoding, problem):
    expected = dict(brute_force.fillings(problem))
    model = maxsat_model(problem, encoding)
    wcnf = WCNF()
    wcnf.extend(model.hard)
    for variable in model.break_variables:
        wcnf.append([-variable], weight=1)
    assert wcnf.nv == model.variables
    costs = []
    with RC2(wcnf) as rc2:
        while len(costs) < 30 and (assignment := rc2.compute()) is not None:
            filling = model.filling(assignment)
            assert expected[filling] == rc2.cost
            costs.append(rc2.cost)
            rc2.add_clause(model.blocking_clause(filling))
    assert costs == sorted(expected.values())[:30]


@pytest.mark.parametrize(
    ("pattern", "count"),
    [("AAAA", 4), ("AAAB", 7), ("ABAB", 8), ("AABB", 4), ("AACD", 18), ("ABAD", 14), ("ABCD", 20)],
)
def test_heule_patterns_match_their_truth_tables(pattern, count):
    for names, turn in itertools.product(((1, 2, 3, 4), (4, 2, 1, 3)), range(4)):
        piece = rotated(tuple(names["ABCD".index(letter)] for letter in pattern), turn)
        looks = list(dict.fromkeys(rotated(piece, rotation) for rotation in range(4)))
        clauses = rotation_clauses(looks)
        assert len(clauses) == count
        for look in itertools.product(range(1, 6), repeat=4):
            holds = all(
                any((look[side] == colour) == (sign > 0) for sign, side, colour in clause)
                for clause in clauses
            )
            assert holds == (look in looks)


def allowed_counts(formula, literals):
    """For each assignment to the literals that the formula allows, how many are true."""
    with Solver(name="minisat22", bootstrap_with=formula.clauses()) as solver:
        return sorted(
            signs.count(1)
            for signs in itertools.product((1, -1), repeat=len(literals))
            if solver.solve([sign * int(v) for sign, v in zip(signs, literals, strict=True)])
        )


@pytest.mark.parametrize("kind", AT_MOST_ONE)
def test_at_most_one(kind):
    for size in range(12):
        formula = Formula()
        literals = formula.new(size)
        AT_MOST_ONE[kind](formula, literals)
        assert allowed_counts(formula, literals) == [0] + [1] * size


def test_at_most():
    for size, bound in itertools.product(range(1, 7), range(7)):
        formula = Formula()
        literals = formula.new(size)
        at_most(formula, literals, bound)
        counts = (sum(bits) for bits in itertools.product((0, 1), repeat=size))
        assert allowed_counts(formula, literals) == sorted(c for c in counts if c <= bound)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("width", "height", "turns"), [(3, 3, 4), (4, 3, 2), (2, 3, 2), (5, 1, 2), (1, 4, 2), (1, 1, 1)]
)
def test_symmetry_breaking_keeps_one_board_of_each_set_of_turns(encoding, width, height, turns):
    for seed in range(3):
        problem = whole(random_board(random.Random(seed), width, height, 3).puzzle, seed % 2)
        every = {filling for filling, _ in brute_force.fillings(problem, problem.max_breaks)}
        kept = projected_models(build_cnf(problem, encoding, break_symmetry=True))
        assert set(kept) <= every
        assert len(kept) * turns == len(every)


def test_symmetry_breaking_is_refused_where_something_is_frozen():
    problem = Problem.refill(random_board(random.Random(0), 3, 3, 3), range(8))
    with pytest.raises(InputError, match="no symmetry"):
        build_cnf(problem, break_symmetry=True)


DIGESTS = {"direct": "cead15eb29b54955", "seam": "9478d195f9484497", "heule": "0207faf0b83241e2"}


@pytest.mark.parametrize("name", ENCODINGS)
def test_version_1_never_changes(name):
    """Stored proofs and maps refer to these clauses. Do not edit a digest: add a new version."""
    documents = json.loads((SAMPLES / "encoded-problems.json").read_text())
    digest = hashlib.sha256()
    for problem, encoding in itertools.product(map(Problem.from_json, documents), VARIANTS):
        if encoding.name == name:
            symmetric = len(problem.cells) == problem.puzzle.size
            cnf = build_cnf(problem, encoding, break_symmetry=symmetric)
            digest.update(b"".join(Dimacs(cnf.formula).chunks()))
    assert digest.hexdigest()[:16] == DIGESTS[name]
