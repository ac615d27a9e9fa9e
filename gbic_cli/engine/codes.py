"""How cells are held in the engine: as integer codes.

A number is a whole count of steps of 10^-decimals. The codes from 0 up stand for the steps of the numeric range, then
for the symbols in their order, and last for a missing cell.
"""

from functools import lru_cache

import numpy as np

from gbic_cli.model.decimals import exact, plain
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.record import Record
from gbic_cli.model.settings import Background, Data
from gbic_cli.model.types import Floats, Ints

MAX_STEPS = 10**15  # A float64 holds every decimal of 15 digits.


class ColumnType(Record):
    """The numeric or the symbolic columns.

    Their values are the steps `low` to `high`, which are multiples of 10^-decimals or positions in the alphabet. The
    step `low` has the code `first_code`.
    """

    name: str
    columns: range
    low: int
    high: int
    decimals: int
    alphabet: tuple[str, ...]
    first_code: int
    background: tuple[Background, ...]

    @property
    def size(self) -> int:
        return self.high - self.low + 1

    @property
    def code_offset(self) -> int:
        """What to add to a step to get its code."""
        return self.first_code - self.low

    def step_of(self, value: float | str, key: str) -> int:
        """Return the step of a number or a symbol that the spec gives at `key`, or raise Infeasible."""
        if self.alphabet:
            if value not in self.alphabet:
                raise Infeasible(key, f"{value!r} is not in the alphabet. Use one of {', '.join(self.alphabet[:12])}")
            return self.alphabet.index(value)
        if isinstance(value, str):
            raise Infeasible(key, f"{value!r} is not a number. Give one within dataset.numeric.range")
        step = steps_in(value, self.decimals, key)
        if not self.low <= step <= self.high:
            raise Infeasible(key, f"{plain(value)} lies outside dataset.numeric.range. Move it, or widen the range")
        return step


def steps_in(value: float, decimals: int, key: str) -> int:
    """Return a number as a count of steps, or raise Infeasible if it has too many decimals or digits."""
    steps = exact(value) * 10**decimals
    if steps.denominator != 1:
        raise Infeasible(key, f"{plain(value)} has more than {decimals} decimals. Round it, or raise `decimals`")
    if abs(steps) > MAX_STEPS:
        raise Infeasible(key, f"{value:g} with {decimals} decimals has over 15 digits. Narrow it, or lower `decimals`")
    return int(steps)


class Codebook(Record):
    """What each code of a dataset means."""

    numeric: ColumnType | None
    symbolic: ColumnType | None

    @property
    def parts(self) -> tuple[ColumnType | None, ColumnType | None]:
        return self.numeric, self.symbolic

    @property
    def column_types(self) -> list[ColumnType]:
        return [column_type for column_type in self.parts if column_type]

    @property
    def missing(self) -> int:
        """The code of a missing cell."""
        return sum(column_type.size for column_type in self.column_types)

    @property
    def zero(self) -> int | None:
        """The code of the number 0, if the range holds it."""
        numeric = self.numeric
        return numeric.code_offset if numeric and numeric.low <= 0 <= numeric.high else None

    def values(self, codes: Ints, out: Floats | None = None) -> Floats:
        """Turn codes into floats: numbers as their text would parse, symbols as positions, and missing as NaN."""
        numeric = self.numeric
        values: Floats = np.add(codes, numeric.low if numeric else 0, out, dtype=np.float64)
        if numeric and numeric.decimals:
            values /= 10.0**numeric.decimals
        if numeric and self.symbolic:
            np.subtract(codes, numeric.size, out=values, where=codes >= numeric.size)
        values[codes == self.missing] = np.nan
        return values


@lru_cache(maxsize=256)
def codebook_of(data: Data) -> Codebook:
    """Return a dataset's codebook, or raise Infeasible if its range or its split of columns is impossible."""
    split = data.numeric_columns
    if data.heterogeneous and not 0 < split < data.columns:
        raise Infeasible(
            "dataset.numeric_share",
            f"it leaves one type none of the {data.columns} columns. Move it, add columns, or use 0 or 1 for one type",
        )
    numeric = symbolic = None
    if data.numeric:
        key, decimals = "dataset.numeric.range", data.numeric.decimals
        low, high = (steps_in(end, decimals, key) for end in data.numeric.range)
        if low >= high:
            raise Infeasible(key, "the first number must be below the second. Write [least, greatest]")
        numeric = ColumnType("numeric", range(split), low, high, decimals, (), 0, data.numeric.background)
    if data.symbolic:
        alphabet, first = data.symbolic.alphabet, numeric.size if numeric else 0
        columns = range(split, data.columns)
        symbolic = ColumnType("symbolic", columns, 0, len(alphabet) - 1, 0, alphabet, first, data.symbolic.background)
    return Codebook(numeric, symbolic)
