"""Shortens the first search after an install, by compiling on two cores.

Numba compiles one kernel at a time in a process. A search needs the depth-first kernel, and then
the kernels of the suffix tables. While this process compiles the first, a helper process compiles
the others into the cache. Nothing waits for the helper: if it is late or fails, they are simply
compiled here.
"""

import atexit
import functools
import subprocess
import sys
from contextlib import suppress

from e2exact.board.problem import warm_up_problem
from e2exact.board.runtime.kernel_cache import can_keep_kernels, has_kernels_of
from e2exact.mitm import suffix
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.cycle import Routes
from e2exact.mitm.route import Pruning
from e2exact.mitm.spread import Plan


@functools.cache
def compile_tables_aside() -> None:
    """Start the helper, once, unless the cache already has those kernels, or cannot take them."""
    with suppress(OSError):
        if sys.executable and not has_kernels_of(suffix.__name__) and can_keep_kernels():
            quiet = subprocess.DEVNULL
            # The flag keeps the user's current folder off the helper's import path.
            command = [sys.executable, "-P", "-m", __name__]
            helper = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
            atexit.register(helper.wait)
            atexit.register(helper.kill)


if __name__ == "__main__":
    pruning = Pruning(suffix_keys=1, cyclic=True)
    Routes(Candidates(warm_up_problem()), Plan((0, 1), (1, 0)), 0, pruning, None).with_tables(0)
