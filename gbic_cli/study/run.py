"""One run: an algorithm on a dataset, made or scored again, and the record and files in its folder."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gbic_cli import __version__
from gbic_cli.formats import safe_write
from gbic_cli.formats.biclusters.found import found_pieces
from gbic_cli.formats.results import FOUND_NAME, LOG_NAME
from gbic_cli.formats.stored import RUN_RECORD, RunRecord, read_run_record, write_run_record, written_after
from gbic_cli.model.columns import ALGORITHM_TIME, PROCESS_TIME
from gbic_cli.model.errors import GbicError, InputError
from gbic_cli.runtime.file_lock import locked
from gbic_cli.study.code_hashes import hash_of
from gbic_cli.study.datasets import RunInput, stamp_of
from gbic_cli.study.invocation import invoke, result_from_elsewhere
from gbic_cli.study.launcher import error_in_log
from gbic_cli.study.placeholders import OF_CELLS, fill, of_cells
from gbic_cli.study.scoring import in_spec_terms, scores_of, truth_of
from gbic_cli.study.steps import prepared_input, read_result
from gbic_cli.study.timing import own_time, seconds_beside, this_machine
from gbic_cli.study.variants import Method, Variant
from gbic_cli.suite.job import remove_unfinished

# A result that could not be read is kept as it came, so that a corrected format or index base needs no new run.
UNREAD_NAME = "result"
RUN_FILES = (FOUND_NAME, UNREAD_NAME, LOG_NAME)
RESULT_HEAD_BYTES = 2000  # Enough to show in the log what an unreadable result looks like.
# For a result from elsewhere, the record holds these hashes, to notice that its dataset changed and it did not.
RESULT_SOURCE, DATA_SOURCE = "the result", "the matrix"
TIME_DECIMALS = 6
MAX_PROBLEM = 600  # In characters: a few lines of a terminal.


@dataclass(frozen=True)
class Run:
    """A variant on a dataset. With `force`, files in its folder that the user has edited are replaced too."""

    variant: Variant
    dataset: RunInput
    folder: Path
    force: bool = False

    @property
    def parameters(self) -> dict[str, Any]:
        return fill(self.variant.parameters, self.dataset.placeholders)

    @cached_property
    def named_files(self) -> Mapping[str, str]:
        """The hash of each file besides its code that the run is told of, and may read or write."""
        shared = self.variant.named_files
        return self.variant.files_named_by(self.dataset.placeholders) if shared is None else shared

    @cached_property
    def result_hash(self) -> str:
        """The hash of a result from elsewhere, with the file that gives its time."""
        result = result_from_elsewhere(self.variant, self.dataset)
        return hash_of(filter(Path.is_file, [result, seconds_beside(result)]))

    @cached_property
    def scorer(self) -> str:
        """What scores the run: this version of gbic, and for a listed dataset the files that it is scored against."""
        given = self.dataset.given
        against = [self.dataset.hashes, given.get("format"), given.get("index_base")]
        return f"{__version__} {_hash_of_values(against)}" if given else __version__

    @cached_property
    def inputs(self) -> str:
        """The hash of the dataset and of how the algorithm is started. The version of gbic is no part of it."""
        method, dataset = self.variant.method, self.dataset
        identity: list[object] = list(dataset.hashes.values())
        if dataset.given:  # Its truth is left out, so that a corrected one costs no run.
            values = {name: dataset.placeholders[name] for name in ("seed", "alphabet", *self.variant.placeholders)}
            identity = [dataset.data_hash, dataset.reading, values]
        parts = [identity, method.kind, method.words, method.output, self.variant.parameters]
        if method.prepare or method.filter:
            parts += [method.prepare, method.filter]
        return _hash_of_values([*parts, self.result_hash] if method.kind == "results" else parts)

    def why_missing(self) -> str:
        """Say why there is no result from elsewhere to score, or return "" if there is one or none is wanted."""
        if self.variant.method.kind != "results":
            return ""
        result = result_from_elsewhere(self.variant, self.dataset)
        if not os.path.isfile(result):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return f"There is no file {result}"
        # A job that is still running, or was killed, leaves an empty file. Some formats do so for no biclusters.
        if not (self.variant.method.format or result.stat().st_size):
            return f"{result} is empty. If the algorithm found nothing, write [] into it"
        sources = record.sources if (record := read_run_record(self.folder)) else {}
        if sources.get(RESULT_SOURCE) != self.result_hash or sources.get(DATA_SOURCE) == self.dataset.data_hash:
            return ""
        # A result may come out the same on new data, as an empty one does. Then its file has been written again.
        is_rewritten = result.stat().st_mtime_ns > (self.folder / RUN_RECORD).stat().st_mtime_ns
        return "" if is_rewritten else f"The dataset has changed since {result} was computed. Compute it again"

    def outcome(self) -> RunRecord | None:
        """Return the record that results.tsv shows, or None if the run is still to be made or scored."""
        if problem := self.why_missing():
            return RunRecord("", {}, None, "missing", problem)
        record = self.cached_record()
        return record if record and self.is_scored(record) else None

    def cached_record(self) -> RunRecord | None:
        """Return the record of an earlier run, unless the algorithm must be run again."""
        record, variant = read_run_record(self.folder), self.variant
        if not record or record.inputs != self.inputs:
            return None
        # A program that this machine lacks, as a cluster's login node may, has not thereby changed.
        if any(record.sources.get(name) != hash for name, hash in variant.code.hashes.items()):
            return None
        if any(record.sources.get(name, hash) != hash for name, hash in self.named_files.items()):
            return None
        used = {"timeout": record.elapsed, "memory": record.peak_mb}
        for name, limit in variant.limits.items():
            if limit != getattr(record, name) and (record.status == name or (limit and (used[name] or 0) > limit)):
                return None
        if record.reading != variant.method.reading and UNREAD_NAME not in record.files:
            return None
        kept = _kept_result(self.folder, record)
        if self.is_scored(record):
            return record if record.status != "ok" or (self.folder / FOUND_NAME).is_file() else None
        return record if not kept or safe_write.is_ours(kept, [record.files.get(kept.name, "")]) else None

    def is_scored(self, record: RunRecord) -> bool:
        """Whether this version of gbic scored the result, and read it as the spec now says."""
        return (record.scored_by, record.reading) == (self.scorer, self.variant.method.reading)


@dataclass(frozen=True)
class Task:
    """What is left to do for a run: to start the algorithm, or only to score its kept result."""

    run: Run
    only_score: bool


def complete(task: Task) -> list[Path]:
    """Do the task, and return the new names of any files of the user's that were in its way."""
    run = task.run
    run.folder.mkdir(parents=True, exist_ok=True)
    with locked(run.folder):
        record = run.cached_record()
        if record and run.is_scored(record) and (task.only_score or record.status == "ok"):
            return []  # Another gbic did it meanwhile.
        return _score_again(run, record) if record and task.only_score else _make(run)


def own_hashes(folder: Path, record: RunRecord | None) -> Mapping[str, str]:
    """Return the hash of each file that we left in a run's folder, by name.

    Release 1.0.0 recorded none. It wrote the record last, so a file that is not newer is as it left it.
    """
    if not record or record.scored_by:
        return record.files if record else {}
    paths = (path for name in (FOUND_NAME, LOG_NAME) if (path := folder / name).is_file())
    return {path.name: safe_write.sha256_of(path) for path in paths if not written_after(path, folder / RUN_RECORD)}


def remove_files(folder: Path, force: bool) -> list[Path]:
    """Delete a run's unchanged files, and return those that stay. Hold the folder's lock."""
    remove_unfinished(folder, (*RUN_FILES, RUN_RECORD))
    hashes = own_hashes(folder, read_run_record(folder))
    return [folder / name for name in RUN_FILES if not safe_write.remove(folder / name, force, [hashes.get(name, "")])]


def _hash_of_values(values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _make(run: Run) -> list[Path]:
    """Start the algorithm and score it. The true record is written last, so a run that is killed is made again."""
    kept = [safe_write.keep_aside(path, ()) for path in remove_files(run.folder, run.force)]
    write_run_record(run.folder, RunRecord("", {}, None, scored_by=__version__))
    with (
        tempfile.TemporaryDirectory(prefix="gbic-", ignore_cleanup_errors=True) as scratch,
        safe_write.replacing(run.folder / LOG_NAME) as log,
    ):
        log.touch()
        record = _attempt(run, Path(scratch), log)
        if record.problem:
            _append(log, f"\ngbic: {record.problem}\n".encode(errors="replace"))
    _save(run, record, RUN_FILES)
    return [path for path in kept if path]


def _attempt(run: Run, scratch: Path, log: Path) -> RunRecord:
    variant = run.variant
    stamps = {name: stamp_of(variant.folder / name) for name in run.named_files}
    _require_untouched(run.dataset, "another program")
    try:
        dataset = prepared_input(variant.method, run.dataset, scratch)
    except InputError as error:
        sources = {**run.named_files, **variant.code.hashes}
        return RunRecord(run.inputs, sources, variant.timeout, problem=f"prepare: {error}"[:MAX_PROBLEM])
    if not variant.placeholders.isdisjoint(OF_CELLS):
        dataset = replace(dataset, placeholders={**dataset.placeholders, **of_cells(dataset.matrix())})
    outcome, result = invoke(variant, dataset, scratch, log)
    _require_untouched(run.dataset, f"{variant.algorithm}, or a run beside it,")
    # A named file that changed is one that the algorithm writes, so it says nothing of whether a run is up to date.
    only_read = {
        name: hash for name, hash in run.named_files.items() if stamp_of(variant.folder / name) == stamps[name]
    }
    if elsewhere := variant.method.kind == "results":
        only_read |= {RESULT_SOURCE: run.result_hash, DATA_SOURCE: run.dataset.data_hash}
    record = RunRecord(
        run.inputs,
        only_read | variant.code.hashes,
        variant.timeout,
        memory=variant.memory,
        machine={} if elsewhere else this_machine(),
        parameters=fill(variant.parameters, dataset.placeholders),
        elapsed=outcome.seconds,
        peak_mb=outcome.peak_mb,
    )
    record = _timed(record, PROCESS_TIME, outcome.seconds, outcome.cpu_seconds)
    if outcome.limit:
        return replace(record, status=outcome.limit, problem=outcome.problem)
    if outcome.problem:
        cause = error_in_log(log) if variant.method.kind == "command" else in_spec_terms(error_in_log(log))
        return replace(record, problem=": ".join(filter(None, [outcome.problem, cause]))[:MAX_PROBLEM])
    if not result.is_file():
        left = "its result is a folder or a pipe" if result.exists() else "it left no result"
        return replace(
            record, problem=f"{left}. It must write the file {{output}} or print one, even if that is just []"
        )
    try:
        if os.access(result, os.R_OK) and (own := own_time(result)):
            record = _timed(record, ALGORITHM_TIME, own.seconds, own.cpu_seconds)
    except GbicError as error:
        return replace(record, problem=str(error).replace(str(result), "its result")[:MAX_PROBLEM])
    record, found = _scored(run, record, result, variant.method)
    if found:
        safe_write.update(run.folder / FOUND_NAME, found, recorded=())
    elif os.access(result, os.R_OK):
        with safe_write.replacing(run.folder / UNREAD_NAME) as unread, result.open("rb") as stream:
            shutil.copyfile(result, unread)
            _append(log, b"\ngbic: its result began:\n" + stream.read(RESULT_HEAD_BYTES) + b"\n\n")
    return record


def _timed(record: RunRecord, kind: str, *times: float | None) -> RunRecord:
    seconds, cpu_seconds = (time and round(time, TIME_DECIMALS) for time in times)
    return replace(record, time_kind="" if seconds is None else kind, seconds=seconds, cpu_seconds=cpu_seconds)


def _score_again(run: Run, earlier: RunRecord) -> list[Path]:
    """Score the result that an earlier run kept. A run that left none keeps its outcome."""
    folder, method, record, kept = run.folder, run.variant.method, earlier, None
    result, written = _kept_result(folder, earlier), set(earlier.files) - {LOG_NAME}
    if result and earlier.status == "ok":  # found.json is filtered, and counts the dataset's rows from 0.
        as_kept = Method(method.kind, method.words, index_base=None if method.index_base is None else 0)
        record, found = _scored(run, earlier, result, as_kept)
        if not found:
            kept, written = safe_write.keep_aside(folder / UNREAD_NAME, ()), {UNREAD_NAME}
            result.replace(folder / UNREAD_NAME)
    elif result:
        record, found = _scored(run, earlier, result, method)
        if found:
            kept, written = safe_write.update(folder / FOUND_NAME, found, run.force, ()), {FOUND_NAME}
            result.unlink()
    if safe_write.is_ours(folder / LOG_NAME, [earlier.files.get(LOG_NAME, "")]):
        written.add(LOG_NAME)
        if record.problem != earlier.problem:
            _append(folder / LOG_NAME, f"\ngbic, on scoring again: {record.problem or 'ok'}\n".encode(errors="replace"))
    _save(run, record, written)
    return [kept] if kept else []


def _scored(run: Run, record: RunRecord, result: Path, method: Method) -> tuple[RunRecord, list[str]]:
    """Read and score a result. Return its record and the text of found.json, which is empty if that failed."""
    shape = run.dataset.labels.shape
    truth_of(run.dataset)  # A fault in the truth is no failure of the algorithm.
    try:
        found = read_result(method, run.dataset, result)
        scores, text = scores_of(run.dataset, found), list(found_pieces(found, shape))
    except Exception as error:  # Whatever one result holds, the study must go on.
        problem = str(error) if isinstance(error, GbicError) else f"{result} cannot be scored: {error!r}"
        problem = in_spec_terms(problem.replace(str(result), "its result"))[:MAX_PROBLEM]
        return replace(record, status="failed", problem=problem, found=None, scores={}), []
    return replace(record, status="ok", problem="", found=len(found), scores=scores), text


def _save(run: Run, record: RunRecord, written: Collection[str]) -> None:
    """Write the record, with the hashes of those files among `written` that exist."""
    paths = filter(Path.is_file, (run.folder / name for name in sorted(written)))
    files = {path.name: safe_write.sha256_of(path) for path in paths}
    write_run_record(run.folder, replace(record, scored_by=run.scorer, reading=run.variant.method.reading, files=files))


def _kept_result(folder: Path, record: RunRecord) -> Path | None:
    if record.status == "ok":
        return folder / FOUND_NAME
    return folder / UNREAD_NAME if UNREAD_NAME in record.files else None


def _append(log: Path, text: bytes) -> None:
    with log.open("ab") as stream:
        stream.write(text)


def _require_untouched(dataset: RunInput, culprit: str) -> None:
    if stamp_of(dataset.data) != dataset.stamp:
        advice = (
            "Run again" if dataset.given else "An algorithm must only read {data}. Run again, and the file is made anew"
        )
        raise GbicError(f"{culprit} changed {dataset.data}, so later scores would be wrong. {advice}")
