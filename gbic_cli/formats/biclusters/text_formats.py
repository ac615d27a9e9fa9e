"""Biclusters in the text formats of other tools.

Each parser refuses a file whose own counts do not add up, and one that has content but no bicluster in its format.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from gbic_cli.formats.biclusters.resolve import Malformed, RawBicluster, RawBiclusters
from gbic_cli.formats.text import split_line
from gbic_cli.model.text import quoted

_COUNT = r"(\d{1,10})"
_SIZES = re.compile(rf"{_COUNT}(?P<separator>[ \t]+| *[,;|] *){_COUNT}[\t,;]*")
_BICPAMS = re.compile(
    rf"(?:I=\[(?P<pattern>[^\]]*)\] *)?\({_COUNT},{_COUNT}\) *(?P<first>[XY])=\[(?P<one>.*?)\] *[XY]=\[(?P<two>.*?)\]"
    r"(?: +pvalue=(?P<p>\S+))?(?: +\w+=.*)?"
)
_BLOCKS_MEMBERS = re.compile(rf"(Genes|Conds) *\[{_COUNT}\]:(.*)")
_EBIC = re.compile(r"Bicluster\( *\[([\d, ]*)\] *, *\[([\d, ]*)\] *\),?")
_PLANTED_MEMBERS = re.compile(
    r"Rows=\[([\d,]*)\], (?:Numeric )?Columns=\[([\d,]*)\](?:, Symbolic Columns=\[([\d,]*)\])?"
)
_PLANTED_DETAIL = re.compile(r"(\w+Pattern|TimeProfile)=([A-Za-z ]*[a-z])")
_PLANTED_LAGS = re.compile(r"Lags=\[([\d,]*)\]")
_OWN_LABEL = re.compile(r"[xy]\d+")
BIBIT_HEADER = re.compile(r'NumOfRows"? *([;,\t]) *"?NumOfColumns', re.IGNORECASE)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, raw in enumerate(text.split("\n"), 1) if (line := raw.strip()))


def _split(members: str) -> list[str]:
    members = members.strip(", ")
    if not members:
        return []
    return [member.strip() for member in members.split(",")] if " " in members else members.split(",")


def positions(members: list[str], line: int) -> list[int]:
    """Convert the members on a line to numbers."""
    if bad := [member for member in members if not re.fullmatch(r"[0-9]{1,10}", member)]:
        raise Malformed(f"line {line}: {quoted(bad[0])} is no position")
    return list(map(int, members))


def _counted(members: list[Any], count: str, line: int) -> list[Any]:
    """Return the members if there are as many as the file announces."""
    if count.removesuffix(".0") != str(len(members)):
        raise Malformed(
            f"line {line}: {len(members)} members are listed where {quoted(count)} are announced. "
            "Is the file cut short, or does a label hold the separator?"
        )
    return members


def _complete(entries: list[RawBicluster], count: re.Match[str] | None) -> list[RawBicluster]:
    """Return the biclusters if there are as many as the file announces."""
    if count and int(count[1]) != len(entries):
        raise Malformed(f"it announces {count[1]} biclusters and lists {len(entries)}. Is it cut short?")
    return entries


def _unexpected(number: int, line: str, wanted: str) -> Malformed:
    return Malformed(f"line {number}: expected {wanted}, but found {quoted(line)}")


def _require_only_comments(text: str, wanted: str) -> None:
    """Refuse a file that gave no bicluster although it has content, because it is in some other format."""
    for number, line in _lines(text):
        if not line.startswith("#"):
            raise Malformed(f"{_unexpected(number, line, wanted)}. If the file is in another format, give --format")


def bicpams(text: str) -> RawBiclusters:
    """Read BicPAMS's list, in which each line is `(rows,columns) X=[…] Y=[…]`."""
    entries = []
    counts = list(re.finditer(rf"FOUND BICS: *#{_COUNT}", text))
    if len(counts) > 1:
        raise Malformed(f"it holds {len(counts)} solutions. Save each in a file of its own")
    for number, line in _lines(text):
        if "X=[<too long>]" in line:  # the list is over, and each bicluster is repeated with its values
            break
        if "X=[" not in line and "Y=[" not in line:
            continue
        if not (match := _BICPAMS.fullmatch(line)):
            raise _unexpected(number, line, "(rows,columns) X=[…] Y=[…]")
        one, two = _counted(_split(match["one"]), match[2], number), _counted(_split(match["two"]), match[3], number)
        details = {key: match[group] for key, group in (("pattern", "pattern"), ("pvalue", "p")) if match[group]}
        entries.append(
            RawBicluster(one, two, "", details) if match["first"] == "X" else RawBicluster(two, one, "", details)
        )
    if not entries and not counts:
        _require_only_comments(text, "(rows,columns) X=[…] Y=[…]")
    return RawBiclusters(_complete(entries, counts[0] if counts else None))


def biclust(text: str) -> RawBiclusters:
    """Read R biclust's `writeBiclusterResults`: a title, then a line each of sizes, rows and columns."""
    lines = [(number, line) for number, line in _lines(text) if line.strip(",;")]
    start = next((at for at, (_, line) in enumerate(lines) if _SIZES.fullmatch(line)), None)
    if start is None:
        raise Malformed("no line gives a bicluster's numbers of rows and columns")
    rest, entries = iter(lines[start:]), []
    for number, line in rest:
        if not (sizes := _SIZES.fullmatch(line)):
            raise _unexpected(number, line, "the numbers of rows and columns")
        if sizes.group(1, 3) != ("0", "0"):
            members = []
            for count in sizes.group(1, 3):
                number, line = next(rest, (number, "")) if int(count) else (number, "")
                separator = sizes["separator"].strip() or ("\t" if "\t" in line else " ")
                members.append(_counted([*filter(None, split_line(line, separator))], count, number))
            entries.append(RawBicluster(members[0], members[1]))
    return RawBiclusters(entries)


def blocks(text: str) -> RawBiclusters:
    """Read the `.blocks` file of QUBIC2 and UniBic, which lists `Genes` and `Conds` under each name."""
    found: list[tuple[int, str, dict[str, list[str]]]] = []
    for number, line in _lines(text):
        if start := re.match(r"(BC\d+)(?:\s|$)", line):
            found.append((number, start[1], {}))
        elif members := _BLOCKS_MEMBERS.match(line):
            if not found or members[1] in found[-1][2]:
                raise _unexpected(number, line, "a line that starts with BC000")
            found[-1][2][members[1]] = _counted(members[3].split(), members[2], number)
    if not any(parts for _, _, parts in found):
        _require_only_comments(text, "a bicluster with Genes and Conds")
    for number, name, parts in found:
        if len(parts) < 2:
            raise Malformed(f"line {number}: {name} lacks its Genes or its Conds. Is the file cut short?")
    return RawBiclusters([RawBicluster(parts["Genes"], parts["Conds"], name) for _, name, parts in found])


def ebic(text: str) -> RawBiclusters:
    """Read EBIC's list, in which each line is `Bicluster([rows], [columns])`."""
    entries = []
    for number, line in _lines(text):
        if match := _EBIC.fullmatch(line):
            entries.append(RawBicluster(positions(_split(match[1]), number), positions(_split(match[2]), number)))
        elif (entries and not line.startswith("#")) or "Bicluster(" in line:
            raise _unexpected(number, line, "Bicluster([rows], [columns])")
    if not entries:
        _require_only_comments(text, "Bicluster([rows], [columns])")
    return RawBiclusters(_complete(entries, re.match(rf"\s*#{_COUNT} *\n", text)))


def records(text: str, is_header: Callable[[str], str | None], wanted: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each line below the header, by lower-case heading. `is_header` gives the header's separator."""
    separator, headings = None, []
    for number, line in enumerate(text.split("\n"), 1):
        if separator is None:
            if separator := is_header(line):
                headings = [heading.lower() for heading in split_line(line, separator)]
        elif line.strip(f" \t{separator}") and not (line.startswith(("#", "```")) and separator not in line):
            cells = split_line(line, separator)
            if any(cells[len(headings) :]) or any(headings[len(cells) :]):
                raise _unexpected(number, line, f"{len(headings)} fields")
            yield number, dict(zip(headings, cells, strict=False))
    if separator is None:
        raise Malformed(f"it lacks the header {wanted}")


def _field(record: dict[str, str], heading: str) -> str:
    if heading not in record:
        raise Malformed(f"its header lacks {heading}")
    return record[heading]


def bibit(text: str) -> RawBiclusters:
    """Read BiBit's table, which has a line for each bicluster."""

    def separator(line: str) -> str | None:
        return header[1] if (header := BIBIT_HEADER.search(line)) else None

    entries = []
    for number, record in records(text, separator, "NumOfRows;NumOfColumns;Rows;Columns"):
        rows, columns = (
            _counted(_split(_field(record, axis)), _field(record, f"numof{axis}"), number)
            for axis in ("rows", "columns")
        )
        entries.append(RawBicluster(rows, columns))
    return RawBiclusters(entries)


def _unpast_separator(line: str) -> str | None:
    header = re.search(r'(?:^|[\t;," ])genes"? *([\t;,]) *"?samples', line, re.IGNORECASE)
    return header[1] if header else None


def unpast(text: str, by_label: bool) -> RawBiclusters:
    """Read UnPaSt's table. Its indices count the matrix as it was filtered, so labels are preferred to them."""
    entries = []
    if re.fullmatch(r'\s*(#.*)?\s*(""|id)?\s*', text):
        return RawBiclusters([])
    for number, record in records(text, _unpast_separator, "with genes and samples"):
        members = []
        for axis in ("gene", "sample"):
            listed: list[Any] = _field(record, f"{axis}s").split()
            if not by_label and f"{axis}_indexes" in record and not all(map(_OWN_LABEL.fullmatch, listed)):
                listed = positions(record[f"{axis}_indexes"].split(), number)
            members.append(_counted(listed, record.get(f"n_{axis}s", str(len(listed))), number))
        details = {key: record[key.lower()] for key in ("SNR", "direction") if key.lower() in record}
        entries.append(RawBicluster(members[0], members[1], record.get("id", record.get("", "")), details))
    return RawBiclusters(entries)


def gbic_txt(text: str) -> RawBiclusters:
    """Read a triplet's `_bics.txt`."""
    entries, number, counted_to = [], 1, 0
    for start in re.finditer(rf"Bicluster #{_COUNT} \({_COUNT}, {_COUNT}\) *\n+(.*)", text):
        number, counted_to = number + text.count("\n", counted_to, start.start(4)), start.start(4)
        if not (members := _PLANTED_MEMBERS.match(start[4].strip())):
            raise _unexpected(number, start[4], "Rows=[…], Columns=[…]")
        rows = _counted(positions(_split(members[1]), number), start[2], number)
        columns = _counted(positions(_split(members[2]) + _split(members[3] or ""), number), start[3], number)
        details: dict[str, Any] = dict(_PLANTED_DETAIL.findall(start[4]))
        if lags := _PLANTED_LAGS.search(start[4]):
            details["Lags"] = positions(_split(lags[1]), number)
        entries.append(RawBicluster(rows, columns, start[1], details))
    count = re.search(rf"of planted biclusters: {_COUNT}", text)
    if not count:
        raise Malformed("it lacks the line that gives the number of planted biclusters")
    return RawBiclusters(sorted(_complete(entries, count), key=lambda entry: int(entry.name)), is_truth=True)
