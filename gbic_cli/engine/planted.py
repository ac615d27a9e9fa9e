"""A planted bicluster, and the index that finds the planted cells of any run of rows."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gbic_cli.engine.background import Cells
from gbic_cli.engine.patterns.layers import Decimals, Factors
from gbic_cli.model.settings import Pattern
from gbic_cli.model.types import Ints, distinct


class Part(NamedTuple):
    """A bicluster's columns of one type.

    Under an effect, `background` holds the numbers beneath it, row after row, and so does `layer` for its own numbers
    if it has no factors. A maximal bicluster keeps the `codes` of its layer.
    """

    pattern: Pattern
    columns: Ints
    factors: Factors | None
    reversed_rows: Ints | None
    effect: str = "replace"
    background: Decimals | None = None
    layer: Decimals | None = None
    codes: Ints | None = None


class Planted(NamedTuple):
    """One planted bicluster: its rows and columns, the final codes of its cells, and its count of each defect.

    With `lags`, each row's cells lie that many columns to the right of `columns`.
    """

    id: int
    kind: str
    rows: Ints
    columns: Ints
    parts: Sequence[Part]
    codes: NDArray[Any]
    defects: Sequence[int]
    lags: Ints | None = None

    @property
    def spanned(self) -> Ints:
        """The columns in which any of its rows has a cell."""
        return self.columns if self.lags is None else distinct(self.columns + distinct(self.lags)[:, None])


def cells_within(cells: Cells, rows: range) -> Cells:
    """Return those of some cells that lie in a run of rows. They must be sorted by row."""
    inside = slice(*cells.rows.searchsorted((rows.start, rows.stop)).tolist())
    return Cells(cells.rows[inside] - rows.start, cells.columns[inside], cells.codes[inside])


class RowSource(Protocol):
    """A matrix that is made a run of rows at a time, as a Dataset is."""

    shape: tuple[int, int]

    def row_chunks(self) -> Iterable[range]: ...
    def codes(self, chunk: range) -> Ints: ...
    def blocks(self) -> Iterable[range]: ...
    def clean_codes_at(self, block: range, rows: Ints, columns: Ints) -> Ints: ...


class PlantedIndex:
    """Finds the planted cells of any run of rows, in time that follows their number.

    It has one entry for each row of each bicluster, sorted by row. `codes` holds the biclusters' cells end to end.
    Background cells that are `replaced`, to keep a bicluster maximal, are found with them.
    """

    def __init__(
        self, rows: Sequence[Ints], columns: Sequence[Ints], lags: Sequence[Ints | None], codes: NDArray[Any]
    ) -> None:
        nothing = np.empty(0, np.int64)
        heights, widths = (np.array([len(each) for each in side], np.int64) for side in (rows, columns))
        all_rows = np.concatenate([nothing, *rows])
        order = all_rows.argsort()
        self._codes = codes
        self._columns = np.concatenate([nothing, *columns])
        self._rows = all_rows[order]
        row_widths = widths.repeat(heights)
        self._widths = row_widths[order]
        self._first_code = (row_widths.cumsum() - row_widths)[order]
        self._first_column = (widths.cumsum() - widths).repeat(heights)[order]
        self.replaced: Cells | None = None
        self._lags = None
        if any(each is not None for each in lags):
            filled = (0 * down if each is None else each for down, each in zip(rows, lags, strict=True))
            self._lags = np.concatenate([*filled])[order]

    def cells(self, rows: range) -> Cells:
        """Return the planted cells in these rows. A shared cell comes once for each owner, with the same code."""
        down, across, slots = self._slots(rows)
        cells = Cells(down, across, self._codes.take(slots).astype(np.int64))
        if self.replaced is None:
            return cells
        return Cells(*map(np.concatenate, zip(cells, cells_within(self.replaced, rows), strict=True)))

    def copy_from(self, background: RowSource) -> None:
        """Set the codes to what the background holds in the same cells."""
        for block in background.blocks():
            down, across, slots = self._slots(block)
            if len(slots):
                self._codes[slots] = background.clean_codes_at(block, down, across)

    def _slots(self, rows: range) -> tuple[Ints, Ints, Ints]:
        """Return each planted cell's row within the run, its column, and its position among the codes."""
        entries = slice(*self._rows.searchsorted((rows.start, rows.stop)).tolist())
        widths = self._widths[entries]
        starts = widths.cumsum() - widths
        slots = (self._first_code[entries] - starts).repeat(widths)
        counter = np.arange(len(slots))
        columns = self._columns.take((self._first_column[entries] - starts).repeat(widths) + counter)
        if self._lags is not None:
            columns += self._lags[entries].repeat(widths)
        return (self._rows[entries] - rows.start).repeat(widths), columns, slots + counter
