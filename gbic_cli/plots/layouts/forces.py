"""Force-directed placement of discs: springs between all pairs (after Kamada and Kawai), then removal of overlaps."""

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from gbic_cli.model.types import Floats

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
MAX_SPRING_STEPS, MAX_PUSHING_STEPS = 300, 400  # Bounds on time. A layout that has not converged is still valid.
MIN_MOVEMENT = 2e-4  # Of the mean distance. A smaller step of the springs cannot be seen.
JITTER = 0.02  # Of the mean distance. It separates the points that classical scaling puts in one place.
MAX_CROWDING = 1.02  # An overlap this small is removed by enlarging the whole layout, and not by more pushing.
PUSH_SHARE = 0.6  # Of an overlap, in each step. A full push would make crowded discs oscillate.
SPARE_PLACES = 1.15  # A lattice has this many places for each point, so that groups can stand apart.
WIDTH_TO_HEIGHT = 1.3  # Figures are wider than they are high.


def place_graph(lengths: Floats, radii: Floats) -> Floats:
    """Return centres for a graph's nodes. `lengths[i, j]` is a link's length at rest, and 0 where there is none."""
    count, component_of = connected_components(lengths, directed=False)
    points = np.zeros((len(radii), 2))
    components = sorted(
        (np.flatnonzero(component_of == component) for component in range(count)),
        key=lambda component: -radii[component].sum(),
    )
    taken = np.empty((0, 3))
    for component in components:
        centres = place_by_distance(
            shortest_path(lengths[np.ix_(component, component)], directed=False), radii[component]
        )
        shift = _free_position(centres, radii[component], taken[:, :2], taken[:, 2])
        points[component] = centres + shift
        # The inside of a component is taken too, since another node between its links would look linked.
        inwards = np.linspace(1, 0, 6)[: 6 if len(component) > 1 else 1]
        taken = np.vstack([taken, *(np.column_stack([centres * scale + shift, radii[component]]) for scale in inwards)])
    return points


def place_by_distance(distances: Floats, radii: Floats) -> Floats:
    """Return centres as near to the wanted distances as discs allow without overlap, with the long axis horizontal."""
    if len(radii) < 2:
        return np.zeros((len(radii), 2))
    distances = np.maximum(distances, radii[:, None] + radii)
    np.fill_diagonal(distances, 0)
    points = _push_apart(_minimise_stress(distances), radii)
    points -= points.mean(axis=0)
    axes = np.linalg.eigh(points.T @ points)[1]
    return np.asarray(points @ axes[:, ::-1])


def on_lattice(points: Floats) -> Floats:
    """Move the points as little as possible to places 1 apart, which leaves each the most room on a page."""
    from scipy.optimize import linear_sum_assignment

    places = len(points) * SPARE_PLACES
    across = int(np.ceil(np.sqrt(places * 1.2)))
    down, right = np.divmod(np.arange(across * int(np.ceil(places / across))), across)
    # Alternate lines are shifted, so that links seldom run straight through a third place.
    lattice = np.column_stack([right + down % 2 / 2, down])
    spread = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9) * lattice.max(axis=0)
    return np.asarray(lattice[linear_sum_assignment(cdist(spread, lattice, "sqeuclidean"))[1]])


def sunflower(count: int) -> Floats:
    """Return points that fill a disc of radius √count evenly, from the centre outwards."""
    steps = np.arange(count)
    distance = np.sqrt(steps + 0.5) * (count > 1)
    return np.column_stack([distance * np.cos(steps * GOLDEN_ANGLE), distance * np.sin(steps * GOLDEN_ANGLE)])


def _minimise_stress(distances: Floats) -> Floats:
    """Place points by stress majorisation, starting from classical scaling. Short springs are the stiffest."""
    squares = distances**2
    values, vectors = np.linalg.eigh(squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean())
    jitter = np.random.RandomState(0).normal(scale=JITTER * distances.mean(), size=(len(distances), 2))
    points: Floats = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]) / 2) + jitter
    stiffness = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
    inverse_laplacian = np.linalg.inv(np.diag(stiffness.sum(axis=1)) - stiffness + stiffness.mean())
    tension = stiffness * distances
    for _ in range(MAX_SPRING_STEPS):
        pull = tension / np.maximum(cdist(points, points), 1e-9)
        before, points = points, inverse_laplacian @ (pull.sum(axis=1)[:, None] * points - pull @ points)
        if np.abs(points - before).mean() < MIN_MOVEMENT * distances.mean():
            break
    return points


def _push_apart(points: Floats, radii: Floats) -> Floats:
    """Move overlapping discs apart, and then enlarge the layout until no overlap is left."""
    enlargement = 1.0
    for _ in range(MAX_PUSHING_STEPS):
        first, second = KDTree(points).query_pairs(2 * radii.max(), output_type="ndarray").T
        offsets = points[first] - points[second]
        gaps = np.maximum(np.hypot(*offsets.T), 1e-9)
        crowding = (radii[first] + radii[second]) / gaps
        enlargement = crowding.max(initial=1)
        if enlargement < MAX_CROWDING:
            break
        push = offsets * (np.maximum(crowding - 1, 0) * PUSH_SHARE / (radii[first] + radii[second]))[:, None]
        np.add.at(points, first, push * radii[second, None])
        np.add.at(points, second, -push * radii[first, None])
    else:
        enlargement = (np.add.outer(radii, radii) / (cdist(points, points) + np.diag(radii * np.inf))).max()
    return points * float(enlargement)


def _free_position(centres: Floats, radii: Floats, taken: Floats, taken_radii: Floats) -> Floats:
    """Return the smallest shift that keeps one component's discs clear of those already placed."""
    if not len(taken):
        return np.zeros(2)
    extent = (np.hypot(*centres.T) + radii).max()
    span = (np.hypot(*taken.T) + taken_radii).max() + 1.5 * extent
    shifts = sunflower(2000) * span / np.sqrt(1900) * [WIDTH_TO_HEIGHT, 1]
    room = (cdist(shifts, taken) - taken_radii).min(axis=1)
    return np.asarray(shifts[np.argmax(room >= extent)])
