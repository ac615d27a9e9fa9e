"""The figures of a study: `scores`, `ranks` and `league`. Each is as wide as a journal's column, or as its page."""

from dataclasses import dataclass
from pkgutil import resolve_name

from gbic_cli.formats.results import Results
from gbic_cli.measures import overview
from gbic_cli.measures.statistics import COSTS, caveats, compare, summarise, time_kinds
from gbic_cli.model.errors import InputError
from gbic_cli.plots.charts.curves import measure_curves, panels_across
from gbic_cli.plots.charts.league import league_map
from gbic_cli.plots.charts.study import critical_difference
from gbic_cli.plots.figure import COLUMN_INCHES, PAGE_INCHES, ChartFigure
from gbic_cli.plots.options import PlotOptions
from gbic_cli.plots.registry import PLOT_KINDS

PANEL_HEIGHT, TITLE_HEIGHT = 2.3, 0.3
# More panels do not fit on a page, and more columns leave each under a millimetre.
MAX_PANELS, MAX_COLUMNS = 18, 150


@dataclass(frozen=True)
class StudyPlot:
    """What the function of a study's kind gets."""

    figure: ChartFigure
    options: PlotOptions
    results: Results
    measure: str

    def labels(self) -> dict[str, str]:
        """Return the labels of the variants to draw, from the best on, and note what the means do not cover."""
        table, ranked = self.results.table, overview.ranked_variants(self.results, self.measure)
        shown = ranked[: self.options.max_shown]
        if len(shown) < len(ranked):
            self.figure.note(f"The best {len(shown)} of {len(ranked):,} variants are shown.")
        labels, note = time_kinds(table[table["variant"].isin(shown)], self.measure)
        notes = caveats(table, self.measure, summarise(table, self.measure), advise=False)
        for sentence in filter(None, [note, *notes]):
            self.figure.note(sentence)
        return {variant: labels[variant] for variant in shown}


def draw(options: PlotOptions, results: Results) -> ChartFigure:
    """Draw a study's results as the options say. Call it inside `figure.styled()`."""
    figure, measure = ChartFigure(options.size, options.dpi), overview.checked_measure(results, options.measure)
    resolve_name(PLOT_KINDS[options.kind].entry)(StudyPlot(figure, options, results, measure))
    key_inches = figure.finish(options.title, whole_names=True)
    if options.size is None:  # The key of many variants must not squeeze the chart.
        figure.set_figheight(figure.get_figheight() + key_inches + (TITLE_HEIGHT if options.title else 0))
    return figure


def draw_scores(plot: StudyPlot) -> None:
    options, results = plot.options, plot.results
    if options.by and (count := len(overview.headings_of(results, options.by))) > MAX_PANELS:
        raise InputError(f"--by {options.by} makes {count:,} panels, over the limit of {MAX_PANELS}. Plot a league")
    panels = overview.curves(results, plot.measure, options.x, options.by)
    # In the spec's order, a variant looks the same in every figure of a paper.
    shown = plot.labels()
    labels = {variant: shown[variant] for variant in results.table["variant"].unique() if variant in shown}
    width = COLUMN_INCHES if len(panels) == 1 else PAGE_INCHES
    plot.figure.prefer_size(width, PANEL_HEIGHT * -(-len(panels) // panels_across(len(panels))) + 0.3, final=True)
    measure_curves(plot.figure, panels, labels, plot.measure)


def draw_ranks(plot: StudyPlot) -> None:
    if plot.measure in COSTS:
        raise InputError(f"ranks shows which scores differ, and costs are not tested. Plot {plot.measure} as scores")
    table = plot.results.table
    summary, comparisons = summarise(table, plot.measure), compare(table, plot.measure)
    if comparisons.empty:
        raise InputError("a ranking needs two algorithms that have run on the same datasets. Add one to the study")
    shown = summary[summary["variant"].isin(plot.labels())]
    critical_difference(plot.figure, shown, comparisons, list(table["variant"].unique()), plot.measure)


def draw_league(plot: StudyPlot) -> None:
    results, by = plot.results, plot.options.by
    by = by or (overview.SETTING if overview.varying_axes(results) else overview.DATASET)
    headings = overview.headings_of(results, by)
    if len(headings) > MAX_COLUMNS:
        raise InputError(f"this makes {len(headings):,} columns, over the limit of {MAX_COLUMNS}. Give --by AXIS")
    league = overview.league(results, plot.measure, by)
    league_map(plot.figure, league, plot.labels(), headings | {"": "All"}, plot.measure)
    plot.figure.axes[0].set_xlabel(overview.title_of(results, by))
