"""Row factors for additive, multiplicative and shift-scale patterns, drawn so that every cell stays in range.

A cell is scale × (base - pivot) + pivot + shift, rounded. Scales and shifts are drawn first, so that they follow their
distributions. The base values are then drawn from the room that those leave. A row is drawn again if it would push the
`anchor`, a central stretch of base values, out of range. Some room is therefore always left.
"""

from dataclasses import replace
from functools import cached_property, lru_cache
from math import isqrt, sqrt

import numpy as np

from gbic_cli.engine.cdf import cdf_of
from gbic_cli.engine.codes import MAX_STEPS, ColumnType
from gbic_cli.engine.distributions import IntegerDistribution, truncated
from gbic_cli.engine.patterns.value_range import Span, ValueRange
from gbic_cli.engine.portable import rounded_quotient, widened
from gbic_cli.engine.rng import Rng
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.record import Record
from gbic_cli.model.settings import Distribution, Pattern
from gbic_cli.model.types import Ints, Mask

KEY = "biclusters.patterns"
SCALE_DECIMALS = 4  # Default scales have this many decimals, and given ones two more, since they may be tiny.
MIN_SCALES = 1000  # Default scales get more decimals until there are this many on each side of 1.
MAX_SCALE_DECIMALS = 17  # With more, a scale would not fit in 64 bits.
MIN_FITTING_SHARE = 1 / 3  # If fewer rows stay in range, those that do no longer resemble the asked distribution.
MAX_ROW_DRAWS = 100  # Where a third of the rows fit, a row fails this often with a chance below 1e-17.
MAX_AVOIDING_DRAWS = 20  # Where this many do not get a row past the excluded steps, a narrower range serves better.
NO_SHIFT = IntegerDistribution.uniform(0, 0)


class RowModel(Record):
    """The distributions of one pattern's base values, shifts and scales, for cells from `low` to `high`."""

    low: int
    high: int
    base: IntegerDistribution
    shifts: IntegerDistribution
    scales: IntegerDistribution | None = None
    scale_decimals: int = 0
    pivot: int = 0
    anchor: Span = (0, 0)

    def draw_rows(self, rng: Rng, count: int) -> tuple[Ints | None, Ints, Span]:
        """Draw `count` rows' scales and shifts, and return them with the room that they leave for base values."""
        scales, shifts = self._draw(rng, count)
        for attempt in range(2 * MAX_ROW_DRAWS):
            lows, highs = self._room(scales, shifts)
            room = int(lows.max()), int(highs.min())
            if room[0] <= self.anchor[0] and self.anchor[1] <= room[1]:
                break
            unfit = np.flatnonzero(~self._holds_anchor(lows, highs))
            fresh_scales, fresh_shifts = self._draw(rng, len(unfit))
            last_chance = attempt > MAX_ROW_DRAWS  # Only a default distribution on a very skewed base gets here.
            shifts[unfit] = 0 if last_chance else fresh_shifts
            if scales is not None and fresh_scales is not None:
                scales[unfit] = 10**self.scale_decimals if last_chance else fresh_scales
        return scales, shifts, room

    def avoid(self, excluded: tuple[int, ...], scales: Ints | None, shifts: Ints, base: Ints, rng: Rng) -> None:
        """Give new factors, in place, to the rows in which a cell takes an excluded step."""
        rows = np.flatnonzero(np.isin(self.cells(scales, shifts, base), excluded).any(axis=1))
        for _ in range(MAX_AVOIDING_DRAWS):
            if not len(rows):
                break
            new_scales, new_shifts = self._draw(rng, len(rows))
            lows, highs = self._room(new_scales, new_shifts)
            good = np.asarray((lows <= int(base.min())) & (highs >= int(base.max())), np.bool_)
            cells = self.cells(None if new_scales is None else new_scales[good], new_shifts[good], base)
            good[good] = ~np.isin(cells, excluded).any(axis=1)
            shifts[rows[good]] = new_shifts[good]
            if scales is not None and new_scales is not None:
                scales[rows[good]] = new_scales[good]
            rows = rows[~good]

    def cells(self, scales: Ints | None, shifts: Ints, base: Ints) -> Ints:
        """Return the table of steps that these rows and base values give."""
        if scales is None:
            return shifts[:, None] + base
        unit = 10**self.scale_decimals
        products = widened(scales, self._bound)[:, None] * (base - self.pivot)
        products += widened(shifts + self.pivot, self._bound)[:, None] * unit
        return rounded_quotient(products, unit)

    def fitting_share(self) -> float:
        """Estimate, on a grid of quantiles, the share of rows that keep the anchor in range."""
        shifts = self.shifts.quantiles(32)
        scales = self.scales.quantiles(32).repeat(32) if self.scales else None
        return float(self._holds_anchor(*self._room(scales, np.tile(shifts, 32))).mean())

    def _draw(self, rng: Rng, count: int) -> tuple[Ints | None, Ints]:
        return self.scales.draw(rng, count) if self.scales else None, self.shifts.draw(rng, count)

    def _holds_anchor(self, lows: Ints, highs: Ints) -> Mask:
        return np.asarray((lows <= self.anchor[0]) & (highs >= self.anchor[1]), np.bool_)

    def _room(self, scales: Ints | None, shifts: Ints) -> tuple[Ints, Ints]:
        """Return, for each row, the least and the greatest base value that it keeps in range."""
        if scales is None:
            return self.low - shifts, self.high - shifts
        moved, unit = widened(shifts + self.pivot, self._bound), 10**self.scale_decimals
        below, above = (self.low - moved) * unit, (self.high - moved) * unit
        first, last = np.where(scales > 0, below, above), np.where(scales > 0, above, below)
        return self.pivot - (-first // scales), self.pivot + last // scales

    @cached_property
    def _bound(self) -> int:
        """A bound on every product, which says whether 64 bits are enough."""
        assert self.scales
        values = 2 * max(-self.low, self.high) + max(-self.shifts.low, self.shifts.high)
        return int(values * max(-self.scales.low, self.scales.high, 10**self.scale_decimals))


@lru_cache(maxsize=256)
def row_model(pattern: Pattern, value_range: ValueRange) -> RowModel:
    """Return a pattern's row model, with defaults for the factors that the spec leaves out, or raise Infeasible."""
    model = RowModel(value_range.low, value_range.high, value_range.distribution, NO_SHIFT)
    if pattern.family == "multiplicative":
        model = replace(model, base=model.base.without(0))
    elif pattern.shift:
        model = replace(model, shifts=_given(pattern.shift, value_range.decimals, "shift"))
    else:
        model = _with_default_shifts(model, around_pivot=pattern.family == "shift_scale")
    whole = pattern.family == "multiplicative" and value_range.decimals == 0
    if pattern.scale:
        decimals = 0 if whole else SCALE_DECIMALS + 2
        scales = _given(pattern.scale, decimals, "scale").without(0)
        if scales.low == scales.high and not (scales.low and pattern.scale.distribution == "constant"):
            reason = f"at {decimals} decimals every scale rounds to {scales.low / 10**decimals:g}"
            hint = "a background that has fractions" if value_range.stride > 1 else "more dataset.numeric.decimals"
            raise Infeasible(KEY, f"{reason}. Use larger or more varied scales, or {hint}")
        model = replace(model, scales=scales, scale_decimals=decimals)
    elif whole:
        model = (not value_range.distribution.even and _with_whole_scales_like_base(model)) or _with_whole_scales(model)
    elif pattern.family in ("multiplicative", "shift_scale"):
        model = _with_default_scales(
            model, like_base=pattern.family == "multiplicative" and not value_range.distribution.even
        )
    model = _anchored(model)
    if (pattern.shift or pattern.scale) and (share := model.fitting_share()) < MIN_FITTING_SHARE:
        raise Infeasible(
            KEY,
            f"only {share:.0%} of the rows that this shift or scale gives stay in the biclusters' range, and a third "
            "must. Narrow the distribution, or widen the range",
        )
    return model


def _given(given: Distribution, decimals: int, name: str) -> IntegerDistribution:
    """Return the distribution of a shift or a scale that the spec gives."""
    unbounded = ColumnType(name, range(0), -MAX_STEPS, MAX_STEPS, decimals, (), 0, ())
    try:
        return truncated([(1.0, cdf_of(given, unbounded, KEY))], -MAX_STEPS, MAX_STEPS, KEY, "15 digits")
    except Infeasible as refusal:
        raise Infeasible(KEY, f"in {name}, {refusal.reason}") from None


def _anchored(model: RowModel) -> RowModel:
    """Return the model with the anchor that most rows can keep in range."""
    return max((replace(model, anchor=anchor) for anchor in _anchors(model.base)), key=RowModel.fitting_share)


def _anchors(base: IntegerDistribution) -> list[Span]:
    """Return stretches between neighbouring 5% quantiles, the most central first, each with two values if it can."""
    steps = base.quantiles(20).tolist()
    anchors = []
    for start in sorted(range(19), key=lambda start: abs(start - 9)):
        low, high = steps[start], steps[start + 1]
        if low == high < base.high:
            high = base.between(high + 1, base.high).low
        elif low == high > base.low:
            low = base.between(base.low, low - 1).high
        anchors.append((low, high))
    return anchors


def _with_default_shifts(model: RowModel, around_pivot: bool) -> RowModel:
    """Give rows and columns half of a uniform distribution's width each, or half of another's variance."""
    base = model.base
    centre = round(base.mean)
    if base.even:
        half = (base.high - base.low) // 2
        shifts = IntegerDistribution.uniform(-(half // 2), half - half // 2)
        base = IntegerDistribution.uniform(base.low - shifts.low, base.high - shifts.high)
    else:
        base = base.squeezed(sqrt(0.5))
        shifts = base.moved(-centre)
    return replace(model, base=base, shifts=shifts, pivot=centre if around_pivot else 0)


def _spread_like(distribution: IntegerDistribution) -> float:
    """Return how far uniform scales may lie from 1 to bring half of the distribution's variance."""
    return sqrt(1.5) * distribution.std / max(abs(distribution.mean), 1)


def _with_default_scales(model: RowModel, like_base: bool) -> RowModel:
    """Add scales from 0.5 to 1.5, or closer to 1 where the range is narrow for its distance from zero."""
    low, high = model.low - model.pivot, model.high - model.pivot
    width, breadth = high - low, 2 * max(1, abs(low) + abs(high))
    if like_base and (fitting := _spread_like(model.base)) < width / breadth:
        width, breadth = round(fitting * 10**9), 10**9
        model = replace(model, base=model.base.squeezed(sqrt(0.5)).without(0))
    decimals = SCALE_DECIMALS
    while 0 < width * 10**decimals < MIN_SCALES * breadth and decimals < MAX_SCALE_DECIMALS:
        decimals += 1
    spread = width * 10**decimals // breadth
    return replace(
        model, scales=IntegerDistribution.uniform(10**decimals - spread, 10**decimals + spread), scale_decimals=decimals
    )


def _with_whole_scales_like_base(model: RowModel) -> RowModel | None:
    """Add integer factors near the square root of the values, so that products have about their mean and spread."""
    values = model.base
    root, spread = sqrt(sqrt(values.mean * values.mean + values.std * values.std)), min(0.5, _spread_like(values))
    first = max(1, round(root * (1 - spread)))
    last = max(first + 1, round(root * (1 + spread)))
    base = values.squeezed(sqrt(0.5) if spread < 0.5 else 1, (first + last) / 2).without(0)
    fitted = _anchored(replace(model, base=base, scales=IntegerDistribution.uniform(first, last)))
    return fitted if base.low < base.high and fitted.fitting_share() >= MIN_FITTING_SHARE else None


def _with_whole_scales(model: RowModel) -> RowModel:
    """Add integer factors without zeros, with as many choices for the rows as for the columns."""
    low, high = model.low, model.high
    if low < 0 < high and max(-low, high) < 4:  # No factor of 2 fits twice, so rows can only change sign.
        sizes = IntegerDistribution.uniform(-min(-low, high), min(-low, high)).without(0)
        return replace(model, base=sizes, scales=IntegerDistribution.uniform(-1, 1).without(0))
    if low < 0 < high:
        most = isqrt(max(-low, high))
        return replace(
            model,
            base=IntegerDistribution.uniform(-(-low // most), high // most).without(0),
            scales=IntegerDistribution.uniform(1, most),
        )
    near, far = max(1, min(abs(low), abs(high))), max(abs(low), abs(high))

    def choices(first: int) -> int:
        """The greatest k for which first + k times the least fitting base + k is in range."""
        base = -(-near // first)
        return (isqrt((first - base) ** 2 + 4 * far) - first - base) // 2

    first = max([*range(1, min(isqrt(far), 1000) + 1), isqrt(near)], key=choices)
    if choices(first) < 1:
        return replace(model, scales=IntegerDistribution.uniform(1, 1))
    last = first + choices(first)
    least, most = -(-near // first), far // last
    base = IntegerDistribution.uniform(least, most) if high > 0 else IntegerDistribution.uniform(-most, -least)
    return replace(model, base=base, scales=IntegerDistribution.uniform(first, last))
