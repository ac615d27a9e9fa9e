"""Checking a background against the real matrix that it was taken from, if that file can be found."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.text import counted
from gbic_cli.model.types import Mask
from gbic_cli.verification.beneath import Beneath
from gbic_cli.verification.bounds import binomial_bounds
from gbic_cli.verification.defects import Tolerances
from gbic_cli.verification.matrices import MatrixScan
from gbic_cli.verification.maximality import MaximalityScan
from gbic_cli.verification.parsing.cells import Codes, OwnLabels
from gbic_cli.verification.parsing.truth import Truth
from gbic_cli.verification.settings import ExpectedSettings
from gbic_cli.verification.truth_scan import TruthScan
from gbic_cli.verification.verdict import Finding

# A shuffle that changes this many cells on average is all but sure to change a quarter of them.
MIN_SHUFFLED = 200


def source_findings(
    path: Path, scan: MatrixScan, found: Path | None, truth_path: Path, truth_scan: TruthScan
) -> Iterator[Finding]:
    """Compare the matrix at `path` with its source, which was `found` or not. What prevents that is a note."""
    from gbic_cli.formats.matrices.read import read_matrix

    truth, expected = truth_scan.truth, truth_scan.expected
    assert expected and expected.file
    stored, shuffle = expected.file, expected.shuffle
    if not found:
        reason = "no folder above it, nor the working one, has that file"
        yield Finding(path, f"its background is not compared with {stored['path']}: {reason}", is_fault=False)
        return
    options = {key: value for key, value in stored.items() if key not in ("path", "sha256", "keep_labels")}
    try:
        source = read_matrix(found, **options)
    except InputError as error:
        yield Finding(path, f"cannot be compared with {found}: {error}")
        return
    if source.shape != truth.shape:
        yield Finding(path, f"does not have the shape of {found}")
        return
    if scan.labels and not _same_labels(scan.labels, source, path.suffix):
        yield Finding(path, f"does not have the labels of {found}")
    cells, real = np.concatenate(scan.blocks), np.rint(source.values * 10**expected.decimals)
    scan.blocks.clear()
    if (least := np.nanmin(real)) == np.nanmax(real):  # Only the source shows that the background is a constant.
        scan.maximality = MaximalityScan(truth_scan.maximal_layers, expected, least)
        scan.maximality.add(cells, 0)
    for beneath in truth_scan.beneath:
        if count := _foreign(beneath, real, shuffle):
            fault = f"its Background has {counted(count, 'cell')} that {found} does not give"
            yield Finding(truth_path, f"bicluster {beneath.bicluster.id}: {fault}")
    if expected.observe or (shuffle and expected.numeric and expected.numeric.jitter):
        note = f"its background is not compared with {stored['path']}: its cells were drawn anew"
        yield Finding(path, note, is_fault=False)
        return
    cells, real = (np.nan_to_num(each, copy=False, nan=np.inf) for each in (cells, real))
    yield from (Finding(path, f"{fault} {found}") for fault in _cell_faults(cells, real, truth, expected))


def _foreign(beneath: Beneath, real: Codes, shuffle: str | None) -> int:
    """Count the recorded cells that are not the source's: in their place, or after a shuffle, in their line."""
    bicluster, recorded = beneath.bicluster, beneath.background
    lags = 0 if bicluster.lags is None else bicluster.lags[:, None]
    rows, columns = np.broadcast_arrays(bicluster.rows[:, None], bicluster.columns + lags)
    if not shuffle:
        source = real[rows, columns]
        return int(np.count_nonzero((recorded != source) & beneath.unshared & ~beneath.may_be_replaced(source)))
    owners, lines = {"rows": (rows, real), "columns": (columns, real.T), "cells": (0 * rows, real[None])}[shuffle]
    order, foreign = owners[beneath.unshared].argsort(), 0
    used, starts = np.unique(owners[beneath.unshared][order], return_index=True)
    for line, own in zip(used, np.split(recorded[beneath.unshared][order], starts[1:]), strict=False):
        if absent := np.count_nonzero(~np.isin(own, lines[line])):
            foreign += max(0, int(absent - np.count_nonzero(beneath.may_be_replaced(lines[line]))))
    return foreign


def _same_labels(written: OwnLabels, source: Matrix, suffix: str) -> bool:
    rows = suffix in (".npy", ".mtx", ".arff") or written.rows == list(source.row_labels)
    return rows and (suffix in (".npy", ".mtx") or written.columns == list(source.column_labels))


def _cell_faults(cells: Codes, real: Codes, truth: Truth, expected: ExpectedSettings) -> Iterator[str]:
    outside = np.ones(cells.shape, np.bool_)
    for bicluster in truth.biclusters:
        for rows, columns in bicluster.by_lag:
            outside[np.ix_(bicluster.rows[rows], columns)] = False
    allowed = binomial_bounds(int(outside.sum()), float(sum(expected.in_background)))[1] + expected.max_replaced
    if expected.shuffle:
        changed = _not_in_line(cells, real, outside, expected.shuffle)
        axis = {"rows": 1, "columns": 0, "cells": None}[expected.shuffle]
        usual = np.count_nonzero((np.random.default_rng(0).permuted(real, axis=axis) != real) & outside)
        if usual > MIN_SHUFFLED and np.count_nonzero((cells != real) & outside) < usual / 4:
            yield "is not shuffled, and has its background in the order of"
    else:
        same = np.isclose(cells, real, rtol=0, atol=Tolerances.of(expected.numeric).clean)
        changed, present = int(np.count_nonzero(outside & ~same)), outside & (real < np.inf)
        moved = int(np.count_nonzero(present & (cells != real) & (cells < np.inf)))
        least = binomial_bounds(int(present.sum()), float(sum(expected.in_background[1:])))[0]
        # With jitter, a defect can bring a cell back to the source's value.
        if moved < least and not (expected.numeric and expected.numeric.jitter):
            yield f"has {counted(moved, 'background cell')}, where Settings ask for {least} or more, that differ from"
    if changed > allowed:
        yield f"has {counted(changed, 'background cell')}, where Settings allow {allowed}, that are not those of"


def _not_in_line(cells: Codes, real: Codes, outside: Mask, shuffle: str) -> int:
    """Count the background's cells that their row, their column or the whole of the source has no copy of left for."""
    rows, columns = np.arange(len(cells))[:, None], np.arange(cells.shape[1])
    lines = {"rows": rows, "columns": columns, "cells": 0 * rows}[shuffle]
    values, ranks = np.unique(np.stack([cells, real]), return_inverse=True)
    written, available = ranks.reshape(2, *cells.shape) + lines * len(values)
    keys, wanted = np.unique(written[outside], return_counts=True)
    available = np.sort(available, axis=None)
    return int(np.maximum(wanted - available.searchsorted(keys, "right") + available.searchsorted(keys), 0).sum())
