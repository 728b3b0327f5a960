import gc
import json
import signal
import socket
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from e2exact.cli.app import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    """With -n, a file stays on one worker, which alone sets it up and compiles its kernels."""
    if config.getoption("dist", None) == "load":
        config.option.dist = "loadfile"


def pytest_collection_finish():
    """As the command does: scanning the libraries' many objects for cycles is slow."""
    gc.freeze()
    gc.set_threshold(100_000)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, *words):
        """Whether this is exit code 2, with one line of error that holds all the words."""
        lines = self.err.splitlines()
        return self.code == 2 and len(lines) == 1 and all(word in lines[0] for word in words)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""

    def invoke(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return invoke


@pytest.fixture(autouse=True, scope="session")
def no_network(tmp_path_factory):
    """A download goes to a port of our own, on which nothing listens."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        patch.setenv("E2EXACT_MIRROR", f"http://127.0.0.1:{ours.getsockname()[1]}")
        patch.setenv("E2EXACT_DATA", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(autouse=True, scope="session")
def signals_are_heard():
    """A shell that runs the tests in the background, or under nohup, has these ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
