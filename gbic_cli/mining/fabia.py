"""FABIA (Hochreiter et al., 2010): factor analysis with sparse factors and loadings, fitted by variational EM.

The matrix is about `loadings.T @ factors`. Each bicluster is one line of both: a loading for each row of the matrix,
and a factor value for each column.
"""

import numpy as np

from gbic_cli.formats.biclusters.mask_formats import fabia_members
from gbic_cli.mining.preprocessing import complete_values, seeded
from gbic_cli.mining.transforms import quantiles
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Progress, keep_freed_memory

# These three are the R package's.
EPSILON = 1e-3  # The least spread, noise variance and precision.
TINY = 1e-10  # It keeps a division by a loading or a factor of zero finite.
START_NOISE = 0.2


def fabia(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int,
    alpha: float,
    iterations: int,
    loading_prior: float,
    factor_prior: float,
    min_precision: float,
    column_threshold: float,
    row_threshold: float | None,
    seed: int,
) -> list[Bicluster]:
    """Fit `count` factors, and return the bicluster of each that has members, the most informative first."""
    values = complete_values(matrix, "fabia")
    if not (count := min(count, *values.shape)):
        return []
    lower, median, upper = quantiles(values, [0.25, 0.5, 0.75], "rows")
    values = (values - median) / np.sqrt(upper - lower + EPSILON)
    height, width = values.shape
    keep_freed_memory()
    loadings = seeded(seed).standard_normal((count, height))
    noise, precisions = np.full(height, START_NOISE), np.ones((width, count))
    mean_squares = np.vecdot(values, values) / width
    for done in range(iterations):
        progress(done, iterations)
        factors, covariances = _posterior(values, loadings, noise, precisions)
        second_moments = covariances.diagonal(0, 1, 2) + factors.T**2
        precisions = np.maximum((EPSILON + second_moments) ** -factor_prior, max(min_precision, EPSILON))
        products = factors @ values.T
        loadings = np.linalg.inv(EPSILON * np.eye(count) + covariances.sum(0) + factors @ factors.T) @ products
        shrinkage = alpha * noise * ((TINY + abs(loadings)) ** -loading_prior if loading_prior else 1)
        loadings -= np.minimum(np.maximum(loadings, -shrinkage), shrinkage)
        noise = np.maximum(mean_squares - np.einsum("ki,ki->i", loadings, products) / width, EPSILON)
    factors, _ = _posterior(values, loadings, noise, precisions)
    scales = np.sqrt((factors**2).mean(1, keepdims=True) + TINY)
    factors, loadings = factors / scales, loadings * scales
    information = np.log1p(np.vecdot(loadings / noise, loadings) / precisions).sum(0)
    order = np.argsort(-information, kind="stable")
    return _extracted(loadings[order], factors[order], row_threshold, column_threshold)


def _posterior(values: Floats, loadings: Floats, noise: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    """Return the factors' means, and their matrix of covariances in each column."""
    weighted = loadings / noise
    covariances = np.linalg.inv(weighted @ loadings.T + precisions[:, None] * np.eye(len(loadings)))
    return np.einsum("jkl,lj->kj", covariances, weighted @ values), np.asarray(covariances, float)


def _extracted(
    loadings: Floats, factors: Floats, row_threshold: float | None, column_threshold: float
) -> list[Bicluster]:
    """Take each factor's rows of large loading, and its columns on the side of zero that has more weight."""
    found: list[Bicluster] = []
    members = fabia_members(loadings, factors, row_threshold, column_threshold)
    for loading, factor, rows, columns in zip(loadings, factors, *members, strict=True):
        if rows.any() and columns.any():
            sign, name = np.sign(factor[columns][0]), f"BC{len(found) + 1}"
            found.append(
                Bicluster(np.flatnonzero(rows), np.flatnonzero(columns), name, {}, sign * loading, sign * factor)
            )
    return found
