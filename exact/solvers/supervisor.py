"""A script that runs one outside solver within its limits, and leaves no process of it behind.

This is a process of its own because e2exact may be killed outright, and can then clear up nothing.
The supervisor notices that its standard input has closed, and kills the solver with all that the
solver started. It also keeps the solver's time, which a busy interpreter would do badly.

Its one argument is a `Task` as JSON, and it prints a `Usage` as JSON. It imports nothing of
e2exact, so that it starts quickly.
"""

import ctypes
import json
import math
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import psutil

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PIPE_BYTES = 1 << 20
_ERROR_BYTES_KEPT = 2000
# Listing the processes takes some milliseconds, so it is done less often as a run grows long.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 0.25


class Task(NamedTuple):
    """The solver's standard output goes to the file `output`.

    A solver that is asked to stop gets SIGTERM, and then `grace_seconds` to print what it has.
    """

    arguments: list[str]
    output: str
    most_bytes: int
    most_lines: int
    seconds: float = math.inf
    cpu_seconds: float = math.inf
    memory_mb: float = math.inf
    grace_seconds: float = 0.0


class Usage(NamedTuple):
    """How a run went. A negative `code` is a signal, and `errors` is the end of standard error.

    `ending` is "exit" if the solver ended by itself, and otherwise "timeout", "memout", "flood",
    "stopped", or "failure" if the solver could not be started or its output not be stored.
    """

    ending: str
    code: int = 0
    errors: str = ""
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    memory_mb: float = 0.0


class _Output:
    """Empties the solver's two pipes, and counts what comes through them."""

    def __init__(self, solver: subprocess.Popen[bytes], file: BinaryIO, task: Task) -> None:
        assert solver.stdout is not None
        assert solver.stderr is not None
        self._standard_output = solver.stdout.fileno()
        self._file, self._task = file, task
        self._bytes = self._lines = 0
        self.pipes = [solver.stdout.fileno(), solver.stderr.fileno()]
        self.errors = b""

    @property
    def flooded(self) -> bool:
        return self._bytes > self._task.most_bytes or self._lines > self._task.most_lines

    def read(self, pipe: int) -> None:
        data = os.read(pipe, _PIPE_BYTES)
        self._bytes += len(data)
        self._lines += data.count(b"\n")
        if not data:
            self.pipes.remove(pipe)
        elif pipe == self._standard_output:
            self._file.write(data)
        else:
            self.errors = (self.errors + data)[-_ERROR_BYTES_KEPT:]

    def read_the_rest(self) -> None:
        while not self.flooded and (ready := select.select(self.pipes, [], [], 0)[0]):
            self.read(ready[0])


class _Supervision:
    def __init__(self, task: Task, file: BinaryIO) -> None:
        self._task = task
        self._signals = _pipe_of_signals()
        self._cpu_seconds = self._memory_mb = 0.0
        # Whatever the solver orphans becomes our child, even if it has left the solver's group.
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
        self._started = time.monotonic()
        self._solver = subprocess.Popen(
            task.arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
            preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )
        self._output = _Output(self._solver, file, task)

    def run(self) -> Usage:
        try:
            stopped = self._watch()
            seconds = self._elapsed()
            if stopped and self._task.grace_seconds:
                self._ask_for_last_words()
        finally:
            self._kill_all()
        self._output.read_the_rest()
        self._add_the_final_usage()
        return Usage(
            "stopped" if stopped else self._limit_passed(seconds) or "exit",
            self._solver.returncode,
            self._output.errors.decode(errors="replace"),
            seconds,
            self._cpu_seconds,
            self._memory_mb,
        )

    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _watch(self) -> bool:
        """Wait until the solver ends or passes a limit. Return True if asked to stop first."""
        sample_due = _SHORTEST_PAUSE
        while self._solver.poll() is None and not self._limit_passed(now := self._elapsed()):
            if now >= sample_due:
                self._sample()
                sample_due = now + min(max(now / 4, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            elif self._wait(min(sample_due, self._task.seconds) - now, [sys.stdin.fileno()]):
                return True
        return False

    def _ask_for_last_words(self) -> None:
        self._signal_the_group(signal.SIGTERM)
        deadline = self._elapsed() + self._task.grace_seconds
        while self._solver.poll() is None and not self._output.flooded:
            if (left := deadline - self._elapsed()) <= 0:
                return
            self._wait(left, [])

    def _wait(self, seconds: float, lifelines: list[int]) -> bool:
        """Wait for output or a signal. Return whether a signal or a lifeline asks us to stop."""
        ready, _, _ = select.select(
            [self._signals, *lifelines, *self._output.pipes], [], [], seconds
        )
        asked_to_stop = False
        for pipe in ready:
            if pipe in lifelines:
                asked_to_stop = True
            elif pipe == self._signals:
                asked_to_stop |= bool(set(os.read(pipe, _PIPE_BYTES)) - {signal.SIGCHLD})
            else:
                self._output.read(pipe)
        return asked_to_stop

    def _limit_passed(self, seconds: float) -> str | None:
        if self._output.flooded:
            return "flood"
        if self._memory_mb > self._task.memory_mb:
            return "memout"
        if seconds >= self._task.seconds or self._cpu_seconds >= self._task.cpu_seconds:
            return "timeout"
        return None

    def _sample(self) -> None:
        """Add up the solver's processes.

        A limit on the address space would be simpler. But Java reserves far more than it uses, and
        a solver that is refused memory looks like any other crash.
        """
        cpu_seconds = resident = 0.0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                times = process.cpu_times()
                cpu_seconds += times.user + times.system
                cpu_seconds += times.children_user + times.children_system
                resident += process.memory_info().rss
        self._cpu_seconds = max(self._cpu_seconds, cpu_seconds)
        self._memory_mb = max(self._memory_mb, resident / 2**20)

    def _add_the_final_usage(self) -> None:
        """The system's own account also covers what happened between the samples."""
        import resource  # Windows lacks it, and e2exact imports this file on every system.

        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        self._cpu_seconds = max(self._cpu_seconds, usage.ru_utime + usage.ru_stime)
        units_in_a_mb = 2**20 if sys.platform == "darwin" else 2**10
        self._memory_mb = max(self._memory_mb, usage.ru_maxrss / units_in_a_mb)

    def _signal_the_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._solver.pid, number)

    def _kill_all(self) -> None:
        self._signal_the_group(signal.SIGKILL)
        self._solver.kill()
        self._solver.wait()
        # Each process that dies leaves its children to us. The error says that none is left.
        with suppress(ChildProcessError):
            while True:
                if os.waitpid(-1, os.WNOHANG)[0] == 0:
                    for process in psutil.Process().children(recursive=True):
                        with suppress(psutil.Error):
                            process.kill()
                    os.wait()


def _pipe_of_signals() -> int:
    """Return a pipe that gets a byte when a child ends, or when a signal asks us to stop."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    return reading


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value))


def main() -> None:
    task = Task(*json.loads(sys.argv[1]))
    try:
        with open(task.output, "wb") as file:  # noqa: PTH123 (pathlib is slow to import)
            usage = _Supervision(task, file).run()
    except OSError as error:
        usage = Usage("failure", errors=error.strerror or str(error))
    # If e2exact was killed, nobody is listening.
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(usage).encode())


if __name__ == "__main__":
    main()
