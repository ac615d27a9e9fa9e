"""The external measures: how well found biclusters agree with planted ones.

Their cost depends on the biclusters, and not on the size of the matrix.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from math import sqrt
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from gbic_cli.measures.cover import AT_ONCE, SECOND, Cover, cover_of
from gbic_cli.measures.csi_pairs import shared_pairs
from gbic_cli.measures.csi_series import higher_terms
from gbic_cli.measures.membership import classes_of, runs
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.columns import EXTERNAL_MEASURES
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Floats

MAX_PAIRS = 10**8  # A similarity for each pair of a found and a planted bicluster takes 800 MB at this limit.


def external_measures(
    truth: Sequence[Bicluster],
    found: Sequence[Bicluster],
    shape: tuple[int, int] | None = None,
    names: Sequence[str] = EXTERNAL_MEASURES,
    explain: Callable[[str], object] | None = None,
) -> dict[str, float | None]:
    """Return the named measures. Only `csi` can be None, and `explain` is then told why."""
    if unknown := [name for name in names if name not in EXTERNAL_MEASURES]:
        raise InputError(f"{quoted(unknown[0])} is no measure. Choose from {', '.join(EXTERNAL_MEASURES)}")
    has_cells = [any(each.cells for each in side) for side in (truth, found)]
    if not all(has_cells):
        return dict.fromkeys(names, 0.0 if any(has_cells) else 1.0)
    comparison = _Comparison(truth, found, shape)
    values: dict[str, float | None] = dict.fromkeys(names)
    for name in names:
        try:
            values[name] = min(1.0, max(0.0, float(getattr(comparison, name))))
        except _NoValue as reason:
            if explain:
                explain(f"{name} is left out: {reason}")
    return values


def matches(truth: Sequence[Bicluster], found: Sequence[Bicluster]) -> list[dict[str, Any]]:
    """Return the pairing behind `consensus`: a record for each planted bicluster, then each unpaired found one."""
    partner: dict[int, int] = {}
    if any(each.cells for each in truth) and any(each.cells for each in found):
        jaccard = _Comparison(truth, found, None).jaccard
        partner = {t: f for f, t in zip(*_assignment(jaccard), strict=True) if jaccard[f, t]}
    pairs = [(t, partner.get(t)) for t in range(len(truth))]
    left_over = sorted(set(range(len(found))) - set(partner.values()))
    return [_match(truth, t, found, f) for t, f in [*pairs, *((None, f) for f in left_over)]]


def _match(truth: Sequence[Bicluster], t: int | None, found: Sequence[Bicluster], f: int | None) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for side, biclusters, index in (("truth", truth, t), ("found", found, f)):
        record[side] = None if index is None else biclusters[index].name
        record[f"{side}_index"] = None if index is None else int(index)
        record[f"{side}_shape"] = None if index is None else list(biclusters[index].shape)
    rows, columns, jaccard = 0, 0, 0.0
    if t is not None and f is not None:
        rows = len(np.intersect1d(truth[t].rows, found[f].rows, assume_unique=True))
        columns = len(np.intersect1d(truth[t].spanned().columns, found[f].spanned().columns, assume_unique=True))
        jaccard = rows * columns / (truth[t].cells + found[f].cells - rows * columns)
        if truth[t].lags is not None or found[f].lags is not None:
            jaccard = float(_Comparison([truth[t]], [found[f]], None).jaccard[0, 0])
    return record | {"shared_rows": rows, "shared_columns": columns, "jaccard": jaccard}


def _assignment(gains: Floats) -> tuple[Any, Any]:
    return linear_sum_assignment(gains, maximize=True)


def _jaccard(shared: Any, found_sizes: Floats, truth_sizes: Floats) -> Floats:
    """Return the Jaccard indices as found × truth. A few rows are made at a time, to save memory."""
    result = np.empty(shared.shape)
    for run in runs(np.full(len(shared), shared.shape[1]), AT_ONCE):
        result[run] = shared[run] / np.maximum(found_sizes[run, None] + truth_sizes - shared[run], 1)
    return result


def _best(similarity: Floats) -> tuple[float, float]:
    """Return the mean best match of the found biclusters (relevance) and of the planted ones (recovery)."""
    return similarity.max(axis=1).mean(), similarity.max(axis=0).mean()


class _NoValue(Exception):
    """Why a measure cannot be given."""


class _AxisOverlaps:
    """What the biclusters share along the rows, or along the columns. Found biclusters come first."""

    def __init__(self, found: list[Any], truth: list[Any]) -> None:
        self.classes = classes_of([*found, *truth])
        self.sizes = tuple(np.array(list(map(len, side)), dtype=np.float64) for side in (found, truth))
        self._split = len(found)

    @cached_property
    def shared(self) -> Any:
        holders, sizes = self.classes
        weighted, truth = holders.T.tocsr(), holders[:, self._split :]
        weighted.data = sizes.astype(np.int32)[weighted.indices]
        shared = np.empty((self._split, truth.shape[1]), np.int32)
        for run in runs(np.full(len(shared), shared.shape[1]), AT_ONCE):
            shared[run] = (weighted[run] @ truth).toarray()
        return shared

    @cached_property
    def best(self) -> tuple[float, float]:
        return _best(_jaccard(self.shared, *self.sizes))


class _Comparison:
    """Two solutions side by side. Each measure is a property, so only the work that is asked for is done."""

    def __init__(self, truth: Sequence[Bicluster], found: Sequence[Bicluster], shape: tuple[int, int] | None) -> None:
        if len(truth) * len(found) > MAX_PAIRS or max(len(truth), len(found)) >= SECOND:
            raise InputError(
                f"{len(truth)} against {len(found)} biclusters is past the limit of {MAX_PAIRS:,} pairs. Score fewer"
            )
        self.rows = _AxisOverlaps([each.rows for each in found], [each.rows for each in truth])
        self.columns = _AxisOverlaps(*([each.spanned().columns for each in side] for side in (found, truth)))
        self.cells = [np.array([each.cells for each in side], np.float64) for side in (found, truth)]
        # Cells are counted in rectangles, so lagged biclusters are also compared as one rectangle for each lag.
        self._rectangles: _Comparison | None = None
        if any(each.lags is not None and len(each.rows) for side in (found, truth) for each in side):
            split = [[each.rectangles() or [each] for each in side] for side in (found, truth)]
            self._firsts = [np.cumsum([0, *map(len, side[:-1])]) for side in split]
            self._rectangles = _Comparison(list(chain(*split[1])), list(chain(*split[0])), shape)
        self.is_truth = np.arange(len(found) + len(truth)) >= len(found)
        self.shape = shape
        # Cells are counted alike either way round, and faster if the axis with fewer classes is taken for the rows.
        few, many = sorted((self.rows.classes, self.columns.classes), key=lambda each: len(each.sizes))
        self._classes = few, many

    def _shared_cells(self) -> Floats:
        if self._rectangles:
            by_found = np.add.reduceat(self._rectangles._shared_cells(), self._firsts[0], axis=0)
            return np.add.reduceat(by_found, self._firsts[1], axis=1)
        shared: Floats = np.multiply(self.rows.shared, self.columns.shared, dtype=np.float64)
        return shared

    @cached_property
    def jaccard(self) -> Floats:
        return _jaccard(self._shared_cells(), *self.cells)

    @cached_property
    def _cover(self) -> Cover:
        return self._rectangles._cover if self._rectangles else cover_of(*self._classes, self.is_truth)

    @property
    def _union(self) -> float:
        """Σ max(nF, nT) over the cells."""
        return float(self.cells[0].sum() + self.cells[1].sum() - self._cover.least)

    @property
    def ce_similarity(self) -> float:
        shared = self._shared_cells()
        return float(shared[_assignment(shared)].sum() / self._union)

    @property
    def csi(self) -> float:
        cover, cells = self._cover, np.concatenate(self.cells)
        extra_layers = cells.sum() - cover.found - cover.truth
        if extra_layers and self._rectangles:
            raise _NoValue("where biclusters overlap, it cannot take lags. Use ce_similarity")
        if extra_layers and self.shape is None:
            raise _NoValue("where biclusters overlap, it needs the matrix's shape. Give --data or --shape")
        if (higher := higher_terms(*self._classes, cover.crossings, len(self.cells[0]))) is not None:
            ordered: float | None = (self._shared_cells() ** 2).sum() + higher
        else:
            reference = self.is_truth if len(self.cells[1]) <= len(self.cells[0]) else ~self.is_truth
            ordered = shared_pairs(*self._classes, reference)
        if ordered is None:
            raise _NoValue("these biclusters overlap so deeply that it is past its limit of work. Use ce_similarity")
        others = self.shape[0] * self.shape[1] - 1 if self.shape else 0
        agreed = round(ordered - cover.least) / 2 + others * (cover.least - cover.both)
        # Σ |x − y| is Σ x + Σ y − 2 Σ min(x, y).
        either = (cells * (cells - 1) / 2).sum() + others * extra_layers - agreed
        if not either:
            raise _NoValue("it counts pairs of cells, and no bicluster has two cells")
        return float(agreed / either)

    @property
    def rnia_similarity(self) -> float:
        return self._cover.least / self._union

    @property
    def consensus(self) -> float:
        return float(self.jaccard[_assignment(self.jaccard)].sum() / max(self.jaccard.shape))

    @property
    def jaccard_relevance(self) -> float:
        return _best(self.jaccard)[0]

    @property
    def jaccard_recovery(self) -> float:
        return _best(self.jaccard)[1]

    @property
    def prelic_relevance(self) -> float:
        return sqrt(self.rows.best[0] * self.columns.best[0])

    @property
    def prelic_recovery(self) -> float:
        return sqrt(self.rows.best[1] * self.columns.best[1])

    @property
    def prelic_row_relevance(self) -> float:
        return self.rows.best[0]

    @property
    def prelic_row_recovery(self) -> float:
        return self.rows.best[1]

    @property
    def liu_wang(self) -> float:
        sizes = map(np.add, self.rows.sizes, self.columns.sizes)
        return _best(_jaccard(self.rows.shared + self.columns.shared, *sizes))[0]

    @property
    def cell_precision(self) -> float:
        return self._cover.both / self._cover.found

    @property
    def cell_recall(self) -> float:
        return self._cover.both / self._cover.truth

    @property
    def cell_f1(self) -> float:
        return 2 * self._cover.both / (self._cover.found + self._cover.truth)
