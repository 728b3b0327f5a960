"""Runs work units on a Dask cluster."""

import functools
import hashlib
import json
import logging
import signal
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from e2exact import mitm
from e2exact.board.problem import Problem
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.mitm.candidates import Candidates
from e2exact.search.units import Report, Task, Unit, Worker

_LOOPBACK = "127.0.0.1"
_RECOUNT_SECONDS = 5


class ClusterLostError(RuntimeError):
    """The cluster went away. The units that it held are still pending."""


@functools.cache
def release() -> str:
    """The package's version, with a checksum of the kernels: checkouts share a version number."""
    from importlib.metadata import version

    digest = hashlib.sha256()
    for source in sorted(Path(mitm.__file__).parent.glob("*.py")):
        digest.update(source.read_text(encoding="utf-8").encode())
    return f"{version('e2exact')}+{digest.hexdigest()[:8]}"


def _refusal(theirs: str, ours: str) -> InputError:
    return InputError(
        f"a worker has e2exact {theirs}, but this is {ours}; install the same version everywhere"
    )


@functools.lru_cache(2)
def _worker(problem: str, task: Task) -> Worker:
    from distributed import get_worker

    threads = get_worker().state.nthreads
    return Worker(Candidates(Problem.from_json(json.loads(problem))), task, threads)


def _run_unit(wanted: str, problem: str, task: Task, unit: Unit, max_nodes: int) -> Report:
    # Checked for each unit, since workers may join at any time.
    if release() != wanted:
        raise _refusal(release(), wanted)
    return _worker(problem, task).run(unit, max_nodes)


class Cluster:
    """Dask runs a lost worker's units again; a unit is entered only when its report arrives."""

    def __init__(self, client: Any, problem: Problem) -> None:
        self._client, self._problem = client, json.dumps(problem.to_json())
        self._threads, self._recount_at = 1, 0.0
        # Dask forgets a task when its future is dropped.
        self._held: set[Any] = set()

    @property
    def slots(self) -> int:
        """How many units to keep in flight."""
        if self._client.status != "running":
            raise ClusterLostError("the connection to the scheduler was lost")
        if time.monotonic() >= self._recount_at:
            try:
                self._threads = sum(self._client.nthreads().values())
            except (OSError, RuntimeError) as error:
                raise ClusterLostError("the connection to the scheduler was lost") from error
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return 2 * max(1, self._threads)

    def submit(self, task: Task, unit: Unit, max_nodes: int) -> Future[Report]:
        local: Future[Report] = Future()
        work = functools.partial(_run_unit, release(), self._problem, task, unit, max_nodes)
        try:
            remote = self._client.submit(work, pure=False)
        except Exception as error:
            raise ClusterLostError("the connection to the scheduler was lost") from error
        self._held.add(remote)
        remote.add_done_callback(functools.partial(self._relay, local))
        return local

    def _relay(self, local: Future[Report], remote: Any) -> None:
        self._held.discard(remote)
        if not local.set_running_or_notify_cancel():
            return
        try:
            local.set_result(remote.result())
        except (InputError, SoundnessError) as error:
            local.set_exception(error)
        except BaseException as error:
            local.set_exception(
                ClusterLostError(f"the cluster failed to run a unit: {error!r:.200}")
            )


@contextmanager
def open_cluster(address: str, problem: Problem, workers: int, timeout: float) -> Iterator[Cluster]:
    """Connect to a scheduler; for "local", start one here with this many workers."""
    try:
        import dask.config
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask; install e2exact with its cluster extra"
        ) from error

    with ExitStack() as stack:
        # Dask logs a traceback for each closed connection; failures are reported here instead.
        logger = logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
        target: Any = address
        if address == "local":
            # Long sweeps hold large tables on purpose, and a unit survives any lost worker.
            settings = {"distributed.scheduler.allowed-failures": 1000}
            stack.enter_context(dask.config.set(settings))
            target = stack.enter_context(
                LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host=_LOOPBACK,
                    scheduler_port=0,
                    dashboard_address=f"{_LOOPBACK}:0",
                    worker_dashboard_address=f"{_LOOPBACK}:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL + 1,
                    memory_limit=None,
                )
            )
        try:
            client = stack.enter_context(Client(target, timeout=timeout, set_as_default=False))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {address}; start one with `dask scheduler`, "
                "or use --scheduler local"
            ) from error
        _check_workers(client)
        if address == "local":
            client.run(_leave_ctrl_c_to_the_client)
        yield Cluster(client, problem)


def _leave_ctrl_c_to_the_client() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _check_workers(client: Any) -> None:
    def their_release() -> str:
        # Sent as code, so that it also runs where the package is missing.
        try:
            from e2exact.search.cluster import release
        except ImportError:
            return "missing"
        return release()

    for theirs in client.run(their_release).values():
        if theirs != release():
            raise _refusal(theirs, release())
