"""The tables of expression data that declare their own layout: GCT, PCL, GEO's two, and featureCounts'."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from gbic_cli.formats.matrices.columns import choose_columns, leaving_out
from gbic_cli.formats.matrices.delimited import open_delimited
from gbic_cli.formats.matrices.dialect import (
    SAMPLE_CELLS,
    SAMPLE_LINES,
    SEPARATORS,
    Lines,
    TableDialect,
    common_separator,
    decimal_mark,
    missing_words,
)
from gbic_cli.formats.matrices.source import ColumnTypes, MatrixSource
from gbic_cli.formats.text import chunks_of, split_line
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import counted, quoted

_GCT = re.compile(r'["\s,;]*#(1\.[23])["\s,;|]*$')
_GEO = re.compile(r'[\s"]*(!Series_|!series_matrix_table_begin|\^(DATABASE|DATASET|SERIES)\b|!dataset_)', re.IGNORECASE)
_GEO_TABLE = re.compile(r'[\s"]*!(series_matrix|dataset)_table_(begin|end)', re.IGNORECASE)
_PCL = re.compile(r"\bGWEIGHT\b")
_EWEIGHT = re.compile(r'[\s,;"]*EWEIGHT\b', re.IGNORECASE)
_FEATURE_COUNTS = re.compile(r"\W*Geneid\W+Chr\W+Start\W+End\W+Strand\W+Length\b", re.IGNORECASE)
# The lines of a PCL or CDT file that describe the samples.
_PCL_ROWS = re.compile(r'[\s,;"]*(EWEIGHT|EORDER|AID)"?[\t,;| ]', re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    """A table's line of column names, without the empty cells that a spreadsheet puts after them."""

    number: int
    separator: str
    names: list[str]

    @classmethod
    def of(cls, number: int, line: str) -> "_Header":
        separator = common_separator([line], SEPARATORS, "\t")
        names = split_line(line, separator)
        while not names[-1]:
            names.pop()
        return cls(number, separator, names)

    @property
    def margin(self) -> int:
        """Count the empty columns before the table."""
        return next(at for at, name in enumerate(self.names) if name)

    def after(self, *wanted: str) -> int:
        """Give the position after the last of these names, or 0 if there is none."""
        return max((at + 1 for at, name in enumerate(self.names) if name.upper() in wanted), default=0)


@dataclass(frozen=True)
class _Layout:
    """Where a format puts the labels and the values. `body` yields the lines of values, and no others."""

    kind: str
    header: _Header
    body: Lines
    label: int
    values: Sequence[int]
    left_out: Sequence[str] = ()


def open_expression_table(path: Path, lines: Lines, top: dict[int, str], options: MatrixOptions) -> MatrixSource | None:
    """Open a table whose first lines, `top`, declare one of these formats. Give None for any other."""
    layout = _recognise(path, lines, top)
    if layout is None:
        return None
    header = layout.header
    if not layout.values:
        raise InputError(f"{path}, line {header.number}: the header of {layout.kind} names no samples")
    rows = [split_line(line, header.separator) for _, line in islice(layout.body(), SAMPLE_LINES)]
    names = header.names + [""] * (min(map(len, rows), default=0) - len(header.names))
    annotation = sorted(set(range(header.margin, len(header.names))).difference(layout.values))
    columns = choose_columns(path, names, layout.label, layout.values, options, annotation)
    cells = [row[field] for row in rows if len(row) == len(names) for field in columns.values[:SAMPLE_CELLS]]
    dialect = TableDialect(
        body=lambda: chunks_of(layout.body()),
        separator=header.separator,
        names=names,
        columns=replace(columns, left_out=[*columns.left_out, *layout.left_out]),
        padding_fields=range(len(header.names), len(names)),
        decimal_mark=decimal_mark(path, cells, header.separator),
        missing=missing_words(options),
    )
    return open_delimited(path, layout.kind, dialect, ColumnTypes.numeric(len(columns.values)))


def _recognise(path: Path, lines: Lines, top: dict[int, str]) -> _Layout | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for (number, line), below in zip(top.items(), [*top.values(), ""][1:], strict=True):
        if version := _GCT.match(line):
            return _gct(path, lines, number, version[1])
        if _GEO.match(line):
            return _geo(path, lines)
        if _FEATURE_COUNTS.match(line):
            header = _Header.of(number, line)
            values = range(header.margin + 6, len(header.names))
            return _Layout("featureCounts' table", header, _below(lines, number), header.margin, values)
        start = line[:1000].upper()
        if (("GWEIGHT" in start and _PCL.search(start)) or _EWEIGHT.match(below)) and not line.startswith("#"):
            return _pcl(lines, top, _Header.of(number, line))
    return _pcl(lines, top, _Header.of(*next(iter(top.items())))) if suffix in (".pcl", ".cdt") else None


def _below(lines: Lines, last: int) -> Lines:
    """Give the lines after this one that are not blank."""
    blank = SEPARATORS + '"\n`'
    return lambda: ((number, line) for number, line in islice(lines(), last, None) if line.lstrip(blank))


def _gct(path: Path, lines: Lines, version_line: int, version: str) -> _Layout:
    """The second line counts the rows and columns of values. In 1.3, it also counts those that describe them."""
    kind, below = f"a GCT {version} file", _below(lines, version_line)()
    (counts_line, text), header_line = next(below, (version_line + 1, "")), next(below, None)
    counts, place = re.findall(r'[^\s,;|"]+', text), f"{path}, line {counts_line}"
    if (
        len(counts) not in ((2,) if version == "1.2" else (2, 4))
        or not all(map(str.isdecimal, counts))
        or not header_line
    ):
        raise InputError(f"{place}: {kind} must count its rows and columns here, and name the columns below")
    rows, columns, describing_columns, describing_rows = [*map(int, counts), int(version == "1.2"), 0][:4]
    header = _Header.of(*header_line)
    start = len(header.names) - columns
    if start - describing_columns - 1 not in range(header.margin + 1):
        raise InputError(
            f"{place} announces {counted(columns, 'column')} of values, and line {header.number} names "
            f"{max(0, len(header.names) - describing_columns - 1)}. Correct the count, or put the header there"
        )
    described, label = dict(islice(below, describing_rows)), start - describing_columns - 1

    def body() -> Iterator[tuple[int, str]]:
        found = 0
        for number, line in _below(lines, max(described, default=header.number))():
            found += not line.startswith("#") or header.separator in line
            yield number, line
        if found != rows:
            raise InputError(
                f"{place} announces {counted(rows, 'row')}, and the file has {found:,}. "
                "Fetch it again if it was cut short, or correct the count"
            )

    names = [quoted(split_line(line, header.separator)[label]) for line in described.values()]
    return _Layout(kind, header, body, label, range(start, len(header.names)), leaving_out("row", names))


def _pcl(lines: Lines, top: dict[int, str], header: _Header) -> _Layout:
    """The samples follow the id, NAME, GWEIGHT and GORDER. A clustered file, CDT, has a column GID before those."""
    label = header.after("GID") or header.margin
    start = header.after("GWEIGHT", "GORDER") or max(header.after("NAME"), label + 1)
    described = {number: found[1] for number, line in top.items() if (found := _PCL_ROWS.match(line))}
    last = header.number
    for number in (number for number in top if number > header.number):
        if number not in described:
            break
        last = number
    left_out = leaving_out("row", [quoted(name) for number, name in described.items() if number <= last])
    return _Layout("a PCL file", header, _below(lines, last), label, range(start, len(header.names)), left_out)


def _geo(path: Path, lines: Lines) -> _Layout:
    """The table lies between two marks. A GDS has an IDENTIFIER before its samples, and may have annotation after."""
    begin, mark = next(((n, found) for n, line in lines() if (found := _GEO_TABLE.match(line))), (0, None))
    header_line = next(_below(lines, begin)(), None)
    if mark is None or header_line is None or mark[2].lower() == "end":
        raise InputError(f"{path} is from GEO, but has no table of all samples. Use a series matrix or a GDS file")
    header, is_series = _Header.of(*header_line), mark[1].lower() == "series_matrix"

    def body() -> Iterator[tuple[int, str]]:
        number = header.number
        for rows, (number, line) in enumerate(_below(lines, header.number)()):
            if _GEO_TABLE.match(line):
                if not rows:
                    raise InputError(f"{path}, line {number}: the table is empty. Use the series' supplementary files")
                return
            yield number, line
        raise InputError(f"{path} ends at line {number}, before !{mark[1]}_table_end. Fetch it again")

    label = max(header.after("ID_REF") - 1, 0)
    values = [at for at in range(len(header.names)) if at not in (label, header.after("IDENTIFIER") - 1)]
    if not is_series:
        values = [at for at in values if re.fullmatch(r"GSM\d+", header.names[at], re.IGNORECASE)] or values
    kind = "a GEO series matrix" if is_series else "a GEO DataSet"
    return _Layout(kind, header, body, label, values, [f"{counted(begin, 'line')} above the table"])
