import pytest

from aioverlay.engines import cores


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({}, None),
        ({"cpu.max": "max 100000"}, None),
        ({"cpu.max": "250000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"a/cpu.max": "300000 100000", "a/b/cpu.max": "600000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": 400000, "cpu/cpu.cfs_period_us": 100000}, 4),
        ({"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, None),
    ],
)
def test_the_tightest_quota_counts(tmp_path, files, quota):
    write(tmp_path / "sys/fs/cgroup", files)
    assert cores.cpu_quota(write(tmp_path, {"proc/self/cgroup": "0::/a/b"})) == quota


def test_efficiency_cores_and_second_threads_are_left_out(tmp_path):
    siblings = {
        f"system/cpu/cpu{n}/topology/thread_siblings_list": ["0-1", "2-3"][n // 2] if n < 4 else n for n in range(12)
    }
    write(tmp_path / "sys/devices", {"cpu_atom/cpus": "4-11", **siblings})
    assert cores.fast_cores(set(range(12)), tmp_path) == 2
    assert cores.fast_cores({4, 5, 6}, tmp_path) == 3


def test_little_cores_are_known_by_their_capacity(tmp_path):
    capacities = [400, 400, 400, 400, 870, 870, 870, 1024]
    write(tmp_path / "sys/devices/system/cpu", {f"cpu{n}/cpu_capacity": each for n, each in enumerate(capacities)})
    assert cores.fast_cores(set(range(8)), tmp_path) == 4


def test_the_count_can_be_set():
    found = cores.thread_count()
    cores.set_thread_count(13)
    try:
        assert cores.thread_count() == 13
    finally:
        cores.set_thread_count(None)
    assert 1 <= cores.thread_count() == found <= cores.MAX_THREADS
