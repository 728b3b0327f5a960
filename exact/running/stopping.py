"""The one place where a signal or a side failure ends some work without losing what it found."""

from collections.abc import Iterator
from contextlib import contextmanager

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.stops import MEMORY_RAN_OUT, SideFailureError


@contextmanager
def until_stopped(clock: Clock) -> Iterator[None]:
    """End the block early on a signal, a lost cluster, a lost solver or exhausted memory.

    Nothing is raised. Afterwards `clock.stopped_by` gives the reason, or None if there was none.
    """
    try:
        with clock.interruptible():
            yield
    except SideFailureError as error:
        clock.fail(error.stop)
    except MemoryError:
        clock.fail(MEMORY_RAN_OUT)
