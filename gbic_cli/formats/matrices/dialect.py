"""Telling from a table's first lines what its separator, header, row labels and decimal mark are."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from gbic_cli.formats.matrices import doubts
from gbic_cli.formats.matrices.cells import INTEGER, MISSING, is_number, is_text
from gbic_cli.formats.matrices.columns import Columns, choose_columns
from gbic_cli.formats.matrices.source import DefaultLabels
from gbic_cli.formats.text import LineChunk, split_line
from gbic_cli.formats.triplet import truth_beside
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions, listed
from gbic_cli.model.text import counted, quoted

Lines = Callable[[], Iterator[tuple[int, str]]]
Chunks = Callable[[], Iterator[LineChunk]]

SEPARATORS = "\t;,| "
# The sample holds the titles and a few dozen rows, and is cut to SAMPLE_CELLS columns so that width costs nothing.
SAMPLE_LINES = 60
SAMPLE_CELLS = 80
# Of a very wide table, a third of the lines will do.
SAMPLE_CHARACTERS = 1 << 21

# The separator is told from the sample's last lines, which are below any title.
_SEPARATOR_LINES = 8
# Fewer whole numbers than this in a first line are too likely to be values for it to be taken as a header.
_MIN_NUMERIC_HEADER = 4
# So many whole numbers are seldom all distinct, or counting up, by chance. They may be labels, so the user is asked.
_MIN_DOUBTFUL = 10

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LABEL_HEADING = re.compile(
    r"#? ?(x|o|ids?|index|rows?|names?|labels?|rownames|symbol|orf|id_ref|entrez\w*|unnamed: 0|\w+[ _.]id"
    r"|(gene|probe|probeset|feature|sample|protein|user|item|patient|row)s?[ _.]?(id|name|symbol)?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TableDialect:
    """How a table of text is laid out.

    `body` yields the lines below the header. Fields count from 0 along a line, and there are as many as `names`,
    which are empty without a header. `padding_fields` are the table's empty margins.
    """

    body: Chunks
    separator: str
    names: Sequence[str]
    columns: Columns
    has_header: bool = True
    first_line: Sequence[str] = ()
    padding_fields: Sequence[int] = ()
    decimal_mark: str = "."
    missing: frozenset[str] = MISSING
    may_have_summaries: bool = True  # Rows such as `Total` or `__no_feature`, which are no data.


def missing_words(options: MatrixOptions) -> frozenset[str]:
    return MISSING | {str(value).strip() for value in listed(options.get("missing_value"))}


def common_separator(lines: Sequence[str], candidates: str, default: str) -> str:
    """Choose the first candidate that most lines hold, or else the first that any line holds, or else the default."""
    counts = [sum(candidate in line for line in lines) for candidate in candidates]
    ranks = [(2 * count > len(lines), count > 0) for count in counts]
    return candidates[ranks.index(max(ranks))] if any(counts) else default


def generated_dialect(path: Path, chunks: Chunks, top: dict[int, str], options: MatrixOptions) -> TableDialect | None:
    """Give the dialect of a triplet's matrix that is still as it was written, and None for any other table.

    Under `id` it has the labels of a real matrix, and none of them has a meaning of its own.
    """
    names = split_line(top.get(1, ""), "\t")
    as_written = names == ["X", *DefaultLabels.of("y", len(names) - 1)] or (names[0] == "id" and all(names))
    overruled = options.get("long") or False in (options.get("header"), options.get("row_labels"))
    if overruled or not as_written or {line.count("\t") for line in top.values()} != {len(names) - 1}:
        return None
    if len(names) == 1 or not truth_beside(path):
        return None
    columns = choose_columns(path, names, 0, range(1, len(names)), options)
    rows = [split_line(line, "\t") for number, line in top.items() if number > 1 and "," in line]
    return TableDialect(
        body=lambda: _after_line(chunks(), 1),
        separator="\t",
        names=names,
        columns=columns,
        decimal_mark=decimal_mark(path, [cell for row in rows for cell in row[1:SAMPLE_CELLS]], "\t"),
        missing=missing_words(options),
        may_have_summaries=names[0] == "X",
    )


def detect_dialect(path: Path, chunks: Chunks, top: dict[int, str], options: MatrixOptions) -> TableDialect:
    """Work out a table's dialect from `top`, its first lines, as far as the options do not settle it."""
    separator, missing = _table_separator(list(top.values())), missing_words(options)
    rows = {number: split_line(line, separator) for number, line in top.items()}
    width, numbers = _usual_width(list(rows.values())), list(rows)
    if words := set(filter(is_text, missing)):
        rows = {number: ["NA" if cell in words else cell for cell in row] for number, row in rows.items()}
    titles = _count_titles(list(rows.values()), width)
    first, *body = (rows[number] for number in numbers[titles:])
    body = [row for row in body if len(row) == width]

    filled = _filled_fields([first, *body], width)
    short_header = len(first) == width - 1 and filled[-1] == width - 1
    first = ["", *first] if short_header else first + [""] * (width - len(first))
    if any(first[width:]):
        raise InputError(f"{path}, line {numbers[titles]}: {len(first)} cells, but the lines below have {width}")

    def sample(fields: Sequence[int]) -> _Sample:
        top_line, *below = ([row[field] for field in fields[:SAMPLE_CELLS]] for row in (first, *body))
        return _Sample(path, top_line, below)

    has_header = options.get("header")
    if has_header is None:
        has_header = short_header or _has_header(sample(filled), first, options)
    names, data = (first[:width], body) if has_header else ([""] * width, [first, *body])
    columns = choose_columns(path, names, None, filled, options)
    if not options.get("long"):
        if options.get("long") is None and columns.label is None and options.get("row_labels") is None:
            doubts.refuse_long_table(path, [[row[field] for field in columns.values[:5]] for row in data])
        columns = _with_row_labels(columns, names, sample(columns.values), has_header, options)
        if not columns.values:
            raise InputError(f"{path} has no columns of values. Separate cells by tabs, commas, semicolons or spaces")
        if options.get("row_labels") is None:
            doubts.refuse_annotation(path, names, columns.values, data)
    if not has_header:
        above = {number: rows[number] for number in numbers[:titles]}
        _refuse_doubtful_titles(path, above, width, columns.label is not None)
    skipped = numbers[titles] - (not has_header)
    value_fields = columns.values[2:3] if options.get("long") else columns.values
    return TableDialect(
        body=lambda: _after_line(chunks(), skipped),
        separator=separator,
        names=names,
        columns=replace(
            columns, left_out=[f"{counted(titles, 'line')} above the table"] * bool(titles) + columns.left_out
        ),
        has_header=has_header,
        first_line=() if has_header else [first[field] for field in columns.values],
        padding_fields=[field for field in range(width) if field not in filled],
        decimal_mark=decimal_mark(
            path, [row[field] for row in data for field in value_fields[:SAMPLE_CELLS]], separator
        ),
        missing=missing,
    )


def _after_line(chunks: Iterator[LineChunk], last: int) -> Iterator[LineChunk]:
    for numbers, text in chunks:
        if (skipped := max(0, last + 1 - numbers[0])) < len(numbers):
            yield LineChunk(numbers[skipped:], text.split(b"\n", skipped)[-1])


def _has_header(sample: "_Sample", first: list[str], options: MatrixOptions) -> bool:
    """A column that an option calls by its name shows that there is a header. So does a word above a long table."""
    called = [*listed(options.get("label_column")), *listed(options.get("drop_column"))]
    if any(is_text(str(name)) and name in first for name in called):
        return True
    return any(map(is_text, sample.first[2:])) and sample.has_header() if options.get("long") else sample.has_header()


def _with_row_labels(
    columns: Columns, names: Sequence[str], sample: "_Sample", has_header: bool, options: MatrixOptions
) -> Columns:
    """Take the first column from the values if it holds labels. It is left out if --label-column names another."""
    if columns.label is not None and columns.label < columns.values[0]:
        return columns
    has_labels = options.get("row_labels")
    if not (sample.has_row_labels(has_header) if has_labels is None else has_labels):
        return columns
    # A GCT file that has lost its first two lines still has a column of descriptions after the names.
    leading = 2 if has_header and [name.lower() for name in sample.first[:2]] == ["name", "description"] else 1
    label = columns.values[0] if columns.label is None else columns.label
    left_out = columns.dropped + [field for field in columns.values[:leading] if field != label]
    return Columns.of(names, label, columns.values[leading:], sorted(left_out))


def first_lines(path: Path, numbered: Lines) -> dict[int, str]:
    """Read the sample, by line number. Comments may be many, so they do not count toward its size."""
    lines: dict[int, str] = {}
    rows = letters = 0
    for number, line in numbered():
        if "\0" in line:
            raise InputError(f"{path} is not UTF-8 text, nor a matrix format that gbic reads")
        if line.strip(SEPARATORS + '"\n') and not line.startswith("```"):
            lines[number] = line
            rows += not line.startswith(("#", "!"))
            letters += len(line)
        if rows >= SAMPLE_LINES // (3 if letters > SAMPLE_CHARACTERS else 1) or len(lines) > 50 * SAMPLE_LINES:
            break
    if not lines:
        raise InputError(f"{path} is empty")
    return lines


def _table_separator(lines: list[str]) -> str:
    """Choose the separator that cuts out the most numbers, since commas and spaces also occur within cells."""

    def fit(separator: str) -> tuple[int, int]:
        rows = [split_line(line, separator) for line in last if separator in line.strip(" ")]
        if 2 * len(rows) < len(last):
            return 0, 0
        width = _usual_width(rows)
        even = [row for row in rows if len(row) == width]
        return sum(not is_text(cell) for row in even for cell in row[-SAMPLE_CELLS:]), len(even)

    last = [line for line in lines if not line.startswith("#")][-_SEPARATOR_LINES:] or lines[-_SEPARATOR_LINES:]
    if all("\t" in line for line in last):
        return "\t"
    return max(SEPARATORS, key=fit)


def _usual_width(rows: list[list[str]]) -> int:
    rows = [row for row in rows if not row[0].startswith(("#", "!"))] or rows
    return Counter(len(row) for row in reversed(rows[-SAMPLE_LINES // 2 :])).most_common(1)[0][0]


def _count_titles(rows: list[list[str]], width: int) -> int:
    """Count the titles and comments above the table."""

    def texts(row: list[str]) -> int:
        return sum(map(is_text, row[1:SAMPLE_CELLS]))

    for position, (row, below) in enumerate(pairwise(rows)):
        filled = [cell for cell in row if cell]
        narrow = len(row) < width - 1
        alone = len(filled) == 1 and is_text(filled[0]) and width > 2 and filled[0] == row[0]
        comment = row[0].startswith(("#", "!")) and (len(row) != width or below[0].startswith(("#", "!")))
        above_header = len(filled) < len(below) and texts(below) > 0 and texts(rows[-1]) == 0
        above_header = above_header and 2 * texts(below) > min(width, SAMPLE_CELLS) - 1
        if not (narrow or alone or comment or above_header):
            return position
    return len(rows) - 1


def _refuse_doubtful_titles(path: Path, titles: dict[int, list[str]], width: int, has_labels: bool) -> None:
    """Refuse a skipped line that might be a row, in a table that has no header to mark where it starts."""
    for number, row in titles.items():
        if not row[0].startswith(("#", "!")) and (any(map(is_number, row[1:])) or (has_labels and len(row) == width)):
            raise InputError(
                f"{path}, line {number}: cannot tell a title from a row that lacks cells. "
                "Start a title with #, or give the row all its cells (NA where missing)"
            )


def _filled_fields(rows: list[list[str]], width: int) -> range:
    """Give all fields but the empty margins that spreadsheets and trailing separators leave."""

    def empty(field: int) -> bool:
        return not any(row[field] for row in rows if len(row) > field)

    start, stop = 0, width
    while stop > 1 and empty(stop - 1):
        stop -= 1
    while start < stop - 1 and empty(start):
        start += 1
    return range(start, stop)


def decimal_mark(path: Path, cells: list[str], separator: str) -> str:
    """Tell from some cells whether a point or a comma marks decimals."""
    with_comma = [cell for cell in cells if "," in cell and is_number(cell)]
    doubtful = with_comma
    if not with_comma and separator == ";" and any(map(INTEGER.fullmatch, cells)):
        doubtful = [cell for cell in cells if "." in cell and is_number(cell)]
    if doubtful and all(map(_THOUSANDS.fullmatch, doubtful)):
        raise InputError(
            f"{path}: the {'comma' if with_comma else 'point'} in {quoted(doubtful[0])} could mark decimals or "
            "thousands. Save the table with tabs, a decimal point and no thousands separator"
        )
    return "," if with_comma else "."


def _counts_up(cells: list[str]) -> bool:
    return cells[0] in ("0", "1") and cells == [str(int(cells[0]) + step) for step in range(len(cells))]


@dataclass(frozen=True)
class _Sample:
    """A table's first line and some rows below it, from which the header and the row labels are told."""

    path: Path
    first: list[str]
    body: list[list[str]]

    def has_header(self) -> bool:
        corner, names = self.first[0], self.first[1:SAMPLE_CELLS] or self.first
        symbols = {cell for row in self.body for cell in row[1:]}
        if 2 * sum(is_text(name) and name not in symbols for name in names) > len(names):
            return True
        if not self.body:
            return False
        below = [row[0] for row in self.body]
        distinct = len(set(names)) == len(names)
        if corner == "" and all(below):
            if len(set(below)) == len(below) and distinct and all(names) and self._looks_like_labels(below):
                return True
            if all(map(is_text, below)) and not symbols.intersection(below):
                raise doubts.header_or_row(self.path, self.first)
            return False
        if is_text(corner) and not any(map(is_text, below)):
            # Else it is a slip among numbers: fractions label no rows, and `#DIV/0!` heads no column.
            labelled = all(cell in MISSING or INTEGER.fullmatch(cell) for cell in below)
            return distinct and labelled and not re.fullmatch(r"#[A-Z/0]+[!?]", corner)
        if _LABEL_HEADING.fullmatch(corner) and corner not in symbols:
            if distinct:
                return True
            if len(corner) > 1 and corner not in below:  # Such as time points with replicates.
                raise doubts.header_or_row(self.path, self.first)
        if (
            is_text(corner)
            and doubts.stands_out(self.first, self.body)
            and not (self._fractional() and _counts_up(names))
        ):
            raise doubts.header_or_row(self.path, self.first)
        names = names if is_text(corner) else self.first[:SAMPLE_CELLS]
        if len(names) < _MIN_NUMERIC_HEADER or not all(map(INTEGER.fullmatch, names)) or len(set(names)) < len(names):
            return False
        if self._fractional() and _counts_up(names):
            return True
        if self._fractional() or (_counts_up(names) and len(names) >= _MIN_DOUBTFUL):
            raise doubts.header_or_row(self.path, self.first)
        return False

    def has_row_labels(self, has_header: bool) -> bool:
        corner = self.first[0]
        rows = self.body if has_header else [self.first, *self.body]
        cells = [row[0] for row in rows]
        if has_header and corner == "":
            return True
        named = has_header and _LABEL_HEADING.fullmatch(corner) is not None
        if not cells or len(self.first) == 1:
            return named and len(self.first) > 1
        if 2 * sum(map(is_text, cells)) > len(cells):
            symbols = {cell for row in rows for cell in row[1:]}
            shared = 2 * sum(cell in symbols for cell in cells) > len(cells)
            return named or (not shared and 2 * len(set(cells)) > len(cells))
        if named and len(corner) > 1:
            return True
        cells = [cell for cell in cells if cell not in MISSING]
        if not cells or not all(INTEGER.fullmatch(cell) or is_text(cell) for cell in cells):
            return False
        distinct = len(set(cells)) == len(cells)
        if named:
            return distinct
        if has_header and is_text(corner) and not any(map(is_text, self.first[1:])):
            return True
        if len(cells) >= _MIN_DOUBTFUL and distinct and (self._fractional() or _counts_up(cells)):
            raise InputError(
                f"{self.path}: the first column ({', '.join(cells[:3])}…) could hold row labels or values. "
                "Give --row-labels, --no-row-labels or --drop-column 1"
            )
        return False

    def _looks_like_labels(self, cells: list[str]) -> bool:
        """Whether the cells below an empty corner are labels, and the first line no row that starts with a gap."""
        if all(map(is_text, cells)) or _counts_up(cells):
            return True
        whole = all(map(INTEGER.fullmatch, cells))
        if whole and not self._fractional() and len(cells) >= _MIN_DOUBTFUL:
            raise InputError(
                f"{self.path}: the first cell is empty, so the first line could be a header or a row. "
                "Give --header or --no-header"
            )
        return whole and self._fractional()

    def _fractional(self) -> bool:
        return doubts.are_fractions(cell for row in self.body[:20] for cell in row[1:])
