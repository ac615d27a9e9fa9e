"""Choosing among an algorithm's biclusters: by their weights, size, significance and overlap."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import compress, islice
from math import inf, log10
from typing import Any

import numpy as np

from gbic_cli.mining.parameters import BadValue, Parameter, choice, integer, number, parse_given, with_defaults
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Ints

# Biclusters that are compared at once with those kept so far. More would waste work on pairs of which both are dropped.
BATCH = 256


def _share(value: object) -> Fraction:
    text = str(value).strip()
    scale = 100 if text.endswith("%") else 1
    try:
        return Fraction(repr(number(0, scale)(text.removesuffix("%")))) / scale
    except BadValue:
        raise BadValue("a share from 0 to 1, such as 0.25 or 25%") from None


_SIGN = choice("both", "positive", "negative")
CRITERIA = {
    "overlap": Parameter(_share, None, "Drop what shares more than this of its cells with a larger one that is kept."),
    "top": Parameter(integer(1), None, "Keep this many of the largest."),
    "min_rows": Parameter(integer(0), 1, "The fewest rows."),
    "min_columns": Parameter(integer(0), 1, "The fewest columns."),
    "max_p": Parameter(number(0, 1), None, "The greatest corrected p-value."),
    "row_threshold": Parameter(number(0), None, "The absolute weight above which a row is a member."),
    "column_threshold": Parameter(number(0), None, "The absolute weight above which a column is a member."),
    "row_sign": Parameter(_SIGN, "both", "The sign that a row's weight must have."),
    "column_sign": Parameter(_SIGN, "both", "The sign that a column's weight must have."),
}


def parse_criteria(given: Mapping[str, object]) -> dict[str, Any]:
    """Check the criteria that are given, and add the defaults of the others."""
    return with_defaults(CRITERIA, parse_given(CRITERIA, given))


def filter_biclusters(
    biclusters: Sequence[Bicluster], criteria: Mapping[str, Any], matrix: Callable[[], Matrix]
) -> list[Bicluster]:
    """Keep the biclusters that meet the parsed criteria. `matrix` is called only if p-values are needed.

    With `overlap` or `top` they come largest first, and otherwise in the order in which they were given.
    """
    kept = list(biclusters)
    for axis in ("row", "column"):
        threshold, sign = criteria[f"{axis}_threshold"], criteria[f"{axis}_sign"]
        if threshold is not None or sign != "both":
            kept = [thresholded(each, axis, threshold, sign) for each in kept]
    min_rows, min_columns = criteria["min_rows"], criteria["min_columns"]
    kept = [each for each in kept if len(each.rows) >= min_rows and len(each.columns) >= min_columns]
    if kept and (max_p := criteria["max_p"]) is not None:
        from gbic_cli.measures.significance import significance

        kept = list(compress(kept, significance(matrix(), kept).log10_p_corrected <= (log10(max_p) if max_p else -inf)))
    if criteria["overlap"] is None and criteria["top"] is None:
        return kept
    kept.sort(key=lambda each: -each.cells)
    chosen = kept if criteria["overlap"] is None else without_overlap(kept, criteria["overlap"])
    return list(islice(chosen, min(criteria["top"] or len(kept), len(kept))))


def thresholded(bicluster: Bicluster, axis: str, threshold: float | None, sign: str = "both") -> Bicluster:
    """Choose the members of the axis "row" or "column" anew: those of this sign whose absolute weight is above it.

    Without a threshold, the present members of that sign stay.
    """
    weights, members = getattr(bicluster, f"{axis}_weights"), getattr(bicluster, f"{axis}s")
    if weights is None:
        raise InputError(
            f"bicluster {quoted(bicluster.name)} has no {axis} weights, as those of ISA and FABIA have. "
            f"Leave out the {axis} threshold and sign"
        )
    strength = {"both": np.abs(weights), "positive": weights, "negative": -weights}[sign]
    members = members[strength[members] > 0] if threshold is None else np.flatnonzero(strength > threshold)
    return replace(bicluster, rows=members) if axis == "row" else replace(bicluster, columns=members)


def overlaps_too_much(shared: Any, cells: Any, share: float | Fraction) -> Any:
    """Say whether `shared` is over this share of `cells`. It divides, since 0.58 × 50 falls just short of 29."""
    return shared / np.maximum(cells, 1) > float(share)


def without_overlap(biclusters: Sequence[Bicluster], share: float | Fraction) -> Iterator[Bicluster]:
    """Yield each bicluster in turn, unless more than this share of its cells lie in one that was yielded before."""
    from gbic_cli.measures.membership import membership

    by_axis = [each.rows for each in biclusters], [each.columns for each in biclusters]
    if any(each.lags is not None for each in biclusters):  # They are no rectangles, so their cells form one axis.
        flat = [
            (rows.astype(np.int64) << 32 | columns).ravel() for rows, columns in (each.index for each in biclusters)
        ]
        used = np.unique(np.concatenate(flat))
        by_axis = [used.searchsorted(each) for each in flat], [np.zeros(1, np.int64)] * len(flat)
    held = [membership(lists, max((each[-1] for each in lists if len(each)), default=0) + 1) for lists in by_axis]
    first, second = sorted(held, key=lambda table: (table.sum(axis=0) ** 2.0).sum())  # Fewer pairs meet on the first.
    cells = np.array([each.cells for each in biclusters])
    least = np.ceil(np.diff(first.indptr) * float(share)).astype(int)

    def covered(by: Ints, these: Ints) -> tuple[Ints, Ints]:
        """Return the pairs in which one of `by` holds too much of one of `these`, in the order of `by`."""
        shared = first[by] @ first[these].T
        # A share of the cells needs at least that share of each axis, which rules out most pairs.
        enough = np.flatnonzero(shared.data >= least[these].take(shared.indices))
        some = np.flatnonzero(np.diff(enough.searchsorted(shared.indptr)))
        shared = shared[some].multiply(second[by[some]] @ second[these].T).tocoo()
        too_much = overlaps_too_much(shared.data, cells[these][shared.col], share)
        return by[some[shared.row[too_much]]], these[shared.col[too_much]]

    kept = np.ones(len(biclusters), dtype=bool)
    for start in range(0, len(biclusters), BATCH):
        batch = np.arange(start, min(start + BATCH, len(biclusters)))
        kept[covered(np.flatnonzero(kept[:start]), batch)[1]] = False
        left = batch[kept[batch]]
        for one, other in np.transpose(covered(left, left)).tolist():
            if one < other and kept[one]:
                kept[other] = False
        yield from compress(biclusters[start : start + BATCH], kept[batch])
