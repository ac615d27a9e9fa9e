"""Checking that the `Background` which the truth records beneath an effect is one that `Settings` could give."""

from collections.abc import Iterator, Sequence
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from gbic_cli.model.types import Mask
from gbic_cli.verification.background import ColumnRange
from gbic_cli.verification.bounds import NEG_LOG_ALPHA
from gbic_cli.verification.effects import Effect
from gbic_cli.verification.parsing.cells import Codes
from gbic_cli.verification.parsing.truth import TruthBicluster
from gbic_cli.verification.settings import BackgroundGroup, ExpectedSettings

SIMULATED_CELLS = 2**16  # These give a distribution to within 0.015 at the very worst.
# Fewer independent cells than this could lie anywhere.
MIN_INDEPENDENT = (NEG_LOG_ALPHA + log(2)) / 2


class Beneath(NamedTuple):
    """The recorded background of one bicluster, which counts where `unshared`, and the ends of its layer."""

    bicluster: TruthBicluster
    effect: Effect
    background: Codes
    unshared: Mask
    layer_ends: tuple[float, float]

    def may_be_replaced(self, background: Codes) -> Mask:
        """Which of these background values the generator may have exchanged, since the cell would leave the range."""
        present = np.nan_to_num(background)
        reached = (self.effect.unclipped(np.full(present.shape, end), present) for end in self.layer_ends)
        return np.asarray(np.isnan(background) | np.any([each != self.effect.clipped(each) for each in reached], 0))


def beneath_faults(
    recorded: Sequence[Beneath], column_ranges: Sequence[ColumnRange], expected: ExpectedSettings
) -> Iterator[str]:
    """Compare each recorded background with a simulation, by the greatest distance between their distributions."""
    for column_range in column_ranges if recorded else ():
        if len(column_range.groups) > 1 or column_range.kind is not expected.numeric:
            continue
        simulated, (start, stop) = None, (column_range.columns.start, column_range.columns.stop)
        # Damping narrows the distribution by an amount that depends on each bicluster's width and overlap.
        for each in (each for each in recorded if not expected.entry_of(each.bicluster.id).damped):
            lags = 0 if each.bicluster.lags is None else each.bicluster.lags[:, None]
            columns = each.bicluster.columns + lags
            counted = each.unshared & (columns >= start) & (columns < stop)
            if (independent := _independent(counted, column_range.groups[0])) < MIN_INDEPENDENT:
                continue
            if simulated is None:
                from gbic_cli.verification.simulation import clean_cells

                simulated = clean_cells(column_range.groups[0], column_range.kind, expected, SIMULATED_CELLS)
            found = np.sort(each.background[counted])
            distance = max(
                abs(
                    found.searchsorted(found, side) / len(found) - simulated.searchsorted(found, side) / len(simulated)
                ).max()
                for side in ("left", "right")
            )
            # The Dvoretzky-Kiefer-Wolfowitz bound for each sample, and the share of cells that may be exchanged.
            allowed = sqrt(MIN_INDEPENDENT / independent) + sqrt(MIN_INDEPENDENT / SIMULATED_CELLS)
            if distance > allowed and distance > (allowed := allowed + each.may_be_replaced(simulated).mean()):
                yield (
                    f"bicluster {each.bicluster.id}: its Background is not as Settings ask: its distribution function "
                    f"is off by {distance:.2f}, and chance explains {allowed:.2f}"
                )


def _independent(counted: Mask, group: BackgroundGroup) -> int:
    """How many independent draws these cells are worth at least. Under a structure, a row or a column is one."""
    cells = int(np.count_nonzero(counted))
    if not (cells and group.structured):
        return cells
    return cells // int(max(counted.sum(axis=1).max(), len(counted) if "column_effects" in group.stored else 0))
