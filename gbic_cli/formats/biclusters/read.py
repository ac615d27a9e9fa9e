"""Reading biclusters from any tool's result file, or from the values that Python code holds them in."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gbic_cli.formats.biclusters.json_formats import details_of
from gbic_cli.formats.biclusters.mask_formats import from_mask_tables
from gbic_cli.formats.biclusters.registry import ResultFile, parse
from gbic_cli.formats.biclusters.resolve import (
    BiclusterList,
    Malformed,
    RawBicluster,
    RawBiclusters,
    resolve,
    weights_of,
)
from gbic_cli.formats.matrices.source import DefaultLabels
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.model.types import FilePath

IN_MEMORY = "the list of biclusters"


def read_biclusters(
    path: FilePath, matrix: Any = None, *, format: str | None = None, index_base: int | None = None
) -> BiclusterList:
    """Read a truth file or any tool's result. The list has the `shape` and `settings` that the file gives.

    `matrix` is what labels are looked up in and positions checked against: a Matrix, its Labels or a shape.
    """
    path = Path(path)
    unlabelled = hasattr(matrix, "row_labels") and any(
        isinstance(labels, DefaultLabels) for labels in (matrix.row_labels, matrix.column_labels)
    )
    try:
        raw = parse(ResultFile(path, unlabelled, matrix), format)
    except Malformed as fault:
        raise InputError(f"{path}{', ' if str(fault).startswith('line') else ': '}{fault}") from None
    return resolve(raw, path, matrix, index_base)


def as_biclusters(
    source: Any, matrix: Any = None, *, format: str | None = None, index_base: int | None = None
) -> BiclusterList:
    """Take biclusters from a path, a generated dataset, a fitted scikit-learn estimator, its `biclusters_` or a list.

    A list holds Bicluster values, mappings with `rows` and `columns`, or (rows, columns) pairs. Members are
    positions, labels or a mask. `matrix` is a Matrix, its Labels or a shape.
    """
    if isinstance(source, str | os.PathLike):
        return read_biclusters(source, matrix, format=format, index_base=index_base)
    try:
        found = resolve(_from_object(source), IN_MEMORY, matrix, index_base)
    except Malformed as fault:
        raise InputError(f"{IN_MEMORY}: {fault}") from None
    if isinstance(source, BiclusterList) and index_base is None:
        found.assumed_zero_based = source.assumed_zero_based
    return found


def _from_object(source: Any) -> RawBiclusters:
    if isinstance(getattr(source, "biclusters", None), list):
        shape, settings = getattr(source, "shape", None), getattr(source, "settings", None)
        return RawBiclusters(_from_object(source.biclusters).entries, shape=shape, settings=settings, is_truth=True)
    if hasattr(source, "rows_") and hasattr(source, "columns_"):
        return from_mask_tables(source.rows_, source.columns_)
    if isinstance(source, tuple) and len(source) == 2 and all(map(_is_mask_table, source)):
        return from_mask_tables(*source)
    items = source.get("biclusters", [source]) if isinstance(source, Mapping) else source
    items = [items] if isinstance(items, Bicluster) else items
    if not isinstance(items, Iterable):
        hint = "Fit it first" if hasattr(source, "fit") else "Give a path, a list of (rows, columns) or an estimator"
        raise Malformed(f"{quoted(source)} holds no biclusters. {hint}")
    raw = RawBiclusters(list(map(_from_item, items)))
    if isinstance(source, BiclusterList):
        return replace(raw, shape=source.shape, header=source.header, settings=source.settings)
    return raw


def _is_mask_table(part: Any) -> bool:
    """Whether this is a table of masks. An array of two lines could also be one bicluster's rows and columns."""
    if not (isinstance(part, np.ndarray) and part.ndim == 2):
        return False
    return part.dtype == bool or len(part) != 2 or (part.shape[1] > 2 and bool(np.isin(part, (0, 1)).all()))


def _from_item(item: Any) -> RawBicluster:
    if isinstance(item, Bicluster):
        return RawBicluster(item.rows, item.columns, item.name, {**item.details, **weights_of(item)})
    name, details = "", {}
    pair: tuple[Any, ...]
    if isinstance(item, Mapping):
        pair = item.get("rows"), item.get("columns", item.get("cols"))
        name, details = str(item.get("name", "")), details_of(item)
    elif hasattr(item, "rows") and hasattr(item, "cols"):  # biclustlib's Bicluster
        pair = item.rows, item.cols
    else:
        pair = tuple(item) if isinstance(item, Iterable) else ()
    if len(pair) != 2 or not all(isinstance(part, Iterable) and not isinstance(part, str) for part in pair):
        raise Malformed(f"{quoted(item)} is no pair of (rows, columns)")
    rows, columns = (part if isinstance(part, np.ndarray) and part.ndim == 1 else list(part) for part in pair)
    return RawBicluster(rows, columns, name, details)
