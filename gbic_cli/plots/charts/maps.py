"""Charts in the plane: biclusters as a graph, as bubbles and as hulls, and one bicluster's rows in a network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.text import counted
from gbic_cli.model.types import Floats
from gbic_cli.plots.charts.labels import Label, LabelPlacer
from gbic_cli.plots.colours import INK, MISSING, MUTED, PALETTE, colour_of, is_dark, text_colour_on
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts import maps
from gbic_cli.plots.names import short_label

LINK_COLOUR = "#8E959E"
MIN_LINK_WIDTH, MAX_LINK_WIDTH = 0.4, 3.2
# With more links or points than these, their texts would cover each other.
MAX_WEIGHTS_WRITTEN, MAX_POINTS_NAMED = 60, 80


@dataclass(frozen=True, eq=False)
class ColourBy:
    """The measure that colours discs, NaN where it is undefined."""

    name: str
    values: Floats


def graph(
    figure: ChartFigure, biclusters: Sequence[Bicluster], weights: Floats, link: str, colour_by: ColourBy
) -> None:
    """Draw biclusters as linked discs. `weights` counts what each pair has in common, and `link` is its noun."""
    links = maps.strongest_links(weights)
    discs = maps.linked_discs(np.array([bicluster.cells for bicluster in biclusters], float), links)
    axes = add_plane(figure, discs.centres, discs.radii)
    draw_links(figure, axes, discs.centres, links, [counted(int(weight), link) for weight in extremes(links)])
    _draw_discs(figure, axes, biclusters, discs, colour_by)
    drawn, linked = (np.count_nonzero(np.triu(matrix, 1)) for matrix in (links, weights))
    if drawn < linked:
        figure.note(f"Each bicluster's {maps.LINKS_PER_NODE} strongest links are drawn: {drawn:,} of {linked:,}.")
    elif not linked:
        figure.note(f"No pair has any {link}.")


def bubbles(figure: ChartFigure, biclusters: Sequence[Bicluster], colour_by: ColourBy) -> None:
    """Draw biclusters as discs, with similar ones near each other."""
    discs = maps.bubbles(biclusters)
    _draw_discs(figure, add_plane(figure, discs.centres, discs.radii), biclusters, discs, colour_by)
    figure.note("Those that share more rows and columns lie nearer.")


def hulls(
    figure: ChartFigure, biclusters: Sequence[Bicluster], row_labels: Sequence[str], column_labels: Sequence[str]
) -> None:
    """Draw rows and columns as points, and each bicluster as a hull around its members."""
    placed = maps.hulls(biclusters)
    corners = np.vstack(placed.outlines)
    axes = add_plane(figure, corners, np.ones(len(corners)))
    colours = [colour_of(number) for number in range(len(biclusters))]
    fills = [to_rgba(colour, float(np.interp(len(colours), [4, 20], [0.2, 0.1]))) for colour in colours]
    axes.add_collection(PolyCollection(placed.outlines, facecolors=fills, edgecolors=colours, linewidths=0.9))
    rows, columns = np.split(placed.points, [len(placed.rows)])
    axes.add_collection(circles_at(axes, rows, np.full(len(rows), 0.34), facecolors=MUTED, linewidths=0))
    squares = columns[:, None] + 0.36 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    axes.add_collection(PolyCollection(list(squares), facecolors="white", edgecolors=INK, linewidths=0.7, zorder=3))
    figure.key["Row"] = Line2D([], [], linestyle="", marker="o", markersize=3.5, color=MUTED)
    figure.key["Column"] = Line2D([], [], linestyle="", marker="s", markersize=4.5, color=INK, markerfacecolor="white")
    labels, middle = [], placed.points.mean(axis=0)
    for bicluster, outline, colour in zip(biclusters, placed.outlines, colours, strict=True):
        # The side of a hull that faces outwards is the least crowded.
        tip = outline[np.argmax((outline - middle) @ (outline.mean(axis=0) - middle + [0, 1e-6]))]
        labels.append(
            Label(bicluster.name, box_around(tip, 0), colour=text_colour_on(colour), background=colour, size=7.5)
        )
    axes.add_artist(LabelPlacer(axes, labels))
    if len(placed.points) <= MAX_POINTS_NAMED:
        names = [row_labels[row] for row in placed.rows] + [column_labels[column] for column in placed.columns]
        for name, point in zip(names, placed.points, strict=True):
            axes.annotate(short_label(name, 10), point - [0, 0.45], size=5, ha="center", va="top", in_layout=False)
    figure.note("Each hull holds its bicluster's rows and columns, and may pass over others.")


def network(figure: ChartFigure, title: str, names: Sequence[str], weights: Floats, weighted: bool) -> None:
    """Draw the named rows and their interactions. A weight of 0 means that there is none."""
    degrees = np.count_nonzero(weights, axis=1)
    discs = maps.linked_discs(np.ones(len(names)), np.abs(weights))
    radii = np.full(len(names), 0.55)
    axes = add_plane(figure, discs.centres, radii + 1)
    draw_links(figure, axes, discs.centres, weights, [f"Weight {w:g}" for w in extremes(weights)] if weighted else [])
    fills, text_colours = (
        np.where(degrees > 0, PALETTE[0], "white").tolist(),
        np.where(degrees > 0, "white", INK).tolist(),
    )
    axes.add_collection(circles_at(axes, discs.centres, radii, facecolors=fills, edgecolors=PALETTE[0], linewidths=0.8))
    size = 6.5 if len(names) < 50 else 5.5
    busiest = np.argsort(-degrees, kind="stable")
    labels = [
        Label(names[node], box_around(discs.centres[node], radii[node]), size=size, colour_inside=text_colours[node])
        for node in busiest
    ]
    pairs = np.argwhere(np.triu(weights, 1))
    if weighted and len(pairs) <= MAX_WEIGHTS_WRITTEN:
        for pair in pairs:
            middle = box_around(discs.centres[pair].mean(axis=0), 0)
            labels.append(Label(f"{weights[tuple(pair)]:.3g}", middle, MUTED, size=5.5, pinned=True))
    axes.add_artist(LabelPlacer(axes, labels))
    if not degrees.all():
        figure.key["No interaction within the bicluster"] = Line2D(
            [], [], linestyle="", marker="o", color=PALETTE[0], markerfacecolor="white"
        )
    axes.set_title(f"{title}: {counted(len(pairs), 'interaction')} among {counted(len(names), 'row')}")


def add_plane(figure: ChartFigure, centres: Floats, radii: Floats) -> Axes:
    """Add a panel that fits these discs. It has no axes, since directions mean nothing in these charts."""
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    margin = 0.04 * (high - low).max()
    width, height = high - low + 2 * margin
    scale = min(6.4 / width, 5.4 / height, 0.55)
    figure.prefer_size(max(width * scale + 1, 5.6), max(height * scale + 0.8, 2.8))
    axes = figure.add_subplot(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))
    axes.set_aspect("equal")
    axes.set_axis_off()
    return axes


def circles_at(axes: Axes, centres: Floats, radii: Floats, **properties: object) -> EllipseCollection:
    circles = EllipseCollection(2 * radii, 2 * radii, 0, units="xy", offsets=centres, offset_transform=axes.transData)
    circles.set(zorder=2, **properties)
    return circles


def box_around(centre: Floats, radius: float) -> Bbox:
    return Bbox([centre - radius, centre + radius])


def extremes(weights: Floats) -> list[float]:
    """Return the smallest and the largest weight other than 0, or just one if they are equal."""
    present = weights[weights != 0]
    return sorted({present.min(), present.max()}) if len(present) else []


def draw_links(figure: ChartFigure, axes: Axes, centres: Floats, weights: Floats, key: Sequence[str]) -> None:
    """Draw the links with widths that follow their weights. `key` names the weakest and the strongest."""
    pairs, ends = np.argwhere(np.triu(weights, 1)), extremes(weights)
    thickest = float(np.interp(len(pairs), [20, 400], [MAX_LINK_WIDTH, 1.2]))
    if ends:
        key_widths = [MIN_LINK_WIDTH, thickest] if len(ends) == 2 else [0.9]
        widths = np.interp(weights[tuple(pairs.T)], ends, key_widths)
        axes.add_collection(
            LineCollection(list(centres[pairs]), linewidths=list(widths), colors=LINK_COLOUR, alpha=0.8, zorder=1)
        )
        for name, width in zip(key, key_widths, strict=False):
            figure.key[name] = Line2D([], [], color=LINK_COLOUR, linewidth=width)


def _draw_discs(
    figure: ChartFigure, axes: Axes, biclusters: Sequence[Bicluster], discs: maps.Discs, colour_by: ColourBy
) -> None:
    """Draw and name the biclusters' discs, with the colour bar of their measure."""
    known = colour_by.values[np.isfinite(colour_by.values)]
    circles = circles_at(axes, discs.centres, discs.radii, edgecolors=MUTED, linewidths=0.4)
    ends = MaxNLocator().nonsingular(known.min(), known.max()) if len(known) else (0, 1)
    circles.set(array=colour_by.values, cmap=colormaps["viridis"].with_extremes(bad=MISSING), norm=Normalize(*ends))
    axes.add_collection(circles)
    if len(known):
        figure.colorbar(circles, ax=axes, shrink=0.55, aspect=20, pad=0.02, label=colour_by.name)
    if len(known) < len(biclusters):
        figure.key[f"{colour_by.name} is undefined"] = Patch(color=MISSING)
    size = float(np.interp(len(biclusters), [10, 50], [7.5, 5]))
    text_colours = np.where(is_dark(circles.to_rgba(colour_by.values)[:, :3]), "white", INK).tolist()
    labels = [
        Label(
            biclusters[n].name, box_around(discs.centres[n], discs.radii[n]), size=size, colour_inside=text_colours[n]
        )
        for n in np.argsort(-discs.radii, kind="stable")
    ]
    axes.add_artist(LabelPlacer(axes, labels))
    sizes = " to ".join(f"{cells:,}" for cells in extremes(np.array([bicluster.cells for bicluster in biclusters])))
    figure.note(f"A disc's area shows its bicluster's cells: {sizes}.")
