"""Runs a solver in a child process, which is the only way to stop all of them promptly.

CaDiCaL holds the GIL and Kissat cannot be paused. SCIP and CP-SAT swallow Ctrl-C, and none of them
looks at the time while it loads a large model. So the child sends what it finds as it goes, and the
parent, which only listens, kills it when the answer is in or the clock runs out.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.signals import ENDING
from e2exact.board.runtime.stops import Reason, SideFailureError

Send = Callable[[Any], None]

_CAN_FORK = hasattr(os, "fork")
HAS_PARENT_DEATH_SIGNAL = sys.platform == "linux"
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.7
_PR_SET_PDEATHSIG = 1


class ChildLostError(InputError, SideFailureError):
    """The child ended without its answer. What it sent before still holds."""

    reason = Reason.SOLVER_LOST

    def __init__(self, cause: str = "died, probably for lack of memory") -> None:
        super().__init__(f"the solver's process {cause}", "try a smaller region, or another method")


class _End(NamedTuple):
    error: Exception | None


def listen(
    work: Callable[..., None],
    arguments: Sequence[Any],
    clock: Clock,
    hear: Callable[[Any], bool | None],
    *,
    grace_period: bool = False,
) -> None:
    """Run `work(send, *arguments)` in a child, until it ends, the clock runs out or Ctrl-C comes.

    `hear` gets each message, and None at each quiet moment, and returns True to stop the work. With
    `grace_period`, a child that is out of time is sent SIGINT and has a moment to answer. An
    exception of the work is raised here.
    """
    # A fork starts in milliseconds, and needs no `if __name__` guard in the caller's script.
    context: Any = multiprocessing.get_context("fork" if _CAN_FORK else "spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_child, args=(sender, os.getpid(), work, arguments))

    def ended(until: Callable[[], bool]) -> bool:
        for message in _receive(receiver):
            if hear(message):
                return True
            if until():
                return False
        return True

    with closing(receiver):
        try:
            with clock.interruptible():
                with closing(sender), _starting_a_child():
                    process.start()
                if ended(lambda: clock.expired):
                    return
            if grace_period and _CAN_FORK and process.is_alive():
                os.kill(process.pid, signal.SIGINT)
                deadline = time.monotonic() + _GRACE_SECONDS
                with clock.interruptible():
                    ended(lambda: time.monotonic() > deadline)
        except ChildLostError:
            # Off Linux, a signal to the whole group ends the child too, and that is no failure.
            if not clock.interrupted:
                raise
        finally:
            if process.pid:
                process.kill()
                process.join()


@contextmanager
def hearing_sigint() -> Iterator[None]:
    """In a child: let SIGINT through to a solver that answers it by stopping with its bounds."""
    if _CAN_FORK:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        if _CAN_FORK:
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def parent_death_call() -> Callable[[], object] | None:
    """Return what a child must call to die with its parent, even if that is killed outright.

    Only Linux has such a call. It is looked up here, so that a child that has just been forked from
    a program with threads need not load a library.
    """
    if not HAS_PARENT_DEATH_SIGNAL:
        return None
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _receive(receiver: Connection) -> Iterator[Any]:
    while True:
        try:
            message = receiver.recv() if receiver.poll(_POLL_SECONDS) else None
        except (EOFError, OSError):
            raise ChildLostError from None
        if isinstance(message, _End):
            if message.error:
                raise message.error
            return
        yield message


@contextmanager
def _starting_a_child() -> Iterator[None]:
    """The child inherits blocked signals, so one for the whole group is left to the parent."""
    current = multiprocessing.current_process()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING) if _CAN_FORK else set()
    # A pool's workers may not have children, lest these be orphaned. Ours are not.
    daemon, current.daemon = current.daemon, False
    try:
        with warnings.catch_warnings():
            # Python warns of other threads' locks; the child only solves and sends.
            warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
            yield
    except OSError as error:
        raise ChildLostError(f"could not start ({error.strerror})") from error
    finally:
        current.daemon = daemon
        if _CAN_FORK:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _child(
    sender: Connection, parent: int, work: Callable[..., None], arguments: Sequence[Any]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if die_with_the_parent := parent_death_call():
        die_with_the_parent()
        if os.getppid() != parent:
            return
    else:
        _prepare_to_be_orphaned()
    # Some solvers print banners, and standard output may be carrying JSON.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # Loading a model makes millions of short lists and no cycles.
    gc.disable()
    try:
        work(sender.send, *arguments)
    except MemoryError:
        return
    except Exception as error:
        sender.send(_End(error))
    else:
        sender.send(_End(None))


def _prepare_to_be_orphaned() -> None:
    """Without the system's help, end soon after the parent, or at least when told to.

    A thread can end the process only while the solver has released the GIL. So SIGTERM and SIGHUP
    get back their default action, which needs no Python.
    """
    deadly = ENDING - {signal.SIGINT}
    for number in deadly:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    # The thread starts first, so that it inherits the blocked SIGINT and leaves it to the solver.
    threading.Thread(target=_exit_after_the_parent, daemon=True).start()
    if _CAN_FORK:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, deadly)


def _exit_after_the_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
