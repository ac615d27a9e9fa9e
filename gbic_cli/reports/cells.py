"""The cells that a report holds of a matrix, and their colours."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Floats, Ints
from gbic_cli.plots.colours import ColourScale, colour_stops
from gbic_cli.plots.layouts.close_up import even_sample
from gbic_cli.plots.source import MatrixView
from gbic_cli.reports.parts import MAX_DRAWN_CELLS, compact

# A matrix of up to this many cells is held whole, in 4 to 32 MB. Of a larger one, this many are held at most.
MAX_HELD_CELLS = 3_000_000
MAX_SAMPLED_ROWS = 40  # They stand behind a bicluster's profiles, for comparison.
MAX_LEVELS = 1 << 16  # Up to this many distinct values are listed once, and a cell then takes two bytes at most.


def is_held_whole(view: MatrixView) -> bool:
    return view.whole is not None and view.whole.values.size <= MAX_HELD_CELLS


def row_steps(view: MatrixView, biclusters: Sequence[Bicluster]) -> list[int]:
    """Return n for each bicluster, such that every nth of its rows is shown. It is 1 for all but the largest."""
    sizes, most = np.array([each.cells for each in biclusters], np.int64), MAX_DRAWN_CELLS
    while not is_held_whole(view) and most > 1 and np.minimum(sizes, most).sum() > MAX_HELD_CELLS:
        most //= 2
    return [max(1, -(-size // most)) for size in sizes.tolist()]


def sampled_rows(view: MatrixView) -> Ints:
    return even_sample(view.shape[0], min(MAX_SAMPLED_ROWS, max(1, MAX_DRAWN_CELLS // view.shape[1])))


def held_cells(view: MatrixView, shown: Sequence[Ints]) -> tuple[dict[str, Any], Floats]:
    """Return the cells as dataset.js reads them, and the numbers among them.

    These are all the matrix's cells if it is small enough. Otherwise they are the sampled rows and the `shown` places,
    which count the cells row by row.
    """
    width, places = view.shape[1], None
    if view.whole and is_held_whole(view):
        values, numbers = view.whole.values.ravel(), view.whole.values[:, ~view.symbolic].ravel()
    else:
        places = np.unique(np.concatenate([sampled_rows(view)[:, None] * width + np.arange(width), *shown], axis=None))
        values = np.empty(len(places))
        for start, block in view.blocks():
            within = slice(*places.searchsorted([start * width, (start + len(block)) * width]))
            values[within] = block[np.divmod(places[within] - start * width, width)]
        numbers, places = values[~view.symbolic[places % width]], compact(places)
    levels = np.unique(values)
    if len(levels) > MAX_LEVELS:
        return {"places": places, "values": values}, numbers
    return {"places": places, "levels": levels, "values": compact(levels.searchsorted(values))}, numbers


def plotly_scale(scale: ColourScale | None) -> dict[str, Any]:
    """Return a colour scale as the keys of a Plotly heatmap."""
    scale = scale or ColourScale(0, 1)
    return {"zmin": scale.low, "zmax": scale.high, "colorscale": colour_stops(scale.colours.get_cmap())}
