"""The biclusters behind a dataset's ceiling: the truth, with every row and column that fits it as its members do.

A *line* is a row on a bicluster's columns, or a column on its rows. Lines are always held as the rows of an array, in
which a missing cell is NaN. docs/paper.md explains the rule.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gbic_cli.model.bicluster import LAG_KEYS, Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.patterns import BY_PAIR, PATTERN_NAMES
from gbic_cli.model.types import Floats, Ints, Mask

# Rounds of fitting the rows and the columns in turn. Exact patterns need one, and medians settle within a few.
ROUNDS = 3
# Differences below this share of the values' size are rounding error.
TOLERANCE = 1e-9
# A flat line follows every order and is a multiple of every profile, so a line needs this share of the least spread
# of a member. Under 1% of the lines that are drawn as the members were fall below it.
MIN_SPREAD = 0.5
# A value that takes this share of the cells is a fill, such as the zeros of a sparse matrix. This many cells tell.
FILL_SHARE, FILL_SAMPLE = 0.25, 10_000

_SIDES = {name: side for side, name in PATTERN_NAMES.items()}


class _Part(NamedTuple):
    """A bicluster's numeric or symbolic columns, with their pattern as a pair such as ("none", "constant")."""

    columns: Ints
    pair: tuple[str, str]
    reversed_rows: Sequence[int]
    is_effect: bool  # The pattern was added to the background or multiplied it, and did not take its place.


def with_fitting_lines(
    matrix: Matrix, truth: Sequence[Bicluster], settings: Mapping[str, Any] | None = None
) -> list[Bicluster] | None:
    """Return each planted bicluster with the rows and columns that cannot be told from its own.

    Return None if the truth does not name its patterns, or if `settings`, which are those of its file, say that the
    cells are counts that were drawn from them.
    """
    planted = (settings or {}).get("biclusters", [])
    entries = [planted] if isinstance(planted, Mapping) else planted
    parts = [list(_parts(matrix, each)) for each in truth]
    if (settings or {}).get("dataset", {}).get("observe") or not all(parts):
        return None
    if any(part.pair not in BY_PAIR for each in parts for part in each):
        return None
    layers = np.zeros(matrix.shape, np.uint8)
    for each in truth:
        layers[each.index] = np.minimum(layers[each.index], 1) + 1
    contiguous = any(entry.get("contiguous") for entry in entries)
    effects = [any(part.is_effect for part in each) for each in parts]
    departures = _departures(matrix, layers > 0) if any(effects) else matrix
    return [
        _extended_at_each_lag(departures if is_effect else matrix, layers, each, own, contiguous)
        for each, own, is_effect in zip(truth, parts, effects, strict=True)
    ]


def _departures(matrix: Matrix, planted: Mask) -> Matrix:
    """Return the matrix with each number less what its column and its row hold where nothing is planted."""
    values, numeric = matrix.values.copy(), ~matrix.symbolic
    for _ in range(ROUNDS):
        for lines, taken in ((values.T, planted.T), (values, planted)):
            counted = numeric if lines is values else numeric[:, None]
            lines -= counted * np.nan_to_num(_medians(np.where(taken | ~counted, np.nan, lines)))[:, None]
    return replace(matrix, values=values)


def _extended_at_each_lag(
    matrix: Matrix, layers: NDArray[np.uint8], bicluster: Bicluster, parts: Sequence[_Part], contiguous: bool
) -> Bicluster:
    """Extend one bicluster. If it has lags, its rows are brought into line, and another row may fit at any lag."""
    if (lags := bicluster.lags) is None:
        return _extended(matrix, layers, bicluster, parts, contiguous)
    width, own_rows = matrix.shape[1] - int(lags.max()), bicluster.rows
    row_lags = np.full(matrix.shape[0], -1)
    row_lags[own_rows] = lags
    for lag in range(int(lags.max()) + 1):
        values = matrix.values[:, lag : lag + width].copy()
        values[own_rows] = matrix.values[own_rows[:, None], lags[:, None] + np.arange(width)]
        aligned = replace(matrix, values=values, symbolic=matrix.symbolic[:width])
        # A lagged bicluster shares no cell with another.
        extended = _extended(aligned, np.zeros_like(layers), bicluster, parts, contiguous=True)
        row_lags[extended.rows[row_lags[extended.rows] < 0]] = lag
    rows = np.flatnonzero(row_lags >= 0)
    return Bicluster(rows, extended.columns, bicluster.name, {LAG_KEYS[0]: row_lags[rows]})


def _parts(matrix: Matrix, bicluster: Bicluster) -> Iterator[_Part]:
    for key, symbolic in (("NumericProperties", False), ("SymbolicProperties", True)):
        columns = bicluster.columns[matrix.symbolic[bicluster.columns] == symbolic]
        if len(columns) and len(bicluster.rows):
            details = bicluster.details.get(key, bicluster.details)
            rows_do, columns_do = (_SIDES.get(str(details.get(side)), "") for side in ("RowPattern", "ColumnPattern"))
            yield _Part(columns, (rows_do, columns_do), details.get("ReversedRows", ()), "Effect" in details)


def _extended(
    matrix: Matrix, layers: NDArray[np.uint8], bicluster: Bicluster, parts: Sequence[_Part], contiguous: bool
) -> Bicluster:
    """Extend one bicluster. A row must fit all its parts, and a column the part of its own type."""
    rows, own_rows = np.ones(matrix.shape[0], bool), bicluster.rows
    columns = []
    for part in parts:
        as_rows, as_columns = matrix.values[:, part.columns], matrix.values[own_rows].T
        # Cells that another bicluster has changed say nothing of how well this one's pattern holds.
        shared = layers[np.ix_(own_rows, part.columns)] > 1
        block = np.where(shared & ~shared.all(), np.nan, as_rows[own_rows])
        like_rows, like_columns = _like_members(as_rows, own_rows), _like_members(as_columns, part.columns)
        like_columns &= matrix.symbolic == matrix.symbolic[part.columns[0]]
        stacks = np.vstack([block, as_rows[like_rows]]), np.vstack([block.T, as_columns[like_columns]])
        by_row, by_column = _residuals(block, *stacks, part, np.isin(own_rows, part.reversed_rows))
        slack = TOLERANCE * np.abs(np.nan_to_num(block)).max()
        like_rows[like_rows] = _as_good(_misfits(stacks[0], by_row, part), len(own_rows), slack)
        like_columns[like_columns] = _as_good(_misfits(stacks[1], by_column, part), len(part.columns), slack)
        rows &= like_rows
        like_columns[part.columns] = True
        if contiguous and np.ptp(part.columns) < len(part.columns):
            gaps = np.cumsum(~like_columns)
            like_columns &= gaps == gaps[part.columns[0]]
        columns.append(np.flatnonzero(like_columns))
    return Bicluster(np.union1d(own_rows, np.flatnonzero(rows)), np.sort(np.concatenate(columns)), bicluster.name)


def _like_members(lines: Floats, members: Ints) -> Mask:
    """Mark the other lines that their values do not give away: by their level, flatness, fills or missing cells."""
    present = ~np.isnan(lines)
    if not present[members].any():
        return np.zeros(len(lines), bool)
    counts, means = present.sum(axis=1), _means(lines)
    spreads = _means(np.abs(lines - means[:, None]))
    low, high = np.nanmin(lines[members]), np.nanmax(lines[members])
    slack = TOLERANCE * max(abs(low), abs(high))
    alike: Mask = (counts >= counts[members].min()) & (low - slack <= means) & (means <= high + slack)
    alike &= spreads >= MIN_SPREAD * np.nanmin(spreads[members]) - slack
    values, frequencies = np.unique(lines[:: max(1, lines.size // FILL_SAMPLE)], return_counts=True)
    frequencies[np.isnan(values)] = 0
    for fill in values[frequencies > FILL_SHARE * frequencies.sum()]:
        if fill not in lines[members]:
            alike &= (lines != fill).all(axis=1)
    alike[members] = False
    return alike


def _misfits(lines: Floats, residuals: Floats, part: _Part) -> list[Floats]:
    """Measure in several ways how badly each line fits. Lower is better.

    Under an effect, members are as noisy as the background, so small residuals prove nothing. What counts is how much
    better the pattern explains a line than the background does, and how far the line departs from the background.
    """
    sizes = np.abs(residuals)
    if not part.is_effect:
        return [_means(sizes), _medians(sizes)]
    unexplained = sizes if "order_preserving" in part.pair else residuals**2 - lines**2
    # The largest cell counts too, since a single one past the end of a bounded background gives a member away.
    return [_means(unexplained), -_means(lines**2), -np.fmax.reduce(np.abs(lines), axis=1)]


def _as_good(misfits: Sequence[Floats], members: int, slack: float) -> Mask:
    """Mark the lines after the members that fit at least as well as the median member, by every measure."""
    fits = np.ones(len(misfits[0]) - members, bool)
    for misfit in misfits:
        fits &= misfit[members:] <= _medians(misfit[None, :members])[0] + slack
    return fits


def _residuals(block: Floats, rows: Floats, columns: Floats, part: _Part, reversed: Mask) -> tuple[Floats, Floats]:
    """Return how far each cell of these rows and columns is from the pattern of the bicluster's cells, `block`."""
    if part.pair[0] == "order_preserving":
        return _displaced_within(block.T, rows, np.ones(block.shape[1])), _displaced(block.T, columns, False)
    if part.pair[1] == "order_preserving":
        signs = np.where(reversed, -1.0, 1.0)
        rising = block * signs[:, None]
        return _displaced(rising, rows, bool(reversed.any())), _displaced_within(rising, columns, signs)
    # Every other pattern is shift[i] + scale[i] * profile[j], with some of the three held fixed.
    flat = part.pair[1] == "constant"
    first = block[np.isnan(block).sum(axis=1).argmin()]
    profile = np.zeros(len(first)) if flat else np.where(np.isnan(first), _medians(block.T), first)
    for _ in range(ROUNDS):
        shifts, scales = _row_factors(block, profile, part.pair)
        if flat:
            profile = np.full(len(first), _medians((block - shifts[:, None]).reshape(1, -1))[0])
        else:
            profile = _slopes(block.T - shifts, scales)
    row_shifts, row_scales = _row_factors(rows, profile, part.pair)
    shifts, scales = row_shifts[: len(block)], row_scales[: len(block)]
    levels = np.full(len(columns), profile[0]) if flat else _slopes(columns - shifts, scales)
    return rows - row_shifts[:, None] - np.outer(row_scales, profile), columns - shifts - np.outer(levels, scales)


def _row_factors(rows: Floats, profile: Floats, pair: tuple[str, str]) -> tuple[Floats, Floats]:
    """Fit each row's shift and scale, as far as the pattern gives it any."""
    shifts, scales = np.zeros(len(rows)), np.ones(len(rows))
    if pair == ("multiplicative", "multiplicative"):
        return shifts, _slopes(rows, profile)
    if pair[0] == "shift_scale":  # Theil's slope, between the lower and the upper half of the profile.
        order = np.argsort(profile)[: max(1, np.count_nonzero(~np.isnan(profile)))]
        low, high = order[: (len(order) + 1) // 2], order[len(order) // 2 :]
        scales = _slopes(rows[:, high] - rows[:, low], profile[high] - profile[low])
    return shifts if pair[0] == "constant" else _medians(rows - np.outer(scales, profile)), scales


def _displaced(rising: Floats, lines: Floats, either_way: bool) -> Floats:
    """Return how many places each cell of a line stands from where the order of the rows of `rising` has it."""
    below, up_to = _places(rising, rising)
    order = np.argsort(_means(((below + up_to) / np.maximum((~np.isnan(rising)).sum(axis=1), 1)[:, None]).T))
    ordered = lines[:, order]
    places = np.where(np.isnan(ordered), np.nan, np.cumsum(~np.isnan(ordered), axis=1) - 1)
    up, *down = (
        np.abs((sign * ordered).argsort(axis=1, kind="stable").argsort(axis=1) - places)
        for sign in ((1, -1) if either_way else (1,))
    )
    return np.where((_means(down[0]) < _means(up))[:, None], down[0], up) if down else up


def _displaced_within(rising: Floats, lines: Floats, signs: Floats) -> Floats:
    """Return how many places each cell stands from the one place in the order that suits its line best.

    Here a line has a cell for each row of `rising`, and the first lines are that array's own columns.
    """
    below, up_to = (places.T for places in _places(rising, (lines * signs).T))
    up_to[: rising.shape[1]] -= 1  # A member does not count itself.
    best = _medians(np.hstack([below, up_to]))[:, None]
    displaced: Floats = np.maximum(np.maximum(below - best, best - up_to), 0)
    return displaced


def _places(rows: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Count the cells of each row that lie below each of that row's `values`, and those that lie at or below it."""
    pairs = list(zip(np.sort(rows), values, strict=True))
    below, up_to = (
        np.where(np.isnan(values), np.nan, [row.searchsorted(own, side) for row, own in pairs])
        for side in ("left", "right")
    )
    return below, up_to


def _slopes(lines: Floats, direction: Floats) -> Floats:
    """Return the multiple of `direction` with the least absolute residuals for each line: a weighted median."""
    ratios = lines / np.where(direction == 0, np.nan, direction)
    order = ratios.argsort(axis=1)
    weights = np.take_along_axis(np.where(np.isnan(ratios), 0, np.abs(direction)), order, axis=1).cumsum(axis=1)
    each = np.arange(len(lines))
    slopes: Floats = ratios[each, order[each, (weights >= weights[:, -1:] / 2).argmax(axis=1)]]
    return slopes


def _means(lines: Floats) -> Floats:
    """Return each line's mean, or NaN if it has no cell. NumPy's `nanmean` would warn of that."""
    counts = (~np.isnan(lines)).sum(axis=1)
    means: Floats = np.nansum(lines, axis=1) / np.where(counts, counts, np.nan)
    return means


def _medians(lines: Floats) -> Floats:
    """Return each line's lower median, or NaN if it has no cell. This is many times as fast as `nanmedian`."""
    medians: Floats = np.sort(lines)[np.arange(len(lines)), ((~np.isnan(lines)).sum(axis=1) - 1) // 2]
    return medians
