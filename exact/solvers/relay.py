"""A run that is solved in a child process, on a copy that reports back to it."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from e2exact.board.greedy import greedy_filling
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.run import Method, Run
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import Limits
from e2exact.solvers.child import Send, listen


class Relay(Run):
    """The child's copy of a run. It passes every filling and bound on to the real one."""

    def __init__(self, send: Send, problem: Problem, method: Method, limits: Limits) -> None:
        self._pipe, self._sending = send, threading.Lock()
        super().__init__(problem, method, Clock(limits))

    def _send(self, message: tuple[str, Any]) -> None:
        with self._sending:
            self._pipe(message)

    def offer(self, filling: Sequence[int] | Ints) -> int:
        self._send(("offer", filling))
        return super().offer(filling)

    def prove(self, lower_bound: int) -> None:
        if lower_bound > self.lower_bound:
            self._send(("prove", lower_bound))
            super().prove(lower_bound)

    def announce(self, stage: str) -> None:
        self._send(("stage", stage))

    def record(self, **statistics: Any) -> None:
        """Add to the run's statistics. Do so before the news that may end the run."""
        self._send(("record", statistics))


def solve_in_child(run: Run, work: Callable[[Relay], None], *, grace_period: bool = False) -> None:
    """Do `work` on a copy of the run, until it ends or the run is over."""
    clock, stage = run.clock, "building the model"

    def hear(message: Any) -> bool:
        nonlocal stage
        match message:
            case "offer", filling:
                run.offer(filling)
            case "prove", lower_bound:
                run.prove(lower_bound)
            case "record", statistics:
                run.statistics.update(statistics)
            case "stage", text:
                stage = text
        clock.report(run.progress(stage))
        return run.settled

    with clock.paused():
        # Load the scorer's kernel here, for the child to inherit.
        run.problem.board.breaks_touching(run.problem.cells)
    known = run.problem.filling_of(run.board) if run.board else None
    start = work, run.problem, run.method, clock.what_is_left(), known, run.lower_bound
    listen(_relay, start, clock, hear, grace_period=grace_period)


def _relay(
    send: Send,
    work: Callable[[Relay], None],
    problem: Problem,
    method: Method,
    limits: Limits,
    known: Sequence[int] | None,
    lower_bound: int,
) -> None:
    relay = Relay(send, problem, method, limits)
    if known is not None:
        relay.offer(known)
    elif problem.max_breaks != 0:
        relay.offer(greedy_filling(problem))
    relay.prove(lower_bound)
    work(relay)
