"""Batches and reports cost what their parts cost, and all that is written can be read."""

import io
import json
import shutil
import sys

import pytest

from e2exact import (
    Method,
    RigidityReport,
    generate,
    iter_boards,
    load_board,
    rigidity,
    verify,
    viewer_link,
)
from e2exact.board.runtime.errors import InputError
from e2exact.instances.parsing.content import MAX_FILE_MB, open_content
from e2exact.instances.parsing.long_files import LongFile
from e2exact.running.json_lines import JsonLines
from support.shared import SAMPLES

BATCH = "band", "boards.txt", "--top", 2, "--json", "-o", "all.jsonl"


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    links = (viewer_link(generate(5, 5, seed=seed, damage=2)) for seed in range(4))
    (tmp_path / "boards.txt").write_text("\n".join(links))
    return tmp_path / "all.jsonl"


def test_a_rerun_skips_the_boards_that_are_done_and_mends_a_torn_line(cli, saved):
    cli(*BATCH, "--checkpoint", "run.ck")
    whole = saved.read_text().splitlines(keepends=True)
    saved.write_text("".join(whole[:2]) + whole[2][:100])
    found = verify(saved)
    assert (found.valid, "cut off" in str(found)) == (True, True)
    outcome = cli(*BATCH, "--checkpoint", "run.ck")
    lines = saved.read_text().splitlines(keepends=True)
    assert (outcome.code, outcome.out) == (0, "".join(lines))
    # The same to the last digit of their seconds.
    assert lines[:2] == whole[:2]
    assert [json.loads(line)["source"] for line in lines] == [
        f"boards.txt:{n}" for n in (1, 2, 3, 4)
    ]


def test_a_rerun_keeps_no_line_that_is_undecided_or_of_another_question(cli, saved):
    assert cli(*BATCH, "--checkpoint", "run.ck", "--time-limit", 0).code == 3
    assert cli(*BATCH, "--checkpoint", "run.ck").out == saved.read_text()
    assert {json.loads(line)["status"] for line in saved.read_text().splitlines()} == {"optimal"}
    other = cli(*BATCH, "--checkpoint", "other.ck", "--max-breaks", 9)
    assert other.out == saved.read_text()
    assert [json.loads(line)["max_breaks"] for line in other.out.splitlines()] == [9] * 4


def test_lines_are_appended_and_a_failed_one_waits(tmp_path):
    folder = tmp_path / "here"
    folder.mkdir()
    lines = JsonLines(folder / "a.jsonl")
    lines.append({"n": 0})
    inode = lines.path.stat().st_ino
    folder.rename(tmp_path / "away")
    lines.append({"n": 1})
    with pytest.raises(InputError, match="cannot write"):
        lines.finish()
    (tmp_path / "away").rename(folder)
    place = lines.append({"n": 2})
    assert [document["n"] for _, document in lines.documents()] == [0, 1, 2]
    assert (lines.line_at(place), lines.path.stat().st_ino) == (b'{"n": 2}\n', inode)


@pytest.mark.parametrize("piped", [False, True])
def test_a_batch_past_the_limit_of_a_file_is_read(cli, saved, monkeypatch, piped):
    cli(*BATCH)
    padding = {"statistics": {"remark": "x" * (MAX_FILE_MB << 18)}}
    lines = [{**json.loads(line), **padding} for line in saved.read_text().splitlines()]
    saved.write_text("".join(json.dumps(line) + "\n" for line in lines))

    def source():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(saved.read_bytes())))
        return "-" if piped else "all.jsonl"

    assert cli("verify", source()).code == 0
    assert load_board(f"{source()}#3").score == lines[2]["score"]


def test_the_verdict_on_a_long_batch_is_short_and_covers_its_last_entry(cli, saved):
    line = cli("band", viewer_link(generate(3, 3)), "--top", 1, "--json").json
    saved.write_text(f"{json.dumps(line)}\n" * 120)
    found = verify(saved)
    assert (found.valid, len(found.checked), "all the 120" in str(found)) == (True, 301, True)
    saved.write_text(saved.read_text() + json.dumps({**line, "score": 1}))
    assert verify(saved).fault.startswith("entry 121")


def large_board():
    """Some forty far components, of which some can be mended by turning one piece."""
    board = generate(44, 44, colours=20, frame_colours=5, seed=1, damage=25)
    cells = range(93, 1800, 357)
    return board.with_placements(cells, [board.placements[cell] ^ 1 for cell in cells])


def test_a_large_report_states_its_board_once_and_opens_whole(cli, tmp_path):
    report = rigidity(large_board(), 0, per_component=True, method=Method(checkpoint="run.ck"))
    report.save("r.json")
    document = json.loads((tmp_path / "r.json").read_text())
    assert (document["format_version"], report.verdict) == (2, "improvable")
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 200_000
    assert RigidityReport.from_json(document) == report
    assert cli("score", "r.json", "--json").json["score"] == report.board.score
    (tmp_path / "v1.json").write_text(json.dumps({**report.in_version(1), "more": "x" * 2**22}))
    assert load_board("v1.json").score == report.board.score


def test_the_stored_report_and_checkpoint_of_version_2(cli):
    document = json.loads((SAMPLES / "rigidity-v2.json").read_text())
    assert RigidityReport.from_json(document).in_version(2).items() >= document.items()
    assert verify(document).valid
    for change in ({"breaks": 0}, {"score": 1}, {"cells": [0]}, {"status": "infeasible"}):
        regions = [{**document["regions"][0], **change}, *document["regions"][1:]]
        assert verify({**document, "regions": regions}).valid is False
    shutil.copy(SAMPLES / "checkpoint-rigidity-v2.json", "run.ck")
    flags = "--radius", 0, "--per-component", "--checkpoint", "run.ck", "--time-limit", 0, "--json"
    again = cli("rigidity", viewer_link(RigidityReport.from_json(document).board_before), *flags)
    assert again.json["verdict"] == document["verdict"]


def test_many_links_are_read_a_line_at_a_time_with_the_same_labels(tmp_path):
    boards, path = [generate(3, 3, seed=seed) for seed in range(2)], tmp_path / "links.txt"
    lines = "".join(f"{viewer_link(board)}\n" for board in boards) * 1001
    seen = []
    for text in (lines, lines + "a remark\n"):
        path.write_text(text)
        seen.append((isinstance(open_content(path), LongFile), list(iter_boards(f"{path}#2000"))))
    assert [streamed for streamed, _ in seen] == [True, False]
    assert seen[0][1] == seen[1][1]
