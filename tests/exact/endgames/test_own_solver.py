import csv
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st
from pysat.solvers import Solver

import e2exact
from e2exact import InputError, Method, Region, band_problem, encode
from e2exact.board.runtime.clock import Clock
from e2exact.cubes import make_cubes
from e2exact.encodings.cnf import ENCODINGS, build_cnf
from e2exact.search.counting import count_fillings
from support import brute_force
from support.problems import constrained_problems, problems
from support.solving import FLAWED_OPTIMUM, competition_output, flawed_problem, model_of


def models(cnf):
    """One model for each filling."""
    with Solver(name="minisat22", bootstrap_with=cnf.formula.clauses()) as solver:
        while solver.solve():
            yield solver.get_model()
            filling = cnf.filling(cnf.formula.truth(solver.get_model()))
            solver.add_clause([-literal for literal in cnf.literals(filling)])


@settings(max_examples=120)
@given(
    st.one_of(problems(5), constrained_problems(5)),
    st.sampled_from(ENCODINGS),
    st.integers(0, 3),
    st.integers(1, 20),
)
def test_the_cubes_part_the_models_which_are_brute_forces(problem, encoding, budget, count):
    cnf = build_cnf(replace(problem, max_breaks=budget), encoding)
    cubes, found = make_cubes(cnf, count), set()
    assert 1 <= len(cubes) <= count
    for model in models(cnf):
        truth = cnf.formula.truth(model)
        assert sum(truth[cube].all() for cube in cubes) == 1
        found.add(cnf.filling(truth))
    assert found == {filling for filling, _ in brute_force.fillings(problem, budget)}


def test_at_real_size_the_cubes_are_balanced():
    problem = band_problem("official", Region(block=(0, 0, 3, 3)), clues="none", max_breaks=0)
    cnf = build_cnf(problem)
    meanings = {
        int(witness[0]): (cell, *divmod(int(option), 4))
        for cell, options, witnesses in zip(
            problem.cells, problem.options, cnf.witnesses, strict=True
        )
        for option, witness in zip(options, witnesses, strict=True)
    }
    counts = []
    for cube in make_cubes(cnf, 12):
        pins, bans = [meanings[v] for v in cube if v > 0], [meanings[-v] for v in cube if v < 0]
        counts.append(count_fillings(problem.constrained(pins, bans), Method(), Clock()).count)
    assert (len(counts), sum(counts)) == (12, 2633221)
    assert max(counts) < 1.25 * min(counts)


def test_an_icnf_file_is_written_and_decoded(cli, tmp_path):
    problem, path, out = (
        flawed_problem(max_breaks=FLAWED_OPTIMUM),
        tmp_path / "p.icnf",
        tmp_path / "out",
    )
    encoded = encode(problem, path, cubes=5)
    lines = [line for line in path.read_text().splitlines() if not line.startswith("c")]
    assert (lines[0], encoded.cubes, encoded.bytes) == ("p inccnf", 5, path.stat().st_size)
    assert [line.split()[0] == "a" for line in lines[-6:]] == [False] + [True] * 5
    out.write_text(competition_output(next(models(build_cnf(problem)))))
    assert e2exact.decode(path, out).breaks == FLAWED_OPTIMUM
    out.write_text("s UNSATISFIABLE\n")
    assert "cubes which it was given" in cli("decode", path, out).out
    assert cli("encode", "cas-437", "-o", path).refused("--cubes")
    assert cli("encode", "cas-437", "--cubes", 2, "-o", tmp_path / "p.lp").refused("iCNF")
    assert cli("encode", "cas-437", "--top", 1, "--cubes", 0, "-o", path).refused("1 to")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_table_of_variables_reads_a_model(encoding, tmp_path):
    problem, path, table = (
        flawed_problem(max_breaks=FLAWED_OPTIMUM),
        tmp_path / "p.cnf",
        tmp_path / "v.csv",
    )
    encoded = encode(problem, path, encoding=encoding, variables=table)
    model = model_of(path)
    (tmp_path / "out").write_text(competition_output(model))
    board = e2exact.decode(path, tmp_path / "out").board
    true = [
        row
        for row in csv.DictReader(table.read_text().splitlines())
        if int(row["variable"]) in model
    ]
    placed = [row for row in true if row["piece"]]
    assert len(placed) == 12
    for row in true:
        place = int(row["row"]), int(row["column"])
        piece, rotation = divmod(board.placements[cell := place[0] * 4 + place[1]], 4)
        if row["piece"]:
            turn = int(row["rotation"]) if row["rotation"] else None
            assert (int(row["piece"]), turn) == (
                piece + 1,
                None if encoding == "heule" else rotation,
            )
            assert encoded.variable(*place, piece + 1, turn) == int(row["variable"])
            assert set(encoded.literals(*place, piece + 1, rotation)) <= set(model)
        else:
            side = ["north", "east", "south", "west"].index(row["side"])
            assert board.edges[cell, side] == int(row["colour"])
    assert len(true) == (12 + 34 if encoding == "heule" else 12)


def test_variables_that_do_not_exist_are_refused(cli, tmp_path):
    encoded = encode("official", tmp_path / "p.lp", Region(block=(0, 0, 1, 2)))
    assert encoded.variable(0, 0, 1, 3) == "x_0_1_3"
    assert "x_0_1_3" in (tmp_path / "p.lp").read_text()
    for arguments in [(0, 0, 1, 0), (0, 0, 100, 0), (1, 1, 100, 0), (0, 0, 1), (0, 0, 0, 0)]:
        with pytest.raises(InputError):
            encoded.variable(*arguments)
    same = tmp_path / "p.cnf"
    assert cli("encode", "official", "-o", same, "--variables", same).refused("two outputs")


@pytest.mark.parametrize("ending", ["", "s UNSATISFIABLE\n", "s SOLUTIONS 9\n", "v 1 -2"])
def test_decode_reads_many_models(cli, tmp_path, ending):
    problem, path, out = (
        flawed_problem(max_breaks=FLAWED_OPTIMUM),
        tmp_path / "p.cnf",
        tmp_path / "out",
    )
    encode(problem, path)
    found = list(models(build_cnf(problem)))
    out.write_text("".join(map(competition_output, [*found, found[0]])) + ending)
    done = cli("decode", path, out, "--all", "--json", "-o", tmp_path / "all.txt")
    true = {board.board_edges for board in e2exact.fillings(problem)}
    assert (done.code, done.json["fillings"]) == (0, len(true))
    assert {board.board_edges for board in e2exact.load_boards(tmp_path / "all.txt")} == true
