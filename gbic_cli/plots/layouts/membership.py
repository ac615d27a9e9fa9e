"""Which rows, or columns, belong to which biclusters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gbic_cli.measures.membership import Sparse, membership
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups of rows, or of columns, that lie in exactly the same sets. `inside[g, s]` says if group g is in set s."""

    indices: list[Ints]
    inside: Mask

    @property
    def sizes(self) -> Ints:
        return np.array([len(indices) for indices in self.indices], dtype=np.int64)


def concatenated(parts: Sequence[Ints]) -> Ints:
    """Concatenate arrays of indices, of which there may be none."""
    return np.concatenate([np.empty(0, np.int64), *parts])


def group_by_membership(sets: Sequence[Ints]) -> Groups:
    """Group the members of the sets by which sets they lie in."""
    indices = np.unique(concatenated(sets))
    if not len(indices):
        return Groups([], np.zeros((0, len(sets)), bool))
    packed = np.zeros((len(indices), (len(sets) + 7) // 8), np.uint8)
    for number, members in enumerate(sets):
        packed[np.searchsorted(indices, members), number // 8] |= 128 >> number % 8
    signatures, kind = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    inside = np.unpackbits(signatures.view(np.uint8).reshape(len(signatures), -1), axis=1, count=len(sets)).astype(bool)
    return Groups(np.split(indices[np.argsort(kind, kind="stable")], np.cumsum(np.bincount(kind))[:-1]), inside)


def runs(places: Ints) -> Ints:
    """Return the start and stop of each unbroken run among `places`."""
    places = np.unique(places)
    starts = places[np.diff(places, prepend=-2) > 1]
    stops = places[np.diff(places, append=np.iinfo(np.int64).max) > 1] + 1
    return np.column_stack([starts, stops])


def is_unbroken(indices: Ints) -> bool:
    return len(runs(indices)) <= 1


def shared(sets: Sequence[Ints]) -> Floats:
    """Count the members that each pair of sets has in common."""
    return np.asarray(shared_sparse(sets).toarray(), np.float64)


def shared_sparse(sets: Sequence[Ints]) -> Sparse:
    members = membership(sets, int(concatenated(sets).max(initial=0)) + 1)
    return members @ members.T


def shared_cells(biclusters: Sequence[Bicluster]) -> Sparse:
    """Count the cells that each pair has in common. A lagged bicluster counts as one rectangle for each lag."""
    split = [bicluster.rectangles() for bicluster in biclusters]
    pieces = [piece for own in split for piece in own]
    owners = membership(np.split(np.arange(len(pieces)), np.cumsum(list(map(len, split)))[:-1]), len(pieces))
    rows, columns = shared_sparse([each.rows for each in pieces]), shared_sparse([each.columns for each in pieces])
    return owners @ rows.multiply(columns) @ owners.T
