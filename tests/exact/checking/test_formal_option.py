"""`verify --formal`, with a stand-in for e2verify, and with the real one if it is on the path."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import e2exact
from e2exact import InputError, Limits, Method, verify
from support.shared import SAMPLES
from support.solving import flawed_problem

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")

CONFIRM = (
    "echo 'claim: its own words'; echo 'not checked: score'; echo 'not checked: a remark'; "
    "echo 'verdict: confirmed'"
)
# It starts a child, as a script around the real program would, and tells when both are running.
HANG = "sleep 60 & echo $$ $! > pids; echo 'progress: 37.5% after 2 s' >&2; wait"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def result():
    return e2exact.solve_problem(flawed_problem())


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Put a program on the path that notes its options and its file, and then runs a script."""
    folder = tmp_path / "a folder; $x"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def install(script):
        program = folder / "e2verify"
        program.write_text(
            f'#!/bin/sh\ncat "$1" >> given.jsonl; shift; echo "$@" > options\n{script}\n'
        )
        program.chmod(0o755)

    return install


def given():
    return [json.loads(line) for line in Path("given.jsonl").read_text().splitlines()]


def wait_until_gone():
    for pid in map(int, Path("pids").read_text().split()):
        for _ in range(1000):
            try:
                if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                    break
                psutil.Process(pid).wait(0.01)
            except psutil.NoSuchProcess:
                break
            except psutil.TimeoutExpired:
                continue
        else:
            pytest.fail(f"process {pid} is still running")


def test_without_the_program_one_line_says_how_to_build_it(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cli("verify", SAMPLES / "result-v1.json", "--formal").refused("e2verify", "lake build")


def test_it_gets_the_result_and_the_threads_and_its_words_are_passed_on(cli, stand_in, result):
    stand_in(CONFIRM)
    result.save("r.json")
    found = cli("verify", "r.json", "--formal", "--threads", 3, "--json").json
    assert (found["valid"], found["witness"]) == (True, "formal")
    assert (given(), Path("options").read_text()) == ([result.to_json()], "--threads 3\n")
    assert any("its own words" in line for line in found["checked"])
    assert [line for line in found["not_checked"] if "e2verify" in line] == [
        "by e2verify: a remark"
    ]


def test_it_gets_every_bound_of_any_source(stand_in, result):
    stand_in(CONFIRM)
    Path("all.jsonl").write_text(f"{json.dumps(result.to_json())}\n" * 2)
    sources = [
        (result, 1),
        ("all.jsonl", 2),
        (SAMPLES / "claim-v1", 1),
        (SAMPLES / "report-v1", len(list(SAMPLES.glob("report-v1/results/*")))),
        (SAMPLES / "built-v1.json", 2),
    ]
    compact = json.loads((SAMPLES / "rigidity-v2.json").read_text())
    for source, bounds in [*sources, (compact, len(compact["regions"]))]:
        assert verify(source, formal=True).witness == "formal"
        assert len(given()) == bounds
        Path("given.jsonl").unlink()


def test_our_audit_still_rejects_what_it_would_pass_over(stand_in, result):
    stand_in(CONFIRM)
    assert verify({**result.to_json(), "official": True}, formal=True).valid is False


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("echo 'verdict: rejected: a filling has 2 breaks'; exit 1", 1),
        ("echo 'e2verify: cannot check: too large' >&2; exit 2", 2),
        ("echo 'out of memory' >&2; exit 1", 3),
        ("echo 'verdict: rejected: bad hints, which is a bug in e2verify'; exit 1", 3),
        ("exit 0", 3),
        ("echo 'verdict: part 1/2 confirmed'", 3),
        ("echo 'verdict: confirmed'; kill -9 $$", 3),
    ],
)
def test_only_a_whole_verdict_is_believed(cli, stand_in, result, script, code):
    stand_in(script)
    result.save("r.json")
    outcome = cli("verify", "r.json", "--formal")
    assert outcome.code == code
    assert code != 2 or outcome.refused("too large")


def test_a_limit_leaves_it_undecided(stand_in, result):
    stand_in(HANG)
    for seconds in (0, 0.3):
        found = verify(result, formal=True, limits=Limits(time_limit=seconds))
        assert (found.valid, found.witness, "a limit came first" in str(found)) == (None, "none", 1)


def test_a_signal_ends_it_and_its_children(stand_in, result):
    def interrupt(progress):
        if progress.fraction == 0.375:
            os.kill(os.getpid(), signal.SIGINT)

    stand_in(HANG)
    found = verify(result, formal=True, limits=Limits(on_progress=interrupt))
    assert (found.valid, found.interrupted) == (None, True)
    wait_until_gone()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the parent-death signal")
def test_it_dies_with_a_run_that_is_killed_outright(stand_in):
    stand_in("echo $$ > pids; kill -9 $PPID; exec sleep 60")
    script = (
        "from e2exact.board.runtime.clock import Clock\n"
        "from e2exact.checking.outside import run_outside\n"
        "run_outside(['e2verify', '/dev/null'], Clock(), str)"
    )
    environment = {**os.environ, "TMPDIR": str(Path.cwd())}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == -9
    wait_until_gone()


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--method", {"method": "sat"}),
        ("--checkpoint", {"method": Method(checkpoint="ck")}),
        ("--proof", {"proof": SAMPLES / "certified-v1.drat"}),
        ("--partial-pool", {"partial_pool": True}),
        ("--node-limit", {"limits": Limits(node_limit=10)}),
    ],
)
def test_an_option_that_cannot_reach_it_is_refused(stand_in, result, words, options):
    stand_in(CONFIRM)
    with pytest.raises(InputError, match=words):
        verify(result, formal=True, **options)


@pytest.mark.parametrize("kind", ["count", "recombination"])
def test_what_is_no_bound_is_refused_by_name(cli, stand_in, kind):
    stand_in(CONFIRM)
    assert cli("verify", SAMPLES / f"{kind}-v1.json", "--formal").refused(kind)


@pytest.mark.skipif(not shutil.which("e2verify"), reason="e2verify is not on the path")
def test_the_real_program(result):
    names = ["result-v2.json", "rigidity-v2.json", "built-v1.json", "claim-v1", "report-v1"]
    for source in [result, *(SAMPLES / name for name in names)]:
        found = verify(source, formal=True)
        assert (found.valid, found.witness) == (True, "formal")
    problem = result.problem
    false = replace(result, board=problem.board, lower_bound=problem.breaks_before)
    assert "e2verify does not confirm" in verify(false, formal=True).fault
