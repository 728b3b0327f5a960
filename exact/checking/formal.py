"""Asks e2verify, the checker that is proved correct in Lean, about one result at a time.

Each result is written to a file of its own, whatever it came from. So e2verify also serves for a
batch, a folder, a builder's proved regions and an answer in memory. `docs/formal.md` describes its
command line and its output.
"""

import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from e2exact.board.result import Result
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.wording import printable
from e2exact.checking.outside import Ended, run_outside

PROGRAM = "e2verify"
MOST_FREE_CELLS = 256
_CONFIRMED, _REJECTED, _REFUSED = 0, 1, 2  # These are its exit codes.


def takes_result(result: Result) -> bool:
    return len(result.cells) <= MOST_FREE_CELLS and result.problem.target is None


@dataclass(frozen=True)
class FormalReply:
    """What e2verify said. It has `confirmed` its `claims`, or found a `fault`, or neither.

    In the last case, `failure` says why.
    """

    confirmed: bool = False
    fault: str | None = None
    failure: str = ""
    claims: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()


@dataclass(frozen=True)
class FormalChecker:
    path: str

    @classmethod
    def find(cls) -> "FormalChecker":
        path = shutil.which(PROGRAM)
        if path is None:
            raise InputError(
                f"--formal needs the program {PROGRAM}, which is not on the path",
                "with Lean 4 installed, run `lake build` in the folder formal/ of e2exact's "
                "source, and add formal/.lake/build/bin to PATH",
            )
        return cls(path)

    def check(self, result: Result, clock: Clock) -> FormalReply:
        ended = None
        if not clock.expired:
            with clock.interruptible():
                ended = self._run(result, clock)
        if ended is None:
            return FormalReply(failure=f"{PROGRAM} was stopped")
        # It names each field that its theorem leaves out. A result's own fields are all either
        # audited by `verify` or remarks, so only its other lines are news.
        audited = result.to_json().keys()
        news = [line for line in _labelled("not checked", ended.output) if line not in audited]
        return replace(_read_verdict(ended), not_checked=tuple(news))

    def _run(self, result: Result, clock: Clock) -> Ended | None:
        try:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "result.json")
                replace(result, proof=None).save(file)
                command = [self.path, str(file), "--threads", str(clock.threads)]
                return run_outside(command, clock, _progress)
        except OSError as error:
            raise InputError(
                f"cannot run {self.path}: {error.strerror}", "build it again with `lake build`"
            ) from error


def _progress(line: str) -> Progress:
    percent = re.match(r"progress: ([0-9]+(?:\.[0-9]+)?)%", line)
    fraction = float(percent[1]) / 100 if percent else None
    return Progress(stage=f"checking with {PROGRAM}", fraction=fraction)


def _read_verdict(ended: Ended) -> FormalReply:
    """Believe a verdict only if the exit code and the last line agree, since a crash has a code."""
    last_error = printable(ended.errors[-1]) if ended.errors else "it gave no reason"
    if ended.code == _REFUSED:
        reason = last_error.removeprefix(f"{PROGRAM}: cannot check: ")
        raise InputError(f"{PROGRAM} cannot check this ({reason})", "drop --formal")
    last_line = ended.output[-1] if ended.output else ""
    if ended.code == _CONFIRMED and last_line == "verdict: confirmed":
        return FormalReply(confirmed=True, claims=_labelled("claim", ended.output))
    if ended.code == _REJECTED and last_line.startswith("verdict: rejected"):
        fault = printable(last_line.removeprefix("verdict: rejected").lstrip(": "))
        # A failure of its own says nothing against the result.
        if f"bug in {PROGRAM}" in fault:
            return FormalReply(failure=fault)
        return FormalReply(fault=fault)
    failure = f"{PROGRAM} ended with code {ended.code} and no verdict ({last_error})"
    return FormalReply(failure=failure)


def _labelled(label: str, lines: list[str]) -> tuple[str, ...]:
    opening = f"{label}: "
    return tuple(
        printable(line.removeprefix(opening)) for line in lines if line.startswith(opening)
    )
