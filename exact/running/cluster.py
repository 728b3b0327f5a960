"""Runs jobs on a Dask cluster."""

import functools
import logging
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.kernel_sources import kernel_digest
from e2exact.board.runtime.stops import Reason, SideFailureError

_LOOPBACK = "127.0.0.1"
_RECOUNT_SECONDS = 5

Value = TypeVar("Value")


class ClusterLostError(SideFailureError):
    """The cluster went away. The jobs that it held are still pending."""

    reason = Reason.CLUSTER_LOST

    def __init__(self, cause: str = "the connection to the scheduler was lost") -> None:
        super().__init__(cause)


@functools.cache
def release() -> str:
    """Name the package's version, its kernels and its Python. Checkouts share a version number."""
    from importlib.metadata import version

    return f"e2exact {version('e2exact')}+{kernel_digest()[:8]} on {_python(sys.version_info)}"


def _python(version: Sequence[object]) -> str:
    return f"Python {version[0]}.{version[1]}"


def _refusal(theirs: str, ours: str) -> InputError:
    return InputError(
        f"a worker has {theirs}, but this is {ours}", "install the same version everywhere"
    )


def _packed(job: Callable[[], Value]) -> Callable[[], Value]:
    """Wrap a job so that a worker unpickles it only after comparing releases.

    Workers may join at any time. A job may hold bytecode, which would crash another Python.
    """
    import cloudpickle

    return functools.partial(_run_job, release(), cloudpickle.dumps(job))


def _run_job(wanted: str, job: bytes) -> Any:
    if release() != wanted:
        raise _refusal(release(), wanted)
    return pickle.loads(job)()


def worker_threads() -> int:
    """Tell a job on a cluster how many jobs may share its process."""
    from distributed import get_worker

    return int(get_worker().state.nthreads)


class Cluster:
    """Dask runs a lost worker's jobs again, so a job must do nothing but return its value."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._threads, self._recount_at = 1, 0.0
        # Dask forgets a task when its future is dropped.
        self._held: set[Any] = set()

    @property
    def threads(self) -> int:
        """The threads of all workers. With none it is 1, so that a job waits for the first."""
        if self._client.status != "running":
            raise ClusterLostError
        if time.monotonic() >= self._recount_at:
            try:
                self._threads = sum(self._client.nthreads().values())
            except (OSError, RuntimeError) as error:
                raise ClusterLostError from error
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return max(1, self._threads)

    def submit(self, job: Callable[[], Value]) -> Future[Value]:
        local: Future[Value] = Future()
        work = _packed(job)
        try:
            remote = self._client.submit(work, pure=False)
        except Exception as error:
            raise ClusterLostError from error
        self._held.add(remote)
        remote.add_done_callback(functools.partial(self._relay, local))
        return local

    def warm_up(self, job: Callable[[], object]) -> None:
        work = _packed(job)
        # A worker that is lost meanwhile must not hold up the others.
        options = {"pure": False, "allow_other_workers": True}
        jobs = [self._client.submit(work, workers=[w], **options) for w in self._client.nthreads()]
        for submitted in jobs:
            # What fails here fails again in the real jobs, which report it.
            with suppress(Exception), activity("waiting for the cluster's workers to get ready"):
                submitted.result()

    def _relay(self, local: Future[Value], remote: Any) -> None:
        self._held.discard(remote)
        if not local.set_running_or_notify_cancel():
            return
        try:
            local.set_result(remote.result())
        except (InputError, SoundnessError) as error:
            local.set_exception(error)
        except BaseException as error:
            local.set_exception(
                ClusterLostError(f"the cluster failed to run a job: {error!r:.200}")
            )


@contextmanager
def open_cluster(
    address: str, workers: int, timeout: float, warm_up: Callable[[], object]
) -> Iterator[Cluster]:
    """Connect to a scheduler; for "local", start one here with this many workers.

    Each worker calls `warm_up`, which is to compile the kernels that the jobs need.
    """
    try:
        import dask.config
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask",
            "add the cluster extra, with `pip install '.[cluster]'` or `uv sync --extra cluster`",
        ) from error

    with ExitStack() as stack:
        # Dask logs a traceback for each closed connection; failures are reported here instead.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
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
                f"cannot reach a Dask scheduler at {address}",
                "start one with `dask scheduler`, or use --scheduler local",
            ) from error
        _check_workers(client)
        if address == "local":
            client.run(_leave_ctrl_c_to_the_client)
        cluster = Cluster(client)
        cluster.warm_up(warm_up)
        yield cluster


def _leave_ctrl_c_to_the_client() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _check_workers(client: Any) -> None:
    def their_release() -> str:
        # This is sent as bytecode, so that it also runs where the package is missing.
        try:
            from e2exact.running.cluster import release
        except ImportError:
            return "no e2exact, or an older one"
        return release()

    _check_pythons(client.get_versions())
    for theirs in client.run(their_release).values():
        if theirs != release():
            raise _refusal(theirs, release())


def _check_pythons(versions: dict[str, Any]) -> None:
    """Refuse a worker with another Python, from what Dask itself reports, before code is sent."""
    ours = _python(sys.version_info)
    for worker in versions["workers"].values():
        theirs = _python(worker["host"]["python"].split("."))
        if theirs != ours:
            raise _refusal(theirs, ours)
