"""Reading tab-separated lines as codes: a `_data.tsv`, G-Bic's several files, or the cells of a bicluster."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gbic_cli.formats.text import MAX_LINE
from gbic_cli.model.types import Ints
from gbic_cli.verification.parsing.cells import (
    MAX_CELL,
    CellParser,
    Codes,
    OwnLabels,
    PaddedBytes,
    RefusedCell,
    RowLabelParser,
    unquoted,
)
from gbic_cli.verification.parsing.errors import FormatError, resaving_hint, shown

# The fields from one position up to another, and the parser that reads them.
FieldRange = tuple[int, int, CellParser | RowLabelParser | OwnLabels]

# So that a block and the arrays made from it stay in the processor's cache.
BLOCK_BYTES = 1 << 18
_TAB, _LINE_END = 9, 10
# Where more of the bytes than this are separators, it is quicker to find only the cells that are not empty.
_MOSTLY_EMPTY = 0.7


def table_header(columns: Sequence[int]) -> bytes:
    """Write the header line for these columns."""
    return ("\ty".join(["X", *map(str, columns)]) + "\n").encode()


def read_blocks(
    path: Path, field_ranges: Sequence[FieldRange], first_row: int, own: OwnLabels | None
) -> Iterator[Codes]:
    """Yield a file's rows in blocks. Their labels go to `own`, or else must count up from `first_row`."""
    columns = field_ranges[-1][1]
    labelled: list[FieldRange] = [
        (0, 1, own or RowLabelParser()),
        *((start + 1, stop + 1, parser) for start, stop, parser in field_ranges),
    ]
    longest, row = (columns + 1) * (MAX_CELL + 1) + (MAX_LINE if own else 1), first_row
    with path.open("rb") as file:
        header = file.readline(longest + MAX_CELL).replace(b"\r\n", b"\n")
        labels = header.rstrip(b"\r\n").split(b"\t")
        if own and header.startswith((b"id\t", b"X\t")):
            own.columns = list(map(unquoted, labels[1:]))
        else:
            _require_header(header, labels)
        if len(labels) - 1 != columns:
            raise FormatError(f"has {len(labels) - 1} columns, and the JSON says {columns}")
        for lines in whole_lines(file, longest):
            try:
                grid = read_grid(lines, labelled)
            except BadLine as bad:
                line = f"line {row - first_row + bad.line + 2}"
                if bad.field is None:
                    raise FormatError(f"{line} {bad.reason}") from None
                raise FormatError(f"{line}{f', column y{bad.field - 1}' if bad.field else ''}: {bad.reason}") from None
            misplaced = grid[:, 0] != np.arange(row, row + len(grid))
            if misplaced.any():
                at = int(misplaced.argmax())
                label = "no label" if np.isnan(grid[at, 0]) else f"the label x{grid[at, 0]:.0f}"
                raise FormatError(f"line {row - first_row + at + 2} has {label}, where x{row + at} should be")
            row += len(grid)
            yield grid[:, 1:]


def _require_header(header: bytes, labels: Sequence[bytes]) -> None:
    wanted = table_header(range(len(labels) - 1 or 1))
    if not header:
        raise FormatError("is empty")
    if header != wanted:
        if cause := resaving_hint(header, wanted):
            raise FormatError(cause)
        pairs = zip(labels, wanted.split(), strict=False)
        wrong = (
            f"has {shown(label)} in its header, where {shown(wanted)} should be"
            for label, wanted in pairs
            if label != wanted
        )
        raise FormatError(next(wrong, "has no whole header. Is the file cut short?"))


class BadLine(Exception):
    """A line that cannot be read. `line` and `field` count from 0, and `field` is None for the whole line."""

    def __init__(self, line: int, field: int | None, reason: str) -> None:
        self.line, self.field, self.reason = line, field, reason


def whole_lines(file: BinaryIO, longest: int) -> Iterator[bytes]:
    """Yield blocks of whole lines, with LF for CRLF. Only a file that is cut short gives one without its line end."""
    while block := file.read(BLOCK_BYTES):
        lines = block if block.endswith(b"\n") else block + file.readline(longest)
        yield lines.replace(b"\r\n", b"\n") if b"\r" in lines else lines


def read_grid(lines: bytes, field_ranges: Sequence[FieldRange]) -> Codes:
    """Parse lines into an array with one row for each line and one column for each field."""
    text, fields = PaddedBytes(lines), field_ranges[-1][1]
    if text.bytes.min() < _TAB:
        raise BadLine(lines.count(b"\n", 0, int((text.bytes < _TAB).argmax())), None, "holds a control character")
    if not lines.endswith(b"\n"):
        raise BadLine(lines.count(b"\n"), None, "has no line end. Is the file cut short?")
    separators = text.bytes <= _LINE_END
    line_ends = np.flatnonzero(text.bytes == _LINE_END)
    read = _read_filled_cells if np.count_nonzero(separators) > _MOSTLY_EMPTY * len(lines) else _read_every_cell
    try:
        return read(text, separators, line_ends, fields, field_ranges)
    except RefusedCell as refusal:
        start = lines.rfind(b"\n", 0, refusal.end) + 1
        line, field = lines.count(b"\n", 0, start), lines.count(b"\t", start, refusal.end)
        raise BadLine(line, field, f"{shown(refusal.cell)} is not {refusal.expected}") from None


def _read_every_cell(
    text: PaddedBytes, separators: NDArray[np.bool_], line_ends: Ints, fields: int, field_ranges: Sequence[FieldRange]
) -> Codes:
    ends: Ints = np.flatnonzero(separators)
    if not np.array_equal(ends[fields - 1 :: fields], line_ends):
        _require_width(np.searchsorted(ends, line_ends), fields)
    lengths = ends.copy()
    lengths[1:] -= ends[:-1]
    lengths[1:] -= 1
    ends, lengths = ends.reshape(-1, fields), lengths.reshape(-1, fields)
    parts = [parser.read(text, ends[:, start:stop], lengths[:, start:stop]) for start, stop, parser in field_ranges]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def _read_filled_cells(
    text: PaddedBytes, separators: NDArray[np.bool_], line_ends: Ints, fields: int, field_ranges: Sequence[FieldRange]
) -> Codes:
    edges = np.flatnonzero(separators != (text.byte_before[:-1] <= _LINE_END))
    ends = edges[1::2]
    lengths = ends - edges[::2]
    # A cell's number is that of the separators before it, which are all the bytes that no cell holds.
    held = np.concatenate([[0], np.cumsum(lengths)])
    _require_width(line_ends - held[np.searchsorted(ends, line_ends, "right")], fields)
    cells = ends - held[1:]
    field = cells - cells // fields * fields
    grid = np.full((len(line_ends), fields), np.nan)
    for start, stop, parser in field_ranges:
        chosen = np.flatnonzero((field >= start) & (field < stop))
        grid.ravel()[cells[chosen]] = parser.read(text, ends[chosen], lengths[chosen])
    return grid


def _require_width(last_cells: Ints, fields: int) -> None:
    """Check each line's number of fields, given the running number of its last cell."""
    wrong = last_cells != np.arange(fields - 1, fields * len(last_cells), fields)
    if wrong.any():
        line = int(wrong.argmax())
        found = last_cells[line] + 1 - line * fields
        raise BadLine(
            line, None, f"has {found} fields, not {fields}" if found > 1 else "is blank, or has one field only"
        )
