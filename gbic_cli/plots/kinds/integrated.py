"""IntegratedViz's view: a graph of biclusters, each of which holds the interaction network of its own rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from gbic_cli.formats.matrices.read import Labels
from gbic_cli.measures.annotated import as_network, enrich_biclusters
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import counted
from gbic_cli.model.types import Floats
from gbic_cli.plots.charts import maps
from gbic_cli.plots.charts.labels import Label, LabelPlacer
from gbic_cli.plots.colours import INK, MUTED, PALETTE
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.kinds.enrichment import ALPHA
from gbic_cli.plots.kinds.maps import LINKS, links_between
from gbic_cli.plots.layouts.forces import on_lattice, place_graph
from gbic_cli.plots.layouts.maps import linked_discs, strongest_links
from gbic_cli.plots.measuring import measure_in_matrix
from gbic_cli.plots.names import distinct_labels
from gbic_cli.plots.options import choice
from gbic_cli.plots.web.view_page import offer_page

SIZES = {"msr": "H-value (MSR)", "hv": "Hv-value", "enrichment": "enrichment ratio"}
MIN_RADIUS = 0.6  # Of the largest disc's. A smaller disc could not show its network.
MAX_FREE_DISCS = 25  # More discs are large enough only on a lattice, where a link may pass under a third disc.
SPACING = 2.45  # Between neighbouring discs' centres, in radii of the largest.
MAX_NODES = 150  # In one disc. More could not be told apart, and placing them takes cubic time.
LINKS_PER_DISC = 2  # The discs are large, so there is less room for links than in a plain graph.
HINT = "Click a bicluster to open its network."


def draw_integrated(plot: Plot) -> None:
    """Draw the biclusters as linked discs, sized by a measure, with their networks inside."""
    figure, options, biclusters = plot.figure, plot.options, plot.top_biclusters()
    size = choice(options.measure or "msr", SIZES, "measure for the discs' sizes")
    if size == "enrichment" and options.sets is None:
        raise InputError("--measure enrichment needs --sets GMT")
    weights, link = links_between(plot, biclusters, choice(options.link or "rows", (*LINKS, "interactions"), "link"))
    terms = _best_terms(plot, biclusters)
    if size == "enrichment":
        values = np.array([term["ratio"] if term else None for term in terms], float)
    else:
        values = np.array([each[size] for each in measure_in_matrix(plot.view, biclusters, only=size)], float)
    ends = np.nanmin(values, initial=np.inf), np.nanmax(values, initial=-np.inf)
    areas = np.interp(values, ends, [MIN_RADIUS**2, 1]) if ends[0] < ends[1] else np.ones(len(values))
    links = strongest_links(weights, LINKS_PER_DISC)
    discs = linked_discs(100 * np.nan_to_num(areas, nan=MIN_RADIUS**2), links)
    if len(biclusters) > MAX_FREE_DISCS:
        discs = replace(discs, centres=SPACING * on_lattice(discs.centres))
    commonest = Counter(term["title"] for term in terms if term).most_common(len(PALETTE))
    colours = {title: colour for (title, _), colour in zip(commonest, PALETTE, strict=False)}
    networks = _networks(plot, biclusters, terms, colours)

    _draw(figure, discs.centres, discs.radii, links, link, networks)
    for name, colour in zip(distinct_labels(colours, 40), colours.values(), strict=True):
        figure.key[name] = Line2D([], [], linestyle="", marker="o", markersize=4, color=colour)
    if ends[0] < ends[1]:
        figure.note(f"The discs grow with the {SIZES[size]}, from {ends[0]:.4g} to {ends[1]:.4g}.")
    drawn, linked = (np.count_nonzero(np.triu(matrix, 1)) for matrix in (links, weights))
    if drawn < linked:
        figure.note(f"Each bicluster's {LINKS_PER_DISC} strongest links are drawn: {drawn:,} of {linked:,}.")
    figure.note("Rows that interact with no other in their bicluster lie on its rim.")
    data = vars(discs) | {"networks": networks, "link": link, "size": SIZES[size], "values": values}
    data |= {
        "links": [[*pair, links[tuple(pair)]] for pair in np.argwhere(np.triu(links))],
        "key": list(colours.items()),
    }
    offer_page(plot, "integrated.js", HINT, lambda: data)


def _best_terms(plot: Plot, biclusters: Sequence[Bicluster]) -> list[dict[str, Any] | None]:
    """Return each bicluster's most enriched term of `--sets`, or None where no term is significant."""
    if plot.options.sets is None:
        return [None] * len(biclusters)
    labels = Labels(plot.view.row_labels, plot.view.column_labels)
    tested = enrich_biclusters(labels, biclusters, sets=plot.options.sets, id_map=plot.options.id_map, top=1)
    best = [next((hit for hit in record["sets"] if hit["p_bh"] <= ALPHA), None) for record in tested["biclusters"]]
    return [hit and hit | {"title": hit["name"] or hit["term"]} for hit in best]


def _networks(
    plot: Plot, biclusters: Sequence[Bicluster], terms: Sequence[dict[str, Any] | None], colours: dict[str, str]
) -> list[dict[str, Any]]:
    """Place each bicluster's rows in the unit disc. An edge is its ends, its weight and its share of the greatest."""
    network, placed = as_network(plot.options.network, plot.view.row_labels, plot.options.id_map), []
    for bicluster, term in zip(biclusters, terms, strict=True):
        nodes = network.nodes_of(bicluster.rows)
        within, count = network.weights[nodes][:, nodes], len(nodes)
        if count > MAX_NODES:
            plot.figure.note(f"A disc holds at most the {MAX_NODES} rows that interact most.")
        kept = np.argsort(-within.sum(axis=1), kind="stable")[:MAX_NODES]
        weights = within[kept][:, kept].toarray()
        items = network.items[nodes[kept]]
        carriers = np.flatnonzero(np.isin(plot.view.row_labels, term["genes"] if term else []))
        colour = colours.get(term["title"], MUTED) if term else MUTED
        strongest = network.weights.data.max(initial=0)
        placed.append(
            {
                "name": bicluster.name,
                "text": f"{counted(within.nnz // 2, 'interaction')} among {count:,} of its "
                f"{counted(len(bicluster.rows), 'row')}",
                "term": term and term["title"],
                "colour": colour,
                "names": [network.matched.labels[item] for item in items],
                "colours": np.where(np.isin(items, network.matched.items(carriers)), colour, INK).tolist(),
                "points": _in_unit_disc(weights),
                "edges": [[i, j, weights[i, j], weights[i, j] / strongest] for i, j in np.argwhere(np.triu(weights))],
            }
        )
    return placed


def _in_unit_disc(weights: Floats) -> Floats:
    """Place the nodes that have edges by springs, and the others on a ring around them."""
    linked, points = weights.any(axis=1), np.zeros((len(weights), 2))
    if linked.any():
        among = weights[linked][:, linked]
        inner = place_graph((among > 0) * (3 - among / among.max()), np.full(len(among), 0.9))
        inner -= (inner.min(axis=0) + inner.max(axis=0)) / 2
        points[linked] = inner / max(np.hypot(*inner.T).max(), 3) * (0.88 if linked.all() else 0.78)
    angles = np.linspace(0, 2 * np.pi, (~linked).sum(), endpoint=False)
    points[~linked] = 0.9 * np.column_stack([np.cos(angles), np.sin(angles)])
    return points


def _draw(
    figure: ChartFigure, centres: Floats, radii: Floats, links: Floats, link: str, networks: Sequence[dict[str, Any]]
) -> None:
    extent = np.ptp(centres, axis=0) + 2
    inches = extent * min(0.9, float(np.interp(len(radii), [10, 50], [6.6, 10])) / extent.max())
    figure.prefer_size(max(inches[0], 5.6), inches[1] + 1, final=True)
    axes = maps.add_plane(figure, centres, radii + 0.2)
    key = [counted(int(weight), link) for weight in maps.extremes(links)]
    maps.draw_links(figure, axes, centres, links, key)
    rims = [network["colour"] for network in networks]
    axes.add_collection(maps.circles_at(axes, centres, radii, facecolors="#FAFBFCE0", edgecolors=rims, linewidths=0.8))
    for network, centre, radius in zip(networks, centres, radii, strict=True):
        points, thickest = centre + radius * network["points"], np.interp(len(network["edges"]), [20, 200], [0.7, 0.15])
        lines, widths = (
            [points[edge[:2]] for edge in network["edges"]],
            [thickest * (0.2 + 0.8 * edge[3]) for edge in network["edges"]],
        )
        axes.add_collection(LineCollection(lines, linewidths=widths, colors=maps.LINK_COLOUR, zorder=2))
        dot = np.full(len(points), radius * min(0.06, 0.27 / np.sqrt(len(points) or 1)))
        axes.add_collection(maps.circles_at(axes, points, dot, facecolors=network["colours"], linewidths=0))
    tops = centres + radii[:, None] * [0, 1.08]
    axes.add_artist(
        LabelPlacer(
            axes, [Label(each["name"], maps.box_around(top, 0)) for each, top in zip(networks, tops, strict=True)]
        )
    )
