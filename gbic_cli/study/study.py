"""A study: every variant on every dataset of a plan, and the table of their results."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from gbic_cli.formats import safe_write
from gbic_cli.formats.results import LOG_NAME, RESULTS_NAME, columns_of, table_text
from gbic_cli.formats.stored import (
    RUN_RECORD,
    STUDY_RECORD,
    RunRecord,
    StudyRecord,
    read_run_record,
    write_study_record,
)
from gbic_cli.model.columns import ALGORITHM_TIME, EXTERNAL_MEASURES, NOT_IN_FIRST_RELEASE, PROCESS_TIME
from gbic_cli.model.types import Progress
from gbic_cli.runtime.file_lock import locked
from gbic_cli.runtime.workers import Workers
from gbic_cli.spec.plan import Plan
from gbic_cli.study.datasets import Dataset, generated_datasets
from gbic_cli.study.launcher import dismiss_supervisors
from gbic_cli.study.migration import Migration
from gbic_cli.study.run import Run, Task, complete, remove_files
from gbic_cli.study.scoring import measures_of, scores_of_failure
from gbic_cli.study.variants import Variant
from gbic_cli.suite.job import remove_unfinished

RUNS = "runs"


@dataclass(frozen=True)
class FinishedRun:
    """A run with its record: one row of results.tsv."""

    dataset: Dataset
    run: Run
    record: RunRecord

    @property
    def is_missing(self) -> bool:
        return self.record.status == "missing"

    @property
    def log(self) -> str:
        """The log's path from the study's folder."""
        return "" if self.is_missing else f"{RUNS}/{self.dataset.id}/{self.run.variant.folder_name}/{LOG_NAME}"

    @property
    def time_kind(self) -> str:
        """What its times cover. Release 1.0.0 did not record that, but a call alone took less than its process."""
        record = self.record
        if record.time_kind or record.seconds is None:
            return record.time_kind
        return PROCESS_TIME if record.seconds == round(record.elapsed or 0, 5) else ALGORITHM_TIME

    def row(self) -> dict[str, object]:
        dataset, run, record = self.dataset, self.run, self.record
        return {
            "dataset": dataset.id,
            **dataset.levels,
            "replicate": dataset.replicate,
            "algorithm": run.variant.algorithm,
            **{f"param.{key}": value for key, value in (record.parameters or run.parameters).items()},
            "status": record.status,
            "seconds": record.seconds,
            "cpu_seconds": record.cpu_seconds,
            "time_kind": self.time_kind,
            "peak_mb": record.peak_mb,
            "found": record.found,
            **(record.scores if record.status in ("ok", "missing") else scores_of_failure(dataset.input)),
            "variant": run.variant.label,
            "same_as": dataset.same_as,
            "log": self.log,
        }


class Study:
    """The runs of one plan, in its folder below `out`, on its generated datasets or else on those `given`.

    `choose` gives a variant as it is to run on a dataset, or None if it does not run there, or not yet. `kept` collects
    the new names of the user's files that were in the way. With `force`, they are replaced instead.
    """

    def __init__(
        self,
        plan: Plan,
        out: Path,
        variants: Sequence[Variant],
        choose: Callable[[Variant, Dataset], Variant | None],
        given: Sequence[Dataset] = (),
        force: bool = False,
    ) -> None:
        self.plan, self.folder, self.force = plan, out / plan.name, force
        self.variants, self._choose, self.given = variants, choose, given
        self.results = self.folder / RESULTS_NAME
        self.measures = measures_of(each.input for each in given) if given else list(EXTERNAL_MEASURES)
        self.ids = [each.id for each in given or plan.datasets]
        self.size = sum(
            count * sum(plan.applies(name, id) for id in self.ids)
            for name, count in Counter(variant.algorithm for variant in variants).items()
        )
        self.kept: list[Path] = []

    def variants_on(self, id: str) -> list[Variant]:
        """Return the variants that do not exclude this dataset."""
        return [variant for variant in self.variants if self.plan.applies(variant.algorithm, id)]

    def runs(self) -> Iterator[tuple[Dataset, Run]]:
        """Yield the runs on the datasets that exist by now."""
        for dataset in self.given or generated_datasets(self.plan, self.folder):
            folder = self.folder.absolute() / RUNS / dataset.id
            for variant in filter(None, (self._choose(each, dataset) for each in self.variants_on(dataset.id))):
                yield dataset, Run(variant, dataset.input, folder / variant.folder_name, self.force)

    def pending(self, ids: Collection[str], labels: Collection[str], retry: bool) -> tuple[list[Task], int]:
        """Return what is left to do for these datasets and variants, and the number of runs that need nothing."""
        self._claim_results_of_first_release()
        tasks, current, migration = [], 0, Migration()
        for dataset, run in self.runs():
            if dataset.id not in ids or run.variant.label not in labels or run.why_missing():
                continue
            migration.upgrade(run)
            record = run.cached_record()
            # A result that is now to be read in another way gets that chance before it is retried.
            if not record or (retry and record.status != "ok" and record.reading == run.variant.method.reading):
                tasks.append(Task(run, only_score=False))
            elif not run.is_scored(record):
                tasks.append(Task(run, only_score=True))
            else:
                current += 1
        return tasks, current

    def run(self, tasks: Sequence[Task], workers: Workers, progress: Progress) -> None:
        """Do the tasks on the workers."""
        if tasks:
            import_module("gbic_cli.measures.external")  # Once here, and not in every forked worker.
        try:
            with closing(workers.map(complete, tasks, shared=self.folder)) as finished:
                for done, kept in enumerate(finished, 1):
                    self.kept += (self.folder / path.relative_to(self.folder.absolute()) for path in kept)
                    progress(done, len(tasks))
        finally:
            dismiss_supervisors()

    def write_results(self) -> list[FinishedRun]:
        """Write results.tsv from the records as they are now, so that the last shard to finish lists them all."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder):
            remove_unfinished(self.folder, [RESULTS_NAME, STUDY_RECORD])
            finished = [FinishedRun(dataset, run, record) for dataset, run in self.runs() if (record := run.outcome())]
            if kept := safe_write.update(self.results, self._table(finished, self.variants), self.force):
                self.kept.append(kept)
            write_study_record(self.folder, self._record(finished))
        return finished

    def prune(self) -> tuple[int, list[Path]]:
        """Remove the runs that the plan no longer holds. Return how many, and the edited files that stay."""
        planned = {Path(id, variant.folder_name) for id in self.ids for variant in self.variants_on(id)}
        runs, edited = self.folder / RUNS, list[Path]()
        orphans = [path.parent for path in runs.rglob(RUN_RECORD) if path.parent.relative_to(runs) not in planned]
        for folder in orphans:
            with locked(folder):
                edited += remove_files(folder, self.force)
                (folder / RUN_RECORD).unlink(missing_ok=True)
            with suppress(OSError):
                for emptied in (folder, *folder.parents[: len(folder.relative_to(runs).parts)]):
                    emptied.rmdir()
        return len(orphans), edited

    def _claim_results_of_first_release(self) -> None:
        """Record as ours a results.tsv of 1.0.0, which kept no hash of it, if it is just what its runs give."""
        if (self.folder / STUDY_RECORD).exists() or not self.results.is_file():
            return
        finished = [
            FinishedRun(dataset, run, record) for dataset, run in self.runs() if (record := read_run_record(run.folder))
        ]
        table = self._table(finished, [each.run.variant for each in finished], without=NOT_IN_FIRST_RELEASE)
        if self.results.read_bytes() == table.encode():
            safe_write.claim(self.results)

    def _table(self, finished: Iterable[FinishedRun], variants: Iterable[Variant], without: Sequence[str] = ()) -> str:
        parameters = dict.fromkeys(key for variant in variants for key in variant.parameters)
        columns = columns_of((axis.name for axis in self.plan.axes), parameters, self.measures)
        return table_text([name for name in columns if name not in without], (each.row() for each in finished))

    def _record(self, finished: Sequence[FinishedRun]) -> StudyRecord:
        machines = {str(each.record.machine): each.record.machine for each in finished if each.record.machine}
        return StudyRecord(
            {each.dataset.id: each.run.dataset.hashes for each in finished},
            {variant.algorithm: self._entry(variant) for variant in self.variants},
            list(machines.values()),
            {each.id: self._with_relative_paths(each.input.given) for each in self.given},
        )

    def _entry(self, variant: Variant) -> dict[str, Any]:
        """Return an algorithm's entry in the spec, with the grid that was searched and the details of its tuning."""
        entry = {key: value for key, value in self.plan.algorithms[variant.algorithm].items() if key != "tune"}
        if not variant.tuning:
            return entry
        details = dict(vars(variant.tuning))
        return entry | {"grid": details.pop("grid"), "tune": details}

    def _with_relative_paths(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        paths = {key: value.resolve() for key, value in entry.items() if isinstance(value, Path)}
        with suppress(ValueError):  # Windows has no path from one drive to another.
            paths = {key: Path(os.path.relpath(path, self.folder.resolve())) for key, path in paths.items()}
        return {**entry, **{key: path.as_posix() for key, path in paths.items()}}
