"""Whatever goes wrong beside the work, the best answer so far is saved, and is valid."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
from itertools import cycle

import pytest

from e2exact import Limits, Problem, Result, generate, load_board, save_board, verify
from e2exact.board.runtime.drafts import drafts_of
from e2exact.board.runtime.files import atomic_writer
from e2exact.cli.app import run
from e2exact.running.checkpoint import open_checkpoint
from support.problems import random_board

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")

# None of these ends within minutes. Those with a solver run it in a child process.
COMMANDS = {
    "band": "band hard.json --top 7",
    "band-sat": "band hard.json --top 7 --method sat",
    "band-batch": "band easy.json hard.json --top 7",
    "band-all": "band hard.json --top 7 --all --max-breaks 100",
    "rank": "rank hard.json --top 7",
    "rigidity": "rigidity hard.json --radius 3",
    "rigidity-mip": "rigidity hard.json --radius 3 --method mip",
    "solve": "solve official",
    "solve-cpsat": "solve hard.json --max-breaks 5 --method cpsat",
    "count": "count official --block 4,4,5,5",
    "recombine": "recombine parents.txt",
    "mosaic": "mosaic official",
    "chain": "chain official",
    "backtrack": "backtrack official",
    "improve": "improve hard.json",
}
WITH_A_CHILD = ["band-sat", "rigidity-mip", "solve-cpsat", "recombine"]
SIGNALS = {"sigint": signal.SIGINT, "sigterm": signal.SIGTERM, "sighup": signal.SIGHUP}
STREAMS = ["stdout-closed", "stdout-full", "stdout-unread", "stderr-closed", "stderr-full"]
# All signals take one road, and so do all streams. So `band` meets each fault, and every other
# command a signal and a broken stream. A full disk meets each way of saving.
TABLE = [
    *(("band", fault) for fault in [*SIGNALS, *STREAMS, "disk-full"]),
    *(
        (name, fault)
        for name, ending, stream in zip(list(COMMANDS)[1:], cycle(SIGNALS), cycle(STREAMS))
        for fault in (ending, stream)
    ),
    *((name, "disk-full") for name in ("band-batch", "band-all", "rank", "count", "mosaic")),
    *((name, "child-killed") for name in WITH_A_CHILD),
]

# Loads the kernels once, and then forks for each case, which takes a fraction of a fresh start.
SERVER = """
import json, os, resource, signal, sys
import psutil
from e2exact.board.runtime.clock import Clock
from e2exact.cli import app
import e2exact.solvers.cpsat, e2exact.solvers.mip, e2exact.solvers.sat

def misbehave(fault):
    def once(clock, progress):
        children = psutil.Process().children()
        if not sent and clock.elapsed > 0.05 and (children or fault != "child-killed"):
            if fault == "child-killed":
                children[0].kill()
            elif os.path.exists("r.json") or "easy.json" not in sys.argv:
                # To the whole group, and twice, as `timeout` does.
                os.kill(os.getpid(), getattr(signal, fault.upper()))
                os.killpg(0, getattr(signal, fault.upper()))
            sent.append(True)
    sent = []
    if fault.startswith(("sig", "child")):
        Clock.report = once
    elif fault == "disk-full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    else:
        name, _, how = fault.partition("-")
        number = 1 if name == "stdout" else 2
        if how == "closed":
            os.close(number)
            setattr(sys, name, None)
        elif how == "full":
            os.dup2(os.open("/dev/full", os.O_WRONLY), number)
        else:
            reading, writing = os.pipe()
            os.close(reading)
            os.dup2(writing, number)

for warm in json.loads(sys.argv[1]):
    app.run([*warm.split(), "--time-limit", "0.3"])
app.run(["report", "hard.json", "--time-limit", "0.3"])
print("ready", flush=True)
for line in sys.stdin:
    fault, sys.argv[1:] = json.loads(line)
    if not (child := os.fork()):
        os.setpgrp()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        misbehave(fault)
        app.main()
    print("\\nexit", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    save_board(random_board(random.Random(0), 10, 10, 8, noise=0.3), folder / "hard.json")
    save_board(generate(8, 8, seed=1), folder / "easy.json")
    boards = (generate(8, 8, colours=4, seed=1, damage=200 + 50 * n) for n in range(40))
    (folder / "parents.txt").write_text("".join(f"{b.board_edges}\n" for b in boards))
    warm = json.dumps([COMMANDS[name] for name in COMMANDS if name not in WITH_A_CHILD])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, warm], cwd=folder, text=True, **pipes
    ) as process:
        assert "ready\n" in iter(process.stdout.readline, "")

        def invoke(fault, arguments):
            print(json.dumps([fault, arguments]), file=process.stdin, flush=True)
            lines = []
            while not (line := process.stdout.readline()).startswith("exit "):
                assert line
                lines.append(line)
            return int(line.split()[1]), "".join(lines)

        yield folder, invoke


@pytest.mark.parametrize(("name", "fault"), TABLE)
def test_the_best_answer_so_far_survives(server, name, fault):
    folder, invoke = server
    saved = folder / "r.json"
    saved.unlink(missing_ok=True)
    ends_it = fault in SIGNALS or fault == "child-killed"
    limit = ["--time-limit", "100" if ends_it else "0.05"]
    code, printed = invoke(fault, [*COMMANDS[name].split(), "--json", "-o", "r.json", *limit])
    assert "Traceback" not in printed
    if fault == "disk-full":
        # No file can hold it, so the answer is what was printed.
        assert (code, "error: cannot write" in printed) == (2, True)
        saved.write_text("".join(line for line in printed.splitlines(True) if line[0] == "{"))
    elif fault in SIGNALS:
        assert code == 128 + SIGNALS[fault]
    else:
        assert code in (0, 3)
    answers = [json.loads(line) for line in saved.read_text().splitlines()]
    assert len(answers) == 1 + (name == "band-batch")
    if fault in SIGNALS and "interrupted" in answers[-1] and name != "rank":
        assert answers[-1]["interrupted"]
    assert verify(saved, limits=Limits(time_limit=0.02)).valid is not False
    if not name.startswith(("solve", "count")):
        assert load_board(json.dumps(answers[-1])).filled.all()
    assert not list(folder.glob(".*.part"))


@pytest.mark.parametrize(
    ("fault", "method"), [*((name, "auto") for name in SIGNALS), ("child-killed", "sat")]
)
def test_a_stopped_check_is_undecided(server, fault, method):
    folder, invoke = server
    board = random_board(random.Random(0), 8, 8, 6, noise=0.3)
    Result(Problem.refill(board, range(64)), board, 7, "search", 0.0).save(folder / "r.json")
    code, printed = invoke(fault, ["verify", "r.json", "--method", method, "--json"])
    assert (code, json.loads(printed)["valid"]) == (128 + SIGNALS.get(fault, -125), None)


@pytest.mark.parametrize(
    "fault", ["sigint", "sigterm", "stdout-full", "stderr-closed", "disk-full"]
)
def test_a_report_keeps_its_claims(server, fault):
    folder, invoke = server
    limit = "100" if fault in SIGNALS else "0.2"
    code, printed = invoke(fault, ["report", "hard.json", "-o", fault, "--time-limit", limit])
    assert code == (128 + SIGNALS[fault] if fault in SIGNALS else 2 * (fault == "disk-full"))
    page = printed if fault == "disk-full" else (folder / fault / "report.md").read_text()
    assert ("What is proved" in page, "Traceback" in printed) == (True, False)
    assert all(verify(path).valid for path in (folder / fault).glob("results/*.json"))


def test_a_list_that_cannot_be_saved_is_printed(server):
    _, invoke = server
    code, printed = invoke(
        "disk-full", ["band", "hard.json", "--top", "1", "--best", "25", "-o", "all.txt"]
    )
    assert (code, "cannot write" in printed, printed.count("https://") > 5) == (2, True, True)


def test_an_answer_that_nobody_gets_is_no_success(server):
    _, invoke = server
    assert invoke("stdout-unread", ["score", "easy.json", "hard.json"]) == (141, "\n")
    code, printed = invoke("stdout-full", ["band", "easy.json", "--top", "1"])
    assert (code, "Proved" in printed, "cannot print" in printed) == (2, True, True)


PROOF = ["band", "cas-437", "--rows", "2-4", "--proof"]


@pytest.mark.parametrize("name", ["cut.drat", "cut.drat.xz"])
def test_a_proof_that_does_not_fit_is_not_saved_and_the_answer_is(tmp_path, name):
    done = subprocess.run(
        [sys.executable, "-m", "e2exact", *PROOF, name, "-o", "r.json"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000)),
    )
    saved = json.loads((tmp_path / "r.json").read_text())
    assert (done.returncode, saved["status"], saved["proof"]) == (3, "optimal", None)
    assert "warning: cannot write" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]


def test_a_killed_prover_leaves_the_answer(server):
    folder, invoke = server
    arguments = ["band", "cas-437", "--rows", "4-6", "--proof", "p.drat", "-o", "r.json"]
    code, printed = invoke("child-killed", arguments)
    assert (code, "died" in printed, (folder / "p.drat").exists()) == (3, True, False)
    assert json.loads((folder / "r.json").read_text())["status"] == "optimal"


def test_an_ignored_signal_stays_ignored_and_others_are_given_back(capsys):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert run(["score", "cas-437"]) == 0
        assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    finally:
        signal.signal(signal.SIGHUP, before)


def test_a_failed_checkpoint_write_is_tried_again(tmp_path, caplog):
    folder, problem = tmp_path / "here", Problem.refill(generate(3, 3), range(9))
    folder.mkdir()
    with open_checkpoint(folder / "run.ck", "count", [problem]) as checkpoint:
        folder.rename(tmp_path / "away")
        checkpoint.save(problem, {"count": 1})
        checkpoint.save(problem, {"count": 2})
        (tmp_path / "away").rename(folder)
    assert caplog.text.count("will try again") == 1
    assert json.loads((folder / "run.ck").read_text())["states"] == [{"count": 2}]


def test_resuming_removes_what_killed_saves_left(cli, tmp_path):
    for name in ("run.ck", "r.json", "another.ck"):
        with atomic_writer(tmp_path / name):
            (draft,) = drafts_of(tmp_path / name)
        (tmp_path / name).rename(draft)
    flags = "--checkpoint", tmp_path / "run.ck", "-o", tmp_path / "r.json"
    assert cli("band", "cas-437", "--top", 1, *flags).code == 0
    assert len(list(tmp_path.glob(".*.part"))) == 1


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Root may write anywhere, so numba is offered only a place that is no folder."""
    places = {
        "NUMBA_CACHE_DIR": os.devnull,
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    done = subprocess.run(
        [sys.executable, "-m", "e2exact", "score", "cas-437"],
        env={**os.environ, **places},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "437/480" in done.stdout) == (0, True)
    assert done.stderr.count("NUMBA_CACHE_DIR") == 1
