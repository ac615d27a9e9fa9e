"""Widening a numeric range that the spec leaves open, until it holds what is planted."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

from gbic_cli.engine.background import column_groups
from gbic_cli.engine.codes import codebook_of
from gbic_cli.engine.quantiles import Effect
from gbic_cli.model.decimals import exact
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Background, Biclusters, Data, Distribution, Numeric, Overlap
from gbic_cli.model.text import plain_number

Span = tuple[Fraction, Fraction]


def range_for_values(values: Distribution, effect: str, numeric: Numeric) -> tuple[float, float] | None:
    """Return a `biclusters.range` that holds all of these values, or None if they take their ends from the range."""
    try:
        drawn = Effect(values, "biclusters.values")
    except Infeasible:
        return None
    others = {"add": (0,), "multiply": (1,), "replace": numeric.range}[effect]
    return outward(_hull(*map(exact, (drawn.least, drawn.greatest, *others))), numeric.decimals)


def widened(data: Data, entries: tuple[Biclusters, ...], overlap: Overlap | None) -> Data:
    """Return the data with a range that also holds the biclusters, where they overlap and under their effects.

    Without a file, only effects widen the range. The count plays no part, so that `count: 0` has the same background.
    """
    assert data.numeric
    entries = tuple(entry for entry in entries if data.file or entry.effect != "replace")
    whole = given = _hull(*map(exact, data.numeric.range))
    if not entries or not (cells := given if data.file else _background_span(data)):
        return data
    for effect in sorted({entry.effect for entry in entries}):
        alike = (entry.range for entry in entries if entry.effect == effect and entry.range)
        layer = stacked = _hull(*(exact(end) for ends in alike for end in ends))
        for _ in range(overlap.max_layers - 1 if overlap and overlap.plaid in _COMBINED else 0):
            assert overlap
            stacked = _hull(*stacked, *map(_COMBINED[overlap.plaid], product(stacked, layer)))
        reached = stacked if effect == "replace" else map(_COMBINED[effect], product(cells, stacked))
        whole = _hull(*whole, *reached)
    if data.observe:
        whole = max(whole[0], min(given[0], Fraction(0))), whole[1]
    if whole == given:
        return data
    groups = tuple(_kept_within(group, data.numeric.range) for group in data.numeric.background)
    return replace(data, numeric=Numeric(outward(whole, data.numeric.decimals), data.numeric.decimals, groups))


def _background_span(data: Data) -> Span | None:
    """Return the least and the greatest number of the background, or None if its range must stay as it is."""
    try:
        codebook = codebook_of(data)
        numeric = codebook.column_types[0]
        groups = column_groups(numeric, codebook.missing)
    except Infeasible:
        return None  # The background's own check reports this.
    codes = [code for group in groups for code in (group.distribution.low, group.distribution.high, group.fill)]
    numbers = [Fraction(code + numeric.low, 10**numeric.decimals) for code in codes if code < numeric.size]
    # A discrete distribution has one probability for each integer of the range.
    discrete = any(group.draws.distribution == "discrete" for group in numeric.background)
    return _hull(*numbers) if numbers and not discrete else None


def _kept_within(group: Background, ends: tuple[float, float]) -> Background:
    """Return the background with the ends that a uniform one took from the range written out."""
    draws = group.draws
    if draws.distribution != "uniform":
        return group
    low, high = (end if own is None else own for own, end in zip((draws.min, draws.max), ends, strict=True))
    return replace(group, draws=replace(draws, min=low, max=high))


_COMBINED: dict[str, Callable[[Any], Any]] = {
    "add": sum,
    "additive": sum,
    "multiply": math.prod,
    "multiplicative": math.prod,
}


def _hull(*numbers: Fraction) -> Span:
    return min(numbers), max(numbers)


def outward(span: Span, decimals: int) -> tuple[float, float]:
    """Round a span outward to so many decimals."""
    unit = 10**decimals
    low, high = Fraction(math.floor(span[0] * unit), unit), Fraction(math.ceil(span[1] * unit), unit)
    return plain_number(low), plain_number(high)
