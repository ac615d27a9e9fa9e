"""The null model: cells are independent, given the effects of their rows and the distributions of their columns."""

from functools import cached_property
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from gbic_cli.measures.batches import tie_bounds
from gbic_cli.measures.row_effects import fit_row_effects, row_share, sample_rows
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Mask

# A value in more of the cells than this is background. It is well above a half, so balanced 0/1 data keeps both values.
MIN_FILL_SHARE = 2 / 3
MIN_PRESENT_SHARE = 0.3  # In an emptier column the values may be mostly a bicluster's, and would misstate its spread.
MIN_RELATIVE_STEP = 1e-7  # The search holds distances as float32, which resolves no smaller share of a spread.
MAX_EXPONENT = 32  # Of two. Far greater or smaller values are rescaled, since float32 ends at 2^±126.
ONE_SIGMA_QUANTILES = 0.16, 0.84
# How closely a row follows the columns' effects depends on its spread, so rows of like spread form strata, each with
# its own distributions. With fewer rows in a stratum, a bicluster would pass for its stratum's habit.
MAX_STRATA, MIN_STRATUM_ROWS = 5, 60
MAX_CATEGORIES = 20  # So few values are too coarse for a level and a spread, and each row gets their frequencies.
# A value that rows repeat by nature, as they do zero, is about as common in this quantile of the columns as on average.
# A constant bicluster's value is not, unless the bicluster spans all the other columns.
SCARCE_QUANTILE = 1 / 3


def fill_value(values: Floats) -> float | None:
    """Return the value that fills most cells of sparse data, such as its zeros, or None if there is none."""
    present = values[~np.isnan(values)]
    if not len(present):
        return None
    median = float(np.partition(present, len(present) // 2)[len(present) // 2])
    return median if np.count_nonzero(present == median) > MIN_FILL_SHARE * values.size else None


def robust_spread(values: Floats) -> float:
    """Estimate the standard deviation from quantiles of the distinct values, which resists outliers and repeats."""
    scales = _scales(values)
    return scales[0] if scales else 0.0


def _unit_of(values: Floats) -> float:
    """Return 1 or, if the values are extremely great or small, a power of two near their usual size."""
    sizes = np.abs(sample_rows(values))
    if not (sizes > 0).any():
        sizes = np.abs(values)
    exponents = np.frexp(sizes[sizes > 0])[1] - 1
    exponent = int(np.median(exponents)) if len(exponents) else 0
    return 2.0**exponent if abs(exponent) > MAX_EXPONENT else 1.0


def _scales(values: Floats) -> tuple[float, float, float] | None:
    """Return the spread, step and span of the distinct values, or None if there are fewer than two."""
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 2:
        return None
    spread = float(np.diff(np.quantile(distinct, ONE_SIGMA_QUANTILES))[0] / 2)
    return spread, max(float(np.diff(distinct).min()), spread * MIN_RELATIVE_STEP), float(distinct[-1] - distinct[0])


def _cells_alike(values: Floats, step: float | None) -> Floats:
    """Count the cells that share each cell's value. With a `step`, estimate that from the √n cells on each side."""
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    if step is None or not len(values):
        return np.asarray(counts[which], np.float64)
    bandwidth = isqrt(len(values))
    spilled = counts.clip(max=bandwidth)  # A value as common as the zero of sparse data says little of its neighbours.
    ends = spilled.cumsum()
    at_rank = np.repeat(np.arange(len(distinct)), spilled)
    first = at_rank.take(ends - (spilled + 1) // 2 - bandwidth, mode="clip")
    last = at_rank.take(ends - spilled // 2 + bandwidth - 1, mode="clip")
    nearby = (ends[last] - ends[first] + spilled[first]) / ((distinct[last] - distinct[first]) / step + 1)
    return np.asarray(np.maximum(nearby, counts - 1)[which])


def _evenness(values: Floats) -> NDArray[np.float32]:
    """Return how evenly each cell's value is spread over the columns, from 0 if a third of them lack it to 1."""
    distinct, totals = np.unique(values, return_counts=True)
    # The last entry stands for blanks, and for the values that are too rare to be in most columns.
    common = np.append(distinct[(totals > SCARCE_QUANTILE * values.shape[1]) & ~np.isnan(distinct)], np.inf)
    codes = common[:-1].searchsorted(values)
    codes[common[codes] != values] = len(common) - 1
    counts = np.array([np.bincount(column, minlength=len(common)) for column in codes.T])
    evenness = np.quantile(counts, SCARCE_QUANTILE, axis=0) / counts.mean(axis=0).clip(1e-9)
    evenness[-1] = 0
    return np.asarray(evenness.clip(max=1).astype(np.float32)[codes])


class NullModel:
    """A working copy of a matrix's numeric or symbolic columns, with the probability of each cell by chance.

    A blank cell is NaN: one that is missing or infinite, or holds the fill value if `blank_fill` is set. `positions`
    gives each column's place in the matrix. `inverse_density` is 1 over the probability of each cell's value, and 0 for
    a blank. `spread`, `step` and `span` are each column's standard deviation, resolution and range. They and `values`
    are in the `unit`. `effects` is None if the rows are alike. A `lazy` model estimates only the columns that are
    passed to `prepare`.
    """

    def __init__(self, matrix: Matrix, symbolic: bool, *, blank_fill: bool = True, lazy: bool = False) -> None:
        self.symbolic = symbolic
        self.positions = np.flatnonzero(matrix.symbolic == symbolic)
        self.values = matrix.values.T[self.positions].T  # Each column is contiguous, since columns are read whole.
        self.values[np.isinf(self.values)] = np.nan
        self.unit = _unit_of(self.values)
        self.values /= self.unit
        self.height, self.width = self.values.shape
        self._row_share = row_share(self.values)
        self.effects = fit_row_effects(self.values) if self._row_share else None
        self.strata = int(np.clip(self.height // MIN_STRATUM_ROWS, 1, MAX_STRATA)) if self.effects else 1
        by_scale = self.effects.scale.argsort().argsort() if self.effects else np.arange(self.height)
        self.stratum = by_scale * self.strata // self.height
        self._categories = self._find_categories() if self.effects else None
        self._fill = fill_value(self.values) if blank_fill else None
        self._row_frequencies = self._count_within_rows() if self.effects else np.empty(0, np.float32)
        if self._fill is not None:
            self.values[self.values == self._fill] = np.nan
        self.inverse_density = np.zeros(self.values.shape, np.float32, order="F")
        self.blank_share = np.isnan(self.values).mean(axis=0)
        self.spread, self.step, self.span = np.ones((3, self.width))
        if symbolic:
            self.span *= max(1, len(matrix.alphabet) - 1)
        self._prepared = np.zeros(self.width, np.bool_)
        if not lazy:
            self.prepare(np.arange(self.width))

    def _find_categories(self) -> Floats | None:
        """Return the distinct values if they are symbols or few numbers."""
        for values in (sample_rows(self.values), self.values):
            distinct = np.unique(values[~np.isnan(values)])
            if not self.symbolic and len(distinct) > MAX_CATEGORIES:
                return None
        return distinct

    def _count_within_rows(self) -> NDArray[np.float32]:
        """Return each row's frequency of each category, or else the share of its other cells that equal each cell."""
        if self._categories is None:
            shares = np.empty(self.values.shape, np.float32, order="F")
            for first in range(0, self.height, 1000):
                below, through = tie_bounds(self.values[first : first + 1000])
                shares[first : first + 1000] = (through - below - 1) / (self.width - 1)
            return shares * _evenness(self.values)  # Or a constant bicluster would explain itself away.
        counts = np.stack([(self.values == each).sum(axis=1) for each in self._categories], axis=1)
        # The mean of a Dirichlet posterior whose prior has the rows' intraclass correlation.
        shrunk = counts + (1 / self._row_share - 1 + 1e-6) * counts.sum(axis=0) / counts.sum()
        return np.asarray(shrunk / shrunk.sum(axis=1, keepdims=True), np.float32)

    @cached_property
    def _pooled_scales(self) -> tuple[float, float, float]:
        return _scales(sample_rows(self.values)) or (0.5, 1, 1)

    def prepare(self, columns: Ints) -> None:
        """Estimate the scales and distributions of those of these columns that have none yet."""
        new = columns[~self._prepared[columns]]
        self._prepared[new] = True
        for column in () if self.symbolic else new:
            measured = _scales(self.values[:, column]) if self.blank_share[column] < 1 - MIN_PRESENT_SHARE else None
            self.spread[column], self.step[column], self.span[column] = measured or self._pooled_scales
        self.refresh(new)

    def refresh(self, columns: Ints) -> None:
        """Estimate the distributions of these columns from the values that they now hold."""
        for column in columns:
            values = self.values[:, column]
            present = ~np.isnan(values)
            self.blank_share[column] = 1 - present.mean()
            self.inverse_density[:, column] = 0
            self.inverse_density[present, column] = 1 / self._chances(values, present, column)

    def _chances(self, values: Floats, present: Mask, column: int) -> Floats:
        """Return the probability of each present value of a column."""
        step = None if self.symbolic else float(self.step[column])
        if self.effects is None:
            return np.asarray(_cells_alike(values[present], step) / self.height)
        if self._categories is None:
            residuals, strata = self.effects.residuals(values, column)[present], self.stratum[present]
            chances = 1 / self.effects.scale[present]
            for stratum, rows in enumerate(np.bincount(self.stratum)):
                chances[strata == stratum] *= _cells_alike(residuals[strata == stratum], step) / rows
            # A density misses the repeats in a row, such as the zeros of a gene that is hardly expressed.
            return np.asarray(np.maximum(chances, self._row_frequencies[present, column]).clip(max=1))
        filled = values if self._fill is None else np.nan_to_num(values, nan=self._fill)
        counts = (filled[:, None] == self._categories).sum(axis=0)
        # The row's frequencies are weighted by how much commoner each category is in this column than elsewhere.
        weights = self._row_frequencies[present] * counts / self._row_frequencies.mean(axis=0)
        held = weights[np.arange(len(weights)), self._categories.searchsorted(values[present])]
        return np.asarray(held / weights.sum(axis=1) * counts.sum() / self.height)

    def standardised(self, columns: Ints | slice = slice(None), rows: slice = slice(None)) -> Floats:
        """Return the values less their rows' levels and over their rows' scales. Each row keeps its order."""
        values = self.values[rows, columns]
        if self.effects is None:
            return values
        return np.asarray((values - self.effects.level[rows, None]) / self.effects.scale[rows, None])

    def erase(self, rows: Ints, columns: Ints, covered: Mask, rng: np.random.Generator) -> None:
        """Refill a block from the cells of its columns that no bicluster covers, keeping the rows' effects."""
        for column in columns:
            values, free = self.values[:, column], np.flatnonzero(~covered[:, self.positions[column]])
            if not len(free):
                values[rows] = np.nan
                continue
            donors = rng.choice(free, len(rows))
            drawn = values[donors]
            if self.effects and self._categories is None:
                residuals = self.effects.residuals(values, column)
                moved = values[rows] + (residuals[donors] - residuals[rows]) * self.effects.scale[rows]
                drawn = drawn + np.round((moved - drawn) / self.step[column]) * self.step[column]
            values[rows] = drawn
        self.refresh(columns)
