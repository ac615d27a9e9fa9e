"""Standard normal cells that correlate: across all columns through factors, and along them by autocorrelation.

They are in single precision, which is twice as quick as double, and finer than the tables that they index.
"""

import math
from collections.abc import Callable

import numpy as np

from gbic_cli.engine.quantiles import normal_quantiles
from gbic_cli.engine.rng import Rng, Stage, Words
from gbic_cli.model.settings import Background
from gbic_cli.model.types import Floats, Ints, Singles

MakeRng = Callable[..., Rng]  # Gives one replicate's stream for a stage and its parts.

MAX_RANK = 100  # The schema's limit. It spaces the rows' random words, so changing it changes the bytes.
BALANCING_ROUNDS = 30  # These bring each factor's strength within a part in a thousand, on 20 columns or more.
NEGLIGIBLE_WEIGHT = 1e-6  # A column that far back adds less than single precision can hold.


class Correlation:
    """The correlation of one group of columns in one replicate."""

    def __init__(self, background: Background, columns: range, make_rng: MakeRng) -> None:
        self._make_rng, self._autocorrelation = make_rng, background.autocorrelation
        strengths = background.factors.strength if background.factors else ()
        self._noise_weight = math.sqrt(max(0.0, 1 - math.fsum(strengths)))
        rng = make_rng(Stage.FACTOR_LOADINGS, columns.start)
        self._loadings = _loadings(strengths, len(columns), rng) if strengths else np.empty((0, 0), np.float32)

    def normals(self, rows: Ints, row_of: Ints, columns: Ints, words: Words) -> Singles:
        """Draw the cells at `rows[row_of]` and `columns`, which broadcast to the shape of their random words."""
        cells = normal_quantiles()(words).astype(np.float32)
        if self._autocorrelation:
            _autocorrelate(cells, self._autocorrelation)
        if len(self._loadings):
            cells *= np.float32(self._noise_weight)
            places = np.add.outer(np.arange(len(self._loadings)), rows * MAX_RANK)
            scores = normal_quantiles()(self._make_rng(Stage.FACTOR_SCORES).words_at(places)).astype(np.float32)
            # One factor at a time, since the order of a matrix product's sums differs between machines.
            term = np.empty_like(cells)
            for score, loading in zip(scores, self._loadings, strict=True):
                cells += np.multiply(score[row_of], loading[columns], out=term)
        return cells


def _autocorrelate(cells: Singles, coefficient: float) -> None:
    """Make each row of independent normals a stationary AR(1) series, in place.

    Each pass doubles the number of earlier columns that a cell has taken in, so no loop runs over the columns.
    """
    cells[:, 1:] *= np.float32(math.sqrt(1 - coefficient * coefficient))
    lag, weight = 1, coefficient
    while lag < cells.shape[1] and abs(weight) > NEGLIGIBLE_WEIGHT:
        cells[:, lag:] += np.float32(weight) * cells[:, :-lag]
        lag, weight = 2 * lag, weight * weight


def _loadings(strengths: tuple[float, ...], columns: int, rng: Rng) -> Singles:
    """Draw the weight of each factor in each column.

    The factors should be orthogonal, and each hold its strength. Every column should get the same variance from them
    all, so that it keeps the background's distribution. The two are enforced in turn, and the second is exact.
    """
    strengths = tuple(filter(None, strengths))
    loadings = normal_quantiles()(rng.words(len(strengths) * columns)).reshape(-1, columns)
    for _ in range(BALANCING_ROUNDS):
        for index, (loading, strength) in enumerate(zip(loadings, strengths, strict=True)):
            loading *= math.sqrt(strength * columns / _sums(loading * loading))
            later = loadings[index + 1 :]
            later -= np.multiply.outer(_sums(later * loading) / (strength * columns), loading)
        loadings *= np.sqrt(math.fsum(strengths) / _sums((loadings * loadings).T))
    return loadings.astype(np.float32)


def _sums(terms: Floats) -> Floats:
    """Sum along the last axis from first to last, since the order of NumPy's own sum may change."""
    return terms.cumsum(axis=-1)[..., -1]
