"""Biclusters as two tables, one for the rows and one for the columns, which hold either masks or scores.

scikit-learn, R's biclust and MATLAB's toolboxes give masks. ISA and FABIA give scores, which are kept as weights.
"""

import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gbic_cli.formats.biclusters.number_tables import Table, table_readings
from gbic_cli.formats.biclusters.resolve import WEIGHT_KEYS, Malformed, RawBicluster, RawBiclusters
from gbic_cli.model.errors import GbicError, raise_if_out_of_memory
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Floats, Mask

# The default of `extractBic` in R's fabia, for a sample's factor. That for a gene's loading is worked out from it.
FABIA_THRESHOLD = 0.5
# For the rows' table and for the columns', whether each bicluster is a line of it, as opposed to a field.
BY_LINE, BY_FIELD, AS_PRODUCT = (True, True), (False, False), (False, True)


@dataclass(frozen=True)
class Pair:
    """The names of two tables, how they may be laid out (the likeliest first), and the tool that they stand for."""

    names: tuple[str, str]
    layouts: Sequence[tuple[bool, bool]] = (BY_LINE, BY_FIELD, AS_PRODUCT)
    tool: str | None = None


# R drops a dimension of a lone bicluster's NumberxCol, which is then written as a field.
PAIRS = (
    Pair(("RowxNumber", "NumberxCol"), (AS_PRODUCT, BY_FIELD)),
    Pair(("RowxNum", "NumxCol"), (AS_PRODUCT, BY_FIELD)),
    *map(Pair, [("rows", "columns"), ("rows", "cols"), ("row", "column"), ("row", "col")]),
    *map(Pair, [("genes", "samples"), ("genes", "conditions")]),
    Pair(("L", "Z"), (AS_PRODUCT, BY_FIELD), "fabia"),
    Pair(("loadings", "factors"), (AS_PRODUCT, BY_FIELD), "fabia"),
)
_NAMES = "rows and columns, RowxNumber and NumberxCol, or L and Z"


def from_mask_tables(rows: ArrayLike, columns: ArrayLike) -> RawBiclusters:
    """Take biclusters in scikit-learn's form: a table of biclusters × rows, and one of biclusters × columns."""
    rows, columns = np.asarray(rows), np.asarray(columns)
    if rows.ndim != 2 or columns.ndim != 2 or len(rows) != len(columns):
        raise Malformed(f"masks of {rows.shape} and {columns.shape} do not both have one line for each bicluster")
    if not (_is_mask(rows) and _is_mask(columns)):
        raise Malformed("masks must hold only true and false, or 0 and 1")
    entries = list(map(RawBicluster, rows.astype(bool, copy=False), columns.astype(bool, copy=False)))
    return RawBiclusters(entries, shape=(rows.shape[1], columns.shape[1]) if len(rows) else None)


def npz(path: Path, matrix: Any, tool: str | None = None) -> RawBiclusters:
    """Read the two arrays that `numpy.savez` wrote."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return from_arrays(arrays, matrix, tool)
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise Malformed(f"it is no .npz file of masks ({str(error)[:100]})") from None


def mat(path: Path, matrix: Any, tool: str | None = None) -> RawBiclusters:
    """Read two variables of a MATLAB file, or two fields of a struct in it."""
    from gbic_cli.formats.matrices.matlab import load_mat

    path.stat()
    try:
        variables = load_mat(path)
    except GbicError:
        raise
    except Exception as error:  # The libraries raise errors of many kinds for a damaged file.
        raise_if_out_of_memory(error)
        raise Malformed(f"it cannot be read as a MATLAB file ({str(error)[:100]}). Save it again") from None
    holders: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, value in variables.items():
        struct, _, field = name.rpartition(".")
        holders[struct][field] = value
    if len(results := [each for each in holders.values() if _pair_in(each)]) > 1:
        raise Malformed(f"it holds {len(results)} solutions. Save each in a file of its own")
    return from_arrays(results[0] if results else {}, matrix, tool)


def from_arrays(arrays: Mapping[str, Any], matrix: Any, tool: str | None = None) -> RawBiclusters:
    """Take the two tables from among named arrays."""
    if not (found := _pair_in(arrays)):
        raise Malformed(f"it lacks the two tables of masks or scores. Name them {_NAMES}")
    pair, keys = found
    tables = []
    for key in keys:
        given = arrays[key]
        values = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
        if values.dtype.kind not in "biuf" or values.ndim > 2 or not np.isfinite(values).all():
            raise Malformed(f"{key} is no table of masks or of finite scores")
        tables.append([Table(np.atleast_2d(values))])
    return _from_tables(tables, pair, matrix, tool)


def files_beside(path: Path) -> Iterator[tuple[Pair, list[Path]]]:
    """Yield each pair of files that this one belongs to. Their names differ only in the names of the two tables."""
    for pair, own in product(PAIRS, (0, 1)):
        for word in re.finditer(rf"(?i:{pair.names[own]})(?![a-z])", path.name):
            before, after = path.name[: word.start()], path.name[word.end() :]
            is_word = not before[-1:].isalpha() or len(word[0]) > 1  # As in biclusterRows.csv, but not in all.csv.
            wanted = f"{before}{pair.names[1 - own]}{after}".lower()
            for other in path.parent.iterdir() if is_word and path.is_file() else ():
                if other.name.lower() == wanted:
                    yield pair, [other, path] if own else [path, other]


def text_tables(path: Path, matrix: Any, tool: str | None = None) -> RawBiclusters:
    """Read two tables of text, given either one."""
    if not (found := next(files_beside(path), None)):
        raise Malformed(
            "masks and scores need two files, one for the rows and one for the columns. "
            f"Save them side by side, under names that differ only in the words {_NAMES}"
        )
    pair, paths = found
    return _from_tables(list(map(table_readings, paths)), pair, matrix, tool)


def fabia_members(
    loadings: Floats, factors: Floats, row_threshold: float | None = None, column_threshold: float = FABIA_THRESHOLD
) -> tuple[Mask, Mask]:
    """Choose members as `extractBic` does. Each bicluster is a line of both tables.

    A bicluster takes the columns of one sign, whichever has the greater sum of factors beyond the threshold.
    """
    if row_threshold is None:
        row_threshold = np.sqrt(((loadings**2).mean(axis=1) * (factors**2).mean(axis=1)).mean()) / column_threshold
    beyond = np.where(np.abs(factors) > column_threshold, factors, 0)
    side = np.where(beyond.sum(axis=1, keepdims=True) >= 0, 1, -1)
    return np.abs(loadings) > row_threshold, beyond * side > 0


def _pair_in(arrays: Mapping[str, Any]) -> tuple[Pair, list[str]] | None:
    keys = {key.rstrip("_").lower(): key for key in arrays}
    present = (pair for pair in PAIRS if all(name.lower() in keys for name in pair.names))
    return next(((pair, [keys[name.lower()] for name in pair.names]) for pair in present), None)


def _is_mask(values: Any) -> bool:
    return bool(values.dtype == bool or ((values == 0) | (values == 1)).all())


def _from_tables(readings: Sequence[Sequence[Table]], pair: Pair, matrix: Any, tool: str | None) -> RawBiclusters:
    if not all(each[0].values.size for each in readings):
        if any(each[0].values.any() for each in readings):
            raise Malformed("one of its two tables is empty, and the other is not. Is that one cut short?")
        return RawBiclusters([])
    tool = tool or pair.tool
    masks = not tool and all(_is_mask(each[-1].values) for each in readings)
    # Scores come from ISA more often than from anything laid out as scikit-learn's masks are.
    layouts = pair.layouts if masks else sorted(pair.layouts, key=lambda layout: layout == BY_LINE)
    rows, columns = _by_bicluster(readings, layouts, matrix)
    if masks:
        return from_mask_tables(rows, columns) if rows.any() or columns.any() else RawBiclusters([])
    if not tool and rows.all() and columns.all():
        raise Malformed(
            "none of its scores is 0, so they do not say which rows and columns are members. Give --format fabia "
            "for FABIA's thresholds, or --format scores and then thresholds of your own to `gbic filter`"
        )
    rows, columns = rows.astype(np.float64), columns.astype(np.float64)
    members = fabia_members(rows, columns) if tool == "fabia" else (rows != 0, columns != 0)
    weights = (dict(zip(WEIGHT_KEYS, both, strict=True)) for both in zip(rows, columns, strict=True))
    entries = list(map(RawBicluster, *members, [""] * len(rows), weights))
    return RawBiclusters(entries, shape=(rows.shape[1], columns.shape[1]))


def _by_bicluster(readings: Sequence[Sequence[Table]], layouts: Sequence[tuple[bool, bool]], matrix: Any) -> list[Any]:
    """Turn both tables so that each bicluster is a line, in the first way that fits the matrix."""
    shape = getattr(matrix, "shape", matrix)
    labels = getattr(matrix, "row_labels", ()), getattr(matrix, "column_labels", ())
    consistent = []
    for layout, tables in product(layouts, product(*readings)):
        turned = [table if by_line else table.transposed for table, by_line in zip(tables, layout, strict=True)]
        if len(turned[0].values) == len(turned[1].values):
            placed = list(map(_in_matrix_order, turned, labels))
            if shape and tuple(shape) == (placed[0].shape[1], placed[1].shape[1]):
                return placed
            consistent.append((layout, placed))
    if not consistent:
        sizes = " and ".join("{} × {}".format(*each[0].values.shape) for each in readings)
        raise Malformed(f"its two tables, of {sizes}, do not hold the same number of biclusters")
    if not shape and sum(layout == consistent[0][0] for layout, _ in consistent) > 1:
        raise Malformed("a first line or field of its tables may hold names or a mask. Give the matrix with --data")
    return consistent[0][1]


def _in_matrix_order(table: Table, labels: Sequence[str]) -> Any:
    """Put the fields where the matrix has their names, if it has them all. Numbers that only count up are no names."""
    names, positions = [*(table.field_names or ())], {label: at for at, label in enumerate(labels)}
    if any(names == list(map(str, range(base, base + len(names)))) for base in (0, 1)):
        return table.values
    known = positions.keys() & names
    if len(positions) < len(labels) or len(known) < len(names):
        moved = any(name != label and name in known for name, label in zip(names, labels, strict=False))
        if moved and len(names) == len(labels) < 2 * len(known):
            odd = next((name for name in names if name not in known), None) or Counter(names).most_common(1)[0][0]
            raise Malformed(
                f"its names are in another order than the matrix's labels, and {quoted(odd)} is not the label of just "
                "one row or column. Use the matrix's own labels, or its order"
            )
        return table.values
    placed = np.zeros((len(table.values), len(labels)))
    placed[:, [positions[name] for name in names]] = table.values
    return placed
