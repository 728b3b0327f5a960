import hashlib
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from e2exact import InputError, NamedData, fetch, load_board
from e2exact.instances import downloads
from e2exact.instances.data import bundled_boards
from support.shared import SAMPLES, SHARED, data_file, needs_data

LETTERS = load_board("cas-437").board_edges


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        """Answer with the next of the server's mishaps, or else with the file."""
        self.server.requests += 1
        mishap = self.server.mishaps.pop(0) if self.server.mishaps else None
        if mishap is None:
            super().do_GET()
        elif mishap != "hang up":
            self.send_error(mishap)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    handler = partial(Quiet, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("E2EXACT_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("E2EXACT_DATA", str(tmp_path / "cache"))

        def serve(data, content):
            path = tmp_path / "served" / data.repository / data.commit / data.path
            path.parent.mkdir(parents=True)
            path.write_bytes(content)

        server.requests, server.serve, server.mishaps = 0, serve, []
        yield server
        server.shutdown()


def named(name):
    return next(data for data in fetch() if data.name == name)


def test_a_board_is_found_in_its_file_which_is_downloaded_once(mirror):
    content = f'one = "{LETTERS[::-1]}"; other = "x={LETTERS}&y";'.encode()
    data = NamedData("b", "M", "o/r", "c", "a/b.js", sha256(content), sha256(LETTERS.encode()))
    mirror.serve(data, content)
    assert [load_board(data.content().text).score for _ in range(2)] == [437, 437]
    assert (mirror.requests, data.cached) == (1, True)
    data.file.write_bytes(b"damaged")
    assert LETTERS in data.content().text
    with pytest.raises(InputError, match="lacks the board"):
        NamedData("b", "M", "o/r", "c", "a/b.js", sha256(content), "0" * 64).content()


@pytest.fixture
def served(mirror, monkeypatch):
    """A puzzle with a name of its own, which the mirror has."""
    content = (SAMPLES / "inputs/set3.txt").read_bytes()
    data = NamedData("small", "Its Maker", "o/r", "c", "set3.txt", sha256(content))
    mirror.serve(data, content)
    monkeypatch.setitem(downloads.named_data(), data.name, data)
    return data


def test_a_name_is_downloaded_credited_and_then_cached(cli, mirror, served):
    for _ in range(2):
        outcome = cli("count", "small", "--json")
        assert (outcome.json["count"], "Its Maker" in outcome.err) == (4, True)
    assert mirror.requests == 1


@pytest.mark.skipif(os.name != "posix", reason="needs the modes of POSIX")
def test_others_can_read_a_download_as_far_as_the_umask_allows(served):
    before = os.umask(0o022)
    try:
        fetch("small")
    finally:
        os.umask(before)
    assert served.file.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("mishap", [503, 429, "hang up"])
def test_a_passing_error_is_tried_again(cli, mirror, served, mishap):
    mirror.mishaps = [mishap]
    assert (cli("fetch", "small").code, served.cached, mirror.requests) == (0, True, 2)


@pytest.mark.parametrize(("status", "requests"), [(403, 1), (503, 3)])
def test_a_lasting_error_is_named(cli, mirror, served, status, requests):
    mirror.mishaps = [status] * 9
    assert cli("fetch", "small").refused(f"the server answered {status}")
    assert mirror.requests == requests


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_network(cli, served, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert cli("fetch", "small").refused("cache folder", "E2EXACT_DATA")
    (tmp_path / "cache").unlink()
    served.file.mkdir(parents=True)
    assert cli("fetch", "small").refused("cannot write", "E2EXACT_DATA")


def test_a_download_with_the_wrong_hash_is_not_kept(cli, mirror, tmp_path):
    mirror.serve(named("mcgavin-469"), LETTERS.encode())
    assert cli("band", "mcgavin-469", "--top", 4).refused("wrong hash")
    assert cli("fetch", "clue1").refused("cannot download", "404")
    assert not list((tmp_path / "cache").iterdir())


def test_without_a_network_one_line_gives_the_address_and_the_folder(cli):
    data = named("mcgavin-469")
    assert data.url.endswith(f"/jfbucas/eternityII-viewer/{data.commit}/init.js")
    assert cli("band", "mcgavin-469", "--top", 4).refused(
        data.url, str(data.file.parent), "refused"
    )


def test_the_list_downloads_nothing_and_credits_the_makers(cli, mirror):
    assert "Peter McGavin" in cli("fetch").out
    assert not any(data["cached"] for data in cli("fetch", "--json").json["data"])
    assert cli("fetch", "mcgavin-999").refused("lists the names")
    assert mirror.requests == 0


def test_a_users_file_comes_before_a_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mcgavin-469").write_text(LETTERS)
    assert cli("score", "mcgavin-469", "--json").json["score"] == 437


@pytest.mark.parametrize("name", bundled_boards())
def test_a_bundled_board_scores_as_its_name_says(name):
    board = load_board(name)
    assert (board.puzzle.official, str(board.score)) == (True, name.rpartition("-")[2])


@needs_data
def test_a_known_name_gives_its_puzzle_and_says_whose_it_is(cli, mirror):
    mirror.serve(named("owen-set1-5x5"), Path(data_file("owen-set1-5x5")).read_bytes())
    outcome = cli("count", "owen-set1-5x5", "--json")
    assert (outcome.json["count"], "Brendan Owen" in outcome.err) == (16, True)


@needs_data
def test_the_hashes_are_those_of_the_published_data():
    for data in fetch():
        name = "athome-466" if data.name == "jef-466" else data.name
        path = Path(next((SHARED / "more-data").glob(f"{name}.*"), None) or data_file(name))
        if data.letters_sha256:
            assert sha256(load_board(path).board_edges.encode()) == data.letters_sha256
        else:
            assert sha256(path.read_bytes()) == data.sha256


@needs_data
@pytest.mark.parametrize(
    ("name", "side"), [("jef-466", 16), *((f"meta-{n}x{n}", n) for n in (10, 12, 14, 16))]
)
def test_the_record_and_the_contest_puzzles_read_by_name(mirror, name, side):
    (path,) = (SHARED / "more-data").glob(name.replace("jef", "athome") + ".*")
    mirror.serve(named(name), path.read_bytes())
    board = load_board(name)
    assert (board.puzzle.width, board.puzzle.provenance.doubt) == (side, "")
    assert board.score == (466 if name == "jef-466" else 0)
