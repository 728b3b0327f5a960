import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from e2exact import InputError, NamedData, fetch, load_board
from e2exact.instances.data import bundled_boards
from support.shared import data_file, needs_data

LETTERS = load_board("cas-437").board_edges


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests += 1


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

        server.requests, server.serve = 0, serve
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


def test_a_download_with_the_wrong_hash_is_not_kept(cli, mirror, tmp_path):
    mirror.serve(named("mcgavin-469"), LETTERS.encode())
    assert cli("band", "mcgavin-469", "--top", 4).refused("wrong hash")
    assert cli("fetch", "clue1").refused("cannot download", "not found")
    assert not list((tmp_path / "cache").iterdir())


def test_without_a_network_one_line_gives_the_address_and_the_folder(cli):
    data = named("mcgavin-469")
    assert data.url.endswith(f"/jfbucas/eternityII-viewer/{data.commit}/init.js")
    assert cli("band", "mcgavin-469", "--top", 4).refused(data.url, str(data.file.parent))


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
        path = Path(data_file(data.name))
        if data.letters_sha256:
            assert sha256(load_board(path).board_edges.encode()) == data.letters_sha256
        else:
            assert sha256(path.read_bytes()) == data.sha256
