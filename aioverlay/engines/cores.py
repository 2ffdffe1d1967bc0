"""How many threads inference gets.

A matrix product is split evenly and waits for its slowest part, so a thread on a slow core, or one that a container's
quota has paused, holds back all the others.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

MAX_THREADS = 8  # Beyond this, the limit is memory bandwidth and not arithmetic.
FAST_SHARE = 0.7  # A core with less than this share of the best one's capacity is an efficiency core.

_chosen: int | None = None


def set_thread_count(count: int | None) -> None:
    """Use this many threads for each model that is loaded from now on. None goes back to what suits the machine."""
    global _chosen
    _chosen = count


def thread_count() -> int:
    return _chosen or _suitable_count()


@cache
def _suitable_count() -> int:
    if sys.platform == "linux":
        count = min(fast_cores(os.sched_getaffinity(0)), cpu_quota() or MAX_THREADS)
    elif sys.platform == "darwin":
        answer = subprocess.run(["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"], capture_output=True)
        count = int(answer.stdout or psutil.cpu_count(logical=False) or 1)
    else:
        count = psutil.cpu_count(logical=False) or 1
    return min(count, MAX_THREADS)


def fast_cores(allowed: set[int], root: Path = Path("/")) -> int:
    """How many physical cores of the fast kind Linux has among the allowed CPUs."""
    devices = root / "sys/devices"
    cpus = allowed - _cpu_list(_read(devices / "cpu_atom/cpus")) or allowed  # Intel lists its efficiency cores here.
    capacity = {cpu: int(_read(devices / f"system/cpu/cpu{cpu}/cpu_capacity") or 1) for cpu in cpus}
    fast = [cpu for cpu in cpus if capacity[cpu] >= FAST_SHARE * max(capacity.values())]
    return len({_read(devices / f"system/cpu/cpu{cpu}/topology/thread_siblings_list") or cpu for cpu in fast})


def cpu_quota(root: Path = Path("/")) -> int | None:
    """How many whole CPUs this process's control groups let it keep busy, if they set a limit."""
    limits = [_read(group / "cpu.max").split() for group in control_groups(root)]
    limits.append([_read(root / f"sys/fs/cgroup/cpu/cpu.cfs_{name}_us") for name in ("quota", "period")])
    shares = [int(limit[0]) // int(limit[1]) for limit in limits if len(limit) == 2 and "".join(limit).isdigit()]
    return max(1, min(shares)) if shares else None


def control_groups(root: Path = Path("/")) -> Iterator[Path]:
    """The folders of this process's control group and of those above it. The limits of each one apply."""
    own = next((line[4:] for line in _read(root / "proc/self/cgroup").splitlines() if line.startswith("0::/")), "")
    for group in (Path(own), *Path(own).parents):
        yield root / "sys/fs/cgroup" / group


def _cpu_list(text: str) -> set[int]:
    """The CPUs in a list such as `0-3,8`."""
    spans = [span.split("-") for span in text.split(",") if span]
    return {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
