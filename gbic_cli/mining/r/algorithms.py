"""Each R algorithm: the matrix prepared as for its built-in namesake, and our parameters under the package's names."""

import sys
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from gbic_cli.mining.bimax import LIMIT_HINT, as_ones
from gbic_cli.mining.checkerboard import chosen_blocks, cluster_counts
from gbic_cli.mining.cheng_church import DEFAULT_DELTA_SHARE
from gbic_cli.mining.filtering import without_overlap
from gbic_cli.mining.limits import SizeLimit
from gbic_cli.mining.preprocessing import complete_values, numeric_values, randomly_filled, seeded
from gbic_cli.mining.r.session import call
from gbic_cli.mining.xmotifs import as_symbols
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Progress

PLAID_MODELS = {"both": "~ m + a + b", "rows": "~ m + a", "columns": "~ m + b", "none": "~ m"}
FIRST_BIMAX_ROOM = 1000  # Enough for most searches, and quick to set aside.
NORMALISATIONS = {"log": "log", "scale": "irrc"}


def bimax(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int,
    min_rows: int,
    min_columns: int,
    overlap: float,
    density: float | None,
    threshold: float | None,
    ones: Sequence[str] | None,
    missing: bool | None,
    limit: int,
) -> list[Bicluster]:
    flags, room = as_ones(matrix, density, threshold, ones, missing), min(FIRST_BIMAX_ROOM, limit + 1)
    # biclust cuts its list at `number` without a word, and sets memory aside for that many. So the room grows by steps.
    sizes = {"minr": min_rows, "minc": min_columns}
    while len(found := call("biclust", "BCBimax", flags, {**sizes, "number": room})) == room:
        SizeLimit(limit).add(room, 0, LIMIT_HINT)
        room = min(10 * room, limit + 1)
    # It ignores the least sizes if every cell is 1.
    large = [each for each in found if len(each.rows) >= min_rows and len(each.columns) >= min_columns]
    large.sort(key=lambda each: -each.cells)
    return found.with_only(islice(without_overlap(large, Fraction(repr(overlap))), count))


def cheng_church(
    matrix: Matrix, progress: Progress, *, count: int, delta: float | None, alpha: float, seed: int
) -> list[Bicluster]:
    values = numeric_values(matrix, "r/cheng-church")
    if not count or np.isnan(values).all():
        return []
    delta = DEFAULT_DELTA_SHARE * float(np.nanvar(values)) if delta is None else delta
    filled = randomly_filled(values, seeded(seed))
    return call("biclust", "BCCC", filled, {"number": count, "delta": delta, "alpha": alpha})


def isa(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int | None,
    row_threshold: Sequence[float],
    column_threshold: Sequence[float],
    starts: int,
    seed: int,
) -> list[Bicluster]:
    arguments = {"thr.row": row_threshold, "thr.col": column_threshold, "no.seeds": starts, "direction": "up"}
    found = call("isa2", "isa", numeric_values(matrix, "r/isa"), arguments, seed)
    return found.with_only(sorted(found, key=lambda each: -each.details["robustness"])[:count])


def plaid(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int | None,
    max_layers: int,
    row_release: float,
    column_release: float,
    effects: str,
    background: bool,
    shuffles: int,
    back_fits: int,
    iterations: int,
    seed: int,
) -> list[Bicluster]:
    arguments = {
        "max.layers": max(max_layers, count or 0),
        "row.release": row_release,
        "col.release": column_release,
        "model": PLAID_MODELS[effects],
        "background": background,
        "shuffle": shuffles,
        "back.fit": back_fits,
        "iter.layer": iterations,
    }
    found = call("biclust", "plaid", complete_values(matrix, "r/plaid"), arguments, seed)
    return found.with_only(sorted(found, key=lambda each: -each.details["sum_of_squares"])[:count])


def s4vd(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int,
    row_error_rate: float,
    column_error_rate: float,
    subsamples: int,
    iterations: int,
    mixed_signs: bool,
    seed: int,
) -> list[Bicluster]:
    arguments = {
        "nbiclust": count,
        "pceru": row_error_rate,
        "pcerv": column_error_rate,
        "steps": subsamples,
        "iter": iterations,
        "rows.nc": mixed_signs,
        "cols.nc": mixed_signs,
    }
    return call("s4vd", "BCs4vd", complete_values(matrix, "r/s4vd"), arguments, seed) if count else []


def spectral(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int | None,
    row_clusters: int | None,
    column_clusters: int | None,
    normalisation: str,
    vectors: int,
    best_vectors: int,
    min_rows: int,
    min_columns: int,
    max_distance: float | None,
    seed: int,
) -> list[Bicluster]:
    values = complete_values(matrix, "r/spectral")
    arguments = {
        "n_clusters": cluster_counts(count, row_clusters, column_clusters),
        "normalization": NORMALISATIONS[normalisation],
        "numberOfEigenvalues": vectors,
        "n_best": best_vectors,
        "minr": min_rows - 1,  # biclust wants more than these.
        "minc": min_columns - 1,
        "withinVar": sys.float_info.max if max_distance is None else max_distance,
    }
    found = call("biclust", "spectral", values, arguments, seed)
    return found.with_only(chosen_blocks(values, found, count, (min_rows, min_columns), None))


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
    symbols = as_symbols(matrix, bins)
    # Each missing cell becomes a symbol of its own, which agrees with no other.
    codes = np.unique(symbols, return_inverse=True, equal_nan=False)[1].reshape(symbols.shape)
    arguments = {"number": count, "ns": seeds, "nd": draws, "sd": min(draw_size, matrix.shape[1] - 1), "alpha": alpha}
    return call("biclust", "BCXmotifs", codes, arguments, seed) if count else []
