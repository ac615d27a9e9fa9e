"""Biclusters' internal measures, for colouring discs and filling tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbic_cli.measures.summary import INTERNAL_MEASURES, assess, internal_measures
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats
from gbic_cli.plots.source import MatrixView

MEASURE_TITLES = {
    "coherence": "Best fit",
    "variance": "Variance",
    "msr": "MSR",
    "hv": "Hv",
    "smsr": "Scaled MSR",
    "acv": "ACV",
    "asr": "ASR",
    "pearson": "Pearson",
    "ve": "Virtual error",
    "vet": "Transposed virtual error",
    "mismatch": "Mismatch",
    "log10_p": "log₁₀ p",
    "log10_p_corrected": "log₁₀ corrected p",
}
EXACT_DECIMALS = 10  # Beyond these, a measure without a unit holds only rounding error for a perfect pattern.
RESIDUE_ERROR = 1e-14  # Of the largest value. Floats leave about a hundredth of this in a perfect pattern's residues.
EXACT_SCALED_RESIDUE = 1e-24  # The square of a relative error that division by small means has enlarged.


def measure_in_matrix(view: MatrixView, biclusters: Sequence[Bicluster], only: str = "") -> list[dict[str, Any]]:
    """Compute each bicluster's measures.

    Significance needs the whole matrix, so a streamed one gets none. It is also left out if `only` another is wanted.
    """
    if view.whole and only not in INTERNAL_MEASURES:
        values, numeric = view.whole.values, ~view.symbolic
        return [
            _rounded(measures, values[bicluster.index][:, numeric[bicluster.columns]])
            for measures, bicluster in zip(assess(view.whole, biclusters), biclusters, strict=True)
        ]
    return list(map(measure_cells, view.submatrices([(each.rows, each.index[1]) for each in biclusters])))


def measure_cells(cells: Matrix) -> dict[str, Any]:
    """Compute the measures that need only a bicluster's own cells."""
    return _rounded(internal_measures(cells.values, cells.symbolic), cells.values[:, ~cells.symbolic])


def _rounded(measures: dict[str, Any], numbers: Floats) -> dict[str, Any]:
    """Remove rounding error from a bicluster's measures. Data in small units keeps as many digits as other data."""
    noise = RESIDUE_ERROR**2 * float(np.nanmax(numbers**2, initial=0))
    is_additive = (measures.get("msr") or 0) <= noise
    floors = {"variance": noise, "msr": noise, "hv": np.inf if is_additive else 0, "smsr": EXACT_SCALED_RESIDUE}
    for key in MEASURE_TITLES:
        if isinstance(value := measures.get(key), float):
            measures[key] = value * (value > floors[key]) if key in floors else round(value, EXACT_DECIMALS) + 0.0
    return measures
