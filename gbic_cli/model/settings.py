"""Everything that decides a dataset's bytes, with defaults filled in.

The fields are the spec's keys. They are stored and hashed by name and in order, so they cannot be renamed or moved. A
field that is None or at its default is left out of what is stored. So give a new field of a section a default that
means "as before", and never change that default.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Protocol

from gbic_cli.model.decimals import exact, share_of
from gbic_cli.model.patterns import BY_PAIR
from gbic_cli.model.record import Record

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from gbic_cli.model.types import Floats, Ints

REVISION = 2  # The generator's latest. engine/revision.py says which datasets are still of an earlier one.


class Distribution(Record):
    """A distribution's name, and those of the parameters that it takes."""

    distribution: str
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    std: float | None = None
    dispersion: float | None = None
    value: float | str | None = None
    probabilities: tuple[float, ...] | None = None
    quantiles: tuple[float, ...] | None = None


class Effects(Record):
    """How the shift and the scale of each row, or of each column, are drawn."""

    shift: Distribution | None = None
    scale: Distribution | None = None


class Factors(Record):
    """The hidden factors of a background, with the share of its variance that each holds."""

    rank: int
    strength: tuple[float, ...]


class RealMatrix(Protocol):
    """A matrix of numbers whose rows are read on demand. A missing cell is NaN.

    `sample` holds its values in ascending order, or evenly spaced cells if it is large. `labels` are those of its rows
    and of its columns, or None if the dataset is not written with them.
    """

    shape: tuple[int, int]
    decimals: int
    range: tuple[float, float]
    has_missing: bool
    sample: "Floats"
    labels: tuple[Sequence[str], Sequence[str]] | None

    def rows(self, start: int, stop: int) -> "Floats":
        """Return the values of these rows, which must not be changed."""

    def scratch(self, dtype: "DTypeLike") -> "Ints":
        """Return a new flat array with an integer of this type for each cell, which is kept on disk."""


class DataFile(Record):
    """The spec's `dataset.file`, with the matrix that it holds.

    `path` is only the file's name, so that its folder changes no bytes. `options` say how it was read.
    """

    path: str
    sha256: str
    options: tuple[tuple[str, object], ...]
    keep_labels: bool
    matrix: RealMatrix = field(compare=False, repr=False)

    @cached_property
    def mostly_zeros(self) -> bool:
        return bool(2 * (self.matrix.sample == 0).sum() > len(self.matrix.sample))


class Background(Record):
    """The background of one group of columns. A `fill` of None leaves the cells without a draw missing."""

    draws: Distribution
    share: float = 1
    density: float = 1
    fill: float | str | None = None
    row_effects: Effects | None = None
    column_effects: Effects | None = None
    factors: Factors | None = None
    autocorrelation: float = 0
    file: DataFile | None = None
    shuffle: str | None = None

    @property
    def has_effects(self) -> bool:
        return bool(self.row_effects or self.column_effects)

    @property
    def correlated(self) -> bool:
        return bool(self.factors or self.autocorrelation)


class Numeric(Record):
    """The spec's `dataset.numeric`."""

    range: tuple[float, float]
    decimals: int
    background: tuple[Background, ...]


class Symbolic(Record):
    """The spec's `dataset.symbolic`."""

    alphabet: tuple[str, ...]
    background: tuple[Background, ...]


class DropoutCurve(Record):
    """A count is dropped with the chance 1 / (1 + (mean / midpoint)^steepness)."""

    midpoint: float
    steepness: float


class Observe(Record):
    """The spec's `dataset.observe`: how a count is drawn from each cell."""

    distribution: str
    dispersion: float | None = None
    library_size: Distribution | None = None
    dropout: float | DropoutCurve = 0


class Data(Record):
    """The spec's `dataset`: the matrix's size and its one or two types of column."""

    rows: int
    columns: int
    numeric: Numeric | None
    symbolic: Symbolic | None
    numeric_share: float
    observe: Observe | None = None

    @property
    def numeric_columns(self) -> int:
        return share_of(exact(self.numeric_share), self.columns)

    @property
    def heterogeneous(self) -> bool:
        return self.numeric is not None and self.symbolic is not None

    @property
    def file(self) -> DataFile | None:
        return self.numeric.background[0].file if self.numeric else None

    def labels(self, axis: int, lines: range | None = None) -> list[str]:
        """Return the labels of some or all rows (axis 0) or columns (axis 1)."""
        lines = range((self.rows, self.columns)[axis]) if lines is None else lines
        if self.file and self.file.matrix.labels:
            return list(self.file.matrix.labels[axis][lines.start : lines.stop])
        return [f"{'xy'[axis]}{line}" for line in lines]

    @property
    def backgrounds(self) -> list[Background]:
        return [group for kind in (self.numeric, self.symbolic) if kind for group in kind.background]


class Pattern(Record):
    """A pair from the table of patterns, with its options."""

    rows: str
    columns: str
    time_profile: str | None = None
    reversed: float | None = None
    shift: Distribution | None = None
    scale: Distribution | None = None

    @property
    def family(self) -> str:
        """The family in the table of patterns, such as additive."""
        return BY_PAIR[self.rows, self.columns].family

    @property
    def varies(self) -> tuple[bool, bool]:
        """Whether values change from row to row, and from column to column."""
        return self.rows != "constant", self.columns != "constant"


class PatternEntry(Record):
    """The pattern on a bicluster's numeric columns, on its symbolic ones, or on both."""

    numeric: Pattern | None
    symbolic: Pattern | None

    @property
    def parts(self) -> tuple[Pattern | None, Pattern | None]:
        return self.numeric, self.symbolic

    @property
    def kind(self) -> str:
        return "Mixed" if self.numeric and self.symbolic else "Numeric" if self.numeric else "Symbolic"


class Place(Record):
    """The ascending rows and columns that `at` gives a bicluster."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]


class Checkerboard(Record):
    """The numbers of bands into which the rows and the columns are divided."""

    rows: int
    columns: int


class Biclusters(Record):
    """The spec's `biclusters`, or one entry of a list. `values` is "uniform", "background" or a distribution.

    It also serves as a list of one, so `entries`, `first_ids` and `entry_of` work on either.
    """

    count: int
    rows: int | Distribution
    columns: int | Distribution
    contiguous: bool
    patterns: tuple[PatternEntry, ...]
    range: tuple[float, float] | None
    values: str | Distribution
    symbols: tuple[str, ...] | None
    disjoint: str
    at: Place | None = None
    checkerboard: Checkerboard | None = None
    effect: str = "replace"
    damping: float = 0
    lag: int = 0
    maximal: bool = False

    @property
    def fixed(self) -> bool:
        """Whether the spec says where these biclusters lie."""
        return bool(self.at or self.checkerboard)

    @property
    def entries(self) -> tuple["Biclusters", ...]:
        return (self,)

    @property
    def first_ids(self) -> tuple[int, ...]:
        return (0,)

    def entry_of(self, bicluster: int) -> "Biclusters":
        return self

    def pattern_of(self, bicluster: int) -> PatternEntry:
        """Return the entry of `patterns` that a bicluster is dealt."""
        return self.patterns[bicluster % len(self.patterns)]


class BiclusterEntries(Record):
    """A list of two or more entries under `biclusters`. The biclusters' ids run through them in order."""

    entries: tuple[Biclusters, ...]

    @property
    def count(self) -> int:
        return self.first_ids[-1] + self.entries[-1].count

    @property
    def disjoint(self) -> str:
        return self.entries[0].disjoint

    @cached_property
    def first_ids(self) -> tuple[int, ...]:
        return (0, *accumulate(entry.count for entry in self.entries[:-1]))

    def entry_of(self, bicluster: int) -> Biclusters:
        return self.entries[bisect_right(self.first_ids, bicluster) - 1]

    def pattern_of(self, bicluster: int) -> PatternEntry:
        """Return the entry of `patterns` that a bicluster is dealt. Each entry deals from its own first."""
        index = bisect_right(self.first_ids, bicluster) - 1
        return self.entries[index].pattern_of(bicluster - self.first_ids[index])


class Overlap(Record):
    """The spec's `overlap`. `rows` and `columns` are counts or texts such as "50%", and None if `cells` is given."""

    plaid: str
    share: float
    max_layers: int
    rows: int | str | None
    columns: int | str | None
    cells: float | None
    layout: str


class Rates(Record):
    """How often one kind of defect occurs outside and inside the biclusters."""

    background: float
    biclusters: float

    def __bool__(self) -> bool:
        return bool(self.background or self.biclusters)


class Deviation(Record):
    """How far noise moves a value at most, for each column type that the dataset has."""

    numeric: float | None
    symbolic: int | None


class Quality(Record):
    """The spec's `quality`. `in_background` and `in_biclusters` give the rates of missing, noise and errors."""

    missing: Rates
    noise: Rates
    errors: Rates
    deviation: Deviation
    jitter: float

    @property
    def in_background(self) -> tuple[float, float, float]:
        return self.missing.background, self.noise.background, self.errors.background

    @property
    def in_biclusters(self) -> tuple[float, float, float]:
        return self.missing.biclusters, self.noise.biclusters, self.errors.biclusters


class Settings(Record):
    """The resolved settings of a dataset. With a replicate's number, they decide all its bytes."""

    seed: int
    dataset: Data
    biclusters: Biclusters | BiclusterEntries
    overlap: Overlap | None
    quality: Quality

    @property
    def can_miss(self) -> bool:
        """Whether any cell can be missing."""
        gaps = any(group.density < 1 and group.fill is None for group in self.dataset.backgrounds)
        return gaps or bool(self.quality.missing or (self.dataset.file and self.dataset.file.matrix.has_missing))

    @property
    def mostly_zeros(self) -> bool:
        """Whether the whole matrix is numeric and sparse, with zeros between the draws, or holds observed counts."""
        filled = all(group.fill == 0 for group in self.dataset.backgrounds)
        filled |= bool(self.dataset.file and self.dataset.file.mostly_zeros and not self.quality.jitter)
        return not self.dataset.symbolic and (filled or bool(self.dataset.observe))
