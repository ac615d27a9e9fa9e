"""Bringing one dataset's folder up to date. The local pool and a cluster both run this."""

import errno
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import field, replace
from functools import lru_cache
from pathlib import Path

from gbic_cli.engine.dataset import Dataset
from gbic_cli.engine.revision import is_current
from gbic_cli.formats import safe_write
from gbic_cli.formats.stored import RECORD, DatasetRecord, Digest, matches, read_record, write_record
from gbic_cli.formats.writers.estimate import estimated_bytes
from gbic_cli.formats.writers.write import write_file
from gbic_cli.model.errors import GbicError
from gbic_cli.model.record import Record
from gbic_cli.model.settings import Settings
from gbic_cli.model.types import keep_freed_memory
from gbic_cli.runtime.file_lock import LOCK_NAMES, locked
from gbic_cli.spec.plan import GridPoint

Wrote = Callable[[int], None]


class Job(Record):
    """One dataset to make.

    `names` are its files' names by format, and `record` is the record to leave, as yet without its files. `listed`
    holds the manifest's digests, which show that a file is ours when its record is lost.
    """

    folder: Path
    settings: Settings
    replicate: int
    names: Mapping[str, str]
    record: DatasetRecord
    estimated_bytes: int
    listed: Mapping[str, Digest] = field(default_factory=dict)

    def is_current(self, record: DatasetRecord) -> bool:
        """Whether a folder's record is of this job's settings, and of the revision that they give today."""
        return record.settings == self.record.settings and is_current(record.revision, self.settings, self.replicate)

    def names_to_write(self, record: DatasetRecord | None) -> dict[str, str]:
        """Those of `names` whose files are missing, changed or out of date, given the folder's record."""
        held = record.files if record and self.is_current(record) else {}
        return {
            kind: name
            for kind, name in self.names.items()
            if not (name in held and matches(self.folder / name, held[name]))
        }


class Repair(Record):
    """A file that was not as we had left it, and was written again. `kept` is where its former content now is."""

    path: Path
    kept: Path | None


@lru_cache(maxsize=1024)  # A point's replicates follow one another, so a plan of any size finds its estimate here.
def dataset_bytes(point: GridPoint, formats: tuple[str, ...]) -> int:
    """The estimated size of all the files of one dataset."""
    return estimated_bytes(point.settings, formats)


def run_job(job: Job, threads: int = 1, wrote: Wrote = lambda _: None) -> list[Repair]:
    """Write the files that the job's folder lacks. `wrote` is told each number of bytes written."""
    keep_freed_memory()
    try:
        with locked(job.folder):
            remove_unfinished(job.folder, job.names.values())
            old = read_record(job.folder, job.record.id)
            names = job.names_to_write(old)
            return _write(job, names, old, threads, wrote) if names else []
    except OSError as error:
        raise GbicError(
            f"cannot write {error.filename or f'in {job.folder}'}: {error.strerror or error}. {_hint(error)}"
        ) from None
    except MemoryError:
        raise GbicError(f"{job.folder}: out of memory. Lower -j, or plant fewer cells") from None


def run_batch(jobs: Sequence[Job]) -> tuple[int, list[Repair]]:
    """Run jobs in turn, and return their estimated bytes and their repairs."""
    return sum(job.estimated_bytes for job in jobs), [repair for job in jobs for repair in run_job(job)]


@contextmanager
def writing_dataset(
    dataset: Dataset, folder: Path, names: Mapping[str, str], threads: int, wrote: Wrote = lambda _: None
) -> Iterator[tuple[dict[str, Digest], list[str]]]:
    """Write a dataset's files under unfinished names, and yield their digests and the names whose content will change.

    The block clears the way or refuses. If it ends well, those files take their names. The others keep their times.
    """
    scratch = {name: safe_write.unfinished_name(folder / name) for name in names.values()}
    try:
        made = {name: write_file(dataset, kind, scratch[name], threads, wrote) for kind, name in names.items()}
        changed = [name for name, digest in made.items() if not matches(folder / name, digest)]
        yield made, changed
        for name in changed:
            scratch.pop(name).replace(folder / name)
    finally:
        for path in scratch.values():
            path.unlink(missing_ok=True)


def is_temporary(name: str, final_names: Collection[str]) -> bool:
    """Whether `name` is a folder's lock, or the unfinished name of its record or of one of `final_names`."""
    return name in LOCK_NAMES or safe_write.is_unfinished(name, (*final_names, RECORD))


def remove_unfinished(folder: Path, final_names: Collection[str]) -> None:
    """Delete the unfinished files of a killed run. Hold the folder's lock, so that no living run is writing them."""
    for path in folder.iterdir():
        if path.name not in LOCK_NAMES and is_temporary(path.name, final_names):
            path.unlink(missing_ok=True)


def clean_up(folder: Path, final_names: Collection[str]) -> None:
    """Delete what a stopped run left, and the folder if that empties it, unless another run is at work there."""
    with suppress(OSError):
        if any(is_temporary(path.name, final_names) for path in folder.iterdir()):
            with locked(folder, wait=False):
                remove_unfinished(folder, final_names)
        folder.rmdir()


def _write(job: Job, names: Mapping[str, str], old: DatasetRecord | None, threads: int, wrote: Wrote) -> list[Repair]:
    """Replace files in three steps: the old files go, the record changes, and the new files take their names.

    So wherever a run is killed, the folder never mixes two datasets, and the record claims every file of ours.
    """
    current = old if old and job.is_current(old) else None
    ours = {name: [digest.sha256] for name, digest in {**job.listed, **(old.files if old else {})}.items()}
    repairs = []
    dataset = Dataset(job.settings, job.replicate)
    with writing_dataset(dataset, job.folder, names, threads, wrote) as (made, changed):
        for name in changed:
            path = job.folder / name
            kept = safe_write.keep_aside(path, ours.get(name, ()))
            path.unlink(missing_ok=True)
            if kept or (current and name in current.files):
                repairs.append(Repair(path, kept))
        if not current:
            for name in ours.keys() - made.keys():
                safe_write.remove(job.folder / name, recorded=ours[name])
        record = current or replace(job.record, revision=dataset.revision)
        write_record(job.folder, replace(record, files=dict(sorted({**record.files, **made}.items()))))
    return repairs


def _hint(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "Free some space or choose another folder with -o, and run again: finished datasets are kept"
    return "Clear the way, make the folder writable, or choose another with -o"
