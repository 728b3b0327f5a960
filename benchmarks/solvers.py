"""CaDiCaL against CryptoMiniSat, on the lower grades of the endgame suite in three encodings.

uv run --no-sync python benchmarks/solvers.py

This prints the table of docs/bench.md, and draws its plot.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ROOT, met

SUITE = "suite --grades 1-4 --count 2 --encoding direct --encoding seam --encoding heule -o lower"
BENCH = "bench lower --solver cadical --solver cryptominisat5 --time-limit 5 --cpu-time -o results"


def e2exact(command, folder):
    """Return the command's exit code."""
    print(f"$ e2exact {command}", flush=True)
    arguments = [sys.executable, "-m", "e2exact", *shlex.split(command)]
    return subprocess.run(arguments, cwd=folder).returncode


def main():
    with tempfile.TemporaryDirectory() as folder:
        if code := e2exact(SUITE, folder):
            sys.exit(code)
        code = e2exact(BENCH, folder)
        print(f"Every run finished, and no answer is wrong: {met(code == 0)}")
        if code == 0:
            shutil.copy(Path(folder, "results", "cactus.svg"), ROOT / "docs" / "cactus.svg")


if __name__ == "__main__":
    main()
