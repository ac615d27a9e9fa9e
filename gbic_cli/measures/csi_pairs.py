"""The costly sum in Campello's soft index (CSI), Σ min(pF, pT) over pairs of cells, where cells lie in many biclusters.

One solution is the *reference*, and its biclusters are taken one by one. A pair of cells adds 1 in each that holds it,
if it lies in more biclusters of the other solution than in earlier ones of the reference. That makes min(pF, pT).
Inside one, the cells that the same such further biclusters hold form a *group*.

The few *broad* biclusters, which hold many groups, sort the groups into *kinds*, and are counted by kinds in a dense
product. Only the pairs of groups that share a *narrow* bicluster are then visited. Where few pairs share two, each
narrow one is counted by kinds too, as if it were alone, and only those few pairs are visited to correct the sum.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gbic_cli.measures.cover import SECOND, unpacked
from gbic_cli.measures.membership import Classes, Sparse, common_holders, fingerprints, merge_equal, ranges, runs
from gbic_cli.model.types import Floats

# Work is counted in visits to a pair of groups. Only MAX_WORK can change a result, and the rest choose the method.
MAX_WORK = 10**10  # This takes some minutes.
ADVANCE = 0.1  # The share of the work that may be spent ahead of the progress, so that a hopeless sum ends early.
GROUPING_COST, LINK_COST = 30.0, 4  # The work of an entry of the table of groups, and of an entry of a link.
DENSE_SPEEDUP = 200  # So many terms of a dense product take as long as one visit.
BROAD_SHARE = 1 / 12  # Visiting the pairs of more of the groups than this costs more than a column of the product.
MAX_DENSE_GROUPS = 100  # With so few groups, the dense product alone is fastest.
PAIRS_AT_ONCE = 1 << 21  # Bounds the memory to some tens of megabytes.


def shared_pairs(rows: Classes, columns: Classes, is_reference: Any) -> float | None:
    """Sum over ordered pairs, a cell with itself included. Return None if that would take more than MAX_WORK."""
    keys, units = fingerprints(len(is_reference)), np.where(is_reference, SECOND, 1)
    rows_of, columns_of = rows.holders.T.tocsr(), columns.holders.T.tocsr()
    references = np.flatnonzero(is_reference).tolist()
    further, total, work = ~is_reference, 0.0, 0.0
    for done, reference in enumerate(references):
        its_rows, its_columns = _entries(rows_of, reference), _entries(columns_of, reference)
        row_hits, column_hits = _hits(rows.holders, its_rows), _hits(columns.holders, its_columns)
        near = np.zeros((2, len(keys)), dtype=bool)
        near[0, row_hits[1]] = near[1, column_hits[1]] = True
        others = np.flatnonzero(near[0] & near[1] & further)
        further[reference] = True
        if is_reference[others].all():
            continue
        local = np.full(len(keys), -1)
        local[others] = np.arange(len(others))
        by_row, row_weights = _local_classes(row_hits, local, keys[others], rows.sizes[its_rows])
        by_column, column_weights = _local_classes(column_hits, local, keys[others], columns.sizes[its_columns])
        allowed = MAX_WORK * (ADVANCE + (1 - ADVANCE) * done / len(references)) - work
        if (cost := GROUPING_COST * by_row.size * by_column.shape[0] / len(others) ** 0.5) > allowed:
            return None
        groups, sizes = _groups(by_row, row_weights, by_column, column_weights, keys[others])
        inside = _pairs_inside(groups, sizes, keys[others], units[others], allowed - cost)
        if inside is None:
            return None
        total, work = total + inside[0], work + inside[1]
    return total


def _entries(matrix: Sparse, index: int) -> Any:
    return matrix.indices[matrix.indptr[index] : matrix.indptr[index + 1]]


def _hits(matrix: Sparse, rows: Any) -> tuple[Any, Any]:
    """Return the entries of `matrix[rows]` as (row, column), without the overhead of making that matrix."""
    starts = matrix.indptr[rows]
    owners, places = ranges(starts, matrix.indptr[rows + 1] - starts)
    return owners, matrix.indices[places]


def _key_sums(owners: Any, keys: Any, count: int) -> Any:
    """Return each owner's sum of fingerprints."""
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, owners, keys)
    return sums


def _local_classes(hits: tuple[Any, Any], local: Any, keys: Any, sizes: Floats) -> tuple[Any, Floats]:
    """Return which further biclusters hold each class of this one's rows or columns, and the classes' sizes."""
    kept = local[hits[1]] >= 0
    owners, holders = hits[0][kept], local[hits[1][kept]]
    chosen, weights = merge_equal(_key_sums(owners, keys[holders], len(sizes)), sizes)
    index = np.full(len(sizes), len(chosen))
    index[chosen] = np.arange(len(chosen))
    held = np.zeros((len(chosen) + 1, len(keys)), dtype=bool)
    held[index[owners], holders] = True
    return held[:-1], weights


def _groups(by_row: Any, row_sizes: Floats, by_column: Any, column_sizes: Floats, keys: Any) -> tuple[Sparse, Floats]:
    """Return groups × biclusters, and each group's number of cells."""
    if len(by_row) < len(by_column):
        by_row, row_sizes, by_column, column_sizes = by_column, column_sizes, by_row, row_sizes
    rows, holders = np.divmod(np.flatnonzero(by_row), len(keys))
    starts = np.searchsorted(rows, np.arange(len(by_row) + 1))
    sparse = csr_array((keys[holders], holders, starts), shape=by_row.shape)
    cell_keys = sparse @ np.ascontiguousarray(by_column.T, dtype=np.uint64)
    chosen, sizes = merge_equal(cell_keys.ravel(), np.outer(row_sizes, column_sizes).ravel())
    row, column = np.divmod(chosen, len(by_column))
    return common_holders(sparse, row, by_column, column), sizes


def _pairs_inside(groups: Sparse, sizes: Floats, keys: Any, units: Any, allowed: float) -> tuple[float, float] | None:
    """Return the sum inside one reference bicluster and the work it took, or None if that exceeds `allowed`."""
    group, holder = np.repeat(np.arange(len(sizes)), np.diff(groups.indptr)), groups.indices
    broad = np.bincount(holder, minlength=len(keys)) >= (
        BROAD_SHARE * len(sizes) if len(sizes) > MAX_DENSE_GROUPS else 0
    )
    is_broad = broad[holder]
    _, kind = np.unique(_key_sums(group[is_broad], keys[holder[is_broad]], len(sizes)), return_inverse=True)
    kinds, kind_sizes = int(kind.max()) + 1, np.bincount(kind, sizes)
    # In the order of their kinds, a run of groups needs only a run of the dense product's rows.
    order = np.argsort(kind, kind="stable")
    narrow = _Narrow(np.argsort(order)[group[~is_broad]], holder[~is_broad], units, kind[order], sizes[order])
    work = kinds**2 * (1 + broad.sum() / DENSE_SPEEDUP) + 2 * narrow.visits.sum()
    if work > allowed:
        return None
    held = np.zeros((kinds, broad.sum()))
    held[kind[group[is_broad]], (broad.cumsum() - 1)[holder[is_broad]]] = 1
    weighted, total = (held * units[broad]).T, 0.0
    kind, sizes = narrow.kind, narrow.sizes
    for run in runs(narrow.visits + kinds * np.diff(kind, prepend=-1), PAIRS_AT_ONCE):
        counts = (held[kind[run.start] : kind[run.stop - 1] + 1] @ weighted).astype(np.int64)
        counted = _counted(counts)
        total += np.bincount(kind[run] - kind[run.start], sizes[run]) @ counted @ kind_sizes
        total += narrow.gain(run, counts, counted)
    return total, work


class _Links(NamedTuple):
    """A link joins the groups that one bicluster holds, or those that two share. `by_link` holds their units."""

    by_group: Sparse
    by_link: Sparse

    @classmethod
    def of(cls, group: Any, link: Any, units: Any, groups: int) -> "_Links":
        order = np.argsort(link)
        starts = np.flatnonzero(np.diff(link[order], prepend=-1, append=-1))
        by_link = csr_array((units[order], group[order], starts), shape=(len(starts) - 1, groups))
        by_group = by_link.T.tocsr()
        by_group.data[:] = 1
        return cls(by_group, by_link)


class _Narrow:
    """What the narrow biclusters add. If links are of two, `cells` counts the cells of each bicluster × kind."""

    def __init__(self, group: Any, holder: Any, units: Any, kind: Any, sizes: Floats) -> None:
        self.kind, self.sizes, self.units = kind, sizes, units
        self.visits = np.bincount(group, np.bincount(holder)[holder], len(sizes))
        self.links: _Links | None = None
        self.cells: Sparse = None
        if len(group):
            self._try_links_of_two(group, holder)
            self.links = self.links or _Links.of(group, holder, units[holder], len(sizes))

    def _try_links_of_two(self, group: Any, holder: Any) -> None:
        starts = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
        later = np.repeat(starts[1:], np.diff(starts)) - np.arange(1, len(group) + 1)
        if not 0 < later.sum() < min(self.visits.sum() / LINK_COST - len(group), PAIRS_AT_ONCE):
            return
        first = np.repeat(np.arange(len(group)), later)
        second = np.arange(1, len(first) + 1) + first - (later.cumsum() - later)[first]
        one, two, units = holder[first].astype(np.int64), holder[second], self.units
        links = _Links.of(group[first], one * len(units) + two, units[one] + units[two], len(self.sizes))
        cells = csr_array((self.sizes[group], (holder, self.kind[group])), shape=(len(units), self.kind[-1] + 1))
        visits = links.by_group @ np.diff(links.by_link.indptr)
        if visits.sum() + (np.diff(cells.indptr) ** 2.0).sum() < self.visits.sum():
            self.links, self.cells, self.visits = links, cells, visits

    def gain(self, run: slice, counts: Any, counted: Any) -> float:
        """Sum over the pairs whose first group is in the run. `counts` and `counted` are the broad ones', by kind."""
        if self.links is None:
            return 0.0
        local_kind, (by_group, by_link) = self.kind[run] - self.kind[run.start], self.links
        more = (by_group if len(local_kind) == len(self.kind) else by_group[run]) @ by_link
        lengths = np.diff(more.indptr)
        at = np.repeat(local_kind * counts.shape[1], lengths) + self.kind.take(more.indices)
        weights = np.repeat(self.sizes[run], lengths) * self.sizes.take(more.indices)
        added = more.data
        if self.cells is not None:  # k shared biclusters make k (k − 1) / 2 links, and each is in k − 1 of them
            added = added // np.sqrt(sum(unpacked(added))).astype(np.int64)
        gain, total = _counted(counts.take(at) + added) - counted.take(at), 0.0
        if self.cells is not None:
            # A kind may span runs, and is counted in the one where it starts.
            begun = int(run.start > 0 and self.kind[run.start - 1] == self.kind[run.start])
            fresh = self.cells[:, self.kind[run.start] + begun : self.kind[run.stop - 1] + 1].T
            for unit, alike in zip((1, SECOND), unpacked(added), strict=True):
                alone = _counted(counts + unit) - counted
                gain = gain - alike * alone.take(at)
                total += ((fresh * (self.units == unit) @ self.cells).toarray() * alone[begun:]).sum()
        return float(total + gain @ weights)


def _counted(counts: Any) -> Any:
    """Return what a pair adds in one reference bicluster, from the packed counts of the further ones that hold it."""
    others, earlier = unpacked(counts)
    return (others > earlier).view(np.int8)
