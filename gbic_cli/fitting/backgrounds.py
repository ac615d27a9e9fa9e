"""Models of a structured background, estimated from the cells outside the biclusters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from math import exp, log, log1p, sqrt
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri
from scipy.stats import nbinom, rankdata

from gbic_cli.fitting.distributions import (
    MAX_COUNTS,
    MAX_DISCRETE,
    MIN_KS_TOLERANCE,
    ValueGrid,
    empirical_distribution,
    ks_tolerance,
)
from gbic_cli.fitting.resemblance import evenly_spaced, means_along
from gbic_cli.fitting.samples import round_significant, sorted_sample
from gbic_cli.model.types import Floats
from gbic_cli.spec.merging import Document

# Each factor costs the generator a pass over the cells, and later ones are weak.
MAX_RANK = 12
# Some of the variance is always left to each cell's own draw.
MAX_STRENGTH = 0.98
# The factors' strengths are estimated from so many evenly spaced rows and columns.
FACTOR_LINES = 800
# Neighbouring columns that correlate less are as likely to be samples sorted by class as a time series.
MIN_AUTOCORRELATION = 0.3
# A likelihood of two parameters needs no more cells than this.
LIKELIHOOD_CELLS = 30_000
# Dropout must raise the log likelihood by this much for each cell. A slightly wrong dispersion gains less.
MIN_DROPOUT_GAIN = 5e-4
# Below this dispersion, counts are Poisson.
MIN_DISPERSION = 0.005
# The decimals of the means behind counts, and of effects.
MEAN_DECIMALS, EFFECT_DECIMALS = 4, 6
# Effects are followed to this share of their sampling error, since a replicate adds an error of its own.
EFFECT_CLOSENESS = 0.25
# The smallest scale of a row or a column, beside the mean. It keeps a constant line from dividing by 0.
MIN_SCALE = 1e-4
# This share of its expected value is added to a cell before its logarithm is taken, so that zeros count too.
LOG_OFFSET = 0.05


class Adjustment(NamedTuple):
    """The factors by which calibration changes a model's estimates, and an `offset` that it adds to every cell."""

    strength: float = 1
    size: float = 1
    row_scales: float = 1
    row_shifts: float = 1
    column_scales: float = 1
    tail: float = 1
    noise: float = 1
    offset: float = 0


class Model(ABC):
    """A structured background of `cells`, in which a missing or planted cell is NaN."""

    effect = "add"
    """How a bicluster is laid over this background."""

    def __init__(self, cells: Floats, grid: ValueGrid) -> None:
        self.cells, self.grid = cells, grid
        self.expected = np.broadcast_to(np.nanmean(cells), cells.shape)

    @abstractmethod
    def sections(self, by: Adjustment) -> Document:
        """Return the keys of the spec's `dataset` that describe the values."""

    def _numeric(self, background: Document) -> Document:
        grid = self.grid
        return {"numeric": {"range": [grid.low, grid.high], "decimals": grid.decimals, "background": background}}


class Correlated(Model):
    """Draws that correlate and have no effects, for a few whole values such as ratings."""

    def sections(self, by: Adjustment) -> Document:
        return self._numeric(self._draws | _correlation_keys(*self._correlation, by))

    @cached_property
    def _draws(self) -> Document:
        return empirical_distribution(sorted_sample(self.cells), self.grid, 0)

    @cached_property
    def _correlation(self) -> tuple[Floats, float]:
        return _correlation_of(self.cells)


class Additive(Model):
    """Each row and each column has its own level and spread.

    If `coupled`, a row's level follows its spread as far as a straight line can say. Columns then have no scales.
    If `mirrored`, the draws lean one way, and rows that lean the other get a negative scale.
    """

    def __init__(self, cells: Floats, grid: ValueGrid, coupled: bool = False, mirrored: bool = False) -> None:
        super().__init__(cells, grid)
        columns = means_along(cells, 0)
        rows = means_along(cells - columns, 1)
        self.expected = rows + columns
        draws = cells - self.expected
        self._row_scales = _relative(np.sqrt(means_along(draws**2, 1)))
        draws /= self._row_scales
        self._column_scales = None if coupled else _relative(np.sqrt(means_along(draws**2, 0)))
        draws /= 1 if self._column_scales is None else self._column_scales
        self._signs = np.where(mirrored & (means_along(draws**2 * draws, 1) < 0), -1, 1)
        scales = self._row_scales * self._signs
        excess = scales - scales.mean()
        # Draws with a mean of their own raise each row in proportion to its scale.
        self._slope = float((rows * excess).sum() / (excess**2).sum()) if (coupled or mirrored) and excess.any() else 0
        self._row_shifts, self._column_shifts = rows - self._slope * excess, columns - self._slope * scales.mean()
        self._draws, self._correlation = sorted_sample(draws * self._signs), _correlation_of(draws)

    def sections(self, by: Adjustment) -> Document:
        rows = {
            "shift": _empirical(self._row_shifts * by.row_shifts),
            "scale": _empirical(_powered(self._row_scales, by.row_scales) * self._signs),
        }
        columns = {"shift": _empirical(self._column_shifts + by.offset)}
        if self._column_scales is not None:
            columns["scale"] = _empirical(self._column_scales)
        draws = _empirical(self._draws * by.size + self._slope) | _correlation_keys(*self._correlation, by)
        return self._numeric(draws | {"row_effects": rows, "column_effects": columns})


class _Scaled(Model):
    """Each row and each column multiplies its cells."""

    effect = "multiply"

    def __init__(self, cells: Floats, grid: ValueGrid) -> None:
        super().__init__(cells, grid)
        self._columns = means_along(cells, 0)
        # Dividing by the columns that a row has keeps its scale right where biclusters hide some.
        self._rows = _relative(means_along(cells, 1) / means_along(cells * 0 + self._columns, 1).clip(1e-300))
        self._columns = self._columns.mean() * _relative(
            self._columns / _relative(means_along(cells * 0 + self._rows, 0))
        )
        self.expected = self._rows * self._columns


class Multiplicative(_Scaled):
    """Positive values whose spread grows with their level, such as intensities."""

    def __init__(self, cells: Floats, grid: ValueGrid) -> None:
        super().__init__(cells, grid)
        # A row's few largest cells would decide its mean, and dividing by that would cut the tail off the draws.
        self._rows = _relative(np.exp(means_along(np.log(cells / self.expected + LOG_OFFSET), 1)) * self._rows)
        self.expected = self._rows * self._columns
        draws = cells / self.expected * self._columns.mean()
        self._draws, self._correlation = sorted_sample(draws), _correlation_of(draws)

    def sections(self, by: Adjustment) -> Document:
        powered = self._draws**by.tail
        draws = _empirical(powered * (by.size * self._draws.mean() / powered.mean()))
        draws |= _correlation_keys(*self._correlation, by)
        rows, columns = _empirical(_powered(self._rows, by.row_scales)), _empirical(_relative(self._columns))
        return self._numeric(draws | {"row_effects": {"scale": rows}, "column_effects": {"scale": columns}})


class Counts(_Scaled):
    """Negative binomial counts around the product of a row's and a column's mean, with factors and dropout."""

    def __init__(self, cells: Floats, grid: ValueGrid) -> None:
        super().__init__(cells, grid)
        counts, means = _sampled(cells), _sampled(self.expected)
        self._dispersion, self._midpoint = _dispersion_and_dropout(counts, means)
        variances = means + self._dispersion * means**2
        residuals = np.nan_to_num((counts - means) / np.sqrt(variances))
        # The variance that each factor gives a cell's mean, relative to its square.
        self._variances = _strengths(residuals) * (residuals**2).mean() / (means**2 / variances).mean()

    def sections(self, by: Adjustment) -> Document:
        variance = min(self._variances.sum(), self._dispersion)
        background: Document = {"distribution": "constant", "value": 1}
        if variance > MIN_DISPERSION:
            logs = {"mean": round_significant(-log1p(variance) / 2), "std": round_significant(sqrt(log1p(variance)))}
            shares = self._variances / self._variances.sum()
            background = {"distribution": "lognormal", **logs} | _correlation_keys(shares, 0, Adjustment())
        # Only the larger columns are moved, since the smaller ones decide the share of zeros.
        columns = _relative(self._columns)
        columns = np.where(columns > 1, columns**by.column_scales, columns) * self._columns.mean() * by.size
        background["column_effects"] = {"scale": _empirical(_before_dropout(columns, self._midpoint))}
        dispersion = round_significant((1 + self._dispersion) / (1 + variance) - 1)
        observe: Document = {"distribution": "negative_binomial", "dispersion": dispersion}
        observe = observe if dispersion > MIN_DISPERSION else {"distribution": "poisson"}
        observe["library_size"] = _empirical(_powered(self._rows, by.row_scales))
        if self._midpoint:
            observe["dropout"] = {"midpoint": round_significant(self._midpoint, 2)}
        numeric = {"range": [0, 2 * self.grid.high], "decimals": MEAN_DECIMALS, "background": background}
        return {"numeric": numeric, "observe": observe}


def models_of(cells: Floats, grid: ValueGrid) -> Iterator[Callable[[Floats, ValueGrid], Model]]:
    """Yield a function that estimates it, for each model that suits these values."""
    whole, positive = not grid.decimals, np.nanmin(cells) >= 0 < np.nanmax(cells)
    if whole and positive and 0 <= grid.low <= grid.high <= MAX_COUNTS and np.nanvar(cells) > np.nanmean(cells):
        yield Counts
    if whole and grid.high - grid.low < MAX_DISCRETE:
        yield Correlated
        return
    yield from (Additive, partial(Additive, coupled=True), partial(Additive, mirrored=True))
    if positive:
        yield Multiplicative


def _empirical(values: Floats) -> Document:
    """Describe effects or draws by their quantiles, which no range truncates."""
    ordered = sorted_sample(values)
    tolerance = max(MIN_KS_TOLERANCE, EFFECT_CLOSENESS * ks_tolerance(len(ordered)))
    return empirical_distribution(ordered, ValueGrid(-np.inf, np.inf, EFFECT_DECIMALS), tolerance)


def _relative(scales: Floats) -> Floats:
    return np.asarray((scales / (scales.mean() or 1)).clip(MIN_SCALE))


def _powered(scales: Floats, power: float) -> Floats:
    """Return scales with a mean of 1. A power above 1 spreads them, and one below gathers them."""
    return _relative(_relative(scales) ** power)


def _sampled(cells: Floats) -> Floats:
    """Take evenly spaced rows of the first columns, which stay neighbours."""
    return evenly_spaced(cells, FACTOR_LINES)[:, :FACTOR_LINES]


def _correlation_of(draws: Floats) -> tuple[Floats, float]:
    """Estimate the factors' strengths and the autocorrelation from the draws' normal scores."""
    draws = _sampled(draws)
    known = ~np.isnan(draws)
    normals = np.zeros(draws.shape)
    normals[known] = ndtri(rankdata(draws[known]) / (known.sum() + 1))
    normals -= normals.mean(axis=0)
    pairs = known[:, 1:] & known[:, :-1]
    neighbours = (normals[:, 1:] * normals[:, :-1]).sum() / ((normals[:, 1:] ** 2).sum(where=pairs) or 1)
    if neighbours < MIN_AUTOCORRELATION:
        return _strengths(normals), 0
    neighbours = min(neighbours, MAX_STRENGTH)
    return _strengths(normals[:, 1:] - neighbours * normals[:, :-1]), round(float(neighbours), 2)


def _strengths(centred: Floats) -> Floats:
    """Return the variance's share in each component that passes the Marchenko–Pastur edge, less the noise in it."""
    height, width = centred.shape
    shares = np.linalg.eigvalsh(centred.T @ centred)[::-1] / ((centred**2).sum() or 1)
    most = min(MAX_RANK, width // 2, height // 2)
    noise = (1 - np.append(0, shares[:most].cumsum())) / (width - np.arange(most + 1))
    rank = int(np.cumprod(shares[:most] > noise[1:] * (1 + sqrt(width / height)) ** 2).sum())
    return np.asarray(shares[:rank] - noise[rank] * (1 + width / height))


def _correlation_keys(strengths: Floats, autocorrelation: float, by: Adjustment) -> Document:
    keys: Document = {"autocorrelation": autocorrelation} if autocorrelation else {}
    if len(strengths):
        scaled = strengths * min(by.strength, MAX_STRENGTH / strengths.sum())
        keys["factors"] = {"rank": len(scaled), "strength": [round_significant(each) for each in scaled]}
    return keys


def _before_dropout(means: Floats, midpoint: float) -> Floats:
    """Return the means that dropout with this midpoint lowers to `means`."""
    return np.asarray((means + np.sqrt(means**2 + 4 * means * midpoint)) / 2)


def _dispersion_and_dropout(counts: Floats, means: Floats) -> tuple[float, float]:
    """Estimate the dispersion and the dropout's midpoint by maximum likelihood. The midpoint is 0 if none is needed."""
    known = ~np.isnan(counts)
    counts, means = evenly_spaced(counts[known], LIKELIHOOD_CELLS), evenly_spaced(means[known], LIKELIHOOD_CELLS)

    def loss(logs: Floats) -> float:
        size, midpoint = exp(-logs[0]), exp(logs[1]) if len(logs) > 1 else 0
        before = _before_dropout(means, midpoint)
        kept = before / (before + midpoint)
        chances = kept * nbinom.pmf(counts, size, size / (size + before)) + (1 - kept) * (counts == 0)
        return float(-np.log(chances + 1e-300).mean())

    limits = (log(MIN_DISPERSION / 2), log(100))
    plain = minimize(loss, [0.0], bounds=[limits])
    dropping = minimize(loss, [plain.x[0], log(np.median(means))], bounds=[limits, (-10, log(MAX_COUNTS))])
    if plain.fun - dropping.fun < MIN_DROPOUT_GAIN:
        return exp(plain.x[0]), 0
    return exp(dropping.x[0]), exp(dropping.x[1])
