"""Candidate solutions: searching for them, measuring each, and choosing one."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from gbic_cli.measures.batches import stacks_of
from gbic_cli.measures.internal import virtual_error
from gbic_cli.measures.significance import significance
from gbic_cli.mining.coherent.search import COHERENCES, applies
from gbic_cli.mining.limits import LimitError
from gbic_cli.mining.registry import find_algorithm
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints, Progress, no_progress
from gbic_cli.runtime.workers import Workers

CRITERIA = ("homogeneity", "significance", "size")
# Searches that find the same biclusters differ by a few rows. Within this share of the best, the simpler one wins.
SIMPLER_TOLERANCE = 0.1
# Virtual errors closer than this count as equal too, since a share of an error near 0 is no margin.
HOMOGENEITY_TOLERANCE = 0.01
# Two finds that share more than this part of either one's cells are the same bicluster, seen through two models.
DUPLICATE_SHARE = 0.5
# As in the G-Bic paper, BicPAM looks for about 50 constant biclusters among standardised rows.
BICPAM = "bicpam"
BICPAM_PARAMETERS = {"coherence": "constant", "count": 50, "normalise": "rows", "merge": 0.7}
# On larger matrices, it can take longer than all the other searches together.
MAX_BICPAM_CELLS = 500_000
# A search judges against independent cells, so in a structured background it finds the structure itself many times
# over. Its finds are then imitated up to this share of the cells, since planting more would bury that structure.
MAX_PLANTED_SHARE = 0.1
# A narrow search, for such a background, asks for so many finds in turn. Each takes long, as it holds many rows.
EFFORT, NARROW_EFFORT, NARROW_COUNTS = 1, 0.05, (5, 20)
# Finds that stem from a background's structure have fewer nats of evidence in each cell, and planted ones have more.
LOOSE_EVIDENCE = 0.5


def virtual_errors(matrix: Matrix, biclusters: Sequence[Bicluster]) -> Floats:
    """Return the virtual error of each bicluster's numbers, or else of its symbols' positions. NaN is undefined."""
    errors = np.full(len(biclusters), np.nan)
    for wanted in (matrix.symbolic, ~matrix.symbolic):
        for positions, rows, columns in stacks_of(biclusters, wanted):
            errors[positions] = virtual_error(matrix.values[rows, columns])
    return errors


def mean_of(values: Floats) -> float:
    """Return the mean of the values that are not NaN, or NaN if there is none."""
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


@dataclass(frozen=True, eq=False)
class Solution:
    """A named set of biclusters of a matrix. If gbic `searched` for them, they carry their p-values."""

    name: str
    matrix: Matrix
    biclusters: Sequence[Bicluster]
    searched: bool = False

    @cached_property
    def shapes(self) -> Floats:
        """Each bicluster's numbers of rows and columns."""
        return np.array([each.shape for each in self.biclusters], np.float64).reshape(-1, 2)

    @cached_property
    def errors(self) -> Floats:
        """Each bicluster's virtual error."""
        return virtual_errors(self.matrix, self.biclusters)

    @cached_property
    def depths(self) -> Ints:
        """How many biclusters hold each cell."""
        depths = np.zeros(self.matrix.shape, np.min_scalar_type(len(self.biclusters)))
        for each in self.biclusters:
            depths[each.rows[:, None], each.columns] += 1
        return depths

    @cached_property
    def coverage(self) -> float:
        """The share of the cells that lie in a bicluster."""
        return np.count_nonzero(self.depths) / self.depths.size

    @property
    def homogeneity(self) -> float:
        """The mean virtual error, where 0 is best."""
        return mean_of(self.errors)

    @property
    def size(self) -> float:
        """The mean number of cells in a bicluster."""
        return mean_of(self.shapes.prod(axis=1))

    @cached_property
    def significance(self) -> float:
        """The sum of −log10 p, in which biclusters that share a cell share its credit.

        Our own finds count by the search's evidence, which goes on telling fits apart where the p-value levels off.
        """
        if self.searched and self.name != BICPAM:
            log10_ps = np.array([-each.details["evidence"] / np.log(10) for each in self.biclusters])
        else:
            log10_ps = np.nan_to_num(significance(self.matrix, self.biclusters).log10_p)
        shares = [(1 / self.depths[each.rows[:, None], each.columns]).mean() for each in self.biclusters]
        return abs(float(np.dot(log10_ps, shares)))


def search(
    matrix: Matrix,
    seed: int,
    jobs: int,
    progress: Progress,
    narrow: bool,
    go_on: Callable[[Solution], bool] = lambda solution: True,
) -> list[Solution]:
    """Search for each coherence, and return these solutions, simplest first, then their combination and BicPAM's.

    If `go_on` rejects one coherence's solution, the other searches are stopped and none is returned.
    """
    coherences = [coherence for coherence in COHERENCES if applies(coherence, matrix)]
    found = {}
    # The first and the last take longest.
    order = [coherences[-1], *coherences[:-1]]
    with closing(Workers(jobs).map(partial(_mine, matrix, seed, narrow), order)) as results:
        for coherence, biclusters in results:
            found[coherence] = Solution(coherence, matrix, biclusters, searched=True)
            if not go_on(found[coherence]):
                return []
            progress(len(found), len(coherences))
    solutions = [found[coherence] for coherence in coherences]
    solutions.append(Solution("combined", matrix, _combined(solutions), searched=True))
    # BicPAM does not correct its p-values, and so returns biclusters even from pure noise.
    if solutions[-1].biclusters and matrix.values.size <= MAX_BICPAM_CELLS:
        bicpam = find_algorithm(BICPAM)
        with suppress(LimitError, InputError):
            patterns = bicpam.load()(matrix, no_progress, **bicpam.resolve(BICPAM_PARAMETERS))
            solutions.append(Solution(BICPAM, matrix, patterns, searched=True))
    return solutions


def strongest(solution: Solution) -> Solution:
    """Keep a search's best biclusters that together fit in MAX_PLANTED_SHARE of the cells, or else its smallest."""
    kept, room = [], MAX_PLANTED_SHARE * solution.matrix.values.size
    for each in sorted(solution.biclusters, key=lambda each: -each.details.get("evidence", 0)):
        if each.cells <= room:
            kept.append(each)
            room -= each.cells
    return replace(solution, biclusters=kept or sorted(solution.biclusters, key=lambda each: each.cells)[:1])


def _mine(matrix: Matrix, seed: int, narrow: bool, coherence: str) -> tuple[str, list[Bicluster]]:
    """Search for one coherence. A `narrow` search stops once its loose finds have as many cells as can be imitated."""
    coherent = find_algorithm("coherent")
    parameters = coherent.resolve({"coherence": coherence, "seed": seed, "effort": NARROW_EFFORT if narrow else EFFORT})
    counts = iter([*(NARROW_COUNTS if narrow else ()), parameters.pop("count")])

    def next_count(found: Sequence[Bicluster]) -> int:
        loose = sum(each.cells for each in found if each.details["evidence"] < LOOSE_EVIDENCE * each.cells)
        return len(found) if loose >= MAX_PLANTED_SHARE * matrix.values.size else next(counts, len(found))

    return coherence, coherent.load()(matrix, no_progress, **parameters, count=next(counts), next_count=next_count)


def _shared_cells(first: Bicluster, second: Bicluster) -> int:
    columns = np.isin(first.columns, second.columns).sum()
    return int(columns and columns * np.isin(first.rows, second.rows).sum())


def _combined(solutions: Sequence[Solution]) -> list[Bicluster]:
    """Pool the searches' biclusters. Of those that hold much the same cells, keep the most significant."""
    kept: list[Bicluster] = []
    sources: list[Solution] = []
    owners = np.full(solutions[0].matrix.shape, -1, np.int32)
    finds = [(each, solution) for solution in solutions for each in solution.biclusters]
    for found, source in sorted(finds, key=lambda find: -find[0].details["evidence"]):
        cells = found.rows[:, None], found.columns
        others = [kept[owner] for owner in np.unique(owners[cells]) if owner >= 0 and sources[owner] is not source]
        shared = [_shared_cells(found, other) for other in others]
        if sum(shared) <= DUPLICATE_SHARE * found.cells and all(
            count <= DUPLICATE_SHARE * other.cells for count, other in zip(shared, others, strict=True)
        ):
            owners[cells] = len(kept)
            kept.append(found)
            sources.append(source)
    return kept


def choose(solutions: Sequence[Solution], criterion: str) -> Solution:
    """Choose the best solution that has biclusters. Among searches, a simpler one wins if it is nearly as good."""
    sign = -1 if criterion == "homogeneity" else 1
    merits = {
        each: np.nan_to_num(sign * getattr(each, criterion), nan=-np.inf) for each in solutions if each.biclusters
    }
    if not merits:
        return solutions[0]
    best = max(merits, key=merits.__getitem__)
    if not best.searched:
        return best
    slack = SIMPLER_TOLERANCE * abs(merits[best]) + (HOMOGENEITY_TOLERANCE if criterion == "homogeneity" else 0)
    return next(
        each
        for each, merit in merits.items()
        if merit >= merits[best] - slack and each.coverage >= (1 - SIMPLER_TOLERANCE) * best.coverage
    )
