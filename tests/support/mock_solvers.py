"""Shell scripts that stand in for outside solvers, and a way to see that they are gone."""

import time
from pathlib import Path

import psutil

SAYS_UNSAT = "echo s UNSATISFIABLE; exit 20"
BAD_MODEL = "echo s SATISFIABLE; echo v 0; exit 10"
CRASHES = "echo out of cheese >&2; kill -SEGV $$"
FLOODS = "exec yes c more"
# One child stays in the solver's process group, and one leaves both the group and its parent.
HANGS = """trap '' TERM
sleep 600 & first=$!
second=$(setsid sleep 600 >/dev/null 2>&1 & echo $!)
echo $$ $first $second > pids.new; mv pids.new pids; wait"""


def mock_solver(name, body):
    """Write the script, and return the command that starts it from the current folder."""
    path = Path(name)
    path.write_text(f"#!/bin/sh\nulimit -c 0\n{body}\n")
    path.chmod(0o755)
    return f"./{name}"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def survivors():
    """The processes of the solver that HANGS which are still there."""
    return [pid for pid in map(int, Path("pids").read_text().split()) if psutil.pid_exists(pid)]
