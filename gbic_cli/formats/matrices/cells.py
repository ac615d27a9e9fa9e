"""Telling numbers, words and missing values apart, and parsing many cells at once.

Arrow converts all cells of a chunk as one long array, so a table's width costs nothing.
"""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gbic_cli.formats.matrices.source import codes_of
from gbic_cli.model.types import Floats, Ints, Mask

MISSING = frozenset({"", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"})
NUMBER = re.compile(r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.IGNORECASE | re.ASCII)
INTEGER = re.compile(r"[-+]?\d{1,18}")
# G-Bic prints the least integer for each cell of a missing background.
GBIC_MISSING = -2147483648

_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def as_key(cell: str) -> str:
    """Spell a label that is a whole number without the decimals that some programs add: 17.0 and 1.7e+01 are 17."""
    is_whole = "." in cell and is_number(cell) and cell[0].isdigit() and float(cell).is_integer()
    return f"{float(cell):.0f}" if is_whole else cell


class Cells:
    """The cells of some lines of text, which stay where they are in that text. A ragged line raises a ValueError."""

    def __init__(self, text: bytes, separator: str, shape: tuple[int, int]) -> None:
        self.text, self.shape, self.letters = text, shape, np.frombuffer(text, np.uint8)
        self.ends = np.flatnonzero((self.letters == ord(separator)) | (self.letters == ord("\n")))
        line_ends = self.ends[shape[1] - 1 :: shape[1]]
        if len(self.ends) != shape[0] * shape[1] or (self.letters[line_ends] != ord("\n")).any():
            raise ValueError("a line has too few or too many cells")

    def any_empty(self) -> bool:
        return bool((np.diff(self.ends, prepend=-1) == 1).any())

    def texts(self, field: int) -> list[str]:
        """Give the cells of one field as they are written. They are gathered with their separators, and split there."""
        ends = self.ends.reshape(self.shape)
        before = ends[:, field - 1] if field else np.append(-1, ends[:-1, -1])
        lengths = ends[:, field] - before
        stops = np.cumsum(lengths)
        text = self.letters.take(np.repeat(ends[:, field] + 1 - stops, lengths) + np.arange(stops[-1])).tobytes()
        return text[:-1].decode().split(chr(text[-1]))

    def numbers(self, fields: Ints, decimal_mark: str, missing: Collection[str]) -> Floats:
        """Parse these fields as numbers. A word that does not stand for a missing value raises a ValueError."""
        text = self.text.translate(_SWAP_MARKS) if decimal_mark == "," else self.text
        wanted = self._mask(fields)
        # A number ends in a digit, so only the few cells that do not are looked up among the missing values.
        last_letters = self.letters.take(self.ends - 1)
        try:
            present = self._present(wanted, wanted & (last_letters - ord("0") > 9), missing)
            parsed = self._array(text, present).cast("double")
        except ValueError:  # People add padding and typographic signs, which Arrow refuses.
            from pyarrow import compute

            present = self._present(wanted, wanted, missing)
            trimmed = compute.utf8_trim_whitespace(self._array(text, present))
            parsed = compute.replace_substring(trimmed, "−", "-").cast("double")
        in_turn = np.frombuffer(parsed.buffers()[1], np.float64, len(parsed)).reshape(self.shape[0], -1)
        values = in_turn.take(2 * fields, axis=1)
        values[values == GBIC_MISSING] = np.nan
        if present is not wanted:
            values[~present.reshape(self.shape).take(fields, axis=1)] = np.nan
        return values

    def symbols(self, fields: Ints) -> tuple[NDArray[np.int32], list[str]]:
        """Give the cells of these fields, which are in rising order, as positions in a list of words, and that list."""
        codes, words = self._words(self._mask(fields))
        return codes.reshape(self.shape[0], -1), words

    def _mask(self, fields: Ints) -> Mask:
        line = np.zeros(self.shape[1], dtype=bool)
        line[fields] = True
        return np.tile(line, self.shape[0])

    def _words(self, wanted: Mask) -> tuple[NDArray[np.int32], list[str]]:
        return codes_of(self._array(self.text, wanted).drop_null())

    def _present(self, wanted: Mask, doubtful: Mask, missing: Collection[str]) -> Mask:
        """Give the wanted cells without those of the doubtful ones that are missing."""
        if not doubtful.any():
            return wanted
        present, (codes, words) = wanted.copy(), self._words(doubtful)
        present[doubtful] = np.array([word not in missing for word in words])[codes]
        return present

    def _array(self, text: bytes, wanted: Mask) -> Any:
        """View the text as an Arrow array of cells and separators in turn. All but the wanted cells are null."""
        import pyarrow as pa

        # Each cell's end and the next one's start are the halves of one number. MAX_LINE keeps them under 2³¹.
        pairs = np.zeros(len(self.ends) + 1, np.int64)
        np.multiply(self.ends, 2**32 + 1, out=pairs[1:])
        pairs[1:] += 2**32
        offsets = pairs.view(np.int32)[1:]
        valid = np.packbits(wanted.astype("<u2").view(np.uint8), bitorder="little")
        return pa.Array.from_buffers(pa.string(), len(offsets) - 1, [*map(pa.py_buffer, (valid, offsets, text))])
