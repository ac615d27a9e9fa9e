"""A study's datasets as its runs see them, and those among them that gbic generated."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from gbic_cli.formats.matrices.read import Labels, read_labels, read_matrix
from gbic_cli.formats.matrices.source import DefaultLabels
from gbic_cli.formats.stored import MANIFEST, read_manifest
from gbic_cli.formats.triplet import file_names
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.spec.plan import Plan
from gbic_cli.study.placeholders import OF_CELLS, of_axes, seed_of

# The matrix of a larger file is not kept between runs, since the algorithm may need that memory.
MAX_KEPT_BYTES = 30_000_000


@dataclass(frozen=True)
class RunInput:
    """A dataset as a run sees it.

    `placeholders` holds the values of {seed}, {count} and the like. `hashes` are those of its files, by name and with
    the matrix first, and `stamp` is the size and time that `data` had when it was checked against its hash. For a
    matrix that the spec lists under `datasets`, `given` is its entry there and `reading` says how it is read.
    `labelled` marks a generated matrix that may have the labels of a `dataset.file`.

    Two are equal if they read the same files alike. A dataset's runs follow each other, so what was last read is kept.
    """

    data: Path
    truth: Path | None
    placeholders: Mapping[str, Any] = field(compare=False)
    hashes: Mapping[str, str] = field(hash=False)
    stamp: tuple[int, int] | None
    given: Mapping[str, Any] = field(default_factory=dict, hash=False)
    reading: MatrixOptions = field(default_factory=lambda: MatrixOptions(), hash=False)
    labelled: bool = False

    @property
    def data_hash(self) -> str:
        return next(iter(self.hashes.values()))

    @property
    def labels(self) -> Labels:
        if self.given or self.labelled:
            return _last_labels(self)
        rows, columns = self.placeholders["rows"], self.placeholders["columns"]
        return Labels(DefaultLabels.of("x", rows), DefaultLabels.of("y", columns))

    def matrix(self) -> Matrix:
        """Return the matrix, which the caller may change."""
        if not self.stamp or self.stamp[0] > MAX_KEPT_BYTES:
            return read_matrix(self.data, **self.reading)
        kept = _last_matrix(self, self.placeholders["alphabet"])
        return replace(kept, values=kept.values.copy())


@dataclass(frozen=True)
class Dataset:
    """A dataset with its cells in results.tsv. `same_as` is the id of an earlier one that it repeats, if any."""

    id: str
    levels: Mapping[str, Any]
    replicate: int
    same_as: str
    input: RunInput


def generated_datasets(plan: Plan, folder: Path) -> Iterator[Dataset]:
    """Yield those of the plan's datasets that have been generated in its folder."""
    entries = {entry.id: entry for entry in read_manifest(folder / MANIFEST)} if (folder / MANIFEST).exists() else {}
    names, first_alike = file_names(plan.name, plan.formats), dict[tuple[str, int], str]()
    kinds, levels_at = ("tsv" if "tsv" in names else plan.formats[0], "json"), cache(partial(of_axes, plan))
    for each in plan.datasets:
        first, settings = first_alike.setdefault((each.cell.fingerprint, each.replicate), each.id), each.cell.settings
        if each.id not in entries:
            continue
        data, truth = (folder.absolute() / each.id / names[kind] for kind in kinds)
        placeholders = {
            **levels_at(each.cell),
            "seed": seed_of(settings.seed, each.replicate),
            "count": settings.biclusters.count,
            "rows": settings.dataset.rows,
            "columns": settings.dataset.columns,
            "alphabet": tuple(settings.dataset.symbolic.alphabet if settings.dataset.symbolic else ()),
            "dataset": each.id,
            "replicate": each.replicate,
            **dict.fromkeys(OF_CELLS),
        }
        hashes = {path.name: entries[each.id].files[path.name].sha256 for path in (data, truth)}
        files = RunInput(data, truth, placeholders, hashes, stamp_of(data), labelled=bool(settings.dataset.file))
        yield Dataset(each.id, each.cell.parameters, each.replicate, "" if first == each.id else first, files)


@lru_cache(1)
def _last_matrix(dataset: RunInput, alphabet: object) -> Matrix:
    """Read a matrix anew also if only its `alphabet` differs, which a file beside it may give."""
    return read_matrix(dataset.data, **dataset.reading)


@lru_cache(1)
def _last_labels(dataset: RunInput) -> Labels:
    return read_labels(dataset.data, **dataset.reading)


def stamp_of(path: Path) -> tuple[int, int] | None:
    """Return a file's size and time, by which a change shows without reading it, or None if it is gone."""
    status = path.stat() if path.exists() else None
    return (status.st_size, status.st_mtime_ns) if status else None
