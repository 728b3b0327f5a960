"""Answers go to standard output; notes and progress go to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.wording import duration, plural, printable

if TYPE_CHECKING:
    from rich.live import Live

REJECTED, BAD_INPUT, LIMIT_REACHED, BUG, INTERRUPTED, BROKEN_PIPE = 1, 2, 3, 70, 130, 141

_QUIET_SECONDS = 1.0
_LOG_INTERVAL = 5.0


def note(text: str) -> None:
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


def _describe(progress: Progress) -> str:
    parts = [progress.stage]
    if progress.fraction is not None:
        parts[0] += f" {progress.fraction:.0%}"
    if progress.seconds is not None:
        parts.insert(0, duration(progress.seconds))
    if progress.width:
        parts.append(f"width {progress.width:,}")
    if progress.lower_bound is not None:
        best = "?" if progress.breaks is None else progress.breaks
        parts.append(f"{progress.lower_bound} to {best} breaks")
    if progress.score is not None:
        reached = f" ({plural(progress.boards, 'board')})" if progress.boards else ""
        parts.append(f"best score {progress.score}{reached}")
    if progress.nodes_per_second:
        parts.append(f"{progress.nodes_per_second / 1e6:.1f}M nodes/s")
    if progress.seconds_left:
        parts.append(" to ".join(map(duration, progress.seconds_left)) + " left")
    return ", ".join(parts)


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None]]:
    """One changing line on a terminal, else a line every few seconds. Short runs show nothing."""
    due = time.monotonic() + _QUIET_SECONDS
    live: Live | None = None

    def show(progress: Progress) -> None:
        nonlocal due, live
        if time.monotonic() < due:
            return
        if not sys.stderr.isatty():
            note(_describe(progress))
            due = time.monotonic() + _LOG_INTERVAL
            return
        if live is None:
            from rich.console import Console
            from rich.live import Live

            console = Console(stderr=True, markup=False, highlight=False)
            live = stack.enter_context(Live(console=console, transient=True, redirect_stdout=False))
        live.update(_describe(progress))

    with ExitStack() as stack:
        yield show
