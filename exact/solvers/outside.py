"""A SAT or MaxSAT solver that is a program of the user's: its command line, and its reply.

The command is split into words here, and no shell ever sees it. `supervisor.py` runs it.
"""

import json
import math
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import printable
from e2exact.encodings.files.solver_output import SatAnswer, read_sat_answer
from e2exact.solvers import supervisor
from e2exact.solvers.supervisor import Task, Usage

FORMULA_MARK = "{}"
# A solver floods if it prints more than this, beyond the room that a model needs.
MOST_BYTES = 64 << 20
MOST_LINES = 1_000_000

_BYTES_FOR_A_LITERAL = 16
# By convention these mean unknown, satisfiable, unsatisfiable and optimal.
_ORDINARY_EXIT_CODES = (0, 10, 20, 30)
_SATISFIABLE = 10
_POLL_SECONDS = 0.05
_LONGEST_QUOTE = 200
_SCRIPT_SUFFIXES = (".py", ".sh", ".jar", ".jl", ".js", ".pl", ".rb")


class Allowance(NamedTuple):
    """The limits of one run. They mean what they do in the supervisor's `Task`."""

    seconds: float = math.inf
    cpu_seconds: float = math.inf
    memory_mb: float = math.inf
    grace_seconds: float = 0.0


class Reply(NamedTuple):
    """What a solver printed, none of which is checked yet. `garbled` says why it is unreadable."""

    usage: Usage
    answer: SatAnswer
    garbled: str | None = None

    @property
    def contradicts_itself(self) -> bool:
        """Whether it says unsatisfiable, and yet has a model or the exit code for one."""
        # A stray number in a log, such as a script's count of seconds, is no model.
        has_a_model = any(model.literals and model.closed for model in self.answer.assignments)
        says_sat = has_a_model or self.usage.code == _SATISFIABLE
        return self.answer.claim == "unsatisfiable" and says_sat

    @property
    def crash(self) -> str | None:
        """Say how the solver failed, if it ended by itself and in no ordinary way."""
        code = self.usage.code
        if self.usage.ending != "exit" or code in _ORDINARY_EXIT_CODES:
            return None
        how = f"it ended with exit code {code}"
        if code < 0:
            how = f"it died of signal {-code} ({signal.strsignal(-code)})"
        if last_lines := self.usage.errors.strip().splitlines()[-1:]:
            return f"{how}: {printable(last_lines[0].strip())[:_LONGEST_QUOTE]}"
        return how


@dataclass(frozen=True)
class OutsideSolver:
    """`command` is as the user wrote it. `words` are its words, with the program's full path."""

    command: str
    words: tuple[str, ...]

    @classmethod
    def find(cls, command: str) -> "OutsideSolver":
        """Read a command line, and refuse it unless its program can be started."""
        try:
            if os.name != "posix":
                raise InputError("outside solvers need Linux or macOS", "on Windows, use WSL")
            name, *arguments = _words(command)
            program = _locate(name)
            _check_starts(program)
        except InputError as error:
            raise error.at(f"cannot start the solver {command!r:.200}") from None
        return cls(printable(command), (program, *arguments))

    def program_files(self) -> list[str]:
        """The program, and any other that it is told to run, as in `python solver.py`.

        Other files among the arguments are left out, since the solver may be writing them.
        """
        program, *arguments = self.words
        return [program, *filter(_is_a_program_file, arguments)]

    def run(self, formula: Path, variables: int, clock: Clock, allowance: Allowance) -> Reply:
        """Run the solver on a file, until it ends, passes its allowance or the clock runs out."""
        with scratch_folder() as folder:
            output = folder / "output"
            task = Task(
                self._arguments(formula),
                str(output),
                most_bytes=MOST_BYTES + _BYTES_FOR_A_LITERAL * variables,
                most_lines=MOST_LINES + variables,
                **allowance._asdict(),
            )
            usage = _supervise(task, clock)
            if usage.ending == "failure":
                raise InputError(
                    f"cannot run the solver {self.command!r}: {usage.errors}",
                    "check the program, and that the temporary folder has room",
                )
            if usage.ending == "flood":
                return Reply(usage, SatAnswer())
            try:
                return Reply(usage, read_sat_answer(output))
            except InputError as error:
                return Reply(usage, SatAnswer(), error.cause.replace(str(output), "its output"))

    def _arguments(self, formula: Path) -> list[str]:
        # A full path cannot be mistaken for an option.
        path = str(formula.absolute())
        program, *arguments = self.words
        if not any(FORMULA_MARK in word for word in arguments):
            arguments.append(FORMULA_MARK)
        return [program, *(word.replace(FORMULA_MARK, path) for word in arguments)]


def names_a_program(command: str) -> bool:
    """Whether this is meant as a command line: it holds a path, or begins with a program's name."""
    first_word = "".join(command.split()[:1])
    return "/" in command or shutil.which(first_word) is not None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        folder = tempfile.TemporaryDirectory(prefix="e2exact-", ignore_cleanup_errors=True)
    except OSError as error:
        raise InputError(
            f"cannot make a temporary folder: {error.strerror}", "set TMPDIR to a folder with room"
        ) from error
    with folder as name:
        yield Path(name)


def _words(command: str) -> list[str]:
    if "\0" in command:
        raise InputError("it holds a null character", "give a program and its options")
    if os.path.isfile(command):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return [command]  # A path alone needs no quotes, even if it has spaces.
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(str(error).lower(), "quote its words as in a shell") from None
    if not words:
        raise InputError("it is empty", "give a program and its options")
    return words


def _is_a_program_file(word: str) -> bool:
    is_file = os.path.isfile(word)  # noqa: PTH113
    return is_file and (word.endswith(_SCRIPT_SUFFIXES) or os.access(word, os.X_OK))


def _locate(name: str) -> str:
    path = os.path.expanduser(name)  # noqa: PTH111 (Path would drop a leading ./)
    if found := shutil.which(path):
        return str(Path(found).absolute())
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError("there is no such program", "install it, or give its path")
    if "/" not in path:
        raise InputError("it is not on the PATH", f"write ./{printable(path)}")
    raise InputError("the file is not executable", "allow that with chmod +x")


def _check_starts(program: str) -> None:
    """Start the program and kill it at once. A script might get to act, so try its interpreter."""
    subject = "it"
    if interpreter := _interpreter_of(program):
        program, subject = interpreter, f"its interpreter {interpreter!r}"
    nothing = subprocess.DEVNULL
    try:
        trial = subprocess.Popen(
            [program], stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
        )
    except OSError as error:
        raise InputError(
            f"{subject} does not run ({error.strerror})",
            "name a program for this machine, or a script that names one after #!",
        ) from None
    with trial, suppress(ProcessLookupError, PermissionError):
        os.killpg(trial.pid, signal.SIGKILL)


def _interpreter_of(program: str) -> str | None:
    """Return the program that a script's first line names, or None if this is no script."""
    first_line = b""
    with suppress(OSError), Path(program).open("rb") as stream:
        first_line = stream.readline(256)
    if not first_line.startswith(b"#!") or b"\0" in first_line:
        return None
    # The system splits at spaces and tabs alone, so a carriage return stays part of the name.
    text = os.fsdecode(first_line[2:]).removesuffix("\n").replace("\t", " ")
    match [word for word in text.split(" ") if word]:
        case [env, name] if Path(env).name == "env" and not name.startswith("-"):
            return name
        case [name, *_]:
            return name
    return None


def _supervise(task: Task, clock: Clock) -> Usage:
    try:
        # In a session of its own, the supervisor survives whatever is sent to our process group.
        process = subprocess.Popen(
            [sys.executable, "-P", supervisor.__file__, json.dumps(task)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        return Usage("failure", errors=str(error.strerror))
    with process:
        try:
            with clock.interruptible():
                while not clock.expired and not _has_reported(process):
                    clock.tick()
        finally:
            # A line on its standard input asks the supervisor to stop, if it is still at work.
            report, _ = process.communicate(b"\n")
    if not report:
        return Usage("exit", process.returncode or 1, "the process that watched it was lost")
    return Usage(*json.loads(report))


def _has_reported(process: subprocess.Popen[bytes]) -> bool:
    assert process.stdout is not None
    # Unlike `select`, `poll` takes the high descriptors that many parallel runs lead to.
    waiting = select.poll()
    waiting.register(process.stdout, select.POLLIN)
    return bool(waiting.poll(1000 * _POLL_SECONDS))
