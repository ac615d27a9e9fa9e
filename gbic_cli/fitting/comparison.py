"""Comparing a real matrix and its biclusters with the replicates of their imitation."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

import numpy as np

from gbic_cli.fitting.candidates import Solution, mean_of
from gbic_cli.fitting.dataset import KINDS, columns_of
from gbic_cli.fitting.resemblance import COMPONENTS, classifier_auc, evenly_spaced, structure_of
from gbic_cli.fitting.samples import ks_distance, sorted_sample
from gbic_cli.model.types import Floats

# Each tolerance is about the least difference that a reader of the report's plots would notice. Where a statistic is
# estimated from a sample, its sampling error is added.
MOMENT_TOLERANCE = 0.035  # as a share of the real standard deviation
SHAPE_TOLERANCE = 0.04  # as a Kolmogorov–Smirnov distance
SIZE_TOLERANCE = STRUCTURE_TOLERANCE = 0.15  # as a share of the real figure
ZEROS_TOLERANCE, MISSING_TOLERANCE, VIRTUAL_ERROR_MATCH = 0.02, 0.01, 0.03
CHANCE_AUC, AUC_TOLERANCE = 0.5, 0.2
# Sampling errors, to be divided by the root of the sample's size: three standard errors of a mean, and the
# Kolmogorov–Smirnov test's critical value at the 5% level.
MEAN_ERROR, KS_CRITICAL_5_PERCENT = 3, 1.36
# With fewer zeros than this share, the data is not sparse, and they get no line of their own.
MIN_ZEROS = 0.1
# The classifier takes longer than all else, and its AUC varies little.
MAX_CLASSIFIED = 5
# A histogram needs no more of each replicate's values than this.
DRAWN_VALUES = 20_000

VIRTUAL_ERROR, AUC = "mean virtual error", "classifier's AUC"
STRUCTURE = ("share of five components", "mean absolute correlation", "spread of rows' deviations")
MEANING = (
    "A figure is matched if the mean over the replicates is within the tolerance of the real value. The spread is the "
    "standard deviation between replicates. Where a figure is the mean of a sample, the distance compares the whole "
    'distributions, and "mean only" says that they differ. The classifier tells real rows from simulated ones by their '
    f"quantiles, and its AUC is {CHANCE_AUC} if it cannot. Nothing else was compared, so the data may differ in "
    "other ways."
)


@dataclass(frozen=True)
class Statistic:
    """One statistic of the real data, beside its mean over replicates and their standard deviation, `spread`.

    A mean also keeps its `samples`, their mean Kolmogorov–Smirnov `distance`, and whether they are `alike`.
    """

    name: str
    real: float
    simulated: float
    spread: float
    tolerance: float
    distance: float | None = None
    alike: bool = True
    samples: tuple[Floats, Floats] | None = field(default=None, repr=False, compare=False)

    @property
    def near(self) -> bool:
        """Whether the two are within the tolerance. No AUC is too low."""
        gap = self.simulated - self.real
        return (gap if self.name == AUC else abs(gap)) <= self.tolerance

    @property
    def matched(self) -> str:
        """The table's word for how well the two agree."""
        return "no" if not self.near else "yes" if self.alike else "mean only"

    @property
    def complaint(self) -> str | None:
        """A sentence on how the two differ, or None if they agree."""
        simulated = shown(self.simulated) + (f" ± {shown(self.spread, 2)}" if self.spread > 0 else "")
        if not self.near and self.name == AUC:
            return f"A classifier tells real rows from simulated ones, with an AUC of {simulated}."
        if not self.near:
            return f"{self.name.capitalize()}: {shown(self.real)} in the real data, {simulated} simulated."
        if not self.alike:
            return f"{self.name.removeprefix('mean ').capitalize()}: the means agree, but not the distributions."
        return None


class _Measured(NamedTuple):
    """A statistic of one dataset, the tolerance around it if that is the real one, and the sample behind a mean."""

    name: str
    value: float
    tolerance: float
    sample: Floats | None = None


def shown(number: float | None, digits: int = 3) -> str:
    """Write a number with so many digits, or with all that stand before the point."""
    if number is None or np.isnan(number):
        return "-"
    return f"{number:.0f}" if abs(number) >= 10 ** (digits - 1) else f"{number:.{digits}g}"


def compare(real: Solution, replicates: Iterable[Solution]) -> list[Statistic]:
    """Compare the cells, and the biclusters if the real matrix has any. One replicate is in memory at a time."""
    wanted = {each.name: each for each in _measured(real)}
    made: dict[str, list[_Measured]] = {name: [] for name in wanted}
    aucs: list[_Measured] = []
    for replicate in replicates:
        for each in _measured(replicate):
            if each.name in made:
                thinned = None if each.sample is None else evenly_spaced(each.sample, DRAWN_VALUES)
                made[each.name].append(each._replace(sample=thinned))
        if len(aucs) < MAX_CLASSIFIED:
            aucs.append(_Measured(AUC, classifier_auc(_main_columns(real), _main_columns(replicate)), 0))
    figures = [_statistic(wanted[name], made[name]) for name in wanted if made[name]]
    figures.append(_statistic(_Measured(AUC, CHANCE_AUC, AUC_TOLERANCE), aucs))
    return [each for each in figures if _worth_a_line(each)]


def _worth_a_line(figure: Statistic) -> bool:
    least = {"share of zeros": MIN_ZEROS, "share of missing cells": 0, "biclusters": 0}.get(figure.name, -np.inf)
    return not np.isnan(figure.real + figure.simulated) and max(figure.real, figure.simulated) > least


def _statistic(real: _Measured, made: list[_Measured]) -> Statistic:
    values = np.array([each.value for each in made])
    known = values[np.isfinite(values)]
    spread = statistics.stdev(known.tolist()) if len(known) > 1 else np.nan  # NumPy's is not 0 for equal values.
    figures = real.name, float(real.value), mean_of(values), spread, float(real.tolerance)
    if real.sample is None:
        return Statistic(*figures)
    samples = [each.sample for each in made if each.sample is not None]
    gap = float(np.mean([ks_distance(real.sample, each) for each in samples]))
    chance = KS_CRITICAL_5_PERCENT * sqrt(2 / max(1, len(real.sample)))
    return Statistic(*figures, gap, gap <= SHAPE_TOLERANCE + chance, (real.sample, np.concatenate(samples)))


def _main_columns(solution: Solution) -> Floats:
    """Return the numeric columns, or the symbols' positions if there are none."""
    symbolic = solution.matrix.symbolic
    return solution.matrix.values[:, symbolic == symbolic.all()]


def _measured(solution: Solution) -> Iterator[_Measured]:
    matrix = solution.matrix
    for kind, name in zip(KINDS, ("value", "symbol position"), strict=True):
        if len(cells := sorted_sample(matrix.values[:, columns_of(matrix, kind)])):
            tolerance = cells.std() * (MOMENT_TOLERANCE + MEAN_ERROR / sqrt(len(cells))) + 1e-9
            yield _Measured(f"mean {name}", cells.mean(), tolerance, cells)
            yield _Measured(f"std of {name}s", cells.std(), tolerance)
            if kind == "numeric":
                yield _Measured("share of zeros", (cells == 0).mean(), ZEROS_TOLERANCE)
    missing = np.isnan(matrix.values).mean()
    yield _Measured("share of missing cells", missing, MISSING_TOLERANCE + 1 / sqrt(matrix.values.size))
    if min((main := _main_columns(solution)).shape) > COMPONENTS:
        for name, value in zip(STRUCTURE, structure_of(main), strict=True):
            yield _Measured(name, value, STRUCTURE_TOLERANCE * value + 1e-9)
    yield _Measured("biclusters", len(solution.biclusters), 0)
    if solution.biclusters:
        for name, sizes in zip(("mean rows", "mean columns"), solution.shapes.T, strict=True):
            yield _Measured(name, sizes.mean(), SIZE_TOLERANCE * sizes.mean(), sorted_sample(sizes))
        yield _Measured(VIRTUAL_ERROR, solution.homogeneity, VIRTUAL_ERROR_MATCH, sorted_sample(solution.errors))
        yield _Measured("share of cells in biclusters", solution.coverage, 2 * SIZE_TOLERANCE * solution.coverage)
