"""Cutting a table's lines into chunks of rows, in which each row has all its cells and nothing else."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gbic_cli.formats.matrices.cells import MISSING, Cells
from gbic_cli.formats.matrices.columns import leaving_out
from gbic_cli.formats.matrices.dialect import TableDialect
from gbic_cli.formats.text import LineChunk, split_line
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import listed
from gbic_cli.model.text import quoted

# ASCII's unit separator, which no cell holds.
_TIDY_SEPARATOR = "\x1f"
_TOTALS = ("total", "totals", "grand total", "sum")
# HTSeq ends its counts with these rows, and STAR starts with them. They count the reads that belong to no gene.
_UNASSIGNED_READS = frozenset(
    {"__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"}
    | {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}
)


class RowChunk(NamedTuple):
    """Each row's line number and label, which is empty in a table without labels, and all its fields."""

    numbers: Sequence[int]
    labels: list[str]
    cells: Cells


def row_chunks(path: Path, dialect: TableDialect, left_out: list[str]) -> Iterator[RowChunk]:
    """Yield the table's rows. At its end, `left_out` is brought up to date with the rows that were skipped."""
    tidier, last = _Tidier(path, dialect), None
    for chunk in dialect.body():
        if rows := (None if tidier.gap else _as_written(chunk, dialect)) or tidier.tidied(chunk):
            last = rows
            yield rows
    left_out[:] = [*dialect.columns.left_out, *leaving_out("summary row", tidier.unassigned)]
    if dialect.may_have_summaries and last and last.labels[-1].lower() in _TOTALS:
        raise InputError(
            f"{path}, line {last.numbers[-1]}: the last row, {quoted(last.labels[-1])}, looks like the sum of the "
            "others. Delete it, or rename it if it is data"
        )


def _as_written(chunk: LineChunk, dialect: TableDialect) -> RowChunk | None:
    """Take lines as they are, since splitting each would take most of the time. Give None if any needs tidying."""
    (numbers, text), separator, label_field = chunk, dialect.separator, dialect.columns.label
    try:
        cells = Cells(text, separator, (len(numbers), len(dialect.names)))
    except ValueError:
        return None
    if separator == " " and (b"\t" in text or cells.any_empty()):
        return None
    if any(any(cells.texts(field)) for field in dialect.padding_fields):
        return None
    # Without labels, the first value takes their place in the checks for lines that are no rows.
    named = dialect.columns.values[0] if label_field is None else label_field
    names = cells.texts(named)
    if b'"' in text:  # As from R, which quotes the labels and no number.
        fields = [*listed(label_field), *dialect.columns.dropped]
        quotes = [cell.count('"') for field in fields for cell in cells.texts(field)]
        if sum(quotes) < text.count(b'"') or any(count % 2 for count in quotes):
            return None
        names = [split_line(name, separator)[0] if '"' in name else name for name in names]
    names = [*map(str.strip, names)]
    if not all(names) and any(_is_blank(line, separator) for _, line in chunk.lines()):
        return None
    if dialect.may_have_summaries and b"_" in text:
        first = [cell.strip('" ') for cell in cells.texts(0)] if label_field else []
        if not _UNASSIGNED_READS.isdisjoint(names + first):
            return None
    return RowChunk(numbers, [""] * len(names) if label_field is None else names, cells)


def _is_blank(line: str, separator: str) -> bool:
    return not line.lstrip(f'{separator} \t\n"')


class _Tidier:
    """Rewrites lines without their quotes and padding, skips those that are no rows, and refuses the faulty ones."""

    def __init__(self, path: Path, dialect: TableDialect) -> None:
        self.path, self.dialect = path, dialect
        self.gap = 0  # The number of a line of separators, which is harmless unless a row follows.
        self.unassigned: list[str] = []

    def tidied(self, chunk: LineChunk) -> RowChunk | None:
        numbers, labels, lines, label_field = [], [], [], self.dialect.columns.label
        for number, line in chunk.lines():
            if self._is_row(number, line):
                cells = self._split(line, f"{self.path}, line {number}")
                label = "" if label_field is None else cells[label_field]
                names = _UNASSIGNED_READS.intersection((label, cells[0] if label_field else ""))
                if names and self.dialect.may_have_summaries:
                    self.unassigned.append(quoted(min(names)))
                    continue
                numbers.append(number)
                labels.append(label)
                lines.append(_TIDY_SEPARATOR.join(cells) + "\n")
        text, shape = "".join(lines).encode(), (len(lines), len(self.dialect.names))
        return RowChunk(numbers, labels, Cells(text, _TIDY_SEPARATOR, shape)) if lines else None

    def _is_row(self, number: int, line: str) -> bool:
        separator = self.dialect.separator
        if _is_blank(line, separator):
            if not self.gap and self.dialect.columns.label is None and separator != " " and separator in line:
                self.gap = number
            return False
        if line.startswith(("#", "!", "```")) and line.count(separator) != len(self.dialect.names) - 1:
            return False
        if self.gap:
            raise InputError(
                f"{self.path}, line {self.gap}: a line of nothing but separators could be a gap or a row of missing "
                "values. Delete it, or write NA in its cells"
            )
        return True

    def _split(self, line: str, place: str) -> list[str]:
        cells, width = split_line(line, self.dialect.separator), len(self.dialect.names)
        if len(cells) != width:
            raise InputError(
                f"{place}: {len(cells)} cells, but the table has {width}. Give each row all its cells, NA if missing"
            )
        if any(cells[field] not in MISSING for field in self.dialect.padding_fields):
            raise InputError(f"{place}: a value in a column that has no name and is empty above. Name it in a header")
        return cells
