"""Kept boards, checkpoints, clusters and progress."""

import json
import os
import random
import shutil
import signal
from dataclasses import replace
from functools import partial

import pytest

from e2exact import Limits, backtrack, chain, generate, improve, load_board, mosaic
from e2exact.board.runtime.clock import Clock
from e2exact.builders.beams import beam_builder
from e2exact.builders.bookmark import Bookmark
from e2exact.builders.job import LongRun, build, starting_board
from e2exact.builders.mosaic import search_engine
from e2exact.builders.mosaic.chain import chain_bands
from e2exact.builders.tuning import TUNING
from e2exact.cli.progress import describe_progress
from e2exact.mitm.beam.search import Beam
from e2exact.mitm.waves.search import WaveBeam
from e2exact.running.json_lines import JsonLines
from support.clusters import start_cluster
from support.patches import at_call
from support.problems import random_board
from support.shared import SAMPLES

BOARD = random_board(random.Random(1), 9, 9, 8, noise=0.5, clues=1)
START = starting_board(BOARD, "keep")
LIMITS = Limits(node_limit=1_500_000, seed=4, threads=2)
# Saves at every step, and has trials and threads even in a short run.
EAGER = replace(
    TUNING,
    save_seconds=0,
    saving_share=0.3,
    trial_width=2,
    trial_repeats=1,
    most_kept=20,
    beam=replace(TUNING.beam, sample=64, chunks=(256, 256), least_history=0),
)


def run(folder=None, limits=LIMITS, tuning=EAGER):
    builder = search_engine.builder(START, (1, 1), "corner", 0, tuning)
    long_run = folder and LongRun(115, folder / "kept.jsonl", folder / "run.ck")
    return build(START, builder, limits, long_run, finish=False, tuning=tuning)


def kept(path):
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line)["board_edges"] for line in lines]


def interrupt_a_wide_beam(folder, monkeypatch):
    clocks, real = [], Clock.spend

    def spend(clock, nodes):
        clocks.append(nodes > 10_000 and clock.nodes > 400_000)
        if sum(clocks) == 1:
            clock.interrupt()
        real(clock, nodes)

    with monkeypatch.context() as patch:
        patch.setattr(Clock, "spend", spend)
        return run(folder)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    return run(folder), kept(folder / "kept.jsonl")


def test_threads_on_one_beam_and_trials_change_no_board(undisturbed):
    alone = run(limits=replace(LIMITS, threads=1))
    assert alone.board == undisturbed[0].board
    assert alone.statistics["symmetry"] == undisturbed[0].statistics["symmetry"]
    assert alone.statistics["nodes"] == pytest.approx(LIMITS.node_limit, rel=0.05)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(2))
def test_a_killed_run_loses_no_kept_board_and_repeats_none(
    undisturbed, tmp_path, monkeypatch, seed
):
    rng, path = random.Random(seed), tmp_path / "kept.jsonl"
    points = [(JsonLines, "append", 5), (Bookmark, "save", 8), (Bookmark, "save", 30)]
    for owner, name, most in [*points, (JsonLines, "append", 5)]:
        number, before = rng.randint(1, most), kept(path)
        if (child := os.fork()) == 0:
            try:
                at_call(monkeypatch, owner, name, number, lambda: os.kill(os.getpid(), 9))
                run(tmp_path, tuning=replace(EAGER, saving_share=10**9))
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        assert kept(path)[: len(before)] == before
    with path.open("a") as stream:
        stream.write('{"score": 1')
    assert run(tmp_path).board == undisturbed[0].board
    assert kept(path) == undisturbed[1]
    assert len(set(kept(path))) == len(kept(path)) > 20


def test_a_run_goes_on_in_the_middle_of_its_beam(undisturbed, tmp_path, monkeypatch):
    assert interrupt_a_wide_beam(tmp_path, monkeypatch).interrupted
    steps = at_call(monkeypatch, Beam, "restore", 0, None)
    assert run(tmp_path).score >= undisturbed[0].score
    assert len(steps) == 1
    assert set(kept(tmp_path / "kept.jsonl")) >= set(undisturbed[1])
    assert not (tmp_path / "run.ck.beam").exists()


def test_a_chain_goes_on_in_the_middle_of_a_band(tmp_path, monkeypatch):
    def chained(long_run=None):
        builder = beam_builder("chain", partial(chain_bands, START), 1, EAGER)
        limits = replace(LIMITS, node_limit=400_000)
        return build(START, builder, limits, long_run, finish=False, tuning=EAGER)

    long_run, clocks, real = LongRun(checkpoint=tmp_path / "run.ck"), [], Clock.spend
    with monkeypatch.context() as patch:
        patch.setattr(Clock, "spend", lambda clock, n: (clocks.append(clock), real(clock, n)))
        at_call(patch, Beam, "advance", 220, lambda: clocks[0].interrupt())
        assert chained(long_run).interrupted
    restores = at_call(monkeypatch, Beam, "restore", 0, None)
    assert chained(long_run).statistics["nodes"] == chained().statistics["nodes"]
    assert len(restores) == 1


def test_a_damaged_beam_starts_again(undisturbed, tmp_path, monkeypatch):
    interrupt_a_wide_beam(tmp_path, monkeypatch)
    content = bytearray((tmp_path / "run.ck.beam").read_bytes())
    content[len(content) // 2 :] = bytes(len(content) // 2)
    (tmp_path / "run.ck.beam").write_bytes(content)
    assert run(tmp_path).score >= undisturbed[0].score


def test_a_stored_checkpoint_resumes_its_beam(tmp_path, monkeypatch):
    for suffix in ("", ".beam"):
        shutil.copy(SAMPLES / f"build-v1.ck{suffix}", tmp_path / f"run.ck{suffix}")
    restores = at_call(monkeypatch, Beam, "restore", 0, None)
    resumed = mosaic(BOARD, checkpoint=tmp_path / "run.ck", limits=Limits(node_limit=100_000))
    assert len(restores) == 1
    assert resumed.score >= 110


def test_stored_kept_boards_open(cli):
    assert cli("verify", SAMPLES / "kept-v1.jsonl").code == 0


@pytest.mark.parametrize("builder", [mosaic, chain, backtrack, improve])
def test_every_builder_keeps_and_goes_on(builder, tmp_path):
    path, limits = tmp_path / "kept.jsonl", Limits(node_limit=200_000, seed=7)
    options = {"keep": 0, "keep_in": path, "checkpoint": tmp_path / "run.ck", "limits": limits}
    source = BOARD if builder is improve else BOARD.puzzle
    few = {} if builder is improve else {"finish": False}
    first, second = (builder(source, **options, **few) for _ in range(2))
    assert second.score >= first.score
    assert builder is improve or second.statistics["attempts"] > first.statistics["attempts"]
    assert len(set(kept(path))) == len(kept(path))
    assert len(kept(path)) == first.statistics["kept"] + second.statistics["kept"]
    assert second.board_edges in kept(path)
    line = json.loads(path.read_text().splitlines()[-1])
    assert (line["seed"], line["settings"]["node_limit"]) == (7, 200_000)
    assert line["version"]
    assert load_board(json.dumps(line)).score == line["score"]


def test_bad_long_runs_are_refused(cli, tmp_path):
    checkpoint, quick = tmp_path / "run.ck", ("--node-limit", 1)
    assert cli("mosaic", "official", "--keep", 460).refused("-o FILE.jsonl")
    assert cli("improve", "cas-437", "--keep", 1, "-o", tmp_path / "a.json").refused(".jsonl")
    assert cli("chain", "official", "--keep", 481, "-o", tmp_path / "a.jsonl").refused("0 to 480")
    assert cli("mosaic", "official", "--checkpoint", checkpoint, *quick).code == 0
    before = checkpoint.read_bytes()
    for command, words in [
        ("mosaic official --clues all", "another problem"),
        ("mosaic official --order rows", "another order"),
        ("mosaic official --seed 1", "another seed"),
        ("chain official", "another method"),
    ]:
        assert cli(*command.split(), "--checkpoint", checkpoint, *quick).refused(words)
    assert checkpoint.read_bytes() == before
    assert not list(tmp_path.glob("a.*"))


def test_memory_caps_the_width_of_a_chain():
    widths = []
    limits = Limits(node_limit=10**6, memory_mb=1, on_progress=lambda p: widths.append(p.width))
    assert chain(BOARD, finish=False, limits=limits).statistics["attempts"] > 3
    assert 0 < max(filter(None, widths)) < 2**20 / 1000


def test_mosaic_goes_past_its_memory_in_waves(monkeypatch):
    widths, waves = [], at_call(monkeypatch, WaveBeam, "enter", 0, None)
    limits = Limits(node_limit=10**6, memory_mb=1, on_progress=lambda p: widths.append(p.width))
    assert mosaic(BOARD, finish=False, limits=limits).statistics["attempts"] <= 3
    assert max(filter(None, widths)) > 2**20 / 1000
    assert waves


def test_progress_and_the_histogram(cli):
    seen = []
    mosaic(BOARD, finish=False, limits=replace(LIMITS, on_progress=seen.append))
    text = "; ".join(describe_progress(seen[-1], 1))
    assert all(words in text for words in ("building a board", "% done", "best score ", "keeping "))
    out = cli("mosaic", "official", "--node-limit", 300_000, "--no-finish").out
    assert "Distinct boards by score:" in out


def test_attempts_on_a_cluster_do_not_depend_on_its_size():
    with start_cluster() as local:
        options = {"scheduler": local.scheduler_address, "finish": False}
        one = mosaic(BOARD, limits=Limits(node_limit=500_000), **options)
        local.scale(2)
        two = mosaic(BOARD, limits=Limits(node_limit=500_000), **options)
        solved = backtrack(generate(5, 5, seed=1), limits=Limits(time_limit=60), **options)
    assert one.board == two.board
    assert one.statistics["attempts"] > 2
    assert solved.score == solved.board.max_score


def test_a_lack_of_memory_leaves_the_boards_built_before_it():
    builder, built = search_engine.builder(START, (1, 1), "corner", 0, TUNING), []

    def run(attempt):
        if built:
            raise MemoryError
        builder.run(attempt)
        built.append(attempt.board.score)

    found = build(START, replace(builder, run=run, variants=1), LIMITS, finish=False)
    assert (found.score, "memory" in found.statistics["error"]) == (built[0], True)
