"""The steps from a real matrix to a figure, as commands and in Python, on a small matrix and on a large one.

Name steps to time only those.
"""

import os
import sys
import tempfile
import time

import numpy as np
from timing import GBIC, row, table, timed

import gbic_cli

SIZES = {"small": (1300, 70, 14), "large": (13_000, 700, 140)}
VIEWS = ("mountains", "surface", "forestogram", "flows", "furby", "integrated")
DATA, FOUND = "d_data.tsv", "d_bics.json"
STEPS = ("center=columns", "top=50%", "zscore=rows")


def write_inputs(rows, columns, count):
    sizes = {"rows": {"distribution": "uniform", "min": 25, "max": 90}, "columns": 9}
    planted = {"count": count, **sizes, "patterns": ["additive", "constant", "order_preserving"]}
    spec = {"seed": 77, "dataset": {"rows": rows, "columns": columns}, "biclusters": planted, "quality": {"noise": 0.1}}
    gbic_cli.generate(spec).write(".", "d")
    np.savetxt("edges.tsv", np.random.default_rng(7).integers(0, rows, (10 * rows, 2)), "x%d", "\t")


def plot(kind):
    flags, keywords = (["--network", "edges.tsv"], {"network": "edges.tsv"}) if kind == "integrated" else ([], {})
    inputs = [DATA] if kind == "forestogram" else [DATA, FOUND]
    words = ["plot", kind, *inputs, *flags, "-o", "command.png"]
    return words, lambda: gbic_cli.plot(kind, *inputs, output="call.png", **keywords)


JOBS = {
    "prepare": (
        ["prepare", DATA, *STEPS, "-o", "command.tsv"],
        lambda: gbic_cli.prepare(DATA, *STEPS),
    ),
    "filter": (
        ["filter", DATA, FOUND, "--overlap", "25%", "--max-p", "0.05", "-o", "command.gmt"],
        lambda: gbic_cli.write_biclusters("call.gmt", gbic_cli.filter(DATA, FOUND, overlap="25%", max_p=0.05), DATA),
    ),
    "measure": (["measure", DATA, FOUND], lambda: gbic_cli.measure(DATA, FOUND)),
    "mine hierarchical": (
        ["mine", "hierarchical", DATA, "-o", "command.json"],
        lambda: gbic_cli.mine("hierarchical", DATA),
    ),
    **{f"plot {kind}": plot(kind) for kind in VIEWS},
    "report": (["report", DATA, "-o", "command.html"], lambda: gbic_cli.report(DATA, "call.html")),
}


def figures(words, call):
    command, start = timed([GBIC, *words, "-q"], repeats=0), time.perf_counter()
    call()
    return f"{command.seconds:.2f} s, {command.peak_mb:.0f} MB", f"{time.perf_counter() - start:.2f} s"


if __name__ == "__main__":
    cells = {name: [] for name in JOBS if name in sys.argv[1:] or not sys.argv[1:]}
    for size in (SIZES["small"], *SIZES.values()):  # The first round loads the libraries, and is not shown.
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_inputs(*size)
            for name, found in cells.items():
                found += figures(*JOBS[name])
            os.chdir("/")
    headings = (f"{rows} × {columns}, {way}" for rows, columns, _ in SIZES.values() for way in ("command", "Python"))
    table("From a matrix to a figure", "Step", *headings)
    for name, found in cells.items():
        row(name, *found[2:])
