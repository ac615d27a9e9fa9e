"""`run`, and the study that it returns."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gbic_cli.api.checking import public, require_within
from gbic_cli.formats.results import COMPARISONS_NAME, RESULTS_NAME, SUMMARY_NAME, TUNING_NAME, read_frame
from gbic_cli.model.text import counted
from gbic_cli.model.types import FilePath, Progress, no_progress
from gbic_cli.runtime.workers import Workers
from gbic_cli.spec.selection import as_texts
from gbic_cli.study.pickling import Pickled, pickled
from gbic_cli.study.workflow import Listener, RunOptions, kept_message, run_studies
from gbic_cli.suite.generation import Outcome
from gbic_cli.suite.loading import SpecLike, load_plan


@dataclass(frozen=True, eq=False)
class StudyResults:
    """A study's tables as data frames. It stands for its folder wherever a path is wanted, as in `plot` and `report`.

    Attributes
    ----------
    folder : Path
        The study's folder.
    results : DataFrame
        A row for each run, as in results.tsv.
    summary, comparisons : DataFrame
        The means and the verdicts, as in summary.tsv and comparisons.tsv.
    tuning : DataFrame
        The chosen parameters and how much each mattered, as in tuning.tsv. It is empty if nothing is tuned.
    """

    folder: Path
    results: pd.DataFrame
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    tuning: pd.DataFrame
    _text: str = field(default="", repr=False)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"{counted(len(self.results), 'run')} in {self.folder}\n\n{self._text}".rstrip()


@public
def run(
    spec: SpecLike,
    output: FilePath = "out",
    *,
    measure: str | None = None,
    only: Mapping[str, Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    retry: bool = False,
    force: bool = False,
    prune: bool = False,
    progress: Progress = no_progress,
    explain: Callable[[str], object] | None = None,
) -> StudyResults:
    """Run a spec's algorithms on its datasets and score them, as `gbic run` does.

    Only what is missing or has changed is run. A run that fails gives a warning, and scores 0. No report is written:
    pass the result to `report` for that.

    Parameters
    ----------
    spec : str, path or mapping
        A spec's file, a shipped spec's name, or a mapping with a spec's keys. In a mapping, an algorithm or its
        "python" may be a function or an estimator itself. A mapping without a "name" is called "study".
    output : str or path, default "out"
        The folder in which the study gets its own.
    measure : str, optional
        The measure of the summary. The default is "ce_similarity", if the datasets have a truth.
    only : mapping, optional
        The part to run, as a level or a list of levels for any axis, for "replicate" and for "algorithm".
    jobs : int, default 1
        How many runs to make at once.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    retry : bool, default False
        Whether to repeat the runs that failed or passed a limit.
    force : bool, default False
        Whether to replace datasets of another spec, and files that you have edited.
    prune : bool, default False
        Whether to remove the datasets and runs that the spec no longer holds.
    progress : callable, optional
        A function that is called as `progress(done, total)` while the datasets are generated, tuned on and run on.
    explain : callable, optional
        A function, such as `print`, that is told how many runs were made and how many were up to date.

    Returns
    -------
    StudyResults
        The study, whose `results`, `summary`, `comparisons` and `tuning` are data frames.

    Examples
    --------
    >>> import gbic_cli
    >>> def brightest(values):
    ...     cells = values == values.max()
    ...     return [(cells.any(axis=1), cells.any(axis=0))]
    >>> study = gbic_cli.run({
    ...     "dataset": {"rows": 50, "columns": 10, "numeric": {"range": [0, 100]}},
    ...     "biclusters": {"count": 1, "rows": 10, "columns": 4, "range": [100, 100]},
    ...     "algorithms": {"mine": brightest},
    ... })
    >>> study.summary[["variant", "mean"]]
      variant  mean
    0    mine   1.0
    """
    require_within("jobs", jobs, 1)
    functions: dict[str, Pickled] = {}
    if isinstance(spec, Mapping):
        spec, functions = _without_functions({"name": "study", **spec})
    plan, problems = load_plan(spec, may_list_datasets=True), list[str]()
    options = RunOptions(Path(output), Workers(jobs, scheduler), measure, as_texts(only), None, retry, force, prune)

    def generated(outcome: Outcome) -> None:
        problems.extend(kept_message(repair.kept) for repair in outcome.repairs if repair.kept)

    listener = Listener(explain or (lambda _: None), problems.append, lambda _: nullcontext(progress), generated)
    try:
        (result,) = run_studies([plan], options, listener, functions)
    finally:
        for problem in problems:
            warnings.warn(problem, stacklevel=3)
    folder = result.study.folder
    summaries = (SUMMARY_NAME, COMPARISONS_NAME)
    summary, comparisons = (read_frame(folder / name) if result.summary else pd.DataFrame() for name in summaries)
    tuning = read_frame(folder / TUNING_NAME) if result.choices else pd.DataFrame()
    text = "\n".join(result.lines())
    return StudyResults(folder, read_frame(folder / RESULTS_NAME), summary, comparisons, tuning, text)


def _without_functions(spec: Mapping[str, Any]) -> tuple[Mapping[str, Any], dict[str, Pickled]]:
    """Return the spec with a name in place of each function or estimator, and those by their algorithms' names."""
    if not isinstance(spec.get("algorithms"), Mapping):
        return spec, {}
    entries, functions = {}, {}
    for name, given in spec["algorithms"].items():
        entries[name] = entry = {"python": given} if _is_code(given) else given
        if isinstance(entry, Mapping) and _is_code(entry.get("python")):
            functions[str(name)] = pickled(name, entry["python"])
            entries[name] = {**entry, "python": functions[str(name)].name}
    return {**spec, "algorithms": entries}, functions


def _is_code(value: object) -> bool:
    return callable(value) or hasattr(value, "fit")
