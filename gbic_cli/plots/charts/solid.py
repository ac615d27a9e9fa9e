"""Three-dimensional charts, seen from one fixed side: the mountains, the surface and the forest.

Points are projected here, and not by mplot3d, which paints shapes of unequal size in the wrong order.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LightSource

from gbic_cli.model.types import Floats
from gbic_cli.plots.charts.labels import Label, LabelPlacer
from gbic_cli.plots.charts.maps import box_around
from gbic_cli.plots.colours import INK, MUTED
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts.forest import Tiles
from gbic_cli.plots.layouts.terrain import Terrain
from gbic_cli.plots.names import short_label

TURN, TILT = np.radians(28), np.radians(36)  # The viewer stands this far to the right of the front, and above it.
EYE = np.array([np.sin(TURN) * np.cos(TILT), -np.cos(TURN) * np.cos(TILT), np.sin(TILT)])
RIGHT = np.array([np.cos(TURN), np.sin(TURN), 0])
WALL_SHADES = 0.8, 0.62  # The brightness of a bar's front and of its right side.
MIN_NAME_GAP = 0.022  # Of the floor's side. The names of narrower rows and columns would touch.


def project(points: Any) -> Floats:
    """Turn x, y and z, along the last axis, into places on the paper."""
    return np.asarray(np.asarray(points) @ np.column_stack([RIGHT, np.cross(EYE, RIGHT)]))


def add_stage(figure: ChartFigure) -> Axes:
    """Add a panel without axes, which grows to fit what is drawn on it."""
    figure.prefer_size(7.4, 5.8)
    axes = figure.add_subplot(aspect="equal", xmargin=0.03, ymargin=0.03)
    axes.set_axis_off()
    return axes


def draw_lines(axes: Axes, lines: Floats, **look: Any) -> None:
    axes.add_collection(LineCollection(list(project(lines)), **{"colors": INK, "linewidths": 0.6, "zorder": 1, **look}))
    axes.autoscale_view()


def draw_faces(axes: Axes, faces: Floats, colours: Floats, **look: Any) -> None:
    """Paint four-sided faces in their order. An edge of the face's own colour closes the seams between them."""
    look = {"edgecolors": "face", "linewidths": 0.25, "rasterized": True, **look}
    corners: Any = project(faces).reshape(-1, 4, 2)
    axes.add_collection(PolyCollection(corners, facecolors=colours.reshape(len(corners), -1), **look))
    axes.autoscale_view()


def rectangles(xs: Floats, ys: Floats, z: Floats | float) -> Floats:
    """Return the level faces of a grid. Their corners run from back left to back right, front right and front left."""
    x, y = np.column_stack([xs[:-1], xs[1:], xs[1:], xs[:-1]]), np.column_stack([ys[:-1], ys[:-1], ys[1:], ys[1:]])
    return np.stack(np.broadcast_arrays(x, y[:, None], np.asarray(z)[..., None]), axis=-1)


def draw_pole(axes: Axes, foot: Sequence[float], ticks: Mapping[str, float], title: str) -> None:
    """Draw an upright axis. `ticks` maps each tick's text to its height."""
    places = project([[*foot, z] for z in ticks.values()])
    axes.plot(*places.T, color=MUTED, linewidth=0.6, marker=0, markersize=3)
    for text, place in zip(ticks, places, strict=True):
        axes.annotate(text, place, (-5, 0), textcoords="offset points", size=7, ha="right", va="center")
    beside = -12 - 4.5 * max(map(len, ticks)), 0
    axes.annotate(title, places.mean(axis=0), beside, textcoords="offset points", rotation=90, ha="center", va="center")


def draw_terrain(axes: Axes, terrain: Terrain, colours: Floats, names: Sequence[str], rise: float) -> None:
    """Draw the ground with a colour at each point, and name the summits. A height of 1 is drawn as `rise`."""
    z = terrain.heights * rise
    faces = rectangles(terrain.xs, terrain.ys, 0)
    faces[..., 2] = np.stack([z[:-1, :-1], z[:-1, 1:], z[1:, 1:], z[1:, :-1]], axis=-1)
    normals = np.cross(faces[..., 3, :] - faces[..., 1, :], faces[..., 2, :] - faces[..., 0, :])
    light = LightSource(225, 50).direction @ (normals / np.linalg.norm(normals, axis=-1, keepdims=True))[..., None]
    draw_faces(axes, faces, (colours[:-1, :-1] * (0.76 + 0.3 * light)).clip(0, 1))
    size = float(np.interp(len(names), [10, 50], [7.5, 5.5]))
    summits = project(terrain.summits * [1, 1, rise]) + np.array([0, 0.016])
    axes.update_datalim(summits + np.array([0, 0.02]))
    labels = [Label(name, box_around(summit, 0), size=size) for name, summit in zip(names, summits, strict=True)]
    axes.add_artist(LabelPlacer(axes, labels))


def draw_bars(axes: Axes, tiles: Tiles, heights: Floats, colours: Floats) -> None:
    """Draw each tile as a bar that stands on the floor."""
    tops = rectangles(tiles.xs, tiles.ys, heights)
    front, right = tops[..., [3, 2, 2, 3], :], tops[..., [2, 1, 1, 2], :]
    front[..., 2:, 2] = right[..., 2:, 2] = 0
    shaded = colours[:, :, None] * np.array([*WALL_SHADES, 1])[:, None]
    draw_faces(axes, np.stack([front, right, tops], axis=2), shaded)


def name_edges(axes: Axes, tiles: Tiles, names: Sequence[Sequence[str]], titles: Sequence[str], out: float) -> None:
    """Name the rows along the right edge and the columns along the front, `out` beyond it, or give their titles."""
    for axis, edges in enumerate([tiles.ys, tiles.xs]):
        named = np.abs(np.diff(edges)).min() >= MIN_NAME_GAP and len(names[axis]) == tiles.edges[axis][-1]
        outwards = project([0, -1, 0] if axis else [1, 0, 0])
        slope = outwards if named else project([1, 0, 0] if axis else [0, 1, 0])
        look: dict[str, Any] = {"rotation": np.degrees(np.arctan(slope[1] / slope[0])), "rotation_mode": "anchor"}
        look |= {"ha": ("left", "right")[axis], "size": 5.5} if named else {"ha": "center"}
        texts = [short_label(name, 14) for name in names[axis]] if named else [titles[axis]]
        for text, at in zip(texts, (edges[1:] + edges[:-1]) / 2 if named else [0.5], strict=True):
            place = project([at, 0, 0] if axis else [1, at, 0]) + outwards * (out + (0.015 if named else 0.06))
            axes.annotate(text, tuple(place), va="center", annotation_clip=False, **look)
