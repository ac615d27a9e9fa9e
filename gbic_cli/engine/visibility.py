"""Keeping planted cells apart from the values that the background repeats.

A planted cell that equals a constant background, or the fill of a sparse one, cannot be told from it. Such a value is
called a blank here. A bicluster is drawn as on any other background, and is drawn again only if it holds a blank.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from gbic_cli.engine.background import ColumnGroup, column_groups
from gbic_cli.engine.codes import Codebook
from gbic_cli.engine.distributions import IntegerDistribution
from gbic_cli.engine.patterns.draw import needs_row_model
from gbic_cli.engine.patterns.factors import row_model
from gbic_cli.engine.patterns.value_range import ValueRange
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Pattern
from gbic_cli.model.types import Ints

NO_BLANK = -1
# The first redraws only leave the blanks out, which disturbs the asked distribution least. The later ones keep to one
# side of them, which also works for dense sums and products.
WIDE_REDRAWS = 4
MAX_REDRAWS = 24  # Bounds the time where the spec leaves no way round a blank.
MAJORITY = 0.5  # A value that more of the background's cells hold than this is what the background looks like.


class Blanks:
    """The code that the background repeats in each column, if any. `codes` lists the distinct ones."""

    def __init__(self, codebook: Codebook) -> None:
        groups = [group for each in codebook.column_types for group in column_groups(each, codebook.missing)]
        self._starts = np.array([group.columns.start for group in groups])
        self._by_group = np.array([blank_of(group, codebook.missing) for group in groups])
        self.codes = sorted(set(self._by_group.tolist()) - {NO_BLANK})

    def in_columns(self, columns: Ints) -> Ints:
        """Return the blank of each of these columns, or NO_BLANK."""
        return self._by_group.take(self._starts.searchsorted(columns, "right") - 1)


blanks_of = lru_cache(maxsize=32)(Blanks)


def prevailing_draw(group: ColumnGroup) -> int:
    """Return the constant that most of a group's cells hold, or the zero of a sparse real matrix, or else NO_BLANK."""
    if (file := group.column_type.background[0].file) and file.mostly_zeros:
        return group.column_type.code_offset
    constant = group.density > MAJORITY and group.distribution.low == group.distribution.high
    return group.distribution.low if constant else NO_BLANK


def blank_of(group: ColumnGroup, missing: int) -> int:
    """Return a group's constant if most of its cells hold it, and otherwise its fill.

    A constant that is drawn only here and there is no blank: a block of ones shows among scattered ones.
    """
    if (prevailing := prevailing_draw(group)) != NO_BLANK:
        return prevailing
    return group.fill if group.density < 1 and group.fill != missing else NO_BLANK


@lru_cache(maxsize=256)
def without_blanks(value_range: ValueRange, pattern: Pattern, blanks: tuple[int, ...]) -> ValueRange | None:
    """Return the range with the codes `blanks` left out, or None if the spec asks for nothing else."""
    excluded = value_range.steps_of(blanks)
    spans = _spans_between(value_range, excluded)
    if not spans:
        return None
    if pattern.shift or pattern.scale:
        return replace(value_range, excluded=excluded)
    low, high = spans[0][0], spans[-1][1]
    others = value_range.distribution
    for step in excluded:
        others = others.without(step)
    if others.low in excluded:
        if pattern.family != "order_preserving":
            return None
        # An order spreads out from its one value, so it can start from the nearest that is allowed.
        nearest = min((end for span in spans for end in span), key=lambda end: abs(end - others.low))
        others = IntegerDistribution.uniform(nearest, nearest)
    # A base value may be a blank where the row factors move it.
    base = value_range.distribution.between(low, high) if needs_row_model(pattern) else others
    inside = tuple(step for step in excluded if low < step < high)
    return replace(value_range, distribution=base, low=low, high=high, excluded=inside)


@lru_cache(maxsize=256)
def beside_blanks(value_range: ValueRange, pattern: Pattern, blanks: tuple[int, ...], summed: int) -> list[ValueRange]:
    """Return the unbroken parts of the range that hold no blank, the most likely first.

    Where up to `summed` layers are added, the range is also cut at each blank's half, third and so on, so that no sum
    within one part gives a blank.
    """
    cuts = {
        (blank - value_range.offset) // (value_range.stride * layers)
        for blank in (blanks if value_range.positions is None else ())
        for layers in range(2, summed + 1)
    }
    cuts = {cut for cut in cuts if value_range.low <= cut <= value_range.high} | {*value_range.steps_of(blanks)}
    parts = [
        replace(value_range, distribution=base, low=low, high=high)
        for low, high in _spans_between(value_range, tuple(sorted(cuts)))
        if (base := value_range.distribution.between(low, high)).mass and (low < high or not any(pattern.varies))
    ]
    return sorted((part for part in parts if _has_room(pattern, part)), key=lambda part: -part.distribution.mass)


def _spans_between(value_range: ValueRange, cuts: tuple[int, ...]) -> list[tuple[int, int]]:
    ends = pairwise([value_range.low - 1, *cuts, value_range.high + 1])
    return [(before + 1, after - 1) for before, after in ends if after - before > 1]


def _has_room(pattern: Pattern, value_range: ValueRange) -> bool:
    try:
        if pattern.shift or pattern.scale:
            row_model(pattern, value_range)
    except Infeasible:
        return False
    return True
