"""A study's summary of one measure: the tables of summary.tsv and comparisons.tsv, and the text for the terminal."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gbic_cli.formats.baselines import with_baselines
from gbic_cli.formats.results import (
    COMPARISONS_NAME,
    RESULTS_NAME,
    SUMMARY_NAME,
    Results,
    plain_rows,
    read_results,
    table_text,
)
from gbic_cli.formats.safe_write import update
from gbic_cli.measures.overview import is_score, unit_of
from gbic_cli.measures.statistics import (
    ALPHA,
    MIN_REPLICATES,
    caveats,
    compare,
    lower_is_better,
    settings_of,
    summarise,
    time_kinds,
)
from gbic_cli.model.columns import BASELINES
from gbic_cli.model.text import aligned
from gbic_cli.runtime.file_lock import locked
from gbic_cli.runtime.workers import Workers
from gbic_cli.study.baselines import update_baselines

SUMMARY_COLUMNS = ("measure", "setting", "variant", "mean", "low", "high", "runs", "failed", "timeout", *BASELINES)
COMPARISON_COLUMNS = ("measure", "setting", "better", "worse", "difference", "low", "high", "p", "verdict")
MEAN_HEADINGS = ("algorithm", "mean", "interval", "runs", "failed", "timeout", "seconds")
PAIR_HEADINGS = ("better", "worse", "difference", "interval", "p")
# A longer table would push the ranking out of most terminals' history. The files hold every row.
MAX_LINES = 200

Row = Mapping[Hashable, Any]


class Summary:
    """The means and comparisons of one measure. `setting` is empty in the rows over all datasets, which come first."""

    def __init__(self, results: Results, measure: str) -> None:
        table, settings = results.table, settings_of(results.table)
        groupings = [[], [settings]] if (settings != "").any() else [[]]
        self.measure, self.axes, self._unit = measure, results.axes, unit_of(results)
        self.means, self.times, self.comparisons = (
            pd.concat(work(table, name, by) for by in groupings).rename_axis("setting").reset_index()
            for work, name in ((summarise, measure), (summarise, "seconds"), (compare, measure))
        )
        self.caveats = caveats(table, measure, self.means[self.means["setting"] == ""])
        self._timed_as, self._time_note = time_kinds(table)
        firsts = table.loc[~settings.duplicated(), list(self.axes)]
        self._levels = dict(zip(settings.unique(), firsts.to_numpy().tolist(), strict=True))

    def files(self) -> dict[str, str]:
        """Return the text of summary.tsv and comparisons.tsv, by name."""
        tables = {SUMMARY_NAME: (SUMMARY_COLUMNS, self.means), COMPARISONS_NAME: (COMPARISON_COLUMNS, self.comparisons)}
        return {
            name: table_text(
                columns, ({**row, "measure": self.measure} for row in plain_rows(frame[list(columns[1:])]))
            )
            for name, (columns, frame) in tables.items()
        }

    def lines(self) -> Iterator[str]:
        """Yield the terminal's lines: the means at each setting, the ranking, and the pairs that differ."""
        yield f"Mean {self.measure} over {self._unit}s, with its {1 - ALPHA:.0%} confidence interval."
        counts = "scores 0" if is_score(self.measure) else "has no value"
        yield f"A run that failed or timed out {counts}. A crash has no time, and a timeout gives a lower bound (>=)."
        means = self.means.assign(seconds=self.times["mean"])
        overall = means["setting"] == ""
        if (count := int((~overall).sum())) > MAX_LINES:
            yield f"\nThe {count:,} means at each setting are in {SUMMARY_NAME}."
        elif count:
            rows = ([*self._levels_of(row), *self._mean_cells(row)] for row in plain_rows(means[~overall]))
            yield from _table("At each setting", [*self.axes, *MEAN_HEADINGS], list(rows))
        ranking = means[overall].sort_values("mean", ascending=lower_is_better(self.measure), kind="stable")
        yield from _table("Ranking over all datasets", MEAN_HEADINGS, list(map(self._mean_cells, plain_rows(ranking))))
        for best in plain_rows(ranking.head(1)):
            if best["ceiling"] is not None:
                yield f"\nThe ceiling is {best['ceiling']:.3f}: the truth with all rows and columns that fit as well."
            if best["chance"] is not None:
                yield f"\nThe chance level is {best['chance']:.3f}: random biclusters of the planted sizes."
        if self._time_note:
            yield f"\n{self._time_note}"
        if 0 < (timed := max(self.times.loc[overall, "datasets"], default=0)) < (count := ranking["runs"].max()):
            yield f"\nThese times cover {timed:,} of {count:,} datasets: one with a crash is left out for all."
        yield from self._differences()
        for caveat in self.caveats:
            yield f"\n{caveat}"

    def _differences(self) -> Iterator[str]:
        if not (self.comparisons["replicates"] >= MIN_REPLICATES).any():
            return
        different = self.comparisons[self.comparisons["verdict"] == "different"]
        overall = different["setting"] == ""
        rows = [_pair_cells(row) for row in plain_rows(different[overall].head(MAX_LINES))]
        yield from _table("Pairs that differ over all datasets", PAIR_HEADINGS, rows)
        local = [[*self._levels_of(row), *_pair_cells(row)] for row in plain_rows(different[~overall].head(MAX_LINES))]
        yield from _table("Pairs that differ at a setting", [*self.axes, *PAIR_HEADINGS], local)
        if unlisted := len(different) - len(rows) - len(local):
            yield f"and {unlisted:,} more"
        undecided = len(self.comparisons) - len(different)
        yield (
            f"\nComparisons: {len(different):,} different, {undecided:,} undecided, at the "
            f"{ALPHA:.0%} level for the whole study. {COMPARISONS_NAME} lists them."
        )
        if undecided:
            yield f"An undecided pair may still differ: the {self._unit}s are too few to tell."

    def _mean_cells(self, row: Row) -> list[str]:
        bound = ">=" if row["timeout"] and row["seconds"] is not None else ""
        counts = (str(row[name]) for name in ("runs", "failed", "timeout"))
        mark = self._timed_as[row["variant"]].removeprefix(row["variant"]).strip()
        return [row["variant"], _fixed(row["mean"]), _interval(row), *counts, bound + _fixed(row["seconds"]) + mark]

    def _levels_of(self, row: Row) -> list[str]:
        return [level or "-" for level in self._levels[row["setting"]]]


def write_summary(
    folder: Path, measure: str, force: bool = False, workers: Workers | None = None
) -> tuple[Summary, list[Path]]:
    """Write a study's two tables from its results.tsv. Return the summary, and the new names of any files set aside."""
    update_baselines(folder, workers or Workers(1))
    with locked(folder):  # A slow shard must not overwrite the summary of later results.
        summary = Summary(with_baselines(read_results(folder / RESULTS_NAME), folder), measure)
        kept = [update(folder / name, text, force) for name, text in summary.files().items()]
    return summary, [path for path in kept if path]


def _pair_cells(row: Row) -> list[str]:
    return [row["better"], row["worse"], _fixed(row["difference"]), _interval(row), f"{row['p']:.2g}"]


def _fixed(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _interval(row: Row) -> str:
    return "-" if row["low"] is None else f"[{row['low']:.3f}, {row['high']:.3f}]"


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield a titled table, unless it is empty. A control character in a user's name is shown as its escape."""
    if rows:
        yield f"\n{title}\n"
        yield from aligned(
            [[cell if cell.isprintable() else repr(cell)[1:-1] for cell in row] for row in (headings, *rows)]
        )
