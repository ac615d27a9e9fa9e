"""Order-preserving patterns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gbic_cli.engine.distributions import IntegerDistribution
from gbic_cli.engine.patterns.layers import Layer, Member, pooled
from gbic_cli.engine.patterns.value_range import ValueRange
from gbic_cli.engine.placement.shapes import indices_by_owners
from gbic_cli.engine.rng import Rng
from gbic_cli.model.decimals import exact, share_of
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Pattern
from gbic_cli.model.types import Ints, distinct


def draw_orders(pattern: Pattern, value_range: ValueRange, members: Sequence[Member], rng: Rng) -> list[Layer]:
    """Draw an order-preserving pattern. One along the rows is drawn as one along the columns, and transposed."""
    if pattern.rows == "order_preserving":
        turned = _draw_trends(pattern, value_range, [(columns, rows) for rows, columns in members], rng)
        return [Layer(layer.steps.T) for layer in turned]
    return _draw_trends(pattern, value_range, members, rng)


def _draw_trends(pattern: Pattern, value_range: ValueRange, members: Sequence[Member], rng: Rng) -> list[Layer]:
    """Draw layers in which every row rises along one order of the columns."""
    width, columns = pooled([columns for _, columns in members])
    if pattern.time_profile in ("increasing", "decreasing"):
        ranks = np.arange(width, dtype=np.int64)[:: 1 if pattern.time_profile == "increasing" else -1]
    else:
        ranks = rng.permutation(width)
    if len(members) == 1:
        height = len(members[0][0])
        rising, against = _trend(value_range, height, width, _reversed_count(pattern, height), rng)
        return [Layer(rising.take(ranks, axis=1), reversed_rows=members[0][0][against] if pattern.reversed else None)]

    steps = [np.empty((len(rows), len(taken)), np.int64) for rows, taken in members]
    flipped = [np.zeros(len(rows), np.bool_) for rows, _ in members]
    for owners, rows, falling in row_classes(pattern, [rows.tolist() for rows, _ in members]):
        present = distinct(np.concatenate([ranks[columns[owner]] for owner in owners]))
        rising, against = _trend(value_range, len(rows), len(present), falling, rng)
        for owner in owners:
            places = members[owner][0].searchsorted(rows)
            steps[owner][places] = rising[:, present.searchsorted(ranks[columns[owner]])]
            flipped[owner][places[against]] = True
    return [
        Layer(taken, reversed_rows=rows[flips] if pattern.reversed else None)
        for taken, flips, (rows, _) in zip(steps, flipped, members, strict=True)
    ]


def _reversed_count(pattern: Pattern, rows: int) -> int:
    return share_of(exact(pattern.reversed), rows) if pattern.reversed else 0


def row_classes(pattern: Pattern, members: Sequence[Sequence[int]]) -> Iterator[tuple[tuple[int, ...], list[int], int]]:
    """Yield the rows that have the same owners, and how many of them fall, so each member gets its own number."""
    classes = indices_by_owners(enumerate(members))
    left = [len(rows) for rows in members]
    expected = [_reversed_count(pattern, height) for height in left]
    for owners, rows in sorted(classes.items(), key=lambda item: (item[0][0], -len(item[0]), item[0])):
        needed = max(expected[owner] - (left[owner] - len(rows)) for owner in owners)
        falling = min(
            max(_reversed_count(pattern, len(rows)), needed), len(rows), *(expected[owner] for owner in owners)
        )
        for owner in owners:
            left[owner] -= len(rows)
            expected[owner] -= falling
        yield owners, rows, falling
    if any(expected):
        raise Infeasible(
            "overlap.rows",
            "coherent biclusters that share so many rows cannot each get their rate of reversed rows. Share fewer",
        )


def _trend(value_range: ValueRange, height: int, width: int, falling: int, rng: Rng) -> tuple[Ints, Ints]:
    """Draw rising rows, reverse `falling` of them, and return the rows with the indices of those."""
    steps = (_rising_around_gaps if value_range.excluded else _rising)(value_range, height, width, rng)
    if not falling:
        return steps, np.empty(0, np.int64)
    against = np.sort(rng.sample(height, falling))
    steps[against] = steps[against, ::-1]
    return steps, against


def _rising_around_gaps(value_range: ValueRange, height: int, width: int, rng: Rng) -> Ints:
    """Draw rising rows on the range with its excluded steps closed up, and then open those gaps again."""
    gaps, bins = np.array(value_range.excluded), value_range.distribution
    closed = IntegerDistribution(bins.starts - gaps.searchsorted(bins.starts), bins.widths, bins.masses)
    steps = _rising(replace(value_range, distribution=closed, high=value_range.high - len(gaps)), height, width, rng)
    return np.asarray(steps + (gaps - np.arange(len(gaps))).searchsorted(steps, "right"))


def _rising(value_range: ValueRange, height: int, width: int, rng: Rng) -> Ints:
    """Draw rows that rise: strictly if the range has enough values, and otherwise with ties but never flat."""
    distribution, low, high = value_range.distribution, value_range.low, value_range.high
    strict = high - low + 1 >= width
    ramp = np.arange(width, dtype=np.int64)
    if strict and distribution.even and distribution.high - distribution.low + 1 >= width:
        steps = distribution.draw_between(rng, height * width, distribution.low, distribution.high - width + 1).reshape(
            height, width
        )
        steps.sort(axis=1)
        return steps + ramp
    steps = distribution.draw(rng, height * width).reshape(height, width)
    steps.sort(axis=1)
    if strict:
        # Ties are pushed apart from the middle outwards, so that the values keep their centre.
        level, middle = steps - ramp, width // 2
        level[:, middle:] = np.maximum.accumulate(level[:, middle:], axis=1)
        level[:, middle::-1] = np.minimum.accumulate(level[:, middle::-1], axis=1)
        return np.asarray(level.clip(low, high - width + 1) + ramp)
    if low < high:
        flat = steps[:, 0] == steps[:, -1]
        at_top = steps[:, -1] == high
        steps[flat & at_top, 0] -= 1
        steps[flat & ~at_top, -1] += 1
    return steps
