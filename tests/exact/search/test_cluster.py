import os
import signal
import socket
import threading

import pytest

from e2exact import InputError, Limits, Method, Region, band, band_problem
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.stops import Reason
from e2exact.methods import run_method
from e2exact.running import cluster
from e2exact.search import units
from e2exact.search.counting import count_fillings
from e2exact.search.tuning import SearchTuning
from support.clusters import start_cluster

pytest.importorskip("distributed")

BLOCK = band_problem("official", Region(block=(0, 0, 3, 3)), clues="none", max_breaks=0)
BAND = band_problem("cas-437", Region(rows=(2, 4)))
QUICK = SearchTuning(unit_nodes=20_000, connect_seconds=1)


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


def test_a_killed_worker_changes_no_count_and_no_proof(monkeypatch):
    with start_cluster(2, processes=True) as local:
        method = Method(scheduler=local.scheduler_address)
        done = after_reports(monkeypatch, 6, lambda: os.kill(local.workers[0].pid, signal.SIGKILL))
        assert count_fillings(BLOCK, method, Clock(), QUICK).count == 2633221
        assert done
        result = run_method(BAND, method, Clock(), tuning=QUICK)
        assert (result.status, result.breaks) == ("optimal", 5)


def test_a_lost_scheduler_gives_no_count(monkeypatch):
    with start_cluster() as local:
        after_reports(monkeypatch, 2, local.close)
        found = count_fillings(BLOCK, Method(scheduler=local.scheduler_address), Clock(), QUICK)
    assert found.count is None
    assert (found.failure.reason, "error" in found.statistics) == (Reason.CLUSTER_LOST, True)


@pytest.mark.parametrize("joins_late", [False, True])
def test_a_worker_of_another_version_is_refused(monkeypatch, joins_late):
    here = threading.current_thread()
    monkeypatch.setattr(
        cluster, "release", lambda: "1" if threading.current_thread() is here else "2"
    )
    if joins_late:
        # No worker answers the check at the start.
        monkeypatch.setattr("distributed.Client.run", lambda *_: {})
    with (
        start_cluster() as local,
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


def test_an_unreachable_scheduler_is_bad_input(cli):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        method = Method(scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
        with pytest.raises(InputError, match="cannot reach"):
            run_method(BAND, method, Clock(), tuning=QUICK)
    assert cli("band", "cas-437", "--bottom", 3, "--scheduler", "nonsense://").refused("scheduler")


def test_a_worker_with_another_python_is_refused_before_it_gets_any_code(monkeypatch):
    versions = {"workers": {"tcp://127.0.0.1": {"host": {"python": "3.99.0.final.0"}}}}
    monkeypatch.setattr("distributed.Client.get_versions", lambda client: versions)
    monkeypatch.setattr("distributed.Client.run", lambda *_: pytest.fail("code was sent"))
    with start_cluster() as local, pytest.raises(InputError, match=r"Python 3\.99"):
        band("cas-437", Region(rows=(2, 4)), method=Method(scheduler=local.scheduler_address))
