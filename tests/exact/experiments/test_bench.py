"""`bench`, on a suite of two tiny formulas, with scripts in the place of solvers."""

import csv
import gzip
import json
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings, strategies as st

from e2exact import InputError, bench
from e2exact.encodings.files.solver_output import read_sat_answer
from e2exact.experiments import benching, models
from e2exact.experiments.judging import judge
from e2exact.experiments.records import Journal, Pairing, RunLimits
from e2exact.solvers.outside import Reply
from e2exact.solvers.supervisor import Usage
from support.mock_solvers import (
    CRASHES,
    FLOODS,
    HANGS,
    SAYS_UNSAT,
    mock_solver,
    survivors,
    wait_for,
)
from support.shared import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripts need sh and setsid")

GOOD_MODEL = "echo s SATISFIABLE; echo v 1; echo v -2 0; exit 10"
HONEST = f'echo "$1" >> calls; case "$1" in *no.cnf) {SAYS_UNSAT};; esac; {GOOD_MODEL}'
YES, NO = "yes.cnf,own,1,sat", "no.cnf,own,2,unsat"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite").mkdir()
    Path("suite/yes.cnf").write_text("c one model\np cnf 2 2\n1 2 0\n-2 0\n")
    Path("suite/no.cnf").write_text("p cnf 1 2\n1 0\n-1 0\n")
    write_manifest(YES, NO)
    mock_solver("honest", HONEST)


@pytest.fixture
def no_plot(monkeypatch):
    """Drawing takes longer than all the runs of a test."""
    monkeypatch.setattr(benching, "draw_cactus", lambda *_: None)


def write_manifest(*lines, columns="file,family,grade,expected"):
    Path("suite/manifest.csv").write_text("\n".join([columns, *lines]))


def saved_runs():
    with Path("results/runs.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))


def calls():
    return [Path(line).name for line in Path("calls").read_text().splitlines()]


def test_each_failure_is_reported_as_such_and_the_rest_goes_on(cli):
    write_manifest(YES)
    bodies = {
        "timeout": HANGS,
        "crash": CRASHES,
        "flood": FLOODS,
        "unknown": "echo s UNKNOWN",
        "garbled": "echo usage: mock FILE",
        "wrong": SAYS_UNSAT,
        "sat": HONEST,
    }
    solvers = [f"--solver={mock_solver(status, body)}" for status, body in bodies.items()]
    done = cli("bench", "suite", *solvers, "--time-limit", 1, "--threads", 2, "-o", "results")
    assert done.code == 1
    assert done.out.startswith("Wrong answer: ./wrong on yes.cnf: it says unsatisfiable")
    assert "signal 11 (Segmentation fault): out of cheese" in done.out
    assert [(run["solver"], run["status"]) for run in saved_runs()] == [
        (f"./{status}", status) for status in bodies
    ]
    assert survivors() == []
    assert "(gave a wrong answer) ./wrong" in Path("results/cactus.svg").read_text()


@pytest.mark.parametrize(
    ("file", "expected", "output", "code", "words"),
    [
        ("yes.cnf", "sat", "s SATISFIABLE\nv 1 2 0\n", 10, "falsifies clause 2"),
        ("yes.cnf", "sat", "s SATISFIABLE\nv 1 2 -2 0\n", 10, "both values"),
        ("yes.cnf", "sat", "s SATISFIABLE\n", 10, "prints no model"),
        ("yes.cnf", "sat", "s UNSATISFIABLE\n", -11, "says unsatisfiable"),
        ("no.cnf", "unsat", "s SATISFIABLE\nv 1 0\n", 10, "the manifest says unsatisfiable"),
        ("no.cnf", "unsat", "s UNSATISFIABLE\n", 10, "says both"),
        ("yes.cnf", "unsat", "s SATISFIABLE\nv 1 -2 0\n", 10, "the manifest is at fault"),
    ],
)
def test_wrong_answers(file, expected, output, code, words):
    Path("output").write_text(output)
    reply = Reply(Usage("exit", code), read_sat_answer("output"))
    status, detail = judge(reply, Path("suite", file), expected)
    assert status == "wrong"
    assert words in detail


def test_memory_and_processor_time_are_those_of_all_its_processes(no_plot):
    write_manifest(YES)
    hog = mock_solver("hog", "head -c 100000000 /dev/zero | tail | sleep 600")
    assert bench("suite", hog, "results", memory_mb=50).rows[0].status == "memout"
    busy = mock_solver("busy", "(while :; do :; done) & wait")
    (run,) = bench("suite", busy, "results", time_limit=0.1, cpu_time=True).rows
    assert (run.status, run.seconds) == ("timeout", run.cpu_seconds)
    assert run.cpu_seconds > 0.02


def test_the_table_is_by_solver_and_encoding(cli, no_plot):
    write_manifest(f"{YES},seam", f"{NO},heule", columns="file,family,grade,expected,encoding")
    half = mock_solver("half", f'case "$1" in *no.cnf) exit 1;; esac; {GOOD_MODEL}')
    done = cli("bench", "suite", "--solver", half, "--time-limit", 50, "-o", "results", "--json")
    assert [done.code, *(done.json[name] for name in ("runs", "solved", "wrong"))] == [0, 2, 1, 0]
    rows = [(row["encoding"], row["solved"], row["par2"]) for row in done.json["table"]]
    assert rows == [("seam", 1, float(saved_runs()[0]["seconds"])), ("heule", 0, 100)]


def test_ctrl_c_keeps_the_finished_runs_and_the_same_call_resumes(no_plot):
    def interrupt(_progress):
        if Path("pids").exists():
            os.kill(os.getpid(), signal.SIGINT)

    solver = mock_solver("once", f"if [ -e calls -a ! -e pids ]; then\n{HANGS}\nfi\n{HONEST}")
    first = bench("suite", solver, "results", on_progress=interrupt)
    assert (first.runs, first.interrupted, len(saved_runs()), survivors()) == (1, True, 1, [])
    with Path("results/runs.jsonl").open("a") as journal:
        journal.write('{"format_version": 1, "pairi')
    second = bench("suite", solver, "results")
    assert (second.solved, second.resumed, second.rows[0]) == (2, 1, first.rows[0])
    assert calls() == ["yes.cnf", "no.cnf"]


def test_a_changed_formula_or_program_is_run_again(no_plot):
    write_manifest(YES)
    bench("suite", "./honest", "results")
    assert bench("suite", "./honest", "results", time_limit=500).resumed == 1
    Path("suite/yes.cnf").write_text("p cnf 2 1\n2 0\n")
    assert bench("suite", "./honest", "results").wrong == 1
    mock_solver("honest", "echo s SATISFIABLE; echo v 2 0")
    assert bench("suite", "./honest", "results").solved == 1


@pytest.mark.parametrize("command", ["sh solver.sh", "env ./honest"])
def test_a_changed_program_behind_another_is_run_again_but_not_a_changed_log(no_plot, command):
    write_manifest(YES)
    program, command = Path(command.split()[1]), f"{command} calls"
    program.write_text(f"#!/bin/sh\necho >> calls; {GOOD_MODEL}")
    assert bench("suite", command, "results").solved == 1
    assert bench("suite", command, "results").resumed == 1
    program.write_text(f"#!/bin/sh\n{SAYS_UNSAT}")
    assert bench("suite", command, "results").wrong == 1


def test_the_sample_journal_resumes_and_other_limits_redo_what_they_could_change():
    shutil.copy(ROOT / "tests/samples/bench-runs-v1.jsonl", "runs.jsonl")
    journal = Journal(Path("runs.jsonl"))
    lines = map(json.loads, Path("runs.jsonl").read_text().splitlines())
    pairings = [Pairing(**line["pairing"]) for line in lines]

    def kept(*limits):
        records = (journal.find(pairing, RunLimits(*limits)) for pairing in pairings)
        return [record.status for record in records if record]

    assert kept(1.0, None, False) == ["sat", "wrong", "timeout"]
    assert kept(2.0, 1000, False) == ["sat", "wrong"]
    assert kept(1e-6, None, False) == kept(1.0, 1, False) == kept(1.0, None, True) == ["wrong"]


def test_no_process_outlives_a_run_that_is_killed_outright(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    arguments = "suite", mock_solver("hangs", HANGS), "results"
    run = multiprocessing.get_context("fork").Process(target=bench, args=arguments)
    run.start()
    try:
        wait_for(Path("pids").exists)
        with pytest.raises(InputError, match="another run is using"):
            bench("suite", "./honest", "results")
    finally:
        run.kill()
        run.join()
    wait_for(lambda: not survivors())


def test_users_text_stays_text():
    name = "=1+1;$(touch hacked).cnf"
    Path("suite/yes.cnf").rename(Path("suite", name))
    write_manifest(f'"{name}",@own,1,sat')
    Path("_dir").mkdir()
    mock_solver("_dir/s", GOOD_MODEL)
    command = "_dir/s '$\\x$' <b>漢 ; touch hacked"
    assert bench("suite", command, "results").solved == 1
    assert not Path("hacked").exists()
    (run,) = saved_runs()
    assert (run["file"], run["family"], run["solver"]) == (f"'{name}", "'@own", command)
    assert command in ElementTree.parse("results/cactus.svg").getroot().itertext()


@pytest.mark.skipif(not shutil.which("cadical"), reason="cadical is not installed")
def test_a_real_solver_with_the_formula_among_its_arguments(no_plot):
    found = bench("suite", "cadical {} -q", "results")
    assert [run.status for run in found.rows] == ["sat", "unsat"]


@pytest.mark.parametrize(
    ("file", "content", "options", "words"),
    [
        (None, "", ["--solver", "./absent"], "no such program"),
        (None, "", ["--solver", "./honest 'open"], "no closing quotation"),
        (None, "", ["--time-limit", "inf"], "time limit"),
        (None, "", ["--memory", "0"], "memory"),
        ("suite/manifest.csv", "file,grade\n", [], "manifest.csv"),
        ("suite/no.cnf", "p cnf 1 2\n1 0\n-1", [], "middle of a clause"),
        ("suite/no.cnf", "p cnf 1 2\n1 0\n", [], "has 1 clauses"),
        ("suite/no.cnf", "p cnf 1 1\n2 0\n", [], "more variables"),
        ("suite/no.cnf", "p cnf 1 1\n1 x 0\n", [], "no clause"),
        ("suite/no.cnf", "h 1 0\n", [], "p cnf"),
        ("results/runs.csv", "mine", [], "would be lost"),
        ("results/runs.jsonl", '{"format_version": 2}\n', [], "upgrade"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, file, content, options, words):
    if file:
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(content)
    assert cli("bench", "suite", "--solver", "./honest", *options, "-o", "results").refused(words)
    assert not Path("calls").exists()
    assert not file or Path(file).read_text() == content


LITERALS = st.integers(-5, 5).filter(bool)


@settings(max_examples=50)
@given(
    clauses=st.lists(st.lists(LITERALS, max_size=4), max_size=6),
    model=st.lists(LITERALS, unique_by=abs),
    separator=st.sampled_from([" ", "\r\n", "\nc 1 0\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_a_model_is_checked_as_the_definition_says(clauses, model, separator, pack):
    words = [str(literal) for clause in clauses for literal in [*clause, 0]]
    Path("f.cnf").write_bytes(pack(f"p cnf 5 {len(clauses)}\n{separator.join(words)}".encode()))
    true = {variable if variable in model else -variable for variable in range(1, 6)}
    false = [number for number, clause in enumerate(clauses, 1) if true.isdisjoint(clause)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(models, "_BLOCK_BYTES", 5)
        fault = models.fault_of_model("f.cnf", model)
    assert fault == (f"its model falsifies clause {false[0]}" if false else None)
