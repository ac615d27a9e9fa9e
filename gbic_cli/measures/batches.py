"""Submatrices of one shape are measured together, as a stack of k × rows × columns. NaN is a missing cell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Floats, Ints, Mask

STACK_CELLS = 1 << 17  # A stack of so many cells fits in the processor's cache.
MAX_COMPARED = 24  # In a row of so few cells, comparing all pairs is faster than sorting.
SWAP_PASSES = 6  # Gaps move a column only a few places from where it belongs.
# Rows count as reversed only if that raises their agreement by this factor, since noise alone raises it a little.
MIN_REVERSAL_GAIN = 1.2


def stacks_of(
    biclusters: Sequence[Bicluster], wanted: Mask, max_count: int = STACK_CELLS
) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Yield biclusters of one shape: their positions, rows (k × n × 1) and `wanted` columns (k × 1 × m).

    The columns of lagged biclusters differ from row to row, and are k × n × m.
    """
    by_shape = defaultdict(list)
    for position, bicluster in enumerate(biclusters):
        columns = bicluster.index[1][:, wanted[bicluster.columns]]
        if columns.size and len(bicluster.rows):
            by_shape[len(bicluster.rows), *columns.shape].append((position, bicluster.rows, columns))
    for (height, _, width), members in by_shape.items():
        step = max(1, min(max_count, STACK_CELLS // (height * width)))
        for start in range(0, len(members), step):
            positions, rows, columns = map(np.array, zip(*members[start : start + step], strict=True))
            yield positions, rows[:, :, None], columns


def gather(table: Any, rows: Ints, columns: Ints) -> Any:
    """Return the stack `table[rows, columns]`, with each column of a submatrix contiguous.

    Biclusters usually have few columns, and NumPy is slow if the innermost axis is short.
    """
    return table[rows.mT, columns.mT].mT


def transpose(stack: Any) -> Any:
    """Transpose each submatrix, into a contiguous copy."""
    return np.ascontiguousarray(stack.swapaxes(-1, -2))


def rescaled(stack: Floats) -> tuple[Floats, Floats]:
    """Return each submatrix in a unit near its greatest value, and that unit. Squares then cannot overflow.

    The unit is a power of four, so dividing by it rounds nothing, not even a square root.
    """
    greatest = np.fmax.reduce(np.abs(stack), axis=(-2, -1), keepdims=True)
    unit = np.ldexp(1.0, (np.frexp(greatest)[1] - 1) // 2 * 2)
    return stack / unit, unit


def ratio(above: Any, below: Any) -> Any:
    """Divide, giving NaN where `below` is 0."""
    return above / np.where(below == 0, np.nan, below)


def total(stack: Any, axis: int | None = None) -> Any:
    """Sum along rows (-1), columns (-2) or both, with dimensions kept. einsum is quick on short axes."""
    if axis is None:
        return np.einsum("...ij->...", stack)[..., None, None]
    return np.einsum("...ij->...i", stack)[..., None] if axis == -1 else np.einsum("...ij->...j", stack)[..., None, :]


def mean(stack: Floats, axis: int | None = None) -> Any:
    """Average the cells that are present, along the same axes as `total`."""
    sums = total(stack, axis)
    if not np.isnan(sums).any():
        return sums / (stack.size // sums.size)
    missing = np.isnan(stack)
    return ratio(total(np.where(missing, 0.0, stack), axis), total(1.0 - missing, axis))


def centred(stack: Floats) -> Any:
    """Subtract each row's mean. A flat row becomes exactly 0, since one of its values is taken off first."""
    first = stack[..., :1]
    if np.isnan(first).any():
        first = np.fmax.reduce(stack, axis=-1, keepdims=True)
    shifted = stack - first
    return shifted - mean(shifted, -1)


def tie_bounds(stack: Floats) -> tuple[Any, Any]:
    """Count, for each cell, the cells of its row that are less, and those that are less or equal."""
    width = stack.shape[-1]
    if width <= MAX_COMPARED:
        cells = transpose(stack)[..., None, :]
        below, through = (
            compare(cells, cells.swapaxes(-2, -3)).sum(-3, np.uint8) for compare in (np.less, np.less_equal)
        )
        return below.mT + 0 * stack, through.mT + 0 * stack
    rows = stack.reshape(-1, width)
    order = (np.argsort(rows, axis=-1) + np.arange(0, rows.size, width)[:, None]).ravel()
    ranked = rows.take(order)
    starts = np.append(True, ranked[1:] != ranked[:-1])
    starts[::width] = True
    edges = np.append(np.flatnonzero(starts), rows.size)
    lengths = np.diff(edges)
    below, through = np.empty(rows.size), np.empty(rows.size)
    below[order] = np.repeat(edges[:-1] % width, lengths)
    through[order] = np.repeat(edges[:-1] % width + lengths, lengths)
    return below.reshape(stack.shape) + 0 * stack, through.reshape(stack.shape) + 0 * stack


def ranks(stack: Floats) -> Any:
    """Rank the cells within each row, giving ties their mean rank.

    It is as fast as scipy.stats.rankdata, which takes half a second to import.
    """
    below, through = tie_bounds(stack)
    return (below + through) / 2


def common_order(stack: Floats, row_ranks: Floats) -> Any:
    """Return the order of columns that most rows follow or reverse, k × 1 × m."""
    trends = np.nan_to_num(centred(row_ranks))
    guide = np.take_along_axis(trends, total(trends**2, -1).argmax(axis=-2, keepdims=True), axis=-2)
    plain = total(trends, -2)
    signs = np.sign(trends @ transpose(guide))
    signs = np.where(trends @ transpose(total(trends * signs, -2)) < 0, -1.0, 1.0)
    signs *= np.where(total(signs) < 0, -1, 1)
    turned = total(trends * signs, -2)
    signs = np.where(total(turned**2) > MIN_REVERSAL_GAIN * total(plain**2), signs, 1.0)
    order = np.argsort(total(trends * signs, -2), axis=-1, kind="stable")
    if np.isnan(stack).any():  # gaps shift ranks, so neighbours are then put right by vote
        for step in range(SWAP_PASSES):
            pairs = slice(step % 2, (order.shape[-1] - step % 2) // 2 * 2 + step % 2)
            left, right = order[..., pairs][..., ::2], order[..., pairs][..., 1::2]
            rise = np.take_along_axis(stack, right, -1) - np.take_along_axis(stack, left, -1)
            swap = total(np.nan_to_num(np.sign(rise)) * signs, -2) < 0
            left[swap], right[swap] = right[swap], left[swap]
    return order
