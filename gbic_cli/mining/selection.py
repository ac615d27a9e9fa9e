"""Choosing among many candidate biclusters, by their p-values, their sizes and their overlaps."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.special import bdtrc, gammaln, xlog1py

from gbic_cli.mining import bitsets
from gbic_cli.mining.bitsets import Words
from gbic_cli.mining.filtering import overlaps_too_much
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Floats, Ints


def log_binomial_tail(successes: Ints, trials: int, log_chance: Floats) -> Floats:
    """Return the logarithm of the probability of at least so many successes.

    Where the tail is too small for a float, its first term stands for it, which is then nearly all of it.
    """
    chance, failures = np.minimum(np.exp(log_chance), 1), trials - successes
    ways = gammaln(trials + 1) - gammaln(successes + 1) - gammaln(failures + 1)
    with np.errstate(divide="ignore"):
        tail = np.log(bdtrc(successes - 1, trials, chance))
    result: Floats = np.maximum(tail, ways + successes * log_chance + xlog1py(failures, -chance))
    return result


def largest_first(rows: Words, columns: Words) -> tuple[Words, Words]:
    """Sort biclusters, given as their sets of rows and of columns, by falling number of cells."""
    order = np.argsort(-bitsets.sizes(rows) * bitsets.sizes(columns), kind="stable")
    return rows[order], columns[order]


def dissimilar(rows: Words, columns: Words, overlap: float) -> Iterator[tuple[Ints, Ints]]:
    """Yield biclusters, largest first, but none that shares over `overlap` of its cells with an earlier one.

    This is `without_overlap` for bit sets, which suit the millions of deeply overlapping blocks that Bimax lists.
    """
    rows, columns = largest_first(rows, columns)
    while len(rows):
        yield bitsets.members(rows[:1]), bitsets.members(columns[:1])
        kept: Any = slice(None)
        if overlap < 1:
            shared = bitsets.sizes(rows[1:] & rows[0]) * bitsets.sizes(columns[1:] & columns[0])
            kept = ~overlaps_too_much(shared, bitsets.sizes(rows[1:]) * bitsets.sizes(columns[1:]), overlap)
        rows, columns = rows[1:][kept], columns[1:][kept]


def numbered(found: Iterable[tuple[Ints, Ints]]) -> list[Bicluster]:
    """Make biclusters named BC1, BC2 and so on from pairs of rows and columns."""
    return [Bicluster(rows, columns, f"BC{number}") for number, (rows, columns) in enumerate(found, 1)]
