"""Tells the user what a command is doing, so that it is never silent for five seconds.

The work itself prints no progress. It only leaves its latest `Progress` here, or names an
`activity`. A thread of its own does the printing, and so goes on while the work is held up in a
compiler, a solver or a file. On a terminal it keeps one line up to date, and erases it before
anything else is printed. Otherwise it prints a new line every few seconds, except that a job which
is meant to run for days may thin its lines out.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from e2exact.board.runtime.activity import WAITING_FOR_INPUT, current_activity
from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.signals import ENDING
from e2exact.board.runtime.wording import printable
from e2exact.cli.progress import describe_progress

# Work that is over within this time shows no progress.
_QUIET_SECONDS = 1.0
# This leaves a second's margin below the five that are promised.
_SECONDS_BETWEEN_LINES = 4.0
_SECONDS_BETWEEN_BEATS = 0.2
# When lines thin out, the pause is this share of the time so far, up to an hour.
_THINNED_SHARE = 0.1
_LONGEST_PAUSE = 3600.0


class Heartbeat:
    """`subject` opens each line. A batch sets it to say which board is in hand."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self.subject = ""
        self._now = now
        self._printing = threading.RLock()
        self._progress: Progress | None = None
        self._columns_drawn = 0
        self._thinning = False
        self._reset()

    def _reset(self) -> None:
        self._started = self._now()
        self._line_due = self._started + _SECONDS_BETWEEN_LINES
        self._has_reported = False

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Call `beat` from a thread while the block runs."""
        self._reset()
        finished = threading.Event()

        def keep_beating() -> None:
            if hasattr(signal, "pthread_sigmask"):
                # A signal must reach the main thread, to wake it from whatever it waits for.
                signal.pthread_sigmask(signal.SIG_BLOCK, ENDING)
            while not finished.wait(_SECONDS_BETWEEN_BEATS):
                with self._printing:
                    if not finished.is_set():
                        self.beat()

        threading.Thread(target=keep_beating, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            finished.set()
            with self._printing:
                self._erase()

    @contextmanager
    def following(self) -> Iterator[Callable[[Progress], None]]:
        """Give the function to which the block's work reports its progress."""
        try:
            yield self._take
        finally:
            self._progress = None

    @contextmanager
    def thinning_out(self) -> Iterator[None]:
        """Keep a log short: the longer the block runs, the fewer lines, besides each new score."""
        self._thinning = True
        try:
            yield
        finally:
            self._thinning = False

    def _take(self, progress: Progress) -> None:
        if self._thinning and self._progress and self._progress.score != progress.score:
            self._line_due = min(self._line_due, self._now() + _SECONDS_BETWEEN_LINES)
        self._progress = progress
        if not self._has_reported:
            # The first real news need not wait for the whole interval.
            self._has_reported = True
            self._line_due = min(self._line_due, self._now() + _QUIET_SECONDS)

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        """Erase the line, and draw no other while the block prints."""
        with self._printing:
            self._erase()
            yield

    def hold_across_forks(self) -> None:
        """Keep a child process from inheriting standard error in the middle of a beat, locked."""
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._printing.acquire,
                after_in_parent=self._printing.release,
                after_in_child=self._printing.release,
            )

    def beat(self) -> None:
        """Show what is going on, if it is time to."""
        now = self._now()
        if current_activity() == WAITING_FOR_INPUT and sys.stdin and sys.stdin.isatty():
            return  # The user is typing or pasting.
        if sys.stderr.isatty():
            if now >= self._started + _QUIET_SECONDS:
                self._draw(self._parts(now))
        elif now >= self._line_due:
            pause = _THINNED_SHARE * (now - self._started) if self._thinning else 0
            self._line_due = now + min(max(_SECONDS_BETWEEN_LINES, pause), _LONGEST_PAUSE)
            print("; ".join(self._parts(now)), file=sys.stderr, flush=True)

    def _parts(self, now: float) -> list[str]:
        progress = self._progress or Progress(stage="working")
        if doing := current_activity():
            progress = Progress(stage=doing, score=progress.score)
        parts = describe_progress(progress, now - self._started, self.subject)
        return [printable(part) for part in parts]

    def _draw(self, parts: list[str]) -> None:
        """Draw the parts that fit. A line that wrapped could not be drawn over again."""
        room = _columns_of_standard_error() - 1
        line = parts[0][:room]
        for part in parts[1:]:
            if len(longer := f"{line}; {part}") <= room:
                line = longer
        sys.stderr.write("\r" + line.ljust(min(self._columns_drawn, room)))
        sys.stderr.flush()
        self._columns_drawn = len(line)

    def _erase(self) -> None:
        if self._columns_drawn:
            # The two more columns are for the ^C that a terminal echoes after the line.
            columns = min(self._columns_drawn + 2, _columns_of_standard_error() - 1)
            sys.stderr.write("\r" + " " * columns + "\r")
            sys.stderr.flush()
            self._columns_drawn = 0


def _columns_of_standard_error() -> int:
    """Measure the terminal of standard error, since standard output may well be a file."""
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except OSError:
        return 80


HEARTBEAT = Heartbeat()
HEARTBEAT.hold_across_forks()
