"""Comparing and summing up samples of numbers."""

from math import floor, log10
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from gbic_cli.model.text import plain_number
from gbic_cli.model.types import Floats

# So many evenly spaced ranks give a distribution far more finely than any tolerance of the fit needs.
MAX_VALUES = 500_000


def sorted_sample(values: Floats) -> Floats:
    """Return the values that are not missing, sorted, and thinned to evenly spaced ranks if there are very many."""
    ordered = np.sort(values[~np.isnan(values)], axis=None)
    if len(ordered) <= MAX_VALUES:
        return ordered
    return ordered.take(np.linspace(0, len(ordered) - 1, MAX_VALUES).round().astype(np.int64))


def ecdf(ordered: Floats, points: Floats) -> Floats:
    """Return the share of a sorted sample that is at most each point."""
    return ordered.searchsorted(points, "right") / len(ordered)


def ks_distance(first: Floats, second: Floats) -> float:
    """Return the Kolmogorov–Smirnov distance between two sorted samples. An empty one is at 1 from any other."""
    if not len(first) or not len(second):
        return float(len(first) != len(second))
    # The gap is widest at a step of either CDF, or just before one. SciPy's test would sort both samples again.
    steps = np.unique(min(first, second, key=len))
    points = np.concatenate([np.nextafter(steps, -np.inf), steps])
    return float(np.abs(ecdf(first, points) - ecdf(second, points)).max())


def round_plain(number: SupportsFloat, decimals: int) -> float:
    """Round a number for a spec, in which a whole number is an `int`."""
    return plain_number(round(float(number), decimals))


def round_significant(number: SupportsFloat, digits: int = 3, scale: SupportsFloat | None = None) -> float:
    """Round a number to so many significant digits of `scale`, or else of itself."""
    size = abs(float(number if scale is None else scale))
    return round_plain(number, digits - 1 - floor(log10(size))) if size else round_plain(number, 6)


def shares_of(counts: ArrayLike, decimals: int) -> list[float]:
    """Turn counts into rounded shares that sum to exactly 1."""
    ends = np.round(np.cumsum(counts) / np.asarray(counts).sum() * 10**decimals)
    return [round_plain(share / 10**decimals, decimals) for share in np.diff(ends, prepend=0)]
