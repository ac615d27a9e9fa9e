"""What a study does around an algorithm: it prepares the matrix before, and reads and filters the result after."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gbic_cli.formats import safe_write
from gbic_cli.formats.biclusters.read import read_biclusters
from gbic_cli.formats.matrices.read import Labels
from gbic_cli.formats.writers.matrix import FORMATS, matrix_content
from gbic_cli.measures.index_base import check_index_base
from gbic_cli.mining.filtering import filter_biclusters, parse_criteria
from gbic_cli.mining.prepare import Prepared, parse_steps, prepare
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Ints
from gbic_cli.study.datasets import RunInput
from gbic_cli.study.placeholders import fill
from gbic_cli.study.scoring import truth_of
from gbic_cli.study.variants import Method


def prepared_input(method: Method, dataset: RunInput, scratch: Path) -> RunInput:
    """Return the dataset as the algorithm is to see it. A prepared matrix is written into the scratch folder."""
    if not method.prepare:
        return dataset
    matrix, own = _prepared(method, dataset).matrix, dataset.data.suffix[1:]
    format = own if own in FORMATS and not dataset.given else "tsv"
    path = scratch / f"prepared.{format}"
    safe_write.write(path, matrix_content(matrix, format), recorded=())
    placeholders = {**dataset.placeholders, "rows": matrix.shape[0], "alphabet": ()}
    return replace(dataset, data=path, placeholders=placeholders, stamp=None, given={}, reading={})


def read_result(method: Method, dataset: RunInput, result: Path) -> list[Bicluster]:
    """Read what the algorithm wrote, and return the biclusters that pass its filter, in the dataset's own rows."""
    labels, rows = dataset.labels, None
    if any(step.name == "top" for step in parse_steps(method.prepare)):
        rows = _prepared(method, dataset).rows
        # An algorithm that was given NPY saw no labels, so x0 is the first row that it saw.
        if dataset.data.suffix == ".npy" and not dataset.given:
            labels = replace(dataset, placeholders={**dataset.placeholders, "rows": len(rows)}).labels
        else:
            labels = Labels([labels.row_labels[row] for row in rows.tolist()], labels.column_labels)
    found: list[Bicluster] = read_biclusters(result, labels, format=method.format, index_base=method.index_base)
    if method.kind != "use" and (truth := truth_of(dataset)):
        check_index_base(truth if rows is None else [_among(each, rows) for each in truth], found)
    if rows is not None:
        found = [_in_all_rows(each, rows, dataset.placeholders["rows"]) for each in found]
    if not method.filter:
        return found
    criteria = parse_criteria(fill(method.filter, dataset.placeholders))
    return filter_biclusters(found, criteria, dataset.matrix)


def _prepared(method: Method, dataset: RunInput) -> Prepared:
    return prepare(dataset.matrix(), parse_steps(method.prepare))


def _among(bicluster: Bicluster, rows: Ints) -> Bicluster:
    """Give a bicluster's rows as positions among those that were kept."""
    return Bicluster(np.flatnonzero(np.isin(rows, bicluster.rows)), bicluster.columns)


def _in_all_rows(bicluster: Bicluster, rows: Ints, count: int) -> Bicluster:
    """Give a bicluster's rows their positions from before `top`. A row that was left out has the weight 0."""
    weights = None if bicluster.row_weights is None else np.bincount(rows, bicluster.row_weights, count).astype(float)
    return replace(bicluster, rows=rows[bicluster.rows], row_weights=weights)
