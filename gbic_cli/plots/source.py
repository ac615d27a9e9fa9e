"""Access to the matrix that is drawn, whether it is in memory or streamed from its file."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np

from gbic_cli.formats.matrices.read import as_matrix, read_labels, read_matrix, stream_matrix
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.types import Floats, Ints, Mask

MAX_CELLS_HELD = 10_000_000  # 80 MB of values. A larger matrix is streamed from its file each time that it is needed.
BLOCK_CELLS = 1 << 18  # A block of this size stays in the processor's cache.


@dataclass(frozen=True, eq=False)
class MatrixView:
    """A matrix's labels and column types, with a way to read its values.

    `read` yields blocks of rows from the first to the last. `whole` is the matrix itself, or None if it is too large to
    hold.
    """

    row_labels: Sequence[str]
    column_labels: Sequence[str]
    symbolic: Mask
    alphabet: tuple[str, ...]
    read: Callable[[], Iterator[Floats]]
    whole: Matrix | None = None

    @classmethod
    def of(cls, matrix: Matrix) -> "MatrixView":
        """Make a view of a matrix in memory."""
        read = partial(_in_memory, matrix)
        return cls(matrix.row_labels, matrix.column_labels, matrix.symbolic, matrix.alphabet, read, matrix)

    @classmethod
    def open(cls, data: Any, **reading: Unpack[MatrixOptions]) -> "MatrixView":
        """Make a view of a file or of values in memory. `reading` says how a file is read."""
        if not isinstance(data, str | os.PathLike):
            return cls.of(as_matrix(data))
        labels = read_labels(data, **reading)
        if labels.shape[0] * labels.shape[1] <= MAX_CELLS_HELD:
            return cls.of(read_matrix(data, **reading))
        first = next(stream_matrix(data, **reading))
        return cls(
            labels.row_labels, labels.column_labels, first.symbolic, first.alphabet, partial(_from_file, data, reading)
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_labels), len(self.column_labels)

    def blocks(self) -> Iterator[tuple[int, Floats]]:
        """Yield the values in blocks of rows, each with the index of its first row."""
        start, step = 0, max(1, BLOCK_CELLS // max(1, self.shape[1]))
        for values in self.read():
            for offset in range(0, len(values), step):
                yield start + offset, values[offset : offset + step]
            start += len(values)

    def submatrices(self, wanted: Sequence[tuple[Ints, Ints]]) -> list[Matrix]:
        """Extract several submatrices in one pass. Each is given by its rows, in ascending order, and its columns.

        A table of columns gives each row its own, and the leftmost give the labels.
        """
        wanted = [(rows, np.atleast_2d(columns)) for rows, columns in wanted]
        parts = [np.empty((len(rows), columns.shape[1])) for rows, columns in wanted]
        for start, values in self.blocks():
            for part, (rows, columns) in zip(parts, wanted, strict=True):
                first, last = rows.searchsorted([start, start + len(values)])
                if first < last:
                    part[first:last] = values[
                        rows[first:last, None] - start, np.broadcast_to(columns, part.shape)[first:last]
                    ]
        return [
            self.labelled(part, rows, columns.min(axis=0)) for part, (rows, columns) in zip(parts, wanted, strict=True)
        ]

    def labelled(self, values: Floats, rows: Ints, columns: Ints) -> Matrix:
        """Make a matrix of these values, with the labels and types of these rows and columns."""
        row_labels = [self.row_labels[row] for row in rows.tolist()]
        column_labels = [self.column_labels[column] for column in columns.tolist()]
        return Matrix(values, row_labels, column_labels, self.symbolic[columns], self.alphabet)


def _in_memory(matrix: Matrix) -> Iterator[Floats]:
    yield matrix.values


def _from_file(path: str | os.PathLike[str], reading: MatrixOptions) -> Iterator[Floats]:
    return (block.values for block in stream_matrix(path, **reading))


def submatrix(matrix: Matrix, rows: Ints, columns: Ints) -> Matrix:
    return MatrixView.of(matrix).labelled(matrix.values[np.ix_(rows, columns)], rows, columns)
