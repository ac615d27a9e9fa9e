"""The internal measures: how coherent the numbers of a submatrix are. An undefined measure is NaN."""

from typing import Any

import numpy as np

from gbic_cli.measures.batches import centred, mean, ranks, ratio, rescaled, total, transpose
from gbic_cli.model.types import Floats

NUMERIC_MEASURES = ("variance", "msr", "hv", "smsr", "acv", "asr", "pearson", "ve", "vet")
PAIRS_AT_ONCE = 1 << 18  # So many correlations fit in the processor's cache.
ROUNDING = 1e-12  # A mean or a variance that is so small beside its terms is 0 but for floating-point error.


def virtual_error(stack: Floats) -> Any:
    """Return the mean distance of the standardised rows from their mean, for one submatrix or a stack."""
    return _virtual_error(_standardised(rescaled(stack)[0]))


def numeric_measures(values: Floats) -> dict[str, Any]:
    """Return each of NUMERIC_MEASURES, for one submatrix or a stack."""
    stack, unit = rescaled(values.reshape(-1, *values.shape[-2:]))
    transposed = transpose(stack)
    by_row, by_column = _standardised(stack), _standardised(transposed)
    deviations = centred(stack.reshape(len(stack), 1, -1)).reshape(stack.shape)
    within_rows = centred(stack)
    squared_residue = mean((within_rows - mean(deviations, -2)) ** 2)
    row_pairs, column_pairs = _correlations(by_row), _correlations(by_column)
    with np.errstate(over="ignore"):  # A square that no float can hold is left undefined.
        variance, msr = mean(deviations**2) * unit * unit, squared_residue * unit * unit
    measures = {
        "variance": variance,
        "msr": msr,
        "hv": ratio(squared_residue, mean(within_rows**2)),
        "smsr": _scaled_residue(stack),
        "acv": np.fmax(row_pairs[1], column_pairs[1]),
        "asr": np.fmax(_spearman(stack), _spearman(transposed)),
        "pearson": row_pairs[0],
        "ve": _virtual_error(by_row),
        "vet": _virtual_error(by_column),
    }
    return {name: each.reshape(values.shape[:-2]) for name, each in measures.items()}


def _standardised(stack: Floats) -> Any:
    deviations = centred(stack)
    spread = np.sqrt(mean(deviations**2, -1))
    return deviations / np.where(spread > 0, spread, 1)


def _virtual_error(standard: Floats) -> Any:
    return mean(np.abs(standard - mean(standard, -2)))[..., 0, 0]


def _scaled_residue(stack: Floats) -> Any:
    size = ROUNDING * mean(np.abs(stack))
    rows, columns = mean(stack, -1), mean(stack, -2)
    undefined = (np.abs(rows) <= size).any(axis=(1, 2)) | (np.abs(columns) <= size).any(axis=(1, 2))
    return np.where(undefined, np.nan, mean((1 - ratio(stack, rows) * ratio(mean(stack), columns)) ** 2).ravel())


def _correlations(standard: Floats) -> tuple[Any, Any]:
    """Return the mean and the mean absolute Pearson correlation of the pairs of rows that have one."""
    count, height, width = standard.shape
    gaps = np.isnan(standard)
    filled: Any = np.where(gaps, 0.0, standard)
    present = 1.0 - gaps
    signed, absolute, pairs = np.zeros((3, count))
    tall = max(16, min(height, PAIRS_AT_ONCE // height))
    deep = max(1, PAIRS_AT_ONCE // (tall * height))
    for first in range(0, count, deep):
        some = slice(first, first + deep)
        complete = not gaps[some].any()
        for top in range(0, height, tall):
            # Rows from `top` on: the square on the diagonal holds each of its pairs twice, and the rest once.
            mine, later = (some, slice(top, top + tall)), (some, slice(top, None))
            if complete:
                r = filled[mine] @ transpose(filled[later]) / width
                defined = filled[mine].any(axis=-1)[..., None] & filled[later].any(axis=-1)[..., None, :]
            else:
                r, defined = _pairwise(filled[mine], present[mine], transpose(filled[later]), transpose(present[later]))
            for sums, values in ((signed, r), (absolute, np.abs(r)), (pairs, defined)):
                square = values[..., : values.shape[1]]
                sums[some] += (square.sum(axis=(1, 2)) - np.trace(square, axis1=1, axis2=2)) / 2
                sums[some] += values[..., values.shape[1] :].sum(axis=(1, 2))
    return np.clip(ratio(signed, pairs), -1, 1), np.clip(ratio(absolute, pairs), 0, 1)


def _pairwise(x: Floats, has_x: Floats, y: Floats, has_y: Floats) -> tuple[Any, Any]:
    """Correlate rows over the cells that both have. Return the correlations, 0 if undefined, and which are defined."""
    shared = np.maximum(has_x @ has_y, 1)
    sum_x, sum_y, squares_x, squares_y = x @ has_y, has_x @ y, x**2 @ has_y, has_x @ y**2
    spread_x, spread_y = squares_x - sum_x**2 / shared, squares_y - sum_y**2 / shared
    defined = (spread_x > ROUNDING * squares_x) & (spread_y > ROUNDING * squares_y)
    return (x @ y - sum_x * sum_y / shared) / np.sqrt(np.where(defined, spread_x * spread_y, np.inf)), defined


def _spearman(stack: Floats) -> Any:
    """Return the mean Spearman correlation of the pairs of rows.

    Among complete rows it follows from the sum of their standardised ranks. Other pairs must be ranked anew.
    """
    gapped = np.isnan(total(stack, -1))
    standard = np.where(gapped, 0.0, _standardised(ranks(stack)))
    varied = (total(standard**2, -1) > 0).sum(axis=(1, 2))
    sums, pairs = (total(total(standard, -2) ** 2).ravel() / stack.shape[-1] - varied) / 2, varied * (varied - 1) / 2
    for at in np.flatnonzero(gapped.any(axis=(1, 2))):
        more = _gapped_spearman(stack[at])
        sums[at], pairs[at] = sums[at] + more[0], pairs[at] + more[1]
    return np.clip(ratio(sums, pairs), -1, 1)


def _gapped_spearman(values: Floats) -> tuple[float, float]:
    """Return the sum and the number of correlations of the pairs of rows in which either has a gap."""
    values = values[np.argsort(~np.isnan(values).any(axis=1), kind="stable")]
    gaps = np.isnan(values)
    row_ranks = np.nan_to_num(centred(ranks(values))).astype(np.float32)
    by_column = np.ascontiguousarray(row_ranks.T)
    absent, sums, pairs = gaps.astype(np.float32), 0.0, 0
    for row in range(int(gaps.any(axis=1).sum())):
        rest = slice(row + 1, None)
        # Taking a cell out moves each greater cell's centred rank down by a half, and each lesser one's up.
        theirs = row_ranks[rest].copy()
        for column in np.flatnonzero(gaps[row]):
            theirs -= np.sign(row_ranks[rest] - by_column[column, rest, None]) * (
                ~gaps[rest, column, None] * np.float32(0.5)
            )
        touched = np.flatnonzero(gaps[rest].any(axis=0) & ~gaps[row])
        mine = row_ranks[row] - absent[rest, touched] @ (np.sign(row_ranks[row] - row_ranks[row, touched, None]) / 2)
        both = ~(gaps[rest] | gaps[row])
        mine, theirs = (mine * both).astype(np.float64), (theirs * both).astype(np.float64)
        spread = np.einsum("ij,ij->i", mine, mine) * np.einsum("ij,ij->i", theirs, theirs)
        sums += (np.einsum("ij,ij->i", mine, theirs)[spread > 0] / np.sqrt(spread[spread > 0])).sum()
        pairs += int((spread > 0).sum())
    return sums, pairs
