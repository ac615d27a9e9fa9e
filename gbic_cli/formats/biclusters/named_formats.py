"""Biclusters as tables of text that name their members: labelled submatrices, and gbic's own list of members."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gbic_cli.formats.biclusters.resolve import AXES, LABEL_KEYS, Malformed, RawBicluster, RawBiclusters
from gbic_cli.formats.biclusters.text_formats import positions, records
from gbic_cli.formats.matrices.dialect import common_separator
from gbic_cli.formats.text import split_line
from gbic_cli.model.text import quoted

MEMBERS_HEADER = re.compile(r"^(?=.*\bbicluster\b)(?=.*\baxis\b).*?([\t;,])", re.IGNORECASE)
SIZED_TITLE = re.compile(r'^[ "]*(\S+) *\[(\d{1,10}) *x *(\d{1,10})\][\t,; "]*$', re.MULTILINE | re.IGNORECASE)
SAMPLE_LINES = 200  # They show the separator.

_NUMBERED_TITLE = re.compile(r"bicluster\W*\d+:?", re.IGNORECASE)
Line = tuple[int, list[str]]


def members(text: str) -> RawBiclusters:
    """Read the table that `-o FILE.tsv` writes, which has a line for each member. Its positions may be left out."""

    def separator(line: str) -> str | None:
        return header[1] if (header := MEMBERS_HEADER.search(line)) else None

    listed: dict[str, list[tuple[list[str], list[int]]]] = {}
    lags: dict[str, list[int]] = defaultdict(list)
    for number, record in records(text, separator, "bicluster, axis and label"):
        axis, name = record.get("axis", "").lower().removesuffix("s"), record.get("bicluster", "").removeprefix("'")
        if axis not in AXES or "label" not in record:
            raise Malformed(f"line {number}: expected row or column, and a label, but found {quoted(record, 120)}")
        if name not in listed:
            listed[name] = [([], []), ([], [])]
        labels, places = listed[name][AXES.index(axis)]
        labels.append(record["label"].removeprefix("'"))
        if record.get("position"):
            places += positions([record["position"].removesuffix(".0")], number)
        if record.get("lag") and axis == "row":
            lags[name] += positions([record["lag"].removesuffix(".0")], number)
    by_label = any(len(labels) > len(places) for axes in listed.values() for labels, places in axes)
    entries = []
    for name, axes in listed.items():
        named, placed = zip(*axes, strict=True)
        details: dict[str, Any] = {} if by_label else dict(zip(LABEL_KEYS, named, strict=True))
        rows, columns = named if by_label else placed
        entries.append(RawBicluster(rows, columns, name, details | ({"lags": lags[name]} if name in lags else {})))
    return RawBiclusters(entries)


def holds_submatrices(text: str) -> bool:
    """Whether the text is several labelled tables. A single one is more likely the matrix, given by mistake."""
    with suppress(Malformed):
        return len(submatrices(text).entries) > 1
    return False


def submatrices(text: str) -> RawBiclusters:
    """Read each bicluster's cells under a header of its columns, as in EBIC's `-blocks.txt`. Only labels are used."""
    entries = []
    for (start, title), lines in _blocks(text):
        sized = SIZED_TITLE.fullmatch(title)
        if len(lines) < 2 and not sized:
            raise Malformed(f"line {lines[0][0]}: expected a header of columns with rows below it")
        header, width = lines[0][1] if lines else [], max((len(cells) for _, cells in lines[1:]), default=0)
        has_corner = bool(sized) or not header[0] or len(header) >= width
        columns, rows = header[has_corner:], dict[str, None]()
        for number, cells in lines[1:]:
            if len(cells) > len(columns) + 1 or not cells[0] or cells[0] in rows:
                wanted = f"a new row's label and {len(columns)} values"
                raise Malformed(f"line {number}: expected {wanted}, but found {quoted(cells)}")
            rows[cells[0]] = None
        if sized and (len(rows), len(columns)) != (int(sized[2]), int(sized[3])):
            raise Malformed(f"line {start}: {title} is followed by {len(rows)} x {len(columns)}. Is it cut short?")
        entries.append(RawBicluster(list(rows), columns, sized[1] if sized else title))
    if not entries:
        raise Malformed("it holds no table with a header of columns and labelled rows")
    return RawBiclusters(entries)


def _blocks(text: str) -> Iterator[tuple[tuple[int, str], list[Line]]]:
    """Yield each table's title, with its line's number, and the table's lines.

    Titles that give sizes part the tables. Without those, any title or empty line does.
    """
    lines, by_sizes = text.split("\n"), bool(SIZED_TITLE.search(text))
    separator = common_separator([line for line in lines[:SAMPLE_LINES] if line.strip()], "\t;,", default=" ")
    title, table = (0, ""), list[Line]()
    for number, line in enumerate([*lines, ""], 1):
        bare, cells = line.strip(f" {separator}"), split_line(line.rstrip(f" {separator}"), separator)
        if by_sizes:
            is_break = number > len(lines) or SIZED_TITLE.fullmatch(bare)
        else:
            # R indents a header, which for one column would otherwise look like a title.
            is_break = len(cells) < (1 if line.startswith(" ") else 2) or _NUMBERED_TITLE.fullmatch(bare)
        if is_break:
            if table or (by_sizes and title[1]):
                yield title, table
                title, table = (0, ""), []
            title = (number, bare.strip('"')) if bare else title
        elif bare and not bare.startswith("```") and (title[1] or not by_sizes):
            table.append((number, cells))
