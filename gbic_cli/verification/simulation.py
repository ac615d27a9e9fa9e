"""Simulating a background from its `Settings`, with NumPy's and SciPy's routines and none of the generator's."""

from collections.abc import Mapping
from math import ceil, floor, inf, sqrt
from typing import Any

import numpy as np
from scipy import special

from gbic_cli.model.types import Floats
from gbic_cli.verification.settings import (
    COUNTS,
    BackgroundGroup,
    ColumnSettings,
    ExpectedSettings,
    malformed_settings_refused,
)

Stored = Mapping[str, Any]
# Loadings for more columns than this are as good as independent, so no more are simulated.
_MAX_LOADED_COLUMNS = 300
_BALANCING_ROUNDS = 5
# Counts are tabulated to this many standard deviations above their mean.
_COUNT_SIGMAS = 40


def count_cdf(counts: Floats, means: Floats | float, dispersion: float) -> Floats:
    """The probability of each count or less, for a negative binomial, or a Poisson if there is no dispersion."""
    whole = np.maximum(counts, 0)
    if dispersion > 1e-9:
        # `betaincc` gives the same, and takes five to ten times as long.
        below = 1 - special.betainc(whole + 1, 1 / dispersion, dispersion * means / (1 + dispersion * means))
    else:
        below = special.pdtr(whole, means)
    return np.where(counts < 0, 0, below)


def dropout_rates(observe: Stored, means: Floats) -> Floats:
    """The probability that each count is dropped."""
    dropout = observe.get("dropout", 0)
    if isinstance(dropout, dict):
        return np.asarray(1 / (1 + (means / dropout["midpoint"]) ** dropout["steepness"]))
    return np.full(means.shape, float(dropout))


def clean_cells(group: BackgroundGroup, kind: ColumnSettings, expected: ExpectedSettings, count: int) -> Floats:
    """Simulate so many independent cells of a group, before jitter, defects and counts, and sort them."""
    with malformed_settings_refused():
        return np.sort(Simulator(group, kind, 1, expected).clean(count))


class Simulator:
    """Makes codes like those of the first columns of a group that is `width` columns wide."""

    def __init__(self, group: BackgroundGroup, kind: ColumnSettings, width: int, expected: ExpectedSettings) -> None:
        self._group, self._kind, self._width, self._expected = group, kind, width, expected
        self._unit = 10**expected.decimals if kind is expected.numeric else 1
        self._rng = np.random.default_rng(0)

    def clean(self, count: int) -> Floats:
        """Cells before jitter, defects and counts, which each have a row and a column of their own."""
        values = self._with_effects(self._draws(self._rng.random(count)), (count,), (count,))
        return np.where(self._rng.random(count) < self._group.density, values, self._group.fill or 0)

    def cells(self, rows: int, columns: int) -> Floats:
        group, draws = self._group, self._draws(special.ndtr(self._normals(rows, columns)))
        values = self._with_defects(self._with_effects(draws, (rows, 1), (columns,)))
        if group.fill is not None:
            # Only a draw can go missing, so the fill is more common among the cells that are compared.
            drawn = group.density * (1 - float(self._expected.in_background[0]))
            values[self._rng.random(values.shape) * (drawn + 1 - group.density) >= drawn] = group.fill
        return self._observed(values / self._unit, self._expected.observe) if self._expected.observe else values

    def effects(self, given: Stored | None, shape: tuple[int, ...], absent: float) -> Floats | float:
        return _quantiles(given, self._rng.random(shape), -inf, inf) if given else absent

    def _with_effects(self, values: Floats, by_row: tuple[int, ...], by_column: tuple[int, ...]) -> Floats:
        stored, (low, high) = self._group.stored, self._kind.limits
        effects = (stored.get("row_effects", {}), by_row), (stored.get("column_effects", {}), by_column)
        for given, shape in effects:
            values = values * self.effects(given.get("scale"), shape, 1)
        values = np.rint(
            values + sum(self.effects(given.get("shift"), shape, 0) * self._unit for given, shape in effects)
        )
        values = np.where(values < low, 2 * low - 1 - values, np.where(values > high, 2 * high + 1 - values, values))
        return values.clip(low, high)

    def _normals(self, rows: int, columns: int) -> Floats:
        stored = self._group.stored
        normals = self._rng.standard_normal((columns, rows))
        if coefficient := stored.get("autocorrelation"):
            for column in range(1, columns):
                normals[column] = coefficient * normals[column - 1] + sqrt(1 - coefficient**2) * normals[column]
        if strengths := [each for each in stored.get("factors", {}).get("strength", ()) if each]:
            loadings = self._rng.standard_normal(
                (max(len(strengths), min(self._width, _MAX_LOADED_COLUMNS)), len(strengths))
            )
            for _ in range(_BALANCING_ROUNDS):
                loadings = np.linalg.qr(loadings)[0] * np.sqrt(strengths)
                loadings *= sqrt(sum(strengths)) / np.linalg.norm(loadings, axis=1, keepdims=True)
            normals *= sqrt(max(0, 1 - sum(strengths)))
            normals += loadings[:columns] @ self._rng.standard_normal((len(strengths), rows))
        return normals.T

    def _draws(self, shares: Floats) -> Floats:
        stored, (low, high), unit = self._group.stored, self._kind.limits, self._unit
        name = stored["distribution"]
        if name == "constant" and not self._group.has_effects:
            assert self._group.support
            return np.full(shares.shape, float(self._group.support[0]))
        if name == "discrete":
            below = np.cumsum(stored["probabilities"])
            return np.asarray((ceil(low / unit) + below.searchsorted(shares * below[-1])) * float(unit))
        if name == "uniform":
            least = ceil(round(stored["min"] * unit, 6)) if "min" in stored else low
            most = floor(round(stored["max"] * unit, 6)) if "max" in stored else high
            stored = {**stored, "min": (least - 0.5) / unit, "max": (most + 0.5) / unit}
        limits = (-inf, inf) if self._group.has_effects else ((low - 0.5) / unit, (high + 0.5) / unit)
        steps = _quantiles(stored, shares, *limits) * unit
        return steps if self._group.has_effects else np.floor(steps.round(6) + 0.5)

    def _with_defects(self, values: Floats) -> Floats:
        kind, rng, (low, high) = self._kind, self._rng, self._kind.limits
        if kind.jitter:
            start, end = (special.ndtr((limit - values) / kind.jitter) for limit in (low - 0.5, high + 0.5))
            moves: Floats = special.ndtri(np.asarray(rng.uniform(start, end)))
            values = np.rint(values + kind.jitter * moves).clip(low, high)
        missing, noise, errors = map(float, self._expected.in_background)
        if not noise + errors:
            return values
        step = 1 if kind.jitter else kind.layer_step
        low, high, at = ceil(low / step), high // step, np.floor(values / step)
        reach = max(kind.deviation // step, int(high - low == 1))
        left, right = np.maximum(at - reach, low), np.minimum(at + reach, high)
        noisy = left + np.floor(rng.random(at.shape) * (right - left))
        noisy += noisy >= at
        left, right = (np.where(right - left == high - low, at, end) for end in (left, right))
        wrong = low + np.floor(rng.random(at.shape) * (high - low - right + left))
        wrong += (wrong >= left) * (right - left + 1)
        # The cells that are compared are not missing, so the others' defects are that much more common.
        lots = rng.random(at.shape) * (1 - missing)
        return np.where(lots < noise, noisy * step, np.where(lots < noise + errors, wrong * step, values))

    def _observed(self, means: Floats, observe: Stored) -> Floats:
        means = rates = means * self.effects(observe.get("library_size"), (len(means), 1), 1)
        if dispersion := observe.get("dispersion"):
            rates = means * self._rng.gamma(1 / dispersion, dispersion, means.shape)
        return np.where(self._rng.random(means.shape) < dropout_rates(observe, means), 0.0, self._rng.poisson(rates))


def _quantiles(stored: Stored, shares: Floats, low: float, high: float) -> Floats:
    """The values below which these shares of a distribution lie, once it is truncated to `low` and `high`."""
    name = stored["distribution"]
    if name == "constant":
        return np.full(shares.shape, float(stored["value"]))
    if name in COUNTS:
        mean, dispersion = stored["mean"], stored.get("dispersion", 0)
        reach = mean + _COUNT_SIGMAS * (1 + dispersion * mean + sqrt(mean))
        counts = np.arange(ceil(max(low, 0)) - 1, floor(min(high, reach)) + 1.0)
        below = count_cdf(counts, mean, dispersion)
        return np.asarray(counts[1:][below[1:-1].searchsorted(below[0] + shares * (below[-1] - below[0]))])
    if name in ("uniform", "empirical"):
        points = stored.get("quantiles") or [stored["min"], stored["max"]]
        below = np.linspace(0, 1, len(points))
        start, end = np.interp((low, high), points, below)
        return np.asarray(np.interp(start + shares * (end - start), below, points))
    if name == "lognormal":
        ends = (np.log(end) if end > 0 else -inf for end in (low, high))
        return np.exp(_quantiles({**stored, "distribution": "normal"}, shares, *ends))
    mean, std = stored["mean"], stored["std"]
    start, end = special.ndtr((np.array([low, high]) - mean) / std) if std else np.array([0.0, 1.0])
    return np.asarray(mean + std * special.ndtri(start + shares * (end - start)))
