"""A study's results, without the runs on datasets that have been generated anew since they were scored."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gbic_cli.formats.results import RESULTS_NAME, Results, read_results
from gbic_cli.formats.stored import MANIFEST, ManifestEntry, read_manifest, read_study_record, written_after
from gbic_cli.formats.triplet import TRUTH_JSON
from gbic_cli.model.text import counted


def current_results(folder: Path, datasets: Sequence[ManifestEntry]) -> tuple[Results | None, str]:
    """Return the runs that are up to date, or None if there are none, and a sentence on those that are left out."""
    if not (folder / RESULTS_NAME).is_file():
        return None, ""
    results = read_results(folder / RESULTS_NAME)
    is_current = results.table["dataset"].isin(_unchanged(folder, datasets))
    table, outdated = results.table[is_current].reset_index(drop=True), int((~is_current).sum())
    note = (
        f"Left out as out of date: {outdated:,} of {counted(len(is_current), 'run')}. "
        "Their datasets have changed since they were made, and gbic run makes them again."
    )
    return replace(results, table=table) if len(table) else None, note if outdated else ""


def outdated_note(path: Path) -> str:
    """Return the sentence on the runs that are out of date in the study that `path` is, or lies in."""
    return current_results(study, read_manifest(study / MANIFEST))[1] if (study := study_above(path)) else ""


def study_above(path: Path) -> Path | None:
    """Return the folder of the study that `path` is, or lies in, if there is one."""
    suite = next((each for each in (path.resolve(), *path.resolve().parents) if (each / MANIFEST).is_file()), None)
    return suite if suite and (suite / RESULTS_NAME).is_file() else None


def _unchanged(folder: Path, datasets: Sequence[ManifestEntry]) -> set[str]:
    """Return the ids of the datasets that are as they were when results.tsv was written."""
    if record := read_study_record(folder):
        generated = {each.id for each in datasets if _has_hashes(each, dict(record.datasets.get(each.id, {})))}
        return generated | record.given.keys()
    truths = (
        (each.id, folder / each.id / name) for each in datasets for name in each.files if name.endswith(TRUTH_JSON)
    )
    return {id for id, truth in truths if not written_after(truth, folder / RESULTS_NAME)}


def _has_hashes(dataset: ManifestEntry, hashes: dict[str, str]) -> bool:
    return bool(hashes) and hashes.items() <= {name: file.sha256 for name, file in dataset.files.items()}.items()
