"""Solving time: wall time, less what this process spends importing and compiling."""

import os
import threading
import time


class Stopwatch:
    """Pauses may nest and overlap, in any threads."""

    def __init__(self) -> None:
        self._paused_at = self._skipped = 0.0
        self.drop_pauses()

    def drop_pauses(self) -> None:
        """For a forked child, where the threads that paused do not exist."""
        self._lock = threading.RLock()
        self._pauses = 0

    def now(self) -> float:
        with self._lock:
            return (self._paused_at if self._pauses else time.perf_counter()) - self._skipped

    def pause(self) -> None:
        with self._lock:
            if not self._pauses:
                self._paused_at = time.perf_counter()
            self._pauses += 1

    def resume(self) -> None:
        with self._lock:
            if self._pauses == 1:
                self._skipped += time.perf_counter() - self._paused_at
            self._pauses = max(0, self._pauses - 1)


STOPWATCH = Stopwatch()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=STOPWATCH.drop_pauses)
