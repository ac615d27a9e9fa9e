"""The report on a suite, and on the study in it if there is one."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from gbic_cli.formats.biclusters.read import read_biclusters
from gbic_cli.formats.results import as_text, found_beside
from gbic_cli.formats.stored import MANIFEST, ManifestEntry, read_manifest, read_study_record
from gbic_cli.formats.triplet import TRUTH_JSON
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import counted, quoted
from gbic_cli.plots.layouts.close_up import even_sample
from gbic_cli.reports.current_results import current_results
from gbic_cli.reports.dataset import dataset_element, truth_data
from gbic_cli.reports.files import data_beside, file_below
from gbic_cli.reports.runs import runs_data, worst_first
from gbic_cli.reports.study import describe_study
from gbic_cli.runtime.workers import process_pool

# These keep a report small enough to mail and quick to write. The page says whatever they leave out.
MAX_EXPLORED_BYTES = 15_000_000
MAX_MATRIX_BYTES = 1_000_000_000  # Every cell of an explored matrix is read, which sets the report's time.
MAX_SOLUTIONS = 12
MAX_LISTED = 1000
# Of other datasets, only the truth is read: so many files, of so many bytes, and so many of their biclusters in all.
MAX_TRUTHS, MAX_TRUTH_BYTES, MAX_TRUTH_ROWS = 400, 200_000_000, 8000
# How many datasets are explored: those spread over the grid of a suite or of a study, and those of the worst runs.
SUITE_DATASETS, STUDY_DATASETS, WORST_DATASETS = 24, 8, 12
MIN_DATASETS_PER_WORKER = 6  # A worker takes about as long to import its libraries as these take to describe.


class Suite:
    """A suite's folder: the datasets of its manifest, and the results of the runs on them that are up to date.

    A study on matrices that its spec lists has those as `given`, and no generated datasets.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.given = record.given if (record := read_study_record(folder)) else {}
        self.listed = [] if self.given else read_manifest(folder / MANIFEST)
        self.results, self.outdated = current_results(folder, self.listed)
        self.by_setting: dict[str, list[ManifestEntry]] = {}
        for dataset in self.listed:
            self.by_setting.setdefault(dataset.id.rpartition("/")[0], []).append(dataset)

    def truth_of(self, dataset: ManifestEntry) -> Path:
        """The path of a dataset's `_bics.json`."""
        name = next((name for name in dataset.files if name.endswith(TRUTH_JSON)), TRUTH_JSON)
        if not (path := file_below(self.folder, f"{dataset.id}/{name}")):
            raise InputError(
                f"{self.folder / MANIFEST} lists {dataset.id}/{name}, which is not there. Generate it again"
            )
        return path

    def runs_data(self, only: str | None = None) -> dict[str, Any]:
        """The runs as the page holds them: all, or `only` those on one dataset."""
        return runs_data(self.results, self.folder, only) if self.results else {}

    def solutions_of(self, id: str, most: int | None = None) -> dict[str, Path]:
        """The files of what each variant found in a dataset. Of more than `most`, the best and the worst are kept."""
        if not self.results:
            return {}
        runs = worst_first(self.results)
        runs = runs[(runs["dataset"] == id) & (runs["status"] == "ok")]
        if most and len(runs) > most:
            runs = runs.take([*range(most // 2), *range(-(most // 2), 0)])
        logs = runs.sort_index().set_index("variant")["log"]
        paths = {str(name): file_below(self.folder, str(found_beside(Path(log)))) for name, log in logs.items()}
        return {name: path for name, path in paths.items() if path}


def describe_suite(folder: Path, chosen: Sequence[str], jobs: int) -> tuple[dict[str, Any], list[str]]:
    """Return the data of suite.js, and the elements of the datasets to explore: the `chosen` ids, or else a few."""
    suite = Suite(folder)
    wanted = _named(suite, chosen) if chosen else _within_budget(suite, _worth_exploring(suite))
    elements: dict[str, str] = {}
    with closing(_described(suite, wanted, jobs)) as described:
        for dataset, element in zip(wanted, described, strict=True):
            if elements and not chosen and sum(map(len, [*elements.values(), element])) > MAX_EXPLORED_BYTES:
                break
            elements[dataset.id] = element
    headings, rows = _given(suite) if suite.given else _grid(suite.listed)
    element_of = {dataset.id: f"dataset-{number}" for number, dataset in enumerate(wanted) if dataset.id in elements}
    truths = _truths(suite, [dataset for dataset in suite.listed if dataset.id not in elements])
    left_out = []
    if suite.given:
        how = "To explore it, run gbic report on its matrix, with the found.json beside a run's log after --found."
    else:
        how = "To explore it, run gbic report on its own folder, or on this one with its id after --dataset."
        if len(elements) < len(rows):
            left_out.append(
                f"Only {len(elements)} of {len(rows):,} datasets have pictures. Name others with --dataset."
            )
        if untold := len(rows) - len(elements) - len(truths):
            left_out.append(f"The settings and the biclusters of {counted(untold, 'dataset')}.")
    runs = suite.runs_data()
    return {
        "kind": "suite",
        "title": folder.resolve().name,
        "summary": _summary(suite),
        "outdated": suite.outdated,
        "study": describe_study(suite.results, folder) if suite.results else None,
        "headings": headings,
        "datasets": [
            {"id": id, "cells": cells, "element": element_of.get(id), "truth": truths.get(id)}
            for id, cells in rows.items()
        ],
        "howToExplore": f"This page does not hold the dataset's cells. {how}",
        **runs,
        "leftOut": left_out + runs.get("leftOut", []),
    }, list(elements.values())


def _described(suite: Suite, datasets: Sequence[ManifestEntry], jobs: int) -> Generator[str, None, None]:
    """Yield each dataset's element. Workers make them if there are enough to repay their start. Closing stops them."""
    tasks = [
        (f"dataset-{number}", suite.truth_of(dataset), suite.solutions_of(dataset.id, MAX_SOLUTIONS), MAX_LISTED)
        for number, dataset in enumerate(datasets)
    ]
    if (workers := min(jobs, len(tasks) // MIN_DATASETS_PER_WORKER)) < 2:
        yield from (dataset_element(*task) for task in tasks)
        return
    with process_pool(workers, "spawn") as submit:  # Arrow's threads make a fork unsafe.
        yield from (future.result() for future in [submit(dataset_element, *task) for task in tasks])


def _truths(suite: Suite, datasets: Sequence[ManifestEntry]) -> dict[str, dict[str, Any]]:
    """By id, what these datasets' truths say, as far as the limits go. The first replicates come first."""
    datasets = sorted(datasets, key=lambda dataset: dataset.replicate)[:MAX_TRUTHS]
    truths, size = {}, 0
    for dataset in datasets:
        with suppress(InputError):  # The page counts those that are gone or damaged, and the scores are still shown.
            if (size := size + (truth := suite.truth_of(dataset)).stat().st_size) > MAX_TRUTH_BYTES:
                break
            if (biclusters := read_biclusters(truth)).settings:
                truths[dataset.id] = truth_data(truth, biclusters, MAX_TRUTH_ROWS // len(datasets))
    return truths


def _worth_exploring(suite: Suite) -> list[ManifestEntry]:
    """The datasets of each variant's worst run and of the worst runs of all, and others from all over the grid."""
    settings, count = list(suite.by_setting.values()), STUDY_DATASETS if suite.results else SUITE_DATASETS
    if replicates := count // max(len(settings), 1):
        spread = [dataset for datasets in settings for dataset in datasets[:replicates]]
    else:
        spread = [settings[number][0] for number in even_sample(len(settings), count)]
    worst: list[str] = []
    if suite.results and suite.listed:
        runs = worst_first(suite.results)
        of_each = runs[runs["status"] == "ok"].drop_duplicates("variant")["dataset"].head(WORST_DATASETS // 2)
        worst = list(dict.fromkeys([*of_each, *runs["dataset"]]))[:WORST_DATASETS]
    return _named(suite, [*worst, *(dataset.id for dataset in spread)])


def _within_budget(suite: Suite, datasets: Sequence[ManifestEntry]) -> list[ManifestEntry]:
    """The first of these datasets, as far as their matrices can be read in good time."""
    sizes = np.cumsum([data_beside(suite.truth_of(dataset)).stat().st_size for dataset in datasets])
    return list(datasets[: max(1, int((sizes <= MAX_MATRIX_BYTES).sum()))])


def _named(suite: Suite, ids: Sequence[str]) -> list[ManifestEntry]:
    """The datasets that --dataset names."""
    by_id = {dataset.id: dataset for dataset in suite.listed}
    ids = [Path(id).as_posix() for id in ids]
    for id in ids:
        if id not in by_id:
            near = get_close_matches(id, list(by_id), 1, 0) or ["rep-0"]
            raise InputError(f"{suite.folder} has no dataset {quoted(id, 200)}. An id is its folder, such as {near[0]}")
    return [by_id[id] for id in dict.fromkeys(ids)]


def _summary(suite: Suite) -> str:
    datasets = len(suite.given or suite.listed)
    summary = counted(datasets, "dataset") + ("" if suite.given else f" at {counted(len(suite.by_setting), 'setting')}")
    if not (results := suite.results):
        return summary
    variants, runs = results.table["variant"].nunique(), len(results.table)
    planned = variants * datasets
    of_planned = f" of {planned:,}" if runs < planned else ""
    return f"{summary}; {counted(variants, 'algorithm')}; {counted(runs, 'run')}{of_planned}"


def _given(suite: Suite) -> tuple[list[str], dict[str, list[str]]]:
    """The headings and, by id, the rows of the table of the matrices that the spec lists."""
    keys = ("data", "truth", "sets")
    rows = {id: [Path(entry.get(key, "–")).name for key in keys] for id, entry in suite.given.items()}
    return ["Matrix", "Truth", "Gene sets"], rows


def _grid(datasets: Sequence[ManifestEntry]) -> tuple[list[str], dict[str, list[str]]]:
    """The axes and, by id, each dataset's levels."""
    axes = list(dict.fromkeys(axis for each in datasets for axis in each.parameters))
    return axes, {each.id: [as_text(each.parameters.get(axis)) or "–" for axis in axes] for each in datasets}
