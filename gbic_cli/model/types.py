"""The type aliases that several packages share, and three small helpers that go with them."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Reals = NDArray[np.floating[Any]]  # Of either precision.
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
FilePath = str | os.PathLike[str]
Progress = Callable[[float, float], None]  # Called with the work done so far and the work in all.


def no_progress(done: float, total: float) -> None:
    """Ignore a report of progress."""


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """Return the distinct numbers in ascending order. np.unique is slower, and first imports all of numpy.ma."""
    ascending = np.sort(numbers, axis=None)
    return np.concatenate([ascending[:1], ascending[1:][ascending[1:] != ascending[:-1]]])


def keep_freed_memory(up_to: int = 30 * 2**20) -> None:
    """Make the allocator reuse freed memory, ahead of work that makes and frees many arrays of a few megabytes.

    Once glibc has freed one large block, it reuses smaller ones and stops asking the kernel for fresh pages. `up_to` is
    that block's size in bytes. The default is just under 32 MiB, the largest that has this effect.
    """
    np.empty(up_to, np.uint8)
