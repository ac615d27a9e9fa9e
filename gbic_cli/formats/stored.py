"""The JSON files in which gbic keeps track of its work: manifests, locks, and the records of datasets and runs.

Each has a `format` number, and one newer than ours is refused, never rebuilt. The classes' fields are stored by
name and in order, so they cannot be renamed or moved.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, TypeVar

from gbic_cli.formats import safe_write
from gbic_cli.model.errors import InputError
from gbic_cli.model.record import Record

FORMAT = 1
MANIFEST = "manifest.json"
RECORD = ".gbic.json"
RUN_RECORD = ".gbic-run.json"
STUDY_RECORD = ".gbic-study.json"
BASELINES_RECORD = ".gbic-baselines.json"
# Release 1.0.0 kept fewer hashes, so file times must stand in for them. Files that Git or cp has just copied lie closer
# together than this, and a file that a person or another command wrote comes later.
SAME_TIME_SECONDS = 0.5
LOG_TAIL_BYTES = 4096  # Room for the last lines of any traceback, without reading a long log.

Stored = TypeVar("Stored")


class NewerFormat(InputError):
    """A stored file that a later gbic wrote."""


class Damaged(InputError):
    """A file that does not hold what gbic stores under its name."""


class Digest(Record):
    """A file's size and hash."""

    bytes: int
    sha256: str


class ManifestEntry(Record):
    """One dataset of a manifest. `id` is its folder below the suite's."""

    id: str
    parameters: Mapping[str, Any]
    replicate: int
    files: Mapping[str, Digest]


class DatasetRecord(Record):
    """Which files of a dataset's folder are ours, and what they were made from. Manifests are built from these.

    `id` tells a copy of the folder from the original. `spec` is a shipped spec's name, or a path from the output
    folder. `settings` is a hash of the resolved settings.
    """

    id: str
    spec: str
    overrides: Sequence[str]
    settings: str
    revision: int
    files: Mapping[str, Digest]


class Locked(Record):
    """One dataset of a lock. `settings` is a hash of the resolved settings."""

    settings: str
    files: Mapping[str, Digest]


class Lock(Record):
    """The hash of every file that a spec gives, by dataset id."""

    revision: int
    datasets: Mapping[str, Locked]


class RunRecord(Record):
    """The outcome of one run. results.tsv is built from these.

    `inputs` hashes the dataset and the settings, and `sources` the algorithm's files. `seconds` and `cpu_seconds`
    cover what `time_kind` says, and `elapsed` is the time of the process, which is what `timeout` bounds. `scored_by`
    is the version of gbic that scored the result, `reading` says how it read it, and `files` holds the hash of each
    file that it left in the run's folder. `memory` is the limit in MB, `machine` describes where the run was made, and
    `parameters` are as the algorithm got them. Release 1.0.0 wrote nothing from `scored_by` on.
    """

    inputs: str
    sources: Mapping[str, str]
    timeout: float | None
    status: str = "failed"
    problem: str = ""
    seconds: float | None = None
    elapsed: float | None = None
    peak_mb: float | None = None
    found: int | None = None
    scores: Mapping[str, float | None] = field(default_factory=dict)
    scored_by: str = ""
    reading: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    cpu_seconds: float | None = None
    time_kind: str = ""
    memory: float | None = None
    machine: Mapping[str, str | int] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)


class StudyRecord(Record):
    """What a study's results.tsv was made from.

    `datasets` holds, by dataset id, the hash of its matrix and of its truth, by name. `algorithms` holds each entry of
    the spec, with the grid and the details of its tuning filled in, and `machines` each machine that made a run. If
    the spec lists `datasets`, `given` holds the entry of each by its id, with its paths from the study's folder.
    """

    datasets: Mapping[str, Mapping[str, str]]
    algorithms: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    machines: Sequence[Mapping[str, str | int]] = ()
    given: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


class BaselinesRecord(Record):
    """The ceilings and chance levels of a study's datasets: by a hash of each dataset, values such as `chance.csi`."""

    scored_by: str
    levels: Mapping[str, Mapping[str, float | None]]


def written_after(path: Path, other: Path) -> bool:
    """Whether both files exist, and `path` was last written clearly later."""
    return path.is_file() and other.is_file() and path.stat().st_mtime > other.stat().st_mtime + SAME_TIME_SECONDS


def digest_of(path: Path) -> Digest:
    return Digest(path.stat().st_size, safe_write.sha256_of(path))


def matches(path: Path, digest: Digest) -> bool:
    """Whether `path` is a file with this size and hash."""
    try:
        return path.stat().st_size == digest.bytes and safe_write.sha256_of(path) == digest.sha256
    except (FileNotFoundError, IsADirectoryError):
        return False


def read_manifest(path: Path) -> list[ManifestEntry]:
    def entry(each: dict[str, Any]) -> ManifestEntry:
        return ManifestEntry(str(each["id"]), dict(each["parameters"]), int(each["replicate"]), _digests(each["files"]))

    return _read(path, "manifest", lambda stored: list(map(entry, stored["datasets"])))


def write_manifest(path: Path, datasets: Sequence[ManifestEntry]) -> Path | None:
    """Write a manifest. If the one there had been edited, return the name that it is now kept under."""
    recorded = _hash_if_unedited(path, lambda: _manifest_text(read_manifest(path)))
    return safe_write.update(path, _manifest_text(datasets), recorded=recorded)


def read_lock(path: Path) -> Lock:
    def lock(stored: dict[str, Any]) -> Lock:
        datasets = {each["id"]: Locked(each["settings"], _digests(each["files"])) for each in stored["datasets"]}
        return Lock(int(stored["revision"]), datasets)

    return _read(path, "lock", lock)


def check_lock_replaceable(path: Path, force: bool = False) -> None:
    """Raise InputError if `write_lock` would."""
    safe_write.check(path, force, _hash_of_unedited_lock(path))


def write_lock(path: Path, lock: Lock, force: bool = False) -> None:
    safe_write.write(path, _lock_text(lock), force, _hash_of_unedited_lock(path))


def read_record(folder: Path, id: str | None = None) -> DatasetRecord | None:
    """The record of a dataset's folder.

    One that is damaged, or not of the dataset `id`, counts as none, since the files beside it may not be ours.
    """

    def build(stored: dict[str, Any]) -> DatasetRecord:
        stored["files"] = _digests(stored["files"])
        return DatasetRecord(**stored)

    record = _read_or_none(folder / RECORD, build)
    return record if record and id in (None, record.id) else None


def write_record(folder: Path, record: DatasetRecord) -> None:
    _write_hidden(folder / RECORD, record)


def read_run_record(folder: Path) -> RunRecord | None:
    """The record of a run's folder. One that is damaged counts as none."""
    return _read_or_none(folder / RUN_RECORD, lambda stored: RunRecord(**stored))


def write_run_record(folder: Path, record: RunRecord) -> None:
    _write_hidden(folder / RUN_RECORD, record)


def read_study_record(folder: Path) -> StudyRecord | None:
    """The record beside results.tsv. Release 1.0.0 wrote none, and one that is damaged counts as none."""

    def build(stored: dict[str, Any]) -> StudyRecord:
        stored["datasets"] = {id: dict(files) for id, files in stored["datasets"].items()}
        return StudyRecord(**stored)

    return _read_or_none(folder / STUDY_RECORD, build)


def write_study_record(folder: Path, record: StudyRecord) -> None:
    _write_hidden(folder / STUDY_RECORD, record)


def read_baselines_record(folder: Path) -> BaselinesRecord | None:
    """The baselines beside results.tsv. A damaged record counts as none."""
    return _read_or_none(folder / BASELINES_RECORD, lambda stored: BaselinesRecord(**stored))


def write_baselines_record(folder: Path, record: BaselinesRecord) -> None:
    _write_hidden(folder / BASELINES_RECORD, record)


def last_lines(log: Path, count: int) -> list[str]:
    """The end of a run's log, without blank lines or the control characters that would act on a terminal."""
    with log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        lines = stream.read().decode(errors="replace").expandtabs(1).splitlines()
    return list(filter(None, ("".join(filter(str.isprintable, line)).strip() for line in lines)))[-count:]


def _read(path: Path, what: str, build: Callable[[dict[str, Any]], Stored]) -> Stored:
    """Parse a stored file, check its format, and hand its other keys to `build`."""
    try:
        stored = json.loads(path.read_bytes())
        format = stored.pop("format")
        if not format > FORMAT:
            return build(stored)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Damaged(f"{path}: this is not a gbic {what}, or it is damaged. Move it away, and make it again") from None
    raise NewerFormat(f"{path}: format {format} is newer than this gbic reads. Upgrade gbic")


def _read_or_none(path: Path, build: Callable[[dict[str, Any]], Stored]) -> Stored | None:
    try:
        return _read(path, "record", build)
    except (FileNotFoundError, NotADirectoryError, Damaged):
        return None


def _digests(stored: Mapping[str, Any]) -> dict[str, Digest]:
    if any(Path(name).name != name for name in stored):
        raise ValueError("a file's name leads out of its folder")
    return {name: Digest(int(digest["bytes"]), str(digest["sha256"])) for name, digest in stored.items()}


def _write_hidden(path: Path, record: DatasetRecord | RunRecord | StudyRecord | BaselinesRecord) -> None:
    text = json.dumps({"format": FORMAT} | vars(record), default=vars) + "\n"
    safe_write.update(path, text, force=True, recorded=())


def _manifest_text(datasets: Sequence[ManifestEntry]) -> str:
    return _text({}, map(vars, datasets))


def _lock_text(lock: Lock) -> str:
    return _text({"revision": lock.revision}, ({"id": id} | vars(locked) for id, locked in lock.datasets.items()))


def _text(head: dict[str, int], datasets: Iterable[Mapping[str, Any]]) -> str:
    """The JSON of a manifest or a lock, with one line for each dataset so that a diff shows which changed."""
    lines = ",\n".join(json.dumps(dataset, default=vars) for dataset in datasets)
    return f'{json.dumps({"format": FORMAT} | head)[:-1]}, "datasets": [\n{lines}\n]}}\n'


def _hash_of_unedited_lock(path: Path) -> list[str]:
    return _hash_if_unedited(path, lambda: _lock_text(read_lock(path)))


def _hash_if_unedited(path: Path, rewritten: Callable[[], str]) -> list[str]:
    """The hash of a manifest or a lock, if it is just what we would write for the datasets that it lists.

    These files are committed and travel alone, so no record beside them could vouch for them. Git may change line ends.
    """
    try:
        return [safe_write.sha256_of(path)] if rewritten() == path.read_text("utf-8") else []
    except (OSError, UnicodeError, Damaged):
        return []
