"""Which biclusters hold which rows or columns, as sparse matrices."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gbic_cli.model.types import Floats, Ints

Sparse: TypeAlias = Any


def membership(members: Sequence[Ints], length: int) -> Sparse:
    """Return a sparse matrix of biclusters × `length`, with 1 for each member."""
    flat = np.concatenate([np.empty(0, np.int64), *members])
    starts = np.cumsum([0, *map(len, members)])
    return csr_array((np.ones(len(flat), np.int64), flat, starts), shape=(len(members), length))


def fingerprints(count: int) -> NDArray[np.uint64]:
    """Return random 64-bit numbers. Two different sets of them have the same sum with a chance of 2^-64."""
    return np.random.PCG64(0).random_raw(count)


def merge_equal(keys: Any, weights: Floats) -> tuple[Ints, Floats]:
    """Return one position for each distinct key, and the key's total weight."""
    order = np.argsort(keys)
    ranked = keys[order]
    starts = np.flatnonzero(np.concatenate(([True], ranked[1:] != ranked[:-1]))[: len(keys)])
    return order[starts], np.add.reduceat(weights[order], starts)


class Classes(NamedTuple):
    """The rows, or the columns, that the same biclusters hold form a class. `holders` is classes × biclusters."""

    holders: Sparse
    sizes: Floats


def classes_of(members: Sequence[Ints]) -> Classes:
    """Group the positions into classes, given each bicluster's members."""
    flat = np.concatenate(members)
    if flat.max(initial=0) > 4 * len(flat):  # The matrix may be vast, so unused positions are left out.
        flat = np.unique(flat, return_inverse=True)[1]
    starts = np.cumsum([0, *map(len, members)], dtype=np.int32)
    parts = np.ones(len(flat), dtype=bool), flat.astype(np.int32), starts
    by_position = csr_array(parts, shape=(len(members), flat.max(initial=0) + 1)).T.tocsr()
    chosen, sizes = merge_equal(by_position @ fingerprints(len(members)), np.ones(by_position.shape[0]))
    return Classes(by_position[chosen], sizes)


def common_holders(sparse: Sparse, these: Any, table: Any, those: Any) -> Sparse:
    """Return `sparse[these] & table[those]` as a sparse matrix, without making the dense rows."""
    candidates = sparse[these]
    places = candidates.indices + np.repeat(those * table.shape[1], np.diff(candidates.indptr))
    held = np.flatnonzero(table.take(places))
    starts = held.searchsorted(candidates.indptr).astype(np.int32)
    return csr_array((np.ones(len(held), dtype=bool), candidates.indices[held], starts), shape=candidates.shape)


def ranges(starts: Any, counts: Any) -> tuple[Ints, Ints]:
    """Join ranges of integers. Return the range that each integer comes from, and the integers."""
    owners = np.repeat(np.arange(len(starts)), counts)
    return owners, np.arange(len(owners)) + (starts - counts.cumsum() + counts)[owners]


def runs(costs: Any, budget: int) -> Iterator[slice]:
    """Split consecutive items into runs that cost about `budget` each."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // budget)) + 1
    return (slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(costs)]) if start < stop)
