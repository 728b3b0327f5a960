"""Answers go to standard output; notes and progress go to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from e2exact.board.runtime.wording import printable
from e2exact.cli.heartbeat import HEARTBEAT

# These are the exit codes other than 0.
REJECTED = 1
BAD_INPUT = 2
LIMIT_REACHED = 3
BUG = 70
INTERRUPTED = 130
BROKEN_PIPE = 141


def note(text: str) -> None:
    with HEARTBEAT.out_of_the_way():
        print(printable(text), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def notes_for_warnings() -> Iterator[None]:
    logger, handler = logging.getLogger("e2exact"), _Notes()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
