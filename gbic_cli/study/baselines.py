"""Working out the ceiling and the chance level of a study's datasets, and keeping them between runs."""

from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from gbic_cli import __version__
from gbic_cli.formats.baselines import baselines_key
from gbic_cli.formats.biclusters.read import read_biclusters
from gbic_cli.formats.matrices.read import read_matrix
from gbic_cli.formats.stored import (
    BaselinesRecord,
    StudyRecord,
    read_baselines_record,
    read_study_record,
    write_baselines_record,
)
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.runtime.file_lock import locked
from gbic_cli.runtime.workers import Workers

Levels = dict[str, float | None]


class _Dataset(NamedTuple):
    """A dataset's files, and the keys of its entry in the spec if it was not generated."""

    key: str
    data: Path
    truth: Path
    entry: dict[str, Any]


def update_baselines(folder: Path, workers: Workers) -> None:
    """Work out the baselines of those datasets in results.tsv that have none yet, and keep them with the others."""
    study = read_study_record(folder) or StudyRecord({})
    kept = _kept(folder)
    datasets = {each.key: each for id in study.datasets if (each := _located(folder.absolute(), study, id))}
    if not (pending := [each for key, each in datasets.items() if key not in kept]):
        return
    with closing(workers.map(_levels_of, pending, shared=folder)) as finished:
        new = {key: levels for key, levels in finished if levels}
    with locked(folder):  # Another shard may have added its own meanwhile.
        write_baselines_record(folder, BaselinesRecord(__version__, dict(sorted((_kept(folder) | new).items()))))


def _kept(folder: Path) -> dict[str, Any]:
    record = read_baselines_record(folder)
    return dict(record.levels) if record and record.scored_by == __version__ else {}


def _located(folder: Path, study: StudyRecord, id: str) -> _Dataset | None:
    """Find a dataset's matrix and truth, or return None if it has no truth."""
    key, entry = baselines_key(study, id), dict(study.given.get(id, {}))
    if not entry:
        data, truth = (folder / id / name for name in study.datasets[id])
        return _Dataset(key, data, truth, {})
    return _Dataset(key, folder / entry["data"], folder / entry["truth"], entry) if entry.get("truth") else None


def _levels_of(dataset: _Dataset) -> tuple[str, Levels]:
    """Return a dataset's key and its baselines, which are empty if its files cannot be read on this machine."""
    from gbic_cli.measures.ceiling import with_fitting_lines  # SciPy is slow to load, and most calls find all kept.
    from gbic_cli.measures.chance import chance_levels
    from gbic_cli.measures.external import external_measures

    entry = dataset.entry
    reading: Any = {name: entry[name] for name in MatrixOptions.__annotations__ if name in entry}
    try:
        matrix = read_matrix(dataset.data, **reading)
        truth = read_biclusters(dataset.truth, matrix, format=entry.get("format"), index_base=entry.get("index_base"))
    except (InputError, FileNotFoundError):
        return dataset.key, {}
    extended = with_fitting_lines(matrix, truth, truth.settings)
    levels = {
        "ceiling": {} if extended is None else external_measures(truth, extended, matrix.shape),
        "chance": chance_levels(truth, matrix.shape),
    }
    return dataset.key, {f"{name}.{measure}": score for name in levels for measure, score in levels[name].items()}
