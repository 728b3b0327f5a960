"""No test here depends on which boards the beam builds."""

import csv
import json
import re
from dataclasses import replace

import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

import e2exact
from e2exact import InputError, Problem, Result, SoundnessError
from e2exact.encodings.cnf import ENCODINGS
from e2exact.experiments import families, suites
from e2exact.experiments.manifest import check_formula, read_manifest
from e2exact.instances.expectation import expectation
from support.shared import SAMPLES
from support.solving import competition_output, flawed_problem

PLANTED = ["--family", "planted", "--grades", "1", "--count", "2"]


@pytest.fixture(scope="module", autouse=True)
def narrow_beams():
    """Wider ones would take most of the time here, and the lowest grades do not need them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(families, "_BUILDING_NODES", (10**6,))
        yield


@pytest.fixture(scope="module")
def endgames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("endgames")
    e2exact.suite(folder, grades=(1, 2), count=1, seed=5, encodings=["seam", "heule"])
    return folder


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    e2exact.suite(folder, family="planted", grades=1, count=2, encodings=ENCODINGS)
    return folder


@pytest.fixture(params=["endgames", "planted"])
def folder(request):
    return request.getfixturevalue(request.param)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def result_of(folder, row):
    return Result.from_json(json.loads((folder / row.result).read_text()))


def test_a_sat_solver_confirms_every_expected_answer(folder, tmp_path):
    for row in read_manifest(folder):
        formula, result = CNF(from_file=str(folder / row.file)), result_of(folder, row)
        assert (formula.nv, len(formula.clauses)) == (row.variables, row.clauses)
        with Solver(name="cadical195", bootstrap_with=formula) as solver:
            assert solver.solve() == (row.expected == "sat"), row.file
            model = solver.get_model()
        (tmp_path / "out").write_text(competition_output(model) if model else "s UNSATISFIABLE\n")
        decoded = e2exact.decode(folder / row.file, tmp_path / "out", map=folder / row.map)
        assert (decoded.problem, decoded.breaks) == (result.problem, result.breaks)
        assert not decoded.edited


def test_verify_accepts_the_saved_results(folder):
    assert e2exact.verify(folder).valid is True
    saved = {f"results/{path.name}" for path in (folder / "results").iterdir()}
    assert {row.result for row in read_manifest(folder)} == saved


def test_the_formulas_and_the_description_give_nothing_away(folder):
    rows, description = read_manifest(folder), (folder / "README.md").read_text(encoding="utf-8")
    assert {path.name for path in folder.glob("*.cnf")} == {row.file for row in rows}
    for row in rows:
        check_formula(folder, row)
        assert f"\n{row.sha256}  {row.file}\n" in description
        comments = (folder / row.file).read_text().partition("p cnf")[0]
        assert "shuffled" in comments
        assert not re.search("sat|e2exact-map|break", comments + row.file)
    assert "unfinished" not in description


def test_endgames_come_in_pairs_one_break_apart(endgames):
    rows = [row for row in read_manifest(endgames) if row.encoding == "seam"]
    assert [row.grade for row in rows] == [1, 1, 2, 2]
    for pair in (rows[:2], rows[2:]):
        sat, unsat = sorted(pair, key=lambda row: row.expected)
        reached, refuted = result_of(endgames, sat), result_of(endgames, unsat)
        assert (reached.status, refuted.status) == ("optimal", "infeasible")
        assert reached.problem.max_breaks == reached.breaks
        assert refuted.problem == replace(reached.problem, max_breaks=reached.breaks - 1)
        assert sat.nodes == unsat.nodes == refuted.statistics["nodes"]
        assert 1000 * 4 ** (sat.grade - 1) <= sat.nodes < 1000 * 4**sat.grade


def test_a_problem_is_the_same_whatever_else_the_suite_holds(endgames, tmp_path):
    e2exact.suite(tmp_path, grades=2, count=1, seed=5)
    part, whole = contents(tmp_path), contents(endgames)
    del part["README.md"], part["manifest.csv"]
    assert len(part) == 6
    assert part.items() <= whole.items()


def test_planted_puzzles_lie_on_both_sides_of_the_peak(tmp_path):
    e2exact.suite(tmp_path, family="planted", grades=1)
    puzzles = [result_of(tmp_path, row).problem.puzzle for row in read_manifest(tmp_path)]
    assert len({max(map(max, puzzle.pieces)) for puzzle in puzzles}) == 5
    solutions = [expectation(puzzle).by_depth[-1] / 4 for puzzle in puzzles]
    assert min(solutions) < 0.1 < 10 < max(solutions)


def test_the_command_repeats_from_its_seed(cli, tmp_path):
    first, second, other = (tmp_path / name for name in "abc")
    answer = cli("suite", *PLANTED, "-o", first, "--json").json
    assert (answer["formulas"], answer["sat"], answer["unsat"]) == (2, 2, 0)
    rows = list(csv.DictReader((first / "manifest.csv").read_text().splitlines()))
    assert [(row["file"], row["family"], row["grade"], row["expected"]) for row in rows] == [
        (file, "planted", "1", "sat") for file in answer["files"]
    ]
    command = re.search("^e2exact (.*) FOLDER$", (first / "README.md").read_text("utf-8"), re.M)
    assert "Wrote 2 planted formulas" in cli(*command[1].split(), second).out
    cli("suite", *PLANTED, "--seed", 1, "-o", other)
    assert contents(first) == contents(second)
    assert not contents(first).items() & contents(other).items()


def test_a_stopped_suite_lists_what_was_finished_and_can_be_run_again(cli, tmp_path, monkeypatch):
    def encode_one(problem, path, **options):
        if "-02-" in path.name:
            raise KeyboardInterrupt
        return e2exact.encode(problem, path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(suites, "encode", encode_one)
        assert cli("suite", *PLANTED, "-o", tmp_path).code == 130
    (row,) = read_manifest(tmp_path)
    check_formula(tmp_path, row)
    assert b"unfinished" in (tmp_path / "README.md").read_bytes()
    assert cli("suite", *PLANTED, "-o", tmp_path).code == 0
    assert read_manifest(tmp_path)[:-1] == [row]


def test_a_search_that_a_signal_cut_short_ends_the_suite(tmp_path, monkeypatch):
    def stopped(problem, **_):
        return Result(problem, None, 0, "search", 0.0, interrupted=True)

    monkeypatch.setattr(families, "solve_problem", stopped)
    with pytest.raises(KeyboardInterrupt):
        e2exact.suite(tmp_path, grades=1)
    assert not list(tmp_path.glob("*.c*"))


def test_an_undecided_result_never_becomes_an_expected_answer(tmp_path, monkeypatch):
    problem = Problem.refill(flawed_problem().board, range(12), max_breaks=2)
    draw = families.Draw([Result(problem, None, 2, "search", 0.0)])
    family = families.FAMILIES["planted"]._replace(draw=lambda *_: draw)
    monkeypatch.setitem(families.FAMILIES, "planted", family)
    with pytest.raises(SoundnessError):
        e2exact.suite(tmp_path, family="planted", grades=1)
    assert not list(tmp_path.glob("*.c*"))


@pytest.mark.parametrize("name", ["README.md", "manifest.csv"])
def test_a_file_of_the_users_own_is_never_written_over(cli, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert cli("suite", *PLANTED, "-o", tmp_path).refused("another folder")
    assert contents(tmp_path) == {name: b"mine"}


def test_another_suite_is_never_written_over(cli, planted):
    before = contents(planted)
    assert cli("suite", *PLANTED, "-o", planted).refused("another folder")
    assert contents(planted) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--family pigeons", "use endgame or planted"),
        ("--grades 0-2", "within 1-9"),
        ("--grades 9-10", "within 1-9"),
        ("--grades 3-1", "--grades"),
        ("--count 0", "use 1 to"),
        ("--seed -1", "seed"),
        ("--encoding seam --encoding log", "unknown encoding"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, tmp_path, arguments, words):
    assert cli("suite", *arguments.split(), "-o", tmp_path / "new").refused(words)
    assert not list(tmp_path.iterdir())


def test_a_suite_needs_an_encoding(tmp_path):
    with pytest.raises(InputError, match="no encoding"):
        e2exact.suite(tmp_path, encodings=[])


def test_the_stored_manifest_opens():
    first, second = read_manifest(SAMPLES / "suite-v1")
    assert (first.family, first.grade, first.encoding) == ("endgame", 1, "seam")
    assert {first.expected, second.expected} == {"sat", "unsat"}
    assert None not in vars(first).values()
