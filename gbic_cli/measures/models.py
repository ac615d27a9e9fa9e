"""The models of a bicluster's values, fitted by least squares and by medians.

Every function takes a stack of submatrices. The median fits also take a single one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbic_cli.measures.batches import centred, mean, ratio, total, transpose
from gbic_cli.model.types import Floats

KEPT_SHARE = 0.6  # A median fit is judged on this share of the cells, so that up to 40% may be outliers.
AGREEMENT = 3  # A cell agrees with its row's fit if it is within this many of the row's median residuals.
SLOPE_COLUMNS = 4  # Slopes come from this many columns at each end: 16 pairs bear an outlier, and cost little.
ROUNDS_WITH_GAPS = 12  # Missing cells make row and column means depend on each other, so they are refitted in turn.


def low_median(values: Floats, axis: int) -> Floats:
    """Return the lower median of the finite values along an axis, which is kept. It is one of the values, or NaN.

    numpy.nanmedian is many times slower on short axes.
    """
    finite = np.isfinite(values)
    if finite.all():
        return np.sort(values, axis=axis).take([(values.shape[axis] - 1) // 2], axis)
    middle = (finite.sum(axis=axis, keepdims=True) - 1).clip(0) // 2
    return np.take_along_axis(np.sort(np.where(finite, values, np.nan), axis=axis), middle, axis)


def _constant(stack: Floats) -> Floats:
    return low_median(stack.reshape(*stack.shape[:-2], 1, -1), -1)


def _constant_columns(stack: Floats) -> Floats:
    return low_median(stack, -2)


def _constant_rows(stack: Floats) -> Floats:
    return low_median(stack, -1)


def _fullest_column(stack: Floats) -> Floats:
    return np.take_along_axis(stack, np.isnan(stack).sum(axis=-2, keepdims=True).argmin(axis=-1, keepdims=True), -1)


def column_terms(stack: Floats) -> Floats:
    """Return each column's term in the additive model, by median polish."""
    terms = low_median(stack - _fullest_column(stack), -2)
    return low_median(stack - low_median(stack - terms, -1), -2)


def _additive(stack: Floats) -> Floats:
    terms = column_terms(stack)
    return low_median(stack - terms, -1) + terms


def column_factors(stack: Floats) -> Floats:
    """Return each column's factor in the multiplicative model, relative to the columns of large values.

    Rounding disturbs the ratio of large values least.
    """
    sizes = np.nan_to_num(low_median(np.abs(stack), -2))
    large = np.argsort(-sizes)[..., : max(3, stack.shape[-1] // 2 | 1)]
    factors = low_median(ratio(stack, _fullest_column(np.take_along_axis(stack, large, -1))), -2)
    return low_median(ratio(stack, low_median(np.take_along_axis(ratio(stack, factors), large, -1), -1)), -2)


def _multiplicative(stack: Floats) -> Floats:
    factors = column_factors(stack)
    scales = ratio(stack, factors)
    rough = low_median(scales, -1) * factors
    # Where several cells agree, the largest of them gives the row's factor most exactly.
    agreeing = np.abs(stack - rough) <= AGREEMENT * low_median(np.abs(stack - rough), -1)
    largest = np.where(agreeing, np.abs(factors), -1).argmax(axis=-1, keepdims=True)
    sharp = np.take_along_axis(scales, largest, -1) * factors
    misses = [np.nansum(np.sqrt(np.abs(stack - each)), axis=-1, keepdims=True) for each in (rough, sharp)]
    return np.where(np.isfinite(sharp) & (misses[1] < misses[0]), sharp, rough)


def _shift_scale(stack: Floats) -> Floats:
    """Fit each row by Theil and Sen's line on a common profile, from the pairs of columns that lie farthest apart."""

    def at(values: Floats, columns: Any) -> Floats:
        return np.take_along_axis(values, columns, -1)

    deviations = stack - low_median(stack, -1)
    # Rows may be scaled by factors of either sign, so each is turned to agree in the column that varies most.
    widest = np.nan_to_num(low_median(np.abs(deviations), -2)).argmax(axis=-1, keepdims=True)
    order = np.argsort(np.nan_to_num(low_median(deviations * np.sign(at(deviations, widest)), -2)))
    low, high = at(stack, order[..., :1]), at(stack, order[..., -1:])
    profile = low_median(ratio(stack - low, high - low), -2)
    ends = max(1, min(stack.shape[-1] // 2, SLOPE_COLUMNS))
    first, second = np.repeat(order[..., :ends], ends, axis=-1), np.tile(order[..., -ends:], ends)
    slopes = low_median(ratio(at(stack, second) - at(stack, first), at(profile, second) - at(profile, first)), -1)
    return slopes * profile + low_median(stack - slopes * profile, -1)


@dataclass(frozen=True)
class Model:
    """A pattern of values. It has `per_row` free values in each row, and `per_column` in each column.

    `multiplies` is true if it has factors, which cannot be recovered exactly from rounded cells.
    """

    name: str
    _fit: Callable[[Floats], Floats]
    per_row: int
    per_column: int
    multiplies: bool = False

    def fit(self, stack: Floats) -> Floats:
        """Return what each cell would hold without noise, estimated by medians. It is NaN where that is unknown."""
        return self._fit(stack) + np.zeros_like(stack, np.float64)

    def parameters(self, height: int, width: int) -> int:
        """Count the free values in a submatrix of this size, less those that rows and columns can trade."""
        return max(1, self.per_row * height + self.per_column * (width - self.per_row))


# Simplest first.
MODELS = (
    Model("constant", _constant, 0, 0),
    Model("constant_columns", _constant_columns, 0, 1),
    Model("constant_rows", _constant_rows, 1, 0),
    Model("additive", _additive, 1, 1),
    Model("multiplicative", _multiplicative, 1, 1, multiplies=True),
    Model("shift_scale", _shift_scale, 2, 1, multiplies=True),
)


def parameter_counts(stack: Floats) -> Any:
    """Count the free values of each of MODELS."""
    return np.array([model.parameters(*stack.shape[-2:]) for model in MODELS])


def least_squares_residues(stack: Floats) -> Any:
    """Return the mean squared residue of each submatrix under each of MODELS, fitted by least squares."""
    rounds = ROUNDS_WITH_GAPS if np.isnan(stack).any() else 1
    within_rows = additive = centred(stack)
    for _ in range(rounds):
        additive = additive - mean(additive, -2)
        additive = additive - mean(additive, -1)
    residuals = [
        centred(stack.reshape(len(stack), 1, -1)),
        centred(transpose(stack)),
        within_rows,
        additive,
        _rank_one_residuals(stack, rounds + 2, shifted=False),
        _rank_one_residuals(within_rows, rounds + 2, shifted=True),
    ]
    return np.stack([mean(each**2).ravel() for each in residuals], axis=1)


def _rank_one_residuals(stack: Floats, rounds: int, shifted: bool) -> Any:
    """Fit scale × profile, plus a shift for each row if asked, by alternating least squares."""
    gaps, filled = 0 * stack, np.nan_to_num(stack)
    profile = np.take_along_axis(filled, total(filled**2, -1).argmax(axis=-2, keepdims=True), -2)
    shift = 0.0
    for turn in range(rounds + 1):
        gapped = profile + gaps
        level = mean(gapped, -1) if shifted else 0.0
        scale = np.nan_to_num(ratio(mean(stack * (gapped - level), -1), mean((gapped - level) ** 2, -1)))
        shift = -scale * level
        if turn < rounds:
            profile = np.nan_to_num(ratio(mean((stack - shift) * scale, -2), mean(scale**2 + gaps, -2)))
    return stack - shift - scale * profile


def trimmed_residues(stack: Floats) -> Any:
    """Return the mean squared residue of the best-fitting cells under each of MODELS, fitted by medians.

    One cell for each parameter is not counted, because a median fits some cell exactly whatever the data.
    """
    squares = np.sort(np.stack([(stack - model.fit(stack)).reshape(len(stack), -1) ** 2 for model in MODELS], axis=1))
    cells, parameters = (~np.isnan(squares)).sum(axis=-1), parameter_counts(stack)
    kept = np.minimum(parameters + np.ceil(KEPT_SHARE * (cells - parameters)).astype(int), cells)
    sums = np.take_along_axis(squares.cumsum(axis=-1), np.maximum(kept - 1, 0)[..., None], -1)[..., 0]
    return ratio(sums, np.maximum(kept - parameters, 0))
