"""How many found and how many planted biclusters hold each cell, summed over the matrix."""

from typing import Any, NamedTuple

import numpy as np

from gbic_cli.measures.membership import Classes, runs

SECOND = 1 << 24  # Two counts of biclusters are packed into one number: the first, plus SECOND times the second.
AT_ONCE = 1 << 18  # Entries of a temporary array, which keeps it in the processor's cache.
MAX_CROSSINGS = 1 << 23  # Bounds the memory that CSI spends on them to some hundreds of megabytes.


class Cover(NamedTuple):
    """The cells that found biclusters hold, those that planted ones hold, those that both hold, and Σ min(nF, nT).

    A *crossing* is a class of rows × a class of columns that three or more biclusters hold, not all of one solution.
    `crossings` has three rows: the two classes, and the number of biclusters. It is None if there are too many.
    """

    found: float
    truth: float
    both: float
    least: float
    crossings: Any


def unpacked(counts: Any) -> tuple[Any, Any]:
    """Return the first and the second of two packed counts."""
    return counts & (SECOND - 1), counts >> (SECOND.bit_length() - 1)


def cover_of(rows: Classes, columns: Classes, is_truth: Any) -> Cover:
    """Count the layers on each class of rows × class of columns. The crossings come in the order of their rows."""
    by_holder = columns.holders.T.tocsr()
    by_holder.data = np.repeat(np.where(is_truth, SECOND, 1), np.diff(by_holder.indptr))
    sums, crossings, count = np.zeros(4), [], 0
    for run in runs(rows.holders @ np.diff(by_holder.indptr), AT_ONCE):
        layers = rows.holders[run] @ by_holder
        cells = np.repeat(rows.sizes[run], np.diff(layers.indptr)) * columns.sizes.take(layers.indices)
        found, truth = unpacked(layers.data)
        least = np.minimum(found, truth)
        sums += [np.einsum("i,i", cells, values) for values in (found > 0, truth > 0, least > 0, least)]
        at = np.flatnonzero(found * truth > 1)
        if (count := count + len(at)) <= MAX_CROSSINGS:
            row = np.repeat(np.arange(run.start, run.stop), np.diff(at.searchsorted(layers.indptr)))
            crossings.append(np.array([row, layers.indices[at], found[at] + truth[at]], np.int32))
    found, truth, both, least = sums.tolist()
    return Cover(found, truth, both, least, np.hstack(crossings) if count <= MAX_CROSSINGS else None)
