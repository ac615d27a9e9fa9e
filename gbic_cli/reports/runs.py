"""A study's runs as a report holds them, with the ends of their logs."""

from pathlib import Path
from typing import Any

import pandas as pd

from gbic_cli.formats.results import Results
from gbic_cli.formats.stored import last_lines
from gbic_cli.measures.overview import varying_axes
from gbic_cli.measures.statistics import COSTS, has_listed_datasets, lower_is_better, settings_of, values_of
from gbic_cli.plots.names import short_label
from gbic_cli.reports.files import file_below
from gbic_cli.reports.parts import compact

# These keep the page small. Past them, it is the best runs and their logs that are left out.
MAX_RUNS, MAX_LOGS = 20_000, 2000
LOG_LINES, MAX_LINE_LENGTH = 20, 300
LEADING_MEASURES = 4


def setting_of_runs(results: Results) -> "pd.Series[str]":
    """Return each run's setting. Each matrix that a spec lists counts as one."""
    listed = has_listed_datasets(results.table) and not varying_axes(results)
    return results.table["dataset"].rename("setting") if listed else settings_of(results.table)


def worst_first(results: Results) -> pd.DataFrame:
    """Return the runs from the worst by the study's first measure to the best."""
    measure = results.measures[0]
    values = values_of(results.table, measure).sort_values(ascending=not lower_is_better(measure), kind="stable")
    return results.table.loc[values.index]


def runs_data(results: Results, folder: Path, only: str | None = None) -> dict[str, Any]:
    """Return the keys of a page's data that hold the runs: all of them, or `only` those on one dataset."""
    runs = worst_first(results).assign(setting=setting_of_runs(results))
    runs = runs if only is None else runs[runs["dataset"] == only]
    kept = runs.head(MAX_RUNS)
    ends = ["\n".join(log_end(folder, log, LOG_LINES)) or "(It is empty, or gone.)" for log in kept["log"][:MAX_LOGS]]
    shown = kept[["dataset", "setting", "variant", "status", "found", "log"]].assign(
        last_lines=ends + [f"(The page holds the logs of the worst {MAX_LOGS:,} runs.)"] * (len(kept) - len(ends)),
        **{name: values_of(kept, name) for name in (*results.measures, *COSTS)},
    )
    measures = results.measures
    return {
        "runs": columns_of(shown.sort_index()),
        "leadingMeasures": [name for at, name in enumerate(measures) if at < LEADING_MEASURES or "jaccard" in name],
        "leftOut": [f"The lists of runs hold the worst {MAX_RUNS:,}. The means cover all."] * (len(runs) > MAX_RUNS),
    }


def log_end(folder: Path, log: str, count: int) -> list[str]:
    path = file_below(folder, log)
    return [short_label(line, MAX_LINE_LENGTH) for line in last_lines(path, count)] if path else []


def columns_of(frame: pd.DataFrame) -> dict[str, Any]:
    """Pack a frame for `records` in text.js: numbers as arrays, and each distinct text only once."""

    def packed(column: "pd.Series[Any]") -> Any:
        if column.dtype.kind in "biuf":
            return compact(column.to_numpy()) if column.dtype.kind in "iu" else column.to_numpy()
        codes, names = pd.factorize(column.fillna(""))
        return {"names": list(names), "codes": compact(codes)}

    return {name: packed(frame[name]) for name in frame.columns}
