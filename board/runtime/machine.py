"""The cores and the memory that this process may use.

A container's quotas do not show in the processor affinity or in the machine's memory. Linux keeps
them in the files of the process's control group, and of the groups above it.
"""

import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Version 1 of control groups writes a number near 2**63 where there is no limit on memory.
_NO_MEMORY_LIMIT = 2**60


def usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min(cores, cpu_quota() or cores)


def usable_memory_mb() -> int:
    import psutil

    installed: int = psutil.virtual_memory().total // 2**20
    return min(installed, memory_quota_mb() or installed)


@functools.cache
def cpu_quota(root: Path = Path("/")) -> int | None:
    """Return the quota in cores, rounded up, or None if there is none."""
    quotas = []
    for group in _control_groups(root, "cpu"):
        # Version 2 has both numbers in one file, and version 1 a file for each.
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)


@functools.cache
def memory_quota_mb(root: Path = Path("/")) -> int | None:
    """Return the quota in megabytes, or None if there is none."""
    quotas = [
        size // 2**20
        for group in _control_groups(root, "memory")
        for size in _numbers(group, "memory.max", "memory.limit_in_bytes")
        if size < _NO_MEMORY_LIMIT
    ]
    return min(quotas, default=None)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folders whose limits bind this process. Some of them may not exist."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", maxsplit=2)
        if controllers and controller not in controllers.split(","):
            continue
        # Version 2 names no controller, and has one tree for all of them.
        tree = root / "sys/fs/cgroup" / (controller if controllers else "")
        group = PurePosixPath(name.lstrip("/"))
        yield from (tree / folder for folder in (group, *group.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Return the positive numbers in these files. Both "max" and -1 mean that there is no limit."""
    words = " ".join(_text(group / file) for file in files).split()
    return [int(word) for word in words if word.isdigit() and int(word) > 0]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
