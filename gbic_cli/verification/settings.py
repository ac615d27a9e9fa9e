"""Reading what a truth file's `Settings` ask for, with none of the generator's code.

Values that cells can hold become codes: a number times 10^decimals, or a symbol's position in the alphabet.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor
from typing import Any

from gbic_cli.formats.triplet import MAX_AXIS
from gbic_cli.model.resources import SPEC_VERSION
from gbic_cli.verification.bounds import MAX_SIGMAS
from gbic_cli.verification.parsing.errors import FormatError

# The limits of the spec's schema, within which every code is exact in a float.
MAX_DECIMALS, _MAX_NUMBER = 6, 1e15
DEFECTS = ("missing", "noise", "errors")

_KEYS = {"version", "revision", "seed", "replicate", "dataset", "biclusters", "overlap", "quality"}
_PLAIDS = {
    "last": "None",
    "additive": "Additive",
    "multiplicative": "Multiplicative",
    "interpolated": "Interpoled",
    "coherent": "Coherent",
}
_PROFILES = {"random": "Random", "increasing": "Monotonically Increasing", "decreasing": "Monotonically Decreasing"}
COUNTS = {"poisson", "negative_binomial", "discrete"}
_EFFECTS = {"replace": None, "add": "Add", "multiply": "Multiply"}
_DISJOINT = {"none": (), "cells": (), "rows": ("rows",), "columns": ("columns",), "both": ("rows", "columns")}
_SHUFFLES = (None, "rows", "columns", "cells")
_LINE_EFFECTS = {"row_effects", "column_effects"}
_STRUCTURE = {*_LINE_EFFECTS, "factors", "autocorrelation"}


@dataclass(frozen=True)
class ExpectedPattern:
    """A pattern under the names that the files give it, with the share of its rows that run the other way."""

    names: tuple[str, str]
    time_profile: str | None
    reversed: Fraction


@dataclass(frozen=True)
class BackgroundGroup:
    """Adjacent columns with one background. `support` holds every draw, and is None if the draws are missing cells."""

    share: Fraction
    density: float
    fill: int | None
    support: tuple[int, int] | None
    is_uniform: bool
    stored: Mapping[str, Any]

    @property
    def has_effects(self) -> bool:
        return bool(_LINE_EFFECTS & set(self.stored))

    @property
    def structured(self) -> bool:
        return bool(_STRUCTURE & set(self.stored))

    @property
    def flat_value(self) -> int | None:
        """The one value that most of these cells hold by their settings, if there is one."""
        constant = self.support[0] if self.support and self.support[0] == self.support[1] else None
        if constant == self.fill or self.density > 0.5:
            return constant
        return self.fill if self.density < 0.5 else None


@dataclass(frozen=True)
class ColumnSettings:
    """The settings of the numeric or of the symbolic columns, in codes.

    A layer's values are multiples of `layer_step`. With `defects_alike`, an error can move a cell as little as noise.
    """

    limits: tuple[int, int]
    groups: tuple[BackgroundGroup, ...]
    deviation: int
    jitter: float
    layer_step: int
    defects_alike: bool


@dataclass(frozen=True)
class ExpectedOverlap:
    """The overlap asked for.

    `rows` and `columns` are each a count, or else the square of a share. `overlap.cells` asks for a square root, which
    stays exact that way.
    """

    plaid: str
    share: Fraction
    max_layers: int
    rows: int | Fraction
    columns: int | Fraction
    chain: bool


@dataclass(frozen=True, eq=False)
class ExpectedEntry:
    """One entry of `biclusters`, and the ids of its biclusters.

    Each of `patterns` is a numeric and a symbolic pattern, either of which may be None. `at` holds rows and columns,
    and `checkerboard` the numbers of their bands.
    """

    ids: range
    sizes: Mapping[str, tuple[int, int]]
    contiguous: bool
    patterns: tuple[tuple[ExpectedPattern | None, ExpectedPattern | None], ...]
    planted_range: tuple[int, int] | None
    planted_symbols: tuple[int, ...] | None
    at: tuple[list[int], list[int]] | None
    checkerboard: tuple[int, int] | None
    effect: str | None
    damped: bool
    lag: int
    maximal: bool


@dataclass(frozen=True)
class ExpectedSettings:
    """All that `Settings` say of the files.

    With `by_chance`, biclusters were placed without regard to each other. `in_background` and `in_biclusters` are the
    rates of the DEFECTS.
    """

    revision: int
    rows: int
    columns: int
    numeric_share: Fraction
    decimals: int
    numeric: ColumnSettings | None
    symbolic: ColumnSettings | None
    alphabet: tuple[str, ...]
    entries: tuple[ExpectedEntry, ...]
    by_chance: bool
    disjoint: tuple[str, ...]
    overlap: ExpectedOverlap | None
    in_background: tuple[Fraction, ...]
    in_biclusters: tuple[Fraction, ...]
    observe: Mapping[str, Any] | None
    file: Mapping[str, Any] | None
    shuffle: str | None

    def as_written(self, limits: tuple[float, float] | None) -> "ExpectedSettings":
        """The settings of the written cells. With `observe`, these are whole numbers within the JSON's `limits`."""
        if not (self.observe and self.numeric and limits):
            return self
        return replace(self, decimals=0, numeric=replace(self.numeric, limits=(0, floor(limits[1]))))

    @property
    def numeric_columns(self) -> int:
        return share_of(self.numeric_share, self.columns)

    @property
    def count(self) -> int:
        return self.entries[-1].ids.stop

    @property
    def keeps_values(self) -> bool:
        """Whether every cell that is not missing holds the value that it had before jitter and defects."""
        moved = any(self.in_background[1:]) or any(self.in_biclusters[1:])
        return not (moved or self.observe or (self.numeric and self.numeric.jitter))

    @property
    def max_replaced(self) -> int:
        """How many background cells may have been replaced: one in each row and column, for each maximal bicluster."""
        lines = (len(entry.ids) * (1 + entry.lag) for entry in self.entries if entry.maximal)
        return sum(lines) * (self.rows + self.columns)

    def entry_of(self, id: int) -> ExpectedEntry:
        """The entry that a bicluster belongs to. One too many is judged by the last."""
        return self.entries[bisect_right(self.entries, id, key=lambda entry: entry.ids.start) - 1]


def layer_decimals(effect: str | None, decimals: int) -> int:
    """The decimals of a layer's numbers. Factors have two at least."""
    return max(2, decimals) if effect == "Multiply" else decimals


def exact(number: float) -> Fraction:
    """Take a number as the decimal that the JSON spells, so that 0.1 is one tenth."""
    return Fraction(str(number))


def share_of(share: Fraction, whole: int) -> int:
    """Round a share of a whole number half up. The generator has its own, so that a fault in either one shows."""
    return floor(share * whole + Fraction(1, 2))


def read_settings(settings: Mapping[str, Any]) -> ExpectedSettings:
    if isinstance(version := settings.get("version"), int) and version > SPEC_VERSION:
        raise FormatError(f"its Settings are of version {version}, which is newer than this gbic reads. Upgrade gbic")
    if set(settings) != _KEYS:
        raise FormatError(f"Settings must have exactly the keys {', '.join(sorted(_KEYS))}")
    with malformed_settings_refused():
        return _expected(*(settings[key] for key in ("revision", "dataset", "biclusters", "overlap", "quality")))


@contextmanager
def malformed_settings_refused() -> Iterator[None]:
    """Raise FormatError where code that uses `Settings` fails on a missing key, or on a value of the wrong kind."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        reason = f"they lack or misuse {error}" if isinstance(error, KeyError) else str(error)
        raise FormatError(f"its Settings are not as gbic writes them: {reason[:100]}") from None


def _expected(revision: int, dataset: Any, biclusters: Any, overlap: Any, quality: Any) -> ExpectedSettings:
    numbers, symbols = dataset.get("numeric"), dataset.get("symbolic")
    if "file" in dataset:
        numbers = {**numbers, "background": {"distribution": "file"}}
    decimals = _integer(numbers["decimals"], 0, MAX_DECIMALS) if numbers else 0
    alphabet = tuple(symbols["alphabet"]) if symbols else ()

    def steps(number: float) -> Fraction:
        if not abs(number) <= _MAX_NUMBER:
            raise ValueError(f"{number} is too large")
        return exact(number) * Fraction(10**decimals)

    def within(low: float, high: float) -> tuple[int, int]:
        return ceil(steps(low)), floor(steps(high))

    has_errors = any(quality["errors"].values())
    numeric = symbolic = None
    if numbers:
        limits = within(*numbers["range"])
        groups = _groups(numbers["background"], limits, steps, steps)
        jitter = abs(float(steps(quality["jitter"])))
        deviation = floor(steps(quality["deviation"]["numeric"]))
        step = 10**decimals if revision >= 2 and _holds_counts(numbers["background"]) else 1
        alike = _defects_alike(limits, 1 if jitter else step, deviation, has_errors)
        numeric = ColumnSettings(limits, groups, deviation, jitter, step, alike)
    if symbols:
        limits = 0, len(alphabet) - 1
        groups = _groups(symbols["background"], limits, alphabet.index, exact)
        deviation = floor(quality["deviation"]["symbolic"])
        symbolic = ColumnSettings(limits, groups, deviation, 0, 1, _defects_alike(limits, 1, deviation, has_errors))
    listed, entries = biclusters if isinstance(biclusters, list) else [biclusters], list[ExpectedEntry]()
    for stored in listed:
        entries.append(_entry(stored, entries[-1].ids.stop if entries else 0, dataset, decimals, alphabet))
    return ExpectedSettings(
        revision=_integer(revision, 0),
        rows=_integer(dataset["rows"], 1),
        columns=_integer(dataset["columns"], 1),
        numeric_share=_rate(dataset["numeric_share"] if numbers and symbols else int(bool(numbers))),
        decimals=decimals,
        numeric=numeric,
        symbolic=symbolic,
        alphabet=alphabet,
        entries=tuple(entries),
        by_chance=listed[0]["disjoint"] == "none",
        disjoint=_DISJOINT[listed[0]["disjoint"]],
        overlap=_overlap(overlap) if overlap else None,
        in_background=tuple(_rate(quality[kind]["background"]) for kind in DEFECTS),
        in_biclusters=tuple(_rate(quality[kind]["biclusters"]) for kind in DEFECTS),
        observe=_observe(dataset["observe"]) if "observe" in dataset else None,
        file={**dataset["file"], "path": str(dataset["file"]["path"])} if "file" in dataset else None,
        shuffle=_SHUFFLES[_SHUFFLES.index(dataset.get("shuffle"))],
    )


def _entry(stored: Any, first: int, dataset: Any, decimals: int, alphabet: tuple[str, ...]) -> ExpectedEntry:
    count, numeric = _integer(stored["count"], 0), "numeric" in dataset
    at, board, effect = stored.get("at"), stored.get("checkerboard"), _EFFECTS[stored.get("effect", "replace")]
    low, high = (
        exact(end) * 10 ** layer_decimals(effect, decimals) for end in (stored["range"] if numeric else (0, 0))
    )
    if max(abs(low), abs(high)) > _MAX_NUMBER * 10**MAX_DECIMALS:
        raise ValueError("biclusters.range is too large")
    return ExpectedEntry(
        ids=range(first, first + count),
        sizes={axis: _sizes(stored[axis], dataset[axis]) for axis in ("rows", "columns") if count},
        contiguous=bool(stored["contiguous"]),
        patterns=tuple(_pattern_pair(listed, numeric) for listed in stored["patterns"] or [{}]),
        planted_range=(ceil(low), floor(high)) if numeric else None,
        planted_symbols=tuple(map(alphabet.index, stored["symbols"])) if stored.get("symbols") else None,
        at=(list(at["rows"]), list(at["columns"])) if at else None,
        checkerboard=(_integer(board["rows"], 1), _integer(board["columns"], 1)) if board else None,
        effect=effect,
        damped=bool(stored.get("damping")),
        lag=_integer(stored.get("lag", 0), 0),
        maximal=bool(stored.get("maximal")),
    )


def _observe(stored: Any) -> Mapping[str, Any]:
    dropout = stored.get("dropout", 0)
    numbers = (dropout["midpoint"], dropout["steepness"]) if isinstance(dropout, dict) else (1, _rate(dropout))
    if not numbers[0] > 0 or not all(0 <= number <= _MAX_NUMBER for number in (*numbers, stored.get("dispersion", 0))):
        raise ValueError("dataset.observe has a number that is out of range")
    return dict(stored)


def _holds_counts(stored: Any) -> bool:
    """Whether a background draws counts, and nothing with a fraction. From revision 2 on, layers are whole there."""
    names = {
        group["distribution"]
        for group in (stored if isinstance(stored, list) else [stored])
        if group.get("share", 1) and group.get("density", 1)
        if _LINE_EFFECTS & set(group) or not isinstance(group.get("value"), int)
    } - {"missing"}
    return bool(names) and names <= COUNTS


def _defects_alike(limits: tuple[int, int], step: int, deviation: int, has_errors: bool) -> bool:
    """With two values, both kinds flip the cell. With three, an error moves the middle one by a single step."""
    values = limits[1] // step + -limits[0] // step + 1
    return values < 3 or (values == 3 and has_errors and deviation >= step)


def _integer(number: Any, minimum: int, maximum: int = MAX_AXIS) -> int:
    if not isinstance(number, int) or not minimum <= number <= maximum:
        raise ValueError(f"{number!r} is not a whole number from {minimum} to {maximum}")
    return number


def _rate(number: float) -> Fraction:
    if not 0 <= number <= 1:
        raise ValueError(f"{number} is not a rate")
    return exact(number)


def _groups(stored: Any, limits: tuple[int, int], code: Any, position: Any) -> tuple[BackgroundGroup, ...]:
    """Read a background. `code` converts a cell's value, and `position` an end of a distribution."""
    groups = []
    listed: Sequence[Any] = stored if isinstance(stored, list) and stored else [stored]
    for group in listed:
        name, fill = group["distribution"], group.get("fill")
        low, high = limits
        if _LINE_EFFECTS & set(group):
            pass  # They can move a draw anywhere.
        elif name == "constant":
            low = high = round(code(group["value"]))
        elif name == "uniform":
            low = floor(position(group["min"])) if "min" in group else low
            high = ceil(position(group["max"])) if "max" in group else high
        elif name == "empirical":
            low, high = floor(position(group["quantiles"][0])), ceil(position(group["quantiles"][-1]))
        groups.append(
            BackgroundGroup(
                share=_rate(group.get("share", 1)),
                density=float(_rate(group.get("density", 1))),
                fill=None if fill is None else round(code(fill)),
                support=None if name == "missing" else (max(low, limits[0]), min(high, limits[1])),
                is_uniform=name == "uniform" and not _STRUCTURE & set(group),
                stored=group,
            )
        )
    return tuple(groups)


def _sizes(stored: Any, axis: int) -> tuple[int, int]:
    """The smallest and the largest size that a bicluster can have along an axis."""
    if not isinstance(stored, dict):
        return _integer(stored, 1), stored
    if stored["distribution"] == "uniform":
        return _integer(stored["min"], 0), _integer(stored["max"], 0)
    margin = MAX_SIGMAS * stored["std"] + 0.5
    return min(axis, max(1, ceil(stored["mean"] - margin))), min(axis, max(1, floor(stored["mean"] + margin)))


def _pattern_pair(stored: Any, numeric: bool) -> tuple[ExpectedPattern | None, ExpectedPattern | None]:
    if "numeric" in stored or "symbolic" in stored:
        numbers, symbols = (_pattern(stored[kind]) if kind in stored else None for kind in ("numeric", "symbolic"))
        return numbers, symbols
    return (_pattern(stored), None) if numeric else (None, _pattern(stored))


def _pattern(stored: Any) -> ExpectedPattern:
    rows, columns = (stored[side].title().replace("_", "") for side in ("rows", "columns"))
    profile = _PROFILES[stored["time_profile"]] if columns == "OrderPreserving" else None
    return ExpectedPattern((rows, columns), profile, _rate(stored.get("reversed", 0)))


def _overlap(stored: Any) -> ExpectedOverlap:
    def shared(axis: str) -> int | Fraction:
        if "cells" in stored:
            return _rate(stored["cells"])
        return (
            (Fraction(stored[axis].removesuffix("%")) / 100) ** 2
            if isinstance(stored[axis], str)
            else _integer(stored[axis], 0)
        )

    chain = {"core": False, "chain": True}[stored["layout"]]
    layers = _integer(stored["max_layers"], 2)
    return ExpectedOverlap(
        _PLAIDS[stored["plaid"]], _rate(stored["share"]), layers, shared("rows"), shared("columns"), chain
    )
