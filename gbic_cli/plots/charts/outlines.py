"""Marks on a heatmap: outlines for biclusters that are brought together, and lanes in the margins otherwise."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Floats, Ints
from gbic_cli.plots.charts.labels import Label, LabelPlacer
from gbic_cli.plots.colours import INK, PALETTE, colour_of, text_colour_on
from gbic_cli.plots.downsampling import Bins, Downsampled
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts.marks import clutter_score
from gbic_cli.plots.layouts.membership import runs
from gbic_cli.plots.names import short_label

MAX_PIECES = 150  # For one bicluster. More rectangles would hide the cells, and swell an SVG.
MAX_LABELLED_PIECES = 4  # A bicluster's name is repeated on this many pieces at most.
MIN_LABELLED_AREA = 1 / 3  # Of its largest piece. A smaller one is not worth a label.
MAX_LABELS = 40  # Where there would be more, each bicluster is named only once.
LANE_INCHES = 0.09


@dataclass(frozen=True)
class OutlineStyle:
    """How one layer of biclusters is marked. `casing` is a wider line under the outline, which sets it off.

    Found outlines are dashed as well as coloured, so that a planted outline shows through them.
    """

    colour: str
    casing: str
    dashes: tuple[float, ...]
    label_background: str
    lane: str


PLANTED = OutlineStyle(INK, "white", (), "white", INK)
FOUND = OutlineStyle("#FFE100", INK, (2.5, 2), "#FFEE70", PALETTE[4])

Layers = Sequence[tuple[Sequence[Bicluster], OutlineStyle]]


def _runs(bins: Bins, number: int) -> Ints:
    """Return the start and stop of each run of one bicluster's bins, in the image's coordinates."""
    return bins.edges[runs(bins.of[bins.order.places[number]])]


def _corners(row_runs: Ints, column_runs: Ints) -> Ints:
    """Return a rectangle for each run of rows and each run of columns, the largest first."""
    ys, xs = np.broadcast_arrays(row_runs[:, None, [0, 0, 1, 1]], column_runs[None, :, [0, 1, 1, 0]])
    corners = np.stack([xs, ys], axis=-1).reshape(-1, 4, 2)
    return corners[np.argsort(-(corners[:, 2] - corners[:, 0]).prod(axis=1), kind="stable")]


def _longest(spans: Ints) -> Ints:
    return spans[np.argsort(spans[:, 0] - spans[:, 1], kind="stable")[:MAX_PIECES]]


def _pieces(figure: ChartFigure, image: Downsampled, number: int) -> Floats:
    """Return the rectangles that outline one bicluster."""
    pieces = _corners(_longest(_runs(image.rows, number)), _longest(_runs(image.columns, number)))
    if len(pieces) > MAX_PIECES:
        figure.note(f"Of a bicluster in many pieces, the largest {MAX_PIECES} are outlined.")
    return pieces[:MAX_PIECES].astype(float)


def draw_outlines(figure: ChartFigure, axes: Axes, image: Downsampled, layers: Layers) -> None:
    """Outline and name the biclusters of each layer."""
    numbers = itertools.count()
    shapes = [[_pieces(figure, image, next(numbers)) for _ in biclusters] for biclusters, _ in layers]
    named = []
    for (biclusters, style), pieces in zip(layers, shapes, strict=True):
        colours, backgrounds = [style.colour] * len(pieces), [style.label_background] * len(pieces)
        if not any(shapes[1:]) and _needs_colours(biclusters, pieces):
            colours = backgrounds = [colour_of(number) for number in range(len(pieces))]
            pieces = [_inset(rectangles, image, number % 4) for number, rectangles in enumerate(pieces)]
        polygons = [piece for rectangles in pieces for piece in rectangles]
        edge_colours = [colour for colour, rectangles in zip(colours, pieces, strict=True) for _ in rectangles]
        width = float(np.interp(len(polygons), [30, 600], [0.9, 0.3])) * (1.4 if len(set(colours)) > 1 else 1)
        for edges, wider in [([style.casing], 1.8 if style.dashes else 2.4), (edge_colours, 1)]:
            # Dashes are measured in line widths, and the casing's must fall on the line's.
            dashes = (0, tuple(dash / wider for dash in style.dashes)) if style.dashes else "solid"
            lines = PolyCollection(polygons, facecolors="none", edgecolors=edges, linewidths=width * wider, zorder=3)
            lines.set(linestyle=dashes, clip_on=False, in_layout=False, joinstyle="miter")
            axes.add_collection(lines, autolim=False)
        for bicluster, rectangles, background in zip(biclusters, pieces, backgrounds, strict=True):
            areas = (rectangles[:MAX_LABELLED_PIECES, 2] - rectangles[:MAX_LABELLED_PIECES, 0]).prod(axis=1)
            for rank, piece in enumerate(rectangles[:MAX_LABELLED_PIECES][areas >= areas.max() * MIN_LABELLED_AREA]):
                named.append((rank, Label(bicluster.name, Bbox(piece[[0, 2]]), text_colour_on(background), background)))
    named.sort(key=lambda pair: pair[0])
    axes.add_artist(LabelPlacer(axes, [label for rank, label in named if not rank or len(named) <= MAX_LABELS]))


def _needs_colours(biclusters: Sequence[Bicluster], pieces: Sequence[Floats]) -> bool:
    """Say whether the outlines are so broken and so overlapping that each needs a colour of its own."""
    counts = np.array([len(rectangles) for rectangles in pieces])
    return bool(counts.sum() > 2 * len(counts) and clutter_score(biclusters, counts) > 2 * counts.sum())


def _inset(pieces: Floats, image: Downsampled, steps: int) -> Floats:
    """Shrink the rectangles a little, so that edges which coincide can all be seen."""
    extent = np.array([image.columns.edges[-1], image.rows.edges[-1]])
    margins = np.minimum(steps * 0.003 * extent, (pieces[:, 2] - pieces[:, 0]) / 3)
    return np.asarray(pieces + margins[:, None] * [[1, 1], [-1, 1], [-1, -1], [1, -1]])


def draw_lanes(
    figure: ChartFigure, axes: Axes, image: Downsampled, layers: Layers, inches: tuple[float, float]
) -> None:
    """Mark each bicluster's rows and columns in a lane of each margin, since a scattered one has no outline."""
    members = [(bicluster, style) for biclusters, style in layers for bicluster in biclusters]
    height, width = inches
    depth = LANE_INCHES * len(members) + 0.02
    right = axes.inset_axes((1.01, 0, depth / width, 1), xlim=(0, len(members)), ylim=axes.get_ylim())
    above = axes.inset_axes((0, 1.01, 1, depth / height), ylim=(len(members), 0), xlim=axes.get_xlim())
    for number, (_, style) in enumerate(members):
        lane = np.array([[number + 0.15, number + 0.85]])
        marks = [_corners(_runs(image.rows, number), lane), _corners(lane, _runs(image.columns, number))]
        for margin, corners in zip([right, above], marks, strict=True):
            margin.add_collection(PolyCollection(list(corners), color=style.lane, linewidths=0.15), autolim=False)
    names = [short_label(bicluster.name, 12) for bicluster, _ in members]
    right.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90, size=5.5)
    above.set_yticks(np.arange(len(names)) + 0.5, names, size=5.5)
    for margin, unused in [(right, right.yaxis), (above, above.xaxis)]:
        unused.set_visible(False)
        margin.set_facecolor("#F1F3F4")
        margin.spines[:].set_visible(False)
        margin.tick_params(length=0, pad=2)
    figure.note("The margins mark each bicluster's rows and columns.")


def add_outline_key(figure: ChartFigure, outlined: bool) -> None:
    if outlined:
        figure.key["Planted"] = Patch(facecolor="white", edgecolor=INK)
        figure.key["Found"] = Patch(facecolor=FOUND.label_background, edgecolor=INK, linestyle="--")
    else:
        figure.key.update(Planted=Patch(color=PLANTED.lane), Found=Patch(color=FOUND.lane))
