"""Groups of columns whose values are distributed alike."""

from itertools import combinations
from math import sqrt

import numpy as np
from scipy.cluster.vq import ClusterError, kmeans2

from gbic_cli.fitting.samples import sorted_sample
from gbic_cli.model.types import Floats, Ints, Mask

# More groups than this would make the spec too long to read and edit.
MAX_GROUPS = 32
# Columns are compared at this many quantiles of all cells, which is finer than MIN_DISTANCE.
QUANTILES = 64
# A smaller Kolmogorov–Smirnov distance hardly shows in a histogram, and is not worth a group.
MIN_DISTANCE = 0.03
# Divided by the root of a column's cells, this is a distance that chance passes in under one column in a thousand.
CHANCE_DISTANCE = 2
# Groups are joined again only if they are closer by this much, in the same unit, so that no close call is undone.
MERGE_MARGIN = 0.5


def column_groups(values: Floats, counted: Mask) -> list[Ints]:
    """Split the columns into groups by their `counted` cells, and return these in the order of their first columns."""
    points = sorted_sample(np.where(counted, values, np.nan))
    if not len(points):
        return [np.arange(values.shape[1])]
    points = np.unique(np.quantile(points, np.linspace(0, 1, QUANTILES + 1), method="lower"))
    cells = counted.sum(axis=0)
    # Missing cells sort last, so a column's CDF ends at the share of its cells that are present.
    cdfs = np.array(
        [np.sort(column[kept]).searchsorted(points, "right") for column, kept in zip(values.T, counted.T, strict=True)]
    )
    cdfs = np.where(cells[:, None], cdfs / np.maximum(cells, 1)[:, None], cdfs.sum(axis=0) / cells.sum())

    def excess(first: Ints, second: Ints) -> float:
        """Return by how much the distance between two groups passes that which makes them distinct."""
        gap = np.abs(cdfs[first].mean(axis=0) - cdfs[second].mean(axis=0)).max()
        fewest = max(1.0, min(np.median(cells[first]), np.median(cells[second])))
        return float(gap - MIN_DISTANCE - CHANCE_DISTANCE / sqrt(fewest))

    def best_split(group: Ints) -> tuple[float, Ints, Ints]:
        halves = _halves(cdfs, group)
        return excess(*halves) if all(map(len, halves)) else -1, *halves

    splits = [best_split(np.arange(len(cdfs)))]
    while len(splits) < MAX_GROUPS and max(gaps := [gap for gap, _, _ in splits]) > 0:
        splits += map(best_split, splits.pop(int(np.argmax(gaps)))[1:])
    groups = [np.concatenate(halves) for _, *halves in splits]
    while len(groups) > 1:
        gap, first, second = min((excess(groups[a], groups[b]), a, b) for a, b in combinations(range(len(groups)), 2))
        if gap > -MERGE_MARGIN / sqrt(max(1.0, np.median(cells))):
            break
        groups[first] = np.concatenate([groups[first], groups.pop(second)])
    return sorted(map(np.sort, groups), key=lambda group: int(group[0]))


def _halves(cdfs: Floats, group: Ints) -> tuple[Ints, Ints]:
    """Split a group by k-means, starting from its mean and its most unusual column. The second half may be empty."""
    members = cdfs[group]
    mean = members.mean(axis=0)
    start = np.array([mean, members[np.abs(members - mean).max(axis=1).argmax()]])
    try:
        _, labels = kmeans2(members, start, minit="matrix", missing="raise")
    except ClusterError:
        return group, group[:0]
    return group[labels == 0], group[labels == 1]
