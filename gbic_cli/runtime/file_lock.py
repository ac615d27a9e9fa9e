"""Letting one process at a time write in a folder.

The system frees a lock when its holder dies, so none is ever stale. Where it has no locks that all machines see,
`folder_lock` stands in. The `filelock` package is not used, because its lock file cannot be removed safely while others
wait, and every dataset's folder would keep one.
"""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from gbic_cli.runtime.mounts import mounts

LOCK = ".gbic-lock"
FOLDER_SUFFIX = "-holder"
LOCK_NAMES = (LOCK, LOCK + FOLDER_SUFFIX)

# The answers of Lustre without `-o flock`, of NFS without its lock service, and of some others.
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL, 524)  # 524 is Linux's ENOTSUPP.
# With these options, Lustre, NFS and SMB grant a lock without telling other machines.
LOCAL_LOCKS = {"localflock", "local_lock=all", "local_lock=flock", "nobrl"}
# What NFS and GlusterFS answer for an open file that another machine has deleted.
DELETED = (errno.ENOENT, errno.ESTALE)
POLL_SECONDS = 0.05
OPEN_ATTEMPTS = 20 if sys.platform == "win32" else 1  # Windows denies access to a file while another deletes it.

if sys.platform == "win32":
    import msvcrt

    def _acquire(descriptor: int, wait: bool) -> None:
        while True:
            try:
                return msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            except PermissionError:
                if not wait:
                    raise BlockingIOError from None
                time.sleep(POLL_SECONDS)
else:
    import fcntl

    def _acquire(descriptor: int, wait: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(folder: Path, name: str = LOCK, wait: bool = True) -> Iterator[None]:
    """Hold a folder's lock, making the folder if need be. The file `name` is in the folder for just that long.

    Without `wait`, raises BlockingIOError if another process holds the lock.
    """
    path = folder / name
    with ExitStack() as stack:
        was_there, file = path.exists(), _system_lock(path, wait)
        if file:
            stack.enter_context(file)
        else:
            from gbic_cli.runtime.folder_lock import holding

            if not was_there:  # Nobody else would remove it if this process now gives up.
                path.unlink(missing_ok=True)
            stack.enter_context(holding(folder / (name + FOLDER_SUFFIX), wait))
            path.touch()
        stack.callback(_remove, path, file)
        yield


def _opened(path: Path) -> BinaryIO:
    attempts = OPEN_ATTEMPTS
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            return path.open("ab", buffering=0)
        except FileNotFoundError:  # Another run may have cleared the empty folder away.
            if path.parent.exists():
                raise
        except PermissionError:
            if not (attempts := attempts - 1):
                raise
            time.sleep(POLL_SECONDS)


def _system_lock(path: Path, wait: bool) -> BinaryIO | None:
    """Return the file, open and locked, or None if its file system has no locks that all machines see."""
    while True:  # The last holder removes the file, so that one who waited on it must start again.
        with ExitStack() as stack:
            file = stack.enter_context(_opened(path))
            try:
                if _locks_locally(os.fstat(file.fileno()).st_dev):
                    return None
                _acquire(file.fileno(), wait)
                if os.path.samestat(path.stat(), os.fstat(file.fileno())):
                    stack.pop_all()
                    return file
            except OSError as error:
                if error.errno in NO_LOCKS:
                    return None
                if error.errno not in DELETED:
                    raise


@cache
def _locks_locally(device: int) -> bool:
    """Whether a device's locks hold on this machine only. It is looked up late, as it may be mounted on first use."""
    return any(mount.device == device and not LOCAL_LOCKS.isdisjoint(mount.options) for mount in mounts())


def _remove(path: Path, file: BinaryIO | None) -> None:
    """Delete a lock's file while it is still held, so that no process can lock it and then lose it."""
    with suppress(OSError):
        try:
            path.unlink()
        except PermissionError:  # Windows deletes no open file. That also protects one that another process has opened.
            if file:
                file.close()
                path.unlink()
