"""gCLUTO's mountain view: each bicluster as a peak."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from gbic_cli.plots.charts import solid
from gbic_cli.plots.colours import MISSING
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.kinds.maps import colour_by
from gbic_cli.plots.layouts.terrain import terrain
from gbic_cli.plots.measuring import MEASURE_TITLES, measure_in_matrix
from gbic_cli.plots.web.view_page import colour_bar, offer_page

GROUND = "#E4E8DC"
HEIGHT_TITLE = "Similarity within"
HINT = "Drag to turn the terrain, and scroll to zoom. Click a name for the bicluster's measures and members."


def draw_mountains(plot: Plot) -> None:
    """Draw a peak for each bicluster, as high as its rows are alike and coloured by a measure."""
    figure, biclusters = plot.figure, plot.top_biclusters()
    measures = measure_in_matrix(plot.view, biclusters)
    similarities, measure = np.array(list(map(_similarity, measures))), colour_by(plot, biclusters, measures)
    ground = terrain(biclusters, similarities)
    known = measure.values[np.isfinite(measure.values)]
    ends = MaxNLocator().nonsingular(known.min(), known.max()) if len(known) else (0, 1)
    scale = ScalarMappable(Normalize(*ends), colormaps["RdYlBu"].with_extremes(bad=MISSING))
    tint = (2 * ground.heights / ground.summits[ground.owners, 2]).clip(0, 1)[..., None]
    colours = scale.to_rgba(measure.values)[ground.owners, :3] * tint + (1 - tint) * to_rgb(GROUND)
    # Among many peaks, high ones would hide those behind them.
    rise = float(np.interp(len(biclusters), [5, 50], [0.3, 0.14]))

    figure.prefer_size(7.4, 4.7, final=True)
    axes = solid.add_stage(figure)
    solid.draw_terrain(axes, ground, colours, [bicluster.name for bicluster in biclusters], rise)
    solid.draw_pole(axes, (0, 0), {f"{tick:g}": tick * rise for tick in (0, 0.5, 1)}, HEIGHT_TITLE)
    if len(known):
        figure.colorbar(scale, ax=axes, shrink=0.5, aspect=20, pad=0.01, label=measure.name)
    if len(known) < len(biclusters):
        figure.key[f"{measure.name} is undefined"] = Patch(color=MISSING)
    figure.note("A peak's volume shows its bicluster's cells. Those that share more rows and columns stand nearer.")

    def data() -> dict[str, Any]:
        peaks = [
            {
                "name": bicluster.name,
                "rows": [plot.view.row_labels[row] for row in bicluster.rows],
                "columns": [plot.view.column_labels[column] for column in bicluster.spanned().columns],
                "measures": {HEIGHT_TITLE: alike} | {title: own.get(key) for key, title in MEASURE_TITLES.items()},
            }
            for bicluster, alike, own in zip(biclusters, similarities, measures, strict=True)
        ]
        return vars(ground) | {
            "peaks": peaks,
            "colours": np.rint(colours * 255).astype(np.uint8).reshape(-1, 3),
            "scale": colour_bar(scale, measure.name) if len(known) else None,
            "rise": rise,
            "eye": solid.EYE,
            "heightTitle": HEIGHT_TITLE,
        }

    offer_page(plot, "mountains.js", HINT, data)


def _similarity(measures: dict[str, Any]) -> float:
    """Return how alike a bicluster's rows are, from 0 to 1. Flat rows have no correlation, and are alike if equal."""
    if measures["acv"] is not None:
        return float(measures["acv"])
    return float(measures["ve"] == 0 if measures["mismatch"] is None else 1 - measures["mismatch"])
