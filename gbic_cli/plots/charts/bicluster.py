"""Charts of a single bicluster: its labelled heatmap, and the profiles of its rows against the other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Ints
from gbic_cli.plots.charts.cells import add_colour_key, draw_cells, label_axis, set_tick_names
from gbic_cli.plots.colours import FAINT, INK, MUTED, PALETTE, ColourScale, cell_colours, is_dark
from gbic_cli.plots.downsampling import Downsampled, downsample
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts.close_up import close_up_order, even_sample
from gbic_cli.plots.layouts.ordering import as_written
from gbic_cli.plots.names import short_label
from gbic_cli.plots.source import MatrixView, submatrix

MAX_PROFILES, MAX_OTHER_PROFILES = 200, 100  # More lines would only merge into a solid band.
MAX_POINTS = 20_000  # A wide bicluster gets fewer lines, which keeps an SVG small.
MIN_PROFILES = 10  # Enough lines to show a pattern, however wide the bicluster is.
SYMBOL_SPREAD = 0.3  # Lines at one symbol fan out over this share of the gap between symbols.
# The most rows, columns and letters to an inch at which values can still be written on their cells.
ROWS_PER_INCH, COLUMNS_PER_INCH, LETTERS_PER_INCH = 7, 6, 19


@dataclass(frozen=True, eq=False)
class CloseUp:
    """A bicluster's cells, and a sample of the `other_count` other rows in the same columns."""

    title: str
    cells: Matrix
    others: Floats
    other_count: int
    columns_sorted: bool


def close_ups(view: MatrixView, biclusters: Sequence[Bicluster], reorder: bool = True) -> list[CloseUp]:
    """Read each bicluster's cells, and a sample of the other rows, in one pass over the matrix."""
    wanted = []
    for bicluster in biclusters:
        others = np.delete(np.arange(view.shape[0]), bicluster.rows)
        sample = others[_lines_to_draw(len(others), MAX_OTHER_PROFILES, len(bicluster.columns))]
        wanted += [(bicluster.rows, bicluster.index[1]), (sample, bicluster.columns)]
    blocks = view.submatrices(wanted)
    return [
        _close_up(bicluster, cells, others.values, view.shape[0] - len(bicluster.rows), reorder)
        for bicluster, cells, others in zip(biclusters, blocks[::2], blocks[1::2], strict=True)
    ]


def bicluster_heatmap(figure: ChartFigure, close_up: CloseUp, limits: tuple[float, float] | None = None) -> None:
    """Fill a figure with one bicluster's heatmap."""
    rows, columns = close_up.cells.shape
    figure.prefer_size(float(np.clip(1.9 + 0.45 * columns, 4, 7.5)), float(np.clip(1.6 + 0.14 * rows, 3, 12.5)))
    axes = figure.add_subplot(title=close_up.title)
    _heatmap_panel(figure, axes, close_up, (figure.get_figheight() - 1.2, figure.get_figwidth() - 1.6), limits)


def profiles(figure: ChartFigure, biclusters: Sequence[CloseUp]) -> None:
    """Fill a figure with one panel of profiles for each bicluster."""
    across = 2 if len(biclusters) == 4 else 3 if len(biclusters) <= 12 else 4
    panels = figure.panels(len(biclusters), across, (6, 3.2) if len(biclusters) == 1 else (2.5, 1.9))
    for axes, close_up in zip(panels, biclusters, strict=True):
        _profiles_panel(figure, axes, close_up, figure.get_figwidth() / min(across, len(biclusters)) - 0.7)
        axes.set_title(close_up.title, size=9 if len(biclusters) == 1 else 7.5)


def side_by_side(
    figure: ChartFigure, close_up: CloseUp, inches: tuple[float, float], limits: tuple[float, float] | None = None
) -> Axes:
    """Draw the heatmap, about `inches` high and wide, beside the profiles, and return the axes of the profiles."""
    left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.1})
    _heatmap_panel(figure, left, close_up, inches, limits)
    _profiles_panel(figure, right, close_up, inches[1])
    return cast(Axes, right)


def _heatmap_panel(
    figure: ChartFigure,
    axes: Axes,
    close_up: CloseUp,
    inches: tuple[float, float],
    limits: tuple[float, float] | None,
) -> None:
    cells = close_up.cells
    rows, columns = (as_written([], length) for length in cells.shape)
    image = downsample(MatrixView.of(cells), rows, columns, (int(inches[0] * figure.dpi), int(inches[1] * figure.dpi)))
    scale = ColourScale.of(image, limits)
    draw_cells(figure, axes, image, scale)
    add_colour_key(figure, [axes], image, scale)
    label_axis(axes.yaxis, image.rows, cells.row_labels, inches[0], "Rows")
    label_axis(axes.xaxis, image.columns, cells.column_labels, inches[1], _columns_title(close_up))
    if cells.shape[0] <= inches[0] * ROWS_PER_INCH and cells.shape[1] <= inches[1] * COLUMNS_PER_INCH:
        _write_values(axes, image, scale, inches[1])


def _write_values(axes: Axes, image: Downsampled, scale: ColourScale | None, inches: float) -> None:
    """Write each value on its cell, if the longest fits."""
    texts = np.array(_cell_texts(image.pixels))
    if (np.char.str_len(texts).max() + 0.5) * texts.shape[1] <= inches * LETTERS_PER_INCH:
        dark = is_dark(cell_colours(image, scale))
        for (row, column), text in np.ndenumerate(texts):
            colour = "white" if dark[row, column] else INK
            words = short_label(str(text))
            axes.text(column + 0.5, row + 0.5, words, color=colour, size=6, ha="center", va="center", in_layout=False)


def _cell_texts(cells: Matrix) -> list[list[str]]:
    def text(value: float, symbolic: bool) -> str:
        return "" if np.isnan(value) else cells.alphabet[int(value)] if symbolic else f"{value:.12g}"

    return [list(map(text, row, cells.symbolic)) for row in cells.values.tolist()]


def _profiles_panel(figure: ChartFigure, axes: Axes, close_up: CloseUp, inches: float) -> None:
    """Draw a sample of the bicluster's rows as lines, over a sample of the other rows in grey."""
    rows, columns = close_up.cells.shape
    cells = submatrix(close_up.cells, _lines_to_draw(rows, MAX_PROFILES, columns), np.arange(columns))
    shown, xs = cells.shape[0], np.arange(columns, dtype=float)
    heights = _set_up_heights(axes, np.vstack([cells.values, close_up.others]), cells, shown)
    opacity = float(np.clip(3 / np.sqrt(shown), 0.25, 0.9))
    for ys, colour, width, alpha in [(heights[shown:], FAINT, 0.4, 0.55), (heights[:shown], PALETTE[0], 0.8, opacity)]:
        for part in (cells.symbolic, ~cells.symbolic):
            _draw_lines(axes, xs[part], ys[:, part], colour, width, alpha)
    axes.set(xlim=(-0.3, columns - 0.7), xlabel=_columns_title(close_up))
    set_tick_names(axes.xaxis, xs, cells.column_labels, inches)
    figure.key["Rows of the bicluster"] = Line2D([], [], color=PALETTE[0])
    if len(close_up.others):
        figure.key["Other rows"] = Line2D([], [], color=FAINT)
    if shown < rows:
        figure.note("A large bicluster's profiles are an even sample of its rows.")
    if len(close_up.others) < close_up.other_count:
        figure.note("The other rows are an even sample.")


def _draw_lines(axes: Axes, xs: Floats, ys: Floats, colour: str, width: float, alpha: float) -> None:
    points = np.stack(np.broadcast_arrays(xs, ys), axis=-1)
    if ys.size:
        axes.add_collection(LineCollection(list(points), colors=colour, linewidths=width, alpha=alpha), autolim=False)
        # A value between two missing ones is on no line.
        present = np.pad(np.isfinite(ys), [(0, 0), (1, 1)])
        alone = points[present[:, 1:-1] & ~present[:, :-2] & ~present[:, 2:]]
        axes.plot(*alone.T, ".", color=colour, markersize=4 * width, alpha=alpha, markeredgewidth=0, scaley=False)


def _set_up_heights(axes: Axes, values: Floats, cells: Matrix, members: int) -> Floats:
    """Set up the vertical axes, and return the height of each value. The first `members` rows are the bicluster's.

    Symbols have a scale of their own. They are fanned out, since equal rows would otherwise be one line.
    """
    symbolic, levels = cells.symbolic, len(cells.alphabet)
    numbers = values[:, ~symbolic][np.isfinite(values[:, ~symbolic])]
    low, high = (numbers.min(), numbers.max()) if len(numbers) else (0.0, 1.0)
    margin = 0.05 * (high - low or abs(high) or 1)
    low, high = low - margin, high + margin
    axes.set(ylim=(low, high), ylabel="Value")
    axes.yaxis.set_major_locator(MaxNLocator(5))
    if not symbolic.any():
        return values
    fan = np.concatenate([np.linspace(-0.5, 0.5, count + 2)[1:-1] for count in (members, len(values) - members)])
    heights = np.where(symbolic, low + (values + 0.5 + SYMBOL_SPREAD * fan[:, None]) * (high - low) / levels, values)
    axis = axes.yaxis if symbolic.all() else axes.secondary_yaxis("right").yaxis
    set_tick_names(axis, low + (np.arange(levels) + 0.5) * (high - low) / levels, cells.alphabet, 1.3)
    axis.set_label_text("Symbol")
    if not symbolic.all():
        axes.axvline(symbolic.argmax() - 0.5, color=MUTED, linewidth=0.6, linestyle=":")
    return heights


def _columns_title(close_up: CloseUp) -> str:
    return "Columns, sorted" if close_up.columns_sorted else "Columns"


def _close_up(bicluster: Bicluster, cells: Matrix, others: Floats, other_count: int, reorder: bool) -> CloseUp:
    rows, columns = close_up_order(bicluster, cells.values, cells.symbolic, reorder)
    title = f"Bicluster {short_label(bicluster.name)}: {cells.shape[0]:,} × {cells.shape[1]:,}"
    return CloseUp(
        title, submatrix(cells, rows, columns), others[:, columns], other_count, bool((np.diff(columns) < 0).any())
    )


def _lines_to_draw(count: int, max_count: int, width: int) -> Ints:
    """Choose evenly spaced rows among `count`, and fewer of them if they are wide."""
    return even_sample(count, min(max_count, max(MIN_PROFILES, MAX_POINTS // max(width, 1))))
