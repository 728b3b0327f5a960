"""Standard output and error that never raise, since losing a reader must not lose an answer."""

import errno
import io
import os
import sys
from typing import Any


class _Tolerant(io.FileIO):
    """This file drops all that it is given after a `failure`."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            if self.failure is None:
                return super().write(data)
        except OSError as error:
            self.failure = error
        return len(data)


def protect_standard_streams() -> None:
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        given = getattr(sys, name)
        if given is None:
            # A file that is opened later must not take its number, and get what libraries print.
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
        if number and (given is None or os.name == "posix" or not given.isatty()):
            raw = _Tolerant(number, "w", closefd=False)
            raw.failure = None if given else OSError(errno.EBADF, "it is closed")
            encoding = given.encoding if given else "utf-8"
            text = io.TextIOWrapper(
                io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True
            )
            setattr(sys, name, text)


def output_failure() -> OSError | None:
    """Return the error that keeps standard output from arriving, if there is one."""
    sys.stdout.flush()
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return raw.failure if isinstance(raw, _Tolerant) else None
