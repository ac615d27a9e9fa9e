"""How much likelier the rows of a stack of biclusters are under each pattern than under the null model.

A row's score is its log likelihood ratio. For a pattern that is fixed in advance, the ratio averages at most 1 under
the null model. A pattern that is fitted to the rows pays a `cost` in nats for each choice that the fit makes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import product
from math import lgamma, log
from typing import Any

import numpy as np
from scipy.special import gammaln

from gbic_cli.measures.batches import centred, common_order, gather, ranks, ratio, tie_bounds, total
from gbic_cli.measures.models import column_factors, column_terms, low_median
from gbic_cli.measures.null_model import MAX_CATEGORIES, NullModel
from gbic_cli.measures.row_effects import SAMPLED_ROWS
from gbic_cli.model.types import Floats, Ints

# The outer radii of the rings round a predicted value, in spreads of its column. They run from an exact fit to a cell
# that is merely on the right side. A cell beyond them is an error, and says nothing for or against the pattern.
RADII = np.array([0, 1 / 4096, 1 / 256, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2])
ERROR, BLANK, ANCHOR = range(len(RADII), len(RADII) + 3)
PSEUDOCOUNT = 0.05  # For each ring. It is small because a bicluster's cells usually fall in few rings.
MAX_ANCHORS = 3  # With 20% of cells wrong or missing, 99% of rows have a sound cell among three.

ORDER_BINS = 128  # Two values in one bin count as tied. More bins add little evidence, and time grows as their square.
# From exact to loose: the log weight of a far fall, and the share of all ranks over which a fall's weight fades to it.
FALLS = ((-13, 0.0001), (-6.5, 0.015), (-6.5, 0.04), (-4.5, 0.1))
TIES = (0, -1, -4)  # Among few values, the log weight of a tie: an order may allow ties, or shun them.
# Log weights for the rank, from -1 to 1, and for its square: ordered values often lie high, low or at both ends.
TILTS = ((0, 0), (0, 0.7), (0, 1.5), (0, 3), (2.5, 0), (-2.5, 0))
MIN_REVERSED_SHARE = 0.1  # Allowing reversed rows costs every row log 2, which fewer of them seldom repay.
BLANK_WEIGHT = -2.0  # A blank cell must cost about what a cell in order gains, or empty rows would fit any order.


class Pattern(ABC):
    """One pattern, fitted to each of k biclusters. `rows` is k × n × 1, and `columns` is k × 1 × m.

    `evidence` is the sum of the rows' scores, less the `cost`.
    """

    min_columns = 2
    for_symbols = True
    cost: Floats
    evidence: Floats

    @abstractmethod
    def __init__(self, binned: "BinnedNull", rows: Ints, columns: Ints) -> None: ...

    @classmethod
    def applies(cls, stack: Floats) -> Any:
        """Say for each submatrix whether the pattern is worth fitting."""
        return np.full(len(stack), stack.shape[-1] >= cls.min_columns)

    @abstractmethod
    def scores(self) -> Floats:
        """Score all rows of the matrix by the fitted patterns."""


def _cells(table: Any, rows: Ints | None, columns: Ints) -> Any:
    """Gather the cells of these rows, or of all rows. Arrays that are made from them keep their layout."""
    return table.T[columns[:, 0]].mT if rows is None else gather(table, rows, columns)


class BinnedNull:
    """A null model, with the binned distributions that orders need."""

    def __init__(self, null: NullModel) -> None:
        self.null = null
        sample = null.standardised(rows=slice(None, None, -(-null.height // SAMPLED_ROWS)))
        sample = np.sort(sample[~np.isnan(sample)])
        self._edges = np.unique(sample) if len(sample) else np.zeros(1)
        if len(self._edges) > ORDER_BINS:
            self._edges = np.unique(sample[np.arange(ORDER_BINS) * len(sample) // ORDER_BINS])
        self.bins = len(self._edges)  # It is also the code of a blank.
        self.codes = np.zeros(null.values.shape, np.uint8, order="F")
        self.shares = np.zeros((null.strata, null.width, self.bins + 1), np.float32)

    def prepare(self, columns: Ints) -> None:
        """Estimate the distributions of those of these columns that have none yet."""
        self.null.prepare(columns)
        for column in columns[~self.shares[0, columns].any(axis=-1)]:
            values = self.null.standardised(column[None])[:, 0]
            codes = np.where(np.isnan(values), self.bins, self._edges[1:].searchsorted(values, "right"))
            counts = np.bincount(self.null.stratum * (self.bins + 1) + codes, minlength=self.shares[:, 0].size)
            self.codes[:, column] = codes
            self.shares[:, column] = counts.reshape(len(self.shares), -1) / np.bincount(self.null.stratum)[:, None]

    @cached_property
    def link_weights(self) -> Any:
        """For each kind of noise, the weight of a step from each bin, or from the start, to each bin or to a blank."""
        drops = np.arange(self.bins)[:, None] - np.arange(self.bins)
        noises = list(product(FALLS, TIES if self.bins <= MAX_CATEGORIES else TIES[:1]))
        weights = np.ones((len(noises), self.bins + 1, self.bins + 1), np.float32)
        for table, ((far, fading), tie) in zip(weights, noises, strict=True):
            falls = np.exp(far) + np.exp(-np.abs(drops) / (fading * self.bins)) / 2
            table[:-1, :-1] = np.where(drops > 0, falls, np.exp(tie * (drops == 0)))
        return weights

    @cached_property
    def log_links(self) -> Any:
        """The logarithms of `link_weights`."""
        return np.log(self.link_weights)

    @cached_property
    def log_tilts(self) -> Any:
        """For each of TILTS, the log weight of each bin and of a blank. With row effects, orders have no tilt."""
        places = (2 * np.arange(self.bins) + 1) / self.bins - 1
        tilts = np.array([high * places + ends * places**2 for high, ends in TILTS[: 1 if self.null.effects else None]])
        tilts -= np.log(np.exp(tilts).mean(axis=1, keepdims=True))
        return np.pad(tilts, ((0, 0), (0, 1)), constant_values=BLANK_WEIGHT).astype(np.float32)


class ConstantColumns(Pattern):
    """Each column keeps to one value.

    Under the pattern, a cell falls in one of the rings round its predicted value, and evenly within that ring. The
    rings' probabilities are integrated over a Dirichlet prior. Subclasses predict a row from one of its cells,
    the anchor.
    """

    min_columns = 1
    anchored = False

    def __init__(self, binned: BinnedNull, rows: Ints, columns: Ints) -> None:
        null = self._null = binned.null
        block = gather(null.values, rows, columns)
        levels = np.nan_to_num(self._fit(block))
        order = np.argsort(-self._anchor_merit(block, levels), kind="stable")
        columns = self._columns = np.take_along_axis(columns, order, -1)
        self._levels = np.take_along_axis(levels, order, -1)
        step = null.step[columns]
        steps = np.floor(RADII[:, None, None, None] * null.spread[columns] / step + 1e-6)
        self._radii = (steps + 0.4999) * step
        values = null.span[columns] / step + 1
        widths = np.diff(2 * steps + 1, axis=0, prepend=0).clip(1, np.maximum(values - 1, 1))
        self._log_widths = np.log(widths[:, :, 0]).transpose(1, 2, 0)

        block, log_inverse = self._observed(rows)
        weights = self._log_weights(np.full((len(rows), ANCHOR), 1 / ANCHOR))
        rings, best = np.zeros_like(block, np.uint8), np.full(block.shape[:2], -np.inf)
        for candidate in self._rings(block):  # Each row takes the anchor that suits it best.
            scores = self._row_scores(candidate, log_inverse, weights)
            rings += (candidate - rings) * (scores > best)[..., None]
            best = np.maximum(best, scores)
        slots = rings + np.arange(len(rows))[:, None, None] * (ANCHOR + 1)
        counts = np.bincount(slots.ravel("K"), minlength=len(rows) * (ANCHOR + 1)).reshape(len(rows), -1)[:, :ANCHOR]
        cells = counts.sum(axis=1) + ANCHOR * PSEUDOCOUNT
        self._shares = (counts + PSEUDOCOUNT) / cells[:, None]
        marginal = (gammaln(counts + PSEUDOCOUNT) - lgamma(PSEUDOCOUNT)).sum(axis=1)
        marginal += lgamma(ANCHOR * PSEUDOCOUNT) - gammaln(cells)
        # A level need only be named to within its standard error.
        peak = (self._shares.T[:ERROR, :, None, None] / (2 * steps + 1)).sum(axis=0)
        level_costs = np.log1p(values * np.minimum(1, peak * np.sqrt(rows.shape[1])))[:, 0]
        self.cost = (counts * np.log(self._shares)).sum(axis=1) - marginal + self._cost_of_levels(level_costs)
        scores = self._row_scores(rings, log_inverse, self._log_weights(self._shares))
        self.evidence = scores.sum(axis=1) - self.cost

    def _fit(self, block: Floats) -> Floats:
        return low_median(block, -2)

    def _anchor_merit(self, block: Floats, levels: Floats) -> Any:
        return total(1.0 - np.isnan(block), -2)

    def _predict(self, anchors: Floats, levels: Floats, anchor_level: Floats) -> Floats:
        return levels

    def _cost_of_levels(self, costs: Floats) -> Any:
        return costs[:, int(self.anchored) :].sum(axis=1)

    def scores(self) -> Floats:
        (block, log_inverse), weights = self._observed(None), self._log_weights(self._shares)
        return np.asarray(np.max([self._row_scores(rings, log_inverse, weights) for rings in self._rings(block)], 0))

    def _observed(self, rows: Ints | None) -> tuple[Floats, Any]:
        """Return the cells' values, and the logarithms of their inverse densities."""
        block, inverse = (
            _cells(table, rows, self._columns) for table in (self._null.values, self._null.inverse_density)
        )
        return block, np.log(np.maximum(inverse, 1e-30))

    def _log_weights(self, shares: Floats) -> Any:
        """Return each column's log probability of one value in each ring, and its log ratio for the other cases."""
        blank_share = self._null.blank_share[self._columns[:, 0]].clip(1e-9, 1 - 1e-9)
        weights = np.zeros((*blank_share.shape, ANCHOR + 1), np.float32)
        weights[..., :ANCHOR] = np.log(shares)[:, None]
        weights[..., :ERROR] -= self._log_widths
        weights[..., ERROR] -= np.log1p(-blank_share)
        weights[..., BLANK] = np.minimum(weights[..., BLANK] - np.log(blank_share), 0)
        return weights

    def _row_scores(self, rings: Any, log_inverse: Any, weights: Any) -> Any:
        slots = np.arange(0, weights.size, ANCHOR + 1).reshape(self._columns.shape)
        ratios = weights.take((rings + slots).mT).mT + log_inverse * (rings < ERROR)
        return total(ratios, -1)[..., 0].astype(np.float64) - log(self._anchors)

    @property
    def _anchors(self) -> int:
        return min(MAX_ANCHORS, self._columns.shape[-1]) if self.anchored else 1

    def _rings(self, block: Floats) -> Iterator[Any]:
        """Yield the ring of each cell, as each anchor predicts it."""
        outermost = np.isnan(block) + np.uint8(ERROR)
        for anchor in range(self._anchors):
            predicted = self._predict(block[..., anchor, None].mT, self._levels.mT, self._levels[..., anchor, None]).mT
            with np.errstate(over="ignore"):
                distances = np.abs(block - predicted)
            rings = outermost.copy("K")
            for radius in self._radii:
                rings -= (distances <= radius).view(np.uint8)
            if self.anchored:
                rings[..., anchor] = ANCHOR
            yield rings


class Constant(ConstantColumns):
    """All cells keep to one value."""

    def _fit(self, block: Floats) -> Floats:
        return low_median(block.reshape(len(block), 1, -1), -1).repeat(block.shape[-1], axis=-1)

    def _cost_of_levels(self, costs: Floats) -> Any:
        return costs.max(axis=1)


class Additive(ConstantColumns):
    """Rows differ by a term."""

    min_columns = 2
    for_symbols = False
    anchored = True

    def _fit(self, block: Floats) -> Floats:
        return column_terms(block)

    def _predict(self, anchors: Floats, levels: Floats, anchor_level: Floats) -> Floats:
        return anchors + (levels - anchor_level)


class ConstantRows(Additive):
    """Each row keeps to one value."""

    for_symbols = True

    def _fit(self, block: Floats) -> Floats:
        return np.zeros(block[:, :1].shape)

    def _cost_of_levels(self, costs: Floats) -> Any:
        return 0


class Multiplicative(Additive):
    """Rows differ by a factor."""

    def _fit(self, block: Floats) -> Floats:
        return column_factors(block)

    def _anchor_merit(self, block: Floats, levels: Floats) -> Any:
        return np.abs(levels)

    def _predict(self, anchors: Floats, levels: Floats, anchor_level: Floats) -> Floats:
        return np.asarray(anchors * ratio(levels, anchor_level))


class OrderPreserving(Pattern):
    """Along one order of the columns, no row falls.

    A row's likelihood ratio is the product of a weight for each step and each cell, over that product's mean by chance.
    """

    directions: tuple[int, ...] = (1,)

    def __init__(self, binned: BinnedNull, rows: Ints, columns: Ints) -> None:
        self._binned = binned
        block = gather(binned.null.values, rows, columns)
        self._columns = np.take_along_axis(columns, common_order(block, ranks(block)), -1)
        self._log_means = [self._mean_by_chance(self._columns[:, 0, ::way]) for way in self.directions]
        settings = np.indices((len(binned.link_weights), len(binned.log_tilts))).reshape(2, -1)
        sums = self._scores(rows, *settings[:, :, None]).sum(axis=-1)
        self._fall, self._tilt = settings[:, sums.argmax(axis=0)]
        self.cost = np.full(len(rows), lgamma(columns.shape[-1] + 1) + log(len(sums)))
        self.evidence = sums.max(axis=0) - self.cost

    def scores(self) -> Floats:
        return np.asarray(self._scores(None, self._fall, self._tilt))

    def _mean_by_chance(self, order: Ints) -> Any:
        """Return a null row's log mean weight, as falls × tilts × strata × biclusters, by the forward algorithm."""
        binned = self._binned
        tilts = np.exp(binned.log_tilts)[:, None, None]
        links, size = binned.link_weights, binned.bins + 1
        reached = np.zeros((len(links), len(tilts), len(binned.shares), len(order), size), np.float32)
        reached[..., -1] = 1
        log_means = np.zeros(reached.shape[:-1])
        arriving = np.ones_like(reached)  # Every step from the start has the weight 1.
        for step, columns in enumerate(order.T):
            if step:
                np.matmul(reached.reshape(len(links), -1, size), links, out=arriving.reshape(len(links), -1, size))
            shares = binned.shares[:, columns] * tilts
            arriving *= shares
            arriving[..., -1] = 0
            reached *= shares[..., -1:]  # After a blank, the row stays where it was.
            reached += arriving
            sums = reached.sum(axis=-1, keepdims=True)
            reached /= sums
            log_means += np.log(sums[..., 0])
        return log_means

    def _scores(self, rows: Ints | None, fall: Ints, tilt: Ints) -> Any:
        """Score these rows, or all, under each bicluster's `fall` and `tilt`, which may have an extra first axis."""
        binned, size = self._binned, self._binned.bins + 1
        codes = _cells(binned.codes, rows, self._columns).mT.astype(np.int16)  # k × m × n
        fall, tilt = fall[..., None], tilt[..., None]
        strata = binned.null.stratum if rows is None else binned.null.stratum[rows[..., 0]]
        by_direction = []
        for way, log_means in zip(self.directions, self._log_means, strict=True):
            chain = last = codes[:, ::way]
            if (blank := chain == binned.bins).any():
                last = chain.copy()
                for step in range(1, chain.shape[1]):
                    np.copyto(last[:, step], last[:, step - 1], where=blank[:, step])
            links = binned.log_links.take(last[:, :-1] * size + chain[:, 1:] + fall[..., None] * size**2).sum(axis=-2)
            by_direction.append(links - log_means[fall, tilt, strata, np.arange(len(codes))[:, None]])
        scores = reduce(np.logaddexp, by_direction) - log(len(by_direction))
        scores += binned.log_tilts.take(codes + tilt[..., None] * size).sum(axis=-2)
        if binned.null.effects is None:
            return scores
        # A row can do no better than its values' best arrangement, and its ties, which suit any order, earn nothing.
        block = _cells(binned.null.values, rows, self._columns)
        return np.minimum(scores - _log_factorials(~np.isnan(block)), 0) + log_arrangements(block)


class OrderedEitherWay(OrderPreserving):
    """Each row never falls or never rises, as when rows are scaled by factors of either sign."""

    min_columns = 3
    directions = (1, -1)

    @classmethod
    def applies(cls, stack: Floats) -> Any:
        trends = np.nan_to_num(centred(stack))
        against = total(trends * total(trends, -2), -1)[..., 0] < 0
        return super().applies(stack) & (against.mean(axis=1) >= MIN_REVERSED_SHARE)


def _log_factorials(counted: Any) -> Any:
    """Return the logarithm of the factorial of each row's number of true cells."""
    return gammaln(np.arange(counted.shape[-1] + 1) + 1)[counted.sum(axis=-1)]


def log_arrangements(stack: Floats) -> Any:
    """Return the logarithm of the number of distinct orders of each row's values."""
    below, through = tie_bounds(stack)
    orders = _log_factorials(~np.isnan(stack))
    if (tied := (through - below > 1).any(axis=-1)).any():
        alike = through[tied] - below[tied]
        orders[tied] -= np.nansum(gammaln(alike + 1) / alike, axis=-1)
    return orders
