"""Drawing cells as colours, with their colour scales and axes. Every heatmap is drawn through this module."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import IdentityTransform
from numpy.typing import NDArray

from gbic_cli.model.types import Floats
from gbic_cli.plots.colours import MISSING, MUTED, ColourScale, cell_colours, symbol_colours
from gbic_cli.plots.downsampling import Bins, Downsampled
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.names import short_label

MAX_SYMBOLS_IN_KEY = 20  # More symbols get a colour bar, since their key would crowd out the chart.
LABELS_PER_INCH = 9  # More tick labels than this would touch.


class _NearestImage(AxesImage):
    """An image in which each dot copies the bytes of its cell.

    Matplotlib's own resampling goes through floats, and needs 200 MB at 300 dpi.
    """

    def make_image(self, renderer: RendererBase, magnification: float = 1.0, unsampled: bool = False) -> Any:
        if unsampled:
            return super().make_image(renderer, magnification, unsampled)
        cells = np.asarray(self.get_array())
        corners = self.get_transform().transform([(0, 0), cells.shape[1::-1]]) * magnification
        frame = np.rint(self.axes.bbox.get_points() * magnification)
        columns, rows = (
            ((np.arange(*dots) + 0.5 - start) / (end - start) * count).astype(int).clip(0, count - 1)
            for dots, (start, end), count in zip(frame.T, corners.T, cells.shape[1::-1], strict=True)
        )
        return cells.take(rows, axis=0).take(columns, axis=1), *frame[0] / magnification, IdentityTransform()


def draw_image(axes: Axes, image: Downsampled, colours: NDArray[np.uint8]) -> None:
    """Draw one colour for each pixel of the image. `colours` holds red, green, blue and opacity."""
    cells = colours.repeat(image.rows.widths, axis=0).repeat(image.columns.widths, axis=1)
    artist = _NearestImage(axes, interpolation="none")
    artist.set_data(cells)
    axes.add_image(artist).set_extent((0, cells.shape[1], cells.shape[0], 0))


def draw_cells(figure: ChartFigure, axes: Axes, image: Downsampled, scale: ColourScale | None) -> None:
    """Draw the image's values."""
    colours = np.rint(cell_colours(image, scale) * 255).astype(np.uint8)
    draw_image(axes, image, np.pad(colours, [(0, 0), (0, 0), (0, 1)], constant_values=255))
    axes.spines[:].set_visible(True)


def add_colour_key(figure: ChartFigure, panels: Sequence[Axes], image: Downsampled, scale: ColourScale | None) -> None:
    """Add the colour bar for numbers, and the key to symbols and missing cells."""
    pixels = image.pixels
    if scale:
        bar = figure.colorbar(scale.colours, ax=panels, extend=scale.extend, shrink=0.6, aspect=22, pad=0.02)
        bar.set_label("Value")
    if pixels.symbolic.any() and len(pixels.alphabet) > MAX_SYMBOLS_IN_KEY:
        last = len(pixels.alphabet) - 1
        bar = figure.colorbar(
            ScalarMappable(Normalize(0, last), ListedColormap(symbol_colours(last + 1))),
            ax=panels,
            shrink=0.6,
            pad=0.02,
        )
        shown = np.linspace(0, last, 11).round().astype(int).tolist()
        bar.set_ticks(shown, labels=[short_label(pixels.alphabet[position], 12) for position in shown])
        bar.set_label("Symbol")
    elif pixels.symbolic.any():
        for symbol, colour in zip(pixels.alphabet, symbol_colours(len(pixels.alphabet)), strict=False):
            figure.key[f"“{short_label(symbol)}”"] = Patch(facecolor=colour, edgecolor=MUTED, linewidth=0.4)
    if (image.present < 1).any():
        figure.key["Missing"] = Patch(facecolor=MISSING, edgecolor=MUTED, linewidth=0.4)


def label_axis(axis: Axis, bins: Bins, labels: Sequence[str], inches: float, title: str) -> None:
    """Label an axis with the names of its rows or columns if there is room, and otherwise with their count."""
    length = len(bins.of)
    if length <= inches * LABELS_PER_INCH and not (bins.pooled or bins.enlarged):
        set_tick_names(axis, np.arange(length, dtype=np.float64) + 0.5, labels, inches)
    else:
        edges = bins.edges
        middle = int(np.searchsorted(edges[bins.of], edges[-1] * 0.45)) if bins.enlarged else length
        locator = MaxNLocator(max(2, int(inches * 1.4)), steps=[1, 2, 5, 10], integer=True)
        ticks: dict[int, int] = {}
        for place in map(int, [0, length, *locator.tick_values(0, length), *locator.tick_values(0, middle)]):
            at = int(edges[bins.of[place] if 0 <= place < length else -1])
            if 0 <= place <= length and all(abs(at - other) > 0.5 * edges[-1] / inches for other in ticks):
                ticks[at] = place
        axis.set_ticks(list(ticks), [f"{place:,}" for place in ticks.values()])
    axis.set_label_text(f"{title}, pooled" if bins.pooled else title)


def set_tick_names(axis: Axis, places: Floats, labels: Sequence[str], inches: float) -> None:
    """Put a name at every place, or at every few where the names would touch."""
    step = max(1, int(np.ceil(len(labels) / (inches * LABELS_PER_INCH))))
    names = [short_label(label, 18) for label in labels[::step]]
    upright = isinstance(axis, XAxis) and len(names) * (max(map(len, names), default=0) + 1) > inches * 15
    axis.set_ticks(places[::step], names, rotation=90 if upright else 0, size=6.5)
    axis.set_tick_params(length=1.5, pad=1.5)
