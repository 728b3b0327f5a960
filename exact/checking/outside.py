"""Runs a checker that is a program of its own, such that it never outlives the run."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import Progress
from e2exact.solvers.child import parent_death_call

_POLL_SECONDS = 0.05


class Ended(NamedTuple):
    """A program's exit code, and the lines of its standard output and of its standard error."""

    code: int
    output: list[str]
    errors: list[str]


def run_outside(
    command: list[str], clock: Clock, describe: Callable[[str], Progress]
) -> Ended | None:
    """Run the command to its end. If the clock runs out first, kill it and return None.

    `describe` makes a report of progress from the last line that the program wrote to standard
    error. An `OSError` means that the program could not be started.
    """
    # The output goes to files, since a pipe that nobody empties would block the program.
    with tempfile.TemporaryDirectory() as folder:
        output, errors = Path(folder, "output"), Path(folder, "errors")
        with output.open("wb") as out, errors.open("wb") as err, errors.open("rb") as follower:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                process_group=0 if os.name == "posix" else None,
                preexec_fn=parent_death_call(),
            )
            try:
                last_line = ""
                while not _has_ended(process):
                    if clock.expired:
                        return None
                    if news := _lines(follower.read()):
                        last_line = news[-1]
                    clock.report(describe(last_line))
            finally:
                _kill(process)
        return Ended(process.returncode, _lines(output.read_bytes()), _lines(errors.read_bytes()))


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_POLL_SECONDS)
    return process.returncode is not None


def _lines(data: bytes) -> list[str]:
    lines = (line.strip() for line in data.decode(errors="replace").splitlines())
    return [line for line in lines if line]


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Kill the program's whole group, since what we started may be a script around it."""
    if os.name == "posix":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
