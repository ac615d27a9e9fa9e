"""What a pattern gives one bicluster, before overlap and defects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gbic_cli.model.types import Ints, distinct

Member = tuple[Ints, Ints]  # Ascending rows and columns.
Index = Ints | slice


class Decimals(NamedTuple):
    """The numbers steps × 10^-places."""

    steps: Ints
    places: int = 0


class Factors(NamedTuple):
    """What the truth file records of a pattern: Seed, RowFactors, ColumnFactors and RowScales."""

    seed: Decimals
    rows: Decimals
    columns: Decimals
    scales: Decimals | None = None


class Layer(NamedTuple):
    """One bicluster's cells as steps of its value range, with what the truth file says of them."""

    steps: Ints
    factors: Factors | None = None
    reversed_rows: Ints | None = None


def pooled(indices: Sequence[Ints]) -> tuple[int, list[Index]]:
    """Return how many distinct indices the members have between them, and where each member's are among those."""
    if len(indices) == 1:
        return len(indices[0]), [slice(None)]
    union = distinct(np.concatenate(indices))
    return len(union), [union.searchsorted(taken) for taken in indices]
