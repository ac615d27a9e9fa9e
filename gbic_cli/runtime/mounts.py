"""The mounted file systems, as Linux lists them. On other systems the list is empty."""

import os
import re
from pathlib import Path
from typing import NamedTuple

PROCESS = Path("/proc/self")


class Mount(NamedTuple):
    """A file system of some `kind`, whose folder `root` is seen at `folder`."""

    device: int
    root: str
    folder: Path
    kind: str
    options: list[str]


def mounts() -> list[Mount]:
    """Read the list of mounts, whose layout is in the manual page proc(5)."""
    return [_mount(line) for line in kernel_text(PROCESS / "mountinfo").split("\n") if line]


def kernel_text(path: Path) -> str:
    """Read a file that the kernel provides. One that this system lacks or hides is empty."""
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _mount(line: str) -> Mount:
    fields = [re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), field) for field in line.split(" ")]
    device, root, folder = fields[2:5]
    kind = fields[fields.index("-") + 1]
    return Mount(os.makedev(*map(int, device.split(":"))), root, Path(folder), kind, fields[-1].split(","))
