"""A study's scores or costs along its axes, with their intervals, the ceiling and the chance level."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from gbic_cli.measures.overview import Curves, exponents, is_score
from gbic_cli.measures.statistics import COSTS
from gbic_cli.model.types import Floats
from gbic_cli.plots.charts.cells import set_tick_names
from gbic_cli.plots.colours import INK, MUTED, colour_of
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.layouts.levels import level_positions
from gbic_cli.plots.names import short_label

# Each variant has its own marker, filled or hollow, so that print without colour tells 24 of them apart.
SHAPES: tuple[Any, ...] = (*"osD^vP<X>*d", (4, 1, 0))
DASHES: tuple[Any, ...] = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1.2, 1, 1.2)), (0, (7, 1.5)))
# The baselines are broad and grey, so that neither is taken for an algorithm.
BASELINE_STYLES: dict[str, dict[str, Any]] = {
    "ceiling": {"label": "Ceiling", "color": "#B4B8BE", "linestyle": "-"},
    "chance": {"label": "Chance level", "color": "#8A8F97", "linestyle": (0, (0.7, 0.7))},
}
# More bands than this hide each other, so the intervals become bars.
MAX_BANDS = 4
# A key that gave more exponents than this for each variant would be too wide, so it gives their range.
MAX_EXPONENTS = 4
MAX_TITLE, TITLE_LETTERS_PER_INCH = 88, 15
STOPPED_KEY = "Stopped at its limit: at least this"


def measure_curves(figure: ChartFigure, panels: Sequence[Curves], labels: Mapping[str, str], measure: str) -> None:
    """Draw the panels, with a line for each variant in `labels` under its label there.

    Scores lie in [0, 1]. Costs are on a log scale, and the key gives the exponent of their growth.
    """
    size = (6.6, 3.4) if len(panels) == 1 else (3.3, 2.7)
    across = panels_across(len(panels))
    grid = figure.panels(len(panels), across, size, sharey=True)
    inches = figure.get_figwidth() / across - 0.5
    fitted = [exponents(panel.summary) if measure in COSTS else {} for panel in panels]
    names = {variant: label + _growth([each.get(variant) for each in fitted]) for variant, label in labels.items()}
    marks: dict[str, Any] = {}
    for number, (axes, panel) in enumerate(zip(grid, panels, strict=True)):
        if len(panel.summary):
            marks |= _curves(figure, axes, panel, names, inches, measure in COSTS)
        title, axis = (
            textwrap.fill(short_label(text, MAX_TITLE), max(8, int(inches * TITLE_LETTERS_PER_INCH)))
            for text in (panel.title, panel.axis)
        )
        axes.set_title(title, size=8)
        axes.set(xlabel=axis, ylabel="" if number % across else short_label(measure))
    figure.key |= {f"({name})" if name in figure.key else name: mark for name, mark in marks.items()}
    drawn = pd.concat(panel.summary[panel.summary["variant"].isin(labels)] for panel in panels)
    if measure in COSTS:
        _log_scale(grid[0], drawn["mean"])
        if drawn["failed"].any():
            figure.note("A failed run has no cost, so its dataset is left out, and a line stops where all failed.")
    elif is_score(measure):
        grid[0].set_ylim(-0.04, 1.04)
    if (drawn["datasets"] > drawn["replicates"]).any():
        figure.note("A mean covers all levels of the other axes.")
    if any(fitted):
        figure.note(f"In brackets: the fitted exponent{' in each panel' if len(panels) > 1 else ''}.")
    if drawn["low"].notna().any():
        figure.note("Means with their 95% confidence intervals.")
    else:
        figure.note("A confidence interval needs two replicates or more.")


def panels_across(count: int) -> int:
    return 2 if count == 4 else min(3, count)


def style_of(number: int) -> dict[str, Any]:
    """Return the colour, marker and dashes of the variant with this number."""
    colour, shape = colour_of(number), SHAPES[number % len(SHAPES)]
    hollow = (number + number // len(SHAPES)) % 2
    return {
        "color": colour,
        "marker": shape,
        "markersize": {"*": 6, (4, 1, 0): 6, "D": 3.4, "s": 3.7}.get(shape, 4.4),
        "markerfacecolor": "white" if hollow else colour,
        "markeredgewidth": 0.8 if hollow else 0.3,
        "linestyle": DASHES[number % len(DASHES)],
        "linewidth": 1.0,
    }


def _log_scale(axes: Axes, costs: "pd.Series[float]") -> None:
    """Give the y axis a log scale that holds these costs."""
    positive = costs[costs > 0]
    low, high = (positive.min() / 1.6, positive.max() * 1.6) if len(positive) else (0.1, 1.0)
    axes.set_ylim(low, high)
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def _growth(fitted: Sequence[float | None]) -> str:
    """Write a variant's exponent in each panel, to follow its label."""
    if not (known := [each for each in fitted if each is not None]):
        return ""
    if len(fitted) > MAX_EXPONENTS:
        return f" ({min(known):z.2f} to {max(known):z.2f})"
    return f" ({', '.join('–' if each is None else f'{each:z.2f}' for each in fitted)})"


def _curves(
    figure: ChartFigure, axes: Axes, panel: Curves, names: Mapping[str, str], inches: float, is_cost: bool
) -> dict[str, Any]:
    """Draw one panel, and return the key's entries other than the variants. Named levels get no lines between them."""
    summary = panel.summary
    levels, xs, joined = level_positions(list(summary.index.unique()), is_cost)
    banded = joined and len(names) <= MAX_BANDS
    # Variants stand a little apart at each level, so that equal means and their bars do not hide each other.
    if not joined:
        step = min(0.14, 0.8 / len(names))
    else:  # On a log axis, a shift would change the cost that a line seems to have at a level.
        step = 0 if banded or is_cost else np.diff(xs).min() * min(0.03, 0.3 / len(names))
    marks = _baselines(axes, summary, levels, xs, joined)
    for number, (variant, name) in enumerate(names.items()):
        rows = summary[summary["variant"] == variant].reindex(levels)
        mean, low, high = (rows[column].to_numpy(float) for column in ("mean", "low", "high"))
        places, style = xs + (number - (len(names) - 1) / 2) * step, style_of(number)
        if not joined:
            style["linestyle"] = ""
        if banded:
            axes.fill_between(xs, low, high, color=style["color"], alpha=0.16, linewidth=0)
        else:
            axes.vlines(places, low, high, style["color"], lw=0.6)
        (figure.key[name],) = axes.plot(places, mean, **style)
        stopped = (rows["timeout"] > 0).to_numpy()
        broken = (rows["failed"] > 0).to_numpy() | (stopped & (not is_cost))
        for meaning, marked, shape, size in [
            ("Some runs failed" if is_cost else "Some runs failed or were stopped", broken, "o", 9),
            (STOPPED_KEY, stopped & is_cost, "^", 11),
        ]:
            if (marked := marked & ~np.isnan(mean)).any():
                (marks[meaning],) = axes.plot(
                    places[marked], mean[marked], shape, color=INK, markerfacecolor="none", markersize=size, mew=0.5
                )
    if not joined:
        axes.set_xlim(-0.5, len(levels) - 0.5)
        axes.vlines(xs[1:] - 0.5, 0, 1, MUTED, lw=0.3, transform=axes.get_xaxis_transform())
    set_tick_names(axes.xaxis, xs, levels, 1.2 * inches)  # Upright names cost much height, so they may stand closer.
    axes.grid(axis="y")
    return marks


def _baselines(axes: Axes, summary: pd.DataFrame, levels: list[str], xs: Floats, joined: bool) -> dict[str, Any]:
    """Draw the ceiling and the chance level where they are known, as a line or as a dash at each level."""
    marks = {}
    for name, style in BASELINE_STYLES.items():
        ys = summary[name].groupby(level=0).first().reindex(levels).to_numpy(float)
        if not np.isnan(ys).all():
            reach = 0.45 if not joined else 0.1 * np.diff(xs).min()
            if joined and not np.isnan(ys).any():
                points = xs, ys
            else:
                points = (xs[:, None] + [-reach, reach, np.nan]).ravel(), np.repeat(ys, 3)
            (marks[style["label"]],) = axes.plot(*points, **style, linewidth=3, solid_capstyle="butt", zorder=1.5)
    return marks
