"""The time that a result reports for itself, and the machine on which a run's times were taken."""

import json
import math
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gbic_cli import __version__
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.runtime.allocation import available_memory
from gbic_cli.runtime.workers import available_cores

SECONDS_SUFFIX = ".seconds"


@dataclass(frozen=True)
class OwnTime:
    """The time of an algorithm alone, without starting its program or reading its data."""

    seconds: float
    cpu_seconds: float | None = None


def seconds_beside(result: Path) -> Path:
    """Return the file in which a result of any format may give its time."""
    return result.with_name(result.name + SECONDS_SUFFIX)


def own_time(result: Path) -> OwnTime | None:
    """Read a result's time from the keys `seconds` and `cpu_seconds` of its JSON, or else from the file beside it."""
    content, document = result.read_bytes(), None
    with suppress(ValueError, RecursionError):  # The reader of its biclusters says what is wrong with it.
        document = json.loads(content) if b'"seconds"' in content else None
    if isinstance(document, dict) and document.get("seconds") is not None:
        return _checked([document["seconds"], document.get("cpu_seconds")], result)
    if (beside := seconds_beside(result)).is_file():
        return _checked(beside.read_text("utf-8-sig", "replace").split(), beside)
    return None


def _checked(given: list[object] | list[str], source: Path) -> OwnTime:
    with suppress(TypeError, ValueError, OverflowError):
        # R's jsonlite writes a number as a list of one.
        times = [float(np.ravel(np.asarray(each, float)).item()) for each in given if each is not None]
        if all(0 <= time < math.inf for time in times):
            return OwnTime(*times)
    raise InputError(f"{source} gives the time {quoted(given)}. Give its seconds as a number from 0 up")


@cache
def this_machine() -> dict[str, str | int]:
    """Describe the hardware and software, for a paper's methods. No name of a user or a host is among it."""
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    return {
        "cpu": model[1] if model else platform.processor() or platform.machine(),
        "cores": available_cores(),
        "memory_gb": round(available_memory() / 2**30),
        "system": platform.system(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "gbic": __version__,
    }
