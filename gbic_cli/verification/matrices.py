"""One pass over a matrix, in whichever format."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from gbic_cli.formats.matrices.registry import MATRIX_FORMATS
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.verification.background import ColumnCounts, ColumnRange
from gbic_cli.verification.checksums import row_sums, weights
from gbic_cli.verification.layers import GBIC_ROUNDING
from gbic_cli.verification.maximality import MaximalityScan
from gbic_cli.verification.parsing.cells import Codes, OwnLabels
from gbic_cli.verification.parsing.errors import FormatError
from gbic_cli.verification.parsing.tsv import read_blocks
from gbic_cli.verification.structured import BackgroundSamples
from gbic_cli.verification.truth_scan import TruthScan

# A differing cell is named for this many biclusters at most, since each means reading its `Data` again.
MAX_DIFFERENCES = 20


class MatrixScan:
    """The result of the pass over the `files` that hold one copy of the matrix.

    With `with_checksum`, `checksum` covers every cell, so that copies in different formats can be compared. With
    `keep`, `blocks` holds the matrix. `labels` are gathered where they are those of a `dataset.file`.
    """

    def __init__(
        self,
        files: Sequence[Path],
        truth_scan: TruthScan,
        column_ranges: Sequence[ColumnRange],
        with_checksum: bool,
        keep: bool,
    ) -> None:
        self._truth_scan, self._truth = truth_scan, truth_scan.truth
        self.counts = ColumnCounts(self._truth.columns, column_ranges)
        file = truth_scan.expected and truth_scan.expected.file
        self.labels = OwnLabels() if file and file.get("keep_labels", True) else None
        self.blocks: list[Codes] = []
        self.samples = BackgroundSamples(self._truth, truth_scan.expected, column_ranges)
        self.maximality = MaximalityScan(truth_scan.maximal_layers, truth_scan.expected)
        self.faults: list[tuple[Path, str]] = []
        self.rows = self.checksum = self.out_of_range = 0
        self._weights = weights(np.arange(self._truth.columns)) if with_checksum else None
        self._differing: set[int] = set()
        for path in files:
            try:
                for block in self._blocks(path):
                    self._add(path, block)
                    self.blocks += [block] if keep else []
            except FormatError as error:
                self.faults.append((path, str(error)))
                return
        if self.rows != self._truth.rows:
            verb = "has" if len(files) == 1 else "ends the matrix at"
            self.faults.append((files[-1], f"{verb} {self.rows} rows, and the JSON says {self._truth.rows}"))

    def _blocks(self, path: Path) -> Iterator[Codes]:
        if path.suffix in (".tsv", ".txt"):
            field_ranges = self._truth_scan.reader.field_ranges(self._truth.numeric_columns, self._truth.columns)
            return read_blocks(path, field_ranges, self.rows, self.labels)
        return self._converted(path)

    def _add(self, path: Path, block: Codes) -> None:
        self.counts.add(block)
        self.maximality.add(block, self.rows)
        self.samples.add(block, self.rows)
        for id, row in zip(*self._truth_scan.checksums.mismatches(block, self.rows), strict=True):
            if id not in self._differing and len(self._differing) < MAX_DIFFERENCES:
                self._differing.add(id)
                self.faults.append((path, self._difference(id, row, block[row - self.rows])))
        if self._weights is not None:
            rows = np.arange(self.rows, self.rows + len(block))
            self.checksum = (self.checksum + int(row_sums(block, self._weights) @ weights(~rows))) % 2**64
        if not self._truth_scan.expected and self._truth.range:
            numbers, unit = block[:, : self._truth.numeric_columns], 10**self._truth_scan.reader.decimals
            slack = GBIC_ROUNDING * unit
            low, high = (limit * unit for limit in self._truth.range)
            self.out_of_range += int(np.count_nonzero((numbers < low - slack) | (numbers > high + slack)))
        self.rows += len(block)

    def _difference(self, id: int, row: int, cells: Codes) -> str:
        """Name the first cell of a row in which the matrix differs from a bicluster's `Data`."""
        bicluster, reader = self._truth.biclusters[id], self._truth_scan.reader
        line = np.searchsorted(bicluster.rows, row)
        in_json = reader.codes(self._truth_scan.lines(bicluster), bicluster)[line]
        columns = bicluster.columns + (0 if bicluster.lags is None else bicluster.lags[line])
        at = int(np.isclose(cells[columns], in_json, 0, 0, equal_nan=True).argmin())
        column = int(columns[at])
        found, wanted = reader.as_text(cells[column], column), reader.as_text(in_json[at], column)
        return f"x{row}, y{column} is {found}, and the JSON has {wanted} there for bicluster {id}"

    def _converted(self, path: Path) -> Iterator[Codes]:
        """Yield the codes of a matrix that is not a TSV, and check its labels, types, range and decimals."""
        from gbic_cli.formats.matrices.read import stream_matrix

        MATRIX_FORMATS[path.suffix[1:]].require(f"Verifying {path}")
        truth, expected = self._truth, self._truth_scan.expected
        expected = expected and expected.as_written(truth.range)
        numeric, unit = truth.numeric_columns, 10.0**self._truth_scan.reader.decimals
        low, high = expected.numeric.limits if expected and expected.numeric else (-np.inf, np.inf)
        try:
            for block in stream_matrix(path):
                if block.shape[1] != truth.columns:
                    raise FormatError(f"has {block.shape[1]} columns, and the JSON says {truth.columns}")
                if not self.rows:
                    _take_labels(block.column_labels, self.labels.columns if self.labels else None, "y", 0)
                    if (block.symbolic != (np.arange(truth.columns) >= numeric)).any() or (
                        block.symbolic.any() and block.alphabet != truth.alphabet
                    ):
                        raise FormatError("its columns' types or its alphabet are not those of the JSON")
                _take_labels(block.row_labels, self.labels.rows if self.labels else None, "x", self.rows)
                codes, numbers = np.array(block.values, order="C"), block.values[:, :numeric]
                steps = codes[:, :numeric] = np.rint(numbers * unit) + 0.0
                gaps = np.isnan(codes)
                off = ((steps / unit != numbers) | (steps < low) | (steps > high)) & ~gaps[:, :numeric]
                if off.any():
                    row, column = np.argwhere(off)[0]
                    reason = "outside the range or has too many decimals"
                    raise FormatError(f"x{self.rows + row}, y{column} is {numbers[row, column]}, which is {reason}")
                codes[gaps] = np.nan  # Checksums need one and the same NaN.
                yield codes
        except InputError as error:
            raise FormatError(str(error).removeprefix(str(path)).lstrip(":, ")) from None
        except (RuntimeError, TokenError) as error:  # From h5py and NumPy, for a damaged header.
            raise FormatError(f"cannot be read as a matrix: {str(error)[:200]}") from None


def _take_labels(labels: Sequence[str], own: list[str] | None, prefix: str, start: int) -> None:
    """Add the labels to `own`, or else require that they count up from `start`."""
    if own is not None:
        own += labels
        return
    for position, label in enumerate(labels, start):
        if label != f"{prefix}{position}":
            raise FormatError(f"has the label {quoted(label)}, where {prefix}{position} should be")
