"""How long the README's first command takes with no kernels cached, and then again.

    python benchmarks/start_up.py [OTHER_PYTHON]

OTHER_PYTHON is the interpreter of an install of another commit, whose first run is timed too. The
last table needs git and uv, and times the committed tree. Nothing touches the usual cache.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT, header, met, row

COMMAND = ["band", "cas-437", "--rows", "7-8"]
REPEATS = 3
LATER_RUN_SECONDS = 3


def cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command, cache, folder):
    """Run a command in `folder` with this cache of kernels. Returns wall and CPU seconds."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    # Every install keeps its bytecode in the same way, so that only the kernels are missing.
    environment["PYTHONPYCACHEPREFIX"] = str(cache.parent / "bytecode")
    for name in ("PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV"):
        environment.pop(name, None)
    started, cpu_before = time.perf_counter(), cpu_seconds_of_children()
    subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started, cpu_seconds_of_children() - cpu_before


def installed(pythons, scratch):
    """Time each install's first and second run, and keep the best of a few repeats."""
    firsts, seconds = ({name: [] for name in pythons} for _ in range(2))
    for repeat in range(REPEATS):
        for name, python in pythons.items():
            command, cache = [python, "-m", "e2exact", *COMMAND], scratch / f"{name}-{repeat}"
            firsts[name].append(timed(command, cache, scratch))
            seconds[name].append(timed(command, cache, scratch))
    header("Install", "First run, seconds", "Its CPU seconds", "Second run", "Its CPU seconds")
    for name in pythons:
        row(name, *min(firsts[name]), *min(seconds[name]))
    if "other" in pythons:
        share = min(firsts["this"])[0] / min(firsts["other"])[0]
        print(f"\nThe first run takes {share:.0%} as long. At most half: {met(share <= 0.5)}")


def fresh_clone(scratch):
    """Time `uv run` twice in a new clone. The first run also installs the packages."""
    clone = scratch / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    command, cache = ["uv", "run", "e2exact", *COMMAND], scratch / "cloned"
    first, second = (timed(command, cache, clone) for _ in range(2))
    header("In a fresh clone", "Seconds", "CPU seconds", f"Under {LATER_RUN_SECONDS} s")
    row("The first uv run", *first, "")
    row("The second", *second, met(second[0] < LATER_RUN_SECONDS))


if __name__ == "__main__":
    pythons = {"this": sys.executable}
    if sys.argv[1:]:
        pythons["other"] = str(Path(sys.argv[1]).absolute())
    with tempfile.TemporaryDirectory() as folder:
        installed(pythons, Path(folder))
        if shutil.which("git") and shutil.which("uv"):
            fresh_clone(Path(folder))
