import json
import shutil

import pytest

import e2exact
from e2exact import Method, band, count, generate, mosaic, status
from e2exact.running.store import read_checkpoint, sealed
from support.shared import SAMPLES


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.ck"


def test_a_proof_is_watched_while_it_runs_and_afterwards(cli, path):
    seen = []
    options = {"rows": (7, 8), "method": Method(checkpoint=path)}
    result = band("cas-437", **options, on_progress=lambda _: seen.append(status(path)))
    assert (seen[0].running, seen[0].score, result.status) == (True, 437, "optimal")
    before = path.read_bytes()
    found = cli("status", path, "--json").json
    assert (found["running"], found["regions"]) == (False, [{"lower_bound": 12, "breaks": 12}])
    assert (found["score"], found["board_edges"]) == (439, result.board_edges)
    assert 0 <= found["seconds_since_gain"] <= found["seconds"]
    assert "at least 12 breaks" in cli("status", path, "-o", path.with_suffix(".url")).out
    assert e2exact.load_board(path.with_suffix(".url")).score == 439
    assert path.read_bytes() == before


def test_the_time_adds_up_over_the_runs(path):
    options = {"rows": (5, 9), "method": Method(checkpoint=path), "node_limit": 1}
    band("cas-437", **options)
    content = read_checkpoint(path)
    del content["sha256"]
    path.write_text(json.dumps(sealed({**content, "seconds": 1000})))
    band("cas-437", **options)
    assert status(path).seconds > 1000


def test_a_builder_and_a_count_agree_with_their_own_answers(tmp_path):
    built = mosaic("official", node_limit=300_000, finish=False, checkpoint=tmp_path / "build.ck")
    found = status(tmp_path / "build.ck")
    assert (found.board, found.to_json()["scores"]) == (built.board, built.statistics["scores"])
    counted = count(generate(4, 4, colours=3).puzzle, method=Method(checkpoint=tmp_path / "n.ck"))
    assert status(tmp_path / "n.ck").to_json()["at_least"] == counted.count


@pytest.mark.parametrize(
    "sample", sorted([*SAMPLES.glob("checkpoint-*"), *SAMPLES.glob("*.ck")]), ids=lambda p: p.name
)
def test_every_stored_checkpoint_has_a_status(cli, path, sample):
    shutil.copy(sample, path)
    done = cli("status", path)
    assert (done.code, done.out.startswith("Not running. ")) == (0, True)
    assert list(path.parent.iterdir()) == [path]


def test_anything_else_is_refused(cli, path):
    assert cli("status", path).refused("no file", "--checkpoint")
    assert cli("status", SAMPLES / "result-v1.json").refused("not a checkpoint", "was given as")
    path.write_text((SAMPLES / "checkpoint-band-v1.json").read_text().replace("4", "5", 1))
    assert cli("status", path).refused("damaged")
