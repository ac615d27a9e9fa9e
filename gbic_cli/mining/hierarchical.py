"""Hierarchical biclustering (Ghaemi, Agard and Partovi Nia, 2017): rows and columns are merged on one scale."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from gbic_cli.mining.checkerboard import chosen_blocks
from gbic_cli.mining.preprocessing import complete_values
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Progress, no_progress

MAX_LINES = 30_000  # More than a genome's genes. The costs of all pairs of this many rows take 3.6 GB.
CHUNK = 256  # The costs of this many groups are computed at a time, which bounds the temporary arrays.
MIN_CELLS_PER_BLOCK = 4  # On average, at a suggested cut. Smaller blocks leave too little to estimate the noise from.
EXACT = 1e-12  # A smaller share of the variance is only rounding error.
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """The merges of a matrix's rows and columns, from the first to the last.

    `orders` hold the rows and the columns so that every group is unbroken. Step s merges along `axes[s]`, where 0 means
    rows. With `start, middle, stop = spans[s]`, it joins the places from `start` to `middle` with those from `middle`
    to `stop`. `heights` never fall. A cut is a number of steps, and `criteria[cut]` is lowest for the best cut.
    """

    orders: tuple[Ints, Ints]
    axes: Ints
    spans: Ints
    heights: Floats
    criteria: Floats

    def groups(self, axis: int) -> Ints:
        """Return the number of groups along an axis at each cut."""
        return np.asarray(len(self.orders[axis]) - np.concatenate([[0], np.cumsum(self.axes == axis)]))

    def cut(self, blocks: int | None = None) -> int:
        """Return the first cut that leaves at most this many blocks or, without a number, the suggested cut."""
        if blocks is None:
            return int(self.criteria.argmin())
        return int(np.argmax(self.groups(0) * self.groups(1) <= blocks))

    def edges(self, axis: int, cut: int) -> Ints:
        """Return the place at which each group starts at a cut, and then the end of the last."""
        inner = np.sort(self.spans[cut:, 1][self.axes[cut:] == axis])
        return np.concatenate([[0], inner, [len(self.orders[axis])]])


def hierarchical(
    matrix: Matrix, progress: Progress, *, count: int | None, cut: int | None, min_rows: int, min_columns: int
) -> list[Bicluster]:
    """Merge rows and columns, cut the forest, and return the blocks that are large enough."""
    values = complete_values(matrix, "hierarchical")
    forest = grow_forest(values, progress)
    steps = forest.cut(cut)
    rows, columns = (np.split(forest.orders[axis], forest.edges(axis, steps)[1:-1]) for axis in (0, 1))
    blocks = [Bicluster(*block) for block in product(map(np.sort, rows), map(np.sort, columns))]
    return chosen_blocks(values, blocks, count, (min_rows, min_columns), None) if len(blocks) > 1 else []


def grow_forest(values: Floats, progress: Progress = no_progress) -> Forest:
    """Merge the two row groups or column groups that add least to the blocks' squares, for each block that is lost."""
    if max(values.shape) > MAX_LINES:
        raise InputError(
            f"hierarchical biclustering takes up to {MAX_LINES:,} rows and columns, and there are "
            f"{max(values.shape):,}. Keep the most variable rows with `gbic prepare DATA top=5000`"
        )
    unit = float(values.std()) or 1.0
    means = (values - values.mean()) / unit
    sides = _Groups(means), _Groups(means.T)
    steps, residue = sum(values.shape) - 2, 0.0
    axes, heights, criteria = np.zeros(steps, np.int64), np.zeros(steps), [_criterion(sides, residue)]
    for step in range(steps):
        axis = int(sides[1].least_cost() / sides[0].count < sides[0].least_cost() / sides[1].count)
        added = sides[axis].merge_nearest(sides[1 - axis])
        residue += added
        axes[step], heights[step] = axis, unit * np.sqrt(added / sides[1 - axis].count) * (added > EXACT)
        criteria.append(_criterion(sides, residue))
        progress(step + 1, steps)
    (rows, row_spans), (columns, column_spans) = (side.ordered() for side in sides)
    spans = np.zeros((steps, 3), np.int64)
    spans[axes == 0], spans[axes == 1] = row_spans, column_spans
    return Forest((rows, columns), axes, spans, np.maximum.accumulate(heights), np.array(criteria))


class _Groups:
    """The groups along one axis, which fill the first `count` places of each array.

    `means` holds the blocks' means, and the other axis works on its transpose. `costs[i, j]` is what merging two groups
    would add to the sum of squares within blocks (Ward's cost). `nearest[i]` is the cheapest partner of group i, at the
    cost `least[i]`. While equal groups merge, a lost partner stays UNKNOWN until it is needed, and its cost is a lower
    bound. Otherwise all groups could look for a partner again after each merge of thousands of rows of zeros.
    """

    def __init__(self, means: Floats) -> None:
        self.means, self.count = means, len(means)
        self.sizes, self.nodes = np.ones(self.count), np.arange(self.count)
        self.merged: list[tuple[int, int, int, int]] = []  # The two nodes of each merge, and their sizes.
        self.costs = np.empty((self.count, self.count), np.float32)
        halves = (means**2).sum(axis=1) / 2
        for part in self._chunks():
            self.costs[part] = halves[part, None] + halves - means[part] @ means.T
        np.fill_diagonal(self.costs, np.inf)
        self.nearest = self.costs.argmin(axis=1)
        self.least = self.costs[self.nodes, self.nearest]

    def least_cost(self) -> float:
        return float(self.least[self._cheapest()]) if self.count > 1 else np.inf

    def merge_nearest(self, other: "_Groups") -> float:
        """Merge the cheapest pair, update the costs along both axes, and return the squares that were added."""
        count, means = self.count, self.means[:, : other.count]
        first = self._cheapest()
        kept, gone = sorted([first, int(self.nearest[first])])
        sizes, costs = self.sizes[:count], self.costs[:count, :count]
        one, two = sizes[kept], sizes[gone]
        contrast = (means[kept] - means[gone]) * np.sqrt(one * two / (one + two))
        added = float(contrast**2 @ other.sizes[: other.count])
        other.discount(contrast)
        # Lance and Williams's update for Ward's cost.
        joined = ((one + sizes) * costs[kept] + (two + sizes) * costs[gone] - sizes * added) / (one + two + sizes)
        costs[kept] = costs[:, kept] = joined
        means[kept] = (one * means[kept] + two * means[gone]) / (one + two)
        self.merged.append((self.nodes[kept], self.nodes[gone], int(one), int(two)))
        sizes[kept], self.nodes[kept] = one + two, len(self.nodes) + len(self.merged) - 1
        self.nearest[kept] = self.nearest[(self.nearest == kept) | (self.nearest == gone)] = UNKNOWN
        self.count = last = count - 1
        for array in (means, sizes, costs, costs.T, self.nodes, self.nearest, self.least):
            array[gone] = array[last]
        self.nearest[self.nearest == last] = gone
        if added > EXACT:
            self._find_nearest(np.flatnonzero(self.nearest[:last] == UNKNOWN))
        return added

    def discount(self, contrast: Floats) -> None:
        """Take out of each pair's cost the difference that a merge along the other axis has just averaged away."""
        inverse, gaps = (each.astype(np.float32) for each in (1 / self.sizes[: self.count], contrast))
        for part in self._chunks():
            self.costs[part, : self.count] -= (gaps[part, None] - gaps) ** 2 / (inverse[part, None] + inverse)
            self._find_nearest(part)

    def ordered(self) -> tuple[Ints, Ints]:
        """Return the order of the leaves, and the start, middle and stop of each merge in that order."""
        leaves = len(self.nodes)
        starts, spans = np.zeros(2 * leaves - 1, np.int64), np.zeros((leaves - 1, 3), np.int64)
        for number, (left, right, one, two) in reversed(list(enumerate(self.merged))):
            spans[number] = starts[leaves + number] + np.array([0, one, one + two])
            starts[[left, right]] = spans[number, :2]
        return np.argsort(starts[:leaves]), spans

    def _cheapest(self) -> int:
        """Return a group of the cheapest pair."""
        while self.nearest[group := int(self.least[: self.count].argmin())] == UNKNOWN:
            self._find_nearest(slice(group, group + 1))
        return group

    def _find_nearest(self, groups: Ints | slice) -> None:
        costs = self.costs[groups, : self.count]
        self.nearest[groups] = nearest = costs.argmin(axis=1)
        self.least[groups] = costs[np.arange(len(costs)), nearest]

    def _chunks(self) -> list[slice]:
        return [slice(start, min(start + CHUNK, self.count)) for start in range(0, self.count, CHUNK)]


def _criterion(sides: tuple[_Groups, _Groups], residue: float) -> float:
    """Return the ICL criterion: the cost of describing the blocks' residue, their means and their members."""
    rows, columns = (side.sizes[: side.count] for side in sides)
    cells, blocks = rows.sum() * columns.sum(), len(rows) * len(columns)
    if blocks > max(1, cells / MIN_CELLS_PER_BLOCK):
        return np.inf
    members = sum(-2 * sizes @ np.log(sizes / sizes.sum()) for sizes in (rows, columns))
    return float(cells * np.log(residue / cells + EXACT) + blocks * np.log(cells) + members)
