"""Time a whole process and take its peak memory. Every benchmark prints its rows through here."""

import contextlib
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

GBIC = str(Path(sys.executable).with_name("gbic"))


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float


def _memory(process):
    """Proportional set size, so that pages which forked workers share count once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            info = member.memory_full_info()
            total += getattr(info, "pss", info.rss)
    return total


def _run(words, interval):
    start, samples, ended = time.perf_counter(), [0], threading.Event()

    def sample():
        while interval and not ended.wait(interval):
            samples.append(_memory(process))

    with subprocess.Popen([str(word) for word in words], stdout=subprocess.DEVNULL) as started:
        process = psutil.Process(started.pid)
        threading.Thread(target=sample, daemon=True).start()  # Polling for the end would round the time up.
        status, seconds = started.wait(), time.perf_counter() - start
        ended.set()
    if status:
        sys.exit(f"failed: {words}")
    return Timing(seconds, max(samples) / 1e6)


def timed(words, repeats=3, before=lambda: None):
    """The median time of `repeats` undisturbed runs, after one that samples memory. With 0, that one is timed too."""
    before()
    sampled = _run(words, interval=0.02 if repeats else 0.1)
    times = []
    for _ in range(repeats):
        before()
        times.append(_run(words, interval=0).seconds)
    return Timing(sorted(times)[len(times) // 2] if times else sampled.seconds, sampled.peak_mb)


def table(title, *headings):
    print(f"\n### {title}\n")
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
