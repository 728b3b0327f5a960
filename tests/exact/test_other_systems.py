"""What differs off Linux, played out here with the system's help taken away; and start-up."""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from e2exact.solvers import pipes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and signals")

# The child either holds the GIL for ever, as CaDiCaL does, or sleeps without it.
PARENT = """
import os, sys, time
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.signals import SIGNALS
from e2exact.solvers import child
child.HAS_PARENT_DEATH_SIGNAL = False

def work(send):
    send(os.getpid())
    sum(range(10**15)) if sys.argv[1] == "holds the GIL" else time.sleep(600)

with SIGNALS.caught():
    child.listen(work, (), Clock(), lambda pid: pid and print(pid, flush=True))
"""


@pytest.mark.parametrize("solver", ["holds the GIL", "releases the GIL"])
def test_an_orphaned_solver_ends_by_itself_or_on_sigterm(solver):
    with subprocess.Popen([sys.executable, "-c", PARENT, solver], stdout=subprocess.PIPE) as parent:
        orphan = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()
    try:
        if solver == "holds the GIL":
            signal.pidfd_send_signal(orphan, signal.SIGTERM)
        has_ended, _, _ = select.select([orphan], [], [], 60)
        assert has_ended
    finally:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(orphan, signal.SIGKILL)
        os.close(orphan)


def test_on_windows_a_pipes_handle_becomes_a_file_descriptor(monkeypatch):
    descriptors = dict(zip((1004, 1008), os.pipe(), strict=True))
    msvcrt = SimpleNamespace(open_osfhandle=lambda handle, flags: descriptors[handle])
    monkeypatch.setitem(sys.modules, "msvcrt", msvcrt)
    monkeypatch.setattr(pipes, "sys", SimpleNamespace(platform="win32"))
    with pipes.open_end(SimpleNamespace(fileno=lambda: 1008), "wb") as stream:
        stream.write(b"proof")
    with pipes.open_end(SimpleNamespace(fileno=lambda: 1004), "rb") as stream:
        assert stream.read(5) == b"proof"
    for descriptor in descriptors.values():
        os.close(descriptor)


INTERRUPT_AN_IMPORT = """
import os, signal, sys
from e2exact.__main__ import main

class Interrupter:
    def find_spec(self, name, *_):
        if name == module:
            os.kill(os.getpid(), signal.SIGINT)

module, sys.argv[1:] = sys.argv[1], ["score", "cas-437"]
sys.meta_path.insert(0, Interrupter())
main()
"""


@pytest.mark.parametrize("module", ["typer", "numpy", "numpy.exceptions", "numba"])
def test_ctrl_c_during_start_up_prints_no_traceback(module):
    done = subprocess.run([sys.executable, "-c", INTERRUPT_AN_IMPORT, module], capture_output=True)
    assert (done.returncode in (130, -signal.SIGINT), done.stderr) == (True, b"")
