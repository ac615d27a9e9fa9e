"""The kinds of plot that show the matrix's values: heatmap, layout and profiles."""

from gbic_cli.plots.charts.bicluster import CloseUp, bicluster_heatmap, close_ups, profiles
from gbic_cli.plots.charts.heatmap import heatmap, layout
from gbic_cli.plots.drawing import Plot


def draw_heatmap(plot: Plot) -> None:
    """Draw the whole matrix, or only the bicluster's cells if a single one is named."""
    options, found = plot.options, plot.read_found()
    if len(options.names) == 1 and found is None:
        bicluster_heatmap(plot.figure, _close_ups(plot)[0], options.limits)
        return
    heatmap(
        plot.figure,
        plot.view,
        plot.selected,
        found,
        top=options.top,
        reorder=not options.as_written,
        to_scale=options.to_scale,
        fade=options.fade,
        limits=options.limits,
    )
    plot.note_lags([*plot.selected, *(found or ())], aligned=False)


def draw_layout(plot: Plot) -> None:
    layout(plot.figure, plot.view, biclusters := plot.top_biclusters(), plot.options.limits)
    plot.note_lags(biclusters, aligned=False)


def draw_profiles(plot: Plot) -> None:
    profiles(plot.figure, _close_ups(plot))


def _close_ups(plot: Plot) -> list[CloseUp]:
    plot.note_lags(biclusters := plot.top_biclusters(), aligned=True)
    return close_ups(plot.view, biclusters, reorder=not plot.options.as_written)
