"""Cheng and Church (2000): greedy search for submatrices of low mean squared residue.

As in the paper, a node is a row or a column.
"""

from math import isqrt

import numpy as np

from gbic_cli.mining.preprocessing import numeric_values, randomly_filled, seeded
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Mask, Progress

DEFAULT_DELTA_SHARE = 0.001  # Of the data's variance. It is small enough to keep other rows out of a clean bicluster.
MULTIPLE_DELETION_ABOVE = 100  # As in the paper, an axis with no more nodes than this loses one at a time.
ZERO_RESIDUE_SHARE = 1e-12  # A residue below this share of the data's variance is rounding error.
MAX_FIT_ROUNDS = 200  # A bound on time. Alternating means converge in one round if no cell is missing.
FIT_PRECISION = 1e-4  # The fit goes on until its own error is this share of the tolerance, and so decides nothing.
# The shortlist holds this many nodes times the square root of their number, so that its products cost about as much as
# scoring the block again. Its size changes the speed and not the result.
SHORTLIST_PER_ROOT = 6
MAX_SHORTLIST = 2048


def cheng_church(
    matrix: Matrix,
    progress: Progress,
    *,
    count: int,
    delta: float | None,
    alpha: float,
    min_rows: int,
    min_columns: int,
    seed: int,
) -> list[Bicluster]:
    """Find at most `count` distinct biclusters, each with a mean squared residue of at most `delta`."""
    values, min_shape = numeric_values(matrix, "cheng-church"), (min_rows, min_columns)
    missing = np.isnan(values)
    if missing.all() or values.shape[0] < min_shape[0] or values.shape[1] < min_shape[1]:
        return []
    values = values - np.nanmean(values)
    low, high, variance = np.nanmin(values), np.nanmax(values), float(np.nanvar(values))
    rng = seeded(seed)
    filled = randomly_filled(values, rng)
    masked = filled.copy()
    tolerance = ZERO_RESIDUE_SHARE * variance
    delta = (DEFAULT_DELTA_SHARE * variance if delta is None else delta) + tolerance
    found: dict[tuple[bytes, bytes], Bicluster] = {}
    for done in range(count):
        progress(done, count)
        rows, columns, _ = _delete_nodes(
            masked, np.arange(len(values)), np.arange(values.shape[1]), delta, alpha, min_shape
        )
        # A masked cell may have fitted by chance where the true one does not.
        rows, columns, residue = _delete_nodes(filled, rows, columns, delta, alpha, min_shape)
        if residue <= delta and not missing[np.ix_(rows, columns)].all():
            rows, columns = _add_nodes(values, rows, columns, delta, tolerance)
            found.setdefault((rows.tobytes(), columns.tobytes()), Bicluster(rows, columns, f"BC{len(found) + 1}"))
        masked[np.ix_(rows, columns)] = rng.uniform(low, high, (len(rows), len(columns)))
    return list(found.values())


def _delete_nodes(
    values: Floats, rows: Ints, columns: Ints, delta: float, alpha: float, min_shape: tuple[int, int]
) -> tuple[Ints, Ints, float]:
    """Run multiple node deletion while it removes any, then single node deletion. Return the block and its residue."""
    block = _Block(values, rows, columns)
    shape = None
    while block.residue > delta and shape != block.shape:
        shape = block.shape
        for axis in (0, 1):
            if block.shape[axis] > MULTIPLE_DELETION_ABOVE and block.residue > delta:
                poor = np.flatnonzero(block.scores[axis] > alpha * block.residue)
                if 0 < len(poor) <= block.shape[axis] - min_shape[axis]:
                    block.drop(axis, poor)
    while block.residue > delta:
        axes = [axis for axis in (0, 1) if block.shape[axis] > min_shape[axis]]
        if not axes:
            break
        axis = max(axes, key=lambda axis: block.scores[axis].max())
        block.drop(axis, block.next_deletions(axis, delta, min_shape[axis], other_axis_open=len(axes) == 2))
    return block.members[0], block.members[1], block.residue


class _Block:
    """A submatrix as its residues, with the mean squared residue of each row, of each column and of the whole."""

    def __init__(self, values: Floats, rows: Ints, columns: Ints) -> None:
        self.members = [rows, columns]
        self._score(values[rows].take(columns, 1))

    def drop(self, axis: int, positions: Ints) -> None:
        kept = np.delete(np.arange(self.shape[axis]), positions)
        self.members[axis] = self.members[axis][kept]
        self._score(self.residues.take(kept, axis))

    def _score(self, residues: Floats) -> None:
        residues -= residues.mean(0)
        residues -= residues.mean(1)[:, None]
        height, width = self.shape = residues.shape
        self.residues = residues
        self.scores = (
            np.einsum("ij,ij->i", residues, residues) / width,
            np.einsum("ij,ij->j", residues, residues) / height,
        )
        self.residue = float(self.scores[0].mean())

    def next_deletions(self, axis: int, delta: float, min_count: int, other_axis_open: bool) -> Ints:
        """Return the nodes of one axis that single node deletion takes next, without scoring the block after each.

        A node's score is its squared distance from the mean node. Only the scores of a shortlist are updated as that
        mean moves. The run ends once a node off the list, or one of the other axis, could be the worst.
        """
        count, width = self.shape[axis], self.shape[1 - axis]
        order = np.argsort(-self.scores[axis], kind="stable")
        shortlist = order[: min(SHORTLIST_PER_ROOT * isqrt(count), MAX_SHORTLIST, count - min_count)]
        off_list_distance = np.sqrt(self.scores[axis][order[len(shortlist)]])
        nodes = np.moveaxis(self.residues, axis, 0)[shortlist]
        start_scores, squares, sums = self.scores[axis][shortlist], self.scores[1 - axis] * count, np.zeros(width)
        products, corrections = nodes @ nodes.T * (2 / width), np.zeros(len(shortlist))
        deleted, worst = [], 0
        while True:
            deleted.append(worst)
            start_scores[worst] = -np.inf
            corrections += products[worst]
            sums -= nodes[worst]
            squares -= nodes[worst] ** 2
            mean = sums / (count - len(deleted))
            across = squares / (count - len(deleted)) - mean**2
            drift = mean @ mean / width
            scores = start_scores + corrections / (count - len(deleted))
            worst = int(scores.argmax())
            threshold = max((off_list_distance + drift**0.5) ** 2, across.max() if other_axis_open else 0)
            if across.sum() <= delta * width or scores[worst] + drift <= threshold:
                return shortlist[deleted]


def _add_nodes(values: Floats, rows: Ints, columns: Ints, delta: float, tolerance: float) -> tuple[Ints, Ints]:
    """Run node addition: add the columns, and then the rows, that fit no worse than the bicluster does."""
    size = 0
    while size < (size := len(rows) + len(columns)):
        columns = _with_fitting_nodes(values[rows].T, columns, delta, tolerance)
        rows = _with_fitting_nodes(values[:, columns], rows, delta, tolerance)
    return rows, columns


def _with_fitting_nodes(nodes: Floats, members: Ints, delta: float, tolerance: float) -> Ints:
    """Return the members and the nodes that fit them. A node is judged by its known cells, if they are over half."""
    known = ~np.isnan(nodes)
    counts = known.sum(1)
    nodes = np.where(known, nodes, 0)
    residues = (nodes - _profile(nodes[members], known[members], tolerance)) * known
    residues -= (residues.sum(1) / np.maximum(counts, 1))[:, None] * known
    squares = np.einsum("ij,ij->i", residues, residues)
    threshold = min(squares[members].sum() / counts[members].sum() + tolerance, delta)
    joins = (squares <= threshold * counts) & (counts * 2 > nodes.shape[1])
    joins[members] = True
    return np.flatnonzero(joins)


def _profile(nodes: Floats, known: Mask, tolerance: float) -> Floats:
    """Fit by least squares the profile that the nodes share but for a shift. With no cell missing, it is their mean."""
    along, across = np.maximum(known.sum(1), 1), np.maximum(known.sum(0), 1)
    node_sums, sums, weights = nodes.sum(1), nodes.sum(0), known.astype(np.float64)
    profile: Floats = sums / across
    for _ in range(MAX_FIT_ROUNDS):
        shifts = (node_sums - weights @ profile) / along
        profile, before = (sums - shifts @ weights) / across, profile
        if np.ptp(profile - before) ** 2 <= tolerance * FIT_PRECISION:
            break
    return profile
