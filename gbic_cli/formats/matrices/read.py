"""Reading a matrix from a file (whole, in blocks of rows, or only its labels), or taking it from a Python object."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gbic_cli.formats.matrices.adjusting import transposed, with_missing, without_columns
from gbic_cli.formats.matrices.registry import load_reader
from gbic_cli.formats.matrices.source import DefaultLabels, MatrixSource, merged_order, natural_order
from gbic_cli.formats.triplet import TRUTH_TXT
from gbic_cli.model.errors import GbicError, InputError, raise_if_out_of_memory
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.matrix_options import READING_LOG, MatrixOptions, listed
from gbic_cli.model.text import counted, printable, quoted
from gbic_cli.model.types import FilePath
from gbic_cli.runtime.allocation import available_memory

# A larger matrix would leave no room for any work on it.
MAX_MEMORY_SHARE = 0.8
# These take 64 MB, which even a small container has, so its memory need not be looked up.
_SMALL_MATRIX_CELLS = 1 << 23
# Room for this many cells is set aside at most, while the number of rows is unknown.
_RESERVED_CELLS = 1 << 25
_NUMBERS_AS_OBJECTS = ("floating", "integer", "integer-na", "mixed-integer-float", "decimal")

SizeCheck = Callable[[int], None]


@dataclass(frozen=True)
class Labels:
    """A matrix without its values. An axis that has no labels gets x0, x1… or y0, y1…."""

    row_labels: Sequence[str]
    column_labels: Sequence[str]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_labels), len(self.column_labels)


def read_matrix(path: FilePath, check_size: SizeCheck | None = None, **options: Unpack[MatrixOptions]) -> Matrix:
    """Read a whole matrix, in the format that its extension or its first lines name, or else as a table of text.

    `check_size` may refuse the matrix. It is told the least number of cells that it can have, whenever that grows.
    """
    source = _open(Path(path), options, check_size)
    matrix = _whole(Path(path), source, check_size)
    _log(path, source, matrix.shape, options)
    return matrix


def stream_matrix(path: FilePath, **options: Unpack[MatrixOptions]) -> Iterator[Matrix]:
    """Yield a matrix in blocks of consecutive rows, a few million cells at most. All blocks share one alphabet."""
    return _stream(Path(path), _open(Path(path), options))


def read_labels(path: FilePath, **options: Unpack[MatrixOptions]) -> Labels:
    """Read a matrix's labels without parsing its values."""
    source = _open(Path(path), options)
    with _as_input_error(Path(path)):
        labels = Labels(source.row_labels(), source.column_labels)
    _log(path, source, labels.shape, options)
    return labels


def _log(path: FilePath, source: MatrixSource, shape: tuple[int, int], options: MatrixOptions) -> None:
    """Say in one line what was read and what was left out."""
    line = f"{path}: read {counted(shape[0], 'row')} × {counted(shape[1], 'column')} from {source.kind}"
    if missing := listed(options.get("missing_value")):
        line += f", with {' and '.join(map(str, missing))} as missing"
    if source.left_out:
        line += f"; left out {'; '.join(source.left_out)}"
    logging.getLogger(READING_LOG).info(printable(line))


def _open(path: Path, options: MatrixOptions, check_size: SizeCheck | None = None) -> MatrixSource:
    if path.exists() and not path.is_file() and not path.is_dir():
        raise InputError(f"{path} is a pipe. Name the matrix's file, such as <name>_data.tsv")
    path.stat()
    if path.name.lower().removesuffix(".gz").endswith(".json") or path.name.endswith(TRUTH_TXT):
        raise InputError(f"{path} holds biclusters, and a matrix is wanted here, such as <name>_data.tsv")
    with _as_input_error(path):
        source: MatrixSource = load_reader(path)(path, options)
        for name in ("label_column", "long", "sheet", "layer"):
            if options.get(name) not in (None, False) and name not in source.options:
                raise InputError(f"--{name.replace('_', '-')} does not apply to {path}, {source.kind}. Leave it out")
        if "drop_column" not in source.options:
            source = without_columns(path, source, options)
        source = with_missing(source, listed(options.get("missing_value")))
        whole = partial(_whole, path, source, check_size)
        return transposed(path, source, whole) if options.get("transpose") else source


def _whole(path: Path, source: MatrixSource, check_size: SizeCheck | None) -> Matrix:
    columns, memory = len(source.column_labels), cache(available_memory)

    def require_room(rows: int) -> None:
        """Refuse a matrix that would not fit in memory, or that is too large for the caller."""
        cells = rows * columns
        if check_size:
            check_size(cells)
        if cells > _SMALL_MATRIX_CELLS and 8 * cells > MAX_MEMORY_SHARE * memory():
            raise InputError(
                f"{path} needs {8 * cells / 1e9:.2f} GB or more, too much for the {memory() / 1e9:.2f} GB of memory "
                "that gbic may use here. Give it more, as with SLURM's --mem or Docker's --memory, or use a part of "
                "the matrix"
            )

    require_room(source.rows or 0)
    # A cell of text takes two bytes or more. Rows that stay unused take no memory, and more are added if needed.
    expected = source.rows or min(path.stat().st_size // 2, _RESERVED_CELLS) // max(columns, 1)
    values, labels = np.empty((expected, columns)), list[str]()
    for block in _stream(path, source):
        start, stop = len(labels), len(labels) + block.shape[0]
        require_room(stop)
        if stop > len(values):
            values.resize((stop + stop // 8, columns), refcheck=False)
        values[start:stop] = block.values
        labels += block.row_labels
    values.resize((len(labels), columns), refcheck=False)
    labels = DefaultLabels(labels) if isinstance(block.row_labels, DefaultLabels) else labels
    return Matrix(values, labels, block.column_labels, block.symbolic, block.alphabet)


def _stream(path: Path, source: MatrixSource) -> Iterator[Matrix]:
    rows = 0
    with _as_input_error(path):
        types = source.types()
        for labels, values in source.blocks(types):
            labels = DefaultLabels.of("x", len(values), rows) if labels is None else labels
            if np.isinf(values).any():
                row, column = np.argwhere(np.isinf(values))[0]
                raise InputError(
                    f"{path}: row {quoted(labels[row])}, column {quoted(source.column_labels[column])} is infinite. "
                    "Replace it by a number, or give --missing-value=inf or --missing-value=-inf"
                )
            if values.size:
                rows += len(values)
                yield Matrix(values, labels, source.column_labels, types.symbolic, types.alphabet)
    if not rows:
        raise InputError(f"{path} has no rows of values")


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    """Turn whatever a library raises for a damaged file into an InputError that names the file."""
    try:
        yield
    except (GbicError, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise_if_out_of_memory(error)
        raise InputError(f"{path} cannot be read as a matrix: {str(error)[:200]}") from error


def as_matrix(data: Any) -> Matrix:
    """Convert a path, a generated dataset, a DataFrame, an AnnData, or a dense or sparse array to a Matrix."""
    if isinstance(data, Matrix):
        return data
    if isinstance(data, str | os.PathLike):
        return read_matrix(data)
    if hasattr(data, "obs_names"):
        data = data.to_df()
    if hasattr(data, "iloc") and data.ndim == 2:
        matrix = _matrix_of_frame(data)
    elif isinstance(getattr(data, "matrix", None), Matrix):
        matrix = data.matrix
    else:
        values = _numbers(data)
        rows, columns = values.shape
        matrix = Matrix(
            values, DefaultLabels.of("x", rows), DefaultLabels.of("y", columns), np.zeros(columns, dtype=bool)
        )
    if np.isinf(matrix.values).any():
        raise InputError("the matrix holds an infinite value. Replace it by a number, or by NaN for missing")
    return matrix


def _numbers(data: Any) -> Any:
    try:
        if np.ma.isMaskedArray(data):
            data = np.ma.filled(data.astype(np.float64), np.nan)
        values = np.asarray(data.toarray() if hasattr(data, "toarray") else data, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the matrix is no array of numbers ({error}). Give symbols in a DataFrame") from None
    if values.ndim != 2 or not values.size:
        raise InputError(f"the matrix needs rows and columns, and its shape is {values.shape}")
    return values


def _matrix_of_frame(frame: Any) -> Matrix:
    """Convert a DataFrame. Columns that are not numbers are symbolic, and categories keep their order."""
    from pandas.api.types import infer_dtype

    symbolic = np.array([kind.kind not in "biuf" for kind in frame.dtypes], dtype=bool)
    values = np.empty(frame.shape)
    values[:, ~symbolic] = frame.iloc[:, ~symbolic].to_numpy(dtype=np.float64, na_value=np.nan)
    for at in np.flatnonzero(symbolic):  # Transposing a table with labels leaves its numbers in columns of objects.
        if infer_dtype(column := frame.iloc[:, at]) in _NUMBERS_AS_OBJECTS:
            symbolic[at], values[:, at] = False, column.where(column.notna(), np.nan)
    columns = [frame.iloc[:, column] for column in np.flatnonzero(symbolic)]
    declared = merged_order([*map(str, column.cat.categories)] for column in columns if column.dtype == "category")
    seen = {str(symbol) for column in columns for symbol in column.dropna().unique()}
    alphabet = tuple(dict.fromkeys([*declared, *natural_order(seen)]))
    positions = {symbol: position for position, symbol in enumerate(alphabet)}
    for at, column in zip(np.flatnonzero(symbolic), columns, strict=True):
        codes, symbols = column.factorize()
        values[:, at] = np.array([*(positions[str(symbol)] for symbol in symbols), np.nan])[codes]
    rows, names = (
        DefaultLabels.of(prefix, len(index)) if list(index) == list(range(len(index))) else list(map(str, index))
        for prefix, index in (("x", frame.index), ("y", frame.columns))
    )
    return Matrix(_numbers(values), rows, names, symbolic, alphabet)
