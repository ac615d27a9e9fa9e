"""xMotifs (Murali and Kasif 2003): rows that each keep one symbol over a set of columns, found by random draws."""

import numpy as np

from gbic_cli.mining import bitsets
from gbic_cli.mining.preprocessing import discrete_columns, seeded
from gbic_cli.mining.selection import numbered
from gbic_cli.mining.transforms import binned
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Mask, Progress

MIN_ROWS, MIN_CELLS = 2, 5  # As in the R package biclust.


def xmotifs(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int,
    seeds: int,
    draws: int,
    draw_size: int,
    alpha: float,
    bins: int,
    seed: int,
) -> list[Bicluster]:
    """Find the largest motif, delete its rows, and repeat that `count` times at most."""
    rng = seeded(seed)
    symbols = as_symbols(matrix, bins)
    height, width = symbols.shape
    # Bytes or short integers compare several times as fast as floats.
    distinct, known = np.unique(symbols[~np.isnan(symbols)]), np.ascontiguousarray(~np.isnan(symbols).T)
    codes = np.ascontiguousarray(np.searchsorted(distinct, symbols).T, np.min_scalar_type(len(distinct)))
    free = np.ones(height, np.bool_)
    found: list[tuple[Ints, Ints]] = []
    while len(found) < count and width > 1:
        best, least_rows, least_cells = None, MIN_ROWS, MIN_CELLS
        for column in rng.randint(width, size=seeds):
            others = rng.random_sample((draws, width - 1)).argpartition(min(draw_size, width - 1) - 1)[:, :draw_size]
            agrees = (codes == codes[column]) & (known[column] & free)
            for rows, columns in _motifs(agrees, others + (others >= column), least_rows, alpha * width):
                if len(rows) >= least_rows and len(rows) * len(columns) >= least_cells:
                    best, least_rows, least_cells = (rows, columns), len(rows), len(rows) * len(columns) + 1
        if best is None:
            break
        found.append(best)
        free[best[0]] = False
        progress(len(found), count)
    return numbered(found)


def as_symbols(matrix: Matrix, bins: int) -> Floats:
    """Return a number for each cell's symbol, or NaN. Measurements are cut into equally wide bins, over all cells."""
    values, discrete = discrete_columns(matrix)
    if not discrete.all():
        values = values.copy()
        values[:, ~discrete] = binned(values[:, ~discrete], bins, "width")
    if matrix.symbolic.any() and not matrix.symbolic.all():
        values = np.where(matrix.symbolic, values + np.nanmax(np.abs(values), initial=0) * 2 + 1, values)
    return values


def _motifs(agrees: Mask, sets: Ints, min_rows: int, min_columns: float) -> list[tuple[Ints, Ints]]:
    """For each set of columns, return the rows that agree with the seed in it, and all columns in which they do.

    `agrees` is columns × rows. Motifs below the least size are left out.
    """
    by_column = bitsets.pack(agrees)
    rows = np.bitwise_and.reduce(by_column[sets.T])
    heights = bitsets.sizes(rows)
    rows, heights = rows[heights >= min_rows], heights[heights >= min_rows]
    if not len(rows):
        return []
    members, position = np.unique(bitsets.members(rows), return_inverse=True)
    columns = np.bitwise_and.reduceat(bitsets.pack(agrees.T[members])[position], heights.cumsum() - heights)
    wide = bitsets.sizes(columns) >= min_columns
    return list(zip(bitsets.split_members(rows[wide]), bitsets.split_members(columns[wide]), strict=True))
