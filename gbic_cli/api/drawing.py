"""`plot`."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from gbic_cli.api.checking import public, reads_matrix
from gbic_cli.api.inputs import (
    BiclustersLike,
    IdMapLike,
    MatrixLike,
    SetsLike,
    is_path,
    require_biclusters,
    require_file,
)
from gbic_cli.formats import safe_write
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.types import FilePath
from gbic_cli.plots.figure import METADATA, ChartFigure, styled
from gbic_cli.plots.options import PlotOptions
from gbic_cli.plots.registry import PLOT_KINDS


@public
@reads_matrix
def plot(
    kind: str,
    data: MatrixLike,
    biclusters: BiclustersLike | None = None,
    output: FilePath | None = None,
    *,
    bicluster: int | str | Iterable[int | str] | None = None,
    top: int | None = None,
    found: BiclustersLike | None = None,
    colour: str | None = None,
    link: str | None = None,
    network: FilePath | None = None,
    sets: SetsLike | None = None,
    ontology: FilePath | None = None,
    id_map: IdMapLike | None = None,
    correction: str | None = None,
    cut: int | None = None,
    group: int | str | None = None,
    row_threshold: float | None = None,
    column_threshold: float | None = None,
    x: str | None = None,
    by: str | None = None,
    measure: str | None = None,
    as_written: bool = False,
    to_scale: bool = False,
    fade: bool = False,
    limits: tuple[float, float] | None = None,
    title: str | None = None,
    size: tuple[float, float] | None = None,
    dpi: float = 300,
    force: bool = False,
    format: str | None = None,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> ChartFigure:
    """Draw planted or found biclusters, or the results of a study.

    Parameters
    ----------
    kind : {"heatmap", "layout", "profiles", "graph", "hulls", "network", "bubbles", "enrichment", \
            "mountains", "surface", "forestogram", "flows", "furby", "integrated", "scores", "ranks", "league"}
        The kind of plot. An option that does not apply to the kind is refused.
    data : MatrixLike
        The matrix: a file, an array, a DataFrame, an AnnData, a `Matrix` or a generated dataset.
        For "scores", "ranks" and "league" it is a study: its folder, or what `run` returned.
    biclusters : BiclustersLike, optional
        What to draw: a file, a fitted estimator, or a list of `Bicluster` or of (rows, columns).
        The default is the planted biclusters of a generated dataset.
        A heatmap, a surface and a forestogram need none.
    output : str or path, optional
        A .png, .svg or .pdf file to write the picture to. The kinds from "mountains" to "integrated" also take an
        .html file, which gets an interactive page.
    bicluster : int, str or list of them, optional
        The names of the only biclusters to draw. Planted ones are named 0, 1, and so on.
    top : int, optional
        How many biclusters to draw, from the first on, or how many terms or variants. Each kind has its own default.
    found : BiclustersLike, optional
        Found biclusters, which a heatmap outlines over the others.
    colour : str, optional
        The measure that colours discs or mountains. The default is "ve", or "mismatch" for symbols.
    link : {"rows", "columns", "cells", "interactions"}, optional
        What two biclusters must share to be linked in a graph. Only "integrated" takes "interactions".
    network : str or path, optional
        An edge list of interactions among rows, for the kinds "network", "graph" and "integrated".
    sets : str, path or mapping, optional
        The gene sets of "enrichment" or "integrated": a GMT file, or a mapping from each term to its genes.
    ontology : str or path, optional
        An OBO file, which adds the terms' tree to an enrichment plot.
    id_map : str, path or mapping, optional
        A table or a mapping between the row labels and the identifiers of `sets` or `network`, as for `enrich`.
    correction : {"bh", "bonferroni"}, optional
        How an enrichment plot corrects its p-values. The default is Benjamini and Hochberg's way.
    cut : int, optional
        The most blocks that a forestogram's cut leaves. By default the cut is chosen from the data.
    group : int or str, optional
        The group of "flows" to open, such as 2, or "2.1" for the first group within it.
    row_threshold : float, optional
        For "furby" of biclusters with weights: the rows are those whose absolute weight is above this.
    column_threshold : float, optional
        The same for the columns.
    x : str, optional
        The axis of a study along which "scores" are drawn. By default each axis gets a panel.
    by : str, optional
        The axis whose levels get a panel each in "scores", or a column each in "league".
    measure : str, optional
        The study's measure to draw, or "seconds", "cpu_seconds" or "peak_mb". The default is its first measure.
        For "integrated", it sizes the discs, and is "msr" (the default), "hv" or "enrichment".
    as_written : bool, default False
        Whether to keep the matrix's own order of rows and columns.
    to_scale : bool, default False
        Whether to give every cell of a heatmap the same room. Otherwise small biclusters are enlarged.
    fade : bool, default False
        Whether a heatmap fades the cells outside biclusters.
    limits : (float, float), optional
        The lower and the upper end of the colour bar.
    title : str, optional
        A title above the chart.
    size : (float, float), optional
        The width and the height in inches.
    dpi : float, default 300
        The dots per inch.
    force : bool, default False
        Whether to replace a file that gbic did not write, or that has been edited since.
    format : str, optional
        The format of the biclusters' file, or of `found` if that is given. By default its content decides.
    index_base : {0, 1}, optional
        The number that this file gives to the first row, where its format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    ChartFigure
        A matplotlib figure, which can be changed further and saved with `savefig`.

    Examples
    --------
    >>> import gbic_cli
    >>> dataset = gbic_cli.generate("illustrative/plaid")
    >>> figure = gbic_cli.plot("heatmap", dataset, output="plaid.png", fade=True, size=(5, 4), dpi=100)
    >>> figure.get_size_inches().tolist()
    [5.0, 4.0]
    """
    require_file(data, reading)
    options = {
        "bicluster": bicluster,
        "top": top,
        "found": found,
        "colour": colour,
        "link": link,
        "network": network,
        "sets": sets,
        "ontology": ontology,
        "id_map": id_map,
        "correction": correction,
        "cut": cut,
        "group": group,
        "row_threshold": row_threshold,
        "column_threshold": column_threshold,
        "x": x,
        "by": by,
        "measure": measure,
        "as_written": as_written,
        "to_scale": to_scale,
        "fade": fade,
        "limits": limits,
        "title": title,
        "size": size,
        "dpi": dpi,
        "format": format,
        "index_base": index_base,
        "reading": reading,
    }
    checked = PlotOptions.checked(kind, options)
    path = None if output is None else Path(output)
    formats = [*METADATA, "html"] if PLOT_KINDS[checked.kind].interactive else METADATA
    suffix = safe_write.checked_format(path, formats) if path else ""
    with styled():
        figure = _drawn(checked, data, biclusters)
        if path:
            content = figure.page().encode() if suffix == "html" and figure.page else _rendered(figure, suffix)
            safe_write.write(path, content, force)
    return figure


def _drawn(options: PlotOptions, data: MatrixLike, biclusters: BiclustersLike | None) -> ChartFigure:
    if not PLOT_KINDS[options.kind].of_study:
        from gbic_cli.plots.drawing import draw

        require_biclusters(biclusters is not None or options.found is not None, options.format, options.index_base)
        return draw(options, data, biclusters)
    from gbic_cli.plots.kinds import study
    from gbic_cli.reports.study_folder import open_study

    if biclusters is not None or not is_path(data):
        raise InputError(f"{options.kind} draws a study. Give its folder alone, and the picture's name as the output")
    return study.draw(options, open_study(Path(data)))


def _rendered(figure: ChartFigure, format: str) -> bytes:
    """Render a figure, and turn matplotlib's warnings on its layout and its font into an error or a note."""
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        content = figure.rendered(format)
    complaints = " ".join(str(warning.message) for warning in raised)
    if "collapsed to zero" in complaints:
        raise InputError("the labels leave no room for the chart. Raise --size, or lower --top")
    if "missing from font" in complaints and format != "svg":
        figure.note("The font lacks some letters of the labels. An SVG keeps them.")
    return content
