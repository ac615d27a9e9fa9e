"""`dataset.file`: a background whose cells are those of a real matrix."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from gbic_cli.engine.cdf import Cdf, atoms
from gbic_cli.engine.codes import ColumnType
from gbic_cli.engine.correlation import MakeRng
from gbic_cli.engine.rng import Rng, Stage
from gbic_cli.model.settings import Background, DataFile, RealMatrix
from gbic_cli.model.types import Floats, Ints

MAX_QUANTILES = 2**14  # So many describe the file's values to a part in ten thousand.
# A pile of this size stays in cache, and so many are filled side by side at most. Changing them changes the bytes.
PILE_CELLS, MAX_PILES = 2**17, 2**12


class RealCells:
    """The file's cells in one replicate, which has a shuffle of its own."""

    def __init__(self, background: Background, column_type: ColumnType, make_rng: MakeRng) -> None:
        assert background.file
        self._column_type, self._matrix, self._shuffle = column_type, background.file.matrix, background.shuffle
        shuffled = {"columns": _shuffled_columns, "cells": _shuffled_cells}.get(self._shuffle or "")
        self._shuffled = shuffled(self._matrix, column_type, make_rng) if shuffled else None

    def codes(self, rows: range, places: Ints | None, rng: Rng) -> Ints:
        """Return the codes of these rows, end to end."""
        if self._shuffled is not None:
            return self._shuffled[rows.start : rows.stop].astype(np.int64, order="C").reshape(-1)
        codes = real_codes(self._matrix.rows(rows.start, rows.stop), self._column_type)
        for row in codes if self._shuffle == "rows" else ():
            rng.shuffle(row)
        return codes.reshape(-1)


def real_codes(values: Floats, column_type: ColumnType) -> Ints:
    """Round some of a file's values to codes."""
    steps: Floats = np.multiply(values, 10**column_type.decimals, order="C")
    np.rint(steps, out=steps)
    steps -= column_type.low
    return np.fmin(steps, column_type.size, out=steps).astype(np.int64)  # NaN takes the code of a missing cell.


def _blocks(matrix: RealMatrix) -> Iterator[tuple[int, int]]:
    height, step = matrix.shape[0], max(1, PILE_CELLS // matrix.shape[1])
    return ((start, min(start + step, height)) for start in range(0, height, step))


def _shuffle_each(lines: Iterable[Ints], rng: Rng) -> None:
    for line in lines:
        rng.shuffle(wide := line.astype(np.int64))  # NumPy swaps items of this size the quickest.
        line[:] = wide


def _shuffled_columns(matrix: RealMatrix, column_type: ColumnType, make_rng: MakeRng) -> Ints:
    columns = matrix.scratch(np.min_scalar_type(column_type.size)).reshape(matrix.shape[::-1])
    for start, stop in _blocks(matrix):
        columns[:, start:stop] = real_codes(matrix.rows(start, stop), column_type).T
    _shuffle_each(columns, make_rng(Stage.SHUFFLE))
    return columns.T


def _shuffled_cells(matrix: RealMatrix, column_type: ColumnType, make_rng: MakeRng) -> Ints:
    """Deal the cells to random piles and shuffle each. That makes every order as likely, with no jumps about a disk."""
    cells = matrix.scratch(np.min_scalar_type(column_type.size))
    piles = min(MAX_PILES, -(-len(cells) // PILE_CELLS))

    def lots(start: int, stop: int) -> NDArray[np.uint16]:
        return make_rng(Stage.SHUFFLE, start).below(piles, (stop - start) * matrix.shape[1]).astype(np.uint16)

    sizes = sum((np.bincount(lots(*block), minlength=piles) for block in _blocks(matrix)), np.zeros(piles, np.int64))
    ends = sizes.cumsum() - sizes
    for block in _blocks(matrix):
        dealt = lots(*block)
        counts = np.bincount(dealt, minlength=piles)
        ends += counts
        places = (ends - counts.cumsum()).repeat(counts) + np.arange(len(dealt))
        cells[places] = real_codes(matrix.rows(*block), column_type).take(dealt.argsort(kind="stable"))
    _shuffle_each(np.split(cells, ends[:-1]), make_rng(Stage.SHUFFLE))
    return cells.reshape(matrix.shape)


def file_cdf(file: DataFile, decimals: int) -> Cdf:
    """Return the distribution of a file's values, in steps."""
    ordered = file.matrix.sample
    count = min(len(ordered), MAX_QUANTILES)
    steps = np.rint(ordered[(2 * np.arange(count) + 1) * len(ordered) // (2 * count)] * 10**decimals)
    # Each quantile is an atom, so that no value is drawn that the file lacks.
    steps, repeats = np.unique(steps, return_counts=True)
    return atoms(steps, repeats / count)
