"""A small process that starts algorithms, measures them and ends them with all their children.

It reads one request a line and answers each. It exists because a child inherits its parent's peak memory, because
only a process apart can clean up after gbic is killed, and so that Python algorithms can be forked with NumPy loaded.
"""

import atexit
import contextlib
import ctypes
import gc
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

if sys.platform != "win32":
    import resource

PR_SET_CHILD_SUBREAPER = 36
POSIX = os.name == "posix"
RUSAGE_BYTES = 1 if sys.platform == "darwin" else 1024  # The unit in which the system gives peak memory.
# Memory is sampled less often as a run goes on, because a sample of many processes takes milliseconds.
FIRST_SAMPLE_SECONDS, SAMPLE_SHARE, MAX_SAMPLE_SECONDS = 0.1, 0.25, 1
LIMITED_SAMPLE_SECONDS = 0.1  # The longest pause under a memory limit. Few programs gain 500 MB in that time.
EXIT_SECONDS = 3  # Ample for joblib's workers to exit. What a function still has running after that is ended.
KILL_WAIT_SECONDS = 5  # A process that outlasts SIGKILL by this much is stuck in the kernel, and is left.

Request = dict[str, Any]


class _Algorithm:
    """A started algorithm's process, with its exit `status` once it has ended, and its `peak` memory in bytes."""

    def __init__(self, request: Request, signals: int) -> None:
        self.status: int | None = None
        self.peak, self.signals = 0, signals
        os.chdir(request["folder"])  # Windows would not look for a program in the `cwd` of Popen.
        with Path(request["log"]).open("ab") as log, Path(request["stdout"] or request["log"]).open("ab") as out:
            if request["fork"]:
                self.pid = os.fork()
                if self.pid == 0:
                    _become_algorithm(request, out.fileno(), log.fileno())
            else:
                self.process = subprocess.Popen(
                    request["words"],
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=log,
                    start_new_session=True,
                )
                self.pid = self.process.pid

    def ended(self, wait: bool = False) -> bool:
        if self.status is None and not POSIX:
            self.status = self.process.wait() if wait else self.process.poll()
        elif self.status is None:
            pid, status, usage = os.wait4(self.pid, 0 if wait else os.WNOHANG)
            if pid:
                self.status = os.waitstatus_to_exitcode(status)
                self.peak = max(self.peak, usage.ru_maxrss * RUSAGE_BYTES)
        return self.status is not None

    def wait(self, seconds: float) -> bool:
        """Wait so long or until a child ends, and return whether gbic is still alive."""
        if not POSIX:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(seconds)
            return True
        readable = select.select([sys.stdin, self.signals], [], [], seconds)[0]
        if self.signals in readable:
            os.read(self.signals, select.PIPE_BUF)
        return sys.stdin not in readable  # gbic sends nothing during a run, so that is the end of our input.

    def sample_memory(self) -> None:
        """Add up the memory of all its processes. The system tells the peak only of each one alone, at its end."""
        descendants = _descendants()
        self.peak = max(self.peak, sum(_memory_of(each, len(descendants) > 1) for each in descendants))

    def end(self) -> None:
        """Kill the process and all its descendants, even those that they start meanwhile."""
        descendants = _descendants()
        if POSIX:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        while descendants:
            for member in descendants:
                with contextlib.suppress(psutil.Error):
                    member.kill()
            self.ended(wait=True)
            gone, _ = psutil.wait_procs(descendants, timeout=KILL_WAIT_SECONDS)
            descendants = _descendants() if gone else []


def _descendants() -> list[psutil.Process]:
    """Return this process's descendants. psutil reads every process of the machine, so the kernel is asked first."""
    if sys.platform == "linux":
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return []
    return psutil.Process().children(recursive=True)


def _memory_of(process: psutil.Process, shares_pages: bool) -> int:
    """Return a process's bytes of memory, or 0 if it has ended."""
    # Only Linux divides shared pages among their users, by a slower call. macOS denies that call to all but root.
    if shares_pages and sys.platform == "linux":
        with contextlib.suppress(psutil.Error):
            return process.memory_full_info().pss
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _become_algorithm(request: Request, out: int, log: int) -> None:
    """In the forked child, do what `python -m MODULE ARGUMENT` would. This never returns."""
    status = 1
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        for handled in (signal.SIGTERM, signal.SIGCHLD):
            signal.signal(handled, signal.SIG_DFL)
        for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (out, 1), (log, 2)):
            os.dup2(source, target)
        *_, module, argument = request["words"]
        status = import_module(module).main(argument)
        signal.signal(signal.SIGALRM, lambda *_: os._exit(status))
        signal.alarm(EXIT_SECONDS)
        # Python's own exit is slow. These two steps of it let joblib and others remove their shared memory and files.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        sys.stdout.flush()
    finally:
        os._exit(status)


def children_cpu_seconds() -> float:
    """Return the CPU time of all this process's descendants. Windows does not keep that of those that have ended."""
    seconds = 0.0
    if sys.platform != "win32":
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = usage.ru_utime + usage.ru_stime
    for living in _descendants():  # The workers of joblib and of a fork server outlive the call that used them.
        with contextlib.suppress(psutil.Error):
            times = living.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _supervise(request: Request, signals: int) -> dict[str, Any]:
    """Run one request to its end or to one of its limits, and return the answer."""
    cpu_before, start = children_cpu_seconds(), time.perf_counter()
    try:
        algorithm = _Algorithm(request, signals)
    except (OSError, ValueError) as error:
        return {"problem": f"{request['words'][0]} cannot be started: {getattr(error, 'strerror', error)}"}
    timeout, next_sample = request["timeout"] or float("inf"), FIRST_SAMPLE_SECONDS
    memory = (request["memory"] or float("inf")) * 1e6
    longest_pause = LIMITED_SAMPLE_SECONDS if request["memory"] else MAX_SAMPLE_SECONDS
    try:
        while not algorithm.ended() and algorithm.peak <= memory and (elapsed := time.perf_counter() - start) < timeout:
            if elapsed >= next_sample:
                algorithm.sample_memory()
                next_sample = elapsed + min(elapsed * SAMPLE_SHARE, longest_pause)
            elif not algorithm.wait(min(next_sample, timeout) - elapsed):
                algorithm.end()
                shutil.rmtree(request["scratch"], ignore_errors=True)
                Path(request["log"]).unlink(missing_ok=True)
                sys.exit()
        seconds, status = time.perf_counter() - start, algorithm.status
    finally:
        algorithm.end()
    # A peak between two samples counts too, so that the outcome does not depend on when they were taken.
    limit = "memory" if algorithm.peak > memory else "timeout" if status is None else ""
    costs = {"seconds": seconds, "cpu_seconds": children_cpu_seconds() - cpu_before or None, "peak": algorithm.peak}
    return {"status": status, "limit": limit, **costs}


def _signal_pipe() -> int:
    """Return a descriptor that becomes readable when a child ends. Windows has no such signal."""
    reader, writer = os.pipe()
    if POSIX:
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    return reader


def main(preloaded: list[str]) -> None:
    if sys.platform == "linux":  # Descendants that detach themselves then stay ours to end.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    for module in preloaded:
        with contextlib.suppress(ImportError):  # The run itself reports it.
            import_module(module)
    gc.freeze()  # Otherwise a fork's garbage collector would copy all these modules' pages, in the algorithm's time.
    signals = _signal_pipe()
    for line in sys.stdin:
        print(json.dumps(_supervise(json.loads(line), signals)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
