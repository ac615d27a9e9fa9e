"""Which rows or columns from outside a bicluster would fit its pattern. A line is a row or a column."""

from typing import NamedTuple

import numpy as np

from gbic_cli.engine.patterns.layers import Decimals, Factors
from gbic_cli.model.settings import Pattern
from gbic_cli.model.types import Floats, Ints, Mask

MARGIN = 1e-6  # In steps. It lets a line that fits only just count as fitting, whatever floats make of it.


class OnLine(NamedTuple):
    """Lines of the form offset + factor × direction, within `tolerance`.

    If `shifted`, a line may add any constant too, and must not be flat. Without a direction, there is no factor.
    """

    offset: Floats
    direction: Floats | None
    tolerance: float = 0
    shifted: bool = False

    def fits(self, lines: Floats) -> Mask:
        """Return which lines fit, given all their cells or only the first few. NaN fits nothing."""
        length = lines.shape[1]
        rest = lines - self.offset[:length]
        if self.direction is None:
            return np.asarray((rest == 0).all(axis=1))
        direction, tolerance = self.direction[:length], self.tolerance + MARGIN
        if self.shifted:
            if length == len(self.offset):
                rest[rest.min(axis=1) == rest.max(axis=1)] = np.nan
            anchor = int(direction.argmin())
            rest, direction = rest - rest[:, anchor, None], direction - direction[anchor]
            tolerance += self.tolerance  # The anchor was rounded too.
        still = direction == 0
        fits = (abs(rest[:, still]) <= tolerance).all(axis=1)
        factors, slack = rest[:, ~still] / direction[~still], tolerance / abs(direction[~still])
        lowest, highest = (factors - slack).max(axis=1, initial=-np.inf), (factors + slack).min(axis=1, initial=np.inf)
        return np.asarray(fits & (lowest <= highest))


class InOrder(NamedTuple):
    """Lines that never fall from one of the `ranks` to the next, and are not flat. With `reversible`, or never rise."""

    ranks: Ints
    reversible: bool

    def fits(self, lines: Floats) -> Mask:
        ranks = self.ranks[: lines.shape[1]]
        order = ranks.argsort()
        lows = highs = lines.T[order]
        if len(set(ranks.tolist())) < len(ranks):  # Positions that every line of the bicluster ties come in any order.
            starts = np.unique(ranks[order], return_index=True)[1]
            lows, highs = np.minimum.reduceat(lows, starts), np.maximum.reduceat(highs, starts)
        fits = (highs[:-1] <= lows[1:]).all(axis=0)
        if self.reversible:
            fits |= (lows[:-1] >= highs[1:]).all(axis=0)
        if len(ranks) == len(self.ranks):
            fits &= lows.min(axis=0) < highs.max(axis=0)
        return np.asarray(fits)


class InGap(NamedTuple):
    """Lines that can join an order: at each position, they lie between the same two of its ascending `steps`."""

    steps: Floats
    signs: Floats

    def fits(self, lines: Floats) -> Mask:
        first, last = np.zeros(len(lines), np.int64), np.full(len(lines), self.steps.shape[1])
        for cells, steps in zip((lines * self.signs[: lines.shape[1]]).T, self.steps, strict=False):
            first = np.maximum(first, steps.searchsorted(cells, "left"))
            last = np.minimum(last, steps.searchsorted(cells, "right"))
        return np.asarray((first <= last) & ~np.isnan(lines).any(axis=1))


LineTest = OnLine | InOrder | InGap


def line_tests(
    pattern: Pattern, layer: Floats, factors: Factors | None, falling: Mask, unit: int, stride: int
) -> tuple[LineTest, LineTest]:
    """Return the tests of a further row and of a further column.

    `layer` and the lines are in steps, of which `unit` make 1. Products are rounded to multiples of `stride`.
    """
    if pattern.rows == "order_preserving":
        column_test, row_test = _order_tests(layer.T, np.ones(layer.shape[1]), False)
        return row_test, column_test
    if pattern.columns == "order_preserving":
        return _order_tests(layer, np.where(falling, -1.0, 1.0), bool(pattern.reversed))
    by_row, by_column = pattern.varies
    if not (by_row and by_column) or pattern.family == "additive":
        height, width = layer.shape
        return (
            OnLine(layer[0], np.ones(width) if by_row else None),
            OnLine(layer[:, 0], np.ones(height) if by_column else None),
        )
    assert factors
    rows, columns = _numbers(factors.rows), _numbers(factors.columns)
    if factors.scales:
        shifts = factors.rows.steps * (unit / 10**factors.rows.places)
        scales = _numbers(factors.scales)
        return OnLine(0 * columns, columns, stride / 2, shifted=True), OnLine(shifts, scales, stride / 2)
    return OnLine(0 * columns, columns, stride / 2), OnLine(0 * rows, rows, stride / 2)


def _order_tests(lines: Floats, signs: Floats, reversible: bool) -> tuple[InOrder, InGap]:
    rising = lines * signs[:, None]
    # All lines rise along one order, so sorting the positions by any line, and then by the next, finds it.
    order = np.lexsort(rising)
    steps, ranks = rising[:, order], np.zeros_like(order)
    ranks[order[1:]] = np.diff(steps).any(axis=0).cumsum()
    return InOrder(ranks, reversible), InGap(steps, signs)


def _numbers(decimals: Decimals) -> Floats:
    return np.asarray(decimals.steps / 10.0**decimals.places)
