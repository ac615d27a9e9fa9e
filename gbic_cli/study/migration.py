"""Taking over the runs that gbic 1.0.0 recorded, so that an upgrade repeats only those that it must.

That release hashed its own version into each record, and hashed an algorithm's code in another way. Both hashes are
worked out here as it did, to learn whether a run is still up to date.
"""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from gbic_cli.formats.biclusters.read import read_biclusters
from gbic_cli.formats.results import FOUND_NAME
from gbic_cli.formats.safe_write import sha256_of
from gbic_cli.formats.stored import RUN_RECORD, RunRecord, read_run_record, write_run_record, written_after
from gbic_cli.model.errors import GbicError
from gbic_cli.runtime.file_lock import locked
from gbic_cli.study.code_hashes import files_below, hash_of, installed_files
from gbic_cli.study.run import Run, own_hashes
from gbic_cli.study.scoring import scores_of
from gbic_cli.study.variants import GBIC_CODE

MIGRATED = "1.0.0, migrated"  # No version of gbic is called this, so the result is scored again.
# Under these names, 1.0.0 read a file in any other format as a result without biclusters.
LENIENT_FORMATS = ("blocks", "qubic", "qubic2", "ebic", "bicpams", "biclust-slots")
METHOD_FIELDS = ("kind", "words", "output", "format", "index_base")  # Those that 1.0.0 had.

_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w \t,.]+))", re.MULTILINE)


class Migration:
    """Rewrites the records of one study. It hashes each algorithm's code once."""

    def __init__(self) -> None:
        self._files_by_hash = cache(_files_by_hash)

    def upgrade(self, run: Run) -> None:
        """Rewrite the run's record in today's terms, if 1.0.0 wrote it and the run is up to date."""
        record = read_run_record(run.folder)
        if not record or record.scored_by or record.inputs != _inputs(run) or not self._has_same_code(run, record):
            return
        with locked(run.folder), suppress(GbicError, FileNotFoundError):  # A damaged result is made again.
            files = dict(own_hashes(run.folder, record))
            if read_run_record(run.folder) != record or (record.status == "ok" and not _is_sound(run, record, files)):
                return
            if record.status == "ok":
                files[FOUND_NAME] = sha256_of(run.folder / FOUND_NAME)
            # Hashes of programs that this machine lacks stay, but not those of scripts, which are now made otherwise.
            absent = {name: hash for name, hash in record.sources.items() if name not in run.named_files}
            sources, reading = absent | run.variant.code.hashes, run.variant.method.reading
            upgraded = replace(record, inputs=run.inputs, sources=sources, reading=reading)
            write_run_record(run.folder, replace(upgraded, scored_by=MIGRATED, files=files))

    def _has_same_code(self, run: Run, record: RunRecord) -> bool:
        code, record_file = run.variant.code, run.folder / RUN_RECORD
        if code.hashes.get(GBIC_CODE, "1") != "1":  # Each built-in algorithm of 1.0.0 is revision 1.
            return False
        hashed: list[Path] = []
        for name, hash in record.sources.items():
            readings = self._files_by_hash(name, run.variant.folder)
            if hash not in (*readings, code.hashes.get(name)) and (readings or name in code.hashes):
                return False
            hashed += readings.get(hash, ())
        # For code that 1.0.0 did not watch, only file times can tell. They tell nothing where unchanged code is newer
        # than the run, as after a fresh checkout.
        return any(written_after(file, record_file) for file in hashed) or not any(
            written_after(file, record_file) for file in code.local_files
        )


def _inputs(run: Run) -> str:
    """Hash a run as 1.0.0 did. A field of the method that came later counts only where it is set."""
    method = {key: value for key, value in vars(run.variant.method).items() if value or key in METHOD_FIELDS}
    parts = ["1.0.0", list(run.dataset.hashes.values()), method, run.variant.parameters]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _is_sound(run: Run, record: RunRecord, unchanged: dict[str, str]) -> bool:
    """Whether found.json holds what the algorithm found: 1.0.0 did not misread it, and nobody has edited it."""
    found = read_biclusters(run.folder / FOUND_NAME, run.dataset.labels)
    if not found:
        misread = (run.variant.method.format or "").lower() in LENIENT_FORMATS
    else:  # It took a mask's zeros and ones for the positions 0 and 1.
        misread = all(each.rows.max(initial=0) <= 1 and each.columns.max(initial=0) <= 1 for each in found)
    if misread or FOUND_NAME in unchanged:
        return not misread
    # The file is newer than its record. Its scores tell whether it was edited or only copied.
    scores = scores_of(run.dataset, found)
    return len(found) == record.found and all(
        math.isclose(scores[name] or 0, record.scores.get(name) or 0) for name in ("ce_similarity", "liu_wang")
    )


def _files_by_hash(name: str, folder: Path) -> dict[str, list[Path]]:
    """Return each set of files that 1.0.0 may have hashed under this name, by its hash."""
    path = folder / name
    readings = [installed_files(name)] if name.isidentifier() else []
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        readings += [_with_imports(files_below(path, pattern), path.parent) for pattern in ("*.py", "*")]
    return {hash_of(files): files for files in readings if files or os.path.isdir(path)}  # noqa: PTH112


def _with_imports(files: list[Path], folder: Path) -> list[Path]:
    for file in files:
        for name in _imported(file):
            beside = [*files_below(folder / f"{name}.py"), *files_below(folder / name, "*.py")]
            files += (other for other in beside if other.suffix == ".py" and other not in files)
    return files


def _imported(file: Path) -> Iterator[str]:
    for source, names in _IMPORT.findall(file.read_bytes()) if file.suffix == ".py" else ():
        yield from re.findall(r"(?<![\w.])\w+", (source or names).decode())
