"""A study's critical-difference diagram."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from gbic_cli.measures.statistics import ALPHA, undecided_sets
from gbic_cli.plots.colours import INK, colour_of
from gbic_cli.plots.figure import COLUMN_INCHES, ChartFigure
from gbic_cli.plots.names import folded

# In inches. A narrower diagram has room for names on one side only.
TWO_SIDED_WIDTH = 5
# As shares of the diagram's axis: the room that a dot needs, and the most that all tied dots together may take.
DOT_WIDTH, MAX_SPREAD = 0.025, 0.4


def critical_difference(
    figure: ChartFigure, summary: pd.DataFrame, comparisons: pd.DataFrame, variants: Sequence[str], measure: str
) -> None:
    """Draw mean ranks on a line, after Demšar (2006), and a bar for each set of variants whose pairs are undecided.

    Dots mark a bar's members, because it may pass over a variant that does differ from one of them.
    """
    ranked = summary.set_index("variant")["rank"].dropna().sort_values(kind="stable")
    ranks = {str(variant): rank for variant, rank in ranked.items()}
    different = comparisons[comparisons["verdict"] == "different"]
    sets = undecided_sets(list(ranks), list(zip(different["better"], different["worse"], strict=True)))
    figure.prefer_size(COLUMN_INCHES, 1)
    count, last = len(ranks), max(2, len(ranks), math.ceil(max(ranks.values())))
    half = (count + 1) // 2 if figure.get_figwidth() >= TWO_SIDED_WIDTH else count
    names = dict(zip(ranks, folded(list(ranks)), strict=True))
    line_inches = 0.06 + 0.125 * max(name.count("\n") + 1 for name in names.values())
    gap = 0.09 / line_inches  # Between two bars, in lines.
    first = 0.9 + gap * len(sets)
    figure.prefer_size(COLUMN_INCHES, 0.6 + line_inches * (first + half))
    axes = figure.add_subplot(xlim=(1, last), ylim=(first + half - 0.4, 0))
    axes.set_xlabel(f"Mean rank by {measure}; 1 is best", loc="right" if half == count else "center")
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.set(ticks_position="top", label_position="top", major_locator=MaxNLocator("auto", integer=True))
    axes.yaxis.set_visible(False)
    overhang = 0.04 * (last - 1)
    # Tied variants are drawn apart, or one's dot would hide the other's and seem to be on both their bars.
    steps = np.arange(count) * (last - 1) * min(DOT_WIDTH, MAX_SPREAD / count)
    places = dict(zip(ranks, np.maximum.accumulate(np.array([*ranks.values()]) - steps) + steps, strict=True))
    colours = {variant: colour_of(variants.index(variant)) for variant in ranks}
    for place, (variant, rank) in enumerate(ranks.items()):
        left = place < half
        x, y = (1 - overhang, first + place) if left else (last + overhang, first + count - 1 - place)
        down = places[variant]
        axes.plot([rank, down, down, x], [0, 0.3, y, y], color=colours[variant], lw=1, clip_on=False)
        label = f"{names[variant]} ({rank:.2f})"
        axes.text(x + overhang * (-0.3 if left else 0.3), y, label, ha="right" if left else "left", va="center", size=7)
    for number, members in enumerate(sets):
        xs, y = [places[variant] for variant in members], 0.55 + gap * number
        axes.plot([xs[0] - overhang / 4, xs[-1] + overhang / 4], [y, y], color=INK, lw=2, clip_on=False)
        fills = [colours[variant] for variant in members]
        axes.scatter(xs, [y] * len(xs), 16, fills, edgecolors=INK, linewidths=0.8, zorder=3, clip_on=False)
    if sets:
        figure.note("Dots on one bar are undecided: the replicates are too few to tell those algorithms apart.")
    else:
        figure.note(f"Every pair that is shown differs at the {ALPHA:.0%} level.")
