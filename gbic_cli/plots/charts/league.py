"""A map of a study's means, with a row for each variant and a column for each setting."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from gbic_cli.measures.overview import is_score
from gbic_cli.measures.statistics import COSTS
from gbic_cli.plots.charts.curves import BASELINE_STYLES
from gbic_cli.plots.colours import INK, LEAGUE
from gbic_cli.plots.figure import COLUMN_INCHES, PAGE_INCHES, ChartFigure
from gbic_cli.plots.names import distinct_labels, folded

# In inches: a cell that holds a number, a line of a label, and one of its letters.
CELL_WIDTH, LINE_HEIGHT, LETTER_WIDTH = 0.3, 0.125, 0.058
DARK = 0.6  # Above this share of the colour map, text on it is white.
CORNER: Any = [(-1, 1), (1, 1), (1, -1), (-1, 1)]


def league_map(
    figure: ChartFigure, league: pd.DataFrame, labels: Mapping[str, str], headings: Mapping[str, str], measure: str
) -> None:
    """Draw the frame of `overview.league`. `labels` names the variants to draw, and `headings` the levels."""

    def cells(column: str) -> np.ndarray:
        wide = league.pivot(index="variant", columns="level", values=column)
        return wide.reindex(index=list(labels), columns=list(headings)).to_numpy(float)

    by_level = league.groupby("level")[list(BASELINE_STYLES)].first().reindex(list(headings)).dropna(axis=1, how="all")
    means = np.vstack([cells("mean"), by_level.to_numpy(float).T])
    rows = folded([*labels.values(), *(BASELINE_STYLES[name]["label"] for name in by_level.columns)])
    columns = distinct_labels(list(headings.values()), 60)
    margin = LETTER_WIDTH * max(len(line) for row in rows for line in row.split("\n")) + 0.25
    figure.prefer_size(COLUMN_INCHES if margin + CELL_WIDTH * len(columns) <= COLUMN_INCHES else PAGE_INCHES, 1)
    room = (figure.get_figwidth() - margin) / len(columns)
    longest = LETTER_WIDTH * max(map(len, columns))
    row_height = LINE_HEIGHT * max(row.count("\n") + 1 for row in rows) + 0.06
    figure.prefer_size(figure.get_figwidth(), row_height * len(rows) + (longest if longest > room else 0) + 1.1)

    axes, norm = figure.add_subplot(), _scale(means, measure)
    mesh = axes.pcolormesh(np.ma.masked_invalid(means), cmap=LEAGUE, norm=norm, edgecolors="white", linewidth=0.4)
    axes.set_ylim(len(rows), 0)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    step = int(np.ceil(LINE_HEIGHT / room))
    axes.set_xticks(np.arange(len(columns))[::step] + 0.5, columns[::step], rotation=90 if longest > room else 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.axhline(len(labels), color="white", lw=3)
    axes.axvline(len(columns) - 1, color="white", lw=3)
    bar = figure.colorbar(mesh, location="top", label=measure, aspect=7 * figure.get_figwidth(), pad=0.02)
    bar.ax.xaxis.set_major_formatter("{x:g}")
    bar.minorticks_off()
    for gradient in bar.ax.collections:  # It would be a bitmap in a vector file.
        gradient.set(rasterized=False, edgecolor="face", linewidth=0.3)
    bar.outline.set_visible(False)

    best, stopped, failed = (cells(name) > 0 for name in ("best", "timeout", "failed"))
    for row, column in np.argwhere(~np.isnan(means)):
        mean, is_variant = means[row, column], row < len(labels)
        ink = "white" if np.ma.filled(norm(mean), 0) > DARK else INK
        is_best, is_bound = is_variant and best[row, column], is_variant and measure in COSTS and stopped[row, column]
        if is_best:
            axes.add_patch(Rectangle((column + 0.07, row + 0.11), 0.86, 0.78, fill=False, edgecolor=ink, lw=0.7))
        if room >= CELL_WIDTH * 0.95:
            text = "≥" * bool(is_bound) + (f"{float(f'{mean:.2g}'):g}" if not is_score(measure) else f"{mean:.2f}")
            size, weight = 6 if len(text) < 6 else 5, "bold" if is_best else "normal"
            axes.text(column + 0.5, row + 0.53, text, color=ink, size=size, weight=weight, ha="center", va="center")
        if is_variant and (stopped[row, column] or failed[row, column]):
            axes.fill(column + np.array([0.76, 1, 1]), row + np.array([0, 0, 0.42]), color=ink, lw=0)
            figure.key["Some runs failed or were stopped"] = Line2D([], [], marker=CORNER, color=INK, ls="", ms=5)
    for row, column in np.argwhere(np.isnan(cells("runs"))) if room >= CELL_WIDTH * 0.95 else ():
        axes.text(column + 0.5, row + 0.53, "n/a", color=INK, size=6, ha="center", va="center")
    if best.any():
        figure.key["The best, or not told apart from it"] = Rectangle((0, 0), 1, 1, fill=False, edgecolor=INK, lw=0.7)


def _scale(means: np.ndarray, measure: str) -> Normalize:
    if measure in COSTS and (positive := means[means > 0]).size:
        return LogNorm(positive.min() / 1.1, positive.max() * 1.1)
    return Normalize(0, 1) if is_score(measure) else Normalize()
