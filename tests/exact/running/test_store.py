"""No board and no line is lost to another run, a missing newline, a full disk or damage."""

import json
import os
import random
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from e2exact import InputError, Method, generate, load_boards, mosaic, rank, save_board
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.files import atomic_writer
from e2exact.running.checkpoint import contents_of
from e2exact.running.json_lines import JsonLines
from e2exact.running.store import MAX_DOCUMENT_BYTES, appending_to
from support.problems import random_board
from support.shared import SAMPLES

KEEP = "mosaic", "board.json", "--keep", 0, "--no-finish", "--node-limit", 10**5, "-o", "kept.jsonl"
BOARD = random_board(random.Random(1), 9, 9, 8, noise=0.5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_board(BOARD, "board.json")


@pytest.mark.parametrize(
    "command",
    [KEEP, ("band", "board.json", "board.json", "--top", 1, "-o", "kept.jsonl")],
)
def test_a_file_that_a_run_appends_to_is_kept_from_other_commands(cli, command):
    Path("kept.jsonl").write_text("{}\n")
    with appending_to("kept.jsonl"):
        assert cli(*command).refused("another run")
    assert Path("kept.jsonl").read_text() == "{}\n"
    assert cli(*command).code == 0
    assert sorted(path.name for path in Path().iterdir()) == ["board.json", "kept.jsonl"]


def test_a_builder_holds_its_file_of_kept_boards_while_it_runs():
    options = {"keep": 0, "keep_in": "kept.jsonl", "node_limit": 10**6, "finish": False}
    refusals = []

    def start_a_rival(_progress):
        with pytest.raises(InputError, match="another run") as refusal:
            mosaic(BOARD, **options)
        refusals.append(refusal)

    built = mosaic(BOARD, **options, on_progress=start_a_rival)
    assert refusals
    assert len(load_boards("kept.jsonl")) == built.statistics["kept"]


@pytest.mark.parametrize("last_line", ['{"mine": 1}', "a remark of my own", '{"mine": 1} # good'])
def test_a_last_line_without_its_newline_stays(cli, last_line):
    Path("kept.jsonl").write_text(last_line)
    kept = cli(*KEEP, "--json").json["statistics"]["kept"]
    first, *boards = Path("kept.jsonl").read_text().splitlines()
    assert (first, len(list(map(json.loads, boards)))) == (last_line, kept)


def test_lines_that_someone_else_adds_or_moves_meanwhile_are_not_spoilt():
    lines = JsonLines("a.jsonl")
    lines.append({"n": 0})
    Path("a.jsonl").rename("moved.jsonl")
    Path("a.jsonl").write_text("a longer line by hand\n")
    lines.append({"n": 1})
    assert Path("a.jsonl").read_text() == 'a longer line by hand\n{"n": 1}\n'


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_boards_that_a_full_disk_refuses_are_rescued_and_the_run_is_no_success(cli):
    Path("kept.jsonl").symlink_to("/dev/full")
    done = cli(*KEEP, "--json")
    lost, rescue = re.search(r"(\d+) boards? could not be kept.* is in (.*)\)", done.err).groups()
    assert (done.code, done.json["statistics"]["kept"]) == (2, 0)
    assert len(load_boards(rescue)) == int(lost)
    Path(rescue).unlink()


@pytest.mark.parametrize("region", [("--top", 1), ("--top", 99)])
def test_a_second_command_leaves_the_draft_of_a_running_one(cli, region):
    with atomic_writer("all.txt") as stream:
        stream.write(b"the running listing")
        cli("band", "board.json", *region, "--best", 2, "-o", "all.txt")
    assert Path("all.txt").read_text() == "the running listing"


@pytest.mark.parametrize("command", ["band", "count", "rank", "mosaic", "backtrack"])
def test_a_checkpoint_of_any_size_or_a_device_is_refused_unread(cli, command):
    with Path("huge.ck").open("wb") as stream:
        stream.truncate(10 * MAX_DOCUMENT_BYTES)  # The file is sparse, and takes no room.
    region = ("--top", 1) if command == "band" else ()
    assert cli(command, "board.json", *region, "--checkpoint", "huge.ck").refused("256 MB")
    os.mkfifo("pipe.ck")
    assert cli(command, "board.json", *region, "--checkpoint", "pipe.ck").refused("no plain file")


def test_any_damaged_byte_in_a_checkpoint_of_rank_is_refused():
    whole, board = (SAMPLES / "rank-v1.ck").read_bytes(), generate(3, 3)
    newlines = [at for at, byte in enumerate(whole) if byte == ord("\n")]
    last_line = newlines[-2] + 1
    for at in [*newlines, *random.Random(0).sample(range(len(whole)), 60), last_line]:
        Path("rank.ck").write_bytes(whole[:at] + b"#" + whole[at + 1 :])
        with pytest.raises(InputError, match="checkpoint"):
            rank(board, top=1, method=Method(checkpoint="rank.ck"), time_limit=0)


def test_a_checkpoint_says_what_it_holds():
    contents = contents_of(shutil.copy(SAMPLES / "checkpoint-count-v1.json", "run.ck"))
    assert (contents.question, contents.states[0]["sweep"]["counting"]) == ("count", True)
    assert contents_of("board.json") is contents_of("absent") is None


def test_a_resumed_builder_counts_no_board_twice(monkeypatch):
    options = {"keep": 0, "keep_in": "kept.jsonl", "checkpoint": "run.ck", "node_limit": 10**6}
    report = Clock.report

    def interrupt_after_some_boards(clock, progress):
        if len(Path("kept.jsonl").read_text().splitlines()) > 9:
            clock.interrupt()
        report(clock, progress)

    Path("kept.jsonl").touch()
    with monkeypatch.context() as patch:
        patch.setattr(Clock, "report", interrupt_after_some_boards)
        assert mosaic(BOARD, **options).interrupted
    for _ in range(2):
        histogram = mosaic(BOARD, **options).statistics["scores"]
        assert sum(histogram.values()) == len(Path("kept.jsonl").read_text().splitlines())


def test_an_answer_does_not_replace_a_file_that_a_later_run_appends_to(cli, monkeypatch):
    with ExitStack() as later_run:

        def begin_to_append(*_):
            later_run.close()
            later_run.enter_context(appending_to("kept.jsonl"))
            Path("kept.jsonl").write_text("{}\n")

        monkeypatch.setattr(Clock, "report", begin_to_append)
        done = cli("band", "board.json", "--top", 2, "-o", "kept.jsonl")
    assert (done.code, Path("kept.jsonl").read_text()) == (2, "{}\n")
    Path(re.search(r"another run.* is in (.*)\)", done.err)[1]).unlink()


def test_a_stored_checkpoint_with_its_counted_boards_resumes():
    shutil.copy(SAMPLES / "checkpoint-build-v1-with-times.json", "run.ck")
    stored = contents_of("run.ck")
    puzzle, (state,) = stored.problems[0].puzzle, stored.states
    built = mosaic(puzzle, checkpoint="run.ck", node_limit=10**5, finish=False)
    assert built.score >= 38
    assert state["counted"] in contents_of("run.ck").states[0]["counted"]
