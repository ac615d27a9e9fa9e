"""The costly sum in Campello's soft index (CSI) by inclusion and exclusion, where cells lie in few biclusters.

For any counts p and q, min(p, q) is the sum over i, j ≥ 1 of (−1)^(i + j) C(i + j − 2, i − 1) C(p, i) C(q, j). So the
sum of min(pF, pT) over ordered pairs of cells has a term for each set of i found and j planted biclusters: that
coefficient times the square of the number of cells that they all share.

The sets of two give the squares of the shared cells, which the other measures need too. Larger sets meet only in
crossings (see `Cover`). They are grown a bicluster at a time, for as long as two different crossings lie in them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import binom

from gbic_cli.measures.cover import AT_ONCE
from gbic_cli.measures.membership import Classes, common_holders, ranges, runs

# A crossing of d biclusters lies in 2^d sets. Past these two limits, visiting pairs of cells is faster.
MAX_MEAN_DEPTH = 6
MAX_SETS = 1 << 21  # Of those that begin with one bicluster, over all its crossings. They are in memory together.
MAX_KEY = (1 << 63) // MAX_SETS  # A set is sorted as one integer, which also holds its position.
MAX_EXACT = 2**53  # Greater floats are rounded, and terms of opposite signs would leave that error in a smaller sum.


def higher_terms(rows: Classes, columns: Classes, crossings: Any, found: int) -> float | None:
    """Sum the terms of the sets of three or more, or return None if they are too many or too great.

    Found biclusters come first.
    """
    if crossings is not None and not crossings.size:
        return 0.0
    count = rows.holders.shape[1]
    if crossings is None or crossings[2].sum() > MAX_MEAN_DEPTH * crossings.shape[1] or found * count**2 > MAX_KEY:
        return None
    parts = zip(*_entries(rows, columns, crossings[0], crossings[1], found), strict=True)
    holder, later, sizes, within = (np.concatenate(each) for each in parts)
    firsts = np.flatnonzero((holder < found) & (later > 1))
    sets = np.bincount(holder[firsts], np.exp2(later[firsts], dtype=np.float64))
    if sets.max() > MAX_SETS:
        return None
    terms = [within.sum()]
    # Sets are grown from their first bicluster, which is a found one, for a few such biclusters at a time.
    firsts = np.sort(holder[firsts] * np.int64(len(holder)) + firsts)
    for run in runs(sets, AT_ONCE):
        start, stop = firsts.searchsorted([run.start * len(holder), run.stop * len(holder)])
        # A set stands once for each crossing that it lies in: `key` names the set, and `at` is its last entry there.
        key, at = np.divmod(firsts[start:stop], len(holder))
        in_found, size = np.ones(len(at), np.int8), 1
        while len(at):
            parent, at = ranges(at + 1, later[at] - (size == 1))  # A set of two matters only if it can grow.
            added, size = holder[at], size + 1
            key, in_found = key[parent] * count + added, in_found[parent] + (added < found)
            if size > 2:
                kept, key = _repeated(key)
                at, in_found = at[kept], in_found[kept]
                cells, coefficients = sizes[at], (-1) ** size * binom(size - 2, np.arange(size + 1) - 1)
                terms.append((coefficients.take(in_found) * cells) @ (np.bincount(key, cells)[key] - cells))
    return float(sum(terms)) if np.abs(terms).sum() < MAX_EXACT else None


def _entries(rows: Classes, columns: Classes, row: Any, column: Any, found: int) -> Iterator[tuple[Any, ...]]:
    """Yield, in parts, an entry for each bicluster of each crossing.

    A part has each entry's bicluster, the number of entries after it in its crossing, and that crossing's cells. Last
    comes the sum of the terms for the pairs of cells within one crossing, which is min(nF, nT) − nF nT for each.
    """
    candidates = np.bincount(row, np.diff(columns.holders.indptr)[column])
    for run in runs(candidates + rows.holders.shape[1] / 8, AT_ONCE):  # The dense table has bytes, not words.
        some = slice(*row.searchsorted(np.array([run.start, run.stop], row.dtype)))
        held = common_holders(columns.holders, column[some], rows.holders[run].toarray(), row[some] - run.start)
        sizes, depths = rows.sizes.take(row[some]) * columns.sizes.take(column[some]), np.diff(held.indptr)
        later = np.repeat(held.indptr[1:], depths) - np.arange(1, held.nnz + 1, dtype=np.int32)
        in_found = held @ (np.arange(held.shape[1]) < found).astype(np.int32)
        within = sizes**2 @ (np.minimum(in_found, depths - in_found) - in_found * (depths - in_found))
        yield held.indices, later.clip(max=127).astype(np.int8), np.repeat(sizes, depths), [within]


def _repeated(keys: Any) -> tuple[Any, Any]:
    """Return the positions of the keys that occur more than once, and a small number for each such key."""
    packed = np.sort(keys * MAX_SETS + np.arange(len(keys)))  # This is three times as fast as argsort.
    ranked = packed // MAX_SETS
    starts = np.concatenate(([True], ranked[1:] != ranked[:-1], [True]))
    kept = np.flatnonzero(~(starts[:-1] & starts[1:])[: len(keys)])
    return packed[kept] & (MAX_SETS - 1), starts[kept].cumsum()
