"""Which biclusters a heatmap marks, and the order of the matrix that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Ints
from gbic_cli.plots.layouts import ordering
from gbic_cli.plots.layouts.membership import runs, shared
from gbic_cli.plots.registry import PLOT_KINDS
from gbic_cli.plots.source import MatrixView

# Without `top`, outlines are dropped until their clutter score is readable, in all and on average for each bicluster.
MAX_OUTLINED, MIN_OUTLINED = PLOT_KINDS["heatmap"].default_top, 3
MAX_CLUTTER, MAX_CLUTTER_EACH = 300, 16
SHRINK_RANGE = 0.3, 0.85  # Each try keeps this share of the outlines, so that it neither overshoots nor crawls.


@dataclass(frozen=True)
class Marks:
    """The orders of the rows and columns, and the biclusters to mark, which are the first sets of both orders."""

    rows: ordering.Order
    columns: ordering.Order
    planted: Sequence[Bicluster]
    found: Sequence[Bicluster]


def clutter_score(biclusters: Sequence[Bicluster], pieces: Ints) -> float:
    """Count the pieces of outline, with more weight for those of biclusters that overlap others."""
    common = shared([b.rows for b in biclusters]) * shared([b.columns for b in biclusters])
    return float(pieces @ (common.sum(axis=1) / np.maximum(common.diagonal(), 1)) ** 2)


def reordered_marks(
    view: MatrixView, planted: Sequence[Bicluster], found: Sequence[Bicluster], top: int | None
) -> Marks:
    """Reorder the matrix for the first `top` planted biclusters or, without `top`, for as many as stay readable.

    A planted bicluster is never marked without its match, or it would look missed. Found ones that match none follow.
    """
    partners, extras = _partners(planted, found)
    count = min(len(planted), top or MAX_OUTLINED)
    found_count = min(len(found), top or MAX_OUTLINED)
    while True:
        first, second = planted[:count], _found_to_mark(partners[:count], extras, found_count)
        rows, columns = ordering.reorder(
            first, second, _others(planted, found, first, second), view.shape[0], view.symbolic
        )
        pieces = np.array(
            [len(runs(rows.places[n])) * len(runs(columns.places[n])) for n in range(count + len(second))]
        )
        shrink = [1.0, 1.0] if top else [_shrinkage(first, pieces[:count]), _shrinkage(second, pieces[count:])]
        if min(shrink) == 1:
            return Marks(rows, columns, first, second)
        found_count = max(MIN_OUTLINED, int(len(second) * shrink[1])) if shrink[1] < 1 else found_count
        # Matches go only together with their planted biclusters, and only when no extra one is left to drop.
        only_matches = len(second) == sum(each is not None for each in partners[:count])
        count = min(count, max(MIN_OUTLINED, int(count * (min(shrink) if only_matches else shrink[0]))))


def _shrinkage(biclusters: Sequence[Bicluster], pieces: Ints) -> float:
    """Return the share of these outlines to keep in the next try, which is 1 if they are readable."""
    clutter, room = clutter_score(biclusters, pieces), min(MAX_CLUTTER, MAX_CLUTTER_EACH * len(biclusters))
    if len(biclusters) <= MIN_OUTLINED or clutter <= room:
        return 1.0
    return float(np.clip(np.cbrt(room / clutter), *SHRINK_RANGE))  # Clutter grows about with the cube of their number.


def _partners(
    planted: Sequence[Bicluster], found: Sequence[Bicluster]
) -> tuple[list[Bicluster | None], list[Bicluster]]:
    """Return each planted bicluster's match, as `gbic score --matches` pairs them, and the found ones left over."""
    if not found:  # Loading the optimiser would take a fifth of a small plot's time.
        return [None] * len(planted), []
    from gbic_cli.measures.external import matches

    indices = [pair["found_index"] for pair in matches(planted, found)]
    partners = [None if index is None else found[index] for index in indices[: len(planted)]]
    return partners, [found[index] for index in indices[len(planted) :]]


def _found_to_mark(partners: Sequence[Bicluster | None], extras: Sequence[Bicluster], count: int) -> list[Bicluster]:
    """Return all the partners, and enough extra biclusters to make up `count`."""
    matched = [each for each in partners if each is not None]
    return [*matched, *extras[: max(0, count - len(matched))]]


def _others(
    planted: Sequence[Bicluster], found: Sequence[Bicluster], first: Sequence[Bicluster], second: Sequence[Bicluster]
) -> list[Bicluster]:
    marked = set(second)
    return [*planted[len(first) :], *(each for each in found if each not in marked)]


def marks_as_written(view: MatrixView, planted: Sequence[Bicluster], found: Sequence[Bicluster], top: int) -> Marks:
    """Keep the matrix's own order, and mark the first `top` planted biclusters and their matches."""
    partners, extras = _partners(planted, found)
    first, second = planted[:top], _found_to_mark(partners[:top], extras, top)
    ranked = [*first, *second, *_others(planted, found, first, second)]
    rows = ordering.as_written([b.rows for b in ranked], view.shape[0])
    columns = ordering.as_written([b.columns for b in ranked], view.shape[1])
    return Marks(rows, columns, first, second)
