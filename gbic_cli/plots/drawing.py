"""What every kind of plot shares: reading the inputs, choosing the biclusters, and the title and the key."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.measures.index_base import check_against_truth_of, check_index_base
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import counted, quoted
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.names import short_label
from gbic_cli.plots.options import PlotOptions
from gbic_cli.plots.registry import PLOT_KINDS
from gbic_cli.plots.source import MatrixView

ALIGNED_LAGS = "Lagged rows are brought into line, under the columns of the earliest row."
SPANNED_LAGS = "A lagged bicluster's mark spans all its lags."


@dataclass(frozen=True)
class Plot:
    """What a kind's function gets. `selected` holds the biclusters that were asked for and that have cells."""

    figure: ChartFigure
    options: PlotOptions
    view: MatrixView
    selected: Sequence[Bicluster]

    def top_biclusters(self) -> Sequence[Bicluster]:
        """Return as many of the selected biclusters as are to be shown, and note on the figure if that is not all."""
        if not self.selected:
            raise InputError(f"there is no bicluster to draw as {self.options.kind}. Give a file that holds some")
        if len(self.selected) > self.options.max_shown:
            self.figure.note(f"The first {self.options.max_shown} of {len(self.selected):,} biclusters are shown.")
        return self.selected[: self.options.max_shown]

    def note_lags(self, biclusters: Iterable[Bicluster], aligned: bool) -> None:
        """Say how lagged biclusters are drawn, if there are any: `aligned`, or as the rectangles that they span."""
        if any(bicluster.lags is not None for bicluster in biclusters):
            self.figure.note(ALIGNED_LAGS if aligned else SPANNED_LAGS)

    def read_found(self) -> Sequence[Bicluster] | None:
        """Read the biclusters of `--found`, if it was given."""
        if self.options.found is None:
            return None
        found = as_biclusters(self.options.found, self.view, **self.options.bicluster_reading)
        check_index_base(self.selected, found)
        return _without_empty(self.figure, found)


def draw(options: PlotOptions, data: Any, biclusters: Any) -> ChartFigure:
    """Read the matrix and the biclusters, and draw them as the options say. Call it inside `figure.styled()`."""
    view = MatrixView.open(data, **options.reading)
    if biclusters is None:
        biclusters = getattr(data, "biclusters", [])
    listed = as_biclusters(biclusters, view, **(options.bicluster_reading if options.found is None else {}))
    check_against_truth_of(data, listed)
    figure = ChartFigure(options.size, options.dpi)
    selected = [_find_by_name(listed, name) for name in dict.fromkeys(options.names)] or listed
    resolve_name(PLOT_KINDS[options.kind].entry)(Plot(figure, options, view, _without_empty(figure, selected)))
    if options.title is not None and len(titled := [axes for axes in figure.axes if axes.get_title("left")]) == 1:
        titled[0].set_title("")
    figure.finish(options.title)
    return figure


def _find_by_name(biclusters: Sequence[Bicluster], name: str) -> Bicluster:
    """Return the bicluster of this name. Where no name is a number, N also means the Nth, so 1 finds BC1."""
    names = [bicluster.name for bicluster in biclusters]
    for spellings, wanted in [(names, name), ([each.lower() for each in names], name.lower())]:
        if wanted in spellings:
            return biclusters[spellings.index(wanted)]
    if not any(map(str.isdecimal, names)) and name in (places := [str(place + 1) for place in range(len(names))]):
        return biclusters[places.index(name)]
    some = names if len(names) <= 6 else [*names[:4], "…", names[-1]]
    raise InputError(
        f"there is no bicluster {quoted(name)}. The names are: {', '.join(map(short_label, some)) or 'none'}"
    )


def _without_empty(figure: ChartFigure, biclusters: Sequence[Bicluster]) -> list[Bicluster]:
    kept = [bicluster for bicluster in biclusters if bicluster.cells]
    if len(kept) < len(biclusters):
        figure.note(f"Left out: {counted(len(biclusters) - len(kept), 'bicluster')} without a cell.")
    return kept
