import os
import signal
import socket
import threading

import pytest

from e2exact import InputError, Limits, Method, Region, band, count
from e2exact.search import cluster, executor, units

distributed = pytest.importorskip("distributed")

BLOCK = Region(block=(0, 0, 3, 3))


@pytest.fixture
def small_units(monkeypatch):
    monkeypatch.setattr(executor, "UNIT_NODES", 20_000)


def start_cluster(workers, *, processes):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


def after_reports(monkeypatch, number, action):
    """Do `action` when this many units have reported. The list returned shows that it was done."""
    enter, seen, done = units.Sweep.enter, [], []

    def watch(sweep, unit, report):
        enter(sweep, unit, report)
        seen.append(unit)
        if len(seen) == number:
            done.append(action())

    monkeypatch.setattr(units.Sweep, "enter", watch)
    return done


def test_a_killed_worker_changes_no_count_and_no_proof(monkeypatch, small_units):
    with start_cluster(2, processes=True) as local:
        method = Method(scheduler=local.scheduler_address)
        done = after_reports(monkeypatch, 6, lambda: os.kill(local.workers[0].pid, signal.SIGKILL))
        assert count("official", BLOCK, clues="none", method=method).count == 2633221
        assert done
        result = band("cas-437", Region(rows=(2, 4)), method=method)
        assert (result.status, result.breaks) == ("optimal", 5)


def test_a_lost_scheduler_gives_no_count(monkeypatch, small_units):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    with start_cluster(1, processes=False) as local:
        after_reports(monkeypatch, 2, local.close)
        found = count("official", BLOCK, method=Method(scheduler=local.scheduler_address))
    assert found.count is None
    assert "error" in found.statistics


@pytest.mark.parametrize("joins_late", [False, True])
def test_a_worker_of_another_version_is_refused(monkeypatch, joins_late):
    here = threading.current_thread()
    monkeypatch.setattr(
        cluster, "release", lambda: "1" if threading.current_thread() is here else "2"
    )
    if joins_late:
        monkeypatch.setattr(cluster, "_check_workers", lambda client: None)
    with (
        start_cluster(1, processes=False) as local,
        pytest.raises(InputError, match="same version"),
    ):
        band("cas-437", Region(rows=(2, 4)), method=Method(scheduler=local.scheduler_address))


def test_a_local_cluster_listens_on_the_loopback_only(monkeypatch):
    import psutil

    def addresses():
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in family for each in process.net_connections()]
        return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}

    listening = after_reports(monkeypatch, 1, addresses)
    result = band(
        "cas-437", Region(rows=(2, 4)), method=Method(scheduler="local"), limits=Limits(threads=1)
    )
    assert (result.status, result.breaks) == ("optimal", 5)
    assert listening == [{"127.0.0.1"}]


def test_an_unreachable_scheduler_is_bad_input(cli, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{ours.getsockname()[1]}", "nonsense://"):
            assert cli("band", "cas-437", "--bottom", 3, "--scheduler", address).refused(
                "scheduler"
            )
