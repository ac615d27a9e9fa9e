"""The page of `gbic fit`: a real matrix beside its imitation."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats
from gbic_cli.plots.colours import ColourScale
from gbic_cli.plots.layouts.histogram import bin_edges
from gbic_cli.plots.source import MatrixView
from gbic_cli.plots.web.page import embedded
from gbic_cli.reports.dataset import MAX_LISTED
from gbic_cli.reports.explorer import explorer_data
from gbic_cli.reports.parts import Number, Table, check_page, write_page

# The real sample, the simulated one, and the distance between them.
Samples = tuple[Floats, Floats, float | None]
Texts = tuple[Sequence[str], Sequence[Sequence[str]]]


def write_fit_page(
    output: Path,
    title: str,
    *,
    remarks: Sequence[str],
    unmatched: Sequence[str],
    candidates: Texts,
    figures: Texts,
    meaning: str,
    samples: Mapping[str, Samples],
    datasets: Mapping[str, tuple[Matrix, Sequence[Bicluster]]],
    spec: str,
    force: bool = False,
) -> None:
    """Write the page.

    A table is its headings and its rows, whose first and last cells are words. `datasets` are keyed by their titles.
    """
    check_page(output, force)
    real = next(iter(datasets.values()))[0]
    scale = ColourScale.of_numbers(real.values[:, ~real.symbolic], np.empty(0))
    limits = (scale.low, scale.high) if scale else None  # Both heatmaps have the real matrix's scale.
    elements = [
        embedded(f"dataset-{number}", explorer_data(MatrixView.of(matrix), biclusters, {}, MAX_LISTED, limits))
        for number, (matrix, biclusters) in enumerate(datasets.values())
    ]
    data = {
        "kind": "fit",
        "title": title,
        "summary": " ".join(remarks),
        "unmatched": unmatched,
        "candidates": _table(*candidates),
        "figures": _table(*figures),
        "meaning": meaning,
        "histograms": [_histograms(name, *each) for name, each in samples.items()],
        "datasets": [{"id": name, "element": f"dataset-{number}"} for number, name in enumerate(datasets)],
        "spec": spec,
    }
    write_page(output, data, elements, force)


def _histograms(name: str, real: Floats, simulated: Floats, distance: float | None) -> dict[str, Any]:
    both = np.concatenate([real, simulated])
    edges = bin_edges(both)
    shares = [np.histogram(each.clip(edges[0], edges[-1]), edges)[0] / max(1, len(each)) for each in (real, simulated)]
    caption = (
        f"The greatest gap between the real and a replicate's cumulative shares is {distance:.3f} on average. "
        "That distance is 0 for equal distributions."
    )
    if both.min() < edges[0] or both.max() > edges[-1]:
        caption += " The outermost bars hold the outliers."
    return {"name": name.capitalize(), "edges": edges, "shares": shares, "caption": caption}


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    def number(text: str) -> Number:
        with suppress(ValueError):
            return Number(text, float(text.removesuffix("%")))
        return Number.of(None)

    return Table([each.capitalize() for each in headings], [[row[0], *map(number, row[1:-1]), row[-1]] for row in rows])
