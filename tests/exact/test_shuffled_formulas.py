"""Formulas that give nothing away: a map apart, a shuffle, and a pipe."""

import csv
import io
import json
import os
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import example, given, settings, strategies as st
from pysat.examples.rc2 import RC2
from pysat.formula import CNF, WCNF
from pysat.solvers import Solver

from e2exact import Encoding, InputError, decode, encode, viewer_link
from e2exact.encodings.cnf import ENCODINGS
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.encodings.formula import Formula
from support.shared import SAMPLES
from support.solving import (
    FLAWED_OPTIMUM,
    competition_output,
    flawed_board,
    model_of,
    planted_board,
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def solve(formula, output="out"):
    model = model_of(formula)
    Path(output).write_text(competition_output(model) if model else "s UNSATISFIABLE\n")
    return output


def profile(clauses):
    """What no renaming changes: for each variable, the lengths and signs of its occurrences."""
    occurrences = {}
    for clause in clauses:
        for literal in clause:
            occurrences.setdefault(abs(literal), []).append((len(clause), literal > 0))
    return Counter(tuple(sorted(found)) for found in occurrences.values())


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("budget", [FLAWED_OPTIMUM - 1, FLAWED_OPTIMUM])
def test_a_shuffled_formula_is_the_same_formula(name, budget):
    how = {"encoding": Encoding(name), "max_breaks": budget}
    encode(flawed_board(), "plain.cnf", **how)
    told = encode(flawed_board(), "a.cnf", shuffle=0, map="a.map", **how)
    plain, shuffled = CNF(from_file="plain.cnf").clauses, CNF(from_file="a.cnf").clauses
    assert profile(shuffled) == profile(plain)
    assert list(map(len, shuffled)) != list(map(len, plain))
    assert set(map(frozenset, shuffled)) != set(map(frozenset, plain))
    assert all(clause == sorted(clause, key=abs) for clause in shuffled)
    assert (Path("a.cnf").stat().st_size, len(shuffled)) == (told.bytes, told.clauses)
    found = decode("a.cnf", solve("a.cnf"), map="a.map")
    if budget == FLAWED_OPTIMUM:
        assert found.breaks == FLAWED_OPTIMUM
    else:
        assert (found.status, found.edited) == ("unsatisfiable", False)


@settings(max_examples=30)
@given(
    st.lists(st.lists(st.integers(-9, 9).filter(bool), min_size=1, max_size=5), max_size=8),
    st.just(9),
    st.sampled_from(["cnf", "wcnf"]),
)
@example([[1, -2], [9]], 1_000_000, "wcnf")
def test_shuffling_keeps_every_clause(clauses, variables, kind):
    formula = Formula()
    formula.new(variables)
    for clause in clauses:
        formula.add_clause(clause)
    plain, shuffled = (b"".join(Dimacs(formula, kind, (), seed).chunks()) for seed in (None, 5))
    assert len(plain) == len(shuffled)
    assert sorted(sorted(line.split()) for line in plain.splitlines()) == sorted(
        sorted(line.split()) for line in shuffled.splitlines()
    )


def test_the_seed_alone_decides_the_order():
    for name, seed in (("a.cnf", 1), ("b.cnf", 1), ("c.cnf", 2)):
        encode(planted_board(), name, shuffle=seed)
    assert Path("a.cnf").read_bytes() == Path("b.cnf").read_bytes()
    assert CNF(from_file="a.cnf").clauses != CNF(from_file="c.cnf").clauses
    assert decode("c.cnf", solve("c.cnf")).score == 17


@pytest.mark.parametrize("legacy", [False, True])
def test_a_shuffled_wcnf_keeps_its_optimum(legacy):
    told = encode(flawed_board(), "a.wcnf", shuffle=3, map="a.map.gz", legacy_wcnf=legacy)
    assert Path("a.wcnf").stat().st_size == told.bytes
    with RC2(WCNF(from_file="a.wcnf")) as rc2:
        Path("out").write_text(f"s OPTIMUM FOUND\nv {' '.join(map(str, rc2.compute()))}\n")
    found = decode("a.wcnf", "out", map="a.map.gz")
    assert (found.breaks, found.edited) == (FLAWED_OPTIMUM, False)


def test_the_table_of_variables_follows_the_shuffle():
    told = encode(planted_board(), "a.cnf", shuffle=4, variables="a.csv")
    true, board = set(model_of("a.cnf")), decode("a.cnf", solve("a.cnf")).board
    rows = [tuple(map(int, row)) for row in csv.reader(Path("a.csv").read_text().split()[1:])]
    chosen = [place for variable, *place in rows if variable in true]
    assert tuple(4 * (piece - 1) + turn for _, _, piece, turn in chosen) == board.placements
    assert all(told.variable(*place) == variable for variable, *place in rows)


def test_the_cubes_follow_the_shuffle():
    encode(planted_board(), "a.icnf", shuffle=4, cubes=4)
    lines = [line.split() for line in Path("a.icnf").read_text().splitlines()]
    clauses = [list(map(int, line[:-1])) for line in lines if line[0] not in "cpa"]
    cubes = [set(map(int, line[1:-1])) for line in lines if line[0] == "a"]
    with Solver(name="minisat22", bootstrap_with=clauses) as solver:
        models = [set(solver.get_model()) for cube in cubes if solver.solve(list(cube))]
    assert len(models) > 1
    assert all(sum(cube <= model for cube in cubes) == 1 for model in models)


@pytest.mark.parametrize("name", ["a.cnf", "a.wcnf", "a.lp"])
def test_with_a_map_apart_the_comments_hold_no_board(cli, name):
    done = cli("encode", viewer_link(planted_board()), "--map", "a.map", "-o", name)
    assert f"decode {name} OUTPUT --map a.map" in done.out
    text = Path(name).read_text()
    assert not any(word in text for word in ("e2exact-map", "placements_before", "free cells"))
    placements = json.loads(Path("a.map").read_text())["problem"]["placements_before"]
    assert len(placements) == 12
    Path("out").write_text("Infeasible\n" if name == "a.lp" else "s UNSATISFIABLE\n")
    assert cli("decode", name, "out", "--map", "a.map", "--json").json["edited"] is False
    assert cli("decode", name, "out").refused("kept apart", "--map")


@pytest.mark.parametrize("how", [{"shuffle": 2}, {"shuffle": 1, "max_breaks": 1}, {}])
@pytest.mark.parametrize("comments", ["kept", "dropped"])
def test_the_map_of_another_formula_is_refused(cli, how, comments):
    encode(planted_board(), "a.cnf", shuffle=1, map="a.map")
    encode(planted_board(), "b.cnf", map="b.map", **how)
    if comments == "dropped":
        lines = Path("a.cnf").read_text().splitlines(keepends=True)
        Path("a.cnf").write_text("".join(line for line in lines if line[0] != "c"))
    Path("unsat").write_text("s UNSATISFIABLE\n")
    for output in (solve("a.cnf"), "unsat"):
        assert cli("decode", "a.cnf", output, "--map", "b.map").refused("another formula")
        assert cli("decode", "a.cnf", output, "--map", "a.map").code == 0


def test_a_map_may_be_laid_out_anew_but_not_changed(cli):
    encode(planted_board(), "a.cnf", shuffle=1, map="a.map")
    document = json.loads(Path("a.map").read_text())

    def decoded(text):
        Path("a.map").write_text(text, encoding="utf-8")
        return cli("decode", "a.cnf", solve("a.cnf"), "--map", "a.map")

    assert decoded("\ufeff\n" + json.dumps(document, indent=2, sort_keys=True)).code == 0
    assert decoded(json.dumps(document | {"shuffle": 2})).refused("another formula")
    assert decoded(json.dumps(document | {"shuffle": -1})).refused("a.map", "seed -1")
    assert decoded(json.dumps(document | {"kind": "CNF"})).refused("a.map", "its kind is 'CNF'")
    assert decoded(json.dumps(document | {"format_version": 4})).refused("upgrade")
    assert decoded(json.dumps(document)[:-9]).refused("damaged")
    assert decoded("").refused("is no map")
    assert decoded((SAMPLES / "result-v1.json").read_text()).refused("is no map")


def test_a_user_may_add_clauses_to_a_formula_whose_map_is_apart():
    encode(planted_board(), "a.cnf", shuffle=1, map="a.map")
    with Path("a.cnf").open("a") as formula:
        formula.write("1 0\n-1 0\n")
    assert decode("a.cnf", solve("a.cnf"), map="a.map").edited is True


@pytest.mark.parametrize("kind", ["cnf", "wcnf", "lp"])
def test_a_pipe_gets_the_formula_and_nothing_else(cli, kind):
    link = viewer_link(planted_board())
    cli("encode", link, "-o", f"a.{kind}")
    piped = cli("encode", link, "-o", "-", *(["--to", kind] if kind != "cnf" else []))
    assert (piped.code, piped.out) == (0, Path(f"a.{kind}").read_text())
    assert [path.name for path in Path().iterdir()] == [f"a.{kind}"]


def test_the_map_is_written_even_if_the_pipe_is_closed_early(monkeypatch):
    class Closed(io.BytesIO):
        def write(self, data):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Closed()))
    with pytest.raises(BrokenPipeError):
        encode(planted_board(), "-", shuffle=5, map="a.map")
    assert json.loads(Path("a.map").read_text())["shuffle"] == 5


def test_a_formula_from_standard_input_is_not_taken_for_edited(cli, monkeypatch):
    encode(planted_board(), "a.cnf.gz", map="a.map")
    Path("unsat").write_text("s UNSATISFIABLE\n")

    def decoded(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return cli("decode", "-", "unsat", "--map", "a.map", "--json")

    packed = Path("a.cnf.gz").read_bytes()
    assert decoded(packed).json["edited"] is False
    assert decoded(packed[:-20]).refused("standard input is cut off")


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="pipes have no names here")
def test_a_formula_without_comments_may_come_from_a_named_pipe():
    lines = (SAMPLES / "model-v3.cnf").read_bytes().splitlines(keepends=True)
    reading, writing = os.pipe()
    with os.fdopen(reading):
        with os.fdopen(writing, "wb") as pipe:
            pipe.writelines(line for line in lines if not line.startswith(b"c"))
        found = decode(f"/dev/fd/{reading}", SAMPLES / "model-v3.out", map=SAMPLES / "model-v3.map")
    assert found.breaks == 0


def test_in_a_pipeline_the_map_stands_for_the_formula(cli, monkeypatch):
    class Pipeline(io.BytesIO):
        def read(self):
            """The first two commands end only now, after decode has begun."""
            encode(planted_board(), "a.cnf", shuffle=1, map="a.map")
            return competition_output(model_of("a.cnf")).encode()

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipeline()))
    assert cli("decode", "a.map", "-", "--json").json["score"] == 17
    Path("out").write_text("s UNSATISFIABLE\n")
    assert decode("a.map", "out").edited is None
    Path("out").write_text("c found 'p cnf 5 6' header\ns UNSATISFIABLE\n")
    assert cli("decode", "a.map", "out").refused("another CNF")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o a.lp --shuffle 0", "do not apply"),
        ("-o a.cnf --shuffle -1", "seed -1"),
        ("-o a.dlx --map a.map", "no map"),
        ("-o a.cnf --map a.cnf", "two outputs"),
        ("-o a.cnf --map none/a.map", "no folder"),
        ("-o - --map -", "standard output"),
        ("-o a.cnf --variables -", "standard output"),
        ("-o - --variables /dev/stdout", "standard output"),
        ("-o - --json", "drop --json"),
        ("-o - --to smt", "unknown format"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, arguments, words):
    done = cli("encode", "cas-437", "--top", 1, *arguments.split())
    assert done.refused(words)
    assert (done.out, list(Path().iterdir())) == ("", [])


def test_the_function_too_keeps_the_map_from_replacing_the_formula():
    with pytest.raises(InputError, match="two outputs"):
        encode(planted_board(), "a.cnf", map="./a.cnf")


def test_the_stored_sample_decodes_and_is_shuffled_as_it_was():
    formula, map_file = SAMPLES / "model-v3.cnf", SAMPLES / "model-v3.map"
    assert decode(formula, SAMPLES / "model-v3.out", map=map_file).score == 4
    Path("out").write_text("s UNSATISFIABLE\n")
    assert decode(formula, "out", map=map_file).edited is False
