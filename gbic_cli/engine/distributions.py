"""Drawing integers from a distribution that has been truncated to a range."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gbic_cli.engine.cdf import Cdf, cdf_of
from gbic_cli.engine.codes import ColumnType
from gbic_cli.engine.rng import Rng
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Distribution
from gbic_cli.model.types import Floats, Ints, distinct

MAX_FINE_STEPS = 2**16  # Up to here every step has its own bin, and 32 random bits pick one evenly enough.
NEGLIGIBLE = 1e-12  # A smaller mass is rounding error in a difference of two CDF values.
# A range must hold a third of a distribution, or what is left no longer resembles it. The margin lets an exact third
# pass despite rounding.
MIN_MASS = 1 / 3 - 1e-9
MIN_BULK_DRAWS = 256  # From here on, 32 bits for each even draw are quicker than 64.


class IntegerDistribution:
    """A distribution over integer steps, held as ascending bins with an even mass within each.

    The masses need not sum to 1: after truncation, `mass` is the share that is left.
    """

    def __init__(self, starts: Ints, widths: Ints, masses: Floats) -> None:
        kept = (masses > NEGLIGIBLE) & (widths > 0)
        self.starts, self.widths, self.masses = starts[kept], widths[kept], masses[kept]
        self._below = np.concatenate([[0.0], self.masses.cumsum()])
        self.mass = float(self._below[-1])
        self.even = len(self.starts) == 1
        self.low = int(self.starts[0]) if self.mass else 0
        self.high = int(self.starts[-1] + self.widths[-1] - 1) if self.mass else -1

    @classmethod
    def uniform(cls, low: int, high: int, mass: float = 1.0) -> "IntegerDistribution":
        return cls(np.array([low], np.int64), np.array([high - low + 1], np.int64), np.array([mass]))

    @classmethod
    def of(cls, mixture: Sequence[tuple[float, Cdf]], low: int, high: int) -> "IntegerDistribution":
        """Truncate a mixture of (share, CDF) pairs to the steps `low` to `high`."""
        knots = np.floor(np.concatenate([cdf.x for _, cdf in mixture]).clip(low - 1, high + 1) + 0.5)
        first, last = max(low, int(knots.min())), min(high, int(knots.max()))
        if len(knots) == 2 and knots[0] < knots[1] and (mixture[0][1].x % 1 == 0.5).all():
            edges = knots.clip(low, high + 1)
        elif last - first < MAX_FINE_STEPS:
            edges = np.arange(first, last + 2.0)
        else:
            edges = distinct(np.concatenate([knots, knots + 1]).clip(low, high + 1))
        below = sum((share * cdf.mass_below(edges - 0.5) for share, cdf in mixture), np.zeros(len(edges)))
        steps = edges.astype(np.int64)
        return cls(steps[:-1], np.diff(steps), np.diff(below))

    def moved(self, offset: int) -> "IntegerDistribution":
        """Return the distribution shifted by `offset` steps."""
        return IntegerDistribution(self.starts + offset, self.widths, self.masses)

    def between(self, low: int, high: int) -> "IntegerDistribution":
        """Return the part of the distribution from `low` to `high`."""
        starts = self.starts.clip(low, None)
        widths = (self.starts + self.widths).clip(None, high + 1) - starts
        return IntegerDistribution(starts, widths, self.masses * (widths / self.widths))

    def without(self, step: int) -> "IntegerDistribution":
        """Return the distribution with one step left out, unless nothing else would remain."""
        left, right = self.between(self.low, step - 1), self.between(step + 1, self.high)
        if not left.mass + right.mass:
            return self
        return IntegerDistribution(
            np.concatenate([left.starts, right.starts]),
            np.concatenate([left.widths, right.widths]),
            np.concatenate([left.masses, right.masses]),
        )

    def squeezed(self, factor: float, divisor: float = 1) -> "IntegerDistribution":
        """Return the distribution with its spread about the mean multiplied by `factor`, all over `divisor`."""
        cdf = Cdf((self.mean + factor * (self.cdf.x - self.mean)) / divisor, self.cdf.below)
        return IntegerDistribution.of([(1.0, cdf)], math.floor(self.low / divisor), math.ceil(self.high / divisor))

    @cached_property
    def cdf(self) -> Cdf:
        edges = np.stack([self.starts, self.starts + self.widths], axis=1).ravel() - 0.5
        return Cdf(edges, self._below.repeat(2)[1:-1])

    @cached_property
    def mean(self) -> float:
        return self._average(self.starts + (self.widths - 1) / 2)

    @cached_property
    def std(self) -> float:
        off_centre, widths = self.starts + (self.widths - 1) / 2 - self.mean, self.widths.astype(np.float64)
        return math.sqrt(self._average(off_centre * off_centre + (widths * widths - 1) / 12))

    def _average(self, per_bin: NDArray[Any]) -> float:
        return float((per_bin * self.masses).cumsum()[-1] / self.mass)

    def quantiles(self, count: int) -> Ints:
        """Return `count` steps that stand for equal shares of the distribution."""
        return self.steps_below((np.arange(count) + 0.5) / count)

    def steps_below(self, shares: Floats) -> Ints:
        """Return the steps below which these shares of the distribution lie."""
        return self._step_at(shares * self.mass)

    def draw(self, rng: Rng, count: int) -> Ints:
        """Draw `count` steps, each in constant time."""
        if self.even:
            return self._draw_evenly(rng, count)
        bits, limits, outcomes = self._alias_table
        words = rng.words(count)
        slots = np.right_shift(words, 32 - bits, dtype=np.int64)
        aliased = words > limits.take(slots)
        slots += slots
        slots += aliased
        drawn = outcomes.take(slots)
        if self._fine:
            return drawn
        return self.starts.take(drawn) + rng.below(self.widths.take(drawn), count)

    def draw_between(self, rng: Rng, count: int, low: int, high: int) -> Ints:
        """Draw `count` steps from the part between `low` and `high`, by inverting the CDF."""
        low, high = max(low, self.low), min(high, self.high)
        if self.even:
            return rng.below(high - low + 1, count) + low
        start, end = self._mass_below(low), self._mass_below(high + 1)
        return self._step_at(start + rng.fractions(count) * (end - start)).clip(low, high)

    def _draw_evenly(self, rng: Rng, count: int) -> Ints:
        size = self.high - self.low + 1
        if size > MAX_FINE_STEPS or count < MIN_BULK_DRAWS:
            drawn = rng.below(size, count)
        else:
            drawn = np.multiply(rng.words(count), size, dtype=np.int64)
            drawn >>= 32
        if self.low:
            drawn += self.low
        return drawn

    def _mass_below(self, step: int) -> float:
        index = int(self.starts.searchsorted(step, "right")) - 1
        inside = min(1.0, (step - int(self.starts[index])) / int(self.widths[index]))
        return float(self._below[index] + inside * self.masses[index])

    def _step_at(self, mass: Floats) -> Ints:
        bins = self._below[1:-1].searchsorted(mass, "right")
        widths = self.widths[bins]
        inside = ((mass - self._below[bins]) / self.masses[bins] * widths).astype(np.int64)
        return np.asarray(self.starts[bins] + np.minimum(inside, widths - 1))

    @cached_property
    def _fine(self) -> bool:
        return bool(self.widths.max() == 1)

    @cached_property
    def _alias_table(self) -> tuple[int, NDArray[np.uint32], Ints]:
        """Build Walker's alias table over 32-bit words.

        A word's top bits pick a slot, and a word above the slot's limit takes the alias. The heavy slots fill the light
        ones in order, and one that overdraws is filled in turn by the next.
        """
        bits = (len(self.starts) - 1).bit_length()
        slots, full = np.arange(2**bits, dtype=np.int64), 2 ** (32 - bits)
        kept = np.zeros(2**bits, np.int64)
        kept[: len(self.starts)] = np.diff(np.rint(self._below / self.mass * 2**32))
        light, heavy = slots[kept < full], slots[kept >= full]
        lacking = np.concatenate([[0], (full - kept[light]).cumsum()])
        spare = (kept[heavy] - full).cumsum()
        alias = slots.copy()
        alias[light] = heavy[spare.searchsorted(lacking[:-1], "right")]
        alias[heavy[:-1]] = heavy[1:]
        kept[heavy] = full - (lacking[lacking.searchsorted(spare)] - spare)
        bins = np.stack([np.where(kept > 0, slots, alias), alias], axis=1).ravel()
        limits = (slots * full + np.maximum(kept, 1) - 1).astype(np.uint32)
        return bits, limits, self.starts[bins] if self._fine else bins


def truncated(mixture: Sequence[tuple[float, Cdf]], low: int, high: int, key: str, bounds: str) -> IntegerDistribution:
    """Truncate a mixture, or raise Infeasible if too little of it is left. `bounds` names the range for users."""
    distribution = IntegerDistribution.of(mixture, low, high)
    if distribution.mass < MIN_MASS:
        raise Infeasible(
            key,
            f"only {distribution.mass:.1%} of this distribution lies within {bounds}, and a third must. "
            "Move or narrow the distribution, or give it more room",
        )
    return distribution


def distribution_in(given: Distribution, column_type: ColumnType, key: str) -> IntegerDistribution:
    """Return a spec's distribution over the codes of a column type.

    The type's columns are left out of the cache's key, so that datasets of any shape share one table.
    """
    return _distribution_in(given, replace(column_type, columns=range(0), background=()), key)


@lru_cache(maxsize=64)
def _distribution_in(given: Distribution, column_type: ColumnType, key: str) -> IntegerDistribution:
    bounds = "the alphabet's positions" if column_type.alphabet else "dataset.numeric.range"
    return truncated([(1.0, cdf_of(given, column_type, key))], column_type.low, column_type.high, key, bounds).moved(
        column_type.code_offset
    )
