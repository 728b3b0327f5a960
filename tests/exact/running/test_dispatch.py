"""The one loop for threads and clusters, the reasons to stop, and the clock."""

import threading
from functools import partial

import pytest

from e2exact import Limits
from e2exact.board.runtime import machine
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.stops import Reason
from e2exact.running.cluster import ClusterLostError
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.stopping import until_stopped
from e2exact.running.workers import open_workers
from e2exact.solvers.child import ChildLostError


class Functions(Workload):
    def __init__(self, *functions):
        self.jobs = (Job(number, function) for number, function in enumerate(functions))
        self.entered = []

    def goes_on(self, open_jobs):
        return True

    def next_jobs(self, open_jobs):
        return self.jobs

    def enter(self, key, value):
        self.entered.append(key)


def run(workload, clock=None):
    clock = clock or Clock()
    with open_workers(clock, 2) as workers:
        dispatch(workload, workers, clock)
    return workload.entered


def fail(error):
    raise error


def test_a_slow_job_holds_up_the_order_of_entry_but_not_the_other_jobs():
    last_has_run = threading.Event()
    workload = Functions(last_has_run.wait, *[int] * 8, last_has_run.set)
    workload.in_order = True
    assert run(workload) == list(range(10))


def test_after_a_signal_the_open_jobs_may_still_hand_in_their_values():
    told_to_stop = threading.Event()

    class Interrupted(Functions):
        def goes_on(self, open_jobs):
            return not open_jobs or fail(KeyboardInterrupt)

        def wind_down(self, open_jobs):
            told_to_stop.set()

    clock = Clock()
    assert run(Interrupted(partial(told_to_stop.wait, 60)), clock) == [0]
    assert clock.stopped_by.reason is Reason.SIGNAL


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (ClusterLostError, Reason.CLUSTER_LOST),
        (ChildLostError, Reason.SOLVER_LOST),
        (MemoryError, Reason.OUT_OF_MEMORY),
    ],
)
def test_a_failed_job_is_never_entered_and_gives_a_typed_reason(error, reason):
    clock, workload = Clock(), Functions(partial(fail, error))
    with until_stopped(clock):
        run(workload, clock)
    assert (workload.entered, clock.stopped_by.reason, clock.interrupted) == ([], reason, False)


def test_a_bug_is_no_reason_to_stop_quietly():
    with pytest.raises(ZeroDivisionError), until_stopped(Clock()):
        run(Functions(partial(fail, ZeroDivisionError)))


def test_the_clock_measures_work_in_nodes_only_under_a_node_limit():
    counted, timed = Clock(Limits(node_limit=100)), Clock(Limits(time_limit=1000))
    for clock in (counted, timed):
        clock.spend(30)
    assert (counted.work_done, counted.work_left, counted.racing_threads) == (30, 70, 1)
    assert timed.work_left > 100
    assert counted.allowing(nodes=5, seconds=0).work_left == 5
    assert timed.allowing(nodes=5, seconds=0).expired
    part = timed.counting_apart(nodes=1)
    part.spend(2)
    assert (part.nodes, part.expired, timed.nodes) == (2, False, 30)
    with pytest.raises(AttributeError):
        counted.limits = Limits()


VERSION_2 = {
    "proc/self/cgroup": "0::/jobs/ours",
    "sys/fs/cgroup/jobs/cpu.max": "150000 100000",
    "sys/fs/cgroup/jobs/ours/cpu.max": "max 100000",
    "sys/fs/cgroup/jobs/memory.max": "max",
    "sys/fs/cgroup/jobs/ours/memory.max": str(2**29),
}
# Inside a container, the group's own folder is often mounted as the root of the tree.
VERSION_1 = {
    "proc/self/cgroup": "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n2:cpuset:/",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "200000",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": str(2**29),
}
NO_QUOTA = {
    **VERSION_1,
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
}


@pytest.mark.parametrize(
    ("files", "quotas"),
    [(VERSION_2, (2, 512)), (VERSION_1, (2, 512)), (NO_QUOTA, (None, None)), ({}, (None, None))],
)
def test_a_containers_quotas_are_read(tmp_path, files, quotas):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert (machine.cpu_quota(tmp_path), machine.memory_quota_mb(tmp_path)) == quotas


def test_the_defaults_honour_the_quotas_and_a_users_own_choice_stands(monkeypatch):
    monkeypatch.setattr(machine, "cpu_quota", lambda: 1)
    monkeypatch.setattr("e2exact.board.runtime.clock.memory_quota_mb", lambda: 512)
    default, chosen = Clock().part(), Clock(Limits(threads=3, memory_mb=400)).part()
    assert (default.threads, default.limits.memory_mb) == (1, 256)
    assert (chosen.threads, chosen.limits.memory_mb) == (3, 400)


def test_one_failed_job_does_not_lose_the_values_of_the_others():
    told_to_stop = threading.Event()

    class Patient(Functions):
        def wind_down(self, open_jobs):
            told_to_stop.set()

    clock, workload = Clock(), Patient(told_to_stop.wait, partial(fail, MemoryError))
    with until_stopped(clock):
        run(workload, clock)
    assert (workload.entered, clock.failure.reason) == ([0], Reason.OUT_OF_MEMORY)
