"""Placing biclusters in the plane: as linked discs, as bubbles, and as hulls around their rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.types import Floats, Ints
from gbic_cli.plots.layouts.forces import place_by_distance, place_graph, sunflower
from gbic_cli.plots.layouts.membership import concatenated, group_by_membership, shared

LINKS_PER_NODE = 3  # A planar graph has under three links for each node, so more must cross each other.
MAX_GROUPS_IN_HULLS = 2000  # Placing the groups takes cubic time.


@dataclass(frozen=True, eq=False)
class Discs:
    centres: Floats
    radii: Floats


@dataclass(frozen=True, eq=False)
class Hulls:
    """The points of the `rows` and then of the `columns`, about 2 units apart, and a polygon for each bicluster."""

    rows: Ints
    columns: Ints
    points: Floats
    outlines: list[Floats]


def strongest_links(weights: Floats, per_node: int = LINKS_PER_NODE) -> Floats:
    """Keep every link of a sparse graph, but only each node's strongest links in a dense one."""
    weights = weights * (1 - np.eye(len(weights)))
    if np.count_nonzero(weights) <= 2 * per_node * len(weights):
        return weights
    kept = np.zeros(weights.shape, bool)
    np.put_along_axis(kept, np.argsort(-weights, axis=1, kind="stable")[:, :per_node], True, axis=1)
    return weights * (kept | kept.T)


def linked_discs(areas: Floats, weights: Floats) -> Discs:
    """Place discs of these areas, with a shorter spring for a stronger link."""
    radii = _radii(areas)
    slack = 3 - 2 * weights / (weights.max(initial=0) or 1)
    return Discs(place_graph((weights > 0) * (radii[:, None] + radii + slack), radii + 0.45), radii)


def similarity(biclusters: Sequence[Bicluster]) -> Floats:
    """Return each pair's mean Jaccard index of rows and of columns, which can be positive with no cell shared."""
    counts = shared([b.rows for b in biclusters]), shared([b.spanned().columns for b in biclusters])
    rows, columns = (both / np.maximum(np.add.outer(both.diagonal(), both.diagonal()) - both, 1) for both in counts)
    return np.asarray((rows + columns) / 2)


def bubbles(biclusters: Sequence[Bicluster], areas: Floats | None = None) -> Discs:
    """Place a disc for each bicluster, with similar ones near each other. By default its area shows its cells."""
    radii = _radii(np.array([bicluster.cells for bicluster in biclusters], float) if areas is None else areas)
    similarities = similarity(biclusters) * (1 - np.eye(len(radii)))
    # The most similar pair touches, so that clusters show however little they share.
    distances = (1 - 0.9 * similarities / (similarities.max() or 1)) * (2.3 * np.sqrt((radii**2).sum()))
    return Discs(place_by_distance(distances, radii + 0.04), radii)


def hulls(biclusters: Sequence[Bicluster]) -> Hulls:
    """Place the biclusters' rows and columns, and outline each bicluster.

    Rows and columns that lie in exactly the same biclusters move as one disc, with a spring to the centre of each of
    those biclusters.
    """
    height = int(concatenated([b.rows for b in biclusters]).max(initial=0)) + 1
    sets = [concatenated([b.rows, b.spanned().columns + height]) for b in biclusters]
    groups = group_by_membership(sets)
    count = len(groups.indices)
    if count > MAX_GROUPS_IN_HULLS:
        raise InputError(f"These {len(sets)} biclusters overlap in too many ways for hulls. Draw fewer with --top")
    radii = np.concatenate([np.sqrt(groups.sizes) + 0.7, np.full(len(sets), 0.01)])
    lengths = np.zeros((len(radii), len(radii)))
    link_lengths = 1.6 * np.sqrt([len(members) for members in sets]) + 1
    exclusive = groups.inside.sum(axis=1, keepdims=True) == 1
    lengths[:count, count:] = groups.inside * np.where(exclusive, 0.3 * link_lengths, link_lengths)
    centres = place_graph(lengths + lengths.T, radii)
    indices = concatenated(groups.indices)
    points = np.vstack(
        [centre + sunflower(len(group))[::-1] for centre, group in zip(centres, groups.indices, strict=False)]
    )
    points, indices = points[np.argsort(indices)], np.sort(indices)
    # Margins differ, so that the outlines of hulls that share an edge can be told apart.
    outlines = [_hull(points[indices.searchsorted(members)], 1.1 + 0.25 * (n % 4)) for n, members in enumerate(sets)]
    return Hulls(indices[indices < height], indices[indices >= height] - height, points, outlines)


def _radii(areas: Floats) -> Floats:
    return np.asarray(np.sqrt(np.maximum(areas, 1) / areas.max(initial=1)))


def _hull(points: Floats, margin: float) -> Floats:
    """Return the convex hull of the points, with a rounded margin."""
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = (points[:, None] + margin * np.column_stack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)
    return np.asarray(ring[ConvexHull(ring).vertices])
