"""The plain tables that could be read in two ways. For each, gbic stops and names the flag that settles it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gbic_cli.formats.matrices.cells import INTEGER, MISSING, as_key, is_number, is_text
from gbic_cli.formats.matrices.columns import column_name
from gbic_cli.model.errors import InputError

# Fewer rows than this show these signs by chance.
MIN_ROWS = 10
# Time points and doses are sorted. A row of so many different measurements is sorted once in 60.
_MIN_SORTED = 5
# This share of a long table's lines name a new cell. It is below 1 because a user may rate an item again.
_NEW_PAIRS = 0.8

_ANNOTATION_HEADING = re.compile(
    r"id|\w+[ _.]id|(entrez|ensembl|refseq|uniprot|hugo|hgnc)[\w .]*|(gene|probe|tax|transcript|protein)id"
    r"|(gene[ _.]?)?(name|symbol|title|description)|gene|chr(om(osome)?)?|start|end|(gene|effective|eff)?[ _.]?length",
    re.IGNORECASE,
)


def header_or_row(path: Path, first: Sequence[str]) -> InputError:
    start = ", ".join(cell[:30] for cell in first[:4])
    return InputError(f"{path}: the first line ({start}…) could be a header or a row. Give --header or --no-header")


def are_fractions(cells: Iterable[str]) -> bool:
    """Whether over three quarters of the numbers have decimals, so that a line of whole numbers stands out."""
    numbers = [*filter(is_number, cells)]
    return 4 * sum(not INTEGER.fullmatch(cell) for cell in numbers) > 3 * len(numbers)


def stands_out(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a first line of a word and numbers is unlike the labelled rows below it, as a line of time points is."""
    if len(first) < 2 or not all(map(is_number, first[1:])):
        return False
    if _spelling(first[0]) not in {_spelling(row[0]) for row in body} and len(body) > 1:
        return True
    return _is_sorted(first[1:]) and 2 * sum(_is_sorted(row[1:]) for row in body) < len(body)


def _spelling(label: str) -> str:
    """Reduce a label to its kinds of letters, so that TP53 is spelled like BRCA1 and ACTB, and unlike Time."""
    return "".join(kind for kind in ("[A-Z]", "[a-z]", r"[ (]") if re.search(kind, label))


def _is_sorted(cells: Sequence[str]) -> bool:
    numbers = [float(cell.replace(",", ".").replace("−", "-")) for cell in cells if is_number(cell)]
    return len(set(numbers)) >= _MIN_SORTED and sorted(numbers) in (numbers, numbers[::-1])


def refuse_annotation(path: Path, names: Sequence[str], fields: Sequence[int], rows: Sequence[Sequence[str]]) -> None:
    """Refuse a column among the values that seems to describe the rows: ids, second labels or positions.

    It has no fractions. Either its heading says what it is, or it comes first and has a different whole number in each
    row, beside columns of fractions.
    """
    for field in fields:
        headed = _ANNOTATION_HEADING.fullmatch(names[field])
        if headed or (field == fields[0] and len(fields) > 3):
            cells = [row[field] for row in rows if row[field] not in MISSING]
            whole = [cell for cell in cells if INTEGER.fullmatch(cell)]
            no_fractions = cells and len(whole) + sum(map(is_text, cells)) == len(cells)
            distinct = MIN_ROWS <= len(set(whole)) == len(cells)
            if no_fractions and (
                headed or (distinct and are_fractions(row[at] for row in rows for at in fields[1:10]))
            ):
                name = column_name(names, field)
                raise InputError(
                    f"{path}: column {name} ({', '.join(cell[:30] for cell in cells[:3])}…) seems to describe the "
                    f"rows. Give --drop-column {name} or --label-column {name}. If it holds values, give --row-labels "
                    "or --no-row-labels, to say whether they start in the second column or the first"
                )


def refuse_long_table(path: Path, rows: Sequence[Sequence[str]]) -> None:
    """Refuse lines that look like a row, a column, a value and perhaps a time."""
    if len(rows) < MIN_ROWS or len(rows[0]) not in (3, 4):
        return
    first, second, values, *_ = zip(*(map(as_key, row) for row in rows), strict=True)
    are_keys = all(cell.isdecimal() or is_text(cell) for cell in first + second)
    if not are_keys or any(map(is_text, values)) or len(set(zip(first, second, strict=True))) < _NEW_PAIRS * len(rows):
        return
    counts = len(set(first)), len(set(second))
    if all(map(is_text, second)):
        long = counts[0] < len(rows) or counts[1] == 1 or 2 * counts[1] > len(rows) > counts[1]
    elif all(map(is_text, first)):
        long = 4 * counts[0] < 3 * len(rows)
    else:  # Unlike a matrix of whole numbers, it is grouped by a key, or has values of another kind than its keys.
        grouped = any(
            2 * len(set(key)) <= len(key) and list(key) == sorted(key, key=key.index) for key in (first, second)
        )
        ratings = 2 * len(set(values)) < min(counts)
        long = grouped or ratings or (max(counts) < len(rows) and not all(map(INTEGER.fullmatch, values)))
    if long:
        raise InputError(
            f"{path}: its lines ({', '.join(cell[:30] for cell in rows[0])}) look like a row, a column and a value. "
            "Give --long to make one cell of each, or --no-long to read them as rows"
        )
