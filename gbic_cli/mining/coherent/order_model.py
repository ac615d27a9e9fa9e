"""The order-preserving model: along one order of the columns, no row's values fall.

A row's likelihood is its probability under the null model times a weight for each fall, tie and blank, divided by the
mean of that product under the null model.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import lgamma, log, perm

import numpy as np

from gbic_cli.measures.null_model import NullModel
from gbic_cli.mining.coherent.model import (
    OUTLIER_ROW_SCORE,
    Branches,
    CoherenceModel,
    Columns,
    Counts,
    RowScores,
    histograms,
)
from gbic_cli.model.types import Floats, Ints

BLANK = 255  # The code of a blank cell, and so the most bins that fit a byte.
MAX_ROW_FALLS = 0.25  # A random row falls at half of its steps. One that falls at over half of that is no member.
MAX_BICLUSTER_FALLS = 1 / 3  # As above for a whole bicluster, and looser since it also counts the smallest falls.
ORDERING_ROWS = 200  # A sample of this size is enough to tell which of two columns is mostly higher.
MARGIN_STEEPNESS = 4  # A column that is higher in three rows of four counts almost as one that is higher in all.
MIN_SPARSE_BLANKS = 0.5  # Columns with this share of blanks are sparse: a row scores for having values at all.
MEMBER_SHARES = 0.02, 0.1, 0.5, 0.95  # A coarse grid for the share of complete rows that follow an order.
CACHED_ORDERS = 4096  # Refinement scores many an order again with the same noise. This changes only the speed.
NUMERIC_BEAM_FACTOR = 1.5  # An order of few columns is common by chance, so real ones lie deeper in the beam.


@dataclass(frozen=True)
class OrderNoise:
    """The parameters of a noisy order.

    `fall`, `tie` and `blank` are the log weights of those events. A small fall weighs more than a large one, and
    `slack` is the share of all ranks over which that extra weight fades. `high` tilts the pattern's values towards high
    ranks, and `ends` towards both extremes; negative values do the opposite.
    """

    fall: float = -6.5
    slack: float = 0.015
    tie: float = 0
    blank: float = -2
    high: float = 0
    ends: float = 0


# The values tried for each parameter, from nearly exact orders to very noisy ones.
NOISE_GRID = {
    "fall": (-2, -3, -4.5, -6.5, -9, -13, -20),
    "slack": (0.0001, 0.005, 0.015, 0.04, 0.1),
    "tie": (0, -1, -4),
    "blank": (-1, -2, -3, -5, -8),
    "ends": (0, -3, 0.7, 1.5, 3),
    "high": (0, -4, -1.5, 1.5, 4),
}
TILT_COST = 3.0  # Nats for using `high` or `ends`: more than the choice among their grid values can gain by chance.


class OrderPreserving(CoherenceModel):
    """Rows that rise along one order of the columns.

    Values are ranked into at most 255 bins. Within a bin of several values, nothing counts as a fall or a tie.
    """

    def __init__(self, null: NullModel) -> None:
        super().__init__(null)
        self.beam_factor = 1 if null.symbolic else NUMERIC_BEAM_FACTOR
        present = np.sort(null.standardised()[~np.isnan(null.values)])
        distinct = np.unique(present)
        if len(distinct) > BLANK:
            self._edges = np.unique(present[np.arange(BLANK) * len(present) // BLANK])
        else:
            self._edges = distinct if len(distinct) else np.zeros(1)
        self._bins = len(self._edges)
        self._single_valued = np.diff(distinct.searchsorted(self._edges), append=len(distinct)) == 1
        self._codes = np.full((null.height + 1, null.width), BLANK, np.uint8)
        self._shares = np.zeros((null.width, BLANK), np.float32)
        self._phases = np.zeros((null.width, BLANK + 1), np.complex64)
        self._weights = lru_cache(maxsize=128)(self._link_weights)
        self._null_weights = lru_cache(maxsize=CACHED_ORDERS)(self._tilt_and_mean)
        self.refresh(np.arange(null.width))

    def refresh(self, columns: Ints) -> None:
        values = self.null.standardised(columns)
        # The first bin is open below, since erasing can leave a value lower than any that the matrix held.
        codes = np.where(np.isnan(values), BLANK, self._edges[1:].searchsorted(values, "right"))
        self._codes[:-1, columns] = codes
        self._shares[columns] = histograms(codes.T, BLANK) / self.null.height
        self._cumulative = self._shares.cumsum(axis=1).T
        shares, cumulative = self._shares[columns], self._cumulative.T[columns]
        phases = np.exp(2j * np.pi * (cumulative - shares / 2))
        self._phases[columns, :BLANK] = phases - (phases * shares).sum(1, keepdims=True) / (cumulative[:, -1:] + 1e-9)
        self._null_weights.cache_clear()

    def branch(self, columns: Ints, rows: Ints, chance: Floats) -> Branches:
        """Count the rows that fit each column into each gap of each state's order. The option is the gap."""
        chain = self._codes[rows[None], columns.T[:, :, None]]
        ends = np.zeros((1, *rows.shape), np.uint8)
        floors = np.maximum.accumulate(np.concatenate([ends, chain * (chain != BLANK)]))
        ceilings = np.minimum.accumulate(np.concatenate([chain, ends + (BLANK - 1)])[::-1])[::-1]
        lows, highs = np.minimum(floors, ceilings), np.maximum(floors, ceilings)
        block = self._codes[rows]
        observed = np.stack(
            [
                (block - low[:, :, None] <= (high - low)[:, :, None])
                .view(np.uint8)
                .sum(axis=1, dtype=_count_type(rows))
                for low, high in zip(lows, highs, strict=True)
            ]
        )

        def counts(bounds: Ints) -> Counts:
            return histograms(np.where(rows < self.null.height, bounds, BLANK).reshape(-1, rows.shape[1]), BLANK)

        expected = counts(highs) @ self._cumulative - counts(lows) @ (self._cumulative - self._shares.T)
        expected = expected.reshape(observed.shape).clip(1e-3) * chance.astype("f4")[:, None]
        gaps = len(observed)
        return Branches.best(observed.astype("f4"), expected, np.full(gaps, log(gaps), "f4"), np.arange(gaps))

    def follow(self, columns: Columns, rows: Ints, column: int, option: int) -> tuple[Columns, Ints]:
        added = self._codes[rows, column]
        kept = added <= (self._codes[rows, columns[option]] if option < len(columns) else BLANK - 1)
        if option:
            kept &= added >= self._codes[rows, columns[option - 1]]
        return (*columns[:option], column, *columns[option:]), rows[kept]

    def fit_noise(self, columns: Columns, rows: Ints, odds: Floats, posterior: Floats, converged: bool) -> OrderNoise:
        """Choose the parameters from `NOISE_GRID` by coordinate ascent. The tilts are tried only after convergence."""
        chain, links = self._links(columns)

        def penalised_likelihood(trial: OrderNoise) -> float:
            return float(np.logaddexp(0, odds + self._scores(columns, chain, links, trial)).sum()) - _cost(trial)

        unused = {"tie": not self._single_valued.any(), "blank": not self.null.blank_share[list(columns)].any()}
        unused |= dict.fromkeys(("ends", "high"), not converged)
        noise = OrderNoise()
        for name in ("fall", "slack", "tie", "blank", "ends", "high", *["fall"] * converged):
            if not unused.get(name):
                noise = max(
                    (replace(noise, **{name: setting}) for setting in NOISE_GRID[name]), key=penalised_likelihood
                )
        return noise

    def score_rows(self, columns: Columns, rows: Ints, noise: OrderNoise) -> RowScores:
        chain, links = self._links(columns)
        before, after = links >> 8, chain[1:]
        linked = (before != BLANK) & (after != BLANK)
        falls = np.count_nonzero(linked & (before - after > noise.slack * self._bins), axis=0)
        scores, cost = self._scores(columns, chain, links, noise), lgamma(len(columns) + 1) + _cost(noise)
        np.minimum(scores, OUTLIER_ROW_SCORE, out=scores, where=falls > MAX_ROW_FALLS * linked.sum(axis=0))
        coherent = np.count_nonzero((linked & (after < before))[:, rows]) < linked[:, rows].sum() * MAX_BICLUSTER_FALLS
        coherent &= self._is_more_than_present(columns, scores[(chain != BLANK).all(axis=0)])
        return RowScores(columns, scores, cost, bool(coherent), chain[:, rows].T == BLANK)

    def _is_more_than_present(self, columns: Columns, complete: Floats) -> bool:
        """Say whether the rows without blanks show the order. In sparse data a block scores just for having values."""
        blank_shares = self.null.blank_share[list(columns)]
        if blank_shares.mean() < MIN_SPARSE_BLANKS:
            return True
        beyond = complete + np.log1p(-blank_shares.clip(max=1 - 1e-9)).sum()
        evidence = max(np.logaddexp(log(1 - share), log(share) + beyond).sum() for share in MEMBER_SHARES)
        return bool(evidence > log(perm(self.null.width, len(columns))))

    def rank_evidence(self, rows: Ints) -> Floats:
        """Return Rayleigh's statistic for how closely these rows' ranks cluster in each column.

        A column beyond the end of an order gains nothing alone, but its values are all high or all low.
        """
        phases = self._phases[np.arange(self.null.width), self._codes[rows]]
        return np.asarray(np.abs(phases.sum(axis=0)) ** 2 / len(rows))

    def arrange(self, columns: Columns, rows: Ints) -> Columns:
        """Sort the columns by how many of the others each is mostly above."""
        block = self._codes[rows[:: len(rows) // ORDERING_ROWS + 1, None], list(columns)]
        present = block != BLANK
        wins = np.stack([((block > other[:, None]) & present).sum(axis=0) for other in block.T], axis=1)
        margins = np.tanh(MARGIN_STEEPNESS * (wins - wins.T) / np.maximum(wins + wins.T, 1)).sum(axis=1)
        return tuple(columns[place] for place in np.argsort(margins, kind="stable"))

    def _links(self, order: Columns) -> tuple[Ints, Ints]:
        """Return the codes as columns × rows, and each packed with the last code before it that is not blank."""
        chain = self._codes[:-1, list(order)].T.astype(np.int64, order="C")
        last = chain.copy()
        for place in np.flatnonzero((chain[1:] == BLANK).any(axis=1)) + 1:
            np.copyto(last[place], last[place - 1], where=chain[place] == BLANK)
        return chain, last[:-1] << 8 | chain[1:]

    def _link_weights(self, fall: float, slack: float, tie: float) -> tuple[Counts, Counts]:
        """Return the weight of a step from each bin to each bin, and its logarithm."""
        ranks = np.arange(self._bins)
        by_drop = np.exp(fall) + np.exp(-ranks / (slack * self._bins)) / 2
        by_drop[0] = 1
        weights = np.ones((BLANK + 1, BLANK + 1), np.float32)
        weights[: self._bins, : self._bins] = by_drop[(ranks[:, None] - ranks).clip(0)]
        weights[ranks, ranks] = np.exp(tie * self._single_valued)
        return weights, np.log(weights)

    def _scores(self, order: Columns, chain: Ints, links: Ints, noise: OrderNoise) -> Floats:
        """Return each row's log likelihood ratio."""
        logarithms = self._weights(noise.fall, noise.slack, noise.tie)[1]
        tilt, log_mean = self._null_weights(order, noise)
        return np.asarray(logarithms.take(links).sum(axis=0) + tilt.take(chain).sum(axis=0) - log_mean)

    def _tilt_and_mean(self, order: Columns, noise: OrderNoise) -> tuple[Floats, float]:
        """Return each code's log weight, and the log of a null row's mean weight, by the forward algorithm."""
        ranks = (2 * np.arange(BLANK).clip(max=self._bins - 1) + 1) / self._bins - 1
        tilt = noise.high * ranks + noise.ends * ranks**2
        shares = self._shares[list(order)] * np.exp(tilt).astype("f4")
        # A blank is weighed against the mean cell, whatever the tilt.
        blank = noise.blank + log(max(shares.sum(), 1e-9) / max(self._shares[list(order)].sum(), 1e-9))
        weights = self._weights(noise.fall, noise.slack, noise.tie)[0]
        reached, log_mean = np.zeros(BLANK + 1, np.float32), 0.0
        reached[BLANK] = 1
        for column, column_shares in zip(order, shares, strict=True):
            arriving = (reached @ weights)[:BLANK] * column_shares
            reached *= np.exp(blank) * self.null.blank_share[column]
            reached[:BLANK] += arriving
            total = float(reached.sum())
            reached /= total
            log_mean += log(total)
        return np.append(tilt, blank), log_mean


def _cost(noise: OrderNoise) -> float:
    return TILT_COST * (bool(noise.high) + bool(noise.ends))


def _count_type(rows: Ints) -> np.dtype:
    """Return the narrowest type that can count a state's rows, because it adds fastest."""
    return np.min_scalar_type(rows.shape[1])
