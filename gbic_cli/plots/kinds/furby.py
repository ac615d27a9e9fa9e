"""Furby's view: each bicluster as a small heatmap, with bands for the rows and the columns that they share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch, Rectangle

from gbic_cli.mining.filtering import thresholded
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.text import counted
from gbic_cli.model.types import Floats, Ints
from gbic_cli.plots.charts.cells import add_colour_key
from gbic_cli.plots.charts.maps import add_plane, extremes
from gbic_cli.plots.colours import INK, ColourScale, cell_colours, symbol_colours
from gbic_cli.plots.downsampling import unpooled
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts import furby
from gbic_cli.plots.layouts.maps import strongest_links
from gbic_cli.plots.names import short_label
from gbic_cli.plots.web.view_page import colour_bar, offer_page

AXES = ("row", "column")
BAND_COLOURS, BAND_OPACITY = ("#009E73", "#7B5EA7"), 0.42  # Neither is near a colour of the cells.
SPARE_LINES = 200  # A page holds this many rows and columns beyond a bicluster's own, for lower thresholds to add.
HINT = "Click a bicluster to enlarge it and to see all its bands. Drag it to move it."


def draw_furby(plot: Plot) -> None:
    """Draw the biclusters' heatmaps and bands, after the thresholds have chosen their members."""
    figure, thresholds = plot.figure, (plot.options.row_threshold, plot.options.column_threshold)
    biclusters = plot.top_biclusters()
    for noun, threshold in zip(AXES, thresholds, strict=True):
        if threshold is not None:
            biclusters = [thresholded(bicluster, noun, threshold) for bicluster in biclusters]
    plot.note_lags(biclusters, aligned=True)
    centres, sizes = furby.boxes(biclusters)
    overlaps = furby.overlaps([each if each.cells else Bicluster(each.rows[:0], each.rows[:0]) for each in biclusters])
    links = [strongest_links(counts, furby.BANDS_PER_BOX) for counts in overlaps]
    lines, cells = _read(plot, biclusters, links)
    symbolic = np.concatenate([np.tile(each.symbolic, each.shape[0]) for each in cells])
    together = unpooled(np.concatenate([each.values.ravel() for each in cells])[None], symbolic, plot.view.alphabet)
    scale = ColourScale.of(together, plot.options.limits)

    width, height = (np.ptp(centres, axis=0) + 1) * float(np.interp(len(biclusters), [4, 50], [1.6, 0.95]))
    figure.prefer_size(np.clip(width + 1, 5.6, 20), np.clip(height + 0.9, 3, 18), final=True)
    axes = add_plane(figure, centres, np.full(len(centres), 0.42))
    axes.invert_yaxis()
    for axis in (0, 1):
        _draw_bands(figure, axes, furby.bands(axis, lines[axis], links[axis], centres, sizes))
    for bicluster, block, centre, size in zip(biclusters, cells, centres, sizes, strict=True):
        _draw_box(axes, bicluster, _colours(block, scale), centre - size / 2, size)
    add_colour_key(figure, [axes], together, scale)
    offer_page(plot, "furby.js", HINT, lambda: _for_page(plot, biclusters, links, scale, centres, sizes))
    drawn, linked = (np.count_nonzero(matrices) // 2 for matrices in (links, overlaps))
    if drawn < linked:
        figure.note(f"Each bicluster's widest bands are drawn: {drawn:,} of {linked:,}.")
    for noun, threshold in zip(AXES, thresholds, strict=True):
        if threshold is not None:
            figure.note(f"A {noun} is a member if its absolute weight is above {threshold:g}.")


def _read(
    plot: Plot, biclusters: Sequence[Bicluster], links: Sequence[Floats], held: Sequence[Bicluster] | None = None
) -> tuple[list[list[Ints]], list[Matrix]]:
    """Read the cells of the biclusters, or of the larger ones `held`, in the order that suits their bands.

    Return each one's rows, each one's columns, and the cells.
    """
    held, cells = held or biclusters, []
    lines: list[list[Ints]] = [[], []]
    for number, block in enumerate(plot.view.submatrices([(each.rows, each.index[1]) for each in held])):
        orders = []
        for axis, noun in enumerate(AXES):
            own, strengths = getattr(held[number], f"{noun}s"), links[axis][number]
            linked = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)]
            orders.append(furby.in_order(own, [getattr(biclusters[other], f"{noun}s") for other in linked]))
            lines[axis].append(own[orders[axis]])
        cells.append(plot.view.labelled(block.values[np.ix_(*orders)], lines[0][-1], lines[1][-1]))
    return lines, cells


def _colours(cells: Matrix, scale: ColourScale | None) -> Any:
    return np.rint(255 * cell_colours(unpooled(cells.values, cells.symbolic, cells.alphabet), scale)).astype(np.uint8)


def _draw_box(axes: Axes, bicluster: Bicluster, colours: Any, corner: Floats, size: Floats) -> None:
    (left, top), (right, bottom) = corner, corner + size
    if bicluster.cells:
        axes.imshow(colours, extent=(left, right, bottom, top), interpolation="nearest", zorder=3)
    axes.add_patch(Rectangle((left, top), *size, fill=False, edgecolor=INK, linewidth=0.5, zorder=4))
    name = "{} {:,}×{:,}".format(short_label(bicluster.name, 12), *bicluster.shape)
    backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "linewidth": 0, "alpha": 0.75}
    axes.annotate(name, (left, top), (0, 2.5), textcoords="offset points", size=6, bbox=backing, zorder=5)


def _draw_bands(figure: ChartFigure, axes: Axes, bands: Sequence[furby.Band]) -> None:
    """Draw the bands of one axis, as wide as what they share, and enter them in the key."""
    if not bands:
        return
    counts, colour = extremes(np.array([band.count for band in bands])), BAND_COLOURS[bands[0].axis]
    t = np.linspace(0, 1, 40)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    outlines = []
    for band in bands:
        middle = bezier @ band.curve
        across = np.gradient(middle, axis=0)[:, ::-1] * [1, -1]
        across *= furby.MAX_BAND_WIDTH * band.count / counts[-1] / 2 / np.hypot(*across.T)[:, None]
        outlines += [np.vstack([middle + across, (middle - across)[::-1]]), *band.fans]
    axes.add_collection(PolyCollection(outlines, facecolors=colour, linewidths=0, alpha=BAND_OPACITY))
    widest = counted(int(counts[-1]), f"shared {AXES[bands[0].axis]}")
    figure.key[f"Up to {widest}"] = Patch(facecolor=colour, alpha=BAND_OPACITY)


def _for_page(
    plot: Plot,
    biclusters: Sequence[Bicluster],
    links: Sequence[Floats],
    scale: ColourScale | None,
    centres: Floats,
    sizes: Floats,
) -> dict[str, Any]:
    """Give each box its cells, with those of the rows and columns that a lower threshold could add."""
    floors = [_lowest_threshold(biclusters, noun) for noun in AXES]
    held = []
    for each in biclusters:
        rows, columns = (
            own if floor is None else np.union1d(own, getattr(thresholded(each, noun, floor), f"{noun}s"))
            for own, noun, floor in zip((each.rows, each.columns), AXES, floors, strict=True)
        )
        held.append(Bicluster(rows, columns, details=each.details))
    lines, cells = _read(plot, biclusters, links, held)
    boxes = []
    for number, (each, block) in enumerate(zip(biclusters, cells, strict=True)):
        own, weights = (lines[0][number], lines[1][number]), (each.row_weights, each.column_weights)
        boxes.append(
            {
                "name": each.name,
                "centre": centres[number].tolist(),
                "size": sizes[number],
                "lines": own,
                "found": [np.isin(own[0], each.rows), np.isin(own[1], each.columns)],
                "weights": [None if given is None else given[at] for given, at in zip(weights, own, strict=True)],
                "values": block.values,
                "colours": _colours(block, scale).ravel(),
            }
        )
    return {
        "boxes": boxes,
        "labels": [plot.view.row_labels, plot.view.column_labels],
        "symbolic": plot.view.symbolic,
        "alphabet": plot.view.alphabet,
        "symbolColours": symbol_colours(len(plot.view.alphabet)),
        "scale": scale and colour_bar(scale.colours, "Value"),
        "floors": floors,
        "thresholds": [plot.options.row_threshold, plot.options.column_threshold],
        "bands": {
            "perBox": furby.BANDS_PER_BOX,
            "width": furby.MAX_BAND_WIDTH,
            "fan": furby.FAN,
            "bend": furby.MIN_BEND,
        },
        "opacity": BAND_OPACITY,
        "colours": BAND_COLOURS,
    }


def _lowest_threshold(biclusters: Sequence[Bicluster], noun: str) -> float | None:
    """Return the threshold that adds no more than `SPARE_LINES` to any bicluster, or None if one has no weights."""
    floor = 0.0
    for bicluster in biclusters:
        if (weights := getattr(bicluster, f"{noun}_weights")) is None:
            return None
        left_out = np.sort(np.nan_to_num(np.abs(weights)))[::-1][len(getattr(bicluster, f"{noun}s")) + SPARE_LINES :]
        floor = left_out.max(initial=floor)
    return float(floor)
