"""The plaid model (Lazzeroni and Owen, 2002), fitted as Turner, Bailey and Krzanowski (2005) do.

The matrix is a sum of layers. On its own cells, a layer is a mean plus an effect of each row and of each column.
Sums over a layer are products of the matrix with its memberships, so the search copies no submatrix.
"""

from dataclasses import dataclass
from itertools import count as counting

import numpy as np

from gbic_cli.mining.preprocessing import complete_values, seeded, shuffled
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Mask, Progress, Reals, keep_freed_memory

MAX_MEANS_ROUNDS = 50  # R's kmeans allows as many passes over the points.
ZERO_LAYER_SHARE = 1e-20  # A layer with less than this share of the matrix's sum of squares is rounding error.


@dataclass(frozen=True)
class _Layer:
    """`members` and `effects` hold the rows' array and then the columns'. An outsider's effect is 0."""

    members: tuple[Mask, Mask]
    mean: float
    effects: tuple[Reals, Reals]

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.members[0].sum()), int(self.members[1].sum())

    @property
    def sum_of_squares(self) -> float:
        (height, width), (rows, columns) = self.shape, self.effects
        return float(height * width * self.mean**2 + width * (rows @ rows) + height * (columns @ columns))

    def as_bicluster(self, name: str) -> Bicluster:
        rows, columns = map(np.flatnonzero, self.members)
        return Bicluster(rows, columns, name, {"sum_of_squares": self.sum_of_squares})

    def add_to(self, values: Floats, sign: int) -> None:
        (rows, columns), (row_effects, column_effects) = self.members, self.effects
        cells = np.s_[:] if rows.all() and columns.all() else np.ix_(rows, columns)
        values[cells] += sign * (self.mean + row_effects[rows])[:, None] + sign * column_effects[columns]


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
    """Find layers one at a time, until one is no better than those of shuffled cells. The strongest come first."""
    residuals = complete_values(matrix, "plaid").copy()
    if min(residuals.shape) < 2:
        return []
    keep_freed_memory()
    rng = seeded(seed)
    model = _Model((effects in ("both", "rows"), effects in ("both", "columns")), (row_release, column_release))
    negligible = ZERO_LAYER_SHARE * np.vdot(residuals, residuals)
    layers = []
    if background:
        layers.append(model.fit(residuals, np.ones(len(residuals), bool), np.ones(residuals.shape[1], bool)))
        layers[0].add_to(residuals, -1)
    for done in range(most := max(max_layers, count or 0)):
        progress(done, most)
        # Members are chosen in single precision, which halves the time. The scaling keeps squares within its range.
        scaled = (residuals / (abs(residuals).max() or 1)).astype(np.float32)
        if not (found := model.search(scaled, iterations, rng)):
            break
        layer = model.fit(residuals, *found.members)
        by_chance = (model.search(shuffled(scaled, rng), iterations, rng) for _ in range(shuffles))
        if layer.sum_of_squares <= negligible or any(
            other and other.sum_of_squares >= found.sum_of_squares for other in by_chance
        ):
            break
        layer.add_to(residuals, -1)
        layers.append(layer)
        for _ in range(back_fits):
            for position, each in enumerate(layers):
                each.add_to(residuals, 1)
                layers[position] = model.fit(residuals, *each.members)
                layers[position].add_to(residuals, -1)
    strongest = sorted(layers[background:], key=lambda layer: -layer.sum_of_squares)[:count]
    return [layer.as_bicluster(f"BC{number}") for number, layer in enumerate(strongest, 1)]


@dataclass(frozen=True)
class _Model:
    """For the rows and for the columns: whether they have effects, and the share of its squares that one must lose."""

    has_effects: tuple[bool, bool]
    releases: tuple[float, float]

    def fit(self, values: Reals, rows: Mask, columns: Mask) -> _Layer:
        row_means, column_means = values @ columns / int(columns.sum()), rows @ values / int(rows.sum())
        mean = float(row_means[rows].mean())
        effects = (row_means - mean) * rows * self.has_effects[0], (column_means - mean) * columns * self.has_effects[1]
        return _Layer((rows, columns), mean, effects)

    def search(self, values: Reals, iterations: int, rng: np.random.RandomState) -> _Layer | None:
        """Find one layer from a start by 2-means, or None if it loses all its rows or all its columns."""
        rows, columns = _smaller_cluster(values, rng), _smaller_cluster(values.T, rng)
        for _ in range(iterations):
            if not (rows.any() and columns.any()):
                return None
            layer = self.fit(values, rows, columns)
            rows = _gains(values, layer, 0, columns) > 0
            columns = _gains(values.T, layer, 1, rows) > 0
            if (rows == layer.members[0]).all() and (columns == layer.members[1]).all():
                break
        return self._pruned(values, [rows, columns], iterations)

    def _pruned(self, values: Reals, members: list[Mask], iterations: int) -> _Layer | None:
        """Release in turn the rows and the columns that the layer explains too little of, until none is left."""
        squares, unchanged = values**2, 0
        for step in counting():
            if not (members[0].any() and members[1].any()):
                break
            layer, axis = self.fit(values, *members), step % 2
            if unchanged == 2 or step == iterations:
                return layer
            height, width = layer.shape
            freedom = height * width - 1 - self.has_effects[0] * (height - 1) - self.has_effects[1] * (width - 1)
            before = np.moveaxis(squares, axis, 0) @ members[1 - axis]
            after = before - _gains(np.moveaxis(values, axis, 0), layer, axis, members[1 - axis])
            allowed = (1 - self.releases[axis]) * before * freedom / (height * width)
            stays = members[axis] & (after < allowed) & (freedom > 0)
            unchanged = unchanged + 1 if (stays == members[axis]).all() else 0
            members[axis] = stays
        return None


def _gains(lines: Reals, layer: _Layer, axis: int, across: Mask) -> Reals:
    """Return how much each line's sum of squares over `across` falls if the layer is subtracted from it."""
    levels, profile = layer.mean + layer.effects[axis], layer.effects[1 - axis] * across
    products = levels * (lines @ across) + lines @ profile
    squares = across.sum() * levels**2 + 2 * levels * profile.sum() + profile @ profile
    gains: Reals = 2 * products - squares
    return gains


def _smaller_cluster(points: Reals, rng: np.random.RandomState) -> Mask:
    """Split the points by 2-means from two random ones, and return the smaller group.

    A point moves if that lowers the sum of squares within the groups, which is Hartigan's rule. All such points move
    at once. If that does no good, the better half of them is tried.
    """
    size, points = len(points), points - points.mean(0)
    squares, first = np.einsum("ij,ij->i", points, points), rng.randint(len(points))
    if not len(unlike := np.flatnonzero((points != points[first]).any(1))):
        return np.zeros(size, bool)
    second = rng.choice(unlike)
    group: Mask = 2 * (points @ (points[first] - points[second])) > squares[first] - squares[second]

    def between(total: Reals, members: int) -> float:
        """The sum of squares between the groups, up to a factor. `total` is the sum of one group's points."""
        return float(total @ total) / (members * (size - members)) if 0 < members < size else 0

    total, members = group @ points, int(group.sum())
    for _ in range(MAX_MEANS_ROUNDS):
        signs = np.where(group, -1, 1).astype(points.dtype)
        pairs = (members + signs) * (size - members - signs)
        moved = total @ total + 2 * signs * (points @ total) + squares
        gains = np.where(pairs > 0, moved / np.maximum(pairs, 1), 0) - between(total, members)
        movers = np.flatnonzero(gains > 0)
        movers = movers[np.argsort(-gains[movers], kind="stable")]
        while len(movers):
            after = total + signs[movers] @ points[movers], members + int(signs[movers].sum())
            if between(*after) > between(total, members):
                break
            movers = movers[: len(movers) // 2]
        if not len(movers):
            break
        group[movers] ^= True
        total, members = after
    return group if 2 * members < size else ~group
