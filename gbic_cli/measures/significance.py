"""Whether a bicluster is more coherent than chance allows. `measure` and the coherent search share this test.

A bicluster must pass two tests. The likelihood test asks whether its rows follow a pattern more closely than the null
model allows, and it can be corrected for a search. The rank test asks whether they follow the pattern more closely than
the matrix's other rows do. It assumes nothing of the matrix, so it also holds where columns are correlated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import lgamma, log
from typing import Any

import numpy as np
from scipy.special import gammaln, rel_entr

from gbic_cli.measures import likelihoods
from gbic_cli.measures.batches import STACK_CELLS, common_order, gather, ranks, stacks_of, transpose
from gbic_cli.measures.likelihoods import BinnedNull, Pattern, log_arrangements
from gbic_cli.measures.null_model import NullModel
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints

PATTERNS: tuple[tuple[str, type[Pattern]], ...] = (
    ("constant", likelihoods.Constant),
    ("constant_columns", likelihoods.ConstantColumns),
    ("constant_rows", likelihoods.ConstantRows),
    ("additive", likelihoods.Additive),
    ("multiplicative", likelihoods.Multiplicative),
    ("order_preserving", likelihoods.OrderPreserving),
    ("order_preserving", likelihoods.OrderedEitherWay),
)
PATTERN_NAMES = np.array([*(name for name, _ in PATTERNS), "order_preserving_rows"], dtype=object)
CHOICE_OF_PATTERN = log(len(PATTERN_NAMES))  # Bonferroni's correction for taking the best.
SHORTER_CHAINS = (12, 6)  # An order of many rows is also tested on so few of them, since noise breaks that less often.
# Rows outside a bicluster that also follow its pattern may add this many nats for each of its own. That is what a faint
# pattern needs, and it keeps a few rows from taking the credit for a correlation of whole columns.
MAX_OUTSIDE_EVIDENCE = 1.0
TIE_BREAK = 1e-7  # Rows that fit equally well are ranked at random, by noise too small to reorder any others.
MAX_BATCH = 128  # Biclusters fitted at once. Each takes about 50 kB for its orders, however small it is.


@dataclass(frozen=True)
class Significance:
    """The p-values of each bicluster, which are NaN if it has no cells, and what the test saw in its numeric columns.

    `pattern` names the likeliest pattern there, and `evidence` is its log likelihood ratio less all costs. `spread` is
    the mean spread of those columns in the whole matrix.
    """

    log10_p: Floats
    log10_p_corrected: Floats
    pattern: Any
    evidence: Floats
    spread: Floats


def significance(matrix: Matrix, biclusters: Sequence[Bicluster]) -> Significance:
    """Test each bicluster of a matrix."""
    return SignificanceTest(matrix)(biclusters)


class SignificanceTest:
    """The test on one matrix. It keeps the null model, so further calls are cheap."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self._nulls: dict[bool, BinnedNull] = {}
        # A fixed shuffle splits each bicluster's rows in two, in whatever order they are listed.
        self._shuffle = np.random.RandomState(0).permutation(matrix.shape[0])
        self._noise = TIE_BREAK * np.random.RandomState(1).random_sample(matrix.shape[0])

    def __call__(self, biclusters: Sequence[Bicluster]) -> Significance:
        """Test each bicluster. Its numeric and its symbolic columns may each follow a pattern of their own."""
        count, (height, width) = len(biclusters), self._matrix.shape
        n, m = np.array([each.shape for each in biclusters], dtype=np.float64).reshape(-1, 2).T
        search_cost = _search_cost(n.clip(1), m.clip(1), height, width)
        evidence, log_p_rank = np.zeros((2, 2, count))
        best, spread, parts = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
        outside = np.zeros(count)
        for symbolic in (False, True):
            for binned, at, rows, columns in self._stacks(biclusters, symbolic):
                cost = np.where(m[at] == columns.shape[-1], search_cost[at], np.inf)
                choice, *results = self._test(binned, rows, columns, cost)
                evidence[int(symbolic), at], log_p_rank[int(symbolic), at], outside[at] = results
                parts[at] += 1
                if not symbolic:
                    best[at], spread[at] = choice, binned.null.spread[columns[:, 0]].mean(axis=1) * binned.null.unit
        # Either part of a mixed bicluster may have no pattern, and that choice is paid for.
        choices = np.log(parts.clip(1))
        in_all = evidence.clip(0).sum(axis=0) - parts * choices
        log_p = np.maximum(-in_all, log_p_rank.min(axis=0) + choices).clip(max=0)
        corrected = np.clip(search_cost - in_all - outside, log_p, 0)
        log10_p, log10_corrected = (np.where(parts > 0, each / log(10), np.nan) for each in (log_p, corrected))
        return Significance(log10_p, log10_corrected, PATTERN_NAMES[best], evidence[0], spread)

    def _stacks(self, biclusters: Sequence[Bicluster], symbolic: bool) -> Iterator[tuple[BinnedNull, Ints, Ints, Ints]]:
        """Yield the biclusters' parts of one type in stacks, with their columns counted within that type."""
        wanted = self._matrix.symbolic == symbolic
        for at, rows, columns in stacks_of(biclusters, wanted, MAX_BATCH) if wanted.any() else ():
            if columns.shape[1] > 1:
                continue  # The null model is one of rectangles, so lagged biclusters are not tested.
            if symbolic not in self._nulls:
                self._nulls[symbolic] = BinnedNull(NullModel(self._matrix, symbolic, blank_fill=False, lazy=True))
            binned = self._nulls[symbolic]
            columns = np.sort(binned.null.positions.searchsorted(columns))
            binned.prepare(np.unique(columns))
            yield binned, at, np.take_along_axis(rows, self._shuffle[rows].argsort(axis=1), 1), columns

    def _test(self, binned: BinnedNull, rows: Ints, columns: Ints, search_cost: Floats) -> tuple[Any, Any, Any, Any]:
        """Return the best pattern, its evidence, the rank test's log p-value, and the evidence of the other rows."""
        null, (count, height, _) = binned.null, rows.shape
        evidences = np.full((len(PATTERN_NAMES), count), -np.inf)
        stack = gather(null.values, rows, columns)
        for index, (_, kind) in enumerate(PATTERNS):
            if (kind.for_symbols or not null.symbolic) and (tried := kind.applies(stack)).any():
                evidences[index, tried] = kind(binned, rows[tried], columns[tried]).evidence
        if null.effects is None:  # Rows with levels of their own are in order in every column.
            evidences[-1] = _evidence_of_ordered_rows(stack)
        evidence = evidences.max(axis=0) - CHOICE_OF_PATTERN
        log_p_rank, outside = np.zeros((2, count))
        by_rows, batch = evidences[:-1].argmax(axis=0), max(1, STACK_CELLS // (null.height * columns.shape[-1]))
        for index, (_, kind) in enumerate(PATTERNS if height > 1 else ()):
            chosen = np.flatnonzero((by_rows == index) & (evidence > 0))
            for first in range(0, len(chosen), batch):
                at = chosen[first : first + batch]
                log_p_rank[at] = _rank_test(kind, binned, rows[at], columns[at], self._noise) + CHOICE_OF_PATTERN
                # The other rows matter only where they can change the corrected p-value.
                margin = evidences[index, at] - CHOICE_OF_PATTERN - search_cost[at]
                at = at[(margin > -MAX_OUTSIDE_EVIDENCE * height) & (margin < -log_p_rank[at]) & (log_p_rank[at] < 0)]
                if len(at := at[evidences[index, at] >= evidences[-1, at]]):
                    outside[at] = _outside_evidence(kind(binned, rows[at], columns[at]), rows[at], null.height)
        return evidences.argmax(axis=0), evidence, log_p_rank, outside


def _search_cost(n: Floats, m: Floats, height: int, width: int) -> Any:
    """Return the nats that it takes to name n rows and m columns. Each size has a weight in proportion to 1 / size."""
    sizes = np.log(n * (1 + log(height)) * m * (1 + log(width)))
    rows = -n * np.log(n / height) - (height - n) * np.log(np.maximum(1 - n / height, 1e-300))
    return sizes + rows + lgamma(width + 1) - gammaln(m + 1) - gammaln(width - m + 1)


def _rank_test(kind: type[Pattern], binned: BinnedNull, rows: Ints, columns: Ints, noise: Floats) -> Any:
    """Fit the pattern to half of the rows, and return the log p-value of the other half's ranks among all the rest.

    Under a blind pick, these rows are a random sample of the rest. The chance that j of them rank so high has
    Chernoff's bound, which holds without replacement too (Hoeffding, 1963). The best j is taken, and paid for.
    """
    half, height = rows.shape[1] // 2, binned.null.height
    scores = kind(binned, rows[:, :half], columns).scores() + noise
    np.put_along_axis(scores, rows[:, :half, 0], -np.inf, axis=1)
    tested = np.take_along_axis(scores, rows[:, half:, 0], 1)
    scores.sort(axis=1)
    as_good = height - np.array([ranked.searchsorted(each) for ranked, each in zip(scores, tested, strict=True)])
    count = tested.shape[1]
    observed = np.arange(1, count + 1) / count
    expected = np.minimum(np.sort(as_good, axis=1) / (height - half), observed)
    divergence = rel_entr(observed, expected) + rel_entr(1 - observed, 1 - expected)
    return log(count) - count * divergence.max(axis=1)


def _outside_evidence(pattern: Pattern, rows: Ints, height: int) -> Any:
    """Return what the evidence gains if any row may follow the pattern, with the bicluster's share as its chance."""
    members = rows.shape[1]
    odds = pattern.scores() + log(members / (height - members))
    gain = np.logaddexp(0, odds).sum(axis=1) - np.take_along_axis(odds, rows[..., 0], 1).sum(axis=1)
    return np.minimum(gain, MAX_OUTSIDE_EVIDENCE * members)


def _evidence_of_ordered_rows(stack: Floats) -> Any:
    """Return the evidence that columns keep one order of the rows, if any order of a column's values is as likely."""
    transposed = transpose(stack)
    count, width, height = transposed.shape
    order, evidence = common_order(transposed, ranks(transposed)), np.full(count, -np.inf)
    lengths = [height, *(length for length in SHORTER_CHAINS if length < height)]
    for length in lengths:
        chain = np.take_along_axis(transposed, order[..., np.linspace(0, height - 1, length).round().astype(int)], -1)
        fits = ((chain == np.fmax.accumulate(chain, axis=-1)) | np.isnan(chain)).all(axis=-1)
        fitting = fits.sum(axis=-1)
        which_rows = lgamma(height + 1) - lgamma(height - length + 1) + log(len(lengths))
        which_columns = lgamma(width + 1) - gammaln(fitting + 1) - gammaln(width - fitting + 1) + log(width)
        evidence = np.maximum(evidence, (log_arrangements(chain) * fits).sum(axis=-1) - which_rows - which_columns)
    return evidence
