"""Checking a background that has a structure, or that is observed as counts, against simulations of its `Settings`.

A sample of its cells is summed up by a few statistics of their ranks, which no heavy tail can make erratic. A statistic
is at fault if it lies well outside the values that it takes in every simulation.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from gbic_cli.model.types import Floats, Mask
from gbic_cli.verification.background import ColumnRange
from gbic_cli.verification.parsing.cells import Codes
from gbic_cli.verification.parsing.truth import Truth
from gbic_cli.verification.settings import ExpectedSettings, malformed_settings_refused

# Enough to measure a correlation to about 0.01, and to simulate in a millisecond or two.
SAMPLE_CELLS, SAMPLE_COLUMNS = 2**13, 64
# Fewer cells say too little, and more groups than these would only repeat the check.
MIN_CELLS, MAX_GROUPS = 200, 8
# A sound sample usually passes after the first few simulations. The rest show whether a rare draw could explain it.
MIN_SIMULATIONS, MAX_SIMULATIONS = 8, 400
# How far beyond all simulations a statistic may lie: in their standard deviations, and in any case.
MARGIN_SIGMAS, MARGIN = 4, 0.005
STATISTICS = (
    "mean rank",
    "spread of its ranks",
    "share of its least value",
    "spread of its rows' levels",
    "spread of its columns' levels",
    "spread of its rows' deviations",
    "spread of its columns' deviations",
    "correlation of adjacent columns",
    "correlation of all its columns",
)


class BackgroundSamples:
    """Keeps evenly spaced rows of the first columns of each group that has a structure or is observed."""

    def __init__(self, truth: Truth, expected: ExpectedSettings | None, column_ranges: Sequence[ColumnRange]) -> None:
        self._truth, self._expected = truth, expected
        self._ranges = [
            each
            for each in column_ranges
            if len(each.groups) == 1
            and each.groups[0].support
            and (each.groups[0].structured or (expected and expected.observe and not expected.file))
        ][:MAX_GROUPS]
        self._columns = [np.arange(each.columns.start, each.columns.stop)[:SAMPLE_COLUMNS] for each in self._ranges]
        self._step = -(-truth.rows * max(map(len, self._columns), default=1) // SAMPLE_CELLS)
        self._kept: list[list[Codes]] = [[] for _ in self._ranges]

    def add(self, block: Codes, first_row: int) -> None:
        for kept, columns in zip(self._kept, self._columns, strict=True):
            kept.append(block[-first_row % self._step :: self._step, columns])

    def faults(self) -> Iterator[str]:
        for column_range, columns, kept in zip(self._ranges, self._columns, self._kept, strict=True):
            cells = np.concatenate(kept)
            for bicluster in self._truth.biclusters:
                for lines, across in bicluster.by_lag:
                    rows, inside = bicluster.rows[lines], across[(across >= columns[0]) & (across <= columns[-1])]
                    cells[np.ix_(rows[rows % self._step == 0] // self._step, inside - columns[0])] = np.nan
            if np.count_nonzero(cells == cells) < MIN_CELLS:
                continue
            with malformed_settings_refused():
                found = list(self._compare(cells, column_range))
            where = f"the background of columns y{column_range.columns.start} to y{column_range.columns.stop - 1}"
            yield from (f"{where} is not as Settings ask: {fault}" for fault in found)

    def _compare(self, cells: Codes, column_range: ColumnRange) -> Iterator[str]:
        from gbic_cli.verification.simulation import Simulator

        assert self._expected
        width, present = column_range.columns.stop - column_range.columns.start, cells == cells
        simulator = Simulator(column_range.groups[0], column_range.kind, width, self._expected)
        reference = np.sort(
            np.concatenate([simulator.cells(SAMPLE_COLUMNS // 4, cells.shape[1]) for _ in range(4)], axis=None)
        )
        found, simulated = _statistics(cells, present, reference), []
        for count in range(1, MAX_SIMULATIONS + 1):
            simulated.append(_statistics(simulator.cells(*cells.shape), present, reference))
            if count % MIN_SIMULATIONS == 0:
                least, most = np.min(simulated, axis=0), np.max(simulated, axis=0)
                margin = MARGIN_SIGMAS * np.std(simulated, axis=0) + MARGIN
                if (off := np.maximum(least - found, found - most) / margin).max() <= 1:
                    return
        at = int(off.argmax())
        yield f"the {STATISTICS[at]} is {found[at]:.3f}, and {count} simulations give {least[at]:.3f} to {most[at]:.3f}"


def _statistics(cells: Codes, present: Mask, reference: Floats) -> Floats:
    """Compute the STATISTICS of the cells' ranks among the `reference` values."""
    ranks = (reference.searchsorted(cells) + reference.searchsorted(cells, "right")) / (2 * len(reference))

    def means(values: Floats, axis: int | None) -> Floats:
        sums = np.where(present, values, 0).sum(axis, keepdims=True)
        return np.asarray(sums / np.maximum(present.sum(axis, keepdims=True), 1))

    def spread(values: Floats) -> float:
        return float(np.sqrt(means((values - means(values, None)) ** 2, None)).item())

    rows, columns = means(ranks, 1), means(ranks, 0)
    rest = np.where(present, ranks - rows - columns + means(ranks, None), 0)
    # The floor keeps the correlations near 0 where hardly any cell differs from the others.
    products, variance = rest.T @ rest, (rest**2).sum() + MARGIN * np.count_nonzero(present)
    across = np.sqrt((np.triu(products, 1) ** 2).sum() * 2) / variance
    return np.array(
        [
            means(ranks, None).item(),
            spread(ranks),
            means(cells <= reference[0], None).item(),
            *map(spread, (rows, columns, means(abs(rest), 1), means(abs(rest), 0))),
            products.trace(1) / variance,
            across,
        ]
    )
