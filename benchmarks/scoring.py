"""score against scikit-learn's consensus_score, measure on dlblc, enrich, and reading matrices."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import consensus_score
from timing import GBIC, row, table, timed

import gbic_cli
from gbic_cli.formats.biclusters.found import found_pieces
from gbic_cli.formats.biclusters.read import as_biclusters

rng = np.random.default_rng(0)


def solutions(count, shape, most):
    """Random biclusters, which overlap freely, and a result that gets a tenth of each one's members wrong."""
    truth = [
        [
            rng.choice(length, rng.integers(top // 3, top), replace=False)
            for length, top in zip(shape, most, strict=True)
        ]
        for _ in range(count)
    ]
    found = [
        [
            np.append(own[len(own) // 10 :], rng.choice(length, len(own) // 10))
            for own, length in zip(each, shape, strict=True)
        ]
        for each in truth
    ]
    return as_biclusters(truth, shape), as_biclusters(found, shape)


def masks(biclusters, shape):
    return tuple(
        np.array([np.isin(np.arange(length), (each.rows, each.columns)[axis]) for each in biclusters])
        for axis, length in enumerate(shape)
    )


def called(work, repeats=3):
    """The median time of a call in this process, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2], result


def command(title, *words):
    timing = timed(words, repeats=1)
    row(title, f"{timing.seconds:.2f}", f"{timing.peak_mb:.0f}")


def unrelated(count, shape, size):
    """Two solutions of one size, drawn apart. Large ones cover most cells several times, which is CSI's worst case."""
    axes = list(zip(shape, size, strict=True))
    sides = [[[rng.choice(*axis, replace=False) for axis in axes] for _ in range(count)] for _ in range(2)]
    return [as_biclusters(side, shape) for side in sides]


def against_scikit_learn(kind, truth, found):
    sides = masks(truth, truth.shape), masks(found, truth.shape)
    table(f"Scoring 500 against 500 {kind} on 20000 × 500, in Python", "Call", "Seconds", "Times faster")
    peer, expected = called(lambda: consensus_score(*sides), repeats=1)
    row("scikit-learn's consensus_score", f"{peer:.2f}", 1)
    for title, measures in (("consensus", ["consensus"]), ("all 14 measures", None)):
        seconds, scores = called(lambda measures=measures: gbic_cli.score(truth, found, measures=measures))
        assert abs(scores["consensus"] - expected) < 1e-9
        row(f"gbic, {title}", f"{seconds:.3f}", f"{peer / seconds:.0f}")


def scoring(folder):
    for count, shape, most in (
        (10, (1000, 100), (50, 10)),
        (500, (20_000, 500), (300, 30)),
        (3000, (138_000, 27_000), (500, 100)),
    ):
        paths = folder / "truth.json", folder / "found.json"
        for path, biclusters in zip(paths, solutions(count, shape, most), strict=True):
            path.write_text("".join(found_pieces(biclusters, shape)))
        command(f"score, {count} against {count} on {shape[0]} × {shape[1]}", GBIC, "score", *paths)


def on_generated_data(folder):
    biclusters = {"count": 100, "rows": 150, "columns": 15, "patterns": ["additive"]}
    gbic_cli.generate({"dataset": {"rows": 20_000, "columns": 500}, "biclusters": biclusters}).write(folder, "d")
    data, truth, sets, network = (folder / name for name in ("d_data.tsv", "d_bics.json", "sets.gmt", "edges.tsv"))
    genes = np.array([f"x{gene}" for gene in range(20_000)])
    sets.write_text(
        "".join("\t".join([f"S{n}", "", *rng.choice(genes, rng.integers(5, 200))]) + "\n" for n in range(10_000))
    )
    network.write_text("".join(f"{one}\t{two}\n" for one, two in rng.choice(genes[:12_000], (200_000, 2))))
    gbic_cli.generate({"dataset": {"rows": 700, "columns": 30_000}, "biclusters": {"count": 0}}).write(folder, "wide")
    for size, path in (("700 × 30000", folder / "wide_data.tsv"), ("20000 × 500", data)):
        script = f"import gbic_cli; gbic_cli.read_matrix({str(path)!r})"
        command(f"read_matrix, {size} TSV", sys.executable, "-c", script)
    command("measure, 100 biclusters on it", GBIC, "measure", data, truth)
    command("enrich, 10000 gene sets", GBIC, "enrich", data, truth, "--sets", sets)
    command("enrich, 200000 edges among 12000 genes", GBIC, "enrich", data, truth, "--network", network)


if __name__ == "__main__":
    against_scikit_learn("similar biclusters of up to 300 × 30", *solutions(500, (20_000, 500), (300, 30)))
    against_scikit_learn("unrelated biclusters of 400 × 40", *unrelated(500, (20_000, 500), (400, 40)))
    table("Judging biclusters, as whole commands", "Job", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        scoring(Path(scratch))
        if reference := os.environ.get("GBIC_REFERENCE_DATA"):
            dlblc = Path(reference, "dlblc")
            command("measure, dlblc's 7669 biclusters", GBIC, "measure", dlblc / "dlblc.csv", dlblc / "Additive.txt")
        on_generated_data(Path(scratch))
