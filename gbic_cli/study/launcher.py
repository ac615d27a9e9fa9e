"""Running one process to its end, through a supervisor that is kept for the next."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from gbic_cli.formats.stored import last_lines

PYTHON_MODULE = (sys.executable, "-u", "-P", "-m")
FORKS = sys.platform == "linux"  # Elsewhere, system libraries do not survive a fork.

# Runs share the machine, so a library that took every core for each would spoil all their times.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

# An error's message may stand well above the end of a log: R, Julia and Java print warnings or a stack below it.
ERROR_SEARCH_LINES, MAX_ERROR_LINES = 100, 4
BOX = "╭╮╰╯─│ "  # Many programs draw a box round their error.
_ERROR = re.compile(r"(Error( in |:)|ERROR:|error: (?!called from)|Exception in thread|Caused by:|[\w.]+Error:)")
_AFTER_ERROR = re.compile(r"Execution halted|Backtrace:|Stacktrace:|at |error: called from")

_idle: dict[tuple[str, ...], list["subprocess.Popen[str]"]] = defaultdict(list)


@dataclass(frozen=True)
class ProcessResult:
    """How a process ended. `problem` is empty if its exit status was 0, and `limit` names the one that it passed."""

    problem: str
    limit: str = ""
    seconds: float | None = None
    cpu_seconds: float | None = None
    peak_mb: float | None = None


def launch(
    words: Sequence[str],
    folder: Path,
    scratch: Path,
    log: Path,
    limits: Mapping[str, float | None],
    *,
    stdout: Path | None = None,
    preloaded: tuple[str, ...] = (),
) -> ProcessResult:
    """Run a command in `folder` and wait for it. Its output goes to `log`, unless `stdout` takes that.

    `limits` holds `timeout` in seconds and `memory` in MB.
    With `preloaded` modules, `words` must be PYTHON_MODULE, a module and the argument of its `main`. That is then
    called in a fork of a process which has loaded them, and so saves their import in every run.
    """
    preloaded = preloaded if FORKS else ()
    paths = {"folder": folder, "scratch": scratch, "log": log, "stdout": stdout}
    request = {"words": list(words), "fork": bool(preloaded), **limits, **paths}
    supervisor = _supervisor(preloaded)
    assert supervisor.stdin and supervisor.stdout
    answer = ""
    try:
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(request, default=str), file=supervisor.stdin, flush=True)
            answer = supervisor.stdout.readline()
    finally:
        if answer:
            _idle[preloaded].append(supervisor)
        else:
            supervisor.communicate()  # At the end of its input, it kills the algorithm and exits.
    return _outcome(**json.loads(answer)) if answer else ProcessResult("the process that watched over it was killed")


def error_in_log(log: Path) -> str:
    """Return the last error message in a failed process's log, or else its last line."""
    unboxed = (line.strip(BOX) for line in last_lines(log, ERROR_SEARCH_LINES))
    lines = [line for line in unboxed if line and not line.startswith("Calls: ")]
    start = next((at for at in reversed(range(len(lines))) if _ERROR.match(lines[at])), len(lines) - 1)
    following = takewhile(lambda line: not _AFTER_ERROR.match(line), lines[start + 1 : start + MAX_ERROR_LINES])
    return " ".join([*lines[start : start + 1], *following])


def dismiss_supervisors() -> None:
    """End the supervisors that wait for another run."""
    while _idle:
        for supervisor in _idle.popitem()[1]:
            supervisor.terminate()
            supervisor.communicate()


def _supervisor(preloaded: tuple[str, ...]) -> "subprocess.Popen[str]":
    """Return a waiting supervisor that has loaded these modules, or start one."""
    with contextlib.suppress(IndexError):
        while (supervisor := _idle[preloaded].pop()).poll() is not None:
            supervisor.communicate()
        return supervisor
    return subprocess.Popen(
        [*PYTHON_MODULE, "gbic_cli.study.supervisor", *preloaded],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=ONE_THREAD | dict(os.environ),
        start_new_session=True,
    )


def _outcome(problem: str = "", status: int = 0, limit: str = "", peak: int = 0, **times: float) -> ProcessResult:
    """Put a supervisor's answer into words. A negative `status` is a signal."""
    if limit:
        problem = (
            "it ran out of time" if limit == "timeout" else f"it passed its memory limit, with {peak / 1e6:,.0f} MB"
        )
    elif status < 0:
        hint = ", perhaps for lack of memory" if status == -signal.SIGKILL else ""
        problem = f"it was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
    elif status:
        problem = f"it ended with exit status {status}"
    return ProcessResult(problem, limit, peak_mb=round(peak / 1e6, 1) or None, **times)
