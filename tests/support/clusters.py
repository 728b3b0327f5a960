import pytest


def start_cluster(workers=1, threads=1, *, processes=False):
    """A Dask cluster of our own, which listens on the loopback only. Without Dask, skips."""
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        processes=processes,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
