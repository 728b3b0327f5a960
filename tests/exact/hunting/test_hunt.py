import json
import os
import random
import shutil
import signal
import tempfile
import traceback
from dataclasses import replace
from functools import partial

import pytest

from e2exact import Limits, Problem, generate, hunt, load_board, load_boards, save_board, status
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.drafts import new_draft
from e2exact.board.runtime.errors import InputError
from e2exact.builders import waves
from e2exact.builders.attempts import Attempts
from e2exact.builders.job import starting_board
from e2exact.hunting import command, job
from e2exact.hunting.job import TUNING, _Hunt, run_hunt
from e2exact.mitm.waves.search import WaveBeam
from e2exact.running import store
from e2exact.running.cluster import ClusterLostError
from e2exact.running.store import SavedFile, locked
from support import brute_force
from support.clusters import start_cluster
from support.patches import at_call
from support.problems import random_board
from support.shared import SAMPLES

BOARD = random_board(random.Random(1), 9, 9, 8, noise=0.5, clues=1)
START = starting_board(BOARD, "keep")
LIMITS = Limits(node_limit=1_500_000, seed=4, threads=2, memory_mb=1)
# Goes in waves and saves after each, even in a short run. The prover is left out, for speed.
EAGER = replace(
    TUNING,
    save_seconds=0,
    saving_share=10**9,
    previews=4,
    efforts=(1,),
    most_beams=0,
    waves=replace(TUNING.waves, least_nodes=30_000, narrowest_pilot=64),
)
RARELY_SAVING = replace(EAGER, save_seconds=3)


@pytest.fixture(autouse=True)
def no_plot(monkeypatch):
    monkeypatch.setattr("e2exact.hunting.page.plot_svg", lambda _: "<svg/>")


def run(folder, limits=LIMITS, scheduler=None, tuning=RARELY_SAVING):
    return run_hunt(START, folder, limits, scheduler, tuning)


def kept(folder):
    path = folder / "boards.jsonl"
    return list(load_boards(path)) if path.exists() else []


def outcome(built, folder):
    boards = [board.placements for board in kept(folder)]
    return built.board.placements, built.statistics["nodes"], boards


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    return outcome(run(folder), folder)


@pytest.mark.parametrize("seed", range(4))
def test_a_hunt_that_may_hold_everything_ends_by_itself_at_the_optimum(tmp_path, seed):
    board = random_board(random.Random(seed), 3, 2, 4, noise=0.8)
    built = hunt(board.puzzle, tmp_path)
    optimum = brute_force.optimum(Problem.refill(board, range(6)))
    assert (built.board.breaks, built.result.status) == (optimum, "optimal")
    assert "No board is better" in str(status(tmp_path))
    assert hunt(board.puzzle, tmp_path).statistics["attempts"] == built.statistics["attempts"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("free_cells", [0, 6])
def test_a_large_board_with_few_free_cells_is_proved_whole(tmp_path, free_cells):
    board = random_board(random.Random(1), 12, 12, 12, noise=0.5, clues=144 - free_cells)
    built = hunt(board.puzzle, tmp_path, node_limit=3_000_000)
    optimum = brute_force.optimum(built.result.problem)
    assert (built.result.lower_bound, built.result.status) == (optimum, "optimal")
    assert "No board is better" in str(status(tmp_path))


def test_a_node_limit_gives_the_same_hunt_on_any_threads(undisturbed, tmp_path, monkeypatch):
    entered = at_call(monkeypatch, WaveBeam, "enter", 0, None)
    assert outcome(run(tmp_path, replace(LIMITS, threads=1)), tmp_path) == undisturbed
    assert undisturbed[1] == pytest.approx(LIMITS.node_limit, rel=0.1)
    assert len(entered) > 20


def test_workers_may_join_and_leave_a_hunt_and_change_nothing(undisturbed, tmp_path, monkeypatch):
    with start_cluster() as local:
        at_call(monkeypatch, WaveBeam, "enter", 3, lambda: local.scale(3))
        at_call(monkeypatch, WaveBeam, "enter", 12, lambda: local.scale(1))
        built = run(tmp_path, scheduler=local.scheduler_address)
        assert len(local.scheduler.transition_log) > 100
    assert outcome(built, tmp_path) == undisturbed


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(2))
def test_a_killed_hunt_loses_no_board_and_goes_on_where_it_stood(
    undisturbed, tmp_path, monkeypatch, seed
):
    rng, best_score = random.Random(seed), 0
    points = [(SavedFile, "save", rng.randint(3, most)) for most in (8, 14, 14, 8)]
    # The last kill comes just after waves are saved, so that there are some to restore.
    for owner, name, number in [*points, (waves.Waves, "save", 1)]:
        if (child := os.fork()) == 0:
            try:
                kill = partial(os.kill, os.getpid(), signal.SIGKILL)
                at_call(monkeypatch, owner, name, number, kill, after=owner is waves.Waves)
                # On a busy machine many waves can end between two saves, and some must be left.
                at_call(monkeypatch, WaveBeam, "enter", rng.randint(3, 5), kill)
                run(tmp_path, tuning=EAGER)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        if (tmp_path / "best.json").exists():
            assert load_board(tmp_path / "best.json").score >= best_score
            best_score = load_board(tmp_path / "best.json").score
        assert not status(tmp_path).running
    restores = at_call(monkeypatch, waves, "restore", 0, None)
    assert outcome(run(tmp_path), tmp_path) == undisturbed
    assert len(restores) == 1
    names = {"best.json", "boards.jsonl", "index.html", "hunt.ck", "hunt.ck.lock"}
    assert {path.name for path in tmp_path.iterdir()} == names


def stop_in_a_wave(monkeypatch, action):
    clocks, real = [], Clock.spend
    monkeypatch.setattr(Clock, "spend", lambda clock, n: (clocks.append(clock), real(clock, n)))
    at_call(monkeypatch, WaveBeam, "enter", 20, lambda: action(clocks[0]))


def test_a_stopped_hunt_goes_on_with_other_limits_and_other_memory(tmp_path, monkeypatch):
    seen = []
    with monkeypatch.context() as patch:
        stop_in_a_wave(patch, lambda clock: (seen.append(status(tmp_path)), clock.interrupt()))
        stopped = run(tmp_path, tuning=EAGER)
    assert stopped.interrupted
    assert (seen[0].kind, seen[0].running) == ("hunt", True)
    assert load_board(tmp_path / "best.json") == stopped.board == status(tmp_path).board

    restores = at_call(monkeypatch, waves, "restore", 0, None)
    resumed = run(tmp_path, replace(LIMITS, node_limit=900_000, memory_mb=2))
    assert resumed.score >= stopped.score
    assert len(restores) == 1


def test_a_short_run_leaves_a_wide_beam_for_later(tmp_path, monkeypatch):
    def beam_after(limits):
        run(tmp_path, limits, tuning=EAGER)
        return status(tmp_path).to_json()["running_beam"]

    with monkeypatch.context() as patch:
        stop_in_a_wave(patch, lambda clock: clock.interrupt())
        stopped = beam_after(replace(LIMITS, node_limit=20_000_000))
    put_off = beam_after(replace(LIMITS, node_limit=50_000))
    assert put_off["width"] == pytest.approx(stopped["width"], rel=0.5)
    assert put_off["fraction"] >= stopped["fraction"]
    assert put_off["nodes"] >= stopped["nodes"]

    restores = at_call(monkeypatch, waves, "restore", 0, None)
    assert beam_after(replace(LIMITS, node_limit=4_000_000)) is None
    assert len(restores) == 1


def test_a_gain_during_the_trials_is_placed_after_all_the_trials_so_far(tmp_path, monkeypatch):
    trials, real = [], _Hunt._enter

    def enter(job, attempt):
        real(job, attempt)
        if not attempt.bookmark:
            trials.append((attempt.nodes, job._record.gains[-1]))

    monkeypatch.setattr(_Hunt, "_enter", enter)
    run(tmp_path, tuning=replace(RARELY_SAVING, trial_width=8, trial_share=0.5))
    nodes, gains = zip(*trials, strict=True)
    trials_until_last_gain = gains.index(gains[-1]) + 1
    assert trials_until_last_gain > 1
    assert gains[-1][0] == sum(nodes[:trials_until_last_gain])


def test_a_lost_cluster_leaves_the_best_board_and_the_beam(undisturbed, tmp_path, monkeypatch):
    def lose(_):
        raise ClusterLostError

    with monkeypatch.context() as patch:
        stop_in_a_wave(patch, lose)
        assert "scheduler was lost" in run(tmp_path).statistics["error"]
    assert (tmp_path / "hunt.ck.beam").exists()
    assert run(tmp_path).statistics["nodes"] == undisturbed[1]


def test_a_stored_hunt_opens_and_resumes_its_waves(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES / "hunt-v1", tmp_path / "hunt")
    before = status(folder)
    assert before.to_json()["running_beam"]["width"] > 0
    restores = at_call(monkeypatch, waves, "restore", 0, None)
    assert run(folder).score >= before.score == load_board(SAMPLES / "hunt-v1/best.json").score
    assert len(restores) == 1


def test_a_hunt_takes_memory_from_the_machine_unless_it_is_chosen(monkeypatch):
    monkeypatch.setattr(command, "usable_memory_mb", lambda: 40_000)
    choices = None, Limits(time_limit=5), Limits(memory_mb=2048), Limits(node_limit=5)
    taken = [command._for_this_machine(limits).memory_mb for limits in choices]
    assert taken == [10_000, 10_000, 2048, 2048]


def test_a_folder_of_another_hunt_is_refused_unchanged(cli, tmp_path):
    folder, puzzle = tmp_path / "hunt", tmp_path / "puzzle.json"
    save_board(BOARD, puzzle)
    save_board(generate(9, 9), tmp_path / "other.json")
    options = "-o", folder, "--node-limit", 1
    assert cli("hunt", puzzle, *options).code == 0
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cli("hunt", tmp_path / "other.json", *options).refused("name another folder")
    assert cli("hunt", puzzle, "--clues", "none", *options).refused("another problem")
    assert cli("hunt", puzzle, "--seed", 1, *options).refused("another seed")
    assert cli("mosaic", puzzle, "--checkpoint", folder / "hunt.ck").refused("another problem")
    with locked(folder / "hunt.ck"):
        assert cli("hunt", puzzle, *options).refused("another run is using")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before

    (tmp_path / "best.json").write_text("mine")
    assert cli("hunt", puzzle, "-o", tmp_path).refused("no hunt's")
    assert cli("hunt", puzzle, "-o", puzzle).refused("cannot make the folder")
    assert cli("status", tmp_path).refused("folder of a hunt")
    assert not (tmp_path / "hunt.ck").exists()


def test_the_prover_proves_the_last_lines_of_the_best_board(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("e2exact.hunting.job._PROVER_SHARE", 5)
    with monkeypatch.context() as patch:
        # The hunt is stopped before its last finish, so all proofs come from its way there.
        patch.setattr("e2exact.hunting.job._Hunt._repair", lambda job: job._clock.interrupt())
        built = run(tmp_path, tuning=replace(RARELY_SAVING, efforts=(2_000_000,)))
    saved = json.loads((tmp_path / "best.json").read_text())
    assert (
        len(saved["proved"]) == len(built.proved) == len(status(tmp_path).to_json()["proved"]) > 0
    )
    assert built.proved[0].name in (tmp_path / "index.html").read_text()
    assert cli("verify", tmp_path / "best.json").code == 0
    assert cli("verify", tmp_path / "boards.jsonl").code == 0


def test_a_copied_board_that_breaks_a_clue_is_not_taken(tmp_path):
    narrow = replace(LIMITS, node_limit=1)
    run(tmp_path / "clued", narrow)
    other = run_hunt(starting_board(BOARD, "none"), tmp_path / "free", LIMITS, None, RARELY_SAVING)
    (clue,) = START.puzzle.clues
    assert other.board.placements[clue.cell] != clue.placement
    shutil.copy(tmp_path / "free/best.json", tmp_path / "clued")
    assert run(tmp_path / "clued", narrow).board.placements[clue.cell] == clue.placement


def test_runs_with_limits_do_not_widen_the_next_beam_without_one(tmp_path, monkeypatch):
    for _ in range(6):
        run(tmp_path, replace(LIMITS, node_limit=60_000))
    sizes, next_size = [], Attempts._next_size

    def note_and_stop(attempts):
        sizes.append(next_size(attempts))
        attempts.clock.interrupt()
        return sizes[-1]

    monkeypatch.setattr(Attempts, "_next_size", note_and_stop)
    run(tmp_path, replace(LIMITS, node_limit=None), tuning=replace(RARELY_SAVING, most_trials=0))
    assert sizes == [TUNING.growth * TUNING.narrowest]


def test_ctrl_c_between_two_stretches_saves_the_beam(tmp_path, monkeypatch):
    clocks, spend = [], Clock.spend
    monkeypatch.setattr(Clock, "spend", lambda clock, n: (clocks.append(clock), spend(clock, n)))
    at_call(monkeypatch, WaveBeam, "_end_stretch", 1, lambda: clocks[0].interrupt())
    assert run(tmp_path, tuning=replace(EAGER, save_seconds=10**6)).interrupted
    assert (tmp_path / "hunt.ck.beam").exists()


@pytest.mark.parametrize(
    ("array", "sound", "damaged"),
    [
        (b"layer_records", b"}", b" "),
        (b"threshold_counts", b"'<i8'", b"'<i4'"),
        (b"PK\x01\x02", b"\x2d\x00\x00\x00", b"\x2d\x00\x01\x00"),
    ],
    ids=["an array's header", "an array's type", "the archive's flags"],
)
def test_a_damaged_beam_starts_again(tmp_path, caplog, array, sound, damaged):
    folder = shutil.copytree(SAMPLES / "hunt-v1", tmp_path / "hunt")
    before, name, after = (folder / "hunt.ck.beam").read_bytes().partition(array)
    (folder / "hunt.ck.beam").write_bytes(before + name + after.replace(sound, damaged, 1))
    run(folder, replace(LIMITS, node_limit=100_000))
    assert "that beam starts again" in caplog.text


def test_a_full_disk_is_reported_and_the_page_is_not_drawn_over_and_over(
    cli, tmp_path, monkeypatch
):
    def full(path):
        raise InputError(f"cannot write {path}: No space left on device")

    save_board(BOARD, tmp_path / "puzzle.json")
    monkeypatch.setattr(store, "atomic_writer", full)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(job, "_PAGE_SECONDS_AFTER_A_CHANGE", 10**6)
    monkeypatch.setattr(job, "_PAGE_SECONDS", 10**6)
    pages = at_call(monkeypatch, job, "page", 0, None)
    ended = cli("hunt", tmp_path / "puzzle.json", "-o", tmp_path / "hunt", "--node-limit", 200_000)
    assert ended.code == 2
    assert "The boards and the page" not in ended.out
    (rescued,) = tmp_path.glob("e2exact-*.json")
    assert str(rescued) in ended.err
    assert load_board(rescued).filled.all()
    assert len(pages) == 2


def test_the_draft_of_a_page_that_a_kill_left_is_cleared_away(tmp_path):
    with new_draft(tmp_path / "index.html") as (draft, _):
        pass
    draft.write_text("half a page")
    run(tmp_path, replace(LIMITS, node_limit=1))
    assert not draft.exists()
