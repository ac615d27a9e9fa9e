"""The Iterative Signature Algorithm (Bergmann, Ihmels and Barkai, 2003), with the work flow of the R package isa2.

A module is a score for each row and each column, which is zero outside it. All seeds are iterated at once, so each
array of scores has one line for each seed.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from gbic_cli.mining.preprocessing import numeric_values, seeded, shuffled
from gbic_cli.mining.transforms import zscores
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Mask, Progress, Singles, keep_freed_memory

# These five are isa2's.
SEED_ROWS = 2
MAX_ROUNDS = 100
CONVERGED_CORRELATION = 0.99
CONVERGENCE_LAG = 3  # Scores are compared with those of this many rounds earlier.
SAME_MODULE_CORRELATION = 0.9


@dataclass(frozen=True)
class _Modules:
    rows: Singles
    columns: Singles
    robustness: Singles

    def __getitem__(self, chosen: Ints) -> "_Modules":
        return _Modules(self.rows[chosen], self.columns[chosen], self.robustness[chosen])


def isa(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int | None,
    row_threshold: Sequence[float],
    column_threshold: Sequence[float],
    direction: str,
    starts: int,
    seed: int,
) -> list[Bicluster]:
    """Find the distinct modules that are more robust than any in shuffled cells, the most robust first."""
    values = numeric_values(matrix, "isa")
    if min(values.shape) < SEED_ROWS:
        return []
    keep_freed_memory()
    rng = seeded(seed)
    seeds = np.zeros((starts, len(values)), np.float32)
    for line in seeds:
        line[rng.choice(len(values), SEED_ROWS, replace=False)] = 1
    real, null = _Iteration(values, direction), _Iteration(shuffled(values, rng), direction)
    pairs, robust = sorted(product(row_threshold, column_threshold), reverse=True), []
    for done, thresholds in enumerate(pairs):
        progress(done, len(pairs))
        modules = _distinct(real.fixed_points(seeds, *thresholds))
        chance = null.fixed_points(seeds, *thresholds).robustness.max(initial=0) if len(modules.rows) else 0
        robust.append(modules[np.flatnonzero(modules.robustness > chance)])
    modules = _distinct(_pooled(robust))
    best = modules[np.argsort(-modules.robustness, kind="stable")[:count]]
    return [
        Bicluster(
            np.flatnonzero(rows),
            np.flatnonzero(columns),
            f"BC{number}",
            {"robustness": float(robustness)},
            rows.astype(float),
            columns.astype(float),
        )
        for number, (rows, columns, robustness) in enumerate(
            zip(best.rows, best.columns, best.robustness, strict=True), 1
        )
    ]


class _Iteration:
    """A matrix standardised by rows and by columns, in single precision, which halves the time of each product."""

    def __init__(self, values: Floats, direction: str) -> None:
        # A missing cell becomes 0, and so adds nothing to any score.
        self.by_rows = np.nan_to_num(zscores(values, "rows").astype(np.float32), copy=False).T
        self.by_columns = np.nan_to_num(zscores(values, "columns").astype(np.float32), copy=False)
        self.direction = direction

    def fixed_points(self, seeds: Singles, row_threshold: float, column_threshold: float) -> _Modules:
        """Iterate the seeds, and return the modules of those that converge."""
        rows, found = seeds, []
        earlier: deque[tuple[Singles, Singles, Ints]] = deque(maxlen=CONVERGENCE_LAG)
        active = np.arange(len(seeds))
        for _ in range(MAX_ROUNDS):
            columns = self._thresholded(rows @ self.by_columns, column_threshold)
            rows = self._thresholded(columns @ self.by_rows, row_threshold)
            settled = active[:0]
            if len(earlier) == CONVERGENCE_LAG:
                old_rows, old_columns, old_active = earlier[0]
                old = np.searchsorted(old_active, active)
                settled = np.flatnonzero(_alike(columns, old_columns[old]))
                settled = settled[_alike(rows[settled], old_rows[old[settled]])]
            found.append((rows[settled], columns[settled]))
            earlier.append((rows, columns, active))
            going = np.vecdot(rows, rows) > 0
            going[settled] = False
            if not going.any():
                break
            rows, active = rows[going], active[going]
        return self._modules(*map(np.concatenate, zip(*found, strict=True)))

    def _thresholded(self, scores: Singles, threshold: float) -> Singles:
        """Keep the scores that lie over `threshold` deviations from their mean, and scale the greatest to 1."""
        centred = scores - scores.mean(1, keepdims=True)
        margin = threshold * np.sqrt(np.vecdot(centred, centred) / (scores.shape[1] - 1))
        if self.direction != "up":
            centred = -centred if self.direction == "down" else np.abs(centred)
        scores *= centred > margin[:, None]
        greatest = np.maximum(scores.max(1), -scores.min(1))
        scores /= np.where(greatest > 0, greatest, 1)[:, None]
        return scores

    def _modules(self, rows: Singles, columns: Singles) -> _Modules:
        """Add each module's robustness: the geometric mean of its weighted sums in the two matrices."""
        sums = np.maximum([np.vecdot(rows @ self.by_columns, columns), np.vecdot(columns @ self.by_rows, rows)], 0)
        return _Modules(rows, columns, np.sqrt(sums.prod(0) / np.vecdot(rows, rows) / np.vecdot(columns, columns)))


def _unit(scores: Singles) -> Singles:
    """Centre each line and give it a length of 1, so that the product of two is their correlation."""
    centred: Singles = scores - scores.mean(1, keepdims=True)
    lengths = np.sqrt(np.vecdot(centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)[:, None]
    return centred


def _alike(scores: Singles, earlier: Singles) -> Mask:
    alike: Mask = np.vecdot(_unit(scores), _unit(earlier)) > CONVERGED_CORRELATION
    return alike


def _distinct(modules: _Modules) -> _Modules:
    """Drop each module whose rows and columns both correlate closely with those of an earlier one."""
    rows, columns = _unit(modules.rows), _unit(modules.columns)
    same = np.minimum(abs(rows @ rows.T), abs(columns @ columns.T)) >= SAME_MODULE_CORRELATION
    return modules[np.flatnonzero(~np.triu(same, 1).any(0))]


def _pooled(parts: Sequence[_Modules]) -> _Modules:
    return _Modules(*map(np.concatenate, zip(*((p.rows, p.columns, p.robustness) for p in parts), strict=True)))
