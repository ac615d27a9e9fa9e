"""How fast `read_matrix` is beside other readers of text. `--scaling` times each format at one and ten times a size."""

import gzip
import multiprocessing
import statistics
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from pyarrow import csv
from timing import row, table

import gbic_cli

RNG = np.random.default_rng(0)
TABS = csv.ParseOptions(delimiter="\t")
# All but the last give what gbic gives, which is one array of floats.
READERS = {
    "gbic": gbic_cli.read_matrix,
    "Polars": lambda path: pl.read_csv(path, separator="\t").drop("gene").cast(pl.Float64).to_numpy(),
    "PyArrow": lambda path: csv.read_csv(path, None, TABS).drop("gene").to_pandas().to_numpy(float),
    "pandas": lambda path: pd.read_csv(path, sep="\t", index_col=0).to_numpy(float),
    "Polars, without the array": lambda path: pl.read_csv(path, separator="\t"),
}
TABLES = {
    "Log expression, 23000 × 430": lambda: RNG.normal(7, 2, (23000, 430)).round(4),
    "Counts, 23000 × 430": lambda: RNG.negative_binomial(1, 0.01, (23000, 430)),
    "Full precision, 10000 × 200": lambda: RNG.normal(size=(10000, 200)),
    "Wide, 100 × 20000": lambda: RNG.normal(size=(100, 20000)).round(3),
    "Tall, 200000 × 10": lambda: RNG.normal(size=(200000, 10)).round(3),
}


def labelled(values):
    frame = pl.DataFrame(values, [f"GSM{column}" for column in range(values.shape[1])], orient="row")
    return frame.insert_column(0, pl.Series("gene", [f"G{gene}" for gene in range(len(values))]))


def seconds(read, path):
    """The median wall time and CPU time of three runs."""
    runs = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        read(path)
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [statistics.median(times) for times in zip(*runs, strict=True)]


def beside_peers(folder):
    table("Reading a TSV in a running Python: seconds (CPU seconds)", "Input", "MB", *READERS)
    for title, values in TABLES.items():
        labelled(values()).write_csv(path := folder / "m.tsv", separator="\t")
        times = ["{:.2f} ({:.2f})".format(*seconds(read, path)) for read in READERS.values()]
        row(title, f"{path.stat().st_size / 1e6:.0f}", *times)


def in_a_fork(read, path):
    """The CPU time of one reading in a process that has just been forked, as a study's worker has."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def child():
        start = time.process_time()
        read(path)
        results.put(time.process_time() - start)

    process = context.Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    return results.get()


def small(folder):
    gbic_cli.generate("baseline/real").write(folder, "small")
    read, path = gbic_cli.read_matrix, folder / "small_data.tsv"
    again = seconds(read, path)[1]
    forked = statistics.median(in_a_fork(read, path) for _ in range(9))
    table("Reading a generated TSV: CPU milliseconds", "Input", "In a running Python", "Just after a fork")
    row("1000 × 100", f"{again * 1e3:.1f}", f"{forked * 1e3:.1f}")


def files(folder, genes, samples=100):
    """Write one matrix of counts in each format, and yield each path with the options that it needs."""
    import anndata
    import h5py
    import openpyxl
    from scipy import io, sparse

    values = RNG.poisson(1, (genes, samples))
    frame, stored = labelled(values), sparse.csc_matrix(values)

    def text(name, above, body, below=""):
        (folder / name).write_text(above + body.write_csv(separator="\t") + below)
        return folder / name, {}

    def described(**columns):
        return frame.select("gene", *(pl.lit(cell).alias(name) for name, cell in columns.items()), pl.exclude("gene"))

    yield text("m.tsv", "", frame, "__no_feature" + "\t9" * samples)
    yield text("m.gct", f"#1.2\n{genes}\t{samples}\n", described(Description="a gene"))
    yield text("m.pcl", "", described(NAME="a gene", GWEIGHT=1))
    yield text("series.txt", "!series_matrix_table_begin\n", frame, "!series_matrix_table_end\n")
    full = described(IDENTIFIER="A").with_columns(title=pl.lit("a gene"))
    yield text("gds.soft", "!dataset_table_begin\n", full, "!dataset_table_end\n")
    yield text("counts.txt", "", described(Chr=1, Start=1, End=9, Strand="+", Length=9).rename({"gene": "Geneid"}))
    yield text("long.tsv", "", frame.unpivot(index="gene"))[0], {"long": True}
    attributes = "".join(f"@attribute {name} numeric\n" for name in frame.columns[1:])
    (folder / "m.arff").write_text(f"{attributes}@data\n" + frame.drop("gene").write_csv(include_header=False))
    frame.write_parquet(folder / "m.parquet")
    io.savemat(folder / "m.mat", {"X": values, "genes": frame["gene"].to_numpy()})
    anndata.AnnData(stored).write_h5ad(folder / "m.h5ad")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for line in [frame.columns, *frame.iter_rows()]:
        sheet.append(line)
    book.save(folder / "m.xlsx")
    with h5py.File(folder / "m.h5", "w") as file:
        for key, words in {"barcodes": frame.columns[1:], "genes": frame["gene"], "gene_names": frame["gene"]}.items():
            file[f"genome/{key}"] = np.array([*words], "S")
        for key in ("data", "indices", "indptr"):
            file[f"genome/{key}"] = getattr(stored, key)
    with gzip.open(folder / "matrix.mtx.gz", "wb", 1) as stream:
        io.mmwrite(stream, stored)
    (folder / "genes.tsv").write_text("\n".join(frame["gene"]))
    for name in ("m.arff", "m.parquet", "m.mat", "m.h5ad", "m.xlsx", "m.h5", "matrix.mtx.gz"):
        yield folder / name, {}


def scaling(folder):
    """The peak is what Python and NumPy allocate. The libraries' own buffers do not count."""
    figures = {}
    for genes in (500, 5000):
        for path, options in files(folder, genes):
            read = partial(gbic_cli.read_matrix, **options)
            _, cpu = seconds(read, path)
            tracemalloc.start()
            read(path)
            figures.setdefault(path.name, []).append((cpu, tracemalloc.get_traced_memory()[1] / 1e6))
            tracemalloc.stop()
    table("Reading 500 × 100 and 5000 × 100", "File", "CPU seconds", "Ten times as large", "Peak MB", "Ten times")
    for name, (small, large) in figures.items():
        row(name, f"{small[0]:.3f}", f"{large[0]:.3f}", f"{small[1]:.1f}", f"{large[1]:.1f}")


with tempfile.TemporaryDirectory() as name:
    for topic in [scaling] if "--scaling" in sys.argv else [small, beside_peers]:
        topic(Path(name))
