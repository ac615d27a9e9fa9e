"""The numbers behind a study's figures and tables: means along an axis, how costs grow, and who is best where."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gbic_cli.formats.results import Results
from gbic_cli.measures.statistics import (
    COSTS,
    MIN_REPLICATES,
    compare,
    has_listed_datasets,
    lower_is_better,
    settings_of,
    summarise,
    values_of,
)
from gbic_cli.model.columns import INTERNAL_MEANS
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Floats

# Besides its axes, a study can be split by these.
SETTING, DATASET = "setting", "dataset"


@dataclass(frozen=True)
class Curves:
    """One panel of a chart: the rows of `summarise`, indexed by the levels of `axis`."""

    axis: str
    summary: pd.DataFrame
    title: str = ""


def varying_axes(results: Results) -> list[str]:
    """Return the axes that have a level in some run."""
    return [axis for axis in results.axes if (results.table[axis] != "").any()]


def is_score(measure: str) -> bool:
    """Whether the measure runs from 0 to 1, as costs and internal measures do not."""
    return measure not in (*COSTS, *INTERNAL_MEANS)


def unit_of(results: Results) -> str:
    """Return what a mean is taken over: replicates, or datasets if the study's were not generated."""
    return "dataset" if has_listed_datasets(results.table) else "replicate"


def checked_measure(results: Results, measure: str | None) -> str:
    """Return the measure that was asked for, or the study's first, and refuse one of which it has no value."""
    known = [name for name in (*results.measures, *COSTS) if values_of(results.table, name).notna().any()]
    if measure is not None and measure.lower() not in known:
        raise InputError(f"--measure {quoted(measure)}: the study has no such values. Choose from {', '.join(known)}")
    return results.measures[0] if measure is None else measure.lower()


def levels_by(results: Results, name: str) -> "pd.Series[str]":
    """Return each run's level of an axis, or its setting or dataset. It is empty where a sweep varies another axis."""
    choices = {axis: results.table[axis] for axis in varying_axes(results)}
    if choices:
        choices.setdefault(SETTING, settings_of(results.table))
    choices[DATASET] = results.table[DATASET]
    if name not in choices:
        raise InputError(f"the study has no axis {quoted(name)}. Choose from {', '.join(choices)}")
    return choices[name]


def title_of(results: Results, by: str) -> str:
    """Return what the headings of `headings_of` are levels of."""
    is_grid = (results.table[varying_axes(results)] != "").all(axis=None)
    return ", ".join(varying_axes(results)) if is_grid and by == SETTING and SETTING not in results.axes else by


def headings_of(results: Results, by: str) -> dict[str, str]:
    """Return the heading of each level of `by`. A setting is written as its levels, with their axes in a sweep."""
    levels, axes = levels_by(results, by), varying_axes(results)
    if by != SETTING or SETTING in axes:
        return {level: level for level in levels.unique() if level}
    firsts = results.table.loc[~levels.duplicated(), axes]
    swept = {axis for axis in axes if (firsts[axis] == "").any()}
    return {
        setting: ", ".join(f"{axis} = {level}" if axis in swept else level for axis, level in row.items() if level)
        for setting, row in zip(levels.unique(), firsts.to_dict("records"), strict=True)
    }


def curves(results: Results, measure: str, x: str | None = None, by: str | None = None) -> list[Curves]:
    """Return a panel along `x` for each level of `by`. Without `x`, each of the other axes takes its turn."""
    table = results.table
    if x is not None and x == by:
        raise InputError("--x and --by name the same axis. Give each its own")
    split = pd.Series("all", table.index) if by is None else levels_by(results, by)
    axes = [axis for axis in varying_axes(results) if axis != by] if x is None else [x]
    along = {axis: levels_by(results, axis) for axis in axes} or {"datasets": pd.Series("all", table.index)}
    panels = [
        Curves(axis, summarise(table[kept], measure, [levels[kept]]), "" if by is None else f"{by} = {level}")
        for axis, levels in along.items()
        for level in split[split != ""].unique()
        if (kept := (split == level) & (levels != "")).any()
    ]
    if not panels:
        raise InputError(f"no dataset has a level of both {by} and {axes[0]}: a sweep varies one axis at a time")
    return panels


def numbers_of(levels: Sequence[str]) -> Floats | None:
    """Return the levels as numbers, or None unless all are distinct numbers or percentages."""
    try:
        numbers = np.array([float(level.rstrip("%")) / (100 if level.endswith("%") else 1) for level in levels])
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() and len(set(numbers)) == len(numbers) else None


def exponents(summary: pd.DataFrame) -> dict[str, float]:
    """Fit cost = a × level^b to each variant's means by least squares on the logarithms, and return each b.

    A mean with a stopped run in it is only a lower bound, so it is left out. A variant needs two other levels.
    """
    levels = list(summary.index.unique())
    numbers = numbers_of(levels)
    if numbers is None or (numbers <= 0).any():
        return {}
    exact = summary[(summary["timeout"] == 0) & (summary["mean"] > 0)]
    size = dict(zip(levels, np.log(numbers), strict=True))
    return {
        str(variant): float(np.polyfit([size[level] for level in rows.index], np.log(rows["mean"]), 1)[0])
        for variant, rows in exact.groupby("variant", sort=False)
        if len(rows) > 1
    }


def league(results: Results, measure: str, by: str | None = None) -> pd.DataFrame:
    """Return the rows of `summarise` at each level of `by`, and then those over all datasets, whose level is empty.

    The column `best` marks the variant with the best mean and those that the test does not tell from it. It marks none
    where there is no test: for a cost, for a single variant, or with too few replicates.
    """
    parts = [_standings(results.table, measure, [])]
    if by is not None:
        levels = levels_by(results, by)
        parts.insert(0, _standings(results.table[levels != ""], measure, [levels[levels != ""]]))
    return pd.concat(parts).rename_axis("level").reset_index()


def ranked_variants(results: Results, measure: str) -> list[str]:
    """Return the variants from the best mean over all datasets to the worst."""
    means = summarise(results.table, measure).set_index("variant")["mean"].reindex(results.table["variant"].unique())
    return list(means.sort_values(ascending=lower_is_better(measure), kind="stable").index)


def _standings(table: pd.DataFrame, measure: str, by: "list[pd.Series[str]]") -> pd.DataFrame:
    summary = summarise(table, measure, by)
    if measure in COSTS:
        return summary.assign(best=False)
    return with_best(summary, compare(table, measure, by))


def with_best(summary: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Add the column `best` to the rows of `summarise`, given those of `compare` for the same groups."""
    pairs = pairs[pairs["replicates"] >= MIN_REPLICATES]
    best = set()
    for level, tested in pairs.groupby(level=0, sort=False):
        first = tested["better"].iloc[0]  # A group's pairs start with those of its best variant.
        level_with = tested.loc[(tested["better"] == first) & (tested["verdict"] == "undecided"), "worse"]
        best |= {(level, variant) for variant in (first, *level_with)}
    return summary.assign(best=[pair in best for pair in zip(summary.index, summary["variant"], strict=True)])
