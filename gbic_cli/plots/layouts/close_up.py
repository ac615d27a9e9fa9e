"""The order of the rows and columns within one bicluster."""

import numpy as np

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Floats, Ints, Mask

MAX_ROWS_COMPARED = 200  # Enough to tell the order of the columns, and as many as a chart of profiles draws.


def even_sample(count: int, max_count: int) -> Ints:
    """Choose at most `max_count` evenly spaced numbers below `count`."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(np.int64)


def close_up_order(bicluster: Bicluster, values: Floats, symbolic: Mask, reorder: bool = True) -> tuple[Ints, Ints]:
    """Order a bicluster's rows by their means, and its columns so that the rows rise. `values` are its cells.

    Numeric columns come first. Adjacent columns are taken for time points, and keep their order.
    """
    parts = [np.flatnonzero(~symbolic), np.flatnonzero(symbolic)]
    rows = np.arange(len(values))
    if reorder:
        rows = np.argsort(-_means(values[:, max(parts, key=len)]), kind="stable")
        if not all(len(part) < 2 or np.ptp(bicluster.columns[part]) < len(part) for part in parts):
            parts = [part[_rising_order(values[:, part])] for part in parts]
    return rows, np.concatenate(parts)


def _means(values: Floats) -> Floats:
    present = np.isfinite(values)
    return np.asarray(np.where(present, values, 0).sum(axis=1) / np.maximum(present.sum(axis=1), 1))


def _rising_order(values: Floats) -> Ints:
    """Return the order of columns along which the rows rise. A row that runs against the rest counts backwards."""
    values = values[even_sample(len(values), MAX_ROWS_COMPARED)]
    if not values.size:
        return np.arange(values.shape[1])
    centred = np.nan_to_num(values - _means(values)[:, None], posinf=0, neginf=0)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), 1e-300)
    directions = np.sign(np.linalg.svd(centred, full_matrices=False)[0][:, 0])
    directions *= -1 if directions.sum() < 0 else 1
    trend = _means(np.where(np.isfinite(values), centred * directions[:, None], np.nan).T)
    return np.argsort(trend.round(9), kind="stable")
