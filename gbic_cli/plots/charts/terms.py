"""Charts of enriched terms: bars, and their place in the ontology as a tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gbic_cli.plots.colours import FAINT, INK, MUTED, PALETTE
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.plots.names import short_label

LINE_INCHES = 0.19
INDENT = 0.022


@dataclass(frozen=True)
class Term:
    """One bar. `score` is −log10 of the corrected p-value, and `evidence` is the text beside the bar."""

    key: str
    name: str
    score: float
    evidence: str


@dataclass(frozen=True)
class Hierarchy:
    """An ontology, as each term's parents and name."""

    parents: Mapping[str, Sequence[str]]
    names: Mapping[str, str]


def enrichment(
    figure: ChartFigure, title: str, terms: Sequence[Term], alpha: float, correction: str, hierarchy: Hierarchy | None
) -> None:
    """Fill a figure with the terms' bars and, if there is a hierarchy, with their tree."""
    tree = list(term_tree([term.key for term in terms], hierarchy.parents)) if hierarchy else []
    heights = [len(lines) + 1 for lines in (terms, tree) if lines]
    figure.prefer_size(7, LINE_INCHES * sum(heights) + 0.9 + 0.4 * len(heights))
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=[height + 3 for height in heights])[:, 0]
    threshold = -np.log10(alpha)
    _bars(parts[0].add_subplot(title=title), terms, threshold, correction)
    if hierarchy:
        _tree(parts[1].add_subplot(title="In the ontology"), tree, {t.key: t for t in terms}, hierarchy, threshold)
        figure.note("A term with several parents stands under one of them.")
    figure.key["Enriched"] = Patch(color=PALETTE[0])
    if any(term.score < threshold for term in terms):
        figure.key["Not significant"] = Patch(color=FAINT)
    figure.key[f"p = {alpha:g}"] = Line2D([], [], color=PALETTE[1], linestyle="--", linewidth=0.9)


def term_tree(keys: Sequence[str], parents: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, int]]:
    """Yield the terms and the ancestors that join them, depth first, each with its depth."""
    wanted, parent_of = set(keys), dict[str, str | None]()
    lineage = _lineage(parents, wanted)
    for key in keys:
        path = lineage(key)
        for child, parent in zip(path, [*path[1:], None], strict=True):
            parent_of.setdefault(child, parent)

    def below(parent: str | None, depth: int) -> Iterator[tuple[str, int]]:
        for child in (key for key, above in parent_of.items() if above == parent):
            # An ancestor with a single child would make the tree long and say nothing.
            shown = child in wanted or parent is None or list(parent_of.values()).count(child) > 1
            if shown:
                yield child, depth
            yield from below(child, depth + shown)

    return below(None, 0)


def _lineage(parents: Mapping[str, Sequence[str]], wanted: set[str]) -> Callable[[str], tuple[str, ...]]:
    """Make a function that gives the path from a term to a root that passes the most wanted terms."""
    visiting: set[str] = set()

    @cache
    def lineage(key: str) -> tuple[str, ...]:
        visiting.add(key)
        paths = [lineage(parent) for parent in sorted(parents.get(key, ())) if parent not in visiting]
        visiting.remove(key)
        return (key, *max(paths, key=lambda path: (len(wanted.intersection(path)), -len(path)), default=()))

    return lineage


def _colour(term: Term, threshold: float) -> str:
    return PALETTE[0] if term.score >= threshold else FAINT


def _bars(axes: Axes, terms: Sequence[Term], threshold: float, correction: str) -> None:
    places, scores = np.arange(len(terms)), [term.score for term in terms]
    bars = axes.barh(places, scores, height=0.68, color=[_colour(term, threshold) for term in terms])
    backing = {"facecolor": "white", "linewidth": 0, "pad": 0.6}
    axes.bar_label(bars, [term.evidence for term in terms], padding=3, size=6.5, color=MUTED, bbox=backing)
    axes.axvline(threshold, color=PALETTE[1], linestyle="--", linewidth=0.9)
    axes.set_yticks(places, [short_label(term.name, 48) for term in terms], size=7.5)
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(terms) - 0.4, -0.6), xlim=(0, 1.3 * max(*scores, threshold)), ylabel="Term")
    axes.set_xlabel(f"−log₁₀ p, with {correction} correction")


def _tree(
    axes: Axes, tree: Sequence[tuple[str, int]], terms: Mapping[str, Term], hierarchy: Hierarchy, threshold: float
) -> None:
    last_at_depth: dict[int, int] = {}
    for place, (key, depth) in enumerate(tree):
        x, term = depth * INDENT, terms.get(key)
        last_at_depth[depth] = place
        if depth:
            axes.plot(
                [x - INDENT, x - INDENT, x], [last_at_depth[depth - 1], place, place], color=FAINT, lw=0.8, zorder=1
            )
        fill = _colour(term, threshold) if term else "white"
        axes.plot(x, place, "o", color=fill if term else MUTED, markerfacecolor=fill, markersize=5.5 if term else 3.5)
        name = hierarchy.names.get(key, key)
        label = short_label(name, 70) if name == key else f"{short_label(name, 70)} ({short_label(key)})"
        axes.text(x + 0.014, place, label, color=INK if term else MUTED, size=7.5, va="center", in_layout=False)
    axes.set(xlim=(-0.02, 1), ylim=(len(tree) - 0.4, -0.6))
    axes.set_axis_off()
