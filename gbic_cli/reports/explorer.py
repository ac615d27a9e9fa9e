"""The data of one dataset's explorer: its biclusters with their measures, and each view's layout."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import MIN_EMIN, Context, Decimal
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.text import counted
from gbic_cli.plots.colours import ColourScale, symbol_colours
from gbic_cli.plots.downsampling import downsample
from gbic_cli.plots.layouts import maps
from gbic_cli.plots.layouts.close_up import close_up_order
from gbic_cli.plots.layouts.marks import reordered_marks
from gbic_cli.plots.layouts.membership import shared_cells
from gbic_cli.plots.layouts.ordering import Order
from gbic_cli.plots.measuring import measure_in_matrix
from gbic_cli.plots.source import MatrixView
from gbic_cli.reports import cells
from gbic_cli.reports.asked_vs_delivered import pattern_of
from gbic_cli.reports.meanings import INTERNAL_TITLES
from gbic_cli.reports.parts import MAX_DRAWN_CELLS, Number, compact

POOLED_SHAPE = 500, 320  # About the pixels that the heatmap has, and no more than MAX_DRAWN_CELLS.
MAX_DISCS = 1000  # Placing the overlap view's discs takes cubic time.
MAX_FACT_LENGTH = 300  # A longer fact is a list of every cell, which the heatmap shows better.
GOOD_MATCH = 0.5  # At this Jaccard index, two biclusters share as many cells as they differ in.
P_VALUES = Context(prec=2, Emin=MIN_EMIN)  # Decimals hold p-values that are too small for a float.
OUTCOMES = ("exact", "good", "poor", "missed", "extra")
# A truth's lists with a number for each row or column, and their headings.
FACTORS = {
    "RowFactors": ("row", "Factor"),
    "RowScales": ("row", "Scale"),
    "Lags": ("row", "Lag"),
    "ColumnFactors": ("column", "Factor"),
}


def explorer_data(
    view: MatrixView,
    biclusters: Sequence[Bicluster],
    solutions: Mapping[str, Sequence[Bicluster]],
    max_listed: int,
    limits: tuple[float, float] | None = None,
) -> dict[str, Any]:
    """Return what dataset.js reads. Each list of biclusters is cut to `max_listed`, and `limits` fix the colours."""
    own, left_out = list(biclusters[:max_listed]), []
    if len(own) < len(biclusters):
        left_out.append(f"The biclusters after the first {max_listed:,}.")
    paired = {name: _paired(biclusters, found, max_listed) for name, found in solutions.items()}
    for name, (kept, _) in paired.items():
        if len(kept) < len(solutions[name]):
            left_out.append(f"Of the {len(solutions[name]):,} biclusters of {name}, only {len(kept):,} are listed.")
    if not view.whole:
        left_out.append("The p-values and the best fits, since the matrix is too large to hold. Use gbic measure.")
    listed = [*own, *(each for kept, _ in paired.values() for each in kept)]
    described, places = _described(view, listed)
    held, numbers = cells.held_cells(view, places)
    members = np.concatenate([np.empty(0), *(each.pop("numbers") for each in described)])
    start, views = len(own), []
    for name, (kept, matched) in [*paired.items(), ("", ([], None))]:
        records = described[start : (start := start + len(kept))]
        layouts = {"heatmap": _heatmap(view, own, kept, limits), "graph": _graph([*own, *kept])}
        views.append({"name": name, "biclusters": records, "matches": matched, **layouts})
    return {
        "summary": summary_of(view.shape, biclusters),
        "labels": {"row": list(view.row_labels), "column": list(view.column_labels)},
        "symbolic": view.symbolic,
        "alphabet": view.alphabet,
        "symbolColours": [to_hex(colour) for colour in symbol_colours(len(view.alphabet))[: len(view.alphabet)]],
        "scale": cells.plotly_scale(ColourScale.of_numbers(numbers, members, limits)),
        "cells": held,
        "sampledRows": compact(cells.sampled_rows(view)),
        "biclusters": described[: len(own)],
        "solutions": views,
        "leftOut": left_out,
    }


def summary_of(shape: tuple[int, int], biclusters: Sequence[Bicluster]) -> str:
    return f"{shape[0]:,} × {shape[1]:,}, {counted(len(biclusters), 'bicluster')}"


def _paired(
    planted: Sequence[Bicluster], found: Sequence[Bicluster], max_listed: int
) -> tuple[list[Bicluster], dict[str, Any] | None]:
    """Return the found biclusters to list, which include all partners, and the table of matches.

    The table names a bicluster by its number, where the found ones count on from the planted ones.
    """
    from gbic_cli.measures.external import matches

    if not planted:
        return list(found[:max_listed]), None
    pairs = matches(planted, found)
    count = Counter(map(_outcome, pairs))
    pairs = [pair for pair in pairs if (pair["truth_index"] or 0) < max_listed]
    kept = sorted([pair["found_index"] for pair in pairs if pair["found_index"] is not None][:max_listed])
    number_of = {index: number for number, index in enumerate(kept, min(len(planted), max_listed))}
    rows = [
        [
            pair["truth_index"],
            number_of.get(pair["found_index"]),
            _outcome(pair),
            *(pair[key] for key in ("jaccard", "shared_rows", "shared_columns")),
        ]
        for pair in pairs
        if pair["truth_index"] is not None or pair["found_index"] in number_of
    ]
    summary = (
        "Of {planted:,} planted: {0:,} found exactly, {1:,} well, {2:,} poorly and {3:,} missed. "
        "Of {found:,} found: {4:,} extra."
    ).format(*(count[outcome] for outcome in OUTCOMES), planted=len(planted), found=len(found))
    return [found[index] for index in kept], {"rows": rows, "summary": summary}


def _outcome(pair: Mapping[str, Any]) -> str:
    if pair["truth_index"] is None or pair["found_index"] is None:
        return "extra" if pair["truth_index"] is None else "missed"
    return "exact" if pair["jaccard"] == 1 else "good" if pair["jaccard"] >= GOOD_MATCH else "poor"


def _described(view: MatrixView, biclusters: Sequence[Bicluster]) -> tuple[list[dict[str, Any]], list[Any]]:
    """Return each bicluster's record, and the places in the matrix of the cells that its close-up shows."""
    records, places = [], []
    drawable = [each for each in biclusters if each.cells]
    measures = dict(zip(drawable, measure_in_matrix(view, drawable), strict=True))
    streamed = iter([] if view.whole else view.submatrices([(each.rows, each.index[1]) for each in drawable]))
    for each, step in zip(biclusters, cells.row_steps(view, biclusters), strict=True):
        rows, columns, numbers = np.arange(len(each.rows)), np.arange(len(each.columns)), np.empty(0)
        if each.cells:
            values = view.whole.values[each.index] if view.whole else next(streamed).values
            symbolic = view.symbolic[each.columns]
            rows, columns = close_up_order(each, values, symbolic)
            numbers = values[rows[::step]][:, ~symbolic].ravel()
            if not cells.is_held_whole(view):
                places.append((each.index[0] * view.shape[1] + each.index[1])[rows[::step]])
        record = {"name": each.name, "rows": compact(each.rows[rows]), "columns": compact(each.columns[columns])}
        if each.lags is not None and each.cells:
            record |= {"lags": each.lags[rows], "spanned": compact(each.spanned().columns)}
        record |= _details(each, rows, columns, view.symbolic[each.columns])
        records.append(record | {"step": step, "numbers": numbers, "measures": _measures(each, measures.get(each, {}))})
    return records, places


def _measures(bicluster: Bicluster, measures: Mapping[str, Any]) -> dict[str, Any]:
    shown: dict[str, Any] = {"Pattern": pattern} if (pattern := pattern_of(bicluster)) else {}
    for key, title in INTERNAL_TITLES.items():
        if (value := measures.get(key)) is not None:
            shown[title] = (
                Number(f"{P_VALUES.power(10, Decimal(value)):.2g}", value) if key.startswith("log10") else value
            )
    return shown


def _details(bicluster: Bicluster, rows: Any, columns: Any, symbolic: Any) -> dict[str, Any]:
    """What the file says of a bicluster: `factors` for each of its rows or columns as they are shown, and `facts`."""
    factors: dict[str, dict[str, list[str]]] = {"row": {}, "column": {}}
    facts = []
    # Only numeric columns have factors, and they are shown first.
    orders = {"row": rows.tolist(), "column": (np.cumsum(~symbolic) - 1)[columns[: (~symbolic).sum()]].tolist()}

    def add(details: Mapping[str, Any], prefix: str) -> None:
        for key, value in details.items():
            if isinstance(value, Mapping):
                add(value, f"{key.removesuffix('Properties')} ")
            elif key not in ("#rows", "#columns"):
                text = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
                axis, heading = FACTORS.get(key, ("", ""))
                if axis and len(listed := text[1:-1].split(", ")) == len(orders[axis]):
                    factors[axis][heading] = [listed[at] for at in orders[axis]]
                else:
                    facts.append((prefix + key, text if len(text) <= MAX_FACT_LENGTH else f"{text[:MAX_FACT_LENGTH]}…"))

    add(bicluster.details, "")
    return {"factors": factors, "facts": facts}


def _heatmap(
    view: MatrixView, planted: Sequence[Bicluster], found: Sequence[Bicluster], limits: tuple[float, float] | None
) -> dict[str, Any]:
    """The order of the matrix, the numbers of the biclusters to outline, and the means of a large matrix."""
    number_of = {each.spanned(): number for number, each in enumerate([*planted, *found]) if each.cells}
    first, second = ([each for each, n in number_of.items() if (n >= len(planted)) == side] for side in (False, True))
    marks = reordered_marks(view, first, second, top=None)
    outlined = [number_of[each] for each in (*marks.planted, *marks.found)]
    caption = "The matrix, reordered to bring biclusters together." if outlined else "The matrix as written."
    if len(outlined) < len(number_of):
        caption += f" {len(outlined)} of {len(number_of):,} are outlined, and the selection always is, in green."
    if any(each.lags is not None for each in (*planted, *found)):
        caption += " A lagged bicluster's outline spans all its lags."
    if found:
        caption += " Found ones are dashed in yellow."
    heatmap = {"order": {"row": compact(marks.rows.indices), "column": compact(marks.columns.indices)}}
    pooled = None
    if view.shape[0] * view.shape[1] > MAX_DRAWN_CELLS:
        image = downsample(view, Order(marks.rows.indices, []), Order(marks.columns.indices, []), POOLED_SHAPE)
        edges = {
            axis: np.append(bins.first_places, len(bins.of))
            for axis, bins in (("row", image.rows), ("column", image.columns))
        }
        block = " × ".join(counted(int(np.diff(each).max()), axis) for axis, each in edges.items())
        what = "the mean of the numbers, or one of the symbols, in" if view.symbolic.any() else "the mean of"
        closer = "Zoom in for single cells." if cells.is_held_whole(view) else "Select a bicluster for single cells."
        pooled = {
            "values": image.pixels.values.astype(np.float32),
            "edges": edges,
            "scale": cells.plotly_scale(ColourScale.of(image, limits)),
            "caption": f"Cells are pooled: each colour is {what} up to {block}. {closer}",
        }
    return heatmap | {"outlined": outlined, "pooled": pooled, "caption": caption}


def _graph(biclusters: Sequence[Bicluster]) -> dict[str, Any]:
    """The discs and links of the overlap view."""
    drawable = [number for number, each in enumerate(biclusters) if each.cells]
    shown = [biclusters[number] for number in drawable[:MAX_DISCS]]
    if len(shown) < 2:
        return {"numbers": []}
    links = maps.strongest_links(shared_cells(shown).toarray())
    discs = maps.linked_discs(np.array([each.cells for each in shown], float), links)
    caption = "A disc's area shows its bicluster's cells. Green lines lead to all that share cells with the selection"
    caption += ", and grey ones are the strongest other links." if links.any() else ", but no two share any."
    if len(shown) < len(drawable):
        caption += f" The first {MAX_DISCS:,} biclusters have a disc."
    return {
        "numbers": drawable[:MAX_DISCS],
        "centres": discs.centres.astype(np.float32),
        "radii": discs.radii.astype(np.float32),
        "links": compact(np.argwhere(np.triu(links, 1))),
        "caption": caption,
    }
