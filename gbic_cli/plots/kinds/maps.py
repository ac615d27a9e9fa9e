"""The kinds of plot that place biclusters, or their rows, in the plane: graph, bubbles, hulls and network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gbic_cli.measures.annotated import as_network
from gbic_cli.measures.membership import membership
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import counted
from gbic_cli.model.types import Floats
from gbic_cli.plots.charts import maps
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.layouts.membership import shared, shared_cells
from gbic_cli.plots.measuring import MEASURE_TITLES, measure_in_matrix
from gbic_cli.plots.names import short_label
from gbic_cli.plots.options import choice
from gbic_cli.plots.source import MatrixView

LINKS = ("rows", "columns", "cells")
MAX_NODES = 1000  # Placing nodes takes cubic time, and more could not be told apart.


def draw_graph(plot: Plot) -> None:
    """Link the biclusters by their interactions if a network is given, and otherwise by what they share."""
    biclusters = plot.top_biclusters()
    by = choice(plot.options.link or "rows", LINKS, "kind of link") if plot.options.network is None else "interactions"
    maps.graph(plot.figure, biclusters, *links_between(plot, biclusters, by), colour_by(plot, biclusters))


def draw_bubbles(plot: Plot) -> None:
    biclusters = plot.top_biclusters()
    maps.bubbles(plot.figure, biclusters, colour_by(plot, biclusters))


def draw_hulls(plot: Plot) -> None:
    maps.hulls(plot.figure, plot.top_biclusters(), plot.view.row_labels, plot.view.column_labels)


def draw_network(plot: Plot) -> None:
    bicluster, path = plot.top_biclusters()[0], plot.options.network
    network = as_network(path, plot.view.row_labels, plot.options.id_map)
    nodes, title = network.nodes_of(bicluster.rows), f"Bicluster {short_label(bicluster.name)}"
    if not 0 < len(nodes) <= MAX_NODES:
        raise InputError(
            f"{title} has {len(nodes):,} rows in {path}, and a plot takes 1 to {MAX_NODES:,}. Choose another"
        )
    names = [network.matched.labels[item] for item in network.items[nodes]]
    maps.network(
        plot.figure, title, names, network.weights[nodes][:, nodes].toarray(), bool((network.weights.data != 1).any())
    )
    if absent := len(bicluster.rows) - len(nodes):
        plot.figure.note(f"Not in the network: {counted(absent, 'row')}.")


def links_between(plot: Plot, biclusters: Sequence[Bicluster], by: str) -> tuple[Floats, str]:
    """Count each pair's "interactions", or what it shares of one of the `LINKS`, and return the noun for that too."""
    if by == "interactions":
        return interactions_between(plot.options.network, plot.view, biclusters, plot.options.id_map), "interaction"
    if by == "cells":
        return shared_cells(biclusters).toarray().astype(float), "shared cell"
    return shared([getattr(bicluster.spanned(), by) for bicluster in biclusters]), f"shared {by[:-1]}"


def interactions_between(
    path: Path, view: MatrixView, biclusters: Sequence[Bicluster], id_map: object = None
) -> Floats:
    """Count, for each pair of biclusters, the interactions that have an end in each."""
    network = as_network(path, view.row_labels, id_map)
    members = membership([network.nodes_of(bicluster.rows) for bicluster in biclusters], network.weights.shape[0])
    one, two = network.weights.nonzero()
    by_node = members.T.tocsr()
    starts, ends = by_node[one[one < two]], by_node[two[one < two]]
    # An interaction with both ends in both biclusters is met from either end.
    across, within = (starts.T @ ends).toarray(), starts.multiply(ends)
    return np.asarray(across + across.T - (within.T @ within).toarray(), np.float64)


def colour_by(plot: Plot, biclusters: Sequence[Bicluster], measures: Sequence[dict[str, Any]] = ()) -> maps.ColourBy:
    """Return the measure that colours the biclusters. Their `measures` are computed unless they are given."""
    default = "mismatch" if plot.view.symbolic.all() else "ve"
    key = choice(plot.options.colour or default, [key for key in MEASURE_TITLES if key != "coherence"], "measure")
    measures = measures or measure_in_matrix(plot.view, biclusters, only=key)
    if key not in measures[0]:
        raise InputError(f"--colour {key} needs the whole matrix, and this one is too large to hold. Choose another")
    return maps.ColourBy(MEASURE_TITLES[key], np.array([each[key] for each in measures], float))
