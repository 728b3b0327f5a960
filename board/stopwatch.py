"""Solving time: wall time, less what this process spends importing and compiling."""

import threading
import time


class Stopwatch:
    """Pauses may nest and overlap, in any threads."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pauses = 0
        self._paused_at = 0.0
        self._skipped = 0.0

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
            self._pauses = max(0, self._pauses - 1)
            if not self._pauses:
                self._skipped += time.perf_counter() - self._paused_at


STOPWATCH = Stopwatch()
