"""The signals that end a command: Ctrl-C, and those of schedulers, reboots and closed terminals.

Only the command catches them all. In a user's program, SIGTERM must still end the program.
"""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

ENDING = {
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
}
# `timeout` sends its signal twice. One that comes this much later is from someone who insists.
_PATIENCE_SECONDS = 5.0


class Signals:
    """Once a signal is `received`, every clock has expired."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._received_at = 0.0
        self._raising = True

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Catch those that are not ignored, as under nohup, nor someone else's."""
        with ExitStack() as stack:
            stack.callback(setattr, self, "received", None)
            for number in ENDING if in_main_thread() else ():
                if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                    stack.callback(signal.signal, number, signal.signal(number, self._receive))
            yield

    @contextmanager
    def raising(self, wanted: bool) -> Iterator[None]:
        """Whether a signal also raises KeyboardInterrupt in this block, as it does at first."""
        before = self._raising
        try:
            if in_main_thread():
                self._raising = wanted
            yield
        finally:
            if in_main_thread():
                self._raising = before

    def _receive(self, number: int, _frame: object) -> None:
        if self.received is None:
            self.received, self._received_at = number, time.monotonic()
            if self._raising:
                raise KeyboardInterrupt
        elif number == signal.SIGINT and time.monotonic() > self._received_at + _PATIENCE_SECONDS:
            raise KeyboardInterrupt


def in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def is_interrupt(error: BaseException | None) -> bool:
    """Whether this is Ctrl-C. In a kernel or an import, it may be the cause of another error."""
    while isinstance(error, Exception):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


SIGNALS = Signals()
