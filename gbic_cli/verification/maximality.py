"""Checking that no row or column from outside a maximal bicluster fits its pattern.

A line is a row or a column. Only lines that surely fit are counted, so that rounding never makes a fault.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gbic_cli.model.types import Ints, Mask
from gbic_cli.verification.overlap import among
from gbic_cli.verification.parsing.cells import Codes
from gbic_cli.verification.parsing.truth import TruthBicluster, TruthPart
from gbic_cli.verification.settings import ColumnSettings, ExpectedSettings

_SURELY = 0.499  # Of a step: a little less than rounding can move a cell.
_DRAWS = 1000  # A distribution that gives one value so many times in a row is taken for a constant.


class KnownLayer(NamedTuple):
    """The whole layer of one part of a bicluster, and its factors, which are in the units of the data."""

    part: TruthPart
    cells: Codes
    factors: Mapping[str, Codes]


class MaximalityScan:
    """Looks through a matrix, block by block, for the lines that fit each of these biclusters.

    `file_blank` is what a real matrix is taken to repeat: by default 0, as the truth does not say whether it is sparse.
    """

    def __init__(
        self,
        layers: Mapping[TruthBicluster, Sequence[KnownLayer]],
        expected: ExpectedSettings | None,
        file_blank: float = 0,
    ) -> None:
        self._parts: dict[TruthBicluster, list[_PartScan]] = {}
        if layers and expected:
            kinds = expected.symbolic, expected.numeric
            blanks = [[file_blank] if expected.file else _blanks(kind, expected) if kind else [] for kind in kinds]
            for each, known in layers.items():
                self._parts[each] = [_PartScan(each, layer, expected, blanks[layer.part.numeric]) for layer in known]
        self._rows: dict[TruthBicluster, int] = {}

    def add(self, block: Codes, first_row: int) -> None:
        rows = np.arange(first_row, first_row + len(block))
        for bicluster, parts in self._parts.items():
            inside = among(rows, bicluster.rows)
            for lag in range(int(parts[0].lags.max()) + 1):
                fits = ~inside & np.all([part.rows_fit(block[:, part.columns + lag]) for part in parts], axis=0)
                if fits.any():
                    self._rows.setdefault(bicluster, first_row + int(fits.argmax()))
            for part in parts:
                part.add_own_rows(block[inside])

    def faults(self) -> Iterator[str]:
        for bicluster, parts in self._parts.items():
            lines = [f"x{self._rows[bicluster]}"] if bicluster in self._rows else []
            lines += [f"y{column}" for part in parts for column in part.fitting_columns()]
            if lines:
                yield f"bicluster {bicluster.id}: {lines[0]} fits its pattern too, and Settings ask for a maximal one"


class _PartScan:
    def __init__(
        self, bicluster: TruthBicluster, layer: KnownLayer, expected: ExpectedSettings, blanks: list[float]
    ) -> None:
        part, kind = layer.part, expected.numeric if layer.part.numeric else expected.symbolic
        assert kind
        self.columns, self._layer, self._step, self._unit = part.columns, layer, kind.layer_step, 10**expected.decimals
        self.lags = 0 * bicluster.rows if bicluster.lags is None else bicluster.lags
        self._blanks = blanks
        falling = np.isin(bicluster.rows, part.reversed_rows)
        self._signs = np.where(falling, -1, 1)
        start, stop = (0, expected.numeric_columns) if part.numeric else (expected.numeric_columns, expected.columns)
        self._candidates = np.setdiff1d(np.arange(start, stop - self.lags.max()), part.columns)
        self._seen = np.empty((len(self._candidates), 0))

    def rows_fit(self, lines: Codes) -> Mask:
        (rows, columns), layer, factors = self._layer.part.pattern, self._layer.cells, self._layer.factors
        if columns == "OrderPreserving":
            rising = layer * self._signs[:, None]
            fits = _keep_order(lines, rising) | (_keep_order(-lines, rising) & (self._signs < 0).any())
            fits &= np.ptp(lines, axis=1) > 0
        elif rows == "OrderPreserving":
            fits = _join_order(lines, layer.T)
        elif rows == "ShiftScale":
            design = np.stack([factors["ColumnFactors"], np.ones(len(self.columns))], axis=1)
            centred = lines - lines[:, :1]
            off = centred - centred @ (design @ np.linalg.pinv(design))
            fits = (abs(off) <= _SURELY * self._step).all(axis=1) & (np.ptp(lines, axis=1) > 0)
        elif rows == columns == "Multiplicative":
            fits = _in_proportion(lines, factors["ColumnFactors"], self._step)
        else:
            fits = _alike(lines - layer[0], up_to_shift=rows != "Constant")
        return np.asarray(fits & ~np.isin(lines, self._blanks).all(axis=1))

    def add_own_rows(self, rows: Codes) -> None:
        """Read the bicluster's next rows, in steps that double, and keep the columns that fit in all so far."""
        while len(rows) and len(self._candidates):
            done = self._seen.shape[1]
            some, rows = rows[: done + 2], rows[done + 2 :]
            cells = some[np.arange(len(some)), self._candidates[:, None] + self.lags[done : done + len(some)]]
            fits = self._columns_fit(seen := np.hstack([self._seen, cells]))
            self._candidates, self._seen = self._candidates[fits], seen[fits]

    def fitting_columns(self) -> Ints:
        fits = ~np.isin(self._seen, self._blanks).all(axis=1)
        if self._layer.part.pattern[0] == "OrderPreserving" and fits.any():
            fits &= np.ptp(self._seen, axis=1) > 0
        return self._candidates[fits]

    def _columns_fit(self, lines: Codes) -> Mask:
        (rows, columns), done = self._layer.part.pattern, lines.shape[1]
        layer, factors = self._layer.cells[:done], self._layer.factors
        if columns == "OrderPreserving":
            return _join_order(lines * self._signs[:done], layer * self._signs[:done, None])
        if rows == "OrderPreserving":
            return _keep_order(lines, layer.T)
        if rows == "ShiftScale":
            shifts = np.rint(factors["RowFactors"][:done] * self._unit)
            return _in_proportion(lines - shifts, factors["RowScales"][:done], self._step)
        if rows == columns == "Multiplicative":
            return _in_proportion(lines, factors["RowFactors"][:done], self._step)
        return _alike(lines - layer[:, 0], up_to_shift=columns != "Constant")


def _blanks(kind: ColumnSettings, expected: ExpectedSettings) -> list[float]:
    """The fills and the constants of a background. A line that holds nothing else shows no pattern."""
    from gbic_cli.verification.simulation import clean_cells

    draws = [clean_cells(replace(each, density=1), kind, expected, _DRAWS) for each in kind.groups if each.support]
    constants = [float(each[0]) for each in draws if each[0] == each[-1]]
    return constants + [each.fill for each in kind.groups if each.fill is not None]


def _alike(differences: Codes, up_to_shift: bool) -> Mask:
    return np.asarray((differences == (differences[:, :1] if up_to_shift else 0)).all(axis=1))


def _in_proportion(lines: Codes, factors: Codes, step: int) -> Mask:
    """Which lines are some multiple of the factors, rounded."""
    factors = np.where(factors == 0, 1e-100, factors)
    ends = (lines - _SURELY * step) / factors, (lines + _SURELY * step) / factors
    return np.asarray(np.minimum(*ends).max(axis=1) <= np.maximum(*ends).min(axis=1))


def _keep_order(lines: Codes, rising: Codes) -> Mask:
    """Which lines never fall along the order in which all the `rising` lines rise."""
    return np.asarray((np.diff(lines[:, np.lexsort(rising)]) >= 0).all(axis=1) & ~np.isnan(lines[:, 0]))


def _join_order(lines: Codes, rising: Codes) -> Mask:
    """Which lines can be put in at one place of an order, given what each of their positions holds along it."""
    bounds = np.pad(np.sort(rising, axis=1), ((0, 0), (1, 1)), constant_values=((0, 0), (-np.inf, np.inf)))
    places = np.ones((len(lines), bounds.shape[1] - 1), np.bool_)
    for cells, ends in zip(lines.T, bounds, strict=True):
        places &= (ends[:-1] <= cells[:, None]) & (cells[:, None] <= ends[1:])
    return np.asarray(places.any(axis=1))
