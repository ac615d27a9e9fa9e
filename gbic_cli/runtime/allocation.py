"""The cores and the memory that this process may use. In a container or a SLURM job, the machine has more."""

import math
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from gbic_cli.runtime import mounts

MIB = 2**20  # SLURM's "megabyte".


def core_limit() -> float:
    """Return the most cores that SLURM and the cgroups' CPU quotas allow, or infinity."""
    limits = [_slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE") or math.inf]
    for folder in _cgroups("cpu"):
        # Version 2 has both numbers in one file. Without a quota, it holds "max", and version 1 holds -1.
        match _words(folder / name for name in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")):
            case [quota, period, *_] if quota.isdecimal():
                limits.append(math.ceil(int(quota) / int(period)))
    return min(limits)


def available_memory() -> int:
    """Return the bytes of memory that the machine has, or that SLURM or a cgroup allows if that is less."""
    import psutil

    return int(min(psutil.virtual_memory().total, memory_limit()))


def memory_limit() -> float:
    """Return the most bytes of memory that SLURM and the cgroups allow, or infinity."""
    asked = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")  # --mem=0 asks for all of it.
    # Above memory.high a process is not killed, but is slowed almost to a halt.
    names = ("memory.max", "memory.high", "memory.limit_in_bytes")
    files = (folder / name for folder in _cgroups("memory") for name in names)
    return min([asked * MIB or math.inf, *map(int, filter(str.isdecimal, _words(files)))])


def _slurm(name: str) -> int:
    """Return the number in one of SLURM's environment variables, or 0."""
    text = os.environ.get(f"SLURM_{name}", "")
    return int(text) if text.isdecimal() else 0


def _words(files: Iterable[Path]) -> list[str]:
    return [word for file in files for word in mounts.kernel_text(file).split()]


@cache
def _cgroups(controller: str) -> list[Path]:
    """Return the folder of this process's cgroup and of each one above it, since all their limits apply."""
    folders, mounted = list[Path](), mounts.mounts()
    for line in mounts.kernel_text(mounts.PROCESS / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)  # Version 2 names no controller.
        cgroup = PurePosixPath(path)
        for mount in mounted if controller in controllers.split(",") or not controllers else ():
            holds = mount.kind == "cgroup" and controller in mount.options if controllers else mount.kind == "cgroup2"
            # A container mounts only its own part of the tree, and a path with ".." lies outside that part.
            if holds and cgroup.is_relative_to(mount.root) and ".." not in cgroup.parts:
                inner = cgroup.relative_to(mount.root)
                folders += (mount.folder / each for each in (inner, *inner.parents))
    return folders
