"""A study's part of the report: scores, ranking, run times and failures."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import colormaps

from gbic_cli.formats.baselines import with_baselines
from gbic_cli.formats.results import Results
from gbic_cli.measures import overview
from gbic_cli.measures.statistics import (
    COSTS,
    caveats,
    comparable_runs,
    compare,
    lower_is_better,
    summarise,
    time_kinds,
    undecided_sets,
    values_of,
)
from gbic_cli.model.columns import STOPPED
from gbic_cli.model.text import counted
from gbic_cli.plots.colours import LEAGUE, colour_stops
from gbic_cli.plots.layouts.levels import level_positions
from gbic_cli.reports.parts import Number, Table
from gbic_cli.reports.runs import columns_of, log_end, setting_of_runs

# These keep the page small. It has the pairs of every measure.
MAX_FAILURES = 500
MAX_PAIRS = 10_000
TIME_NOTE = (
    "A run that failed has no time, and ≥ marks a figure that a limit may have cut short. Medians and means cover the "
    "same datasets, so a dataset on which one algorithm failed is left out for all. The most seconds and MB are those "
    "of all an algorithm's own runs."
)


def describe_study(results: Results, folder: Path) -> dict[str, Any]:
    """Return what study.js shows."""
    results = with_baselines(results, folder)
    table = results.table
    broken = table[table["status"] != "ok"]
    failures = [
        [run["dataset"], run["variant"], run["status"], run["seconds"], " ⏎ ".join(log_end(folder, run["log"], 2))]
        for run in broken.head(MAX_FAILURES).to_dict("records")
    ]
    failure_note = (
        f"{len(broken):,} of {counted(len(table), 'run')} failed or were stopped. Each counts as 0 in the means "
        "and ranks of a score, and is counted beside them."
    ) + (f" The table of failures lists the first {MAX_FAILURES}." if len(broken) > MAX_FAILURES else "")
    costs = [name for name in COSTS if values_of(table, name).notna().any()]
    labels, time_note = time_kinds(table)
    return {
        "variants": list(labels),
        "timeLabels": list(labels.values()),
        "axes": overview.varying_axes(results),
        "settings": _settings(results),
        "measures": [_measure(results, name) for name in (*results.measures, *costs)],
        "colours": colour_stops(colormaps[LEAGUE]),
        "costs": _costs(table),
        "timeNote": f"{time_note} {TIME_NOTE}",
        "failureNote": failure_note if len(broken) else "",
        "failures": Table(["Dataset", "Algorithm", "Status", "Ended after (s)", "End of its log"], failures),
    }


def _settings(results: Results) -> list[dict[str, Any]]:
    """All datasets together, and then each setting with its levels."""
    settings, axes = setting_of_runs(results), overview.varying_axes(results)
    firsts = results.table[~settings.duplicated() & (settings != "")]
    # Numbers go from the least, and names as the spec lists them.
    places = {axis: [*level_positions([each for each in firsts[axis].unique() if each], False)[0], ""] for axis in axes}
    firsts = firsts.sort_values(axes, key=lambda levels: levels.map(places[str(levels.name)].index), kind="stable")
    is_grid = (firsts[axes] != "").all(axis=None)
    described: list[dict[str, Any]] = [{"id": "", "label": "All datasets", "heading": "All", "levels": {}}]
    for index, id in settings[firsts.index].items():
        levels = {axis: level for axis in axes if (level := str(firsts.at[index, axis]))}
        label = ", ".join(f"{axis} = {level}" for axis, level in levels.items()) or id
        heading = ", ".join(levels.values()) if is_grid and levels else label
        described.append({"id": id, "label": label, "heading": heading, "levels": levels})
    return described


def _measure(results: Results, measure: str) -> dict[str, Any]:
    """One measure's rows of summary.tsv and comparisons.tsv, and its means along each axis."""
    table, settings, is_cost = results.table, setting_of_runs(results), measure in COSTS
    groupings = [[], [settings]] if (settings != "").any() else [[]]
    means, curves = _means(results, settings, measure)
    labels, note = time_kinds(table, measure)
    notes = [note] if is_cost else caveats(table, measure, means[means.index == ""])
    described: dict[str, Any] = {"pairs": None}
    if not is_cost:
        pairs = pd.concat(compare(table, measure, by) for by in groupings)
        means = overview.with_best(means, pairs)
        described["undecided"] = _undecided(means, pairs)
        if len(pairs) > MAX_PAIRS:
            pairs = pairs[
                (pairs.index == "") | (pairs["better"] == pairs.groupby(level=0)["better"].transform("first"))
            ]
            notes.append("At each setting, only the pairs with the best algorithm are listed. See comparisons.tsv.")
        described["pairs"] = columns_of(pairs.rename_axis("setting").reset_index())
    positions = {axis: level_positions(list(summary.index.unique()), is_cost) for axis, summary in curves.items()}
    return described | {
        "name": measure,
        "isCost": is_cost,
        "isScore": overview.is_score(measure),
        "lowerIsBetter": lower_is_better(measure),
        "labels": list(labels.values()),
        "caveats": list(filter(None, notes)),
        "means": columns_of(means.rename_axis("setting").reset_index()),
        "curves": {axis: columns_of(summary.rename_axis("level").reset_index()) for axis, summary in curves.items()},
        "axes": {
            axis: {"levels": levels, "places": places.tolist(), "joined": joined}
            for axis, (levels, places, joined) in positions.items()
        },
    }


def _means(results: Results, settings: "pd.Series[str]", measure: str) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Return the means over all datasets and at each setting, and those along each axis.

    A summary costs about as much for many groups as for one, so the runs are listed once for each way to group them.
    """
    table, axes = results.table, overview.varying_axes(results)
    along = {axis: table[axis] for axis in axes} or {"datasets": pd.Series("all", table.index)}
    parts = [pd.Series("", table.index), *(levels[levels != ""] for levels in (settings, *along.values()))]
    groups = pd.concat(parts, keys=[0, *range(len(along) + 1)]).rename_axis(["part", "run"]).reset_index(name="level")
    summary = summarise(table.loc[groups["run"]].reset_index(drop=True), measure, [groups["part"], groups["level"]])
    means, *curves = (summary[summary.index.isin([part], level=0)].droplevel(0) for part in range(len(along) + 1))
    return means, dict(zip(along, curves, strict=True))


def _undecided(means: pd.DataFrame, pairs: pd.DataFrame) -> dict[str, list[list[str]]]:
    """For each setting, the sets of variants that the test does not tell apart, each from the best rank on."""
    ranked = means.dropna(subset="rank").sort_values("rank", kind="stable")
    variants: dict[str, list[str]] = defaultdict(list)
    different: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for setting, variant in zip(ranked.index, ranked["variant"], strict=True):
        variants[setting].append(variant)
    apart = pairs[pairs["verdict"] == "different"]
    for setting, better, worse in zip(apart.index, apart["better"], apart["worse"], strict=True):
        different[setting].append((better, worse))
    return {setting: undecided_sets(listed, different[setting]) for setting, listed in variants.items()}


def _costs(table: pd.DataFrame) -> Table:
    """Tabulate medians and means on the datasets in common, and the greatest costs of each variant's own runs."""
    seconds, found = (comparable_runs(table, name).dropna(subset="value") for name in ("seconds", "found"))
    rows: list[list[str | Number]] = []
    labels = time_kinds(table)[0]
    for variant, runs in table.groupby("variant", sort=False):
        timed, counts = seconds[seconds["variant"] == variant], found.loc[found["variant"] == variant, "value"]
        timed_out = bool(runs["status"].isin(STOPPED).any())
        rows.append(
            [
                labels[str(variant)],
                _cost(timed["value"].median(), bool(timed["status"].isin(STOPPED).any())),
                Number.of(len(timed), ","),
                _cost(values_of(runs, "seconds").max(), timed_out),
                _cost(values_of(runs, "peak_mb").max(), timed_out, ",.0f"),
                Number.of(counts.mean(), ",.1f"),
                Number.of((counts == 0).sum() if len(counts) else None, ","),
            ]
        )
    headings = ["Median seconds", "Datasets in the median", "Most seconds", "Most MB", "Mean found", "Empty results"]
    return Table(["Algorithm", *headings], rows)


def _cost(value: float, timed_out: bool, style: str = ".3g") -> Number:
    """Make the cell of a time or a memory. A timeout makes it a lower bound."""
    number = Number.of(value, style)
    return replace(number, text=f"≥ {number.text}") if timed_out and pd.notna(value) else number
