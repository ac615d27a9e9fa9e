"""Turning the positions, labels or masks that a source lists into 0-based positions in a matrix."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gbic_cli.formats.matrices.source import DefaultLabels
from gbic_cli.formats.triplet import MAX_AXIS, TruthHeader
from gbic_cli.model.bicluster import LAG_KEYS, Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Floats, Ints

AXES = ("row", "column")
LABEL_KEYS = ("row_labels", "column_labels")
WEIGHT_KEYS = ("row_weights", "column_weights")
# Only two positions are 0 or 1. A longer list of them is a mask, unless it may be positions that are listed twice.
MAX_BINARY_POSITIONS = 2
MAX_REPEATED_BINARY_POSITIONS = 4

_NUMBERED = re.compile(r"(\D*)(\d{1,10})")
_SHARED = -1  # In place of the position of a label that several rows or columns have.
_BOOLEAN = (bool, np.bool_)
_NUMBER = (int, float, np.integer, np.floating)

Members = Sequence[Any] | NDArray[Any]


class Malformed(Exception):
    """What is wrong inside a result. The reader adds the file's name."""


class RawBicluster(NamedTuple):
    """A bicluster as its source lists it. The members of an axis are all positions, all labels or a mask.

    Any weights are among the `details`, under `WEIGHT_KEYS`, and any labels beside positions under `LABEL_KEYS`.
    """

    rows: Members
    columns: Members
    name: str = ""
    details: Mapping[str, Any] = {}


@dataclass(frozen=True)
class RawBiclusters:
    """A parsed result. `base` is the format's first position, or None where the tools that write it differ."""

    entries: Sequence[RawBicluster]
    base: int | None = 0
    shape: tuple[int, int] | None = None
    header: TruthHeader | None = None
    settings: Mapping[str, Any] | None = None
    is_truth: bool = False  # A generator listed it, so its base is beyond doubt.


class BiclusterList(list[Bicluster]):
    """A list that also knows the matrix's `shape`, and a truth's `header` and `settings`, where they are given.

    `assumed_zero_based` says, for rows and for columns, whether positions were counted from 0 only by default.
    """

    shape: tuple[int, int] | None = None
    header: TruthHeader | None = None
    settings: Mapping[str, Any] | None = None
    assumed_zero_based: tuple[bool, bool] = (False, False)


def resolve(raw: RawBiclusters, source: object, matrix: Any = None, index_base: int | None = None) -> BiclusterList:
    """Find each member's position in the matrix, and refuse those that have none.

    `matrix` is a shape, or anything with `row_labels` and `column_labels`. `source` names the result in messages.
    """
    if index_base not in (None, 0, 1):
        raise InputError(f"the index base is 0 or 1, not {index_base!r}")
    labels = (matrix.row_labels, matrix.column_labels) if hasattr(matrix, "row_labels") else (None, None)
    shape = getattr(matrix, "shape", matrix)
    raw = _by_labels(raw, source, labels, index_base)
    if shape and raw.shape and tuple(shape) != raw.shape and not _lost_rows(raw, shape):
        raise InputError(
            f"{source} is for a matrix of {raw.shape[0]} × {raw.shape[1]}, and this one is "
            f"{shape[0]} × {shape[1]}. Check that they belong together, and that neither is transposed"
        )
    names = [entry.name or f"BC{number}" for number, entry in enumerate(raw.entries, 1)]
    lengths = list(shape or raw.shape or (None, None))
    by_axis = [entry.rows for entry in raw.entries], [entry.columns for entry in raw.entries]
    masks = _masks(by_axis, lengths)
    members, assumed, readers = [], [], []
    for axis, lists in enumerate(by_axis):
        lengths[axis] = lengths[axis] or next(map(len, masks[axis].values()), None)
        reader = _MemberReader(source, axis, labels[axis], lengths[axis], raw.base, index_base)
        readers.append(reader)
        members.append(reader.members(lists, masks[axis], names))
        listed = (each[0] for number, each in enumerate(lists) if len(each) and number not in masks[axis])
        by_position = not isinstance(next(listed, ""), str)
        assumed.append(by_position and index_base is None and not raw.is_truth)
    details = [entry.details for entry in raw.entries]
    for number, entry in enumerate(raw.entries):
        for key in (key for key in LAG_KEYS if key in entry.details) if entry.details else ():
            rows = members[0][number]
            if number not in masks[0]:
                singly = readers[0].members([[row] for row in entry.rows], {}, [names[number]] * len(entry.rows))
                rows = np.concatenate([rows[:0], *singly])
            room = (lengths[1] or MAX_AXIS) - int(members[1][number].max(initial=0))
            lags = _sorted_lags(entry.details[key], rows, room, f"{source}: bicluster {names[number]}")
            details[number] = {**entry.details, key: lags}
    plain = map(Bicluster, members[0], members[1], names, details)
    found = BiclusterList(_weighted(each, lengths) if each.details else each for each in plain)
    found.shape = (lengths[0], lengths[1]) if lengths[0] and lengths[1] else None
    found.header, found.settings, found.assumed_zero_based = raw.header, raw.settings, (assumed[0], assumed[1])
    return found


def _by_labels(raw: RawBiclusters, source: object, labels: Sequence[Any], index_base: int | None) -> RawBiclusters:
    """Use the labels that stand beside positions, where the result is for a matrix with other rows or columns.

    So what was found among a prepared matrix's rows can be shown in the whole matrix.
    """
    for axis, (key, own) in enumerate(zip(LABEL_KEYS, labels, strict=True)):
        carried = [entry.details.get(key) for entry in raw.entries]
        if not carried or not all(map(_labels_each_member, carried, (entry[axis] for entry in raw.entries))):
            continue
        named: Any = carried
        entries = [_without(entry, key) for entry in raw.entries]
        raw = replace(raw, entries=entries)
        if own is None or index_base:
            continue
        used, same_length = list(chain.from_iterable(named)), raw.shape is not None and raw.shape[axis] == len(own)
        label_at, known = dict(enumerate(own)), set(own)
        at_positions = (label_at.get(at) if type(at) is int else None for entry in entries for at in entry[axis])
        differing = {label for label, there in zip(used, at_positions, strict=True) if label != there}
        if not differing and (same_length or not raw.shape):
            continue
        # The matrix was relabelled, or is another: its shape will tell.
        if raw.shape and not differing <= known and (not same_length or differing.isdisjoint(known)):
            continue
        if same_length:
            raise InputError(
                f"{source}: its {key} are not those at its positions, so the matrix's {AXES[axis]}s are in another "
                f"order. Give the matrix in which they were found, or a list of members by name (-o FILE.tsv)"
            )
        shape = raw.shape and ((len(own), raw.shape[1]), (raw.shape[0], len(own)))[axis]
        raw = replace(raw, entries=[_named(*each, axis) for each in zip(entries, named, strict=True)], shape=shape)
    return raw


def _labels_each_member(labels: Any, members: Any) -> bool:
    return isinstance(labels, list) and len(labels) == len(members) and set(map(type, labels)) <= {str}


def _without(entry: RawBicluster, detail: str) -> RawBicluster:
    return entry._replace(details={key: value for key, value in entry.details.items() if key != detail})


def _named(entry: RawBicluster, labels: list[str], axis: int) -> RawBicluster:
    """Put labels in the place of an axis's positions. Its weights go too, since they are by position."""
    entry = _without(entry, WEIGHT_KEYS[axis])
    return entry._replace(columns=labels) if axis else entry._replace(rows=labels)


def _sorted_lags(given: Any, rows: Ints, room: int, where: str) -> list[int]:
    """Put the lags of these rows in the order of their positions. Each must be below `room`."""
    lags = _finite_numbers(given)
    if (
        lags is None
        or not len(lags) == len(rows) == len(set(rows.tolist()))
        or ((lags < 0) | (lags >= room) | (lags % 1 > 0)).any()
    ):
        raise InputError(
            f"{where} needs one lag for each of its {len(rows)} rows: a whole number from 0 up that keeps its columns "
            "in the matrix. Give the columns of the earliest row"
        )
    return list(map(int, lags[rows.argsort()]))


def _weighted(bicluster: Bicluster, lengths: Sequence[int | None]) -> Bicluster:
    """Take the weights out of the details. What is not a number for each row or column stays a detail."""
    weights: dict[str, Any] = {}
    for key, members, length in zip(WEIGHT_KEYS, (bicluster.rows, bicluster.columns), lengths, strict=True):
        given = _finite_numbers(bicluster.details[key]) if key in bicluster.details else None
        if given is not None and (len(given) == length if length else len(given) > members.max(initial=0)):
            weights[key] = given
    if not weights:
        return bicluster
    details = {key: value for key, value in bicluster.details.items() if key not in weights}
    return replace(bicluster, details=details, **weights)


def _finite_numbers(given: Any) -> Floats | None:
    try:
        numbers = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    return numbers if numbers.ndim == 1 and np.isfinite(numbers).all() else None


def weights_of(bicluster: Bicluster) -> dict[str, Floats]:
    """Give those weights that the bicluster has, by their keys in found JSON."""
    weights = bicluster.row_weights, bicluster.column_weights
    return {key: each for key, each in zip(WEIGHT_KEYS, weights, strict=True) if each is not None}


def _masks(by_axis: Sequence[Sequence[Members]], lengths: Sequence[int | None]) -> list[dict[int, Members]]:
    """Pick out the masks of each axis, by the number of their bicluster.

    A very short vector of 0 and 1 could as well be positions, so it is a mask only if its bicluster has another.
    """
    binary = [{number: each for number, each in enumerate(lists) if _is_binary(each)} for lists in by_axis]
    masks = [
        {number: vector for number, vector in vectors.items() if _is_surely_mask(vector, length)}
        for vectors, length in zip(binary, lengths, strict=True)
    ]
    for axis, length in enumerate(lengths):
        for number in binary[axis].keys() & masks[1 - axis].keys():
            size = len(binary[axis][number])
            if size == length or (length is None and size > MAX_BINARY_POSITIONS):
                masks[axis][number] = binary[axis][number]
    return masks


def _is_binary(members: Members) -> bool:
    """Whether there are members, and all are 0 or 1. The last one settles this for nearly all lists of positions."""
    if not len(members) or not isinstance(members[-1], _NUMBER + _BOOLEAN) or members[-1] > 1:
        return False
    if isinstance(members, np.ndarray):
        return bool(((members == 0) | (members == 1)).all())
    return all(isinstance(member, _NUMBER + _BOOLEAN) and member in (0, 1) for member in members)


def _is_surely_mask(vector: Members, length: int | None) -> bool:
    max_positions = MAX_BINARY_POSITIONS if len(vector) == length else MAX_REPEATED_BINARY_POSITIONS
    return len(vector) > max_positions or all(isinstance(member, _BOOLEAN) for member in vector)


def _lost_rows(raw: RawBiclusters, shape: tuple[int, int]) -> bool:
    """Whether G-Bic left rows out of this matrix. It writes blocks of a tenth, and drops a last one that is short."""
    rows, columns = raw.shape or (0, 0)
    by_gbic = raw.header is not None and raw.settings is None
    return by_gbic and tuple(shape) == (rows - rows % max(1, rows // 10), columns)


@dataclass(frozen=True)
class _MemberReader:
    """Reads the members of all biclusters along the rows (`axis` 0) or the columns (1)."""

    source: object
    axis: int
    labels: Sequence[str] | None
    length: int | None
    format_base: int | None
    given_base: int | None

    def members(self, lists: Sequence[Members], masks: Mapping[int, Members], names: Sequence[str]) -> list[Ints]:
        """Give each bicluster's positions, ascending and distinct. `masks` are those of `lists` that are masks."""
        nothing = np.empty(0, np.int64)
        positions = self._listed([nothing if number in masks else each for number, each in enumerate(lists)], names)
        for number, mask in masks.items():
            if len(mask) != self.length:
                raise InputError(
                    f"{self.source}: bicluster {names[number]} has a mask of {len(mask)} values for {self.length} "
                    f"{AXES[self.axis]}s. Check that its rows come first, and that the matrix is not transposed"
                )
            positions[number] = np.flatnonzero(mask)
        return positions

    def _listed(self, lists: Sequence[Members], names: Sequence[str]) -> list[Ints]:
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        owners = np.repeat(np.arange(len(lists)), sizes)
        positions, base = self._positions(lists)
        outside = (positions < 0) | (positions >= (self.length or MAX_AXIS))
        if outside.any():
            first = outside.argmax()
            span = f"{base} to {self.length - 1 + base}" if self.length else f"from {base}"
            other_base = positions[first] == (-1 if base else self.length)
            hint = f"If they count from {1 - base}, give --index-base {1 - base}" if other_base else "Check the matrix"
            raise InputError(
                f"{self.source}: {AXES[self.axis]} {positions[first] + base} of bicluster {names[owners[first]]} is "
                f"out of range: {AXES[self.axis]}s count {span}. {hint}"
            )
        # One sort of all the members orders each bicluster's own, because its number is in the high bits.
        keys = owners << 31 | positions
        if (keys[1:] <= keys[:-1]).any():
            keys.sort()
            keys = keys[np.append(True, keys[1:] != keys[:-1])]
            positions, sizes = keys & MAX_AXIS, np.bincount(keys >> 31, minlength=len(lists))
        return [positions[start:stop] for start, stop in pairwise([0, *sizes.cumsum().tolist()])]

    def _positions(self, lists: Sequence[Any]) -> tuple[Ints, int]:
        """Give all the lists' members as 0-based positions, and the base that they were written in."""
        lists = [each for each in lists if len(each)]
        if lists and all(isinstance(each, np.ndarray) and each.dtype.kind in "iu" for each in lists):
            return self._from_numbers(np.concatenate(lists, dtype=np.int64, casting="unsafe"))
        flat = list(chain.from_iterable(lists))
        kinds = set(map(type, flat))
        if not flat:
            return np.empty(0, np.int64), 0
        if all(issubclass(kind, str) for kind in kinds):
            known = self._label_positions(list(dict.fromkeys(flat)))
            positions = np.fromiter(map(known.__getitem__, flat), np.int64, len(flat))
            return positions, self.given_base or 0
        if kinds != {int} or max(map(abs, flat)) > MAX_AXIS:
            for member in flat:
                numeric = isinstance(member, _NUMBER) and not isinstance(member, bool)
                if not numeric or not abs(member) <= MAX_AXIS or member != int(member):
                    raise InputError(
                        f"{self.source}: {quoted(member)} is no {AXES[self.axis]} position. "
                        "Members are either all whole numbers under 2^31, all labels or a mask"
                    )
        return self._from_numbers(np.array(flat, dtype=np.int64))

    def _from_numbers(self, numbers: Ints) -> tuple[Ints, int]:
        base = self.format_base if self.given_base is None else self.given_base
        if base is None:
            raise InputError(
                f"{self.source} does not say whether positions count from 0 or from 1 (EBIC.jl's results count from 1, "
                "its truth files from 0). Give the index base: --index-base 0 or --index-base 1"
            )
        return numbers - base, base

    def _label_positions(self, used: list[str]) -> dict[str, int]:
        """Look the labels up under the first spelling of the matrix's own that has them all."""
        matches = [_NUMBERED.fullmatch(label) for label in used]
        prefixes = {match[1] if match else None for match in matches}
        prefix = next(iter(prefixes)) if len(prefixes) == 1 else None
        numbers = {match[0]: int(match[2]) for match in matches if match}
        unnamed = self.labels is None or isinstance(self.labels, DefaultLabels)
        # These labels count from 0 by definition: BicPAMS's col_0, and G-Bic's x0 and y0.
        from_zero = (prefix == "col_" and self.axis) or (prefix == "xy"[self.axis] and unnamed)
        could_be_positions = prefix is not None and (unnamed or not prefix) and not from_zero
        if could_be_positions and self.given_base is not None:
            return {label: number - self.given_base for label, number in numbers.items()}

        tables = []
        for spelling in self._spellings():
            tables.append(_positions_by_label(spelling))
            if all(label in tables[-1] for label in used):
                if shared := [label for label in used if tables[-1][label] == _SHARED]:
                    raise InputError(
                        f"{self.source}: the matrix has several {AXES[self.axis]}s labelled {quoted(shared[0])}. "
                        "Make its labels distinct"
                    )
                return tables[-1]
        if from_zero and (self.labels is None or prefix == "col_"):
            return numbers
        raise self._unknown(used, tables, could_be_positions)

    def _spellings(self) -> Iterator[Sequence[str]]:
        """Yield the matrix's labels as they are, and then as other tools rewrite them."""
        if self.labels is not None:
            yield self.labels
            yield getattr(self.labels, "first_line", ())
            yield from ([unicodedata.normalize(form, label) for label in self.labels] for form in ("NFC", "NFD"))
            # R's read.table rewrites column names in this way.
            yield [re.sub(r"[^\w.]", ".", re.sub(r"^(?![^\W\d_]|\.(?!\d))", "X", label)) for label in self.labels]

    def _unknown(self, used: list[str], tables: list[dict[str, int]], could_be_positions: bool) -> InputError:
        axis = AXES[self.axis]
        hint = " If the numbers are positions, give --index-base 0 or 1." if could_be_positions else ""
        if not tables or self.labels is None:
            return InputError(
                f"{self.source} names {axis}s by label, such as {quoted(used[0])}.{hint} "
                "To look labels up, give the matrix with --data"
            )
        unknown = min(([label for label in used if label not in table] for table in tables), key=len)
        more = f" (and {len(unknown) - 1} more)" if len(unknown) > 1 else ""
        return InputError(
            f"{self.source}: the matrix has no {axis} labelled {quoted(unknown[0])}{more}.{hint} "
            f"Its {axis} labels begin {', '.join(map(quoted, self.labels[:3]))}"
        )


def _positions_by_label(labels: Sequence[str]) -> dict[str, int]:
    table = dict(zip(labels, range(len(labels)), strict=True))
    if len(table) < len(labels):
        table.update({label: _SHARED for position, label in enumerate(labels) if table[label] != position})
    return table
