"""Heatmaps of the whole matrix with its biclusters, and the layout in which each bicluster is one block."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.text import counted
from gbic_cli.plots.charts.cells import add_colour_key, draw_cells, draw_image, label_axis
from gbic_cli.plots.charts.outlines import FOUND, PLANTED, add_outline_key, draw_lanes, draw_outlines
from gbic_cli.plots.colours import ColourScale
from gbic_cli.plots.downsampling import Downsampled, downsample
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts import ordering
from gbic_cli.plots.layouts.marks import marks_as_written, reordered_marks
from gbic_cli.plots.source import MatrixView

MAX_LANES = 24  # More lanes in the margins would leave the heatmap too little room.
PLOT_SHARE = 0.7  # A heatmap takes at least this share of the figure's width and height, so no pixel is lost.
FADE_OPACITY = 185  # Of 255. Faded cells recede, and their pattern can still be made out.

Limits = tuple[float, float] | None


def heatmap(
    figure: ChartFigure,
    view: MatrixView,
    biclusters: Sequence[Bicluster],
    found: Sequence[Bicluster] | None = None,
    *,
    top: int | None = None,
    reorder: bool = True,
    to_scale: bool = False,
    fade: bool = False,
    limits: Limits = None,
) -> None:
    """Fill a figure with the matrix and its biclusters. Without `top`, it marks as many as stay readable."""
    biclusters, found = [each.spanned() for each in biclusters], found and [each.spanned() for each in found]
    figure.prefer_size(6.8, 5.6)
    axes = figure.add_subplot()
    outlined = reorder and bool(biclusters or found)
    if outlined:
        marks = reordered_marks(view, biclusters, found or [], top)
    else:
        marks = marks_as_written(view, biclusters, found or [], top or MAX_LANES // (2 if found else 1))
    layers = [(marks.planted, PLANTED), (marks.found, FOUND)]
    enlarged = len(marks.planted) + len(marks.found) if outlined and not to_scale else 0
    image = downsample(view, marks.rows, marks.columns, _pixels(figure), enlarged)
    scale = ColourScale.of(image, limits)
    _draw(figure, axes, image, scale, _inches(figure))
    if fade:
        _fade(figure, axes, image)
    if outlined:
        draw_outlines(figure, axes, image, layers)
    elif biclusters or found:
        draw_lanes(figure, axes, image, layers, _inches(figure))
    add_colour_key(figure, [axes], image, scale)
    if found is not None:
        add_outline_key(figure, outlined)
    if len(marks.planted) < len(biclusters):
        kind = "biclusters" if found is None else "planted biclusters"
        figure.note(f"The first {len(marks.planted)} of {len(biclusters):,} {kind} are marked.")
    if found and len(marks.found) < len(found):
        which = ", among them the match of each marked planted one" if biclusters else ""
        figure.note(f"{len(marks.found)} of {len(found):,} found biclusters are marked{which}.")


def layout(figure: ChartFigure, view: MatrixView, biclusters: Sequence[Bicluster], limits: Limits = None) -> None:
    """Fill a figure with the biclusters' rows and columns, repeated where needed so that each is one block."""
    figure.prefer_size(6.8, 5.6)
    axes = figure.add_subplot()
    rows, columns = ordering.lay_out([each.spanned() for each in biclusters])
    image = downsample(view, rows, columns, _pixels(figure), len(biclusters))
    scale = ColourScale.of(image, limits)
    _draw(figure, axes, image, scale, _inches(figure))
    _fade(figure, axes, image)
    draw_outlines(figure, axes, image, [(biclusters, PLANTED)])
    add_colour_key(figure, [axes], image, scale)
    for axis, order, noun in [(axes.yaxis, rows, "row"), (axes.xaxis, columns, "column")]:
        distinct = counted(len(order.indices) - order.repeats, noun)
        axis.set_label_text(f"{distinct} of biclusters, with {counted(order.repeats, 'repeat')}")
    if image.pooled:
        figure.note("Cells are pooled.")


def _inches(figure: ChartFigure) -> tuple[float, float]:
    """Estimate the heatmap's height and width, before the figure has been laid out."""
    return figure.get_figheight() * 0.8, figure.get_figwidth() * 0.75


def _pixels(figure: ChartFigure) -> tuple[int, int]:
    return int(figure.bbox.height * PLOT_SHARE), int(figure.bbox.width * PLOT_SHARE)


def _draw(
    figure: ChartFigure, axes: Axes, image: Downsampled, scale: ColourScale | None, inches: tuple[float, float]
) -> None:
    """Draw the cells and the axes, with a white line between numeric and symbolic columns."""
    draw_cells(figure, axes, image, scale)
    for axis, bins, labels, room, title in [
        (axes.yaxis, image.rows, image.pixels.row_labels, inches[0], "Rows"),
        (axes.xaxis, image.columns, image.pixels.column_labels, inches[1], "Columns"),
    ]:
        moved = (np.diff(bins.order.indices) != 1).any()
        label_axis(axis, bins, labels, room, f"{title}, reordered" if moved else title)
    if len(seams := np.flatnonzero(np.diff(image.pixels.symbolic))) == 1:
        axes.axvline(image.columns.edges[seams[0] + 1], color="white", linewidth=2.5, zorder=2)
    if image.rows.enlarged or image.columns.enlarged:
        figure.note("Biclusters are enlarged: see the ticks.")


def _fade(figure: ChartFigure, axes: Axes, image: Downsampled) -> None:
    veil = np.full((*image.in_bicluster.shape, 4), 255, np.uint8)
    veil[..., 3] = np.where(image.in_bicluster, 0, FADE_OPACITY)
    draw_image(axes, image, veil)
    figure.note("Cells outside biclusters are faded.")
