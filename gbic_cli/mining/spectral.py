"""Spectral biclustering (Kluger, Basri, Chang and Gerstein, 2003): the blocks of scikit-learn's checkerboard."""

import warnings

import numpy as np
from sklearn.cluster import SpectralBiclustering
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from gbic_cli.mining.checkerboard import chosen_blocks, cluster_counts
from gbic_cli.mining.preprocessing import complete_values, seeded
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Progress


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
    """Cluster the rows and the columns, and return the blocks that are large and tight enough."""
    values = complete_values(matrix, "spectral")
    if min(values.shape) < 2 or not np.ptp(values):
        return []
    # scikit-learn clusters the singular vectors of both sides into as many groups as either has.
    clusters = tuple(min(each, *values.shape) for each in cluster_counts(count, row_clusters, column_clusters))
    vectors = min(vectors, min(values.shape) - 1)
    model = SpectralBiclustering(
        clusters,
        method=normalisation,
        n_components=vectors,
        n_best=min(best_vectors, vectors),
        random_state=seeded(seed),
    )
    # On a busy machine, the threads of k-means wait for each other and take 50 times as long as one thread.
    # The warning only says that there are fewer distinct rows than clusters.
    with threadpool_limits(1), warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        model.fit(values if normalisation == "log" else _positive(values))
    blocks = [Bicluster(*model.get_indices(number)) for number in range(len(model.rows_))]
    return chosen_blocks(values, blocks, count, (min_rows, min_columns), max_distance)


def _positive(values: Floats) -> Floats:
    """Shift the cells just above zero if any is not, since scaling divides by the sum of each row and column."""
    shifted: Floats = values if values.min() > 0 else values - values.min() + np.finfo(float).eps * np.ptp(values)
    return shifted
