"""OPSM (Ben-Dor et al. 2003): the order of columns that most rows follow, for each number of columns.

A partial model fixes the lowest and the highest columns of an order. A row that follows it has a gap, which is the
number of its cells that lie between those two ends. Here a gap is stored plus 1, and 0 marks a row that breaks it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from gbic_cli.mining.preprocessing import numeric_values
from gbic_cli.mining.selection import log_binomial_tail
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Mask, Progress

Ranks = NDArray[np.int16]

MAX_COLUMNS = 1000  # The gaps of all pairs of columns then take 2 GB.
BISECTIONS = 24  # These fix a planted share to 10⁻⁷.
POOL_PER_MODEL = 8  # Candidates are pruned once they are so many times the beam. This changes only the speed.
CACHED_BYTES = 2**27  # The search for one width meets most models of the last again, so their gaps are kept.
MAX_LOG_RATIO = 300  # A greater likelihood ratio changes no score, and could overflow.


@dataclass(frozen=True)
class _Model:
    """The lowest columns, rising, the highest columns, falling, and the rows that follow them."""

    low: tuple[int, ...]
    high: tuple[int, ...]
    rows: Ints = field(compare=False)


def opsm(matrix: Matrix, progress: Progress, *, count: int | None, models: int) -> list[Bicluster]:
    """Find the best order of each width, and return the `count` most significant, or all."""
    height, width = matrix.shape
    if width > MAX_COLUMNS:
        raise InputError(f"opsm takes {MAX_COLUMNS:,} columns at most, not {width:,}. Choose some, or transpose")
    search = _Search(matrix.values if matrix.symbolic.all() else numeric_values(matrix, "opsm"), models)
    found = []
    for size in range(2, width + 1):
        if (best := search.best_order(size)) is None:
            break
        order = [*best.low, *best.high[::-1]]
        # The paper's bound: the number of orders, times the chance that so many rows follow one.
        tail = log_binomial_tail(np.array([len(best.rows)]), height, -gammaln([size + 1]))[0]
        found.append((float(tail + gammaln(width + 1) - gammaln(width - size + 1)), best.rows, order))
        progress(size, width)
    return [
        Bicluster(rows, np.sort(order), f"BC{number}", {"order": order, "log10_p": min(log_p / float(np.log(10)), 0.0)})
        for number, (log_p, rows, order) in enumerate(sorted(found, key=lambda each: each[0])[:count], 1)
    ]


class _Search:
    """The beam search, on the ranks of each row's cells."""

    def __init__(self, values: Floats, beam: int) -> None:
        self.beam, (self.height, self.width) = beam, values.shape
        ranks, missing = _ranks(values), np.isnan(values)
        # A missing cell is too high to be a low end, and too low to be a high end.
        self.as_low, self.as_high = np.where(missing, self.width, ranks), np.where(missing, 0, ranks)
        self.pair_gaps = _pair_gaps(ranks, missing)
        model_bytes = self.width**2 * self.pair_gaps.itemsize + 8 * self.height
        self._extension_gaps = lru_cache(CACHED_BYTES // max(model_bytes, 1))(partial(_extension_gaps, self.as_high))

    def best_order(self, size: int) -> _Model | None:
        """Return the complete model of this many columns that most rows follow, if two or more do."""
        everyone = np.arange(self.height)
        beam = [
            self._grown(_Model((low,), (), everyone), high) for low, high in self._best(self.pair_gaps, size, fixed=2)
        ]
        for fixed in range(3, size + 1):
            chosen = self._best(map(self._extension_gaps, beam), size, fixed)
            beam = [self._grown(beam[parent], column) for parent, column in chosen]
        return max(beam, key=lambda model: len(model.rows), default=None)

    def _grown(self, model: _Model, column: int) -> _Model:
        """Add a column at the end whose turn it is, and keep the rows that still follow the model."""
        low, high, rows = model.low, model.high, model.rows
        rows = rows[self.as_high[rows, column] > self.as_low[rows, low[-1]]]
        if high:
            rows = rows[self.as_low[rows, column] < self.as_high[rows, high[-1]]]
        return _Model((*low, column), high, rows) if len(low) == len(high) else _Model(low, (*high, column), rows)

    def _best(self, histograms: Iterable[Ints], size: int, fixed: int) -> list[tuple[int, int]]:
        """Return the parent and the new column of the models with the greatest planted shares.

        A share is the root of a sum over the rows, which is positive below it and negative above it. So no model's own
        root is needed: bisection finds the share that just enough models exceed.
        """
        ratios = self._likelihood_ratios(size, fixed)
        pool, keys, share = np.empty((0, self.width - 1)), np.empty(0, np.int64), 0.0

        def excess(counts: Floats, share: float) -> Floats:
            sums: Floats = counts @ (ratios / (1 + share * (ratios - 1))) - self.height
            return sums

        def pruned() -> tuple[Floats, Ints, float]:
            counts, names, low, high = pool, keys, share, 1.0
            for _ in range(BISECTIONS):
                above = excess(counts, middle := (low + high) / 2) > 0
                if above.sum() < self.beam:
                    high = middle
                else:
                    counts, names, low = counts[above], names[above], middle
            best = np.argsort(-excess(counts, low), kind="stable")[: self.beam]
            return counts[best], names[best], low

        for parent, histogram in enumerate(histograms):
            counts = histogram[:, 1:].astype(np.float64)
            # Until a share above 0 is known, any model that two rows can complete is a candidate.
            new = np.flatnonzero(excess(counts, share) > 0 if share else counts @ (ratios > 0) >= 2)
            if len(new):
                pool, keys = np.vstack([pool, counts[new]]), np.append(keys, parent * self.width + new)
                if len(pool) > POOL_PER_MODEL * self.beam:
                    pool, keys, share = pruned()
        return [divmod(key, self.width) for key in pruned()[1].tolist()]

    def _likelihood_ratios(self, size: int, fixed: int) -> Floats:
        """For each gap, return how much likelier it makes a row that follows the model planted than random."""
        gaps, free = np.arange(self.width - 1), size - fixed
        log_ways = gammaln(gaps + 1) - gammaln(free + 1) - gammaln(np.maximum(gaps - free, 0) + 1)
        log_ways += gammaln(size + 1) + gammaln(self.width - size + 1) - gammaln(self.width - fixed + 1)
        ratios: Floats = np.exp(np.minimum(log_ways, MAX_LOG_RATIO)) * (gaps >= free)
        return ratios


def _pair_gaps(ranks: Ranks, missing: Mask) -> Ints:
    """Count the rows with each gap above 0, as lowest columns × highest columns × gaps.

    One histogram of two columns' differences in rank serves both their orders. A missing cell falls beyond its end.
    """
    height, width = ranks.shape
    highs = np.ascontiguousarray(np.where(missing, 3 * width, ranks + width).T)
    lows = np.ascontiguousarray(np.where(missing, -width, ranks).T)
    gaps = np.zeros((width,) * 3, np.min_scalar_type(height))
    for low, high in combinations(range(width), 2):
        counts = np.bincount(highs[high] - lows[low], minlength=2 * width)
        gaps[low, high], gaps[high, low] = counts[width : 2 * width], counts[width:0:-1]
    return gaps


def _extension_gaps(as_high: Ranks, model: _Model) -> Ints:
    """Count the rows with each gap, for each column as the model's next."""
    (height, width), ranks = as_high.shape, as_high[model.rows]
    bottom, top = ranks[:, model.low[-1], None], ranks[:, model.high[-1], None]
    gaps = (top - ranks if len(model.low) == len(model.high) else ranks - bottom) * ((bottom < ranks) & (ranks < top))
    counts = np.bincount((gaps + np.arange(0, width**2, width)).ravel(), minlength=width**2)
    return counts.reshape(width, width).astype(np.min_scalar_type(height))


def _ranks(values: Floats) -> Ranks:
    """Return how many cells of its row lie below each cell."""
    order = np.argsort(values, axis=1)
    rises = np.diff(np.take_along_axis(values, order, 1), prepend=-np.inf) > 0
    ranks = np.empty(values.shape, np.int16)
    np.put_along_axis(ranks, order, np.maximum.accumulate(rises * np.arange(values.shape[1]), axis=1), 1)
    return ranks
