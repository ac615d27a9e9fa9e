"""Large Average Submatrices (Shabalin, Weigman, Perou and Nobel, 2009).

Many searches run at once. Each is a line of an array that marks its columns with ones, so that the sums over all the
searches' submatrices are one product of matrices.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, log_ndtr

from gbic_cli.mining.preprocessing import complete_values, seeded
from gbic_cli.mining.transforms import zscores
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Progress, Singles, keep_freed_memory

TOLERANCE = 1e-6  # A search has settled when its mean, or its score, rises by less than this.
BATCH_CELLS = 2**20  # The searches that run at once hold this many sums, which stay in the processor's cache.
SIGNS = {"up": (1,), "down": (-1,), "updown": (1, -1)}


@dataclass(frozen=True)
class _Submatrix:
    score: float
    rows: Ints
    columns: Ints


def las(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int,
    searches: int,
    min_score: float,
    transform: bool,
    direction: str,
    seed: int,
) -> list[Bicluster]:
    """Find the submatrices of highest score one at a time, subtracting each one's mean from its cells."""
    values = zscores(complete_values(matrix, "las"), "columns")
    if transform:
        values = zscores(np.sign(values) * np.log1p(abs(values)), "columns")
    keep_freed_memory()
    rng = seeded(seed)
    # Single precision halves the time of the products and of the sorting.
    residuals = [sign * values.astype(np.float32) for sign in SIGNS[direction] if values.size]
    best: dict[int, _Submatrix] = {}
    found: list[Bicluster] = []
    while residuals and len(found) < count:
        progress(len(found), count)
        best |= {side: _search(each, searches, rng) for side, each in enumerate(residuals) if side not in best}
        side = max(best, key=lambda side: best[side].score)
        winner = best.pop(side)
        if winner.score < min_score:
            break
        cells = np.ix_(winner.rows, winner.columns)
        residuals[side][cells] -= residuals[side][cells].mean()
        found.append(Bicluster(winner.rows, winner.columns, f"BC{len(found) + 1}", {"score": winner.score}))
    return found


def _search(values: Singles, searches: int, rng: np.random.RandomState) -> _Submatrix:
    """Return the best submatrix that the searches reach from random sizes and columns."""
    height, width = values.shape
    step, best = max(BATCH_CELLS // max(height, width), 1), []
    for start in range(0, searches, step):
        batch = min(step, searches - start)
        heights, widths = (rng.randint(1, (length + 1) // 2 + 1, batch) for length in (height, width))
        columns = _greatest(rng.uniform(size=(batch, width)).astype(np.float32), widths)
        best.append(_with_free_sizes(values, _with_fixed_sizes(values, columns, heights, widths)))
    return max(best, key=lambda each: each.score)


def _with_fixed_sizes(values: Singles, columns: Singles, heights: Ints, widths: Ints) -> Singles:
    """Take the rows and the columns of greatest sum in turn until each mean settles, and return the columns."""
    active, means = np.arange(len(columns)), np.full(len(columns), -np.inf)
    while len(active):
        before = columns[active]
        sums = _greatest(before @ values.T, heights[active]) @ values
        columns[active] = after = _greatest(sums, widths[active])
        reached = np.vecdot(sums, after) / (heights[active] * widths[active])
        going = (reached > means[active] + TOLERANCE) & (before != after).any(1)
        means[active] = reached
        active = active[going]
    return columns


def _with_free_sizes(values: Singles, columns: Singles) -> _Submatrix:
    """Take the rows and the columns of highest score in turn until each score settles, and return the best."""
    best, seen = _Submatrix(-np.inf, np.arange(0), np.arange(0)), set[bytes]()
    while True:
        # The columns decide all that follows, so a search ends where any search has been before.
        keys = dict(zip(map(bytes, np.packbits(columns > 0, axis=1)), range(len(columns)), strict=True))
        if not (new := [line for key, line in keys.items() if key not in seen]):
            return best
        seen.update(keys)
        rows, _ = _best_prefixes(columns[new] @ values.T, columns[new])
        columns, scores = _best_prefixes(rows @ values, rows)
        if scores[top := scores.argmax()] > best.score:
            best = _Submatrix(float(scores[top]), np.flatnonzero(rows[top]), np.flatnonzero(columns[top]))


def _best_prefixes(sums: Singles, across: Singles) -> tuple[Singles, Floats]:
    """Mark in each line of `sums` the greatest ones that give the highest score, and return that score too."""
    ordered, sizes, others = np.sort(sums), np.arange(1, sums.shape[1] + 1), across.sum(1, dtype=float)
    z = ordered[:, ::-1].cumsum(1, dtype=float)
    z *= sizes**-0.5
    z *= others[:, None] ** -0.5
    costs = _log_choose(sums.shape[1], sizes)
    # For z ≥ 0, −ln Φ(−z) exceeds z²/2 by between 0 and ln(√(2π)(z + 1)). So few prefixes need the slow function.
    rough = np.maximum(z, 0)
    slack = np.log(np.sqrt(2 * np.pi) * (rough.max(1) + 1))
    rough *= rough / 2
    rough -= costs
    lines, ends = np.divmod(np.flatnonzero(rough >= (rough.max(1) - slack)[:, None]), len(sizes))
    scores = -log_ndtr(-z[lines, ends]) - costs[ends]
    best = np.lexsort((-scores, lines))[np.searchsorted(lines, np.arange(len(sums)))]
    return _greatest(sums, ends[best] + 1, ordered), scores[best] - _log_choose(across.shape[1], others)


def _greatest(sums: Singles, counts: Ints, ordered: Singles | None = None) -> Singles:
    """Mark with ones the `counts` greatest sums of each line. Of equal sums, the first are taken."""
    ordered = np.sort(sums) if ordered is None else ordered
    lines = np.arange(len(sums))
    least = ordered[lines, -counts]
    marks = sums >= least[:, None]
    for line in np.flatnonzero(ordered.take(lines * sums.shape[1] + sums.shape[1] - counts - 1) == least):
        ties = np.flatnonzero(sums[line] == least[line])
        marks[line, ties[len(ties) - (np.count_nonzero(marks[line]) - counts[line]) :]] = False
    return marks.astype(np.float32)


def _log_choose(total: int, chosen: Ints | Floats) -> Floats:
    logs: Floats = gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
    return logs
