"""Biclusters as boxes, joined by bands of the rows and the columns that they share, after Furby."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Floats, Ints
from gbic_cli.plots.layouts.forces import on_lattice
from gbic_cli.plots.layouts.maps import linked_discs, strongest_links
from gbic_cli.plots.layouts.membership import runs, shared

BANDS_PER_BOX = 1  # Of each kind, where there are many. Bands are wide, and more of them would hide each other.
BOX_SIDES = 0.22, 0.56  # The least and the greatest side of a box. Neighbouring places are 1 apart.
MAX_BAND_WIDTH = 0.16
FAN = 0.09  # A band ends this far from its box, and fans out from there to the shared lines.
MIN_BEND = 0.15  # A band leaves its box straight for about this far, so that an arc clears both boxes.


@dataclass(frozen=True, eq=False)
class Band:
    """`curve` holds the four points of a cubic Bézier curve, and `fans` the triangles that join it to its boxes."""

    axis: int
    count: int
    curve: Floats
    fans: Floats


def overlaps(biclusters: Sequence[Bicluster]) -> list[Floats]:
    """Count the rows, and then the columns, that each pair of different biclusters shares."""
    sets = [each.rows for each in biclusters], [each.columns for each in biclusters]
    return [shared(members) * (1 - np.eye(len(members))) for members in sets]


def boxes(biclusters: Sequence[Bicluster]) -> tuple[Floats, Floats]:
    """Return each box's centre and its size. Overlap attracts, and each box then takes a place on a lattice."""
    count = len(biclusters)
    pull = sum(strongest_links(counts, BANDS_PER_BOX) / (counts.max() or 1) for counts in overlaps(biclusters))
    points = linked_discs(np.ones(count), np.asarray(pull)).centres
    shapes = np.array([bicluster.shape[::-1] for bicluster in biclusters])
    sizes = np.maximum(BOX_SIDES[1] * np.sqrt(shapes / np.maximum(shapes.max(axis=0), 1)), BOX_SIDES[0])
    return on_lattice(points), sizes


def in_order(lines: Ints, neighbours: Sequence[Ints]) -> Ints:
    """Return the order of a box's rows or columns that keeps those shared with each neighbour in few runs."""
    inside = np.array([np.isin(lines, members) for members in neighbours], bool).reshape(len(neighbours), len(lines))
    # In the order of a Gray code, each run of one neighbour goes on across the boundary of the one before.
    return np.lexsort([lines, *np.logical_xor.accumulate(inside)[::-1]])


def bands(axis: int, lines: Sequence[Ints], links: Floats, centres: Floats, sizes: Floats) -> list[Band]:
    """Lay a band for each link. Rows leave by the left or right edge, and columns by the top or bottom.

    `lines` are each box's rows or columns, as they are drawn. furby.js does the same when a threshold or a box moves.
    """
    laid, out, along = [], np.eye(2)[axis], np.eye(2)[1 - axis]
    for pair in np.argwhere(np.triu(links)):
        distance = (centres[pair[1]] - centres[pair[0]]) @ out
        # Boxes that are level with each other are joined by an arc on one side.
        level = abs(distance) < sizes[pair, axis].mean()
        signs = (1, 1) if level else (np.sign(distance), -np.sign(distance))
        ends, fans = [], []
        for box, other, sign in zip(pair, pair[::-1], signs, strict=True):
            places = np.flatnonzero(np.isin(lines[box], lines[other]))
            edge, span = centres[box] + sign * out * sizes[box] / 2, along * sizes[box]
            port = edge + sign * out * FAN + span * ((places.mean() + 0.5) / len(lines[box]) - 0.5)
            fans += [[port, *(edge + span * (run[:, None] / len(lines[box]) - 0.5))] for run in runs(places)]
            ends.append([port, port + sign * out * max(abs(distance) / 4, MIN_BEND)])
        laid.append(Band(axis, int(links[tuple(pair)]), np.array([*ends[0], *ends[1][::-1]]), np.array(fans)))
    return laid
