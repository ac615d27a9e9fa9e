"""The kinds of plot that show a hierarchical biclustering of the matrix: surface and forestogram."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from gbic_cli.mining.hierarchical import Forest, grow_forest
from gbic_cli.mining.preprocessing import numerals_as_numbers
from gbic_cli.mining.transforms import imputed
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.text import counted
from gbic_cli.model.types import Floats
from gbic_cli.plots.charts import solid
from gbic_cli.plots.charts.cells import add_colour_key
from gbic_cli.plots.colours import INK, PALETTE, ColourScale, cell_colours
from gbic_cli.plots.downsampling import unpooled
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.layouts import forest as layouts
from gbic_cli.plots.layouts.membership import concatenated
from gbic_cli.plots.source import submatrix
from gbic_cli.plots.web.view_page import colour_bar, offer_page

SURFACE_GROUPS, FLOOR_GROUPS = 40, 120  # On each axis. More bars would hide each other, but flat tiles do not.
BAR_RISE, FOREST_RISE, DENDROGRAM_SIZE = 0.16, 0.6, 0.17  # As shares of the floor's side.
# The trees start from this many blocks for each block of the cut, within these bounds. More would be a solid thicket.
LEAVES_PER_BLOCK, LEAVES_RANGE = 1.3, (80, 2000)
MERGE_COLOURS = "YlOrRd"
TURNING = "Drag to turn the chart, and scroll to zoom. Point at the heatmap to read it."


@dataclass(frozen=True, eq=False)
class Clustered:
    """The cells that are drawn, their merges, and the tiles that they are pooled into, with the colour of each."""

    matrix: Matrix
    forest: Forest
    tiles: layouts.Tiles
    scale: ColourScale
    colours: Floats

    @property
    def names(self) -> list[list[str]]:
        """The name of each tile's row, and then of each tile's column."""
        names = []
        for axis, labels in enumerate([self.matrix.row_labels, self.matrix.column_labels]):
            spans = [
                (self.forest.orders[axis][start], stop - start) for start, stop in pairwise(self.tiles.edges[axis])
            ]
            names.append([labels[first] + (f" and {size - 1:,} more" if size > 1 else "") for first, size in spans])
        return names

    def name_edges(self, axes: Axes, out: float) -> None:
        titles = [counted(length, noun) for length, noun in zip(self.matrix.shape, ("row", "column"), strict=True)]
        solid.name_edges(axes, self.tiles, self.names, titles, out)

    def for_page(self, heights: Floats, dendrograms: Floats) -> dict[str, Any]:
        return {
            "xs": self.tiles.xs,
            "ys": self.tiles.ys,
            "means": self.tiles.means,
            "heights": heights,
            "names": self.names,
            "sizes": [np.diff(edges) for edges in self.tiles.edges],
            "scale": colour_bar(self.scale.colours, "Value"),
            "dendrograms": dendrograms.round(5).tolist(),
            "eye": solid.EYE,
        }


def draw_surface(plot: Plot) -> None:
    """Draw the clustered matrix as bars, with the dendrograms of its rows and its columns behind them."""
    axes = solid.add_stage(plot.figure)
    clustered = _cluster(plot, axes, SURFACE_GROUPS)
    tiles, scale = clustered.tiles, clustered.scale
    heights = np.nan_to_num(np.interp(tiles.means, [scale.low, scale.high], [0, BAR_RISE]))
    dendrograms = layouts.dendrograms(clustered.forest, SURFACE_GROUPS, True, BAR_RISE, 1.4 * DENDROGRAM_SIZE)
    leaves = dendrograms[:, [0, 3]][dendrograms[:, [0, 3], 2] == BAR_RISE]
    stems = np.stack([leaves, leaves, leaves, leaves * [1, 1, 0]], axis=1)
    solid.draw_lines(axes, dendrograms := np.concatenate([dendrograms, stems]))
    solid.draw_bars(axes, tiles, heights, clustered.colours)
    ticks = {f"{scale.low:.3g}": 0, f"{scale.high:.3g}": BAR_RISE}
    solid.draw_pole(axes, (-0.02, -0.02), ticks, "Value")
    clustered.name_edges(axes, 0)
    pole = {"ticks": list(ticks.items()), "title": "Value"}
    offer_page(plot, "forest.js", TURNING, lambda: clustered.for_page(heights, dendrograms) | pole)


def draw_forestogram(plot: Plot) -> None:
    """Draw the merges as trees over the clustered matrix, with a plane that cuts them into biclusters."""
    axes = solid.add_stage(plot.figure)
    clustered = _cluster(plot, axes, FLOOR_GROUPS)
    forest, tiles = clustered.forest, clustered.tiles
    blocks, chosen = forest.groups(0) * forest.groups(1), forest.cut(plot.options.cut)
    first = min(chosen, forest.cut(int(np.clip(LEAVES_PER_BLOCK * blocks[chosen], *LEAVES_RANGE))))
    brackets, steps = layouts.trees(forest, first)
    cut, shares = layouts.cut_at(forest, chosen, brackets, steps), brackets[:, 1, 2]
    # Merges above the cut are redder, thicker and more opaque the higher they are.
    colours = colormaps[MERGE_COLOURS](0.25 + 0.75 * shares, alpha=(0.4 + 1.2 * shares).clip(0, 1))
    widths = 0.3 + 2.2 * shares
    dendrograms = layouts.dendrograms(forest, SURFACE_GROUPS, False, 0, DENDROGRAM_SIZE)
    ticks = {text: share * FOREST_RISE for text, share in layouts.HeightScale.of(forest, first).ticks().items()}

    solid.draw_faces(axes, solid.rectangles(tiles.xs, tiles.ys, 0), clustered.colours)
    solid.draw_lines(axes, dendrograms)
    _draw_forest(axes, brackets * [1, 1, FOREST_RISE], colours, widths, cut)
    solid.draw_pole(axes, (-0.02, -0.02), ticks, "Height of the merge")
    clustered.name_edges(axes, DENDROGRAM_SIZE)
    if first:
        plot.figure.note(f"The trees start from {blocks[first]:,} blocks.")

    def described(at: int) -> str:
        groups = f"{counted(forest.groups(0)[at], 'row group')} × {counted(forest.groups(1)[at], 'column group')}"
        return f"The {'suggested ' * (at == forest.cut())}cut leaves {counted(blocks[at], 'block')}: {groups}."

    def data() -> dict[str, Any]:
        cuts = [layouts.cut_at(forest, at, brackets, steps) for at in range(first, len(blocks))]
        return clustered.for_page(np.zeros(tiles.means.shape), dendrograms) | {
            "ticks": list(ticks.items()),
            "title": "Height of the merge",
            "brackets": (brackets * [1, 1, FOREST_RISE]).round(5).tolist(),
            "colours": colours,
            "widths": widths,
            "palette": PALETTE,
            "cuts": [
                vars(each) | {"z": each.z * FOREST_RISE, "text": described(at)} for at, each in enumerate(cuts, first)
            ],
            "chosen": chosen - first,
        }

    offer_page(plot, "forest.js", f"{TURNING} The slider moves the cut.", data)
    plot.figure.note(described(chosen))


def _draw_forest(axes: Axes, brackets: Floats, colours: Floats, widths: Floats, cut: layouts.Cut) -> None:
    """Draw the trees under the cut in the colours of their blocks, then the plane, and then the merges above it."""
    palette, below = to_rgba_array(PALETTE), len(cut.colours)
    solid.draw_lines(
        axes, brackets[:below], colors=palette[cut.colours % len(palette)], linewidths=widths[:below] + 0.2
    )
    plane = solid.rectangles(cut.xs, cut.ys, cut.z * FOREST_RISE)
    tints = palette[cut.block_colours % len(palette)] * [1, 1, 1, 0.1]
    solid.draw_faces(axes, plane, tints, edgecolors=to_rgba_array(INK, 0.35), rasterized=False)
    solid.draw_lines(axes, brackets[below:], colors=colours[below:], linewidths=widths[below:])


def _cluster(plot: Plot, axes: Axes, groups: int) -> Clustered:
    """Cluster the numbers, pool each axis into at most `groups` groups, and add the colour bar."""
    matrix = _numbers(plot)
    if missing := int(np.isnan(matrix.values).sum()):
        plot.figure.note(f"For the clustering, the row's mean stands in for {counted(missing, 'missing cell')}.")
    forest = grow_forest(imputed(matrix.values, "mean"))
    tiles = layouts.tiles(matrix.values, forest, groups)
    if tiles.means.shape != matrix.shape:
        plot.figure.note("The closest rows and columns are pooled, into {} × {} means.".format(*tiles.means.shape))
    image = unpooled(tiles.means, np.zeros(tiles.means.shape[1], bool))
    scale = ColourScale.of(image, plot.options.limits)
    assert scale
    add_colour_key(plot.figure, [axes], image, scale)
    return Clustered(matrix, forest, tiles, scale, cell_colours(image, scale))


def _numbers(plot: Plot) -> Matrix:
    """Read the numeric cells in the rows and columns of the biclusters or, if there are none, of the whole matrix."""
    rows, columns = (np.arange(length) for length in plot.view.shape)
    if plot.selected:
        biclusters = [bicluster.spanned() for bicluster in plot.top_biclusters()]
        rows, columns = (
            np.unique(concatenated([getattr(b, axis) for b in biclusters])) for axis in ("rows", "columns")
        )
        plot.figure.note(f"Only the rows and columns of {counted(len(biclusters), 'bicluster')} are drawn.")
    matrix = numerals_as_numbers(plot.view.submatrices([(rows, columns)])[0])
    if np.isnan(matrix.values[:, ~matrix.symbolic]).all():
        raise InputError(f"a {plot.options.kind} needs numbers, and these cells hold none. Draw a heatmap instead")
    if matrix.symbolic.any():
        plot.figure.note(f"Left out: {counted(int(matrix.symbolic.sum()), 'column')} of symbols.")
    return submatrix(matrix, np.arange(len(rows)), np.flatnonzero(~matrix.symbolic))
