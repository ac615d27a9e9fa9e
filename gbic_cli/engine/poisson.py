"""Drawing Poisson counts, each with a mean of its own, from one random word each."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gbic_cli.engine import portable
from gbic_cli.engine.quantiles import normal_quantiles
from gbic_cli.engine.rng import Words
from gbic_cli.model.types import Floats, Ints, Singles

LEVELS = 2**15  # The top 16 bits of a positive single are its level: 128 for each doubling.
FIRST_LEVEL, LAST_LEVEL = (127 - 24) << 7, (127 + 5) << 7  # The tabulated means, 2^-24 to 32. A lower one gives 0.
TABULATED_COUNTS = 80  # A mean of 32 passes this with a chance of 1e-12, which no word can reach.
GUIDE_BITS = 8
UNSURE, LARGE = 128, 255  # In the guide: added to a count that is only a lower bound, and for a mean past the tables.


class _Tables(NamedTuple):
    """`last_words` has the greatest word for each level and count. `guide` has the count for a word's top bits."""

    last_words: Words
    guide: NDArray[np.uint8]


def level_means() -> Floats:
    """Return the mean at which each level starts. The levels past 2^100 all get that one."""
    bits = np.arange(LEVELS, dtype=np.uint32).clip(max=(127 + 100) << 7) << 16
    return np.asarray(bits.view(np.float32), np.float64)


def poisson(means: Singles, words: Words) -> Ints:
    """Return the counts whose ranks these words give.

    A word's low bits choose between the two levels around a mean, with the chances that keep the mean exact.
    """
    tables = _tables()
    levels = means.view(np.uint32) + (words & np.uint32(0xFFFF))
    levels >>= 16
    index = levels << GUIDE_BITS
    index |= words >> (32 - GUIDE_BITS)
    found = tables.guide.take(index.astype(np.int64))
    counts = found.astype(np.int64)
    unsure = np.flatnonzero(found >= UNSURE)
    is_large = found.take(unsure) == LARGE
    large, unsure = unsure[is_large], unsure[~is_large]
    counts[large] = _large(means.take(large).astype(np.float64), words.take(large))
    counts[unsure] -= UNSURE
    starts = (levels.take(unsure).astype(np.int64) - FIRST_LEVEL) * TABULATED_COUNTS
    places, words = starts + counts.take(unsure), words.take(unsure)
    rising = np.flatnonzero(words > tables.last_words.take(places))
    while len(rising):
        places[rising] += 1
        rising = rising[words.take(rising) > tables.last_words.take(places.take(rising))]
    counts[unsure] = places - starts
    return counts


def _large(means: Floats, words: Words) -> Ints:
    """Invert the CDF by its expansion about the normal (Giles 2016), which is off by under 1e-5 from a mean of 32."""
    z, root = normal_quantiles()(words), np.sqrt(means)
    square = z * z
    skew = (1 / 3 + square / 6) - z * (1 / 36 + square / 72) / root
    counts = means + root * z + skew + (square * (7 / 810 + square / 270) - 8 / 405) / means
    return counts.astype(np.int64)


@cache
def _tables() -> _Tables:
    means = level_means()[FIRST_LEVEL : LAST_LEVEL + 1, None]
    ratios = np.hstack([portable.exp(-means), means / np.arange(1, TABULATED_COUNTS)])
    ends = np.rint(ratios.cumprod(axis=1).cumsum(axis=1) * 2**32).astype(np.int64).clip(1, 2**32) - 1
    ends[:, -1] = 2**32 - 1
    # A bin of words starts at the count that so many counts have ended before, and is unsure if one ends within it.
    bins, width = 2**GUIDE_BITS, 32 - GUIDE_BITS
    rows = np.arange(len(ends))[:, None] * bins
    ending = np.bincount((rows + (ends >> width)).ravel(), minlength=len(ends) * bins).reshape(-1, bins)
    guide = np.zeros((LEVELS, bins), np.uint8)
    tabulated = guide[FIRST_LEVEL : LAST_LEVEL + 1]
    tabulated[:] = ending.cumsum(axis=1) - ending + UNSURE * (ending > 0)
    guide[LAST_LEVEL + 1 :] = LARGE
    return _Tables(ends.astype(np.uint32).ravel(), guide.ravel())
