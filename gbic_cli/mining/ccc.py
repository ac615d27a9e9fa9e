"""CCC-Biclustering (Madeira et al. 2010): all maximal groups of rows with the same symbols in adjacent columns.

The paper reads them off a suffix tree. Here the rows are split by their symbols from each start column rightwards,
which visits the same nodes of that tree a whole level at a time.
"""

from collections.abc import Iterator
from itertools import repeat
from math import log
from typing import Any

import numpy as np

from gbic_cli.mining import bitsets
from gbic_cli.mining.filtering import overlaps_too_much
from gbic_cli.mining.limits import SizeLimit
from gbic_cli.mining.preprocessing import discrete_columns, numeric_values
from gbic_cli.mining.selection import log_binomial_tail
from gbic_cli.mining.transforms import zscores
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Progress

MISSING = 0  # The code of a cell that matches no other.
LIMIT_HINT = "Raise min_rows or min_columns, lower alpha, or raise limit."


def ccc(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int | None,
    change: float,
    min_rows: int,
    min_columns: int,
    alpha: float,
    overlap: float,
    limit: int,
) -> list[Bicluster]:
    """Find all maximal biclusters, and return the significant ones that overlap little, most significant first."""
    codes = discretise(matrix, change)
    extra = matrix.shape[1] - len(codes)  # k changes span k + 1 columns.
    chain, size_limit, tested = _MarkovChain(codes), SizeLimit(limit), 0
    candidates: list[tuple[float, int, int, int]] = []
    for start in range(len(codes)):
        for stop, rows, heights in _maximal_groups(codes, start, min_rows):
            if stop - start + extra >= min_columns:
                tested += len(rows)
                log_ps = chain.log_p(start, stop, rows, heights)
                kept = np.flatnonzero(_corrected(log_ps, tested) <= log(alpha))  # More tests can only raise it.
                size_limit.add(len(kept), 0, LIMIT_HINT)
                candidates += zip(log_ps[kept].tolist(), rows[kept].tolist(), repeat(start), repeat(stop))
        progress(start + 1, len(codes))
    found: list[Bicluster] = []
    kept_so_far = _Kept(codes.shape[1])
    for log_p, row, start, stop in sorted(candidates):
        if len(found) == count or (corrected := float(_corrected(log_p, tested))) > log(alpha):
            break
        follows = (codes[start:stop] == codes[start:stop, row, None]).all(0)
        if overlap == 1 or kept_so_far.admit(bitsets.pack(follows[None]), start, stop + extra, overlap):
            members = np.flatnonzero(follows), np.arange(start, stop + extra)
            found.append(Bicluster(*members, f"BC{len(found) + 1}", {"log10_p": corrected / log(10)}))
    return found


def discretise(matrix: Matrix, change: float) -> Ints:
    """Return codes as columns × rows: the symbols, or for measurements each change as down, none or up."""
    values, discrete = discrete_columns(matrix)
    if not discrete.all():
        standard = zscores(numeric_values(matrix, "ccc"), "rows")
        steps = np.diff(standard)
        values = np.sign(steps) * (np.abs(steps) >= change * np.abs(standard[:, :-1]))
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    codes = np.where(known, np.searchsorted(distinct, values) + 1, MISSING)
    return np.ascontiguousarray(codes.T, np.min_scalar_type(len(distinct)))


def _maximal_groups(codes: Ints, start: int, min_rows: int) -> Iterator[tuple[int, Ints, Ints]]:
    """For each column after the last, yield one row and the number of rows of each maximal group from `start` on."""
    symbols = int(codes[start:].max(initial=0)) + 1
    rows = np.arange(codes.shape[1])
    group, examples, heights = np.zeros_like(rows), rows[:1], np.array([len(rows)])
    for stop in range(start, len(codes)):
        key = group * symbols + codes[stop].take(rows)
        counts = np.bincount(key, minlength=len(heights) * symbols)
        counts[MISSING::symbols] = 0
        if stop > start:
            ends = np.ones(len(heights), np.bool_)
            ends[np.flatnonzero(counts == np.repeat(heights, symbols)) // symbols] = False
            yield stop, examples[ends], heights[ends]
        examples = np.zeros_like(counts)
        examples[key] = rows
        alive = counts >= min_rows
        if start:
            # A group that also agrees on the column before the start is not maximal, and nor is any part of it.
            before = codes[start - 1].take(rows)
            differs = (before != codes[start - 1].take(examples.take(key))) | (before == MISSING)
            alive &= np.bincount(key[differs], minlength=len(counts)) > 0
        stays = np.flatnonzero(alive.take(key))
        if not len(stays):
            return
        rows, group = rows.take(stays), (alive.cumsum() - 1).take(key.take(stays))
        examples, heights = examples[alive], counts[alive]
    yield len(codes), examples, heights


class _MarkovChain:
    """The chance of a pattern, if each symbol depends only on its column and on the symbol before it."""

    def __init__(self, codes: Ints) -> None:
        self._height, symbols = codes.shape[1], int(codes.max(initial=0)) + 1
        self._first, self._onward = np.empty(codes.shape), np.zeros(codes.shape)
        for column, cells in enumerate(codes):
            self._first[column] = np.log(np.bincount(cells)[cells] / self._height)
            if column:
                pairs = codes[column - 1].astype(np.int64) * symbols + cells
                transition = np.log(np.bincount(pairs)[pairs] / self._height) - self._first[column - 1]
                self._onward[column] = self._onward[column - 1] + transition

    def log_p(self, start: int, stop: int, rows: Ints, heights: Ints) -> Floats:
        """Return the log p-value that so many other rows share each given row's pattern."""
        log_chance = self._first[start, rows] + self._onward[stop - 1, rows] - self._onward[start, rows]
        return log_binomial_tail(heights - 1, self._height - 1, log_chance)


def _corrected(log_p: Any, tests: int) -> Any:
    """Apply Bonferroni's correction."""
    return np.minimum(log_p + log(max(tests, 1)), 0)


class _Kept:
    """The biclusters that have been kept so far."""

    def __init__(self, height: int) -> None:
        self._rows = bitsets.pack(np.empty((0, height), np.bool_))
        self._spans = np.empty((3, 0), np.int64)

    def admit(self, rows: bitsets.Words, start: int, stop: int, overlap: float) -> bool:
        """Keep a bicluster, unless the Jaccard index of its cells and those of a kept one is above `overlap`."""
        starts, stops, cells = self._spans
        own, widths = int(bitsets.sizes(rows)[0]) * (stop - start), np.minimum(stops, stop) - np.maximum(starts, start)
        near = np.flatnonzero(widths > 0)
        shared = bitsets.sizes(self._rows[near] & rows) * widths[near]
        if overlaps_too_much(shared, cells[near] + own - shared, overlap).any():
            return False
        self._rows, self._spans = np.vstack([self._rows, rows]), np.c_[self._spans, [start, stop, own]]
        return True
