"""What this process is busy with, for the steps that have no clock to report their progress to.

A step names itself with `activity`. That prints nothing. The command's heartbeat asks for the name
from time to time, and tells the user.
"""

from collections.abc import Iterator
from contextlib import contextmanager

WAITING_FOR_INPUT = "waiting for standard input"

# Threads share this list without a lock, since each operation on it is atomic.
_activities: list[str] = []


def begin_activity(text: str) -> None:
    _activities.append(text)


def end_activity(text: str) -> None:
    _activities.remove(text)


@contextmanager
def activity(text: str) -> Iterator[None]:
    """Name what the block does, in words such as "starting the cluster"."""
    begin_activity(text)
    try:
        yield
    finally:
        end_activity(text)


def current_activity() -> str | None:
    """Return the activity that began last, of those that are still going on."""
    latest = _activities[-1:]
    return latest[0] if latest else None
