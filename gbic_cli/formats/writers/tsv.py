"""G-Bic's `_data.tsv`."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from gbic_cli.engine.dataset import Dataset
from gbic_cli.formats.writers.cell_text import TABBED, CellFormatter, formatter_of
from gbic_cli.formats.writers.packed_text import Text, Words, numbers, words_of
from gbic_cli.formats.writers.stream import Chunk, numbered

LABELS_AT_ONCE = 2**12  # Formatting a few labels takes nearly as long as this many, so chunks share the work.


def tsv_chunks(dataset: Dataset) -> Iterator[Chunk]:
    formatter = formatter_of(dataset.codebook, TABBED)
    if _is_labelled(dataset):
        # Under this heading, readers take even labels that are numbers for labels.
        yield b"\t".join([b"id", *map(_field, dataset.settings.dataset.labels(1))])
    else:
        yield b"X"
        yield from numbered(dataset.shape[1], b"\ty")
    labelled = range(0)
    for rows in dataset.row_chunks():
        if rows.stop > labelled.stop:
            labelled = range(rows.start, dataset.shape[0])[: max(len(rows), LABELS_AT_ONCE)]
            labels = cache(partial(_labels, dataset, labelled))
        yield partial(_lines, dataset, formatter, rows, labels, rows.start - labelled.start)
    yield b"\n"


def _lines(dataset: Dataset, formatter: CellFormatter, rows: range, labels: Callable[[], Words], skipped: int) -> Text:
    return formatter.lines(dataset.codes(rows), labels()[skipped : skipped + len(rows)])


def _labels(dataset: Dataset, rows: range) -> Words:
    if _is_labelled(dataset):
        return words_of([b"\n" + _field(label) for label in dataset.settings.dataset.labels(0, rows)])
    return numbers(np.arange(rows.start, rows.stop, dtype=np.int64), before=b"\nx")


def _is_labelled(dataset: Dataset) -> bool:
    file = dataset.settings.dataset.file
    return bool(file and file.matrix.labels)


def _field(label: str) -> bytes:
    """Write a label, in quotes where it holds one or would start a comment."""
    return ('"' + label.replace('"', '""') + '"' if '"' in label or label[0] in "#!" else label).encode()
