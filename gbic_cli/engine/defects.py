"""Jitter, noise, errors and missing values: how each changes a cell, and which planted cells get them."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gbic_cli.engine.cdf import normal
from gbic_cli.engine.codes import ColumnType, codebook_of
from gbic_cli.engine.counts import planted_stride, planted_type
from gbic_cli.engine.distributions import IntegerDistribution
from gbic_cli.engine.patterns.plaid import SharedCells
from gbic_cli.engine.rng import Rng
from gbic_cli.model.decimals import exact, plain, share_of
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Quality, Settings
from gbic_cli.model.types import Ints, distinct

MISSING, NOISE, ERROR = KINDS = range(3)
CLEAN = len(KINDS)
MIN_JITTER = 0.1  # In steps. Below this, not one cell in a million would move.


class Perturbation(NamedTuple):
    """How jitter, noise and errors change the codes `first` to `last`, which are those of one column type.

    Noise and errors move a cell to another of the `targets`: noise by up to `max_deviation` of them, and an error by
    more.
    """

    first: int
    last: int
    targets: range
    max_deviation: int
    jitter: IntegerDistribution | None

    def perturb(self, codes: Ints, kind: int, rng: Rng) -> Ints:
        """Return the codes after noise or an error, as `kind` says."""
        last = len(self.targets) - 1
        places = (codes - self.targets.start) // self.targets.step
        if last == 1:
            moved = 1 - places
        else:
            lowest, highest = np.maximum(places - self.max_deviation, 0), np.minimum(places + self.max_deviation, last)
            if kind == NOISE:
                moved = lowest + rng.below(highest - lowest, len(codes))
                moved += moved >= places
            else:
                # The middle of three values has nothing beyond its neighbours, so an error takes one of those.
                middle = (lowest == 0) & (highest == last)
                lowest[middle] = highest[middle] = places[middle]
                near = highest - lowest + 1
                moved = rng.below(last + 1 - near, len(codes))
                moved += near * (moved >= lowest)
        return np.asarray(moved * self.targets.step + self.targets.start)

    def jittered(self, codes: Ints, rng: Rng) -> Ints:
        """Return the codes after jitter. A move out of range is drawn again, so nothing piles up at the ends."""
        assert self.jitter
        moved = codes + self.jitter.draw(rng, len(codes))
        outside = np.flatnonzero((moved < self.first) | (moved > self.last))
        while len(outside):
            again = moved[outside] = codes[outside] + self.jitter.draw(rng, len(outside))
            outside = outside[(again < self.first) | (again > self.last)]
        return moved


@lru_cache(maxsize=256)
def perturbation_of(quality: Quality, column_type: ColumnType) -> Perturbation:
    """Return how `quality` changes the cells of one column type, or raise Infeasible if it cannot."""
    # Defects keep counts whole, unless jitter has already given every cell a fraction.
    lattice, stride = (column_type, 1) if quality.jitter else (planted_type(column_type), planted_stride(column_type))
    first, last = column_type.first_code, column_type.first_code + column_type.size - 1
    targets = range(lattice.low * stride + column_type.code_offset, last + 1, stride)
    return Perturbation(first, last, targets, _max_deviation(quality, lattice), _jitter(quality, column_type))


def _max_deviation(quality: Quality, lattice: ColumnType) -> int:
    """Return the deviation in steps, after checking that it leaves room for the noise and errors that are asked."""
    unit, span = 10**lattice.decimals, lattice.size - 1
    deviation = (quality.deviation.symbolic if lattice.alphabet else quality.deviation.numeric) or 0
    steps = min(math.floor(exact(deviation) * unit), span)
    key, step = f"quality.deviation.{lattice.name}", "1 symbol" if lattice.alphabet else plain(1 / unit)
    if span < 1 and (quality.noise or quality.errors):
        raise Infeasible("dataset.numeric.range", "noise and errors on counts need two whole numbers in it. Widen it")
    if span > 1 and steps < 1 and quality.noise:
        raise Infeasible(key, f"noise must move a value by a whole step. Raise the deviation to {step} or more")
    # Three values leave no deviation that suits both noise and errors, so one step is accepted there.
    most = 1 if span == 2 and quality.noise else (span - 1) // 2
    if span > 1 and steps > most and quality.errors:
        raise Infeasible(
            key,
            f"a value in the middle has none farther than {plain(deviation)} to take as an error. "
            f"Lower the deviation to {plain(most / unit)}{' or less' if most else ''}",
        )
    return steps


def _jitter(quality: Quality, column_type: ColumnType) -> IntegerDistribution | None:
    if not quality.jitter or column_type.alphabet:
        return None
    unit, span = 10**column_type.decimals, column_type.size - 1
    if exact(quality.jitter) * unit > span:
        raise Infeasible("quality.jitter", "it is wider than dataset.numeric.range. Lower it, or widen the range")
    if quality.jitter * unit < MIN_JITTER:
        reason = f"rounding to steps of {plain(1 / unit)} would undo it. Raise it, or dataset.numeric.decimals"
        raise Infeasible("quality.jitter", reason)
    return IntegerDistribution.of([(1.0, normal(0, quality.jitter * unit))], -span, span)


def quotas_of(rates: Sequence[float], cells: int) -> list[int]:
    """Return how many defects of each kind these rates give in so many cells."""
    return [share_of(exact(rate), cells) if rate else 0 for rate in rates]


def jitter_planted(codes: Ints, settings: Settings, make_rng: Callable[[], Rng]) -> None:
    """Add the jitter to the numeric ones among the planted `codes`, in place."""
    if settings.quality.jitter and (column_type := codebook_of(settings.dataset).numeric):
        numbers = codes < column_type.size
        codes[numbers] = perturbation_of(settings.quality, column_type).jittered(codes[numbers], make_rng())


def add_defects(
    codes: Ints, shared_cells: SharedCells, sizes: Sequence[int], settings: Settings, make_rng: Callable[[], Rng]
) -> tuple[list[list[int]], list[int]]:
    """Give each bicluster round(rate × its cells) defects of each kind, in place.

    Returns the count of each kind for each bicluster, and for all distinct cells together.
    """
    rates, codebook = settings.quality.in_biclusters, codebook_of(settings.dataset)
    if not any(rates):
        return [[0] * len(KINDS)] * len(sizes), [0] * len(KINDS)
    rng = make_rng()
    kinds = _choose_defects(shared_cells, sizes, rates, rng)
    for kind in (kind for kind in (NOISE, ERROR) if rates[kind]):
        hit = np.flatnonzero(kinds == kind)
        for column_type in codebook.column_types:
            perturbation = perturbation_of(settings.quality, column_type)
            cells_hit = hit[(codes[hit] >= perturbation.first) & (codes[hit] <= perturbation.last)]
            codes[cells_hit] = perturbation.perturb(codes[cells_hit], kind, rng)
    codes[kinds == MISSING] = codebook.missing
    tallies = shared_cells.owner_of * (CLEAN + 1) + shared_cells.per_slot(kinds)
    each = np.bincount(tallies, minlength=len(sizes) * (CLEAN + 1)).reshape(len(sizes), -1)
    return each[:, :CLEAN].tolist(), [int(np.count_nonzero(kinds == kind)) for kind in KINDS]


def _choose_defects(
    shared_cells: SharedCells, sizes: Sequence[int], rates: Sequence[float], rng: Rng
) -> NDArray[np.uint8]:
    """Return each distinct cell's kind of defect, or CLEAN."""
    region_sizes = np.bincount(shared_cells.region_of_cell, minlength=shared_cells.regions).tolist()
    quotas = [quotas_of(rates, size) for size in (*sizes, *region_sizes[len(sizes) :])]
    for region in range(len(sizes), shared_cells.regions):
        quotas[region] = _within(quotas[region], region_sizes[region])
    if shared_cells.cell_of is not None:
        # What a bicluster has to itself makes up for the rounding in the regions that it shares.
        links = distinct(
            shared_cells.owner_of * shared_cells.regions + shared_cells.per_slot(shared_cells.region_of_cell)
        )
        for owner, region in (divmod(link, shared_cells.regions) for link in links.tolist()):
            if region != owner:
                quotas[owner] = [whole - shared for whole, shared in zip(quotas[owner], quotas[region], strict=True)]
        quotas[: len(sizes)] = map(_within, quotas[: len(sizes)], region_sizes)
    runs = [count for quota, size in zip(quotas, region_sizes, strict=True) for count in (*quota, size - sum(quota))]
    shuffled = rng.permutation(len(shared_cells.region_of_cell))
    regions = shared_cells.region_of_cell[shuffled].astype(np.min_scalar_type(shared_cells.regions))
    kinds = np.empty(len(shuffled), np.uint8)
    kinds[shuffled[regions.argsort(kind="stable")]] = np.tile(
        np.arange(CLEAN + 1, dtype=np.uint8), shared_cells.regions
    ).repeat(runs)
    return kinds


def _within(quotas: list[int], cells: int) -> list[int]:
    """Return the quotas, made non-negative and lowered until they fit in so many cells."""
    kept = [max(0, quota) for quota in quotas]
    for _ in range(sum(kept) - cells):
        kept[max(KINDS, key=lambda kind: (kept[kind] > 0, kept[kind] - quotas[kind], kept[kind]))] -= 1
    return kept
