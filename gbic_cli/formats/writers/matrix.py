"""Writing a matrix of numbers that is in memory, with its labels and in full precision."""

import csv
import io
from collections.abc import Iterable, Iterator

import numpy as np

from gbic_cli.formats import safe_write
from gbic_cli.formats.matrices.cells import is_text
from gbic_cli.formats.matrices.source import row_slices
from gbic_cli.model.matrix import Matrix

FORMATS = ("tsv", "csv", "parquet", "npy")


def corner_of(matrix: Matrix) -> str:
    """Return the heading of the row labels. It is G-Bic's, unless readers could then take the labels for values."""
    return "X" if all(map(is_text, [*matrix.row_labels, *matrix.column_labels])) else "id"


def matrix_content(matrix: Matrix, format: str) -> safe_write.Content:
    """Return the content of the matrix's file in one of `FORMATS`. An NPY file has no place for labels."""
    if format in ("tsv", "csv"):
        return _text(matrix, "\t" if format == "tsv" else ",")
    file = io.BytesIO()
    if format == "npy":
        np.save(file, matrix.values)
    else:
        import pandas as pd

        pd.DataFrame(matrix.values, list(matrix.row_labels), list(matrix.column_labels)).to_parquet(file)
    return file.getvalue()


def _text(matrix: Matrix, separator: str) -> Iterator[str]:
    """Yield the lines in blocks. Arrow gives each number its shortest exact text, and a missing cell is empty."""
    import pyarrow as pa
    import pyarrow.compute as pc

    yield _line([corner_of(matrix), *matrix.column_labels], separator) + "\n"
    for rows in row_slices(*matrix.shape):
        block = matrix.values[rows] + 0.0  # No -0 is written.
        cells = pa.array(block.ravel(), mask=np.isnan(block.ravel())).cast(pa.string()).fill_null("")
        starts = np.arange(0, block.size + 1, block.shape[1], dtype=np.int32)
        lines = pc.binary_join(pa.ListArray.from_arrays(starts, cells), separator).to_pylist()
        labels = (_line([label, ""], separator) for label in matrix.row_labels[rows])
        yield "".join(f"{label}{line}\n" for label, line in zip(labels, lines, strict=True))


def _line(cells: Iterable[str], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
