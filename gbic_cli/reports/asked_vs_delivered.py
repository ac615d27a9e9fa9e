"""What a dataset's settings asked for, beside what its files hold."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gbic_cli.formats.biclusters.resolve import BiclusterList
from gbic_cli.formats.triplet import TRUTH_JSON
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.plots.layouts.membership import is_unbroken, shared_cells, shared_sparse
from gbic_cli.plots.source import MatrixView
from gbic_cli.reports.defects import CANNOT_TELL, DESCRIBED, defect_lines, percent, verdict
from gbic_cli.reports.entry_options import option_rows
from gbic_cli.reports.parts import Table
from gbic_cli.reports.realism import MEASURES, realism_lines
from gbic_cli.verification.dataset import content_findings
from gbic_cli.verification.discovery import DatasetFinder
from gbic_cli.verification.parsing.errors import FormatError
from gbic_cli.verification.tally import Tally

MAX_COUNT = 10_000_000  # More biclusters than any dataset has, so that a damaged count cannot hang the report.
MAX_LISTED = 12  # What fits on a line or two of a table's cell.

MAX_FAULTS = 10  # The first few tell what is wrong, and gbic verify lists the rest.
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError)  # What edited Settings can raise.

# What is compared, what was asked, what was delivered, and whether they agree. Without that, verify's verdict counts.
Row = tuple[str, ...]
Section = Mapping[str, Any]


def asked_vs_delivered(data: Path, truth: Path, biclusters: BiclusterList, view: MatrixView) -> dict[str, Any]:
    """Return the `table` that sets each setting beside what the matrix in `data` holds, and verify's `faults`.

    G-Bic's files do not say what was asked, so they get one column. A matrix too large to hold is not described.
    """
    faults, warnings, lines = _faults(data, truth), [], []
    try:
        lines = _lines(biclusters, view.shape, view.whole)
        tally = Tally(truth, view.submatrices, (block for _, block in view.blocks()))
        lines += defect_lines((biclusters.settings or {}).get("quality"), tally)
        lines.append(("Cells in biclusters", "", percent(tally.covered / view.shape[0] / view.shape[1]), DESCRIBED))
    except FormatError as error:
        warnings.append(f"The defects could not be counted, because of a fault in {truth.name}: {error}")
    except DAMAGE as error:
        raise _damaged(truth, error) from error
    rows = [(*line, "yes" if faults == [] else CANNOT_TELL)[:4] for line in lines]
    if biclusters.settings:
        table = Table(["Setting", "Asked", "Delivered", "Agree"], rows)
        if faults or any(row[3] == "no" for row in rows):
            warnings.append("This dataset is not what its settings asked for. See “Asked and delivered” below.")
    else:
        table = Table(["Property", "Delivered"], [(row[0], row[2]) for row in rows])
    return {"table": table, "faults": (faults or [])[:MAX_FAULTS], "warnings": warnings}


def asked_vs_listed(truth: Path, biclusters: BiclusterList, shape: tuple[int, int]) -> dict[str, Any]:
    """Return the lines of that table which need only the truth. No cell is read, so none has a verdict."""
    try:
        rows = [line[:3] for line in _lines(biclusters, shape, None)]
    except DAMAGE as error:
        raise _damaged(truth, error) from error
    return {"table": Table(["Setting", "Asked", "In the truth file"], rows), "faults": [], "warnings": []}


def _damaged(truth: Path, error: Exception) -> InputError:
    return InputError(f"{truth}: its Settings are damaged ({error!r}). Generate the dataset again")


def _faults(data: Path, truth: Path) -> list[str] | None:
    """What `gbic verify` finds in the dataset's contents, or None if `data` is not this truth's own matrix."""
    datasets = DatasetFinder([truth]).datasets if truth.name.endswith(TRUTH_JSON) else []
    if not any(data.samefile(file) for each in datasets for files in each.matrices for file in files):
        return None
    return [f"{each.file.name}: {each.message}" for each in content_findings(datasets[0]) if each.is_fault]


def _lines(biclusters: BiclusterList, shape: tuple[int, int], matrix: Matrix | None) -> list[Row]:
    asked, delivered = biclusters.settings or {}, "{:,} × {:,}".format(*shape)
    size = "{rows:,} × {columns:,}".format_map(asked["dataset"]) if asked else ""
    return [
        ("Rows × columns", size, delivered, verdict(size == delivered)),
        *(_values(asked.get("dataset", {}), biclusters, matrix) if matrix else ()),
        *_entries(asked.get("biclusters", {}), biclusters, matrix, "observe" in asked.get("dataset", {})),
        *_overlap(asked.get("overlap"), biclusters),
    ]


def pattern_of(bicluster: Bicluster) -> str:
    """A planted pattern in the spec's words, such as "none / order_preserving"."""
    details = bicluster.details
    parts = [details.get(key) for key in ("NumericProperties", "SymbolicProperties")]
    sides = [part for part in (details, *parts) if isinstance(part, Mapping) and "RowPattern" in part]
    words = " + ".join(f"{part['RowPattern']} / {part.get('ColumnPattern')}" for part in sides)
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", words).lower()


def _in_words(setting: Any) -> str:
    """A setting as short text, such as "normal, mean 0, std 1"."""
    if isinstance(setting, list):
        grouped = any(isinstance(each, Mapping) for each in setting)
        return "; ".join(map(_in_words, setting)) if grouped else _listed(map(str, setting))
    if isinstance(setting, Mapping):
        return ", ".join(
            f"{'' if key == 'distribution' else key} {_in_words(each)}".strip()
            for key, each in setting.items()
            if key not in MEASURES  # A background's structure has lines of its own.
        )
    return str(setting)


def _listed(words: Iterable[str]) -> str:
    words = list(words)
    return ", ".join(words[:MAX_LISTED]) + (", …" if len(words) > MAX_LISTED else "")


def _range_and_mean(counts: Any) -> str:
    low, high = min(counts), max(counts)
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}, mean {np.mean(counts):,.1f}"


def _counted_names(names: Sequence[str]) -> str:
    return "; ".join(f"{count} × {name}" for name, count in Counter(names).items())


def _values(asked: Section, biclusters: Sequence[Bicluster], matrix: Matrix) -> Iterator[Row]:
    outside = ~np.isnan(matrix.values)
    for bicluster in biclusters:
        outside[bicluster.index] = False
    numeric, symbolic = asked.get("numeric", {}), asked.get("symbolic", {})
    numbers = matrix.values[~np.isnan(matrix.values) & ~matrix.symbolic]
    if len(numbers):
        limits = "{} to {}".format(*numeric["range"]) if numeric else ""
        limits += " for the means" if "observe" in asked else ""
        low, high = numeric.get("range", (0, 0))
        agrees = DESCRIBED if "observe" in asked else verdict(bool(low <= numbers.min() <= numbers.max() <= high))
        yield "Range", limits, f"{numbers.min():.12g} to {numbers.max():.12g}", agrees
    if not matrix.symbolic.all():
        background = matrix.values[outside & ~matrix.symbolic]
        delivered = f"mean {background.mean():.3g}, std {background.std():.3g}" if len(background) else "no value"
        yield "Numeric background", _in_words(numeric.get("background", "")), delivered, DESCRIBED
    if matrix.symbolic.any():
        counts = np.bincount(matrix.values[outside & matrix.symbolic].astype(int), minlength=len(matrix.alphabet))
        shares = (f"{symbol}: {percent(n / counts.sum())}" for symbol, n in zip(matrix.alphabet, counts, strict=True))
        yield (
            "Symbolic background",
            _in_words(symbolic.get("background", "")),
            _listed(shares) if counts.any() else "no value",
            DESCRIBED,
        )
    yield from realism_lines(asked, matrix, outside, _in_words)


def _entries(
    asked: Section | list[Section], biclusters: Sequence[Bicluster], matrix: Matrix | None, observed: bool
) -> Iterator[Row]:
    """The rows for each entry of `biclusters`. The last takes any biclusters that are left over."""
    entries, start = asked if isinstance(asked, list) else [asked], 0
    for number, entry in enumerate(entries):
        own = biclusters[start : (start := start + entry.get("count", 0)) if entry is not entries[-1] else None]
        for name, *rest in (*_biclusters(entry, own), *option_rows(entry, own, matrix, observed)):
            yield f"Entry {number}: {name.lower()}" if len(entries) > 1 else name, *rest


def _biclusters(asked: Section, biclusters: Sequence[Bicluster]) -> Iterator[Row]:
    yield "Biclusters", str(asked.get("count")), str(len(biclusters)), verdict(asked.get("count") == len(biclusters))
    if not biclusters:
        return
    yield "Rows in each", _in_words(asked.get("rows")), _range_and_mean([len(b.rows) for b in biclusters])
    yield "Columns in each", _in_words(asked.get("columns")), _range_and_mean([len(b.columns) for b in biclusters])
    entries = [[entry] if "rows" in entry else entry.values() for entry in asked.get("patterns", [])]
    names = [" + ".join("{rows} / {columns}".format_map(part) for part in entry) for entry in entries]
    assigned = [names[number % len(names)] for number in range(min(asked.get("count", 0), MAX_COUNT))]
    yield "Patterns (rows / columns)", _counted_names(assigned), _counted_names([pattern_of(b) for b in biclusters])
    if asked.get("contiguous"):
        adjacent = sum(all(is_unbroken(np.array(part, int)) for part in _column_parts(b)) for b in biclusters)
        yield "On adjacent columns", "all", f"{adjacent} of {len(biclusters)}"


def _column_parts(bicluster: Bicluster) -> list[Any]:
    """A mixed bicluster's numeric and symbolic columns apart, or else all its columns."""
    parts = [bicluster.details[key] for key in ("NumericColumns", "SymbolicColumns") if key in bicluster.details]
    return parts or [bicluster.columns]


def _overlap(asked: Section | None, biclusters: Sequence[Bicluster]) -> Iterator[Row]:
    if not biclusters:
        return
    first, second = shared_cells(biclusters).nonzero()
    first, second = first[first < second], second[first < second]
    taking_part = len(np.union1d(first, second))
    wanted = f"{percent(asked['share'])}, as a {asked['layout']}, with {asked['plaid']} plaid" if asked else "none"
    if asked and not asked["share"]:
        wanted, asked = f"where their positions meet, with {asked['plaid']} plaid", None
    delivered = (
        f"{taking_part} of {len(biclusters)} ({percent(taking_part / len(biclusters))})" if taking_part else "none"
    )
    yield "Biclusters that share cells", wanted, delivered
    for name in ("rows", "columns") if taking_part else ():
        counts = shared_sparse([getattr(each.spanned(), name) for each in biclusters])
        wanted = "" if not asked else str(asked[name]) if name in asked else f"the root of {percent(asked['cells'])}"
        yield (
            f"Shared {name} of such a pair",
            f"{wanted} of the smallest member's" if "%" in wanted else wanted,
            _range_and_mean(counts[first, second]),
        )
