"""`dataset.file`: a background whose cells are those of a real matrix."""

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
        self._shuffled = shuffled(self._matrix, make_rng) if shuffled else None

    def codes(self, rows: range, places: Ints | None, rng: Rng) -> Ints:
        """Return the codes of these rows, end to end."""
        start, stop = rows.start, rows.stop
        values = self._matrix.rows(start, stop) if self._shuffled is None else self._shuffled[start:stop]
        codes = real_codes(values, self._column_type)
        for row in codes if self._shuffle == "rows" else ():
            rng.shuffle(row)
        return codes.reshape(-1)


def real_codes(values: Floats, column_type: ColumnType) -> Ints:
    """Round some of a file's values to codes."""
    steps: Floats = np.multiply(values, 10**column_type.decimals, order="C")
    np.rint(steps, out=steps)
    steps -= column_type.low
    return np.fmin(steps, column_type.size, out=steps).astype(np.int64)  # NaN takes the code of a missing cell.


def _shuffled_columns(matrix: RealMatrix, make_rng: MakeRng) -> Floats:
    columns, rng = matrix.copy(transposed=True), make_rng(Stage.SHUFFLE)
    for column in columns:
        rng.shuffle(column)
    return columns.T


def _shuffled_cells(matrix: RealMatrix, make_rng: MakeRng) -> Floats:
    """Deal the cells to random piles and shuffle each. That makes every order as likely, with no jumps about a disk."""
    (height, width), cells = matrix.shape, matrix.copy(transposed=False).reshape(-1)
    piles, step = min(MAX_PILES, -(-len(cells) // PILE_CELLS)), max(1, PILE_CELLS // width)

    def lots(start: int) -> NDArray[np.uint16]:
        return make_rng(Stage.SHUFFLE, start).below(piles, min(step, height - start) * width).astype(np.uint16)

    starts = range(0, height, step)
    sizes = sum((np.bincount(lots(start), minlength=piles) for start in starts), np.zeros(piles, np.int64))
    ends = sizes.cumsum() - sizes
    for start in starts:
        dealt = lots(start)
        counts = np.bincount(dealt, minlength=piles)
        ends += counts
        places = (ends - counts.cumsum()).repeat(counts) + np.arange(len(dealt))
        cells[places] = matrix.rows(start, min(start + step, height)).take(dealt.argsort(kind="stable"))
    rng = make_rng(Stage.SHUFFLE)
    for pile in np.split(cells, ends[:-1]):
        rng.shuffle(pile)
    return cells.reshape(height, width)


def file_cdf(file: DataFile, decimals: int) -> Cdf:
    """Return the distribution of a file's values, in steps."""
    ordered = file.matrix.sample
    count = min(len(ordered), MAX_QUANTILES)
    steps = np.rint(ordered[(2 * np.arange(count) + 1) * len(ordered) // (2 * count)] * 10**decimals)
    # Each quantile is an atom, so that no value is drawn that the file lacks.
    steps, repeats = np.unique(steps, return_counts=True)
    return atoms(steps, repeats / count)
