import contextlib
import itertools
import json
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from e2exact import (
    InputError,
    Limits,
    Method,
    Problem,
    Region,
    band,
    band_problem,
    count,
    generate,
    rigidity,
    solve_problem,
)
from e2exact.board.runtime.clock import Clock
from e2exact.methods import run_method
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.route import Pruning
from e2exact.mitm.spread import Plan
from e2exact.running.checkpoint import Checkpoint
from e2exact.search import executor, runner, sweeper, units
from e2exact.search.counting import count_fillings
from e2exact.search.tuning import TUNING, SearchTuning
from support.searching import noisy_band
from support.shared import SAMPLES


class Killed(BaseException):
    pass


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.ck"


SMALL_STEPS = SearchTuning(save_seconds=0, unit_nodes=4000, worth_threads=0, trial_nodes=20_000)


class Mortal(Checkpoint):
    saves_left = 0

    def save(self, problem, state):
        self.saves_left -= 1
        if self.saves_left < 0:
            raise Killed
        super().save(problem, state)


def run_with_kills(path, question, problem, seed, job):
    """Kill `job` after seeded numbers of saves, with no tidying up, until it gets through."""
    rng = random.Random(seed)
    for kills in itertools.count():
        checkpoint = Mortal(path, question, [problem])
        checkpoint.saves_left = rng.randint(3, 6 + 10 * kills)
        clock = Clock(Limits(threads=rng.randint(1, 3)))
        with contextlib.suppress(Killed):
            return job(problem, Method(checkpoint=checkpoint), clock, tuning=SMALL_STEPS), kills
    return None


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_count_resumes_to_the_same_count(path, seed):
    expected = count(generate(6, 6, colours=7, frame_colours=3, seed=seed).puzzle, Region(top=2))
    found, kills = run_with_kills(path, "count", expected.problem, seed, count_fillings)
    assert found.count == expected.count
    assert kills > 0


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_proof_resumes_to_the_same_answer(path, seed):
    problem = noisy_band(seed, rows=3, width=7, colours=9, swaps=2)
    result, kills = run_with_kills(path, "optimum", problem, seed, run_method)
    assert (result.status, result.breaks) == ("optimal", solve_problem(problem).breaks)
    assert kills > 1


COUNT_AND_SAVE_OFTEN = """
import sys
from e2exact import Method, Region, band_problem
from e2exact.board.runtime.clock import Clock
from e2exact.search.counting import count_fillings
from e2exact.search.tuning import SearchTuning
problem = band_problem("official", Region(block=(0, 0, 4, 4)), clues="all", max_breaks=0)
count_fillings(problem, Method(checkpoint=sys.argv[1]), Clock(), SearchTuning(save_seconds=0))
"""


def test_a_real_kill_and_a_rival_run(cli, path):
    command = "count", "official", "--block", "0,0,4,4", "--clues", "all", "--checkpoint", path
    with subprocess.Popen([sys.executable, "-c", COUNT_AND_SAVE_OFTEN, path]) as run:
        while run.poll() is None and not (path.exists() and '"pending"' in path.read_text()):
            time.sleep(0.01)
        run.send_signal(signal.SIGSTOP)
        try:
            assert cli(*command).refused("another run")
        finally:
            run.kill()
    assert cli(*command, "--threads", 1, "--json").json["count"] == 33845721


def test_a_finished_run_answers_at_once(path):
    method = Method(checkpoint=path)
    first = band("cas-437", Region(top=2), method=method)
    again = band("cas-437", Region(top=2), method=method, limits=Limits(time_limit=0))
    assert (again.status, again.board, again.plan) == ("optimal", first.board, first.plan)


def test_one_file_holds_every_halo(path):
    board, method = generate(7, 7, seed=5, damage=3), Method(checkpoint=path)
    first = rigidity(board, (0, 1), per_component=True, keep_frame=True, method=method)
    limits = Limits(time_limit=0)
    again = rigidity(
        board, (0, 1), per_component=True, keep_frame=True, method=method, limits=limits
    )
    assert len(first.regions) > 2
    assert [r.breaks for r in again.regions] == [r.breaks for r in first.regions]
    assert again.verdict == first.verdict != "open"


def test_a_unit_that_never_reports_proves_nothing(monkeypatch):
    enter = units.Sweep.enter

    def lose_one(sweep, unit, report):
        if sweep.task.budget < 4 or len(sweep.pending) > 1:
            enter(sweep, unit, report)

    monkeypatch.setattr(units.Sweep, "enter", lose_one)
    result = band("cas-437", Region(bottom=4), clues="none", limits=Limits(time_limit=0.3))
    assert result.status == "bounded"
    assert result.lower_bound <= 4


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"lower_bound": 3', '"lower_bound": 2'), "damaged"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "upgrade"),
    ],
)
def test_a_spoilt_checkpoint_is_refused_and_left_alone(cli, path, spoil, cause):
    command = "band", "cas-437", "--bottom", 3, "--checkpoint", path
    assert cli(*command).code == 0
    spoilt = spoil(path.read_text())
    path.write_text(spoilt)
    assert cli(*command).refused(cause)
    assert path.read_text() == spoilt


def test_another_problems_checkpoint_is_refused_and_left_alone(path):
    band("cas-437", Region(bottom=2), method=Method(checkpoint=path))
    before = path.read_bytes()
    for other in ({"region": Region(bottom=1)}, {"region": Region(bottom=2), "max_breaks": 1}):
        with pytest.raises(InputError, match="another problem"):
            band("cas-437", **other, method=Method(checkpoint=path))
    assert path.read_bytes() == before


def stored_units(path):
    (state,) = json.loads(path.read_text())["states"]
    return state["sweep"]["pending"], state["sweep"]["pruning"]["suffix_keys"]


def test_stored_checkpoints_of_version_1_resume_in_the_middle_of_their_units(path):
    shutil.copy(SAMPLES / "checkpoint-count-v1.json", path)
    assert any(taken for _, _, taken, _ in stored_units(path)[0])
    found = count(
        "official", Region(block=(0, 0, 4, 4)), clues="all", method=Method(checkpoint=path)
    )
    assert found.count == 33845721

    shutil.copy(SAMPLES / "checkpoint-band-v1.json", path)
    pending, suffix_keys = stored_units(path)
    assert suffix_keys
    assert any(taken for _, _, taken, _ in pending)
    result = band("cas-437", Region(rows=(4, 6)), method=Method(checkpoint=path))
    assert (result.status, result.breaks) == ("optimal", 13)


def test_a_stored_checkpoint_of_version_3_resumes_in_the_middle_of_its_units(path):
    shutil.copy(SAMPLES / "checkpoint-band-v3.json", path)
    stored = json.loads(path.read_text())
    sweep = stored["states"][0]["sweep"]
    assert (stored["format_version"], sweep["pruning"]["cyclic"]) == (3, True)
    assert sweep["pruning"]["suffix_keys"]
    assert any(taken for _, _, taken, _ in sweep["pending"])
    result = band("cas-437", Region(rows=(4, 6)), method=Method(checkpoint=path))
    assert (result.status, result.breaks) == ("optimal", 13)


def test_a_stored_count_that_is_merged_and_has_chains_resumes(path):
    shutil.copy(SAMPLES / "checkpoint-count-v3.json", path)
    stored = json.loads(path.read_text())
    problem, sweep = Problem.from_json(stored["problems"][0]), stored["states"][0]["sweep"]
    assert all([sweep["merged"], sweep["pruning"]["chains"], sweep["count"]])
    assert any(taken for _, _, taken, _ in sweep["pending"])
    resumed = count_fillings(problem, Method(checkpoint=path), Clock())
    assert resumed.count == count_fillings(problem, Method(), Clock()).count


@pytest.mark.parametrize(
    ("hurried", "time_limit", "kept"), [(0.5, None, False), (0.5, 20, True), (None, None, True)]
)
def test_a_hurried_plan_is_made_again_only_when_there_is_time(hurried, time_limit, kept):
    document = json.loads((SAMPLES / "checkpoint-count-v1.json").read_text())
    candidates = Candidates(Problem.from_json(document["problems"][0]))
    clock = Clock(Limits(time_limit=time_limit))
    with executor.open_executor(candidates, clock, TUNING) as workers:
        saved = {**document["states"][0], "guess": 1e12, "hurried": hurried}
        resumed = sweeper.Sweeper(workers, clock, 0, saved)
    assert (resumed.sweep is not None) == kept


def test_a_unit_whose_tables_are_abandoned_stays_pending():
    candidates = Candidates(band_problem("cas-437", Region(rows=(5, 8))))
    plan = Plan(tuple(range(candidates.size)), (1,) * candidates.size)
    sweep = units.Sweep.of(units.Task(plan, 20, Pruning(suffix_keys=400)))
    before, unit = set(sweep.pending), sweep.pending[-1]
    sweep.enter(
        unit,
        runner.UnitRunner(candidates, sweep.task, clock=Clock(Limits(time_limit=0))).run(unit, 10),
    )
    assert set(sweep.pending) == before
