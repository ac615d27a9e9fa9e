"""Containers and SLURM jobs, acted out with the files and variables that the kernel's and SLURM's manuals describe."""

import errno
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import gbic_cli
from gbic_cli.runtime import allocation, mounts
from gbic_cli.runtime.allocation import available_memory
from gbic_cli.runtime.workers import available_cores, default_jobs

GIB = 2**30
V2 = "30 24 0:26 / {0} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "33 32 0:30 {1} {0}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "35 32 0:32 {1} {0}/cpuset rw - cgroup cgroup rw,cpuset\n"
    "36 32 0:33 {1} {0}/memory rw - cgroup cgroup rw,memory\n"
    "42 32 0:39 / {0}/unified rw - cgroup2 cgroup2 rw\n"
)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine of 64 cores and 512 GiB, on which this process is in the given cgroups."""
    monkeypatch.setattr(mounts, "PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=512 * GIB))
    monkeypatch.setattr(os, "environ", {name: text for name, text in os.environ.items() if "SLURM" not in name})

    def put(cgroup="", mounted="", files=(), root="/"):
        (tmp_path / "cgroup").write_text(cgroup)
        (tmp_path / "mountinfo").write_text(mounted.format(f"{tmp_path}/c\\040g", root))
        for name, text in dict(files).items():
            (tmp_path / "c g" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "c g" / name).write_text(f"{text}\n")
        allocation._cgroups.cache_clear()

    put()
    yield put
    allocation._cgroups.cache_clear()


def version_1(folder, quota, memory):
    cpu = {"cpu.cfs_quota_us": quota, "cpu.cfs_period_us": 100000}
    files = {f"cpu,cpuacct/{folder}/{name}": text for name, text in cpu.items()}
    return files | {f"memory/{folder}/memory.limit_in_bytes": memory}


IN_V1 = "4:memory:{0}\n3:cpuset:/\n2:cpu,cpuacct:{0}\n1:name=systemd:/\n0::/\n"
CGROUPS = {
    "none": ((), 64, 512),
    "v2 container": (("0::/\n", V2, {"cpu.max": "150000 100000", "memory.max": 4 * GIB}), 2, 4),
    "v2 unlimited": (("0::/\n", V2, {"cpu.max": "max 100000", "memory.max": "max"}), 64, 512),
    "v2 throttled": (("0::/a\n", V2, {"a/cpu.max": "10000 100000", "a/memory.high": GIB}), 1, 1),
    "v2 above": (("0::/j/s\n", V2, {"j/cpu.max": "800 100", "j/memory.max": 8 * GIB, "j/s/memory.max": "max"}), 8, 8),
    "v2 outside": (("0::/../other\n", V2, {"cpu.max": "100 100", "memory.max": GIB}), 64, 512),
    "v1 container": ((IN_V1.format("/docker/a"), V1, version_1(".", 300000, 2 * GIB), "/docker/a"), 3, 2),
    "v1 unlimited": ((IN_V1.format("/"), V1, version_1(".", -1, 9223372036854771712)), 64, 512),
    "v1 above": ((IN_V1.format("/j/s"), V1, version_1("j", 400000, 6 * GIB) | version_1("j/s", -1, 2**62)), 4, 6),
}


@pytest.mark.parametrize(("files", "cores", "gib"), CGROUPS.values(), ids=CGROUPS)
def test_cgroups(machine, files, cores, gib):
    machine(*files)
    assert (available_cores(), default_jobs(), available_memory()) == (cores, cores, gib * GIB)


@pytest.mark.parametrize(
    ("variables", "cores", "jobs", "gib"),
    [
        ({"CPUS_PER_TASK": "4", "CPUS_ON_NODE": "8", "MEM_PER_CPU": "2048"}, 4, 4, 16),
        ({"CPUS_ON_NODE": "16", "MEM_PER_NODE": "1024"}, 16, 4, 1),
        ({"CPUS_ON_NODE": "128", "MEM_PER_NODE": "0"}, 64, 64, 512),
        ({"CPUS_PER_TASK": "", "MEM_PER_NODE": "plenty"}, 64, 64, 512),
    ],
)
def test_slurm(machine, variables, cores, jobs, gib):
    os.environ.update({f"SLURM_{name}": text for name, text in variables.items()})
    assert (available_cores(), default_jobs(), available_memory()) == (cores, jobs, gib * GIB)


def hollow_matrix(folder, rows, columns):
    """A file that takes no room, and whose first cell is refused as soon as it is read."""
    np.lib.format.open_memmap(folder / "m.npy", "w+", np.float16, (rows, columns))[0, 0] = np.inf
    return folder / "m.npy"


def test_a_matrix_too_large_for_its_container_is_not_loaded(machine, gbic, tmp_path):
    machine("0::/\n", V2, {"memory.max": 200_000_000})
    done = gbic("mine", "cheng-church", hollow_matrix(tmp_path, 6000, 5000))
    assert done.status == 2 and "needs 0.24 GB or more, too much for the 0.20 GB" in done.err


@pytest.mark.parametrize("transpose", [False, True])
def test_the_coherent_search_refuses_a_matrix_before_it_is_loaded(gbic, tmp_path, transpose):
    path = hollow_matrix(tmp_path, 6000, 5000)
    done = gbic("mine", "coherent", path, *["--transpose"] * transpose)
    assert done.status == 2 and "25,000,000 cells at most, and this matrix has 30,000,000" in done.err
    with pytest.raises(gbic_cli.InputError, match="25,000,000 cells at most"):
        gbic_cli.mine("coherent", path, transpose=transpose)
    with pytest.raises(gbic_cli.InputError, match=r"m\.npy: the built-in search takes 25,000,000"):
        gbic_cli.fit(path, transpose=transpose)


def test_a_study_does_not_load_a_matrix_that_the_coherent_search_would_refuse(gbic, tmp_path, monkeypatch):
    monkeypatch.setattr("gbic_cli.mining.limits.MAX_COHERENT_CELLS", 99)
    monkeypatch.setattr("gbic_cli.study.datasets.RunInput.matrix", None)
    spec = "dataset: {rows: 10, columns: 10}\nbiclusters: {count: 1, rows: 3, columns: 3}\n"
    (tmp_path / "s.yaml").write_text(spec + "algorithms: {c: {use: coherent}}")
    gbic("run", tmp_path / "s.yaml", "-o", tmp_path, "-j", 1, "--no-report")
    assert "99 cells at most, and this matrix has 100" in next(tmp_path.glob("s/runs/*/*/log.txt")).read_text()


STARVED = """
import resource, sys, psutil, gbic_cli.api.mining
from gbic_cli.cli.main import main
room = psutil.Process().memory_info().vms + 100_000_000
resource.setrlimit(resource.RLIMIT_AS, (room, room))
main()
"""


def test_running_out_of_memory_gives_no_traceback(tmp_path):
    command = [sys.executable, "-c", STARVED, "mine", "cheng-church", hollow_matrix(tmp_path, 6000, 5000)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "ran out of memory" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "error", [RuntimeError("can't start new thread"), ImportError("a.so: failed to map segment from shared object")]
)
def test_memory_may_run_out_without_a_memory_error(gbic, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr("gbic_cli.cli.main.app_for", fail)
    assert "ran out of memory" in gbic().err


def test_a_sound_dataset_is_not_blamed_for_a_lack_of_memory(gbic, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    gbic("generate", "baseline/real", "--set", "output.formats=npy", "-o", tmp_path)
    monkeypatch.setattr("mmap.mmap", fail)
    for done in gbic("verify", tmp_path), gbic("mine", "cheng-church", *tmp_path.rglob("*.npy")):
        assert done.status == 1 and "ran out of memory" in done.err and "cannot be read" not in done.out + done.err
