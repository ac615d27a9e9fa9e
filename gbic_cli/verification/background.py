"""Checking the cells outside the biclusters, and that the biclusters differ from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import ceil, inf

import numpy as np

from gbic_cli.model.types import Ints, Mask
from gbic_cli.verification.bounds import MAX_SIGMAS, between, binomial_bounds
from gbic_cli.verification.defects import CountRange
from gbic_cli.verification.parsing.cells import Codes
from gbic_cli.verification.parsing.truth import Truth, TruthBicluster
from gbic_cli.verification.settings import BackgroundGroup, ColumnSettings, ExpectedSettings, share_of


@dataclass(frozen=True)
class ColumnRange:
    """Adjacent columns, and the groups that they may belong to.

    Near a border between groups there are several, because the generator is free in how it rounds their shares.
    """

    columns: slice
    groups: Sequence[BackgroundGroup]
    kind: ColumnSettings


def column_ranges(expected: ExpectedSettings) -> list[ColumnRange]:
    """Split the columns wherever the groups that they may belong to change."""
    found = []
    for kind, start, stop in (
        (expected.numeric, 0, expected.numeric_columns),
        (expected.symbolic, expected.numeric_columns, expected.columns),
    ):
        if not kind:
            continue
        slack = ceil(len(kind.groups) / 2)
        borders = [start + share_of(share, stop - start) for share in accumulate(g.share for g in kind.groups[:-1])]
        lows = [start, *(max(start, border - slack) for border in borders)]
        highs = [*(min(stop, border + slack) for border in borders), stop]
        for left, right in pairwise(sorted({*lows, *highs})):
            groups = [group for group, low, high in zip(kind.groups, lows, highs, strict=True) if low <= left < high]
            found.append(ColumnRange(slice(left, right), groups, kind))
    return found


class ColumnCounts:
    """For each column, the number of cells, and of those that are missing, hold the fill, or cannot be a draw."""

    def __init__(self, columns: int, column_ranges: Sequence[ColumnRange]) -> None:
        self.cells, self.missing, self.filled, self.impossible = self.counts = np.zeros((4, columns), np.int64)
        self._limits: Codes | None = None
        for column_range in column_ranges:
            group, kind = column_range.groups[0], column_range.kind
            if len(column_range.groups) == 1 and (group.fill is not None or group.support not in (None, kind.limits)):
                if self._limits is None:
                    self._limits = np.repeat([[inf], [-inf], [inf]], columns, axis=1)
                low, high = group.support or (inf, -inf)
                margin = MAX_SIGMAS * kind.jitter + 0.5
                fill = inf if group.fill is None else group.fill
                self._limits[:, column_range.columns] = [[fill], [low - margin], [high + margin]]

    def add(self, values: Codes, columns: Ints | slice = slice(None), chosen: Mask | None = None) -> None:
        """Count a block of the matrix that spans `columns`, or only its `chosen` cells."""
        self.cells[columns] += len(values) if chosen is None else chosen.sum(axis=0)
        masks = [np.isnan(values)]
        if self._limits is not None:
            fill, low, high = self._limits[:, columns]
            filled = values == fill
            masks += [filled, ((values < low) | (values > high)) & ~filled]
        for counts, mask in zip(self.counts[1:], masks, strict=False):
            if mask.any():
                flags = (mask if chosen is None else mask & chosen).view(np.uint8)
                counts[columns] += flags.sum(axis=0, dtype=np.uint8 if len(flags) < 256 else np.uint32)


class BackgroundCounts:
    """The ColumnCounts of the whole matrix, less those of the cells that biclusters cover."""

    def __init__(self, whole: ColumnCounts, covered: ColumnCounts) -> None:
        self._counts = whole.counts - covered.counts

    def faults(self, column_ranges: Sequence[ColumnRange], expected: ExpectedSettings) -> Iterator[str]:
        _, noise_rate, error_rate = expected.in_background
        for column_range in column_ranges:
            cells, missing, filled, impossible = self._totals(column_range.columns)
            where = f"the background of columns y{column_range.columns.start} to y{column_range.columns.stop - 1}"
            (minimum, maximum), group = _missing_range(cells, column_range, expected), column_range.groups[0]
            if not minimum <= missing <= maximum:
                yield f"{where} has {missing} missing cells of {cells}, and Settings allow {between(minimum, maximum)}"
            elif len(column_range.groups) == 1 and not (expected.observe or expected.file):
                found = _value_faults(
                    group,
                    column_range.kind,
                    cells,
                    filled,
                    impossible,
                    float(noise_rate + error_rate),
                    expected.max_replaced,
                )
                yield from (f"{where} {fault}" for fault in found)

    def has_missing_as_asked(self, column_range: ColumnRange, expected: ExpectedSettings) -> bool:
        cells, missing, _, _ = self._totals(column_range.columns)
        minimum, maximum = _missing_range(cells, column_range, expected)
        return minimum <= missing <= maximum

    def defects(self, column_ranges: Sequence[ColumnRange], expected: ExpectedSettings) -> list[CountRange]:
        """How many missing values, noisy cells and errors it can have. A missing background or fill is no defect."""
        counts = np.zeros((3, 2), np.int64)
        for column_range in column_ranges:
            cells, missing, _, _ = self._totals(column_range.columns)
            draws = [_draw_rate(group) for group in column_range.groups]
            for kind, rate in enumerate(map(float, expected.in_background)):
                minimum, maximum = (
                    binomial_bounds(cells - missing if expected.file else cells, min(draws) * rate)[0],
                    binomial_bounds(cells, max(draws) * rate)[1],
                )
                if kind == 0:
                    gaps = expected.file or any(map(_gap_rate, column_range.groups))
                    minimum, maximum = (min(minimum, missing), min(maximum, missing)) if gaps else (missing, missing)
                counts[kind] += minimum, maximum
        return [CountRange(*pair) for pair in counts.tolist()]

    def gbic_missing(self, truth: Truth, moved: int) -> CountRange:
        """How many missing values G-Bic may report.

        It leaves a missing background out of its count. Such a background has no value but its `moved` cells.
        """
        both = self._totals(np.s_[: truth.numeric_columns]), self._totals(np.s_[truth.numeric_columns :])
        counted = sum(missing for cells, missing, _, _ in both if cells - missing > moved)
        return CountRange(counted, both[0][1] + both[1][1])

    def _totals(self, columns: slice) -> list[int]:
        totals: list[int] = self._counts[:, columns].sum(axis=1).tolist()
        return totals


def invisible_faults(
    flat_values: Mapping[TruthBicluster, Sequence[float]], column_ranges: Sequence[ColumnRange]
) -> Iterator[str]:
    """Name each bicluster whose layer is nothing but the value that most of the background around it holds."""
    for bicluster, values in flat_values.items():
        around = (
            (group.flat_value, value)
            for part, value in zip(bicluster.parts, values, strict=False)
            for each in column_ranges
            if np.ptp(np.searchsorted(part.columns, (each.columns.start, each.columns.stop)))
            for group in each.groups
        )
        if column_ranges and all(background == value for background, value in around):
            yield (
                f"bicluster {bicluster.id}: it holds only the background's constant or fill, so no algorithm can find "
                "it. Generate the dataset again"
            )


def _missing_range(cells: int, column_range: ColumnRange, expected: ExpectedSettings) -> CountRange:
    """How many of these background cells may be missing."""
    rates = [_gap_rate(group) + _draw_rate(group) * float(expected.in_background[0]) for group in column_range.groups]
    minimum, maximum = binomial_bounds(cells, min(rates))[0], binomial_bounds(cells, min(1, max(rates)))[1]
    maximum += expected.max_replaced * any(map(_gap_rate, column_range.groups))
    return CountRange(minimum, cells if expected.file else maximum)  # A real matrix has missing cells of its own.


def _value_faults(
    group: BackgroundGroup,
    kind: ColumnSettings,
    cells: int,
    filled: int,
    impossible: int,
    moved_rate: float,
    replaced: int,
) -> Iterator[str]:
    """Check the counts of cells that hold the fill, and of those that neither a draw nor the fill can give."""
    moved = _draw_rate(group) * moved_rate
    minimum, maximum = binomial_bounds(cells, moved)
    is_constant = group.support and group.support[0] == group.support[1] and group.support != kind.limits
    if impossible > maximum:
        yield f"has {impossible} cells that its distribution cannot give, and Settings allow {maximum}"
    elif is_constant and group.fill is None and not kind.jitter and impossible < minimum:
        yield f"has {impossible} cells with noise or errors, and Settings ask for {minimum} or more"
    elif group.fill is not None:
        by_chance = _draw_rate(group) * _max_chance_of_fill(group, kind) + moved
        minimum = binomial_bounds(cells, 1 - group.density)[0] - replaced
        maximum = binomial_bounds(cells, 1 - group.density + by_chance)[1] + replaced
        if not minimum <= filled <= maximum:
            yield f"has {filled} cells of {cells} that hold the fill, and Settings ask for {between(minimum, maximum)}"


def _max_chance_of_fill(group: BackgroundGroup, kind: ColumnSettings) -> float:
    """An upper bound on the probability that a draw happens to equal the fill."""
    if group.fill is None or not group.support:
        return 0
    (low, high), margin = group.support, MAX_SIGMAS * kind.jitter + 0.5
    if not low - margin <= group.fill <= high + margin:
        return 0
    # The support was rounded outward, and truncated jitter at most triples the probability of a value.
    return (3 if kind.jitter else 1) / max(1, high - low - 1) if group.is_uniform else 1


def _draw_rate(group: BackgroundGroup) -> float:
    """The rate of cells that hold a drawn value."""
    return group.density if group.support else 0


def _gap_rate(group: BackgroundGroup) -> float:
    """The rate of cells that are empty without being a defect."""
    if group.fill is None:
        return 1 - _draw_rate(group)
    return 0 if group.support else group.density
