"""Checking one dataset's contents: the JSON against its `Settings`, then the matrix and the TXT against the JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gbic_cli.formats.triplet import planted_into
from gbic_cli.verification.background import BackgroundCounts, ColumnRange, column_ranges, invisible_faults
from gbic_cli.verification.beneath import beneath_faults
from gbic_cli.verification.bounds import between
from gbic_cli.verification.defects import CountRange
from gbic_cli.verification.discovery import DatasetFiles
from gbic_cli.verification.gbic_locale import CellReader
from gbic_cli.verification.matrices import MatrixScan
from gbic_cli.verification.overlap import overlap_faults
from gbic_cli.verification.parsing.errors import FormatError
from gbic_cli.verification.parsing.truth import read_truth
from gbic_cli.verification.settings import ExpectedSettings, read_settings
from gbic_cli.verification.source import source_findings
from gbic_cli.verification.structure import bicluster_faults, header_faults
from gbic_cli.verification.truth_scan import TruthScan
from gbic_cli.verification.truth_txt import PERCENTAGES, read_percentages
from gbic_cli.verification.verdict import Finding


def content_findings(dataset: DatasetFiles) -> Iterator[Finding]:
    """Yield the faults and notes. Without a JSON there is nothing to check the other files against."""
    path, txt = dataset.triplet.json, dataset.triplet.txt
    if not dataset.exists(path):
        return
    try:
        truth = read_truth(path)
        expected = None if truth.settings is None else read_settings(truth.settings)
        if expected and (faults := list(header_faults(truth, expected))):
            yield from (Finding(path, fault) for fault in faults)
            return
        if not dataset.has_room_for(truth.columns):
            raise FormatError(f"says {truth.columns} columns, more than gbic writes or its TSV can hold")
        ranges = column_ranges(expected) if expected else []
        reader = CellReader(truth, expected and expected.as_written(truth.range), txt if dataset.exists(txt) else None)
        with path.open("rb") as file:
            truth_scan = TruthScan(file, truth, expected, reader, ranges)
            if expected:
                yield from (Finding(path, fault) for fault in _settings_faults(truth_scan, expected, ranges))
            yield from (Finding(path, fault) for fault in truth_scan.faults)
            yield from _other_file_findings(dataset, truth_scan, ranges)
    except FormatError as error:
        yield Finding(path, str(error))
    except UnicodeEncodeError:
        yield Finding(path, "has a \\u escape that stands for no character")


def _settings_faults(truth_scan: TruthScan, expected: ExpectedSettings, ranges: Sequence[ColumnRange]) -> Iterator[str]:
    yield from bicluster_faults(truth_scan.truth, expected)
    yield from overlap_faults(truth_scan.graph, expected)
    if not expected.file:  # A real matrix is compared with its source.
        yield from beneath_faults(truth_scan.beneath, ranges, expected)
    # Nothing of the background shows beside a checkerboard.
    if not any(entry.checkerboard for entry in expected.entries):
        yield from invisible_faults(truth_scan.flat_values, ranges)


def _other_file_findings(
    dataset: DatasetFiles, truth_scan: TruthScan, ranges: Sequence[ColumnRange]
) -> Iterator[Finding]:
    """Check each copy of the matrix, and then the TXT."""
    first: tuple[Path, MatrixScan] | None = None
    background, expected = None, truth_scan.expected
    source = planted_into(dataset.triplet.json, expected.file) if expected and expected.file else None
    for files in dataset.matrices:
        scan = MatrixScan(
            files, truth_scan, ranges, with_checksum=len(dataset.matrices) > 1, keep=bool(source and not first)
        )
        yield from (Finding(*fault) for fault in scan.faults)
        if scan.faults:
            continue
        if first:
            if scan.checksum != first[1].checksum:
                yield Finding(files[0], f"does not hold the same background as {first[0].name}")
            continue
        first, background = (files[0], scan), BackgroundCounts(scan.counts, truth_scan.covered)
        if expected:
            yield from (Finding(files[0], fault) for fault in background.faults(ranges, expected))
            yield from (Finding(files[0], fault) for fault in scan.samples.faults())
            if expected.file:
                yield from source_findings(files[0], scan, source, dataset.triplet.json, truth_scan)
            yield from (Finding(files[0], fault) for fault in scan.maximality.faults())
            maximal = sum(len(entry.ids) for entry in expected.entries if entry.maximal)
            if unchecked := maximal - len(truth_scan.maximal_layers):
                note = (
                    f"`maximal` is not checked for {unchecked} of the biclusters, since other values hide their pattern"
                )
                yield Finding(files[0], note, is_fault=False)
        if scan.out_of_range:
            note = f"{scan.out_of_range} cells lie outside the JSON's range, as with G-Bic's discrete backgrounds"
            yield Finding(files[0], note, is_fault=False)
    if dataset.exists(txt := dataset.triplet.txt):
        try:
            percentages = read_percentages(txt, truth_scan.truth, truth_scan.fingerprints, truth_scan.lines)
            yield from (
                Finding(txt, fault) for fault in _percentage_faults(percentages, truth_scan, background, ranges)
            )
        except FormatError as error:
            yield Finding(txt, str(error))


def _percentage_faults(
    percentages: Sequence[int],
    truth_scan: TruthScan,
    background: BackgroundCounts | None,
    ranges: Sequence[ColumnRange],
) -> Iterator[str]:
    """Compare the four percentages at the head of the TXT, given as numbers of cells, with the other files."""
    truth, expected = truth_scan.truth, truth_scan.expected
    covered, missing = int(truth_scan.covered.cells.sum()), int(truth_scan.covered.missing.sum())
    # G-Bic counts a shared cell once for each of its biclusters.
    repeated = sum(bicluster.cells for bicluster in truth.biclusters)
    wanted = [
        CountRange(repeated, repeated) if not expected and percentages[0] != covered else CountRange(covered, covered)
    ]
    if background:
        inside = [CountRange(missing, missing), *truth_scan.noise_and_errors()]
        outside_cells = CountRange(0, truth.rows * truth.columns - covered)
        gbic = [background.gbic_missing(truth, sum(percentages[2:])), outside_cells, outside_cells]
        outside = background.defects(ranges, expected) if expected else gbic
        wanted += [
            CountRange(a.minimum + b.minimum, a.maximum + b.maximum) for a, b in zip(inside, outside, strict=True)
        ]
    for name, stated, count in zip(PERCENTAGES, percentages, wanted, strict=False):
        if not count.minimum <= stated <= count.maximum:
            yield f"'{name}' stands for {stated} cells, and the other files give {between(*count)}"
